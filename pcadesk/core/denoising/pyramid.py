"""Denoising a picture, a volume or traces at every scale (Facciolo, Pierazzo and Morel 2017).

A window of 8 pixels leaves the noise that is wider than itself, which shows as blotches. So the
lowest frequencies come from the same filter at half the size, and so on down.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from pcadesk.core.arrays import Array
from pcadesk.core.denoising.cosines import cosine_filter
from pcadesk.core.denoising.grids import doubled, halved, overlapping_blocks, with_neighbours
from pcadesk.core.denoising.patches import pca_filter
from pcadesk.core.progress import Progress, nth_subprogress, subprogress

_Filter: TypeAlias = Callable[[Array, Array, Progress], Array]
_SIDE = 8
_TRACE_SIDE = 16
_COLOUR_SIDE = 6
_VOLUME_PATCH, _VOLUME_STEPS = (6, 6, 6), (3, 3, 3)
_RUN = 128  # Planes filtered at a time, which takes about 20 times their memory.


def denoise_pictures(pictures: Array, variance: Array, progress: Progress, step: int = 1) -> Array:
    """Return pictures (n, c, h, w) with less noise, as planes (n × c, h, w).

    They share their groups of patches. The variance has a number for each value, and may be noisy.
    """
    n, c, h, w = pictures.shape
    side = _SIDE if c == 1 else _COLOUR_SIDE

    def once(planes: Array, variance: Array, progress: Progress) -> Array:
        first = subprogress(progress, 0, 0.2)
        pilots = [
            cosine_filter(*each, (c, _SIDE, _SIDE), (c, 2, 2), nth_subprogress(first, i, n))
            for i, each in enumerate(zip(np.split(planes, n), np.split(variance, n), strict=True))
        ]
        rest = subprogress(progress, 0.2, 1)
        return pca_filter(
            planes, variance, np.vstack(pilots), (c, side, side), (c, step, step), rest
        )

    planes, variance = pictures.reshape(-1, h, w), variance.reshape(-1, h, w)
    return _at_every_scale(once, planes, variance, (1, 2), progress, keep_edges=True)


def denoise_volume(planes: Array, variance: Array, progress: Progress) -> Array:
    """Return planes (t, h, w) with less noise, as far as they are smooth along all three axes."""

    def once(planes: Array, variance: Array, progress: Progress) -> Array:
        return cosine_filter(planes, variance, (_SIDE,) * 3, (_SIDE // 2,) * 3, progress)

    return _at_every_scale(once, planes, variance, (0, 1, 2), progress)


def refine_volume(planes: Array, variance: Array, pilot: Array, progress: Progress) -> Array:
    """Return planes (t, h, w) filtered in groups of the patches that are alike in the pilot."""
    estimate, runs = np.zeros_like(planes), overlapping_blocks([len(planes)], [_RUN], _SIDE)
    for done, run in enumerate(runs):
        values, old = (planes[run.part], variance[run.part], pilot[run.part]), estimate[run.part]
        share = nth_subprogress(progress, done, len(runs))
        new = pca_filter(*values, _VOLUME_PATCH, _VOLUME_STEPS, share)
        old += (new - old) * run.opacity.reshape(-1, 1, 1)
    return estimate


def denoise_traces(traces: Array, variance: Array, progress: Progress) -> Array:
    """Return traces (k, t) with less noise."""

    def once(traces: Array, variance: Array, progress: Progress) -> Array:
        return cosine_filter(traces, variance, (1, 1, _TRACE_SIDE), (1, 1, 2), progress)

    return _at_every_scale(once, traces[None], variance[None], (2,), progress)[0]


def _at_every_scale(
    once: _Filter,
    values: Array,
    variance: Array,
    axes: tuple[int, ...],
    progress: Progress,
    keep_edges: bool = False,
) -> Array:
    estimate = once(values, variance, subprogress(progress, 0, 0.75))
    if axes := tuple(axis for axis in axes if values.shape[axis] >= 2 * _SIDE):
        halves = halved(values, axes), halved(variance, axes) / 2 ** len(axes)
        coarse = _at_every_scale(once, *halves, axes, subprogress(progress, 0.75, 1), keep_edges)
        change = coarse - halved(estimate, axes)
        if keep_edges:  # The coarse estimate rings beside edges, at its own highest frequencies.
            change = with_neighbours(change, axes) / 3 ** len(axes)
        estimate += doubled(change, values.shape)
    return estimate
