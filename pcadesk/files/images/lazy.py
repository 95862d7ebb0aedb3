"""What the readers of all formats have in common.

A reader is a function of an open file and a `ReadRequest`. It reads headers only, and returns one
`LazyImages` for each run of like images. On damage it raises `EOFError` or `MalformedFile`, or
lets its library raise. On a feature that we lack it raises `NotImplementedError`.
"""

import math
import struct
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, TypeAlias

import numpy as np

from pcadesk.core.arrays import Array
from pcadesk.core.progress import Progress, silent
from pcadesk.document.image_set import AxisPositions, ImageSet, PixelSize, Steps
from pcadesk.files import limits
from pcadesk.files.images.axes import Arrangement, AxisChoice
from pcadesk.files.images.blocks import RawArray, Region

Decoded: TypeAlias = tuple[Array, Array | None]
"""Pixels (n, h, w[, c]), and their alpha."""
ArrayReader: TypeAlias = Callable[[BinaryIO, Region, Progress], Array]
Fingerprint: TypeAlias = Callable[[BinaryIO], object]

SMALL_FILE_BYTES = 1 << 15
ORIENTATION_TAG = 274
_LONG = 4
_TURNS = range(2, 9)
"""The orientations that are not upright."""


class ReadRequest(NamedTuple):
    name: str
    """What messages call the file."""
    path: Path | None = None
    axis: AxisChoice = None
    dataset: str | None = None
    given: Callable[[], frozenset[Path]] = frozenset
    """Returns all the files that the user asked for. A file's links are followed only to these."""
    progress: Progress = silent


class ImageSpec(NamedTuple):
    """What the images of one set must have in common."""

    height: int
    width: int
    channels: int
    dtype: np.dtype[Any]

    @classmethod
    def of(cls, pixels: Array) -> "ImageSpec":
        (height, width), channels = pixels.shape[1:3], math.prod(pixels.shape[3:])
        return cls(height, width, channels, np.dtype(pixels.dtype.name))

    @property
    def nbytes(self) -> int:
        return self.height * self.width * self.channels * self.dtype.itemsize

    def shape(self, count: int) -> tuple[int, ...]:
        """Return the shape of `ImageSet.pixels` for `count` such images."""
        return (count, self.height, self.width, *([self.channels] if self.channels > 1 else []))


def image_header(**members: Any) -> ImageSet:
    """Return what a file says about its images, as an `ImageSet` without pixels."""
    return ImageSet(**{"pixels": np.empty(0), "names": (), **members})


PLAIN_HEADER = image_header()


@dataclass(frozen=True, slots=True)
class LazyImages:
    """Images whose header has been read, with the means to decode them from the open file."""

    count: int
    spec: ImageSpec
    load: Callable[[BinaryIO, Progress], Decoded]
    header: ImageSet = PLAIN_HEADER
    """Its names are the file's own labels, if any. Its files are those read along with this one."""
    fingerprint: Fingerprint | None = None
    """`load` serves any other file for which this returns the same."""
    load_one: Callable[[BinaryIO, int, Progress], Decoded] | None = None
    """Decodes one image alone, if the format allows that."""
    is_mapped: bool = False


def array_images(
    request: ReadRequest,
    arrangement: Arrangement,
    dtype: np.dtype[Any],
    source: RawArray | ArrayReader,
    header: ImageSet = PLAIN_HEADER,
    *,
    has_alpha: bool = False,
    positions: Mapping[int, AxisPositions] | None = None,
    steps: Steps | None = None,
) -> LazyImages:
    """Return the images of a stored array. `positions` are by the number of the array's axis."""
    raw, read = (source, source.read) if isinstance(source, RawArray) else (None, source)
    is_mapped = bool(raw and raw.nbytes > limits.MAP_ABOVE_BYTES and arrangement.is_view_of(raw))
    is_mapped &= dtype.kind != "b"

    def as_images(values: Array, arrangement: Arrangement) -> Decoded:
        if dtype.kind == "b":
            values = np.multiply(values, 255, dtype=np.uint8)
        return split_alpha(arrangement.apply(values), has_alpha)

    def load(file: BinaryIO, progress: Progress) -> Decoded:
        values = raw.map(file, request.name) if raw and is_mapped else read(file, (), progress)
        return as_images(values, arrangement)

    def load_one(file: BinaryIO, position: int, progress: Progress) -> Decoded:
        region, single = arrangement.one_image(position)
        return as_images(read(file, region, progress), single)

    def positions_along(axes: tuple[int, ...]) -> AxisPositions | None:
        varied = [axis for axis in axes if arrangement.stored_shape[axis] > 1]
        return positions.get(varied[0]) if positions and len(varied) == 1 else None

    count, height, width, channels = arrangement.shape
    guess = f"its {arrangement.guess} was taken for the frames"
    notes = [f"{request.name} does not name its axes, so {guess}."] if arrangement.guess else []
    header = replace(
        header,
        notes=(*header.notes, *notes),
        axes=arrangement.choices,
        axis=arrangement.chosen,
        hyperstack=arrangement.hyperstack(has_alpha, steps or {}),
        band_axis=positions_along(arrangement.channels),
        frame_axis=positions_along(arrangement.samples),
    )
    pixel_type = np.dtype(np.uint8 if dtype.kind == "b" else dtype.str[1:])
    spec = ImageSpec(height, width, channels - has_alpha, pixel_type)
    around = bytes_around(raw.offset, raw.nbytes) if raw and count == 1 else None
    return LazyImages(count, spec, load, header, around, load_one, is_mapped)


def bytes_around(start: int, length: int | None) -> Fingerprint | None:
    """Return the fingerprint that is all but these bytes. A `length` of None reaches to the end."""

    def fingerprint(file: BinaryIO) -> object:
        before = file.read(start)
        if length is None:
            return before
        file.seek(start + length)
        after = file.read(SMALL_FILE_BYTES)
        return (before, after) if len(after) < SMALL_FILE_BYTES else object()

    return fingerprint if start < SMALL_FILE_BYTES else None


def fewer_frames(name: str, found: int, promised: int, what: str = "frames") -> str:
    return f"{name} holds {found:,} of the {promised:,} {what} that its header promises."


def no_data_value(stated: object, dtype: np.dtype[Any]) -> float | None:
    """Return a declared no-data value as pixels of this type hold it. NaN needs no declaring."""
    with suppress(TypeError, ValueError), np.errstate(over="ignore"):
        value = np.asarray(stated, float).item()
        if dtype.kind == "f":
            # Text often rounds the lowest float32, the usual choice, to six digits or so.
            end = math.copysign(np.finfo(dtype).max, value)
            value = end if math.isclose(value, end, rel_tol=1e-5) else float(dtype.type(value))
        return value if math.isfinite(value) else None
    return None


def split_alpha(samples: Array, has_alpha: bool) -> Decoded:
    """Return views of (n, h, w[, c]) samples: the pixels, and the last channel if it is alpha."""
    if samples.ndim == 3:
        return samples, None
    pixels, alpha = (samples[..., :-1], samples[..., -1]) if has_alpha else (samples, None)
    return (pixels[..., 0] if pixels.shape[-1] == 1 else pixels), alpha


def join_alpha(images: ImageSet, rows: slice = slice(None)) -> Array:
    """Return rows of the first image with their alpha, if any, as a last channel."""
    pixels = images.pixels[0, rows]
    return pixels if images.alpha is None else np.dstack([pixels, images.alpha[0, rows]])


def opaque(dtype: np.dtype[Any]) -> float:
    """Return the alpha that hides nothing."""
    return 1.0 if dtype.kind == "f" else np.iinfo(dtype).max


def is_grey(colours: Array) -> bool:
    """Say whether red, green and blue are equal throughout (..., 3) colours."""
    return bool((colours[..., :1] == colours[..., 1:]).all())


def aspect_of(x_density: float, y_density: float) -> float:
    """Return a pixel's height over its width, from the pixels in a unit along x and y."""
    ratio = x_density / y_density if x_density > 0 and y_density > 0 else 1.0
    return ratio if 0.01 <= ratio <= 100 else 1.0


def upright(images: LazyImages, orientation: object) -> LazyImages:
    """Turn images as their EXIF or TIFF orientation says. An unknown one changes nothing."""
    if not isinstance(orientation, int) or orientation not in _TURNS:
        return images
    swaps = orientation > 4
    down, across = (-1 if orientation in flips else 1 for flips in ((3, 4, 7, 8), (2, 3, 6, 7)))

    def turn(planes: Array) -> Array:
        return (planes.swapaxes(1, 2) if swaps else planes)[:, ::down, ::across]

    def load(file: BinaryIO, progress: Progress) -> Decoded:
        pixels, alpha = images.load(file, progress)
        return turn(pixels), None if alpha is None else turn(alpha)

    spec, header, size = images.spec, images.header, images.header.pixel_size
    if swaps:
        spec = spec._replace(height=spec.width, width=spec.height)
        size = size and PixelSize(size.y, size.x, size.unit)
        header = replace(header, pixel_size=size, pixel_aspect=1 / header.pixel_aspect)
    if header.hyperstack and header.hyperstack.panels:  # They change places in the turn.
        header = replace(header, hyperstack=None)
    return replace(images, spec=spec, load=load, load_one=None, header=header)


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


def orientation_only(exif: bytes | None) -> bytes:
    """Return EXIF data with nothing but the orientation of `exif`, or none if that is upright."""
    orientation = exif_orientation(exif)
    if orientation not in _TURNS:
        return b""
    return b"MM\0*" + struct.pack(">IHHHIH6x", 8, 1, ORIENTATION_TAG, 3, 1, orientation)
