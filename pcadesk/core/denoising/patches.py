"""Wiener filtering of grouped patches, for a trace, a picture or a volume alike.

Overlapping patches are grouped by principal direction divisive partitioning (Boley 1998). A first
pass shrinks their cosine transforms. A second groups that pilot estimate, and Wiener-filters the
noisy patches in each group's principal components, as in NL-Bayes (Lebrun, Buades and Morel 2013).
The lowest frequencies come from the same method at half the size (Facciolo and others 2017).
"""

import math
from collections.abc import Iterator
from functools import cache, reduce
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pcadesk.core.arrays import Array
from pcadesk.core.denoising.grids import doubled, halved, with_neighbours
from pcadesk.core.progress import Progress, subprogress

_GROUP = (3000, 800)  # A larger group is split, in the first pass and in the second.
_CONTRAST = (2.0, 0.3)  # It is not split along a direction with less variance, over the noise's.
_FEATURES = 20
_HALF_KEPT = 3.5  # The first pass halves a coefficient with this energy, over the noise's.
_POOLED = 0.1  # The group's share in a coefficient's expected energy. The rest is the pilot's own.
_WIENER_NOISE = 0.8  # Below 1, because the pilot has lost some of the signal.
_NEARNESS = 0.1  # In grouping, a pixel of distance counts as this many σ of difference.
_FAINT = 0.005


class Patching(NamedTuple):
    """The size of a patch along each axis, and the steps between patches in the two passes."""

    size: tuple[int, ...]
    steps: tuple[tuple[int, ...], tuple[int, ...]]
    smooth_axes: tuple[int, ...]
    """The axes along which the signal is smooth, so that they can be halved."""
    pca: bool = True
    """Whether to learn each group's components. Large patches keep the cosines."""


def denoise_patches(values: Array, variance: Array, how: Patching, progress: Progress) -> Array:
    """Return float32 values with less noise. The variance, of their shape, may itself be noisy."""
    pilot = _filter(values, variance, None, how, subprogress(progress, 0, 0.25))
    estimate = _filter(values, variance, pilot, how, subprogress(progress, 0.25, 0.75))
    if axes := [axis for axis in how.smooth_axes if values.shape[axis] >= 2 * how.size[axis]]:
        halves = halved(values, axes), halved(variance, axes) / 2 ** len(axes)
        coarse = denoise_patches(*halves, how, subprogress(progress, 0.75, 1))
        change = coarse - halved(estimate, axes)
        if how.pca:
            change = with_neighbours(change, axes) / 3 ** len(axes)
        estimate += doubled(change, values.shape)
    return estimate


def _filter(
    values: Array, variance: Array, pilot: Array | None, how: Patching, progress: Progress
) -> Array:
    """Run the first pass, or given its result the second."""
    turn = int(pilot is not None)
    size = tuple(map(min, how.size, values.shape))
    steps = tuple(map(min, how.steps[turn], size))
    ends = zip(values.shape, size, steps, strict=True)
    padding = [(0, (side - length) % step) for length, side, step in ends]

    def windows(array: Array) -> Array:
        padded = np.pad(array, padding, "reflect") if np.any(padding) else array
        return sliding_window_view(padded, size)[tuple(slice(None, None, s) for s in steps)]

    variances, cosines = windows(variance), _cosines(size)
    grid, length = variances.shape[: values.ndim], len(cosines)
    patches = windows(values).reshape(-1, length, copy=True)
    guides = patches if pilot is None else windows(pilot).reshape(-1, length)
    usual, done = max(float(variance.mean()), 1e-12), 0
    places = np.indices(grid, np.float32).reshape(len(grid), -1).T * (_NEARNESS * turn)
    for members in _groups(np.hstack([_features(guides, cosines) / usual**0.5, places]), turn):
        progress(done / len(patches))
        done += len(members)
        noise = variances[np.unravel_index(_some(members, 100), grid)].mean(axis=0).ravel()
        level = max(noise.mean(), usual / 1000)
        sigma = np.sqrt(np.maximum((noise + level) / 2, level / 2))
        group = patches[members]
        guide = group if pilot is None else guides[members]
        mean = np.full(len(guide), 1 / len(guide), np.float32) @ guide
        group -= mean
        if pilot is None:
            scores, axes = _shrink(group, sigma, cosines)
        else:
            guide -= mean
            scores, axes = _wiener(group, guide, sigma, cosines, how.pca)
        np.matmul(scores, axes.T * sigma, out=group)
        group += mean
        patches[members] = group
    return _overlap_add(patches.reshape(*grid, *size), steps)[tuple(map(slice, values.shape))]


def _shrink(group: Array, sigma: Array, cosines: Array) -> tuple[Array, Array]:
    """Return the shrunk coefficients of the cosines that hold more than noise, and those."""
    scores = _some(group, 4000) @ (cosines / sigma[:, np.newaxis])
    energies = np.einsum("ij,ij->j", scores, scores) / len(scores)
    shares = 1 - (1 + 2 / math.sqrt(len(scores))) / np.maximum(energies, 1)
    kept = shares > _FAINT
    axes = cosines[:, kept]
    scores = scores[:, kept] if len(scores) == len(group) else group @ (axes / sigma[:, np.newaxis])
    gains = np.square(np.minimum(scores * scores, 1e9)) * (shares[kept] / _HALF_KEPT**2)
    return scores * gains / (gains + 1), axes


def _wiener(
    group: Array, guide: Array, sigma: Array, cosines: Array, pca: bool
) -> tuple[Array, Array]:
    """Return the filtered coefficients along the axes that the pilot uses, and those axes."""
    scores = _some(guide, 1000) @ (cosines / sigma[:, np.newaxis])
    energies = np.einsum("ij,ij->j", scores, scores) / len(scores)
    kept = energies > _FAINT
    axes, energies = cosines[:, kept], energies[kept]
    if pca:
        scores = scores[:, kept]
        energies, turn = np.linalg.eigh(scores.T @ scores / len(scores))
        kept = energies > _FAINT
        axes, energies = axes @ turn[:, kept], energies[kept]
    forward = axes / sigma[:, np.newaxis]
    expected = np.square(guide @ forward) * (1 - _POOLED) + _POOLED * energies
    return group @ forward * (expected / (expected + _WIENER_NOISE)), axes


def _some(rows: Array, most: int) -> Array:
    return rows[:: math.ceil(len(rows) / most)]


@cache
def _cosines(size: tuple[int, ...]) -> Array:
    """Return the orthonormal DCT-II basis of a patch, as columns."""
    waves = (np.cos(np.pi * np.outer(np.arange(n) + 0.5, np.arange(n)) / n) for n in size)
    basis = reduce(np.kron, waves)
    return (basis / np.linalg.norm(basis, axis=0)).astype(np.float32)


def _features(patches: Array, cosines: Array) -> Array:
    """Return the coefficients that vary most. Brightness counts less than shape."""
    axes = cosines.copy()
    axes[:, 0] *= 0.2
    return patches @ axes[:, np.argsort((_some(patches, 1000) @ axes).var(axis=0))[-_FEATURES:]]


def _groups(features: Array, turn: int) -> Iterator[Array]:
    """Yield the positions of similar patches, by cutting across the first principal direction."""
    waiting = [np.arange(len(features))]
    while waiting:
        members = waiting.pop()
        if len(members) > _GROUP[turn]:
            own = features[members]
            mean = _some(own, 1000).mean(axis=0)
            centred = _some(own, 1000) - mean
            spreads, axes = np.linalg.eigh(centred.T @ centred / len(centred))
            beyond = own @ axes[:, -1] > mean @ axes[:, -1]
            parts = [members[beyond], members[~beyond]]
            if spreads[-1] > _CONTRAST[turn] and min(map(len, parts)) >= 32:
                waiting += parts
                continue
        yield members


def _overlap_add(patches: Array, steps: tuple[int, ...]) -> Array:
    """Return the mean of patches (*grid, *size), in which each one's edges count less."""
    axes = len(steps)
    for axis, step in enumerate(steps):
        # Each turn folds the first of the patch's remaining axes into its axis of the grid.
        count, side = patches.shape[axis], patches.shape[axes]
        taper = np.sqrt(np.sin(np.pi * (np.arange(side, dtype=np.float32) + 0.5) / side))
        totals = np.zeros((count - 1) * step + side, np.float32)
        shape = [*patches.shape[:axes], *patches.shape[axes + 1 :]]
        shape[axis] = len(totals)
        sums = np.zeros(shape, np.float32)
        for offset, share in enumerate(taper):
            place = slice(offset, offset + count * step, step)
            sums[(*[slice(None)] * axis, place)] += share * np.moveaxis(patches, axes, 0)[offset]
            totals[place] += share
        sums /= totals.reshape(-1, *[1] * (sums.ndim - axis - 1))
        patches = sums
    return patches
