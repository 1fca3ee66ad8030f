"""ImageNet weights from timm, to start training from."""

from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor

from faceveil.errors import FaceveilError
from faceveil.networks.detectors.base import Detector


def _weights(source: str) -> dict[str, Tensor]:
    import timm

    if not source.endswith(".safetensors"):
        return timm.create_model(source, pretrained=True).state_dict()
    weights = load_file(source)
    with torch.device("meta"):  # The file is sorted by name, and only the architecture knows the layers' order.
        names = timm.create_model(Path(source).stem).state_dict()
    return {name: weights[name] for name in names if name in weights}


def load_pretrained(detector: Detector, source: str) -> None:
    """Give a detector's backbone the weights of a timm model.

    Args:
        detector: The network to change.
        source: A timm name such as "resnet50.a1_in1k", fetched from Hugging Face unless it is cached, or a file
            named after one, such as "weights/resnet50.a1_in1k.safetensors".
    """
    try:
        weights = _weights(source)
    except Exception as error:  # The hub client, timm and safetensors share no narrower class.
        raise FaceveilError(f"The pretrained weights {source} cannot be had ({_cause(error)}).") from error
    try:
        detector.load_pretrained(weights)
    except (KeyError, RuntimeError, ValueError) as error:
        raise FaceveilError(f"{source} does not fit this {type(detector).__name__} ({_cause(error)}).") from error


def _cause(error: Exception) -> str:
    return str(error).partition("\n")[0]
