"""Reading TIFF, with its ImageJ and OME stacks."""

import re
from typing import Any, BinaryIO

import numpy as np
import tifffile

from pcadesk.core.arrays import Array
from pcadesk.core.progress import Progress
from pcadesk.document.image_set import ImageSet, PixelSize, Steps
from pcadesk.files.images import calibration
from pcadesk.files.images.axes import arrange
from pcadesk.files.images.hyperstack import hyperstack_of
from pcadesk.files.images.stored import ImageSpec, Request, Stored, split_alpha
from pcadesk.files.images.tiff_colours import colours_of
from pcadesk.files.images.tiff_pages import open_runs, reader_of
from pcadesk.files.images.upright import ORIENTATION_TAG, upright

_POSITION = re.compile(r"\b([czt]:\d+)/(\d+)")
"""Fiji labels the frames that it imports like "t:3/20", which would read as a subfolder."""


def scan(file: BinaryIO, request: Request) -> list[Stored]:
    tiff, runs = open_runs(file)
    first = tiff.pages.first
    sizes = calibration.from_ome(first.description) if first.is_ome else []
    if not any(sizes):
        sizes = [
            calibration.from_imagej(tiff.imagej_metadata or {}, first.resolution, first.software)
        ]
    if len(sizes) != len(runs):
        sizes = len(runs) * [sizes[0] if len(set(sizes)) == 1 else None]
    steps = calibration.steps_from_imagej(tiff.imagej_metadata or {})
    if first.is_ome:
        steps |= calibration.steps_from_ome(first.description)
    return [_stored(run, size, steps, request) for run, size in zip(runs, sizes, strict=True)]


def _stored(run: Any, size: PixelSize | None, steps: Steps, request: Request) -> Stored:
    page = run.keyframe
    colours = colours_of(page)
    shape, letters = stored_axes = _shape_and_letters(run)
    if colours.convert:  # It gives the samples of each pixel as the last axis.
        kept = [axis for axis, letter in enumerate(letters) if letter != "S"]
        shape = (*(shape[axis] for axis in kept), colours.samples)
        letters = letters.replace("S", "") + "S"
    # Planes may be a script's three or four frames, which tifffile stores as colours by default.
    is_planar = "S" in letters[:-1] and not colours.convert
    is_photo = not is_planar and (colours.has_alpha or ("C" not in letters and _is_plain(page)))
    arrangement = arrange(shape, letters, request, is_photo)
    count, height, width, channels = arrangement.shape
    has_alpha = colours.has_alpha and arrangement.chosen != "channel"
    labels = _labels(run.parent, count) if arrangement.keeps_order else ()
    read, place = reader_of(run)

    def load(file: BinaryIO, progress: Progress) -> ImageSet:
        samples = read(file, progress)
        if colours.convert:
            samples = colours.convert(_samples_last(samples, *stored_axes))
        pixels, alpha = split_alpha(arrangement.apply(samples), has_alpha)
        return ImageSet(
            pixels,
            labels,
            alpha,
            colours.profile,
            size,
            axes=arrangement.choices,
            axis=arrangement.chosen,
        )

    form = ImageSpec(height, width, channels - has_alpha, colours.dtype)
    stack = hyperstack_of(arrangement, letters, colours.has_alpha, steps)
    stored = Stored(count, form, load, place, stack)
    return upright(stored, page.tags.valueof(ORIENTATION_TAG))


def _is_plain(page: Any) -> bool:
    """Say whether colours are stored as a camera or scanner does, and so are not channels."""
    return bool(page.photometric > 1 and page.dtype.itemsize == 1)


def _shape_and_letters(run: Any) -> tuple[tuple[int, ...], str]:
    """Return the axes of a series. Where a writer has named none Y and X, go by the pages."""
    page = run.keyframe
    if run.axes.count("Y") == 1 and run.axes.count("X") == 1:
        return run.shape, run.axes
    return (run.size // page.size, *page.shape), "Q" + page.axes


def _samples_last(samples: Array, shape: tuple[int, ...], letters: str) -> Array:
    samples = samples.reshape(shape)
    return np.moveaxis(samples, letters.index("S"), -1) if "S" in letters else samples[..., None]


def _labels(tiff: tifffile.TiffFile, count: int) -> tuple[str, ...]:
    """Return a label an image, from those that ImageJ keeps for each page."""
    labels = (tiff.imagej_metadata or {}).get("Labels")
    if not isinstance(labels, list) or not count or len(labels) % count:
        return ()
    lines = [_POSITION.sub(r"\1 of \2", label.partition("\n")[0]).strip() for label in labels]
    pages = len(lines) // count
    # Where the channels of an image are labelled differently, the labels name the channels.
    names = lines[::pages]
    return tuple(names) if all(lines[page::pages] == names for page in range(pages)) else ()
