"""Pair original files with their protected copies, and compare each pair."""

from pathlib import Path
from statistics import fmean

import numpy as np

from faceveil.errors import FaceveilError
from faceveil.faces.cascade import shrink
from faceveil.faces.finder import find_faces
from faceveil.photos.batch import Outcome, Source
from faceveil.photos.mark import read_mark
from faceveil.photos.reader import as_photo, read_photo
from faceveil.reports.verification import verification_card
from faceveil.verification import Comparison, compare, largest_change, open_swapper

_DIFFERENT = 40  # Levels between two thumbnails; protection and recompression stay far below it.


class Verifier:
    """One run of `faceveil verify`, against a protected file or a folder of them."""

    def __init__(self, protected: Path, swapper: Path | None, with_cards: bool) -> None:
        self.protected, self.with_cards = protected, with_cards
        self.swapper = open_swapper(swapper)
        self._figures: list[tuple[float, float, bool]] = []

    def verify(self, source: Source) -> Outcome:
        """Compare one original with its copy."""
        path = self.protected / source.relative if self.protected.is_dir() else self.protected
        clean = read_photo(source.path).rgb
        mark = read_mark(path.read_bytes()) if path.is_file() else None
        faces = find_faces(clean, mark.added if mark else ())
        if not faces:
            return Outcome(source.path, "no_face")
        if not path.exists():
            raise FaceveilError(f"it has no protected copy at {path}")
        protected = as_photo(path).rgb
        _check_pair(clean, protected, path)

        comparisons = [compare(clean, protected, face, self.swapper) for face in faces]
        self._figures += [(each.ssim, each.disruption, each.unchanged) for each in comparisons]
        change = largest_change(clean, protected)
        fields = {"protected": str(path), "max_change": change, "faces": [_as_json(each) for each in comparisons]}
        text = "; ".join(map(_as_text, comparisons))
        card = verification_card(source.path, protected, comparisons, change) if self.with_cards else None
        return Outcome(source.path, "verified", fields, text=text, card=card)

    def conclusion(self) -> list[str]:
        """The means over all faces so far."""
        if not self._figures:
            return []
        similarity, disruption, unchanged = zip(*self._figures, strict=True)
        means = f"face SSIM {fmean(similarity):.3f}, swap disruption D {fmean(disruption):.3f}"
        lines = [f"Mean over {len(similarity)} face(s), swapper {self.swapper.name}: {means}."]
        return [*lines, f"{sum(unchanged)} face(s) are unchanged, and so not protected."] if any(unchanged) else lines


def _check_pair(clean: np.ndarray, protected: np.ndarray, path: Path) -> None:
    """Refuse a pair of different photos, whose swaps would differ hugely and pass for strong protection."""
    if clean.shape != protected.shape:
        sizes = [f"{pixels.shape[1]} x {pixels.shape[0]}" for pixels in (protected, clean)]
        raise FaceveilError(f"{path} is {sizes[0]} pixels, but the original is {sizes[1]}")
    if np.abs(shrink(clean, 32, 32).astype(int) - shrink(protected, 32, 32)).max() > _DIFFERENT:
        raise FaceveilError(f"{path} shows another picture, not a protected copy of this one")


def _as_json(comparison: Comparison) -> dict[str, object]:
    return {
        "box": [round(value) for value in comparison.face.box],
        "ssim": round(comparison.ssim, 4),
        "psnr": round(comparison.psnr, 2),
        "disruption": round(comparison.disruption, 4),
    }


def _as_text(comparison: Comparison) -> str:
    if comparison.unchanged:
        return "face unchanged"
    return f"face SSIM {comparison.ssim:.3f}, swap disruption D {comparison.disruption:.3f}"
