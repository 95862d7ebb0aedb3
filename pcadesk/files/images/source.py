"""One input while a set is being read."""

import io
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO, TypeAlias

from pcadesk.core.progress import Progress, nth_subprogress
from pcadesk.document.image_set import Hyperstack, ImageSet
from pcadesk.files.images.errors import NotAnImage, UnreadableFile
from pcadesk.files.images.formats import without_image_suffix
from pcadesk.files.images.hyperstack import places
from pcadesk.files.images.matching import Member
from pcadesk.files.images.opening import Scanner, explained
from pcadesk.files.images.stored import ImageSpec, Stored

_Parts: TypeAlias = tuple[tuple[int, ImageSpec], ...]
"""The count and form of each run of like images."""

_READ_BYTES = os.O_RDONLY | getattr(os, "O_BINARY", 0)
_WHOLE_BYTES = 1 << 15
_PROFILE_SPACES = {1: b"GRAY", 3: b"RGB "}


@dataclass(slots=True)
class Source:
    """A file, or the content of one, and what is known of it so far."""

    origin: Path | bytes
    name: str
    asked_for: bool = True
    """Whether the user named this very file, and not just a folder above it."""
    parts: _Parts = ()
    """What its headers promise. There are none if it is no image."""
    count: int = 0
    start: int = 0
    """The position of its first image in the set."""
    hyperstack: Hyperstack | None = None
    decoded: ImageSet | None = None
    damage: str | None = None
    """Why it cannot be read. An exception would hold the whole set in a cycle, by its traceback."""

    def survey(self, scanner: Scanner, most_bytes: float, progress: Progress) -> None:
        """Read the headers, and the pixels too if they are of one form and within `most_bytes`."""
        try:
            with self._open() as file:
                runs = scanner.scan(file, self.name, progress)
                self.parts, self.count = _shared(_parts(runs))
                self.hyperstack = runs[0].hyperstack if len(runs) == 1 else None
                if len(runs) == 1 and self.count * runs[0].form.nbytes <= most_bytes:
                    self.decoded = _load(runs[0], file, progress)
        except Exception as error:
            if self.asked_for or not isinstance(error, NotAnImage):
                self.damage = explained(self.name, error)
                if not self.damage:
                    raise

    def images(self, scanner: Scanner, progress: Progress) -> Iterator[ImageSet]:
        """Yield the images of each part, and keep none. Stop at any damage."""
        if images := self.decoded:
            self.decoded = None
            yield images
            return
        try:
            with self._open() as file:
                runs = scanner.scan(file, self.name, progress)
                if _parts(runs) != self.parts:
                    raise UnreadableFile(f"{self.name} changed while it was being read.")
                for at, run in enumerate(runs):
                    yield _load(run, file, nth_subprogress(progress, at, len(runs)))
        except Exception as error:
            self.damage = explained(self.name, error)
            if not self.damage:
                raise

    def names(self, labels: Sequence[str], among_others: bool) -> list[str]:
        """Name each image by its label, and by its place or number where that is missing or shared.

        `labels` are those of the whole set, if it has any.
        """
        if self.count == 1:
            return [self.name]
        stem, digits = without_image_suffix(self.name), len(str(self.count))
        folder = f"{stem}/" if among_others else ""
        labels = labels[self.start : self.start + self.count] or self.count * [""]
        uses, stack = Counter(labels), self.hyperstack
        if stack and len(stack.sizes.keys() & "TZC") > 1:
            numbers = places(stack, stack.samples)
        else:
            numbers = [f"{number:0{digits}}" for number in range(1, self.count + 1)]
        return [
            folder + label
            if label and uses[label] == 1
            else f"{folder + label if label else stem} {number}"
            for number, label in zip(numbers, labels, strict=True)
        ]

    def members(self) -> Iterator[Member]:
        for number, (count, form) in enumerate(self.parts, 1):
            yield Member(
                f"part {number} of {self.name}" if self.parts[1:] else self.name, count, form
            )

    def _open(self) -> BinaryIO:
        if isinstance(self.origin, bytes):
            return io.BytesIO(self.origin)
        # A small file is read at once: each call to the system has to win the interpreter back.
        descriptor = os.open(self.origin, _READ_BYTES)
        try:
            start = os.read(descriptor, _WHOLE_BYTES)
            is_whole = len(start) < _WHOLE_BYTES and not os.read(descriptor, 1)
        finally:
            os.close(descriptor)
        return io.BytesIO(start) if is_whole else self.origin.open("rb")


def _parts(runs: list[Stored]) -> _Parts:
    return tuple([(run.images, run.form) for run in runs])


@lru_cache(16)
def _shared(parts: _Parts) -> tuple[_Parts, int]:
    """Return one copy for all like files, which keeps garbage collections short, and the count."""
    return parts, sum(count for count, _ in parts)


def _load(run: Stored, file: BinaryIO, progress: Progress) -> ImageSet:
    images = run.load(file, progress)
    if images.pixels.shape != run.form.shape(run.images) or images.pixels.dtype != run.form.dtype:
        raise ValueError("the pixels are not as the header says")
    # Some programs leave the profile of a colour photo on its grey copy.
    if images.profile and images.profile[16:20] != _PROFILE_SPACES.get(run.form.channels):
        return replace(images, profile=None)
    return images
