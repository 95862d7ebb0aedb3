"""The PCA of an image, a set or a cube, and the pixels that its first k components rebuild."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from pcadesk.core import quality
from pcadesk.core.arrays import Array
from pcadesk.core.errors import InputError
from pcadesk.core.layouts import blocks_in, is_cube, with_channels
from pcadesk.core.lazy import spans_of
from pcadesk.core.pca import PCA, decompose
from pcadesk.core.preprocessing import DataMatrix, cut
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

    @property
    def float_dtype(self) -> np.dtype[Any]:
        """float32, unless the values lie beyond it."""
        return np.dtype(np.float32 if self.peak == 0 or 1e-30 < self.peak < 1e30 else np.float64)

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

    def grown(self, progress: Progress = silent) -> "Analysis":
        """Return this analysis with several times the components, so that few rounds are needed."""
        return self.with_at_least(max(50, 6 * self.count), progress)

    def without(self, components: Collection[int]) -> "Analysis":
        """Return this analysis with just these components, counted from 0, switched off."""
        if frozenset(components) == self.switched_off:
            return self
        other = replace(self, switched_off=frozenset(components))
        vars(other).update(vars(self) | {"switched_off": other.switched_off})  # Share the caches.
        return other

    def is_on(self, k: int) -> Array:
        """Say of each of the first k components whether it is switched on."""
        return np.isin(np.arange(k), list(self.switched_off), invert=True)

    def is_exact(self, k: int) -> bool:
        return self.pca.complete and k >= self.count and bool(self.is_on(self.count).all())

    def deviation(self, index: int) -> float:
        """Return the standard deviation of a component's scores."""
        return float(self.pca.singular_values[index]) / math.sqrt(max(self.shape[0] - 1, 1))

    def loading(self, index: int) -> Array:
        """Return a component in a sample's shape, with NaN for the variables that are left out."""
        return np.where(self.matrix.used, self.pca.eigenimages[index], np.nan)

    def scores_on(self, indices: Sequence[int]) -> tuple[Array, Array]:
        """Return these components' scores (n, len) and shares (len,): zero past the last one."""
        known = np.less(indices, self.count)
        chosen = np.compress(known, indices)
        scores, shares = np.zeros((self.shape[0], len(known))), np.zeros(len(known))
        scores[:, known] = self.pca.scores[:, chosen]
        shares[known] = self.pca.explained_variance_ratio[chosen]
        return scores, shares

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
        return int(self.is_on(k).sum()) * (n + d) + d * self.pca.centred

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
        return self._as_psnr(self.estimated_error(k))

    def psnr(self, k: int, progress: Progress = silent, dtype: DTypeLike | None = None) -> float:
        """Return the PSNR of `rebuild(k)` over the known values, without holding all of it."""
        if self.is_exact(k):
            return math.inf
        dtype = np.dtype(dtype or self.dtype)
        is_plain = self.matrix.estimate is None and math.prod(self.shape) == self.size
        spread = self._norm / math.sqrt(self.size)
        if dtype.kind == "f" and is_plain and self.estimated_error(k) > _CANCELS * spread:
            return self.estimated_psnr(k)
        unit, squares, count = self.peak or 1.0, 0.0, 0
        for errors, original, unknown in self._blocks(k, dtype, progress):
            if unknown is None:
                errors -= original
            else:
                errors = errors[~unknown] - original[~unknown]
            if not 1e-9 < unit < 1e9:
                errors /= unit
            lines = errors.reshape(-1, 1 if unknown is not None else errors.shape[2])
            squares += float(np.vecdot(lines, lines).sum(dtype=np.float64))
            count += errors.size
        return quality.psnr(squares / count, unit if 1e-9 < unit < 1e9 else 1.0)

    def _as_psnr(self, error: float) -> float:
        return quality.psnr((error / (self.peak or 1.0)) ** 2, 1.0)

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

    # Pictures. All rebuilt pixels, on the screen and in files, come from `_raster`.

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
        scores, missing = np.empty((len(rows), self.count), self.pca.scores.dtype), 0
        for span in spans_of(matrix.stored):
            known = matrix.is_known(stored := matrix.stored[span])
            scores[span] = self.pca.project(np.where(known, stored / scale, mean))
            missing += int((own.used & ~known).sum())
        matrix = replace(matrix, missing=missing, scale=own.scale, norm=own.norm)
        pca = replace(self.pca, scores=scores, spectrum=None)
        return replace(self, pixels=pixels, matrix=matrix, pca=pca)

    def scores_of(self, position: int) -> Array:
        """Return the scores (samples in one image, count) of the image at this position."""
        if self.per_pixel:
            return self.maps.reshape(self.matrix.sample_count, self.count)
        if len(self.pixels) == 1:
            return self.pca.scores
        if position in self.included:
            return self.pca.scores[np.searchsorted(self.included, [position])]
        return self.project(self.pixels[position : position + 1])

    def rebuilt_image(self, k: int, position: int = 0, channels: slice = _ALL) -> Raster:
        """Return the image at this position as k components rebuild it, unrounded."""
        left_out = self.per_pixel and not self.matrix.used[position, :, channels].any()
        if left_out or (self.is_exact(k) and position in self.included):
            return Pixels(self.matrix.pixels[position, ..., channels])
        if self.per_pixel:
            return self._raster(self._map_raster, k, [position], channels)
        return self.picture(self.scores_of(position)[:, :k], position, channels)

    def picture(self, scores: Array, position: int = 0, channels: slice = _ALL) -> Raster:
        """Return the image whose samples have these scores (samples in one image, k)."""
        k, size = scores.shape[1], self.pixels.shape[1:3]
        grid = map(blocks_in, size, self.matrix.layout.block(*size))
        scores = scores.reshape(*grid, k)
        return self._raster(Pixels(scores) if self.per_pixel else scores, k, [position], channels)

    def _raster(self, scores: Any, k: int, frames: Any, channels: slice = _ALL) -> Raster:
        """Return mean + scores × components for some images.

        The images of a set come one below the other, and those of the pixels layout as channels.
        """
        basis, is_on, (height, width) = self.basis, self.is_on(k), self.pixels.shape[1:3]
        if self.per_pixel:
            mean = basis.mean[frames, :, channels].ravel()
            weights = basis.components[:k, frames, :, channels].reshape(k, len(mean))
            return Mix(scores, weights * is_on[:, None], mean)
        if channels != _ALL:
            basis = Basis(basis.mean[..., channels], basis.components[:k, ..., channels])
        return Sum(basis, scores if is_on.all() else scores * is_on, (len(frames) * height, width))

    def rebuilt_mean(self, k: int, rows: Array, columns: Array) -> Array:
        """Return the mean (n, c) of some rebuilt pixels. What is left out is NaN."""
        n, _, _, channels = self.matrix.pixels.shape
        means, first = np.full((n, channels), np.nan), np.zeros(1, np.intp)
        if self.per_pixel:
            scores = self.maps[rows, columns, :k]
            if len(scores := scores[np.isfinite(scores).all(axis=1)]):
                mean = Pixels(scores.mean(axis=0, dtype=np.float64)[None, None])
                return self._raster(mean, k, range(n)).at(first, first).reshape(n, channels)
        elif n > 1:  # The mean is linear, so it can be taken of the components.
            known = self.matrix.used[rows, columns].any(axis=1)
            if len(rows := rows[known]):
                basis, columns = self.basis, columns[known]
                weights = [each[rows, columns].mean(axis=0) for each in basis.components[:k]]
                scores = self.pca.scores[:, :k] * self.is_on(k)
                means[self.included] = scores @ np.reshape(weights, (k, channels))
                means += basis.mean[rows, columns].mean(axis=0)
        elif len(rows):
            box = Patch(1, rows.min(), rows.max() + 1, columns.min(), columns.max() + 1)
            values = self.rebuilt_image(k).values(box)
            means[0] = values[rows - box.top, columns - box.left].mean(axis=0)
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
        size, block = self.pixels.shape[1:3], basis.mean.shape[:2]
        if 1 in block and len(self.pixels) == 1:  # A lone line of pixels would show nothing.
            return Sum(basis, scores.reshape(*map(blocks_in, size, block), scores.shape[1]), size)
        return Sum(basis, np.ones((1, 1, scores.shape[1]), np.float32), block)

    def false_colour(self) -> Array:
        """Return the first three maps that are switched on as red, green and blue (h, w, 3)."""
        colours = np.zeros((*self.pixels.shape[1:3], 3), np.uint8)
        for channel, index in enumerate(np.flatnonzero(self.is_on(self.count))[:3]):
            some = self.pca.scores[:: max(1, self.shape[0] // 100_003), index]
            low, high = np.quantile(some, [0.01, 0.99])
            if low == high:
                low, high = self.pca.scores[:, index].min(), self.pca.scores[:, index].max()
            levels = (self.maps[..., index] - low) / ((high - low) or 1)
            colours[..., channel] = np.nan_to_num(levels.clip(0, 1) * 255 + 0.5)
        return colours

    # Rebuilt pixels at full size.

    def rebuild(self, k: int, progress: Progress = silent, dtype: DTypeLike | None = None) -> Array:
        """Return the included images as k components rebuild them."""
        shape = (len(self.included), *self.pixels.shape[1:])
        rebuilt, start = np.empty(math.prod(shape), dtype or self.dtype), 0
        for block in self.rebuilt_blocks(k, progress, dtype):
            rebuilt[start : start + block.size].reshape(block.shape)[...] = block
            start += block.size
        return rebuilt.reshape(shape)

    def rebuilt_blocks(
        self, k: int, progress: Progress = silent, dtype: DTypeLike | None = None
    ) -> Iterator[Array]:
        """Yield `rebuild(k)` in order: some whole images, or some rows of one.

        Missing values stay missing, and excluded bands stay as they were.
        """
        dtype = np.dtype(dtype or self.dtype).newbyteorder("=")
        for values, original, unknown in self._blocks(k, dtype, progress):
            if unknown is not None:
                missing = self.matrix.find_missing(original) if dtype.kind == "f" else None
                kept = original if missing is None else np.where(missing, np.nan, original)
                values = np.where(unknown, kept, values)
            yield values.astype(dtype, copy=False).reshape(values.shape[: self.pixels.ndim])

    def _blocks(
        self, k: int, dtype: np.dtype[Any], progress: Progress
    ) -> Iterator[tuple[Array, Array, Array | None]]:
        """Yield blocks (m, r, w, c) of rebuilt floats, of originals, and of what was not fitted."""
        matrix, included = self.matrix, self.included
        _, height, width, channels = matrix.pixels.shape
        lines = max(32, _VALUES_AT_ONCE // (width * channels) // 32 * 32)
        step = max(1, lines // height)
        for first in range(0, len(included), step):
            frames = included[first : first + step]
            raster = self._raster(self._scores_for(k, first, len(frames)), k, frames)
            for top in range(0, height, lines):
                progress((first + top / height) / len(included))
                bottom = min(top + lines, height)
                original = matrix.pixels[frames, top:bottom]
                # Adding up all the components would only bring in the rounding of float32, which
                # is enough to move a 16-bit value by a level.
                if self.is_exact(k):
                    values = original
                else:
                    last = bottom + (0 if self.per_pixel else height * (len(frames) - 1))
                    values = raster.values(Patch(1, top, last, 0, width, dtype != np.float32))
                    if self.per_pixel:
                        values = np.moveaxis(values.reshape(*values.shape[:2], -1, channels), 2, 0)
                    values = quality.round_for(values.reshape(original.shape), dtype)
                yield values, original, None if matrix.is_as_stored else self._unknown(original)

    def _scores_for(self, k: int, first: int, count: int) -> Any:
        """Return the scores that `_raster` needs for a run of the included images."""
        if self.per_pixel:
            return self._map_raster
        if len(self.pixels) > 1:
            return self.pca.scores[first : first + count, None, :k]
        grid = map(blocks_in, self.pixels.shape[1:3], self.pca.sample_shape)
        return self.pca.scores[:, :k].reshape(*grid, k)

    def _unknown(self, original: Array) -> Array | None:
        unknown, bands = self.matrix.find_missing(original), ~self.matrix.used.any(axis=(0, 1))
        if bands.any():
            unknown = np.broadcast_to(bands, original.shape) | (
                False if unknown is None else unknown
            )
        return unknown
