"""Turning images the way that their EXIF or TIFF orientation says."""

import struct
from contextlib import suppress
from dataclasses import replace
from typing import BinaryIO

from pcadesk.core.arrays import Array
from pcadesk.core.progress import Progress
from pcadesk.document.image_set import ImageSet, PixelSize
from pcadesk.files.images.stored import Stored

ORIENTATION_TAG = 274
_LONG = 4

# For each orientation: whether rows and columns swap, and then the steps along each.
_TURNS = {
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, 1, -1),
    7: (True, -1, -1),
    8: (True, -1, 1),
}


def upright(stored: Stored, orientation: object) -> Stored:
    """Return the images as they are meant to be seen. An unknown orientation changes nothing."""
    if not isinstance(orientation, int) or orientation not in _TURNS:
        return stored
    swaps, down, across = _TURNS[orientation]

    def turn(planes: Array) -> Array:
        return (planes.swapaxes(1, 2) if swaps else planes)[:, ::down, ::across]

    def load(file: BinaryIO, progress: Progress) -> ImageSet:
        images = stored.load(file, progress)
        size = images.pixel_size
        return replace(
            images,
            pixels=turn(images.pixels),
            alpha=None if images.alpha is None else turn(images.alpha),
            pixel_size=PixelSize(size.y, size.x, size.unit) if size and swaps else size,
        )

    form = stored.form
    turned = form._replace(height=form.width, width=form.height) if swaps else form
    # Planes that lie side by side change places in the turn.
    stack = None if stored.hyperstack and stored.hyperstack.panels else stored.hyperstack
    return stored._replace(form=turned, load=load, hyperstack=stack)


def exif_orientation(exif: bytes | None) -> int | None:
    """Return the orientation in a block of EXIF data. A damaged block spoils no photo."""
    if not exif:
        return None
    tiff = exif.removeprefix(b"Exif\0\0")
    order = "<" if tiff.startswith(b"II") else ">"
    with suppress(struct.error):
        (start,) = struct.unpack_from(order + "I", tiff, 4)
        (entries,) = struct.unpack_from(order + "H", tiff, start)
        for entry in range(start + 2, start + 2 + 12 * entries, 12):
            tag, kind = struct.unpack_from(order + "HH", tiff, entry)
            if tag == ORIENTATION_TAG:
                number = order + ("I" if kind == _LONG else "H")
                return struct.unpack_from(number, tiff, entry + 8)[0]
    return None
