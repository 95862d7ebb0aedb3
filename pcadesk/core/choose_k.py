"""The three ways to choose k. Each returns the analysis, grown if need be, and the k."""

import math
from bisect import bisect_left
from dataclasses import replace

from numpy.typing import DTypeLike

from pcadesk.core.analysis import Analysis
from pcadesk.core.noise import find_signal
from pcadesk.core.pca import decompose
from pcadesk.core.preprocessing import DataMatrix
from pcadesk.core.progress import Progress, silent
from pcadesk.core.quality import rms_error

_CORRECTIONS = 4


def by_variance(
    analysis: Analysis, share: float, progress: Progress = silent
) -> tuple[Analysis, int]:
    """Choose the fewest components that keep this share of the variance."""

    def falls_short() -> bool:
        return analysis.running_shares[-1] < share and analysis.count < analysis.max_rank

    if falls_short() and not analysis.switched_off:
        samples, center = analysis.samples, analysis.pca.centred
        pca = decompose(samples, center=center, variance=share, progress=progress)
        analysis = replace(analysis, pca=pca)
    while falls_short():
        analysis = analysis.with_at_least(max(50, 6 * analysis.count), progress)
    return analysis, analysis.k_for_variance(share)


def error_for(psnr: float, matrix: DataMatrix) -> float:
    """Return a mean squared error that is small enough for this PSNR, even after rounding."""
    error = rms_error(psnr, matrix.peak)
    error *= error
    return 0.98 * (max(error - 1 / 12, error / 2) if matrix.pixels.dtype.kind in "iu" else error)


def by_psnr(
    analysis: Analysis, floor: float, progress: Progress = silent, dtype: DTypeLike | None = None
) -> tuple[Analysis, int]:
    """Choose the fewest components whose exported image, of this type, reaches this PSNR.

    Measuring one k takes a pass over the pixels. So each guess comes from the spectrum's estimate,
    corrected by how far off that was for the last guess.
    """
    low, high = -1, math.inf  # The answer is above `low`, and at most `high`.
    correction, rounds = 0.0, 0
    while high - low > 1:
        ks = range(low + 1, int(min(high, analysis.count + 1)))
        guess = bisect_left(ks, floor - correction, key=analysis.estimated_psnr)
        if guess == len(ks) and high == math.inf and analysis.count < analysis.max_rank:
            is_near = analysis.estimated_psnr(analysis.count) + correction > floor - 1
            more = analysis.count // 5 + 2 if is_near else max(50, 5 * analysis.count)
            analysis = analysis.with_at_least(analysis.count + more, progress)
            continue
        if not ks:
            return analysis, analysis.count
        k = ks[min(guess, len(ks) - 1) if rounds < _CORRECTIONS else len(ks) // 2]
        psnr, rounds = analysis.psnr(k, progress, dtype), rounds + 1
        low, high = (low, k) if psnr >= floor else (k, high)
        if math.isfinite(psnr - analysis.estimated_psnr(k)):
            correction = psnr - analysis.estimated_psnr(k)
    return analysis, int(high)


def by_noise(analysis: Analysis, progress: Progress = silent) -> tuple[Analysis, int]:
    """Choose the components that stand above the noise."""
    signal = find_signal(analysis.samples, analysis.pca, len(analysis.samples), progress)
    return replace(analysis, pca=signal.computed), signal.rank
