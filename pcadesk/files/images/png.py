"""PNG. The pixels go through libpng, which keeps 16-bit colour and leaves other threads running."""

import logging
import os
import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, BinaryIO

import imagecodecs
import numpy as np

from pcadesk.core.arrays import Array
from pcadesk.core.progress import Progress, subprogress
from pcadesk.document.image_set import ImageSet
from pcadesk.files.images.calibration import pixel_size
from pcadesk.files.images.copying import bands
from pcadesk.files.images.stored import ImageSpec, Request, Stored, row_bands, split_alpha
from pcadesk.files.images.upright import exif_orientation, upright

# libpng's remarks on sound files, such as every interlaced one, would go to standard error.
logging.getLogger("imagecodecs").addHandler(logging.NullHandler())

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_UP_FILTER = 2
_MOST_PROFILE_BYTES = 1 << 24
_PIXEL_SIZE = b"pxSZ"
"""Our own chunk: x and y as doubles, then the unit. Its capitals make editors drop it."""


def scan(file: BinaryIO, request: Request) -> list[Stored]:
    chunks = dict(_chunks(file))
    width, height, bits, colour_type = struct.unpack_from(">IIBB", chunks[b"IHDR"])
    if b"acTL" in chunks and int.from_bytes(chunks[b"acTL"][:4]) > 1:
        from pcadesk.files.images import pillow

        if bits == 16 and colour_type:  # Pillow would cut it to 8 bits.
            raise NotImplementedError("an animation with 16-bit colour or alpha")
        return pillow.scan_as("PNG", file)
    form = ImageSpec(
        height, width, 3 if colour_type & 2 else 1, np.dtype("u2" if bits == 16 else "u1")
    )

    def load(file: BinaryIO, progress: Progress) -> ImageSet:
        file.seek(0)
        samples = imagecodecs.png_decode(file.read()).reshape(1, height, width, -1)
        pixels, alpha = split_alpha(samples, samples.shape[-1] > form.channels)
        size = None
        if len(stated := chunks.get(_PIXEL_SIZE, b"")) > 16:
            x, y = struct.unpack_from(">dd", stated)
            size = pixel_size(x, y, stated[16:].decode(errors="replace"))
        return ImageSet(pixels, (), alpha, _profile(chunks.get(b"iCCP", b"")), size)

    return [upright(Stored(1, form, load), exif_orientation(chunks.get(b"eXIf")))]


def write(file: BinaryIO, images: ImageSet, progress: Progress) -> None:
    """Write the chunks here, around libdeflate: libpng is slower and would take no profile."""
    form, has_alpha = ImageSpec.of(images.pixels), images.alpha is not None
    colour_type = 2 * (form.channels == 3) + 4 * has_alpha
    file.write(_SIGNATURE)
    header = struct.pack(">IIBB3x", form.width, form.height, 8 * form.dtype.itemsize, colour_type)
    _write_chunk(file, b"IHDR", header)
    if images.profile:
        _write_chunk(file, b"iCCP", b"ICC profile\0\0" + zlib.compress(images.profile))
    if size := images.pixel_size:
        _write_chunk(file, _PIXEL_SIZE, struct.pack(">dd", size.x, size.y) + size.unit.encode())
    rows: Any = _filtered_rows(images, subprogress(progress, 0, 0.2))
    # Without room of ours, the library would copy its result while other threads wait.
    room: Any = np.empty(rows.nbytes + rows.nbytes // 100 + 100, np.uint8)
    packed = memoryview(imagecodecs.deflate_encode(rows, 1, out=room))
    for band in row_bands(len(packed), 1):
        progress(0.9)
        _write_chunk(file, b"IDAT", packed[band])
    _write_chunk(file, b"IEND", b"")


def _filtered_rows(images: ImageSet, progress: Progress) -> Array:
    """Return the bytes of each row minus those of the row above, after the code for that filter."""
    form = ImageSpec.of(images.pixels)
    row_bytes = form.width * (form.channels + (images.alpha is not None)) * form.dtype.itemsize
    filtered = np.empty((form.height, 1 + row_bytes), np.uint8)
    filtered[:, 0] = _UP_FILTER
    above, top = np.zeros(row_bytes, np.uint8), 0
    for samples in bands(images.pixels, images.alpha, progress):
        big_endian = np.ascontiguousarray(samples, form.dtype.newbyteorder(">"))
        rows = big_endian.view(np.uint8).reshape(-1, row_bytes)
        out = filtered[top : top + len(rows), 1:]
        np.subtract(rows[0], above, out=out[0])
        np.subtract(rows[1:], rows[:-1], out=out[1:])
        above, top = rows[-1], top + len(rows)
    return filtered


def _chunks(file: BinaryIO) -> Iterator[tuple[bytes, bytes]]:
    """Yield the kind and content of the chunks that describe the pixels."""
    end = file.seek(0, os.SEEK_END)
    file.seek(len(_SIGNATURE))
    while len(start := file.read(8)) == 8:
        length, kind = struct.unpack(">I4s", start)
        if kind == b"IEND" or not kind.isalpha():
            return
        if kind == b"IDAT" and file.tell() + length > end:
            raise EOFError
        if kind in (b"IHDR", b"acTL", b"iCCP", b"eXIf", _PIXEL_SIZE):
            yield kind, file.read(min(length, end))
            length = 0
        file.seek(length + 4, os.SEEK_CUR)


def _write_chunk(file: BinaryIO, kind: bytes, content: bytes | memoryview) -> None:
    file.write(len(content).to_bytes(4) + kind)
    file.write(content)
    file.write(zlib.crc32(content, zlib.crc32(kind)).to_bytes(4))


def _profile(chunk: bytes) -> bytes | None:
    if chunk:
        with suppress(zlib.error):
            packed = chunk.partition(b"\0")[2][1:]
            return zlib.decompressobj().decompress(packed, _MOST_PROFILE_BYTES)
    return None
