import io
import json
from dataclasses import astuple, replace

import cv2
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image

from pcadesk import ImageSet, InputError, read_images, write_images
from pcadesk.core.progress import Cancelled
from pcadesk.document.image_set import AxisPositions, PixelSize, ValueCalibration, subset
from pcadesk.files.images import (
    decode_image,
    encode_image,
    metadata_of,
    with_metadata,
    write_blocks,
)


def image_set(pixels, **fields):
    return ImageSet(pixels, tuple(f"image {index}" for index in range(len(pixels))), **fields)


def files_in(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*.*"))


@pytest.mark.parametrize("dtype", ["u1", "u2", "i2", "u4", "f4"])
@pytest.mark.parametrize("channels", [(), (2,), (3,), (4,)])
@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize("has_alpha", [False, True])
def test_tiff_gives_back_everything(noise, dtype, channels, count, has_alpha):
    pixels = noise(count, 5, 4, *channels, dtype=dtype)
    alpha = noise(count, 5, 4, dtype=dtype) if has_alpha else None
    images = image_set(pixels, alpha=alpha, pixel_size=PixelSize(0.25, 0.125, "µm"))
    back = decode_image(encode_image(images, ".tif"), "a.tif")
    assert_array_equal(back.pixels, pixels, strict=True)
    assert_array_equal(back.alpha, alpha)
    assert back.pixel_size == images.pixel_size


@pytest.mark.parametrize("shape", [(1, 1, 1), (2, 1, 3), (3, 3, 1), (4, 1, 1, 3), (2, 3, 1, 2)])
@pytest.mark.parametrize("dtype", ["u1", "f4"])
def test_a_tiff_of_very_thin_images_keeps_its_shape(noise, shape, dtype):
    pixels = noise(*shape, dtype=dtype)
    assert_array_equal(decode_image(encode_image(image_set(pixels), ".tif"), "a").pixels, pixels)


@pytest.mark.parametrize(
    ("dtype", "stored"), [("i1", "i2"), ("i8", "i4"), ("f2", "f4"), ("f8", "f4")]
)
def test_a_type_that_imagej_lacks_becomes_the_nearest(noise, dtype, stored):
    pixels = noise(2, 5, 6, dtype="i1").astype(dtype)
    back = decode_image(encode_image(image_set(pixels), ".tif"), "a").pixels
    assert_array_equal(back, pixels.astype(stored), strict=True)


@pytest.mark.parametrize("value", [2**40, 1e160, 1e-160])
def test_values_that_32_bits_cannot_hold_are_refused(value):
    with pytest.raises(InputError, match="use NPY"):
        encode_image(image_set(np.full((1, 2, 2), value)), ".tif")


def test_values_that_differ_beyond_the_digits_of_32_bits_are_refused(noise):
    with pytest.raises(InputError, match="differ too little"):
        encode_image(image_set(1e12 + noise(2, 5, 6, dtype="f8")), ".tif")


def test_float_eigenimages_are_one_page_each(tmp_path, noise):
    pixels = noise(3, 5, 6, dtype="f4")
    write_images(image_set(pixels), tmp_path / "eigenimages.tif")
    with tifffile.TiffFile(tmp_path / "eigenimages.tif") as tiff:
        assert_array_equal([page.asarray() for page in tiff.pages], pixels, strict=True)


def test_a_stack_has_imagejs_calibration_and_labels(tmp_path, noise):
    size = PixelSize(0.25, 0.5, "µm")
    images = ImageSet(noise(2, 5, 6, dtype="u2"), ("s1/α.png", "s2/β.png"), pixel_size=size)
    write_images(images, tmp_path / "a.tif")
    with tifffile.TiffFile(tmp_path / "a.tif") as tiff:
        assert tiff.imagej_metadata["unit"] == "\\u00B5m"
        assert tiff.pages.first.resolution == (4, 2)
    assert read_images(tmp_path / "a.tif").names == images.names


@pytest.mark.parametrize("dtype", ["u1", "u2"])
@pytest.mark.parametrize("height", [1, 1100])
def test_another_library_reads_our_png(tmp_path, noise, dtype, height):
    rgba = noise(1, height, 1000, 4, dtype=dtype)
    write_images(image_set(rgba[..., :3], alpha=rgba[..., 3]), tmp_path / "a.png")
    bgra = cv2.imread(str(tmp_path / "a.png"), cv2.IMREAD_UNCHANGED)
    assert_array_equal(bgra[..., [2, 1, 0, 3]], rgba[0], strict=True)


@pytest.mark.parametrize(
    ("suffix", "channels"),
    [(".png", ()), (".PNG", (3,)), (".webp", (3,)), (".bmp", (3,)), (".pgm", ()), (".ppm", (3,))],
)
def test_exact_formats_give_back_the_pixels(noise, suffix, channels):
    pixels = noise(1, 5, 6, *channels)[:, ::-1]
    data = encode_image(image_set(pixels), suffix)
    assert_array_equal(Image.open(io.BytesIO(data)), pixels[0])


def test_npy_gives_back_a_set(tmp_path, noise):
    pixels = noise(2, 5, 6, dtype="f8")
    write_images(image_set(pixels), tmp_path / "a.npy")
    assert_array_equal(np.load(tmp_path / "a.npy"), pixels, strict=True)


def test_jpeg_is_of_high_quality():
    y, x = np.mgrid[:64, :64]
    pixels = np.dstack([4 * x, 4 * y, 128 + 100 * np.sin(x / 3)]).astype("u1")[np.newaxis]
    back = np.asarray(Image.open(io.BytesIO(encode_image(image_set(pixels), "jpg"))), float)
    assert np.sqrt(np.mean((back - pixels[0]) ** 2)) < 2


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".tif", ".webp"])
def test_an_export_has_the_profile_but_not_the_location(tmp_path, noise, profile, suffix):
    exif, long_profile = Image.Exif(), profile + bytes(100_000)
    exif[0x8825] = {1: "N", 2: (48.0, 51.0, 30.0)}
    Image.fromarray(noise(8, 8, 3)).save(tmp_path / "a.jpg", exif=exif, icc_profile=long_profile)
    exported = Image.open(io.BytesIO(encode_image(read_images(tmp_path / "a.jpg"), suffix)))
    assert exported.info["icc_profile"] == long_profile
    assert 0x8825 not in exported.getexif()


def test_png_carries_the_pixel_size(noise):
    images = image_set(noise(1, 5, 6), pixel_size=PixelSize(0.1, 0.3, "µm"))
    assert decode_image(encode_image(images, ".png"), "a").pixel_size == images.pixel_size


@pytest.mark.parametrize(
    ("name", "shape", "dtype", "has_alpha", "sentence"),
    [
        ("a.jpg", (1, 5, 6), "u2", False, "JPEG cannot hold 16-bit pixels; use PNG"),
        ("a.jpg", (1, 5, 6), "u1", True, "JPEG cannot hold transparency; use PNG"),
        ("a.png", (1, 5, 6), "f4", False, "PNG cannot hold 32-bit float pixels; use TIFF"),
        ("a.png", (1, 5, 6, 2), "u1", False, "PNG cannot hold 2-channel images; use TIFF"),
        ("a.png", (2, 5, 6), "u1", False, "2 images in one file; use TIFF .* or a folder"),
        ("a.webp", (1, 1, 20_000), "u1", False, "a side of over 16,383 pixels; use PNG"),
        ("a.xyz", (1, 5, 6), "u1", False, "Cannot write .xyz files; use one of .png"),
    ],
)
def test_a_format_that_falls_short_is_refused(
    tmp_path, noise, name, shape, dtype, has_alpha, sentence
):
    images = image_set(noise(*shape, dtype=dtype), alpha=noise(*shape) if has_alpha else None)
    with pytest.raises(InputError, match=sentence):
        write_images(images, tmp_path / name)
    assert files_in(tmp_path) == []


def test_alpha_that_hides_nothing_does_not_bar_jpeg(noise):
    images = image_set(noise(1, 5, 6), alpha=np.full((1, 5, 6), 255, np.uint8))
    assert encode_image(images, ".jpg").startswith(b"\xff\xd8")


@pytest.mark.parametrize("side", [5, 300])
def test_a_folder_gets_exact_files_by_their_names(tmp_path, noise, side):
    images = ImageSet(noise(4, side, side), ("a.jpg", "s1/2.pgm", "s1/10.TIF", "stack 1"))
    write_images(images, tmp_path / "new/out")
    back = read_images(tmp_path / "new/out")
    assert back.names == ("a.png", "s1/2.pgm", "s1/10.TIF", "stack 1.png")
    assert_array_equal(back.pixels, images.pixels)


def test_names_neither_leave_the_folder_nor_collide(tmp_path, noise):
    names = (
        "../up",
        "/root",
        "C:\\x",
        "..",
        "a.png",
        "A.jpg",
        "a (2)",
        "a.png/b",
        "NUL",
        "é" * 300,
    )
    write_images(ImageSet(noise(10, 5, 6), names), tmp_path / "out")
    written = files_in(tmp_path)
    assert all(name.startswith("out/") for name in written)
    assert len({name.lower() for name in read_images(tmp_path).names}) == 10


def test_a_folder_export_never_replaces_a_source(tmp_path, noise):
    write_images(image_set(noise(2, 5, 6)), tmp_path)
    source = read_images(tmp_path)
    rebuilt = ImageSet(source.pixels // 2, source.names, files=source.files)
    with pytest.raises(InputError, match="one of the inputs"):
        write_images(rebuilt, tmp_path)
    assert_array_equal(read_images(tmp_path).pixels, source.pixels)


@pytest.mark.parametrize("name", ["stack.tif", "folder"])
def test_a_cancelled_export_leaves_the_old_one(tmp_path, noise, name):
    old = image_set(noise(5, 5, 6))
    write_images(old, tmp_path / name)
    before = files_in(tmp_path)

    def cancel(share):
        if share > 0.5:
            raise Cancelled

    with pytest.raises(Cancelled):
        write_images(image_set(noise(5, 5, 6)), tmp_path / name, progress=cancel)
    assert files_in(tmp_path) == before
    assert_array_equal(read_images(tmp_path / name).pixels, old.pixels)


@pytest.mark.parametrize(
    ("size", "back"),
    [
        (PixelSize(0.01, 0.01, "in"), (0.01, 0.01, "in")),
        (PixelSize(0.05149314, 1 / 3, "light years"), (0.05149314, 1 / 3, "light years")),
        (PixelSize(1e-10, 2e-10, "m"), (0.1, 0.2, "nm")),
    ],
)
def test_an_unusual_pixel_size_survives_a_tiff(noise, size, back):
    data = encode_image(image_set(noise(1, 5, 6), pixel_size=size), ".tif")
    assert astuple(decode_image(data, "a").pixel_size) == pytest.approx(back)


@pytest.mark.parametrize("channels", [(), (2,), (3,)])
def test_a_time_series_stays_one_with_its_names(tmp_path, noise, channels):
    images = ImageSet(noise(2, 5, 6, *channels, dtype="u2"), ("a/1", "b/1"), axis="time")
    write_images(images, tmp_path / "a.tif")
    with tifffile.TiffFile(tmp_path / "a.tif") as tiff:
        assert tiff.series[0].axes.startswith("T")
    back = read_images(tmp_path / "a.tif")
    assert (back.names, back.axis) == (images.names, "time")


@pytest.mark.parametrize(("count", "dtype"), [(2, "u1"), (1, "u2")])
def test_another_library_reads_our_colours(tmp_path, noise, count, dtype):
    pixels = noise(count, 90, 100, 3, dtype=dtype)
    write_images(image_set(pixels), tmp_path / "a.tif")
    pages = cv2.imreadmulti(str(tmp_path / "a.tif"), flags=cv2.IMREAD_UNCHANGED)[1]
    assert_array_equal(np.array(pages)[..., ::-1], pixels, strict=True)


@pytest.mark.parametrize(
    "name", ["a.tif", "a.npy", "a.png", "a.jpg", "a.webp", "a.bmp", "a.pgm", "a"]
)
def test_a_disk_that_fills_midway_is_named_in_every_format(tmp_path, noise, name):
    resource = pytest.importorskip("resource")
    old, new = image_set(noise(1, 5, 6)), image_set(noise(1, 2000, 2000))
    write_images(old, tmp_path / name)
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, usual[1]))
    try:
        with pytest.raises(InputError, match=f"{name}: file too large"):
            write_images(new, tmp_path / name)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before


@pytest.mark.parametrize("name", ["a.tif", "a.npy", "folder"])
@pytest.mark.parametrize("channels", [(), (3,), (6,)])
def test_a_stack_is_written_from_blocks_of_images_or_of_rows(tmp_path, noise, name, channels):
    pixels = noise(4, 7, 8, *channels, dtype="f4")
    like = image_set(np.broadcast_to(np.uint8(0), pixels.shape))
    write_blocks(
        like, iter([pixels[:2], pixels[2:3, :3], pixels[2:3, 3:], pixels[3:]]), tmp_path / name
    )
    back = np.load(tmp_path / name) if name == "a.npy" else read_images(tmp_path / name).pixels
    assert_array_equal(back, pixels, strict=True)
    with pytest.raises(ValueError, match="21 rows instead of 28"):
        write_blocks(like, [pixels[:3]], tmp_path / f"short {name}")
    assert not (tmp_path / f"short {name}").exists()


def test_what_the_values_mean_survives_a_tiff_and_json(noise):
    members = {
        "band_axis": AxisPositions((400.5, 500), "µm", (1,)),
        "frame_axis": AxisPositions((0, 1, 5), "s"),
        "no_data": 7,
        "pixel_aspect": 1.25,
        "value_calibration": ValueCalibration(0, (-1024, 0.5), "Gray Value"),
        "white_is_zero": True,
        "history": ("Rebuilt with k = 2.", "images=9, é"),
    }
    bare = image_set(noise(3, 5, 6, 2, dtype="u2"))
    images = replace(bare, **members)
    stored = json.loads(json.dumps(metadata_of(images)))
    for back in (decode_image(encode_image(images, ".tif"), "a"), with_metadata(bare, stored)):
        assert {key: getattr(back, key) for key in members} == members
    assert metadata_of(bare) == {}
    assert decode_image(encode_image(subset(images, [0]), ".tif"), "a").history == images.history


def test_white_is_zero_looks_the_same_in_a_format_that_cannot_say_it(noise):
    images = image_set(noise(1, 5, 6), white_is_zero=True)
    assert_array_equal(Image.open(io.BytesIO(encode_image(images, ".png"))), 255 - images.pixels[0])
