"""Finding odd images, by Hotelling's T², by residual, and by being blank."""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from pcadesk.core.arrays import Array
from pcadesk.core.noise import find_signal
from pcadesk.core.pca import PCA, eigenpairs
from pcadesk.core.progress import Progress, silent, subprogress

_FEWEST = 6  # Fewer images do not show what is usual.
_FEWEST_PIXELS = 16  # Fewer can be alike by chance.
_MEMORY = 2**29  # Bytes for components beyond the first 50.
_FALSE_ALARM = 0.01  # The chance that a limit flags any image of a clean set.
_T2_ROOM = 3.0  # Real scores have longer tails than any law that their bulk suggests.
_RESIDUAL_ROOM = 1.1
_ROUNDS = 3


@dataclass(frozen=True, eq=False)
class Outliers:
    """How odd each of n images is, and which ones are past the limits."""

    k: int
    """The number of components at which they were judged."""
    t2: Array
    """(n,): each image's squared Mahalanobis distance from the other, ordinary images."""
    residual: Array
    """(n,): the length of what k components miss, allowing for the image's own pull on them."""
    t2_limit: float
    residual_limit: float
    blank: Array
    """(n,) booleans: next to no contrast. Among varied images, neither limit notices that."""

    @property
    def flagged(self) -> Array:
        """The positions, from 0 and rising, of the images that are blank or past a limit."""
        far = (self.t2 > self.t2_limit) | (self.residual > self.residual_limit)
        return np.flatnonzero(far | self.blank)


def find_outliers(data: Array, pca: PCA, progress: Progress = silent) -> Outliers:
    """Return the odd images of `data`, judged at the noise threshold's k whatever `pca` holds."""
    n = len(data)
    most = max(50, _MEMORY // (pca.components.itemsize * len(pca.mean) + 24 * n))
    signal = find_signal(data, pca, most, subprogress(progress, 0, 0.85))
    pca = signal.pca
    directions = pca.scores / pca.singular_values
    leverage = np.vecdot(directions, directions)
    freedom = np.maximum(1 - pca.centred / n - leverage, 0.05)
    residual = pca.norm * np.sqrt(signal.residuals / freedom)
    if n < _FEWEST:
        return Outliers(pca.k, (n - 1) * leverage, residual, math.inf, math.inf, np.zeros(n, bool))
    t2 = _robust_t2(directions, leverage, subprogress(progress, 0.85, 0.95))
    blank = _blank(data, subprogress(progress, 0.95, 1))
    rounding = 2e-6 * float(pca.singular_values.max(initial=0))
    residual_limit = max(_RESIDUAL_ROOM * _limit(residual), rounding)
    progress(1.0)
    return Outliers(pca.k, t2, residual, _T2_ROOM * _limit(t2), residual_limit, blank)


def _suspects(n: int) -> int:
    """Return how many of n images may be damaged alike without hiding each other."""
    return max(min(n // 5, 8), n // 50)


def _usual_count(n: int) -> int:
    """Return how many of n images, counted from either end, are surely ordinary."""
    return min(int(0.9 * n) + 1, n - _suspects(n))


def _blank(data: Array, progress: Progress) -> Array:
    """Say which images span less than a tenth of the range that the flattest ordinary ones do."""
    n = len(data)
    if data[0].size < _FEWEST_PIXELS:
        return np.zeros(n, bool)
    spans, axes = np.empty(n), tuple(range(1, data.ndim))
    step = math.ceil(2**22 / data[0].size)
    for start in range(0, n, step):
        progress(start / n)
        images = data[start : start + step]
        spans[start : start + step] = np.subtract(images.max(axes), images.min(axes), dtype=float)
    return spans < np.sort(spans)[-_usual_count(n)] / 10


def _robust_t2(directions: Array, leverage: Array, progress: Progress) -> Array:
    """Return each image's T² against the others, with the most distant ones set aside.

    Plain T² cannot exceed n, and three black frames get only a third of that each.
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
