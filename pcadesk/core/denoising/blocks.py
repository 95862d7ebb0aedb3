"""Denoising images of any size in overlapping blocks, so that time is linear and memory bounded."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pcadesk.core.arrays import Array
from pcadesk.core.denoising.correlation import level_factor, prewhitened
from pcadesk.core.denoising.grids import overlapping_blocks
from pcadesk.core.denoising.noise_model import (
    FEW_PLANES,
    NoiseModel,
    along_channels,
    as_floats,
    as_planes,
)
from pcadesk.core.denoising.pyramid import denoise_traces
from pcadesk.core.denoising.repair import (
    Variance,
    filled,
    find_damaged,
    find_spikes,
    restore_events,
)
from pcadesk.core.denoising.stacks import denoise_planes
from pcadesk.core.progress import Progress, nth_subprogress, silent

_PICTURE_BLOCK, _STACK_BLOCK = (512, 384, 384), (512, 112, 112)
_OVERLAP = 12
_UNLIKE = 4  # Channels are kept apart by a gap of this factor in their contrast over the noise.


class Step(NamedTuple):
    """The state after a block."""

    finished: int
    """How many images, from the first, are final."""
    spikes: int
    missing: int


def denoise_blocks(
    pixels: Array,
    no_data: float | None,
    model: NoiseModel,
    strength: float,
    out: Array,
    progress: Progress,
) -> Iterator[Step]:
    """Write the denoised images into `out`, a block at a time. Missing values stay missing.

    If `pixels` has one channel, `out` may have several, which all get it.
    """
    by_channel = along_channels(pixels.shape)
    results = as_planes(out, by_channel)
    stacks = len(pixels) if by_channel else math.prod(pixels.shape[3:])
    largest = _PICTURE_BLOCK if results.shape[1] <= FEW_PLANES else _STACK_BLOCK
    blocks = overlapping_blocks(results.shape[1:], largest, _OVERLAP)
    jobs = [(index, block) for index in range(stacks) for block in blocks]
    if not by_channel:
        jobs.sort(key=lambda job: job[1].part[0].start)
    spikes = missing = 0
    for done, (index, block) in enumerate(jobs):
        planes, rows, columns = block.part
        strip = pixels[slice(index, index + 1) if by_channel else planes, rows]  # It may be lazy.
        strip = as_planes(strip[:, :, columns], by_channel)
        stored = strip[0, planes] if by_channel else strip[index]
        result = results[index::stacks][:, *block.part]
        values = as_floats(stored, no_data)
        gaps = np.isnan(values)
        channels = block.part[0] if by_channel else np.full(len(values), index)
        numbers = (model.gain[channels], model.offset[channels], model.read_noise[channels])
        own = NoiseModel(*numbers, model.correlation)
        share = nth_subprogress(progress, done, len(jobs))
        values, replaced = _denoise_block(
            values, block.weight, own, strength, not by_channel, share
        )
        result[:, *block.new] = 0
        with np.errstate(over="ignore", invalid="ignore"):
            result += (values.astype(np.float32) - result) * block.opacity
            result[:, gaps] = stored[gaps]
        spikes += int(np.count_nonzero(replaced[block.new]))
        missing += int(np.count_nonzero(gaps[block.new]))
        finished = len(pixels)
        if done + 1 < len(jobs):
            finished = jobs[done + 1][0] if by_channel else jobs[done + 1][1].part[0].start
        yield Step(finished, spikes, missing)


def _denoise_block(
    values: Array,
    weight: Array,
    model: NoiseModel,
    strength: float,
    frames: bool,
    progress: Progress,
) -> tuple[Array, Array]:
    """Return planes (t, h, w) denoised, and their spikes. The model has a channel a plane."""
    progress(0.0)
    gaps, spikes = np.isnan(values), np.zeros(values.shape, bool)
    if gaps.any():
        values = filled(values, gaps)
    # A constant plane, such as a dead band, has no noise.
    live = (np.ptp(values, axis=(1, 2)) > 0) & ~gaps.all(axis=(1, 2))
    live &= (model.gain > 0) | (model.read_noise > 0)
    if not live.any():
        return values, spikes
    planes, noise, origin, unit = _standardised(values, model, live)
    spikes[live] = find_spikes(planes, noise, frames)
    spikes &= ~gaps
    if spikes.any():
        values = filled(values, gaps | spikes)
        planes, noise, origin, unit = _standardised(values, model, live)
    shared = model.correlation
    white = planes if shared is None else prewhitened(planes, shared)
    scale = strength if shared is None else strength * level_factor(shared)
    estimate, scaled = white / strength, noise._replace(slope=noise.slope * scale)
    groups = _groups(planes, frames)
    for index, group in enumerate(groups):
        share = nth_subprogress(progress, index, len(groups))
        estimate[group] = denoise_planes(estimate[group], scaled.of(group), frames, share)
    estimate = strength * (estimate if shared is None else prewhitened(estimate, shared, undo=True))
    restore_events(planes, estimate, noise)
    # What the total has lost or gained goes back, in proportion to the noise.
    spread = np.maximum(noise.at(estimate), 1e-6)
    weight = (weight * ~gaps)[live] * unit
    estimate += spread * np.float32(np.vdot(planes - estimate, weight) / np.vdot(spread, weight))
    values[live] = estimate * unit + origin
    return values, spikes


def _groups(planes: Array, frames: bool) -> list[Array]:
    """Return the planes to denoise together. One that is unlike the rest would print on them."""
    damaged = find_damaged(planes)
    sound, labels = np.flatnonzero(~damaged), np.zeros(len(planes), int)
    if not frames:
        contrasts = np.maximum(planes[sound].std(axis=(1, 2)), 1)
        ranked = np.sort(contrasts)
        steps = ranked[1:][ranked[1:] > _UNLIKE * ranked[:-1]]
        labels[sound] = np.searchsorted(steps, contrasts, "right")
    labels[damaged] = -1 - np.flatnonzero(damaged)
    return [np.flatnonzero(labels == label) for label in np.unique(labels)]


def _standardised(
    values: Array, model: NoiseModel, live: Array
) -> tuple[Array, Variance, Array, Array]:
    """Return the live planes in float32 with a mean noise of 1, that noise, the origin and unit."""
    values = values if live.all() else values[live]
    gain, offset, base = (
        each[live, np.newaxis, np.newaxis]
        for each in (model.gain, model.offset, model.read_noise**2)
    )
    variance = Variance(gain, base - gain * offset).at(values).mean(axis=(1, 2), keepdims=True)
    one_count = gain**2 / values[0].size
    variance = np.maximum(variance, 10 * one_count)
    if len(values) > FEW_PLANES:  # The noise in these means would show as flicker.
        error, usual = np.sqrt(variance * one_count), variance.mean()
        smooth = denoise_traces(variance.T[0] / usual, (error.T[0] / usual) ** 2, silent)
        variance = np.clip(smooth.T[:, None] * usual, variance - 3 * error, variance + 3 * error)
    unit = np.sqrt(variance)
    # With the origin below the values, the first component is always their mean picture.
    origin = np.where(gain > 0, offset, values.mean(axis=(1, 2)).min() - 3 * unit)
    planes = ((values - origin) / unit).astype(np.float32)
    line = gain / unit, base / unit**2
    return planes, Variance(*(each.astype(np.float32) for each in line)), origin, unit
