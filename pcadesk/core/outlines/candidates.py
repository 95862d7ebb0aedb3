"""Where to look for objects, and which of the rough ellipses to keep.

Overlapping candidates are thinned by greedy non-maximum suppression.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from pcadesk.core.arrays import Array
from pcadesk.core.ellipse import Ellipse
from pcadesk.core.outlines import batch
from pcadesk.core.outlines.edges import Edge
from pcadesk.core.outlines.search import RAYS, Candidates, Level, Pyramid
from pcadesk.core.progress import Progress, subprogress

_LEAST_EVIDENCE = 5.5
"""Near a click, the best ellipse reaches about 3.5 in white noise and 4.5 in blurred noise."""
_DISC = np.sqrt((np.arange(48) + 0.5) / 48) * np.exp(2.39996j * np.arange(48))
"""Places that fill the unit disc evenly."""


@dataclass(frozen=True)
class Example:
    """What other objects must resemble."""

    ellipse: Ellipse
    edge: Edge
    contrast: float
    clarity: float
    significance: float
    zoom: int
    """2 if it is unclear and stands out more at twice the usual resolution, and otherwise 1."""


def example_of(image: Array, ellipse: Ellipse, edge: Edge) -> Example:
    """Return how an object stands out, at the resolution that shows it best."""
    row, best, example = batch.as_row(ellipse), 0.0, Example(ellipse, edge, 0, 1, math.inf, 1)
    for zoom in (1, 2):
        binning = _binning(ellipse.b / zoom)
        if level := Level.of(image, binning, row[0], 4 * ellipse.a, edge.weights):
            flank = row[None] + (0, edge.rim * 1.3 * binning, 0)
            found = Pyramid([level], image.shape).judge(flank, np.zeros(1, int), np.ones(1))
            if (evidence := found.evidence.item()) > best:
                best, clarity = evidence, max(found.clarity.item(), 0.5)
                example = Example(
                    ellipse, edge, found.contrast.item(), clarity, found.significance.item(), zoom
                )
            if found.support.item() > 0.85:
                break
    return example


def around(image: Array, click: complex) -> Iterator[Candidates]:
    """Give the objects around a click, the likeliest first, each as a few rival outlines."""
    levels: list[Level] = []
    seeds = []
    while level := Level.of(image, 2 ** len(levels), click, 42 * 2 ** len(levels)):
        for radius in level.binning * np.array([6, 9, 14] if levels else [3, 4.2, 6, 9, 14]):
            for sign in (1, -1) if radius < min(image.shape[:2]) else ():
                centers, share = level.centers(radius, sign)
                away = np.abs(centers - click) / radius
                best = np.argsort(np.where(away < 2, -share / (2 + away), 0))[:2]
                centers = np.append(centers[best[away[best] < 2]], click)
                seeds.append((batch.circles(centers, radius), len(levels), sign))
        levels.append(level)
    found = Pyramid(levels, image.shape).search(seeds, (True, True, False))
    inside = batch.reach(found.ellipses, np.array(click))[:, 0] < 1.05
    found = found[inside & (found.evidence > _LEAST_EVIDENCE) & (found.support > 0.45)]
    size, (a, b) = batch.radius(found.ellipses), batch.semi_axes(found.ellipses)
    # Small, faint and long ellipses fit by chance more easily.
    merit = (1 - 1 / size) * (1 - 3 / found.significance) * (b / a) ** 0.25
    merit *= found.support * found.clarity
    order = distinct(found.ellipses, merit, nested=True)
    # Of nested outlines, such as a pupil and an iris, a clear inner one is more likely meant.
    inner = (size[order[:1]] / size[order]).clip(max=4) ** (found.support[order] - 0.5).clip(
        0, 0.22
    )
    for best in order[np.argsort(-merit[order] * inner)[:3]]:
        same = _shared(found.ellipses[best], found.ellipses, nested=True) > 0.5
        same &= (found.signs == found.signs[best]) & (size < 1.05 * size[best])
        rivals = np.flatnonzero(same & (merit > 0.7 * merit[best]) & (merit <= merit[best]))
        yield found[rivals[distinct(found.ellipses[rivals], merit[rivals], True, 0.88)[:4]]]


def like(image: Array, example: Example, within: float, progress: Progress) -> Candidates:
    """Return the objects that resemble the example, up to some way from it along x and y.

    They are from half to twice its size. That range widens where many lie at one end of it, so
    that an even spread of sizes is not cut short.
    """
    model = example.ellipse
    limits = math.sqrt(model.a * model.b) * np.array([1 / 2.2, 2.2])
    parts, left = [], 3 * 2 ** np.arange(0, 12, 0.5)
    for start, stop in pairwise((0, 0.8, 0.9, 1)):
        wanted = (left > 1.2 * limits[0] * math.sqrt(model.b / model.a)) & (
            left < max(limits[1] / 1.1, 4)
        )
        step = subprogress(progress, start, stop)
        parts += _search(image, example, within, left[wanted], step)
        found, left = _select(Candidates.joined(parts), example, limits), left[~wanted]
        sizes = batch.radius(found.ellipses[found.support > 0.8])
        at_ends = (np.abs(np.log(sizes / limits[:, None])) < 0.2).sum(axis=1)
        if not (crowded := at_ends > 1 + len(sizes) / 10).any():
            break
        limits *= np.where(crowded, (0.7, 1.4), 1)
    return found


def _search(
    image: Array, example: Example, within: float, radii: Array, progress: Progress
) -> list[Candidates]:
    model, row = example.ellipse, batch.as_row(example.ellipse)
    levels: list[Level] = []
    seeds = []
    for done, radius in enumerate(radii):
        progress(0.3 * done / len(radii))
        binning = _binning(radius / example.zoom)
        if not levels or levels[-1].binning != binning:
            if not (level := Level.of(image, binning, row[0], within, example.edge.weights)):
                break
            levels.append(level)
        for sign in (1, -1) if example.edge.rim else (1,):  # A rim has two flanks.
            centers, share = levels[-1].centers(radius, sign)
            starts = batch.circles(centers[share > 0.09 * math.sqrt(model.b / model.a)], radius)
            seeds.append((np.vstack([starts, row]), len(levels) - 1, sign))
    if not seeds:
        return []
    # A long object takes two wide passes to reach from a circle.
    passes = (True, True, False) if model.a > 1.5 * model.b else (True, False)
    return [Pyramid(levels, image.shape).search(seeds, passes, subprogress(progress, 0.3, 1))]


def _binning(radius: float) -> int:
    """Return the power of two that brings a radius below 12 pixels."""
    return 1 << max(int(math.log2(radius / 5.9)), 0)


def _select(found: Candidates, example: Example, limits: Array) -> Candidates:
    """Return the best candidate for each object that resembles the example."""
    (a, b), model = batch.semi_axes(found.ellipses), example.ellipse
    size = np.sqrt(a * b)
    unlike = np.log([size / math.sqrt(model.a * model.b), a / b / (model.a / model.b)]).T
    alike = (limits[0] < size) & (size < limits[1]) & (unlike[:, 1] < 1.2) & (found.support > 0.25)
    alike &= found.significance > np.clip(example.significance / 3, 5.5, 7)
    alike &= found.contrast > example.contrast / 8
    found, unlike = found[alike], unlike[alike]
    merit = found.support * (found.clarity / example.clarity).clip(0, 1)
    # The clear objects tell which sizes and shapes are usual. Others need a better outline.
    clear = np.vstack([(0, 0), unlike[merit > 0.8]])
    deviations = (unlike - np.median(clear, axis=0)) / np.hypot(clear.std(axis=0), 0.12)
    merit -= np.minimum(0.02 * np.square(deviations).sum(axis=1), 0.3)
    order = distinct(found.ellipses, merit)
    found, merit = found[order], merit[order]

    # A gap in an outline is partly excused where a good object lies over it or against it.
    # An edge does not count where it is that of a better object.
    own, other = _neighbours(found.ellipses)
    places, normals = (z[own] for z in batch.outline(found.ellipses, RAYS))
    covered = batch.reach(found.ellipses[other], places) < (1.35 if example.edge.rim else 1.15)
    same_way = ((places - found.ellipses[other, :1]) * normals.conj()).real > 0
    same_way |= example.edge.rim  # A rim looks the same from both sides.
    excused, borrowed = np.zeros((2, *found.edge.shape))
    np.maximum.at(excused, own, covered * merit[other, None].clip(max=0.6))
    np.maximum.at(borrowed, own, 1.0 * (covered & same_way & (other < own)[:, None]))
    return found[merit + (found.gaps * excused - found.edge * borrowed).sum(axis=1) > 0.42]


def distinct(ellipses: Array, merit: Array, nested: bool = False, most: float = 0.6) -> Array:
    """Return the ellipses, best first, that share at most so much of their area with a better one.

    With `nested`, a small ellipse inside a large one counts as another object.
    """
    own, other = _neighbours(ellipses)
    starts = np.searchsorted(own, np.arange(len(ellipses) + 1))
    free, kept = np.ones(len(ellipses), bool), []
    for index in np.argsort(-merit).tolist():
        if free[index]:
            kept.append(index)
            near = other[starts[index] : starts[index + 1]]
            if len(near := near[free[near]]):
                free[near[_shared(ellipses[index], ellipses[near], nested) > most]] = False
    return np.array(kept, int)


def _shared(ellipse: Array, others: Array, nested: bool) -> Array:
    """Return the area shared with each of the others, over the larger (nested) or smaller area."""
    inside = (batch.reach(ellipse[None], batch.outline(others, _DISC)[0]) < 1).mean(axis=1)
    ratio = (batch.radius(others) / batch.radius(ellipse)) ** 2
    return inside * (np.minimum if nested else np.maximum)(ratio, 1)


def _neighbours(ellipses: Array) -> tuple[Array, Array]:
    """Return the pairs of ellipses that may touch, both ways round, in order of the first."""
    a = batch.semi_axes(ellipses)[0]
    cells = ellipses[:, 0] / (2.2 * a.max(initial=1))
    keys = (np.floor(cells.imag) * 2**24 + np.floor(cells.real)).astype(np.int64)
    order = np.argsort(keys)
    rows = (keys[:, None] + 2**24 * np.arange(-1, 2)).ravel()  # Each is three cells wide.
    start, stop = (np.searchsorted(keys[order], rows + side) for side in (-1, 2))
    counts = stop - start
    own = np.repeat(np.arange(len(rows)) // 3, counts)
    other = order[np.arange(len(own)) + np.repeat(stop - np.cumsum(counts), counts)]
    near = np.abs(ellipses[own, 0] - ellipses[other, 0]) < 1.1 * (a[own] + a[other])
    return own[near & (own != other)], other[near & (own != other)]
