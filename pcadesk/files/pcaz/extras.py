"""What a file keeps exactly: a set's names, the pixel size, the colour profile and alpha."""

import json
import math
import struct
import zlib
from dataclasses import astuple
from typing import Any

import numpy as np

from pcadesk.core.errors import InputError
from pcadesk.document.image_set import ImageSet, PixelSize

MAX_PROFILE = 2**26

_LENGTHS = struct.Struct("<II")


class DamagedExtras(ValueError):
    pass


def numbered_names(stem: str, count: int) -> tuple[str, ...]:
    if count == 1:
        return (stem,)
    return tuple(f"{stem} {number:0{len(str(count))}}" for number in range(1, count + 1))


def pack_extras(images: ImageSet) -> bytes:
    """Return them as one zlib stream, or nothing if there are none."""
    count, notes = len(images.pixels), dict[str, object]()
    if count > 1 and images.names != numbered_names("image", count):
        if len(images.names) != count:
            raise InputError(f"There are {count:,} images but {len(images.names):,} names.")
        notes["names"] = images.names
    if images.pixel_size:
        notes["pixel_size"] = astuple(images.pixel_size)
    text = json.dumps(notes, separators=(",", ":")).encode() if notes else b""
    profile, alpha = images.profile or b"", b""
    if images.alpha is not None:
        if images.alpha.shape != images.pixels.shape[:3]:
            raise InputError("The alpha must have one value for each pixel.")
        changes = images.alpha.astype(images.pixels.dtype.newbyteorder("<"))
        changes[:, 1:] -= images.alpha[:, :-1]
        alpha = changes.tobytes()
    if len(text) > _most_notes(count) or len(profile) > MAX_PROFILE:
        raise InputError("The names or the colour profile are too long for a .pcaz file.")
    if not (text or profile or alpha):
        return b""
    return zlib.compress(b"".join([_LENGTHS.pack(len(text), len(profile)), text, profile, alpha]))


def unpack_extras(data: bytes, shape: tuple[int, ...], dtype: np.dtype[Any], name: str) -> ImageSet:
    """Return images of shape (n, h, w, c) that have everything but their pixels."""
    count = shape[0]
    names = numbered_names(name if count == 1 else "image", count)
    if not data:
        return ImageSet(np.empty(0), names)
    stream = zlib.decompressobj()

    def take(length: int) -> bytes:
        nonlocal data
        taken = stream.decompress(data, length) if length else b""  # 0 would mean no limit.
        data = stream.unconsumed_tail if length else data
        return taken

    try:
        text_length, profile_length = _LENGTHS.unpack(take(_LENGTHS.size))
        if text_length > _most_notes(count) or profile_length > MAX_PROFILE:
            raise ValueError("too long")
        notes = json.loads(take(text_length) or b"{}")
        profile = take(profile_length)
        alpha = None
        if changes := take(math.prod(shape[:3]) * dtype.itemsize + 1):
            rows = np.frombuffer(changes, dtype.newbyteorder("<")).reshape(shape[:3])
            alpha = np.cumsum(rows, axis=1, dtype=dtype)
        if not stream.eof or len(profile) != profile_length:
            raise ValueError("of the wrong length")
        names, pixel_size = _checked_notes(notes, names)
    except (ValueError, RecursionError, struct.error, zlib.error) as error:
        raise DamagedExtras from error
    return ImageSet(np.empty(0), names, alpha, profile or None, pixel_size)


def _most_notes(count: int) -> int:
    """Return how long the JSON may be. Parsing it can take thirty times that in memory."""
    return min(2**16 + 2**12 * count, 2**27)


def _checked_notes(notes: Any, names: tuple[str, ...]) -> tuple[tuple[str, ...], PixelSize | None]:
    match notes.get("names", names) if isinstance(notes, dict) else None:
        case [*given] if len(given) == len(names) and all(isinstance(one, str) for one in given):
            names = tuple(given)
        case _:
            raise ValueError("not a name for each image")
    match notes.get("pixel_size"):
        case None:
            return names, None
        case [int() | float() as x, int() | float() as y, str(unit)] if (
            0 < x < 1e300 and 0 < y < 1e300
        ):
            return names, PixelSize(float(x), float(y), unit)
    raise ValueError("not a pixel size")
