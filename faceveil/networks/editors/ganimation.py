"""GANimation (Pumarola et al., 2018)."""

from collections.abc import Sequence

from torch import Tensor, nn

from faceveil.networks.editors.base import Editor
from faceveil.networks.editors.layers import hourglass, with_conditions


class GANimation(Editor):
    """Changes the expression: StarGAN's trunk draws new colours, and a mask of the pixels to keep."""

    def __init__(
        self,
        conditions: Sequence[str],
        size: int = 128,
        coverage: float = 1.0,
        width: int = 64,
        blocks: int = 6,
        tapered: bool = False,
    ) -> None:
        super().__init__(conditions, size, coverage, stride=4)
        self.tapered = tapered
        self.trunk = hourglass(3 + len(conditions), width, blocks)
        self.colour = nn.Conv2d(width, 3, 7, padding=3, bias=False)
        self.keep = nn.Conv2d(width, 1, 7, padding=3, bias=False)

    def edit(self, images: Tensor, conditions: Tensor) -> tuple[Tensor, Tensor]:
        """Blend new colours into the images."""
        features = self.trunk(with_conditions(images, conditions, self.tapered))
        share = self.keep(features).neg().sigmoid()
        return images + share * (self.colour(features).tanh() - images), share
