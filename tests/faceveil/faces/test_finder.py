import cv2
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from skimage import data

from faceveil.faces.finder import find_faces, find_main_faces
from faceveil.faces.mtcnn import stages

HEAD = np.ascontiguousarray(data.astronaut()[20:244, 135:327])
# Read off the picture: the eyes, the nose and the mouth's corners.
POINTS = np.array([[69, 81], [112, 83], [89, 107], [67, 121], [109, 124]])


def error(face, points=POINTS):
    return np.linalg.norm(face.points - points, axis=1).mean()


def canvas(width, height, *heads):
    pixels = np.full((height, width, 3), 120, np.uint8)
    for left, top, scale in heads:
        head = cv2.resize(HEAD, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        pixels[top : top + head.shape[0], left : left + head.shape[1]] = head
    return pixels


def test_the_networks_equal_facenet_pytorchs():
    from facenet_pytorch.models.mtcnn import ONet, PNet, RNet

    for ours, theirs, size in zip(stages(), (PNet(), RNet(), ONet()), (31, 24, 48), strict=True):
        pixels = cv2.resize(HEAD, (size, size))[None]
        *geometry, scores = theirs((torch.from_numpy(pixels).permute(0, 3, 1, 2) - 127.5) / 128)
        expected = torch.cat([scores[:, 1:], *geometry], 1).movedim(1, -1).detach()
        np.testing.assert_allclose(ours.run(pixels), expected, atol=1e-4)


@pytest.mark.parametrize("degrees", [0, 30, -40, 90, 180, 270])
def test_landmarks_follow_a_tilted_or_sideways_face(degrees):
    matrix = cv2.getRotationMatrix2D((90, 100), degrees, 1) + np.array([[0, 0, 50], [0, 0, 20]])
    (face,) = find_faces(cv2.warpAffine(HEAD, matrix, (290, 240)))
    assert error(face, POINTS @ matrix[:, :2].T + matrix[:, 2]) < 5


def test_a_group_is_found_largest_first():
    heads = [(10, 10, 1), (220, 30, 0.6), (360, 100, 0.3)]
    faces = find_faces(canvas(440, 250, *heads))
    for face, (left, top, scale) in zip(faces, heads, strict=True):
        assert error(face, POINTS * scale + (left, top)) < 5


def test_a_tiny_face_in_a_large_photo_is_found():
    (face,) = find_faces(canvas(4000, 1000, (3000, 500, 0.45)))
    assert error(face, POINTS * 0.45 + (3000, 500)) < 4


def test_a_face_cut_by_the_border_is_found_with_its_box_inside():
    (face,) = find_faces(HEAD[:, 58:])
    assert face.box[0] == 0
    assert error(face, POINTS - (58, 0)) < 6


def test_a_box_around_a_found_face_adds_nothing():
    assert len(find_faces(HEAD, [(45, 50, 135, 150)])) == 1


def test_a_box_gives_true_landmarks_to_a_missed_face():
    pixels = canvas(500, 250, (0, 0, 1))
    pixels[:224, 290:482] = HEAD[::-1, ::-1]
    assert len(find_faces(pixels)) == 1
    faces = find_faces(pixels, [(340, 60, 450, 185)])
    assert min(error(face, (481, 223) - POINTS) for face in faces) < 5


def test_main_faces_are_central_and_keep_their_order():
    pair = canvas(420, 224, (0, 30, 0.6), (120, 0, 1))
    tight, none, central = find_main_faces([HEAD[45:157, 35:147], np.zeros_like(HEAD), pair])
    assert error(tight, POINTS - (35, 45)) < 5
    assert none is None
    assert error(central, POINTS + np.array([120, 0])) < 5


@given(st.integers(1, 60), st.sampled_from([1, 2, 9, 13, 21, 64, 2500]), st.booleans())
def test_a_blank_picture_of_any_shape_has_no_face(short, long, tall):
    pixels = np.full((long, short, 3) if tall else (short, long, 3), 90, np.uint8)
    assert find_faces(pixels) == []
    assert find_main_faces([pixels]) == [None]
