"""Orthogonal distance regression of an ellipse or a circle, by the Gauss–Newton method.

Gander, Golub and Strebel, "Least-Squares Fitting of Circles and Ellipses", BIT 34 (1994). The steps
are taken in the coefficients of the conic, from an algebraic fit.
"""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from pcadesk.core.arrays import Array
from pcadesk.core.ellipse.bias import without_bias
from pcadesk.core.ellipse.closed_form import algebraic_circle, fit_direct
from pcadesk.core.ellipse.diagnostics import is_autocorrelated
from pcadesk.core.ellipse.geometry import Ellipse, blocks, normals
from pcadesk.core.ellipse.points import SAMPLE, Points, distinct, grid_step, sample
from pcadesk.core.ellipse.solution import FitOptions, Solution
from pcadesk.core.ellipse.uncertainty import (
    ANY_ELLIPSE,
    CIRCLES_ONLY,
    SAME_UNITS,
    Uncertainty,
    conic_steps,
    sensitivity,
    stepped,
)

LARGEST = 40
"""A fit that is heading for a parabola stops short of this many times the points' spread."""


def fit_geometric(points: Points, _: FitOptions | None = None) -> Solution:
    return in_likelier_units(fit_nearest, points)


def fit_nearest(points: Points) -> Solution:
    """Return the geometric fit in the points' own units."""
    return _fit(points, fit_direct(points), ANY_ELLIPSE)


def fit_circle(points: Points, _: FitOptions) -> Solution:
    return _fit(points, algebraic_circle(points), CIRCLES_ONLY)


def _fit(points: Points, start: Ellipse, changes: Array) -> Solution:
    few = sample(points.xy, SAMPLE) if len(points) > SAMPLE else points.xy
    if start.radii(few).std() > 0.05:  # On a short, noisy arc a circle is the better start.
        starts = start, algebraic_circle(points)
        start = min(starts, key=lambda ellipse: np.square(ellipse.project(few).distance).sum())
    solution = gauss_newton(few, start, changes)
    xy = without_copies(points.xy, solution)
    if xy is not few:
        solution = gauss_newton(xy, solution.ellipse, changes)
    return without_bias(xy, few if xy is points.xy else sample(xy, SAMPLE), solution)


def without_copies(xy: Array, solution: Solution) -> Array:
    """Return the points (2, n) without repeats, unless these are separate measurements.

    A point that was entered twice adds no information. But rounded readings do repeat by chance,
    once they fill much of the grid's cells along the outline.
    """
    once = distinct(xy)
    if once is xy or solution.uncertainty is None:
        return once
    count, noise, step = once.shape[1], solution.uncertainty.noise, grid_step(once)
    length = min(solution.ellipse.perimeter, 2 * math.pi * math.sqrt(xy.var(axis=1).sum()))
    filled = count * step**2 / (3.5 * noise * length) if noise > 0.35 * step else 0
    return xy if (xy.shape[1] - count) * (1 - filled) < 2 * count * filled else once


def in_likelier_units(solve: Callable[[Points], Solution], points: Points) -> Solution:
    """Fit in the points' own units, or with x and y scaled to equal noise if that is likelier.

    Where x and y are different quantities, each has noise in its own unit, and a plain distance
    means nothing. The more their spreads differ, the less evidence it takes to scale them.
    """
    units = np.sqrt(points.deviations**2 @ points.axes**2)
    ratio = units.max() / units.min()
    if ratio < 3:
        return solve(points)
    few = points if len(points) <= SAMPLE else replace(points, xy=sample(points.xy, SAMPLE))
    scaled = solve(few.scaled(1 / units))
    if ratio < 100:
        plain = solve(few)
        evidence = _log_likelihood(few, scaled, units) - _log_likelihood(few, plain, SAME_UNITS)
        if evidence < 3 * math.log2(12 / ratio):
            return plain if few is points else solve(points)
    units = units * _noise_along_axes(few.xy / units[:, None], scaled)
    return replace(solve(points.scaled(1 / units)).scaled(units), units=units)


def _noise_along_axes(xy: Array, solution: Solution) -> Array:
    """Return the noise (2,) of x and of y against their mean, as far as the points (2, n) show it.

    The squared distances are regressed on the direction of the normal. The slope is shrunk by its
    own error, so that it counts only where it stands out from chance.
    """
    kept = xy if solution.inliers is None else xy[:, solution.inliers]
    distance, (along_x, along_y) = _offsets(kept, solution.ellipse)
    squares, direction = distance**2, along_x**2 - along_y**2
    if len(distance) < 10 or squares.mean() < 1e-18 or direction.std() < 0.1:
        return SAME_UNITS
    if is_autocorrelated(solution.ellipse.project(kept)):  # That is another shape, not noise.
        return SAME_UNITS
    slope, level = np.polyfit(direction, squares, 1)
    slope, variance = slope / max(level, abs(slope)), 2 / (len(squares) * direction.var())
    slope *= max(1 - variance / (slope**2 or 1), 0)
    return np.sqrt(np.maximum([1 + slope, 1 - slope], 0.03))


def _offsets(xy: Array, ellipse: Ellipse) -> tuple[Array, Array]:
    """Return the distances (n,) of the points (2, n), and the outward normals (2, n) there."""
    cos, sin, distance = ellipse.project(xy)
    return distance, ellipse.axes.T @ normals(ellipse.a, ellipse.b, cos, sin)


def _log_likelihood(points: Points, solution: Solution, units: Array) -> float:
    """Return how likely the points' distances are, given a fit that was made in these units."""
    ellipse, errors = solution.ellipse, solution.uncertainty
    distance, outwards = _offsets(points.xy / units[:, None], ellipse)
    noise = max(errors.noise if errors else 0, 1e-9 * ellipse.b)
    deviation = noise / np.hypot(*(outwards / units[:, None]))  # In the points' own units.
    as_inlier = -np.log(deviation) - (distance / noise) ** 2 / 2
    return float(np.maximum(as_inlier, -math.log(20 * points.deviations[1])).sum())


def gauss_newton(
    xy: Array, ellipse: Ellipse, changes: Array = ANY_ELLIPSE, tolerance: float = 1e-11
) -> Solution:
    """Return the nearest minimum of the squared distances of the points (2, n)."""
    count, free = xy.shape[1], len(changes)
    few = xy[:, :: 1 + count // SAMPLE]
    limit = LARGEST * math.sqrt(few.var(axis=1).sum())
    largest = max(limit, 2 * ellipse.a)
    # A large set starts from the fit of a sample, and stops far inside its standard errors.
    tries, tolerance = (300, tolerance) if count <= SAMPLE else (12, 0.1 / count)
    inverse, gain, cost = _linearise(xy, ellipse, changes)
    share, unbounded, last = 1.0, False, None
    for _ in range(tries):
        step = conic_steps(ellipse, few) @ (changes.T @ inverse @ gain)
        trial = stepped(ellipse, step)
        if share * (gain @ gain) <= tolerance * cost + count * (1e-15 * ellipse.a) ** 2:
            last = trial if share == 1 else None  # This step is too small to need checking.
            break
        unbounded = changes is ANY_ELLIPSE and trial is None
        if unbounded and ellipse.a > largest / 4:
            break
        trial = trial if share == 1 else stepped(ellipse, share * step)
        if trial and (trial.a < largest or not unbounded):
            after = _linearise(xy, trial, changes)
            if after[2] < cost:
                ellipse, (inverse, gain, cost), share = trial, after, min(2 * share, 1)
                continue
        share /= 2
    unbounded |= changes is ANY_ELLIPSE and ellipse.a > limit
    if count <= free:
        return Solution(last or ellipse, unbounded=unbounded)
    noise = math.sqrt(cost / (count - free))
    errors = Uncertainty(ellipse, changes.T @ inverse, noise, count - free, few)
    return Solution(last or ellipse, errors.about(last) if last else errors, unbounded=unbounded)


def _linearise(xy: Array, ellipse: Ellipse, changes: Array) -> tuple[Array, Array, float]:
    """Return R⁻¹ (p, p), Qᵀd (p,) and dᵀd, for the distances d and their Jacobian QR (n, p).

    The Gauss–Newton step is R⁻¹Qᵀd. JᵀJ would be quicker, but is singular on a short arc.
    """
    free = len(changes)
    triangle = np.zeros((free + 1, free + 1))
    for block in blocks(xy):
        cos, sin, distance = ellipse.project(block)
        rows = np.concatenate([changes @ sensitivity(ellipse, cos, sin), distance[None]])
        triangle = np.asarray(np.linalg.qr(np.concatenate([triangle.T, rows], 1).T, mode="r"))
    left, strength, right = np.linalg.svd(triangle[:free, :free])
    # A change that moves no point gets a huge error, not an infinite one.
    inverse = right.T / np.maximum(strength, 1e-15 * strength[0]) @ left.T
    return inverse, triangle[:free, free], float(triangle[:, free] @ triangle[:, free])
