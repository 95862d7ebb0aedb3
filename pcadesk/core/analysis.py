"""The PCA of an image or a set, and the pixels that its first k components rebuild."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pcadesk.core import quality
from pcadesk.core.arrays import Array
from pcadesk.core.errors import InputError
from pcadesk.core.layouts import LAYOUTS, blocks_in, from_samples, to_samples, with_channels
from pcadesk.core.pca import PCA, decompose
from pcadesk.core.progress import Progress, silent
from pcadesk.core.rasters import Basis, Sum

_VALUES_AT_ONCE = 1 << 18


def analyse(
    pixels: Array,
    layout: str,
    k: int | None = None,
    center: bool = True,
    progress: Progress = silent,
) -> "Analysis":
    """Decompose images (n, h, w) or (n, h, w, c) in a layout of `LAYOUTS`, up to k components."""
    block = LAYOUTS[layout].block(*pixels.shape[1:3])
    samples = to_samples(with_channels(pixels), block)
    known = None
    if pixels.dtype.kind == "f" and not np.isfinite([pixels.min(), pixels.max()]).all():
        samples, known = _fill_gaps(samples, layout == "set")
    pca = decompose(samples, k, center=center, progress=progress)
    return Analysis(pixels, layout, samples, known, quality.peak_of(pixels), pca)


def _fill_gaps(samples: Array, whole_images: bool) -> tuple[Array, Array]:
    """Return the samples with NaN and infinity made harmless, and which values were known."""
    known = np.isfinite(samples)
    if whole_images:
        known = np.asarray(known.all(axis=0, keepdims=True))
        filling = np.zeros((), samples.dtype)  # Zero in every image: no component has it.
    else:
        sums = samples.sum(axis=0, where=known, dtype=np.float64)
        filling = (sums / np.maximum(known.sum(axis=0), 1)).astype(samples.dtype)
    if not known.any():
        raise InputError("No pixel has a finite value in every image.")
    return np.where(known, samples, filling), known


@dataclass(frozen=True, eq=False)
class Analysis:
    pixels: Array
    layout: str
    samples: Array
    """(m, bh, bw, c): what was decomposed."""
    known: Array | None
    """Broadcasts against `samples`. False for NaN, which is left out of the fit and stays NaN."""
    peak: float
    pca: PCA

    @property
    def count(self) -> int:
        """How many components have been computed."""
        return self.pca.k

    @property
    def max_rank(self) -> int:
        """How many components there are, or can be at most while that is not yet known."""
        if self.pca.spectrum is not None:
            return len(self.pca.spectrum)
        return min(len(self.samples) - self.pca.centred, self.samples[0].size)

    def with_at_least(self, k: int, progress: Progress = silent) -> "Analysis":
        """Return this analysis with k components, or with all if there are fewer."""
        if k <= self.count or self.pca.complete:
            return self
        pca = decompose(self.samples, k, center=self.pca.centred, progress=progress)
        return replace(self, pca=pca)

    def grown(self, progress: Progress = silent) -> "Analysis":
        """Return this analysis with several times the components, so that few rounds are needed."""
        return self.with_at_least(max(50, 6 * self.count), progress)

    def grown_until(
        self, enough: Callable[["Analysis"], bool], progress: Progress = silent
    ) -> "Analysis":
        """Compute more components until there are enough, or no more."""
        analysis = self
        while not enough(analysis):
            grown = analysis.grown(progress)
            if grown.count == analysis.count:
                return grown
            analysis = grown
        return analysis

    def is_exact(self, k: int) -> bool:
        return self.pca.complete and k >= self.count

    @cached_property
    def running_shares(self) -> Array:
        """(count + 1,): the share of the variance that 0, 1, 2, … components keep."""
        shares = np.minimum(np.cumsum([0.0, *self.pca.explained_variance_ratio]), 1.0)
        if self.pca.complete:
            shares[-1] = 1.0
        return shares

    def k_for_variance(self, share: float) -> int:
        """Return the least k that keeps this share, or `count` if those computed keep less."""
        return min(int(np.searchsorted(self.running_shares, share)), self.count)

    def deviation(self, index: int) -> float:
        """Return the standard deviation of a component's scores."""
        return math.sqrt(self.pca.explained_variance[index])

    def scores_on(self, indices: Sequence[int]) -> tuple[Array, Array]:
        """Return these components' scores (m, len) and shares (len,): zero past the last one."""
        known = np.less(indices, self.count)
        chosen = np.compress(known, indices)
        scores, shares = np.zeros((len(self.samples), len(known))), np.zeros(len(known))
        scores[:, known] = self.pca.scores[:, chosen]
        shares[known] = self.pca.explained_variance_ratio[chosen]
        return scores, shares

    def values_stored(self, k: int) -> int:
        """Return k(n + d), plus d for the mean. Storage pays while that is below `pixels.size`."""
        n, d = len(self.samples), self.samples[0].size
        return k * (n + d) + d * self.pca.centred

    @property
    def break_even(self) -> int:
        """The greatest k that stores fewer values than the original has; negative for none."""
        fixed = self.values_stored(0)
        return (self.pixels.size - fixed - 1) // (self.values_stored(1) - fixed)

    def estimated_psnr(self, k: int) -> float:
        """Return the PSNR before rounding and clipping, which the spectrum gives for free."""
        return quality.psnr(self.mean_squared_error(k), self.peak)

    def mean_squared_error(self, k: int) -> float:
        """Return what k components leave out, before rounding and clipping."""
        return self.pca.total * (1 - float(self.running_shares[k])) / self.samples.size

    def psnr(self, k: int, progress: Progress = silent) -> float:
        """Return the PSNR of `rebuild(k)`, without holding all of it."""
        if self.is_exact(k):
            return math.inf
        originals = self.samples.reshape(len(self.samples), -1)
        counted = self._counted
        squares = 0.0
        for where, errors in self._blocks(k, progress):
            errors -= originals[where]
            if counted is not None:
                errors *= counted[where]
            squares += np.einsum("ij,ij->", errors, errors)
        values = originals.size if counted is None else np.count_nonzero(counted)
        return quality.psnr(squares / values, self.peak)

    def k_for_psnr(self, floor: float, progress: Progress = silent) -> int:
        """Return the least k whose PSNR reaches the floor, or `count` if none computed does."""
        low, high = -1, self.count  # The answer is above `low`, and at most `high`.
        guess = next((k for k in range(high) if self.estimated_psnr(k) >= floor), high - 1)
        stride = 1
        while high - low > 1:  # Gallop away from the estimate, then bisect.
            if self.psnr(guess, progress) >= floor:
                high, guess = guess, guess - stride
            else:
                low, guess = guess, guess + stride
            stride *= 2
            if not low < guess < high:
                guess = (low + high) // 2
        return high

    def rebuild(self, k: int, progress: Progress = silent) -> Array:
        """Return the pixels that k components give, in the source's shape and type."""
        # All the components give the samples back, by definition. Adding them up would only
        # bring in the rounding of float32, which is enough to move a 16-bit value by a level.
        if self.is_exact(k):
            rebuilt = self.samples
        else:
            rebuilt = np.empty(self.samples.shape, self.samples.dtype)
            for where, values in self._blocks(k, progress):
                rebuilt.reshape(len(rebuilt), -1)[where] = values
        if self.known is not None:
            rebuilt = np.where(self.known, rebuilt, np.nan)
        return from_samples(rebuilt, *self.pixels.shape[1:3]).reshape(self.pixels.shape)

    @cached_property
    def basis(self) -> Basis:
        mean = self.pca.mean.reshape(self.samples.shape[1:])
        if self.known is not None:
            mean = np.where(self.known.any(axis=0), mean, np.nan)
        return Basis(mean, self.pca.eigenimages)

    def project(self, image: Array) -> Array:
        """Return the scores (samples in one image, count) of an image that was not fitted."""
        samples = to_samples(with_channels(image[None]), self.samples.shape[1:3])
        mean = self.pca.mean.reshape(samples.shape[1:])
        return self.pca.project(np.where(np.isfinite(samples), samples, mean))

    def picture(self, scores: Array) -> Sum:
        """Return the image whose samples have these scores (samples in one image, k)."""
        size = self.pixels.shape[1:3]
        grid = (blocks_in(*pair) for pair in zip(size, self.samples.shape[1:3], strict=True))
        return Sum(self.basis, scores.reshape(*grid, scores.shape[1]), size)

    def eigenimage(self, index: int) -> Sum:
        """Return a component as a picture. A lone row shows nothing, so rows give their layer."""
        component = self.pca.eigenimages[index : index + 1]
        basis = Basis(np.broadcast_to(np.float32(0), component.shape[1:]), component)
        return self._as_picture(basis, self.pca.scores[:, index : index + 1])

    def mean_image(self) -> Sum:
        return self._as_picture(self.basis, self.pca.scores[:, :0])

    def _as_picture(self, basis: Basis, scores: Array) -> Sum:
        if self.layout == "rows":
            return Sum(basis, scores[:, None], self.pixels.shape[1:3])
        return Sum(basis, np.ones((1, 1, scores.shape[1]), np.float32), basis.mean.shape[:2])

    @cached_property
    def _counted(self) -> Array | None:
        """(m, d): false for padding and NaN. None where every value counts."""
        counted = self.known
        if self.samples.size != self.pixels.size:
            inside = np.ones(with_channels(self.pixels).shape, bool)
            inside = to_samples(inside, self.samples.shape[1:3], padding="constant")
            counted = inside if counted is None else inside & counted
        if counted is None:
            return None
        shape = len(self.samples), self.samples[0].size
        return np.broadcast_to(counted.reshape(len(counted), -1), shape)

    def _blocks(self, k: int, progress: Progress) -> Iterator[tuple[tuple[slice, slice], Array]]:
        """Yield the rebuilt samples (m, d) in pieces: where, and float64 values as exported."""
        n, d = len(self.samples), self.samples[0].size
        width = min(d, max(1024, _VALUES_AT_ONCE // n))
        height = max(1, _VALUES_AT_ONCE // width)
        for left in range(0, d, width):
            columns = slice(left, left + width)
            components = self.pca.components[:k, columns].astype(np.float64)
            for top in range(0, n, height):
                progress((left + min(width, d - left) * top / n) / d)
                rows = slice(top, top + height)
                values = self.pca.scores[rows, :k].astype(np.float64) @ components
                values += self.pca.mean[columns]
                yield (rows, columns), quality.round_for(values, self.samples.dtype)
