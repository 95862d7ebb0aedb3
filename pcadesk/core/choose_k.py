"""The three ways to choose k. Each returns the analysis, grown if need be, and the k."""

from numpy.typing import DTypeLike

from pcadesk.core.analysis import Analysis
from pcadesk.core.noise import noise_rank
from pcadesk.core.progress import Progress, silent


def by_variance(
    analysis: Analysis, share: float, progress: Progress = silent
) -> tuple[Analysis, int]:
    """Choose the fewest components that keep this share of the variance."""
    while analysis.running_shares[-1] < share and analysis.count < analysis.max_rank:
        analysis = analysis.grown(progress)
    return analysis, analysis.k_for_variance(share)


def by_psnr(
    analysis: Analysis, floor: float, progress: Progress = silent, dtype: DTypeLike | None = None
) -> tuple[Analysis, int]:
    """Choose the fewest components whose exported image reaches this PSNR."""
    while (
        analysis.count < analysis.max_rank
        and analysis.psnr(analysis.count, progress, dtype) < floor
    ):
        analysis = analysis.grown(progress)
    low, high = -1, analysis.count  # The answer is above `low`, and at most `high`.
    guess = next((k for k in range(high) if analysis.estimated_psnr(k) >= floor), high - 1)
    stride = 1
    while high - low > 1:  # Gallop away from the estimate, then bisect.
        if analysis.psnr(guess, progress, dtype) >= floor:
            high, guess = guess, guess - stride
        else:
            low, guess = guess, guess + stride
        stride *= 2
        if not low < guess < high:
            guess = (low + high) // 2
    return analysis, high


def by_noise(analysis: Analysis, progress: Progress = silent) -> tuple[Analysis, int]:
    """Choose the components that stand above the noise."""
    k = noise_rank(analysis.samples, analysis.pca, progress)
    return analysis.with_at_least(k, progress), k
