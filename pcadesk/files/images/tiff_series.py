"""Which pages of a TIFF file are data, and how they lie in time, depth and channels.

tifffile's series are used where they are right. But tifffile makes the best of a damaged file by
dropping pages or filling them with zeros, follows links to any other file, and misreads some
instruments' files, so those cases are dealt with here.
"""

import io
import json
import logging
import math
import operator
import re
import struct
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias
from xml.etree import ElementTree

import numpy as np
from tifffile import TiffFile, TiffFrame, TiffPage

from pcadesk.files.images.formats import MalformedFile
from pcadesk.files.images.lazy import ReadRequest, fewer_frames
from pcadesk.files.images.tiff_pages import PageChain

logging.getLogger("tifffile").addHandler(logging.NullHandler())

_Place: TypeAlias = tuple[int, int, int]
"""A plane's index in time, depth and channels."""

_KINDS = ("shaped", "lsm", "imagej", "fluoview", "stk", "sis", "svs", "scn", "qpi", "ndpi", "bif")
"""The kinds of file, besides OME, whose series tifffile knows."""
_PREVIEW = re.compile(r"(?i)(thumbnail|preview|label|macro|overview)( image)?")
_MOST_PLANES = 50_000_000
_SEPARATE_FILE = (
    re.compile(r"img_channel(?P<c>\d+)_position(?P<p>\d+)_time(?P<t>\d+)_z(?P<z>\d+)\.tif"),
    re.compile(r"img_(?P<p>)(?P<t>\d{9})_(?P<c>.*)_(?P<z>\d{3})\.tif"),
)
"""How Micro-Manager 2 and 1.4 name a file that holds one plane."""


@dataclass(frozen=True)
class PageSeries:
    """Pages that make up one array."""

    key: Any
    """The page whose tags hold for all."""
    shape: tuple[int, ...]
    letters: str
    pages: Sequence[Any] = ()
    """In the array's order, with None for a missing one. Unused if `start` is known."""
    start: int | None = None
    """The offset of the values, if they lie uncompressed in one run."""
    name: str = ""
    ome: Mapping[str, str] = field(default_factory=dict)
    """The attributes of OME's Pixels element."""
    notes: tuple[str, ...] = ()
    has_gaps: bool = False
    other_files: tuple[Path, ...] = ()
    """The files of the same acquisition, which are read along with this one."""

    @property
    def grid(self) -> tuple[int, ...]:
        """The lengths of the leading axes, which run from page to page."""
        ranks = range(len(self.shape) + 1)
        rank = next((at for at in ranks if math.prod(self.shape[at:]) == self.key.size), None)
        if rank is None or math.prod(self.shape[:rank]) > _MOST_PLANES:
            raise MalformedFile
        return self.shape[:rank]


def find_series(tiff: TiffFile, file: BinaryIO, request: ReadRequest) -> list[PageSeries]:
    """Return the whole frames of an open file, without previews and masks."""
    chain = PageChain(tiff.tiff, file)
    if not chain.layout(tiff.pages.first.offset):
        raise EOFError
    found = (
        _ome_series(tiff, file, request)
        or _micromanager_series(tiff, chain, request)
        or _described_series(tiff, chain)
        or _with_stated_axes(tiff, _plain_series(tiff, chain))
    )
    data = _without_previews(found, request.name)
    whole = [each for series in data if (each := _whole_frames(series, request.name))]
    # ImageJ's description counts the pages, and its own files past 4 GB have no sound chain.
    has_lost_pages = (chain.is_cut and not tiff.imagej_metadata) or len(whole) < len(data)
    if has_lost_pages and whole and not any(series.notes for series in whole):
        note = f"{request.name} is cut short, so only its whole frames were read."
        whole[0] = replace(whole[0], notes=(note,))
    return whole


def open_file(file: BinaryIO, request: ReadRequest, **options: Any) -> TiffFile:
    """Open the file so that tifffile can still read it after `file` has been closed."""
    source = request.path or file
    if isinstance(file, io.BytesIO) and not options:  # OME's links start from the path.
        source = io.BytesIO(file.getvalue())
    # These kinds reach into other files or lose a page. OME is switched on by giving `omexml`.
    flags = dict.fromkeys(("is_mmstack", "is_ndtiff", "is_scanimage", "is_uniform"), False)
    file.seek(0)
    tiff = TiffFile(source, **{**flags, "is_ome": "omexml" in options, **options})
    if not tiff.pages:
        tiff.close()
        raise EOFError
    return tiff


def _plain_series(tiff: TiffFile, chain: PageChain) -> list[PageSeries]:
    """Return each run of like pages. tifffile would gather them from anywhere in the file."""
    found = []
    for layout, run in groupby(enumerate(chain.entries), lambda page: chain.layout(page[1])):
        if not layout:
            chain.is_cut = True
            break
        (index, offset), *rest = run
        tiff.filehandle.seek(offset)
        key = TiffPage(tiff, index) if index else tiff.pages.first
        pages = [key, *(_frame(key, *page) for page in rest)]
        found.append(PageSeries(key, (len(pages), *key.shape), "I" + key.axes, pages))
    return found


def _frame(key: Any, index: int, offset: int) -> TiffFrame | None:
    with suppress(ValueError, RuntimeError):  # The list of its strips is lost.
        return TiffFrame(key.parent, index, offset=offset, keyframe=key)
    return None


def _described_series(tiff: TiffFile, chain: PageChain) -> list[PageSeries]:
    """Return tifffile's series, if a description of the file backs them."""
    first = tiff.pages.first
    # Frames that a script appended are a series each, and tifffile compares every two series.
    is_one_frame = first.shaped_description == json.dumps({"shape": first.shape})
    is_appended = len(chain) > 1 and is_one_frame
    if is_appended or not any(getattr(first, f"is_{kind}") for kind in _KINDS):
        return []
    if (chain.is_cut or len(chain) == 1) and first.is_final:
        # The first page stands for all, and their values follow its own.
        stated = _imagej_axes(tiff) or (_shaped_axes(first) if chain.is_cut else None)
        if stated and first.axes in ("YX", "YXS") and math.prod(stated[0]) > 1:
            shape, letters = stated[0] + first.shape, stated[1] + first.axes
            return [PageSeries(first, shape, letters, start=first.dataoffsets[0])]
    series = tiff.series
    if not series or series[0].kind in ("generic", "uniform"):
        return []
    found = [_from_tifffile(each) for each in series]
    # A program that edits an ImageJ file may add pages and leave the description as it was.
    is_stale = first.is_imagej and math.prod(found[0].grid) < len(chain)
    return [] if is_stale else found


def _from_tifffile(series: Any) -> PageSeries:
    key, shape, letters = series.keyframe, series.shape, series.axes
    if key.dtype is None or not key.size:
        raise MalformedFile
    if letters.count("Y") != 1 or letters.count("X") != 1:
        shape, letters = (series.size // key.size, *key.shape), "Q" + key.axes
    start = None if series.is_multifile else series.dataoffset
    pages = list(series) if start is None else []
    return PageSeries(key, shape, letters, pages, start, series.name)


def _imagej_axes(tiff: TiffFile) -> tuple[tuple[int, ...], str] | None:
    stated = tiff.imagej_metadata or {}
    shape = tuple(stated.get(key, 1) for key in ("frames", "slices", "channels"))
    images, is_usual = stated.get("images", 1), stated.get("order", "czt") in ("czt", "default")
    are_counts = all(type(count) is int and count > 0 for count in (*shape, images))
    if not (stated and is_usual and are_counts):
        return None
    if tiff.pages.first.samplesperpixel == shape[2] > 1 and images == shape[0] * shape[1]:
        return shape[:2], "TZ"  # Bio-Formats calls the colours channels.
    return ((images,), "I") if math.prod(shape) == 1 else (shape, "TZC")


def _shaped_axes(page: Any) -> tuple[tuple[int, ...], str] | None:
    """Return the leading axes in the description that tifffile itself writes."""
    with suppress(KeyError, TypeError, ValueError):
        stated = json.loads(page.shaped_description)
        shape = tuple(map(int, stated["shape"]))
        rank = len(shape) - len(page.shape)
        if rank > 0 and shape[rank:] == page.shape and min(shape) > 0:
            return shape[:rank], re.sub("[YX]", "Q", stated.get("axes", "")[:rank]).ljust(rank, "Q")
    return None


def _with_stated_axes(tiff: TiffFile, found: list[PageSeries]) -> list[PageSeries]:
    """Give plain pages the axes that ScanImage or ImageJ promised for them."""
    key, count = found[0].key, len(found[0].pages)
    stated = _scanimage_axes(key, count) if key.is_scanimage else _imagej_axes(tiff)
    if len(found) > 1 or not stated or math.prod(stated[0]) < count:
        return found
    return [replace(found[0], shape=stated[0] + key.shape, letters=stated[1] + key.axes)]


def _scanimage_axes(page: Any, count: int) -> tuple[tuple[int, ...], str]:
    """Pages run through the saved channels, then the frames of a slice, then the slices."""
    text = f"{page.software}\n{page.description}"

    def setting(names: str) -> str:
        found = re.search(rf"\.(?:{names})\s*=\s*([^\r\n]*)", text)
        return found[1] if found else ""

    def number(names: str) -> int:
        return max(1, int(value)) if (value := setting(names).strip()).isdecimal() else 1

    saved = re.findall(r"\d+", setting("channels?Save"))
    channels = len(saved) or number("numberOfChannelsSave")
    planes, each = math.ceil(count / channels), number("framesPerSlice|acqNumFrames|numberOfFrames")
    each = max(1, each // number("logAverageFactor|acqNumAveragedFrames|numAvgFramesSave"))
    slices = number("actualNumSlices" if "actualNumSlices" in text else "numSlices|numberOfZSlices")
    is_stack = slices > 1 and setting(r"hStackManager\.enable") != "false"
    if is_stack and setting(r"hFastZ\.enable") == "true":
        volume = max(slices, number("numFramesPerVolumeWithFlyback|hFastZ.numFramesPerVolume"))
        if each == 1 and planes % volume == 0:
            return (planes // volume, volume, channels), "TZC"
    elif is_stack and planes == slices * each:
        return (slices, each, channels), "ZTC"
    return (max(planes, each), channels), "TC"


def _ome_series(tiff: TiffFile, file: BinaryIO, request: ReadRequest) -> list[PageSeries]:
    """Return the OME images that have a plane in this file, with their planes in given files."""
    root, own = _ome_root(tiff.pages.first, request)
    if root is None:
        return []

    def is_given(name: str) -> bool:
        path = request.path
        return bool(path and name == Path(name).name and path.parent / name in request.given())

    def file_of(plane: ElementTree.Element) -> str:
        link = plane.find("{*}UUID")
        return own if link is None else link.get("FileName", own)

    images = {
        image: set(map(file_of, image.iterfind("{*}Pixels/{*}TiffData")))
        for image in root.iterfind("{*}Image")
    }
    names, known = {own}, 0
    while known < len(names):  # Whoever reads one image of a file must read its others too.
        known = len(names)
        names |= {
            name for used in images.values() if used & names for name in used if is_given(name)
        }
    stated = []
    for image, used in images.items():
        if (pixels := image.find("{*}Pixels")) is None or not used & names:
            root.remove(image)
            continue
        stated.append(pixels.attrib)
        pixels[:] = [part for part in pixels if file_of(part) in names]
        for plane in pixels.iterfind("{*}TiffData"):
            name, plane[:] = file_of(plane), []
            if name != own:
                ElementTree.SubElement(plane, "UUID", FileName=name).text = name

    with open_file(file, request, omexml=ElementTree.tostring(root, "unicode")) as described:
        found = [_from_tifffile(each) for each in described.series if each.kind == "ome"]
    others = tuple(request.path.parent / name for name in sorted(names - {own}) if request.path)
    return [
        replace(series, ome=stated[at] if len(found) == len(stated) else {}, other_files=others)
        for at, series in enumerate(found)
    ]


def _ome_root(page: Any, request: ReadRequest) -> tuple[ElementTree.Element | None, str]:
    """Return the OME description that holds for a file, and the file's name in it."""
    name = request.path.name if request.path else request.name
    if not page.is_ome:
        return None, name
    try:
        root = ElementTree.fromstring(page.description)
        uuid, pointer = root.get("UUID"), root.find("{*}BinaryOnly")
        if pointer is not None:
            path = request.path and request.path.parent / pointer.get("MetadataFile", "")
            if path is None or path not in request.given():
                return None, name
            if path.suffix == ".ome":
                root = ElementTree.parse(path).getroot()
            else:
                with TiffFile(path) as master:
                    root = ElementTree.fromstring(master.pages.first.description)
    except ElementTree.ParseError:
        return None, name
    # The file may have been renamed since.
    links = {link.text: link.get("FileName", name) for link in root.iterfind(".//{*}TiffData/*")}
    only = set(links.values()) if pointer is None else set()
    return root, links.get(uuid) or (only.pop() if len(only) == 1 else name)


def _micromanager_series(
    tiff: TiffFile, chain: PageChain, request: ReadRequest
) -> list[PageSeries]:
    """Go by Micro-Manager's index of planes, or by its names for files of one plane."""
    first, path = tiff.pages.first, request.path
    if path and len(chain) == 1 and path.name.startswith("img_"):
        files = _separate_files(request.given()).get(path, {})
        planes: dict[_Place, Any] = dict.fromkeys(files)
        for place, each in files.items():
            with suppress(ValueError, LookupError, struct.error), TiffFile(each) as one:
                planes[place] = one.pages.first  # That of a damaged file stays missing.
        others = tuple(each for each in files.values() if each != path)
        return [replace(_from_planes(first, planes), other_files=others)] if files else []
    index = (tiff.micromanager_metadata or {}).get("IndexMap") if first.is_micromanager else None
    positions: dict[int, dict[_Place, Any]] = {}
    for number, (c, z, t, position, offset) in enumerate([] if index is None else index.tolist()):
        if offset in chain.entries and (page := _frame(first, number, offset)) is not None:
            positions.setdefault(position, {})[t, z, c] = page
    return [_from_planes(first, planes) for planes in positions.values()]


@lru_cache(1)
def _separate_files(given: frozenset[Path]) -> dict[Path, dict[_Place, Path]]:
    """Return, for each file of an acquisition with several channels, all files of that."""
    runs: dict[object, dict[Any, Path]] = {}
    for path in given:
        for found in filter(None, (pattern.fullmatch(path.name) for pattern in _SEPARATE_FILE)):
            runs.setdefault((path.parent, found["p"]), {})[found.group("t", "z", "c")] = path
    several = (run for run in runs.values() if len({place[2] for place in run}) > 1)
    return {path: run for run in several for path in run.values()}


def _from_planes(key: Any, planes: dict[_Place, Any]) -> PageSeries:
    times, depths, channels = axes = [sorted(set(axis)) for axis in zip(*planes, strict=True)]
    pages = [planes.get((t, z, c)) for t in times for z in depths for c in channels]
    return PageSeries(key, (*map(len, axes), *key.shape), "TZC" + key.axes, pages)


def _without_previews(found: list[PageSeries], name: str) -> list[PageSeries]:
    """Leave out what is marked or named as a preview, and an 8-bit picture beside deeper data."""
    if found and (found[0].key.dtype is None or not found[0].key.size):
        raise MalformedFile
    found = [
        series
        for series in found
        if not (series.key.is_reduced or series.key.is_mask or _PREVIEW.fullmatch(series.name))
    ] or found
    deep = [series for series in found if series.key.dtype not in (np.uint8, bool)]
    shallow = [series for series in found if series.key.dtype in (np.uint8, bool)]
    if not deep or len(shallow) != 1 or math.prod(shallow[0].grid) > 1:
        return found
    if shallow[0].key.photometric <= 1 and shallow[0].key.size >= deep[0].key.size:
        return found
    return [replace(deep[0], notes=(f"The 8-bit preview in {name} was left out.",)), *deep[1:]]


def _whole_frames(series: PageSeries, name: str) -> PageSeries | None:
    """Return the part of a series of which every plane is there, with a note if that is not all."""
    grid, key = series.grid, series.key
    present = np.zeros(math.prod(grid), bool)
    if series.start is None:
        pages = series.pages[: len(present)]
        present[: len(pages)] = [_is_whole(page) for page in pages]
    else:
        later = [key.offset, *(tag.valueoffset for tag in key.tags)]
        end = min([key.parent.filehandle.size, *(at for at in later if at > series.start)])
        present[: max(0, end - series.start) // key.nbytes] = True
    if present.all() or not present.any():
        return series if present.any() else None

    def across(axis: int) -> tuple[int, ...]:
        return tuple(other for other in range(len(grid)) if other != axis)

    # First drop the times, slices and channels that have no plane, then those that lack some.
    present = present.reshape(grid)
    kept = [np.flatnonzero(present.any(across(axis))) for axis in range(len(grid))]
    for axis in sorted(range(len(grid)), key=lambda axis: "ZC".find(series.letters[axis])):
        if (complete := present[np.ix_(*kept)].all(across(axis))).any():
            kept[axis] = kept[axis][complete]
            break
    numbers = np.ravel_multi_index(np.ix_(*kept), grid).ravel()
    if not present.flat[numbers].all() or (series.start and numbers[-1] >= len(numbers)):
        return None
    lengths, notes = tuple(map(len, kept)), series.notes
    for what, are_channels in (("frames", False), ("channels", True)):
        axes = [at for at in range(len(grid)) if (series.letters[at] == "C") == are_channels]
        now, promised = (math.prod(sizes[at] for at in axes) for sizes in (lengths, grid))
        notes += (fewer_frames(name, now, promised, what),) * (now < promised)
    return replace(
        series,
        shape=lengths + series.shape[len(grid) :],
        pages=[series.pages[number] for number in numbers.tolist()] if series.start is None else (),
        notes=notes,
        has_gaps=any(np.diff(indices).max(initial=1) > 1 for indices in kept),
    )


def _is_whole(page: Any) -> bool:
    return (
        page is not None
        and len(page.dataoffsets) >= math.prod(page.keyframe.chunked)
        and max(map(operator.add, page.dataoffsets, page.databytecounts), default=math.inf)
        <= page.parent.filehandle.size
    )
