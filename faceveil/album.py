"""Protect files into an output folder, so that a run can be stopped, repeated or mended at any time."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from faceveil.attacks.protector import Protector
from faceveil.errors import FaceveilError
from faceveil.faces.face import Box, Face
from faceveil.faces.finder import find_faces
from faceveil.model_file import load_model, model_path
from faceveil.photos.batch import Outcome, Source
from faceveil.photos.destination import Destination, earlier_mark, not_ours
from faceveil.photos.mark import Mark, digest, is_protected, read_mark, with_mark
from faceveil.photos.metadata import has_location
from faceveil.photos.photo import Photo
from faceveil.photos.reader import read_photo
from faceveil.photos.writer import encode
from faceveil.protection import protect_photo
from faceveil.reports.protection import protection_card
from faceveil.strength import Strength


@dataclass(frozen=True)
class Options:
    """What the user asked of `faceveil protect`; its help explains each."""

    model: str
    strength: Strength
    added_faces: Sequence[Box]
    copy_faceless: bool
    keep_location: bool
    report: bool


class Album:
    """One run of `faceveil protect`."""

    def __init__(self, sources: Sequence[Source], out: Path, options: Options) -> None:
        self.options = options
        self.protector = load_model(options.model, Protector)
        self.destination = Destination(out, sources)
        choices = f"{options.strength} {options.keep_location}"
        self.settings = digest(model_path(options.model).read_bytes(), choices.encode())

    def protect(self, source: Source) -> Outcome:
        """Bring one photo's output up to date."""
        content, output = source.path.read_bytes(), self.destination.paths[source]
        if is_protected(content):
            return self._pass_on(source, content, read_mark(content))
        if output.exists() and output.samefile(source.path):
            raise FaceveilError(f"{output} is the original itself, which is never overwritten")

        fingerprint, origin = digest(content), digest(os.fsencode(source.path.resolve()))[:8]
        plain_copy = _holds(output, content)
        earlier = None if plain_copy else earlier_mark(output, fingerprint, origin)
        added = earlier.added if earlier and earlier.source == fingerprint else []
        added = added + [list(box) for box in self.options.added_faces if list(box) not in added]
        mark = Mark(fingerprint, origin, self.settings, earlier.faces if earlier else 0, added)
        if earlier and earlier.faces and replace(earlier, origin=origin) == mark:
            return self._done_earlier(source, mark)

        photo = read_photo(source.path)
        faces = find_faces(photo.rgb, added)
        if not faces:
            return self._faceless(source, photo, content, replace(mark, faces=0), earlier is not None)
        # The copy of a faceless photo bears no mark, but may give way when the user points out its face.
        if plain_copy and (not added or find_faces(photo.rgb)):
            raise not_ours(output)
        del content  # Large files and their pixels must not pile up.
        photo = protect_photo(photo, faces, self.protector, self.options.strength)
        marked = self._encode(photo, replace(mark, faces=len(faces)))
        self.destination.write(output, marked, replace=plain_copy or earlier is not None)

        fields = {"faces": len(faces), "output": str(output)}
        outcome = Outcome(source.path, "protected", fields, text=f"{len(faces)} face{'s' * (len(faces) > 1)}")
        if (frames := photo.info.get("frames", 1)) > 1:
            note = f"only the first of its {frames} frames or pages was kept"
            outcome = replace(outcome, fields=fields | {"note": note}, text=f"{outcome.text}; {note}")
        return self._with_card(outcome, source, photo, faces)

    def _encode(self, photo: Photo, mark: Mark) -> bytes:
        return with_mark(encode(photo, self.options.keep_location, self.options.strength), photo.format, mark)

    def _faceless(self, source: Source, photo: Photo, content: bytes, mark: Mark, replacing: bool) -> Outcome:
        outcome, output = Outcome(source.path, "no_face", {"faces": 0}), self.destination.paths[source]
        if self.options.copy_faceless:
            if has_location(photo) and not self.options.keep_location:
                content = self._encode(photo, mark)
            if not _holds(output, content):
                self.destination.write(output, content, replacing)
            outcome = replace(outcome, fields={"faces": 0, "output": str(output)}, reason="no face found; copied")
        return self._with_card(outcome, source, photo, [])

    def _pass_on(self, source: Source, content: bytes, mark: Mark | None) -> Outcome:
        """Copy a photo that is one of our outputs: a second perturbation would double the visible change."""
        if self.options.added_faces:
            raise FaceveilError("it is already protected; give --face its original")
        if mark is None:
            return Outcome(source.path, "skipped", reason="it was protected and then edited; protect its original")
        output = self.destination.paths[source]
        if not _holds(output, content):
            self.destination.write(output, content, earlier_mark(output, mark.source, mark.origin) is not None)
        return self._done_earlier(source, mark)

    def _done_earlier(self, source: Source, mark: Mark) -> Outcome:
        fields = {"faces": mark.faces, "output": str(self.destination.paths[source])}
        outcome = Outcome(source.path, "skipped", fields, reason="already protected")
        if not self.options.report:
            return outcome
        faces = find_faces(read_photo(source.path).rgb, mark.added)
        return self._with_card(outcome, source, read_photo(self.destination.paths[source]), faces)

    def _with_card(self, outcome: Outcome, source: Source, photo: Photo, faces: Sequence[Face]) -> Outcome:
        if not self.options.report:
            return outcome
        return replace(outcome, card=protection_card(outcome, photo, faces, self._mending_command(source)))

    def _mending_command(self, source: Source) -> list[str]:
        options, folder = self.options, self.destination.paths[source].parent
        command = ["faceveil", "protect", str(source.path.absolute()), "--out", str(folder.absolute())]
        command += [f"--strength={options.strength}"] * (options.strength != Strength.MEDIUM)
        command += [f"--model={options.model}"] * (options.model != "strong")
        return [*command, *["--keep-location"] * options.keep_location, "--face", "X0,Y0,X1,Y1"]


def _holds(path: Path, content: bytes) -> bool:
    return path.is_file() and path.stat().st_size == len(content) and path.read_bytes() == content
