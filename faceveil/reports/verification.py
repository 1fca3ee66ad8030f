"""The report of `faceveil verify`."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from faceveil.reports.cards import Card, Figure, Outline, figure
from faceveil.reports.page import Report
from faceveil.verification import Comparison

_MAGNIFICATION = 8


def verification_report(path: Path, swapper: str) -> Report:
    """Start the page."""
    introduction = [
        "SSIM says how little the face changed: 1 is not at all. The disruption D says how much its swap changed: "
        "0 is not at all.",
        f"The swaps are by “{swapper}”; another swapper will give other figures. A disturbed swap is still a face, "
        "and nothing here measures one-shot swappers, diffusion editing or face recognition.",
        "This page holds the unprotected faces, so keep it to yourself.",
    ]
    return Report(path, "Faceveil: the effect of protection", introduction)


def _row(pair: np.ndarray, captions: Sequence[str]) -> list[Figure]:
    change = (128 + _MAGNIFICATION * (pair[1].astype(int) - pair[0])).clip(0, 255).astype(np.uint8)
    return [figure(pixels, caption) for pixels, caption in zip([*pair, change], captions, strict=True)]


def verification_card(path: Path, protected: np.ndarray, comparisons: Sequence[Comparison], change: int) -> Card:
    """Show the photo, and for each face its two versions, their swaps and the magnified differences."""
    outlines, rows = [], []
    for number, each in enumerate(comparisons, start=1):
        outlines.append(Outline(each.face.box, str(number), "warning" if each.unchanged else "neutral"))
        difference = f"Change × {_MAGNIFICATION}"
        rows.append(_row(each.crops, [f"Face {number}, original", f"Protected: SSIM {each.ssim:.3f}", difference]))
        rows.append(_row(each.swaps, ["Its swap", f"Its swap: D {each.disruption:.3f}", difference]))
    unchanged = sum(each.unchanged for each in comparisons)
    disruptions = ", ".join(f"{each.disruption:.3f}" for each in comparisons)
    return Card(
        str(path),
        f"{unchanged} face(s) unchanged, and so not protected" if unchanged else f"Swap disruption D {disruptions}",
        "warning" if unchanged else "neutral",
        [f"The largest change of a pixel is {change} of 255."],
        [[figure(protected, outlines=outlines)], *rows],
    )
