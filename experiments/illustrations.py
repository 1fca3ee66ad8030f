"""Draw the documentation's sample pictures with the bundled weights: `python -m experiments.illustrations`."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from skimage import data

from faceveil.faces.finder import find_faces
from faceveil.protection import protect
from faceveil.strength import Strength
from faceveil.verification import compare, open_swapper

_SIDE = 256
_GAP = 8
_CAPTION = 30


def _save_sheet(rows: list[Mapping[str, np.ndarray]], path: Path) -> None:
    size = (len(rows[0]) * (_SIDE + _GAP) + _GAP, len(rows) * (_SIDE + _CAPTION) + _GAP)
    sheet = Image.new("RGB", size, "white")
    for row, tiles in enumerate(rows):
        for column, (caption, pixels) in enumerate(tiles.items()):
            left, top = _GAP + column * (_SIDE + _GAP), _GAP + row * (_SIDE + _CAPTION)
            sheet.paste(Image.fromarray(pixels).resize((_SIDE, _SIDE), Image.Resampling.BICUBIC), (left, top))
            ImageDraw.Draw(sheet).text((left, top + _SIDE + 4), caption, "black", ImageFont.load_default(16))
    sheet.save(path, lossless=True)  # Lossy compression would hide the change, and flatter it.


def main(folder: Path = Path("docs/images")) -> None:
    """Write before-after.webp and strengths.webp."""
    clean = np.ascontiguousarray(data.astronaut()[:_SIDE, 96 : 96 + _SIDE])
    face, swapper = find_faces(clean)[0], open_swapper(None)
    photos = {"Original": clean}
    swaps = {"Swap of the original": compare(clean, clean, face, swapper).swaps[0]}
    for strength in Strength:
        protected = protect(clean, strength)
        comparison = compare(clean, protected, face, swapper)
        photos[f"Protected ({strength})"] = protected
        swaps[f"Swap of {strength}: D {comparison.disruption:.3f}"] = comparison.swaps[1]

    folder.mkdir(parents=True, exist_ok=True)
    _save_sheet([photos, swaps], folder / "strengths.webp")
    original_and_medium = [tile for tiles in (photos, swaps) for tile in list(tiles.items())[::2]]
    _save_sheet([dict(original_and_medium)], folder / "before-after.webp")


if __name__ == "__main__":
    main()
