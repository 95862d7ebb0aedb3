"""From a set of images to a file, a stack or a folder."""

import io
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from pcadesk.core.arrays import Array
from pcadesk.core.errors import InputError
from pcadesk.core.progress import Progress, silent
from pcadesk.document.image_set import ImageSet
from pcadesk.files.atomic import atomic_folder, atomic_write, refuse_overwriting_any
from pcadesk.files.images.formats import has_image_suffix, without_image_suffix
from pcadesk.files.images.matching import colour_of, depth_of
from pcadesk.files.images.parallel import THREAD_WORTHY_BYTES, map_jobs
from pcadesk.files.images.stored import ImageSpec, opaque


class _Format(NamedTuple):
    """What a format can hold. None means anything."""

    title: str
    module: str
    dtypes: tuple[str, ...] | None = ("uint8",)
    channels: tuple[int, ...] | None = (1, 3)
    alpha: bool = False
    stacks: bool = False
    longest_side: int = 2**31 - 1
    function: str = "write"


_PNG = _Format("PNG", "png", ("uint8", "uint16"), alpha=True, longest_side=1_000_000)
_TIFF = _Format("TIFF", "tiff_writing", None, None, alpha=True, stacks=True)
_JPEG = _Format("JPEG", "jpeg", longest_side=65500)
_FORMATS = {
    ".png": _PNG,
    ".tif": _TIFF,
    ".tiff": _TIFF,
    ".jpg": _JPEG,
    ".jpeg": _JPEG,
    ".webp": _Format("WebP", "pillow", function="write_webp", alpha=True, longest_side=16383),
    ".bmp": _Format("BMP", "pillow", function="write_bmp"),
    ".pgm": _Format("PGM", "netpbm", ("uint8", "uint16"), (1,)),
    ".ppm": _Format("PPM", "netpbm", ("uint8", "uint16"), (3,)),
    ".npy": _Format("NPY", "npy", None, None, stacks=True),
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
    path = Path(path)
    is_file = has_image_suffix(path.name) or (path.suffix and len(images.pixels) == 1)
    if path.is_dir() or not is_file:
        _write_folder(images, path, progress)
        return
    chosen = _format_for(images, path.suffix)
    with atomic_write(path) as file:
        _write(chosen, file, images, progress)
        progress(1)


def write_blocks(
    like: ImageSet, blocks: Iterable[Array], path: str | Path, *, progress: Progress = silent
) -> None:
    """Write as `write_images` does, with pixels that arrive in blocks and are never held whole.

    `like` gives the shape and all else but the values and their type. The blocks come in order.
    Each is some whole images (m, h, w[, c]), or some rows (1, r, w[, c]) of one image.
    """
    pixels = np.concatenate([block.ravel() for block in blocks]).reshape(like.pixels.shape)
    write_images(replace(like, pixels=pixels), path, progress=progress)


def encode_image(images: ImageSet, suffix: str) -> bytes:
    """Return the content of the file that `write_images` would write under this suffix."""
    file = io.BytesIO()
    _write(_format_for(images, "." + suffix.lstrip(".")), file, images, silent)
    return file.getvalue()


def _write(chosen: _Format, file: BinaryIO, images: ImageSet, progress: Progress) -> None:
    progress(0)
    if not chosen.alpha:
        images = replace(images, alpha=None)
    writer = import_module(f"{__package__}.{chosen.module}")
    getattr(writer, chosen.function)(file, images, progress)


def _format_for(images: ImageSet, suffix: str) -> _Format:
    if (chosen := _FORMATS.get(suffix.lower())) is None:
        raise InputError(f"Cannot write {suffix} files; use one of {', '.join(_FORMATS)}.")
    if obstacle := _obstacle(chosen, images):
        better = "TIFF (.tif)" if _obstacle(_PNG, images) else "PNG (.png) or TIFF (.tif)"
        folder = " or a folder" if len(images.pixels) > 1 else ""
        raise InputError(f"{chosen.title} cannot hold {obstacle}; use {better}{folder}.")
    return chosen


def _obstacle(chosen: _Format, images: ImageSet) -> str | None:
    """Return what the images have that the format cannot hold."""
    form = ImageSpec.of(images.pixels)
    if len(images.pixels) > 1 and not chosen.stacks:
        return f"{len(images.pixels):,} images in one file"
    if chosen.dtypes and form.dtype.name not in chosen.dtypes:
        return f"{depth_of(form)} pixels"
    if chosen.channels and form.channels not in chosen.channels:
        return f"{colour_of(form)} images"
    if images.alpha is not None and not chosen.alpha and images.alpha.min() < opaque(form.dtype):
        return "transparency"
    if max(form.height, form.width) > chosen.longest_side:
        return f"a side of over {chosen.longest_side:,} pixels"
    return None


def _write_folder(images: ImageSet, folder: Path, progress: Progress) -> None:
    taken: dict[str, int] = {}
    names = []
    for index, name in enumerate(images.names):
        progress(0)
        names.append(_unused(_safe_stem(name), _exact_suffix(name, _single(images, index)), taken))
    refuse_overwriting_any((folder / name for name in names), images.files)

    with atomic_folder(folder) as draft:

        def write_one(index: int, progress: Progress) -> None:
            path = draft / names[index]
            with path.open("xb") as file:
                _write(_FORMATS[path.suffix.lower()], file, _single(images, index), progress)

        for subfolder in {name.rpartition("/")[0] for name in names}:
            (draft / subfolder).mkdir(parents=True, exist_ok=True)
        threads = images.pixels[0].nbytes > THREAD_WORTHY_BYTES
        map_jobs(write_one, range(len(names)), progress, threads)
        progress(1)


def _single(images: ImageSet, index: int) -> ImageSet:
    one = slice(index, index + 1)
    alpha = None if images.alpha is None else images.alpha[one]
    return replace(images, pixels=images.pixels[one], names=images.names[one], alpha=alpha)


def _exact_suffix(name: str, image: ImageSet) -> str:
    """Return the name's own suffix if that format loses nothing, or else one that does not."""
    own = name[len(without_image_suffix(name)) :]
    chosen = _FORMATS.get(own.lower())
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
