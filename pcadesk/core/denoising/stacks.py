"""Denoising one block of planes (t, h, w): the frames of a movie, or the bands of a cube.

The noise is made even by a factor for each plane and each pixel, which is linear and so keeps the
counts (Keenan and Kotula 2004). The principal components well above the Marchenko–Pastur edge are
denoised as traces and as pictures. What they leave, such as moving things, is denoised as a volume.
"""

import math

import numpy as np

from pcadesk.core.arrays import Array
from pcadesk.core.denoising.grids import overlapping_blocks, with_neighbours
from pcadesk.core.denoising.noise_model import FEW_PLANES
from pcadesk.core.denoising.patches import Patching, denoise_patches
from pcadesk.core.denoising.repair import Variance
from pcadesk.core.progress import Progress, nth_subprogress, silent, subprogress

_TRACES = Patching((1, 16), ((1, 1), (1, 1)), (1,))
_PICTURE = Patching((1, 8, 8), ((1, 2, 2), (1, 1, 1)), (1, 2))
_COLOURS = Patching((FEW_PLANES, 6, 6), ((FEW_PLANES, 2, 2), (FEW_PLANES, 1, 1)), (1, 2))
_VOLUME = Patching((6, 6, 6), ((3, 3, 3), (3, 3, 3)), (0, 1, 2), pca=False)
_MOST_COMPONENTS = 64
_LEAST_GAIN = 0.4


def denoise_planes(planes: Array, noise: Variance, progress: Progress) -> Array:
    """Return the float32 planes without their noise, whose mean variance is about 1 in each."""
    variance = noise.at(planes)
    if len(planes) <= FEW_PLANES:
        how = _PICTURE if len(planes) == 1 else _COLOURS
        return denoise_patches(planes, variance, how, progress)

    by_pixel = variance.mean(axis=0, keepdims=True)
    one_count = float((noise.slope**2).mean()) / len(planes)
    if one_count:
        by_pixel = denoise_patches(by_pixel, by_pixel * one_count, _PICTURE, silent)
    by_pixel = np.maximum(by_pixel, max(0.02, one_count))
    sigma = np.sqrt(by_pixel)
    estimate = _low_rank(planes / sigma, variance / by_pixel, subprogress(progress, 0, 0.5)) * sigma

    local = with_neighbours(noise.at(estimate), (1, 2)) / with_neighbours(sigma**0, (1, 2))
    local = np.maximum(local, 0.3 * by_pixel)
    variance /= local
    sigma = np.sqrt(local, out=local)
    rest = (planes - estimate) / sigma
    blocks = overlapping_blocks(rest.shape, (136, *rest.shape[1:]), (12, 0, 0))
    for done, block in enumerate(blocks):
        share = nth_subprogress(subprogress(progress, 0.5, 1), done, len(blocks))
        more = denoise_patches(rest[block.part], variance[block.part], _VOLUME, share)
        estimate[block.part] += more * sigma[block.part] * block.weights
    return estimate


def _low_rank(even: Array, variance: Array, progress: Progress) -> Array:
    """Return what the leading components of planes with even noise rebuild, once denoised."""
    t, h, w = even.shape
    flat, variance = even.reshape(t, -1), variance.reshape(t, -1)
    axes = _strong_axes(flat)
    if t >= 2 * _TRACES.size[1]:
        maps = axes.T @ flat
        lengths = np.sqrt(np.vecdot(maps, maps))[:, np.newaxis]
        spread = (maps / lengths) ** 2 @ variance.T
        axes = np.linalg.qr(denoise_patches(axes.T * lengths, spread, _TRACES, silent).T)[0]
    maps, spreads = (
        (axes.T @ flat).reshape(-1, 1, h, w),
        (axes.T**2 @ variance).reshape(-1, 1, h, w),
    )
    for done, (one, spread) in enumerate(zip(maps, spreads, strict=True)):
        one[...] = denoise_patches(
            one, spread, _PICTURE, nth_subprogress(progress, done, len(maps))
        )
    return (axes @ maps.reshape(len(maps), -1)).reshape(even.shape)


def _strong_axes(flat: Array) -> Array:
    """Return as columns the left singular vectors that unit noise has not turned far."""
    precise = flat.astype(float)
    values, axes = np.linalg.eigh(precise @ precise.T / flat.shape[1])
    aspect = len(flat) / flat.shape[1]
    above = np.maximum(values, (1 + math.sqrt(aspect)) ** 2)
    gains = (1 - (1 + aspect) / above) ** 2 - 4 * aspect / above**2
    k = np.clip(np.count_nonzero(gains > _LEAST_GAIN**2), 1, _MOST_COMPONENTS)
    return axes[:, ::-1][:, :k].astype(np.float32)
