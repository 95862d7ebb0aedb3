"""Encoding at a given step, in a given way."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import DTypeLike

from pcadesk.core.arrays import Array
from pcadesk.core.codec.blocks import Block, Shape
from pcadesk.core.codec.picture import Factors, Picture, precision
from pcadesk.core.codec.spectrum import Spectrum
from pcadesk.core.codec.stack import Stack
from pcadesk.core.pca import PCA
from pcadesk.core.progress import Progress, silent, subprogress


class Recipe(NamedTuple):
    side: int
    """Of the tiles."""
    eigenimages: int | None = None
    """How many at most. 0 is the mean image alone, and None is not even that."""
    tiles: bool = True
    """Whether eigen-tiles code what the eigenimages leave."""
    eigentiles: int | None = None
    """How many at most in each plane."""
    worth: float = 0.03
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

    def factors(self, recipe: Recipe, step: float, dtype: DTypeLike, progress: Progress) -> Factors:
        count, size = len(self.scores), self.mean.size
        components = self.components[: recipe.eigenimages][: count - 1]
        k = len(components)
        # Both lengths are measured, since in a part of the images neither side has length 1.
        across = np.linalg.norm(self.scores[:, :k], axis=0)
        along = np.sqrt(np.einsum("kyxc,kyxc->k", components, components))
        k = int(np.count_nonzero((across * along) ** 2 >= recipe.worth * step**2 * (count + size)))

        def stack(values: Array, progress: Progress) -> Stack:
            spectrum = Spectrum(values.__getitem__, values.shape, recipe.side, progress)
            return spectrum.quantised(step, dtype)

        images = np.empty((1 + k, *self.mean.shape), np.float32)
        images[0] = self.mean * math.sqrt(count)
        np.multiply(components[:k], across[:k, None, None, None], out=images[1:])
        scores = (self.scores[:, :k] * along[:k]).T[:, None, :, None]
        return Factors(count, stack(images, progress), stack(scores, silent) if k else None)


def squared_error(original: Array, rebuilt: Array) -> float:
    """Return the sum of the squared differences of integer pixels, with little memory."""
    true, near = original.ravel(), rebuilt.ravel()
    total = 0.0
    for start in range(0, len(true), 2**16):
        errors = true[start : start + 2**16].astype(np.float64)
        errors -= near[start : start + 2**16]
        total += float(np.einsum("i,i->", errors, errors))
    return total


@dataclass(eq=False)
class Trial:
    """One encoding. Its bytes and its pixels are each worked out only when asked for."""

    original: Array
    picture: Picture
    step: float
    _data: bytes | None = None
    _pixels: Array | None = None
    _error: float = 0.0

    def data(self, progress: Progress = silent) -> bytes:
        if self._data is None:
            self._data = self.picture.write(self.original, progress)
        return self._data

    def pixels(self, progress: Progress = silent) -> Array:
        """Return what a decoder will give."""
        if self._pixels is None and self.picture.exact:
            self._pixels = self.original.copy()
        if self._pixels is None:
            self._pixels = self.picture.rebuild(self.original.dtype, progress)
            self._error = squared_error(self.original, self._pixels)
        return self._pixels

    def squared_error(self, progress: Progress = silent) -> float:
        self.pixels(progress)
        return self._error


class Encoder:
    """Makes trials of one set of samples (n, h, w, c)."""

    def __init__(self, samples: Array, by_rows: bool, eigenimages: Eigenimages | None) -> None:
        self.samples, self.by_rows, self.eigenimages = samples, by_rows, eigenimages
        self.shape: Shape = samples.shape
        self._kept: dict[Recipe, Spectrum] = {}

    def spectrum(self, recipe: Recipe, progress: Progress) -> Spectrum:
        """Return the eigen-tiles of the samples themselves. They are the same for every step."""
        if recipe not in self._kept:
            self._kept.clear()
            spectrum = Spectrum(self.samples.__getitem__, self.shape, recipe.side, progress)
            if recipe.eigentiles is not None:
                spectrum.keep_only(recipe.eigentiles)
            self._kept[recipe] = spectrum
        return self._kept[recipe]

    def trial(self, recipe: Recipe, step: float, progress: Progress, exact: bool = False) -> Trial:
        dtype = precision(exact)
        early, late = subprogress(progress, 0, 0.5), subprogress(progress, 0.5, 1)
        if self.eigenimages is None or recipe.eigenimages is None:
            factors, tiles = None, self.spectrum(recipe, early).quantised(step, dtype, late)
        else:
            self._kept.clear()
            factors, tiles = self.eigenimages.factors(recipe, step, dtype, early), None
            if recipe.tiles:
                tiles = self._remainder(factors, recipe.side, late).quantised(step, dtype)
        return Trial(self.samples, Picture(self.shape, self.by_rows, exact, factors, tiles), step)

    def _remainder(self, factors: Factors, side: int, progress: Progress) -> Spectrum:
        def left_over(block: Block) -> Array:
            return self.samples[block] - factors.rebuild(block)

        return Spectrum(left_over, self.shape, side, progress)
