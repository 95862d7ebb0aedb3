"""`denoise`: from images to the same images without their noise."""

import math
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from pcadesk.core.arrays import Array
from pcadesk.core.denoising import NoiseModel, estimate_noise
from pcadesk.core.denoising.blocks import denoise_blocks
from pcadesk.core.denoising.noise_model import as_floats
from pcadesk.core.errors import InputError, cause_of
from pcadesk.core.lazy import take_lazily
from pcadesk.core.precision import float_dtype_for
from pcadesk.core.progress import Progress, silent, subprogress
from pcadesk.core.wording import count
from pcadesk.document.image_set import ImageSet

STRENGTHS = (0.5, 2.0)
"""The useful range of the strength."""
_MOST_IN_MEMORY = 2**31  # Bytes. A larger result is kept in a temporary file.
_PLAINLY_NOISY = 0.2  # The noise's σ over the σ of all values.


@dataclass(frozen=True, eq=False)
class Denoised:
    """Images without their noise, and what was found in them."""

    pixels: Array
    """float32 in the input's shape and units, neither rounded nor clipped."""
    noise: NoiseModel
    strength: float
    spikes: int
    """How many values were replaced as spikes or hot pixels."""
    missing: int
    """How many values were missing. They still are."""
    done: Array
    """(n,) booleans: which images are final. Only a partial result has any that are not."""

    @property
    def summary(self) -> str:
        """What was found and done, in a sentence or two."""
        parts = [self.noise.sentence]
        if self.spikes:
            parts.append(f"Replaced {count(self.spikes, 'spike')}.")
        if self.missing:
            parts.append(f"Left out {count(self.missing, 'missing value')}.")
        return " ".join(parts)


def denoise(
    images: ImageSet | ArrayLike,
    strength: float = 1.0,
    *,
    frames: Array | None = None,
    scratch: Path | None = None,
    progress: Progress = silent,
) -> Denoised:
    """Return a stack, a cube or a photo without its noise, which is estimated from the data.

    `images` is an `ImageSet`, or an array (n, h, w) or (n, h, w, c) of any real type. `strength`
    multiplies the noise's σ. A result past 2 GiB is mapped from a temporary file, which is in the
    folder `scratch` if one is given. With `frames`, only the images at these rising positions are
    read and returned.
    """
    *_, last = denoise_in_steps(
        images, strength, None, frames=frames, scratch=scratch, progress=progress
    )
    return last


def denoise_in_steps(
    images: ImageSet | ArrayLike,
    strength: float = 1.0,
    first: int | None = 0,
    *,
    frames: Array | None = None,
    scratch: Path | None = None,
    progress: Progress = silent,
) -> Iterator[Denoised]:
    """Yield a preview of image `first`, and then the result as it fills in, all in one array.

    The last is what `denoise` returns. Until they are denoised, the other values are the noisy
    ones, or zeros in a mapped result.
    """
    given, no_data = _pixels_of(images)
    if not 0 < strength < math.inf:
        raise InputError(f"The strength must be a number above 0, not {strength}.")
    if float_dtype_for(given, no_data) != np.float32:
        raise InputError(
            "These values lie beyond the digits or the range of the result, a 32-bit float; "
            "subtract their offset or rescale them."
        )
    pixels = _without_repeated_channels(given)
    if frames is not None:
        given, pixels = take_lazily(given, frames), take_lazily(pixels, frames)
    noise = estimate_noise(pixels, no_data)
    out, order = _empty_result(given.shape, scratch), np.arange(len(given))
    if first is not None:
        if not isinstance(out, np.memmap):
            for image, noisy in zip(out, given, strict=True):
                progress(0.0)
                with np.errstate(over="ignore"):
                    image[...] = noisy
        if len(pixels) > 1:
            one = slice(first, first + 1)
            waiting = subprogress(progress, 0, 0)
            list(denoise_blocks(pixels[one], no_data, noise, strength, out[one], waiting))
        yield Denoised(out, noise, strength, 0, 0, order < 0)
    for step in denoise_blocks(pixels, no_data, noise, strength, out, progress):
        yield Denoised(out, noise, strength, step.spikes, step.missing, order < step.finished)
    progress(1.0)


def is_noisy(images: ImageSet | ArrayLike) -> bool:
    """Say, from a sample, whether the noise is plain to see beside the images' contrast."""
    pixels, no_data = _pixels_of(images)
    pixels = _without_repeated_channels(pixels)
    noise = estimate_noise(pixels, no_data)
    step = math.ceil(math.sqrt(pixels[0].size / 2**16))
    values = as_floats(pixels[:: math.ceil(len(pixels) / 8), ::step, ::step], no_data)
    values = np.ma.masked_invalid(values.reshape(-1, len(noise.gain)))
    shares = noise.variance(values.mean(axis=0)) / values.var(axis=0)
    return noise.found and bool(np.median(shares.filled(0)) > _PLAINLY_NOISY**2)


def _pixels_of(images: ImageSet | ArrayLike) -> tuple[Array, float | None]:
    if isinstance(images, ImageSet):
        return images.pixels, images.no_data
    pixels = np.asarray(images)
    if pixels.dtype.kind not in "biuf":
        raise InputError(f"Denoising needs real numbers, not {pixels.dtype}.")
    if pixels.ndim not in (3, 4) or pixels.size == 0:
        raise InputError(
            f"Denoising needs an array (n, h, w) or (n, h, w, c), not {pixels.shape}; "
            "a single photo has n = 1."
        )
    return pixels, None


def _without_repeated_channels(pixels: Array) -> Array:
    """Return grey that is stored as colour with one channel, since the three share their noise."""
    if pixels.shape[3:] == (3,) and all((image == image[..., :1]).all() for image in pixels):
        return pixels[..., :1]
    return pixels


def _empty_result(shape: tuple[int, ...], scratch: Path | None) -> Array:
    if 4 * math.prod(shape) <= _MOST_IN_MEMORY:
        return np.empty(shape, np.float32)
    try:
        # Writing to a mapped file on a full disk would end the program.
        if shutil.disk_usage(scratch or tempfile.gettempdir()).free < 4 * math.prod(shape):
            raise InputError("The disk has no room for the result's temporary file.")
        with tempfile.TemporaryFile(dir=scratch) as file:
            return np.memmap(file, np.float32, "w+", shape=shape)
    except OSError as error:
        raise InputError(
            f"Cannot make a temporary file for the result: {cause_of(error)}."
        ) from error
