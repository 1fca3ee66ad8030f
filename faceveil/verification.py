"""Measure how far protection moved a face, and how far it moved that face's swap."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import torch

from faceveil.faces.alignment import align
from faceveil.faces.face import Face
from faceveil.metrics import psnr, ssim
from faceveil.model_file import load_model
from faceveil.networks.autoencoder import Autoencoder
from faceveil.transforms import to_images, to_pixels
from faceveil.victims import Victim, network_victim, onnx_victim

_FACE_SIZE = 128


@dataclass(frozen=True)
class Comparison:
    """One face before and after protection.

    Attributes:
        face: Where it is in the original.
        crops: The aligned clean and protected face, as bytes.
        swaps: What the swapper made of each.
        ssim: The similarity of the crops.
        psnr: Their peak signal-to-noise ratio, in dB.
        disruption: D, which is 1 - SSIM of the swaps.
    """

    face: Face
    crops: np.ndarray
    swaps: np.ndarray
    ssim: float
    psnr: float
    disruption: float

    @property
    def unchanged(self) -> bool:
        """Whether the face differs by less than the weakest protection would make it."""
        return self.psnr > 55


def open_swapper(path: Path | None) -> Victim:
    """Open an ONNX file, a swapper exported by `faceveil-lab`, or else the bundled stand-in."""
    if path is None:
        return network_victim(load_model("stand-in", Autoencoder), "stand-in")
    return (
        network_victim(load_model(path, Autoencoder), path.stem) if path.suffix == ".safetensors" else onnx_victim(path)
    )


@torch.no_grad()
def compare(clean: np.ndarray, protected: np.ndarray, face: Face, swapper: Victim) -> Comparison:
    """Swap one face in both pictures. Both are aligned alike, so that only the pixels' change counts."""

    def both(size: int, coverage: float) -> np.ndarray:
        return np.stack([align(pixels, face.points, size, coverage) for pixels in (clean, protected)])

    crops = both(_FACE_SIZE, 1)
    faces = to_images(crops).split(1)
    swaps = swapper(to_images(both(swapper.size, swapper.coverage)))[:, 0]
    disruption = max(0.0, 1 - ssim(*swaps.split(1)).item())
    return Comparison(face, crops, to_pixels(swaps), ssim(*faces).item(), psnr(*faces).item(), disruption)


def largest_change(clean: np.ndarray, protected: np.ndarray) -> int:
    """The largest change of any pixel, in levels of 255."""
    return int(cv2.norm(clean, protected, cv2.NORM_INF))
