"""SaGAN, the spatial-attention GAN (Zhang et al., 2018)."""

from collections.abc import Sequence
from functools import partial

from torch import Tensor, nn

from faceveil.errors import FaceveilError
from faceveil.networks.editors.base import Editor
from faceveil.networks.editors.layers import InstanceNorm, hourglass, with_conditions


class SaGAN(Editor):
    """A separate model for each attribute: one network draws the change, and another says where it applies.

    The K models share no weight, but run as the groups of one convolution. Face ``i`` of a batch goes to model
    ``i % K``, which reads condition ``i % K`` alone, so a batch holds a multiple of K faces.
    """

    def __init__(
        self,
        conditions: Sequence[str],
        size: int = 128,
        coverage: float = 1.2,
        width: int = 32,
        blocks: int = 4,
        halvings: int = 3,
        tapered: bool = False,
    ) -> None:
        super().__init__(conditions, size, coverage, stride=2**halvings)
        self.tapered = tapered
        self.models = models = len(conditions)

        def network(inputs: int, outputs: int) -> nn.Module:
            trunk = hourglass(
                inputs,
                width,
                blocks,
                halvings,
                norm=partial(InstanceNorm, affine=False),
                block_norm=nn.BatchNorm2d,
                bias=True,
                groups=models,
            )
            return trunk.append(nn.ConvTranspose2d(width * models, outputs * models, 7, padding=3, groups=models))

        self.colour = network(4, 3)
        self.attention = network(3, 1)

    def heeded(self, conditions: Tensor) -> Tensor:
        return conditions.unflatten(0, (-1, self.models)).diagonal(dim1=1, dim2=2).reshape(-1, 1)

    def edit(self, images: Tensor, conditions: Tensor) -> tuple[Tensor, Tensor]:
        """Blend each model's change into its images."""
        count, models = conditions.shape
        if count % models:
            raise FaceveilError(
                f"SaGAN has {models} models, so a batch must hold a multiple of {models} faces, not {count}"
            )
        plane = images.shape[2:]
        inputs = with_conditions(images, self.heeded(conditions), self.tapered)
        colour = self.colour(inputs.reshape(-1, 4 * models, *plane)).reshape(count, 3, *plane).tanh()
        share = self.attention(images.reshape(-1, 3 * models, *plane)).reshape(count, 1, *plane).sigmoid()
        return images + share * (colour - images), share
