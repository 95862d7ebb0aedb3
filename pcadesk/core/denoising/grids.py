"""Overlapping blocks, box filters and image pyramids, for arrays of any number of axes."""

import math
from collections.abc import Sequence
from functools import reduce
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from pcadesk.core.arrays import Array


class _Cut(NamedTuple):
    """A block's extent along one axis, and the weights there of it and of the block before."""

    span: slice
    own: Array
    before: Array


class Block(NamedTuple):
    """A part of an array that fades into its neighbours."""

    cuts: tuple[_Cut, ...]

    @property
    def part(self) -> tuple[slice, ...]:
        return tuple(cut.span for cut in self.cuts)

    @property
    def new(self) -> tuple[slice, ...]:
        """What no earlier block covers, as an index into this one."""
        return tuple(slice(np.count_nonzero(cut.before), None) for cut in self.cuts)

    @property
    def weight(self) -> Array:
        """Its share of the weighted mean of all blocks."""
        return reduce(np.multiply.outer, (cut.own for cut in self.cuts))

    @property
    def opacity(self) -> Array:
        """How to lay it over the earlier blocks, so that the result is their weighted mean."""
        own, earlier = np.ones((), np.float32), np.zeros((), np.float32)
        for cut in self.cuts:
            earlier = earlier[..., np.newaxis] + np.multiply.outer(own, cut.before)
            own = np.multiply.outer(own, cut.own)
        return own / (own + earlier)


def overlapping_blocks(shape: Sequence[int], largest: Sequence[int], overlap: int) -> list[Block]:
    """Cut an array into the fewest equal blocks, in C order."""
    cuts = [_cuts(length, most, overlap) for length, most in zip(shape, largest, strict=True)]
    return [Block(each) for each in product(*cuts)]


def _cuts(length: int, largest: int, overlap: int) -> list[_Cut]:
    count = max(1, math.ceil((length - overlap) / (largest - overlap)))
    starts = [(length - overlap) * index // count for index in range(count + 1)]
    rising = np.sin(np.pi / 2 * (np.arange(overlap) + 0.5) / overlap) ** 2
    cuts = []
    for index, (start, stop) in enumerate(pairwise(starts)):
        before, after = np.zeros((2, stop + overlap - start), np.float32)
        if index > 0:
            before[:overlap] = 1 - rising
        if index < count - 1:
            after[-overlap:] = rising
        cuts.append(_Cut(slice(start, stop + overlap), 1 - before - after, before))
    return cuts


def with_neighbours(values: Array, axes: Sequence[int], combine: np.ufunc = np.add) -> Array:
    """Combine each value with those next to it, in a box three wide that the edges cut short."""
    for axis in axes:
        source, values = values.swapaxes(0, axis), values.copy()
        target = values.swapaxes(0, axis)
        combine(target[1:], source[:-1], out=target[1:])
        combine(target[:-1], source[1:], out=target[:-1])
    return values


def box_matrix(length: int, radius: int) -> Array:
    """Return the symmetric matrix that sums the values within this distance along an axis."""
    return (abs(np.subtract.outer(np.arange(length), np.arange(length))) <= radius).astype(
        np.float32
    )


def halved(values: Array, axes: Sequence[int]) -> Array:
    """Return the means of pairs along each of these axes. An odd last value stands alone."""
    for axis in axes:
        source = values.swapaxes(0, axis)
        means = source[::2].copy(order="K")
        paired = means[: len(source) // 2]
        paired += source[1::2]
        paired *= 0.5
        values = means.swapaxes(0, axis)
    return values


def doubled(values: Array, shape: Sequence[int]) -> Array:
    """Return halved values at their full shape again, by linear interpolation."""
    for axis in reversed(range(values.ndim)):
        if values.shape[axis] != shape[axis]:
            values = np.repeat(values, 2, axis).swapaxes(0, axis)
            steps = (values[2::2] - values[1:-1:2]) * 0.25
            values[1:-1:2] += steps
            values[2::2] -= steps
            values = values[: shape[axis]].swapaxes(0, axis)
    return values
