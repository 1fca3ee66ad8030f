"""Protect photos against DeepFake face swaps, and check photos for swapped faces."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from faceveil.errors import FaceveilError

if TYPE_CHECKING:
    from faceveil.detection import detect
    from faceveil.protection import protect

__all__ = ["FaceveilError", "detect", "protect"]

_HOMES = {"detect": "faceveil.detection", "protect": "faceveil.protection"}


def __getattr__(name: str) -> Any:
    """Import torch only when it is needed, so that the command starts at once."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
