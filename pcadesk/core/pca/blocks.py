"""Reading the samples a block at a time, so that they may be a view or a memory map."""

import contextlib
import math
from collections.abc import Iterator

import numpy as np

from pcadesk.core.arrays import Array
from pcadesk.core.pca.result import PCA, refuse_non_finite
from pcadesk.core.progress import Progress, nth_subprogress, subprogress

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
        self._samples = samples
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

    def spans(self, length: int, progress: Progress, start: int = 0) -> Iterator[slice]:
        """Yield the long side in runs of this length."""
        for first in range(start, self.long, length):
            progress(first / self.long)
            yield slice(first, min(first + length, self.long))

    def tiles(self, length: int, progress: Progress) -> Iterator[tuple[slice, slice]]:
        """Yield each band with each of the `spans`."""
        for index, band in enumerate(self.bands):
            for span in self.spans(length, nth_subprogress(progress, index, len(self.bands))):
                yield band, span

    def pixels(self, span: slice) -> slice:
        """Return which of a sample's values a block holds."""
        return span if self.wide else slice(0, self.d)

    def read(self, span: slice, buffer: Array, origin: Array | None, band: slice = ALL) -> Array:
        """Return a block less `origin`, which has a value for each column, in the flat `buffer`."""
        stored = self.stored(span, band)
        block = buffer[: stored.size].reshape(stored.shape)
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
        if self.small_integers:
            length = self.block_length(4096 if self.wide else 1)
            for band, span in self.tiles(length, progress):
                rest[self.pixels(span)] += _integer_sums(self.stored(span, band))
        else:
            # Differences from the first sample keep the rounding small beside the spread, and a
            # constant pixel exactly constant.
            origin[:] = self._samples[0].reshape(-1) / np.float64(self.unit)
            length = self.block_length(512)
            buffer = np.empty(self.short * length)
            for band, span in self.tiles(length, progress):
                pixels = self.pixels(span)
                rest[pixels] += _float_sums(self.read(span, buffer, origin[pixels], band))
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

    def _find_unit(self, samples: Array, progress: Progress) -> float:
        peak = 0.0
        for band, span in self.tiles(self.block_length(16384), progress):
            stored = self.stored(span, band)
            if stored.itemsize == 2:
                stored = stored.astype(np.float32)  # Comparing float16 is far slower than this.
            low, high = float(stored.min()), float(stored.max())
            if not (math.isfinite(low) and math.isfinite(high)):
                refuse_non_finite(samples)
            peak = max(peak, -low, high)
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
    length = blocks.block_length(at_least=512)
    buffer = np.empty(blocks.short * length, blocks.dtype)
    scores = pca.scores if blocks.unit == 1 else pca.scores / blocks.unit
    for span in blocks.spans(length, subprogress(progress, 0.1, 1)):
        samples, pixels = slice(None) if blocks.wide else span, blocks.pixels(span)
        block = blocks.read(span, buffer, pca.mean[pixels] / blocks.unit)
        block -= scores[samples] @ pca.components[:, pixels]
        block *= block
        by_sample[samples] += block.sum(axis=1)
        by_pixel[pixels] += block.sum(axis=0)
    total = (pca.norm / blocks.unit) ** 2 or 1.0
    return by_sample / total, by_pixel / total
