"""`faceveil verify`."""

from pathlib import Path
from typing import Annotated

import typer

from faceveil.cli.options import AsJson, ReportFile
from faceveil.errors import FaceveilError


def verify(
    clean: Annotated[Path, typer.Argument(exists=True, metavar="CLEAN", help="The original photo or folder.")],
    protected: Annotated[Path, typer.Argument(exists=True, metavar="PROTECTED", help="Its protected copy.")],
    swapper: Annotated[
        Path | None, typer.Option(metavar="FILE.onnx", help="Use this swapper in place of the bundled stand-in.")
    ] = None,
    report: ReportFile = None,
    as_json: AsJson = False,
) -> None:
    """Measure how far each photo moved, and how far its swap moved.

    Both faces go through a swapper that took no part in training the protection. The disruption D is 1 - SSIM of the
    two swaps: 0 means that nothing changed. Another swapper will give another figure.
    """
    if clean.is_dir() and not protected.is_dir():
        raise FaceveilError(f"{clean} is a folder, so {protected} must be the folder of its protected copies.")

    from faceveil.cli.loop import run_files
    from faceveil.photos.batch import gather
    from faceveil.reports.verification import verification_report
    from faceveil.verifier import Verifier

    verifier = Verifier(protected, swapper, with_cards=report is not None)
    page = verification_report(report, verifier.swapper.name) if report else None
    files = gather([clean], exclude=protected)
    run_files(files, verifier.verify, "verified", as_json=as_json, report=page, conclusion=verifier.conclusion)
