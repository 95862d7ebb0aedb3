"""Pixels chosen in the image or in a score plot, and what is plotted of them."""

from dataclasses import dataclass

import numpy as np

from pcadesk.core.analysis import Analysis
from pcadesk.core.arrays import Array
from pcadesk.core.layouts import with_channels
from pcadesk.core.preprocessing import missing_mask
from pcadesk.core.progress import Progress, silent

_LASSO_CELLS = 1024
_VALUES_AT_ONCE = 1 << 20


@dataclass(frozen=True)
class Region:
    """A rectangle of pixels. The bottom row and the right column are not in it."""

    top: int
    bottom: int
    left: int
    right: int


@dataclass(frozen=True)
class Lasso:
    """A polygon in the scores of two components of the pixels layout."""

    components: tuple[int, int]
    corners: tuple[tuple[float, float], ...]


Selection = Region | Lasso


def mask_of(analysis: Analysis, selection: Selection) -> Array:
    """Return which pixels (h, w) are selected."""
    mask = np.zeros(analysis.pixels.shape[1:3], bool)
    if isinstance(selection, Region):
        mask[selection.top : selection.bottom, selection.left : selection.right] = True
    else:
        scores = analysis.scores_on(selection.components)
        mask.reshape(-1)[analysis.matrix.rows] = _is_inside(scores, np.array(selection.corners))
    return mask


def _is_inside(points: Array, corners: Array) -> Array:
    """Say which points (n, 2) lie in a polygon, by the even–odd rule on a fine grid."""
    low, size, cells = corners.min(axis=0), np.ptp(corners, axis=0), _LASSO_CELLS
    if not size.all():
        return np.zeros(len(points), bool)
    x, y = ((corners - low) / size * cells + 1).T  # The grid has an empty border.
    is_below = y[:, None] < np.arange(cells + 2) + 0.5
    edges, rows = np.nonzero(is_below != np.roll(is_below, 1, axis=0))
    along = (rows + 0.5 - y[edges]) / (y[edges - 1] - y[edges])
    columns = np.rint(x[edges] + along * (x[edges - 1] - x[edges])).astype(np.intp)
    crossings = np.zeros((cells + 2, cells + 2), bool)
    np.logical_xor.at(crossings, (rows, columns), True)
    column, row = (
        ((points[:, i] - low[i]) / size[i] * cells + 1).clip(0, cells + 1).astype(np.intp)
        for i in (0, 1)
    )
    return np.logical_xor.accumulate(crossings, axis=1)[row, column]


@dataclass(frozen=True, eq=False)
class Density:
    """How many samples have each pair of scores."""

    components: tuple[int, int]
    limits: tuple[tuple[float, float], tuple[float, float]]
    """Of the first component's scores, and of the second's."""
    counts: Array
    """A square: the second component runs down the rows, from its low end."""
    selected: Array | None
    """The same for the selected pixels."""


def density_of(
    analysis: Analysis, components: tuple[int, int], selection: Selection | None
) -> Density:
    scores = analysis.scores_on(components)
    bins = int(np.clip(20 * len(scores) ** 0.18, 40, 240))
    cells, limits = np.zeros(len(scores), np.intp), []
    for values in scores.T[::-1]:
        low, high = float(values.min()), float(values.max())
        margin = 0.03 * (high - low) or 1.0
        low, high = low - margin, high + margin
        cells = cells * bins + ((values - low) / (high - low) * bins).astype(np.intp)
        limits.append((low, high))

    def counted(some: Array) -> Array:
        return np.bincount(some, minlength=bins**2).reshape(bins, bins)

    selected = None
    if selection and analysis.per_pixel:
        selected = counted(cells[mask_of(analysis, selection).ravel()[analysis.matrix.rows]])
    return Density(components, (limits[1], limits[0]), counted(cells), selected)


@dataclass(frozen=True, eq=False)
class Traces:
    """The mean of some pixels in each image and channel (n, c). NaN where there is none."""

    selection: Selection
    pixel_count: int
    original: Array
    processed: Array
    k: int | None
    """The components that `processed` was rebuilt from. None if it was denoised."""


def traces_of(
    analysis: Analysis,
    k: int,
    selection: Selection,
    denoised: Array | None = None,
    progress: Progress = silent,
) -> Traces:
    """Compare the selection with the denoised images, if given, or else with the rebuilt ones."""
    mask, no_data = mask_of(analysis, selection), analysis.matrix.no_data
    original = _mean_in(mask, analysis.matrix.pixels, no_data, progress)
    if denoised is None:
        return Traces(selection, int(mask.sum()), original, analysis.rebuilt_mean(k, mask), k)
    processed = np.full_like(original, np.nan)  # Excluded images are not denoised.
    if len(denoised) == len(analysis.included):
        processed[analysis.included] = _mean_in(mask, with_channels(denoised), no_data, progress)
    return Traces(selection, int(mask.sum()), original, processed, None)


def _mean_in(mask: Array, pixels: Array, no_data: float | None, progress: Progress) -> Array:
    """Return the mean (n, c) of the known values in a mask."""
    (rows, columns), (n, _, _, channels) = np.nonzero(mask), pixels.shape
    sums, counts = np.zeros((2, n, channels))
    step = max(1, _VALUES_AT_ONCE // (n * channels))
    for start in range(0, len(rows), step):
        progress(start / len(rows))
        values = pixels[:, rows[start : start + step], columns[start : start + step]]
        missing = missing_mask(values, no_data)
        sums += values.sum(axis=1, where=missing is None or ~missing, dtype=np.float64)
        counts += values.shape[1] - (0 if missing is None else missing.sum(axis=1))
    return np.divide(sums, counts, out=np.full_like(sums, np.nan), where=counts > 0)
