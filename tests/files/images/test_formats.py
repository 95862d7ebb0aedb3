"""Single files in each format, written by other libraries."""

import io
import sys

import cv2
import imagecodecs
import numpy as np
import pillow_heif
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageOps, ImageSequence, PngImagePlugin

from pcadesk import InputError, read_images
from pcadesk.files.images import decode_image, looks_like_image, strip_private


def saved(image, kind, **options):
    file = io.BytesIO()
    (Image.fromarray(image) if isinstance(image, np.ndarray) else image).save(file, kind, **options)
    return file.getvalue()


def as_pillow_sees(data, mode="RGB"):
    return np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(data))).convert(mode))


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "TIFF", "WEBP", "AVIF", "BMP", "GIF", "PPM"])
@pytest.mark.parametrize("name", ["photo", "photo.png", "photo.txt", "写真 صورة.jpg"])
def test_a_format_is_known_by_its_content(tmp_path, noise, kind, name):
    data = saved(noise(12, 17, 3), kind)
    (tmp_path / name).write_bytes(data)
    images = read_images(str(tmp_path / name))
    assert_array_equal(images.pixels, [as_pillow_sees(data)], strict=True)
    assert (images.names, images.files, images.alpha) == ((name,), (tmp_path / name,), None)
    assert looks_like_image(tmp_path / name)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "AVIF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_photos_are_upright(noise, kind, orientation):
    exif = Image.Exif()
    exif[274] = orientation
    data = saved(noise(12, 17, 3), kind, exif=exif)
    pixels = decode_image(data, "photo").pixels
    assert_array_equal(pixels, [as_pillow_sees(data)])
    assert pixels.flags.c_contiguous and pixels.flags.writeable


def test_a_large_photo_and_its_alpha_turn_together(noise):
    exif = Image.Exif()
    exif.endian = "<"
    exif[274] = 6
    rgba = noise(300, 520, 4)
    images = decode_image(saved(rgba, "PNG", exif=exif), "photo")
    assert_array_equal(np.dstack([images.pixels[0], images.alpha[0]]), np.rot90(rgba, -1))


def test_damaged_exif_data_spoils_no_photo(noise):
    data = saved(noise(8, 9, 3), "JPEG", exif=b"Exif\0\0MM\0*\xff\xff\xff\xff")
    assert decode_image(data, "photo").pixels.shape == (1, 8, 9, 3)


@pytest.mark.parametrize(
    ("mode", "options"),
    [("L", {}), ("RGB", {"progressive": True}), ("RGB", {"keep_rgb": True}), ("CMYK", {})],
)
def test_each_kind_of_jpeg_has_the_right_colours(noise, mode, options):
    data = saved(Image.frombytes(mode, (20, 16), noise(16, 20, 4).tobytes()), "JPEG", **options)
    expected = as_pillow_sees(data, "L" if mode == "L" else "RGB")
    assert_allclose(decode_image(data, "photo").pixels[0], expected.astype(int), atol=1)


def test_stray_bytes_in_and_after_a_jpeg_are_passed_over(noise):
    data = saved(noise(8, 9, 3), "JPEG")
    untidy = data.replace(b"\xff\xdb", b"\0\0\xff\xff\xdb", 1) + b"a video follows"
    assert_array_equal(decode_image(untidy, "photo").pixels[0], as_pillow_sees(data))


def test_an_mpo_is_one_photo(noise):
    second = Image.fromarray(noise(4, 4))
    data = saved(noise(8, 9, 3), "MPO", save_all=True, append_images=[second])
    assert_array_equal(decode_image(data, "photo").pixels, [as_pillow_sees(data)])


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "AVIF"])
def test_the_colour_profile_is_kept(noise, profile, kind):
    assert decode_image(saved(noise(8, 9, 3), kind, icc_profile=profile), "a").profile == profile


def test_a_colour_profile_left_on_a_grey_image_is_dropped(noise, profile):
    assert decode_image(saved(noise(8, 9), "JPEG", icc_profile=profile), "a").profile is None


@pytest.mark.parametrize("suffix", [".png", ".ppm", ".tif"])
def test_16_bit_colour_keeps_its_depth(noise, suffix):
    colours = noise(5, 7, 3, dtype="uint16")
    data = cv2.imencode(suffix, colours[..., ::-1])[1].tobytes()
    assert_array_equal(decode_image(data, "deep").pixels, colours[np.newaxis], strict=True)


@pytest.mark.parametrize(
    ("kind", "options"), [("PNG", {}), ("TIFF", {}), ("WEBP", {"lossless": True, "exact": True})]
)
def test_alpha_is_kept_apart(noise, kind, options):
    rgba = noise(5, 7, 4)
    images = decode_image(saved(rgba, kind, **options), "logo")
    assert_array_equal(images.pixels[0], rgba[..., :3])
    assert_array_equal(images.alpha[0], rgba[..., 3])


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "BMP", "PPM"])
def test_one_bit_is_black_and_white(noise, kind):
    bits = noise(5, 11) > 127
    assert_array_equal(decode_image(saved(bits, kind), "mask").pixels[0], 255 * bits)


@pytest.mark.parametrize("kind", ["GIF", "PNG", "WEBP"])
def test_an_animation_is_a_set_in_order(kind):
    frames = np.zeros((11, 6, 11, 3), np.uint8)
    for index, frame in enumerate(frames):
        frame[2:4, index] = 255, 20 * index, 0
    first, *rest = map(Image.fromarray, frames)
    data = saved(first, kind, save_all=True, append_images=rest, lossless=True)
    images = decode_image(data, "dot.gif")
    assert_array_equal(images.pixels, frames)
    assert images.alpha is None
    assert (images.names[0], images.names[-1]) == ("dot 01", "dot 11")


@pytest.mark.parametrize(
    ("data", "expected", "dtype"),
    [
        (b"P5 # a camera\n2 1\n4095\n\x0f\xff\x00\x07", [4095, 7], "uint16"),
        (b"P5\r\n2 1\r\n255\r\n\x05\x06", [5, 6], "uint8"),
        (b"P5\n2 1\n255\n\n ", [10, 32], "uint8"),
        (b"P2\n3 1\n15\n0 5 # a remark\n15\n", [0, 85, 255], "uint8"),
        (b"P3 1 1 1000 1 20 300", [[1, 20, 300]], "uint16"),
        (b"P1\n3 1\n0 1 0\n", [255, 0, 255], "uint8"),
    ],
)
def test_netpbm_files_give_their_stored_values(data, expected, dtype):
    assert_array_equal(decode_image(data, "a").pixels, np.array([[expected]], dtype), strict=True)


def heic(pixels):
    file = io.BytesIO()
    pillow_heif.from_pillow(Image.fromarray(pixels)).save(file, quality=-1, chroma=444)
    return file.getvalue()


def test_heic_opens_with_the_extra():
    colours = np.full((17, 23, 3), (200, 100, 30), np.uint8)
    assert_allclose(decode_image(heic(colours), "a").pixels[0], colours.astype(int), atol=2)


def test_heic_without_the_extra_says_how_to_get_it(noise, monkeypatch):
    data = heic(noise(16, 16, 3))
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    with pytest.raises(InputError, match=r"IMG_1.HEIC .*pcadesk\[heic\]"):
        decode_image(data, "IMG_1.HEIC")


@pytest.mark.parametrize(
    "text", ["x,y\n1,2\n", "BMI,age\n22.5,31\n24.0,35\n", "P1 10 20\nP2 30 40\n", ""]
)
def test_a_table_does_not_look_like_an_image(tmp_path, text):
    (tmp_path / "points.txt").write_text(text)
    assert not looks_like_image(tmp_path / "points.txt")
    with pytest.raises(InputError, match=r"points.txt is not an image"):
        read_images(tmp_path / "points.txt")


def test_a_damaged_image_still_looks_like_one_and_a_folder_does_not(tmp_path):
    (tmp_path / "empty.PNG").touch()
    (tmp_path / "folder.png").mkdir()
    assert looks_like_image(tmp_path / "empty.PNG")
    assert not looks_like_image(tmp_path / "folder.png")


@pytest.mark.parametrize("bits", [10, 12])
@pytest.mark.parametrize("channels", [3, 4])
def test_a_deep_avif_keeps_every_level(noise, bits, channels):
    stored = noise(16, 20, channels, dtype="u2") >> (16 - bits)
    stored[0, 0] = 2**bits - 1
    images = decode_image(imagecodecs.avif_encode(stored, 100, bitspersample=bits), "a")
    assert_array_equal(images.pixels[0] >> (16 - bits), stored[..., :3])
    assert images.pixels.max() == 65535
    assert channels == 3 or images.alpha.max() == 65535


@pytest.mark.parametrize("mode", ["L", "RGBA"])
@pytest.mark.parametrize("count", [1, 3])
def test_grey_clear_and_animated_avif_agree_with_pillow(noise, mode, count):
    first, *rest = (Image.fromarray(noise(16, 20, 4)).convert(mode) for _ in range(count))
    data = saved(
        first,
        "AVIF",
        save_all=True,
        append_images=rest,
        subsampling="4:4:4" if mode != "L" else "4:0:0",
    )
    frames = [
        np.asarray(frame.convert("RGB"), int)
        for frame in ImageSequence.Iterator(Image.open(io.BytesIO(data)))
    ]
    images = decode_image(data, "a")
    assert_allclose(images.pixels.reshape(count, 16, 20, -1) - np.array(frames), 0, atol=2)
    assert (images.alpha is None) == (mode == "L")


def test_the_still_before_an_animated_png_is_no_frame(noise):
    still, *frames = map(Image.fromarray, noise(3, 5, 6, 3))
    data = saved(still, "PNG", save_all=True, append_images=frames, default_image=True)
    assert_array_equal(decode_image(data, "a").pixels, frames)


def test_an_animation_is_never_cut_to_8_bits(noise):
    with pytest.raises(InputError, match="animation with 16-bit colour"):
        decode_image(imagecodecs.apng_encode(noise(2, 5, 6, 3, dtype="u2")), "a.png")


def test_the_undeclared_alpha_of_opencv_is_alpha(noise):
    bgra = noise(5, 7, 4)
    images = decode_image(cv2.imencode(".tif", bgra)[1].tobytes(), "a")
    assert_array_equal(np.dstack([images.pixels[0, ..., ::-1], images.alpha[0]]), bgra)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "BMP"])
def test_the_dpi_of_a_photo_is_no_pixel_size(noise, kind):
    assert decode_image(saved(noise(8, 9, 3), kind, dpi=(300, 300)), "a").pixel_size is None


@pytest.mark.parametrize("between", [b"", b"\n"])
@pytest.mark.parametrize(
    "image",
    [b"P5\n2 1\n255\nab", b"P6\r\n1 1\r\n65535\r\nabcdef", b"P2 2 2000 255 " + 2000 * b"7 8\n"],
)
def test_several_images_in_one_pgm_are_refused(image, between):
    assert len(decode_image(image + between, "a.pgm").pixels) == 1
    with pytest.raises(InputError, match=r"a\.pgm .*several images"):
        decode_image(image + between + image, "a.pgm")


@pytest.mark.parametrize("kind", ["GIF", "PNG", "BMP", "TIFF"])
def test_a_palette_that_is_all_grey_is_grey(noise, kind):
    indices, levels = noise(6, 7) % 5, np.array([200, 3, 90, 255, 17], np.uint8)
    image = Image.fromarray(indices)
    image.putpalette(np.repeat(levels, 3).tobytes())
    assert_array_equal(decode_image(saved(image, kind), "a").pixels, [levels[indices]], strict=True)


@pytest.mark.parametrize("last", [(90, 90, 90), (200, 0, 0)])
def test_an_animation_is_grey_only_if_all_its_frames_are(last):
    frames = np.broadcast_to(np.array([(9, 9, 9), last], "u1")[:, None, None], (2, 4, 5, 3))
    first, second = map(Image.fromarray, frames)
    pixels = decode_image(saved(first, "GIF", save_all=True, append_images=[second]), "a").pixels
    assert_array_equal(pixels, frames if last[1] == 0 else frames[..., 0])


@pytest.mark.parametrize(
    ("name", "start", "words"),
    [
        ("scan", bytes(128) + b"DICM", "DICOM format.*Fiji"),
        ("scan.dcm", b"II*\0" + bytes(124) + b"DICM", "DICOM format"),
        ("a.czi", b"ZISRAWFILE", "Zeiss CZI format.*Bio-Formats"),
        ("a.dm4", b"\0\0\0\4", "DigitalMicrograph format.*HyperSpy"),
        ("a.mp4", b"\0\0\0\x18ftypisom", "video format.*ffmpeg"),
        ("a.mat", b"MATLAB 5.0 MAT-file", "MATLAB format.*-v7.3"),
        ("a.png", b"\0\0\0\x0cjP  \r\n", "JPEG 2000 format"),
        ("a.jpg", b"<!DOCTYPE html>", "HTML format"),
        ("a.CR2", b"II*\0", "camera raw format"),
    ],
)
def test_a_format_that_we_lack_is_called_by_its_name(tmp_path, name, start, words):
    (tmp_path / name).write_bytes(start + bytes(64))
    assert looks_like_image(tmp_path / name)
    for given in (tmp_path / name, tmp_path):
        with pytest.raises(InputError, match=f"^{name} is in .*{words}"):
            read_images(given)


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "MPO", "WEBP", "AVIF", "TIFF"])
def test_stripping_keeps_the_picture_and_loses_the_rest(noise, profile, kind):
    exif, text = Image.Exif(), PngImagePlugin.PngInfo()
    exif[274], exif[315], exif[0x8825] = 6, "secret", {1: "N", 2: (48.0, 51.0, 30.0)}
    text.add_text("Author", "secret")
    options = {"exif": exif.tobytes(), "xmp": b"secret", "comment": "secret", "pnginfo": text}
    if kind == "MPO":
        options |= {"save_all": True, "append_images": [Image.new("RGB", (4, 4))]}
    data = saved(noise(8, 9, 3), kind, icc_profile=profile, **options) + b"secret"
    stripped = strip_private(data)
    before, after = decode_image(data, "a"), decode_image(stripped, "a")
    assert_array_equal(after.pixels, before.pixels)
    assert after.profile == profile and b"secret" not in stripped
    assert 0x8825 not in Image.open(io.BytesIO(stripped)).getexif()
