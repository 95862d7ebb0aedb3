"""From a set of images to a file, a stack or a folder."""

import io
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from pcadesk.core.arrays import Array
from pcadesk.core.errors import InputError
from pcadesk.core.progress import Progress, silent
from pcadesk.document.image_set import ImageSet
from pcadesk.files.atomic import atomic_folder, atomic_write, refuse_overwriting_any
from pcadesk.files.images.blocks import THREAD_WORTHY_BYTES, THREADS, blocks_of, run_jobs
from pcadesk.files.images.formats import (
    HEAD_BYTES,
    format_name,
    has_image_suffix,
    imported,
    without_image_suffix,
)
from pcadesk.files.images.lazy import ImageSpec, opaque
from pcadesk.files.images.matching import colour_of, depth_of
from pcadesk.files.images.reading import decode_image


class _ExportFormat(NamedTuple):
    """What a format can hold. None means anything."""

    title: str
    writer: str
    """Its module and function. That of a format with stacks takes the pixels in blocks."""
    dtypes: tuple[str, ...] | None = ("uint8",)
    channels: tuple[int, ...] | None = (1, 3)
    alpha: bool = False
    stacks: bool = False
    longest_side: int = 2**31 - 1


_PNG = _ExportFormat("PNG", "png.write_png", ("uint8", "uint16"), alpha=True, longest_side=10**6)
_TIFF = _ExportFormat("TIFF", "tiff_writing.write_tiff", None, None, alpha=True, stacks=True)
_JPEG = _ExportFormat("JPEG", "jpeg.write_jpeg", longest_side=65500)
_FORMATS = {
    ".png": _PNG,
    ".tif": _TIFF,
    ".tiff": _TIFF,
    ".jpg": _JPEG,
    ".jpeg": _JPEG,
    ".webp": _ExportFormat("WebP", "pillow.write_webp", alpha=True, longest_side=16383),
    ".bmp": _ExportFormat("BMP", "pillow.write_bmp"),
    ".pgm": _ExportFormat("PGM", "raw.write_netpbm", ("uint8", "uint16"), (1,)),
    ".ppm": _ExportFormat("PPM", "raw.write_netpbm", ("uint8", "uint16"), (3,)),
    ".npy": _ExportFormat("NPY", "raw.write_npy", None, None, stacks=True),
}
EXPORT_SUFFIXES = tuple(_FORMATS)

_NOT_IN_NAMES = re.compile(r'[\x00-\x1f\x7f<>:"\\|?*]')
_DEVICE = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(?=\.|$)")
_MOST_NAME_BYTES = 200


def write_images(images: ImageSet, path: str | Path, *, progress: Progress = silent) -> None:
    """Write a file in the format that its suffix names, or a folder with a file an image.

    A path is a folder if it is one already, or if it has no image suffix and there are several
    images or no suffix at all. Nothing is changed unless all is written.
    """
    write_blocks(images, _blocks(images), path, progress=progress)


def write_blocks(
    like: ImageSet, blocks: Iterable[Array], path: str | Path, *, progress: Progress = silent
) -> None:
    """Write as `write_images` does, with pixels that arrive in blocks and are never held whole.

    `like` gives the shape and all else but the values and their type. The blocks come in order.
    Each is some whole images (m, h, w[, c]), or some rows (1, r, w[, c]) of one image.
    """
    path, first = Path(path), next(blocks := iter(blocks))
    rest = chain([first], blocks)
    if first.dtype != like.pixels.dtype:
        like = replace(like, pixels=np.broadcast_to(np.zeros((), first.dtype), like.pixels.shape))
    is_file = has_image_suffix(path.name) or (path.suffix and len(like.pixels) == 1)
    if path.is_dir() or not is_file:
        _write_folder(like, _counted(like, rest, progress), path)
        return
    chosen = _format_for(like, path.suffix)
    with atomic_write(path) as file:
        _write(chosen, file, like, rest, progress)
        progress(1)


def encode_image(images: ImageSet, suffix: str) -> bytes:
    """Return the content of the file that `write_images` would write under this suffix."""
    file, chosen = io.BytesIO(), _format_for(images, "." + suffix.lstrip("."))
    _write(chosen, file, images, _blocks(images), silent)
    return file.getvalue()


def strip_private(data: bytes, name: str = "The image") -> bytes:
    """Return an image file's content with the same pixels, but no location, author or date.

    A PNG or JPEG keeps its compressed pixels. Any other format is written again without loss.
    """
    images, kind = decode_image(data, name), format_name(data[:HEAD_BYTES])
    if kind in ("PNG", "JPEG"):
        return imported("png.strip_png" if kind == "PNG" else "jpeg.strip_jpeg")(data)
    if kind in ("NumPy", "PCAZ"):  # They have no place for such things.
        return data
    suffix = ".npy" if images.pixels.itemsize == 8 else _lossless_suffix("", images)
    return encode_image(images, suffix)


def _blocks(images: ImageSet) -> Iterable[Array]:
    """A photo in memory stays whole, since most formats would only join its rows again."""
    pixels = images.pixels
    is_photo = isinstance(pixels, np.ndarray) and len(pixels) == 1 and pixels[0, 0, 0].size <= 4
    return [pixels] if is_photo else blocks_of(pixels)


def _counted(like: ImageSet, blocks: Iterable[Array], progress: Progress) -> Iterator[Array]:
    """Yield the blocks, report them, and make sure that they fill the images."""
    done, rows = 0, len(like.pixels) * like.pixels.shape[1]
    for block in blocks:
        progress(done / rows)
        done += len(block) * block.shape[1]
        yield block
    if done != rows:
        raise ValueError(f"the blocks hold {done} rows instead of {rows}")
    progress(1)


def _whole_images(like: ImageSet, blocks: Iterable[Array]) -> Iterator[Array]:
    """Yield each image as (1, h, w[, c]), joining the blocks that hold only some of its rows."""
    pieces: list[Array] = []
    for block in blocks:
        pieces.append(block)
        if sum(piece.shape[1] for piece in pieces) >= like.pixels.shape[1]:
            whole, pieces = np.concatenate(pieces, axis=1) if pieces[1:] else block, []
            yield from whole.astype(whole.dtype.name, copy=False)[:, np.newaxis]


def _write(
    chosen: _ExportFormat,
    file: BinaryIO,
    like: ImageSet,
    blocks: Iterable[Array],
    progress: Progress,
) -> None:
    write = imported(chosen.writer)
    like = like if chosen.alpha else replace(like, alpha=None)
    if chosen.stacks:
        write(file, like, _counted(like, blocks, progress))
        return
    progress(0)
    (pixels,) = _whole_images(like, blocks)
    # These formats always show 0 as black.
    write(file, replace(like, pixels=~pixels if like.white_is_zero else pixels), progress)


def _format_for(images: ImageSet, suffix: str) -> _ExportFormat:
    if (chosen := _FORMATS.get(suffix.lower())) is None:
        raise InputError(f"Cannot write {suffix} files; use one of {', '.join(_FORMATS)}.")
    if obstacle := _obstacle(chosen, images):
        better = "TIFF (.tif)" if _obstacle(_PNG, images) else "PNG (.png) or TIFF (.tif)"
        folder = " or a folder" if len(images.pixels) > 1 else ""
        raise InputError(f"{chosen.title} cannot hold {obstacle}; use {better}{folder}.")
    return chosen


def _obstacle(chosen: _ExportFormat, images: ImageSet) -> str | None:
    """Return what the images have that the format cannot hold."""
    spec = ImageSpec.of(images.pixels)
    if len(images.pixels) > 1 and not chosen.stacks:
        return f"{len(images.pixels):,} images in one file"
    if chosen.dtypes and spec.dtype.name not in chosen.dtypes:
        return f"{depth_of(spec)} pixels"
    if chosen.channels and spec.channels not in chosen.channels:
        return f"{colour_of(spec)} images"
    if images.alpha is not None and not chosen.alpha and images.alpha.min() < opaque(spec.dtype):
        return "transparency"
    if max(spec.height, spec.width) > chosen.longest_side:
        return f"a side of over {chosen.longest_side:,} pixels"
    return None


def _write_folder(like: ImageSet, blocks: Iterable[Array], folder: Path) -> None:
    taken: dict[str, int] = {}
    stand_in = np.broadcast_to(np.zeros((), like.pixels.dtype), (1, *like.pixels.shape[1:]))
    single = replace(like, pixels=stand_in, names=(), hyperstack=None, frame_axis=None)
    names = [
        _unused(_safe_stem(name), _lossless_suffix(name, single), taken) for name in like.names
    ]
    refuse_overwriting_any((folder / name for name in names), like.files)

    with atomic_folder(folder) as draft:

        def write_one(item: tuple[int, Array], progress: Progress) -> None:
            index, pixels = item
            alpha = None if like.alpha is None else like.alpha[index : index + 1]
            path, image = draft / names[index], replace(single, alpha=alpha)
            with path.open("xb") as file:
                _write(_FORMATS[path.suffix.lower()], file, image, [pixels], progress)

        for subfolder in {name.rpartition("/")[0] for name in names}:
            (draft / subfolder).mkdir(parents=True, exist_ok=True)
        images = enumerate(_whole_images(like, blocks))
        while batch := list(islice(images, 2 * THREADS)):
            run_jobs(write_one, batch, silent, stand_in.nbytes > THREAD_WORTHY_BYTES)


def _lossless_suffix(name: str, image: ImageSet) -> str:
    """Return the name's own suffix if that format loses nothing, or else one that does not."""
    own = name[len(without_image_suffix(name)) :]
    chosen = _FORMATS.get(own.lower())
    if image.value_calibration or image.white_is_zero or image.no_data is not None:
        return own if chosen == _TIFF else ".tif"
    is_bare = not (image.profile or image.pixel_size) and image.alpha is None
    keeps_all = chosen in (_PNG, _TIFF) or (is_bare and chosen != _JPEG)
    if chosen and keeps_all and not _obstacle(chosen, image):
        return own
    return ".tif" if image.pixel_size or _obstacle(_PNG, image) else ".png"


def _safe_stem(name: str) -> str:
    """Return a relative path that stays inside its folder, and that any system accepts."""
    pieces = []
    for piece in _NOT_IN_NAMES.sub("_", without_image_suffix(name)).split("/"):
        short = piece.encode(errors="replace")[:_MOST_NAME_BYTES].decode(errors="ignore")
        if plain := short.strip(". "):
            pieces.append(f"_{plain}" if _DEVICE.match(plain) else plain)
    # A subfolder named like an image could take the name of one.
    folders = [f"{piece}_" if has_image_suffix(piece) else piece for piece in pieces[:-1]]
    return "/".join([*folders, pieces[-1]]) if pieces else "image"


def _unused(stem: str, suffix: str, taken: dict[str, int]) -> str:
    """Return a name that is not yet taken, even on a disk that ignores case."""
    name = stem + suffix
    while (key := unicodedata.normalize("NFC", name).casefold()) in taken:
        taken[key] += 1
        name = f"{stem} ({taken[key]}){suffix}"
    taken[key] = 1
    return name
