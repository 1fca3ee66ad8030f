"""The output folder: which file each input becomes, and writing it without harming anything else."""

import itertools
import os
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from faceveil.errors import FaceveilError
from faceveil.files import atomic_path
from faceveil.photos.batch import Source
from faceveil.photos.mark import Mark, read_mark


class Destination:
    """Gives every source an output of its own under a folder."""

    def __init__(self, folder: Path, sources: Sequence[Source]) -> None:
        """Plan the names, and clear away what a killed run left half written."""
        self.paths = {source: folder / name for source, name in zip(sources, _distinct_names(sources), strict=True)}
        self._lock = threading.Lock()
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise FaceveilError(f"Cannot make the folder {folder}: {error.strerror}.") from error
        for parent in {path.parent for path in self.paths.values()}:
            with suppress(OSError):
                for partial in parent.glob(".faceveil-*.partial"):
                    partial.unlink()

    def write(self, path: Path, content: bytes, replace: bool) -> None:
        """Write a file whole or not at all; over another only if `replace` is set."""
        try:
            # Where the disk ignores case, two planned names may be one file, so look again under the lock.
            with self._lock, atomic_path(path) as partial, partial.open("wb") as file:
                if not replace and os.path.lexists(path):
                    raise not_ours(path)
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise FaceveilError(f"cannot write {path}: {error.strerror}") from error


def not_ours(path: Path) -> FaceveilError:
    """The error for a file in the way."""
    return FaceveilError(f"{path} exists and Faceveil did not write it, or it was edited; move it and run again")


def earlier_mark(path: Path, source: str, origin: str) -> Mark | None:
    """The mark of the output that an earlier run made of this photo, or None if nothing is there.

    Raises:
        FaceveilError: If something else is there, which must not be overwritten.
    """
    if not os.path.lexists(path):
        return None
    mark = read_mark(path.read_bytes()) if path.is_file() else None
    if mark is None:
        raise not_ours(path)
    if mark.source != source and mark.origin != origin:
        raise FaceveilError(f"{path} is the protected copy of another photo; move it or choose another --out")
    return mark


def _distinct_names(sources: Sequence[Source]) -> list[Path]:
    """Keep each relative path, and number the later ones of those that coincide."""
    taken = {source.relative for source in sources}
    numbers: dict[Path, itertools.count[int]] = {}
    names = []
    for source in sources:
        name = wanted = source.relative
        if wanted in numbers:
            while name in taken:
                name = wanted.with_stem(f"{wanted.stem} ({next(numbers[wanted])})")
            taken.add(name)
        numbers.setdefault(wanted, itertools.count(2))
        names.append(name)
    return names
