"""A judge of edits that no editor was trained against."""

from collections.abc import Sequence

from torch import Tensor, nn

from faceveil.networks.base import Network


class AttributeClassifier(Network):
    """Gives one logit for each of a face's CelebA attributes; positive means present."""

    def __init__(self, attributes: Sequence[str], size: int = 64, coverage: float = 1.2, width: int = 16) -> None:
        super().__init__()
        self.attributes = tuple(attributes)
        self.size = size
        self.coverage = coverage
        self.layers = nn.Sequential()
        channels = 3
        for level in range(4):
            for stride in (2 if level else 1, 1):
                convolution = nn.Conv2d(channels, width << level, 3, stride, 1, bias=False)
                channels = width << level
                self.layers.extend([convolution, nn.BatchNorm2d(channels), nn.ReLU(inplace=True)])
        self.layers.extend([nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(channels, len(attributes))])

    def forward(self, faces: Tensor) -> Tensor:
        """Return N x K logits."""
        logits: Tensor = self.layers(faces * 2 - 1)
        return logits
