"""Damaged files end in a result or in one sentence."""

import gc
import io
import struct
import tempfile
import tracemalloc
from contextlib import suppress
from pathlib import Path

import h5py
import mrcfile
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image

from pcadesk import InputError, read_images
from pcadesk.core.progress import Cancelled
from pcadesk.files import limits
from pcadesk.files.images import decode_image

FRAMES = np.random.default_rng(0).integers(0, 256, (5, 16, 24, 3), np.uint8)


def by_pillow(kind, frames=1, mode="RGB", **options):
    first, *rest = (Image.fromarray(frame).convert(mode) for frame in FRAMES[:frames])
    return lambda file: first.save(file, kind, save_all=bool(rest), append_images=rest, **options)


def by_tifffile(**options):
    return lambda file: tifffile.imwrite(file, FRAMES[..., 0].astype("u2"), **options)


def by_mrcfile(file):
    with tempfile.TemporaryDirectory() as folder:
        mrcfile.write(path := Path(folder, "a.mrc"), FRAMES[..., 0].astype("i2"), voxel_size=2)
        file.write(path.read_bytes())


def by_h5py(file):
    with h5py.File(file, "w") as root:
        root.create_dataset("a/b", data=FRAMES, compression="gzip")


WRITERS = {
    "png": by_pillow("PNG", mode="RGBA", icc_profile=b"profile", exif=b"MM\0*\0\0\0\x08\0\0"),
    "animated png": by_pillow("PNG", 3),
    "jpeg": by_pillow("JPEG"),
    "cmyk jpeg": by_pillow("JPEG", mode="CMYK", progressive=True, icc_profile=b"profile"),
    "gif": by_pillow("GIF", 3),
    "bmp": by_pillow("BMP", mode="P"),
    "webp": by_pillow("WEBP", 2),
    "still webp": by_pillow("WEBP", mode="RGBA"),
    "avif": by_pillow("AVIF"),
    "ppm": by_pillow("PPM"),
    "text pgm": lambda file: file.write(b"P2\n3 2\n999\n1 2 3\n400 500 6"),
    "npy": lambda file: np.save(file, FRAMES),
    "pages": by_pillow("TIFF", 5, mode="P"),
    "imagej": by_tifffile(imagej=True, resolution=(2, 2), metadata={"unit": "um", "axes": "TYX"}),
    "ome": by_tifffile(ome=True, compression="zlib", metadata={"PhysicalSizeX": 2, "axes": "ZYX"}),
    "tiled": by_tifffile(compression="lzw", tile=(16, 16), bigtiff=True),
    "labelled": by_tifffile(imagej=True, metadata={"axes": "ZYX", "Labels": list("abcde")}),
    "lzw photo": by_pillow("TIFF", compression="tiff_lzw"),
    "shaped": by_tifffile(),
    "mrc": by_mrcfile,
    "hdf5": by_h5py,
    "plain": by_tifffile(metadata=None),
}


@pytest.fixture(params=WRITERS)
def sound(request):
    file = io.BytesIO()
    WRITERS[request.param](file)
    return file.getvalue()


def result_or_sentence(data):
    try:
        images = decode_image(data, "sample.png")
    except InputError as error:
        assert "sample.png" in str(error) and "\n" not in str(error)
        # tifffile meets some wrong tags with a TypeError, which cannot be told from a wrong call.
        assert "its own fault" not in str(error) or "TypeError" in str(error)
        return None
    assert len(images.names) == len(images.pixels) and images.pixels.size
    return images


def test_a_file_cut_short_gives_whole_frames_with_a_note_or_is_refused(sound):
    whole = decode_image(sound, "sample").pixels
    for length in np.linspace(0, len(sound) - 1, 60, dtype=int):
        if images := result_or_sentence(sound[:length]):
            count = len(images.pixels)
            assert_array_equal(images.pixels, whole[:count], err_msg=f"at {length} of {len(sound)}")
            assert count == len(whole) or images.notes, f"at {length} of {len(sound)}"


def test_changed_bytes_end_in_a_result_or_a_sentence(sound, monkeypatch, capfd):
    monkeypatch.setattr(limits, "MAX_BYTES", 10_000_000)
    rng = np.random.default_rng(1)
    for _ in range(80):
        data = np.frombuffer(sound, np.uint8).copy()
        # Headers are at the start, and in TIFF at the end too.
        places = (rng.beta(0.3, 0.6, rng.integers(1, 5)) * (len(data) - 1)).astype(int)
        data[places] = rng.choice([0, 1, 255, rng.integers(256)], len(places))
        result_or_sentence(data.tobytes())
    assert capfd.readouterr().err == ""


@pytest.fixture
def traced_without_collector():
    gc.disable()
    tracemalloc.start()
    yield
    tracemalloc.stop()
    gc.enable()


@pytest.mark.parametrize("side", [200, 400], ids=["decoded at first sight", "decoded in threads"])
@pytest.mark.parametrize("fault", ["empty", "cut short", "too large", "cancelled"])
def test_a_failed_read_frees_its_pixels_at_once(tmp_path, request, side, fault):
    for index in range(50):
        Image.new("L", (side, side)).save(tmp_path / f"{index}.jpg")
    read_images(tmp_path)  # It imports what it needs.
    odd = tmp_path / "49.jpg"
    contents = {"cut short": odd.read_bytes()[:-50], "too large": b"P5 99999 99999 255 "}
    odd.write_bytes(contents.get(fault, b""))

    def progress(share):
        if fault == "cancelled" and share > 0.8:
            raise Cancelled

    request.getfixturevalue("traced_without_collector")
    with suppress(InputError, Cancelled):
        read_images(tmp_path, skip_damaged=fault == "cancelled", progress=progress)
        pytest.fail("It was read.")
    kept, peak = tracemalloc.get_traced_memory()
    assert kept < 5 * side**2, f"of {peak}"


def test_pages_that_form_a_loop_are_refused():
    file = io.BytesIO()
    tifffile.imwrite(file, np.zeros((150, 5, 6), np.uint8), metadata=None)
    file.seek(0)
    pages = tifffile.TiffFile(file).pages
    struct.pack_into("<I", file.getbuffer(), pages.next_page_offset, pages[120].offset)
    with pytest.raises(InputError, match="damaged"):
        decode_image(file.getvalue(), "loop.tif")


@pytest.mark.parametrize("error", [TypeError, AttributeError, IndexError, ValueError, ImportError])
def test_a_bug_of_ours_is_neither_called_damage_nor_skipped(tmp_path, monkeypatch, error):
    def broken(*arguments, **options):
        raise error("a slip")

    Image.new("L", (4, 4)).save(tmp_path / "1.png")
    Image.new("L", (4, 4)).save(tmp_path / "2.tif")
    monkeypatch.setattr("pcadesk.files.images.tiff.arrange", broken)
    with pytest.raises(InputError, match=r"failed to read 2.tif.*a slip") as caught:
        read_images(tmp_path, skip_damaged=True)
    assert "damaged" not in str(caught.value) and isinstance(caught.value.__cause__, error)


def photo_as_jpeg(**options):
    y, x = np.mgrid[:160, :240]
    grain = np.random.default_rng(0).integers(0, 40, (160, 240, 3))
    file = io.BytesIO()
    Image.fromarray((np.dstack([x, y, x ^ y]) * 0.8 + grain).astype("u1")).save(
        file, "JPEG", **options
    )
    return file.getvalue()


@pytest.mark.parametrize("options", [{}, {"optimize": True}, {"restart_marker_rows": 1}])
def test_a_jpeg_with_a_wiped_or_lost_sector_is_refused(options):
    data = photo_as_jpeg(quality=90, **options)
    for start in range(2048, len(data) - 2048, 2048):
        for filling in (bytes(512), b""):
            with pytest.raises(InputError, match=r"a.jpg is damaged"):
                decode_image(data[:start] + filling + data[start + 512 :], "a.jpg")


@pytest.mark.parametrize("options", [{"optimize": True}, {"progressive": True}])
def test_the_zeros_of_a_flat_area_are_no_damage(options):
    picture, file = np.zeros((800, 800), np.uint8), io.BytesIO()
    picture[-8:, -8:] = 200
    Image.fromarray(picture).save(file, "JPEG", **options)
    assert bytes(256) in file.getvalue()
    assert_array_equal(decode_image(file.getvalue(), "a").pixels[0], Image.open(file))


@pytest.mark.parametrize("padding", [bytes(3), bytes(700), b"\xff" * 40, b"some junk 12"])
@pytest.mark.parametrize("marker", [b"\xff\xd9", b"\xff\xd3", b"\xff\xda"])
def test_padding_before_a_marker_of_a_jpeg_is_harmless(padding, marker):
    data = photo_as_jpeg(restart_marker_rows=1)
    padded = decode_image(data.replace(marker, padding + marker, 1), "a")
    assert_array_equal(padded.pixels[0], Image.open(io.BytesIO(data)))
