"""The few things that must be done to a picture file's bytes, because Pillow does not expose them."""

import re
import struct
import zlib
from collections.abc import Iterator

_PNG_HEADER = 33  # The signature and the IHDR chunk.
_PNG_DISPLAY_CHUNKS = (b"iCCP", b"cICP", b"sRGB", b"gAMA", b"cHRM", b"pHYs")
_COLOUR_CODES = re.compile(rb"(?<=colrnclx)....", re.DOTALL)  # An AVIF's primaries and transfer curve.


def png_chunk(name: bytes, data: bytes) -> bytes:
    """Frame data as a PNG chunk."""
    return struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))


def with_png_chunks(content: bytes, chunks: bytes) -> bytes:
    """Insert framed chunks after a PNG's header."""
    return content[:_PNG_HEADER] + chunks + content[_PNG_HEADER:]


def png_display_chunks(content: bytes) -> bytes:
    """The framed chunks that say in which colours and at what size a PNG is shown."""
    return b"".join(chunk for name, chunk in _png_chunks(content) if name in _PNG_DISPLAY_CHUNKS)


def _png_chunks(content: bytes) -> Iterator[tuple[bytes, bytes]]:
    position = 8
    while (name := content[position + 4 : position + 8]) not in (b"IDAT", b""):
        end = position + 12 + int.from_bytes(content[position : position + 4], "big")
        yield name, content[position:end]
        position = end


def is_lossless_webp(content: bytes) -> bool:
    """Whether a WebP file holds no lossy still picture."""
    position = 12
    while (name := content[position : position + 4]) not in (b"VP8 ", b"VP8L", b""):
        size = int.from_bytes(content[position + 4 : position + 8], "little")
        position += 8 + size + size % 2
    return name != b"VP8 "


def avif_colour_codes(content: bytes) -> bytes:
    """The codes of an AVIF's colour space, or nothing."""
    match = _COLOUR_CODES.search(content)
    return match[0] if match else b""


def with_avif_colour_codes(content: bytes, codes: bytes) -> bytes:
    """Declare another colour space in an AVIF."""
    return _COLOUR_CODES.sub(lambda match: codes or match[0], content, count=1)


def with_comment(content: bytes, file_format: str, text: bytes) -> bytes:
    """Add text of even length where the format lets viewers skip it, without touching the picture."""
    if file_format == "JPEG":
        position = 2
        while 0xE0 <= content[position + 1] <= 0xEF:  # JFIF and EXIF segments must come first.
            position += 2 + int.from_bytes(content[position + 2 : position + 4], "big")
        return content[:position] + b"\xff\xfe" + struct.pack(">H", len(text) + 2) + text + content[position:]
    if file_format == "PNG":
        return with_png_chunks(content, png_chunk(b"tEXt", b"Comment\0" + text))
    if file_format == "WEBP":
        body = content[8:] + b"VEIL" + struct.pack("<I", len(text)) + text
        return b"RIFF" + struct.pack("<I", len(body)) + body
    if file_format in ("HEIF", "AVIF"):
        return content + struct.pack(">I", len(text) + 8) + b"free" + text
    return content + text  # TIFF and BMP reach their data by offsets, and never read to the end.
