"""The one face crop that training, protection and detection share."""

import math

import cv2
import numpy as np

# Eyes, nose tip and mouth corners of the usual 112 px face template, as fractions of its side.
TEMPLATE = (
    np.array([[38.2946, 51.6963], [73.5318, 51.5014], [56.0252, 71.7366], [41.5493, 92.3655], [70.7299, 92.2041]]) / 112
)
CROP_SIZE = 160
# Coverage is the side of a view in template sides. The margin leaves room for poses and for the fade.
CROP_COVERAGE = 1.25


def alignment_matrix(points: np.ndarray, size: int = CROP_SIZE, coverage: float = CROP_COVERAGE) -> np.ndarray:
    """Return the 2 x 3 similarity transform from photo to crop that best fits five (x, y) points to the template."""
    source = np.asarray(points, float) @ [1, 1j]
    target = (((TEMPLATE - 0.5) / coverage + 0.5) * size - 0.5) @ [1, 1j]
    centred = source - source.mean()
    turn = np.vdot(centred, target - target.mean()) / np.vdot(centred, centred)
    shift = target.mean() - turn * source.mean()
    return np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])


def align(pixels: np.ndarray, points: np.ndarray, size: int = CROP_SIZE, coverage: float = CROP_COVERAGE) -> np.ndarray:
    """Cut a face out of an H x W x C picture, upright and without aliasing; the picture's border is repeated."""
    matrix = alignment_matrix(points, size, coverage)
    # Sampling at least once a source pixel and averaging costs no more than the face's own area.
    factor = max(1, math.ceil(1 / math.hypot(*matrix[0, :2]) - 0.25))
    side = size * factor
    crop = cv2.warpAffine(
        pixels,
        alignment_matrix(points, side, coverage),
        (side, side),
        flags=cv2.INTER_LINEAR,
        borderMode=cv2.BORDER_REPLICATE,
    )
    return crop if factor == 1 else cv2.resize(crop, (size, size), interpolation=cv2.INTER_AREA)
