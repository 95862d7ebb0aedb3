"""Images in memory, with what must travel with them from reading to export."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

from pcadesk.core.arrays import Array
from pcadesk.document.fields import Index, Positive

Steps: TypeAlias = dict[str, tuple[float, str]]
"""The frame interval under "T" and the slice spacing under "Z", with their units, where known."""

FIGURE_HISTORY = ("A figure.",)
"""The history of a plot or a labelled sheet, which is never a sample beside other images."""


@dataclass(frozen=True)
class PixelSize:
    """The real width and height of one pixel, from a calibration."""

    x: Positive
    y: Positive
    unit: str


@dataclass(frozen=True)
class AxisPositions:
    """Where each band or frame lies, on an axis such as wavelength, energy or time."""

    positions: tuple[float, ...]
    unit: str = ""
    """Such as "nm", "eV" or "s". It is empty where the file names none."""
    bad: tuple[Index, ...] = ()
    """The indices of the bands that the file marks as bad."""

    def at(self, indices: Sequence[int]) -> "AxisPositions":
        bad = set(self.bad)
        still_bad = tuple(new for new, old in enumerate(indices) if old in bad)
        return AxisPositions(tuple(self.positions[i] for i in indices), self.unit, still_bad)


@dataclass(frozen=True)
class ValueCalibration:
    """ImageJ's function from stored values to real ones. It is carried along, never applied."""

    function: Index
    """ImageJ's number for it. 0 is the straight line c0 + c1 × value."""
    coefficients: tuple[float, ...]
    unit: str = ""


@dataclass(frozen=True)
class Hyperstack:
    """How a set lay in the one file that it came from."""

    sizes: dict[str, int]
    """The length of each axis in the file's order, by letter: T, Z, C, Y, X, and S for colours.

    Alpha counts as the last colour or channel.
    """
    samples: str
    """The letters of the axes that became the images."""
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
    band_axis: AxisPositions | None = None
    """One position a channel, where the file gives them."""
    frame_axis: AxisPositions | None = None
    """One position an image, where the file gives them."""
    no_data: float | None = None
    """The value that the file declares to mean "missing"."""
    pixel_aspect: float = 1.0
    """A pixel's height over its width. A file may state it without any real unit."""
    value_calibration: ValueCalibration | None = None
    white_is_zero: bool = False
    """Whether low values are meant to be shown bright. The pixels are as stored."""
    history: tuple[str, ...] = ()
    """A sentence for each step of processing. Exports record them."""
    pcaz_bytes: int | None = None
    """The size of the one .pcaz file that the images were decoded from, if they were."""
    datasets: tuple[str, ...] = ()
    """The arrays of an HDF5 file that `dataset` can choose, largest first, if it has several."""
    dataset: str | None = None
    """The array that was read from an HDF5 file."""


def derived(source: ImageSet, pixels: Array, names: Sequence[str]) -> ImageSet:
    """Return images on the grid of `source` whose values mean something else, such as scores."""
    return ImageSet(
        pixels,
        tuple(names),
        pixel_size=source.pixel_size,
        pixel_aspect=source.pixel_aspect,
        history=source.history,
    )


def subset(images: ImageSet, positions: Sequence[int]) -> ImageSet:
    """Return the images at these rising positions."""
    if len(positions) == len(images.names):
        return images
    is_run = len(positions) > 0 and positions[-1] - positions[0] == len(positions) - 1  # No copy.
    return replace(
        indexed(images, slice(positions[0], positions[-1] + 1) if is_run else list(positions)),
        names=tuple(images.names[i] for i in positions),
        frame_axis=images.frame_axis and images.frame_axis.at(positions),
    )


def indexed(images: ImageSet, index: Any) -> ImageSet:
    """Return the images with a numpy index applied to their pixels and their alpha."""
    alpha = None if images.alpha is None else images.alpha[index]
    return replace(images, pixels=images.pixels[index], alpha=alpha, pcaz_bytes=None)
