"""Rounding to a pixel type, and the PSNR and RMS error as every interface reports them."""

import math
from typing import Any

import numpy as np

from pcadesk.core.arrays import Array

_TAIL = 0.005  # The share of the values, at either end, that does not count towards the peak.
_SAMPLED_IMAGES, _SAMPLED_VALUES = 64, 2**18


def round_for(values: Array, dtype: np.dtype[Any]) -> Array:
    """Round and clip floats, in place, to the values that pixels of this type can have."""
    if dtype.kind in "iu":
        np.rint(values, out=values)
        np.clip(values, np.iinfo(dtype).min, np.iinfo(dtype).max, out=values)
    return values


def peak_of(pixels: Array) -> float:
    """Return the peak that the PSNR of images (n, ...) is measured against.

    That is 255 for 8 bits. For every other type it is the range of the middle 99% of the values.
    The type's range would flatter a 12-bit camera, and one hot pixel could set the whole range.
    """
    return 255.0 if pixels.dtype.itemsize == 1 else robust_range(pixels)


def robust_range(pixels: Array) -> float:
    """Return the width of the middle 99% of the finite values of images (n, ...)."""
    values = _subsample(pixels).astype(np.float64)
    values = values[np.isfinite(values)]
    if not values.size:
        return 0.0
    low, high = _middle(values)
    if low == high and (others := values[values != low]).size:  # Sparse counts on a background.
        least, most = _middle(others)
        low, high = min(low, least), max(high, most)
    return high - low


def _middle(values: Array) -> list[float]:
    return np.quantile(values, [_TAIL, 1 - _TAIL], method="nearest").tolist()


def _subsample(pixels: Array) -> Array:
    """Return all the values, or a fixed random choice from images spread over the set."""
    if pixels.size <= _SAMPLED_VALUES:
        return pixels.ravel()
    enough = max(_SAMPLED_IMAGES, _SAMPLED_VALUES // pixels[0].size)
    images = pixels[:: max(1, len(pixels) // enough)]
    places = np.sort(np.random.default_rng(0).integers(images.size, size=_SAMPLED_VALUES))
    return images[np.unravel_index(places, images.shape)]


def psnr(mean_squared_error: float, peak: float) -> float:
    """Return the peak signal-to-noise ratio in dB: infinite when there is no error."""
    if mean_squared_error <= 0:
        return math.inf
    return 20 * math.log10(peak or 1.0) - 10 * math.log10(mean_squared_error)


def rms_error(psnr: float, peak: float) -> float:
    """Return the root mean square error, in the data's own units, that a PSNR stands for."""
    return (peak or 1.0) * 10 ** (-psnr / 20)


def psnr_between(original: Array, rebuilt: Array, peak: float) -> float:
    """Return the PSNR of two images with as many values, over those that are finite in both."""
    true, near = original.ravel(), rebuilt.ravel()
    has_floats = "f" in (true.dtype.kind, near.dtype.kind)
    # In units of the peak, the squares of huge or tiny floats stay in range.
    unit = peak if has_floats and peak else 1.0
    squares, count = 0.0, 0
    for start in range(0, len(true), 2**16):
        errors = true[start : start + 2**16].astype(np.float64)
        with np.errstate(invalid="ignore"):
            errors -= near[start : start + 2**16]
        if has_floats:
            errors = errors[np.isfinite(errors)] / unit
        squares += float(np.einsum("i,i->", errors, errors))
        count += len(errors)
    return psnr(squares / max(count, 1), peak / unit)
