"""Any timm classifier as a detector: the ELA paper's VGG16 and ResNets, and CNNDetection."""

from collections.abc import Mapping
from typing import Any, cast

from torch import Tensor, nn

from faceveil.networks.detectors.base import Detector, Framing


class Backbone(Detector):
    """A timm network's pooled convolutional features under one linear layer.

    Args:
        name: The architecture's name in timm, such as "resnet50".
        size: The side of the input, in pixels.
        coverage: The side of the input, in template sides.
        framing: See `Detector`.
        standardize: Put a batch norm before the linear layer, without which it learns slowly from frozen features.
    """

    def __init__(
        self,
        name: str = "resnet50",
        size: int = 128,
        coverage: float = 1.0,
        framing: Framing = "aligned",
        standardize: bool = False,
    ) -> None:
        import timm

        super().__init__(size, coverage, framing, "imagenet")
        # A model file chooses this name, and timm would follow one such as "hf-hub:..." to the network.
        if name not in timm.list_models():
            raise ValueError(f"timm has no architecture named {name!r}")
        self.backbone: Any = timm.create_model(name, num_classes=0)
        width = cast(int, self.backbone.num_features)
        if hasattr(self.backbone, "pre_logits"):  # VGG's dense layers: 120 M weights that only fit 224 px.
            self.backbone.pre_logits = nn.Identity()
        self.norm = nn.BatchNorm1d(width, affine=False) if standardize else nn.Identity()
        self.head = nn.Linear(width, 1)

    def extract(self, normalized: Tensor) -> Tensor:
        return self.backbone.forward_features(normalized).mean((2, 3))

    def vote(self, features: Tensor) -> Tensor:
        return self.head(self.norm(features))

    def load_pretrained(self, weights: Mapping[str, Tensor]) -> None:
        self.backbone.load_state_dict({name: weights[name] for name in self.backbone.state_dict() if name in weights})
