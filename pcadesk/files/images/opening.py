"""One input file: finding its reader, and putting whatever goes wrong into a sentence."""

import io
import os
import re
import struct
import traceback
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from pcadesk.core.errors import InputError, cause_of
from pcadesk.core.progress import Progress, nth_subprogress
from pcadesk.document.image_set import ImageSet
from pcadesk.files.images.axes import place_names
from pcadesk.files.images.formats import (
    HEAD_BYTES,
    SHARED_SUFFIXES,
    MalformedFile,
    NotAnImage,
    UnreadableFile,
    format_of,
    has_image_suffix,
    imported,
    without_image_suffix,
)
from pcadesk.files.images.lazy import SMALL_FILE_BYTES, Decoded, ImageSpec, LazyImages, ReadRequest
from pcadesk.files.limits import check_size

_READ_BYTES = os.O_RDONLY | getattr(os, "O_BINARY", 0)
_LIBRARIES = (
    *("tifffile", "imagecodecs", "PIL", "pillow_heif", "h5py", "mrcfile", "spectral"),
    "numpy.lib._format",
)


class ImageRun(NamedTuple):
    """A `LazyImages` without its decoder, which may hold much of the file."""

    images: int
    spec: ImageSpec
    header: ImageSet


class HeaderReader:
    """Reads the headers of one file after another.

    The frames of a series mostly differ in nothing but their pixels. Comparing a fingerprint
    with that of the last file is then many times faster than parsing them again.
    """

    def __init__(self, request: ReadRequest) -> None:
        self._options = request.axis, request.dataset, request.given
        self._last: tuple[LazyImages, object] | None = None

    def read(
        self, file: BinaryIO, name: str, path: Path | None, progress: Progress
    ) -> list[LazyImages]:
        """`file` must be at its start."""
        if (last := self._last) and _fingerprint(last[0], file) == last[1]:
            return [last[0]]
        found = _read_header(file, ReadRequest(name, path, *self._options, progress))
        if len(found) == 1 and not (found[0].header.notes or found[0].header.files):
            file.seek(0)
            self._last = found[0], _fingerprint(found[0], file)
        return found


def _fingerprint(images: LazyImages, file: BinaryIO) -> object:
    """Return what is equal to nothing else, if the images or this file have no fingerprint."""
    try:
        return images.fingerprint(file) if images.fingerprint else object()
    except (EOFError, MalformedFile):
        return object()


def _read_header(file: BinaryIO, request: ReadRequest) -> list[LazyImages]:
    name = request.name
    file.seek(0)
    head = file.read(HEAD_BYTES)
    file.seek(0)
    kind = format_of(head, name, request.path)
    if kind is None or kind.reader is None:
        is_named_image = has_image_suffix(name) and not name.lower().endswith(SHARED_SUFFIXES)
        if kind:
            advice = f"; {kind.advice}" if kind.advice else ""
            sentence = f"{name} is in {kind.name} format, which PCA Desk does not read{advice}."
        elif is_named_image:
            cause = "it does not begin like an image" if head else "it is empty"
            sentence = f"{name} is damaged: {cause}."
        else:
            sentence = f"{name} is not an image in a format that PCA Desk reads."
        raise (UnreadableFile if is_named_image else NotAnImage)(sentence)
    if not (found := imported(kind.reader)(file, request)):
        raise EOFError
    for images in found:
        check_size(name, images.spec.shape(images.count), images.spec.dtype, on_disk=True)
    return found


def open_pcaz(file: BinaryIO, request: ReadRequest) -> list[LazyImages]:
    from pcadesk.files.pcaz import decompress

    data = file.read()
    try:
        images = decompress(data, name=request.name, progress=request.progress)
    except InputError as error:
        raise UnreadableFile(str(error)) from error
    header = replace(images, pixels=np.empty(0), alpha=None, pcaz_bytes=len(data))
    spec, decoded = ImageSpec.of(images.pixels), (images.pixels, images.alpha)
    return [LazyImages(len(images.pixels), spec, lambda *_: decoded, header)]


def _damage_sentence(name: str, error: Exception) -> str:
    """Return what is wrong with a file. Raise if the file may not be to blame.

    Decoders fail on a damaged file with exceptions of many types, and in their own jargon.
    """
    if isinstance(error, UnreadableFile):
        return str(error)
    if isinstance(error, NotImplementedError):
        return f"{name} holds what PCA Desk cannot decode ({error})."
    if isinstance(error, OSError) and error.strerror:
        return f"Cannot read {name}: {cause_of(error)}."
    if not isinstance(error, EOFError | MalformedFile | struct.error) and not _is_decoders(error):
        cause = f"{type(error).__name__}: {' '.join(str(error).split())[:200]}"
        sentence = f"PCA Desk failed to read {name}, which may be its own fault ({cause})."
        raise InputError(sentence) from error
    if isinstance(error, EOFError) or re.search("(?i)truncated|stream too small", str(error)):
        return f"{name} is damaged: it is cut short."
    return f"{name} is damaged: its pixels cannot be decoded."


def _is_decoders(error: Exception) -> bool:
    """Say whether a library rejected the file, rather than we erred or called it wrongly."""
    if isinstance(error, TypeError | AttributeError | NameError | ImportError):
        return False
    frames = traceback.walk_tb(error.__traceback__)
    modules = [frame.f_globals.get("__name__", frame.f_code.co_filename) for frame, _ in frames]
    ours = max(at for at, module in enumerate(modules) if module.startswith("pcadesk."))
    return any(name.startswith(_LIBRARIES) for name in [type(error).__module__, *modules[ours:]])


@dataclass(slots=True)
class InputFile:
    """A file, or the content of one, and what is known of it so far."""

    path: Path | None
    name: str
    """Its path from the folder that everything has in common."""
    asked_for: bool = True
    """Whether the user named this very file, and not just a folder above it."""
    origin: str | bytes = ""
    """Its content, or its path as text, which is quicker to open."""
    runs: list[ImageRun] = field(default_factory=list)
    """What its headers promise. There are none if it is no image."""
    count: int = 0
    is_large: bool = False
    decoded: Decoded | None = None
    damage: str | None = None
    """Why it cannot be read. An exception would hold the whole set in a cycle, by its traceback."""
    refusal: str | None = None
    """Why it was passed over as no image."""

    def survey(self, headers: HeaderReader, most_bytes: float, progress: Progress) -> None:
        """Read the headers, and the pixels too if they are alike and within `most_bytes`."""
        try:
            with self.open() as file:
                found = self.read_headers(headers, file, progress)
                if len(found) == 1 and self.count * found[0].spec.nbytes <= most_bytes:
                    self.decoded = self.decode(found[0], file, progress)
        except Exception as error:
            if not self.asked_for and isinstance(error, NotAnImage):
                self.refusal = str(error)
            elif not self.record(error):
                raise

    def load(self, headers: HeaderReader, progress: Progress) -> Iterator[Decoded]:
        """Yield the pixels of each run, and keep none. Stop at any damage."""
        if decoded := self.decoded:
            self.decoded = None
            yield decoded
            return
        try:
            with self.open() as file:
                found = headers.read(file, self.name, self.path, progress)
                if [(each.count, each.spec) for each in found] != [run[:2] for run in self.runs]:
                    raise UnreadableFile(f"{self.name} changed while it was being read.")
                for at, images in enumerate(found):
                    yield self.decode(images, file, nth_subprogress(progress, at, len(found)))
        except Exception as error:
            if not self.record(error):
                raise

    def record(self, error: Exception) -> bool:
        """Keep an error as the file's damage, unless it is one that must never be skipped."""
        if isinstance(error, UnreadableFile) or not isinstance(error, InputError | MemoryError):
            self.damage = _damage_sentence(self.name, error)
        return self.damage is not None

    def open(self) -> BinaryIO:
        """Read a small file at once: each call to the system has to win the interpreter back."""
        if isinstance(self.origin, bytes):
            return io.BytesIO(self.origin)
        location = self.origin or str(self.path)
        if not self.is_large:
            descriptor = os.open(location, _READ_BYTES)
            try:
                start = os.read(descriptor, SMALL_FILE_BYTES)
                if len(start) < SMALL_FILE_BYTES and not os.read(descriptor, 1):
                    return io.BytesIO(start)
            finally:
                os.close(descriptor)
        self.is_large = True
        return open(location, "rb")  # noqa: PTH123

    def read_headers(
        self, headers: HeaderReader, file: BinaryIO, progress: Progress
    ) -> list[LazyImages]:
        found = headers.read(file, self.name, self.path, progress)
        for each in found:
            self.runs.append(ImageRun(each.count, each.spec, each.header))
            self.count += each.count
        return found

    def decode(self, images: LazyImages, file: BinaryIO, progress: Progress) -> Decoded:
        shape = images.spec.shape(images.count)
        if images.count > 1:
            check_size(self.name, shape, images.spec.dtype, on_disk=images.is_mapped)
        pixels, alpha = images.load(file, progress)
        if pixels.shape != shape or pixels.itemsize != images.spec.dtype.itemsize:
            raise MalformedFile
        return pixels, alpha

    def names(self, among_others: bool) -> list[str]:
        """Name each image by its label, and by its place or number if that is missing or shared."""
        if self.count == 1:
            return [self.name]
        stem, digits = without_image_suffix(self.name), len(str(self.count))
        folder = f"{stem}/" if among_others else ""
        labels = [label for run in self.runs for label in run.header.names or run.images * [""]]
        uses, stack = Counter(labels), self.runs[0].header.hyperstack
        numbers = [f"{number:0{digits}}" for number in range(1, self.count + 1)]
        if stack and len(self.runs) == 1 and len(stack.sizes.keys() & "TZC") > 1:
            places = place_names(stack, stack.samples)
            numbers = places if len(places) == self.count else numbers
        return [
            folder + label
            if label and uses[label] == 1
            else f"{folder + label if label else stem} {number}"
            for number, label in zip(numbers, labels, strict=True)
        ]
