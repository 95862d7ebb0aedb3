"""Encoding at a given quantiser step, and the choice of how many eigenimages to use."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import DTypeLike

from pcadesk.core import quality
from pcadesk.core.arrays import Array
from pcadesk.core.codec.bitstream import CodedEigenimages, CodedImages, NoData, precision
from pcadesk.core.codec.pyramid import CoefficientPyramid, QuantisedPyramid
from pcadesk.core.codec.transform import Block, Shape
from pcadesk.core.pca import PCA
from pcadesk.core.progress import Progress, silent, subprogress

LAGRANGE_MULTIPLIER = 0.08
"""The squared error that one bit is worth, as a share of the squared step."""
SAMPLE_VALUES = 2**21


class CodingMode(NamedTuple):
    side: int
    """Of the tiles."""
    eigenimages: int | None = None
    """How many at most. 0 is the mean image alone, and None is not even that."""
    tiles: bool = True
    """Whether eigen-tiles code what the eigenimages leave."""
    eigentiles: int | None = None
    """How many at most in each plane."""
    least_energy: float = 0.03
    """The least energy of an eigenimage that is kept, in step² for each value that it stores."""


class Eigenimages(NamedTuple):
    mean: Array
    """(h, w, c)"""
    components: Array
    """(k, h, w, c)"""
    scores: Array
    """(n, k)"""

    @classmethod
    def of(cls, pca: PCA) -> Self:
        return cls(pca.mean.reshape(pca.sample_shape), pca.eigenimages, pca.scores)

    def within(self, images: slice, *area: slice) -> "Eigenimages":
        return Eigenimages(self.mean[area], self.components[:, *area], self.scores[images])

    def quantised(
        self, mode: CodingMode, step: float, dtype: DTypeLike, progress: Progress
    ) -> CodedEigenimages:
        count, size = len(self.scores), self.mean.size
        components = self.components[: mode.eigenimages][: count - 1]
        k = len(components)
        # Both lengths are measured, since in a part of the images neither side has length 1.
        across = np.linalg.norm(self.scores[:, :k], axis=0)
        along = np.sqrt(np.einsum("kyxc,kyxc->k", components, components))
        k = int(
            np.count_nonzero((across * along) ** 2 >= mode.least_energy * step**2 * (count + size))
        )

        def code(values: Array, progress: Progress) -> QuantisedPyramid:
            pyramid = CoefficientPyramid(values.__getitem__, values.shape, mode.side, progress)
            return pyramid.quantised(step, dtype)

        images = np.empty((1 + k, *self.mean.shape), np.float32)
        images[0] = self.mean * math.sqrt(count)
        np.multiply(components[:k], across[:k, None, None, None], out=images[1:])
        scores = (self.scores[:, :k] * along[:k]).T[:, None, :, None]
        return CodedEigenimages(count, code(images, progress), code(scores, silent) if k else None)


@dataclass(frozen=True, eq=False)
class Reference:
    """The samples (n, h, w, c) that are coded, and what a result is measured against."""

    samples: Array
    peak: float
    no_data: NoData | None = None


@dataclass(eq=False)
class Trial:
    """One encoding. Its bytes and its pixels are each worked out only when asked for."""

    reference: Reference
    coded: CodedImages
    step: float
    _data: bytes | None = None
    _pixels: Array | None = None
    _psnr: float | None = None

    def data(self, progress: Progress = silent) -> bytes:
        if self._data is None:
            self._data = self.coded.write(self.reference.samples, progress)
        return self._data

    def pixels(self, progress: Progress = silent) -> Array:
        """Return what a decoder will give."""
        if self._pixels is None:
            samples, coded = self.reference.samples, self.coded
            pixels = samples.copy() if coded.exact else coded.rebuild(samples.dtype, progress)
            if self.reference.no_data:
                self.reference.no_data.restore(pixels)
            self._pixels = pixels
        return self._pixels

    def psnr(self, progress: Progress = silent) -> float:
        if self._psnr is None:
            true, near = self.reference.samples, self.pixels(progress)
            if no_data := self.reference.no_data:
                true, near = no_data.known(true), no_data.known(near)
            self._psnr = quality.psnr_between(true, near, self.reference.peak)
        return self._psnr


class Encoder:
    """Makes trials of one set of samples."""

    def __init__(
        self, reference: Reference, by_rows: bool, eigenimages: Eigenimages | None
    ) -> None:
        self.reference, self.by_rows, self.eigenimages = reference, by_rows, eigenimages
        self.samples = reference.samples
        self.shape: Shape = self.samples.shape
        self._kept: dict[CodingMode, CoefficientPyramid] = {}

    def pyramid(self, mode: CodingMode, progress: Progress) -> CoefficientPyramid:
        """Return the eigen-tiles of the samples themselves. They are the same for every step."""
        if mode not in self._kept:
            self._kept.clear()
            pyramid = CoefficientPyramid(self.samples.__getitem__, self.shape, mode.side, progress)
            if mode.eigentiles is not None:
                pyramid.keep_only(mode.eigentiles)
            self._kept[mode] = pyramid
        return self._kept[mode]

    def trial(
        self, mode: CodingMode, step: float, progress: Progress, exact: bool = False
    ) -> Trial:
        dtype = precision(exact)
        early, late = subprogress(progress, 0, 0.5), subprogress(progress, 0.5, 1)
        if self.eigenimages is None or mode.eigenimages is None:
            eigen, tiles = None, self.pyramid(mode, early).quantised(step, dtype, late)
        else:
            self._kept.clear()
            eigen, tiles = self.eigenimages.quantised(mode, step, dtype, early), None
            if mode.tiles:
                tiles = self._remainder(eigen, mode.side, late).quantised(step, dtype)
        coded = CodedImages(self.shape, self.by_rows, exact, eigen, tiles)
        return Trial(self.reference, coded, step)

    def _remainder(
        self, eigen: CodedEigenimages, side: int, progress: Progress
    ) -> CoefficientPyramid:
        def left_over(block: Block) -> Array:
            return self.samples[block] - eigen.rebuild(block)

        return CoefficientPyramid(left_over, self.shape, side, progress)


def best_eigenimage_count(
    encoder: Encoder, side: int, step: float, progress: Progress
) -> int | None:
    """Return the number of eigenimages of least rate–distortion cost, on part of the pixels."""
    assert encoder.eigenimages is not None
    count, height, width, channels = encoder.shape
    area = max(64**2, SAMPLE_VALUES // (count * channels))
    high = min(height, max(math.isqrt(area), area // width))
    wide = min(width, area // high)
    middle = (
        slice(None, None, max(1, count * high * wide * channels // SAMPLE_VALUES)),
        slice((height - high) // 2, (height + high) // 2),
        slice((width - wide) // 2, (width + wide) // 2),
    )
    sample = Encoder(
        Reference(encoder.samples[middle], 1.0), False, encoder.eigenimages.within(*middle)
    )
    most = len(encoder.eigenimages.components)
    counts = [*(k for k in (0, 3, 8, 20, 50) if k < most), most]
    cost = cache(lambda k: _cost(sample, CodingMode(side, k), step, progress))
    # Where the images are tiny, the cost can rise and then fall again.
    return min(None, _descend(counts, min(2, len(counts) - 1), cost), most, key=cost)


def _cost(encoder: Encoder, mode: CodingMode, step: float, progress: Progress) -> float:
    trial = encoder.trial(mode, step, lambda share: progress(0))
    squared_error = (
        quality.rms_error(trial.psnr(), encoder.reference.peak) ** 2 * encoder.samples.size
    )
    return squared_error + LAGRANGE_MULTIPLIER * step**2 * 8 * len(trial.data())


def _descend(choices: Sequence[int], start: int, cost: Callable[[int], float]) -> int:
    """Walk from `choices[start]` up, or else down, while the cost falls."""
    known, best = cache(cost), start
    for way in (1, -1):
        while 0 <= best + way < len(choices) and known(choices[best + way]) < known(choices[best]):
            best += way
    return choices[best]
