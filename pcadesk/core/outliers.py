"""Finding outlying images by Hotelling's T² and the residual (Jackson and Mudholkar 1979).

Blank images are outliers too. The bright peaks of a spectrum, which have the shot noise that goes
with their counts, are not.
"""

import math
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from pcadesk.core.arrays import Array
from pcadesk.core.denoising import NoiseModel, estimate_noise
from pcadesk.core.lazy import spans_of
from pcadesk.core.noise import SUBSAMPLE, find_signal
from pcadesk.core.pca import PCA, eigenpairs
from pcadesk.core.progress import Progress, silent, subprogress

_FEWEST = 6  # Fewer images do not show what is usual.
_FEWEST_PIXELS = 16  # Fewer can be alike by chance.
_RANK = 50  # The most components for a large set, which keeps the check quick.
_MEMORY = 2**29  # Bytes for further components of a small set.
_FALSE_ALARM = 0.01  # The chance that a limit flags any image of a clean set.
_T2_ROOM = 3.0  # Real scores have longer tails than the log-normal fit.
_RESIDUAL_ROOM = 1.1
_ROUNDS = 3
_PEAK = 1.1  # A peak's variance, over that of ordinary images or of those beside it.


@dataclass(frozen=True, eq=False)
class Outliers:
    """How far each of n images is from the others, and which ones are outliers."""

    k: int
    """The number of components at which they were judged."""
    t2: Array
    """(n,): each image's squared Mahalanobis distance from the other, ordinary images."""
    residual: Array
    """(n,): the length of what k components miss, divided by √(1 − leverage)."""
    t2_limit: float
    residual_limit: float
    blank: Array
    """(n,) booleans: next to no contrast. Among varied images, neither limit notices that."""
    peaks: Array
    """(n,) booleans: past a limit only because they hold more counts, and so no outliers."""

    @property
    def flagged(self) -> Array:
        """The positions, from 0 and rising, of the images that are outliers."""
        far = (self.t2 > self.t2_limit) | (self.residual > self.residual_limit)
        return np.flatnonzero(far & ~self.peaks | self.blank)


def find_outliers(data: Array, pca: PCA, progress: Progress = silent) -> Outliers:
    """Return the outliers of `data`, judged at the noise threshold's k whatever `pca` holds."""
    n = len(data)
    max_rank = _RANK
    if min(n, len(pca.mean)) <= SUBSAMPLE[0]:
        max_rank = max(_RANK, _MEMORY // (pca.components.itemsize * len(pca.mean) + 24 * n))
    signal = find_signal(data, pca, max_rank, subprogress(progress, 0, 0.85))
    pca = signal.pca
    directions = pca.scores / pca.singular_values
    leverage = np.vecdot(directions, directions)
    freedom = np.maximum(1 - pca.centred / n - leverage, 0.05)
    residual = pca.norm * np.sqrt(signal.residuals / freedom)
    none = np.zeros(n, bool)
    if n < _FEWEST:
        return Outliers(pca.k, (n - 1) * leverage, residual, math.inf, math.inf, none, none)
    t2 = _robust_t2(directions, leverage, subprogress(progress, 0.85, 0.95))
    blank = _blank(data, subprogress(progress, 0.95, 1))
    rounding = 2e-6 * float(pca.singular_values.max(initial=0))
    residual_limit = max(_RESIDUAL_ROOM * _limit(residual), rounding)
    found = Outliers(pca.k, t2, residual, _T2_ROOM * _limit(t2), residual_limit, blank, none)
    if len(found.flagged) and data.ndim in (3, 4) and min(data.shape[1:3]) > 1:
        found = replace(found, peaks=_peaks(data, found.flagged))
    progress(1.0)
    return found


def _peaks(data: Array, flagged: Array) -> Array:
    """Say which runs of flagged images are brighter than the rest, with the noise to match."""
    n, peaks = len(data), np.zeros(len(data), bool)
    noise = estimate_noise(data)
    if not noise.gain.any():
        return peaks

    def level(index: int) -> float:
        return float(noise.variance(data[index].mean(axis=(0, 1), dtype=float)).mean())

    usual = np.median([level(index) for index in range(0, n, math.ceil(n / 50))])
    real = np.array([index for index in flagged if _fits_noise(data[index], noise)], int)
    for run in np.split(real, np.flatnonzero(np.diff(real) > 1) + 1) if len(real) else ():
        beside = max(level(max(run[0] - 1, 0)), level(min(run[-1] + 1, n - 1)))
        peaks[run] = max(map(level, run)) > _PEAK * min(usual, beside)
    return peaks


def _fits_noise(image: Array, noise: NoiseModel) -> bool:
    """Say whether the finest detail is about as strong as the noise model expects."""
    h, w = (side // 2 * 2 for side in image.shape[:2])
    a, b, c, d = (image[y:h:2, x:w:2].astype(float) for y in (0, 1) for x in (0, 1))
    expected = noise.variance((a + b + c + d) / 4)
    observed = np.minimum((a - b - c + d) ** 2 / 4, 9 * expected)  # Edges count only so much.
    return bool(0.7 < observed.sum() / expected.sum() < 3)


def _suspects(n: int) -> int:
    """Return how many of n images may be damaged alike without hiding each other."""
    return max(min(n // 5, 8), n // 50)


def _usual_count(n: int) -> int:
    """Return how many of n images, counted from either end, are surely ordinary."""
    return min(int(0.9 * n) + 1, n - _suspects(n))


def _blank(data: Array, progress: Progress) -> Array:
    """Say which images have less than a tenth of the range of the flattest ordinary ones."""
    n = len(data)
    if data[0].size < _FEWEST_PIXELS:
        return np.zeros(n, bool)
    spans, axes = np.empty(n), tuple(range(1, data.ndim))
    for part in spans_of(data, progress):
        images = data[part]
        spans[part] = np.subtract(images.max(axes), images.min(axes), dtype=float)
    return spans < np.sort(spans)[-_usual_count(n)] / 10


def _robust_t2(directions: Array, leverage: Array, progress: Progress) -> Array:
    """Return each image's T² against the others, with the most distant ones set aside.

    Plain T² is at most n, and like outliers share that, so they would hide each other.
    """
    n, k = directions.shape
    if k == 0:
        return np.zeros(n)
    count, t2 = n - _suspects(n), leverage
    for done in range(_ROUNDS):
        progress(done / _ROUNDS)
        ordinary = np.argsort(t2)[:count]
        centred = directions - directions[ordinary].mean(axis=0)
        kept = centred[ordinary]
        spreads, axes = eigenpairs(kept.T @ kept)
        centred = centred @ (axes / np.sqrt(spreads + 1e-12))
        t2 = np.vecdot(centred, centred)
        # Sherman–Morrison takes each ordinary image out of the scatter that it is measured by.
        own = t2[ordinary] * count / (count - 1)
        t2[ordinary] = own / np.maximum(1 - own, 1e-6)
    return count * t2


def _limit(values: Array) -> float:
    """Return what the largest of these values would rarely pass, if their tail were log-normal.

    Its width comes from the median and a high quantile that the suspects cannot reach.
    """
    n, normal = len(values), NormalDist()
    rank = _usual_count(n) - 1
    median, high = float(np.median(values)), float(np.sort(values)[rank])
    if median <= 1e-6 * high:  # Most images are the same, so there is no width to measure.
        return 2 * high
    reach = -normal.inv_cdf(_FALSE_ALARM / n) / normal.inv_cdf((rank + 0.5) / n)
    return median * (high / median) ** reach
