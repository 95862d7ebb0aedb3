"""Reading the samples a block at a time, so that they may be a view or a memory map."""

import contextlib
import math
import threading
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from pcadesk.core.arrays import Array
from pcadesk.core.parallel import THREADS, for_each
from pcadesk.core.pca.result import PCA, refuse_non_finite
from pcadesk.core.progress import Progress, subprogress

_CACHED = 2**19  # Values in a block that stays in the processor's cache.
_LARGEST = 2**24
_ORDINARY = 2.0**30  # Up to here, and down to its inverse, even float32 can sum squares.
_FOLD = 32  # Short rows that are laid side by side.
_BAND = 2048  # Samples in a band.
_BANDED_VALUES = 2**30
ALL = slice(0, None)


class Blocks:
    """n samples of d values, cut along the long side: between pixels if wide, else between samples.

    A block always has a sample in each row. Very many wide samples are also cut into bands, which
    are read one after another. Otherwise each block would touch every part of a mapped file, and a
    file larger than memory would be read from the disk again for each block.
    """

    def __init__(self, samples: Array, progress: Progress) -> None:
        self.n, self.d = len(samples), math.prod(samples.shape[1:])
        self.wide = self.n < self.d
        self.short, self.long = sorted((self.n, self.d))
        self.sample_shape = samples.shape[1:]
        self.stored_dtype = stored = samples.dtype
        self.small_integers = stored.kind in "biu" and stored.itemsize <= 2
        """Whether the values are whole numbers of at most 16 bits."""
        is_banded = self.wide and self.n > 2 * _BAND and samples.size > _BANDED_VALUES
        self.bands = (
            [slice(top, top + _BAND) for top in range(0, self.n, _BAND)] if is_banded else [ALL]
        )
        """Slices of the short side."""
        self._samples, self._buffers = samples, threading.local()
        # A cropped stack cannot be flattened without a copy, so it is flattened block by block.
        with contextlib.suppress(ValueError):
            self._samples = samples.reshape(self.n, self.d, copy=False)
        self.unit = self._find_unit(samples, progress) if stored.kind == "f" else 1.0
        """What the values are divided by: 1, or for huge or tiny floats a power of two."""
        single = self.small_integers or (
            stored.kind == "f" and stored.itemsize <= 4 and self.unit == 1
        )
        self.dtype = np.dtype(np.float32 if single else np.float64)
        """A float type that holds the values."""

    def block_length(self, at_least: int = 1) -> int:
        """Return how much of the long side to take at once: what the cache holds, if enough."""
        length = max(_CACHED // self.short, min(at_least, _LARGEST // self.short))
        return min(_FOLD * math.ceil(length / _FOLD), self.long)

    def spans(self, length: int, start: int = 0) -> list[slice]:
        """Return the long side in runs of at most about this length, as many for each thread."""
        count = math.ceil((self.long - start) / length)
        if count > 1:
            count = THREADS * math.ceil(count / THREADS)
            length = _FOLD * math.ceil((self.long - start) / count / _FOLD)
        return [slice(at, min(at + length, self.long)) for at in range(start, self.long, length)]

    def add_up(
        self,
        total: Array,
        work: Callable[[slice, slice], tuple[Any, Array]],
        length: int,
        progress: Progress,
    ) -> None:
        """Add to `total` what `work(span, band)` returns for each block: an index and a term."""

        def add(term: tuple[Any, Array]) -> None:
            total[term[0]] += term[1]

        for_each(
            lambda block: work(*block), self._blocks(length), progress, add, 8 * self.short * length
        )

    def pixels(self, span: slice) -> slice:
        """Return which of a sample's values a block holds."""
        return span if self.wide else slice(0, self.d)

    def read(self, span: slice, dtype: DTypeLike, origin: Array | None, band: slice = ALL) -> Array:
        """Return a block less a value for each column. The thread's next block overwrites it."""
        stored = self.stored(span, band)
        size = stored.size * np.dtype(dtype).itemsize
        if len(getattr(self._buffers, "bytes", ())) < size:
            self._buffers.bytes = np.empty(size, np.uint8)
        # A cube that is stored band by band stays so: transposing it would be slow.
        by_column = abs(stored.strides[0]) < abs(stored.strides[1])
        flat = self._buffers.bytes[:size].view(dtype)
        block = flat.reshape(stored.shape, order="F" if by_column else "C")
        if self.unit == 1:
            block[...] = stored
        else:
            np.divide(stored, np.float64(self.unit), out=block)
        if origin is not None:
            folded, origin = _folded(block), origin.astype(block.dtype, copy=False)
            folded -= origin if len(folded) == len(block) else np.tile(origin, _FOLD)
        return block

    def find_mean(self, progress: Progress) -> tuple[Array, Array]:
        """Return the mean (d,) in two parts: its nearest value in `dtype`, and the rest.

        No single float holds the mean of data at 10000 ± 1 as finely as that spread needs.
        """
        origin, rest = np.zeros(self.d, self.dtype), np.zeros(self.d)
        if not self.small_integers:
            # Differences from the first sample keep the rounding small beside the spread, and a
            # constant pixel exactly constant.
            origin[:] = self._samples[0].reshape(-1) / np.float64(self.unit)

        def sums(span: slice, band: slice) -> tuple[slice, Array]:
            pixels = self.pixels(span)
            if self.small_integers:
                return pixels, _integer_sums(self.stored(span, band))
            return pixels, _float_sums(self.read(span, np.float64, origin[pixels], band))

        self.add_up(rest, sums, self.block_length(4096 if self.small_integers else 512), progress)
        for start in range(0, self.d, 2**15):
            first, offset = origin[start : start + 2**15], rest[start : start + 2**15]
            offset /= self.n
            nearest = (first + offset).astype(self.dtype)
            offset -= np.subtract(nearest, first, dtype=np.float64)
            first[:] = nearest
        return origin, rest

    def stored(self, span: slice, band: slice = ALL) -> Array:
        """Return a block in the type that it is stored in."""
        if not self.wide:
            return self._samples[span].reshape(-1, self.d)
        line = math.prod(self._samples.shape[2:])
        first, skipped = divmod(span.start, line)
        lines = self._samples[band, first : math.ceil(span.stop / line)]
        return lines.reshape(len(lines), -1)[:, skipped : skipped + span.stop - span.start]

    def _blocks(self, length: int) -> list[tuple[slice, slice]]:
        return [(span, band) for band in self.bands for span in self.spans(length)]

    def _find_unit(self, samples: Array, progress: Progress) -> float:
        def peak_of(block: tuple[slice, slice]) -> float:
            stored = self.stored(*block)
            if stored.itemsize == 2:
                stored = stored.astype(np.float32)  # Comparing float16 is far slower than this.
            return float(np.maximum(-stored.min(), stored.max()))

        peaks: list[float] = []
        length = self.block_length(16384 if self.wide else 1)
        for_each(peak_of, self._blocks(length), progress, peaks.append, 4 * self.short * length)
        if not math.isfinite(peak := float(np.max(peaks))):
            refuse_non_finite(samples)
        if peak == 0 or 1 / _ORDINARY < peak < _ORDINARY:
            return 1.0
        return math.ldexp(0.5, math.frexp(peak)[1])


def _folded(block: Array) -> Array:
    """Lay short rows side by side where they allow it: numpy starts a new loop for each row."""
    rows, columns = block.shape
    if columns < 1024 <= rows and rows % _FOLD == 0 and block.flags.c_contiguous:
        return block.reshape(-1, _FOLD * columns)
    return block


def _integer_sums(block: Array) -> Array:
    """Return exact column sums. Narrow types add more values at a time, but only so many rows."""
    rows, dtype = (256, np.uint16) if block.dtype == np.uint8 else (2**15, np.int32)
    folded = _folded(block)
    parts = [
        folded[top : top + rows].sum(axis=0, dtype=dtype) for top in range(0, len(folded), rows)
    ]
    return np.reshape(parts, (-1, block.shape[1])).sum(axis=0)


def _float_sums(block: Array) -> Array:
    return _folded(block).sum(axis=0).reshape(-1, block.shape[1]).sum(axis=0)


def residual_shares(data: Array, pca: PCA, progress: Progress) -> tuple[Array, Array]:
    """Return the share of all variance that `pca` misses in each sample (n,) and pixel (d,)."""
    blocks = Blocks(data, subprogress(progress, 0, 0.1))
    by_sample, by_pixel = np.zeros(blocks.n), np.zeros(blocks.d)
    scores = pca.scores if blocks.unit == 1 else pca.scores / blocks.unit
    for span in blocks.spans(blocks.block_length(at_least=512)):
        progress(0.1 + 0.9 * span.start / blocks.long)
        samples, pixels = slice(None) if blocks.wide else span, blocks.pixels(span)
        block = blocks.read(span, blocks.dtype, pca.mean[pixels] / blocks.unit)
        block -= scores[samples] @ pca.components[:, pixels]
        block *= block
        by_sample[samples] += block.sum(axis=1)
        by_pixel[pixels] += block.sum(axis=0)
    total = (pca.norm / blocks.unit) ** 2 or 1.0
    return by_sample / total, by_pixel / total
