"""Bias correction of the geometric fit, and adjusted least squares.

Noise σ puts a point σ²κ/2 outside an outline of curvature κ on average, however many points there
are (Chernov, "Circular and Linear Regression", 2010). That term is subtracted once it rivals the
standard error. Where the higher terms do too, the fit is made by adjusted least squares, which is
consistent (Kukush, Markovsky and Van Huffel, Comput. Stat. Data Anal. 47, 2004).
"""

import math
from dataclasses import replace

import numpy as np

from pcadesk.core.arrays import Array
from pcadesk.core.ellipse.diagnostics import is_autocorrelated
from pcadesk.core.ellipse.geometry import Ellipse, blocks
from pcadesk.core.ellipse.solution import Solution
from pcadesk.core.ellipse.uncertainty import (
    UNIT_CIRCLE,
    Uncertainty,
    conic_steps,
    sensitivity,
    stepped,
)

_NEGLIGIBLE = 0.25
"""A bias of this many standard errors leaves a 95% interval holding 94%."""
_DEGREE = 12
"""The highest power of p: 4 from the squared conic, and the rest from the weights."""
_P, _Q = (np.add.outer(powers, powers) for powers in ([2, 1, 0, 1, 0, 0], [0, 1, 2, 0, 1, 0]))
"""(6, 6): the powers of p and q in each product of two of a conic's terms."""


def without_bias(xy: Array, few: Array, solution: Solution) -> Solution:
    """Return the fit of the points (2, n), corrected by their sample `few` (2, m) if need be."""
    fit = solution.uncertainty
    better = _corrected(xy, few, fit) if fit and not solution.unbounded else None
    return replace(solution, ellipse=better.ellipse, uncertainty=better) if better else solution


def _corrected(xy: Array, few: Array, fit: Uncertainty) -> Uncertainty | None:
    ellipse, noise, count = fit.ellipse, fit.noise, xy.shape[1]
    a, b = ellipse.a, ellipse.b
    at_most = noise * a / b**2 * math.sqrt(count) / 2
    if at_most < _NEGLIGIBLE or fit.dof < 10 or noise > 0.3 * b:  # Or they follow no outline.
        return None
    cos, sin, distance = nearest = ellipse.project(few)
    if is_autocorrelated(nearest) or np.abs(distance).max() > 6 * noise:
        return None  # The distances come from another shape or from outliers, not from noise.
    speed2 = np.square(sin) + np.square(b / a * cos)
    bend = noise / a * b / a / (speed2 * np.sqrt(speed2))  # σκ
    moves = fit.response.T @ sensitivity(ellipse, cos, sin) * (count / len(bend))
    shift = bend / np.sqrt(4 + 4 * bend**2)  # It levels off at a tip sharper than the noise.
    bias, higher_terms = moves @ shift, moves @ (shift * np.minimum(bend, 1) ** 2)
    size = float(np.linalg.norm(bias))  # In standard errors.
    if 2 * np.linalg.norm(higher_terms) > _NEGLIGIBLE and (adjusted := _adjusted(xy, few, fit)):
        return adjusted
    share = min(max(size / _NEGLIGIBLE - 1, 0), 1)
    corrected = stepped(ellipse, conic_steps(ellipse, few) @ fit.response @ bias * -share * noise)
    return fit.about(corrected) if share and corrected else None


def _adjusted(xy: Array, few: Array, fit: Uncertainty) -> Uncertainty | None:
    """Solve for the ellipse and the noise variance by Newton's method; None if that fails.

    With the noise taken out of the moments, the true conic is orthogonal to each of its terms.
    """
    ellipse, variance, changes = fit.ellipse, fit.noise**2, fit.changes
    for _ in range(8):
        moments = sum(p @ q.T for p, q in (_powers(ellipse, block) for block in blocks(xy)))
        of_p, of_q = _denoising(ellipse, variance)
        near_p, near_q = _denoising(ellipse, 1.001 * variance)
        scatter, near = (of_p @ moments @ of_q.T)[_P, _Q], (near_p @ moments @ near_q.T)[_P, _Q]
        steps = conic_steps(ellipse, few) @ changes.T * ellipse.b  # Without a unit.
        terms = np.vstack([steps.T, UNIT_CIRCLE])
        slopes = np.column_stack([scatter @ steps, 1000 * (near - scatter) @ UNIT_CIRCLE])
        gain = -np.linalg.lstsq(terms @ slopes, terms, rcond=0)[0]
        *change, growth = gain @ scatter @ UNIT_CIRCLE

        p, q = _powers(ellipse, few)
        influence = gain[:-1] @ (UNIT_CIRCLE @ ((of_p @ p)[_P] * (of_q @ q)[_Q]))
        # The sandwich estimate of the covariance, as a square root.
        root = np.asarray(np.linalg.qr(influence.T, mode="r")).T * math.sqrt(xy.size / few.size)
        trial = stepped(ellipse, steps @ change)
        if trial is None or not -0.5 < growth < 1:
            return None
        if np.linalg.norm(np.linalg.lstsq(root, change)[0]) < 0.1:
            response = changes.T @ root * (ellipse.b / fit.noise)
            return replace(fit, ellipse=ellipse, response=response).about(trial)
        ellipse, variance = trial, variance * (1 + growth)
    return None


def _powers(ellipse: Ellipse, xy: Array) -> tuple[Array, Array]:
    """Return the powers (13, n) and (5, n) of p and q, the points in units of the semi-axes."""
    p, q = ellipse.local(xy) / [[ellipse.a], [ellipse.b]]
    return np.vander(p, _DEGREE + 1, increasing=True).T, np.vander(q, 5, increasing=True).T


def _denoising(ellipse: Ellipse, variance: float) -> tuple[Array, Array]:
    """Return the matrices that turn noisy powers into unbiased estimates of w·pʲ and qʲ, j < 5.

    These are Hermite polynomials. The weight w is the start of the series of 1 / (1 − e²p²), which
    makes the conic's squared value proportional to a squared distance.
    """
    hermite = np.zeros((2, _DEGREE + 1, _DEGREE + 1))
    hermite[:, 0, 0] = 1
    variances = variance / np.square([[ellipse.a], [ellipse.b]])
    for n in range(_DEGREE):
        hermite[:, n + 1] = np.roll(hermite[:, n], 1, axis=1) - n * variances * hermite[:, n - 1]
    weighted = sum(
        ellipse.eccentricity**n * hermite[0, n : n + 5] for n in range(0, _DEGREE - 3, 2)
    )
    return np.asarray(weighted), hermite[1, :5, :5]
