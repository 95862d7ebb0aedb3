"""JPEG, through libjpeg-turbo, and the CMYK colours that TIFF has too."""

import io
import re
import struct
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import BinaryIO

import imagecodecs
import numpy as np
import simplejpeg  # type: ignore[import-untyped]

from pcadesk.core.arrays import Array
from pcadesk.core.progress import Progress
from pcadesk.document.image_set import ImageSet
from pcadesk.files.images.blocks import row_slices
from pcadesk.files.images.calibration import OUR_SOFTWARE
from pcadesk.files.images.formats import MalformedFile
from pcadesk.files.images.lazy import (
    Decoded,
    ImageSpec,
    LazyImages,
    ReadRequest,
    aspect_of,
    bytes_around,
    exif_orientation,
    image_header,
    orientation_only,
    upright,
)

QUALITY = 95

_FRAME_MARKERS = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_SCAN, _APP0, _APP1, _APP2, _APP14, _COMMENT = 0xDA, 0xE0, 0xE1, 0xE2, 0xEE, 0xFE
_BASELINE, _HUFFMAN_TABLES = 0xC0, 0xC4
_START_OF_IMAGE, _END_OF_IMAGE = b"\xff\xd8", b"\xff\xd9"
_JFIF, _EXIF, _PROFILE = b"JFIF\0", b"Exif\0\0", b"ICC_PROFILE\0"
_HISTORY = f"{OUR_SOFTWARE} history\n".encode()
_SEGMENT_BYTES = 65519
_DAMAGE = re.compile("(?i)corrupt JPEG data|premature end")
_STRAY_BYTES = re.compile(r"(\d+) extraneous bytes before marker 0x(..)")
_ZEROS = bytes(256)
_WIPED = re.compile(rb"[^\0]\0{256,}+[^\xff]")
"""A run of zeros that is not padding before a marker."""
_MOST_STRAY_BYTES = 16
"""Some cameras leave a few bytes of anything after the pixels. Damage mostly leaves hundreds."""


def open_jpeg(file: BinaryIO, request: ReadRequest) -> list[LazyImages]:
    """Describe the first image. What a phone appends to it (MPO) are views and depth maps."""
    segments = list(_segments(file))
    pixels_start = file.tell()

    def contents(marker: int, start: bytes) -> list[bytes]:
        found = (content for each, content in segments if each == marker)
        return [content[len(start) :] for content in found if content.startswith(start)]

    frame = next((content for marker, content in segments if marker in _FRAME_MARKERS), b"")
    bits, height, width, samples = struct.unpack_from(">BHHB", frame)
    if not (colours := {1: "GRAY", 3: "RGB", 4: "CMYK"}.get(samples)):
        raise NotImplementedError(f"a JPEG with {samples} channels")
    # Each piece begins with its number and the count of pieces.
    profile = b"".join(piece[2:] for piece in sorted(contents(_APP2, _PROFILE))) or None
    # The decoder reports only its first complaint, so it must find none in the header.
    tidy_start, may_hold_zeros = _joined(_essential(segments)), _may_hold_zeros(segments)

    def load(file: BinaryIO, progress: Progress) -> Decoded:
        file.seek(pixels_start)
        data = tidy_start + file.read()
        if data.rfind(_END_OF_IMAGE, len(tidy_start)) < 0:
            raise EOFError
        has_zeros = not may_hold_zeros and _ZEROS in data
        if has_zeros and _WIPED.search(data, 0, data.find(_END_OF_IMAGE, len(tidy_start))):
            raise MalformedFile
        pixels = _decode(data, colours)[np.newaxis]
        if samples == 4:  # Photoshop stores inks inverted, and all others follow it.
            pixels = cmyk_to_rgb(np.invert(pixels, out=pixels), profile)
        return pixels.reshape(1, height, width) if samples == 1 else pixels, None

    density = b"".join(contents(_APP0, _JFIF))[3:7]
    history = b"".join(contents(_COMMENT, _HISTORY)).decode(errors="replace")
    header = image_header(
        profile=profile,
        pixel_aspect=aspect_of(int.from_bytes(density[:2]), int.from_bytes(density[2:])),
        history=tuple(history.splitlines()),
    )
    spec = ImageSpec(height, width, min(samples, 3), np.dtype("u1" if bits <= 8 else "u2"))
    images = LazyImages(1, spec, load, header, bytes_around(pixels_start, None))
    return [upright(images, exif_orientation(next(iter(contents(_APP1, _EXIF)), None)))]


def _decode(data: bytes, colours: str) -> Array:
    """simplejpeg notices damage. imagecodecs reads what is merely unusual, such as 12 bits."""
    try:
        return simplejpeg.decode_jpeg(data, colours, strict=True)
    except ValueError as error:
        if _DAMAGE.search(str(error)) and not _is_padding(str(error), data):
            raise MalformedFile from None
    return imagecodecs.jpeg8_decode(data, outcolorspace=colours.replace("GRAY", "GRAYSCALE"))


def _is_padding(complaint: str, data: bytes) -> bool:
    """Say whether the decoder complained only of harmless bytes before a marker."""
    if not (stray := _STRAY_BYTES.search(complaint)):
        return False
    count, marker = int(stray[1]), bytes([0xFF, int(stray[2], 16)])
    return bytes(count) + marker in data or (count <= _MOST_STRAY_BYTES and not _WIPED.search(data))


def _may_hold_zeros(segments: list[tuple[int, bytes]]) -> bool:
    """Say whether a long run of zero bits can be a flat area. The decoder misses some that are not.

    It can be in a progressive file, or if the Huffman code of all zeros means "end of block".
    """
    tables = b"".join(content for marker, content in segments if marker == _HUFFMAN_TABLES)
    while len(tables) > 17 and tables[0] != 0x10:  # Find the first table for AC coefficients.
        tables = tables[17 + sum(tables[1:17]) :]
    return _BASELINE not in dict(segments) or tables[17:18] == b"\0"


def write_jpeg(file: BinaryIO, images: ImageSet, progress: Progress) -> None:
    pixels = np.ascontiguousarray(images.pixels[0])
    encoded = memoryview(imagecodecs.jpeg8_encode(pixels, QUALITY, subsampling="444"))
    jfif, profile = bytes(encoded[6 : 4 + int.from_bytes(encoded[4:6])]), images.profile or b""
    if images.pixel_aspect != 1:
        densities = np.array([images.pixel_aspect, 1]) * (65535 / max(images.pixel_aspect, 1))
        jfif = jfif[:7] + b"\0" + densities.round().astype(">u2").tobytes() + jfif[12:]
    segments, starts = [(_APP0, jfif)], range(0, len(profile), _SEGMENT_BYTES)
    for number, start in enumerate(starts, 1):
        piece = profile[start : start + _SEGMENT_BYTES]
        segments.append((_APP2, _PROFILE + bytes([number, len(starts)]) + piece))
    if images.history:
        text = _HISTORY + "\n".join(images.history).encode(errors="replace")
        segments.append((_COMMENT, text[:_SEGMENT_BYTES]))
    file.write(_joined(segments))
    file.write(encoded[6 + len(jfif) :])


def strip_jpeg(data: bytes) -> bytes:
    """Return the first image with only the segments that say how its picture looks."""
    file = io.BytesIO(data)
    segments = list(_segments(file))
    *kept, scan = _essential(segments)
    for marker, content in segments:
        if marker == _APP2 and content.startswith(_PROFILE):
            kept.append((marker, content))
        elif content.startswith(_EXIF) and (exif := orientation_only(content)):
            kept.append((marker, _EXIF + exif))
    return _joined([*kept, scan]) + b"".join(file.read().partition(_END_OF_IMAGE)[:2])


def _essential(segments: list[tuple[int, bytes]]) -> Iterator[tuple[int, bytes]]:
    """Yield the segments that decoding needs. JFIF's and Adobe's say how colours are coded."""
    for marker, content in segments:
        if marker == _APP0 and content.startswith(_JFIF):
            yield marker, _JFIF + b"\1\1" + content[7:12] + bytes(2)  # Without its thumbnail.
        elif marker < _APP0 or marker == _APP14:
            yield marker, content


def _joined(segments: Iterable[tuple[int, bytes]]) -> bytes:
    pieces = (struct.pack(">BBH", 0xFF, mark, len(body) + 2) + body for mark, body in segments)
    return _START_OF_IMAGE + b"".join(pieces)


def _segments(file: BinaryIO) -> Iterator[tuple[int, bytes]]:
    """Yield the marker and content of each segment before the pixels."""
    file.seek(2)
    marker = previous = 0
    while marker != _SCAN:
        if not (byte := file.read(1)):
            raise EOFError
        # Stray bytes and padding may stand between segments.
        if previous == 0xFF and byte not in b"\x00\xff":
            marker = byte[0]
            yield marker, file.read(max(0, int.from_bytes(file.read(2)) - 2))
        previous = byte[0]


def cmyk_to_rgb(inks: Array, profile: bytes | None) -> Array:
    """Return the sRGB (..., 3) that (..., 4) inks print as: by their profile, if it is sound."""
    if profile:
        with suppress(imagecodecs.CmsError):
            return imagecodecs.cms_transform(
                np.ascontiguousarray(inks).reshape(-1, inks.shape[-2], 4),
                profile,
                imagecodecs.cms_profile("srgb"),
                colorspace="cmyk",
                outcolorspace="rgb",
            ).reshape(*inks.shape[:-1], 3)
    full = np.iinfo(inks.dtype).max
    flat = inks.reshape(-1, 4)
    colours = np.empty((len(flat), 3), inks.dtype)
    for some in row_slices(len(flat), 32):
        paper = (full - flat[some]).astype(np.float32)
        colours[some] = np.rint(paper[:, :3] * (paper[:, 3:] / full))
    return colours.reshape(*inks.shape[:-1], 3)
