"""Rate–distortion: the bytes and the PSNR of real files, ours beside JPEG, WebP and AVIF.

Large input is measured on a sample, whose bytes are scaled up. All of this runs on the worker.
"""

import math
from bisect import bisect_right
from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import product
from typing import NamedTuple

import numpy as np

from pcadesk.core.arrays import Array
from pcadesk.core.progress import Progress, silent
from pcadesk.core.quality import peak_of, psnr_between
from pcadesk.document.image_set import ImageSet
from pcadesk.files import pcaz
from pcadesk.files.lossy import LOSSY_FORMATS

_QUALITIES = {
    "JPEG": (8, 20, 45, 70, 85, 93, 98),
    "WebP": (3, 25, 70, 85, 92, 98),
    "AVIF": (20, 45, 70, 90),
}
_SAMPLE_PIXELS, _SAMPLE_IMAGES = 2**20, 24
_PATCH = 128
_LARGEST_SET = 2**26
"""In values. Eigenimages need the whole set, so a larger one gets no curve for them."""
_SIZE_TOLERANCE = 1.03


class Point(NamedTuple):
    size: float
    psnr: float


@dataclass(frozen=True)
class Curves:
    points: dict[str, list[Point]]
    """By a format's name or a `.pcaz` layout, and rising."""
    is_sampled: bool

    def size_at(self, name: str, psnr: float) -> float | None:
        """Return the bytes that this curve takes for a PSNR, if it gets there."""
        curve = self.points.get(name)
        if not curve or not curve[0].psnr <= psnr <= curve[-1].psnr:
            return None
        sizes, psnrs = np.transpose(curve)
        return math.exp(np.interp(psnr, psnrs, np.log(sizes)))


@dataclass(frozen=True, eq=False)
class LossyFile:
    size: int
    psnr: float
    pixels: Array
    """(h, w[, 3])"""


def measure_curves(
    images: ImageSet, around: float, progress: Progress = silent
) -> Generator[Curves, None, None]:
    """Yield the curves as they fill in. Ours reach a little above this PSNR, and far below."""
    pixels = images.pixels
    sample = replace(images, pixels=_sample(pixels), alpha=None, hyperstack=None, frame_axis=None)
    sample = replace(sample, names=images.names[: len(sample.pixels)])
    scale = pixels.size / sample.pixels.size
    psnrs = [around + change for change in (-16, -12, -8, -4, 0, 4, 8)]
    # A sample of deep pixels has a peak of its own.
    offset = 20 * math.log10((peak_of(pixels) or 1) / (peak_of(sample.pixels) or 1))

    def ours(layout: str, of: ImageSet) -> Iterator[Point]:
        for size, psnr in pcaz.sweep(of, layout, psnrs, lambda _: progress(0)):
            yield Point(size * scale, psnr + offset) if of is sample else Point(size, psnr)

    def theirs(name: str) -> Iterator[Point]:
        for subsampling, quality in product(LOSSY_FORMATS[name].subsamplings, _QUALITIES[name]):
            size, psnr = lossy_point(sample, name, quality, subsampling, lambda _: progress(0))
            yield Point(size * scale, psnr)

    ways = {"tiles": ours("tiles", sample if scale > 1 else images)}
    if len(pixels) > 1 and pixels.size <= _LARGEST_SET:
        ways["set"] = ours("set", images)
    elif len(pixels) == 1 and scale == 1:  # What rows cost depends on the size of the image.
        ways["rows"] = ours("rows", images)
    ways |= {name: theirs(name) for name, each in LOSSY_FORMATS.items() if each.can_hold(pixels)}
    curves: dict[str, list[Point]] = {}
    for name, points in ways.items():
        for point in points:
            curves = {**curves, name: _upper_hull([*curves.get(name, ()), point])}
            yield Curves(curves, scale > 1)


def lossy_point(
    images: ImageSet, name: str, quality: int, subsampling: str, progress: Progress = silent
) -> Point:
    """Measure one file an image, with the colour profile but without alpha."""
    total, decoded = 0, np.empty_like(images.pixels)
    round_trip = LOSSY_FORMATS[name].round_trip
    for index, pixels in enumerate(images.pixels):
        progress(index / len(decoded))
        size, decoded[index] = round_trip(pixels, quality, subsampling, images.profile)
        total += size
    return Point(total, psnr_between(images.pixels, decoded, 255))


def same_size(
    pixels: Array, profile: bytes | None, name: str, size: float, progress: Progress = silent
) -> LossyFile:
    """Return this format's best file of one image within about `size` bytes, or its smallest."""
    sample, limit = _sample(pixels[np.newaxis])[0], _SIZE_TOLERANCE * size
    round_trip = LOSSY_FORMATS[name].round_trip

    @cache
    def sample_size(subsampling: str, quality: int) -> int:
        progress(0)
        return round_trip(sample, quality, subsampling, profile)[0]

    def attempts(subsampling: str) -> Iterator[LossyFile]:
        """Find the quality on the sample. Each whole file corrects the ratio of their sizes."""
        sizes, ratio = partial(sample_size, subsampling), pixels.size / sample.size
        tried = set()
        for _ in range(4):
            quality = max(1, bisect_right(range(1, 101), limit / ratio, key=sizes))
            if quality not in tried:
                tried.add(quality)
                progress(0)
                taken, decoded = round_trip(pixels, quality, subsampling, profile)
                yield LossyFile(taken, psnr_between(pixels, decoded, 255), decoded)
                ratio = taken / sizes(quality)

    files = (file for each in LOSSY_FORMATS[name].subsamplings for file in attempts(each))
    return max(files, key=lambda file: (-max(file.size, limit), file.psnr))


def _sample(pixels: Array) -> Array:
    """Return a few of the images (n, h, w[, c]), and of large ones a mosaic of patches."""
    count, height, width = pixels.shape[:3]
    most = min(count, _SAMPLE_IMAGES, max(1, _SAMPLE_PIXELS // (height * width)))
    pixels = pixels[_evenly_spaced(count, most)]
    if height * width <= 2 * _SAMPLE_PIXELS:
        return pixels
    shrink = math.sqrt(_SAMPLE_PIXELS / (height * width))
    for axis, length in (1, height), (2, width):
        if patches := length // _PATCH:
            starts = _PATCH * _evenly_spaced(patches, math.ceil(shrink * patches))
            pixels = pixels.take(np.add.outer(starts, np.arange(_PATCH)).ravel(), axis)
    return pixels


def _evenly_spaced(count: int, chosen: int) -> Array:
    return (2 * np.arange(chosen) + 1) * count // (2 * chosen)


def _upper_hull(points: Iterable[Point]) -> list[Point]:
    """Return the rising part of the convex hull. An exact file has no place on a plot."""
    hull: list[Point] = []
    for point in sorted(points, key=lambda point: (point.size, -point.psnr)):
        if point.psnr < math.inf and (not hull or point.psnr > hull[-1].psnr):
            while len(hull) > 1 and _slope(hull[-2], hull[-1]) < _slope(hull[-1], point):
                hull.pop()
            hull.append(point)
    return hull


def _slope(first: Point, second: Point) -> float:
    return (second.psnr - first.psnr) / (second.size - first.size)
