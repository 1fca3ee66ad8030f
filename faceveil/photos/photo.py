"""A decoded picture, with all that is needed to write it again in the same form."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import cv2
import numpy as np
from PIL import Image

# EXIF orientation -> whether to swap the axes, then the step along the rows and along the columns.
_UPRIGHT = {
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, 1, -1),
    7: (True, -1, -1),
    8: (True, -1, 1),
}


@dataclass(frozen=True, eq=False)
class Photo:
    """A picture as its file stores it.

    Attributes:
        samples: Height x width x channels, uint8 or uint16, not yet turned upright.
        mode: What the channels are: L, LA, RGB, RGBA or CMYK.
        format: Pillow's name of the file format; empty for a picture made in memory.
        orientation: The EXIF orientation, 1 to 8.
        exif: The file's EXIF tags.
        info: Pillow's other findings, and how the file was compressed.
    """

    samples: np.ndarray
    mode: str
    format: str = ""
    orientation: int = 1
    exif: Image.Exif = field(default_factory=Image.Exif)
    info: dict[Any, Any] = field(default_factory=dict)

    def upright(self, stored: np.ndarray) -> np.ndarray:
        """A view of an array laid out like `samples`, turned as the picture is displayed."""
        swap, rows, columns = _UPRIGHT.get(self.orientation, (False, 1, 1))
        return (stored.swapaxes(0, 1) if swap else stored)[::rows, ::columns]

    @cached_property
    def rgb(self) -> np.ndarray:
        """The displayed picture: upright, contiguous, HWC uint8 RGB. It may share memory with `samples`."""
        pixels = to_rgb(self.samples, self.mode)
        # OpenCV turns a large picture many times faster than NumPy copies the `upright` view.
        swap, rows, columns = _UPRIGHT.get(self.orientation, (False, 1, 1))
        if swap:
            pixels = cv2.transpose(pixels)
        if min(rows, columns) < 0:
            pixels = cv2.flip(pixels, -1 if rows == columns else int(columns < 0))
        return np.ascontiguousarray(pixels)


def to_rgb(samples: np.ndarray, mode: str) -> np.ndarray:
    """Convert samples to 8-bit RGB, ignoring transparency as a face swapper would."""
    if samples.dtype == np.uint16:
        samples = cv2.convertScaleAbs(samples, alpha=1 / 257).reshape(samples.shape)
    if mode == "CMYK":
        return np.array(Image.frombytes(mode, samples.shape[1::-1], samples.tobytes()).convert("RGB"))
    if mode in ("L", "LA"):
        return cv2.cvtColor(samples[..., 0], cv2.COLOR_GRAY2RGB)
    return cv2.cvtColor(samples, cv2.COLOR_RGBA2RGB) if mode == "RGBA" else samples
