"""Which format a file is in, judged by its first bytes, and the errors of reading one."""

import glob
import os
import re
from collections.abc import Callable
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from pcadesk.core.errors import InputError

HEAD_BYTES = 4096

MRC_SUFFIXES = (".mrc", ".mrcs")
SHARED_SUFFIXES = (".hdr", ".mat", ".emd")
"""Other formats use these too, so a file with one and unknown content is not called damaged."""
IMAGE_SUFFIXES = (
    *(".png", ".apng", ".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".tif", ".tiff", ".webp"),
    *(".avif", ".heic", ".heif", ".bmp", ".gif", ".pgm", ".ppm", ".pbm", ".pnm", ".npy", ".pcaz"),
    *(".lsm", ".stk", ".btf", ".h5", ".hdf5", ".hspy", *MRC_SUFFIXES, *SHARED_SUFFIXES),
)
ENVI_DATA_SUFFIXES = ("", ".img", ".dat", ".raw", ".bsq", ".bil", ".bip", ".bin", ".hyspex")


class MixedImages(InputError):
    """The images of a set differ in a way that `match` can even out."""

    def __init__(self, difference: str) -> None:
        super().__init__(difference)
        self.difference = difference
        """Names the odd files. It has no full stop, so that advice can follow it."""

    def __str__(self) -> str:
        return f'{self.difference}; pass match="resize" or match="crop" to make them match.'


class DamagedImage(InputError):
    """One file of several cannot be read, and `skip_damaged` would open the rest."""


class UnreadableFile(InputError):
    """A file is damaged, or in a form that we cannot decode."""


class NotAnImage(UnreadableFile):
    """A file holds something that we do not read. In a folder it is passed over."""


class MalformedFile(Exception):
    """One of our readers found that a file breaks the rules of its format."""


class FileFormat(NamedTuple):
    name: str
    signature: bytes = rb"(?!)"
    """A regular expression for the start of the file."""
    reader: str | None = None
    """The module and function that read its header, if we read it."""
    advice: str | None = None
    """How to convert it, if it holds images that we do not read."""
    suffixes: tuple[str, ...] = ()
    """These identify it where no signature does."""


_GAP = rb"(?:\s|#[^\r\n]*+)++"
# A table whose rows are labelled P1, P2, ... begins like the kinds that are written as text.
_NETPBM = rb"P[4-6]%b(?:\d+%b\d|\Z)|P[1-3]%b(?:\d++|%b)*+\Z" % ((_GAP,) * 4)
_FIJI = "open it in Fiji with Bio-Formats and save it as TIFF"
_HYPERSPY = "load it in HyperSpy and save it as .hspy"
_GDAL = "convert it to TIFF with gdal_translate"
_EDITOR = "export it as PNG or TIFF from an image editor"
_FFMPEG = "turn it into a folder of frames with ffmpeg -i VIDEO frames/%05d.png"

ENVI = FileFormat("ENVI", rb"(?:\xef\xbb\xbf)?ENVI\s[^=]*=", "raw.open_envi")
HDF5 = FileFormat("HDF5", rb"(?:|.{512}|.{1024}|.{2048})\x89HDF\r\n\x1a\n", "hdf5.open_hdf5")
_TIFF = FileFormat("TIFF", rb"II[*+]\0|MM\0[*+]", "tiff.open_tiff")
_CAMERA_RAW = FileFormat(
    "camera raw",
    rb"FUJIFILMCCD-RAW|IIR[OS]\x08\0|IIU\0|....ftypcrx ",
    advice="export it as TIFF or JPEG from a raw converter",
    suffixes=(".dng", ".cr2", ".nef", ".nrw", ".arw", ".sr2", ".pef", ".srw", ".3fr", ".erf"),
)
_FORMATS = (
    FileFormat("PNG", rb"\x89PNG\r\n\x1a\n", "png.open_png"),
    FileFormat("JPEG-LS", rb"\xff\xd8\xff\xf7", advice=_EDITOR),
    FileFormat("JPEG", rb"\xff\xd8\xff", "jpeg.open_jpeg"),
    FileFormat("DICOM", rb".{128}DICM", advice=_FIJI, suffixes=(".dcm",)),  # May begin as TIFF.
    _TIFF,
    FileFormat("NumPy", rb"\x93NUMPY", "raw.open_npy"),
    FileFormat("Netpbm", _NETPBM, "raw.open_netpbm"),
    FileFormat("GIF", rb"GIF8[79]a", "pillow.open_gif"),
    FileFormat("WebP", rb"RIFF....WEBP", "pillow.open_webp"),
    FileFormat("BMP", rb"BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\0\0\0", "pillow.open_bmp"),
    FileFormat("AVIF", rb"....ftyp(?:....){0,8}?avi[fs]", "pillow.open_avif"),
    FileFormat("HEIC", rb"....ftyp(?:hei[cxms]|hev[cxms]|mif1|msf1)", "pillow.open_heic"),
    FileFormat("PCAZ", rb"\x89PCAZ", "opening.open_pcaz"),
    ENVI,
    HDF5,
    FileFormat("MRC", rb".{13}\0\0.{193}MAP[ \0]", "raw.open_mrc", suffixes=MRC_SUFFIXES),
    _CAMERA_RAW,
    FileFormat("Zeiss CZI", rb"ZISRAWFILE", advice=_FIJI, suffixes=(".czi",)),
    FileFormat("Zeiss ZVI", advice=_FIJI, suffixes=(".zvi",)),
    FileFormat("Nikon ND2", rb"\xda\xce\xbe\x0a", advice=_FIJI, suffixes=(".nd2",)),
    FileFormat("Leica LIF", rb"\x70\0\0\0.{4}\x2a.{4}<\0", advice=_FIJI, suffixes=(".lif",)),
    FileFormat("Olympus", rb"OLYMPUSRAW", advice=_FIJI, suffixes=(".oib", ".oif", ".oir")),
    FileFormat("NIfTI", rb".{344}n[+i]1\0", advice=_FIJI, suffixes=(".nii", ".nii.gz")),
    FileFormat("Analyze", rb"\x5c\x01\0\0.{34}r|\0\0\x01\x5c.{34}r", advice=_FIJI),
    FileFormat("NRRD", rb"NRRD000", advice=_FIJI),
    FileFormat("FITS", rb"SIMPLE  = ", advice=_FIJI),
    FileFormat("Gatan DigitalMicrograph", advice=_HYPERSPY, suffixes=(".dm3", ".dm4")),
    FileFormat("FEI TIA", rb"II\x97\x01", advice=_HYPERSPY, suffixes=(".emi",)),
    FileFormat("Bruker BCF", rb"AAMVHFSS", advice=_HYPERSPY, suffixes=(".bcf",)),
    FileFormat("Renishaw WDF", rb"WDF1", advice=_HYPERSPY),
    FileFormat("older MATLAB", rb"MATLAB 5\.0", advice="save it again in MATLAB with -v7.3"),
    FileFormat("NumPy archive", advice="save one array with numpy.save", suffixes=(".npz",)),
    FileFormat("HDF4", rb"\x0e\x03\x13\x01", advice=_GDAL),
    FileFormat("classic NetCDF", rb"CDF[\x01\x02\x05]", advice=_GDAL),
    FileFormat("ERDAS Imagine", rb"EHFA_HEADER_TAG", advice=_GDAL),
    FileFormat("JPEG 2000", rb"\0\0\0\x0cjP  |\xff\x4f\xff\x51", advice=_EDITOR),
    FileFormat("JPEG XL", rb"\xff\x0a|\0\0\0\x0cJXL ", advice=_EDITOR),
    FileFormat("Photoshop", rb"8BPS\0", advice=_EDITOR),
    FileFormat("GIMP", rb"gimp xcf ", advice=_EDITOR),
    FileFormat("OpenEXR", rb"\x76\x2f\x31\x01", advice=_EDITOR),
    FileFormat("Radiance HDR", rb"#\?(?:RADIANCE|RGBE)", advice=_EDITOR),
    FileFormat("PAM or PFM", rb"P7\nWIDTH|P[Ff]\n\d+\s\d+\n", advice=_EDITOR),
    FileFormat("Targa", advice=_EDITOR, suffixes=(".tga",)),
    FileFormat("SVG", rb"(?:<[?!][^>]*+>\s*+)*+<svg", advice=_EDITOR),
    FileFormat("MP4 or QuickTime video", rb"....(?:ftyp|moov|mdat)", advice=_FFMPEG),
    FileFormat("AVI video", rb"RIFF....AVI ", advice=_FFMPEG),
    FileFormat("Matroska or WebM video", rb"\x1a\x45\xdf\xa3", advice=_FFMPEG),
    FileFormat("MPEG video", rb"\0\0\x01[\xb3\xba]", advice=_FFMPEG, suffixes=(".mts", ".m2ts")),
    FileFormat("Windows Media video", rb"\x30\x26\xb2\x75", advice=_FFMPEG),
    FileFormat("PDF", rb"%PDF-"),
    FileFormat("HTML", rb"\s*+<(?i:!doctype html|html)"),
    FileFormat("ZIP", rb"PK\x03\x04"),
    FileFormat("gzip", rb"\x1f\x8b\x08"),
    FileFormat("Parquet", rb"PAR1\x15"),
    FileFormat("SQLite", rb"SQLite format 3\0"),
)
_SIGNATURES = re.compile(b"|".join(b"(%b)" % each.signature for each in _FORMATS), re.DOTALL)


def format_of(head: bytes, name: str = "", path: Path | None = None) -> FileFormat | None:
    """Return the format of a file that begins with these HEAD_BYTES, if it is a known one."""
    if path and envi_header(path):
        return ENVI
    match = _SIGNATURES.match(head)
    found = _FORMATS[match.lastindex - 1] if match and match.lastindex else None
    # Raw photos begin like TIFF, but what a TIFF reader finds in them is a thumbnail.
    if found is _TIFF and name.lower().endswith(_CAMERA_RAW.suffixes):
        return _CAMERA_RAW
    if found and (found.reader or found.advice):
        return found
    return next((each for each in _FORMATS if name.lower().endswith(each.suffixes)), found)


@cache
def imported(name: str) -> Callable[..., Any]:
    """Return a function such as "png.open_png". A format's libraries load only when needed."""
    module, _, function = name.partition(".")
    return getattr(import_module(f"{__package__}.{module}"), function)


def format_name(head: bytes) -> str | None:
    """Return a name such as "DICOM" or "ZIP" for a file that begins with these bytes."""
    found = format_of(head)
    return found.name if found else None


def envi_data(header: Path) -> Path | None:
    """Return the data file beside an ENVI header: by a usual suffix, or else the largest."""
    if header.suffix.lower() != ".hdr" or not header.is_file():
        return None
    try:
        with header.open("rb") as file:
            head = file.read(HEAD_BYTES)
    except OSError:
        return None
    if format_of(head) is not ENVI or re.search(rb"(?i)file type\s*=\s*TIFF", head):
        return None
    suffixes = (spelt for suffix in ENVI_DATA_SUFFIXES for spelt in (suffix, suffix.upper()))
    beside = (header.with_name(header.stem + suffix) for suffix in suffixes)
    if usual := next(filter(Path.is_file, beside), None):
        return usual
    beside = header.parent.glob(f"{glob.escape(header.stem)}.*")
    others = [path for path in beside if path.is_file() and not has_image_suffix(path.name)]
    others = [path for path in others if path.stem == header.stem]
    return max(others, key=os.path.getsize, default=None)


def envi_header(data: Path) -> Path | None:
    """Return the ENVI header beside a file that is its data."""
    if has_image_suffix(data.name) or not data.name:
        return None
    names = (stem + suffix for stem in (data.name, data.stem) for suffix in (".hdr", ".HDR"))
    headers = map(data.with_name, names)
    return next((header for header in headers if envi_data(header) == data), None)


def has_image_suffix(name: str) -> bool:
    return name.lower().endswith(IMAGE_SUFFIXES)


def without_image_suffix(name: str) -> str:
    return name.rpartition(".")[0] if has_image_suffix(name) else name


def looks_like_image(path: str | Path) -> bool:
    """Say whether a file is meant as images, by its name or content, even if we cannot read it."""
    path = Path(path)
    try:
        if has_image_suffix(path.name):
            return not path.is_dir()
        if not path.is_file():
            return False
        with path.open("rb") as file:
            found = format_of(file.read(HEAD_BYTES), path.name, path)
    except OSError:
        return False
    return bool(found and (found.reader or found.advice))
