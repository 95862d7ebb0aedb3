"""Values to 8-bit colours, for the screen and for figures. The values themselves never change."""

import colorsys
from dataclasses import dataclass

import numpy as np

from pcadesk.core.arrays import Array
from pcadesk.core.layouts import MOST_COLOURS
from pcadesk.core.rasters import with_gaps

_SAMPLED_VALUES = 300_000
_DIM = 8
"""A colour channel is lost to the eye when another spans this many times its range."""
_VISIBLE = 64
"""A channel of bytes that stays below this is too dark to see."""


def _colour_map(*stops: tuple[int, int, int]) -> Array:
    ramps = [np.interp(range(255), np.linspace(0, 254, 5), each) for each in np.transpose(stops)]
    return np.stack(ramps, axis=1).astype(np.uint8)


# Zero is in the middle, near the theme's background. Blue and red stay apart in colour blindness.
_ON_LIGHT = _colour_map((20, 60, 130), (95, 155, 205), (244,) * 3, (230, 135, 95), (140, 20, 35))
_ON_DARK = _colour_map((150, 205, 255), (50, 115, 185), (38,) * 3, (190, 80, 50), (255, 190, 150))


@dataclass(frozen=True)
class Contrast:
    """The values that show as black and as white: one pair for all channels, or one for each."""

    low: tuple[float, ...] = (0.0,)
    high: tuple[float, ...] = (255.0,)

    def is_valid(self) -> bool:
        spans = [high - low for low, high in zip(self.low, self.high, strict=False)]
        return len(self.low) == len(self.high) > 0 and all(0 < span < np.inf for span in spans)

    @classmethod
    def automatic(cls, pixels: Array, no_data: float | None = None) -> "Contrast":
        """Return what suits images (n, h, w[, c]): photos as they are, and the rest stretched."""
        sample = sample_values(pixels, no_data)
        low, high = value_limits(sample, 0.1)
        is_colour = len(low) == 3
        if pixels.dtype == np.uint8:
            low[:] = 0
            if is_colour and len(pixels) == 1 and high.max() >= 16:
                high[~_are_dim_stains(sample, high)] = 255
                return cls() if high.min() == 255 else cls((0.0,) * 3, tuple(high.tolist()))
            if high.min() >= _VISIBLE:
                return cls()
            high[high >= _VISIBLE] = 255
        if is_colour and (high - low).min() * _DIM > (high - low).max():
            low, high = low.min(keepdims=True), high.max(keepdims=True)  # This keeps the hues.
        return cls(tuple(low.tolist()), tuple(high.tolist()))

    def of_channel(self, channel: int) -> "Contrast":
        index = min(channel, len(self.low) - 1)
        return Contrast((self.low[index],), (self.high[index],))

    def colours(self, values: Array) -> Array:
        """Return (h, w, c) as bytes, grey (h, w, 1) or RGB (h, w, 3). NaN is black."""
        if len(self.low) not in (1, values.shape[2]):
            return self.of_channel(0).colours(values)
        if self != Contrast() or values.dtype not in (np.uint8, np.float32, np.float64):
            # As whole rows, since numpy is slow along an axis of only three values.
            dtype, repeats = np.result_type(values, np.float32), values[0].size // len(self.low)
            rows = values.reshape(len(values), -1) - np.tile(np.array(self.low, dtype), repeats)
            rows *= np.tile(255 / np.subtract(self.high, self.low), repeats).astype(dtype)
            values = rows.reshape(values.shape)
        return _to_bytes(_mixed(values))


@dataclass(frozen=True)
class ColourScale:
    """How a component or a difference is drawn: diverging if it is centred on zero, else grey."""

    low: float
    high: float
    dark: bool = False
    """Whether it is for the dark theme."""

    @classmethod
    def of(cls, values: Array, dark: bool = False) -> "ColourScale":
        """Return a scale that a few extreme values do not wash out."""
        low, high = (float(end[0]) for end in value_limits(values.reshape(-1, 1), 0.2))
        limit = max(-low, high)
        has_both_signs = min(-low, high) > 0.02 * limit or not values.any()
        return cls(-limit, limit, dark) if has_both_signs else cls(low, high, dark)

    @property
    def is_signed(self) -> bool:
        return self.low == -self.high

    def colours(self, values: Array) -> Array:
        """Return (h, w, c) as bytes. Several channels keep their colours, around mid-grey."""
        if not self.is_signed:
            return Contrast((self.low,), (self.high,)).colours(values)
        scaled = _mixed(np.nan_to_num(values / self.high, copy=False)) * 127
        if scaled.shape[2] == 3:
            return _to_bytes(scaled + 128)
        colour_map = _ON_DARK if self.dark else _ON_LIGHT
        return colour_map.take(_to_bytes(scaled[..., 0] + 127), axis=0, mode="clip")


def sample_values(pixels: Array, no_data: float | None = None) -> Array:
    """Return (m, c) from evenly spread rows of images (n, h, w[, c]), without reading the rest."""
    n, height, width = pixels.shape[:3]
    step = -(-width // 512)
    count = max(64, _SAMPLED_VALUES * step // pixels[0, 0].size)
    if count >= n * height:
        picks, step = np.arange(n * height), 1 if pixels.size <= _SAMPLED_VALUES else step
    else:  # Steps of the golden ratio never fall in with the images' height.
        picks = np.sort(np.arange(count) * 0.6180339887 % 1 * n * height).astype(np.intp)
    rows = pixels[picks // height, picks % height, ::step]
    return with_gaps(rows.reshape(len(picks) * rows.shape[1], -1), no_data)


def value_limits(sample: Array, percent: float = 0) -> tuple[Array, Array]:
    """Return each column's range less this percentage at either end. No range is empty."""
    limits = []
    for column in sample.T:
        known = column[np.isfinite(column)].astype(np.float64)
        low, high = np.percentile(known, [percent, 100 - percent]) if known.size else (0.0, 0.0)
        if known.size and (low == high or known.size < 1000):
            low, high = known.min(), known.max()
        limits.append((low, high if high > low else low + (abs(low) or 1.0)))
    low, high = np.array(limits).T
    return low, high


def _are_dim_stains(sample: Array, high: Array) -> Array:
    """Say which channels of RGB bytes (m, 3) are dim stains of a micrograph, given their tops.

    A stain lies on a black ground, and shows what the other channels do not. In a photo the same
    light shapes all three, so a dim channel follows a brighter one, and must stay dim.
    """
    has_black_ground = np.mean(sample.max(axis=1) < _VISIBLE / 2) > 0.25
    centred = sample - sample.mean(axis=0)
    unit = centred / np.maximum(np.linalg.norm(centred, axis=0), 1e-9)
    follows = ((unit.T @ unit > 0.5) & (high > high[:, None])).any(axis=1)
    is_dim = (high >= 8) & (4 * high < high.max())  # Under 8 is what lossy compression leaves.
    return has_black_ground & is_dim & ~follows


def _mixed(values: Array) -> Array:
    """Return grey or RGB: two channels as green and magenta, four in even hues, bands averaged."""
    count = values.shape[2]
    if count in (1, 3):
        return values
    if count > MOST_COLOURS:
        return values.mean(axis=2, keepdims=True)
    hues = [colorsys.hsv_to_rgb(1 / 3 + channel / count, 1, 1) for channel in range(count)]
    return values @ np.array(hues, np.float32)


def _to_bytes(values: Array) -> Array:
    if values.dtype == np.uint8:
        return values
    result = np.empty(values.shape, np.uint8)
    lines = max(1, 60_000 // values[0].size)  # So that the three passes stay in the cache.
    with np.errstate(invalid="ignore"):  # NaN is cast to 0.
        for start in range(0, len(values), lines):
            part = np.clip(values[start : start + lines], 0, 255)
            result[start : start + lines] = np.rint(part, out=part)
    return result
