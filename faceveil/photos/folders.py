"""Tell the pictures in a folder from the clutter."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

_PICTURES = re.compile(r"\.(jpe?g|jpe|jfif|mpo|png|webp|hei[cf]|hif|avif|tiff?|bmp)", re.IGNORECASE)
# These may show a face, so a user must hear that they were left out. Many raw formats look like TIFF inside.
_OTHER_MEDIA = re.compile(
    r"\.(gif|jxl|jp2|psd|dng|cr[23]|nef|nrw|arw|orf|raf|rw2|pef|srw|3fr|iiq|mov|mp4|m4v|avi|mkv|webm|3gp|mts)",
    re.IGNORECASE,
)
_SIGNATURE = re.compile(
    rb"\xff\xd8\xff|\x89PNG|RIFF....WEBP|....ftyp(hei[cx]|mif1|avif)|II\*\0|MM\0\*|BM....\0\0\0\0", re.DOTALL
)
_SYSTEM_FOLDERS = frozenset({"__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information"})


def is_other_media(path: Path) -> bool:
    """Whether the file is a video, a raw photo or a picture in a format that we do not read."""
    return bool(_OTHER_MEDIA.fullmatch(path.suffix)) and not path.name.startswith("._")


def is_picture(path: Path) -> bool:
    """Whether the file is meant as a picture that we read, by its suffix or else its first bytes."""
    if path.name.startswith("._") or is_other_media(path):
        return False
    if _PICTURES.fullmatch(path.suffix):
        return True
    if path.name.startswith(".") or path.suffix.lower() == ".thm":
        return False
    try:
        if not path.is_file():  # Opening a pipe would wait for ever.
            return False
        with path.open("rb") as file:
            return bool(_SIGNATURE.match(file.read(16)))
    except OSError:
        return False


def list_files(folder: Path, exclude: Path | None = None) -> Iterator[Path]:
    """Yield the files under a folder in a fixed order, following links, and any folder that cannot be read.

    Hidden and system folders are left out, and so is the folder `exclude`.
    """
    return _walk(folder, {_identity(exclude)} if exclude and exclude.is_dir() else set())


def list_pictures(folder: Path) -> list[Path]:
    """The pictures under a folder, at any depth, in a fixed order."""
    return [path for path in list_files(folder) if is_picture(path)]


def _identity(folder: Path) -> str:
    return os.path.normcase(os.path.realpath(folder))


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # A link that loops, or leads somewhere forbidden.
        return False


def _walk(folder: Path, barred: set[str]) -> Iterator[Path]:
    barred = barred | {_identity(folder)}  # A link back to a parent would never end.
    try:
        with os.scandir(folder) as listing:
            entries = sorted((entry.name, _is_folder(entry)) for entry in listing)
    except OSError:
        yield folder
        return
    for name, is_folder in entries:
        if not is_folder:
            yield folder / name
        elif not name.startswith(".") and name not in _SYSTEM_FOLDERS and _identity(folder / name) not in barred:
            yield from _walk(folder / name, barred)
