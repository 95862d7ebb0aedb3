"""The outlines of roughly elliptical objects: from a click to one, and from one to those like it.

Images are (h, w) or (h, w, c), of any real type. Coordinates are in pixels, with y down and the
first pixel from 0 to 1.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from pcadesk.core.arrays import Array
from pcadesk.core.ellipse import Ellipse, EllipseFit, FitWarning, fit_ellipse, refit_ellipse
from pcadesk.core.errors import InputError
from pcadesk.core.outlines import batch, candidates, edges
from pcadesk.core.outlines.candidates import Example as Example
from pcadesk.core.outlines.search import Candidates
from pcadesk.core.progress import Progress, silent, subprogress

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

MARKS = {
    "doubtful": "The edge is faint, hidden or not elliptical along much of this outline; check it.",
    "cut": "The object is cut by the border of the image.",
}


@dataclass(frozen=True, eq=False)
class Outline:
    points: Array
    """(n, 2), on the edge. Their errors are independent, so a least-squares fit suits them."""
    marks: tuple[str, ...]
    """Keys of `MARKS`."""
    rough: Ellipse
    """An algebraic fit of the points, from which the geometric one starts."""
    method: str
    """Of the fit: "circle" where too little of a round object shows, and otherwise "geometric"."""

    def fit(self, pixel: tuple[float, float] = (1, 1)) -> EllipseFit:
        """Return the ellipse, in the units of a pixel's width and height."""
        if self.method == "circle":
            fit = fit_ellipse(self.points * pixel, "circle")
        else:
            start = self.rough if pixel == (1, 1) else self.rough.scaled(np.array(pixel))
            fit = refit_ellipse(self.points * pixel, start)
        return fit.with_warnings(*(FitWarning(mark, MARKS[mark]) for mark in self.marks))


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
    example = describe(image, clicked.points, clicked.method)
    others = without_known(find_similar(image, example, progress), [example.ellipse])
    return _in_reading_order([clicked, *others])


def find_outline(image: "ArrayLike", at: Sequence[float]) -> Outline:
    """Return the outline around a place. Of nested ones that are about as clear, the inner."""
    pixels = _checked(image)
    height, width = pixels.shape[:2]
    try:
        x, y = map(float, at)
    except (TypeError, ValueError):
        raise InputError("A place is two numbers, x and y.") from None
    if not (0 <= x <= width and 0 <= y <= height):
        raise InputError(f"({x:g}, {y:g}) is outside the image, which is {width} × {height}.")
    for rivals in candidates.around(pixels, complex(x, y)):
        if outlines := _measure(pixels, rivals, _examine(pixels, rivals.ellipses[0])):
            # With no example to go by, that an object is round is only a guess.
            best = outlines[0]
            guessed = best.method == "circle" and not best.marks
            return replace(best, marks=("doubtful",)) if guessed else best
    raise InputError(f"There is no outline around ({x:.0f}, {y:.0f}).")


def describe(image: "ArrayLike", points: Array, method: str = "geometric") -> Example:
    """Return the size and the kind of edge of the object that has these points (n, 2) on it."""
    pixels = _checked(image)
    fit = fit_ellipse(points, method)
    ellipse = Ellipse(fit.center, fit.a, fit.b, fit.angle)
    return candidates.example_of(pixels, ellipse, _examine(pixels, batch.as_row(ellipse)))


def find_similar(
    image: "ArrayLike", example: Example, progress: Progress = silent
) -> list[Outline]:
    """Return the objects of about the example's size with its kind of edge, in reading order."""
    pixels = _checked(image, example)
    found = candidates.like(pixels, example, 1e9, subprogress(progress, 0, 0.7))
    last = subprogress(progress, 0.7, 1)
    return _in_reading_order(_measure(pixels, found, example.edge, last)) if found else []


def follow(image: "ArrayLike", example: Example) -> Outline | None:
    """Return the example in another frame, if it has moved by less than its own width."""
    pixels, before = _checked(image, example), batch.as_row(example.ellipse)
    if not (found := candidates.like(pixels, example, 5 * example.ellipse.a, silent)):
        return None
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
        near = known[np.abs(known[:, 0] - complex(*outline.rough.center)) < outline.rough.a]
        return len(near) > 0 and batch.overlap(batch.as_row(outline.rough), near, True).max() > 0.5

    return [outline for outline in outlines if not is_known(outline)]


def _checked(image: "ArrayLike", example: Example | None = None) -> Array:
    """Return the image as (h, w, c). It is copied only if its rows do not follow each other."""
    pixels = np.asarray(image)
    if pixels.ndim not in (2, 3) or pixels.dtype.kind not in "buif" or not pixels.size:
        raise InputError("An image is an array of real numbers, (h, w) or (h, w, c).")
    if min(pixels.shape[:2]) < 6:
        raise InputError("The image is too small to hold an outline.")
    pixels = pixels.reshape(len(pixels) * pixels.shape[1], -1).reshape(*pixels.shape[:2], -1)
    if example and pixels.shape[2] != len(example.edge.weights):
        raise InputError("This image has other channels than the one that the example is on.")
    return pixels


def _examine(pixels: Array, ellipse: Array) -> edges.Edge:
    places, normals = batch.outline(ellipse[None], batch.turns(48))
    seen = batch.in_image(places, pixels.shape)
    seen |= not seen.any()
    size = float(batch.semi_axes(ellipse)[1])
    return edges.examine(pixels, places[seen], np.sign(normals[seen]), size)


def _measure(
    pixels: Array, found: Candidates, edge: edges.Edge, progress: Progress = silent
) -> list[Outline]:
    """Return the outlines of those candidates whose edge holds at full resolution, best first."""
    # A part of an outline is also measured as a circle, if it is nearly round or mostly cut off.
    a, b = batch.semi_axes(found.ellipses)
    twice = ((a < 1.2 * b) & (found.shown < 0.75)) | (found.shown < 0.6 * found.support)
    circle = np.arange(len(twice) + twice.sum()) >= len(twice)
    found = Candidates.joined([found, found[twice]])
    size = found.ellipses[:, 1].real
    # Where much is hidden, shorter stretches leave enough points.
    counts = np.array([10, 16, 32])[np.searchsorted([16, 40], size / found.shown.clip(0.5) ** 2)]
    order = np.argsort(size)
    rated: list[tuple[Outline, float]] = []
    for count in set(counts.tolist()):
        alike = order[counts[order] == count]
        for rows in np.array_split(alike, 1 + len(alike) // 48):
            progress(len(rated) / len(order))
            rated += _refine(pixels, found[rows], edge, count, circle[rows])
    ellipses = np.reshape([batch.as_row(outline.rough) for outline, _ in rated], (-1, 3))
    return [rated[row][0] for row in batch.distinct(ellipses, np.array([m for _, m in rated]))]


def _refine(
    pixels: Array, rough: Candidates, edge: edges.Edge, count: int, circle: Array
) -> Iterator[tuple[Outline, float]]:
    """Give each outline that has enough edge points, with its merit among rivals."""
    fine = edges.refine(pixels, rough.ellipses, edge, count, batch.CIRCLE * circle)
    a, b = batch.semi_axes(fine.ellipses)
    inside = batch.in_image(batch.outline(fine.ellipses, batch.turns(64))[0], pixels.shape)
    seen = inside.mean(axis=1).clip(0.01)
    share = fine.good.mean(axis=1) / seen
    needed = np.where(circle, 0.45, 0.6)  # A shorter arc is enough to fix a circle.
    unclear = rough.support < needed + np.where(fine.agreement > 0.5, -0.1, 0.05)
    # An outline that changed much, and yet fits loosely, has slid onto another edge.
    moved = np.abs(fine.ellipses - rough.ellipses)
    drift = (moved[:, 0] + moved[:, 2]) / (a + b) * 4 * (1 - fine.agreement).clip(max=0.5)
    doubtful = unclear | (share < needed) | (fine.scatter > 0.055) | (drift > 0.25)
    # Of outlines that fit about as loosely, the rounder is likelier.
    roundness = 0.08 * circle - 0.8 * (0.7 - fine.agreement).clip(0) * np.log(a / b)
    merit = fine.agreement + 0.3 * rough.support - drift + roundness
    found = (fine.good.sum(axis=1) > 5) & (share > 0.3) & (drift * seen < 0.6)
    for row in np.flatnonzero(found):
        marks = ("doubtful",) * int(doubtful[row]) + ("cut",) * (not inside[row].all())
        points = fine.points[row, fine.good[row], None].view(float)
        method = "circle" if circle[row] else "geometric"
        yield Outline(points, marks, batch.as_ellipse(fine.ellipses[row]), method), merit[row]


def _in_reading_order(outlines: list[Outline]) -> list[Outline]:
    """Sort into rows. A row holds the objects whose middle is level with some of its first one."""
    keys, bottom = {}, -math.inf
    for outline in sorted(outlines, key=lambda each: each.rough.center[1]):
        x, y = outline.rough.center
        if y > bottom:
            bottom = y + outline.rough.b
        keys[outline] = bottom, x
    return sorted(outlines, key=keys.__getitem__)
