"""From paths to one set of images.

All headers are read first. So a set that is mixed or too large is refused at once, and each file
is then decoded into its place in one array.
"""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from pcadesk.core.errors import InputError
from pcadesk.core.progress import Progress, silent, subprogress
from pcadesk.document.image_set import ImageSet, subset
from pcadesk.files.images.copying import contiguous
from pcadesk.files.images.errors import DamagedImage, UnreadableFile
from pcadesk.files.images.folders import Paths, as_paths, list_files
from pcadesk.files.images.joining import Joiner
from pcadesk.files.images.matching import MATCHES, common_form, matched
from pcadesk.files.images.opening import Scanner
from pcadesk.files.images.parallel import map_jobs
from pcadesk.files.images.source import Source
from pcadesk.files.images.stored import Axis
from pcadesk.files.limits import check_size

_SMALL_BYTES = 1 << 16
"""Opening an image of this size takes longer than decoding it, so it is decoded at first sight."""
_EARLY_BYTES = 1 << 28
"""The most that is held twice for that reason."""


def read_images(
    paths: Paths,
    axis: Axis = None,
    *,
    match: str | None = None,
    skip_damaged: bool = False,
    dataset: str | None = None,
    ignore: Paths = (),
    progress: Progress = silent,
) -> ImageSet:
    """Read one file, a folder with its subfolders, or a list of them.

    `axis` picks which axis of a many-axis file becomes the samples. `match`, "resize" or "crop",
    brings mixed images to the commonest size; without it they raise `MixedImages`. A damaged file
    among others raises `DamagedImage`, unless `skip_damaged`. What `ignore` names is never read.
    """
    if match not in (None, *MATCHES):
        raise InputError(f'match must be "resize" or "crop", not {match!r}.')
    given = as_paths(paths)
    if not given:
        raise InputError("No image was given.")
    sources = [Source(*file) for file in list_files(given, as_paths(ignore), progress)]
    title = str(given[0]) if len(given) == 1 else "The selection"
    return _Reading(sources, title, Scanner(axis), match, skip_damaged).run(progress)


def decode_image(data: bytes, name: str, axis: Axis = None) -> ImageSet:
    """Read the content of an image file, such as one that was pasted."""
    return _Reading([Source(bytes(data), name)], name, Scanner(axis)).run(silent)


class Frame(NamedTuple):
    """One image of a file."""

    path: Path
    position: int
    """Among the images of that file, from 0."""
    name: str


def list_frames(paths: Paths, progress: Progress = silent) -> list[Frame]:
    """Return the images in these files and folders, which may differ in size, from their headers.

    A damaged file counts as one image, so that `read_frame` reports it.
    """
    frames = []
    for file in list_files(as_paths(paths), [], progress):
        source = Source(*file)
        source.survey(Scanner(None), 0, progress)
        names = [source.name] if source.damage else source.names((), among_others=False)
        frames += [Frame(file.path, position, name) for position, name in enumerate(names)]
    return frames


def read_frame(path: Path, position: int = 0, progress: Progress = silent) -> ImageSet:
    """Read one image of a file."""
    return subset(read_images(path, progress=progress), [position])


@dataclass
class _Reading:
    sources: list[Source]
    title: str
    scanner: Scanner
    match: str | None = None
    skip_damaged: bool = False

    def run(self, progress: Progress) -> ImageSet:
        try:
            images = self._read(progress)
        except MemoryError:
            raise InputError(f"There is not enough memory to open {self.title}.") from None
        progress(1)
        read = [source.origin for source in self.sources if source.parts or source.damage]
        sound = self._sound_sources()
        stack = sound[0].hyperstack if len(sound) == 1 else None
        return replace(
            images,
            hyperstack=replace(stack, names=images.names) if stack else None,
            files=tuple(origin for origin in read if isinstance(origin, Path)),
            skipped=tuple(source.damage for source in self.sources if source.damage),
        )

    def _read(self, progress: Progress) -> ImageSet:
        if len(self.sources) == 1:
            split, early = 0.9, math.inf
        else:
            split, early = 0.3, min(_SMALL_BYTES, _EARLY_BYTES / max(1, len(self.sources)))
        share = split / max(1, len(self.sources))
        for index, source in enumerate(self.sources):
            progress(index * share)
            source.survey(
                self.scanner, early, subprogress(progress, index * share, (index + 1) * share)
            )
        sound = self._sound_sources()
        rest = subprogress(progress, split, 1)
        images = sound[0].decoded
        if len(sound) > 1 or images is None:
            return self._join(sound, rest)
        return replace(
            images,
            names=tuple(sound[0].names(images.names, among_others=False)),
            alpha=None
            if images.alpha is None
            else contiguous(images.alpha, subprogress(rest, 0, 0.25)),
            pixels=contiguous(images.pixels, subprogress(rest, 0.25, 1)),
        )

    def _sound_sources(self) -> list[Source]:
        """Return the sources that hold images, or raise if those are not to be opened alone."""
        sound = [source for source in self.sources if source.parts and not source.damage]
        damages = [source.damage for source in self.sources if source.damage]
        if not sound:
            raise (
                UnreadableFile(damages[0])
                if damages
                else InputError(f"{self.title} holds no images.")
            )
        if damages and not self.skip_damaged:
            more = f" (and {len(damages) - 1:,} more cannot be read)" if damages[1:] else ""
            raise DamagedImage(f"{damages[0].removesuffix('.')}{more}.")
        return sound

    def _join(self, sources: list[Source], progress: Progress) -> ImageSet:
        # Only a mixed set needs the name of every file.
        is_plain = len({form for source in sources for _, form in source.parts}) == 1
        members = [
            each for source in sources[: 1 if is_plain else None] for each in source.members()
        ]
        form, count = common_form(members, self.match), 0
        for source in sources:
            source.start, count = count, count + source.count
        check_size(self.title, form.shape(count), form.dtype)
        joiner = Joiner(count, form)

        def place(source: Source, progress: Progress) -> None:
            start = source.start
            for images in source.images(self.scanner, progress):
                joiner.put(start, images if is_plain else matched(images, form, self.match))
                start += len(images.pixels)
            if source.damage and not self.skip_damaged:
                self._sound_sources()

        map_jobs(place, sources, progress, threads=not all(source.decoded for source in sources))
        kept = self._sound_sources()
        names = [name for source in kept for name in source.names(joiner.labels, len(kept) > 1)]
        images = joiner.joined((source.start, source.count) for source in kept)
        return replace(images, names=tuple(names))
