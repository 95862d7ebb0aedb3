"""HDF5 through h5py: plain files, HyperSpy's .hspy and MATLAB's version 7.3.

Only what the file itself holds is read. Links, virtual arrays and external storage are not.
"""

import math
import re
from contextlib import suppress
from dataclasses import replace
from typing import Any, BinaryIO

import h5py
import numpy as np

from pcadesk.core.arrays import Array
from pcadesk.core.errors import InputError
from pcadesk.core.progress import Progress
from pcadesk.document.image_set import AxisPositions, PixelSize
from pcadesk.files import limits
from pcadesk.files.images.axes import Arrangement, arrange, arrange_unnamed, is_picture_first
from pcadesk.files.images.blocks import RawArray, Region, row_slices
from pcadesk.files.images.calibration import pixel_size, usual_unit
from pcadesk.files.images.formats import NotAnImage
from pcadesk.files.images.lazy import (
    LazyImages,
    ReadRequest,
    array_images,
    image_header,
    no_data_value,
)

_LETTERS = {"x": "X", "y": "Y", "z": "Z", "t": "T", "time": "T", "frame": "T", "c": "C"}
_LETTERS |= dict.fromkeys(("channel", "band", "bands", "wavelength", "energy"), "C")
_LETTERS |= {"lat": "Y", "latitude": "Y", "lon": "X", "longitude": "X"}
_BAND_ARRAYS = ("wavelength", "wavelengths", "wavenumber", "wavenumbers", "energy", "energies")
_NO_DATA_KEYS = ("_FillValue", "missing_value", "Data_Ignore_Value", "nodata")
_MOST_LISTED = 8


def open_hdf5(file: BinaryIO, request: ReadRequest) -> list[LazyImages]:
    with h5py.File(file, "r") as root:
        members, has_outside = _members(root)
        arrays = {member: name for name, member in reversed(members.items()) if _is_image(member)}
        names = sorted(arrays.values(), key=lambda name: (-members[name].size, name))
        chosen = _choose(names, members, request)
        dataset = members[chosen]
        is_matlab = "MATLAB_class" in dataset.attrs  # It stores its axes in reverse.
        shape = dataset.shape[::-1] if is_matlab else dataset.shape
        axes = _hyperspy_axes(members, chosen)
        letters, size, positions = (
            _describe_hyperspy(axes, shape) if axes else _describe_plain(members, dataset, shape)
        )
        arrangement = _arrange(shape, letters, is_matlab, positions, request)
        notes = []
        if request.dataset is None and has_outside:
            notes.append(f"{request.name} links to data in other files, which was not read.")
        rivals = sum(member.shape == dataset.shape for member in arrays)
        if request.dataset is None and rivals > 1:
            notes.append(
                f'{request.name} has {rivals:,} such arrays, and only "{chosen}" was read.'
            )
        no_data = next((dataset.attrs[key] for key in _NO_DATA_KEYS if key in dataset.attrs), None)
        header = image_header(
            pixel_size=size,
            no_data=no_data_value(no_data, dataset.dtype),
            datasets=tuple(names) if names[1:] else (),
            dataset=chosen,
            notes=tuple(notes),
        )
        _check_filters(dataset)
        dtype, offset, key = dataset.dtype, dataset.id.get_offset(), dataset.name
        is_raw = offset is not None and dataset.id.get_storage_size() == dataset.nbytes
        is_raw &= dataset.id.get_type() == h5py.h5t.py_create(
            dtype, logical=True
        )  # All bits count.

    def read(file: BinaryIO, region: Region, progress: Progress) -> Array:
        with h5py.File(file, "r") as root:
            values = _read(root[key], region[::-1] if is_matlab else region, progress)
        return values.T if is_matlab else values

    source = RawArray(offset, shape, dtype, "F" if is_matlab else "C") if is_raw else read
    return [array_images(request, arrangement, dtype, source, header, positions=positions)]


def _members(root: Any) -> tuple[dict[str, Any], bool]:
    """Return what the file itself holds, under all its names, and whether it links to more."""
    links: dict[Any, Any] = {}
    root.visititems_links(links.__setitem__)
    members = {_text(at): root[at] for at, link in links.items() if isinstance(link, h5py.HardLink)}
    for at, link in links.items():
        if isinstance(link, h5py.SoftLink) and link.path.strip("/") in members:
            members[_text(at)] = members[link.path.strip("/")]
    arrays = (each for each in members.values() if isinstance(each, h5py.Dataset))
    has_links = any(isinstance(link, h5py.ExternalLink) for link in links.values())
    return members, has_links or any(array.is_virtual or array.external for array in arrays)


def _is_own_numbers(member: Any) -> bool:
    return (
        isinstance(member, h5py.Dataset)
        and member.shape is not None
        and member.dtype.kind in "buif"
        and member.dtype.itemsize <= 8
        and not (member.is_virtual or member.external)
    )


def _is_image(member: Any) -> bool:
    has_plane = _is_own_numbers(member) and sum(side > 1 for side in member.shape) > 1
    if not has_plane or _text(member.name).endswith("/Metadata"):  # Velox keeps text as bytes.
        return False
    return _text(member.attrs.get("MATLAB_class", "")) != "char"


def _choose(arrays: list[str], members: dict[str, Any], request: ReadRequest) -> str:
    if not arrays:
        raise NotAnImage(
            f"{request.name} holds no array of real numbers with two or more axes "
            "(links to other files are not followed)."
        )
    chosen = arrays[0] if request.dataset is None else request.dataset.strip("/")
    if not _is_image(members.get(chosen)):
        listing = ", ".join(f'"{name}"' for name in arrays[:_MOST_LISTED])
        more = " and more" * (len(arrays) > _MOST_LISTED)
        raise InputError(f'{request.name} has no array "{chosen}"; it offers {listing}{more}.')
    return chosen


def _arrange(
    shape: tuple[int, ...],
    letters: str,
    is_matlab: bool,
    positions: dict[int, AxisPositions],
    request: ReadRequest,
) -> Arrangement:
    if is_matlab and len(shape) > 3:
        letters = ("YXC" if shape[2] <= 4 else "YX").ljust(len(shape), "Q")
    if letters.count("Y") == letters.count("X") == 1:
        return arrange(shape, letters, request.name, request.axis)
    is_last = is_matlab or (len(shape) == 3 and is_picture_first(shape, 3))
    frames = None if 2 in positions else 2 if is_last else 0
    arrangement = arrange_unnamed(shape, request.name, request.axis, frames)
    return replace(arrangement, guess="") if is_matlab else arrangement


def _hyperspy_axes(members: dict[str, Any], chosen: str) -> list[dict[str, Any]]:
    """Return the attributes of each axis, if the array is the data of a HyperSpy signal."""
    signal, _, name = chosen.rpartition("/")
    groups = [f"{signal}/axis-{axis}" for axis in range(members[chosen].ndim)]
    if name != "data" or not all(group in members for group in groups):
        return []
    return [{"axis": members.get(f"{group}/axis"), **members[group].attrs} for group in groups]


def _describe_hyperspy(
    axes: list[dict[str, Any]], shape: tuple[int, ...]
) -> tuple[str, PixelSize | None, dict[int, AxisPositions]]:
    """Return the letters of the axes, the pixel size, and the positions along each axis."""
    is_spectrum = sum(not axis.get("navigate", True) for axis in axes) == 1 and len(axes) > 2
    letters = "YXC" if is_spectrum else "YX"
    outer = [_LETTERS.get(_text(axis.get("name")).lower(), "Q") for axis in axes[: -len(letters)]]
    letters = "".join(letter if letter in "TZ" else "Q" for letter in outer) + letters
    units = [usual_unit(_text(axis.get("units", ""))) for axis in axes]
    positions, size = dict[int, AxisPositions](), None
    for number, (axis, length) in enumerate(zip(axes, shape, strict=True)):
        with suppress(KeyError, TypeError, ValueError):
            if letters[number] not in "YX" and length <= limits.MAX_IMAGES:
                listed = "scale" not in axis
                values = axis["axis"] if listed else axis["offset"] + axis["scale"] * np.r_[:length]
                if not isinstance(values, h5py.Dataset) or _is_own_numbers(values):
                    positions |= _positions(number, values, length, units[number])
    y, x = letters.index("Y"), letters.index("X")
    with suppress(KeyError, TypeError, ValueError):
        size = pixel_size(abs(axes[x]["scale"]), abs(axes[y]["scale"]), units[x], units[y])
    return letters, size, positions


def _describe_plain(
    members: dict[str, Any], dataset: Any, shape: tuple[int, ...]
) -> tuple[str, PixelSize | None, dict[int, AxisPositions]]:
    """Go by HDF5's labels of axes, Fiji's element size, and an array of wavelengths."""
    labels = np.atleast_1d(dataset.attrs.get("DIMENSION_LABELS", ()))
    with suppress(LookupError, TypeError, ValueError):  # netCDF names an axis by its scale.
        scales = [dataset.file[links[0]].name for links in dataset.attrs["DIMENSION_LIST"]]
        labels = labels if labels.size else np.array([name.split("/")[-1] for name in scales])
    if re.fullmatch(r"/Data/Image/\w+/Data", _text(dataset.name)):  # Velox.
        labels = np.array(["y", "x", "frame"])
    letters = "".join(_LETTERS.get(_text(label).lower(), "Q") for label in labels)
    size, positions = None, dict[int, AxisPositions]()
    with suppress(KeyError, TypeError, ValueError):
        *_, y, x = map(float, dataset.attrs["element_size_um"])
        size = pixel_size(x, y, "µm")
    for name, member in members.items():
        if name.rpartition("/")[2].lower() in _BAND_ARRAYS and _is_own_numbers(member):
            fitting = [axis for axis in (len(shape) - 1, 0) if shape[axis] == member.size]
            if fitting and len(shape) == 3:
                unit = member.attrs.get("units", member.attrs.get("Units", ""))
                positions = _positions(fitting[0], member, member.size, usual_unit(_text(unit)))
    if len(letters) != len(shape) or not {"Y", "X"} <= set(letters):
        letters = "CYX" if 0 in positions else ""
    return letters, size, positions


def _positions(axis: int, values: Any, length: int, unit: str) -> dict[int, AxisPositions]:
    numbers = np.asarray(values).astype(float).ravel()
    is_sound = len(numbers) == length and np.isfinite(numbers).all()
    return {axis: AxisPositions(tuple(numbers.tolist()), unit)} if is_sound else {}


def _check_filters(dataset: Any) -> None:
    settings = dataset.id.get_create_plist()
    for code, _, _, name in map(settings.get_filter, range(settings.get_nfilters())):
        if not h5py.h5z.filter_avail(code):
            title = _text(name).partition(";")[0] or code
            raise NotImplementedError(f"HDF5 compression {title}; h5repack -f GZIP=1 converts it")


def _read(dataset: Any, region: Region, progress: Progress) -> Array:
    """Read whole chunks at a time: h5py keeps other threads waiting while it reads."""
    dtype = dataset.dtype.newbyteorder("=")
    if region:
        return dataset[region].astype(dtype)
    values = np.empty(dataset.shape, dtype)
    chunks = dataset.chunks or (1,) * dataset.ndim
    counts = [math.ceil(side / chunk) for side, chunk in zip(dataset.shape, chunks, strict=True)]
    axis = next((axis for axis, count in enumerate(counts) if count > 1), 0)
    for some in row_slices(counts[axis], values.nbytes // counts[axis]):
        progress(some.start / counts[axis])
        slab = (*[slice(None)] * axis, slice(some.start * chunks[axis], some.stop * chunks[axis]))
        dataset.read_direct(values, slab, slab)
    return values


def _text(value: object) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)
