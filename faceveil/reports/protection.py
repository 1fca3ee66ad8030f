"""The report of `faceveil protect`."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from faceveil.faces.face import Face
from faceveil.photos.batch import Outcome
from faceveil.photos.photo import Photo
from faceveil.reports.cards import Card, Outline, figure
from faceveil.reports.page import Report


def protection_report(path: Path) -> Report:
    """Start the page."""
    introduction = [
        "Only the boxed faces are protected. Look for faces without a box: profiles and half-hidden faces are easily "
        "missed. To add one, read its left, top, right and bottom off the rulers, and give them to --face in the "
        "command under the photo.",
        "This page shows missed faces as they are, so keep it to yourself.",
    ]
    return Report(path, "Faceveil: protected photos", introduction)


def protection_card(outcome: Outcome, photo: Photo, faces: Sequence[Face], mending: Sequence[str]) -> Card:
    """Show the photo with its protected faces boxed, and the command that adds another."""
    picture = figure(photo.rgb, outlines=[Outline(face.box) for face in faces], rulers=True)
    status = f"Protected: {outcome.text}" if outcome.text else (outcome.reason or "no face found").capitalize()
    notes = [f"Saved as {outcome.fields['output']}"] if "output" in outcome.fields else []
    return Card(str(outcome.path), status, "good" if faces else "warning", notes, [[picture]], shlex.join(mending))
