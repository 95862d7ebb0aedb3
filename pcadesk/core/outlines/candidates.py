"""Where to look for objects, and which of the rough ellipses to keep."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from pcadesk.core.arrays import Array
from pcadesk.core.ellipse import Ellipse
from pcadesk.core.outlines import batch
from pcadesk.core.outlines.edges import Edge
from pcadesk.core.outlines.search import Candidates, Level, Pyramid
from pcadesk.core.progress import Progress, subprogress

_LEAST_EVIDENCE = 5.5
"""Near a click, the best ellipse reaches about 3.5 in white noise and 4.5 in blurred noise."""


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
            if (evidence := (found.support * found.significance).item()) > best:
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
    found = Pyramid(levels, image.shape).search(seeds, wide=2, circles=True)
    inside = batch.reach(found.ellipses, np.array(click))[:, 0] < 1.05
    evident = found.support * found.significance > _LEAST_EVIDENCE
    found = found[inside & evident & (found.support > 0.45)]
    size, (a, b) = batch.radius(found.ellipses), batch.semi_axes(found.ellipses)
    # Small, faint and long ellipses fit by chance more easily, above all to a part of an outline.
    merit = (1 - 1 / size) * (1 - 3 / found.significance) * found.support * found.clarity
    merit *= (b / a) ** np.maximum(6 * (0.82 - found.support), 0.25)
    order = batch.distinct(found.ellipses, merit, nested=True)
    # Of nested outlines, such as a pupil and an iris, a clear inner one is more likely meant.
    weight = (found.support[order] - 0.65).clip(0, 0.22)
    inner = (size[order[:1]] / size[order]).clip(max=4) ** weight
    for best in order[np.argsort(-merit[order] * inner)[:3]]:
        same = batch.overlap(found.ellipses[best], found.ellipses, nested=True) > 0.5
        same &= (found.signs == found.signs[best]) & (size < 1.05 * size[best])
        rivals = np.flatnonzero(same & (merit > 0.7 * merit[best]))
        yield found[rivals[batch.distinct(found.ellipses[rivals], merit[rivals], True, 0.95)[:8]]]


def like(image: Array, example: Example, within: float, progress: Progress) -> Candidates | None:
    """Return the objects that resemble the example, up to some way from it along x and y.

    They are from half to twice its size. That range widens where many lie at one end of it, so
    that an even spread of sizes is not cut short.
    """
    model = example.ellipse
    limits = math.sqrt(model.a * model.b) * np.array([1 / 2.2, 2.2])
    parts, left = [], 3 * 2 ** np.arange(0, 12, 0.5)
    for start, stop in pairwise((0, 0.8, 0.9, 1)):
        least, most = 1.2 * limits[0] * math.sqrt(model.b / model.a), max(limits[1] / 1.1, 4)
        wanted = (least < left) & (left < most)
        parts += _search(image, example, within, left[wanted], subprogress(progress, start, stop))
        if not parts:
            return None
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
    wide, circles = 1 + (model.a > 1.5 * model.b), model.a < 1.3 * model.b
    pyramid = Pyramid(levels, image.shape)
    return [pyramid.search(seeds, wide, circles, subprogress(progress, 0.3, 1))]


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
    merit -= np.minimum(0.01 * np.square(deviations).sum(axis=1), 0.3)
    # That holds all the more where an outline has gaps, as a long one may then join two objects.
    larger, longer = deviations.T
    merit -= (1 - found.support) * (0.05 * np.abs(larger) + 0.25 * longer.clip(0))
    kept = np.flatnonzero(merit > 0.3)
    kept = kept[batch.distinct(found.ellipses[kept], merit[kept])]
    # Among clear objects, a far less clear one is a gap between them.
    return found[kept[merit[kept] > 0.42 * np.quantile(np.append(merit[kept], 1), 0.75)]]
