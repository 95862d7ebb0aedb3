"""The fits of least orthogonal distance, by the Gauss–Newton method."""

import math
from dataclasses import dataclass, replace

import numpy as np

from pcadesk.core.arrays import Array
from pcadesk.core.ellipse.algebraic import algebraic_circle, fit_direct
from pcadesk.core.ellipse.geometry import Ellipse, blocks, conic_ellipse
from pcadesk.core.ellipse.points import Points, sample
from pcadesk.core.ellipse.uncertainty import ANY_ELLIPSE, CIRCLES_ONLY, Uncertainty, sensitivity

SAMPLE = 4000
"""Larger sets are fitted on this many points first, which leaves few passes over all of them."""
_TRIES = 300
_TRIES_ON_LARGE_SETS = 6
_RUNAWAY = 40
"""A fit that is heading for a parabola stops short of this many times the points' spread."""
_UNIT_CIRCLE = np.array([1.0, 0, 1, 0, 0, -1])
"""The conic of any ellipse, in units of its own semi-axes."""


@dataclass(frozen=True, eq=False)
class Solution:
    """What a method finds, about the points' mean."""

    ellipse: Ellipse
    uncertainty: Uncertainty | None = None
    inliers: Array | None = None
    """(n,) booleans, or None for all."""
    outliers: Array | None = None
    """(2, m): the other points."""
    unbounded: bool = False
    """Whether ever larger ellipses would fit ever better."""

    def moved(self, shift: Array) -> "Solution":
        ellipse = self.ellipse.moved(shift)
        uncertainty = self.uncertainty and replace(self.uncertainty, ellipse=ellipse)
        return replace(self, ellipse=ellipse, uncertainty=uncertainty)


def fit_geometric(points: Points) -> Solution:
    return _fit(points, [fit_direct(points), algebraic_circle(points)], ANY_ELLIPSE)


def fit_circle(points: Points) -> Solution:
    return _fit(points, [algebraic_circle(points)], CIRCLES_ONLY)


def _fit(points: Points, starts: list[Ellipse], changes: Array) -> Solution:
    few = sample(points.xy, SAMPLE) if len(points) > SAMPLE else points.xy
    start = min(starts, key=lambda ellipse: np.square(ellipse.project(few).distance).sum())
    solution = gauss_newton(few, start, changes)
    return solution if few is points.xy else gauss_newton(points.xy, solution.ellipse, changes)


def gauss_newton(xy: Array, ellipse: Ellipse, changes: Array = ANY_ELLIPSE) -> Solution:
    """Return the nearest minimum of the squared distances of the points (2, n)."""
    count, free = xy.shape[1], len(changes)
    few = xy[:, :: 1 + count // SAMPLE]
    largest = max(_RUNAWAY * math.sqrt(few.var(axis=1).sum()), 2 * ellipse.a)
    inverse, gain, cost = _linearise(xy, ellipse, changes)
    share, unbounded = 1.0, False
    for _ in range(_TRIES if count <= SAMPLE else _TRIES_ON_LARGE_SETS):
        rounding = count * (1e-15 * ellipse.a) ** 2
        if share * (gain @ gain) <= 1e-14 * cost + rounding:
            break
        step = _conic_step(ellipse, changes.T @ inverse @ gain, few)
        unbounded = free == len(ANY_ELLIPSE) and _stepped(ellipse, step) is None
        if unbounded and ellipse.a > largest / 4:
            break
        trial = _stepped(ellipse, share * step)
        if trial and (trial.a < largest or not unbounded):
            after = _linearise(xy, trial, changes)
            if after[2] < cost:
                ellipse, (inverse, gain, cost), share = trial, after, min(2 * share, 1)
                continue
        share /= 2
    if count <= free:
        return Solution(ellipse, unbounded=unbounded)
    noise = math.sqrt(cost / (count - free))
    uncertainty = Uncertainty(
        ellipse, changes.T @ inverse, noise, count - free, changes is CIRCLES_ONLY
    )
    return Solution(ellipse, uncertainty, unbounded=unbounded)


def _linearise(xy: Array, ellipse: Ellipse, changes: Array) -> tuple[Array, Array, float]:
    """Return R⁻¹ (p, p), Qᵀd (p,) and dᵀd, for the distances d and their Jacobian QR (n, p).

    The Gauss–Newton step is R⁻¹Qᵀd. JᵀJ would be quicker, but is singular on a short arc.
    """
    free = len(changes)
    triangle = np.zeros((free + 1, free + 1))
    for block in blocks(xy):
        cos, sin, distance = ellipse.project(block)
        rows = np.vstack([changes @ sensitivity(ellipse, cos, sin), distance])
        triangle = np.asarray(np.linalg.qr(np.hstack([triangle.T, rows]).T, mode="r"))
    left, strength, right = np.linalg.svd(triangle[:free, :free])
    # A change that the points cannot feel gets a huge error, not an infinite one.
    inverse = right.T / np.maximum(strength, 1e-15 * strength[0]) @ left.T
    return inverse, triangle[:free, free], float(triangle[:, free] @ triangle[:, free])


def _conic_step(ellipse: Ellipse, change: Array, xy: Array) -> Array:
    """Return what the five changes add to the coefficients (6,) of the ellipse's own conic.

    On an arc, the ellipses that fit about equally well lie on a straight line in the coefficients.
    In centre and axes they lie on a curve, which would take hundreds of steps to follow.
    """
    a, b = ellipse.a, ellipse.b
    du, dv, da, db, shear = change / (a, b, a, b, b)
    step = -2 * np.array([da, shear, db, du, dv, 0])
    # A conic's value stands for a distance only while its slope at the points stays the same. So a
    # multiple of the conic itself, which moves nothing, is added to keep that slope.
    p, q = ellipse.local(xy) / [[a], [b]]
    weight = (b / a) ** 2
    slope = weight * p @ p + q @ q
    added = weight * p @ (2 * da * p + shear * q + du) + q @ (shear * p + 2 * db * q + dv)
    return step + added / slope * _UNIT_CIRCLE


def _stepped(ellipse: Ellipse, step: Array) -> Ellipse | None:
    """Return the ellipse after a step in its conic, or None if that takes it past a parabola."""
    stretch = ellipse.axes.T * (ellipse.a, ellipse.b)
    return conic_ellipse(_UNIT_CIRCLE + step, np.array(ellipse.center), stretch)
