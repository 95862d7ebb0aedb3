"""Writing TIFF in the forms that ImageJ opens, with its description of axes, labels and scale.

tifffile writes the tags and leaves room for the values. They are then put in block by block, in
ImageJ's order of pages: by time, then by depth, then by channel.
"""

import json
import math
import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import product
from typing import Any, BinaryIO

import numpy as np
import tifffile

from pcadesk.core.arrays import Array
from pcadesk.core.errors import InputError
from pcadesk.core.layouts import with_channels
from pcadesk.core.precision import float_dtype_for
from pcadesk.document.image_set import Hyperstack, ImageSet
from pcadesk.files.images import calibration
from pcadesk.files.images.axes import arrangement_of, current_hyperstack, place_names
from pcadesk.files.images.metadata import metadata_of
from pcadesk.files.images.tiff import NO_DATA_TAG, OUR_KEY

_CLASSIC_BYTES = 4_000_000_000
"""Past this, only the first page gets tags, as in ImageJ's own files. It cannot open BigTIFF."""
_BYTES_A_PAGE = 1024
"""Room for a page's tags and label."""
_NEAREST_TYPES = {"int8": "i2", "int64": "i4", "uint64": "u4", "float16": "f4", "float64": "f4"}
_OUR_MEMBERS = ("band_axis", "frame_axis", "history")


def write_tiff(file: BinaryIO, like: ImageSet, blocks: Iterable[Array]) -> None:
    like, dtype, convert = _for_imagej(like)
    stack = current_hyperstack(like)
    times, depths, channels, colours = (stack.sizes.get(letter, 1) for letter in "TZCS")
    # ImageJ opens interleaved colours only at 8 bits, or at 16 bits in a file of one page.
    has_alpha, is_single = like.alpha is not None, times * depths * channels == 1
    is_rgb = (
        colours == 3 + has_alpha and "S" not in stack.samples and (channels == 1 or colours == 3)
    )
    is_rgb &= dtype == np.uint8 or (dtype == np.uint16 and is_single and not has_alpha)
    samples = colours if is_rgb else 1
    grid = (times, depths, channels * colours // samples)
    pages = _page_numbers(stack)[..., ::samples] // samples
    start = _write_tags(file, like, stack, grid, samples, dtype, _labels(like, stack, pages))

    height, width = stack.sizes["Y"], stack.sizes["X"]
    row_bytes, done, fits = width * samples * dtype.itemsize, 0, False
    for block in blocks:
        first, top = divmod(done, like.pixels.shape[1])
        count, rows = block.shape[:2]
        done += count * rows
        values = with_channels(convert(block))
        if like.alpha is not None:
            alpha = like.alpha[first : first + count, top : top + rows, :, np.newaxis]
            values = np.concatenate([values, alpha], axis=-1)
        if values.itemsize > dtype.itemsize:
            _check_range(values, dtype)
        fits = fits or _has_digits(values, dtype, like.no_data)
        panel_rows = range(top // height, (top + rows - 1) // height + 1)
        for image, row, column, group in product(
            range(count), panel_rows, *map(range, pages.shape[2:])
        ):
            y = max(top, row * height)
            piece = values[
                image,
                y - top : (row + 1) * height - top,
                column * width : (column + 1) * width,
                group * samples : (group + 1) * samples,
            ]
            page = int(pages[first + image, row, column, group])
            file.seek(start + (page * height + y - row * height) * row_bytes)
            file.write(np.ascontiguousarray(piece, dtype).data)
    if not fits:
        raise InputError("These values differ too little for a TIFF's 32 bits; use NPY (.npy).")


def _for_imagej(images: ImageSet) -> tuple[ImageSet, np.dtype[Any], Callable[[Array], Array]]:
    """Return what to say of the images, the type to store, and what to do to their values first."""
    name, values, no_data = images.pixels.dtype.name, images.value_calibration, images.no_data
    dtype = np.dtype(_NEAREST_TYPES.get(name, name))
    function = values and calibration.value_function(values, images.white_is_zero)
    if not function or name in ("uint8", "uint16"):
        return images, dtype, lambda block: block
    # ImageJ ignores the calibration of any other type, so the values themselves are calibrated.
    history = (*images.history, "The source's calibration was applied to the values.")
    images = replace(images, value_calibration=None, history=history)
    return images, np.dtype("f4"), lambda block: np.where(block == no_data, block, function(block))


def _check_range(values: Array, dtype: np.dtype[Any]) -> None:
    largest = float(np.abs(values, dtype=float).max(initial=0, where=np.isfinite(values)))
    if largest > float(np.finfo(dtype).max if dtype.kind == "f" else np.iinfo(dtype).max):
        raise InputError("These values are too large for a TIFF's 32 bits; use NPY (.npy).")


def _has_digits(values: Array, dtype: np.dtype[Any], no_data: float | None) -> bool:
    """Say whether the stored type keeps the differences between these values."""
    if dtype.kind != "f" or float_dtype_for(values, no_data) == dtype:
        return True
    return np.array_equal(values.astype(dtype), values, equal_nan=True)


def _page_numbers(stack: Hyperstack) -> Array:
    """Return the place in the file of each (image, panel row, panel column, channel)."""
    sizes = stack.sizes | {"Y": 1, "X": 1}
    in_file = sorted(sizes, key="TZCSYX".index)
    numbers = np.arange(math.prod(sizes.values())).reshape([sizes[letter] for letter in in_file])
    stored = numbers.transpose([in_file.index(letter) for letter in sizes])
    return arrangement_of(replace(stack, sizes=sizes)).apply(stored)


def _labels(images: ImageSet, stack: Hyperstack, pages: Array) -> list[str]:
    """Return a label a page: the name of its image, and its place in that."""
    if len(pages) == 1 or len(images.names) != len(pages):
        return []
    within = place_names(stack, stack.panels)
    names = [f"{name} {place}" if place else name for name in images.names for place in within]
    labels = np.empty(pages.size, object)
    labels[pages.reshape(len(names), -1)] = np.array(names, object)[:, np.newaxis]
    return labels.tolist()


def _write_tags(
    file: BinaryIO,
    images: ImageSet,
    stack: Hyperstack,
    grid: tuple[int, int, int],
    samples: int,
    dtype: np.dtype[Any],
    labels: list[str],
) -> int:
    """Write all but the values, and return the offset at which those belong."""
    plane, has_alpha = (stack.sizes["Y"], stack.sizes["X"]), images.alpha is not None
    resolution, stated = calibration.for_imagej(
        images.pixel_size, images.pixel_aspect, stack.steps, images.value_calibration
    )
    if has_alpha and samples == 1:
        stated["alpha"] = True  # It is the last channel.
    if ours := {key: value for key, value in metadata_of(images).items() if key in _OUR_MEMBERS}:
        stated[OUR_KEY] = json.dumps(ours).replace("=", r"\u003d")  # ImageJ looks for "images=".
    mode = "composite" if 1 < grid[2] <= 7 else None  # ImageJ blends no more channels.
    texts = [
        tifffile.imagej_description(grid + plane, "TZCYX", mode=mode, rgb=samples > 1, **stated)
    ]
    shape = (math.prod(grid), *plane, *[samples] * (samples > 1))
    is_huge = math.prod(shape) * dtype.itemsize + shape[0] * _BYTES_A_PAGE > _CLASSIC_BYTES
    order = "".join(letter for letter in stack.sizes if letter in "TZC")
    if not (re.fullmatch("T?Z?C?", order) or is_huge or stack.sizes.get("S", 1) != samples):
        texts.insert(0, _ome_description(images, stack, grid, dtype))

    extras = {"Labels": labels, "Info": "\n".join(images.history)}
    extras = {key: value for key, value in extras.items() if value}
    tags: list[Any] = [("ImageDescription", "s", 0, text, True) for text in texts[1:]]
    if images.no_data is not None:
        tags.append((NO_DATA_TAG, "s", 0, f"{images.no_data:.17g}", True))
    grey = "miniswhite" if images.white_is_zero else "minisblack"
    with tifffile.TiffWriter(file, ome=False) as writer:
        placed = writer.write(
            shape=(1, *shape[1:]) if is_huge else shape,
            dtype=dtype,
            photometric="rgb" if samples > 1 else grey,
            planarconfig="contig" if samples > 1 else None,
            extrasamples=["unassalpha"] if samples == 4 else None,
            description=texts[0],
            extratags=[*tags, *tifffile.imagej_metadata_tag(extras, writer.tiff.byteorder)],
            resolution=resolution,
            resolutionunit="none",
            iccprofile=images.profile,
            software=calibration.OUR_SOFTWARE,
            metadata=None,
            returnoffset=True,
        )
    assert placed
    return placed[0]


def _ome_description(
    images: ImageSet, stack: Hyperstack, grid: tuple[int, ...], dtype: np.dtype[Any]
) -> str:
    """Describe axes that are not in ImageJ's order. ImageJ reads the description after this one."""
    sizes = {letter: length for letter, length in stack.sizes.items() if letter in "TZC"}
    samples = stack.sizes.get("S", 1)
    stored = (math.prod(grid), 1, 1, stack.sizes["Y"], stack.sizes["X"], samples)
    sizes |= {"Y": stored[3], "X": stored[4]} | ({"S": samples} if samples > 1 else {})
    ome, stated = tifffile.OmeXml(), calibration.for_ome(images.pixel_size, stack.steps)
    ome.addimage(dtype, tuple(sizes.values()), stored, axes="".join(sizes), **stated)
    planes = "".join(
        f'<TiffData IFD="{page}" FirstT="{t}" FirstZ="{z}" FirstC="{c}" PlaneCount="1"/>'
        for page, (t, z, c) in enumerate(np.ndindex(grid))
    )
    xml = re.sub("<TiffData[^>]*/>", planes, ome.tostring(declaration=True))
    return xml.encode("ascii", "xmlcharrefreplace").decode()
