"""GANimation (Pumarola et al., 2018)."""

from collections.abc import Sequence

from torch import Tensor, nn

from faceveil.networks.editors.layers import with_conditions
from faceveil.networks.editors.stargan import StarGAN


class GANimation(StarGAN):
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
        super().__init__(conditions, size, coverage, width, blocks, tapered)
        self.keep = nn.Conv2d(width, 1, 7, padding=3, bias=False)

    def edit(self, images: Tensor, conditions: Tensor) -> tuple[Tensor, Tensor]:
        """Blend new colours into the images."""
        features = self.trunk(with_conditions(images, conditions, self.tapered))
        share = self.keep(features).neg().sigmoid()
        return images + share * (self.colour(features).tanh() - images), share
