"""A Wiener filter in the principal components of grouped patches.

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

_GROUP = 280  # A larger group is split,
_CONTRAST = 0.3  # unless it varies less than this, over the noise's variance.
_FEATURES = 20
_NEARNESS = 0.1  # In grouping, a step of distance counts as this many σ of difference.
_FAINT = 0.005  # A component with less variance than this, over the noise's, is dropped.


def pca_filter(
    planes: Array,
    variance: Array,
    pilot: Array,
    size: tuple[int, ...],
    steps: tuple[int, ...],
    progress: Progress,
) -> Array:
    """Return 3-D values filtered in patches of this size, which lie these steps apart."""
    size = tuple(map(min, size, planes.shape))
    steps = tuple(map(min, steps, size))
    padding = [(0, after) for after in np.subtract(size, planes.shape) % steps]

    def windows(values: Array) -> Array:
        every = sliding_window_view(np.pad(values, padding, "reflect"), size)
        return every[:: steps[0], :: steps[1], :: steps[2]]

    variances, noisy, guides = windows(variance), windows(planes), windows(pilot)
    grid, usual = noisy.shape[:3], max(float(variance.mean()), 1e-12)
    cosines = reduce(np.kron, map(cosine_basis, size)).T
    patches, guides = noisy.reshape(-1, len(cosines), copy=True), guides.reshape(-1, len(cosines))
    places = np.indices(grid, np.float32).reshape(3, -1).T * _NEARNESS
    weights, done = np.empty((len(patches), 1), np.float32), 0
    for members in _groups(np.hstack([_features(guides, cosines) / usual**0.5, places])):
        progress(done / len(patches))
        done += len(members)
        noise = variances[np.unravel_index(_some(members, 64), grid)].mean(axis=0).reshape(-1, 1)
        level = max(noise.mean(), usual / 1000)
        sigma = np.sqrt((noise + level) / 2)
        group, guide = patches[members], guides[members]
        mean = np.full(len(guide), 1 / len(guide), np.float32) @ guide
        group -= mean
        guide -= mean
        energies, axes = _principal_axes(_some(guide, 1000), cosines, sigma)
        gains = wiener_gains(np.square(guide @ (axes / sigma)), energies)
        group = group @ (axes / sigma) * gains @ (axes * sigma).T + mean
        # A patch that keeps few components keeps little noise, and counts for more.
        weight = 1 / (1 + np.vecdot(gains, gains))[:, np.newaxis]
        patches[members], weights[members] = group * weight, weight
    sums = _overlap_add(patches.reshape(noisy.shape), size, steps)
    totals = _overlap_add(weights.reshape(*grid, 1, 1, 1), size, steps)
    return (sums / totals)[*map(slice, planes.shape)]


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


def _overlap_add(patches: Array, size: tuple[int, ...], steps: tuple[int, ...]) -> Array:
    """Return what tapered patches add up to. Three axes say where each lies, and three hold it."""
    for axis in (2, 1, 0):
        count, side, step = patches.shape[axis], size[axis], steps[axis]
        parts = np.broadcast_to(patches, (*patches.shape[:-1], side))
        shape = list(patches.shape[:-1])
        shape[axis] = (count - 1) * step + side
        patches = np.zeros(shape, np.float32)
        for start, share in enumerate(taper(side)):
            place = (slice(None),) * axis + (slice(start, start + count * step, step),)
            patches[place] += share * parts[..., start]
    return patches
