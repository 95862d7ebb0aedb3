"""Pictures that give just the part that a screen shows, at about the screen's resolution.

Shrinking is linear, so a sum of components is shrunk by shrinking the components, once. After
that a frame costs one small product, however large the picture is.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from pcadesk.core.arrays import Array
from pcadesk.core.layouts import blocks_in, from_samples
from pcadesk.core.progress import Progress, silent
from pcadesk.core.quality import round_for

_VALUES_AT_ONCE = 1 << 20
_UNTHREADED_PRODUCT = 1 << 18
"""OpenBLAS computes a product of up to so many multiplications on the caller's thread."""


@dataclass(frozen=True)
class Patch:
    """A rectangle of a picture that is shrunk by `step`, counted in the shrunk pixels."""

    step: int
    """A power of two."""
    top: int
    bottom: int
    left: int
    right: int
    exact: bool = False
    """Whether each pixel can be seen by itself, and so must round just as in an export."""
    on_screen: bool = False
    """Whether someone is waiting to see it, so that it must not queue behind other work."""

    @classmethod
    def covering(
        cls, size: tuple[int, int], view: tuple[float, float, float, float], zoom: float
    ) -> "Patch":
        """Return the patch for a view (top, bottom, left, right) of a picture of `size` (h, w).

        `zoom` is screen pixels to one of the picture's. The patch is never empty.
        """
        # Stretching by up to a third is hard to see, and can save three quarters of the work.
        step = 1 << max(0, int(np.log2(4 / 3 / zoom)))
        edges = []
        for length, start, stop in ((size[0], *view[:2]), (size[1], *view[2:])):
            cells = blocks_in(length, step)
            first = min(max(int(start // step), 0), cells - 1)
            edges += [first, min(max(int(-(-stop // step)), first + 1), cells)]
        top, bottom, left, right = edges
        return cls(step, top, bottom, left, right, exact=zoom >= 1, on_screen=True)

    def coarsened(self, most_pixels: int) -> "Patch":
        """Return a patch of the same place that is shrunk until it has at most so many pixels."""
        if (self.bottom - self.top) * (self.right - self.left) <= most_pixels:
            return self
        bottom, right = blocks_in(self.bottom, 2), blocks_in(self.right, 2)
        half = Patch(
            2 * self.step, self.top // 2, bottom, self.left // 2, right, False, self.on_screen
        )
        return half.coarsened(most_pixels)

    def of(self, picture: Array) -> Array:
        return picture[self.top : self.bottom, self.left : self.right]


class Raster(Protocol):
    @property
    def size(self) -> tuple[int, int]:
        """Height and width."""

    def values(self, patch: Patch) -> Array:
        """Return the patch (h, w, c). It may be shared: leave it unchanged."""

    def at(self, rows: Array, columns: Array) -> Array:
        """Return the pixels (len(rows), len(columns), c) where the rows cross the columns."""


class Pixels:
    """A stored picture (h, w, c), shrunk on demand and kept. `no_data` values come out as NaN."""

    def __init__(self, array: Array, no_data: float | None = None) -> None:
        self.array, self._no_data = array, no_data
        self.size: tuple[int, int] = array.shape[:2]
        self.may_lack_values = array.dtype.kind == "f" or no_data is not None
        self._shrunk: dict[int, Array] = {}

    def values(self, patch: Patch) -> Array:
        if patch.step == 1:
            return with_gaps(patch.of(self.array), self._no_data)
        if patch.step not in self._shrunk:
            finer = max((step for step in list(self._shrunk) if step < patch.step), default=1)
            start = self._shrunk[finer] if finer > 1 else with_gaps(self.array, self._no_data)
            self._shrunk[patch.step] = shrink(start, patch.step // finer, patch.step // finer)
        return patch.of(self._shrunk[patch.step])

    def at(self, rows: Array, columns: Array) -> Array:
        return with_gaps(self.array[rows[:, None], columns], self._no_data)


def with_gaps(values: Array, no_data: float | None) -> Array:
    return values if no_data is None else np.where(values == no_data, np.nan, values)


@dataclass(frozen=True)
class Combined:
    """A function of two pictures, value by value."""

    function: Callable[[Array, Array], Array]
    first: Raster
    second: Raster

    @property
    def size(self) -> tuple[int, int]:
        return self.first.size

    def values(self, patch: Patch) -> Array:
        return self.function(self.first.values(patch), self.second.values(patch))

    def at(self, rows: Array, columns: Array) -> Array:
        return self.function(self.first.at(rows, columns), self.second.at(rows, columns))


@dataclass(frozen=True, eq=False)
class Mix:
    """A picture whose channels are each an offset plus a weighted sum of the first k maps."""

    maps: Pixels
    """(h, w, at least k). Share it between pictures, so that it is shrunk only once."""
    weights: Array
    """(k, c)."""
    offset: Array
    """(c,)."""

    @property
    def size(self) -> tuple[int, int]:
        return self.maps.size

    def values(self, patch: Patch) -> Array:
        return self._mixed(self.maps.values(patch))

    def at(self, rows: Array, columns: Array) -> Array:
        return self._mixed(self.maps.at(rows, columns))

    def _mixed(self, maps: Array) -> Array:
        values = maps[..., : len(self.weights)] @ self.weights.astype(maps.dtype)
        lines = values.reshape(len(values), -1)  # Adding along a short last axis is slow.
        lines += np.tile(self.offset.astype(maps.dtype), values.shape[1])
        return lines.reshape(values.shape)


class Basis:
    """A mean (bh, bw, c) and components (k, bh, bw, c), shrunk on demand and kept."""

    def __init__(self, mean: Array, components: Array) -> None:
        self.mean, self.components = mean, components
        self._shrunk: dict[tuple[int, int], tuple[Array, Array, int]] = {}

    def shrunk(self, down: int, across: int, k: int) -> tuple[Array, Array]:
        """Return the mean and the first k components, shrunk by these factors."""
        if down == across == 1:
            return self.mean, self.components[:k]
        if (down, across) not in self._shrunk:
            mean = shrink(self.mean, down, across)
            room = np.empty((len(self.components), *mean.shape), np.float32)
            self._shrunk[down, across] = mean, room, 0
        mean, components, ready = self._shrunk[down, across]
        for index in range(ready, k):
            components[index] = shrink(self.components[index], down, across)
        self._shrunk[down, across] = mean, components, max(ready, k)
        return mean, components[:k]


@dataclass(frozen=True, eq=False)
class Sum:
    """A picture whose blocks are each the mean plus their scores times the components."""

    basis: Basis
    scores: Array
    """(blocks down, blocks across, k)."""
    size: tuple[int, int]

    def values(self, patch: Patch) -> Array:
        return self._terms(patch, None)

    def values_after(self, other: Raster, its_values: Array, patch: Patch) -> Array:
        """Return `values`, but for rounding, by adding only the terms that another sum lacks."""
        if not isinstance(other, Sum) or self._origin != other._origin:
            return self.values(patch)
        k, its_k = self.scores.shape[2], other.scores.shape[2]
        if its_k <= k:
            return its_values + self._terms(patch, its_k)
        return its_values - other._terms(patch, k) if its_k < 2 * k else self.values(patch)

    @property
    def _origin(self) -> object:
        """Equal for sums that differ only in k."""
        return self.basis, self.scores.ctypes.data, self.scores.strides

    def _terms(self, patch: Patch, first: int | None) -> Array:
        """Return the whole sum, or its terms from `first` on without the mean."""
        block = self.basis.mean.shape[:2]
        # A block shrinks no further than to one pixel. What is left is shrunk in the scores, or,
        # where that would copy them all for each frame, in the result.
        down, across = (
            patch.step if count == 1 else min(patch.step, side)
            for count, side in zip(self.scores.shape, block, strict=False)
        )
        more_down, more_across = patch.step // down, patch.step // across
        mean, components = self.basis.shrunk(down, across, self.scores.shape[2])
        mean = mean if first is None else np.zeros_like(mean)
        components, scores = components[first:], self.scores[..., first:]
        rows = slice(patch.top * more_down, patch.bottom * more_down)
        columns = slice(patch.left * more_across, patch.right * more_across)
        if block[0] == 1 and self.scores.shape[1] == 1:
            scores = shrink(scores[rows], more_down, 1)
            return _add_up(mean, components, scores, slice(0, len(scores)), columns, patch)
        fine = _add_up(mean, components, scores, rows, columns, patch)
        return shrink(fine, more_down, more_across)

    def at(self, rows: Array, columns: Array) -> Array:
        block_row, y = np.divmod(rows[:, None], self.basis.mean.shape[0])
        block_column, x = np.divmod(columns, self.basis.mean.shape[1])
        scores = self.scores[block_row, block_column].astype(np.float64)
        components = self.basis.components[: scores.shape[2], y, x]
        return self.basis.mean[y, x] + np.einsum("yxk,kyxc->yxc", scores, components)


def _add_up(
    mean: Array, components: Array, scores: Array, rows: slice, columns: slice, patch: Patch
) -> Array:
    """Return these rows and columns of the picture, from just the blocks that they touch."""
    blocks_y, inside_y, trim_y = _touched(rows, mean.shape[0], scores.shape[0])
    blocks_x, inside_x, trim_x = _touched(columns, mean.shape[1], scores.shape[1])
    mean, components = mean[inside_y, inside_x], components[:, inside_y, inside_x]
    scores = scores[blocks_y, blocks_x]
    down, across, k = scores.shape
    dtype: type = np.float64 if patch.exact else np.float32
    multiply = _multiply_on_this_thread if patch.on_screen and 0 < k <= 512 else np.matmul
    weights: Array = scores.reshape(down * across, k).astype(dtype, copy=False)
    blocks = np.empty((down * across, *mean.shape), dtype)
    # A few lines at a time, so that the copies of a large image's components stay in the cache.
    lines = max(1, _VALUES_AT_ONCE // (4 * max(k, 1) * mean[0].size)) if down * across == 1 else 0
    for start in range(0, len(mean), lines or len(mean)):
        some = slice(start, start + (lines or len(mean)))
        flat: Array = components[:, some].astype(dtype, copy=False).reshape(k, mean[some].size)
        multiply(weights, flat, blocks[:, some].reshape(down * across, -1))
    blocks += mean.astype(dtype, copy=False)
    return from_samples(blocks, down * mean.shape[0], across * mean.shape[1])[0, trim_y, trim_x]


def _multiply_on_this_thread(left: Array, right: Array, out: Array) -> None:
    """Multiply in pieces too small for OpenBLAS's threads, which a decomposition may hold long."""
    (rows, k), area = left.shape, max(1, _UNTHREADED_PRODUCT // len(right))
    width = min(right.shape[1], max(math.isqrt(area), area // rows))
    height = min(rows, area // width)
    even = rows // height * height
    stacked = left[:even].reshape(-1, height, k)
    for start in range(0, right.shape[1], width):
        part, target = right[:, start : start + width], out[:, start : start + width]
        np.matmul(stacked, part, out=target[:even].reshape(len(stacked), height, -1))
        np.matmul(left[even:], part, out=target[even:])


def _touched(span: slice, side: int, count: int) -> tuple[slice, slice, slice]:
    """Return the blocks that a span touches, the part of each to compute, and what to keep."""
    if count == 1:
        return slice(None), span, slice(None)
    first = span.start // side
    keep = slice(span.start - first * side, span.stop - first * side)
    return slice(first, blocks_in(span.stop, side)), slice(None), keep


def shrink(picture: Array, down: int, across: int) -> Array:
    """Average the known values of (h, w, c) over boxes of down × across pixels, as float32."""
    if down == across == 1:
        return picture
    with np.errstate(invalid="ignore", over="ignore"):
        means = _box_means(picture, down, across)
        if picture.dtype.kind != "f" or np.isfinite(means).all():
            return means
        known = np.isfinite(picture)
        sums = _box_means(np.where(known, picture, 0), down, across)
        return sums / _box_means(known, down, across)


def _box_means(picture: Array, down: int, across: int) -> Array:
    """Edges are repeated to fill the last boxes."""
    height, width, channels = picture.shape
    down, across = min(down, height), min(across, width)
    result = np.empty((blocks_in(height, down), blocks_in(width, across), channels), np.float32)
    lines = max(1, _VALUES_AT_ONCE // max(1, down * width * channels))
    for start in range(0, len(result), lines):
        part = picture[start * down : (start + lines) * down]
        if len(part) % down:
            part = np.pad(part, [(0, -len(part) % down), (0, 0), (0, 0)], "edge")
        sums = np.empty((len(part) // down, result.shape[1] * across, channels), np.float32)
        np.sum(part.reshape(len(sums), down, width, channels), 1, np.float32, sums[:, :width])
        sums[:, width:] = sums[:, width - 1 : width]
        np.divide(_sum_across(sums, across), down * across, out=result[start : start + lines])
    return result


def _sum_across(picture: Array, across: int) -> Array:
    height, _, channels = picture.shape
    if across == 1:
        return picture
    if channels > 8:
        return picture.reshape(height, -1, across, channels).sum(axis=2)
    # With few channels, a product is many times quicker than a sum along the middle axis.
    ones = np.tile(np.eye(channels, dtype=np.float32), (across, 1))
    sums = np.empty((picture.size // len(ones), channels), np.float32)
    _multiply_on_this_thread(picture.reshape(-1, len(ones)), ones, sums)
    return sums.reshape(height, -1, channels)


def sketch(raster: Raster, longest: int) -> Array:
    """Return evenly picked pixels, at most `longest` a side: cheap, whatever the size."""
    scale = min(1.0, longest / max(raster.size))
    counts = [max(1, round(length * scale)) for length in raster.size]
    rows, columns = (
        ((np.arange(count) + 0.5) * length / count).astype(np.intp)
        for count, length in zip(counts, raster.size, strict=True)
    )
    return raster.at(rows, columns)


def whole(raster: Raster, dtype: np.dtype[Any], progress: Progress = silent) -> Array:
    """Return the picture (h, w, c) at full size, as pixels of this type."""
    height, width = raster.size
    lines = max(1, _VALUES_AT_ONCE // width)
    strips = []
    for top in range(0, height, lines):
        progress(top / height)
        values = raster.values(Patch(1, top, min(top + lines, height), 0, width, exact=True))
        strips.append(values if values.dtype == dtype else round_for(values, dtype).astype(dtype))
    return np.concatenate(strips)
