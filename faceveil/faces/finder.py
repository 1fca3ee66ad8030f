"""Find the faces in a picture. The rest of the project knows the face detector only through this module."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from faceveil.faces.cascade import search, shrink
from faceveil.faces.face import Face, distinct

__all__ = ["Face", "find_faces", "find_main_faces"]

_SEARCH_SIDE = 1024
_SMALLEST_FACE = 20
_ACCEPTED = 0.9
_SURE = 0.99
_PORTRAIT_BATCH = 64


def _search_copy(pixels: np.ndarray, side: int) -> tuple[np.ndarray, np.ndarray]:
    """A copy no longer than `side`, and the 2 x 3 map from it to the picture."""
    size = np.array(pixels.shape[1::-1])
    small = np.rint(size * min(1, side / size.max())).astype(int).clip(1)
    return shrink(pixels, *small), np.eye(2, 3) * (size / small)[:, None]


def _search_turned(pixels: np.ndarray, turns: int) -> list[Face]:
    height, width = pixels.shape[:2]
    back = [[1, 0, 0, 0, 1, 0], [0, -1, width, 1, 0, 0], [-1, 0, width, 0, -1, height], [0, 1, 0, -1, 0, height]]
    (faces,) = search([np.ascontiguousarray(np.rot90(pixels, turns))], _SMALLEST_FACE)
    return [face.moved(np.reshape(back[turns], (2, 3))) for face in faces if face.score >= _ACCEPTED]


def _clipped(face: Face, pixels: np.ndarray) -> Face:
    box = np.clip(face.box, 0, pixels.shape[1::-1] * 2)
    return Face(tuple(box.tolist()), face.points, face.score)


def find_faces(pixels: np.ndarray) -> list[Face]:
    """Find every face in HWC uint8 RGB pixels, largest first.

    Where no face is certain, the picture may be stored sideways, so the other three rotations are searched too.
    """
    small, back = _search_copy(pixels, _SEARCH_SIDE)
    faces = _search_turned(small, 0)
    if not any(face.score >= _SURE for face in faces):
        turned = max((_search_turned(small, turns) for turns in (1, 3, 2)), key=_certainty)
        if _certainty(turned) >= _SURE:
            faces = distinct(turned + faces)
    return sorted((_clipped(face.moved(back), pixels) for face in faces), key=lambda face: -face.area)


def _certainty(faces: list[Face]) -> float:
    return max((face.score for face in faces), default=0)


def _main_face(faces: list[Face], pixels: np.ndarray) -> Face | None:
    size = np.array(pixels.shape[1::-1])

    def prominence(face: Face) -> float:
        return float(face.area * np.exp(-8 * np.sum((face.points.mean(0) / size - 0.5) ** 2)))

    return max((_clipped(face, pixels) for face in faces if face.score >= _ACCEPTED), key=prominence, default=None)


def find_main_faces(pictures: Sequence[np.ndarray]) -> list[Face | None]:
    """Find the large, central face of each portrait or tight crop; much faster than `find_faces` on each."""
    by_shape = defaultdict(list)
    for index, pixels in enumerate(pictures):
        by_shape[pixels.shape].append(index)
    main: list[Face | None] = [None] * len(pictures)
    for shape, indices in by_shape.items():
        for start in range(0, len(indices), _PORTRAIT_BATCH):
            batch = indices[start : start + _PORTRAIT_BATCH]
            smallest = max(_SMALLEST_FACE, 0.28 * min(shape[:2]))
            for index, faces in zip(batch, search([pictures[i] for i in batch], smallest, limit=3), strict=True):
                pixels = pictures[index]
                main[index] = _main_face(faces, pixels) or _main_face(find_faces(pixels), pixels)
    return main
