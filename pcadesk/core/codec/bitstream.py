"""What a file holds of the pixels, in order: eigenimages and scores, tiles, corrections."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import DTypeLike

from pcadesk.core.arrays import Array
from pcadesk.core.codec.entropy import (
    BATCH,
    CoefficientCoder,
    DecodeError,
    RangeReader,
    RangeWriter,
)
from pcadesk.core.codec.pyramid import QuantisedPyramid
from pcadesk.core.codec.transform import Block, Shape, blocks
from pcadesk.core.parallel import for_each
from pcadesk.core.progress import Progress, silent, subprogress

HALF = 0.500001
"""Just over a half, so that a value that is exactly halfway rounds alike on every machine."""


@dataclass(frozen=True, eq=False)
class CodedEigenimages:
    """A mean image and k eigenimages, with each sample's share of them.

    Both sides are stored times σ. Then an error of one step costs the same in either, and σ itself
    need not be stored: it is the length of a row of scores.
    """

    samples: int
    images: QuantisedPyramid
    """(1 + k, h, w, c): the mean times √n, then each eigenimage times its σ."""
    scores: QuantisedPyramid | None
    """(k, 1, n, 1), where k is not 0."""

    @property
    def k(self) -> int:
        return self.images.shape[0] - 1

    def rebuild(self, block: Block) -> Array:
        images, rows = block
        values = self._images[:, rows]
        sums = self._shares[images] @ values.reshape(len(values), -1)
        return sums.reshape(-1, *values.shape[1:])

    @cached_property
    def _images(self) -> Array:
        return self.images.rebuild_all()

    @cached_property
    def _shares(self) -> Array:
        """(n, 1 + k), in columns of length 1."""
        shares = np.ones((1 + self.k, self.samples))
        if self.scores:
            shares[1:] = self.scores.rebuild_all().reshape(self.k, -1)
        shares /= np.maximum(np.linalg.norm(shares, axis=1, keepdims=True), 1e-6)
        return shares.T.astype(self.images.dtype)


@dataclass(frozen=True, eq=False)
class CodedImages:
    shape: Shape
    """Of the samples. In the rows layout each is an image one pixel high."""
    by_rows: bool
    exact: bool
    """Whether corrections follow, which take the rounded sum to the very pixels."""
    eigen: CodedEigenimages | None
    tiles: QuantisedPyramid | None
    """What the eigenimages leave, or everything."""

    def nonzero(self) -> int:
        """Return how many of the quantised coefficients are not zero."""
        eigen = (self.eigen.images, self.eigen.scores) if self.eigen else ()
        return sum(pyramid.nonzero() for pyramid in (*eigen, self.tiles) if pyramid)

    def rebuild(self, dtype: DTypeLike, progress: Progress) -> Array:
        """Return the pixels before any corrections."""
        pixels = np.empty(self.shape, dtype)
        limits = np.iinfo(pixels.dtype)

        def fill(block: Block) -> None:
            values, *more = (layer.rebuild(block) for layer in (self.eigen, self.tiles) if layer)
            values += sum(more, HALF)
            pixels[block] = np.floor(values, out=values).clip(limits.min, limits.max, out=values)

        if self.eigen:
            self.eigen.rebuild((slice(0, 1), slice(0, 1)))  # Caches what the threads will share.
        for_each(fill, blocks(self.shape), progress)
        return pixels

    def write(self, pixels: Array, progress: Progress) -> bytes:
        """Return the coded picture. `pixels` are the true ones, which corrections lead to."""
        writer, coder = RangeWriter(), CoefficientCoder()
        writer.numbers([self.by_rows, self.exact, bool(self.eigen), bool(self.tiles)], 1)
        first = 0.3 if self.exact else 1.0
        if self.eigen:
            writer.numbers(self.eigen.k, 20)
            self.eigen.images.write(writer, coder, subprogress(progress, 0, first / 2))
            if self.eigen.scores:
                self.eigen.scores.write(writer, coder, silent)
        if self.tiles:
            self.tiles.write(
                writer, coder, subprogress(progress, first / 2 * bool(self.eigen), first)
            )
        if self.exact:
            rebuilt = self.rebuild(pixels.dtype, subprogress(progress, first, 0.5))
            coder = CoefficientCoder()
            strips = _strips(pixels, subprogress(progress, 0.5, 1)), _strips(rebuilt, silent)
            for true, near in zip(*strips, strict=True):
                coder.write(writer, list(np.subtract(true, near, dtype=np.int32)), 0, silent)
        return writer.finish()


@dataclass(frozen=True, eq=False)
class NoData:
    """The value that means "missing", and where it stands. It is kept exactly, not coded."""

    value: int
    mask: Array
    """Of the pixels' size."""

    def known(self, pixels: Array) -> Array:
        return pixels[~self.mask.reshape(pixels.shape)]

    def filled(self, pixels: Array) -> Array:
        """Return pixels (n, h, w, c) with each gap at the mean of its image and channel."""
        known = ~self.mask.reshape(pixels.shape)
        sums = pixels.sum(axis=(1, 2), where=known, dtype=float, keepdims=True)
        means = sums / np.maximum(known.sum(axis=(1, 2), keepdims=True), 1)
        return np.where(known, pixels, means.astype(pixels.dtype))

    def restore(self, pixels: Array) -> None:
        """Put the value back in decoded pixels, and move any other pixel off it by one level."""
        is_greatest = self.value == np.iinfo(pixels.dtype).max
        pixels[pixels == self.value] = self.value + (-1 if is_greatest else 1)
        pixels[self.mask.reshape(pixels.shape)] = self.value


def precision(exact: bool) -> DTypeLike:
    """Corrections are right only if every machine rounds alike, and that takes float64."""
    return np.float64 if exact else np.float32


def as_samples(shape: Shape, by_rows: bool) -> Shape:
    count, height, width, channels = shape
    return (count * height, 1, width, channels) if by_rows else shape


def decode(data: bytes, shape: Shape, dtype: DTypeLike, progress: Progress = silent) -> Array:
    """Return the pixels (n, h, w, c) that `data` holds, or raise `DecodeError`."""
    reader, coder = RangeReader(data), CoefficientCoder()
    by_rows, exact, has_eigen, has_tiles = map(bool, reader.numbers(4, 1))
    if not (has_eigen or has_tiles):
        raise DecodeError
    samples = count, height, width, channels = as_samples(shape, by_rows)
    first = 0.2 if exact else 0.5

    def read_pyramid(shape: Shape, progress: Progress) -> QuantisedPyramid:
        return QuantisedPyramid.read(reader, coder, shape, precision(exact), progress)

    eigen = tiles = None
    if has_eigen:
        k = reader.number(20, min(count - 1, height * width * channels))
        images = read_pyramid((1 + k, height, width, channels), subprogress(progress, 0, first / 2))
        eigen = CodedEigenimages(
            count, images, read_pyramid((k, 1, count, 1), silent) if k else None
        )
    if has_tiles:
        tiles = read_pyramid(samples, subprogress(progress, first / 2 * has_eigen, first))
    if not exact:
        reader.finish()
    coded = CodedImages(samples, by_rows, exact, eigen, tiles)
    pixels = coded.rebuild(dtype, subprogress(progress, first, 2 * first))
    if exact:
        coder, limits = CoefficientCoder(), np.iinfo(pixels.dtype)
        for strip in _strips(pixels, subprogress(progress, 2 * first, 1)):
            corrections = np.zeros(strip.shape, np.int32)
            coder.read(reader, list(corrections), 0, silent)
            strip[...] = (strip + corrections).clip(limits.min, limits.max)
        reader.finish()
    return pixels.reshape(shape)


def _strips(pixels: Array, progress: Progress) -> Iterator[Array]:
    """Yield views (channels, 1, 1, 1, rows, width) of pixels: planes whose tiles are one pixel."""
    rows = pixels.reshape(-1, *pixels.shape[2:])
    height = max(1, BATCH // rows.shape[1])
    for top in range(0, len(rows), height):
        progress(top / len(rows))
        yield np.moveaxis(rows[top : top + height], 2, 0)[:, None, None, None]
