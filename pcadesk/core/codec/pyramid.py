"""A pyramid of transform coefficients, and its quantisation with an adaptive dead zone.

The channels are turned into planes by their own principal axes. Each plane is transformed in
tiles. The tiles' means make a smaller plane, which is transformed in turn, up to a small top.
After the inverse, a smoothing filter removes some of the quantiser's ringing.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Self

import numpy as np
from numpy.typing import DTypeLike

from pcadesk.core.arrays import Array
from pcadesk.core.codec.entropy import CoefficientCoder, RangeReader, RangeWriter
from pcadesk.core.codec.transform import (
    BASIS_BITS,
    SIDES,
    Block,
    BlockReader,
    HouseholderBasis,
    LappedTransform,
    Shape,
    blocks,
    sample_blocks,
    tile_of,
    with_margin,
)
from pcadesk.core.progress import Progress, silent

COLOUR_BITS = 16
UPPER_SIDES = (4, 4, 4)

_MAX_NEIGHBOUR = 18
"""A neighbour's size counts in eighths of a step, up to this many."""
_THRESHOLDS = (0.5 + 50 / (100 + np.arange(8 * _MAX_NEIGHBOUR + 1) ** 2)).astype(np.float32)
"""The dead zone in steps, by the neighbours' sum: 1 among zeros, falling to ½."""

STRENGTH_BITS = 8
STRENGTH_UNIT = 512

_ALL, _FRONT, _BACK = slice(None), slice(None, -1), slice(1, None)
_NEIGHBOURS = (
    ((_ALL, _ALL, _FRONT), (_ALL, _ALL, _BACK)),  # Right.
    ((_ALL, _FRONT, _ALL), (_ALL, _BACK, _ALL)),  # Down.
    ((_ALL, _FRONT, _FRONT), (_ALL, _BACK, _BACK)),  # Down and right.
    ((_ALL, _FRONT, _BACK), (_ALL, _BACK, _FRONT)),  # Down and left.
)


def level_sides(side: int, height: int, width: int) -> Iterator[tuple[int, int, int]]:
    """Yield the side of the tiles, and the height and width of the plane, level by level."""
    for length in (side, *UPPER_SIDES):
        high, wide = tile_of(length, height, width)
        if high * wide > 1:
            yield length, height, width
            height, width = -(-height // high), -(-width // wide)


@dataclass(frozen=True, eq=False)
class QuantisedPyramid:
    """Images of one size, as a file holds them."""

    shape: Shape
    side: int
    step: float
    colours: HouseholderBasis
    transforms: list[LappedTransform]
    """One a level, from the pixels up."""
    details: list[list[Array]]
    """By level and plane: the coefficients (u, v, n, down, across) in steps, with zero at 0, 0."""
    mean: Array
    """(planes,): what the top is counted from."""
    top: list[Array]
    """By plane: the last level's means (1, 1, n, down, across) in steps."""
    dtype: DTypeLike
    """The precision in which it is rebuilt."""
    smoothing: int = 0
    """The strength of the first plane's filter."""
    _means: dict[int, Array] = field(default_factory=dict)

    def components_used(self) -> int:
        """Return the most eigen-tiles, the mean among them, that a plane makes use of."""
        planes = self.details[0] if self.details else []
        return 1 + max((int(plane.any(axis=(2, 3, 4)).sum()) for plane in planes), default=0)

    def nonzero(self) -> int:
        return sum(int(np.count_nonzero(plane)) for plane in chain(self.top, *self.details))

    def rebuild(self, block: Block) -> Array:
        """Return the values (images, rows, width, channels) of a block."""
        planes = np.stack([self.plane(index, block) for index in range(self.shape[3])])
        values = planes.reshape(len(planes), -1).T @ self.colours.axes.astype(self.dtype)
        return values.reshape(*planes.shape[1:], -1)

    def rebuild_all(self) -> Array:
        values = np.empty(self.shape, self.dtype)
        for block in blocks(self.shape):
            values[block] = self.rebuild(block)
        return values

    def plane(self, index: int, block: Block) -> Array:
        """Return one plane (images, rows, width) of a block."""
        images, rows = block
        high = self.transforms[0].tile[0] if self.transforms else 1
        tiles = with_margin(rows, high, self.shape[1])
        plane = self._first_means(index)[images, tiles]
        if self.transforms:
            plane = self._invert(0, index, plane, (images, tiles))
        start = tiles.start * high
        plane = plane[:, : self.shape[1] - start]
        if index == 0:
            plane = smooth(plane, self.smoothing, self.step)
        return plane[:, rows.start - start : rows.stop - start]

    def _first_means(self, index: int) -> Array:
        """Return the means (n, down, across) of the lowest level's tiles in one plane."""
        if index not in self._means:
            means = self.top[index][0, 0].astype(self.dtype) * self.step + self.mean[index]
            for level in range(len(self.transforms) - 1, 0, -1):
                means = self._invert(level, index, means, (slice(None), slice(None)))
                means = means[:, : self.transforms[level].height]
            self._means[index] = means
        return self._means[index]

    def _invert(self, level: int, index: int, means: Array, tiles: Block) -> Array:
        steps = self.details[level][index][:, :, *tiles]
        coefficients = np.multiply(steps, self.step, dtype=self.dtype)
        coefficients[0, 0] = means
        return self.transforms[level].inverse(coefficients)

    def write(self, writer: RangeWriter, coder: CoefficientCoder, progress: Progress) -> None:
        writer.numbers(SIDES.index(self.side), 2)
        writer.floats([self.step, *self.mean])
        writer.numbers(self.smoothing, STRENGTH_BITS)
        self.colours.write(writer)
        coder.write(writer, self.top, 0, silent)
        for level in reversed(range(len(self.transforms))):
            self.transforms[level].basis.write(writer)
            writer.numbers(np.array([plane.shape[:2] for plane in self.details[level]]) - 1, 5)
            coder.write(writer, self.details[level], 1, silent if level else progress)

    @classmethod
    def read(
        cls,
        reader: RangeReader,
        coder: CoefficientCoder,
        shape: Shape,
        dtype: DTypeLike,
        progress: Progress,
    ) -> Self:
        count, height, width, channels = shape
        side = SIDES[reader.number(2)]
        step, mean = float(reader.floats(1)[0]), reader.floats(channels)
        smoothing = reader.number(STRENGTH_BITS)
        colours = HouseholderBasis.read(reader, channels, False, COLOUR_BITS)
        levels = list(level_sides(side, height, width))
        if levels:
            high, wide = tile_of(*levels[-1])
            height, width = -(-levels[-1][1] // high), -(-levels[-1][2] // wide)
        top = list(np.zeros((channels, 1, 1, count, height, width), np.int32))
        coder.read(reader, top, 0, silent)
        transforms: list[LappedTransform] = []
        details: list[list[Array]] = []
        for level, (length, height, width) in reversed(list(enumerate(levels))):
            transform = LappedTransform(
                height, width, HouseholderBasis.read(reader, length, True, BASIS_BITS)
            )
            kept = [[1 + reader.number(5, most - 1) for most in transform.tile] for _ in top]
            planes = [np.zeros((u, v, count, *transform.grid), np.int32) for u, v in kept]
            coder.read(reader, planes, 1, silent if level else progress)
            transforms.insert(0, transform)
            details.insert(0, planes)
        return cls(shape, side, step, colours, transforms, details, mean, top, dtype, smoothing)


class CoefficientPyramid:
    """The transform of images of one size, before a step is chosen."""

    def __init__(
        self, source: BlockReader, shape: Shape, side: int, progress: Progress = silent
    ) -> None:
        self.shape, self.side = shape, side
        samples = [source(block) for block in sample_blocks(shape)]
        self.colours = _learn_colours(samples)
        self._first_planes = [self._planes(sample)[0] for sample in samples]
        self.transforms: list[LappedTransform] = []
        self.details: list[Array] = []
        """By level: (planes, u, v, n, down, across), with zero in the place of the tiles' means."""
        means = None
        for level in level_sides(side, *shape[1:3]):
            if means is None:
                transform = LappedTransform.learn(*level, self._first_planes)
                detail = self._transform(source, transform, progress)
            else:
                pieces = [means[0][block] for block in sample_blocks((shape[0], *level[1:], 1))]
                transform = LappedTransform.learn(*level, pieces)
                detail = np.stack([transform.forward(plane) for plane in means])
            means = detail[:, 0, 0].copy()
            detail[:, 0, 0] = 0
            self.transforms.append(transform)
            self.details.append(detail)
        if means is None:
            means = self._planes(source((slice(0, shape[0]), slice(0, shape[1]))))
        self.mean = np.median(means.mean(axis=(2, 3), dtype=float), axis=1).astype(np.float32)
        self.top = means - self.mean[:, None, None, None]
        self._largest = [
            np.maximum(detail.max(axis=(3, 4, 5)), -detail.min(axis=(3, 4, 5)))
            for detail in self.details
        ]

    def keep_only(self, k: int) -> None:
        """Keep in each plane the tiles' mean and the k − 1 eigen-tiles that hold the most."""
        for level, (detail, largest) in enumerate(zip(self.details, self._largest, strict=True)):
            if level == 0 or k == 0:
                energy = np.einsum("puvnyx,puvnyx->puv", detail, detail)
                ranks = np.argsort(np.argsort(-energy.reshape(len(energy), -1), kind="stable"))
                dropped = ranks.reshape(energy.shape) >= k - 1
                detail[dropped] = largest[dropped] = 0
        if k == 0:
            self.top[...] = 0

    def forecast(self, steps: Array) -> tuple[Array, Array]:
        """Return roughly the mean squared error, and the bits a value, that each step will give.

        The constants were fitted to photos.
        """
        errors, bits = np.zeros((2, len(steps)))
        for values in [*self.details, self.top]:
            sizes = np.sort(np.abs(values.ravel()[:: values.size // 2**16 | 1])).astype(np.float64)
            weight = values.size / len(sizes) / math.prod(self.shape)
            zeros = np.searchsorted(sizes, 0.53 * steps)
            kept = len(sizes) - zeros
            lost = np.cumulative_sum(sizes**2, include_initial=True)[zeros]
            logs = np.cumulative_sum(np.log2(sizes + 1e-9), include_initial=True)
            errors += weight * (lost + kept * steps**2 / 19)
            bits += weight * (logs[-1] - logs[zeros] + kept * (3.8 - np.log2(steps)))
        return errors, bits

    def quantised(
        self, step: float, dtype: DTypeLike, progress: Progress = silent
    ) -> QuantisedPyramid:
        most = max(float(np.abs(values).max()) for values in [self.top, *self._largest])
        # The coder takes magnitudes below 2²⁴, and a float32 has no finer digits anyway.
        step = float(np.float32(max(step, most / 2**23)))
        details: list[list[Array]] = [[] for _ in self.details]
        for plane in range(self.shape[3]):
            progress(plane / self.shape[3])
            for level, detail, largest in zip(details, self.details, self._largest, strict=True):
                level.append(quantise(detail[plane], largest[plane], step))
        top = list(np.rint(self.top / step).astype(np.int32)[:, None, None])
        pyramid = QuantisedPyramid(
            self.shape,
            self.side,
            step,
            self.colours,
            self.transforms,
            details,
            self.mean,
            top,
            dtype,
        )
        rebuilt = (pyramid.plane(0, block) for block in sample_blocks(self.shape))
        pairs = zip(rebuilt, self._first_planes, strict=True)
        return replace(pyramid, smoothing=fit_smoothing(pairs, step))

    def _planes(self, values: Array) -> Array:
        """Turn values (m, rows, width, channels) into planes (channels, m, rows, width)."""
        colours = values.astype(np.float32, copy=False).reshape(-1, values.shape[3])
        return (self.colours.axes.astype(np.float32) @ colours.T).reshape(-1, *values.shape[:3])

    def _transform(
        self, source: BlockReader, transform: LappedTransform, progress: Progress
    ) -> Array:
        count, height, _, channels = self.shape
        high = transform.tile[0]
        detail = np.empty((channels, *transform.tile, count, *transform.grid), np.float32)
        todo = blocks(self.shape)
        for done, (images, rows) in enumerate(todo):
            progress(done / len(todo))
            wider = with_margin(rows, high, height)
            block: Block = images, slice(wider.start * high, min(wider.stop * high, height))
            start, stop = rows.start // high, -(-rows.stop // high)
            for plane, coefficients in zip(self._planes(source(block)), detail, strict=True):
                inner = transform.forward(plane)[:, :, :, start - wider.start : stop - wider.start]
                coefficients[:, :, images, start:stop] = inner
        return detail


def _learn_colours(samples: list[Array]) -> HouseholderBasis:
    """Learn the colour axes from differences of nearby pixels, since flat areas cost no bits."""
    colours = [sample.reshape(-1, sample.shape[3]) for sample in samples]
    changes = [np.subtract(run[4::7], run[:-4:7], dtype=np.float32) for run in colours]
    return HouseholderBasis.learn(np.concatenate(changes), False, COLOUR_BITS)


def quantise(coefficients: Array, largest: Array, step: float) -> Array:
    """Return coefficients (u, v, n, down, across) in whole steps, less the trailing zero u and v.

    `largest` (u, v) is each component's largest magnitude.

    Among zeros, a lone 1 costs many bits. So the smaller its neighbours are, the further a
    coefficient must be from zero to be kept.
    """
    coefficients = _trimmed(coefficients, largest > step / 2)
    tiles = coefficients.shape[2:]
    strength = np.zeros([length + 2 for length in coefficients.shape[:2]] + [*tiles], np.uint8)
    for u, row in enumerate(coefficients):
        strength[u + 1, 1:-1] = np.minimum(np.abs(row) * np.float32(8 / step), _MAX_NEIGHBOUR)

    levels = np.zeros(coefficients.shape, _smallest_type(largest.max() / step + 1))
    used = np.zeros(coefficients.shape[:2], bool)
    for u, row in enumerate(coefficients):
        where = np.flatnonzero(np.abs(row) > step / 2)
        steps = row.ravel()[where] / np.float32(step)
        kept = np.abs(steps) > _THRESHOLDS.take(_neighbour_sums(strength[u : u + 3]).ravel()[where])
        levels[u].ravel()[where] = np.rint(steps) * kept
        used[u] = levels[u].reshape(len(row), -1).any(axis=1)
    return _trimmed(levels, used)


def _smallest_type(magnitude: float) -> type[np.signedinteger]:
    return np.int8 if magnitude < 2**7 else np.int16 if magnitude < 2**15 else np.int32


def _neighbour_sums(strength: Array) -> Array:
    """Return the sum over each coefficient's 8 neighbours, given rows u − 1, u and u + 1."""
    own = strength[1, 1:-1]
    total = strength[0, 1:-1] + strength[2, 1:-1] + strength[1, :-2] + strength[1, 2:]
    total[..., 1:] += own[..., :-1]
    total[..., :-1] += own[..., 1:]
    total[..., 1:, :] += own[..., :-1, :]
    total[..., :-1, :] += own[..., 1:, :]
    return total


def _trimmed(coefficients: Array, used: Array) -> Array:
    """Drop the last rows and columns of components while none of them is `used` (u, v)."""
    u, v = np.nonzero(used)
    return coefficients[: u.max(initial=0) + 1, : v.max(initial=0) + 1]


def smooth(planes: Array, strength: int, step: float) -> Array:
    """Move each pixel of planes (m, rows, width) towards its eight neighbours.

    The differences are limited to an eighth of a step, so ripples go and edges stay.
    """
    return (
        planes + _limited_differences(planes, step) * (strength / STRENGTH_UNIT)
        if strength
        else planes
    )


def fit_smoothing(pairs: Iterable[tuple[Array, Array]], step: float) -> int:
    """Return the strength of least squared error over (rebuilt, true) pairs of planes."""
    gain, power = 0.0, 1e-9
    for rebuilt, true in pairs:
        pull = _limited_differences(rebuilt, step)
        gain += float(np.sum(pull * (true - rebuilt)))
        power += float(np.sum(pull * pull))
    return min(max(round(gain / power * STRENGTH_UNIT), 0), 2**STRENGTH_BITS - 1)


def _limited_differences(planes: Array, step: float) -> Array:
    """Return the sum of each pixel's limited differences from its neighbours."""
    pull = np.zeros(planes.shape, planes.dtype)
    for here, there in _NEIGHBOURS:
        difference = planes[there] - planes[here]
        difference.clip(-step / 8, step / 8, out=difference)
        pull[here] += difference
        pull[there] -= difference
    return pull
