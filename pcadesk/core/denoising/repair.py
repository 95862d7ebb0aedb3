"""What the noise model does not cover: missing values, spikes, and rare strong events.

The functions take planes (t, h, w), in which the noise's variance is `slope` × value + `base`.
"""

from typing import NamedTuple

import numpy as np

from pcadesk.core.arrays import Array
from pcadesk.core.denoising.grids import doubled, halved, with_neighbours
from pcadesk.core.denoising.noise_model import FEW_PLANES

_RING = np.array([(y, x) for y in (-1, 0, 1) for x in (-1, 0, 1) if y or x]).T
_SPIKE = 6  # In σ, beyond the neighbours.
_EVENT = (4.5, 6.0)  # In σ. Between these, a difference goes from being noise to being kept.


class Variance(NamedTuple):
    """The noise's variance as a line in the value, with a slope and a base (t, 1, 1) a plane."""

    slope: Array
    base: Array

    def at(self, values: Array) -> Array:
        """Return the variance at these values. At noisy ones it is unbiased, but may be < 0."""
        return self.slope * values + self.base


def filled(planes: Array, gaps: Array) -> Array:
    """Return the planes with each gap at its pixel's mean, plus how its neighbours depart."""
    known = (~gaps).astype(np.float32)
    planes = np.where(gaps, 0, planes)
    levels = planes.sum((1, 2), keepdims=True) / np.maximum(known.sum((1, 2), keepdims=True), 1)
    counts = known.sum(axis=0, keepdims=True)
    means = ((planes - levels) * known).sum(axis=0, keepdims=True) / np.maximum(counts, 1)
    usual = levels + _spread(means * (counts > 0), (counts > 0).astype(np.float32))
    return np.where(gaps, usual + _spread((planes - usual) * known, known), planes)


def _spread(sums: Array, known: Array) -> Array:
    """Return sums / known, and where nothing is known the same at half the size (push–pull)."""
    means = sums / np.maximum(known, 1e-12)
    if known.all() or max(known.shape[1:]) == 1:
        return means
    coarse = _spread(halved(sums, (1, 2)), halved(known, (1, 2)))
    return np.where(known > 0, means, doubled(coarse, known.shape))


def find_spikes(planes: Array, noise: Variance, hot_pixels: bool) -> Array:
    """Say which values are cosmic rays or dropouts, or if asked belong to hot or dead pixels."""
    spikes = np.zeros(planes.shape, bool)
    if min(planes.shape[1:]) < 3:
        return spikes
    t, y, x = _lone(planes, noise)
    if len(planes) > FEW_PLANES:
        # An event that lasts is real, even in one pixel.
        nearby = np.abs(t + np.array([[-3], [-2], [-1], [1], [2], [3]]))
        nearby = np.minimum(nearby, 2 * len(planes) - 2 - nearby)
        around = np.median(planes[t, *_ring(planes, y, x)], axis=0)
        before = np.median(planes[nearby, y, x], axis=0)
        brief = np.abs(planes[t, y, x] - before) > 0.7 * np.abs(planes[t, y, x] - around)
        if hot_pixels:
            times = np.bincount(y * planes.shape[2] + x, minlength=planes[0].size)
            spikes[:] = times.reshape(planes.shape[1:]) > len(planes) / 2
        t, y, x = t[brief], y[brief], x[brief]
    spikes[t, y, x] = True
    return spikes


def _ring(planes: Array, y: Array, x: Array) -> list[Array]:
    """Return the rows and columns (8, count) around these pixels, mirrored at the edges."""
    return [
        np.pad(np.arange(length), 1, "reflect")[place + 1 + steps[:, np.newaxis]]
        for length, place, steps in zip(planes.shape[1:], (y, x), _RING, strict=True)
    ]


def _lone(planes: Array, noise: Variance) -> tuple[Array, Array, Array]:
    """Return the places that differ from all neighbours but one, more sharply than optics allow."""
    boxes = with_neighbours(np.ones(planes.shape[1:], np.float32), (0, 1))
    around = (with_neighbours(planes, (1, 2)) - planes) / (boxes - 1)
    far = (planes - around) ** 2 > _SPIKE**2 * np.maximum(noise.at(around), noise.slope**2)
    t, y, x = np.unravel_index(np.flatnonzero(far), far.shape)
    sign = np.sign(planes[t, y, x] - around[t, y, x])
    ring = np.sort(sign * planes[t, *_ring(planes, y, x)], axis=0)
    slope, base = noise.slope[t, 0, 0], noise.base[t, 0, 0]
    sigma = np.sqrt(np.maximum(slope * sign * ring[-2] + base, 0))
    excess = sign * planes[t, y, x] - ring[-2]
    # At low counts the Poisson tail is longer than σ says, by a few counts.
    lone = (excess > _SPIKE * (sigma + slope)) & (excess > 4 * (ring[-2] - ring[1] - sigma))
    return t[lone], y[lone], x[lone]


def restore_events(planes: Array, estimate: Array, noise: Variance) -> None:
    """Put the data back into the estimate wherever 3 × 3 pixels clearly contradict it."""
    residual = planes - estimate
    sums = with_neighbours(residual, (1, 2))
    expected = with_neighbours(np.maximum(noise.at(estimate), 0), (1, 2)) + noise.slope**2
    # Halfway to the observed level, the variance allows for the Poisson tail.
    scores = np.abs(sums) / np.sqrt(expected + noise.slope * np.maximum(sums, 0) / 2 + 1e-12)
    # Noise that neighbours share spreads the scores more widely than the model says.
    scores /= max(1.0, float(np.quantile(scores.ravel()[:: 1 + scores.size // 20011], 0.68)))
    low, high = _EVENT
    touched = np.flatnonzero(scores.max(axis=(1, 2)) > low)
    shares = np.clip((scores[touched] - low) / (high - low), 0, 1)
    estimate[touched] += with_neighbours(shares, (1, 2), np.maximum) * residual[touched]
