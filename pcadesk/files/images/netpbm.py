"""PGM, PPM and PBM. Pillow cuts 16-bit colour to 8 bits and rescales 12-bit values, so not it."""

import re
from typing import BinaryIO

import numpy as np

from pcadesk.core.arrays import Array
from pcadesk.core.progress import Progress
from pcadesk.document.image_set import ImageSet
from pcadesk.files.images.copying import bands
from pcadesk.files.images.npy import read_values
from pcadesk.files.images.stored import ImageSpec, Request, Stored

_NUMBER = rb"(?:\s|#[^\r\n]*+)++(\d{1,12})"
_HEADER = re.compile(rb"P([2356])" + 3 * _NUMBER + rb"(?:#[^\r\n]*+)?\s")
_COMMENT = re.compile(rb"#[^\r\n]*")
_ANOTHER = re.compile(rb"P[1-6]" + 2 * _NUMBER)
_HEADER_BYTES = 1 << 16
_TEXT_BLOCK_BYTES = 1 << 16


def scan(file: BinaryIO, request: Request) -> list[Stored]:
    head = file.read(_HEADER_BYTES)
    if head.startswith((b"P1", b"P4")):
        from pcadesk.files.images import pillow

        return pillow.scan_as("PPM", file)
    header = _HEADER.match(head)
    if header is None or not 0 < int(header[4]) < 1 << 16:
        raise ValueError("bad header")
    kind, width, height, white = map(int, header.groups())
    form = ImageSpec(
        height, width, 3 if kind in (3, 6) else 1, np.dtype("u1" if white < 256 else "u2")
    )
    count = height * width * form.channels
    start, is_text = header.end(), kind in (2, 3)
    if not is_text and file.seek(0, 2) > start + form.nbytes:
        file.seek(start + form.nbytes)
        _refuse_another(file.read(_HEADER_BYTES))
    # A header with Windows line ends is one byte longer than the format says.
    if head[start - 1 : start + 1] == b"\r\n" and file.seek(0, 2) > start + form.nbytes:
        start += 1
    shape, stored_type = form.shape(1), form.dtype.newbyteorder(">")

    def load(file: BinaryIO, progress: Progress) -> ImageSet:
        if is_text:
            file.seek(start)
            values = _read_text(file, count, white, progress).astype(form.dtype, copy=False)
        else:
            values = read_values(file, start, count, stored_type, progress)
        if white < 255:
            values = np.rint(np.linspace(0, 255, white + 1)).astype(np.uint8)[values]
        return ImageSet(values.reshape(shape), ())

    return [Stored(1, form, load, None if is_text else slice(start, start + form.nbytes))]


def write(file: BinaryIO, images: ImageSet, progress: Progress) -> None:
    image = images.pixels[0]
    kind, white = 5 if image.ndim == 2 else 6, np.iinfo(image.dtype).max
    file.write(f"P{kind}\n{image.shape[1]} {image.shape[0]}\n{white}\n".encode())
    for band in bands(images.pixels, None, progress):
        file.write(band.astype(image.dtype.newbyteorder(">"), copy=False).tobytes())


def _read_text(file: BinaryIO, count: int, white: int, progress: Progress) -> Array:
    blocks, found, text = [], 0, b""
    while found < count:
        progress(found / count)
        text = file.read(_TEXT_BLOCK_BYTES) + file.readline()
        if not text:
            raise EOFError
        block = np.array(_COMMENT.sub(b"", text).split()[: count - found], dtype=np.uint16)
        if (block > white).any():
            raise ValueError("a value is above the stated maximum")
        blocks.append(block)
        found += len(block)
    _refuse_another(_COMMENT.sub(b"", text + file.read(_HEADER_BYTES)))
    return np.concatenate(blocks)


def _refuse_another(rest: bytes) -> None:
    if _ANOTHER.search(rest):
        raise NotImplementedError("several images in one PGM or PPM file")
