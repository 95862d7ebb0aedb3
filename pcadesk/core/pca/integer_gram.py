"""The exact Gram matrix of 8-bit and 16-bit data, by the processor's byte dot products.

With AVX-512 VNNI, NumKong multiplies bytes several times faster than BLAS multiplies float32.
Without it BLAS is as fast, and this module is not used. A 16-bit value counts as two bytes.
"""

import threading
from functools import cache
from typing import Any

import numkong
import numpy as np

from pcadesk.core.arrays import Array
from pcadesk.core.parallel import for_each
from pcadesk.core.pca.blocks import Blocks
from pcadesk.core.progress import Progress

_RUN = 4000  # Columns in one product. Their sums fit 32 bits, and their bytes fit the cache.
_STRIP = 64  # Rows that are transposed or added at a time, to stay in the cache.


@cache
def _has_byte_products() -> bool:
    return numkong.get_capabilities().get("icelake", False)


def is_worthwhile(short: int, long: int, dtype: np.dtype[Any]) -> bool:
    """Say whether `unsigned_gram` takes such data, and is quicker than BLAS on it."""
    fits = dtype.itemsize == 1 or (dtype.itemsize == 2 and short <= 512)
    is_large = short >= 32 and short**2 * long >= 2**26
    return dtype.kind in "iu" and fits and is_large and _has_byte_products()


def unsigned_gram(blocks: Blocks, progress: Progress) -> Array:
    """Return the int64 Gram matrix (short, short) of the values less the least of their type."""
    size = blocks.short * blocks.stored_dtype.itemsize
    total, lock, own = np.zeros((size, size), np.int64), threading.Lock(), threading.local()

    def add_run(span: slice) -> None:
        if not hasattr(own, "product"):
            # NumKong's `zeros` would hold the GIL while it fills the memory.
            own.product = numkong.empty((size, size), dtype="uint32")
        stored = blocks.stored(span)
        rows = _byte_rows(stored if blocks.wide else stored.T)
        upper = np.asarray(numkong.dots_symmetric(rows, out=own.product))  # Only that triangle.
        with lock:
            for top in range(0, size, _STRIP):
                total[top : top + _STRIP, top:] += upper[top : top + _STRIP, top:]

    for_each(add_run, blocks.spans(_RUN), progress, memory=4 * size**2, uses_blas=False)
    _mirror_upper_triangle(total)
    if size == blocks.short:
        return total
    low, high = total[0::2], total[1::2]
    return low[:, 0::2] + 2**8 * (low[:, 1::2] + high[:, 0::2]) + 2**16 * high[:, 1::2]


def _byte_rows(block: Array) -> Array:
    """Return a block (short, length) as rows of bytes: each row's low ones, then any high ones."""
    rows, length = np.empty_like(block, f"u{block.itemsize}", "C"), len(block.T)
    step = length if block[0].flags.c_contiguous else _STRIP
    for start in range(0, length, step):
        rows[:, start : start + step] = block[:, start : start + step]
    if block.dtype.kind == "i":
        rows ^= 1 << 8 * block.itemsize - 1
    if block.itemsize == 1:
        return rows
    halves = np.empty((2 * len(rows), length), np.uint8)
    halves[0::2] = rows
    rows >>= 8
    halves[1::2] = rows
    return halves


def _mirror_upper_triangle(square: Array) -> None:
    for top in range(0, len(square), _STRIP):
        strip, end = slice(top, top + _STRIP), top + _STRIP
        square[strip, strip] = np.triu(square[strip, strip]) + np.triu(square[strip, strip], 1).T
        square[end:, strip] = square[strip, end:].T
