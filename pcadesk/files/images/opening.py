"""One file: finding its reader, and putting whatever goes wrong into a sentence."""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import BinaryIO

from pcadesk.core.errors import InputError, cause_of
from pcadesk.core.progress import Progress
from pcadesk.files.images.errors import NotAnImage, UnreadableFile
from pcadesk.files.images.formats import HEAD_BYTES, RAW_SUFFIXES, format_of, has_image_suffix
from pcadesk.files.images.stored import Axis, ImageSpec, Request, Stored
from pcadesk.files.limits import check_size

_READ_BY_PILLOW = ("avif", "bmp", "gif", "webp")
_MOST_HEADER_BYTES = 1 << 15


class Scanner:
    """Reads the headers of one file after another.

    The frames of a series mostly differ in nothing but their samples. Comparing the other bytes
    with those of the last file is then many times faster than parsing them again.
    """

    def __init__(self, axis: Axis) -> None:
        self._axis = axis
        self._last: tuple[Stored, slice, tuple[bytes, bytes]] | None = None

    def scan(self, file: BinaryIO, name: str, progress: Progress) -> list[Stored]:
        """Return what a file holds, within the limits."""
        if self._last:
            run, place, around = self._last
            if _around(file, place) == around:
                return [run]
        runs = _scan(file, Request(name, self._axis), progress)
        if len(runs) == 1 and (own := runs[0].place) and own.start < _MOST_HEADER_BYTES:
            around = _around(file, own)
            if len(around[1]) < _MOST_HEADER_BYTES:
                self._last = runs[0], own, around
        return runs


def _around(file: BinaryIO, place: slice) -> tuple[bytes, bytes]:
    file.seek(0)
    before = file.read(place.start)
    if place.stop is None:
        return before, b""
    file.seek(place.stop)
    return before, file.read(_MOST_HEADER_BYTES)


def _scan(file: BinaryIO, request: Request, progress: Progress) -> list[Stored]:
    name = request.name
    file.seek(0)
    head = file.read(HEAD_BYTES)
    file.seek(0)
    kind = format_of(head)
    if kind is None:
        if not has_image_suffix(name):
            raise NotAnImage(f"{name} is not an image in a format that PCA Desk reads.")
        cause = "it does not begin like an image" if head else "it is empty"
        raise UnreadableFile(f"{name} is damaged: {cause}.")
    if kind == "tiff" and name.lower().endswith(RAW_SUFFIXES):
        raise NotAnImage(f"{name} is a camera raw file, so export it as TIFF or JPEG first.")
    runs = [_decompressed(file, name, progress)] if kind == "pcaz" else _reader(kind)(file, request)
    if not runs:
        raise EOFError
    for run in runs:
        check_size(name, run.form.shape(run.images), run.form.dtype)
    return runs


@cache
def _reader(kind: str) -> Callable[[BinaryIO, Request], list[Stored]]:
    """Import a format's libraries only when a file needs them."""
    if kind in _READ_BY_PILLOW:
        scan_as = import_module(f"{__package__}.pillow").scan_as
        return lambda file, request: scan_as(kind.upper(), file)
    return import_module(f"{__package__}.{kind}").scan


def _decompressed(file: BinaryIO, name: str, progress: Progress) -> Stored:
    from pcadesk.files.pcaz import decompress

    try:
        images = decompress(file.read(), name=name, progress=progress)
    except InputError as error:
        raise UnreadableFile(str(error)) from error
    return Stored(len(images.pixels), ImageSpec.of(images.pixels), lambda file, progress: images)


def explained(name: str, error: Exception) -> str | None:
    """Return a sentence on the damage, or None for an error that is no damage and is never skipped.

    Decoders fail on a damaged file with exceptions of every type, and in their own jargon.
    """
    if isinstance(error, UnreadableFile):
        return str(error)
    if isinstance(error, InputError | MemoryError):
        return None
    if isinstance(error, NotImplementedError):
        return f"{name} holds what PCA Desk cannot decode ({error})."
    if isinstance(error, OSError) and error.strerror:
        return f"Cannot read {name}: {cause_of(error)}."
    if isinstance(error, EOFError) or "truncated" in str(error).lower():
        return f"{name} is damaged: it is cut short."
    return f"{name} is damaged: its pixels cannot be decoded."
