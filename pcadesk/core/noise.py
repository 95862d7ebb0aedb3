"""Choosing k by noise.

Gavish and Donoho's threshold takes the noise to be the same everywhere. Shot noise, bleaching and
damaged frames break that, so the components above it are candidates, and each is then held against
the noise of the frames and pixels that it lives in.
"""

import math
from dataclasses import dataclass

import numpy as np

from pcadesk.core.arrays import Array
from pcadesk.core.pca import PCA, decompose, residual_shares, singular_values
from pcadesk.core.progress import Progress, silent, subprogress

LARGEST_EXACT = 3000  # Past this short side, the median σ is estimated from a part of the data.
_PART = (1500, 15000)  # That part's short and long side.
_MARGIN = 1.2  # In variance. Even noise lets nothing pass the threshold at less than 4/3.
_FEWEST = 8  # Samples or pixels from which uneven noise can be told from signal.


@dataclass(frozen=True, eq=False)
class Signal:
    """The components that stand above the noise, and what they leave over."""

    pca: PCA
    residuals: Array
    """(n,): the share of all variance that they miss in each sample."""


def noise_rank(data: Array, pca: PCA, progress: Progress = silent) -> int:
    """Return the least k that keeps every pattern above the noise. `pca` may hold any number."""
    return _rank_without_damage(find_signal(data, pca, len(data), progress).pca)


def find_signal(data: Array, pca: PCA, most: int, progress: Progress) -> Signal:
    """Return the components up to the noise threshold, but no more than `most`."""
    pca = _candidates(data, pca, most, subprogress(progress, 0, 0.7))
    by_sample, by_pixel = residual_shares(data, pca, subprogress(progress, 0.7, 0.9))
    k = _last_above_noise(pca, by_sample, by_pixel, subprogress(progress, 0.9, 1))
    for scores in pca.scores.T[k:]:
        by_sample += _shares(scores, pca.norm)
    progress(1.0)
    return Signal(pca.leading(k), by_sample)


def _candidates(data: Array, pca: PCA, most: int, progress: Progress) -> PCA:
    """Return the components above Gavish and Donoho's threshold, computing any that are missing."""
    if pca.norm == 0:
        return pca
    n, d = len(data), len(pca.mean)
    if min(n, d) > LARGEST_EXACT:
        spectrum, median = pca.spectrum, _estimated_median(data, pca, subprogress(progress, 0, 0.5))
    else:
        spectrum = pca.spectrum
        if spectrum is None:
            spectrum = singular_values(data, pca.centred, subprogress(progress, 0, 0.5))
        median = _median(spectrum, min(n - pca.centred, d))
    short, long = sorted((n - pca.centred, d))
    threshold = float(np.polyval([0.56, -0.95, 1.82, 1.43], short / long)) * median
    if spectrum is not None:
        most = min(most, int(np.count_nonzero(spectrum > threshold)))
    start = 0.5
    while pca.k < most and not pca.complete and (pca.singular_values > threshold).all():
        k = most if spectrum is not None else min(most, max(50, 4 * pca.k))
        stage, start = subprogress(progress, start, (1 + start) / 2), (1 + start) / 2
        pca = decompose(data, k, center=pca.centred, progress=stage)
    return pca.leading(min(most, int(np.count_nonzero(pca.singular_values > threshold))))


def _median(spectrum: Array, possible: int) -> float:
    """Return the median σ, given those that are not zero.

    A few σ and then zeros are patterns without noise. Many and then zeros are noisy data with
    repeated frames or masked pixels, where the zeros say nothing about the noise.
    """
    if len(spectrum) >= max(2 * _FEWEST, possible / 4):
        return float(np.median(spectrum))
    return float(np.median(np.pad(spectrum, (0, possible - len(spectrum)))))


def _estimated_median(data: Array, pca: PCA, progress: Progress) -> float:
    """Return the median σ that the noise in a random part of the data would give the whole."""
    n, d = len(data), len(pca.mean)
    random = np.random.default_rng(0)
    frames, pixels = (
        np.sort(random.choice(size, min(size, wanted), replace=False))
        for size, wanted in zip((n, d), _PART if n < d else _PART[::-1], strict=True)
    )
    where = np.unravel_index(pixels, pca.sample_shape)
    chosen = np.empty((len(frames), len(pixels)), data.dtype)
    for row, frame in enumerate(frames):
        progress(0.2 * row / len(frames))
        chosen[row] = data[frame][where]
    spectrum = singular_values(chosen, pca.centred, subprogress(progress, 0.2, 1))
    median = _median(spectrum, min(chosen.shape))
    return median * _median_of_unit_noise(n, d) / _median_of_unit_noise(*chosen.shape)


def _median_of_unit_noise(n: int, d: int) -> float:
    """Return the median σ of the Marchenko–Pastur law, to about 1%."""
    return math.sqrt(max(n, d) - min(n, d) / 3)


def _last_above_noise(pca: PCA, by_sample: Array, by_pixel: Array, progress: Progress) -> int:
    """Return the number of the last component that uneven noise cannot account for."""
    n, d = len(by_sample) - pca.centred, len(by_pixel)
    if min(n, d) - pca.k < _FEWEST or by_sample.sum() < 1e-12:
        return pca.k

    def shares(index: int) -> tuple[Array, Array]:
        in_rows = _shares(pca.scores[:, index], pca.norm)
        return in_rows, _shares(pca.components[index], 1.0) * in_rows.sum()

    # All that is not yet known to be signal counts as noise.
    rows, columns = by_sample.copy(), by_pixel.copy()
    for index in range(pca.k):
        progress(index / pca.k / 2)
        in_rows, in_columns = shares(index)
        rows += in_rows
        columns += in_columns
    last = 0
    for index in range(pca.k):
        progress(0.5 + index / pca.k / 2)
        in_rows, in_columns = shares(index)
        share = in_rows.sum()
        other_rows = np.maximum(rows - in_rows, by_sample)
        other_columns = np.maximum(columns - in_columns, by_pixel)
        # Independent noise of any unevenness has no σ far above its longest row plus column.
        towers = share > _MARGIN * (other_rows.max() ** 0.5 + other_columns.max() ** 0.5) ** 2
        # Scaled to the same variance in each row and column, it has none above √n + √d.
        evened = _ratio_sum(in_rows, rows) * _ratio_sum(in_columns, columns) * rows.sum() / share
        if towers or evened > _MARGIN * (n**0.5 + d**0.5) ** 2:
            rows, columns, n, d = other_rows, other_columns, n - 1, d - 1
            last = index + 1
    return last


def _rank_without_damage(pca: PCA) -> int:
    """Return k less the components at its end that only rebuild single frames."""
    n, rank = len(pca.scores), pca.k
    directions = pca.scores / pca.singular_values
    alone = np.vecdot(directions, directions) > 0.8
    if n <= _FEWEST or alone.mean() > 0.25:
        return rank
    # Fitting the earlier components spreads about k/n of a frame's damage to the others.
    elsewhere = 1 - (directions[alone] ** 2).sum(axis=0)
    while rank and elsewhere[rank - 1] < np.clip(3 * (rank + 1) / n, 0.05, 0.2):
        rank -= 1
    return rank


def _shares(values: Array, norm: float) -> Array:
    return np.divide(values, norm, dtype=np.float64) ** 2


def _ratio_sum(parts: Array, wholes: Array) -> float:
    return float((parts / (wholes + 1e-6 * wholes.mean())).sum())
