"""How large images may be. Every reader asks here, from the header, before it allocates."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import DTypeLike

from pcadesk.core.errors import InputError

MAX_PIXELS = 500_000_000
"""In one image."""
MAX_CHANNELS = 4096
MAX_IMAGES = 1_000_000
"""In one set."""
MAX_BYTES = 16_000_000_000
"""Of all the pixels of a set that is read into memory, at their stored depth."""
MAP_ABOVE_BYTES = 2_000_000_000
"""An uncompressed stack that is larger stays on disk, and is mapped."""
MAX_MAPPED_BYTES = 1_000_000_000_000


def check_size(name: str, shape: Sequence[int], dtype: DTypeLike, on_disk: bool = False) -> None:
    """Raise InputError if images of shape (n, h, w) or (n, h, w, c) are empty or past a limit."""
    count, height, width, *rest = map(int, shape)
    channels = math.prod(rest)
    size = count * height * width * channels * np.dtype(dtype).itemsize
    if min(count, height, width, channels) < 1:
        raise InputError(f"{name} has no pixels.")
    if height * width > MAX_PIXELS:
        raise InputError(
            f"{name} is {width:,} × {height:,} pixels ({height * width / 1e6:,.0f} megapixels), "
            f"and the limit is {MAX_PIXELS / 1e6:,.0f} megapixels."
        )
    if channels > MAX_CHANNELS:
        raise InputError(f"{name} has {channels:,} channels, and the limit is {MAX_CHANNELS:,}.")
    if count > MAX_IMAGES:
        raise InputError(f"{name} holds {count:,} images, and the limit is {MAX_IMAGES:,}.")
    if size > (limit := MAX_MAPPED_BYTES if on_disk else MAX_BYTES):
        unless = "" if on_disk else " unless they lie uncompressed in one file"
        raise InputError(
            f"{name} holds {size / 1e9:,.1f} GB of pixels, "
            f"and the limit is {limit / 1e9:,.0f} GB{unless}."
        )
