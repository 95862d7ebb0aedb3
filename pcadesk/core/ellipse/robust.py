"""The fit that finds an ellipse among stray points, as long as it has over half of them."""

import math
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np

from pcadesk.core.arrays import Array
from pcadesk.core.ellipse.algebraic import monomials
from pcadesk.core.ellipse.geometric import SAMPLE, Solution, fit_geometric, gauss_newton
from pcadesk.core.ellipse.geometry import Ellipse, blocks, conic_ellipse
from pcadesk.core.ellipse.points import Points, checked_points, sample
from pcadesk.core.ellipse.uncertainty import sensitivity, t_quantile
from pcadesk.core.errors import InputError

_TRIALS = 800
"""With half of the points astray, about 25 of these draw five good ones."""
_STARTS = 2
"""How many of the best trials are followed up."""
_SUBSAMPLE = 300
"""How many points the trials are drawn from and judged on."""


def fit_robust(points: Points) -> Solution:
    """Find the ellipse on a few of the points, then take in every point that agrees."""
    few = sample(points.xy, SAMPLE)
    subsample = _distinct(sample(few, _SUBSAMPLE))
    area = 16 * points.spread.prod()  # Of a box around the points, over which strays may fall.
    best = _search(subsample, area)
    if best is None:
        return fit_geometric(points)
    if _is_clump(best) and best.outliers is not None:
        # Most points may lie in one place, as where a sensor rested, and the rest on the outline.
        rest = _search(best.outliers, area)
        best = rest if rest and not _is_clump(rest) else best
    if len(points) > SAMPLE:
        return _settle(points.xy, _settle(few, best), rounds=2)
    return _settle(points.xy, best)


def _search(subsample: Array, area: float) -> Solution | None:
    """Return the likeliest fit of the points (2, n), from Rousseeuw's least median of squares."""
    starts = _least_median(subsample) if subsample.shape[1] > 6 else []
    if not starts:
        return None
    evidence = partial(_evidence, area=area)
    best = max(
        (_settle(subsample, _fit_majority(subsample, start)) for start in starts), key=evidence
    )
    # A majority that fits well by chance shuts out good points. A wider net finds that out.
    with suppress(InputError):
        caught = checked_points(
            subsample.T[_agreeing(subsample, best, widening=4)], 6, "The robust fit"
        )
        best = max(best, _settle(subsample, fit_geometric(caught).moved(caught.mean)), key=evidence)
    return best


def _is_clump(solution: Solution) -> bool:
    assert solution.uncertainty
    return solution.uncertainty.noise > 0.2 * solution.ellipse.b


def _majority(count: int) -> int:
    """Return how many points must agree. Any five do, so it is those and half of the others."""
    return (count + 6) // 2


def _distinct(xy: Array) -> Array:
    """Drop repeats, which agree with any trial that drew them, and keep the order."""
    return xy[:, np.sort(np.unique(xy[0] + 1j * xy[1], return_index=True)[1])]


def _least_median(xy: Array) -> list[Ellipse]:
    """Return the few ellipses through five of the points (2, n) that have a majority nearest."""
    count = xy.shape[1]
    center = np.median(xy, axis=1)
    scale = np.median(np.hypot(*(xy - center[:, None])))
    terms = monomials((xy - center[:, None]) / scale)
    draws = np.random.default_rng(0).integers(count - np.arange(5), size=(_TRIALS, 5))
    for drawn in range(3, -1, -1):  # Each later draw skips the points that were drawn before it.
        draws[:, drawn + 1 :] += draws[:, drawn + 1 :] >= draws[:, [drawn]]
    conics = _conics_through(terms[3:].T[draws.T])
    conics = conics[4 * conics[:, 0] * conics[:, 2] > conics[:, 1] ** 2]

    # Sampson's distance: the conic's value over the length of its gradient.
    slope_p = conics[:, [0, 1, 3]] * (2, 1, 1) @ terms[3:]
    slope_q = conics[:, [1, 2, 4]] * (1, 2, 1) @ terms[3:]
    with np.errstate(divide="ignore", invalid="ignore"):
        squares = np.square(conics @ terms) / (slope_p**2 + slope_q**2)
    rank = _majority(count) - 1
    order = np.argsort(np.partition(squares, rank)[:, rank])
    ellipses = (conic_ellipse(conics[trial], center, scale * np.eye(2)) for trial in order)
    return list(islice(filter(None, ellipses), _STARTS))


def _conics_through(five: Array) -> Array:
    """Return the conics (m, 6) through m sets of five points (5, m, 3), each (p, q, 1).

    Two pairs of lines pass through the first four points. One blend of them meets the fifth.
    """
    first, second = (
        np.einsum("mi,mj->mij", np.cross(five[0], five[i]), np.cross(five[j], five[3]))
        for i, j in ((1, 2), (2, 1))
    )
    at_first, at_second = (
        np.einsum("mi,mij,mj->m", five[4], pair, five[4])[:, None, None] for pair in (first, second)
    )
    form = at_second * first - at_first * second
    form = form + form.transpose(0, 2, 1)
    return form[:, [0, 0, 1, 0, 1, 2], [0, 1, 1, 2, 2, 2]] * (1, 2, 1, 2, 2, 1)


def _fit_majority(xy: Array, start: Ellipse) -> Solution:
    nearest = np.argsort(np.abs(start.project(xy).distance))[: _majority(xy.shape[1])]
    return gauss_newton(xy[:, nearest], start)


def _settle(xy: Array, solution: Solution, rounds: int = 20) -> Solution:
    """Choose the inliers among the points (2, n) and fit them, in turn, until nothing changes."""
    inliers = None
    for _ in range(rounds):
        agreeing = _agreeing(xy, solution)
        if inliers is not None and np.array_equal(agreeing, inliers):
            break
        inliers = agreeing
        solution = gauss_newton(xy.compress(inliers, axis=1), solution.ellipse)
    assert inliers is not None
    return replace(solution, inliers=inliers, outliers=xy.compress(~inliers, axis=1))


def _agreeing(xy: Array, solution: Solution, widening: float = 1) -> Array:
    """Return which points (n,) lie within the fit's prediction interval."""
    ellipse, fit = solution.ellipse, solution.uncertainty
    assert fit  # Every fit here has over five points.
    noise = max(fit.noise, 1e-9 * ellipse.b)  # Rounding makes no strays.
    scores = []
    for block in blocks(xy):
        cos, sin, distance = ellipse.project(block)
        error = fit.error_of(sensitivity(ellipse, cos, sin))
        # Where the fit is loose, it is no reason to take in points from far and wide.
        scores.append(np.abs(distance) / np.sqrt(noise**2 + np.minimum(error, 3 * noise) ** 2))
    score = np.concatenate(scores)
    # One good point may be lost for a hundred strays, so clean points get a wide interval.
    strays = np.count_nonzero(score > t_quantile(fit.dof, 0.001))
    limit = widening * t_quantile(fit.dof, 0.01 * (strays + 1) / len(score))
    agreeing = score <= limit
    return agreeing if np.count_nonzero(agreeing) > 5 else score <= np.partition(score, 5)[5]


def _evidence(solution: Solution, area: float) -> float:
    """Return the log-likelihood of noisy inliers and evenly spread strays, against strays alone."""
    assert solution.uncertainty and solution.inliers is not None
    noise = max(solution.uncertainty.noise, 1e-9 * solution.ellipse.b)
    band = solution.ellipse.perimeter * noise * math.sqrt(2 * math.pi * math.e)
    count, kept = len(solution.inliers), np.count_nonzero(solution.inliers)
    sorting = sum(part * math.log(part / count) for part in (kept, count - kept) if part)
    return solution.uncertainty.dof * math.log(area / band) + sorting
