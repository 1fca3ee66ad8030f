import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from skimage import data

from faceveil.faces.alignment import TEMPLATE, align, alignment_matrix
from faceveil.transforms import elastic_warp, fixed_poses, random_poses, to_images, vary_faces, view

POINTS = np.array([[204, 100], [246, 104], [224, 127], [202, 140], [245, 144]])


@given(st.floats(-3, 3), st.floats(20, 2000), st.floats(-500, 500))
def test_alignment_puts_any_similar_face_on_the_template(angle, scale, shift):
    moved = (TEMPLATE @ [1, 1j]) * scale * np.exp(1j * angle) + shift
    points = np.stack([moved.real, moved.imag], 1)
    aligned = np.c_[points, np.ones(5)] @ alignment_matrix(points).T
    assert np.allclose(aligned, 128 * TEMPLATE + 16 - 0.5)


def test_a_large_face_is_averaged_not_aliased():
    stripes = np.zeros((1200, 1200, 3), np.uint8)
    stripes[::2] = 255
    assert align(stripes, TEMPLATE * 830 + 180).std() < 20


@pytest.mark.parametrize(("size", "coverage"), [(64, 1.0), (96, 0.8), (128, 1.0), (80, 1.25)])
def test_a_view_of_the_crop_is_what_aligning_the_photo_gives(size, coverage):
    crop, direct = (to_images(align(data.astronaut(), POINTS, *shape)[None]) for shape in ((), (size, coverage)))
    assert (view(crop, size, coverage) - direct).abs().mean() < 0.012


def test_poses_flip_and_shift():
    crops = torch.rand(1, 3, 40, 40)
    assert torch.allclose(view(crops, 40, 1.25, random_poses(1, 0, 0, 0, flip=1)), crops.flip(3), atol=1e-5)
    shifted = view(crops, 40, 1.25, torch.tensor([[[1, 0, 0.1], [0, 1, 0]]]))
    assert torch.allclose(shifted[..., :-2], crops[..., 2:], atol=1e-5)
    assert torch.allclose(elastic_warp(crops, 0), crops, atol=1e-5)


def test_a_sample_keeps_its_pose_in_any_batch():
    assert torch.equal(fixed_poses(torch.arange(9))[[7, 2]], fixed_poses(torch.tensor([7, 2])))
    assert len(fixed_poses(torch.arange(9)).unique(dim=0)) == 9


def test_varied_faces_are_valid_images():
    torch.manual_seed(0)
    varied = vary_faces(torch.rand(1, 3, 40, 40).round().expand(32, -1, -1, -1))
    assert 0 <= varied.min() <= varied.max() <= 1
    assert len(varied.unique(dim=0)) == 32
