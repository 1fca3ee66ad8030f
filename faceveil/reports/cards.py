"""What a report shows of one photo."""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from PIL import Image

from faceveil.faces.cascade import shrink
from faceveil.faces.face import Box

Tone = Literal["good", "warning", "neutral"]
_PREVIEW_SIDE = 640


@dataclass(frozen=True)
class Outline:
    """A box drawn over a figure, in the pixels of the full picture."""

    box: Box
    label: str = ""
    tone: Tone = "good"


@dataclass(frozen=True)
class Figure:
    """An embedded picture, and the size of the full picture that it stands for."""

    uri: str
    width: int
    height: int
    caption: str = ""
    outlines: Sequence[Outline] = ()
    rulers: bool = False


@dataclass(frozen=True)
class Card:
    """One file's entry. Each row of figures is shown side by side, and warnings come first in the report."""

    title: str
    status: str
    tone: Tone = "good"
    notes: Sequence[str] = ()
    rows: Sequence[Sequence[Figure]] = ()
    command: str = ""


def figure(pixels: np.ndarray, caption: str = "", outlines: Sequence[Outline] = (), rulers: bool = False) -> Figure:
    """Embed HWC uint8 pixels. A face crop is kept exactly, since JPEG would hide a faint change."""
    height, width = pixels.shape[:2]
    scale = _PREVIEW_SIDE / max(width, height)
    if scale < 1:
        pixels = shrink(pixels, max(1, round(width * scale)), max(1, round(height * scale)))
    kind = "png" if max(width, height) <= 200 else "jpeg"
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, kind, quality=80)
    uri = f"data:image/{kind};base64,{base64.b64encode(buffer.getvalue()).decode()}"
    return Figure(uri, width, height, caption, outlines, rulers)
