"""Points that have been checked, copied and centred, which is how every fit takes them."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from pcadesk.core.arrays import Array
from pcadesk.core.errors import InputError

SAMPLE = 4000
"""Larger sets are fitted on this many points first, and checked on this many."""
_LARGEST = 1e100
"""Coordinates up to this size, and spreads down to its reciprocal, can be squared safely."""


@dataclass(frozen=True, eq=False)
class Points:
    """Points with their principal axes. Fits work about the mean, where no digits are lost."""

    mean: Array
    """(2,)"""
    xy: Array
    """(2, n): the points less their mean."""
    deviations: Array
    """(2,): the standard deviation along each principal axis, largest first."""
    axes: Array
    """(2, 2): the principal axes as rows."""

    def __len__(self) -> int:
        return self.xy.shape[1]

    def scaled(self, factors: Array) -> "Points":
        """Return the points with x and y multiplied by the factors (2,)."""
        xy = self.xy * factors[:, None]
        return Points(self.mean * factors, xy, *_principal_axes(xy, _covariance(xy)))

    def whitened(self) -> Array:
        """Return the points (2, n) along the principal axes, in standard deviations."""
        return self.axes / self.deviations[:, None] @ self.xy


def checked_points(points: ArrayLike, needed: int, purpose: str = "A fit") -> Points:
    """Return a private copy of the points (n, 2), or raise `InputError`.

    `purpose` starts the message if there are fewer than `needed` distinct points.
    """
    given = _as_pairs(points)
    if (count := count_distinct(given, needed)) < needed:
        raise InputError(f"{purpose} needs at least {needed} distinct points, not {count}.")
    with np.errstate(all="ignore"):
        # Far from the origin, differences from one of the points are exact, but the mean is not.
        xy = np.subtract(given.T, given[0][:, None], dtype=np.float64, order="C")
        shift = xy.mean(axis=1)
        xy -= shift[:, None]
        covariance = _covariance(xy)
        mean = given[0].astype(np.float64) + shift
    if not _LARGEST**-2 < covariance.trace() < _LARGEST**2:
        raise InputError(_why_not_measurable(given))
    deviations, axes = _principal_axes(xy, covariance)
    rounding = np.finfo(given.dtype if given.dtype == np.float32 else np.float64).eps / 2
    length, width = deviations
    if width <= 1e-10 * length + rounding * (np.abs(mean).max() + length):
        raise InputError("The points all lie on one line, so no ellipse fits them.")
    return Points(mean, xy, deviations, axes)


def count_distinct(points: Array, enough: int) -> int:
    """Return how many of the points (n, 2) differ, counting no further than is enough."""
    if len(set(map(tuple, points[: 4 * enough].tolist()))) >= enough:
        return enough
    count = 0
    while len(points) and count < enough:
        points, count = points[(points != points[0]).any(axis=1)], count + 1
    return count


def distinct(xy: Array) -> Array:
    """Return the points (2, n) without repeats and in order: the same array if it has none."""
    x, y = xy
    keys = x * (math.e / (np.ptp(x) or 1)) + y / (np.ptp(y) or 1)  # Far quicker to sort than pairs.
    if np.diff(np.sort(keys)).all():
        return xy
    return xy.take(np.sort(np.unique(keys, return_index=True)[1]), axis=1)


def grid_step(xy: Array) -> float:
    """Return the step to which the points (2, n) are rounded, such as 1 for pixels, or 0."""
    gaps = [np.diff(np.unique(values)) for values in xy]
    if all(len(gap) > 3 and np.ptp((gap / gap.min() + 0.5) % 1) < 0.1 for gap in gaps):
        return math.sqrt(gaps[0].min() * gaps[1].min())
    return 0.0


def sample(xy: Array, count: int) -> Array:
    """Return up to `count` of the centred points (2, n)."""
    return xy.take(sample_indices(xy, count), axis=1)


def sample_indices(xy: Array, count: int) -> Array:
    """Choose up to `count` of the centred points (2, n), at even ranks of distance from the mean.

    The choice and its order stay the same when the points are shuffled, moved, turned or scaled.
    """
    order = np.argsort(np.einsum("in,in->n", xy, xy))
    if len(order) > count:
        order = order[(2 * np.arange(count) + 1) * len(order) // (2 * count)]
    return order


def _as_pairs(points: ArrayLike) -> Array:
    try:
        given = np.asarray(points)
        if given.dtype == object:
            given = given.astype(np.float64)
    except (TypeError, ValueError, OverflowError):
        raise InputError("The points must be pairs of numbers, of shape (n, 2).") from None
    if given.dtype.kind not in "biuf":
        raise InputError(f"The points must be real numbers, not of type {given.dtype}.")
    if given.size and (given.ndim != 2 or given.shape[1] != 2):
        raise InputError(f"The points must have shape (n, 2), not {given.shape}.")
    if hasattr(points, "mask") and np.any(points.mask):
        raise InputError("Some of the points are masked; pass only those that have values.")
    return given.reshape(-1, 2)


def _why_not_measurable(given: Array) -> str:
    finite = np.isfinite(given).all(axis=1)
    if finite.all():
        return f"The points must spread over more than {1 / _LARGEST:g} and less than {_LARGEST:g}."
    first = int(finite.argmin())
    x, y = given[first].tolist()
    return f"Point {first + 1} is ({x:g}, {y:g}), but coordinates must be finite numbers."


def _covariance(xy: Array) -> Array:
    """Return XᵀX / N (2, 2). Not N − 1: only then is the spread exactly a / √2 on an outline."""
    xx, xy_, yy = (np.einsum("n,n", xy[i], xy[j]) for i, j in ((0, 0), (0, 1), (1, 1)))
    return np.array([[xx, xy_], [xy_, yy]]) / xy.shape[1]


def _principal_axes(xy: Array, covariance: Array) -> tuple[Array, Array]:
    variance, vectors = np.linalg.eigh(covariance)
    x, y = vectors[:, 1] if vectors[1, 1] >= 0 else -vectors[:, 1]
    axes = np.array([[x, y], [-y, x]])
    if variance[0] < 1e-4 * variance[1]:
        # XᵀX loses the width of a thin set to rounding, so that is measured directly.
        variance[0] = np.mean(np.square(x * xy[1] - y * xy[0]))
    return np.sqrt(variance[::-1]), axes
