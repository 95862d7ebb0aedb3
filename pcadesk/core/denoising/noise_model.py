"""The Poisson–Gaussian noise model, estimated from the data by a photon transfer curve.

The noise in small patches is what lies outside their leading principal components (Pyatykh, Hesser
and Zheng 2013). Its variance rises with brightness along a line whose slope is the gain (Foi and
others 2008). Read noise has no skew, so the third moment tells it from the offset.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pcadesk.core.arrays import Array
from pcadesk.core.denoising.correlation import measure_correlation
from pcadesk.core.denoising.grids import with_neighbours
from pcadesk.core.preprocessing import missing_mask
from pcadesk.core.wording import number

FEW_PLANES = 4
"""Up to this many channels are colours, and more are the bands of a spectrum."""
_PATCHES = 16000
_BRIGHTNESS_BINS = (0, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.97)
_CELL = np.dtype([(name, float) for name in ("channel", "count", "level", "variance", "skew")])
"""A point of the photon transfer curve. `skew` is the third central moment."""


@dataclass(frozen=True, eq=False)
class NoiseModel:
    """variance = gain × (value − offset) + read_noise². Those three have one number a channel."""

    gain: Array
    """The value that one photon or electron adds. It is 0 where there is no shot noise."""
    offset: Array
    """The value in the dark."""
    read_noise: Array
    """The σ of the noise that does not depend on brightness."""
    correlation: Array | None = None
    """(2, lags): along y and x, if neighbouring pixels share their noise."""

    @property
    def found(self) -> bool:
        """Whether there is any noise."""
        return bool(self.gain.any() or self.read_noise.any())

    def variance(self, values: Array) -> Array:
        """Return the variance, above 0, at these true values. Channels are the last axis."""
        shot = self.gain * np.maximum(values - self.offset, self.gain / 1000)
        return np.maximum(shot + self.read_noise**2, np.finfo(float).tiny ** 0.5)

    @property
    def sentence(self) -> str:
        if not self.found:
            return "Found no noise to remove."
        end = "." if self.correlation is None else ", shared between neighbouring pixels."
        if not self.gain.any():
            return f"Found even noise with σ = {_listed(self.read_noise)}{end}"
        return (
            f"Found shot noise with gain {_listed(self.gain)}, offset {_listed(self.offset)} "
            f"and read noise {_listed(self.read_noise)}{end}"
        )


def _listed(values: Array) -> str:
    """Return the number of each colour, or the range over the bands."""
    if len(values) > FEW_PLANES:
        return " to ".join(dict.fromkeys(number(end, 2) for end in (values.min(), values.max())))
    words = [number(value, 2) for value in values]
    return " / ".join(words) if len(set(words)) > 1 else words[0]


def along_channels(shape: tuple[int, ...]) -> bool:
    """Say whether the planes that are analysed together are an image's channels, or the frames."""
    return len(shape) == 4 and shape[3] > 1 and shape[3] >= shape[0]


def as_planes(pixels: Array, by_channel: bool) -> Array:
    """Return a view of (n, h, w[, c]) as stacks of planes: (n, c, h, w) or (c, n, h, w)."""
    if pixels.ndim == 3:
        return pixels[np.newaxis]
    return pixels.transpose((0, 3, 1, 2) if by_channel else (3, 0, 1, 2))


def as_floats(stored: Array, no_data: float | None) -> Array:
    """Return a float64 copy with NaN for each missing value."""
    values = stored.astype(float, order="C")
    if (missing := missing_mask(stored, no_data)) is not None:
        values[missing] = np.nan
    return values


def estimate_noise(pixels: Array, no_data: float | None = None) -> NoiseModel:
    """Return the noise of images (n, h, w) or (n, h, w, c). Only a sample of them is read."""
    n, h, w = pixels.shape[:3]
    by_channel, channels = along_channels(pixels.shape), math.prod(pixels.shape[3:])
    run = min(max(h * w // 100, 16), 48)  # Far fewer planes than pixels.
    middle = as_planes(pixels[_middle(n, 1 if by_channel else run), _middle(h, 128)], by_channel)
    middle = middle[..., _middle(w, 128)]
    shared = measure_correlation(_measurable(middle[0, _middle(middle.shape[1], run)], no_data))
    if by_channel and channels > FEW_PLANES:
        if counting := _counting(_measurable(middle[0, :: 1 + channels // 64], no_data)):
            gain, offset, read_noise = np.transpose([counting] * channels)
        else:
            gain, offset, read_noise = _fit_bands(_cells(pixels, no_data, shared), channels)
    else:
        cells = _cells(pixels, no_data, shared)
        stacks = middle.swapaxes(0, 1) if by_channel else middle
        fits = [
            _counting(_measurable(stack, no_data)) or _fit(cells[cells["channel"] == channel])
            for channel, stack in enumerate(stacks)
        ]
        gain, offset, read_noise = np.transpose(fits)
        if by_channel and not (gain + read_noise).all():
            # A channel without noise, such as a mask, hides that of the others in a patch.
            alone = [estimate_noise(middle[:, channel], no_data) for channel in range(channels)]
            gain, offset, read_noise = np.hstack([(m.gain, m.offset, m.read_noise) for m in alone])
    return NoiseModel(gain, offset, read_noise, shared)


def _middle(length: int, most: int) -> slice:
    return slice(max(length - most, 0) // 2, (length + most) // 2)


def _measurable(stored: Array, no_data: float | None) -> Array:
    """Return floats with NaN where values are missing, saturated, or too large to square."""
    values = as_floats(stored, no_data)
    limits = np.iinfo(stored.dtype) if stored.dtype.kind in "iu" else np.finfo(np.float32)
    values[(values >= limits.max) | (values < limits.min)] = np.nan
    return values


def _counting(planes: Array) -> tuple[float, float, float] | None:
    """Return the gain, offset and read noise of sparse counts, where most values are the dark."""
    known = planes[~np.isnan(planes)]
    dark = known.min(initial=np.inf)
    lit = known[known > dark]
    if not 0 < len(lit) < len(known) / 2:
        return None
    singles = planes == lit.min()
    lone = (planes > dark) & (with_neighbours((planes > dark).astype(np.int8), (1, 2)) == 1)
    alone = singles & lone
    # The faint rim of a clean object has the least value too, but never in single pixels.
    if singles.sum() > len(lit) / 5 and alone.sum() > max(singles.sum() / 10, 16):
        return lit.min() - dark, dark, 0.0
    # A few lone points on a perfectly even ground, which are not counts, are what the image shows.
    is_clean = len(lit) < len(known) / 50 and lone.sum() > 0.8 * len(lit)
    return (0.0, dark, 0.0) if is_clean else None


def _cells(pixels: Array, no_data: float | None, shared: Array | None) -> Array:
    """Return the points of the photon transfer curve, from the patches that suit the data."""
    planes = pixels.shape[3 if along_channels(pixels.shape) else 0]
    cells = _table(pixels, no_data, 8, 7 if planes == 1 else 4 if planes <= FEW_PLANES else 3)
    if len(cells) == 0:  # Among many missing values, only small patches are whole.
        return _table(pixels, no_data, 2, 2)
    if (planes >= 24 or shared is not None) and len(long := _table(pixels, no_data, 96, 1)):
        # Shared noise and rough patterns show for what they are only in long runs of one pixel.
        typical = [np.average(each["variance"], weights=each["count"]) for each in (long, cells)]
        if shared is not None or typical[0] < 0.7 * typical[1]:
            return long
    return cells


def _table(pixels: Array, no_data: float | None, run: int, side: int) -> Array:
    """Return the cells from patches of at most this many planes, and this side."""
    tables = [_measure(patches, planes) for planes, patches in _sample(pixels, no_data, run, side)]
    return np.concatenate([np.empty(0, _CELL), *tables])


def _sample(
    pixels: Array, no_data: float | None, run: int, side: int
) -> Iterator[tuple[Array, Array]]:
    """Yield the channel of each plane in a run, and the run's patches (count, planes, area)."""
    n, h, w = pixels.shape[:3]
    by_channel = along_channels(pixels.shape)
    planes = pixels.shape[3] if by_channel else n
    run = max(1, min(planes, run, h * w // 4))
    while side > 1 and max(h - side + 1, 1) * max(w - side + 1, 1) < 4 * run * side**2:
        side -= 1
    patch = (run, min(side, h), min(side, w))
    runs = math.ceil(planes / run) if by_channel else min(planes // run, math.ceil(48 / run))
    starts = np.linspace(0, planes - run, runs).round().astype(int)
    strips = 1 if h * w <= 2**16 else 12
    height = h if strips == 1 else min(h, max(16, h // 48))
    tops = np.linspace(0, h - height, strips).round().astype(int)
    wanted = max(_PATCHES // max(runs, 4 * (side == 1)), 600) // strips
    random = np.random.default_rng(0)
    for start in starts:
        frames = slice(n // 2, n // 2 + 1) if by_channel else slice(start, start + run)
        parts = []
        for top in tops:
            stacks = as_planes(pixels[frames, top : top + height], by_channel)
            stacks = stacks[:, start : start + run] if by_channel else stacks
            windows = sliding_window_view(stacks, patch, (1, 2, 3))[:, 0]
            places = math.prod(windows.shape[1:3])
            y, x = np.divmod(random.permutation(places)[:wanted], windows.shape[2])
            parts.append(windows[:, y, x])
        for index, stored in enumerate(np.concatenate(parts, axis=1)):
            patches = _measurable(stored, no_data).reshape(len(stored), run, -1)
            yield start + np.arange(run) if by_channel else np.full(run, index), patches


def _measure(patches: Array, channels: Array) -> Array:
    """Return a cell for each plane of these patches, in each bin of brightness."""
    gaps = np.isnan(patches)
    usable = np.fmax.reduce(patches, axis=(0, 2)) > np.fmin.reduce(patches, axis=(0, 2))
    patches, channels = patches[~gaps[:, usable].any(axis=(1, 2))][:, usable], channels[usable]
    count, planes, area = patches.shape
    if count < max(16, min(len(gaps) // 2, 2 * planes * area)) or planes * area < 2:
        return np.empty(0, _CELL)
    levels = patches.mean(axis=2)
    # The rows of `contrasts` are orthonormal, and blind to a plane's mean if it has several values.
    contrasts = np.linalg.svd(np.ones((1, area)))[2][min(area - 1, 1) :]
    centre = levels[..., np.newaxis] if area > 1 else patches.mean(axis=0)
    details = ((patches - centre).reshape(-1, area) @ contrasts.T).reshape(count, -1)
    varied = np.ptp(patches, axis=2 if area > 1 else 1).any(axis=1)
    if varied.sum() < 16:
        return np.empty(0, _CELL)
    details, levels, patches = details[varied], levels[varied], patches[varied]
    # In a drawing, most values above the darkest repeat their neighbour. Under noise few do.
    raised = patches[..., 1:] > patches.min()
    drawn = np.count_nonzero(raised & (np.diff(patches) == 0)) > np.count_nonzero(raised) / 2
    scales = _relative_noise(details, planes)
    details /= np.repeat(scales, len(contrasts))
    to_pixels = np.kron(np.eye(planes), contrasts)

    order = np.argsort(levels @ (1 / scales), kind="stable")
    least = min(max(16, len(order) // 4), 256)
    cuts = np.unique((np.array(_BRIGHTNESS_BINS) * (len(order) // least)).astype(int)) * least
    cells = np.empty((len(cuts), planes), _CELL)
    for cell, members in zip(cells, np.split(order, cuts[1:]), strict=True):
        plain, axes = _noise_subspace(details[members])
        members, in_pixels = members[plain], axes.T @ to_pixels
        cell["channel"], cell["count"] = channels, len(members) * area
        cell["level"] = levels[members].mean(axis=0)
        residuals = (details[members] @ axes @ in_pixels).reshape(-1, planes, area)
        projector = (in_pixels.T @ in_pixels).reshape(planes, -1)
        for name, power in (("variance", 2), ("skew", 3)):
            moments = np.vecdot(residuals ** (power - 1), residuals).mean(axis=0) * scales**power
            cell[name] = moments / np.maximum(np.vecdot(projector ** (power - 1), projector), 1e-9)
    rounding = (4 * np.finfo(np.float32).eps * np.abs(levels).max(axis=0)) ** 2
    cells["variance"][drawn | (cells["variance"] <= rounding)] = 0
    return cells.ravel()


def _relative_noise(details: Array, planes: int) -> Array:
    """Return each plane's σ, up to a common factor: what regression on the rest cannot predict."""
    count, size = details.shape
    scales = np.abs(details).reshape(count, planes, -1).mean(axis=(0, 2))
    scales = np.maximum(scales, 1e-9 * scales.max())
    # At equal lengths, a few bright patches cannot decide the result.
    unit = details / np.repeat(scales, size // planes)
    unit /= np.sqrt(np.vecdot(unit, unit))[:, np.newaxis]
    precision = np.linalg.inv(unit.T @ unit / count + 1e-13 * np.eye(size))
    return scales * np.sqrt((1 / precision.diagonal()).reshape(planes, -1).mean(axis=1))


def _noise_subspace(details: Array) -> tuple[Array, Array]:
    """Return which patches are plain, and as columns the axes along which they hold only noise."""
    energy = np.vecdot(details, details)
    usual = energy <= 3 * np.sort(energy)[len(energy) * 4 // 5]  # A spike is not noise.
    count, size = np.count_nonzero(usual), details.shape[1]
    values, axes = np.linalg.eigh(details[usual].T @ details[usual])
    # Drop the largest components until the rest fit under the Marchenko–Pastur edge.
    kept = np.arange(1, size + 1)
    freedom = count - size + kept
    edges = 1.05 * (1 + np.sqrt(kept / np.maximum(freedom, 1))) ** 2 * np.cumsum(values) / kept
    fits = (values <= edges) & (freedom > count / 2)
    axes = axes[:, : 1 + np.flatnonzero(fits).max(initial=max(size - count // 2, 0))]
    noise = np.square(details @ axes).sum(axis=1)
    texture = energy - noise
    return usual & (texture <= max(np.median(texture), np.median(noise) / 2)), axes


def _fit(cells: Array) -> tuple[float, float, float]:
    """Return the gain, offset and read noise, by a robust line through the cells."""
    noisy = cells["variance"] > 0
    if cells["count"][noisy].sum() <= cells["count"].sum() / 2:
        return 0.0, 0.0, 0.0
    cells = cells[noisy]
    level, variance, count = cells["level"], cells["variance"], cells["count"]
    fitted = variance + np.quantile(variance, 0.1)
    weights = count * (fitted.min() / fitted) ** 2
    for _ in range(8):
        centre, mean = np.average(level, weights=weights), np.average(variance, weights=weights)
        spread = weights @ (level - centre) ** 2
        gain = max(weights @ ((level - centre) * variance) / spread, 0) if spread else 0.0
        fitted = np.maximum(mean + gain * (level - centre), variance.min() / 2)
        misses = (variance / fitted - 1) * np.sqrt(count)
        usual = 3.5 * np.median(np.abs(misses)) + 1e-9
        weights = count * (fitted.min() / fitted) ** 2 / (1 + (misses / usual) ** 2)
    # A slope counts if it explains much of the scatter, and changes the noise noticeably.
    explained, left = (weights @ (part**2) for part in (fitted - mean, variance - fitted))
    if explained * (len(cells) - 2) <= 25 * left or fitted.max() < 1.2 * fitted.min():
        return 0.0, 0.0, math.sqrt(mean)
    at_zero = mean - gain * centre
    precision = count * (fitted.min() / fitted) ** 3
    read = np.average(variance - cells["skew"] / gain, weights=precision)
    error = fitted.min() * (math.sqrt(24 * fitted.min() / precision.sum()) / gain + 0.02)
    if abs(read - max(at_zero, 0)) < 2 * error or read < 0:
        read = max(at_zero, 0)
    read = min(read, fitted.min())
    offset = (read - at_zero) / gain
    return gain, offset if abs(gain * offset) > 0.02 * fitted.min() else 0.0, math.sqrt(read)


def _fit_bands(cells: Array, bands: int) -> tuple[Array, Array, Array]:
    """Fit one model to all bands, with a factor for each band whose noise clearly differs."""
    band, factors = cells["channel"].astype(int), np.ones(bands)
    for _ in range(6):
        evened = cells.copy()
        evened["variance"] /= factors[band]
        evened["skew"] /= factors[band] ** 2
        gain, offset, read = _fit(evened)
        expected = NoiseModel(*np.array([[gain], [offset], [read]])).variance(cells["level"])
        weights = cells["count"] / np.sqrt(expected)
        sums = [np.bincount(band, weights * v, bands) for v in (cells["variance"], expected)]
        ratios = np.divide(sums[0], sums[1], out=np.ones(bands), where=sums[0] > 0)
        scatter = min(np.median(np.abs(np.diff(np.log(ratios)))), 0.1)
        factors = np.where(np.abs(np.log(ratios)) > 3 * scatter, ratios, 1)
    return gain * factors, np.full(bands, offset), read * np.sqrt(factors)
