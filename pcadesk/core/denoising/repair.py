"""What the noise model does not cover: missing values, spikes, damage and brief events.

The functions take planes (t, h, w), in which the noise's variance is `slope` × value + `base`.
"""

from typing import NamedTuple

import numpy as np

from pcadesk.core.arrays import Array
from pcadesk.core.denoising.grids import box_matrix, doubled, halved, with_neighbours
from pcadesk.core.denoising.noise_model import FEW_PLANES

_RING = np.array([(0, y, x) for y in (-1, 0, 1) for x in (-1, 0, 1) if y or x]).T
_BEFORE_AND_AFTER = np.array([(t, 0, 0) for t in range(-4, 5) if t]).T
_SPIKE = 6  # In σ, beyond the neighbours.
_EVENT = (4.5, 6.0)  # In σ. Between these, a difference goes from being noise to being kept.


class Variance(NamedTuple):
    """The noise's variance as a line in the value, with a slope and a base (t, 1, 1) a plane."""

    slope: Array
    base: Array

    def at(self, values: Array) -> Array:
        """Return the variance at these values. At noisy ones, it is right on average."""
        line = self.slope * values
        line += self.base
        return np.maximum(line, 0, out=line)

    def of(self, planes: Array | slice) -> "Variance":
        return Variance(self.slope[planes], self.base[planes])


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
    if min(planes.shape[1:]) < 5:
        return spikes
    boxes = with_neighbours(np.ones(planes.shape[1:], np.float32), (0, 1))
    excess = planes - (with_neighbours(planes, (1, 2)) - planes) / (boxes - 1)
    far = excess**2 > _SPIKE**2 * np.maximum(noise.at(planes - excess), noise.slope**2)
    places = np.array(np.unravel_index(np.flatnonzero(far), far.shape))

    def standing_out(places: Array, steps: Array, companions: int) -> Array:
        """Keep the places far beyond these neighbours, more sharply than the scene varies."""
        around = places[..., np.newaxis] + steps[:, np.newaxis]
        last = np.reshape(planes.shape, (3, 1, 1)) - 1
        sign = np.sign(excess[*places])
        others = np.sort(sign[:, np.newaxis] * planes[*(last - abs(last - abs(around)))])
        low, high = others[:, 1], others[:, -1 - companions]
        slope, base = noise.slope[places[0], 0, 0], noise.base[places[0], 0, 0]
        sigma = np.sqrt(np.maximum(slope * sign * high + base, 0))
        # At low counts the Poisson tail is longer than σ says, by a few counts.
        needed = np.maximum(_SPIKE * (sigma + slope), 4 * (high - low - sigma))
        return places[:, sign * planes[*places] - high > needed]

    parts = np.array_split(places, 1 + places.size // 2**18, axis=1)  # A rough scene has millions.
    places = standing_out(np.hstack([standing_out(part, _RING, 1) for part in parts]), 2 * _RING, 1)
    if len(planes) > FEW_PLANES:
        if hot_pixels:
            spikes[*places] = True
            spikes[:] = spikes.mean(axis=0) > 0.5
        places = standing_out(places, _BEFORE_AND_AFTER, 2)  # What lasts is real, even in a pixel.
    spikes[*places] = True
    return spikes


def find_damaged(planes: Array) -> Array:
    """Say which planes are full of detail that the others cannot predict, as a garbled frame is."""
    flat = planes.reshape(len(planes), -1)
    if len(flat) <= FEW_PLANES or flat.shape[1] < 2:
        return np.zeros(len(flat), bool)
    details = np.diff(flat)[:, :: 1 + flat.shape[1] // 4096].astype(float)
    precision = np.linalg.inv(details @ details.T / details.shape[1] + np.eye(len(flat)))
    misses = np.median(np.abs(precision @ details), axis=1) / precision.diagonal()
    return misses > 3 * max(1, np.median(misses))  # Unit noise gives about 1.


def restore_heights(planes: Array, estimate: Array, noise: Variance, least: float = 1.5) -> None:
    """Scale the estimate's brief rises back up, where the data shows that they were higher.

    Shrinkage finds where a transient is, but flattens it. Its height in each plane is refitted by
    least squares over 9 × 9 pixels, as in the relaxed lasso (Meinshausen 2007).
    """
    in_time, down, across = map(box_matrix, planes.shape, (32, 4, 4))
    baseline = np.tensordot(in_time / in_time.sum(axis=1, keepdims=True), estimate, 1)
    rises = np.maximum(estimate - baseline, 0)
    # Shrinkage takes the most from a rise's summit, so the refitted shape is made sharper.
    summits = with_neighbours(with_neighbours(rises, (1, 2), np.maximum), (1, 2), np.maximum)
    rises *= rises / (summits + 1e-9)
    weighted = rises / np.maximum(noise.at(estimate), 0.1)
    missed = down @ (weighted * (planes - estimate)) @ across
    energy = down @ (weighted * rises) @ across
    # The refit fades in over one σ, once `least` σ was missed. A leap to many times the counts
    # around it hides what was missed in its own noise, and is always refitted.
    usual = np.minimum(np.roll(estimate, 3, axis=0), np.roll(estimate, -3, axis=0))
    usual = np.maximum(noise.at(usual), np.maximum(0.2, 0.3 * noise.slope**2))
    sure = np.maximum(noise.slope * summits / usual - 6, 0)
    factors = np.clip(missed / np.sqrt(energy + 1e-9) - least + sure, 0, 1) * missed / (energy + 1)
    estimate += rises * with_neighbours(factors, (1, 2)) / 9


def restore_events(planes: Array, estimate: Array, noise: Variance) -> None:
    """Put the data back into the estimate wherever 3 × 3 pixels clearly contradict it."""
    residual = planes - estimate
    sums = with_neighbours(residual, (1, 2))
    expected = with_neighbours(noise.at(estimate), (1, 2)) + noise.slope**2
    # Halfway to the observed level, the variance allows for the Poisson tail.
    scores = np.abs(sums) / np.sqrt(expected + noise.slope * np.maximum(sums, 0) / 2 + 1e-12)
    # Noise that neighbours share spreads the scores more widely than the model says.
    scores /= max(1.0, float(np.quantile(scores.ravel()[:: 1 + scores.size // 20011], 0.68)))
    low, high = _EVENT
    touched = np.flatnonzero(scores.max(axis=(1, 2)) > low)
    shares = np.clip((scores[touched] - low) / (high - low), 0, 1)
    estimate[touched] += with_neighbours(shares, (1, 2), np.maximum) * residual[touched]
