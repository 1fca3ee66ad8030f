"""What every exportable network has in common."""

import inspect
from typing import Any, Self

from torch import Tensor, nn

from faceveil.transforms import view


class Network(nn.Module):
    """A module that remembers its constructor's arguments, so that a model file can rebuild it.

    The arguments must be JSON values, other networks, or lists of those.

    Attributes:
        size: The side of its input, in pixels.
        coverage: The side of its input, in template sides.
        trained_on: Marks of the files and identities that trained it (see `faceveil.provenance`).
    """

    size: int
    coverage: float
    arguments: dict[str, Any]
    trained_on: frozenset[str] = frozenset()

    def __new__(cls, /, *args: Any, **kwargs: Any) -> Self:
        """Record the arguments, defaults included, so that a later change of default cannot alter a saved model."""
        network = super().__new__(cls)
        bound = inspect.signature(cls.__init__).bind_partial(None, *args, **kwargs)
        bound.apply_defaults()
        parameters = bound.signature.parameters
        network.arguments = {
            name: value
            for name, value in list(bound.arguments.items())[1:]
            if parameters[name].kind not in (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)
        }
        return network

    def look(self, crops: Tensor, poses: Tensor | None = None) -> Tensor:
        """Return this network's input for aligned crops."""
        return view(crops, self.size, self.coverage, poses)

    def freeze(self) -> Self:
        """Stop its weights from learning; gradients still reach its input."""
        return self.eval().requires_grad_(False)
