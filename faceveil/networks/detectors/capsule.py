"""Capsule-Forensics v2 (Nguyen, Yamagishi and Echizen, 2019)."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from faceveil.networks.detectors.base import Detector, Framing, fake_logit

_CAPSULES = 10
_ROUTING_ROUNDS = 2


def _squash(vectors: Tensor, axis: int) -> Tensor:
    length = torch.linalg.vector_norm(vectors, dim=axis, keepdim=True)
    return vectors * length / (1 + length**2)


class _Statistics(nn.Module):
    def forward(self, maps: Tensor) -> Tensor:
        return torch.stack([maps.mean((2, 3)), (maps.var((2, 3)) + 1e-12).sqrt()], 1)


def _primary_capsule() -> nn.Sequential:
    capsule = nn.Sequential()
    for inputs, outputs in (256, 64), (64, 16):
        capsule.extend([nn.Conv2d(inputs, outputs, 3, padding=1), nn.BatchNorm2d(outputs), nn.ReLU()])
    summary = [nn.Conv1d(2, 8, 5, 2, 2), nn.BatchNorm1d(8), nn.Conv1d(8, 1, 3, padding=1), nn.BatchNorm1d(1)]
    return capsule.extend([_Statistics(), *summary])


class CapsuleForensics(Detector):
    """A VGG front, ten primary capsules, and routing to a real and a fake capsule.

    Args:
        size: The side of the input, in pixels.
        coverage: The side of the input, in template sides.
        framing: See `Detector`.
        vgg: 19 as published, or 16, whose third stage has one convolution fewer.
    """

    def __init__(self, size: int = 300, coverage: float = 1.1, framing: Framing = "aligned", vgg: int = 19) -> None:
        super().__init__(size, coverage, framing, "imagenet")
        self.backbone, inputs = nn.Sequential(), 3
        for width, depth in (64, 2), (128, 2), (256, {16: 3, 19: 4}[vgg]):
            for _ in range(depth):
                self.backbone.extend([nn.Conv2d(inputs, width, 3, padding=1), nn.ReLU(inplace=True)])
                inputs = width
            self.backbone.append(nn.MaxPool2d(2))
        self.capsules = nn.ModuleList(_primary_capsule() for _ in range(_CAPSULES))
        self.routes = nn.Parameter(torch.randn(2, _CAPSULES, 4, 8))

    def extract(self, normalized: Tensor) -> Tensor:
        return self.backbone(normalized)

    def vote(self, features: Tensor) -> Tensor:
        # The authors squash across the ten capsules here, not within each.
        primary = _squash(torch.cat([capsule(features) for capsule in self.capsules], 1).float(), 1)
        routes = self.routes + 0.01 * torch.randn_like(self.routes) if self.training else self.routes
        votes = (routes * primary[:, None, :, None]).sum(-1)  # Faces x classes x capsules x 4.
        if self.training:
            votes = votes * (torch.rand_like(votes) >= 0.05)
        agreement = torch.zeros_like(votes)
        for _ in range(_ROUTING_ROUNDS):
            outputs = _squash((agreement.softmax(2) * votes).sum(2, keepdim=True), 3)
            agreement = agreement + votes * outputs
        return fake_logit(outputs).flatten(1)

    def load_pretrained(self, weights: Mapping[str, Tensor]) -> None:
        self.backbone.load_state_dict({name: weights[f"features.{name}"] for name in self.backbone.state_dict()})
