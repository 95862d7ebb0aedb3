"""What each way of saving costs: real bytes against PSNR, for PCA, JPEG and WebP."""

import io
import math
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import TypeAlias

import imagecodecs
import numpy as np
from PIL import Image

from pcadesk.core import quality
from pcadesk.core.arrays import Array
from pcadesk.core.errors import InputError
from pcadesk.core.progress import Progress, nth_subprogress, silent
from pcadesk.document.image_set import ImageSet
from pcadesk.files.pcaz import check_storable, sweep

Point: TypeAlias = tuple[int, float]
"""Bytes, and PSNR in dB."""

JPEG_QUALITIES = (3, 8, 15, 30, 50, 70, 82, 90, 95, 98)
WEBP_QUALITIES = (0, 15, 50, 75, 85, 92, 98)
SUBSAMPLINGS = ("4:2:0", "4:4:4")
_LONGEST_SIDES = {"JPEG": 65500, "WebP": 16383}
_QUICK_BYTES = 2**21
_WEBP_PROFILE_HEADERS = 26


def rate_distortion_curves(
    images: ImageSet, progress: Progress = silent
) -> Iterator[tuple[str, list[Point]]]:
    """Yield a label and a rising curve for each way that can hold the images, the quickest first.

    JPEG and WebP are a file an image, with the colour profile but without alpha.
    """
    count, height, width = images.pixels.shape[:3]
    is_plain = images.pixels.dtype == np.uint8 and images.pixels.shape[3:] in ((), (3,))
    ways: dict[str, Callable[[Progress], Iterable[Point]]] = {}
    if is_plain and max(height, width) <= _LONGEST_SIDES["JPEG"]:
        subsamplings = SUBSAMPLINGS if images.pixels.ndim == 4 else SUBSAMPLINGS[1:]
        jpegs = [partial(jpeg_point, images, q, s) for s in subsamplings for q in JPEG_QUALITIES]
        ways["JPEG"] = partial(_each, jpegs)
    if _is_storable(images):
        ways["PCA tiles"] = partial(sweep, images, "tiles", range(22, 51, 4))
        if count > 1:
            ways["PCA set"] = partial(sweep, images, "set", range(22, 51, 4))
    if is_plain and max(height, width) <= _LONGEST_SIDES["WebP"]:
        ways["WebP"] = partial(_each, [partial(webp_point, images, q) for q in WEBP_QUALITIES])
    if _is_storable(images) and count == 1:
        ways["PCA rows"] = partial(sweep, images, "rows", range(22, 51, 4))
    for done, (label, way) in enumerate(ways.items()):
        if curve := _best_of(way(nth_subprogress(progress, done, len(ways)))):
            yield label, curve


def jpeg_point(
    images: ImageSet, setting: int, subsampling: str, progress: Progress = silent
) -> Point:
    """Save as JPEGs of a quality from 1 to 100, with optimised tables."""
    options = {"quality": setting, "subsampling": subsampling, "icc_profile": images.profile}

    def round_trip(pixels: Array) -> tuple[int, Array]:
        # Pillow holds the GIL while it writes a JPEG to memory, but not to a file.
        with io.BytesIO() if pixels.size < _QUICK_BYTES else tempfile.TemporaryFile() as file:
            Image.fromarray(pixels).save(file, "JPEG", optimize=True, **options)
            file.seek(0)
            data = file.read()
        return len(data), imagecodecs.jpeg8_decode(data)

    return _point(images, round_trip, progress)


def webp_point(images: ImageSet, setting: int, progress: Progress = silent) -> Point:
    """Save as WebPs of a quality from 0 to 100."""
    profile = _WEBP_PROFILE_HEADERS + len(images.profile) if images.profile else 0

    def round_trip(pixels: Array) -> tuple[int, Array]:
        is_grey = pixels.ndim == 2  # WebP has only colour.
        colours = np.dstack([pixels] * 3) if is_grey else np.ascontiguousarray(pixels)
        # These are the bytes that Pillow writes, but it holds the GIL for longer.
        data = imagecodecs.webp_encode(colours, setting, lossless=False)
        back = imagecodecs.webp_decode(data)
        return len(data) + profile, back[..., 1] if is_grey else back

    return _point(images, round_trip, progress)


def _point(
    images: ImageSet, round_trip: Callable[[Array], tuple[int, Array]], progress: Progress
) -> Point:
    total, error = 0, 0.0
    for done, pixels in enumerate(images.pixels):
        progress(done / len(images.pixels))
        size, decoded = round_trip(pixels)
        total += size
        error += quality.rms_error(quality.psnr_between(pixels, decoded, 255), 255) ** 2
    return total, quality.psnr(error / len(images.pixels), 255)


def _each(points: Sequence[Callable[[Progress], Point]], progress: Progress) -> Iterator[Point]:
    for done, point in enumerate(points):
        yield point(nth_subprogress(progress, done, len(points)))


def _best_of(points: Iterable[Point]) -> list[Point]:
    """Return the points that no smaller file betters. An exact file has no place on a plot."""
    curve: list[Point] = []
    for size, psnr in sorted(points, key=lambda point: (point[0], -point[1])):
        if psnr == math.inf:
            break
        if not curve or psnr > curve[-1][1]:
            curve.append((size, psnr))
    return curve


def _is_storable(images: ImageSet) -> bool:
    try:
        check_storable(images.pixels)
    except InputError:
        return False
    return True
