"""Xception (Chollet, 2017), the FaceForensics++ detector."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

from torch import Tensor, nn

from faceveil.networks.checkpoints import load_in_order
from faceveil.networks.detectors.base import Detector, Framing, Normalization, fake_logit


def _separable(inputs: int, outputs: int) -> list[nn.Module]:
    depthwise = nn.Conv2d(inputs, inputs, 3, padding=1, groups=inputs, bias=False)
    return [depthwise, nn.Conv2d(inputs, outputs, 1, bias=False), nn.BatchNorm2d(outputs)]


class _Block(nn.Module):
    """Separable convolutions through `widths` beside a shortcut; it halves the maps where it widens them."""

    def __init__(self, widths: Sequence[int]) -> None:
        super().__init__()
        self.shortcut, self.body = nn.Sequential(), nn.Sequential()
        for inputs, outputs in pairwise(widths):
            self.body.extend([nn.ReLU(), *_separable(inputs, outputs)])
        if widths[0] != widths[-1]:
            self.shortcut.extend([nn.Conv2d(widths[0], widths[-1], 1, 2, bias=False), nn.BatchNorm2d(widths[-1])])
            self.body.append(nn.MaxPool2d(3, 2, 1))

    def forward(self, maps: Tensor) -> Tensor:
        return self.shortcut(maps) + self.body(maps)


class Xception(Detector):
    """The layers of timm's `legacy_xception`, which cannot be narrowed.

    Args:
        size: The side of the input, in pixels.
        coverage: The side of the input, in template sides.
        framing: See `Detector`.
        normalization: FaceForensics++ uses "symmetric", and the ICPR 2020 models "imagenet".
        outputs: 2 for a softmax over real and fake, or 1.
        width: The share of the published channels.
    """

    def __init__(
        self,
        size: int = 299,
        coverage: float = 1.1,
        framing: Framing = "aligned",
        normalization: Normalization = "symmetric",
        outputs: int = 2,
        width: float = 1.0,
    ) -> None:
        super().__init__(size, coverage, framing, normalization)
        stem, *entry, middle, leaving, wide, last = (
            8 * max(1, round(channels * width / 8)) for channels in (32, 64, 128, 256, 728, 1024, 1536, 2048)
        )
        self.backbone = nn.Sequential()
        for convolution in nn.Conv2d(3, stem, 3, 2, bias=False), nn.Conv2d(stem, entry[0], 3, bias=False):
            self.backbone.extend([convolution, nn.BatchNorm2d(convolution.out_channels), nn.ReLU()])
        self.backbone.extend(_Block([inputs, outputs, outputs]) for inputs, outputs in pairwise([*entry, middle]))
        self.backbone.extend(_Block([middle] * 4) for _ in range(8))
        self.backbone.append(_Block([middle, middle, leaving]))
        self.backbone.extend([*_separable(leaving, wide), nn.ReLU(), *_separable(wide, last), nn.ReLU()])
        self.head = nn.Linear(last, outputs)

    def extract(self, normalized: Tensor) -> Tensor:
        return self.backbone(normalized).mean((2, 3))

    def vote(self, features: Tensor) -> Tensor:
        return fake_logit(self.head(features))

    def load_pretrained(self, weights: Mapping[str, Tensor]) -> None:
        load_in_order(self.backbone, {name: tensor for name, tensor in weights.items() if not name.startswith("fc.")})
