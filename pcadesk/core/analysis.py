"""The PCA of an image, a set or a cube, and the pixels that its first k components rebuild."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from pcadesk.core import quality
from pcadesk.core.arrays import Array
from pcadesk.core.display import Contrast, sample_values, value_limits
from pcadesk.core.errors import InputError
from pcadesk.core.layouts import blocks_in, is_cube, with_channels
from pcadesk.core.lazy import spans_of
from pcadesk.core.pca import PCA, decompose
from pcadesk.core.precision import float_dtype_for
from pcadesk.core.preprocessing import DataMatrix, cut, keep_missing
from pcadesk.core.progress import Progress, silent
from pcadesk.core.rasters import Basis, Mix, Patch, Pixels, Raster, Sum
from pcadesk.core.wording import count

_VALUES_AT_ONCE = 1 << 22
_ALL = slice(None)
_CANCELS = 1e-2
"""An error below this share of the data's spread is lost in the rounding of the spectrum."""


@dataclass(frozen=True, eq=False)
class Analysis:
    """Wherever a method takes k, it means the first k components but for those switched off."""

    pixels: Array
    """(n, h, w) or (n, h, w, c): all the images, with the excluded ones."""
    layout: str
    matrix: DataMatrix
    pca: PCA
    switched_off: frozenset[int] = frozenset()
    is_projection: bool = False
    """Whether the components came from other images. The spectrum then says nothing of these."""

    @property
    def samples(self) -> Any:
        """What was decomposed: an array or a `LazyArray`."""
        return self.matrix.samples

    @property
    def included(self) -> Array:
        """The positions of the images that are not excluded."""
        return self.matrix.frames

    @property
    def per_pixel(self) -> bool:
        return self.matrix.layout.per_pixel

    @property
    def missing(self) -> int:
        return self.matrix.missing

    @property
    def peak(self) -> float:
        return self.matrix.peak

    @cached_property
    def shape(self) -> tuple[int, int]:
        """The numbers n of samples and d of variables."""
        return len(self.matrix.rows), int(self.matrix.used.sum())

    @property
    def size(self) -> int:
        """How many values were decomposed, without the padding of tiles."""
        return min(math.prod(self.shape), self.pixels.size)

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of rebuilt pixels. Only a photo is rounded: a stack would lose faint counts."""
        if len(self.pixels) == 1 and not is_cube(self.pixels.shape):
            return self.pixels.dtype.newbyteorder("=")
        return self.float_dtype

    @cached_property
    def float_dtype(self) -> np.dtype[Any]:
        """float32, unless the values lie beyond its digits or its range."""
        return float_dtype_for(self.pixels, self.matrix.no_data)

    # The components.

    @property
    def count(self) -> int:
        """How many components have been computed."""
        return self.pca.k

    @property
    def max_rank(self) -> int:
        """How many components there are, or can be at most while that is not yet known."""
        if self.pca.spectrum is not None:
            return len(self.pca.spectrum)
        return min(self.shape[0] - self.pca.centred, self.shape[1])

    def with_at_least(self, k: int, progress: Progress = silent) -> "Analysis":
        """Return this analysis with k components, or with all if there are fewer."""
        if k <= self.count or self.pca.complete:
            return self
        pca = decompose(self.samples, k, center=self.pca.centred, progress=progress)
        return replace(self, pca=pca)

    def without(self, components: Collection[int]) -> "Analysis":
        """Return this analysis with just these components, counted from 0, switched off."""
        if frozenset(components) == self.switched_off:
            return self
        other = replace(self, switched_off=frozenset(components))
        for name in vars(self).keys() - {"switched_off", "_factors"}:  # Share what is cached.
            vars(other)[name] = vars(self)[name]
        return other

    def is_on(self, k: int) -> Array:
        """Say of each of the first k components whether it is switched on."""
        return np.isin(np.arange(k), list(self.switched_off), invert=True)

    def kept(self, k: int) -> list[int]:
        """Return the indices of those of the first k components that are switched on."""
        return np.flatnonzero(self.is_on(k)).tolist()

    def is_exact(self, k: int) -> bool:
        return self.pca.complete and k >= self.count and bool(self.is_on(self.count).all())

    def deviation(self, index: int) -> float:
        """Return the standard deviation of a component's scores."""
        return float(self.pca.singular_values[index]) / math.sqrt(max(self.shape[0] - 1, 1))

    def loading(self, index: int) -> Array:
        """Return a component in a sample's shape, with NaN for the variables that are left out."""
        return np.where(self.matrix.used, self.pca.eigenimages[index], np.nan)

    def scores_on(self, indices: Sequence[int]) -> Array:
        """Return the scores (n, len) on these components: zero past the last one."""
        scores = self.pca.scores
        columns = [scores[:, i] if i < self.count else np.zeros(len(scores)) for i in indices]
        return np.array(columns, np.float64).T

    # What k components keep.

    @property
    def running_shares(self) -> Array:
        """(count + 1,): the share of the variance that 0, 1, 2, … components keep."""
        return self._running(self.pca.explained_variance_ratio)

    def k_for_variance(self, share: float) -> int:
        """Return the least k that keeps this share, or `count` if those computed keep less."""
        return min(int(np.searchsorted(self.running_shares, share)), self.count)

    def values_stored(self, k: int) -> int:
        """Return k(n + d), plus d for the mean. Storage pays while that is below `size`."""
        n, d = self.shape
        return len(self.kept(k)) * (n + d) + d * self.pca.centred

    @property
    def break_even(self) -> int:
        """The greatest k that stores fewer values than the original has; negative for none."""
        k = (self.size - self.values_stored(0) - 1) // sum(self.shape)
        for index in sorted(self.switched_off):
            k += index <= k
        return k

    def estimated_error(self, k: int) -> float:
        """Return the RMS error before any rounding, which the spectrum gives for free."""
        left_out = 1 - float(self._running(self._unscaled_shares)[k])
        return self._norm * math.sqrt(left_out / math.prod(self.shape))

    def estimated_psnr(self, k: int) -> float:
        return quality.psnr((self.estimated_error(k) / (self.peak or 1.0)) ** 2, 1.0)

    def psnr(self, k: int, progress: Progress = silent, dtype: DTypeLike | None = None) -> float:
        """Return the PSNR of `rebuild(k)` over the known values, without holding all of it."""
        dtype = np.dtype(dtype or self.dtype)
        is_plain = dtype.kind == "f" and not self.missing and math.prod(self.shape) == self.size
        is_coarse = self.estimated_error(k) > _CANCELS * self._norm / math.sqrt(self.size)
        if self.is_exact(k) or (is_plain and is_coarse and not self.is_projection):
            return self.estimated_psnr(k)
        squares, size = 0.0, 0
        for errors, original, unknown in self._blocks(k, dtype, progress):
            if unknown is not None:
                errors, original = errors[~unknown], original[~unknown]
            errors -= original
            errors /= self.peak or 1.0
            squares += float(np.square(errors, out=errors).sum(dtype=np.float64))
            size += errors.size
        return quality.psnr(squares / size, 1.0)

    def _running(self, shares: Array) -> Array:
        running = np.minimum(np.cumsum(np.append(0.0, shares * self.is_on(self.count))), 1.0)
        if self.is_exact(self.count):
            running[-1] = 1.0
        return running

    @property
    def _norm(self) -> float:
        return self.pca.norm if self.matrix.norm is None else self.matrix.norm

    @cached_property
    def _unscaled_shares(self) -> Array:
        """(count,): each component's share of the variance in the data's own units."""
        if self.matrix.scale is None:
            return self.pca.explained_variance_ratio
        scale = np.where(self.matrix.used, self.matrix.scale, 0).ravel() / (self._norm or 1)
        return (self.pca.singular_values * np.linalg.norm(self.pca.components * scale, axis=1)) ** 2

    # Pictures. All rebuilt pixels, on the screen and in files, come from `_mix` or `_sum`.

    @cached_property
    def basis(self) -> Basis:
        """The mean and the components in the data's own units. Unused variables are NaN."""
        mean, components = self.pca.mean.reshape(self.pca.sample_shape), self.pca.eigenimages
        if (scale := self.matrix.scale) is not None:
            mean, components = mean * scale, components * scale.astype(components.dtype)
        return Basis(np.where(self.matrix.used, mean, np.nan), components)

    @cached_property
    def maps(self) -> Array:
        """(h, w, count): the scores of the pixels layout. No-data pixels are NaN."""
        scores = self.pca.scores
        if len(scores) < self.matrix.sample_count:
            scores = np.full((self.matrix.sample_count, self.count), np.nan, scores.dtype)
            scores[self.matrix.rows] = self.pca.scores
        return scores.reshape(*self.pixels.shape[1:3], self.count)

    @cached_property
    def _map_raster(self) -> Pixels:
        return Pixels(self.maps)

    @cached_property
    def _factors(self) -> tuple[Array, Basis]:
        """The scores and the basis. The smaller has zeros for the components that are off."""
        scores, basis, is_on = self.pca.scores, self.basis, self.is_on(self.count)
        if is_on.all():
            return scores, basis
        if self.per_pixel or scores.size > basis.components.size:
            return scores, Basis(basis.mean, basis.components * is_on[:, None, None, None])
        return scores * is_on, basis

    def project(self, pixels: Array) -> Array:
        """Return the scores (samples, count) of images (n, h, w[, c]) that were not fitted."""
        return self.applied_to(pixels, self.matrix.no_data).pca.scores

    def applied_to(self, pixels: Array, no_data: float | None) -> "Analysis":
        """Return these components with the scores of other images, for pictures and exports."""
        own, images = self.matrix, with_channels(pixels)
        grid = cut(images, own.layout)
        if grid.shape[-3:] != own.used.shape or (len(images) > 1 and len(self.pixels) == 1):
            wanted = count(len(self.pixels), "image")
            raise InputError(f"In this layout, what is projected must be {wanted} of this size.")
        frames = own.frames if self.per_pixel else np.arange(len(images))
        rows = np.arange(math.prod(grid.shape[:-3]))
        matrix = DataMatrix(images, own.layout, frames, grid, rows, own.used, no_data)
        scale, mean = 1 if own.scale is None else own.scale, self.pca.mean.reshape(own.used.shape)
        scores = np.empty((len(rows), self.count), self.pca.scores.dtype)
        missing = np.empty(len(rows), np.intp)
        for span in spans_of(matrix.stored):
            known = matrix.is_known(stored := matrix.stored[span])
            scores[span] = self.pca.project(np.where(known, stored / scale, mean))
            missing[span] = (own.used & ~known).sum(axis=(1, 2, 3))
        if self.per_pixel and (no_values := missing == self.shape[1]).any():
            rows, scores = rows[~no_values], scores[~no_values]
        if not len(rows):
            raise InputError("Every value of what is projected is missing.")
        matrix = replace(
            matrix, rows=rows, missing=int(missing.sum()), scale=own.scale, norm=own.norm
        )
        pca = replace(self.pca, scores=scores, spectrum=None)
        return replace(self, pixels=pixels, matrix=matrix, pca=pca, is_projection=True)

    def scores_of(self, position: int) -> Array:
        """Return the scores (1, count) of the image at this position of a set."""
        if position in self.included:
            return self.pca.scores[np.searchsorted(self.included, [position])]
        return self.project(self.pixels[position, None])

    def rebuilt_image(self, k: int, position: int = 0, channels: slice = _ALL) -> Raster:
        """Return the image at this position as k components rebuild it, unrounded."""
        left_out = self.per_pixel and not self.matrix.used[position, :, channels].any()
        if left_out or (self.is_exact(k) and position in self.included):
            return Pixels(self.matrix.pixels[position, ..., channels], self.matrix.no_data)
        if self.per_pixel:
            return self._mix(self._map_raster, k, [position], channels)
        if len(self.pixels) == 1:
            return self._sum(self._factors[0][:, :k], channels=channels)
        return self.picture(self.scores_of(position)[:, :k], channels)

    def picture(self, scores: Array, channels: slice = _ALL) -> Raster:
        """Return the image whose samples have these scores (samples in one image, k)."""
        return self._sum(scores * self.is_on(scores.shape[1]), channels=channels)

    def _mix(self, maps: Pixels, k: int, frames: Any, channels: slice = _ALL) -> Mix:
        """Return mean + maps × components, with the chosen images as further channels."""
        basis = self._factors[1]
        mean = basis.mean[frames, :, channels].ravel()
        return Mix(maps, basis.components[:k, frames, :, channels].reshape(k, len(mean)), mean)

    def _sum(self, scores: Array, basis: Basis | None = None, channels: slice = _ALL) -> Sum:
        """Return mean + scores × components. Several images come one below the other."""
        basis, (height, width) = basis or self._factors[1], self.pixels.shape[1:3]
        if channels != _ALL:
            basis = Basis(basis.mean[..., channels], basis.components[..., channels])
        down, across = map(blocks_in, (height, width), basis.mean.shape)
        grid = scores.reshape(len(scores) // across, across, scores.shape[1])
        return Sum(basis, grid, (len(grid) // down * height, width))

    def rebuilt_mean(self, k: int, mask: Array) -> Array:
        """Return the mean (n, c) of the rebuilt pixels in a mask (h, w). Left out is NaN."""
        n, height, width, channels = self.matrix.pixels.shape
        means, (scores, basis) = np.full((n, channels), np.nan), self._factors
        if self.per_pixel:  # The mean is linear, so it can be taken of either factor.
            if len(chosen := scores[mask.ravel()[self.matrix.rows], :k]):
                mean = Pixels(chosen.mean(axis=0, dtype=np.float64)[None, None])
                means[:] = self._mix(mean, k, range(n)).values(Patch(1, 0, 1, 0, 1)).reshape(n, -1)
        elif n == 1:
            means[0] = self.rebuilt_image(k).values(Patch(1, 0, height, 0, width))[mask].mean(0)
        elif (where := np.nonzero(mask & self.matrix.used.any(axis=2)))[0].size:
            weights = [each[where].mean(axis=0) for each in basis.components[:k]]
            mean = basis.mean[where].mean(axis=0)
            means[self.included] = mean + scores[:, :k] @ np.reshape(weights, (k, channels))
        return means

    def eigenimage(self, index: int) -> Raster:
        """Return a component as a picture: for pixels its scores, and for rows its layer."""
        if self.per_pixel:
            return Pixels(self.maps[..., index : index + 1])
        component = self.pca.eigenimages[index : index + 1]
        basis = Basis(np.broadcast_to(np.float32(0), component.shape[1:]), component)
        return self._as_picture(basis, self.pca.scores[:, index : index + 1])

    def mean_image(self) -> Raster:
        """Return the mean sample as a picture, or for pixels the mean over their bands."""
        basis, used = self.basis, self.matrix.used
        if self.per_pixel:
            weights = basis.components[:, used].mean(axis=1, keepdims=True)
            return Mix(self._map_raster, weights, basis.mean[used].mean(keepdims=True))
        return self._as_picture(basis, self.pca.scores[:, :0])

    def _as_picture(self, basis: Basis, scores: Array) -> Sum:
        block = basis.mean.shape[:2]
        if 1 in block and len(self.pixels) == 1:  # A lone line of pixels would show nothing.
            return self._sum(scores, basis)
        return Sum(basis, np.ones((1, 1, scores.shape[1]), np.float32), block)

    def false_colour(self) -> Array:
        """Return the first three maps that are switched on as red, green and blue (h, w, 3)."""
        maps = np.full((*self.pixels.shape[1:3], 3), np.nan, self.maps.dtype)
        indices = self.kept(self.count)[:3]
        maps[..., : len(indices)] = self.maps[..., indices]
        low, high = value_limits(sample_values(maps[None]), 1)
        return Contrast(tuple(low), tuple(high)).colours(maps)

    def rebuild(self, k: int, progress: Progress = silent, dtype: DTypeLike | None = None) -> Array:
        """Return the included images as k components rebuild them."""
        blocks = [block.ravel() for block in self.rebuilt_blocks(k, progress, dtype)]
        return np.concatenate(blocks).reshape(-1, *self.pixels.shape[1:])

    def rebuilt_blocks(
        self, k: int, progress: Progress = silent, dtype: DTypeLike | None = None
    ) -> Iterator[Array]:
        """Yield `rebuild(k)` in order: some whole images, or some rows of one.

        Missing values stay missing, and excluded bands stay as they were.
        """
        dtype = np.dtype(dtype or self.dtype).newbyteorder("=")
        for values, original, unknown in self._blocks(k, dtype, progress):
            if unknown is not None:
                values = np.where(unknown, original, values)
                values = keep_missing(values, original, self.matrix.no_data, dtype)
            yield values.astype(dtype, copy=False).reshape(values.shape[: self.pixels.ndim])

    def _blocks(
        self, k: int, dtype: np.dtype[Any], progress: Progress
    ) -> Iterator[tuple[Array, Array, Array | None]]:
        """Yield blocks (m, r, w, c) of rebuilt floats, of originals, and of what was not fitted."""
        matrix, included = self.matrix, self.included
        n, height, width, channels = matrix.pixels.shape
        lines = max(32, _VALUES_AT_ONCE // (width * channels) // 32 * 32)
        step = max(1, lines // height)
        for first, top in product(range(0, len(included), step), range(0, height, lines)):
            progress((first + top / height) / len(included))
            frames, bottom = included[first : first + step], min(top + lines, height)
            original = matrix.pixels[frames, top:bottom]
            patch = Patch(1, top, bottom, 0, width, exact=dtype != np.float32)
            if self.is_exact(k):  # Adding up in float32 could move a 16-bit value by a level.
                values = original
            elif self.per_pixel:
                values = self._mix(self._map_raster, k, frames).values(patch)
                values = np.moveaxis(values.reshape(bottom - top, width, -1, channels), 2, 0)
            else:
                scores = self._factors[0][slice(first, first + step) if n > 1 else _ALL, :k]
                patch = replace(patch, bottom=bottom + height * (len(frames) - 1))
                values = self._sum(scores).values(patch).reshape(original.shape)
            unknown = None if matrix.is_as_stored else np.isnan(values)
            if unknown is not None and (missing := matrix.find_missing(original)) is not None:
                unknown |= missing
            yield (
                values if values is original else quality.round_for(values, dtype),
                original,
                unknown,
            )
