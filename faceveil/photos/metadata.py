"""The metadata that may follow a photo into its copy.

It is an allow-list, because thumbnails, maker notes and XMP can each hide a picture of the unprotected face.
"""

import struct
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from faceveil.photos.photo import Photo

_MAIN_TAGS = "Make Model DateTime Artist Copyright ImageDescription XResolution YResolution ResolutionUnit"
_CAPTURE_TAGS = (
    "ExifVersion DateTimeOriginal DateTimeDigitized OffsetTime OffsetTimeOriginal SubsecTimeOriginal ColorSpace Gamma "
    "ExposureTime FNumber ISOSpeedRatings ExposureBiasValue Flash FocalLength FocalLengthIn35mmFilm LensMake LensModel"
)
_LONGEST_VALUE = 512
_INTEROPERABILITY_INDEX = 1  # Cameras declare Adobe RGB here, in place of a profile.
DAMAGED_TAGS = (ArithmeticError, LookupError, OSError, SyntaxError, TypeError, ValueError, struct.error)


def _directory(photo: Photo, directory: IFD) -> dict[int, Any]:
    with suppress(*DAMAGED_TAGS):
        return photo.exif.get_ifd(directory)
    return {}


def _allowed(tags: Mapping[int, Any], names: str) -> dict[int, Any]:
    values = {Base[name].value: tags.get(Base[name]) for name in names.split()}
    return {
        tag: _as_stored(value)
        for tag, value in values.items()
        if value is not None and len(str(value)) <= _LONGEST_VALUE
    }


def _as_stored(value: Any) -> Any:
    # Pillow reads text as Latin-1 but writes ASCII, which would turn an accented name into question marks.
    return value.encode("latin-1", "replace") if isinstance(value, str) and not value.isascii() else value


def has_location(photo: Photo) -> bool:
    """Whether the file says where it was taken."""
    xmp = photo.info.get("xmp") or b""
    position = _directory(photo, IFD.GPSInfo).keys() - {GPS.GPSVersionID}
    return bool(position) or b"GPSL" in (xmp.encode() if isinstance(xmp, str) else xmp)


def safe_exif(photo: Photo, keep_location: bool) -> Image.Exif:
    """The orientation, dates, credits and camera settings, and the GPS position if asked for."""
    capture = _allowed(_directory(photo, IFD.Exif), _CAPTURE_TAGS)
    if index := _directory(photo, IFD.Interop).get(_INTEROPERABILITY_INDEX):
        capture[IFD.Interop] = {_INTEROPERABILITY_INDEX: index}
    wanted = _allowed(photo.exif, _MAIN_TAGS)
    if capture:
        wanted[IFD.Exif] = capture
    if keep_location and (position := _directory(photo, IFD.GPSInfo)):
        wanted[IFD.GPSInfo] = position
    if photo.orientation != 1:
        wanted[Base.Orientation] = photo.orientation

    exif = Image.Exif()
    for tag, value in wanted.items():
        trial = Image.Exif()
        with suppress(*DAMAGED_TAGS):  # Cameras write values of the wrong type; lose the tag, not the photo.
            trial[tag] = value
            trial.tobytes()
            exif[tag] = value
    return exif
