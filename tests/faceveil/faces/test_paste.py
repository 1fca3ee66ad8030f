import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from faceveil.faces.alignment import TEMPLATE, align
from faceveil.faces.face import Face
from faceveil.faces.paste import protect_faces

WAVES = 0.03 * torch.sin(torch.arange(160) / 4) * torch.cos(torch.arange(160)[:, None] / 6)


def face_at(x, y, side, angle=0.0):
    points = ((TEMPLATE - 0.5) @ [1, 1j]) * side * np.exp(1j * angle) + complex(x, y)
    return Face((0, 0, 1, 1), np.stack([points.real, points.imag], 1), 1)


def grey(side):
    return np.full((side, side, 3), 128, np.uint8)


@pytest.mark.parametrize(("side", "angle"), [(64, 0), (128, 0.5), (700, -2)])
def test_aligning_again_recovers_the_perturbation(side, angle):
    face = face_at(side, side, side, angle)
    protected = protect_faces(grey(2 * side), [face], lambda crops: crops + WAVES)
    change = align(protected, face.points)[..., 0] - 128.0
    assert np.abs(change - 255 * WAVES.numpy())[16:-16, 16:-16].mean() < 0.4


def test_a_model_that_fills_the_crop_leaves_no_seam_on_a_large_face():
    change = protect_faces(grey(1200), [face_at(600, 600, 700, 0.2)], lambda crops: crops + 0.03).astype(int) - 128
    assert change[600, 600, 0] == 8
    assert max(np.abs(np.diff(change, axis=axis)).max() for axis in (0, 1)) == 1


def test_each_face_is_perturbed_once_and_in_batches():
    batches = []
    protect_faces(grey(200), [face_at(20 * n, 90, 30) for n in range(10)], lambda c: batches.append(len(c)) or c)
    assert batches == [8, 2]


faces = st.builds(face_at, st.floats(-60, 160), st.floats(-60, 160), st.floats(4, 300), st.floats(-3, 3))


@given(st.lists(faces, max_size=4), st.integers(0, 99))
def test_any_faces_share_one_epsilon_and_never_wrap_around(found, seed):
    pixels = np.random.default_rng(seed).choice(np.array([0, 3, 128, 255], np.uint8), (90, 110, 3))
    before = pixels.copy()
    protected = protect_faces(pixels, found, lambda crops: crops + 0.03 * WAVES.sign())
    assert np.abs(protected.astype(int) - pixels).max() <= 8
    assert np.array_equal(pixels, before)
