"""The `.pcaz` file: images to a few bytes and back. docs/pcaz-format.md specifies it."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from numbers import Real
from pathlib import Path

import numpy as np

from pcadesk.core.arrays import Array
from pcadesk.core.errors import InputError, cause_of
from pcadesk.core.layouts import LAYOUTS, with_channels
from pcadesk.core.progress import Progress, silent
from pcadesk.document.image_set import ImageSet
from pcadesk.files.atomic import write_bytes
from pcadesk.files.pcaz.container import MAGIC, OVERHEAD, check_storable, pack, unpack
from pcadesk.files.pcaz.extras import DamagedExtras, numbered_names, pack_extras, unpack_extras

__all__ = ["MAGIC", "Compressed", "check_storable", "compress", "decompress", "sweep"]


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
    from pcadesk.core.codec import encode
    from pcadesk.core.pca.samples import as_count

    images = images if isinstance(images, ImageSet) else _as_images(np.asarray(images))
    check_storable(images.pixels)
    _check_targets(psnr, size, k)
    if layout is not None and layout not in LAYOUTS:
        raise InputError(f"The layout must be one of {', '.join(LAYOUTS)}, not {layout!r}.")
    if layout in (None, "set"):
        layout = "set" if len(images.pixels) > 1 else "tiles"
    extras = pack_extras(images)
    pixels = _samples(images)
    encoded = encode(
        pixels,
        psnr=None if psnr is None else float(psnr),
        size=None if size is None else int(min(size, 2**62)),
        overhead=OVERHEAD + len(extras),
        k=None if k is None else as_count(k),
        layout=layout,
        progress=progress,
    )
    data = pack(pixels, extras, encoded.data)
    decoded = replace(images, pixels=_plain(encoded.pixels), axes=(), axis=None)
    return Compressed(data, encoded.psnr, encoded.peak, encoded.k, encoded.layout, decoded)


def sweep(images: ImageSet, layout: str, progress: Progress) -> Iterator[tuple[int, float]]:
    """Yield the size and the PSNR of files from coarse to fine."""
    from pcadesk.core import codec

    overhead = OVERHEAD + len(pack_extras(images))
    for size, psnr in codec.sweep(_samples(images), layout, progress):
        yield overhead + size, psnr


def decompress(
    source: bytes | str | Path, *, name: str | None = None, progress: Progress = silent
) -> ImageSet:
    """Return the images in a file, or in its bytes. `name` stands for the file in messages."""
    from pcadesk.core.codec import Damaged, decode

    files: tuple[Path, ...] = ()
    if isinstance(source, str | Path):
        files = (Path(source),)
        name = name or files[0].name
        try:
            source = files[0].read_bytes()
        except OSError as error:
            raise InputError(f"Cannot read {files[0]}: {cause_of(error)}.") from error
    called = name or "The file"
    shape, dtype, extras, picture = unpack(bytes(source), called)
    try:
        images = unpack_extras(extras, shape, dtype, name or "image")
        pixels = decode(picture, shape, dtype, progress)
    except (Damaged, DamagedExtras) as error:
        raise InputError(f"{called} is damaged: its content cannot be decoded.") from error
    except MemoryError as error:
        raise InputError(f"There is not enough memory to open {name or 'the file'}.") from error
    return replace(images, pixels=_plain(pixels), files=files)


def _samples(images: ImageSet) -> Array:
    """Return the pixels as (n, h, w, c), in one piece and in this machine's byte order."""
    return with_channels(np.ascontiguousarray(images.pixels, images.pixels.dtype.name))


def _plain(pixels: Array) -> Array:
    """Return grey images without an axis for their one channel."""
    return pixels[..., 0] if pixels.shape[3] == 1 else pixels


def _as_images(pixels: Array) -> ImageSet:
    if pixels.ndim == 2 or (pixels.ndim == 3 and pixels.shape[2] == 3):
        pixels = pixels[None]
    if pixels.ndim not in (3, 4):
        raise InputError(f"An array of shape {pixels.shape} is neither an image nor a set of them.")
    return ImageSet(pixels, numbered_names("image", len(pixels)))


def _check_targets(psnr: object, size: object, k: object) -> None:
    if psnr is not None and size is not None:
        raise InputError("Give a PSNR or a size, not both.")
    if psnr is None and size is None and k is None:
        raise InputError("Give a PSNR, a size or k.")
    if psnr is not None and not (isinstance(psnr, Real) and float(psnr) >= 0):
        raise InputError(f"The PSNR must be a number of dB, 0 or more, not {psnr!r}.")
    if size is not None and not (isinstance(size, Real) and float(size) >= 1):
        raise InputError(f"The size must be a number of bytes, 1 or more, not {size!r}.")
