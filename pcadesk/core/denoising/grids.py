"""Overlapping blocks, box filters and image pyramids, for arrays of any number of axes."""

import math
from collections.abc import Sequence
from functools import reduce
from itertools import product
from typing import NamedTuple

import numpy as np

from pcadesk.core.arrays import Array


class Block(NamedTuple):
    """A part of an array. Over all blocks, the weights of each element add up to 1."""

    part: tuple[slice, ...]
    ramps: tuple[Array, ...]

    @property
    def weights(self) -> Array:
        return reduce(np.multiply.outer, self.ramps)


def overlapping_blocks(
    shape: Sequence[int], largest: Sequence[int], overlaps: Sequence[int]
) -> list[Block]:
    """Cut an array into the fewest equal blocks that fade into each other, in C order."""
    cuts = [_cut(*axis) for axis in zip(shape, largest, overlaps, strict=True)]
    return [Block(*zip(*parts, strict=True)) for parts in product(*cuts)]


def _cut(length: int, largest: int, overlap: int) -> list[tuple[slice, Array]]:
    count = 1 if length <= largest else math.ceil((length - overlap) / (largest - overlap))
    starts = [(length - overlap) * index // count for index in range(count + 1)]
    rising = np.sin(np.pi / 2 * (np.arange(overlap) + 0.5) / max(overlap, 1)) ** 2
    parts = []
    for index in range(count):
        start, stop = starts[index], starts[index + 1] + overlap
        ramp = np.ones(stop - start, np.float32)
        if index > 0:
            ramp[:overlap] *= rising
        if index < count - 1:
            ramp[len(ramp) - overlap :] *= 1 - rising
        parts.append((slice(start, stop), ramp))
    return parts


def with_neighbours(values: Array, axes: Sequence[int], combine: np.ufunc = np.add) -> Array:
    """Combine each value with those next to it, in a box three wide that the edges cut short."""
    for axis in axes:
        source, values = values.swapaxes(0, axis), values.copy()
        target = values.swapaxes(0, axis)
        combine(target[1:], source[:-1], out=target[1:])
        combine(target[:-1], source[1:], out=target[:-1])
    return values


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
