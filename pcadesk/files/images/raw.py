"""Formats that are a header and then plain values: NPY, ENVI, MRC, and Netpbm's PGM and PPM.

The libraries read the headers. `RawArray` reads or maps the values.
"""

import os
import re
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.lib import format as npy_format

from pcadesk.core.arrays import Array
from pcadesk.core.progress import Progress
from pcadesk.document.image_set import AxisPositions, ImageSet, PixelSize, Steps
from pcadesk.files.images.axes import arrange, arrange_unnamed
from pcadesk.files.images.blocks import RawArray, blocks_of
from pcadesk.files.images.calibration import escaped, pixel_size, size_in_metres, usual_unit
from pcadesk.files.images.formats import (
    ENVI_DATA_SUFFIXES,
    MalformedFile,
    NotAnImage,
    UnreadableFile,
    envi_header,
)
from pcadesk.files.images.lazy import (
    Decoded,
    ImageSpec,
    LazyImages,
    ReadRequest,
    array_images,
    bytes_around,
    fewer_frames,
    image_header,
    no_data_value,
)
from pcadesk.files.images.metadata import history_at_end, history_in, history_lines

_ENVI_AXES = {"bsq": "CYX", "bil": "YCX", "bip": "YXC"}
_ENVI_SIZES = {"C": "bands", "Y": "lines", "X": "samples"}
_IMOD_STAMP = b"IMOD"

_NUMBER = rb"(?:\s|#[^\r\n]*+)++(\d{1,12})"
_NETPBM_HEADER = re.compile(rb"P([2356])" + 3 * _NUMBER + rb"(?:#[^\r\n]*+)?\s")
_NETPBM_START = re.compile(rb"P[1-6]" + 2 * _NUMBER)
_COMMENT = re.compile(rb"#[^\r\n]*")
_TEXT_BYTES = 1 << 16


def open_npy(file: BinaryIO, request: ReadRequest) -> list[LazyImages]:
    is_old = npy_format.read_magic(file) == (1, 0)
    read_header = npy_format.read_array_header_1_0 if is_old else npy_format.read_array_header_2_0
    shape, is_fortran, dtype = read_header(file)
    if dtype.kind not in "buif" or dtype.itemsize > 8:
        raise NotAnImage(f"{request.name} holds values of type {dtype}, which are not pixels.")
    if len(shape) < 2:
        raise NotAnImage(f"{request.name} holds an array of shape {shape}, which is not an image.")
    raw = RawArray(file.tell(), shape, dtype, "F" if is_fortran else "C")
    notes: tuple[str, ...] = ()
    if 0 in arrange_unnamed(shape, request.name, None).samples and not is_fortran:
        raw, notes = _whole_frames(raw, file, request.name)
    arrangement = arrange_unnamed(raw.shape, request.name, request.axis)
    has_alpha = dtype == np.uint8 and shape[-1] == 4 and arrangement.channels == (len(shape) - 1,)
    header = image_header(notes=notes, history=history_at_end(file))
    return [array_images(request, arrangement, dtype, raw, header, has_alpha=has_alpha)]


def write_npy(file: BinaryIO, like: ImageSet, blocks: Iterable[Array]) -> None:
    """Write the values here, since the errors of `np.save` do not name a full disk."""
    shape, dtype = like.pixels.shape, like.pixels.dtype
    if shape[0] == 1 and shape[3:] in ((), (3,)):  # A cube would be read back as frames.
        shape = shape[1:]
    header = {"descr": dtype.str, "fortran_order": False, "shape": shape}
    npy_format.write_array_header_1_0(file, header)
    file.writelines(np.ascontiguousarray(block, dtype).data for block in blocks)
    file.write(history_lines(like))


def _whole_frames(raw: RawArray, file: BinaryIO, name: str) -> tuple[RawArray, tuple[str, ...]]:
    """Shorten the first axis to what the file holds, and say so."""
    available, promised = file.seek(0, os.SEEK_END) - raw.offset, raw.shape[0]
    if available >= raw.nbytes or raw.nbytes <= 0:
        return raw, ()
    if (found := available * promised // raw.nbytes) < 1:
        raise EOFError
    return raw._replace(shape=(found, *raw.shape[1:])), (fewer_frames(name, found, promised),)


def open_envi(file: BinaryIO, request: ReadRequest) -> list[LazyImages]:
    """`file` is the data file. The list of inputs has put it in the place of its header."""
    from charset_normalizer import from_bytes
    from spectral.io import envi

    path = request.path and envi_header(request.path)
    if path is None:
        raise NotAnImage(f"{request.name} is an ENVI header, but no data file is beside it.")
    # The library reads only the system's encoding, and warns of capitals in the keys.
    text = str(from_bytes(path.read_bytes(), threshold=1, cp_isolation=["utf_8", "latin_1"]).best())
    text = re.sub(r"(?m)^[^={\n]*=", lambda key: key[0].lower(), escaped(text, keep=str.isascii))
    with tempfile.TemporaryDirectory() as folder:
        (tidy := Path(folder, "tidy.hdr")).write_text("ENVI\n" + text.partition("\n")[2])
        stated = {"byte order": "0", "interleave": "bsq"} | envi.read_envi_header(str(tidy))
    if stated.get("file compression", "0") != "0":
        raise NotImplementedError("compressed ENVI data")
    if "library" in stated.get("file type", "").lower():
        raise NotAnImage(f"{request.name} is an ENVI spectral library, which is not an image.")
    envi.check_compatibility(stated)
    layout, letters = envi.gen_params(stated), _ENVI_AXES.get(str(stated["interleave"]).lower())
    if letters is None or layout.offset < 0:
        raise MalformedFile
    dtype = np.dtype(layout.dtype)
    if dtype.kind == "c":
        raise NotImplementedError("complex numbers")
    shape = tuple(int(stated[_ENVI_SIZES[letter]]) for letter in letters)
    header = image_header(
        files=(path,),
        pixel_size=_envi_pixel_size(stated),
        no_data=no_data_value(stated.get("data ignore value", "nan"), dtype),
    )
    bands = _envi_bands(stated, layout.nbands)
    positions = {letters.index("C"): bands} if bands else {}
    arrangement = arrange(shape, letters, request.name, request.axis)
    raw = RawArray(layout.offset, shape, dtype)
    spare = file.seek(0, os.SEEK_END) - raw.offset - raw.nbytes
    if spare > 0 and request.path and request.path.suffix.lower() not in ENVI_DATA_SUFFIXES:
        raise NotAnImage(f"{request.name} is an ENVI header, but no data file beside it fits.")
    if spare < 0:
        raise UnreadableFile(f"The data of {request.name} is shorter than its header says.")
    return [array_images(request, arrangement, dtype, raw, header, positions=positions)]


def _envi_bands(stated: dict[str, Any], count: int) -> AxisPositions | None:
    def numbers(key: str) -> tuple[float, ...]:
        with suppress(ValueError):
            values = np.array([text for text in stated.get(key, ()) if text], float)
            if len(values) == count and np.isfinite(values).all():
                return tuple(values.tolist())
        return ()

    wavelengths = numbers("wavelength")
    bad = tuple(index for index, is_good in enumerate(numbers("bbl")) if not is_good)
    if wavelengths:
        return AxisPositions(wavelengths, usual_unit(stated.get("wavelength units", "")), bad)
    return AxisPositions(tuple(map(float, range(1, count + 1))), "", bad) if bad else None


def _envi_pixel_size(stated: dict[str, Any]) -> PixelSize | None:
    """Degrees of latitude and longitude are no lengths, and an arbitrary map has no unit."""
    with suppress(ValueError, IndexError):
        entries = stated.get("map info", [])[5:] or stated.get("pixel size", [])
        units = [text.partition("=")[2] for text in entries if text.lower().startswith("units")]
        projection = stated.get("map info", [""])[0].lower()
        unit = units[0] if units else "m" if projection == "utm" else ""
        if not unit.strip().lower().startswith("degree") and projection != "arbitrary":
            return pixel_size(float(entries[0]), float(entries[1]), unit)
    return None


def open_mrc(file: BinaryIO, request: ReadRequest) -> list[LazyImages]:
    from mrcfile import dtypes, utils

    head = file.read(dtypes.HEADER_DTYPE.itemsize)
    if len(head) < dtypes.HEADER_DTYPE.itemsize:
        raise EOFError
    # Older files have no stamp of their byte order. The mode and the axes are small numbers.
    order = ">" if any(head[14:16] + head[66:68]) else "<"
    stated = np.frombuffer(head, dtypes.HEADER_DTYPE.newbyteorder(order)).view(np.recarray)[0]
    mode = int(stated.mode)
    if mode in (3, 4, 16, 101):
        raise NotImplementedError(f"MRC mode {mode}")
    dtype = utils.dtype_from_mode(mode).newbyteorder(order)
    if mode == 0 and head[152:156] == _IMOD_STAMP and not head[156] & 1:
        dtype = np.dtype(np.uint8)  # IMOD's own flag overrules the standard.
    if min(stated.nsymbt, stated.nx, stated.ny, stated.nz) < 0:
        raise MalformedFile
    shape = int(stated.nz), int(stated.ny), int(stated.nx)
    raw = RawArray(len(head) + int(stated.nsymbt), shape, dtype)
    raw, notes = _whole_frames(raw, file, request.name)

    cell = zip(stated.cella.item(), (stated.mx, stated.my, stated.mz), strict=True)
    angstroms = [length / int(count) if count else 0.0 for length, count in cell]
    mapping = [int(stated.mapc), int(stated.mapr), int(stated.maps)]
    x, y, z = (angstroms[at - 1] for at in (mapping if sorted(mapping) == [1, 2, 3] else (1, 2, 3)))
    size = None if x == y == 1 else size_in_metres(1e-10 * x, 1e-10 * y)  # 1 Å is the default.
    is_volume = size and stated.ispg and 0 < z < np.inf
    steps: Steps = {"Z": (size.x * z / x, size.unit)} if size and is_volume else {}
    arrangement = arrange(raw.shape, "ZYX" if stated.ispg else "IYX", request.name, request.axis)
    header = image_header(pixel_size=size, notes=notes)
    return [array_images(request, arrangement, dtype, raw, header, steps=steps)]


def open_netpbm(file: BinaryIO, request: ReadRequest) -> list[LazyImages]:
    """Pillow cuts 16-bit colour to 8 bits and rescales 12-bit values, so it reads only PBM."""
    head = file.read(_TEXT_BYTES)
    if head.startswith((b"P1", b"P4")):
        from pcadesk.files.images.pillow import open_with_pillow

        return open_with_pillow("Ppm", file, request)
    header = _NETPBM_HEADER.match(head)
    if header is None or not 0 < int(header[4]) < 1 << 16:
        raise MalformedFile
    kind, width, height, white = map(int, header.groups())
    dtype = np.dtype("u1" if white < 256 else "u2")
    spec = ImageSpec(height, width, 3 if kind in (3, 6) else 1, dtype)
    start, is_text = header.end(), kind in (2, 3)
    if not is_text and file.seek(0, os.SEEK_END) > start + spec.nbytes:
        file.seek(start + spec.nbytes)
        _refuse_second_image(file.read(_TEXT_BYTES))
        # A header with Windows line ends is one byte longer than the format says.
        start += head[start - 1 : start + 1] == b"\r\n"
    raw = RawArray(start, spec.shape(1), dtype.newbyteorder(">") if white > 255 else dtype)

    def load(file: BinaryIO, progress: Progress) -> Decoded:
        if is_text:
            file.seek(start)
            values = _read_text(file, spec.nbytes // dtype.itemsize, white, progress)
            values = values.astype(dtype).reshape(raw.shape)
        else:
            values = raw.read(file, (), progress)
        if white < 255:
            if values.max() > white:
                raise MalformedFile
            values = np.rint(np.linspace(0, 255, white + 1)).astype(np.uint8)[values]
        return values, None

    around = None if is_text else bytes_around(start, spec.nbytes)
    return [LazyImages(1, spec, load, image_header(history=history_in(header[0])), around)]


def write_netpbm(file: BinaryIO, images: ImageSet, progress: Progress) -> None:
    height, width, channels, dtype = ImageSpec.of(images.pixels)
    file.write(b"P%d\n%b" % (5 if channels == 1 else 6, history_lines(images)))
    file.write(f"{width} {height}\n{np.iinfo(dtype).max}\n".encode())
    for block in blocks_of(images.pixels):
        file.write(np.ascontiguousarray(block, dtype.newbyteorder(">")).data)


def _read_text(file: BinaryIO, count: int, white: int, progress: Progress) -> Array:
    blocks, found, text = [], 0, b""
    while found < count:
        progress(found / count)
        text = file.read(_TEXT_BYTES) + file.readline()
        if not text:
            raise EOFError
        try:
            block = np.array(_COMMENT.sub(b"", text).split()[: count - found], dtype=np.uint16)
        except (ValueError, OverflowError):
            raise MalformedFile from None
        if (block > white).any():
            raise MalformedFile
        blocks.append(block)
        found += len(block)
    _refuse_second_image(_COMMENT.sub(b"", text + file.read(_TEXT_BYTES)))
    return np.concatenate(blocks)


def _refuse_second_image(rest: bytes) -> None:
    if _NETPBM_START.search(rest):
        raise NotImplementedError("several images in one PGM or PPM file")
