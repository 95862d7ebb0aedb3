"""The `.pcaz` file: a header, the extras that are kept exactly, the coded pixels and a checksum.

docs/pcaz-format.md specifies it. The codec is imported late, since every reader asks for `MAGIC`.
"""

import json
import math
import struct
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass, field, replace
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from pcadesk.core import quality
from pcadesk.core.arrays import Array
from pcadesk.core.errors import InputError, cause_of
from pcadesk.core.layouts import with_channels
from pcadesk.core.progress import Progress, silent
from pcadesk.document.image_set import ImageSet, PixelSize
from pcadesk.files.atomic import write_bytes
from pcadesk.files.images import metadata_of, with_metadata
from pcadesk.files.limits import check_size

if TYPE_CHECKING:
    from pcadesk.core.codec import NoData

MAGIC = b"\x89PCAZ\r\n"
VERSION = 2
"""Version 2 adds the places of no-data values. Files without such a value stay version 1."""
TYPES = ("uint8", "int8", "uint16", "int16")
MAX_CHANNELS = 256
MAX_BYTES = 16_000_000_000
MAX_PROFILE = 2**26

_HEADER = struct.Struct("<7sBBIIIHQQ")
_CHECKSUM = struct.Struct("<I")
OVERHEAD = _HEADER.size + _CHECKSUM.size
_LENGTHS = struct.Struct("<II")


@dataclass(frozen=True, eq=False)
class Compressed:
    """A `.pcaz` file in memory."""

    data: bytes = field(repr=False)
    psnr: float
    """In dB, of `decoded` against the original; infinite when they are the same."""
    peak: float
    k: int
    """The eigenimages of a set, the components of rows, or the most eigen-tiles in a plane."""
    layout: str
    decoded: ImageSet = field(repr=False)
    """Exactly what the file holds."""
    nonzero: int
    """How many of the quantised coefficients are not zero."""

    @property
    def rms_error(self) -> float:
        """In the pixels' own units."""
        return quality.rms_error(self.psnr, self.peak)

    def save(self, path: str | Path) -> None:
        write_bytes(path, self.data)


def compress(
    images: ImageSet | Array,
    *,
    psnr: float | None = None,
    size: int | None = None,
    k: int | None = None,
    layout: str | None = None,
    progress: Progress = silent,
) -> Compressed:
    """Return the smallest file with at least `psnr` dB, or the best of at most `size` bytes.

    `k` caps the components, with either target or alone. `layout` is "tiles" for one image and
    "set" for several unless it says otherwise. A bare array is (h, w), (h, w, 3), (n, h, w) or
    (n, h, w, c).
    """
    from pcadesk.core.codec import TILE_SIDES, encode
    from pcadesk.core.pca import as_count

    images = images if isinstance(images, ImageSet) else _as_images(np.asarray(images))
    if (dtype := images.pixels.dtype).name not in TYPES:
        raise InputError(f"A .pcaz file holds integers of 8 or 16 bits, not {dtype.name} pixels.")
    _check_shape("The image", images.pixels.shape, dtype)
    _check_targets(psnr, size, k)
    if layout is not None and layout not in TILE_SIDES:
        raise InputError(
            f"The layout of a .pcaz file must be one of {', '.join(TILE_SIDES)}, not {layout!r}."
        )
    if layout in (None, "set"):
        layout = "set" if len(images.pixels) > 1 else "tiles"
    pixels, no_data = _samples(images), _no_data(images)
    extras = _pack_extras(images, no_data)
    encoded = encode(
        pixels,
        psnr=None if psnr is None else float(psnr),
        size=None if size is None else int(min(size, 2**62)),
        overhead=OVERHEAD + len(extras),
        k=None if k is None else as_count(k),
        layout=layout,
        no_data=no_data,
        progress=progress,
    )
    data = _pack(2 if no_data else 1, pixels, extras, encoded.data)
    decoded = replace(images, pixels=_plain(encoded.decoded), axes=(), axis=None)
    figures = encoded.psnr, encoded.peak, encoded.k, encoded.layout
    return Compressed(data, *figures, decoded, encoded.nonzero)


def sweep(
    images: ImageSet, layout: str, psnrs: Sequence[float], progress: Progress
) -> Iterator[tuple[int, float]]:
    """Yield the size and the PSNR of a file near each of these PSNRs."""
    from pcadesk.core import codec

    no_data = _no_data(images)
    overhead = OVERHEAD + len(_pack_extras(images, no_data))
    for size, psnr in codec.sweep(_samples(images), layout, no_data, psnrs, progress):
        yield overhead + size, psnr


def decompress(
    source: bytes | str | Path, *, name: str | None = None, progress: Progress = silent
) -> ImageSet:
    """Return the images in a file, or in its bytes. `name` stands for the file in messages."""
    from pcadesk.core.codec import DecodeError, decode

    files: tuple[Path, ...] = ()
    if isinstance(source, str | Path):
        files = (Path(source),)
        name = name or files[0].name
        try:
            source = files[0].read_bytes()
        except OSError as error:
            raise InputError(f"Cannot read {files[0]}: {cause_of(error)}.") from error
    called = name or "The file"
    version, shape, dtype, extras, picture = _unpack(bytes(source), called)
    try:
        images, no_data = _unpack_extras(extras, version, shape, dtype, name or "image")
        pixels = decode(picture, shape, dtype, progress)
    except (DecodeError, _ExtrasError) as error:
        raise InputError(f"{called} is damaged: its content cannot be decoded.") from error
    except MemoryError as error:
        raise InputError(f"There is not enough memory to open {name or 'the file'}.") from error
    if no_data:
        no_data.restore(pixels)
    return replace(images, pixels=_plain(pixels), files=files)


def _samples(images: ImageSet) -> Array:
    """Return the pixels as (n, h, w, c), in one piece and in this machine's byte order."""
    return with_channels(np.ascontiguousarray(images.pixels, images.pixels.dtype.name))


def _no_data(images: ImageSet) -> "NoData | None":
    """Return the images' no-data value and its places, if their type can hold that value."""
    from pcadesk.core.codec import NoData

    value = _no_data_value(images)
    return None if value is None else NoData(value, images.pixels == value)


def _no_data_value(images: ImageSet) -> int | None:
    value, limits = images.no_data, np.iinfo(images.pixels.dtype)
    if value is not None and limits.min <= value <= limits.max and value == int(value):
        return int(value)
    return None


def _plain(pixels: Array) -> Array:
    """Return grey images without an axis for their one channel."""
    return pixels[..., 0] if pixels.shape[3] == 1 else pixels


def _as_images(pixels: Array) -> ImageSet:
    if pixels.ndim == 2 or (pixels.ndim == 3 and pixels.shape[2] == 3):
        pixels = pixels[None]
    if pixels.ndim not in (3, 4):
        raise InputError(f"An array of shape {pixels.shape} is neither an image nor a set of them.")
    return ImageSet(pixels, _numbered_names("image", len(pixels)))


def _check_targets(psnr: object, size: object, k: object) -> None:
    if psnr is not None and size is not None:
        raise InputError("Give a PSNR or a size, not both.")
    if psnr is None and size is None and k is None:
        raise InputError("Give a PSNR, a size or k.")
    if psnr is not None and not (isinstance(psnr, Real) and float(psnr) >= 0):
        raise InputError(f"The PSNR must be a number of dB, 0 or more, not {psnr!r}.")
    if size is not None and not (isinstance(size, Real) and float(size) >= 1):
        raise InputError(f"The size must be a number of bytes, 1 or more, not {size!r}.")


def _pack(version: int, pixels: Array, extras: bytes, picture: bytes) -> bytes:
    """Return the whole file for pixels (n, h, w, c)."""
    kind = TYPES.index(pixels.dtype.name)
    header = _HEADER.pack(MAGIC, version, kind, *pixels.shape, len(extras), len(picture))
    content = header + extras + picture
    return content + _CHECKSUM.pack(zlib.crc32(content))


def _unpack(
    data: bytes, name: str
) -> tuple[int, tuple[int, int, int, int], np.dtype[Any], bytes, bytes]:
    """Check a file, and return its version, shape (n, h, w, c), type, extras and picture."""
    if not data:
        raise InputError(f"{name} is damaged: it is empty.")
    if not MAGIC.startswith(data[: len(MAGIC)]):
        raise InputError(f"{name} is not a .pcaz file.")
    if len(data) > len(MAGIC) and (version := data[len(MAGIC)]) > VERSION:
        raise InputError(
            f"{name} is in version {version} of the .pcaz format, which needs a newer PCA Desk."
        )
    if len(data) < OVERHEAD:
        raise InputError(f"{name} is damaged: it is cut short.")
    _, version, kind, count, height, width, channels, extras, picture = _HEADER.unpack_from(data)
    middle = _HEADER.size + extras
    end = middle + picture
    if len(data) < end + _CHECKSUM.size:
        raise InputError(
            f"{name} is damaged: it is cut short, "
            f"with {len(data):,} of its {end + _CHECKSUM.size:,} bytes."
        )
    if data[end:] != _CHECKSUM.pack(zlib.crc32(memoryview(data)[:end])):
        raise InputError(f"{name} is damaged: its checksum does not match.")
    if version < 1 or kind >= len(TYPES):
        raise InputError(f"{name} is damaged: its header makes no sense.")
    shape, dtype = (count, height, width, channels), np.dtype(TYPES[kind])
    _check_shape(name, shape, dtype)
    return version, shape, dtype, data[_HEADER.size : middle], data[middle:end]


def _check_shape(name: str, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
    check_size(name, shape, dtype)
    if math.prod(shape) * dtype.itemsize > MAX_BYTES:
        raise InputError(
            f"{name} is too large: a .pcaz file holds {MAX_BYTES / 1e9:.0f} GB of pixels."
        )
    if len(shape) == 4 and shape[3] > MAX_CHANNELS:
        raise InputError(
            f"{name} has {shape[3]:,} channels, and a .pcaz file holds at most {MAX_CHANNELS}."
        )


class _ExtrasError(ValueError):
    pass


def _numbered_names(stem: str, count: int) -> tuple[str, ...]:
    if count == 1:
        return (stem,)
    return tuple(f"{stem} {number:0{len(str(count))}}" for number in range(1, count + 1))


def _pack_extras(images: ImageSet, no_data: "NoData | None") -> bytes:
    """Return the names, metadata, profile, no-data mask and alpha as a zlib stream, or nothing."""
    count, notes = len(images.pixels), dict[str, object]()
    if count > 1 and images.names != _numbered_names("image", count):
        if len(images.names) != count:
            raise InputError(f"There are {count:,} images but {len(images.names):,} names.")
        notes["names"] = images.names
    if images.pixel_size:
        notes["pixel_size"] = astuple(images.pixel_size)
    if metadata := metadata_of(images):
        notes["metadata"] = metadata
    mask = np.packbits(no_data.mask).tobytes() if no_data else b""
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
    lengths = _LENGTHS.pack(len(text), len(profile))
    return zlib.compress(b"".join([lengths, text, profile, mask, alpha]))


def _unpack_extras(
    data: bytes, version: int, shape: tuple[int, ...], dtype: np.dtype[Any], name: str
) -> "tuple[ImageSet, NoData | None]":
    """Return images of shape (n, h, w, c) whose pixels are still to be decoded, and any no-data."""
    from pcadesk.core.codec import NoData

    count, values = shape[0], math.prod(shape)
    names = _numbered_names(name if count == 1 else "image", count)
    blank = _plain(np.broadcast_to(np.zeros((), dtype), shape))
    if not data and version == 1:
        return ImageSet(blank, names), None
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
        mask_length = -(-values // 8) if version == 2 else 0
        mask, alpha = take(mask_length), None
        if changes := take(math.prod(shape[:3]) * dtype.itemsize + 1):
            rows = np.frombuffer(changes, dtype.newbyteorder("<")).reshape(shape[:3])
            alpha = np.cumsum(rows, axis=1, dtype=dtype)
        if not stream.eof or (len(profile), len(mask)) != (profile_length, mask_length):
            raise ValueError("of the wrong length")
        names, pixel_size = _checked_notes(notes, names)
        images = ImageSet(blank, names, alpha, profile or None, pixel_size)
        if "metadata" in notes:
            images = with_metadata(images, notes["metadata"])
        if version == 1:
            return images, None
        if (value := _no_data_value(images)) is None:
            raise ValueError("no value for the mask")
    except (ValueError, RecursionError, struct.error, zlib.error) as error:
        raise _ExtrasError from error
    places = np.unpackbits(np.frombuffer(mask, np.uint8), count=values).view(bool)
    return images, NoData(value, places)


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
