"""`faceveil protect`."""

import math
from pathlib import Path
from typing import Annotated

import typer

from faceveil.cli.options import AsJson, ReportFile, Sources
from faceveil.errors import FaceveilError
from faceveil.strength import Strength

_BOX = "X0,Y0,X1,Y1"


def _parse_box(text: str) -> tuple[float, float, float, float]:
    try:
        left, top, right, bottom = map(float, text.split(","))
        if left < right and top < bottom and math.isfinite(right - left + bottom - top):
            return left, top, right, bottom
    except ValueError:
        pass
    raise FaceveilError(f"--face takes {_BOX}: the left, top, right and bottom of the face in pixels, not {text!r}.")


def protect(
    sources: Sources,
    out: Annotated[
        Path, typer.Option("--out", "-o", metavar="DIR", file_okay=False, help="Where the protected copies go.")
    ],
    strength: Annotated[
        Strength, typer.Option(case_sensitive=False, help="A higher one disturbs a swap more, and shows more.")
    ] = Strength.MEDIUM,
    model: Annotated[str, typer.Option(metavar="strong|paper|FILE", help="A bundled or exported model.")] = "strong",
    face: Annotated[
        list[str] | None,
        typer.Option(metavar=_BOX, help="Add a missed face to one photo, in pixels as it is displayed. Repeatable."),
    ] = None,
    copy_faceless: Annotated[
        bool, typer.Option("--copy-faceless", help="Also copy the photos in which no face was found.")
    ] = False,
    keep_location: Annotated[bool, typer.Option("--keep-location", help="Keep the GPS position.")] = False,
    report: ReportFile = None,
    as_json: AsJson = False,
) -> None:
    """Write copies of photos with a faint pattern on each face.

    The pattern disturbs autoencoder face swappers (the DeepFaceLab and FaceSwap kind). It does not stop them: a
    disturbed swap is still a face, and `faceveil verify` shows how far it moved. A heavy blur halves the effect, and
    someone who has Faceveil can work the pattern out and subtract it.

    It does not cover photos that are already published, one-shot swappers that work from an identity embedding,
    diffusion editing or face recognition.

    Copies keep their names and formats; thumbnails and location data are dropped. Originals are never changed. If a
    run stops, the same command finishes the rest.
    """
    boxes = [_parse_box(text) for text in face or []]
    if boxes and (len(sources) > 1 or sources[0].is_dir()):
        raise FaceveilError("--face marks a place in one photo; give that photo alone.")
    if out.is_dir() and any(out.samefile(source if source.is_dir() else source.parent) for source in sources):
        raise FaceveilError(f"--out {out} holds the originals, which are never overwritten; choose another folder.")

    from faceveil.album import Album, Options
    from faceveil.cli.loop import run_files
    from faceveil.photos.batch import gather
    from faceveil.reports.protection import protection_report

    files = gather(sources, exclude=out)
    page = protection_report(report) if report else None
    album = Album(files, out, Options(model, strength, boxes, copy_faceless, keep_location, report is not None))
    run_files(files, album.protect, "protected", as_json=as_json, report=page)
