"""TIFF and NPY: depths, layouts and axes."""

import io

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from pcadesk import InputError, read_images
from pcadesk.document.image_set import PixelSize
from pcadesk.files.images import MixedImages, decode_image, encode_image


def tiff(array, axis=None, **options):
    file = io.BytesIO()
    tifffile.imwrite(file, array, **options)
    return decode_image(file.getvalue(), "stack.tif", axis)


def npy(array, axis=None):
    file = io.BytesIO()
    np.save(file, array)
    return decode_image(file.getvalue(), "array.npy", axis)


def write_pages(path, pages, **options):
    with tifffile.TiffWriter(path) as writer:
        for page in pages:
            writer.write(page, **options)
    return path


@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "i2", "u4", "i4", "f2", "f4", "f8"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"byteorder": ">", "bigtiff": True},
        {"compression": "lzw", "predictor": True, "rowsperstrip": 7},
        {"compression": "zlib", "tile": (16, 16), "byteorder": ">"},
    ],
)
def test_a_stack_keeps_its_values_and_type(noise, dtype, options):
    frames = noise(5, 20, 37, dtype=dtype)
    assert_array_equal(tiff(frames, **options).pixels, frames, strict=True)


def test_large_compressed_pages_keep_their_order(noise):
    frames = noise(9, 200, 200, dtype="u2")
    assert_array_equal(tiff(frames, compression="zlib", rowsperstrip=16).pixels, frames)


def test_nan_is_passed_through():
    frames = np.ones((2, 5, 6), np.float32)
    frames[1, 2, 3] = np.nan
    assert_array_equal(tiff(frames).pixels, frames)


@pytest.mark.parametrize("compression", [None, "lzw"])
def test_planar_colour_is_one_photo(noise, compression):
    planes = noise(3, 6, 7, dtype="u2")
    images = tiff(planes, photometric="rgb", planarconfig="separate", compression=compression)
    assert_array_equal(images.pixels, [np.moveaxis(planes, 0, -1)])


@pytest.mark.parametrize("mode", ["P", "CMYK", "YCbCr"])
def test_other_colour_models_become_rgb(tmp_path, noise, mode):
    image = Image.fromarray(noise(6, 7, 3)).convert(mode)
    image.save(tmp_path / "a.tif")
    expected = np.asarray(image.convert("RGB"), int)
    assert_allclose(read_images(tmp_path / "a.tif").pixels[0], expected, atol=1)


def test_a_jpeg_compressed_tiff_has_the_right_colours():
    colours = np.full((32, 32, 3), (200, 100, 30), np.uint8)
    assert_allclose(tiff(colours, compression="jpeg").pixels[0], colours.astype(int), atol=2)


def test_jpeg_compressed_planes_of_ycbcr_become_rgb():
    photo = Image.new("RGB", (32, 32), (200, 100, 30))
    planes = np.moveaxis(np.asarray(photo.convert("YCbCr")), -1, 0)
    options = {"photometric": "ycbcr", "planarconfig": "separate", "subsampling": (1, 1)}
    images = tiff(planes, compression="jpeg", **options)
    assert_allclose(images.pixels, [np.asarray(photo, int)], atol=3)


@pytest.mark.parametrize("compression", [None, "tiff_lzw"])
def test_padded_colours_are_a_photo(tmp_path, noise, compression):
    photo = noise(6, 7, 3)
    Image.fromarray(photo).convert("RGBX").save(tmp_path / "a.tif", compression=compression)
    images = read_images(tmp_path / "a.tif")
    assert_array_equal(images.pixels, [photo])
    assert images.alpha is None


@pytest.mark.parametrize(("dtype", "tags"), [("u2", []), ("u1", [(34735, "H", 4, (1, 1, 0, 0))])])
def test_a_measured_fourth_band_is_kept(noise, dtype, tags):
    bands = noise(6, 7, 4, dtype=dtype)
    images = tiff(bands, photometric="rgb", extrasamples=["unspecified"], extratags=tags)
    assert_array_equal(images.pixels, [bands])


@pytest.mark.parametrize("options", [{}, {"byteorder": ">"}, {"compression": "lzw"}])
@pytest.mark.parametrize("count", [1, 5])
def test_signed_values_of_imagej_get_their_sign_back(noise, options, count):
    values = noise(count, 2, 6, 7, dtype="i2")
    stored = (values.astype(int) + 32768).astype("u2")
    line = {"axes": "TCYX", "cf": 0, "c0": -32768.0, "c1": 1.0}
    images = tiff(stored, imagej=True, metadata=line, **options)
    assert_array_equal(images.pixels, np.moveaxis(values, 1, -1), strict=True)


def test_a_colour_model_that_we_lack_is_named(noise):
    with pytest.raises(InputError, match=r"stack.tif .*CIELAB"):
        tiff(noise(6, 7, 3), photometric="cielab")


def test_a_look_up_table_of_imagej_leaves_the_measured_values(noise):
    frames, green = noise(5, 6, 7), np.outer([0, 257, 0], np.arange(256)).astype("u2")
    assert_array_equal(
        tiff(frames, imagej=True, colormap=green, metadata={"axes": "ZYX"}).pixels, frames
    )


def test_a_scanned_page_is_black_on_white():
    ink = np.eye(8, dtype=bool)
    assert_array_equal(tiff(ink, photometric="miniswhite").pixels[0], 255 * ~ink)


def test_premultiplied_alpha_is_divided_out():
    stored = np.full((5, 6, 4), (50, 25, 0, 51), np.uint8)
    images = tiff(stored, photometric="rgb", extrasamples=["assocalpha"])
    assert (images.pixels[0, 0, 0].tolist(), images.alpha[0, 0, 0]) == ([250, 125, 0], 51)


@pytest.mark.parametrize("metadata", [None, {}, {"axes": "YX"}])
def test_pages_written_one_by_one_are_one_set(tmp_path, noise, metadata):
    frames = noise(12, 6, 7)
    images = read_images(write_pages(tmp_path / "a.tif", frames, metadata=metadata))
    assert_array_equal(images.pixels, frames)
    assert images.names == tuple(f"a {number:02}" for number in range(1, 13))


def test_pages_of_mixed_compression_keep_their_order(tmp_path, noise):
    frames = noise(9, 6, 7)
    with tifffile.TiffWriter(tmp_path / "a.tif") as writer:
        for index, frame in enumerate(frames):
            writer.write(frame, compression="zlib" if index == 3 else None, metadata=None)
    assert_array_equal(read_images(tmp_path / "a.tif").pixels, frames)


@pytest.mark.parametrize("compression", [None, "lzw"])
@pytest.mark.parametrize("count", [3, 510])
def test_each_page_has_its_own_palette(tmp_path, noise, compression, count):
    indices, (usual, odd) = noise(6, 7), noise(2, 3, 256)
    palettes = [odd if index == 2 else usual for index in range(count)]
    with tifffile.TiffWriter(tmp_path / "a.tif") as writer:
        for palette in palettes:
            colours = palette * np.uint16(257)
            writer.write(indices, colormap=colours, compression=compression, metadata=None)
    expected = [palette.T[indices] for palette in palettes]
    assert_array_equal(read_images(tmp_path / "a.tif").pixels, expected)


@pytest.mark.parametrize("metadata", [None, {}])
def test_each_page_has_its_own_orientation(tmp_path, noise, metadata):
    frame = noise(6, 7)
    with tifffile.TiffWriter(tmp_path / "a.tif") as writer:
        for orientation, stored in {1: frame, 3: np.rot90(frame, 2), 6: np.rot90(frame)}.items():
            writer.write(stored, metadata=metadata, extratags=[(274, "H", 1, orientation)])
    assert_array_equal(read_images(tmp_path / "a.tif").pixels, 3 * [frame])


@pytest.mark.parametrize("metadata", [None, {}])
def test_a_long_file_of_like_pages_is_one_set(tmp_path, noise, metadata):
    frames = noise(510, 6, 7, 3)
    path = write_pages(tmp_path / "a.tif", frames, metadata=metadata)
    assert_array_equal(read_images(path).pixels, frames)


def test_a_page_of_another_type_is_noticed_in_a_long_file(tmp_path):
    pages = [np.full((8, 8), index, "f4" if index == 301 else "u4") for index in range(600)]
    with pytest.raises(InputError, match=r"part 2 of a\.tif"):
        read_images(write_pages(tmp_path / "a.tif", pages, metadata=None))


def test_a_thumbnail_is_passed_over_but_a_small_page_is_not(tmp_path, noise):
    large, small = noise(64, 64), noise(32, 32)
    with tifffile.TiffWriter(tmp_path / "scan.tif") as writer:
        writer.write(large, metadata=None)
        writer.write(small, metadata=None, subfiletype=1)
    assert_array_equal(read_images(tmp_path / "scan.tif").pixels, [large])
    with pytest.raises(MixedImages, match=r"part 2 of pages.tif is 32 × 32"):
        read_images(write_pages(tmp_path / "pages.tif", [large, small], metadata=None))


def test_the_files_of_one_ome_experiment_are_each_read_once(tmp_path, noise):
    frames = noise(2, 6, 7)
    planes = "".join(
        f'<TiffData FirstT="{t}" IFD="0" PlaneCount="1">'
        f'<UUID FileName="{t}.ome.tif">urn:uuid:{t}</UUID></TiffData>'
        for t in range(2)
    )
    for t, frame in enumerate(frames):
        xml = (
            '<?xml version="1.0"?><OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06" '
            f'UUID="urn:uuid:{t}"><Image ID="Image:0"><Pixels DimensionOrder="XYCZT" Type="uint8" '
            'SizeX="7" SizeY="6" SizeC="1" SizeZ="1" SizeT="2" PhysicalSizeX="2">'
            f"{planes}</Pixels></Image></OME>"
        )
        tifffile.imwrite(tmp_path / f"{t}.ome.tif", frame, description=xml, metadata=None)
    images = read_images(tmp_path)
    assert_array_equal(images.pixels, frames)
    assert images.pixel_size == PixelSize(2, 2, "µm")


@pytest.fixture
def hyperstack(noise):
    return noise(4, 3, 2, 6, 7, dtype="u2")


def test_time_then_depth_become_the_samples_however_they_are_stored(hyperstack):
    expected = np.moveaxis(hyperstack, 2, -1).reshape(12, 6, 7, 2)
    for images in (
        tiff(hyperstack, imagej=True, metadata={"axes": "TZCYX"}),
        tiff(hyperstack.swapaxes(0, 2), ome=True, photometric=1, metadata={"axes": "CZTYX"}),
    ):
        assert_array_equal(images.pixels, expected)
        assert images.axes == ("time and depth", "time", "depth", "channel")
        assert images.axis == "time and depth"


@pytest.mark.parametrize("axis", ["time", "T", "t", 0, "0", -5])
def test_with_time_as_the_samples_the_slices_lie_side_by_side(hyperstack, axis):
    images = tiff(hyperstack, axis, imagej=True, metadata={"axes": "TZCYX"})
    assert (images.pixels.shape, images.axis) == ((4, 6, 21, 2), "time")
    assert_array_equal(images.pixels[3, :, 7:14, 1], hyperstack[3, 1, 1])


def test_every_offered_axis_can_be_chosen_and_loses_no_value(hyperstack):
    options = {"imagej": True, "metadata": {"axes": "TZCYX"}}
    for axis, count in zip(tiff(hyperstack, **options).axes, (12, 4, 3, 2), strict=True):
        pixels = tiff(hyperstack, axis, **options).pixels
        assert len(pixels) == count
        assert_array_equal(np.sort(pixels, axis=None), np.sort(hyperstack, axis=None))


def test_a_missing_axis_is_refused_with_the_choices(hyperstack):
    with pytest.raises(InputError, match=r'stack.tif has no axis "time".*"depth", "channel"'):
        tiff(hyperstack[0], "time", imagej=True, metadata={"axes": "ZCYX"})


def test_channels_alone_are_one_image_unless_chosen(noise):
    channels, options = noise(5, 6, 7), {"imagej": True, "metadata": {"axes": "CYX"}}
    assert_array_equal(tiff(channels, **options).pixels, [np.moveaxis(channels, 0, -1)])
    assert_array_equal(tiff(channels, "channel", **options).pixels, channels)


@pytest.mark.parametrize(
    ("stored", "axis", "shape"),
    [
        ((6, 7), None, (1, 6, 7)),
        ((5, 6, 7), None, (5, 6, 7)),
        ((3, 6, 7), None, (3, 6, 7)),
        ((5, 6, 7), 2, (7, 5, 6)),
        ((5, 6, 7), "one image", (1, 5, 6, 7)),
        ((6, 7, 1), None, (1, 6, 7)),
        ((6, 7, 3), None, (1, 6, 7, 3)),
        ((6, 7, 3), "channel", (3, 6, 7)),
        ((6, 7, 3), 0, (6, 7, 3)),
        ((6, 7, 4), None, (1, 6, 7, 3)),
        ((5, 6, 7, 3), None, (5, 6, 7, 3)),
        ((5, 3, 6, 7), None, (5, 6, 7, 3)),
        ((2, 5, 6, 7), None, (10, 6, 7)),
        ((1, 12, 15, 8), None, (1, 12, 15, 8)),
        ((1, 8, 12, 15), None, (8, 12, 15)),
    ],
)
def test_the_axes_of_an_npy_go_by_their_lengths(noise, stored, axis, shape):
    assert npy(noise(*stored), axis).pixels.shape == shape


def test_the_fourth_band_of_a_deep_npy_is_no_alpha(noise):
    assert npy(noise(6, 7, 4, dtype="f4")).pixels.shape == (1, 6, 7, 4)


def test_an_npy_may_be_in_any_order_of_axes_and_bytes(noise):
    frames = noise(5, 6, 7, dtype="f4")
    assert_array_equal(npy(np.asfortranarray(frames.astype(">f4"))).pixels, frames, strict=True)
    assert_array_equal(npy(frames > 0).pixels, 255 * (frames > 0))


@pytest.mark.parametrize("array", [np.ones(5), np.ones((5, 5), complex), np.full((5, 5), None)])
def test_an_npy_of_something_else_is_refused(array):
    with pytest.raises(InputError, match=r"array.npy holds"):
        npy(array)


def test_a_renamed_file_of_micro_manager_keeps_its_axes(tmp_path, noise):
    """Its description has no UUID of its own, and names the file that holds each plane."""
    frames = noise(4, 6, 7)
    planes = "".join(
        f'<TiffData FirstT="{page // 2}" FirstC="{page % 2}" IFD="{page}" PlaneCount="1">'
        '<UUID FileName="run_MMStack_Pos0.ome.tif">urn:uuid:1</UUID></TiffData>'
        for page in range(4)
    )
    xml = (
        '<?xml version="1.0"?><OME><Image ID="Image:0"><Pixels DimensionOrder="XYCZT" '
        f'Type="uint8" SizeX="7" SizeY="6" SizeC="2" SizeZ="1" SizeT="2">{planes}'
        "</Pixels></Image></OME>"
    )
    images = tiff(frames, description=xml, metadata=None, photometric="minisblack")
    assert_array_equal(images.pixels, np.moveaxis(frames.reshape(2, 2, 6, 7), 1, -1))


@pytest.mark.parametrize(
    ("labels", "names"),
    [
        (["3/17", "3/18", "é/1\nmore lines"], ("3/17", "3/18", "é/1")),
        (["dark", "", "dark"], ("dark 1", "stack 2", "dark 3")),
        ([f"t:{t}/3 - a" for t in (1, 2, 3)], ("t:1 of 3 - a", "t:2 of 3 - a", "t:3 of 3 - a")),
        (["too", "few"], ("stack 1", "stack 2", "stack 3")),
    ],
)
@pytest.mark.filterwarnings("ignore:.*number of ImageJ Labels")  # Too few are written on purpose.
def test_slice_labels_name_the_images(noise, labels, names):
    metadata = {"axes": "ZYX", "Labels": labels}
    assert tiff(noise(3, 6, 7), imagej=True, metadata=metadata).names == names


def test_labels_of_several_stacks_stand_under_their_files(tmp_path, noise):
    for name in ("a.tif", "b.tif"):
        metadata = {"axes": "ZYX", "Labels": ["x", "y"]}
        tifffile.imwrite(tmp_path / name, noise(2, 6, 7), imagej=True, metadata=metadata)
    assert read_images(tmp_path).names == ("a/x", "a/y", "b/x", "b/y")


def test_four_frames_that_were_stored_as_colours_can_be_chosen(noise):
    frames = noise(4, 6, 7)
    images = tiff(frames, "channel", photometric="rgb", planarconfig="separate")
    assert_array_equal(images.pixels, frames)
    assert images.alpha is None


def test_more_channels_than_an_image_can_have_are_frames(noise):
    frames = noise(5000, 2, 2)
    assert_array_equal(tiff(frames, imagej=True, metadata={"axes": "CYX"}).pixels, frames)


@pytest.mark.parametrize(("bits", "factor"), [(2, 85), (4, 17), (10, 1), (12, 1), (14, 1)])
def test_packed_samples_keep_their_values_or_fill_a_byte(noise, bits, factor):
    values = (noise(6, 8, dtype="u2") >> (16 - bits)).astype("u2" if bits > 8 else "u1")
    assert_array_equal(tiff(values, bitspersample=bits).pixels[0], factor * values, strict=True)


@pytest.mark.parametrize("compression", ["lzw", "zlib"])
@pytest.mark.parametrize("dtype", ["u1", "u2"])
@pytest.mark.parametrize("is_planar", [False, True])
@pytest.mark.parametrize(
    "options", [{"rowsperstrip": 7, "predictor": True}, {"tile": (64, 48), "byteorder": ">"}]
)
def test_one_large_page_is_put_together_rightly(noise, compression, dtype, is_planar, options):
    photo = noise(150, 210, 3, dtype=dtype)
    stored = np.moveaxis(photo, -1, 0) if is_planar else photo
    layout = {"photometric": "rgb", "planarconfig": "separate" if is_planar else "contig"}
    images = tiff(stored, compression=compression, **layout, **options)
    assert_array_equal(images.pixels[0], photo, strict=True)


@pytest.mark.parametrize(("dtype", "options"), [("u2", {}), ("u1", {}), ("u1", {"ome": True})])
def test_a_tint_leaves_the_measured_values_whoever_wrote_it(noise, dtype, options):
    values = noise(6, 7, dtype=dtype)
    tint = np.outer([0, 1, 0], np.linspace(0, 65535, np.iinfo(dtype).max + 1)).astype("u2")
    assert_array_equal(tiff(values, colormap=tint, **options).pixels, [values], strict=True)


def test_an_inverting_look_up_table_means_white_is_zero(noise):
    values = noise(6, 7)
    images = tiff(values, colormap=np.tile(257 * np.arange(256, dtype="u2")[::-1], (3, 1)))
    assert_array_equal(images.pixels, [values])
    assert images.white_is_zero


@pytest.mark.parametrize(
    ("dtype", "text", "value"),
    [("i2", "-9999", -9999), ("f4", "-3.4e38", -3.4e38), ("f4", "-3.40282e+38", -3.4028235e38)],
)
def test_a_declared_no_data_value_is_read_and_written(dtype, text, value):
    stored = np.array([[1, value], [2, 3]], dtype)
    images = tiff(stored, extratags=[(42113, "s", 0, text)])
    assert images.no_data == float(stored[0, 1])
    assert decode_image(encode_image(images, ".tif"), "a").no_data == images.no_data


@pytest.mark.parametrize("read", [tiff, npy])
def test_a_scripts_array_that_may_be_a_cube_says_so_and_can_be_one(noise, read):
    cube = noise(12, 12, 7)
    assert "does not name its axes, so its first" in read(cube).notes[0]
    assert_array_equal(read(cube, "one image").pixels, [cube])


def test_the_fourth_band_of_a_scripts_deep_tiff_is_no_alpha(noise):
    bands = noise(6, 7, 4, dtype="u2")
    assert_array_equal(tiff(bands, photometric="rgb").pixels, [bands])
