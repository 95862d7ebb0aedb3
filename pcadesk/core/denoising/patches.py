"""A Wiener filter in the principal components of grouped patches, for one picture.

It follows the second step of NL-Bayes (Lebrun, Buades and Morel 2013). The patches of a pilot
estimate are grouped by principal direction divisive partitioning (Boley 1998), which needs no
search for neighbours.
"""

import math
from collections.abc import Iterator
from functools import reduce

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pcadesk.core.arrays import Array
from pcadesk.core.denoising.cosines import cosine_basis, taper, wiener_gains
from pcadesk.core.progress import Progress

_GROUP = 400  # A larger group is split,
_CONTRAST = 0.3  # unless it varies less than this, over the noise's variance.
_FEATURES = 20
_NEARNESS = 0.1  # In grouping, a step of distance counts as this many σ of difference.
_FAINT = 0.005  # A component with less variance than this, over the noise's, is dropped.


def pca_filter(
    planes: Array, variance: Array, pilot: Array, side: int, step: int, progress: Progress
) -> Array:
    """Return the planes (c, h, w) of a picture, filtered together in patches of this side."""
    c, h, w = planes.shape
    size = (min(side, h), min(side, w))
    step = min(step, *size)
    padding = [(0, 0), (0, (size[0] - h) % step), (0, (size[1] - w) % step)]

    def windows(values: Array) -> Array:
        padded = np.pad(values, padding, "reflect")
        return sliding_window_view(padded, (c, *size))[0, ::step, ::step]

    variances, noisy, guides = windows(variance), windows(planes), windows(pilot)
    grid, usual = noisy.shape[:2], max(float(variance.mean()), 1e-12)
    cosines = reduce(np.kron, map(cosine_basis, (c, *size))).T
    patches, guides = noisy.reshape(-1, len(cosines), copy=True), guides.reshape(-1, len(cosines))
    places = np.indices(grid, np.float32).reshape(2, -1).T * _NEARNESS
    weights, done = np.empty((len(patches), 1), np.float32), 0
    for members in _groups(np.hstack([_features(guides, cosines) / usual**0.5, places])):
        progress(done / len(patches))
        done += len(members)
        noise = variances[np.divmod(_some(members, 64), grid[1])].mean(axis=0).reshape(-1, 1)
        level = max(noise.mean(), usual / 1000)
        sigma = np.sqrt((noise + level) / 2)
        group, guide = patches[members], guides[members]
        mean = np.full(len(guide), 1 / len(guide), np.float32) @ guide
        group -= mean
        guide -= mean
        energies, axes = _principal_axes(_some(guide, 1000), cosines, sigma)
        gains = wiener_gains(np.square(guide @ (axes / sigma)), energies)
        np.matmul(group @ (axes / sigma) * gains, (axes * sigma).T, out=group)
        # A patch that keeps few components keeps little noise, and counts for more.
        weight = 1 / (1 + np.vecdot(gains, gains))[:, np.newaxis]
        group += mean
        group *= weight
        patches[members], weights[members] = group, weight
    sums = _overlap_add(patches.reshape(noisy.shape), step)
    totals = _overlap_add(np.broadcast_to(weights.reshape(*grid, 1, 1, 1), (*grid, 1, *size)), step)
    return (sums / totals)[:, :h, :w]


def _principal_axes(centred: Array, cosines: Array, sigma: Array) -> tuple[Array, Array]:
    """Return the variances and the axes, as columns, of patches in units of the noise."""
    scores = centred @ (cosines / sigma)
    used = np.einsum("ij,ij->j", scores, scores) > _FAINT * len(scores)
    scores = scores[:, used]
    energies, axes = np.linalg.eigh(scores.T @ scores / len(scores))
    return energies[energies > _FAINT], cosines[:, used] @ axes[:, energies > _FAINT]


def _some(rows: Array, most: int) -> Array:
    return rows[:: math.ceil(len(rows) / most)]


def _features(patches: Array, cosines: Array) -> Array:
    """Return the coefficients that vary most. Brightness counts less than shape."""
    axes = cosines.copy()
    axes[:, 0] /= 5
    return patches @ axes[:, np.argsort((_some(patches, 1000) @ axes).var(axis=0))[-_FEATURES:]]


def _groups(features: Array) -> Iterator[Array]:
    """Yield the positions of similar patches, by cutting across the first principal direction."""
    waiting = [np.arange(len(features))]
    while waiting:
        members = waiting.pop()
        if len(members) > _GROUP:
            own = features.take(members, axis=0)
            mean = _some(own, 500).mean(axis=0)
            centred = _some(own, 500) - mean
            spreads, axes = np.linalg.eigh(centred.T @ centred / len(centred))
            beyond = own @ axes[:, -1] > mean @ axes[:, -1]
            parts = [members[beyond], members[~beyond]]
            if spreads[-1] > _CONTRAST and min(map(len, parts)) >= 32:
                waiting += parts
                continue
        yield members


def _overlap_add(patches: Array, step: int) -> Array:
    """Return the planes that tapered patches (rows, columns, c, height, width) add up to."""
    rows, columns, c, height, width = patches.shape
    strips = np.zeros((c, height, rows, (columns - 1) * step + width), np.float32)
    for top in range(0, rows, 16):  # So few rows stay in the processor's cache.
        band = patches[top : top + 16].transpose(4, 2, 3, 0, 1)
        for x, share in enumerate(taper(width)):
            strips[:, :, top : top + 16, x : x + columns * step : step] += share * band[x].copy()
    planes = np.zeros((c, (rows - 1) * step + height, strips.shape[3]), np.float32)
    for y, share in enumerate(taper(height)):
        planes[:, y : y + rows * step : step] += share * strips[:, y]
    return planes
