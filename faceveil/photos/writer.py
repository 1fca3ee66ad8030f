"""Encode a photo in the form in which it came, or the nearest that can hold a faint change.

Every file is built afresh from the pixels, so no thumbnail, second frame or trailing video comes along.
"""

import io
import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import cv2
import numpy as np
from PIL import Image
from PIL.ExifTags import IFD, Base

from faceveil.photos.containers import png_chunk, with_avif_colour_codes, with_png_chunks
from faceveil.photos.metadata import safe_exif
from faceveil.photos.photo import Photo
from faceveil.strength import Strength

# The mean of the 3 x 3 lowest luminance steps above which a JPEG rounds too much of the change away.
_COARSEST_STEP = 14
_LOSSLESS_TIFF = ("raw", "tiff_lzw", "tiff_adobe_deflate", "packbits")


def encode(photo: Photo, keep_location: bool = False, strength: Strength = Strength.MEDIUM) -> bytes:
    """Return a file with the photo's format, orientation and colour profile, fine enough for a change this strong."""
    if photo.format == "JPEG":
        tables = _fine_tables(photo.info["qtables"], _COARSEST_STEP * min(1, strength.factor))
        photo = replace(photo, info=photo.info | {"qtables": tables})
    return _ENCODERS[photo.format](photo, safe_exif(photo, keep_location))


def to_image(photo: Photo) -> Image.Image:
    """The samples as a PIL image with no metadata. Pillow holds 16 bits only for grey."""
    samples, size = photo.samples, photo.samples.shape[1::-1]
    if samples.dtype == np.uint16:
        if photo.mode == "L":
            return Image.fromarray(samples[..., 0])
        samples = cv2.convertScaleAbs(samples, alpha=1 / 257)
    return Image.frombytes(photo.mode, size, samples.data)


def _save(photo: Photo, exif: Image.Exif | None, **options: Any) -> bytes:
    if exif:
        options["exif"] = exif.tobytes()
    if photo.format != "PNG" and photo.info.get("icc_profile"):
        options["icc_profile"] = photo.info["icc_profile"]
    buffer = io.BytesIO()
    to_image(photo).save(buffer, photo.format, **options)
    return buffer.getvalue()


def _save_with_opencv(photo: Photo, suffix: str, *options: int) -> bytes:
    order = cv2.COLOR_RGB2BGR if photo.mode == "RGB" else cv2.COLOR_RGBA2BGRA
    return cv2.imencode(suffix, cv2.cvtColor(photo.samples, order), options)[1].tobytes()


def _is_deep_colour(photo: Photo) -> bool:
    return photo.samples.dtype == np.uint16 and photo.mode != "L"


def _resolution(photo: Photo) -> dict[str, Any]:
    dpi = tuple(map(float, photo.info.get("dpi", ())))
    return {"dpi": dpi} if dpi and all(1 < value < 65536 for value in dpi) else {}


def _fine_tables(tables: dict[int, list[int]], coarsest: float) -> list[list[int]]:
    luminance, *others = (table for _, table in sorted(tables.items()))
    # A whole divisor keeps the old levels among the new ones, so the rest of the picture hardly moves.
    divisor = math.ceil(np.reshape(luminance, (8, 8))[:3, :3].mean() / coarsest)
    return [[min(255, math.ceil(step / divisor)) for step in luminance], *others]


def _jpeg(photo: Photo, exif: Image.Exif) -> bytes:
    options = {"qtables": photo.info["qtables"], "subsampling": photo.info["subsampling"], **_resolution(photo)}
    content = _save(photo, exif, **options)
    # The slower, lossless packings are tried only where they are needed.
    for packing, growth in (("optimize", 1.1), ("progressive", 1.25)):
        if len(content) > growth * photo.info["file_size"]:
            with suppress(OSError):  # Pillow's buffer for them is too small for a very noisy picture.
                content = min(content, _save(photo, exif, **options, **{packing: True}), key=len)
    return content


def _png(photo: Photo, exif: Image.Exif) -> bytes:
    deep = _is_deep_colour(photo)
    content = _save_with_opencv(photo, ".png", cv2.IMWRITE_PNG_COMPRESSION, 6) if deep else _save(photo, None)
    tags = png_chunk(b"eXIf", exif.tobytes().removeprefix(b"Exif\0\0")) if exif else b""
    return with_png_chunks(content, photo.info["display_chunks"] + tags)


def _webp(photo: Photo, exif: Image.Exif) -> bytes:
    if photo.info["lossless"]:
        return _save(photo, exif, lossless=True, exact=True, quality=50, method=2)
    return _save(photo, exif, quality=90)


def _avif(photo: Photo, exif: Image.Exif) -> bytes:
    return with_avif_colour_codes(_save(photo, exif, quality=80, speed=9), photo.info["colour_codes"])


def _heif(photo: Photo, exif: Image.Exif) -> bytes:
    colour_space = {"nclx_profile": photo.info["nclx_profile"]} if "nclx_profile" in photo.info else {}
    return _save(photo, exif, quality=60, enc_params={"preset": "ultrafast"}, **colour_space)


def _tiff(photo: Photo, exif: Image.Exif) -> bytes:
    if _is_deep_colour(photo):
        return _deep_tiff(photo, exif)
    compression = photo.info.get("compression")
    if exif.get(IFD.GPSInfo):
        return _save(photo, exif)  # Pillow writes nested tags only into an uncompressed TIFF.
    for tag in (IFD.Exif, Base.XResolution, Base.YResolution, Base.ResolutionUnit):
        exif.pop(tag, None)
    compression = compression if compression in _LOSSLESS_TIFF else "tiff_adobe_deflate"
    return _save(photo, exif, compression=compression, **_resolution(photo))


def _deep_tiff(photo: Photo, exif: Image.Exif) -> bytes:
    import tifffile  # Slow to import, and seldom needed.

    buffer = io.BytesIO()
    tifffile.imwrite(
        buffer,
        photo.samples,
        photometric="rgb",
        extrasamples=["unassalpha"] if photo.mode == "RGBA" else None,
        compression="zlib",
        predictor=True,
        metadata=None,
        iccprofile=photo.info.get("icc_profile"),
        resolution=_resolution(photo).get("dpi"),
        extratags=[(tag, "s", 0, text, True) for tag, text in exif.items() if isinstance(text, str | bytes)],
    )
    return buffer.getvalue()


def _bmp(photo: Photo, exif: Image.Exif) -> bytes:
    # Pillow writes a BMP's alpha in a form that no viewer reads as transparency.
    return _save_with_opencv(photo, ".bmp") if photo.mode == "RGBA" else _save(photo, None, **_resolution(photo))


_ENCODERS: dict[str, Callable[[Photo, Image.Exif], bytes]] = {
    "JPEG": _jpeg,
    "PNG": _png,
    "WEBP": _webp,
    "AVIF": _avif,
    "HEIF": _heif,
    "TIFF": _tiff,
    "BMP": _bmp,
}
