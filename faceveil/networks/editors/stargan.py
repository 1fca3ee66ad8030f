"""StarGAN (Choi et al., 2018)."""

from collections.abc import Sequence

from torch import Tensor, nn

from faceveil.networks.editors.base import Editor
from faceveil.networks.editors.layers import hourglass, with_conditions


class StarGAN(Editor):
    """One generator that redraws the whole face for any combination of attributes."""

    def __init__(
        self,
        conditions: Sequence[str],
        size: int = 128,
        coverage: float = 1.2,
        width: int = 64,
        blocks: int = 6,
        tapered: bool = False,
    ) -> None:
        super().__init__(conditions, size, coverage, stride=4)
        self.tapered = tapered
        self.trunk = hourglass(3 + len(conditions), width, blocks)
        self.colour = nn.Conv2d(width, 3, 7, padding=3, bias=False)

    def edit(self, images: Tensor, conditions: Tensor) -> tuple[Tensor, Tensor | None]:
        """Redraw the images."""
        return self.colour(self.trunk(with_conditions(images, conditions, self.tapered))).tanh(), None
