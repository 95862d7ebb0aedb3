"""Rate–distortion: the bytes and the PSNR of real files, ours beside JPEG, WebP and AVIF.

A large set is measured on some of its images. All of this runs on the worker.
"""

import math
from bisect import bisect_right
from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from pcadesk.core.arrays import Array
from pcadesk.core.progress import Progress, silent
from pcadesk.core.quality import peak_of, psnr_between
from pcadesk.document.image_set import ImageSet, subset
from pcadesk.files import pcaz
from pcadesk.files.lossy import LOSSY_FORMATS

_QUALITIES: dict[str, dict[str, tuple[int, ...]]] = {
    "JPEG": {"4:2:0": (8, 20, 45, 70, 85), "4:4:4": (75, 88, 94, 98)},
    "WebP": {"4:2:0": (5, 40, 78, 90, 98)},
    "AVIF": {"4:4:4": (20, 45, 70, 90)},
}
_SAMPLE_PIXELS, _SAMPLE_IMAGES = 2**22, 64
_LARGEST_WHOLE = {"set": 2**26, "rows": 2**23}
"""In values. These layouts need the PCA of the whole, so larger input gets no curve for them."""
_TRIAL_SIDE = 768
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
    count = len(pixels)
    chosen = min(count, _SAMPLE_IMAGES, max(1, _SAMPLE_PIXELS // math.prod(pixels.shape[1:3])))
    sample = subset(images, [(2 * index + 1) * count // (2 * chosen) for index in range(chosen)])
    scale = count / chosen
    psnrs = [around + change for change in (-15, -10, -5, 0, 4, 8)]
    # A sample of deep pixels has a peak of its own.
    offset = 20 * math.log10((peak_of(pixels) or 1) / (peak_of(sample.pixels) or 1))

    def ours(layout: str, of: ImageSet) -> Iterator[Point]:
        for size, psnr in pcaz.sweep(of, layout, psnrs, lambda _: progress(0)):
            yield Point(size * scale, psnr + offset) if of is sample else Point(size, psnr)

    def theirs(name: str) -> Iterator[Point]:
        for subsampling, qualities in _QUALITIES[name].items():
            for quality in qualities:
                size, psnr = lossy_point(sample, name, quality, subsampling, lambda _: progress(0))
                yield Point(size * scale, psnr)

    whole = "set" if count > 1 else "rows"
    has_whole = pixels.size <= _LARGEST_WHOLE[whole]
    ways = {"tiles": ours("tiles", images if has_whole else sample)}
    if has_whole:
        ways[whole] = ours(whole, images)
    ways |= {name: theirs(name) for name, each in LOSSY_FORMATS.items() if each.can_hold(pixels)}
    curves: dict[str, list[Point]] = {}
    for name, points in ways.items():
        for point in points:
            curves = {**curves, name: _pareto_front([*curves.get(name, ()), point])}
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
    top, left = (max(0, length - _TRIAL_SIDE) // 2 for length in pixels.shape[:2])
    sample = pixels[top : top + _TRIAL_SIDE, left : left + _TRIAL_SIDE]
    limit = _SIZE_TOLERANCE * size
    round_trip = LOSSY_FORMATS[name].round_trip

    @cache
    def sample_size(subsampling: str, quality: int) -> int:
        progress(0)
        return round_trip(sample, quality, subsampling, profile)[0]

    def attempts(subsampling: str) -> Iterator[LossyFile]:
        """Find the quality on the middle part. Each whole file corrects the ratio of sizes."""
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


def _pareto_front(points: Iterable[Point]) -> list[Point]:
    """Return the points that no smaller file betters. An exact file has no place on a plot."""
    curve: list[Point] = []
    for point in sorted(points, key=lambda point: (point.size, -point.psnr)):
        if point.psnr < math.inf and (not curve or point.psnr > curve[-1].psnr):
            curve.append(point)
    return curve
