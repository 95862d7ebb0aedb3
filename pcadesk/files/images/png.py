"""PNG. The pixels go through libpng, which keeps 16-bit colour and leaves other threads running."""

import io
import logging
import os
import struct
import zlib
from collections.abc import Container, Iterator
from contextlib import suppress
from typing import Any, BinaryIO

import imagecodecs
import numpy as np

from pcadesk.core.arrays import Array
from pcadesk.core.progress import Progress, subprogress
from pcadesk.document.image_set import ImageSet
from pcadesk.files.images.blocks import row_slices
from pcadesk.files.images.calibration import OUR_SOFTWARE, pixel_size
from pcadesk.files.images.formats import MalformedFile
from pcadesk.files.images.lazy import (
    Decoded,
    ImageSpec,
    LazyImages,
    ReadRequest,
    aspect_of,
    exif_orientation,
    image_header,
    is_grey,
    join_alpha,
    orientation_only,
    upright,
)

# libpng's remarks on sound files, such as every interlaced one, would go to standard error.
logging.getLogger("imagecodecs").addHandler(logging.NullHandler())

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_CHUNK_START = struct.Struct(">I4s")
_UP_FILTER, _PALETTE_TYPE = 2, 3
_MOST_PROFILE_BYTES = 1 << 24
_PIXEL_SIZE = b"pxSZ"
"""Our own chunk: x and y as doubles, then the unit. Its capitals make editors drop it."""
_HISTORY = f"{OUR_SOFTWARE} history\0".encode()
_TEXTS = {b"iTXt", b"tEXt"}
_HEADER_CHUNKS = {b"IHDR", b"PLTE", b"acTL", b"iCCP", b"eXIf", b"pHYs", _PIXEL_SIZE, *_TEXTS}
_PICTURE_CHUNKS = _HEADER_CHUNKS - _TEXTS | {b"IDAT", b"tRNS", b"fcTL", b"fdAT", b"sBIT"}
_PICTURE_CHUNKS |= {b"gAMA", b"cHRM", b"sRGB", b"cICP"}


def open_png(file: BinaryIO, request: ReadRequest) -> list[LazyImages]:
    chunks = _header_chunks(file)
    width, height, bits, colour_type = struct.unpack_from(">IIBB", chunks.get(b"IHDR", b""))
    if int.from_bytes(chunks.get(b"acTL", b"")[:4]) > 1:
        from pcadesk.files.images.pillow import open_with_pillow

        if bits == 16 and colour_type:  # Pillow would cut it to 8 bits.
            raise NotImplementedError("an animation with 16-bit colour or alpha")
        return open_with_pillow("Png", file, request)
    colours = channels = 3 if colour_type & 2 else 1
    if colour_type == _PALETTE_TYPE:
        palette = chunks.get(b"PLTE", b"")
        if len(palette) % 3:
            raise MalformedFile
        channels = 1 if is_grey(np.frombuffer(palette, np.uint8).reshape(-1, 3)) else 3

    def load(file: BinaryIO, progress: Progress) -> Decoded:
        file.seek(0)
        samples = imagecodecs.png_decode(file.read())[np.newaxis]
        if samples.ndim == 3:
            return samples, None
        alpha = samples[..., -1] if samples.shape[-1] > colours else None
        return samples[..., 0] if channels == 1 else samples[..., :3], alpha

    size, density = None, chunks.get(b"pHYs", b"")
    if len(stated := chunks.get(_PIXEL_SIZE, b"")) > 16:
        x, y = struct.unpack_from(">dd", stated)
        size = pixel_size(x, y, stated[16:].decode(errors="replace"))
    history = chunks.get(b"iTXt", chunks.get(b"tEXt", b"")).removeprefix(_HISTORY).lstrip(b"\0")
    header = image_header(
        profile=_profile(chunks.get(b"iCCP", b"")),
        pixel_size=size,
        pixel_aspect=aspect_of(int.from_bytes(density[:4]), int.from_bytes(density[4:8])),
        history=tuple(history.decode(errors="replace").splitlines()),
    )
    spec = ImageSpec(height, width, channels, np.dtype("u2" if bits == 16 else "u1"))
    images = LazyImages(1, spec, load, header, _header_chunks)
    return [upright(images, exif_orientation(chunks.get(b"eXIf")))]


def _header_chunks(file: BinaryIO) -> dict[bytes, bytes]:
    """Return the chunks that matter. Of texts, such as each frame's date, only our history does."""
    found = _chunks(file, _HEADER_CHUNKS) if file.read(len(_SIGNATURE)) == _SIGNATURE else ()
    return {kind: body for kind, body in found if kind not in _TEXTS or body.startswith(_HISTORY)}


def write_png(file: BinaryIO, images: ImageSet, progress: Progress) -> None:
    """Write the chunks here, around libdeflate: libpng is slower and would take no profile."""
    spec, has_alpha = ImageSpec.of(images.pixels), images.alpha is not None
    colour_type = 2 * (spec.channels == 3) + 4 * has_alpha
    file.write(_SIGNATURE)
    header = struct.pack(">IIBB3x", spec.width, spec.height, 8 * spec.dtype.itemsize, colour_type)
    _write_chunk(file, b"IHDR", header)
    if images.profile:
        _write_chunk(file, b"iCCP", b"ICC profile\0\0" + zlib.compress(images.profile))
    if size := images.pixel_size:
        _write_chunk(file, _PIXEL_SIZE, struct.pack(">dd", size.x, size.y) + size.unit.encode())
    elif images.pixel_aspect != 1:
        _write_chunk(file, b"pHYs", struct.pack(">IIx", round(1e6 * images.pixel_aspect), 10**6))
    if images.history:
        text = "\n".join(images.history).encode(errors="replace")
        _write_chunk(file, b"iTXt", _HISTORY + bytes(4) + text)  # Uncompressed, in no language.
    rows: Any = _filtered_rows(images, subprogress(progress, 0, 0.2))
    # Without a buffer of ours, the library would copy its result while other threads wait.
    buffer: Any = np.empty(rows.nbytes + rows.nbytes // 100 + 100, np.uint8)
    packed = memoryview(imagecodecs.deflate_encode(rows, 1, out=buffer))
    for piece in row_slices(len(packed), 1):
        progress(0.9)
        _write_chunk(file, b"IDAT", packed[piece])
    _write_chunk(file, b"IEND", b"")


def strip_png(data: bytes) -> bytes:
    """Return the file with only the chunks that say how its picture looks."""
    file = io.BytesIO()
    file.write(_SIGNATURE)
    for kind, content in _chunks(io.BytesIO(data), _PICTURE_CHUNKS):
        if kept := orientation_only(content) if kind == b"eXIf" else content:
            _write_chunk(file, kind, kept)
    _write_chunk(file, b"IEND", b"")
    return file.getvalue()


def _filtered_rows(images: ImageSet, progress: Progress) -> Array:
    """Return the bytes of each row minus those of the row above, after the code for that filter."""
    spec, alpha = ImageSpec.of(images.pixels), images.alpha
    row_bytes = spec.width * (spec.channels + (alpha is not None)) * spec.dtype.itemsize
    filtered = np.empty((spec.height, 1 + row_bytes), np.uint8)
    filtered[:, 0] = _UP_FILTER
    above = np.zeros(row_bytes, np.uint8)
    for some in row_slices(spec.height, row_bytes):
        progress(some.start / spec.height)
        big_endian = np.ascontiguousarray(join_alpha(images, some), spec.dtype.newbyteorder(">"))
        rows, out = big_endian.view(np.uint8).reshape(-1, row_bytes), filtered[some, 1:]
        np.subtract(rows[0], above, out=out[0])
        np.subtract(rows[1:], rows[:-1], out=out[1:])
        above = rows[-1]
    return filtered


def _chunks(file: BinaryIO, kinds: Container[bytes]) -> Iterator[tuple[bytes, bytes]]:
    """Yield the kind and content of each chunk of these kinds."""
    end, position = file.seek(0, os.SEEK_END), len(_SIGNATURE)
    while position + 8 <= end:
        file.seek(position)
        length, kind = _CHUNK_START.unpack(file.read(8))
        if kind == b"IEND" or not kind.isalpha():
            return
        position += length + 12
        if kind == b"IDAT" and position - 4 > end:
            raise EOFError
        if kind in kinds:
            yield kind, file.read(min(length, end))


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
