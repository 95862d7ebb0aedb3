"""What the readers of all formats have in common.

A reader is a module with `scan(file, request)`, which reads headers only and returns a `Stored`
for each run of like images in the file. It raises whatever it likes if the file is damaged.
"""

from collections.abc import Callable
from typing import Any, BinaryIO, NamedTuple, TypeAlias

import numpy as np

from pcadesk.core.arrays import Array
from pcadesk.core.progress import Progress
from pcadesk.document.image_set import Hyperstack, ImageSet

Axis: TypeAlias = str | int | None

BLOCK_BYTES = 1 << 21
"""How much is copied or converted between two reports of progress."""


class Request(NamedTuple):
    name: str
    """What messages call the file."""
    axis: Axis


class ImageSpec(NamedTuple):
    """What the images of one set must have in common."""

    height: int
    width: int
    channels: int
    dtype: np.dtype[Any]

    @classmethod
    def of(cls, pixels: Array) -> "ImageSpec":
        _, height, width, channels = with_channel_axis(pixels).shape
        return cls(height, width, channels, pixels.dtype)

    @property
    def nbytes(self) -> int:
        return self.height * self.width * self.channels * self.dtype.itemsize

    def shape(self, count: int) -> tuple[int, ...]:
        """Return the shape of `ImageSet.pixels` for `count` such images."""
        return (count, self.height, self.width, *([self.channels] if self.channels > 1 else []))


class Stored(NamedTuple):
    """Images as their header describes them."""

    images: int
    form: ImageSpec
    load: Callable[[BinaryIO, Progress], ImageSet]
    """Decodes them from the open file. The names are left empty unless the file has labels."""
    place: slice | None = None
    """Where the samples lie, if `load` serves any file that is the same in all other bytes."""
    hyperstack: Hyperstack | None = None


def with_channel_axis(pixels: Array) -> Array:
    """View (n, h, w) or (n, h, w, c) as (n, h, w, c)."""
    return pixels if pixels.ndim == 4 else pixels[..., np.newaxis]


def split_alpha(samples: Array, has_alpha: bool) -> tuple[Array, Array | None]:
    """Return views of (n, h, w[, c]) samples: the pixels, and the last channel if it is alpha."""
    if samples.ndim == 3:
        return samples, None
    pixels, alpha = (samples[..., :-1], samples[..., -1]) if has_alpha else (samples, None)
    return (pixels[..., 0] if pixels.shape[-1] == 1 else pixels), alpha


def join_alpha(pixels: Array, alpha: Array | None) -> Array:
    """Return (h, w[, c]) pixels with their alpha, if any, as a last channel."""
    return pixels if alpha is None else np.dstack([pixels, alpha])


def opaque(dtype: np.dtype[Any]) -> float:
    """Return the alpha that hides nothing."""
    return 1.0 if dtype.kind == "f" else np.iinfo(dtype).max


def row_bands(height: int, row_bytes: int) -> list[slice]:
    """Cut the rows of an image into bands of about BLOCK_BYTES."""
    step = max(1, BLOCK_BYTES // row_bytes)
    return [slice(top, min(top + step, height)) for top in range(0, height, step)]
