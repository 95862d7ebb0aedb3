"""The number of components above the noise, by the optimal hard threshold (Gavish and Donoho 2014).

The threshold takes the noise to be the same everywhere. Shot noise, bleaching, spikes and damaged
frames break that. So the components above it are only candidates, and each is then compared with
the noise of the frames and pixels that it occupies.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from pcadesk.core.arrays import Array
from pcadesk.core.pca import PCA, decompose, eigenpairs, residual_shares, singular_values
from pcadesk.core.progress import Progress, silent, subprogress

SUBSAMPLE = (400, 4000)
"""Past this short side, the median σ comes from a subsample with this short and long side."""
_MARGIN = 1.2  # In variance. Even noise lets nothing pass the threshold at less than 4/3.
_FEWEST = 8  # Samples or pixels from which uneven noise can be told from signal.


@dataclass(frozen=True, eq=False)
class Signal:
    """The components that stand above the noise, and what they leave over."""

    pca: PCA
    residuals: Array
    """(n,): the share of all variance that they miss in each sample."""
    computed: PCA
    """All the components that were computed on the way, as they are in the data."""

    @property
    def rank(self) -> int:
        """How many patterns stand above the noise."""
        return _rank_without_damage(self.pca)


def noise_rank(data: Array, pca: PCA, progress: Progress = silent) -> int:
    """Return how many patterns stand above the noise. `pca` may hold any number of components."""
    return find_signal(data, pca, len(data), progress).rank


def find_signal(data: Array, pca: PCA, max_rank: int, progress: Progress) -> Signal:
    """Return the components above the noise, among the first `max_rank`."""
    threshold, expected = _threshold(data, pca, subprogress(progress, 0, 0.3))
    growing = subprogress(progress, 0.3, 0.7)
    computed = _grown_past(threshold, expected, data, pca, max_rank, growing)
    above = int(np.count_nonzero(computed.singular_values > threshold))
    pca = computed.leading(min(max_rank, above))
    by_sample, by_pixel = residual_shares(data, pca, subprogress(progress, 0.7, 0.9))
    pca = _without_spikes(pca)
    k = _last_above_noise(pca, by_sample, by_pixel, subprogress(progress, 0.9, 1))
    k = min(k, int(np.count_nonzero(pca.singular_values > threshold)))
    by_sample += _shares(pca.scores[:, k:], pca.norm).sum(axis=1)
    progress(1.0)
    return Signal(pca.leading(k), by_sample, computed)


def _threshold(data: Array, pca: PCA, progress: Progress) -> tuple[float, int]:
    """Return Gavish and Donoho's threshold on σ, and how many σ pass it in a subsample, if any."""
    if pca.norm == 0:
        return math.inf, 0
    expected = 0
    short, long = sorted((len(data) - pca.centred, len(pca.mean)))
    if short > SUBSAMPLE[0]:
        noise, expected = _subsample_noise(data, pca, progress)
        median = noise * _unit_median(short, long)
    elif pca.spectrum is None:
        median = _median(singular_values(data, pca.centred, progress), short)
    else:
        median = _median(pca.spectrum, short)
    return _omega(short, long) * median, expected


def _omega(short: int, long: int) -> float:
    return float(np.polyval([0.56, -0.95, 1.82, 1.43], short / long))


def _unit_median(short: int, long: int) -> float:
    """Return the median σ of unit noise by the Marchenko–Pastur law, to about 1%."""
    return math.sqrt(long - short / 3)


def _median(spectrum: Array, possible: int) -> float:
    """Return the median σ, given those that are not zero.

    A few σ and then zeros are patterns without noise. Many and then zeros are noisy data with
    repeated frames or masked pixels, where the zeros say nothing about the noise.
    """
    if len(spectrum) >= max(2 * _FEWEST, possible / 4):
        return float(np.median(spectrum))
    return float(np.median(np.pad(spectrum, (0, possible - len(spectrum)))))


def _subsample_noise(data: Array, pca: PCA, progress: Progress) -> tuple[float, int]:
    """Return the noise's standard deviation and the rank, from a fixed random subsample."""
    n, d = len(data), len(pca.mean)
    random = np.random.default_rng(0)
    frames, pixels = (
        np.sort(random.choice(size, min(size, wanted), replace=False))
        for size, wanted in zip((n, d), SUBSAMPLE if n < d else SUBSAMPLE[::-1], strict=True)
    )
    chosen = np.empty((len(frames), len(pixels)), data.dtype)
    for row, frame in enumerate(frames):
        progress(0.2 * row / len(frames))
        chosen[row] = data[frame].take(pixels)
    spectrum = singular_values(chosen, pca.centred, subprogress(progress, 0.2, 1))
    short, long = sorted(chosen.shape)
    # The patterns take a larger share of a subsample's spectrum, so they are left out.
    k = int(np.count_nonzero(spectrum > _omega(short, long) * _median(spectrum, short)))
    return _median(spectrum[k:], short - k) / _unit_median(short - k, long - k), k


def _grown_past(
    threshold: float, expected: int, data: Array, pca: PCA, max_rank: int, progress: Progress
) -> PCA:
    """Return a PCA with all the components above the threshold, or at least `max_rank`."""
    start = 0.0
    while pca.k < max_rank and not pca.complete and (pca.singular_values > threshold).all():
        if pca.spectrum is None:
            k = min(max_rank, max(50, 2 * pca.k, 2 * expected))
        else:
            k = max_rank = min(max_rank, int(np.count_nonzero(pca.spectrum > threshold)))
        if k > pca.k:
            stage, start = subprogress(progress, start, (1 + start) / 2), (1 + start) / 2
            pca = decompose(data, k, center=pca.centred, progress=stage)
    return pca


def _without_spikes(pca: PCA) -> PCA:
    """Return the components as they would be without the pixels that hold a spike.

    Such a pixel has a component to itself, whose scores are large in only one or two frames.
    """
    leverage = np.einsum("kd,kd->d", pca.components, pca.components)
    lone = np.flatnonzero(leverage > max(0.2, 4 * np.median(leverage)))
    if len(pca.scores) <= _FEWEST or len(lone) == 0:
        return pca
    directions = pca.scores / pca.singular_values
    energies = np.sort((directions @ pca.components[:, lone]) ** 2, axis=0)
    spikes = lone[energies[-2:].sum(axis=0) > 0.6 * energies.sum(axis=0)]
    if len(spikes) == 0:
        return pca
    relative = pca.singular_values / pca.norm
    rows = pca.components * relative[:, np.newaxis]
    rows[:, spikes] = 0
    values, turn = eigenpairs(rows @ rows.T)
    kept = values > 1e-12 * relative[0] ** 2
    sigma, turn = np.sqrt(values[kept]), turn[:, kept]
    return replace(
        pca,
        components=(turn / sigma).T @ rows,
        singular_values=sigma * pca.norm,
        scores=directions @ turn * (sigma * pca.norm),
        spectrum=None,
    )


def _last_above_noise(pca: PCA, by_sample: Array, by_pixel: Array, progress: Progress) -> int:
    """Return the number of the last component that uneven noise cannot account for."""
    n, d = len(by_sample) - pca.centred, len(by_pixel)
    if min(n, d) - pca.k < _FEWEST or by_sample.sum() < 1e-12:
        return pca.k

    def shares(index: int) -> tuple[Array, Array]:
        in_rows = _shares(pca.scores[:, index], pca.norm)
        return in_rows, _shares(pca.components[index], 1.0) * in_rows.sum()

    # Each candidate counts as noise until it has passed one of two tests.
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
        # However uneven, independent noise has no σ far above its largest row and column norms.
        dominant = share > _MARGIN * (other_rows.max() ** 0.5 + other_columns.max() ** 0.5) ** 2
        # Scaled to the same variance in each row and column, it has none above √n + √d.
        whitened = _ratio_sum(in_rows, rows) * _ratio_sum(in_columns, columns) * rows.sum() / share
        if dominant or whitened > _MARGIN * (n**0.5 + d**0.5) ** 2:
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
