"""Many ellipses at once, so that a numpy call serves all the objects of a picture.

A place is the complex number x + iy. An ellipse is a row (c, p, q) of complex numbers, with the
outline c + p·exp(it) + q·exp(−it). Here p is real, and the semi-axes are p ± |q|.

The fit is weighted algebraic least squares, made robust by trying parts of the outline and then
reweighting with Tukey's biweight of Sampson's distance.
"""

import cmath
import math
from functools import cache

import numpy as np

from pcadesk.core.arrays import Array
from pcadesk.core.ellipse import Ellipse

CIRCLE = 1e6
"""A `roundness` that allows only circles."""
_DISC = np.sqrt((np.arange(48) + 0.5) / 48) * np.exp(2.39996j * np.arange(48))
"""Places that fill the unit disc evenly."""


def as_row(ellipse: Ellipse) -> Array:
    stretch = cmath.rect((ellipse.a - ellipse.b) / 2, 2 * ellipse.angle)
    return np.array([complex(*ellipse.center), (ellipse.a + ellipse.b) / 2, stretch])


def as_ellipse(row: Array) -> Ellipse:
    center, p, q = row.tolist()
    a, b = p.real + abs(q), p.real - abs(q)
    return Ellipse((center.real, center.imag), a, b, cmath.phase(q) / 2 % math.pi)


def circles(centers: Array, radius: float) -> Array:
    return np.column_stack([centers, np.full(len(centers), radius), np.zeros(len(centers))])


def semi_axes(ellipses: Array) -> tuple[Array, Array]:
    mean, half_difference = ellipses[..., 1].real, np.abs(ellipses[..., 2])
    return mean + half_difference, mean - half_difference


def radius(ellipses: Array) -> Array:
    """Return the radii of the circles of equal area."""
    return np.sqrt(np.multiply(*semi_axes(ellipses)))


def turns(count: int) -> Array:
    """Return exp(it) for evenly spaced t."""
    return np.exp(2j * np.pi * np.arange(count) / count)


def outline(ellipses: Array, turn: Array) -> tuple[Array, Array]:
    """Return the places (n, k) at exp(it), and the outward normals, of length |dz/dt|."""
    center, p, q = ellipses.T[..., None]
    forward, backward = p * turn, q * turn.conj()
    return center + forward + backward, forward - backward


def reach(ellipses: Array, places: Array) -> Array:
    """Return how far out places (n, k) lie: 0 at the centre and 1 on the outline."""
    center, p, q = ellipses.T[..., None]
    z = places - center
    return np.abs(p * z - q * z.conj()) / (p.real**2 - np.abs(q) ** 2)


def overlap(ellipse: Array, others: Array, nested: bool) -> Array:
    """Return the area shared with each of the others, over the larger (nested) or smaller area."""
    inside = (reach(ellipse[None], outline(others, _DISC)[0]) < 1).mean(axis=1)
    ratio = (radius(others) / radius(ellipse)) ** 2
    return inside * (np.minimum if nested else np.maximum)(ratio, 1)


def distinct(ellipses: Array, merit: Array, nested: bool = False, most: float = 0.6) -> Array:
    """Return the ellipses, best first, that overlap no better one by more than `most`.

    This is greedy non-maximum suppression. With `nested`, a small one in a large one is kept.
    """
    order = np.argsort(ellipses[:, 0].real)
    centers, a = ellipses[order, 0], semi_axes(ellipses[order])[0]
    first, last = np.searchsorted(centers.real, centers.real + [[-2], [2]] * a)
    free, kept = np.ones(len(order), bool), []
    for own in np.argsort(-merit[order]).tolist():
        if free[own]:
            free[own], strip = False, slice(first[own], last[own])
            kept.append(own)
            touching = np.abs(centers[strip] - centers[own]) < a[own] + 0.5 * a[strip]
            if len(near := first[own] + np.flatnonzero(free[strip] & touching)):
                free[near] = overlap(ellipses[order[own]], ellipses[order[near]], nested) <= most
    return order[kept]


def in_image(places: Array, shape: tuple[int, ...], margin: Array | float = 0) -> Array:
    x, y = places.real, places.imag
    return (np.minimum(x, shape[1] - x) >= margin) & (np.minimum(y, shape[0] - y) >= margin)


def quantile(values: Array, valid: Array, share: float = 0.5) -> Array:
    """Return a quantile (n, 1) of the valid values of each row (n, k), or 0 if there are none."""
    count = valid.sum(axis=1)
    ordered = np.sort(np.where(valid, values, np.inf), axis=1)
    return np.where(count, ordered[np.arange(len(count)), (count * share).astype(int)], 0)[:, None]


def peak_offset(values: Array, index: Array) -> Array:
    """Return how far from `index` the parabola through it and its two neighbours peaks."""
    flat = index + values.shape[-1] * np.arange(index.size).reshape(index.shape)
    before, at, after = (values.take(flat + step, mode="clip") for step in (-1, 0, 1))
    return np.clip((after - before) / np.maximum(4 * at - 2 * (before + after), 1e-30), -0.5, 0.5)


def fit(
    near: Array, places: Array, weights: Array, tolerance: Array, roundness: Array | float
) -> tuple[Array, Array]:
    """Return the ellipses that most of the places (n, k) agree on, and their distances (n, k).

    The places go once around the ellipses `near`, which are kept where no ellipse fits. One that
    is `tolerance` (n, 1) away has no say. `roundness` (n,) weighs a pull towards a circle.
    """
    origin, size = near[:, :1], near[:, 1:2].real
    z = (places - origin) / size
    x, y, zero, one = z.real, z.imag, np.zeros(z.shape), np.ones(z.shape)
    terms = np.stack([x * x + y * y, x * x - y * y, 2 * x * y, x, y], axis=1)
    slopes = np.stack([2 * x, 2 * x, 2 * y, one, zero, 2 * y, -2 * y, 2 * x, zero, one], axis=1)
    products = (terms[:, :, None] * terms[:, None]).reshape(len(z), 25, z.shape[1]).mT
    prior = np.reshape(roundness, (-1, 1, 1, 1)) * np.diag([0, 1, 1, 0, 0]) + 1e-9 * np.eye(5)

    def solve(trials: Array) -> tuple[Array, Array, Array]:
        """Fit terms · conic = 1 with each of the weightings (n, trials, k)."""
        normal = (trials @ products).reshape(*trials.shape[:2], 5, 5) + prior
        conics = np.linalg.solve(normal, (trials @ terms.mT)[..., None])[..., 0]
        slope = np.sqrt((conics @ slopes[:, :5]) ** 2 + (conics @ slopes[:, 5:]) ** 2) + 1e-9
        distance = (conics @ terms - 1) / slope * size[..., None]
        agreement = np.maximum(1 - (distance / tolerance[..., None]) ** 2, 0) ** 2
        return conics, distance, agreement * weights[:, None]

    conics, _, agreement = solve(weights[:, None] * _parts(z.shape[1]))
    closed = conics[..., 0] > np.hypot(conics[..., 1], conics[..., 2])
    best = (agreement.sum(axis=2) * closed).argmax(axis=1)
    agreement = agreement[np.arange(len(z)), best, None]
    for _ in range(2):
        conics, distance, agreement = solve(agreement)
    ellipses = _from_conics(conics[:, 0]) * size
    ellipses[:, :1] += origin
    a, b = semi_axes(ellipses)
    sound = (a < 3 * size[:, 0]) & (b > np.maximum(a / 12, 1))
    return np.where(sound[:, None], ellipses, near), np.where(sound[:, None], distance[:, 0], 1e9)


@cache
def _parts(count: int) -> Array:
    """Return masks (trials, count): the whole outline, and it with one wide or two narrow gaps."""
    turn = turns(count)
    one_gap = (turn * turns(8)[:, None]).real < math.cos(0.4 * math.pi)
    two_gaps = (turn**2 * turns(4)[:, None]).real < math.cos(0.4 * math.pi)
    return np.vstack([np.ones(count), one_gap, two_gaps])


def _from_conics(conics: Array) -> Array:
    """Return the ellipses u·|z|² + Re(v̄·z²) + Re(w̄·z) = 1, with NaN for other conics."""
    u, v, w = conics[:, 0], conics[:, 1] + 1j * conics[:, 2], conics[:, 3] + 1j * conics[:, 4]
    with np.errstate(divide="ignore", invalid="ignore"):
        center = (v * w.conj() - u * w) / (2 * (u**2 - np.abs(v) ** 2))
        level = 1 - (w.conj() * center).real / 2
        a, b = np.sqrt(level / (u - np.abs(v))), np.sqrt(level / (u + np.abs(v)))
        return np.column_stack([center, (a + b) / 2, (b - a) / 2 * np.exp(1j * np.angle(v))])
