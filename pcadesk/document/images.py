"""What a user has chosen in the Images tab, and the analysis that follows from it."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import Annotated

import numpy as np

from pcadesk.core.analysis import Analysis
from pcadesk.core.arrays import Array
from pcadesk.core.choose_k import error_for
from pcadesk.core.display import Contrast
from pcadesk.core.layouts import LAYOUTS, layout_for, with_channels
from pcadesk.core.pca import decompose
from pcadesk.core.preprocessing import SCALINGS, DataMatrix, prepare
from pcadesk.core.progress import Progress, silent, subprogress
from pcadesk.document.fields import Count, Index, Positive, one_of
from pcadesk.document.image_set import ImageSet, indexed
from pcadesk.document.source import Source

_LENGTHS = ("nm", "µm")
_QUANTITIES = {
    "Time": ("s", "ms", "µs", "min", "h"),
    "Energy": ("eV", "keV", "meV"),
    "Wavenumber": ("1/cm", "cm⁻¹", "cm-1"),
}


@dataclass(frozen=True)
class Crop:
    """A rectangle of whole pixels."""

    left: Index
    top: Index
    width: Count
    height: Count

    def of(self, images: ImageSet) -> ImageSet:
        """Return this part of each image, without a copy. Outside the images it crops nothing."""
        rows = slice(self.top, self.top + self.height)
        columns = slice(self.left, self.left + self.width)
        if images.pixels[:, rows, columns].size == 0:
            return images
        return indexed(images, (slice(None), rows, columns))


@dataclass(frozen=True)
class Exclusion:
    """An image that is left out."""

    position: Index
    """From 0."""
    name: str
    checksum: int | None = None
    """Of its pixels. Workspaces of version 1 have none."""

    @classmethod
    def of(cls, images: ImageSet, position: int) -> "Exclusion":
        checksum = zlib.crc32(np.ascontiguousarray(images.pixels[position]).data)
        return cls(position, images.names[position], checksum)


@dataclass(frozen=True)
class Recipe:
    """How the source's images are decomposed."""

    layout: Annotated[str, one_of(LAYOUTS)] | None = None
    """A key of `LAYOUTS`. None, or one that does not apply, means the default for the images."""
    center: bool = True
    crop: Crop | None = None
    excluded: tuple[Exclusion, ...] = ()
    scaling: Annotated[str, one_of(SCALINGS)] = "none"
    excluded_bands: tuple[Index, ...] | None = None
    """Channels, from 0. None means those that the file marks as bad."""
    switched_off: tuple[Index, ...] = ()
    """Components, from 0, that nothing is rebuilt from."""

    def bands_excluded_from(self, images: ImageSet) -> frozenset[int]:
        if self.excluded_bands is None:
            return frozenset(images.band_axis.bad if images.band_axis else ())
        channels = with_channels(images.pixels).shape[3]
        return frozenset(band for band in self.excluded_bands if band < channels)

    def locate_excluded(
        self, images: ImageSet, progress: Progress = silent
    ) -> dict[int, Exclusion]:
        """Return the exclusions by where their images are now, without those that have gone.

        A stack can be rewritten, and files come and go in a folder. So an image is known by its
        pixels. Without a checksum, the position counts in a stack and the name in a folder.
        """
        names, found = images.names, {}
        positions = {name: i for i, name in enumerate(names)} if self.excluded else {}
        checksum_at = cache(lambda position: Exclusion.of(images, position).checksum)
        for done, each in enumerate(self.excluded):
            expected = each.position if len(images.files) <= 1 else positions.get(each.name)
            candidates = [expected] if expected is not None and expected < len(names) else []
            if each.checksum is not None and each.checksum not in map(checksum_at, candidates):
                candidates = np.argsort(abs(np.arange(len(names)) - each.position)).tolist()
            for position in candidates:
                progress(done / len(self.excluded))
                if position not in found and each.checksum in (None, checksum_at(position)):
                    found[position] = each
                    break
        return found if len(found) < len(names) else {}


@dataclass(frozen=True)
class ImagesState:
    source: Source | None = None
    recipe: Recipe = Recipe()
    k: Index | None = None
    """None until the user chooses: then it is the k that keeps 95% of the variance."""
    contrast: Contrast | None = None
    """None for the automatic one."""
    denoising: Positive | None = None
    """The strength of denoising, while that is on."""
    projected: Source | None = None
    """Images from outside, which are shown as the source's components rebuild them."""

    @property
    def work(self) -> object:
        """What took effort, or cannot be had again. A choice that one click makes is not work."""
        effort = replace(self.recipe, layout=None, center=True, scaling="none")
        if effort != Recipe() or (self.source and self.source.pasted):
            return replace(
                self, recipe=effort, k=None, contrast=None, denoising=None, projected=None
            )
        return None


def analyse(
    images: ImageSet,
    recipe: Recipe = Recipe(),
    k: int | Callable[[DataMatrix], int | None] | None = None,
    progress: Progress = silent,
    *,
    variance: float | None = None,
    psnr: float | None = None,
) -> Analysis:
    """Decompose the images as the recipe says, into k components or else all of them.

    `k` may be a function that picks the number once it has seen the samples. In its place,
    `variance` or `psnr` asks for about as many components as `choose_k` will need for that target.
    """
    excluded = recipe.locate_excluded(images, subprogress(progress, 0, 0.02))
    pixels = (recipe.crop.of(images) if recipe.crop else images).pixels
    layout = layout_for(pixels.shape, recipe.layout)
    matrix = prepare(
        with_channels(pixels),
        LAYOUTS[layout],
        frames=np.delete(np.arange(len(pixels)), list(excluded)),
        excluded_bands=recipe.bands_excluded_from(images),
        no_data=images.no_data,
        scaling=SCALINGS[recipe.scaling],
        center=recipe.center,
        progress=subprogress(progress, 0.02, 0.2),
    )
    k = k(matrix) if callable(k) else k
    pca = decompose(
        matrix.samples,
        k,
        center=recipe.center,
        variance=variance,
        error=None if psnr is None else error_for(psnr, matrix),
        progress=subprogress(progress, 0.2, 1),
    )
    return Analysis(pixels, layout, matrix, pca, frozenset(recipe.switched_off))


@dataclass(frozen=True, eq=False)
class Variables:
    """What a pixel's values run along: the frames of a stack, or else the bands of one image."""

    label: str
    positions: Array
    """On the file's own axis, or else integers from 1."""
    channels: int
    """How many values a pixel has at each position."""

    @classmethod
    def of(cls, images: ImageSet) -> "Variables":
        n, _, _, channels = with_channels(images.pixels).shape
        noun, axis = ("Image", images.frame_axis) if n > 1 else ("Band", images.band_axis)
        size, each = (n, channels) if n > 1 else (channels, 1)
        numbers = np.arange(1, size + 1)
        if axis is None or (not axis.unit and np.array_equal(axis.positions, numbers)):
            return cls(noun, numbers, each)
        quantities = (name for name, units in _QUANTITIES.items() if axis.unit in units)
        name = next(quantities, "Wavelength" if n == 1 and axis.unit in _LENGTHS else "Position")
        label = f"{name} ({axis.unit})" if axis.unit else f"{noun} position"
        return cls(label, np.array(axis.positions, float), each)
