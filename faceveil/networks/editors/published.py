"""Load the generators that the editors' authors published, with the crop that each was trained on."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from torch import Tensor

from faceveil.errors import FaceveilError
from faceveil.networks.checkpoints import load_in_order, read_state, reading
from faceveil.networks.editors.attgan import AttGAN
from faceveil.networks.editors.base import ACTION_UNITS, Editor
from faceveil.networks.editors.ganimation import GANimation
from faceveil.networks.editors.sagan import SaGAN
from faceveil.networks.editors.stargan import StarGAN

State = dict[str, Tensor]

# Where the template lies in CelebA's aligned photos: medians over 300 of them.
_TEMPLATE_PIXELS = 121.5
_CELEBA_DROP = -0.055
_ATTGAN_ATTRIBUTES = (
    *("Bald", "Bangs", "Black_Hair", "Blond_Hair", "Brown_Hair", "Bushy_Eyebrows", "Eyeglasses", "Male"),
    *("Mouth_Slightly_Open", "Mustache", "No_Beard", "Pale_Skin", "Young"),
)


def _without_statistics(state: State) -> State:
    return {name: tensor for name, tensor in state.items() if ".running_" not in name}


def _width(state: State, conditions: int) -> int:
    width, inputs = next(iter(state.values())).shape[:2]
    if inputs != 3 + conditions:
        raise ValueError(f"its first layer reads {inputs - 3} conditions, not {conditions}")
    return width


def _stargan(state: State, conditions: Sequence[str], coverage: float) -> Editor:
    editor = StarGAN(conditions, coverage=coverage, width=_width(state, len(conditions)))
    load_in_order(editor, _without_statistics(state))
    return editor


def _attgan(state: State, conditions: Sequence[str], coverage: float) -> Editor:
    width = _width(state, 0)
    injections = int(len(state["dec_layers.1.layers.0.weight"]) > 24 * width)
    editor = AttGAN(conditions, coverage=coverage, width=width, injections=injections)
    load_in_order(editor, state)
    return editor


def _ganimation(state: State, conditions: Sequence[str], coverage: float) -> Editor:
    editor = GANimation(conditions, coverage=coverage, width=_width(state, len(conditions)))
    if "color_top.0.weight" in state:
        # The replica's norms have no parameters, as ours at first, and cancel the biases before them.
        kernels = (tensor for tensor in state.values() if tensor.ndim == 4)
        state = {name: next(kernels) if own.ndim == 4 else own for name, own in editor.state_dict().items()}
    load_in_order(editor, _without_statistics(state))
    return editor


def _sagan(state: State, conditions: Sequence[str], coverage: float) -> Editor:
    if len(conditions) != 1:
        raise FaceveilError(
            "A SaGAN file does not say which one attribute it edits; give it, as conditions: [Smiling]."
        )
    editor = SaGAN(conditions, coverage=coverage, width=_width(state, 1))
    load_in_order(editor, state)
    return editor


class Publication(NamedTuple):
    """How to read one kind of checkpoint, and what it was trained on.

    Attributes:
        load: Builds the editor.
        conditions: In the authors' order.
        coverage: Side of their crop, in template sides.
        drop: How far its centre lies below the template's, in template sides.
    """

    load: Callable[[State, Sequence[str], float], Editor]
    conditions: Sequence[str]
    coverage: float
    drop: float


PUBLICATIONS = {
    "stargan": Publication(
        _stargan, ("Black_Hair", "Blond_Hair", "Brown_Hair", "Male", "Young"), 178 / _TEMPLATE_PIXELS, _CELEBA_DROP
    ),
    "attgan": Publication(_attgan, _ATTGAN_ATTRIBUTES, 170 / _TEMPLATE_PIXELS, _CELEBA_DROP),
    "sagan": Publication(_sagan, (), 170 / _TEMPLATE_PIXELS, _CELEBA_DROP),
    # The box of dlib's HOG detector, as medians over 100 of those photos.
    "ganimation": Publication(_ganimation, ACTION_UNITS, 0.765, 0.13),
}


def load_published(kind: str, path: Path, conditions: Sequence[str] | None = None) -> Editor:
    """Open an authors' generator of one of the kinds in `PUBLICATIONS`, running no code from it.

    Args:
        kind: Which editor it is.
        path: The checkpoint.
        conditions: What it was trained for, in order, if not the authors' choice.
    """
    if kind not in PUBLICATIONS:
        raise FaceveilError(f"The kind of a published editor is one of {', '.join(PUBLICATIONS)}; not {kind!r}.")
    load, published, coverage, _ = PUBLICATIONS[kind]
    with reading(path, kind):
        return load(read_state(path), conditions or published, coverage).freeze()
