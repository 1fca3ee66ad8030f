"""The protocol that every attack follows."""

from typing import Protocol, runtime_checkable

from torch import Tensor

EPSILON = 0.03
"""The TCA-GAN paper's bound on a pixel's change, on the [0, 1] scale."""


@runtime_checkable
class Attack(Protocol):
    """Perturbs aligned faces. It may hold substitutes, and never meets a victim."""

    @property
    def size(self) -> int:
        """Side in pixels of the crops that it takes."""

    def __call__(self, crops: Tensor, /) -> Tensor:
        """Return finished copies of N x 3 x size x size crops, cut at ``CROP_COVERAGE``."""
