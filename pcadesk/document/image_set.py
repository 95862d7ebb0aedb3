"""Images in memory, with what must travel with them from reading to export."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

from pcadesk.core.arrays import Array
from pcadesk.document.fields import Positive

Steps: TypeAlias = dict[str, tuple[float, str]]
"""The frame interval under "T" and the slice spacing under "Z", with their units, where known."""


@dataclass(frozen=True)
class PixelSize:
    """The real width and height of one pixel, from a calibration."""

    x: Positive
    y: Positive
    unit: str


@dataclass(frozen=True)
class Hyperstack:
    """How a set lay in the one TIFF file that it came from."""

    sizes: dict[str, int]
    """The length of each axis in the file's order, by letter: T, Z, C, Y, X, and S for colours."""
    samples: str
    """The letters of the axes that became the images."""
    has_alpha: bool
    """Whether the last of S is alpha."""
    steps: Steps
    names: tuple[str, ...] = ()
    """Of all its images, which tells the ones that have been left out since."""

    @property
    def panels(self) -> str:
        """The letters of the axes whose planes lie side by side in each image."""
        return "".join(axis for axis in "TZ" if axis in self.sizes and axis not in self.samples)


@dataclass(frozen=True, eq=False)
class ImageSet:
    """One image, or several of one size."""

    pixels: Array
    """(n, h, w) for grey, (n, h, w, c) for colour: upright, at the stored depth, without alpha."""
    names: tuple[str, ...]
    """One an image. An image from a folder is named by its path in it, such as "s1/2.pgm"."""
    alpha: Array | None = None
    """(n, h, w), of the pixels' dtype."""
    profile: bytes | None = None
    """The ICC colour profile of the pixels."""
    pixel_size: PixelSize | None = None
    files: tuple[Path, ...] = ()
    """Every file that was read."""
    axes: tuple[str, ...] = ()
    """The choices for `axis`, where a file offers more than one."""
    axis: str | None = None
    """What became the samples, where the file names it or offers a choice."""
    skipped: tuple[str, ...] = ()
    """One sentence for each damaged file that was passed over on request."""
    hyperstack: Hyperstack | None = None
    """As it was read. A TIFF export checks how much of it still fits the pixels."""
    notes: tuple[str, ...] = ()
    """Sentences about anything in the files that a reader should know."""


def subset(images: ImageSet, positions: Sequence[int]) -> ImageSet:
    """Return the images at these rising positions."""
    if len(positions) == len(images.names):
        return images
    return replace(indexed(images, positions), names=tuple(images.names[i] for i in positions))


def indexed(images: ImageSet, index: Any) -> ImageSet:
    """Return the images with a numpy index applied to their pixels and their alpha."""
    alpha = None if images.alpha is None else images.alpha[index]
    return replace(images, pixels=images.pixels[index], alpha=alpha)
