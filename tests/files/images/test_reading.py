"""Folders and lists of files."""

import io
import os
import struct
import zlib
from dataclasses import replace

import h5py
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image, ImageOps, PngImagePlugin

from pcadesk import ImageSet, InputError, compress, read_images, write_images
from pcadesk.core.progress import Cancelled
from pcadesk.document.image_set import FIGURE_HISTORY, PixelSize, subset
from pcadesk.files.images import (
    DamagedImage,
    MixedImages,
    list_frames,
    read_for_projection,
    read_frame,
)


@pytest.fixture
def put(tmp_path):
    def save(name, pixels):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(path)
        return path

    return save


def flat(value, height=4, width=6, dtype="u1"):
    return np.full((height, width, *np.shape(value)), value, dtype)


@pytest.mark.parametrize("side", [4, 300])
def test_a_folder_is_read_with_its_subfolders_in_natural_order(tmp_path, put, side):
    names = ["a.png", "a 2.png", "B2.bmp", "b10.png", "s2/9.tif", "s2/10.pgm", "s10/1.png", "я.png"]
    for value, name in reversed(list(enumerate(names))):
        put(name, flat(value, side, side))
    images = read_images(tmp_path)
    assert images.names == tuple(names)
    assert images.files == tuple(tmp_path / name for name in names)
    assert_array_equal(images.pixels, [flat(value, side, side) for value in range(8)])


def test_what_is_hidden_or_no_image_is_passed_over(tmp_path, put):
    for name in ("1.png", ".2.png", ".cache/3.png", "__MACOSX/4.png"):
        put(name, flat(0))
    put("raw.tif", flat(0, 2, 2)).rename(tmp_path / "1.NEF")
    (tmp_path / "notes.txt").write_text("Monday")
    np.save(tmp_path / "labels.npy", np.arange(5))
    images = read_images(tmp_path)
    assert (images.names, images.files, images.skipped) == (("1.png",), (tmp_path / "1.png",), ())


@pytest.mark.skipif(os.name == "nt", reason="needs links and pipes")
def test_a_loop_of_links_and_a_pipe_do_not_hang_the_reading(tmp_path, put):
    put("a/1.png", flat(0))
    (tmp_path / "a/up").symlink_to(tmp_path)
    (tmp_path / "self").symlink_to("self")
    os.mkfifo(tmp_path / "pipe.png")
    assert read_images(tmp_path).names == ("a/1.png",)
    with pytest.raises(InputError, match="neither a file nor a folder"):
        read_images(tmp_path / "pipe.png")


def test_a_list_keeps_its_order_and_tells_like_names_apart(tmp_path, put):
    files = [put("b/1.png", flat(1)), put("a/1.png", flat(2))]
    assert read_images(files).names == ("b/1.png", "a/1.png")
    assert read_images([tmp_path / "b", tmp_path / "a"]).names == ("b/1.png", "a/1.png")
    assert read_images(files).pixels[:, 0, 0].tolist() == [1, 2]


def test_stacks_and_single_images_join(tmp_path, put, noise):
    frames = noise(6, 4, 6)
    tifffile.imwrite(tmp_path / "a.tif", frames[:5])
    put("b.png", frames[5])
    images = read_images(tmp_path)
    assert_array_equal(images.pixels, frames)
    assert images.names[3:] == ("a 4", "a 5", "b.png")


def test_the_output_folder_is_never_read(tmp_path, put):
    put("1.png", flat(1))
    gallery = put("out/gallery.png", flat(2, 9, 9))
    assert read_images(tmp_path, ignore=tmp_path / "out/../out").names == ("1.png",)
    assert read_images(tmp_path, ignore=[gallery, tmp_path / "new"]).names == ("1.png",)
    with pytest.raises(InputError, match="both an input and the output"):
        read_images(tmp_path, ignore=tmp_path)


def test_nothing_to_read_is_said_so(tmp_path):
    with pytest.raises(InputError, match="holds no images"):
        read_images(tmp_path)
    with pytest.raises(InputError, match=r"gone.png does not exist"):
        read_images(tmp_path / "gone.png")
    with pytest.raises(InputError, match="No image"):
        read_images([])


@pytest.mark.parametrize("side", [20, 300])
@pytest.mark.parametrize("kept", [0, 0.9])
def test_a_damaged_image_is_named_and_the_rest_can_be_opened(tmp_path, put, noise, side, kept):
    frames = noise(3, side, side)
    put("1.png", frames[0]), put("3.png", frames[1]), put("4.png", frames[2])
    damaged = put("2.jpg", noise(side, side))
    os.truncate(damaged, int(kept * damaged.stat().st_size))
    with pytest.raises(DamagedImage, match=r"^2.jpg is damaged"):
        read_images(tmp_path)
    rest = read_images(tmp_path, skip_damaged=True)
    assert_array_equal(rest.pixels, frames)
    assert rest.names == ("1.png", "3.png", "4.png")
    assert [sentence.split(":")[0] for sentence in rest.skipped] == ["2.jpg is damaged"]


def test_a_damaged_image_alone_leaves_no_rest_to_offer(tmp_path):
    (tmp_path / "a.png").touch()
    with pytest.raises(InputError, match=r"a.png is damaged: it is empty") as caught:
        read_images(tmp_path, skip_damaged=True)
    assert not isinstance(caught.value, DamagedImage)


@pytest.mark.parametrize(
    ("odd", "difference"),
    [
        (flat(0, 8, 9), "0.png is 9 × 8, while the other 2 images are 6 × 4"),
        (flat((0, 0, 0)), "0.png is colour, while the other 2 images are grey"),
        (flat(0, dtype="u2"), "0.png is 16-bit, while the other 2 images are 8-bit"),
    ],
)
def test_a_mixed_set_names_the_odd_file_and_the_option(tmp_path, put, odd, difference):
    put("0.png", odd), put("1.png", flat(0)), put("2.png", flat(0))
    with pytest.raises(MixedImages, match='match="resize"') as caught:
        read_images(tmp_path)
    assert caught.value.difference == difference


def test_many_odd_files_are_counted(tmp_path, put):
    for index in range(12):
        put(f"{index}.png", flat(0, 4, max(index, 2)))
    with pytest.raises(MixedImages, match=r"6.png is 6 × 4 and 5 more differ too"):
        read_images(tmp_path)


def test_cropping_keeps_the_middle_and_enlarges_only_what_is_too_small(tmp_path, put, noise):
    large = noise(8, 10)
    put("0.png", large), put("1.png", flat(1)), put("2.png", flat(2)), put("3.png", flat(3, 2, 9))
    pixels = read_images(tmp_path, match="crop").pixels
    assert_array_equal(pixels, [large[2:6, 2:8], flat(1), flat(2), flat(3)])


def test_resizing_keeps_the_whole_picture_and_its_depth(tmp_path, put):
    ramp = np.tile(1000 * np.arange(12, dtype="u2"), (8, 1))
    put("0.png", ramp), put("1.png", flat(1, dtype="u2")), put("2.png", flat(2, dtype="u2"))
    pixels = read_images(tmp_path, match="resize").pixels
    assert pixels[0, 0, 1:5].tolist() == [2500, 4500, 6500, 8500]


def test_matching_loses_no_colour_depth_or_alpha(tmp_path, put):
    put("0.png", flat((255, 1, 0, 128))), put("1.png", flat(300, dtype="u2"))
    images = read_images(tmp_path, match="resize")
    assert images.pixels[:, 0, 0].tolist() == [[65535, 257, 0], [300, 300, 300]]
    assert images.alpha[:, 0, 0].tolist() == [128 * 257, 65535]


def test_whole_numbers_and_floats_never_join(tmp_path, put):
    put("0.png", flat(1)), put("1.tif", flat(0.5, dtype="f4"))
    with pytest.raises(InputError, match=r"1.tif is 32-bit float.*no common scale") as caught:
        read_images(tmp_path, match="resize")
    assert not isinstance(caught.value, MixedImages)


def test_a_set_has_a_pixel_size_only_if_its_images_agree(tmp_path):
    for name, side, density in (("a", 4, 1), ("b", 4, 1), ("c", 8, 2)):
        options = {"resolution": (density, density), "metadata": {"unit": "mm"}}
        tifffile.imwrite(tmp_path / f"{name}.tif", flat(0, side, side), imagej=True, **options)
    assert read_images(tmp_path, match="resize").pixel_size == PixelSize(1, 1, "mm")
    assert read_images(tmp_path, match="crop").pixel_size is None


@pytest.mark.parametrize("count", [1, 6])
def test_progress_rises_to_one_and_can_cancel_at_any_call(tmp_path, put, noise, count):
    for index in range(count):
        put(f"{index}.tif", noise(300, 300, 4))
    shares = []
    read_images(tmp_path, progress=shares.append)
    assert shares == sorted(shares) and shares[-1] == 1

    for last in sorted(set(shares)):

        def cancel(share, last=last):
            if share >= last:
                raise Cancelled

        with pytest.raises(Cancelled):
            read_images(tmp_path, progress=cancel)


@pytest.mark.parametrize("suffix", ["tif", "jpg"])
@pytest.mark.parametrize("side", [8, 300])
def test_files_with_nearly_the_same_header_are_each_read_by_their_own(
    tmp_path, noise, suffix, side
):
    expected = []
    for index, orientation in enumerate([1, 1, 3, 3, 1]):
        exif = Image.Exif()
        exif[274] = orientation
        path = tmp_path / f"{index}.{suffix}"
        Image.fromarray(noise(side, side)).save(path, exif=exif)
        expected.append(ImageOps.exif_transpose(Image.open(io.BytesIO(path.read_bytes()))))
    assert_array_equal(read_images(tmp_path).pixels, expected)


@pytest.mark.parametrize("suffix", ["tif", "pgm", "jpg"])
def test_a_file_cut_short_is_noticed_after_a_sound_one_with_its_header(put, noise, suffix):
    files = [put(f"{index}.{suffix}", noise(20, 20)) for index in (1, 2)]
    os.truncate(files[1], files[1].stat().st_size - 9)
    with pytest.raises(DamagedImage, match=f"2.{suffix} is damaged: it is cut short"):
        read_images(files)


def test_an_orientation_behind_the_pixels_of_a_png_is_seen_in_a_series(tmp_path, put, noise):
    frame, chunk = noise(8, 8), b"eXIfMM\0*" + struct.pack(">IHHHIH6x", 8, 1, 274, 3, 1, 3)
    data = put("1.png", frame).read_bytes()
    late = (len(chunk) - 4).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4)
    (tmp_path / "2.png").write_bytes(data[:-12] + late + data[-12:])
    assert_array_equal(read_images(tmp_path).pixels, [frame, np.rot90(frame, 2)])


def test_our_results_in_a_folder_are_not_samples_unless_they_are_all(tmp_path, put, noise):
    put("1.png", noise(16, 16)), put("2.png", noise(16, 16))
    images = read_images(tmp_path)
    rebuilt = replace(images, history=("Rebuilt from 1 component.",))
    compress(images, psnr=30).save(tmp_path / "all.pcaz")
    write_images(rebuilt, tmp_path / "rebuilt.tif")
    write_images(rebuilt, tmp_path / "out")
    write_images(subset(rebuilt, [0]), tmp_path / "small.jpg")
    again = read_images(tmp_path)
    assert again.names == ("1.png", "2.png")
    assert again.notes == ("Left out as results or side files: all.pcaz and 4 more.",)
    assert read_images(tmp_path / "out").history == rebuilt.history
    assert read_images(tmp_path / "all.pcaz").pcaz_bytes == (tmp_path / "all.pcaz").stat().st_size
    assert len(read_images([tmp_path / "1.png", tmp_path / "rebuilt.tif"]).names) == 3


@pytest.mark.parametrize("suffix", ["npy", "bmp", "webp", "ppm"])
def test_a_result_is_known_in_a_format_without_metadata(tmp_path, put, noise, suffix):
    source = read_images(put("1.png", noise(6, 7, 3)))
    path = tmp_path / f"2.{suffix}"
    write_images(replace(source, history=("Denoised at σ = 2.", "Rebuilt.")), path)
    assert read_images(tmp_path).names == ("1.png",)
    assert read_images(path).history == ("Denoised at σ = 2.", "Rebuilt.")
    assert_array_equal(np.load(path) if suffix == "npy" else Image.open(path), source.pixels[0])


def test_the_results_of_results_and_figures_are_not_samples(tmp_path, noise):
    for name in "12":
        denoised = ImageSet(noise(1, 6, 7), (name,), history=(f"Denoised {name}.",))
        write_images(denoised, tmp_path / f"{name}.tif")
    images = read_images(tmp_path)
    write_images(replace(images, history=(*images.history, "Rebuilt.")), tmp_path / "out.tif")
    text = PngImagePlugin.PngInfo()
    text.add_text("PCA Desk history", *FIGURE_HISTORY)
    Image.new("RGB", (9, 9)).save(tmp_path / "plot.png", pnginfo=text)
    assert read_images(tmp_path).names == ("1.tif", "2.tif")


@pytest.mark.parametrize("compression", ["lzw", "zlib"])
def test_compressed_files_of_a_series_may_be_sparse_turned_or_longer(tmp_path, noise, compression):
    frames, options = noise(6, 16, 32), {"compression": compression, "tile": (16, 16)}
    frames[2, :, 16:] = 0
    turn = [(274, "H", 1, 3)]
    tifffile.imwrite(tmp_path / "0.tif", frames[0], **options)
    tifffile.imwrite(tmp_path / "1.tif", frames[1], **options)
    tiles = iter([frames[2, :, :16], None])
    tifffile.imwrite(tmp_path / "2.tif", tiles, shape=(16, 32), dtype="u1", **options)
    tifffile.imwrite(tmp_path / "3.tif", np.rot90(frames[3], 2), extratags=turn, **options)
    for frame in np.rot90(frames[4:], 2, (1, 2)):
        tifffile.imwrite(tmp_path / "4.tif", frame, append=True, extratags=turn, **options)
    assert_array_equal(read_images(tmp_path).pixels, frames)


def test_each_frame_can_be_listed_and_read_alone(tmp_path, put, noise):
    hyper = noise(2, 3, 2, 5, 6, dtype="u2")
    stated = {"axes": "TZCYX", "unit": "um"}
    tifffile.imwrite(tmp_path / "a.tif", hyper, imagej=True, metadata=stated)
    tifffile.imwrite(tmp_path / "b.tif", hyper, imagej=True, metadata=stated, compression="zlib")
    np.save(tmp_path / "c.npy", noise(5, 8, 9))
    for name in ("d.gif", "e.tif"):
        first, *rest = (Image.fromarray(frame).quantize(8) for frame in noise(3, 4, 4, 3))
        first.save(tmp_path / name, save_all=True, append_images=rest)
    with h5py.File(tmp_path / "h.hspy", "w") as root:
        root.create_dataset("a", data=noise(8, 8, 5), compression="gzip")
    put("f.png", noise(3, 3))
    (tmp_path / "scores.csv").write_text("image,PC1")
    frames = list_frames(tmp_path)
    assert len(frames) == 6 + 6 + 5 + 3 + 3 + 5 + 1
    for path, position, name in frames:
        whole, one = read_images(path), read_frame(path, position)
        assert_array_equal(one.pixels, whole.pixels[position : position + 1], strict=True)
        assert (name, one.pixel_size) == (whole.names[position], whole.pixel_size)


def test_a_whole_stack_is_brought_to_a_set_for_projection(tmp_path, put, noise):
    tifffile.imwrite(tmp_path / "a.tif", np.full((5, 8, 12, 3), (10, 200, 30), "u1"))
    basis = read_images(put("b.png", flat(0)))
    images, sentence = read_for_projection(tmp_path / "a.tif", basis, None, lambda share: None)
    assert_array_equal(images.pixels, 5 * [flat(round(2.99 + 117.4 + 3.42))])
    assert sentence == "a.tif was made grey and resized to 6 × 4 to match the set."
