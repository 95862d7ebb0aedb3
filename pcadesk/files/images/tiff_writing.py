"""Writing TIFF: plain pages, with ImageJ's description of the stack, its labels and its scale."""

import math
import re
from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np
import tifffile

from pcadesk.core.arrays import Array
from pcadesk.core.progress import Progress, nth_subprogress
from pcadesk.document.image_set import Hyperstack, ImageSet
from pcadesk.files.images import calibration
from pcadesk.files.images.copying import bands
from pcadesk.files.images.hyperstack import fitted, labels_of, pages_of
from pcadesk.files.images.stored import ImageSpec

_CLASSIC_BYTES = 4_000_000_000
"""Past this, offsets need BigTIFF's 64 bits."""
_BYTES_A_PAGE = 1024
"""Room for a page's tags and label."""


def write(file: BinaryIO, images: ImageSet, progress: Progress) -> None:
    """Write the pages in ImageJ's order: by time, then by depth, then by channel."""
    stack = fitted(images)
    pixels, alpha = pages_of(images, stack)
    count, samples = math.prod(pixels.shape[:3]), stack.sizes.get("S", 1)
    page = ImageSpec(stack.sizes["Y"], stack.sizes["X"], samples, pixels.dtype)
    is_rgb = samples - stack.has_alpha == 3
    extras = (samples - (4 if is_rgb else 2)) * ["unspecified"] + ["unassalpha"]

    # tifffile's own ImageJ mode refuses alpha, deep colour and most types of number.
    stated: dict[str, Any] = {"mode": "composite" if pixels.shape[2] > 1 else None, "rgb": is_rgb}
    resolution = None
    if images.pixel_size:
        resolution, stated["unit"] = calibration.for_imagej(images.pixel_size)
    stated |= calibration.steps_for_imagej(stack.steps, stated.get("unit", ""))
    descriptions = [tifffile.imagej_description(pixels.shape[:5], "TZCYX", **stated)]
    if not re.fullmatch("T?Z?C?", "".join(axis for axis in stack.sizes if axis in "TZC")):
        descriptions.insert(0, _ome_description(images, stack, pixels.shape[:3]))

    is_big = count * (page.nbytes + _BYTES_A_PAGE) > _CLASSIC_BYTES
    with tifffile.TiffWriter(file, bigtiff=is_big, ome=False) as writer:
        labels = {"Labels": labels_of(images, stack)}
        writer.write(
            _contents(pixels, alpha, progress),
            shape=page.shape(count),
            dtype=page.dtype,
            photometric="rgb" if is_rgb else "minisblack",
            planarconfig="contig" if samples > 1 else None,
            extrasamples=extras if stack.has_alpha else None,
            description=descriptions[0],
            extratags=[
                *(("ImageDescription", "s", 0, text, True) for text in descriptions[1:]),
                *tifffile.imagej_metadata_tag(labels, writer.tiff.byteorder),
            ],
            resolution=resolution,
            resolutionunit="none",
            iccprofile=images.profile,
            software=calibration.OUR_SOFTWARE,
            metadata=None,
        )


def _ome_description(images: ImageSet, stack: Hyperstack, pages: tuple[int, ...]) -> str:
    """Describe axes that are not in ImageJ's order. ImageJ reads the description after this one."""
    sizes = {axis: length for axis, length in stack.sizes.items() if axis != "S"}
    samples = stack.sizes.get("S", 1)
    stored = (math.prod(pages), 1, 1, sizes["Y"], sizes["X"], samples)
    sizes |= {"S": samples} if samples > 1 else {}
    stated: dict[str, Any] = calibration.for_ome(images.pixel_size, stack.steps)
    ome = tifffile.OmeXml()
    ome.addimage(images.pixels.dtype, tuple(sizes.values()), stored, axes="".join(sizes), **stated)
    planes = "".join(
        f'<TiffData IFD="{page}" FirstT="{t}" FirstZ="{z}" FirstC="{c}" PlaneCount="1"/>'
        for page, (t, z, c) in enumerate(np.ndindex(pages))
    )
    xml = re.sub("<TiffData[^>]*/>", planes, ome.tostring(declaration=True))
    return xml.encode("ascii", "xmlcharrefreplace").decode()


def _contents(pixels: Array, alpha: Array | None, progress: Progress) -> Iterator[bytes]:
    """Yield bytes: arrays would be written by numpy, whose errors do not name a full disk."""
    count = math.prod(pixels.shape[:2])
    for index, place in enumerate(np.ndindex(pixels.shape[:2])):
        share = nth_subprogress(progress, index, count)
        for band in bands(pixels[place], None if alpha is None else alpha[place], share):
            yield band.tobytes()
