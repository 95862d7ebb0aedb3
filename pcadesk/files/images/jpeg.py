"""JPEG. imagecodecs decodes straight into an array, where Pillow copies every pixel twice."""

import struct
from collections.abc import Iterator
from typing import BinaryIO

import imagecodecs
import numpy as np

from pcadesk.core.progress import Progress
from pcadesk.document.image_set import ImageSet
from pcadesk.files.images.inks import inks_to_rgb
from pcadesk.files.images.stored import ImageSpec, Request, Stored
from pcadesk.files.images.upright import exif_orientation, upright

QUALITY = 95

_FRAME_MARKERS = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_SCAN_MARKER, _EXIF_MARKER, _PROFILE_MARKER = 0xDA, 0xE1, 0xE2
_END_OF_IMAGE = b"\xff\xd9"
_EXIF, _PROFILE = b"Exif\0\0", b"ICC_PROFILE\0"
_PROFILE_PIECE_BYTES = 65519
_COLOUR_SPACES = {1: "GRAYSCALE", 3: "RGB", 4: "CMYK"}


def scan(file: BinaryIO, request: Request) -> list[Stored]:
    """Describe the first image. What a phone appends to it (MPO) are views and depth maps."""
    segments = list(_segments(file))
    pixels_start = file.tell()

    def contents(marker: int, start: bytes) -> list[bytes]:
        found = (content for each, content in segments if each == marker)
        return [content[len(start) :] for content in found if content.startswith(start)]

    frame = next(content for marker, content in segments if marker in _FRAME_MARKERS)
    bits, height, width, samples = struct.unpack_from(">BHHB", frame)
    form = ImageSpec(height, width, min(samples, 3), np.dtype("u1" if bits <= 8 else "u2"))
    # Each piece begins with its number and the count of pieces.
    profile = b"".join(piece[2:] for piece in sorted(contents(_PROFILE_MARKER, _PROFILE))) or None

    def load(file: BinaryIO, progress: Progress) -> ImageSet:
        file.seek(0)
        data = file.read()
        if data.rfind(_END_OF_IMAGE, pixels_start) < 0:  # libjpeg would fill the rest with grey.
            raise EOFError
        pixels = imagecodecs.jpeg8_decode(data, outcolorspace=_COLOUR_SPACES[samples])[np.newaxis]
        if samples == 4:  # Photoshop stores inks inverted, and all others follow it.
            return ImageSet(inks_to_rgb(np.invert(pixels, out=pixels), profile), ())
        return ImageSet(pixels, (), profile=profile)

    exif = next(iter(contents(_EXIF_MARKER, _EXIF)), None)
    return [upright(Stored(1, form, load, slice(pixels_start, None)), exif_orientation(exif))]


def write(file: BinaryIO, images: ImageSet, progress: Progress) -> None:
    pixels = np.ascontiguousarray(images.pixels[0])
    encoded = memoryview(imagecodecs.jpeg8_encode(pixels, QUALITY, subsampling="444"))
    jfif_end = 4 + int.from_bytes(encoded[4:6])
    file.write(encoded[:jfif_end])
    profile = images.profile or b""
    starts = range(0, len(profile), _PROFILE_PIECE_BYTES)
    for number, start in enumerate(starts, 1):
        piece = profile[start : start + _PROFILE_PIECE_BYTES]
        content = _PROFILE + bytes([number, len(starts)]) + piece
        file.write(struct.pack(">BBH", 0xFF, _PROFILE_MARKER, len(content) + 2) + content)
    file.write(encoded[jfif_end:])


def _segments(file: BinaryIO) -> Iterator[tuple[int, bytes]]:
    """Yield the marker and content of each segment before the pixels."""
    file.seek(2)
    marker = previous = 0
    while marker != _SCAN_MARKER:
        if not (byte := file.read(1)):
            raise EOFError
        # Stray bytes and padding may stand between segments.
        if previous == 0xFF and byte not in b"\x00\xff":
            marker = byte[0]
            yield marker, file.read(max(0, int.from_bytes(file.read(2)) - 2))
        previous = byte[0]
