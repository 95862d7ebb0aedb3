"""Rough outlines, at a resolution where an object is about 15 pixels across.

Edge pixels vote for centres, as in Loy and Zelinsky's fast radial symmetry transform. Around each
centre, dynamic programming finds the closed path of the strongest edges in polar coordinates. An
ellipse is fitted to the path, and the search is repeated around that ellipse. A part of an outline
fits many ellipses, so a circle is tried as well where the outline is incomplete.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np

from pcadesk.core.arrays import Array
from pcadesk.core.outlines import batch
from pcadesk.core.outlines.sampling import bilinear, binned, principal_colour, rounding_noise
from pcadesk.core.progress import Progress, silent

RAYS = batch.turns(32)
Seeds: TypeAlias = tuple[Array, int, int]
"""Ellipses to start from, with the number of their level and the sign of their edge."""


class Level:
    """The gradient of a binned grey picture, as complex numbers in units of its noise."""

    def __init__(self, grey: Array, origin: complex, binning: int, least_noise: float) -> None:
        self.origin, self.binning = origin - (1 + 1j) * binning, binning
        span = float(np.ptp(grey)) or 1.0
        padded = np.pad(((grey - grey.min()) / span).astype(np.float32), 2, mode="edge")
        smooth = _smoothed(padded)
        across, down = _binomial(smooth), _binomial(smooth.T).T
        self.gradient = np.zeros(smooth.shape, np.complex64)  # It has a border of zeros.
        inner = self.gradient[1:-1, 1:-1]
        inner.real, inner.imag = across[:, 2:] - across[:, :-2], down[2:] - down[:-2]
        some = inner[:: 1 + len(inner) // 100, :: 1 + inner.shape[1] // 100].ravel()
        slope = complex(*np.sort([some.real, some.imag])[:, len(some) // 2])
        # The lengths of noise gradients follow Rayleigh's law, with a lower quartile of 0.76 σ.
        quartile = np.sort(np.abs(some - slope))[len(some) // 4]
        noise = max(float(quartile) / 0.76, least_noise / span, 1e-5)
        inner -= slope
        inner /= noise
        self.noise = noise * span
        self._edges = self._thin_edges()

    @classmethod
    def of(
        cls, image: Array, binning: int, center: complex, half: float, weights: Sequence[float] = ()
    ) -> Self | None:
        """Return the level of a square around a place, or None if it has too few pixels.

        The channels are mixed by the weights, or else so that the square's edges are strongest.
        """
        left, top = (max(int(middle - half), 0) for middle in (center.real, center.imag))
        pixels = image[
            top : max(int(center.imag + half), 0), left : max(int(center.real + half), 0)
        ]
        if min(pixels.shape[:2]) < 6 * binning:
            return None
        values = binned(pixels, binning)
        mix = np.array(weights, np.float32)
        if not weights:
            differences = [values[2:, 2:] - values[:-2, :-2], values[2:, :-2] - values[:-2, 2:]]
            mix = principal_colour(np.concatenate(differences))
        return cls(np.dot(values, mix), complex(left, top), binning, rounding_noise(image))

    def _thin_edges(self) -> tuple[Array, Array, Array]:
        """Return the places, directions and weights of the pixels that Canny's thinning keeps."""
        width, strength = len(self.gradient.T), np.abs(self.gradient).ravel()
        index = np.flatnonzero(strength > 2)
        own = strength[index]
        direction = self.gradient.ravel()[index] / own
        step = (np.rint(direction.real) + width * np.rint(direction.imag)).astype(np.intp)
        kept = (own >= strength[index + step]) & (own > strength[index - step])
        row, column = np.divmod(index[kept], width)
        return column + 0.5 + 1j * (row + 0.5), direction[kept], 1 - 9 / (own[kept] ** 2 + 9)

    def centers(self, radius: float, sign: int) -> tuple[Array, Array]:
        """Return where bright (+1) or dark (−1) objects may be, and how much of each shows."""
        places, direction, weights = self._edges
        radius /= self.binning
        cell = radius / 3
        height, width = (int(side / cell) + 10 for side in self.gradient.shape)
        votes = (places + sign * radius * direction) / cell + (5 + 5j)
        index = votes.imag.astype(np.intp) * width + votes.real.astype(np.intp)
        parts = weights, weights * direction.real, weights * direction.imag
        sums = np.array([np.bincount(index, part, height * width) for part in parts], np.float32)
        total, across, down = (4 * _smoothed(part.reshape(height, width)) for part in sums)
        # Votes that all come from one side are those of a straight edge.
        share = (total - 0.7 * np.sqrt(across**2 + down**2)) / (2 * math.pi * radius)
        highest = np.maximum(np.maximum(share[2:], share[:-2]), share[1:-1])
        highest = np.maximum(np.maximum(highest[:, 2:], highest[:, :-2]), highest[:, 1:-1])
        share = share[1:-1, 1:-1]
        row, column = np.nonzero((share == highest) & (share > 0.04))
        found = (column - 2.5 + 1j * (row - 2.5)) * cell
        return self.origin + found * self.binning, share[row, column]


def _binomial(values: Array) -> Array:
    return (values[:-2] + values[2:]) * 0.25 + values[1:-1] * 0.5


def _smoothed(values: Array) -> Array:
    return _binomial(_binomial(values).T).T


@dataclass(frozen=True)
class Candidates:
    """Rough ellipses, each with how well the picture bears it out."""

    ellipses: Array
    signs: Array
    """+1 where the picture falls outwards, and −1 where it rises."""
    support: Array
    """The share of the outline within the image that has an edge along it."""
    shown: Array
    """The same, as a share of the whole outline."""
    significance: Array
    """How many standard deviations of the noise the edge stands out by."""
    clarity: Array
    """Up to 1: how much calmer than the edge the picture is, within it and on its calmer side."""
    contrast: Array
    """The edge's typical gradient, in the image's units."""

    @staticmethod
    def joined(parts: Sequence["Candidates"]) -> "Candidates":
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        return Candidates(*map(np.concatenate, columns))

    def __getitem__(self, index: Array) -> "Candidates":
        return Candidates(*(values[index] for values in vars(self).values()))


class Pyramid:
    """Several levels in one array, so that all of their candidates are traced together."""

    def __init__(self, levels: Sequence[Level], shape: tuple[int, ...]) -> None:
        self._shape = shape
        self._gradient = np.concatenate([level.gradient.ravel() for level in levels])
        self._sizes = np.array([level.gradient.shape for level in levels], np.int32)
        self._starts = np.cumsum([0, *self._sizes.prod(axis=1)])
        self._origins = np.array([level.origin for level in levels])
        self._binnings = np.array([level.binning for level in levels])
        self._noises = np.array([level.noise for level in levels])

    def search(
        self, seeds: Sequence[Seeds], wide: int, circles: bool, progress: Progress = silent
    ) -> Candidates:
        """Trace ellipses from the seeds, in so many wide passes and a narrow one; judge them."""
        starts = np.concatenate([each[0] for each in seeds])
        kinds = np.repeat([each[1:] for each in seeds], [len(each[0]) for each in seeds], axis=0)
        parts = []

        def trace(rows: Array, passes: list[bool], roundness: float) -> Candidates:
            ellipses, (levels, signs) = starts[rows], kinds[rows].T
            for is_wide in passes:
                ellipses = self._trace(ellipses, levels, signs, is_wide, roundness)
            return self.judge(ellipses, levels, signs)

        for rows in np.array_split(np.arange(len(starts)), 1 + len(starts) // 256):
            progress(rows[0] / len(starts))
            parts.append(trace(rows, [True] * wide + [False], 0.03))
            if circles and len(rows := rows[np.abs(parts[-1].support - 0.55) < 0.3]):
                parts.append(trace(rows, [False, False], batch.CIRCLE))
        return Candidates.joined(parts)

    def _trace(
        self, ellipses: Array, levels: Array, signs: Array, wide: bool, roundness: float
    ) -> Array:
        """Return ellipses moved to the best closed edge, within a factor of 2 if `wide`, or 1.4."""
        count, step = (15, 0.1) if wide else (11, 0.07)
        factors = np.exp(step * (np.arange(count) - count // 2))
        center = ellipses[:, :1]
        places, normals = batch.outline(ellipses, RAYS)
        gradient = self._sample(levels, center, places - center, factors)
        inwards = (-signs[:, None] * normals.conj() / np.abs(normals)).astype(np.complex64)
        slope = (gradient * inwards[..., None]).real
        slope *= np.abs(slope) / (np.abs(gradient) + 1e-6)  # Slanting edges count for less.
        # Strong edges saturate, so that a complete outline beats a few bright spots.
        typical = np.sort(slope.max(axis=2))[:, len(RAYS) // 2, None, None]
        evidence = slope / (np.abs(slope) + np.maximum(0.7 * typical, 2))
        path = _best_closed_path(evidence, 2 if wide else 1)
        weights = np.take_along_axis(evidence, path[..., None], axis=2)[..., 0].clip(0.01)
        weights[(path == 0) | (path == count - 1)] = 0.01
        found = np.exp(step * (path + batch.peak_offset(slope, path) - count // 2))
        tolerance = (0.2 if wide else 0.13) * batch.radius(ellipses)[:, None]
        places = center + (places - center) * found
        return batch.fit(ellipses, places, weights, tolerance, roundness)[0]

    def judge(self, ellipses: Array, levels: Array, signs: Array) -> Candidates:
        """Compare the gradient on each outline with that at two depths on either side."""
        places, normals = batch.outline(ellipses, RAYS)
        lengths, binning = np.abs(normals), self._binnings[levels, None]
        normals /= lengths
        depth = np.maximum(0.25 * batch.semi_axes(ellipses)[1][:, None], 1.5 * binning)
        steps = np.array([0, -1, 1, -2.5, 2.5])
        gradient = self._sample(levels, places, normals * depth, steps)
        gradient *= (-signs[:, None] * normals.conj())[..., None]
        slope, inside, outside = (gradient[..., step].real for step in range(3))
        strength, seen = np.abs(gradient) + 1e-6, batch.in_image(places, self._shape, binning)
        typical = batch.quantile(slope, seen, 0.7).clip(1e-6)
        # An edge runs along the outline, is steepest on it, and is not far weaker than the rest.
        slant = np.maximum(gradient[..., 0].imag ** 2 - 1, 0)  # Less what noise adds.
        aligned = (slope**2 / (slope**2 + slant + 1e-6)) ** 4
        peaked = ((slope - np.maximum(inside, outside)) / (0.15 * strength[..., 0])).clip(0, 1)
        strong = (slope / np.maximum(0.25 * typical, 2)).clip(0, 1)
        lengths *= seen
        visible = lengths.sum(axis=1, keepdims=True) + 1e-9
        shares = lengths / visible * np.minimum(seen.mean(axis=1, keepdims=True) / 0.6, 1) ** 0.5
        # At so few pixels any blob looks round. A finer level judges it instead.
        shares *= (binning == 1) | (batch.radius(ellipses)[:, None] > 4.5 * binning)
        support = (aligned * peaked * strong * shares).sum(axis=1)
        # After the smoothing, noise is independent about every 3.5 pixels.
        independent = np.minimum(visible * 2 * np.pi / len(RAYS) / binning / 3.5, len(RAYS))
        mean_slope = (slope.clip(0, typical) * lengths / visible).sum(axis=1)
        significance = mean_slope * np.sqrt(independent[:, 0])
        calm = np.minimum(*(batch.quantile(strength[..., step], seen) for step in (3, 4)))
        busy = batch.quantile(strength[..., 3], seen, 0.85)
        # In noise alone, these two are 1.2 and 2.
        clarity = 1 - (((calm - 1.2).clip(0) + 0.3 * (busy - 2).clip(0)) / typical)[:, 0]
        shown, contrast = support * seen.mean(axis=1), typical[:, 0] * self._noises[levels]
        return Candidates(ellipses, signs, support, shown, significance, clarity, contrast)

    def _sample(self, levels: Array, start: Array, direction: Array, steps: Array) -> Array:
        """Return the gradient (n, k, steps) at start + step · direction, bilinearly."""
        binning = self._binnings[levels, None]
        start = (start - self._origins[levels, None]) / binning - (0.5 + 0.5j)
        height, width = self._sizes[levels].T[..., None, None]
        first = self._starts[levels, None, None]
        return bilinear(self._gradient, height, width, start, direction / binning, steps, first)


def _best_closed_path(evidence: Array, jump: int) -> Array:
    """Return the step (n, rays) on each ray of the smooth path with the most evidence.

    The best totals are carried around both ways, from a quarter turn before the start.
    """
    count, rays, steps = evidence.shape
    order = np.arange(-rays // 4, rays)
    evidence = np.ascontiguousarray(evidence.transpose(1, 2, 0))
    both = np.concatenate([evidence[order], evidence[-1 - order % rays]], axis=2)
    totals = np.zeros((steps + 2 * jump, 2 * count), np.float32)
    middle = totals[jump:-jump]
    for ray in both:
        best = middle.copy()
        for size in range(1, jump + 1):
            moved = np.maximum(totals[jump - size :][:steps], totals[jump + size :][:steps])
            moved -= 0.08 * size
            np.maximum(best, moved, out=best)
        ray += best
        middle[:] = ray
    through = both[-rays:, :, :count] + both[-rays:, :, count:][::-1] - evidence
    return through.argmax(axis=1).T
