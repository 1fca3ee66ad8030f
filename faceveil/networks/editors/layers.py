"""Layers that StarGAN, GANimation and SaGAN share."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

Norm = Callable[[int], nn.Module]


class InstanceNorm(nn.GroupNorm):
    """Instance norm that returns its input's layout, which `nn.InstanceNorm2d` does not.

    No running statistics: StarGAN's authors keep them but never use them, and using them spoils the output.
    """

    def __init__(self, channels: int, affine: bool = True) -> None:
        super().__init__(channels, channels, affine=affine)

    def forward(self, features: Tensor) -> Tensor:
        """Normalise each map. Two copies cost a tenth of what a CPU's channels-last kernel does in bf16."""
        layout = torch.contiguous_format if features.is_contiguous() else torch.channels_last
        return super().forward(features.contiguous()).contiguous(memory_format=layout)


def with_conditions(features: Tensor, conditions: Tensor, tapered: bool = False) -> Tensor:
    """Append N x K conditions to square maps as K constant channels.

    Instance norm removes a constant, so that only the zero-padded edge tells of it and an editor is slow to notice.
    `tapered` channels, signed and falling to zero at the edge, survive it. That is our departure, for short runs.
    """
    tiled = conditions[:, :, None, None].expand(-1, -1, *features.shape[2:])
    if tapered:
        bell = torch.linspace(0, torch.pi, features.shape[-1], device=features.device).sin().square()
        tiled = (tiled - 0.5) * (4 * bell[:, None] * bell)
    return torch.cat([features, tiled.to(features.dtype)], 1)


class Residual(nn.Sequential):
    """Layers whose input is added to their output."""

    def forward(self, features: Tensor) -> Tensor:
        """Apply the block."""
        changed: Tensor = super().forward(features)
        return features + changed


def hourglass(
    inputs: int,
    width: int,
    blocks: int,
    halvings: int = 2,
    *,
    norm: Norm = InstanceNorm,
    block_norm: Norm = InstanceNorm,
    bias: bool = False,
    groups: int = 1,
) -> nn.Sequential:
    """Build the trunk that shrinks, passes residual blocks, and grows back to ``width`` channels.

    Padding must stay zero (see `with_conditions`).
    With ``groups``, it is that many separate trunks side by side, and the channel counts are those of each.
    """

    def convolution(before: int, after: int, kernel: int, stride: int = 1) -> nn.Module:
        return nn.Conv2d(before * groups, after * groups, kernel, stride, (kernel - 1) // 2, bias=bias, groups=groups)

    def activation(channels: int) -> list[nn.Module]:
        return [norm(channels * groups), nn.ReLU(inplace=True)]

    widths = [width << level for level in range(halvings)]
    inner = width << halvings
    layers = [convolution(inputs, width, 7), *activation(width)]
    for narrow in widths:
        layers += [convolution(narrow, 2 * narrow, 4, 2), *activation(2 * narrow)]
    for _ in range(blocks):
        first, second = ([convolution(inner, inner, 3), block_norm(inner * groups)] for _ in range(2))
        layers.append(Residual(*first, nn.ReLU(inplace=True), *second))
    for narrow in reversed(widths):
        layers.append(nn.ConvTranspose2d(2 * narrow * groups, narrow * groups, 4, 2, 1, bias=bias, groups=groups))
        layers += activation(narrow)
    return nn.Sequential(*layers)
