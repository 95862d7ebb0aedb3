import io
import struct
import subprocess
import sys
import zlib

import numpy as np
import pytest
import tifffile
from PIL import Image

from pcadesk import InputError
from pcadesk.files.limits import check_size

CAPPED_READ = """
import resource, sys, pcadesk.files.images.raw
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + int(sys.argv[1]),) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
for path in sys.argv[2:]:
    try:
        print(pcadesk.read_images(path).pixels.shape)
    except pcadesk.InputError as error:
        print(error)
"""
linux = pytest.mark.skipif(sys.platform != "linux", reason="caps memory as Linux does")


def read_under_a_cap(*paths, cap=400_000_000):
    command = [sys.executable, "-c", CAPPED_READ, str(cap), *paths]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.stderr == ""
    return result.stdout.splitlines()


def claiming(kind, side):
    """Return a tiny file whose header claims to be side × side colour pixels."""
    file = io.BytesIO()
    if kind == "npy":
        header = {"descr": "|u1", "fortran_order": False, "shape": (side, side, 3)}
        np.lib.format.write_array_header_1_0(file, header)
        return file.getvalue()
    if kind == "ppm":
        return b"P6 %d %d 255\n" % (side, side)
    Image.new("RGB", (8, 8)).save(file, kind)
    data = file.getbuffer()
    if kind == "png":
        struct.pack_into(">II", data, 16, side, side)
        struct.pack_into(">I", data, 29, zlib.crc32(data[12:29]))
    elif kind == "tiff":
        tags = tifffile.TiffFile(io.BytesIO(data)).pages.first.tags
        for name in ("ImageWidth", "ImageLength", "RowsPerStrip"):
            struct.pack_into("<I", data, tags[name].valueoffset, side)
    elif kind == "jpeg":
        struct.pack_into(">HH", data, bytes(data).index(b"\xff\xc0") + 5, side, side)
    else:
        struct.pack_into(*{"bmp": ("<ii", data, 18), "gif": ("<HH", data, 6)}[kind], side, side)
    return bytes(data)


@pytest.mark.parametrize(
    ("shape", "dtype"),
    [((1, 12240, 16320, 3), "u2"), ((8000, 512, 512), "u2"), ((100_000, 64, 64, 3), "u1")],
)
def test_what_people_really_bring_is_within_the_limits(shape, dtype):
    assert check_size("a", shape, dtype) is None


@pytest.mark.parametrize(
    ("shape", "sentence"),
    [
        ((1, 30_000, 20_000), "a is 20,000 × 30,000 pixels .600 megapixels.*limit is 500"),
        ((2_000_000, 2, 2), "2,000,000 images, and the limit is 1,000,000"),
        ((1, 2, 2, 5000), "5,000 channels, and the limit is 4,096"),
        ((10_000, 1000, 1000), "20.0 GB of pixels, and the limit is 16 GB"),
        ((1, 0, 5), "a has no pixels"),
    ],
)
def test_a_refusal_gives_the_size_and_the_limit(shape, sentence):
    with pytest.raises(InputError, match=sentence):
        check_size("a", shape, np.uint16)


@linux
def test_every_format_is_refused_from_its_header(tmp_path):
    kinds = ("png", "jpeg", "tiff", "bmp", "gif", "ppm", "npy")
    for kind in kinds:
        (tmp_path / kind).write_bytes(claiming(kind, 60_000))
    assert read_under_a_cap(*(tmp_path / kind for kind in kinds)) == [
        f"{kind} is 60,000 × 60,000 pixels (3,600 megapixels), and the limit is 500 megapixels."
        for kind in kinds
    ]


@linux
def test_a_folder_is_refused_before_any_file_is_decoded(tmp_path):
    for index in range(20):
        (tmp_path / f"{index}.png").write_bytes(claiming("png", 20_000))
    assert read_under_a_cap(tmp_path) == [
        f"{tmp_path} holds 24.0 GB of pixels, "
        "and the limit is 16 GB unless they lie uncompressed in one file."
    ]


@linux
def test_below_the_limits_a_stack_takes_its_own_size_or_says_that_memory_is_short(tmp_path):
    for count in (70, 200):
        np.lib.format.open_memmap(tmp_path / f"{count}.npy", "w+", np.uint8, (count, 1000, 1000))
    assert read_under_a_cap(tmp_path / "200.npy", tmp_path / "70.npy", cap=100_000_000) == [
        f"There is not enough memory to open {tmp_path / '200.npy'}.",
        "(70, 1000, 1000)",
    ]
