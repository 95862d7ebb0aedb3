"""A bad file is refused with its cause, whatever is wrong with it."""

import struct
import tracemalloc
import zlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pcadesk import ImageSet, InputError, compress, decompress, read_images
from pcadesk.document.image_set import PixelSize

HEADER = 39


@pytest.fixture(scope="module")
def files(photo, faces):
    small = photo[:40, :50]
    extras = {"alpha": faces[:8], "profile": b"profile", "pixel_size": PixelSize(1, 2, "mm")}
    return [
        compress(small, psnr=35).data,
        compress(small, k=4, layout="rows").data,
        compress(small[:12, :12].astype(np.int16), size=10**6).data,
        compress(faces[:20], psnr=33).data,
        compress(ImageSet(faces[:8], tuple("abcdefgh"), **extras), psnr=30).data,
    ]


def sealed(content):
    return bytes(content) + struct.pack("<I", zlib.crc32(content))


def rewritten(data, shape=None, extras=None, picture=None):
    """Return a file with other parts, and with the lengths and the checksum that suit them."""
    *own_shape, length, _ = struct.unpack_from("<IIIHQQ", data, 9)
    extras = data[HEADER : HEADER + length] if extras is None else extras
    picture = data[HEADER + length : -4] if picture is None else picture
    sizes = struct.pack("<IIIHQQ", *(shape or own_shape), len(extras), len(picture))
    return sealed(data[:9] + sizes + extras + picture)


def outcome(data, most_bytes=20e6):
    """Return the images or the refusal, having checked the memory that it took."""
    tracemalloc.start()
    try:
        return decompress(data, name="x.pcaz")
    except InputError as error:
        return str(error)
    finally:
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < most_bytes


def test_every_cut_is_named(files):
    for length in range(1, len(files[0])):
        assert outcome(files[0][:length]).startswith("x.pcaz is damaged: it is cut short")
    assert outcome(b"") == "x.pcaz is damaged: it is empty."


def test_every_changed_byte_is_noticed(files):
    for place in range(len(files[0])):
        data = bytearray(files[0])
        data[place] ^= 1 << place % 8
        assert outcome(data).startswith("x.pcaz is ")


def test_a_newer_version_asks_for_a_newer_program(files, tmp_path):
    (tmp_path / "new.pcaz").write_bytes(files[0][:7] + b"\3 anything")
    with pytest.raises(InputError, match=r"new\.pcaz is in version 3 .* needs a newer PCA Desk"):
        read_images(tmp_path / "new.pcaz")


def test_other_files_are_named_as_such(tmp_path):
    assert outcome(b"\x89PNG\r\n\x1a\n" + bytes(99)) == "x.pcaz is not a .pcaz file."
    with pytest.raises(InputError, match=r"Cannot read .*absent\.pcaz: no such file"):
        decompress(tmp_path / "absent.pcaz")


@pytest.mark.parametrize(
    ("shape", "cause"),
    [
        ((1, 2**32 - 1, 2**32 - 1, 3), "limit is 500 megapixels"),
        ((2**32 - 1, 1, 1, 1), "limit is 1,000,000"),
        ((10**6, 1000, 1000, 3), "limit is 16 GB"),
        ((1, 8, 8, 300), "at most 256"),
        ((1, 0, 8, 3), "no pixels"),
    ],
)
def test_a_size_past_the_limits_is_refused_from_the_header(files, shape, cause):
    assert cause in outcome(rewritten(files[0], shape=shape), 1e6)


@pytest.mark.parametrize("shape", [(1, 20_000, 20_000, 3), (1000, 2000, 2000, 3)])
def test_a_large_size_without_the_data_for_it_is_refused_early(files, shape):
    assert "damaged" in outcome(rewritten(files[0], shape=shape), np.prod(shape) / 10)


def test_a_picture_that_ends_too_early_or_too_late_is_refused(files):
    picture = files[0][HEADER:-4]
    for wrong in (b"", picture[:-40], picture[:-1], picture + bytes(40)):
        assert "damaged" in outcome(rewritten(files[0], picture=wrong))


@pytest.mark.parametrize(
    ("notes", "rest"),
    [
        (b"[" * 5000, b""),
        (b"[]", b""),
        (b'{"names":["one","two"]}', b""),
        (b'{"names":[1]}', b""),
        (b'{"pixel_size":[NaN,1,"m"]}', b""),
        (b'{"pixel_size":[0,1,"m"]}', b""),
        (b"{}", b"too little alpha"),
        (b"{}", bytes(30_000_000)),
        (b"[" + b"[]," * 3_000_000 + b"[]]", b""),
    ],
    ids=range(9),
)
def test_senseless_extras_are_refused(files, notes, rest):
    extras = zlib.compress(struct.pack("<II", len(notes), 0) + notes + rest)
    assert "damaged" in outcome(rewritten(files[0], extras=extras))


@settings(max_examples=50)
@given(st.data())
@pytest.mark.filterwarnings("error")
def test_changes_under_a_repaired_checksum_give_pixels_or_a_refusal(files, data):
    content = bytearray(data.draw(st.sampled_from(files))[:-4])
    # Not the high bytes of the shape: a file may rightly hold a large, plain picture.
    places = st.sampled_from([8, 9, 13, 17]) | st.integers(23, len(content) - 1)
    for place, byte in data.draw(st.dictionaries(places, st.integers(0, 255), max_size=3)).items():
        content[place] = byte
    result = outcome(sealed(content), 100e6)
    if isinstance(result, str):
        assert result.startswith("x.pcaz ")
    else:
        assert result.pixels.shape[:3] == struct.unpack_from("<III", content, 9)
