"""Controls that use no model: an attack has shown nothing until it beats them."""

from dataclasses import dataclass

import torch
from torch import Tensor

from faceveil.attacks.base import EPSILON
from faceveil.faces.alignment import CROP_SIZE
from faceveil.transforms import blur


@dataclass
class NoPerturbation:
    """Leaves the face as it is, to show what the protocol alone does to a swap."""

    size: int = CROP_SIZE

    def __call__(self, crops: Tensor) -> Tensor:
        """Return the crops."""
        return crops


@dataclass
class FineNoise:
    """Independent uniform noise within ``epsilon`` on every pixel and channel."""

    epsilon: float = EPSILON
    size: int = CROP_SIZE

    def __call__(self, crops: Tensor) -> Tensor:
        """Return noisy crops."""
        return (crops + torch.empty_like(crops).uniform_(-self.epsilon, self.epsilon)).clamp(0, 1)


@dataclass
class SmoothNoise:
    """Random blobs, ``epsilon`` lighter or darker, whose extent is set by ``sigma`` in pixels of the crop."""

    epsilon: float = EPSILON
    sigma: float = 10.0
    size: int = CROP_SIZE

    def __call__(self, crops: Tensor) -> Tensor:
        """Return blotched crops."""
        blobs = blur(torch.randn_like(crops[:, :1]), self.sigma)
        return (crops + self.epsilon * blobs.sign()).clamp(0, 1)
