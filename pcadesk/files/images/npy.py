"""Numpy's own files."""

import math
import os
from typing import Any, BinaryIO

import numpy as np
from numpy.lib import format as npy_format

from pcadesk.core.arrays import Array
from pcadesk.core.progress import Progress
from pcadesk.document.image_set import ImageSet
from pcadesk.files.images.axes import arrange_bare
from pcadesk.files.images.copying import bands
from pcadesk.files.images.errors import NotAnImage
from pcadesk.files.images.stored import BLOCK_BYTES, ImageSpec, Request, Stored, split_alpha


def scan(file: BinaryIO, request: Request) -> list[Stored]:
    is_old = npy_format.read_magic(file) == (1, 0)
    read_header = npy_format.read_array_header_1_0 if is_old else npy_format.read_array_header_2_0
    shape, fortran_order, dtype = read_header(file)
    if dtype.kind not in "buif" or dtype.itemsize > 8:
        raise NotAnImage(f"{request.name} holds values of type {dtype}, which are not pixels.")
    if len(shape) < 2:
        raise NotAnImage(f"{request.name} holds an array of shape {shape}, which is not an image.")
    arrangement = arrange_bare(shape, request)
    count, height, width, channels = arrangement.shape
    has_alpha = channels == 4 and arrangement.channels == (len(shape) - 1,)
    start = file.tell()

    def load(file: BinaryIO, progress: Progress) -> ImageSet:
        values = read_values(file, start, math.prod(shape), dtype, progress)
        array = values.reshape(shape, order="F" if fortran_order else "C")
        pixels, alpha = split_alpha(arrangement.apply(_as_pixels(array)), has_alpha)
        return ImageSet(pixels, (), alpha, axes=arrangement.choices, axis=arrangement.chosen)

    pixel_type = np.dtype(np.uint8) if dtype.kind == "b" else dtype.newbyteorder("=")
    form = ImageSpec(height, width, channels - has_alpha, pixel_type)
    return [Stored(count, form, load, slice(start, start + math.prod(shape) * dtype.itemsize))]


def write(file: BinaryIO, images: ImageSet, progress: Progress) -> None:
    """Write the values here, since the errors of `np.save` do not name a full disk."""
    pixels = images.pixels
    shape = pixels.shape[1:] if len(pixels) == 1 else pixels.shape
    header = {"descr": pixels.dtype.str, "fortran_order": False, "shape": shape}
    npy_format.write_array_header_1_0(file, header)
    for band in bands(pixels, None, progress):
        file.write(band.tobytes())


def read_values(
    file: BinaryIO, start: int, count: int, dtype: np.dtype[Any], progress: Progress
) -> Array:
    """Return `count` values that lie one after another in a file, in this machine's byte order."""
    if file.seek(0, os.SEEK_END) < start + count * dtype.itemsize:
        raise EOFError
    file.seek(start)
    values = np.empty(count, dtype if dtype.isnative else dtype.newbyteorder("="))
    step = BLOCK_BYTES // dtype.itemsize
    for done in range(0, count, step):
        progress(done / count)
        block = values[done : done + step]
        if file.readinto(block) < block.nbytes:  # type: ignore[attr-defined]
            raise EOFError
        if not dtype.isnative:
            block.byteswap(inplace=True)
    return values


def _as_pixels(values: Array) -> Array:
    """Turn true and false into white and black, and leave numbers as they are."""
    return np.multiply(values, 255, dtype=np.uint8) if values.dtype.kind == "b" else values
