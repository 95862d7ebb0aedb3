"""From paths to one set of images, or to one frame at a time.

All headers are read first. So a set that is mixed or too large is refused at once, and each file
is then decoded into its place in one array.
"""

import math
import threading
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache, partial
from itertools import product
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from pcadesk.core.arrays import Array
from pcadesk.core.errors import InputError
from pcadesk.core.layouts import is_cube
from pcadesk.core.progress import Progress, nth_subprogress, silent, subprogress
from pcadesk.core.quality import round_for
from pcadesk.document.image_set import FIGURE_HISTORY, ImageSet
from pcadesk.document.images import Crop
from pcadesk.files.atomic import file_version
from pcadesk.files.images.axes import AxisChoice
from pcadesk.files.images.blocks import contiguous, copy_into, is_mapped, run_jobs
from pcadesk.files.images.folders import Paths, as_paths, list_files, side_files
from pcadesk.files.images.formats import DamagedImage, UnreadableFile, looks_like_image
from pcadesk.files.images.lazy import (
    Decoded,
    ImageSpec,
    LazyImages,
    ReadRequest,
    image_header,
    opaque,
)
from pcadesk.files.images.matching import (
    MATCHES,
    colour_of,
    common_spec,
    commonest,
    depth_of,
    matched,
    matched_size,
)
from pcadesk.files.images.metadata import with_implied
from pcadesk.files.images.opening import HeaderReader, InputFile
from pcadesk.files.limits import check_size

_SMALL_BYTES = 1 << 16
"""Opening an image of this size takes longer than decoding it, so it is decoded at first sight."""
_EARLY_BYTES = 1 << 28
"""The most that is held twice for that reason."""
_MOST_NOTES = 5
_PROFILE_SPACES = {1: b"GRAY", 3: b"RGB "}
_MEANINGS = {
    "value_calibration": "calibration of values",
    "no_data": "no-data value",
    "white_is_zero": "choice of which end is white",
    "band_axis": "positions of bands",
}
_MIXED_STEP = "Processed by PCA Desk, each image in its own way."
_LUMA = (0.299, 0.587, 0.114)
_frame_lock = threading.Lock()


def read_images(
    paths: Paths,
    axis: AxisChoice = None,
    *,
    match: str | None = None,
    skip_damaged: bool = False,
    dataset: str | None = None,
    ignore: Paths = (),
    progress: Progress = silent,
) -> ImageSet:
    """Read one file, a folder with its subfolders, or a list of them.

    `axis` picks which axis of a many-axis file becomes the samples, and `dataset` which array of
    an HDF5 file is read. `match`, "resize" or "crop", brings mixed images to the commonest size;
    without it they raise `MixedImages`. A damaged file among others raises `DamagedImage`, unless
    `skip_damaged`. What `ignore` names is never read.
    """
    if match not in (None, *MATCHES):
        raise InputError(f'match must be "resize" or "crop", not {match!r}.')
    given = as_paths(paths)
    if not given:
        raise InputError("No image was given.")
    files = list_files(given, as_paths(ignore), progress)
    title = str(given[0]) if len(given) == 1 else "The selection"
    return _SetReader(files, title, axis, dataset, match, skip_damaged).read(progress)


def decode_image(data: bytes, name: str, axis: AxisChoice = None) -> ImageSet:
    """Read the content of an image file, such as one that was pasted."""
    return _SetReader([InputFile(None, name, origin=bytes(data))], name, axis).read(silent)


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
    reader = _SetReader(list_files(as_paths(paths), [], progress), "", joins_files=False)
    reader.survey(0, progress)
    return [
        Frame(file.path, position, name)
        for file in reader.files
        if file.path and (file.runs or file.damage)
        for position, name in enumerate([file.name] if file.damage else file.names(False))
    ]


def read_frame(path: Path, position: int = 0, progress: Progress = silent) -> ImageSet:
    """Read one image of a file, and no more of the file than its format demands."""
    source = list_files([path], [], progress)[0]
    path, name = source.path or path, source.name
    try:
        with _frame_lock, path.open("rb") as file:
            frames = _frames_of(path, name, file_version(path))
            if not 0 <= position < len(frames):
                raise InputError(f"{name} has no image {position + 1:,}.")
            images, index, title = frames[position]
            assert images.load_one
            decoded = images.load_one(file, index, progress)
    except MemoryError:
        raise InputError(f"There is not enough memory to open {name}.") from None
    except Exception as error:
        if not source.record(error):
            raise
        raise UnreadableFile(source.damage) from error
    header = replace(images.header, hyperstack=None, frame_axis=None, pcaz_bytes=None)
    return _finished(replace(header, names=(title,), files=(path,)), decoded, progress)


@lru_cache(1)
def _frames_of(path: Path, name: str, version: object) -> list[tuple[LazyImages, int, str]]:
    """Keep the last file's headers, and its pixels if they can only be decoded all at once."""

    def one_of(decoded: Decoded, file: BinaryIO, at: int, progress: Progress) -> Any:
        return tuple(None if each is None else each[at : at + 1].copy() for each in decoded)

    source, frames = InputFile(path, name), list[tuple[LazyImages, int]]()
    with source.open() as file:
        for run in source.read_headers(HeaderReader(ReadRequest(name)), file, silent):
            load_one = run.load_one or partial(one_of, source.decode(run, file, silent))
            frames += product([replace(run, load_one=load_one)], range(run.count))
    return [(*frame, title) for frame, title in zip(frames, source.names(False), strict=True)]


def read_for_projection(
    path: Path, basis: ImageSet, crop: Crop | None, progress: Progress
) -> tuple[ImageSet, str]:
    """Return a file's images in the size and colours of a set, and a sentence on any change."""
    images = read_images(path, progress=progress)
    if images.pixels.shape[1:] != basis.pixels.shape[1:] and basis.axes == images.axes != ():
        images = read_images(path, basis.axis, progress=progress)  # Arranged as the set is.
    own, wanted = ImageSpec.of(images.pixels), ImageSpec.of(basis.pixels)
    if own.dtype != wanted.dtype and not own.dtype.kind == wanted.dtype.kind == "f":
        raise InputError(f"{path.name} is {depth_of(own)}, while the set is {depth_of(wanted)}.")
    changes = []
    if own.channels != wanted.channels:
        if {own.channels, wanted.channels} != {1, 3}:
            raise InputError(f"{path.name} is {colour_of(own)}, the set {colour_of(wanted)}.")
        changes.append(f"made {colour_of(wanted)}")
    pixels = images.pixels
    if own.channels > wanted.channels:
        pixels = round_for(pixels @ _LUMA, own.dtype).astype(own.dtype)
    if own[:2] != wanted[:2]:
        changes.append(f"resized to {wanted.width} × {wanted.height}")
    pixels, alpha = matched((pixels, images.alpha), wanted._replace(dtype=own.dtype), "resize")
    if changes:
        images = replace(images, pixels=pixels, alpha=alpha, profile=None, pixel_size=None)
    sentence = f"{path.name} was {' and '.join(changes)} to match the set." if changes else ""
    return crop.of(images) if crop else images, sentence


def _finished(header: ImageSet, decoded: Decoded, progress: Progress) -> ImageSet:
    pixels, alpha = decoded
    # A cube that is stored band by band stays so: turning it takes longer than decomposing it.
    is_by_band = is_cube(pixels.shape) and np.moveaxis(pixels, 3, 1).flags.c_contiguous
    if not (is_mapped(pixels) or (is_by_band and alpha is None and pixels.flags.writeable)):
        alpha = None if alpha is None else contiguous(alpha, subprogress(progress, 0, 0.25))
        pixels = contiguous(pixels, subprogress(progress, 0.25, 1))
    # Some programs leave the profile of a colour photo on its grey copy.
    profile, space = header.profile, _PROFILE_SPACES.get(ImageSpec.of(pixels).channels)
    profile = profile if profile and profile[16:20] == space else None
    stack = header.hyperstack and replace(header.hyperstack, names=header.names)
    return with_implied(
        replace(header, pixels=pixels, alpha=alpha, profile=profile, hyperstack=stack)
    )


@dataclass
class _SetReader:
    files: list[InputFile]
    title: str
    axis: AxisChoice = None
    dataset: str | None = None
    match: str | None = None
    skip_damaged: bool = False
    joins_files: bool = True
    """Whether the files of one acquisition are read as one."""
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        paths = [file.path for file in self.files if file.path and self.joins_files]
        given = cache(lambda: frozenset(paths))
        self.headers = HeaderReader(ReadRequest("", None, self.axis, self.dataset, given))

    def read(self, progress: Progress) -> ImageSet:
        early = min(_SMALL_BYTES, _EARLY_BYTES / max(1, len(self.files)))
        split, early = (0.9, math.inf) if len(self.files) == 1 else (0.3, early)
        try:
            self.survey(early, subprogress(progress, 0, split))
            images = self._join(subprogress(progress, split, 1))
        except MemoryError:
            raise InputError(f"There is not enough memory to open {self.title}.") from None
        progress(1)
        return images

    def survey(self, most_bytes: float, progress: Progress) -> None:
        """Read the headers, and keep the files that hold samples or are damaged."""
        joined: set[Path] = set()
        sides, count = side_files([file.name for file in self.files]), len(self.files)
        for index, file in enumerate(self.files):
            progress(index / count)
            if (file.asked_for or file.name not in sides) and not (joined and file.path in joined):
                file.survey(self.headers, most_bytes, nth_subprogress(progress, index, count))
                for run in file.runs:
                    joined.update(run.header.files)
        files = [file for file in self.files if not (joined and file.path in joined)]
        left_out = [file for file in files if file.name in sides and not file.asked_for]
        # The samples are the least processed images. Any with a longer history are our results.
        histories = {file.runs[0].header.history for file in files if file.runs}
        steps = {each: math.inf if each == FIGURE_HISTORY else len(each) for each in histories}
        if len(set(steps.values())) > 1:
            least, found = min(steps.values()), (f for f in files if f.runs and not f.asked_for)
            left_out += [file for file in found if steps[file.runs[0].header.history] > least]
        if left_out:
            more = f" and {len(left_out) - 1:,} more" if left_out[1:] else ""
            self.notes.append(f"Left out as results or side files: {left_out[0].name}{more}.")
            dropped = set(map(id, left_out))
            files = [file for file in files if id(file) not in dropped]
        self.files = files

    def _sound_files(self) -> list[InputFile]:
        """Return the files that hold images, or raise if those are not to be opened alone."""
        sound = [file for file in self.files if file.runs and not file.damage]
        damages = [file.damage for file in self.files if file.damage]
        if not sound and damages:
            raise UnreadableFile(damages[0])
        if not sound:
            refused = (file for file in self.files if file.path and looks_like_image(file.path))
            reason = next((file.refusal for file in refused), None)
            raise InputError(reason or f"{self.title} holds no images.")
        if damages and not self.skip_damaged:
            more = f" (and {len(damages) - 1:,} more cannot be read)" if damages[1:] else ""
            raise DamagedImage(f"{damages[0].removesuffix('.')}{more}.")
        return sound

    def _join(self, progress: Progress) -> ImageSet:
        files = self._sound_files()
        if len(files) == len(files[0].runs) == 1:
            loaded = list(files[0].load(self.headers, subprogress(progress, 0, 0.5)))
            self._sound_files()
            (_, spec, header), decoded = files[0].runs[0], loaded.pop()
        else:
            spec = self._common_spec(files)
            decoded = self._decode_all(files, spec, subprogress(progress, 0, 0.9))
            files = self._sound_files()
            header = self._common_header(files, spec)
        runs = [run for file in files for run in file.runs]
        notes = list(dict.fromkeys(note for run in runs for note in run.header.notes))
        if len(notes) > _MOST_NOTES:
            notes[_MOST_NOTES:] = [f"There are {len(notes) - _MOST_NOTES:,} more such notes."]
        read = [file.path for file in self.files if file.path and (file.runs or file.damage)]
        header = replace(
            header,
            names=tuple([name for file in files for name in file.names(len(files) > 1)]),
            files=(*read, *dict.fromkeys(path for run in runs for path in run.header.files)),
            skipped=tuple(file.damage for file in self.files if file.damage),
            notes=(*self.notes, *notes),
        )
        return _finished(header, decoded, subprogress(progress, 0.9, 1))

    def _common_spec(self, files: list[InputFile]) -> ImageSpec:
        if len({run.spec for file in files for run in file.runs}) == 1:
            return files[0].runs[0].spec
        members = [
            (f"part {at} of {file.name}" if file.runs[1:] else file.name, run.images, run.spec)
            for file in files
            for at, run in enumerate(file.runs, 1)
        ]
        return common_spec(members, self.match)

    def _decode_all(self, files: list[InputFile], spec: ImageSpec, progress: Progress) -> Decoded:
        """Decode each file into its place in one array, and close the gaps of damaged ones."""
        *starts, count = np.cumsum([0, *(file.count for file in files)]).tolist()
        check_size(self.title, spec.shape(count), spec.dtype)
        early = [file.decoded for file in files if file.decoded and file.runs[0].spec == spec]
        if len(early) == len(files) and all(alpha is None for _, alpha in early):
            return np.concatenate([own for own, _ in early]), None
        pixels, lock = np.empty(spec.shape(count), spec.dtype), threading.Lock()
        alphas: list[Array] = []  # The first image that has alpha makes room for that of all.

        def place(item: tuple[int, InputFile], progress: Progress) -> None:
            start, file = item
            for run, decoded in zip(file.runs, file.load(self.headers, progress), strict=False):
                own, alpha = decoded if run.spec == spec else matched(decoded, spec, self.match)
                copy_into(pixels[start : start + run.images], own, silent)
                if alpha is not None:
                    with lock:
                        if not alphas:
                            alphas.append(np.full(pixels.shape[:3], opaque(spec.dtype), spec.dtype))
                    copy_into(alphas[0][start : start + run.images], alpha, silent)
                start += run.images
            if file.damage and not self.skip_damaged:
                self._sound_files()

        places = list(zip(starts, files, strict=True))
        run_jobs(place, places, progress, threads=not all(file.decoded for file in files))
        count = 0
        for start, file in places:
            if not file.damage:
                for array in (pixels, *alphas) if start > count else ():
                    array[count : count + file.count] = array[start : start + file.count]
                count += file.count
        return pixels[:count], alphas[0][:count] if alphas else None

    def _common_header(self, files: list[InputFile], spec: ImageSpec) -> ImageSet:
        """Return the commonest of what the files say, and a scale only if they all agree."""
        runs = Counter(run for file in files for run in file.runs)
        votes = {run: run.images * runs[run] * (run.spec.channels == spec.channels) for run in runs}
        members: dict[str, Any] = {}
        for key in ("profile", *_MEANINGS):
            members[key] = commonest((getattr(run.header, key), votes[run]) for run in runs)[0]
            if key in _MEANINGS and any(getattr(run.header, key) != members[key] for run in runs):
                words = _MEANINGS[key]
                self.notes.append(f"The files differ in their {words}, so the commonest was taken.")
        steps = zip(*(run.header.history for run in runs), strict=False)
        history = tuple(step[0] if len(set(step)) == 1 else _MIXED_STEP for step in steps)
        size, *others = (matched_size(run.header, run.spec, spec, self.match) for run in runs)
        if all(math.isclose(other.y / other.x, size.y / size.x, rel_tol=1e-5) for other in others):
            members["pixel_aspect"] = size.y / size.x
            if all(o.unit == size.unit and math.isclose(o.x, size.x, rel_tol=1e-5) for o in others):
                members["pixel_size"] = size if size.unit else None
        first = next((run.header for run in runs if run.header.axes), files[0].runs[0].header)
        members |= {key: getattr(first, key) for key in ("axes", "axis", "datasets", "dataset")}
        return image_header(history=history, **members)
