"""The note inside each file that we write. It lets a later run resume, and tell our files from the user's."""

import hashlib
import json
import re
from dataclasses import asdict, dataclass

from faceveil.photos.containers import with_comment

_START = b"Faceveil mark "
_PATTERN = re.compile(_START + rb"([0-9a-f]{16}) (\{[ -|]*\}) ?")
_CHECKSUM = 4  # A PNG's checksum follows the note and depends on it.


@dataclass(frozen=True)
class Mark:
    """How a file was made.

    Attributes:
        source: A digest of the original's bytes.
        origin: A digest of the original's path.
        settings: A digest of the model and the options.
        faces: How many faces were protected; 0 in the copy of a faceless photo.
        added: The boxes that the user gave.
    """

    source: str
    origin: str
    settings: str
    faces: int
    added: list[list[float]]


def digest(*parts: bytes | memoryview) -> str:
    """A short fingerprint."""
    state = hashlib.sha256()
    for part in parts:
        state.update(part)
    return state.hexdigest()[:16]


def _seal(content: bytes, note: re.Match[bytes]) -> bytes:
    view = memoryview(content)
    return digest(view[: note.start()], view[note.start(2) : note.end()], view[note.end() + _CHECKSUM :]).encode()


def with_mark(content: bytes, file_format: str, mark: Mark) -> bytes:
    """Add the mark to an encoded picture, sealed with a digest of the whole file."""

    def sealed(seal: bytes) -> bytes:
        text = _START + seal + b" " + json.dumps(asdict(mark), separators=(",", ":")).encode()
        return with_comment(content, file_format, text + b" " * (len(text) % 2))

    draft = sealed(b"0" * 16)
    (note,) = _PATTERN.finditer(draft)
    return sealed(_seal(draft, note))


def is_protected(content: bytes) -> bool:
    """Whether we protected a face in this file, even if it was edited since."""
    note = _PATTERN.search(content)
    return note is not None and b'"faces":0,' not in note[2]


def read_mark(content: bytes) -> Mark | None:
    """The mark of a file that is still exactly as we wrote it."""
    note = _PATTERN.search(content)
    if note is None or note[1] != _seal(content, note):
        return None
    return Mark(**json.loads(note[2]))
