"""Victims that others trained: the published attribute editors, and a diffusion model's autoencoder."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor

from faceveil.errors import FaceveilError
from faceveil.networks.editors.published import PUBLICATIONS, load_published
from faceveil.victims import Victim


def published_editor(
    kind: str, path: str, conditions: Sequence[str] | str | None = None, device: torch.device | str = "cpu"
) -> Victim:
    """Open an authors' checkpoint; `load_published` describes the arguments."""
    names = [conditions] if isinstance(conditions, str) else conditions
    editor = load_published(kind, Path(path).expanduser(), names).to(device)
    # Views are centred on the template and the authors' crops are not, so we take a wider view and cut theirs from it.
    drop = round(PUBLICATIONS[kind].drop / editor.coverage * editor.size)
    margin, size = abs(drop), editor.size

    def run(faces: Tensor, labels: Tensor | None = None) -> Tensor:
        return editor.edit_all(faces.narrow(2, margin + drop, size).narrow(3, margin, size), labels)

    side = size + 2 * margin
    return Victim(kind, run, side, editor.coverage * side / size, editor.edit_names, editor.attributes)


def diffusion_autoencoder(
    name: str = "stabilityai/sd-vae-ft-mse", side: int = 256, device: torch.device | str = "cpu"
) -> Victim:
    """Encode faces and decode them again, as every edit by a latent diffusion model begins and ends.

    Args:
        name: A model on Hugging Face, which is fetched unless it is cached, or a folder with such a model.
        side: The side of its view of a face, in pixels.
        device: Where it runs.
    """
    try:
        from diffusers import AutoencoderKL
    except ImportError as error:
        raise FaceveilError("The diffusion autoencoder needs the `diffusion` extra: pip install diffusers.") from error
    try:
        with torch.random.fork_rng(devices=[]):
            network = AutoencoderKL.from_pretrained(name, use_safetensors=True, low_cpu_mem_usage=False)
    except (OSError, RuntimeError, TypeError, ValueError) as error:
        raise FaceveilError(f"cannot load the autoencoder {name} ({str(error).splitlines()[0]})") from error
    stride = 2 ** (len(network.config.block_out_channels) - 1)
    if side % stride:
        raise FaceveilError(f"the side of {name}'s view must be a multiple of {stride}, not {side}")
    network = network.eval().to(device, memory_format=torch.channels_last)

    def run(faces: Tensor) -> Tensor:
        # The posterior's mode, so that no sampling noise counts as disruption; four at a time bounds the memory.
        rebuilt = [network(2 * some - 1, sample_posterior=False).sample for some in faces.split(4)]
        return (torch.cat(rebuilt).clamp(-1, 1) + 1) / 2

    return Victim(name, run, side, outputs=("rebuilt",))


def unedited(faces: Tensor) -> Tensor:
    """Stand for an editor that copies its input: its disruption is the perturbation's own, and nothing more."""
    return faces
