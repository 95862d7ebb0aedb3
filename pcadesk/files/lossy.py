"""JPEG, WebP and AVIF at a chosen quality: the formats that a `.pcaz` is compared with."""

import io
import tempfile
from collections.abc import Callable
from dataclasses import dataclass

import imagecodecs
import numpy as np
from PIL import Image

from pcadesk.core.arrays import Array

_QUICK_BYTES = 2**21
_WEBP_PROFILE_HEADERS = 26


@dataclass(frozen=True)
class LossyFormat:
    round_trip: Callable[[Array, int, str, bytes | None], tuple[int, Array]]
    """Takes pixels (h, w[, 3]), a quality from 1 to 100, a chroma subsampling and an ICC profile.
    Returns the size of the file and the pixels that it decodes to."""
    subsamplings: tuple[str, ...]
    longest_side: int

    def can_hold(self, pixels: Array) -> bool:
        """Say whether it takes images (n, h, w[, c]), apart from their alpha."""
        is_plain = pixels.dtype == np.uint8 and pixels.shape[3:] in ((), (3,))
        return is_plain and max(pixels.shape[1:3]) <= self.longest_side


def _jpeg(
    pixels: Array, quality: int, subsampling: str, profile: bytes | None
) -> tuple[int, Array]:
    options = {"quality": quality, "subsampling": subsampling, "icc_profile": profile}
    # Pillow holds the GIL while it writes a JPEG to memory, but not to a file.
    with io.BytesIO() if pixels.size < _QUICK_BYTES else tempfile.TemporaryFile() as file:
        Image.fromarray(pixels).save(file, "JPEG", optimize=True, **options)
        file.seek(0)
        data = file.read()
    return len(data), imagecodecs.jpeg8_decode(data)


def _webp(
    pixels: Array, quality: int, subsampling: str, profile: bytes | None
) -> tuple[int, Array]:
    is_grey = pixels.ndim == 2  # WebP has only colour.
    colours = np.dstack([pixels] * 3) if is_grey else np.ascontiguousarray(pixels)
    # These are the bytes that Pillow writes, but it holds the GIL for longer.
    data = imagecodecs.webp_encode(colours, quality, lossless=False)
    decoded = imagecodecs.webp_decode(data)
    size = len(data) + (_WEBP_PROFILE_HEADERS + len(profile) if profile else 0)
    return size, decoded[..., 1] if is_grey else decoded


def _avif(
    pixels: Array, quality: int, subsampling: str, profile: bytes | None
) -> tuple[int, Array]:
    """Tune the encoder for PSNR, since that is what the comparison measures."""
    file = io.BytesIO()
    options = {"quality": quality, "subsampling": subsampling, "icc_profile": profile}
    Image.fromarray(pixels).save(file, "AVIF", advanced={"tune": "psnr"}, max_threads=1, **options)
    with Image.open(file) as decoded:
        return len(file.getvalue()), np.asarray(decoded.convert("L" if pixels.ndim == 2 else "RGB"))


LOSSY_FORMATS = {
    "JPEG": LossyFormat(_jpeg, ("4:2:0", "4:4:4"), 65500),
    "WebP": LossyFormat(_webp, ("4:2:0",), 16383),
    "AVIF": LossyFormat(_avif, ("4:4:4",), 16384),
}
