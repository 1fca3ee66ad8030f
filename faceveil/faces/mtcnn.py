"""The three networks of MTCNN (Zhang et al., 2016), with the weights that facenet-pytorch ships."""

from functools import cache
from importlib.metadata import distribution

import numpy as np
import torch
from torch import Tensor, nn

_BATCH = 64  # Larger batches fall out of the processor's cache.


class Stage(nn.Module):
    """One network of the cascade: a trunk, then heads for the score, the box and perhaps landmarks."""

    def __init__(self, trunk: list[nn.Module], heads: list[nn.Module]) -> None:
        """Take the layers in the order in which the weight file lists them."""
        super().__init__()
        self.trunk = nn.Sequential(*trunk)
        self.heads = nn.ModuleList(heads)

    def forward(self, pixels: Tensor) -> Tensor:
        """Map uint8 NHWC pixels to (score, four box offsets, landmarks) along the last axis."""
        features = self.trunk(pixels.permute(0, 3, 1, 2).float().sub_(127.5).div_(128))
        logits, *geometry = (head(features).movedim(1, -1) for head in self.heads)
        return torch.cat([(logits[..., 1:] - logits[..., :1]).sigmoid(), *geometry], dim=-1)

    @torch.inference_mode()
    def run(self, pixels: np.ndarray) -> np.ndarray:
        """Apply the network to any number of pictures of one size."""
        return torch.cat([self(batch) for batch in torch.from_numpy(pixels).split(_BATCH)]).float().numpy()


class _FlattenByColumn(nn.Module):
    """Flatten in the order of the original, column-major implementation."""

    def forward(self, features: Tensor) -> Tensor:
        return features.permute(0, 3, 2, 1).flatten(1)


def _convolution(inputs: int, outputs: int, kernel: int, pool: int = 0) -> list[nn.Module]:
    layers: list[nn.Module] = [nn.Conv2d(inputs, outputs, kernel), nn.PReLU(outputs)]
    return [*layers, nn.MaxPool2d(pool, 2, ceil_mode=True)] if pool else layers


def _dense(inputs: int, outputs: int) -> list[nn.Module]:
    return [_FlattenByColumn(), nn.Linear(inputs, outputs), nn.PReLU(outputs)]


def _load(name: str, trunk: list[nn.Module], heads: list[nn.Module]) -> Stage:
    # Importing facenet_pytorch would load torchvision, which takes longer than protecting a photo.
    path = distribution("facenet-pytorch").locate_file(f"facenet_pytorch/data/{name}.pt")
    weights = torch.load(str(path), map_location="cpu", weights_only=True)
    stage = Stage(trunk, heads)
    stage.load_state_dict(dict(zip(stage.state_dict(), weights.values(), strict=True)))
    return stage.eval().to(memory_format=torch.channels_last)  # type: ignore[call-overload, no-any-return]


@cache
def stages() -> tuple[Stage, Stage, Stage]:
    """The proposal (12 px), refinement (24 px) and output (48 px) networks."""
    with torch.random.fork_rng(devices=[]):  # Building layers must not disturb a seeded run.
        proposal = [*_convolution(3, 10, 3, 2), *_convolution(10, 16, 3), *_convolution(16, 32, 3)]
        refinement = [*_convolution(3, 28, 3, 3), *_convolution(28, 48, 3, 3), *_convolution(48, 64, 2)]
        output = [*_convolution(3, 32, 3, 3), *_convolution(32, 64, 3, 3), *_convolution(64, 64, 3, 2)]
        output += _convolution(64, 128, 2)
        return (
            _load("pnet", proposal, [nn.Conv2d(32, size, 1) for size in (2, 4)]),
            _load("rnet", refinement + _dense(576, 128), [nn.Linear(128, size) for size in (2, 4)]),
            _load("onet", output + _dense(1152, 256), [nn.Linear(256, size) for size in (2, 4, 10)]),
        )
