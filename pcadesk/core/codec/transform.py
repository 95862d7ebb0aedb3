"""A separable Karhunen–Loève transform of tiles, made a lapped one by pre- and post-filters.

An eigen-tile is one principal axis of the tiles' columns times one of their rows, so the basis
for 8 × 8 tiles takes 21 numbers and not 4096. Before the transform, a filter sharpens the
differences across each seam between tiles (Tran, Liang and Tu, 2003). The decoder's inverse filter
spreads the error over the seam, where it would have shown as a block.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Self, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from pcadesk.core.arrays import Array
from pcadesk.core.codec.entropy import RangeReader, RangeWriter
from pcadesk.core.layouts import blocks_in
from pcadesk.core.pca import decompose

Shape: TypeAlias = tuple[int, int, int, int]
"""Images, height, width and channels."""
Block: TypeAlias = tuple[slice, slice]
"""Some images, and some of their rows."""
BlockReader: TypeAlias = Callable[[Block], Array]
"""Gives the values (images, rows, width, channels) of a block."""

SIDES = (4, 8, 16, 32)
"""The sizes of tile. Blocks start on a multiple of them all."""

BASIS_BITS = 8
SEAM_MIXES = {
    2: np.array([[54, -23], [14, 52]]) / 64,
    4: np.array([[49, -31, 3, -5], [28, 44, -23, -4], [0, 21, 52, -11], [3, -1, 9, 56]]) / 64,
}
"""By how far the overlap reaches: what the decoder does to the differences, from the seam out."""


def blocks(shape: Shape, size: int = 2**21, together: int = 8) -> list[Block]:
    """Cover images with blocks that fit the cache: about `size` values of `together` images."""
    count, height, width, channels = shape
    images = min(count, max(together, size // (height * width * channels)))
    rows = max(1, -(-size // (images * width * channels * SIDES[-1]))) * SIDES[-1]
    return [
        (slice(first, min(first + images, count)), slice(top, min(top + rows, height)))
        for first in range(0, count, images)
        for top in range(0, height, rows)
    ]


def sample_blocks(shape: Shape) -> list[Block]:
    """Return a few small blocks from all over the images, to learn from."""
    return _evenly_spaced(blocks(shape, 2**16, together=1), 6)


def _evenly_spaced(items: list[Block], most: int) -> list[Block]:
    count = min(most, len(items))
    return [items[(2 * index + 1) * len(items) // (2 * count)] for index in range(count)]


def with_margin(rows: slice, tile: int, height: int) -> slice:
    """Return the rows of tiles that hold `rows`, and one more on each side for the overlap."""
    return slice(max(rows.start // tile - 1, 0), -(-min(rows.stop + tile, height) // tile))


@dataclass(frozen=True, eq=False)
class HouseholderBasis:
    """An orthonormal basis as a product of Householder reflections.

    That takes half the numbers that the axes do, and stays orthonormal however they are rounded.
    """

    size: int
    flat_first: bool
    """Whether the first axis is constant, so that its coefficient is a sample's own mean."""
    bits: int
    codes: Array
    """The reflections' normals in order. Normal j is j zeros, a one, and then its codes."""

    @classmethod
    def learn(cls, samples: Array, flat_first: bool, bits: int) -> Self:
        """Return the principal axes of samples (m, size), the strongest first."""
        size = samples.shape[1]
        if flat_first:
            samples = samples - samples.mean(axis=1, keepdims=True)
        learnt = decompose(samples, center=False).components if samples.size else samples
        # The identity supplies axes for the directions in which the samples do not vary.
        axes = np.vstack([np.ones((int(flat_first), size)), learnt, np.eye(size)])[:size]
        normals = np.linalg.qr(axes.T, mode="raw")[0]
        codes = np.rint(normals[_stored(size, flat_first)] * _scale(bits)).astype(np.int32)
        return cls(size, flat_first, bits, codes)

    @cached_property
    def axes(self) -> Array:
        """The axes as rows (size, size)."""
        normals = np.eye(self.size)
        normals[_stored(self.size, self.flat_first)] = self.codes / _scale(self.bits)
        if self.flat_first:
            normals[0, 1:] = 1 / (1 + math.sqrt(self.size))
        axes = -np.eye(self.size)
        for normal in normals:
            axes -= np.outer(2 * normal / (normal @ normal), normal @ axes)
        return axes

    def write(self, writer: RangeWriter) -> None:
        writer.signed(self.codes, self.bits)

    @classmethod
    def read(cls, reader: RangeReader, size: int, flat_first: bool, bits: int) -> Self:
        count = int(_stored(size, flat_first).sum())
        return cls(size, flat_first, bits, reader.signed(count, bits))


def _stored(size: int, flat_first: bool) -> Array:
    """Return a mask of the entries of the normals (size, size) that a file holds."""
    normal, entry = np.indices((size, size))
    return (entry > normal) & (normal >= flat_first)


def _scale(bits: int) -> int:
    return (1 << bits - 1) - 1


def tile_of(side: int, height: int, width: int) -> tuple[int, int]:
    """Return a tile's height and width. An axis is not cut if that would double it by padding."""
    return (side if 2 * height > side else 1), (side if 2 * width > side else 1)


@dataclass(frozen=True, eq=False)
class LappedTransform:
    """The eigen-tiles for planes of one size."""

    height: int
    width: int
    basis: HouseholderBasis

    @classmethod
    def learn(cls, side: int, height: int, width: int, samples: list[Array]) -> Self:
        """Learn from pieces (m, rows, width) of planes."""
        tile = tile_of(side, height, width)
        lines = []
        for sample in samples:
            tiles = _lapped(sample, tile).reshape(-1, tile[0], blocks_in(width, tile[1]), tile[1])
            tiles = tiles[:, :, :: 1 + tiles.size // 2**15 | 1]
            for axis in (1, 3):
                if tiles.shape[axis] > 1:
                    lines.append(np.moveaxis(tiles, axis, -1).reshape(-1, side))
        return cls(height, width, HouseholderBasis.learn(np.concatenate(lines), True, BASIS_BITS))

    @property
    def tile(self) -> tuple[int, int]:
        return tile_of(self.basis.size, self.height, self.width)

    @property
    def grid(self) -> tuple[int, int]:
        """How many tiles there are down and across."""
        return blocks_in(self.height, self.tile[0]), blocks_in(self.width, self.tile[1])

    def forward(self, planes: Array) -> Array:
        """Return the coefficients (u, v, m, down, across) of planes (m, rows, width)."""
        (high, wide), across = self.tile, self.grid[1]
        columns, rows = self._axes(planes.dtype)
        lines = _lapped(planes, self.tile).reshape(-1, high, across * wide)
        halfway = np.empty((high, len(lines), across * wide), planes.dtype)
        np.matmul(columns, lines, out=halfway.swapaxes(0, 1))
        coefficients = rows @ halfway.reshape(high, -1, wide).swapaxes(1, 2)
        return coefficients.reshape(high, wide, len(planes), -1, across)

    def inverse(self, coefficients: Array) -> Array:
        """Undo `forward`, but leave the padding below. Missing components count as zero."""
        kept_down, kept_across, count, down, across = coefficients.shape
        high, wide = self.tile
        columns, rows = self._axes(coefficients.dtype)
        flat = coefficients.reshape(kept_down, kept_across, -1)
        halfway = (flat.swapaxes(1, 2) @ rows[:kept_across]).reshape(kept_down, -1, across * wide)
        _mix_seams(halfway[..., None], wide, inverse=True)
        planes = (columns[:kept_down].T @ halfway.swapaxes(0, 1)).reshape(count, down * high, -1)
        _mix_seams(planes, high, inverse=True)
        return planes[..., : self.width]

    def _axes(self, dtype: DTypeLike) -> list[Array]:
        """Return the axes of the tiles' columns, and of their rows."""
        return [(self.basis.axes if side > 1 else np.eye(1)).astype(dtype) for side in self.tile]


def _lapped(planes: Array, tile: tuple[int, int]) -> Array:
    """Return planes (m, rows, width) padded to whole tiles and mixed across their seams."""
    _, height, width = planes.shape
    planes = np.pad(planes, [(0, 0), (0, -height % tile[0]), (0, -width % tile[1])], "edge")
    _mix_seams(planes, tile[0], inverse=False)
    _mix_seams(planes[..., None], tile[1], inverse=False)
    return planes


def _mix_seams(values: Array, side: int, inverse: bool) -> None:
    """Mix, in place, the entries around every multiple of `side` on the last axis but one."""
    *others, length, depth = values.shape
    if side in (1, length):
        return
    reach = min(side // 2, 4)
    mix = _seam_matrix(reach, inverse).astype(values.dtype)
    spans = values[..., side - reach : length - reach, :].reshape(*others, -1, side, depth)
    seams = spans[..., : 2 * reach, :]
    if depth == 1:
        seams[..., 0] = seams[..., 0] @ mix.T
    else:
        seams[...] = mix @ seams


@cache
def _seam_matrix(reach: int, inverse: bool) -> Array:
    """Return the matrix that mixes the differences of mirrored pixels and keeps their sums."""
    one = np.eye(reach)
    mix = SEAM_MIXES[reach] if inverse else np.linalg.inv(SEAM_MIXES[reach])
    differences = np.hstack([-one[::-1], one])
    return np.eye(2 * reach) + differences.T @ (mix - one) @ differences / 2
