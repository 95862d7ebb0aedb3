"""From a click to an object, and from an object to those like it.

Images are (h, w) or (h, w, c), of any real type. Coordinates are in pixels, with y down and the
first pixel from 0 to 1.
"""

import math
from collections import defaultdict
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
from pcadesk.core.outlines.search import RADII, Candidates, Level, Pyramid, binned, binning_for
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
    found = found[(batch.reach(found.ellipses, np.array(click))[:, 0] < 1.05) & _stands_out(found)]
    merit = found.support * (1 - 2 / batch.radius(found.ellipses)) * (1 - 4 / found.significance)
    found = found[np.array(_distinct(found.ellipses, merit, nested=True), int)]
    merit = found.support * (1 - 2 / batch.radius(found.ellipses)) * (1 - 4 / found.significance)
    clear = merit > 0.8 * merit.max(initial=0)
    for index in np.argsort(np.where(clear, -1 / batch.radius(found.ellipses), 1 - merit))[:3]:
        edge = _examine(pixels, found.ellipses[index])
        for outline in _measure(pixels, found[np.array([index])], edge):
            return outline
    raise InputError(f"There is no outline around ({click.real:.0f}, {click.imag:.0f}).")


def describe(image: "ArrayLike", points: Array) -> Example:
    """Return the size and the kind of edge of the object that has these points (n, 2) on it."""
    pixels = _checked(image)
    fit = fit_ellipse(points, "geometric")
    row = batch.as_row(fit)
    edge = _examine(pixels, row)
    contrast = edges.contrast(pixels, row[None], edge).item()
    return Example(Ellipse(fit.center, fit.a, fit.b, fit.angle), edge, contrast)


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


def _window(center: complex, half: float, binning: int) -> tuple[slice, slice]:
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
            level = _level(pixels, _window(click, 40 * binning, binning), binning, None)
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
            window = _window(complex(*model.center), within, binning)
            if (level := _level(pixels, window, binning, example.edge)) is None:
                break
            levels.append(level)
        for sign in signs:
            centers, share = levels[-1].centers(radius, sign)
            seeds.append(_circles(centers[share > 0.14 / math.sqrt(aspect)], radius))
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
    a, b = batch.semi_axes(found.ellipses)
    unlike = np.abs(np.log(np.sqrt(a * b) / size))
    alike = (unlike < math.log(2.1)) & (a / b < 1.3 + aspect) & _stands_out(found)
    alike &= example.edge.rim | (
        edges.contrast(pixels, found.ellipses, example.edge) > 0.15 * example.contrast
    )
    merit = found.support - 0.15 * unlike
    return found[alike][np.array(_distinct(found.ellipses[alike], merit[alike]), int)]


def _stands_out(found: Candidates) -> Array:
    return (found.significance > _SIGNIFICANT) & (found.support > _LEAST_SUPPORT)


def _distinct(ellipses: Array, merit: Array, nested: bool = False) -> list[int]:
    """Return the ellipses, best first, that do not share most of their area with a better one.

    With `nested`, a small ellipse inside a large one counts as another object.
    """
    disc = np.sqrt((np.arange(32) + 0.5) / 32) * np.exp(2.39996j * np.arange(32))
    filling = batch.outline(ellipses, disc)[0]
    cell = 2 * batch.semi_axes(ellipses)[0].max(initial=1)
    keys = (ellipses[:, 0].real // cell + 1j * (ellipses[:, 0].imag // cell)).tolist()
    grid = defaultdict(list)
    for index, key in enumerate(keys):
        grid[key].append(index)
    area, free, kept = batch.radius(ellipses) ** 2, np.ones(len(ellipses), bool), []
    for index in np.argsort(-merit).tolist():
        if free[index]:
            kept.append(index)
            cells = (keys[index] + x + y for x in (-1, 0, 1) for y in (-1j, 0, 1j))
            near = np.array([other for key in cells for other in grid.get(key, ())])
            shared = (batch.reach(ellipses[index, None], filling[near]) < 1).mean(axis=1)
            whole = (np.maximum if nested else np.minimum)(area[near], area[index])
            free[near[shared * area[near] > 0.6 * whole]] = False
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
    octaves = np.log2(found.ellipses[:, 1].real / found.ellipses[:, 1].real.min(initial=1e9)) // 1
    order = np.argsort(found.ellipses[:, 1].real)
    for octave in np.unique(octaves):
        alike = order[octaves[order] == octave]
        for first in range(0, len(alike), 32):
            progress(len(outlines) / len(order))
            some = found[alike[first : first + 32]]
            ellipses, points, good = edges.refine(pixels, some.ellipses, edge)
            inside = batch.in_image(batch.outline(ellipses, batch.turns(64))[0], pixels.shape)
            share = good.mean(axis=1) / inside.mean(axis=1).clip(0.01)
            doubtful = (some.support < _CLEAR_SUPPORT) | (share < 0.6)
            for row in np.flatnonzero((good.sum(axis=1) > 5) & (share > 0.4)):
                marks = ("doubtful",) * int(doubtful[row]) + ("cut",) * (not inside[row].all())
                outlines.append(Outline(points[row, good[row], None].view(float), marks))
    return outlines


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
