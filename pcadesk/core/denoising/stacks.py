"""Denoising one block of planes (t, h, w): the frames of a movie, or the bands of a cube.

The noise is made even by a factor for each plane and each pixel, which is linear and so keeps the
counts (Keenan and Kotula 2004). Then there are two estimates:

- The principal components above the Marchenko–Pastur edge are denoised as traces and as pictures,
  and what they leave as a volume. This suits a still scene, or a cube.
- All but the first component is denoised as a volume. This suits things that move.

They are mixed in the proportion that does best in cross-validation by data fission (Leiner and
others 2023), on a part of the block.
"""

import math
from typing import NamedTuple

import numpy as np

from pcadesk.core.arrays import Array
from pcadesk.core.denoising.grids import halved, with_neighbours
from pcadesk.core.denoising.noise_model import FEW_PLANES
from pcadesk.core.denoising.pyramid import denoise_picture, denoise_traces, denoise_volume
from pcadesk.core.denoising.repair import Variance, restore_heights
from pcadesk.core.progress import Progress, nth_subprogress, subprogress

_MOST_COMPONENTS = 64
_LEAST_GAIN = 0.4  # Weaker components have been turned too far by the noise to be of use.
_TRIAL = (128, 32, 32)
_LEAST_SHARE = 0.2  # A smaller share of the second estimate does not repay its time.
_SHARE_SPREAD = 0.3  # How far the best share usually is from a half.
_BINNINGS = 2


class _Components(NamedTuple):
    traces: Array
    """(t, k)"""
    maps: Array
    """(k, h, w)"""
    variance: Array
    """(1, h, w): the noise's mean variance in each pixel."""


def denoise_planes(planes: Array, noise: Variance, progress: Progress) -> Array:
    """Return the float32 planes without their noise, whose mean variance is about 1 in each."""
    if len(planes) <= FEW_PLANES:
        return denoise_picture(planes, noise.at(planes), progress)
    components = _components(planes, noise, subprogress(progress, 0, 0.3))
    estimate = _as_still(planes, noise, components, subprogress(progress, 0.3, 0.6))
    share = _share_of_moving(planes, noise, estimate, subprogress(progress, 0.6, 0.7))
    if share >= _LEAST_SHARE:
        moving = _as_moving(planes, noise, components, subprogress(progress, 0.7, 1))
        estimate += share * (moving - estimate)
    restore_heights(planes, estimate, noise)
    return estimate


def _as_still(planes: Array, noise: Variance, components: _Components, progress: Progress) -> Array:
    known = np.tensordot(components.traces, components.maps, 1)
    boxes = with_neighbours(np.ones_like(components.variance), (1, 2))
    variance = np.maximum(with_neighbours(noise.at(known), (1, 2)) / boxes, components.variance / 3)
    return _with_volume(planes, noise, known, variance, progress)


def _as_moving(
    planes: Array, noise: Variance, components: _Components, progress: Progress
) -> Array:
    known = np.multiply.outer(components.traces[:, 0], components.maps[0])
    return _with_volume(planes, noise, known, components.variance, progress)


def _with_volume(
    planes: Array, noise: Variance, known: Array, expected: Array, progress: Progress
) -> Array:
    """Add to `known` the denoised rest of the planes, whose noise has about this variance."""
    sigma = np.sqrt(expected)
    rest = denoise_volume((planes - known) / sigma, noise.at(planes) / expected, progress)
    return known + sigma * rest


def _share_of_moving(planes: Array, noise: Variance, estimate: Array, progress: Progress) -> float:
    """Return the share of the second estimate that best predicts data that neither has seen.

    With e drawn like the noise, the noise in y + e/2 is independent of that in y − 2e.
    """
    activity = np.abs(estimate - estimate.mean(axis=0))
    part = []
    for axis, most in enumerate(_TRIAL):
        profile = activity.sum(axis=tuple({0, 1, 2} - {axis}))
        start = int(np.convolve(profile, np.ones(min(most, len(profile))), "valid").argmax())
        part.append(slice(start, start + most))
    noise = Variance(noise.slope[part[0]], noise.base[part[0]])
    sigma = np.sqrt(noise.at(estimate[*part]))
    extra = sigma * np.random.default_rng(0).standard_normal(sigma.shape, np.float32)
    seen, unseen = planes[*part] + extra / 2, planes[*part] - 2 * extra
    noise = Variance(1.25 * noise.slope, 1.25 * noise.base)
    components = _components(seen, noise, subprogress(progress, 0, 0.4))
    still = _as_still(seen, noise, components, subprogress(progress, 0.4, 0.7))
    change = _as_moving(seen, noise, components, subprogress(progress, 0.7, 1)) - still
    # A small change says little, since the unseen noise has a variance of 5. Then take a half.
    doubt = 5 / _SHARE_SPREAD**2
    return min(1, (np.vdot(unseen - still, change) + doubt / 2) / (np.vdot(change, change) + doubt))


def _components(planes: Array, noise: Variance, progress: Progress) -> _Components:
    """Return the leading components, each denoised as a picture and as a trace."""
    t, h, w = planes.shape
    variance = noise.at(planes)
    by_pixel = variance.mean(axis=0, keepdims=True)
    if one_count := float((noise.slope**2).mean()) / t:
        spread = by_pixel * one_count
        by_pixel = denoise_picture(by_pixel, spread, subprogress(progress, 0, 0.1), 2)
    by_pixel = np.maximum(by_pixel, max(0.02, one_count))
    even, variance = planes / np.sqrt(by_pixel), (variance / by_pixel).reshape(t, -1)
    flat = even.reshape(t, -1)

    def traces_of(maps: Array, done: float) -> tuple[Array, Array]:
        """Return the denoised traces (k, t) of these maps once orthonormal, and those."""
        maps = _orthonormal(maps)
        waiting = subprogress(progress, done, done)
        return denoise_traces(maps @ flat.T, maps**2 @ variance.T, waiting), maps

    maps = _strong_axes(even) @ flat
    maps[1:] = _varimax(maps[1:])
    axes = _orthonormal(traces_of(maps, 0.1)[0])
    maps, spreads = axes @ flat, axes**2 @ variance
    step = 1 if len(maps) <= t / 16 else 2  # Many maps would take longer than all the rest.
    for index in range(len(maps)):
        share = nth_subprogress(subprogress(progress, 0.1, 1), index, len(maps))
        picture = maps[index].reshape(1, h, w)
        picture[:] = denoise_picture(picture, spreads[index].reshape(1, h, w), share, step)
    traces, maps = traces_of(maps, 1)
    return _Components(traces.T, maps.reshape(-1, h, w) * np.sqrt(by_pixel), by_pixel)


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


def _varimax(maps: Array) -> Array:
    """Rotate the maps so that each is as local as can be (Kaiser 1958), such as a single cell."""
    if len(maps) < 2:
        return maps
    scaled, turn = maps / np.abs(maps).max(), np.eye(len(maps), dtype=np.float32)
    for _ in range(20):
        turned = turn @ scaled
        squares = turned * turned
        u, _, vt = np.linalg.svd(
            turned * (squares - squares.mean(axis=1, keepdims=True)) @ scaled.T
        )
        turn = u @ vt
    return turn @ maps
