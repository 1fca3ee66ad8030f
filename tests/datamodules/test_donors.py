from types import SimpleNamespace

import numpy as np
import pytest
import torch

from datamodules.fakes.donors import Donors, fit
from faceveil.faces.alignment import align
from faceveil.faces.finder import find_main_faces
from faceveil.transforms import blur, elastic_warp, to_images


@pytest.fixture(scope="module")
def face(portrait):
    pixels = np.asarray(portrait(0))
    return to_images(align(pixels, find_main_faces([pixels])[0].points)[None])


def pool(train, val):
    crops, rows = torch.cat([train, val]), np.arange(len(train) + len(val))
    return SimpleNamespace(splits={"train": rows[: len(train)], "val": rows[len(train) :]}, images=crops.__getitem__)


@pytest.mark.parametrize("mirrored", [False, True])
def test_the_donor_is_the_nearest_other_face_of_the_same_split(mirrored, face):
    torch.manual_seed(0)
    near, nearer, far = face.roll(5, -1), face.roll(4, -1), face.roll(20, -2)
    faces = pool(torch.cat([face, far, near.flip(-1) if mirrored else near]), nearer)
    assert torch.equal(Donors(faces, "train")(face), near)
    assert torch.equal(Donors(faces, "val")(face), nearer)


@pytest.mark.parametrize("seed", range(3))
def test_fitting_moves_the_features_into_place_and_keeps_the_donors_light(seed, face):
    torch.manual_seed(seed)
    donor = 0.7 * elastic_warp(face, 0.02)
    before, after = (blur(each - 0.7 * face, 1)[..., 56:132, 40:120].abs().mean() for each in (donor, fit(donor, face)))
    assert after < 0.6 * before


def test_a_blank_picture_bends_nothing_out_of_range(face):
    fitted = fit(torch.cat([face, 0 * face]), torch.cat([0 * face, face]))
    assert 0 <= fitted.min() < fitted.max() <= 1
