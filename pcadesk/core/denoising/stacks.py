"""Denoising one block of planes (t, h, w): the frames of a movie, or the bands of a cube.

The noise is made even by a factor for each plane and each pixel, which is linear and so keeps the
counts (Keenan and Kotula 2004). Then there are three estimates:

1. The principal components above the Marchenko–Pastur edge, denoised as traces and as pictures.
   This suits a still scene, or a cube.
2. A Wiener filter of the whole block's spectrum. This suits a smooth scene.
3. A Wiener filter in groups of like patches. This suits things that move.

They are mixed in the proportions that do best in cross-validation by data fission (Leiner and
others 2023), on a part of the block.
"""

import math
from collections.abc import Iterator

import numpy as np

from pcadesk.core.arrays import Array
from pcadesk.core.denoising.cosines import spectral_filter
from pcadesk.core.denoising.grids import halved
from pcadesk.core.denoising.noise_model import FEW_PLANES
from pcadesk.core.denoising.pyramid import (
    denoise_pictures,
    denoise_traces,
    denoise_volume,
    refine_volume,
)
from pcadesk.core.denoising.repair import Variance, restore_heights
from pcadesk.core.progress import Progress, subprogress

_MOST_COMPONENTS = 64
_LEAST_GAIN = 0.4  # Weaker components have been turned too far by the noise to be of use.
_TRIAL = (128, 32, 32)
_RIDGE = 10  # Where the estimates hardly differ, this makes their shares equal.
_LEAST_SHARE = 0.12  # A smaller share does not repay the time of its estimate.
_BINNINGS = 2


def denoise_planes(planes: Array, noise: Variance, frames: bool, progress: Progress) -> Array:
    """Return the float32 planes without their noise, whose mean variance is about 1 in each."""
    if len(planes) <= FEW_PLANES:
        return denoise_pictures(planes[np.newaxis], noise.at(planes), progress)
    estimates = _estimates(planes, noise, progress)
    first = next(estimates)
    shares = _shares(planes, noise, first, subprogress(progress, 0.3, 0.4))
    estimate = shares[0] * first
    for share, other in zip(np.trim_zeros(shares[1:], "b"), estimates, strict=False):
        estimate += share * other
    restore_heights(planes, estimate, noise, 1.5 if frames else 3)  # A spectrum has no transients.
    return estimate


def _estimates(planes: Array, noise: Variance, progress: Progress) -> Iterator[Array]:
    """Yield the three estimates. Each is computed only when it is asked for."""
    variance = noise.at(planes)
    sigma = _pixel_sigma(variance, noise, subprogress(progress, 0, 0.02))
    even, variance = planes / sigma, variance / sigma**2
    still, first = _components(even, variance, subprogress(progress, 0.02, 0.3))
    yield still * sigma
    changing = first + denoise_volume(even - first, variance, subprogress(progress, 0.4, 0.7))
    pilot = (still + 2 * changing) / 3
    yield spectral_filter(even, pilot) * sigma
    pilot *= sigma
    restore_heights(planes, pilot, noise)
    yield refine_volume(planes, noise.at(pilot), pilot, subprogress(progress, 0.7, 1))


def _shares(planes: Array, noise: Variance, estimate: Array, progress: Progress) -> Array:
    """Return the shares of the estimates that best predict data that none of them has seen.

    With e drawn like the noise, the noise in y + e/2 is independent of that in y − 2e.
    """
    activity = np.abs(estimate - estimate.mean(axis=0))
    part = []
    for axis, most in enumerate(_TRIAL):
        profile = activity.sum(axis=tuple({0, 1, 2} - {axis}))
        start = int(np.convolve(profile, np.ones(min(most, len(profile))), "valid").argmax())
        part.append(slice(start, start + most))
    noise = noise.of(part[0])
    sigma = np.sqrt(noise.at(estimate[*part]))
    extra = sigma * np.random.default_rng(0).standard_normal(sigma.shape, np.float32)
    seen, unseen = planes[*part] + extra / 2, planes[*part] - 2 * extra
    noise = Variance(1.25 * noise.slope, 1.25 * noise.base)
    misses = np.array([np.ravel(one - unseen) for one in _estimates(seen, noise, progress)], float)
    errors, used = misses @ misses.T + _RIDGE * np.eye(len(misses)), np.arange(len(misses))
    while True:
        best = np.linalg.solve(errors[np.ix_(used, used)], np.ones(len(used)))
        best /= best.sum()
        if best.min() >= _LEAST_SHARE:
            return np.bincount(used, best, len(misses)).astype(np.float32)
        used = np.delete(used, best.argmin())


def _pixel_sigma(variance: Array, noise: Variance, progress: Progress) -> Array:
    """Return (1, h, w): the root of the noise's mean variance in each pixel."""
    by_pixel = variance.mean(axis=0, keepdims=True)
    if one_count := float((noise.slope**2).mean()) / len(variance):
        by_pixel = denoise_pictures(by_pixel[np.newaxis], by_pixel * one_count, progress, 2)
    return np.sqrt(np.maximum(by_pixel, max(0.02, one_count)))


def _components(even: Array, variance: Array, progress: Progress) -> tuple[Array, Array]:
    """Return the sum of the leading components, and the first alone, each denoised."""
    t, h, w = even.shape
    flat, variance = even.reshape(t, -1), variance.reshape(t, -1)

    def traces_of(maps: Array, done: float) -> tuple[Array, Array]:
        """Return the denoised traces (k, t) of these maps once orthonormal, and those."""
        maps = _orthonormal(maps)
        waiting = subprogress(progress, done, done)
        return denoise_traces(maps @ flat.T, maps**2 @ variance.T, waiting), maps

    axes = _orthonormal(traces_of(_strong_axes(even) @ flat, 0)[0])
    step = 1 if len(axes) <= t / 16 else 2  # Many maps would take longer than all the rest.
    maps = denoise_pictures((axes @ flat).reshape(-1, 1, h, w), axes**2 @ variance, progress, step)
    # Refitting the traces undoes the shrinkage of the maps.
    traces, maps = traces_of(maps.reshape(len(axes), -1), 1)
    maps = maps.reshape(-1, h, w)
    return np.tensordot(traces.T, maps, 1), np.multiply.outer(traces[0], maps[0])


def _orthonormal(rows: Array) -> Array:
    """Gram–Schmidt by Cholesky's method, since numpy's QR holds the GIL."""
    unit = rows / (np.linalg.norm(rows.astype(float), axis=1, keepdims=True) + 1e-30)
    lower = np.linalg.cholesky(unit @ unit.T + 1e-12 * np.eye(len(rows)))
    return (np.linalg.inv(lower) @ unit).astype(np.float32)


def _strong_axes(even: Array) -> Array:
    """Return as rows the traces of the components that stand well above unit noise.

    A faint, wide one stands out better once the pixels are binned.
    """
    found = np.empty((0, len(even)))
    for level in range(_BINNINGS + 1):
        flat = even.reshape(len(even), -1).astype(float)
        others = np.eye(len(flat)) - found.T @ found
        values, axes = np.linalg.eigh(others @ (flat @ flat.T) @ others / flat.shape[1])
        # Gavish and Donoho's optimal gain for each singular value, squared.
        aspect = len(flat) / flat.shape[1]
        values = np.maximum(values, (1 + math.sqrt(aspect)) ** 2)
        gains = (1 - (1 + aspect) / values) ** 2 - 4 * aspect / values**2
        count = max(np.count_nonzero(gains > _LEAST_GAIN**2), int(level == 0))
        found = np.vstack([found, axes.T[::-1][:count]])[:_MOST_COMPONENTS]
        if min(even.shape[1:]) < 16:
            break
        even = 2 * halved(even, (1, 2))
    return found.astype(np.float32)
