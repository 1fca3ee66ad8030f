"""The network that draws a perturbation: G_P, and with the same layers G_R."""

from collections.abc import Sequence
from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from faceveil.networks.base import Network
from faceveil.networks.guides import CHANNELS, edge_maps, lighter_side, pixel_maps
from faceveil.transforms import high_pass, tinted


class _GatedBlock(nn.Module):
    """A residual block with a product in it: moving a feature of the face takes its edges times a direction."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.expand = nn.Conv2d(width, 2 * width, 3, padding=1)
        self.mix = nn.Conv2d(width, width, 1, bias=False)

    def forward(self, features: Tensor) -> Tensor:
        # Channels-last halves are interleaved, and in bf16 `glu` on them costs half as much again as the convolution.
        value, gate = (half.clone() for half in self.expand(features).chunk(2, dim=1))
        return features + self.mix(value * gate.sigmoid_())


class _Place(nn.Module):
    """Add learned maps: in an aligned crop, a place is nearly a part of the face."""

    _GAIN = 5  # At the convolutions' learning rate they would take most of a run to grow.

    def __init__(self, width: int, side: int) -> None:
        super().__init__()
        self.maps = nn.Parameter(torch.zeros(1, width, side, side))

    def forward(self, features: Tensor) -> Tensor:
        return features + (self._GAIN * self.maps).to(features.dtype)


def _blocks(width: int, count: int) -> list[nn.Module]:
    return [_GatedBlock(width) for _ in range(count)]


class Generator(Network):
    """A U-Net from an aligned crop to a perturbation within ±epsilon.

    Args:
        size: The side of the crop, in pixels.
        widths: The channels at half that size and after each further halving.
        depth: The blocks on each side of the levels below the first.
        epsilon: The bound, reached through tanh.
        colour: How far the channels may part from their common change: 0 changes luminance only, 1 frees them.
        fade: The share of a centred circle's radius over which the perturbation fades out; 0 keeps the whole square.
        full_resolution: Draw every pixel, instead of enlarging a perturbation of half the size.
        centred: Remove each channel's mean before tanh.
        guided: Read `edge_maps` in place of pixels, and learn maps of place. It learns several times faster.
        reversible: Draw the negative on half of all faces, so that the mean perturbation is no use to an opponent.
        fewest_cycles: Before tanh, remove the waves with fewer cycles than this across the crop. Eq. 3 rewards broad
            patches most, since an autoencoder passes them on, though they disturb no swap.
        spread: Scale each map to this root mean square before tanh, which otherwise saturates and ends the learning.
    """

    envelope: Tensor

    def __init__(
        self,
        size: int = 160,
        widths: Sequence[int] = (16, 32, 64, 128),
        depth: int = 1,
        epsilon: float = 0.03,
        colour: float = 1.0,
        fade: float = 0.0,
        full_resolution: bool = True,
        centred: bool = False,
        guided: bool = False,
        reversible: bool = False,
        fewest_cycles: float | None = None,
        spread: float | None = None,
    ) -> None:
        super().__init__()
        if size % 2 ** len(widths):
            raise ValueError(f"size must be a multiple of {2 ** len(widths)}")
        self.size, self.epsilon, self.colour = size, epsilon, colour
        self.full_resolution, self.centred, self.guided = full_resolution, centred, guided
        self.fewest_cycles, self.spread = fewest_cycles, spread
        self.stem = nn.Conv2d(CHANNELS, widths[0], 3, padding=1)
        self.reversal = nn.Parameter(torch.zeros(widths[0])) if reversible else None
        self.down, self.up, self.refine = nn.ModuleList(), nn.ModuleList(), nn.ModuleList()
        for level, (fine, coarse) in enumerate(pairwise(widths)):
            place = [_Place(coarse, size >> level + 2)] if guided and level == 1 else []
            self.down.append(nn.Sequential(nn.Conv2d(fine, coarse, 3, 2, 1), *place, *_blocks(coarse, depth)))
            self.up.append(nn.Conv2d(coarse, fine, 1, bias=False))
            self.refine.append(nn.Sequential(*_blocks(fine, depth if level else 1)))
        self.head = nn.Conv2d(widths[0], 8, 3, padding=1)

        steps = torch.linspace(-1, 1, size)
        inside = ((1 - torch.hypot(steps, steps[:, None])) / fade).clamp(0, 1) if fade else torch.ones(size, size)
        self.register_buffer("envelope", inside * inside * (3 - 2 * inside), persistent=False)

    def forward(self, crops: Tensor) -> Tensor:
        maps = edge_maps(crops) if self.guided else pixel_maps(crops)
        levels = [self.stem(maps)]
        sign = 1 if self.reversal is None else lighter_side(crops)
        if self.reversal is not None:
            levels[0] = levels[0] + (sign * self.reversal[:, None, None]).to(levels[0].dtype)
        for down in self.down:
            levels.append(down(levels[-1]))
        features = levels.pop()
        for up, refine in zip(reversed(self.up), reversed(self.refine), strict=True):
            coarse = up(features)
            with torch.autocast(crops.device.type, enabled=False):  # Autocast would enlarge in full precision.
                enlarged = F.interpolate(coarse, scale_factor=2, mode="bilinear")
            features = refine(levels.pop() + enlarged)
        drawn = self.head(features).to(torch.float32, memory_format=torch.contiguous_format)
        common, colours, fine = drawn.split([1, 3, 4], dim=1)
        change = F.interpolate(tinted(common, colours, self.colour), scale_factor=2, mode="bilinear")
        if self.full_resolution:
            change = change + 0.25 * F.pixel_shuffle(fine, 2)
        if self.centred:
            change = change - change.mean((2, 3), keepdim=True)
        if self.fewest_cycles:
            change = high_pass(change, self.fewest_cycles)
        if self.spread:
            change = self.spread * F.rms_norm(change, change.shape[1:], eps=1e-12)
        return change.tanh() * (self.epsilon * sign * self.envelope)
