"""The steps before PCA: cut into samples, leave some out, estimate missing values, and scale.

No step copies a large input. Each is applied to a block of samples as the solver reads it.

Missing values are estimated by iterative PCA (Kiers 1997, Psychometrika 62): start from each
variable's mean, decompose, take the values that the leading components give, and repeat.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from pcadesk.core.arrays import Array
from pcadesk.core.errors import InputError
from pcadesk.core.layouts import Layout, to_samples
from pcadesk.core.lazy import LazyArray, spans_of
from pcadesk.core.pca import decompose
from pcadesk.core.progress import Progress, silent, subprogress
from pcadesk.core.quality import peak_of

ESTIMATION_SHARE, ESTIMATION_RANK = 0.99, 10
"""Missing values come from the components that keep this share, but from no more than so many."""
_COPY_BYTES = 1 << 27
"""Prepared samples up to this size are computed once and kept."""
_PEAK_VALUES = 1 << 21


def missing_mask(values: Array, no_data: float | None) -> Array | None:
    """Return where stored values are NaN, infinite or equal to `no_data`, or None if none is."""
    mask = ~np.isfinite(values) if values.dtype.kind == "f" else None
    if no_data is not None:
        mask = values == no_data if mask is None else mask | (values == no_data)
    return mask if mask is not None and mask.any() else None


def keep_missing(
    values: Array, stored: Array, no_data: float | None, dtype: np.dtype[Any]
) -> Array:
    """Make values missing where the stored ones are: NaN for a float type, else as stored."""
    if (missing := missing_mask(stored, no_data)) is None:
        return values
    return np.where(missing, np.nan if dtype.kind == "f" else stored, values)


@dataclass(frozen=True)
class Scaling:
    """A step that divides each variable by a number of its own."""

    title: str
    description: str
    divisors: Callable[["DataMatrix", Array, Array], Array] | None
    """From the data, and its variables' means and standard deviations (..., c)."""
    python: tuple[str, ...] = ()
    """Lines for Copy as Python that set `scale` from the samples `X`."""
    needs_images: bool = False
    """Whether those lines also need `stored`, its `no_data`, and each variable's `channel`."""


def _noise_deviation(matrix: "DataMatrix", mean: Array, deviation: Array) -> Array:
    """The floor keeps a band in which no noise is found from outweighing all the others."""
    from pcadesk.core.denoising import estimate_noise

    noise = np.sqrt(estimate_noise(matrix.pixels, matrix.no_data).variance(mean))
    return np.where(deviation > 0, np.maximum(noise, deviation / 1000), 0)


SCALINGS = {
    "none": Scaling("None", "Leave the values as they are, so that bright bands count most", None),
    "standard": Scaling(
        "Standardised",
        "Divide each band by its standard deviation, so that all count alike",
        lambda matrix, mean, deviation: deviation,
        ("scale = X.std(axis=0)",),
    ),
    "shot-noise": Scaling(
        "Shot noise",
        "Divide each band by its noise, so that the noise of bright bands hides no faint signal",
        _noise_deviation,
        (
            "from pcadesk.core.denoising import estimate_noise",
            "variances = estimate_noise(stored, no_data).variance(X.mean(axis=0)[:, None])",
            "noise, deviation = variances[np.arange(len(channel)), channel] ** 0.5, X.std(axis=0)",
            "scale = np.where(deviation > 0, np.maximum(noise, deviation / 1000), 0)",
        ),
        needs_images=True,
    ),
}


@dataclass(frozen=True, eq=False)
class DataMatrix:
    """Images as samples by variables.

    A sample has the shape (block height, block width, c), or (n, 1, c) if it is a pixel.
    """

    pixels: Array
    """(n, h, w, c): all the images, as stored."""
    layout: Layout
    frames: Array
    """The positions of the images that are not excluded."""
    grid: Array
    """Every sample as stored: (m, ...), or (h, w, ...) where flattening that would copy it."""
    rows: Array
    """The numbers of the samples that are decomposed, rising."""
    used: Array
    """In a sample's shape: false for a variable that is excluded or has no known value."""
    no_data: float | None
    missing: int = 0
    """How many values are missing, without those in excluded images and bands."""
    estimate: tuple[Array, Array] | None = None
    """Two factors, (len(rows), r) and (r, ...), whose product stands in for missing values."""
    scale: Array | None = None
    """In a sample's shape: what each variable is divided by."""
    norm: float | None = None
    """With `scale`: the root of the sum of squares of the centred samples before scaling."""

    @property
    def sample_count(self) -> int:
        """How many samples there are, with those that are left out."""
        return int(np.prod(self.grid.shape[:-3]))

    @property
    def is_as_stored(self) -> bool:
        """Whether every stored value is decomposed."""
        return len(self.rows) == self.sample_count and not self.missing and bool(self.used.all())

    @property
    def estimation_rounds(self) -> int:
        """With few samples or variables, a wrong estimate holds on to itself for longer."""
        return 10 if min(len(self.rows), int(self.used.sum())) < 30 else 3

    @cached_property
    def samples(self) -> Any:
        """(len(rows), ...): what is decomposed, as an array or a `LazyArray`."""
        if self.is_as_stored and self.scale is None and self.grid.ndim == 4:
            return self.grid
        dtype = self.grid.dtype.newbyteorder("=")
        if self.estimate or self.scale is not None:
            dtype = np.result_type(dtype, np.float32)
        twin = replace(self)  # Reading from `self` would make a cycle, which delays freeing it.
        samples = self._lazy(dtype, lambda rows, lines: twin._prepared(rows, lines, dtype))
        return np.asarray(samples) if samples.size * dtype.itemsize <= _COPY_BYTES else samples

    @property
    def stored(self) -> LazyArray:
        """The same samples as they are stored."""
        return self._lazy(self.grid.dtype, self._stored)

    @cached_property
    def peak(self) -> float:
        """What PSNR is measured against, from the values that are decomposed."""
        if self.is_as_stored:
            return peak_of(self.pixels)
        some = self.stored[:: max(1, self.stored.size // _PEAK_VALUES)]
        return peak_of(some[self.is_known(some)][None])

    def find_missing(self, stored: Array) -> Array | None:
        return missing_mask(stored, self.no_data)

    def is_known(self, stored: Array) -> Array:
        """Say which values of some whole samples are neither missing nor excluded."""
        missing = self.find_missing(stored)
        return np.broadcast_to(self.used, stored.shape) if missing is None else self.used & ~missing

    def _lazy(self, dtype: np.dtype[Any], read: Callable[[Array, slice], Array]) -> LazyArray:
        return LazyArray((len(self.rows), *self.used.shape), dtype, read)

    def _stored(self, rows: Array, lines: slice) -> Array:
        numbers = self.rows[rows]
        if self.grid.ndim == 4 and len(numbers) and (np.diff(numbers) == 1).all():
            return self.grid[numbers[0] : numbers[-1] + 1, lines]
        return self.grid[..., lines, :, :][np.unravel_index(numbers, self.grid.shape[:-3])]

    def _prepared(self, rows: Array, lines: slice, dtype: np.dtype[Any]) -> Array:
        stored = self._stored(rows, lines)
        values = np.array(stored, dtype, order="C")
        if self.estimate and (missing := self.find_missing(stored)) is not None:
            scores, components = self.estimate
            estimate = np.tensordot(scores[rows], components[:, lines], 1)
            np.copyto(values, estimate, where=missing)
        if not (used := self.used[lines]).all():
            values[:, ~used] = 0  # A constant variable is in no component.
        if self.scale is not None:
            values /= self.scale[lines].astype(dtype)
        return values


def cut(pixels: Array, layout: Layout) -> Array:
    """Return the samples of images (n, h, w, c), as in `DataMatrix.grid`."""
    if not layout.per_pixel:
        return to_samples(pixels, layout.block_shape(*pixels.shape[1:3]))
    grid = pixels.transpose(1, 2, 0, 3)[..., None, :]
    try:
        return grid.reshape(-1, *grid.shape[2:], copy=False)
    except ValueError:
        return grid


def prepare(
    pixels: Array,
    layout: Layout,
    *,
    frames: Array,
    excluded_bands: Collection[int],
    no_data: float | None,
    scaling: Scaling,
    center: bool,
    progress: Progress = silent,
) -> DataMatrix:
    """Take images (n, h, w, c) through the steps. `frames` are the images to keep."""
    grid = cut(pixels, layout)
    rows, used = np.arange(np.prod(grid.shape[:-3])), np.ones(grid.shape[-3:], bool)
    if layout.per_pixel:
        used[np.delete(np.arange(len(pixels)), frames)] = False
    elif len(pixels) > 1:
        rows = frames
    used[..., [band for band in excluded_bands if band < pixels.shape[3]]] = False
    if not used.any():
        raise InputError("Every band is excluded, so nothing is left to decompose.")
    matrix = DataMatrix(pixels, layout, frames, grid, rows, used, no_data)
    matrix = _with_estimates(matrix, subprogress(progress, 0, 0.8))
    return _scaled(matrix, scaling, center, subprogress(progress, 0.8, 1))


def _with_estimates(matrix: DataMatrix, progress: Progress) -> DataMatrix:
    """Leave out what has no known value at all, and estimate the other missing values."""
    stored = matrix.stored
    if stored.dtype.kind != "f" and matrix.no_data is None:
        return matrix
    spans = spans_of(stored, subprogress(progress, 0, 0.1))
    if all(matrix.find_missing(stored[span]) is None for span in spans):
        return matrix
    sums, counts = np.zeros(stored.shape[1:]), np.zeros(stored.shape[1:], np.int64)
    has_values = np.empty(len(stored), bool)
    for span in spans_of(stored, subprogress(progress, 0.1, 0.2)):
        known = matrix.is_known(values := stored[span])
        sums += values.sum(axis=0, where=known, dtype=np.float64)
        counts += known.sum(axis=0)
        has_values[span] = known.any(axis=(1, 2, 3))
    if not counts.any():
        raise InputError("Every value is missing: the pixels are all NaN or marked as no data.")
    rows = matrix.rows[has_values] if matrix.layout.per_pixel else matrix.rows
    missing = len(stored) * int(matrix.used.sum()) - int(counts.sum())
    matrix = replace(matrix, rows=rows, used=counts > 0, missing=missing)
    if (counts[matrix.used] == len(rows)).all():
        return matrix
    ones = np.ones((len(rows), 1), np.float32)
    matrix = replace(matrix, estimate=(ones, (sums / np.maximum(counts, 1))[None]))
    for start, end in pairwise(np.linspace(0.2, 1, matrix.estimation_rounds + 1).tolist()):
        part = subprogress(progress, start, end)
        pca = decompose(matrix.samples, ESTIMATION_RANK, progress=part)
        shares = np.cumsum(pca.explained_variance_ratio)
        pca = pca.leading(int(np.searchsorted(shares, ESTIMATION_SHARE)) + 1)
        mean = pca.mean.reshape(1, *pca.sample_shape).astype(pca.components.dtype)
        factors = np.hstack([ones, pca.scores]), np.concatenate([mean, pca.eigenimages])
        matrix = replace(matrix, estimate=factors)
    return matrix


def _scaled(matrix: DataMatrix, scaling: Scaling, center: bool, progress: Progress) -> DataMatrix:
    if scaling.divisors is None:
        return matrix
    samples, unit = matrix.samples, matrix.peak or 1.0  # In this unit, squares cannot overflow.
    first = samples[0].astype(np.float64)
    sums, squares = np.zeros_like(first), np.zeros_like(first)
    for span in spans_of(samples, progress):
        values = samples[span] - first
        values /= unit
        sums += values.sum(axis=0)
        squares += np.einsum("i...,i...->...", values, values)
    mean = first + unit * sums / len(samples)
    variance = np.maximum(squares / len(samples) - (sums / len(samples)) ** 2, 0)
    scale = scaling.divisors(matrix, mean, unit * np.sqrt(variance))
    total = len(samples) * (variance if center else variance + (mean / unit) ** 2).sum()
    return replace(matrix, scale=np.where(scale > 0, scale, 1.0), norm=unit * float(total) ** 0.5)
