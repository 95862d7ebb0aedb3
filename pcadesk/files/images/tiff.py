"""Reading TIFF: what the values of its pages mean, and decoding them."""

import json
import math
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import astuple, replace
from functools import partial
from typing import Any, BinaryIO, NamedTuple

import imagecodecs
import numpy as np
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, TIFF, TiffFile

from pcadesk.core.arrays import Array
from pcadesk.core.progress import Progress
from pcadesk.document.image_set import ImageSet
from pcadesk.files import limits
from pcadesk.files.images import calibration
from pcadesk.files.images.axes import arrange, arrange_unnamed, is_picture_first
from pcadesk.files.images.blocks import (
    BLOCK_BYTES,
    THREAD_WORTHY_BYTES,
    THREADS,
    RawArray,
    Region,
    row_slices,
    run_jobs,
)
from pcadesk.files.images.formats import MalformedFile
from pcadesk.files.images.jpeg import cmyk_to_rgb
from pcadesk.files.images.lazy import (
    ORIENTATION_TAG,
    ArrayReader,
    LazyImages,
    ReadRequest,
    array_images,
    aspect_of,
    image_header,
    is_grey,
    no_data_value,
    opaque,
    upright,
)
from pcadesk.files.images.metadata import with_metadata
from pcadesk.files.images.tiff_pages import shared_tags
from pcadesk.files.images.tiff_series import PageSeries, find_series, open_file

NO_DATA_TAG = 42113
OUR_KEY = "pcadesk"
"""In ImageJ's description, the JSON of what ImageJ has no entry for."""

_POSITION = re.compile(r"\b([czt]:\d+)/(\d+)")
"""Fiji labels the frames that it imports like "t:3/20", which would read as a subfolder."""
_JPEG_COMPRESSIONS = (6, 7, 33007, 34892)
_SIMPLE_COMPRESSIONS = (COMPRESSION.ADOBE_DEFLATE, COMPRESSION.DEFLATE, COMPRESSION.PACKBITS)
_GREY = (PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.CFA, PHOTOMETRIC.PALETTE)
_INSTRUMENTS = ("ome", "lsm", "stk", "fluoview", "micromanager", "fei", "sem", "metaseries")


class _Colours(NamedTuple):
    """How the stored samples of a page become pixels."""

    samples: int
    """Of a pixel after conversion, with alpha."""
    has_alpha: bool
    dtype: np.dtype[Any]
    convert: Callable[[Array], Array] | None = None
    """From (pixels, stored samples) to (pixels, samples), or None if they are right as stored."""
    white_is_zero: bool = False


def open_tiff(file: BinaryIO, request: ReadRequest) -> list[LazyImages]:
    with open_file(file, request) as tiff:
        return [_lazy_images(tiff, series, request) for series in find_series(tiff, file, request)]


def _lazy_images(tiff: TiffFile, series: PageSeries, request: ReadRequest) -> LazyImages:
    page, imagej = series.key, tiff.imagej_metadata or {}
    shape, letters = series.shape, series.letters
    if page.compression not in TIFF.DECOMPRESSORS:
        name = getattr(page.compression, "name", page.compression)
        raise NotImplementedError(f"the compression {name}")
    with _opened(page.parent):  # tifffile reads some tags only when they are asked for.
        values = calibration.read_value_calibration(imagej) if page.dtype in ("u1", "u2") else None
        # ImageJ stores signed values 32768 higher, with a straight line that calibrates them back.
        is_signed = page.dtype == "u2" and bool(values and astuple(values)[:2] == (0, (-32768, 1)))
        colours = _colours(tiff, page, "S" in letters, is_signed)
        header = image_header(
            profile=page.iccprofile if isinstance(page.iccprofile, bytes) else None,
            pixel_size=calibration.read_pixel_size(tiff, page, series.ome),
            pixel_aspect=aspect_of(*page.resolution),
            no_data=no_data_value(page.tags.valueof(NO_DATA_TAG, "nan"), colours.dtype),
            value_calibration=None if is_signed else values,
            white_is_zero=colours.white_is_zero,
            notes=series.notes,
            files=series.other_files,
        )
    source = _source(series)
    if colours.convert:  # It gives the samples of each pixel as the last axis.
        source = partial(_converted, series, source, colours)
        kept = [axis for axis, letter in enumerate(letters) if letter != "S"]
        shape = (*(shape[axis] for axis in kept), colours.samples)
        letters = letters.replace("S", "") + "S"
    # Planes may be a script's three or four frames, which tifffile stores as colours by default.
    is_planar = "S" in letters[:-1]
    is_camera_colour = "C" not in letters and page.photometric > 1 and page.dtype.itemsize == 1
    is_photo = not is_planar and (colours.has_alpha or is_camera_colour)
    if letters == "QYX" and is_picture_first(shape, 3):  # A script's array, which may be a cube.
        arrangement = arrange_unnamed(shape, request.name, request.axis)
    else:
        arrangement = arrange(shape, letters, request.name, request.axis, is_photo)
    has_alpha = colours.has_alpha or (imagej.get("alpha") is True and arrangement.shape[3] > 1)
    if arrangement.keeps_order and not series.notes:
        header = replace(header, names=_labels(imagej, arrangement.shape[0]))
    images = array_images(
        request,
        arrangement,
        colours.dtype,
        source,
        header,
        has_alpha=has_alpha and arrangement.chosen != "channel",
        steps={} if series.has_gaps else calibration.read_steps(tiff, series.ome),
    )
    if _suits_libtiff(series):
        images = replace(images, fingerprint=partial(shared_tags, tiff.tiff))
    if OUR_KEY in imagej:
        with suppress(ValueError, RecursionError):
            images = replace(images, header=_with_our_metadata(images, str(imagej[OUR_KEY])))
    return upright(images, page.tags.valueof(ORIENTATION_TAG))


def _with_our_metadata(images: LazyImages, text: str) -> ImageSet:
    stand_in = np.broadcast_to(0, images.spec.shape(images.count))
    header = with_metadata(replace(images.header, pixels=stand_in), json.loads(text))
    return replace(header, pixels=images.header.pixels)


def _labels(imagej: dict[str, Any], count: int) -> tuple[str, ...]:
    """Return a label an image, from those that ImageJ keeps for each page."""
    labels = imagej.get("Labels")
    if not (isinstance(labels, list) and labels and count) or len(labels) % count:
        return ()
    lines = [_POSITION.sub(r"\1 of \2", label.partition("\n")[0]).strip() for label in labels]
    pages = len(lines) // count
    # Where the channels of an image are labelled differently, the labels name the channels.
    names = lines[::pages]
    return tuple(names) if all(lines[page::pages] == names for page in range(pages)) else ()


def _colours(tiff: TiffFile, page: Any, has_samples: bool, is_signed: bool) -> _Colours:
    """Raise NotImplementedError, with what the page holds, if we cannot make pixels of it."""
    kind, dtype, samples = page.photometric, page.dtype, page.samplesperpixel
    if dtype is None or dtype.kind not in "buif":
        raise NotImplementedError("values that are not plain numbers")
    last = page.extrasamples[-1] if page.extrasamples else None
    has_alpha = samples > 1 and last in (EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA)
    has_alpha |= kind == PHOTOMETRIC.RGB and samples == 4 and last is None  # As from OpenCV.
    has_alpha &= has_samples  # An LSM's samples are channels, whatever its tags say.
    # tifffile marks the fourth band of any array as alpha. As in NPY, it is that only at 8 bits.
    is_script_array = page.is_shaped and samples == 4 and last == EXTRASAMPLE.UNASSALPHA
    has_alpha &= not is_script_array or dtype.itemsize == 1
    plain = _Colours(samples, has_alpha, dtype, None, kind == PHOTOMETRIC.MINISWHITE)
    eight_bits = np.dtype(np.uint8)

    if kind == PHOTOMETRIC.PALETTE and samples == 1 and page.colormap is not None:
        if np.ndim(page.colormap) != 2:
            raise MalformedFile
        palette = page.colormap.T
        palette = (palette >> 8 if palette.max() > 255 else palette).astype(np.uint8)
        if not _is_lookup_table(tiff, page, palette):
            table = palette[:, :1] if is_grey(palette) else palette
            look_up = partial(np.take, table, axis=0, mode="clip")
            return _Colours(table.shape[1], False, eight_bits, lambda at: look_up(at[:, 0]))
        plain = plain._replace(white_is_zero=is_grey(palette) and palette[0, 0] > palette[-1, 0])
    if kind == PHOTOMETRIC.SEPARATED and samples == 4 + has_alpha and dtype.kind == "u":
        return _Colours(3 + has_alpha, has_alpha, dtype, partial(_from_cmyk, page.iccprofile))
    # The JPEG decoder gives RGB, except for separate planes, which are a grey JPEG each.
    is_jpeg = page.compression in _JPEG_COMPRESSIONS and not page.axes.startswith("S")
    if kind == PHOTOMETRIC.YCBCR and not is_jpeg:
        if dtype != np.uint8 or samples != 3 or page.is_subsampled:
            raise NotImplementedError("subsampled or deep YCbCr colours")
        return plain._replace(convert=_from_ycbcr)
    if kind not in (*_GREY, PHOTOMETRIC.RGB, PHOTOMETRIC.YCBCR):
        raise NotImplementedError(f"colours of the kind {getattr(kind, 'name', kind)}")
    if isinstance(page.bitspersample, int) and page.bitspersample < 8:
        levels = np.rint(np.linspace(0, 255, 1 << page.bitspersample)).astype(np.uint8)
        # Faxes and scanned pages say that 0 is white. Deeper values are measurements, and stay.
        levels = levels[::-1] if plain.white_is_zero else levels
        return _Colours(samples, has_alpha, eight_bits, lambda at: levels.take(at, mode="clip"))
    if has_alpha and last == EXTRASAMPLE.ASSOCALPHA:
        return plain._replace(convert=_unmultiplied)
    # RGBX has a byte of padding. In aerial images, which are stored alike, that is infrared.
    is_padded = kind == PHOTOMETRIC.RGB and page.extrasamples == (EXTRASAMPLE.UNSPECIFIED,)
    if is_padded and has_samples and dtype == np.uint8 and not page.is_geotiff:
        return _Colours(3, False, dtype, lambda stored: stored[:, :3])
    if is_signed:
        return plain._replace(dtype=np.dtype(np.int16), convert=lambda at: (at ^ 32768).view("i2"))
    return plain


def _is_lookup_table(tiff: TiffFile, page: Any, palette: Array) -> bool:
    """Say whether a palette only tints measured values, rather than listing a picture's colours."""
    imagej, first = tiff.imagej_metadata or {}, tiff.pages.first
    is_measured = imagej.keys() & {"min", "cf", "images"} or imagej.get("unit", "inch") != "inch"
    is_measured = is_measured or any(getattr(first, f"is_{kind}") for kind in _INSTRUMENTS)
    if is_measured or page.dtype.itemsize > 1:
        return bool(page.bitspersample >= 8)
    steps = np.abs(np.diff(palette.astype(int), axis=0))
    # A short list of real colours, padded with black, takes few steps too, but large ones.
    is_smooth = steps.sum() < 8 * np.count_nonzero(steps)
    return bool(len(palette) == 256 and is_smooth and (imagej or steps.max() <= 16))


def _from_cmyk(profile: bytes | None, stored: Array) -> Array:
    return np.hstack([cmyk_to_rgb(stored[:, :4], profile), stored[:, 4:]])


def _from_ycbcr(values: Array) -> Array:
    from PIL import Image

    row = Image.frombytes("YCbCr", (len(values), 1), values.tobytes())
    return np.asarray(row.convert("RGB"))[0]


def _unmultiplied(stored: Array) -> Array:
    """Undo the multiplication of colours by their alpha."""
    full = opaque(stored.dtype)
    colours, alpha = stored[:, :-1], stored[:, -1:]
    plain = colours * (full / np.where(alpha > 0, alpha, full))
    return np.hstack([plain if stored.dtype.kind == "f" else plain.round().clip(max=full), alpha])


def _converted(
    series: PageSeries,
    source: RawArray | ArrayReader,
    colours: _Colours,
    file: BinaryIO,
    region: Region,
    progress: Progress,
) -> Array:
    """Read and convert, a block at a time so that the temporaries stay small."""
    assert colours.convert
    read, at = source.read if isinstance(source, RawArray) else source, series.letters.find("S")
    if region:  # It ends with the converted samples, which need all the stored ones.
        region = region[:-1] if at < 0 else (*region[:at], slice(None), *region[at:-1])
    stored = read(file, region, progress)
    stored = stored[..., np.newaxis] if at < 0 else np.moveaxis(stored, at, -1)
    flat = stored.reshape(-1, stored.shape[-1])
    is_same_size = (flat.shape[1], flat.itemsize) == (colours.samples, colours.dtype.itemsize)
    shape = (len(flat), colours.samples)
    result = flat.view(colours.dtype) if is_same_size else np.empty(shape, colours.dtype)
    for some in row_slices(len(flat), 8 * colours.samples):
        result[some] = colours.convert(flat[some])
    return result


def _source(series: PageSeries) -> RawArray | ArrayReader:
    """Return where the values lie if they can be read or mapped in one go, or else a decoder."""
    key, grid = series.key, series.grid
    dtype = key.dtype.newbyteorder(key.parent.byteorder)
    if series.start is not None:
        return RawArray(series.start, series.shape, dtype)
    # The strips of every page must follow each other as those of the first do.
    spans = (page.dataoffsets[-1] - page.dataoffsets[0] for page in (key, *series.pages))
    if key.is_final and not series.other_files and len(set(spans)) == 1:
        starts = [page.dataoffsets[0] for page in series.pages]
        raw, steps = RawArray(starts[0], series.shape, dtype), set(np.diff(starts).tolist())
        if steps <= {key.nbytes}:
            return raw
        if len(steps) == 1 and min(steps) > 0 and raw.nbytes > limits.MAP_ABOVE_BYTES:
            within = series.shape[len(grid) :]
            strides = [min(steps) * math.prod(grid[at + 1 :]) for at in range(len(grid))]
            strides += [dtype.itemsize * math.prod(within[at + 1 :]) for at in range(len(within))]
            return raw._replace(strides=tuple(strides))
    return partial(_decode, series)


def _decode(series: PageSeries, file: BinaryIO, region: Region, progress: Progress) -> Array:
    key, grid = series.key, series.grid
    numbers = np.arange(math.prod(grid)).reshape(grid)[region[: len(grid)]]
    pages = [series.pages[number] for number in numbers.ravel().tolist()]
    shape = numbers.shape + series.shape[len(grid) :]
    within = (slice(None),) * len(grid) + region[len(grid) :]
    if _suits_libtiff(series):
        file.seek(0)
        return imagecodecs.tiff_decode(file.read()).reshape(shape)[within]
    samples = np.zeros((len(pages), *key.shaped), key.dtype)
    threads = not series.other_files and key.nbytes > THREAD_WORTHY_BYTES and not key.is_contiguous

    def read_page(index: int, progress: Progress) -> None:
        page, out = pages[index], samples[index]
        if (page.keyframe.shaped, page.keyframe.dtype) != (key.shaped, key.dtype):
            raise NotImplementedError("planes that differ in size or depth")
        with _opened(page.parent):
            if page.keyframe.is_contiguous:
                page.asarray(out=out)
                return
            workers = THREADS if threads and len(pages) == 1 else 1
            pieces = page.segments(maxworkers=workers, buffersize=BLOCK_BYTES)
            for done, (piece, (plane, z, y, x, _), (depth, height, width, _)) in enumerate(pieces):
                progress(done / len(page.dataoffsets))
                if piece is not None:  # A sparse file leaves out what is zero.
                    place = out[plane, z : z + depth, y : y + height, x : x + width]
                    place[:] = piece[: place.shape[0], : place.shape[1], : place.shape[2]]

    with _opened(key.parent):
        key.parent.filehandle.set_lock(True)
        key.init_decode()
        run_jobs(read_page, range(len(pages)), progress, threads)
    return samples.reshape(shape)[within]


def _suits_libtiff(series: PageSeries) -> bool:
    """Say whether this is one plain picture in LZW, or a small one, for which libtiff is faster."""
    page = series.key
    is_small = page.compression in _SIMPLE_COMPRESSIONS and page.nbytes <= BLOCK_BYTES
    return bool(
        len(series.pages) == 1
        and not series.other_files
        and (page.compression == COMPRESSION.LZW or is_small)
        and page.index == 0
        and not page.is_lsm
        and page.photometric in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.RGB)
        and page.bitspersample in (8, 16)
        and page.dtype.kind == "u"
        and page.imagedepth == 1
        and all(page.databytecounts)
    )


@contextmanager
def _opened(tiff: TiffFile) -> Iterator[None]:
    """Open the file again for a while, if it has been closed."""
    was_closed = tiff.filehandle.closed
    if was_closed:
        tiff.filehandle.open()
    try:
        yield
    finally:
        if was_closed:
            tiff.filehandle.close()
