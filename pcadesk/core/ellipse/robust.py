"""Robust fit of an ellipse among outliers, by least median of squares and then reweighting.

Rousseeuw, "Least Median of Squares Regression", JASA 79 (1984). Over half of the points must lie on
the ellipse. The inliers are those within the fit's prediction interval, so there is no threshold.
"""

import math
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np

from pcadesk.core.arrays import Array
from pcadesk.core.ellipse.bias import without_bias
from pcadesk.core.ellipse.closed_form import fit_direct, monomials
from pcadesk.core.ellipse.geometry import Ellipse, blocks, conic_ellipse
from pcadesk.core.ellipse.orthogonal_distance import (
    LARGEST,
    fit_nearest,
    gauss_newton,
    in_likelier_units,
    without_copies,
)
from pcadesk.core.ellipse.points import SAMPLE, Points, checked_points, distinct, grid_step, sample
from pcadesk.core.ellipse.solution import FitOptions, Solution
from pcadesk.core.ellipse.uncertainty import Uncertainty, sensitivity, t_quantile
from pcadesk.core.errors import InputError

_TRIALS = 800
"""If half of the points are outliers, about 25 of these draw five inliers."""
_STARTS = 2
"""How many of the best trials are refined."""
_SUBSAMPLE = 300
"""How many points the trials are drawn from and judged on."""


def fit_robust(points: Points, _: FitOptions) -> Solution:
    return in_likelier_units(_fit, points)


def _fit(points: Points) -> Solution:
    """Find the ellipse on a subsample, then take in every point that agrees."""
    few = sample(points.xy, SAMPLE)
    subsample = distinct(sample(few, _SUBSAMPLE))  # A repeat agrees with any trial that drew it.
    area = 16 * points.deviations.prod()  # Of a box around the points, where outliers may fall.
    step = grid_step(few)
    best = _search(subsample, area, step)
    if best is None or _is_two_sides(subsample, best):
        return fit_nearest(points)
    if _is_cluster(best) and best.inliers is not None:
        # Most points may lie in one place, as where a sensor rested, and the rest on the outline.
        rest = _search(subsample[:, ~best.inliers], area, step)
        best = rest if rest and not _is_cluster(rest) else best
    if len(points) > SAMPLE:
        best = _refit(few, best, step)
    xy = without_copies(points.xy, best)
    best = _refit(xy, best, step, rounds=2 if len(points) > SAMPLE else 20)
    inliers = best.inliers if xy is points.xy else _agreeing(points.xy, best, step)
    kept = xy[:, best.inliers]
    best = without_bias(kept, sample(kept, SAMPLE), best)
    # Choosing the inliers adds to the errors: in simulations, a tenth when 30% are outliers.
    errors, widening = best.uncertainty, 1 + (1 - kept.size / xy.size) / 3
    errors = errors and replace(errors, response=widening * errors.response)
    return replace(best, uncertainty=errors, inliers=inliers)


def _search(xy: Array, area: float, step: float) -> Solution | None:
    """Return the likeliest fit of the points (2, n), which are rounded to `step`."""
    starts = _least_median(xy) if xy.shape[1] > 6 else []
    if not starts:
        return None
    evidence = partial(_evidence, area=area, step=step)
    best = max((_refit(xy, _fit_majority(xy, start), step) for start in starts), key=evidence)
    # A majority that fits well by chance shuts out good points. So try a wider limit too, and
    # all of the points unless many are far off.
    near = _agreeing(xy, best, step, widening=4)
    for chosen in (near, ...) if 0 < np.count_nonzero(~near) < 5 else (near,):
        with suppress(InputError):
            more = checked_points(xy.T[chosen], 6)
            start = gauss_newton(more.xy, fit_direct(more)).moved(more.mean)
            best = max(best, _refit(xy, start, step), key=evidence)
    return best


def _is_two_sides(xy: Array, solution: Solution) -> bool:
    """Say whether the inliers reach neither end, as when a rod's straight sides alone agree."""
    cos, sin, _ = solution.ellipse.project(xy[:, solution.inliers])
    return bool((solution.unbounded or np.abs(cos).max() < 0.8) and 0.2 < np.mean(sin > 0) < 0.8)


def _is_cluster(solution: Solution) -> bool:
    assert solution.uncertainty
    return solution.uncertainty.noise > 0.2 * solution.ellipse.b


def _majority(count: int) -> int:
    """Return how many points must agree. Any five do, so it is those and half of the others."""
    return (count + 6) // 2


def _least_median(xy: Array) -> list[Ellipse]:
    """Return the few ellipses through five of the points (2, n) that have a majority nearest."""
    count = xy.shape[1]
    center = np.median(xy, axis=1)
    scale = np.median(np.hypot(*(xy - center[:, None])))
    terms = monomials((xy - center[:, None]) / scale)
    draws = np.random.default_rng(0).integers(count - np.arange(5), size=(_TRIALS, 5))
    for drawn in range(3, -1, -1):  # Each later draw skips the points that were drawn before it.
        draws[:, drawn + 1 :] += draws[:, drawn + 1 :] >= draws[:, [drawn]]
    # An ellipse's conic can be scaled so that A + C = 1, which is the sixth equation.
    equations = np.insert(terms.T[draws], 5, (1, 0, 1, 0, 0, 0), axis=1)
    conics = np.linalg.solve(equations[np.linalg.det(equations) != 0], np.eye(6)[5])
    conics = conics[4 * conics[:, 0] * conics[:, 2] > conics[:, 1] ** 2]

    # Sampson's distance: the conic's value over the length of its gradient.
    slope_p = conics[:, [0, 1, 3]] * (2, 1, 1) @ terms[3:]
    slope_q = conics[:, [1, 2, 4]] * (1, 2, 1) @ terms[3:]
    with np.errstate(divide="ignore", invalid="ignore"):
        squares = np.square(conics @ terms) / (slope_p**2 + slope_q**2)
    rank = _majority(count) - 1
    order = np.argsort(np.partition(squares, rank)[:, rank])
    ellipses = (conic_ellipse(conics[trial], center, scale * np.eye(2)) for trial in order)
    return list(islice((e for e in ellipses if e and e.a < LARGEST * xy.std()), _STARTS))


def _fit_majority(xy: Array, start: Ellipse) -> Solution:
    nearest = np.argsort(np.abs(start.project(xy).distance))[: _majority(xy.shape[1])]
    return gauss_newton(xy[:, nearest], start)


def _refit(xy: Array, solution: Solution, step: float, rounds: int = 20) -> Solution:
    """Choose the inliers among the points (2, n) and fit them, in turn, until nothing changes."""
    inliers = None
    for _ in range(rounds):
        agreeing = _agreeing(xy, solution, step)
        if inliers is not None and np.array_equal(agreeing, inliers):
            break
        inliers = agreeing
        solution = gauss_newton(xy.compress(inliers, axis=1), solution.ellipse)
    return replace(solution, inliers=inliers)


def _agreeing(xy: Array, solution: Solution, step: float, widening: float = 1) -> Array:
    """Return which points (n,) lie within the fit's prediction interval."""
    ellipse, fit = solution.ellipse, solution.uncertainty
    assert fit  # Every fit here has over five points.
    noise = _noise(fit, step)
    scores = []
    for block in blocks(xy):
        cos, sin, distance = ellipse.project(block)
        error = fit.error_of(sensitivity(ellipse, cos, sin))
        # Where the fit is loose, it is no reason to take in points from far and wide.
        scores.append(np.abs(distance) / np.sqrt(noise**2 + np.minimum(error, 3 * noise) ** 2))
    score = np.concatenate(scores)
    # One good point may be lost for a hundred outliers, so clean points get a wide interval.
    outliers = np.count_nonzero(score > t_quantile(fit.dof, 0.001))
    limit = widening * t_quantile(fit.dof, 0.01 * (outliers + 1) / len(score))
    agreeing = score <= limit
    return agreeing if np.count_nonzero(agreeing) > 5 else score <= np.partition(score, 5)[5]


def _noise(fit: Uncertainty, step: float) -> float:
    """Return the noise, which is at least that of rounding: rows of pixels can agree exactly."""
    return max(fit.noise, step / math.sqrt(12), 1e-9 * fit.ellipse.b)


def _evidence(solution: Solution, area: float, step: float) -> float:
    """Return the log-likelihood of inliers among evenly spread outliers, against no inliers."""
    assert solution.uncertainty and solution.inliers is not None
    noise = _noise(solution.uncertainty, step)
    band = solution.ellipse.perimeter * noise * math.sqrt(2 * math.pi * math.e)
    count, kept = len(solution.inliers), np.count_nonzero(solution.inliers)
    labelling = sum(part * math.log(part / count) for part in (kept, count - kept) if part)
    return solution.uncertainty.dof * math.log(area / band) + labelling
