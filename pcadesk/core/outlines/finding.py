"""From a click to an object, and from an object to those like it.

Images are (h, w) or (h, w, c), of any real type. Coordinates are in pixels, with y down and the
first pixel from 0 to 1.
"""

import math
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from pcadesk.core.arrays import Array
from pcadesk.core.ellipse import Ellipse, EllipseFit, FitWarning, fit_ellipse
from pcadesk.core.errors import InputError
from pcadesk.core.outlines import batch, edges
from pcadesk.core.outlines.edges import Edge
from pcadesk.core.outlines.search import RADII, RAYS, Candidates, Level, Pyramid, binned, binning_for
from pcadesk.core.progress import Progress, silent, subprogress

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

MARKS = {
    "doubtful": "The edge is faint, hidden or not elliptical along much of this outline; check it.",
    "cut": "The object is cut by the border of the image.",
}
_SIGNIFICANT = 9
"""In standard deviations. The best ellipse in pure noise reaches about 7."""
_LEAST_SUPPORT = 0.45
_CLEAR_SUPPORT = 0.65
_BATCH = 256
_DISC = np.sqrt((np.arange(48) + 0.5) / 48) * np.exp(2.39996j * np.arange(48))
"""Places that fill the unit disc evenly."""
PEN,POW,SIG=.02,1,7
CLEAR,LOW,HID,ACC,SEED,CON=.7,.25,.6,.4,.09,.12


@dataclass(frozen=True, eq=False)
class Outline:
    points: Array
    """(n, 2), on the edge. Their errors are independent, so the geometric fit suits them."""
    marks: tuple[str, ...] = ()
    """Keys of `MARKS`."""

    def fit(self, pixel: tuple[float, float] = (1, 1)) -> EllipseFit:
        """Return the ellipse, in the units of a pixel's width and height."""
        fit = fit_ellipse(self.points * pixel, "geometric")
        warnings = [FitWarning(mark, MARKS[mark]) for mark in self.marks]
        return fit.with_warnings(*warnings) if warnings else fit


@dataclass(frozen=True)
class Example:
    """What others must resemble."""

    ellipse: Ellipse
    edge: Edge
    contrast: float
    clarity: float


def find_ellipse(image: "ArrayLike", at: Sequence[float]) -> EllipseFit:
    """Return the ellipse of the object around the place `at`, (x, y).

    Raises `InputError` where there is no outline. A doubtful one carries a warning.
    """
    return find_outline(image, at).fit()


def find_ellipses(
    image: "ArrayLike", at: Sequence[float], *, progress: Progress = silent
) -> list[EllipseFit]:
    """Return the ellipses of the object around `at` and of all like it, in reading order."""
    return [outline.fit() for outline in find_all(image, find_outline(image, at), progress)]


def find_all(image: "ArrayLike", clicked: Outline, progress: Progress = silent) -> list[Outline]:
    """Return an outline and those like it on the same image, in reading order."""
    example = describe(image, clicked.points)
    others = without_known(find_similar(image, example, progress), [example.ellipse])
    return _in_reading_order([clicked, *others])


def find_outline(image: "ArrayLike", at: Sequence[float]) -> Outline:
    """Return the innermost clear outline around a place, or else the best one."""
    pixels = _checked(image)
    click = _checked_place(at, pixels.shape)
    found = _around(pixels, click)
    around = batch.reach(found.ellipses, np.array(click))[:, 0] < 1.05
    found = found[around & (found.significance > _SIGNIFICANT) & (found.support > _LEAST_SUPPORT)]
    size = batch.radius(found.ellipses)
    merit = found.support * found.clarity * (1 - 1 / size) * (1 - 3 / found.significance)
    order = _distinct(found.ellipses, merit, nested=True)
    clear = [index for index in order if merit[index] > CLEAR * merit[order[0]]]
    for index in list(dict.fromkeys([*sorted(clear, key=size.__getitem__), *order]))[:3]:
        edge = _examine(pixels, found.ellipses[index])
        # Full resolution decides between rival outlines of the same object.
        rivals = np.flatnonzero((_shared(found.ellipses[index], found.ellipses) > 0.5) & (merit > 0.7 * merit[index]) & (merit <= merit[index]) & (found.signs == found.signs[index]))
        rivals = rivals[_distinct(found.ellipses[rivals], merit[rivals], True, 0.88)[:4]]
        for outline in _measure(pixels, found[rivals], edge):
            return outline
    raise InputError(f"There is no outline around ({click.real:.0f}, {click.imag:.0f}).")


def describe(image: "ArrayLike", points: Array) -> Example:
    """Return the size and the kind of edge of the object that has these points (n, 2) on it."""
    pixels = _checked(image)
    fit = fit_ellipse(points, "geometric")
    row = batch.as_row(fit)
    edge = _examine(pixels, row)
    binning, contrast, clarity = binning_for(fit.b), 0.0, 1.0
    if level := _level(pixels, _window(row[0], fit.a + 6 * binning), binning, edge):
        flank = row[None] + (0, edge.rim * 1.3 * binning, 0)
        found = Pyramid([level], pixels.shape).judge(flank, np.zeros(1, int), np.ones(1))
        contrast, clarity = found.contrast.item(), max(found.clarity.item(), 0.5)
    return Example(Ellipse(fit.center, fit.a, fit.b, fit.angle), edge, contrast, clarity)


def find_similar(
    image: "ArrayLike", example: Example, progress: Progress = silent
) -> list[Outline]:
    """Return the objects of half to twice the example's size with its kind of edge."""
    pixels = _checked(image)
    found = _like(pixels, example, math.inf, subprogress(progress, 0, 0.7))
    outlines = _measure(pixels, found, example.edge, subprogress(progress, 0.7, 1))
    return _in_reading_order(outlines)


def follow(image: "ArrayLike", example: Example) -> Outline | None:
    """Return the example in another frame, if it has moved by less than its own width."""
    pixels, before = _checked(image), batch.as_row(example.ellipse)
    found = _like(pixels, example, 5 * example.ellipse.a, silent)
    moved = batch.reach(before[None], found.ellipses[:, 0])[0]
    change = moved + 2 * np.abs(np.log(batch.radius(found.ellipses) / batch.radius(before)))
    nearest = np.argsort(change)[:1]
    return next(iter(_measure(pixels, found[nearest[change[nearest] < 1.9]], example.edge)), None)


def snap_points(image: "ArrayLike", points: Array) -> Array:
    """Return rough points (n, 2) moved to the edge. Those with no edge near them stay.

    Points within 4 pixels of the one before would repeat its measurement, and are dropped.
    """
    pixels = _checked(image)
    fit = fit_ellipse(points, "circle")
    with suppress(InputError):
        oval = fit_ellipse(points, "geometric")
        fit = oval if len(points) > 5 and oval.a < 2 * fit.a else fit
    places = points @ (1, 1j)
    spacing, kept = min(4, float(np.abs(np.diff(places)).sum()) / 12), [0]
    for index in range(1, len(places)):
        if abs(places[index] - places[kept[-1]]) >= spacing:
            kept.append(index)
    u, v = fit.local(fit.nearest(points[kept]).T)
    normals = np.sign(u / fit.a**2 + 1j * v / fit.b**2) * np.exp(1j * fit.angle)
    size = min(fit.b, float(np.ptp(points, axis=0).max()))
    return edges.snap(pixels, places[kept], normals, size)[:, None].view(float)


def without_known(outlines: Sequence[Outline], ellipses: Iterable[Ellipse]) -> list[Outline]:
    """Return the outlines that are not of an object that one of the ellipses stands for."""
    known = np.array([batch.as_row(ellipse) for ellipse in ellipses]).reshape(-1, 3)

    def is_known(outline: Outline) -> bool:
        near = known[np.abs(known[:, 0] - complex(*outline.points[0])) < 3 * known[:, 1].real]
        misses = np.abs(batch.reach(near, outline.points @ (1, 1j)) - 1)
        return bool(((misses < 0.25).mean(axis=1) > 0.6).any())

    return [outline for outline in outlines if not is_known(outline)]


def _checked(image: "ArrayLike") -> Array:
    """Return the image as a contiguous array (h, w, c)."""
    pixels = np.asarray(image)
    if pixels.ndim not in (2, 3) or pixels.dtype.kind not in "buif" or not pixels.size:
        raise InputError("An image is an array of real numbers, (h, w) or (h, w, c).")
    if min(pixels.shape[:2]) < 6:
        raise InputError("The image is too small to hold an outline.")
    return np.ascontiguousarray(np.atleast_3d(pixels))


def _checked_place(at: Sequence[float], shape: tuple[int, ...]) -> complex:
    try:
        x, y = map(float, at)
    except (TypeError, ValueError):
        raise InputError("A place is two numbers, x and y.") from None
    if not batch.in_image(np.array(complex(x, y)), shape):
        raise InputError(f"({x:g}, {y:g}) is outside the image, which is {shape[1]} × {shape[0]}.")
    return complex(x, y)


def _window(center: complex, half: float) -> tuple[slice, slice]:
    half = min(half, 1e9)
    rows, columns = (
        slice(max(int(middle - half), 0), max(int(middle + half), 0))
        for middle in (center.imag, center.real)
    )
    return rows, columns


def _level(
    pixels: Array, window: tuple[slice, slice], binning: int, edge: Edge | None
) -> Level | None:
    """Return the window's gradient, in the edge's colour or else in that of its middle's edges."""
    if min(pixels[window].shape[:2]) < 5 * binning:
        return None
    values = binned(pixels, window, binning, 4)
    if edge:
        weights = np.array(edge.weights, np.float32)
    else:
        weights = edges.principal_colour(values[2:, 2:] - values[:-2, :-2])
    # Whole numbers turn a smooth background into steps of 1, which are not edges.
    rounded = pixels.dtype.kind in "ui" and np.ptp(pixels[:: 1 + len(pixels) // 32, ::8]) > 4
    origin = complex(window[1].start, window[0].start)
    return Level(np.dot(values, weights), origin, binning, 0.25 * rounded)


def _circles(centers: Array, radius: float) -> Array:
    return np.column_stack([centers, np.full(len(centers), radius), np.zeros(len(centers))])


def _around(pixels: Array, click: complex) -> Candidates:
    """Return candidates of every size, bright and dark, near a click."""
    levels: list[Level] = []
    seeds, kinds = [], []
    for radius in RADII:
        binning = binning_for(radius)
        if radius > max(0.6 * min(pixels.shape[:2]), RADII[0]):
            break
        if not levels or levels[-1].binning != binning:
            level = _level(pixels, _window(click, 40 * binning), binning, None)
            if level is None:
                break
            levels.append(level)
        for sign in (1, -1):
            centers, share = levels[-1].centers(radius, sign)
            share = (
                share
                * (np.abs(centers - click) < 2 * radius)
                / (1 + np.abs(centers - click) / radius / 2)
            )
            best = np.argsort(-share)[:2]
            seeds.append(_circles(np.append(centers[best[share[best] > 0.04]], click), radius))
            kinds += [(len(levels) - 1, sign)] * len(seeds[-1])
    pyramid, ellipses = Pyramid(levels, pixels.shape), np.concatenate(seeds)
    index, signs = np.array(kinds).T
    for wide in (True, True, False):
        ellipses = pyramid.trace(ellipses, index, signs, wide)
    return pyramid.judge(ellipses, index, signs)


def _like(pixels: Array, example: Example, within: float, progress: Progress) -> Candidates:
    """Return the distinct candidates that resemble the example, up to some way from it."""
    if pixels.shape[2] != len(example.edge.weights):
        raise InputError("This image has other channels than the one that the example is on.")
    model = example.ellipse
    size, aspect = math.sqrt(model.a * model.b), model.a / model.b
    levels: list[Level] = []
    signs = (1, -1) if example.edge.rim else (1,)  # A rim has an outer and an inner flank.
    seeds: list[Array] = []
    kinds = []
    for radius in (r for r in RADII if 0.55 * model.b < r < max(1.9 * size, 4)):
        progress(0.3 * len(seeds) / 8)
        binning = binning_for(radius)
        if not levels or levels[-1].binning != binning:
            window = _window(complex(*model.center), within)
            if (level := _level(pixels, window, binning, example.edge)) is None:
                break
            levels.append(level)
        for sign in signs:
            centers, share = levels[-1].centers(radius, sign)
            seeds.append(_circles(centers[share > SEED / math.sqrt(aspect)], radius))
            if binning == binning_for(model.b) and radius >= model.b / 1.5:
                seeds[-1] = np.vstack([seeds[-1], batch.as_row(model)])
            kinds += [(len(levels) - 1, sign)] * len(seeds[-1])
    pyramid, starts, parts = Pyramid(levels, pixels.shape), np.concatenate(seeds), []
    for first in range(0, len(starts), _BATCH):
        progress(0.3 + 0.7 * first / len(starts))
        ellipses, kind = starts[first : first + _BATCH], np.array(kinds[first : first + _BATCH]).T
        for wide in (True, False, False):
            ellipses = pyramid.trace(ellipses, kind[0], kind[1], wide)
        parts.append(vars(pyramid.judge(ellipses, *kind)).values())
    found = Candidates(*map(np.concatenate, zip(*parts, strict=True)))
    return _select(found, example)


def _select(found: Candidates, example: Example) -> Candidates:
    """Return the best candidate for each object that resembles the example."""
    a, b = batch.semi_axes(found.ellipses)
    model = example.ellipse
    unlike = np.log([np.sqrt(a * b / (model.a * model.b)), a / b / (model.a / model.b)]).T
    alike = (np.abs(unlike[:, 0]) < math.log(2.2)) & (unlike[:, 1] < 1.2) & (found.support > LOW)
    alike &= (found.significance > SIG) & (found.contrast > CON * example.contrast)
    found, unlike = found[alike], unlike[alike]
    merit = found.support * (found.clarity / example.clarity).clip(0, 1) ** POW
    # The clear objects tell which sizes and shapes are usual. Others need a better outline.
    clear = np.vstack([(0, 0), unlike[merit > 0.8]])
    deviations = (unlike - np.median(clear, axis=0)) / np.hypot(clear.std(axis=0), 0.12)
    merit -= np.minimum(PEN * np.square(deviations).sum(axis=1), 0.3)
    order = np.array(_distinct(found.ellipses, merit), int)
    found, merit = found[order], merit[order]
    # A gap in an outline is partly excused where a good object lies over it or against it.
    first, second = _neighbours(found.ellipses)
    places = batch.outline(found.ellipses, RAYS)[0]
    covers = batch.reach(found.ellipses[second], places[first]) < 1.15
    excuse = np.zeros(places.shape)
    np.maximum.at(excuse, first, covers * merit[second, None].clip(max=HID))
    return found[merit + (found.gaps * excuse).sum(axis=1) > ACC]


def _neighbours(ellipses: Array) -> tuple[Array, Array]:
    """Return the pairs of ellipses that may touch, both ways round, in order of the first."""
    a = batch.semi_axes(ellipses)[0]
    cells = ellipses[:, 0] / (2.2 * a.max(initial=1))
    keys = (np.floor(cells.imag) * 2**24 + np.floor(cells.real)).astype(np.int64)
    order = np.argsort(keys)
    rows = (keys[:, None] + 2**24 * np.arange(-1, 2)).ravel()  # Each is three cells wide.
    start, stop = (np.searchsorted(keys[order], rows + side) for side in (-1, 2))
    counts = stop - start
    first = np.repeat(np.arange(len(rows)) // 3, counts)
    second = order[np.arange(len(first)) + np.repeat(stop - np.cumsum(counts), counts)]
    near = np.abs(ellipses[first, 0] - ellipses[second, 0]) < 1.1 * (a[first] + a[second])
    near &= first != second
    return first[near], second[near]


def _shared(ellipse: Array, others: Array, nested: bool = True) -> Array:
    """Return the area that the others share with an ellipse, over that of the larger or smaller."""
    inside = (batch.reach(ellipse[None], batch.outline(others, _DISC)[0]) < 1).mean(axis=1)
    ratio = (batch.radius(others) / batch.radius(ellipse)) ** 2
    return inside * (np.minimum if nested else np.maximum)(ratio, 1)


def _distinct(ellipses: Array, merit: Array, nested: bool = False, most: float = 0.6) -> list[int]:
    """Return the ellipses, best first, that do not share most of their area with a better one.

    With `nested`, a small ellipse inside a large one counts as another object.
    """
    first, second = _neighbours(ellipses)
    starts = np.searchsorted(first, np.arange(len(ellipses) + 1))
    free, kept = np.ones(len(ellipses), bool), []
    for index in np.argsort(-merit).tolist():
        if free[index]:
            kept.append(index)
            near = second[starts[index] : starts[index + 1]]
            if len(near := near[free[near]]):
                free[near[_shared(ellipses[index], ellipses[near], nested) > most]] = False
    return kept


def _examine(pixels: Array, ellipse: Array) -> Edge:
    places, normals = batch.outline(ellipse[None], batch.turns(48))
    seen = batch.in_image(places, pixels.shape)
    seen |= not seen.any()
    size = float(batch.semi_axes(ellipse)[1])
    return edges.examine(pixels, places[seen], np.sign(normals[seen]), size)


def _measure(
    pixels: Array, found: Candidates, edge: Edge, progress: Progress = silent
) -> list[Outline]:
    """Return the outlines of those candidates whose edge is still there at full resolution."""
    outlines: list[Outline] = []
    refined, merits = [], []
    size = found.ellipses[:, 1].real
    # Where much is hidden, shorter stretches leave enough points.
    counts = np.array([10, 16, 32])[np.searchsorted([16, 40], size / found.support.clip(0.5) ** 2)]
    order = np.argsort(size)
    for count in np.unique(counts).tolist():
        alike = order[counts[order] == count]
        for first in range(0, len(alike), 48):
            progress(len(outlines) / len(order))
            some = found[alike[first : first + 48]]
            ellipses, points, good, agreement = edges.refine(pixels, some.ellipses, edge, count)
            inside = batch.in_image(batch.outline(ellipses, batch.turns(64))[0], pixels.shape)
            share = good.mean(axis=1) / inside.mean(axis=1).clip(0.01)
            doubtful = (some.support < _CLEAR_SUPPORT) | (share < 0.6)
            for row in np.flatnonzero((good.sum(axis=1) > 5) & (share > 0.3)):
                marks = ("doubtful",) * int(doubtful[row]) + ("cut",) * (not inside[row].all())
                outlines.append(Outline(points[row, good[row], None].view(float), marks))
                refined.append(ellipses[row])
                merits.append(agreement[row] + 0.3 * some.support[row])
    return [outlines[row] for row in _distinct(np.reshape(refined, (-1, 3)), np.array(merits))]


def _in_reading_order(outlines: list[Outline]) -> list[Outline]:
    """Sort into rows. A row holds the objects whose middle is level with some of its first one."""
    keys, bottom = {}, -math.inf
    middles = {each: each.points.mean(axis=0).tolist() for each in outlines}
    for outline in sorted(outlines, key=lambda each: middles[each][1]):
        x, y = middles[outline]
        if y > bottom:
            bottom = outline.points[:, 1].max()
        keys[outline] = bottom, x
    return sorted(outlines, key=keys.__getitem__)
