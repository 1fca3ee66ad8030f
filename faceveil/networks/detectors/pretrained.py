"""ImageNet weights from timm, to start training from."""

from pathlib import Path

from safetensors.torch import load_file

from faceveil.errors import FaceveilError
from faceveil.networks.detectors.base import Detector


def load_pretrained(detector: Detector, source: str) -> None:
    """Give a detector's backbone the weights of a timm model.

    Args:
        detector: The network to change.
        source: A timm name such as "resnet50.a1_in1k", fetched from Hugging Face unless it is cached, or the path
            of such a model's safetensors file.
    """
    import timm

    is_file = source.endswith(".safetensors")
    if is_file and not Path(source).is_file():
        raise FaceveilError(f"{source} does not exist.")
    try:
        weights = load_file(source) if is_file else timm.create_model(source, pretrained=True).state_dict()
    except Exception as error:  # The hub client, timm and safetensors share no narrower class.
        raise FaceveilError(f"The pretrained weights {source} cannot be had ({_cause(error)}).") from error
    try:
        detector.load_pretrained(weights)
    except (KeyError, RuntimeError, ValueError) as error:
        raise FaceveilError(f"{source} does not fit this {type(detector).__name__} ({_cause(error)}).") from error


def _cause(error: Exception) -> str:
    return str(error).partition("\n")[0]
