"""Meso4 and MesoInception4 (Afchar, Nozick, Yamagishi and Echizen, 2018)."""

import torch
from torch import Tensor, nn

from faceveil.networks.detectors.base import Detector, Framing


def _convolution(inputs: int, outputs: int, kernel: int, dilation: int = 1) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, outputs, kernel, padding="same", dilation=dilation), nn.ReLU())


class _Inception(nn.Module):
    def __init__(self, inputs: int, direct: int, dilated: tuple[int, ...] = (4, 4, 2)) -> None:
        super().__init__()
        self.branches = nn.ModuleList([_convolution(inputs, direct, 1)])
        for dilation, width in enumerate(dilated, 1):
            self.branches.append(_convolution(inputs, width, 1) + _convolution(width, width, 3, dilation))

    def forward(self, maps: Tensor) -> Tensor:
        return torch.cat([branch(maps) for branch in self.branches], 1)


class MesoNet(Detector):
    """Four small stages and two dense layers. The last one rates how real a face is, as the authors' does.

    Args:
        inception: MesoInception4, whose first two stages are inception blocks.
        size: The side of the input, a multiple of 32 pixels.
        coverage: The side of the input, in template sides.
        framing: See `Detector`.
    """

    def __init__(
        self, inception: bool = False, size: int = 256, coverage: float = 1.1, framing: Framing = "aligned"
    ) -> None:
        super().__init__(size, coverage, framing, "none")
        first: list[tuple[nn.Module, int, int]]
        if inception:
            first = [(_Inception(3, 1), 11, 2), (_Inception(11, 2), 12, 2)]
        else:
            first = [(_convolution(3, 8, 3), 8, 2), (_convolution(8, 8, 5), 8, 2)]
        self.stages = nn.Sequential()
        for layer, width, pool in [*first, (_convolution(first[1][1], 16, 5), 16, 2), (_convolution(16, 16, 5), 16, 4)]:
            self.stages.extend([layer, nn.BatchNorm2d(width, eps=1e-3), nn.MaxPool2d(pool)])
        self.head = nn.Sequential(
            nn.Dropout(), nn.Linear(16 * (size // 32) ** 2, 16), nn.LeakyReLU(0.1), nn.Dropout(), nn.Linear(16, 1)
        )

    def extract(self, normalized: Tensor) -> Tensor:
        return self.stages(normalized).permute(0, 2, 3, 1).flatten(1)  # Keras flattens with the channels last.

    def vote(self, features: Tensor) -> Tensor:
        return -self.head(features)
