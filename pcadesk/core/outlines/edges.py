"""Edge points to a fraction of a pixel, with independent errors.

The outline is cut into stretches of equal length. The profiles across each are averaged, and a
matched filter finds the edge in the average: the zero crossing of a difference of Gaussians for a
step (Marr and Hildreth), or the crest for a thin rim. A stretch gives one point and shares few
pixels with the next, so the error bars of an ordinary least-squares fit hold.

Blur of width s moves an edge of curvature k inwards by k·s²/2 to first order. The blur
is measured on each object, and the points are moved back.
"""

import math
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from pcadesk.core.arrays import Array
from pcadesk.core.outlines import batch
from pcadesk.core.outlines.sampling import bilinear, principal_colour, without_gaps

_STEP = 2 / 3
_ACROSS = _STEP * np.arange(-10, 11)
"""Where a profile is sampled, in widths of the edge."""
_TRIED = _STEP / 2 * np.arange(-8, 9)
"""Where the edge is looked for."""
_LEAST_WIDTH = 0.8
"""In pixels. Sampling and interpolation leave no edge much sharper."""
_SHARED = 2
"""Over how many pixels neighbouring stretches share their noise. That makes them scatter less than
their errors warrant, so their distances from the fit are raised by this share of their length."""


@dataclass(frozen=True)
class Edge:
    """What an object's outline looks like."""

    weights: tuple[float, ...]
    """Of the channels. They make a grey picture in which the object, or its rim, is bright."""
    rim: bool
    """Whether the outline is a thin line, and not a step."""


class Crossings(NamedTuple):
    """Where profiles cross an edge. All three are 0 where none does."""

    offset: Array
    narrow: Array
    wide: Array
    """The responses of a narrow and a wide filter. Their ratio tells the blur."""


def examine(image: Array, places: Array, normals: Array, size: float) -> Edge:
    """Return the kind of edge near places (k,) on the outline of an object of that half-width."""
    near, thickest = max(2.5, size / 4), min(0.9 * size, max(7, 0.15 * size))
    x, falls = _falls(image, places, normals, near + thickest, max(0.7, size / 30))
    typical = np.median(falls, axis=0) * (np.abs(x) <= near)[:, None]
    weights = principal_colour(typical)
    at = np.abs(typical @ weights).argmax()
    weights *= math.copysign(1, typical[at] @ weights)
    falls = falls @ weights
    back = np.where(np.abs(x - x[at]) <= thickest, np.median(falls, axis=0), 0).argmin()
    # A rim rises again nearly all the way round, unlike the gaps between packed objects.
    rise = np.quantile(-falls[:, np.abs(x - x[back]) <= near / 3].min(axis=1), 0.25)
    rim = bool(rise > 0.42 * np.median(falls[:, np.abs(x - x[at]) <= near / 3].max(axis=1)))
    return Edge(tuple((-weights if rim and back > at else weights).tolist()), rim)


class Refined(NamedTuple):
    ellipses: Array
    points: Array
    good: Array
    """(n, k): which of the points lie on the edge."""
    scatter: Array
    """(n,): the points' distance from the ellipse over its half-width, allowing for noise."""
    agreement: Array
    """(n,): from 0 to 1, how closely all of the outline follows the edge."""


def refine(image: Array, ellipses: Array, edge: Edge, count: int, roundness: Array) -> Refined:
    """Measure `count` edge points around each of the rough ellipses."""
    size = batch.radius(ellipses)[:, None]
    width = np.maximum(size / 25, 1.1)
    if edge.rim:
        ellipses, width = _onto_crest(image, ellipses, edge), np.maximum(size / 40, 1.6)
    length = 2 * np.pi * ellipses[:, 1:2].real / count
    for left in reversed(range(3 + int(math.log2(max(width.max() / 2, 1))))):
        b = batch.semi_axes(ellipses)[1][:, None]
        unit = np.maximum(np.minimum(width, b / 3.5), _LEAST_WIDTH)
        each = int(np.clip(length.mean() / (3 if left else 1.3), 3, 5 if left else 31)) | 1
        even = _even_turns(ellipses, count * each)
        places, normals = (z.reshape(-1, count, each) for z in batch.outline(ellipses, even))
        speed = np.abs(normals)
        curvature = batch.radius(ellipses)[:, None] ** 2 * (speed**-3).mean(axis=2)
        normals /= speed
        found = _cross(image, places, normals * unit[..., None], edge)
        places, normals = places[..., each // 2], normals[..., each // 2]
        points = places + normals * found.offset * unit
        seen = batch.in_image(places, image.shape, 1.3 * unit)
        good = _strong(found, seen)
        # Stretches with no edge hold the ellipse lightly where it was.
        held, tolerance = np.where(good, points, places), 1.2 * unit + 0.02 * b
        ellipses, distance = batch.fit(ellipses, held, good + 0.15, tolerance, roundness)
        scatter = 1.48 * batch.quantile(np.abs(distance), good).clip(max=b)
        good &= np.abs(distance) < np.maximum(4 * scatter, 0.8 * unit).clip(max=0.8 + 0.06 * b)
        blur = unit * _blur(found, good, edge.rim)
        width = np.maximum(blur, scatter).clip(unit / 2.5, unit * 1.25)
    # A rim has a width of its own, which moves nothing and cannot be told from blur.
    blur = np.minimum(blur, 1) if edge.rim else blur
    outwards = curvature * blur**2 / (2 + curvature * blur)
    outwards += np.minimum(_SHARED / length, 0.45) * distance.clip(-0.7, 0.7)
    points += normals * outwards
    # On a short arc the points alone may fit quite another ellipse. The border excuses some.
    free, misses = batch.fit(ellipses, points, good * 1.0, 9 * b, roundness)
    change = np.abs(free - ellipses).sum(axis=1) * seen.mean(axis=1)
    good &= (misses < b) & (change[:, None] < b)
    agreement = (good / (1 + (distance / (0.3 + 0.01 * b)) ** 2)).mean(axis=1)
    rms = np.sqrt((good * distance**2).sum(axis=1) / (good.sum(axis=1) - 5).clip(1))
    return Refined(free, points, good, rms / (b[:, 0] + 6), agreement)


def snap(image: Array, places: Array, normals: Array, size: float) -> Array:
    """Return rough places (k,) moved along their normals to the edge, where there is one."""
    reach, blur = min(max(6, size / 4), 0.7 * size + 1), max(1, size / 30)
    along = 1j * normals[:, None] * np.arange(-1, 2)
    x, falls = _falls(image, places[:, None] + along, normals[:, None], reach, blur)
    falls = falls @ principal_colour(falls.mean(axis=1))
    fall, noise = falls.mean(axis=1), 0.8 * np.median(np.abs(falls[:, 0] - falls[:, 2]))
    fall *= np.sign(fall.max(axis=1).sum() + fall.min(axis=1).sum()) or 1
    stands_out = fall.max(axis=1) > 3.5 * noise
    if stands_out.mean() < 0.25:
        return places
    moved = places + normals * x[(fall * np.exp(-0.5 * (x / reach) ** 2)).argmax(axis=1)]
    edge, unit = examine(image, moved[stands_out], normals[stands_out], size), 1.5 * blur
    for _ in range(3):
        found = _cross(image, (moved[:, None] + along)[None], normals[None, :, None] * unit, edge)
        moved = moved + normals * unit * found.offset[0]
        good = _strong(found, batch.in_image(moved[None], image.shape))
        unit = max(unit * _blur(found, good, edge.rim).item(), _LEAST_WIDTH)
    return np.where(good[0] & stands_out, moved, places)


def _profiles(image: Array, places: Array, directions: Array, steps: Array) -> Array:
    """Return the values (..., steps, c) at places + step · directions."""
    height, width, channels = image.shape
    flat = image.reshape(-1, channels)
    with np.errstate(invalid="ignore", over="ignore"):
        values = bilinear(flat, height, width, places - (0.5 + 0.5j), directions, steps)
    return without_gaps(values) if image.dtype.kind == "f" else values


def _falls(
    image: Array, places: Array, normals: Array, reach: float, blur: float
) -> tuple[Array, Array]:
    """Return offsets (m,) along the normals, and how fast the blurred picture falls (..., m, c)."""
    step = max(0.5, blur / 8)
    half = math.ceil((reach + 3 * blur) / step)
    x = step * np.arange(-half, half + 1)
    tried = x[np.abs(x) <= reach]
    offsets = (tried[:, None] - x) / blur
    values = _profiles(image, places, normals, x)
    return tried, offsets * np.exp(-0.5 * offsets**2) @ (values - values[..., half, None, :])


def _onto_crest(image: Array, ellipses: Array, edge: Edge) -> Array:
    """Grow or shrink ellipses that run along a flank of the rim, onto its brightest line."""
    places, normals = batch.outline(ellipses, batch.turns(24))
    b = batch.semi_axes(ellipses)[1]
    reach = np.maximum(b / 3, 2.5)
    steps = np.linspace(-1, 1, 2 * int(min(reach.max(), 40)) + 5)
    values = _profiles(image, places, np.sign(normals) * reach[:, None], steps)
    crest = np.dot(values.mean(axis=1), edge.weights).argmax(axis=1)
    return ellipses + np.outer(np.maximum(reach * steps[crest], -b / 3), (0, 1, 0))


def _cross(image: Array, places: Array, directions: Array, edge: Edge) -> Crossings:
    """Find the edge on stretches (n, k) of parallel profiles (n, k, each)."""
    values = _profiles(image, places, directions, _ACROSS)
    values = (values - values[:, :, :1, :1]).mean(axis=2)
    return _locate(np.dot(values, edge.weights), edge.rim)


def _locate(values: Array, rim: bool) -> Crossings:
    """Find the edge in profiles (..., across), by the steepest zero crossing near the middle."""
    responses = values.reshape(-1, len(_ACROSS)) @ _filters(rim)
    matched, narrow, wide = responses.reshape(-1, 3, len(_TRIED)).swapaxes(0, 1)
    before, after = matched[:, :-1], matched[:, 1:]
    drop = (before - after) * ((before > 0) & (after <= 0))
    index = (drop * np.exp(-0.5 * (_TRIED[1:] / 2.5) ** 2)).argmax(axis=1)
    rows = np.arange(len(index))
    found = drop[rows, index] > 0
    part = before[rows, index] / np.where(found, drop[rows, index], np.inf)
    between = (
        found * (each[rows, index] * (1 - part) + each[rows, index + 1] * part)
        for each in (np.broadcast_to(_TRIED, narrow.shape), narrow, wide)
    )
    return Crossings(*(each.reshape(values.shape[:-1]) for each in between))


@cache
def _filters(rim: bool) -> Array:
    """Return the matched, the narrow and the wide filter at each place tried, as columns."""
    x = _ACROSS[:, None] - _TRIED

    def bell(width: float) -> Array:
        values = np.exp(-0.5 * (x / width) ** 2)
        return values / values.sum(axis=0)

    if rim:
        kernels = [x * bell(0.8), *((1 - (x / s) ** 2) / s * bell(s) for s in (0.8, 1.6))]
    else:
        kernels = [bell(1.1) - bell(2.2), *(-x / s * bell(s) for s in (0.7, 1.6))]
    # The filters ignore a constant. Nor may a slope, or unequal levels beside it, move a crest.
    ignored = np.stack([x**0, x, np.tanh(x / 0.85)] if rim else [x**0]).T
    weighted = ignored * bell(5 if rim else 2.2).T[..., None]
    parts = np.linalg.solve(ignored.mT @ weighted, ignored.mT @ np.stack(kernels).T)
    return np.hstack(list(np.stack(kernels) - (weighted @ parts).T))


def _strong(found: Crossings, seen: Array) -> Array:
    """Return which stretches (n, k) have an edge all along. A far weaker one is hidden."""
    typical = batch.quantile(found.wide, seen & (found.wide > 0))
    hidden = found.wide <= 0.3 * typical
    beside = np.roll(hidden, 1, axis=1) | np.roll(hidden, -1, axis=1)
    return seen & (found.wide > np.where(beside, 0.6, 0.3) * typical)


def _blur(found: Crossings, good: Array, rim: bool) -> Array:
    """Return the Gaussian width (n, 1) of each object's edge, in the unit of its profiles."""
    narrow, wide = ((each * good).sum(axis=1, keepdims=True) for each in found[1:])
    return np.interp(narrow / np.where(wide > 0, wide, 1), *_blur_table(rim))


@cache
def _blur_table(rim: bool) -> tuple[Array, Array]:
    """Return the ratio of the narrow to the wide response for ideal edges, and their widths."""
    widths = np.geomspace(2, 0.3, 24)
    x = _ACROSS / widths[:, None] / math.sqrt(2)
    ideal = np.exp(-(x**2)) if rim else np.vectorize(math.erfc)(x)
    _, narrow, wide = (ideal @ _filters(rim))[:, len(_TRIED) // 2 :: len(_TRIED)].T
    return narrow / wide, widths


def _even_turns(ellipses: Array, count: int) -> Array:
    """Return exp(it) (n, count) for places at equal distances along each outline."""
    speed = np.abs(batch.outline(ellipses, batch.turns(64) * np.exp(1j * np.pi / 64))[1])
    along = np.append(0, np.cumsum(speed / speed.sum(axis=1, keepdims=True)))
    wanted = np.arange(len(ellipses) * count) / count
    t = np.interp(wanted, along, np.arange(len(along)) * (2 * np.pi / 64))
    return np.exp(1j * t).reshape(-1, count)
