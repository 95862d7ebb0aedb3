"""Values read from a picture of any depth, without converting all of it."""

import numpy as np

from pcadesk.core.arrays import Array


def binned(pixels: Array, binning: int) -> Array:
    """Return the means (h, w, c) of square blocks, of which at most 4 × 4 pixels are read."""
    count = min(binning, 4)
    stride = binning // count
    pixels = pixels[stride // 2 :: stride, stride // 2 :: stride]
    height, width = pixels.shape[0] // count * count, pixels.shape[1] // count * count
    rows = pixels[:height:count, :width].astype(_float_type(pixels))
    with np.errstate(invalid="ignore", over="ignore"):
        for first in range(1, count):
            rows += pixels[first:height:count, :width]
        sums = sum((rows[:, first::count] for first in range(1, count)), rows[:, ::count])
    return without_gaps(sums / count**2)


def without_gaps(values: Array) -> Array:
    """Replace NaN and infinity by the median of the rest."""
    finite = np.isfinite(values)
    if finite.all():
        return values
    return np.where(finite, values, np.median(values[finite]) if finite.any() else 0)


def rounding_noise(image: Array) -> float:
    """Return the gradient that rounding to whole numbers can cause, unless the image is a mask.

    It turns a smooth background into steps of 1, which are not edges. Noise softens them.
    """
    rows = image[:: 1 + len(image) // 16, :: 1 + image.shape[1] // 1000] * np.float32(1)
    if image.dtype.kind == "f" or np.ptp(rows) <= 2:
        return 0
    return 1.1 if np.mean(np.abs(np.diff(rows, 2, axis=1)) > 1) < 0.1 else 0.25


def principal_colour(differences: Array) -> Array:
    """Return the unit mix of channels (c,) in which differences (..., c) are greatest."""
    rows = differences.reshape(-1, differences.shape[-1])
    if rows.shape[1] == 1:
        return np.ones(1, np.float32)
    rows = rows / (np.abs(rows).max() or 1)
    return np.linalg.eigh(rows.T @ rows).eigenvectors[:, -1].astype(np.float32)


def bilinear(
    flat: Array,
    height: Array | int,
    width: Array | int,
    start: Array,
    direction: Array,
    steps: Array,
    first: Array | int = 0,
) -> Array:
    """Interpolate a picture, stored row by row from `first`, at start + step · direction.

    Pixel centres lie at whole numbers. Beyond the border the picture keeps its last value.
    """

    def split(start: Array, direction: Array, size: Array | int) -> tuple[Array, Array]:
        along = direction.astype(np.float32)[..., None] * steps.astype(np.float32)
        place = start.astype(np.float32)[..., None] + along
        last = np.float32(size - 1) * np.float32(1 - 1e-6)
        np.minimum(np.maximum(place, 0, out=place), last, out=place)
        whole = np.floor(place)
        place -= whole
        return whole.astype(np.intp), place[..., None] if flat.ndim == 2 else place

    column, right = split(start.real, direction.real, width)
    row, down = split(start.imag, direction.imag, height)
    index: Array = row * width + column + first
    rows: tuple[Array, Array] = index, index + width
    # `take` is quicker than indexing, but would copy a picture that is not contiguous.
    corners = (
        flat[shift:].take(at, axis=0) if flat.flags.c_contiguous else flat[shift:][at]
        for at in rows
        for shift in (0, 1)
    )
    a, b, c, d = (each.astype(_float_type(flat), copy=False) for each in corners)
    a += right * (b - a)
    c += right * (d - c)
    return a + down * (c - a)


def _float_type(values: Array) -> np.dtype:
    """Return the quickest type that keeps the digits. Linear algebra takes no long doubles."""
    return np.result_type(np.float64 if values.itemsize > 8 else values.dtype, np.float32)
