"""A stack goes back to a TIFF with its source's axes, interval and spacing, as far as they hold."""

import io
from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal

from pcadesk import read_images
from pcadesk.document.image_set import subset
from pcadesk.document.images import Crop
from pcadesk.files.images import decode_image, encode_image

SIZES = {"T": 10, "Z": 4, "C": 2, "Y": 6, "X": 8, "S": 3}
STEPS = {"finterval": 0.5, "spacing": 1.5}


def stored(array, axes, kind="imagej", extratags=(), **stated):
    file = io.BytesIO()
    options = {kind: True, "photometric": "rgb" if "S" in axes else "minisblack"}
    tifffile.imwrite(file, array, metadata={"axes": axes, **stated}, extratags=extratags, **options)
    return file.getvalue()


def read(array, axes, axis=None):
    return decode_image(stored(array, axes, unit="um", **STEPS), "hyper.tif", axis)


def exported(images, **flags):
    """Return the values, the axes and ImageJ's metadata, as tifffile reads them."""
    with tifffile.TiffFile(io.BytesIO(encode_image(images, ".tif")), **flags) as tiff:
        return tiff.asarray(), tiff.series[0].axes, tiff.imagej_metadata


def assert_exported(images, array, axes, steps):
    values, letters, stated = exported(images)
    assert_array_equal(values, array, strict=True)
    assert letters == axes
    assert {key: stated[key] for key in STEPS if key in stated} == {k: STEPS[k] for k in steps}


def under_every_axis(data):
    return [decode_image(data, "a.tif", axis) for axis in decode_image(data, "a").axes or [None]]


@pytest.fixture
def hyper(noise):
    return noise(10, 4, 2, 6, 8, dtype="u2")


@pytest.mark.parametrize("axes", ["TZCYX", "TZYX", "TCYX", "CYX", "TYX", "ZYX", "TZYXS"])
@pytest.mark.parametrize("channels", [2, 3])
def test_imagejs_stack_comes_back_whatever_the_axis(noise, axes, channels):
    array = noise(*[(SIZES | {"C": channels})[letter] for letter in axes])
    for images in under_every_axis(stored(array, axes, **STEPS)):
        assert_exported(replace(images, pixels=~images.pixels), ~array, axes, STEPS)


@pytest.mark.parametrize("order", [*map("".join, permutations("TZC")), "CT", "ZT"])
def test_an_ome_stack_keeps_its_order_and_is_a_hyperstack_for_imagej(noise, order):
    axes = order + "YX"
    array = noise(*map(SIZES.get, axes), dtype="f4")
    stated = {"TimeIncrement": 0.5, "PhysicalSizeZ": 1.5, "PhysicalSizeX": 0.25}
    for_imagej = array.transpose([axes.index(letter) for letter in "TZCYX" if letter in axes])
    for images in under_every_axis(stored(array, axes, "ome", **stated)):
        assert_exported(images, array, axes, STEPS)
        assert_array_equal(exported(images, is_ome=False)[0], for_imagej)
        back = decode_image(encode_image(images, ".tif"), "a.tif", images.axis)
        assert_array_equal(back.pixels, images.pixels)
        assert (back.names, back.pixel_size) == (images.names, images.pixel_size)
        assert back.hyperstack.steps == {"T": (0.5, "s"), "Z": (1.5, "µm")}


@pytest.mark.parametrize("axes", ["TZYXS", "ZTYXS", "TCYXS"])
def test_alpha_goes_back_to_its_place(noise, axes):
    array = noise(2, 3, 6, 8, 4, dtype="u2")
    for images in under_every_axis(stored(array, axes, "ome")):
        back = decode_image(encode_image(images, ".tif"), "a")
        again = decode_image(encode_image(images, ".tif"), "a", images.axis)
        assert len(back.pixels) == (2 if "C" in axes else 6)
        assert_array_equal(again.pixels, images.pixels)
        assert_array_equal(again.alpha, images.alpha)


def test_deep_colours_that_were_the_images_are_one_image_again(noise):
    photo = noise(6, 8, 3, dtype="u2")
    images = decode_image(stored(photo, "YXS", "ome"), "a", "channel")
    assert_exported(images, np.moveaxis(photo, -1, 0), "CYX", [])


def test_units_of_their_own_are_kept(hyper):
    ome = {"TimeIncrement": 20, "TimeIncrementUnit": "ms", "PhysicalSizeX": 1}
    ome |= {"PhysicalSizeZ": 300, "PhysicalSizeZUnit": "nm"}
    imagej = {"finterval": 20, "tunit": "ms", "spacing": 300, "zunit": "nm", "unit": "\\u00B5m"}
    for data in (stored(hyper, "TZCYX", "ome", **ome), stored(hyper, "TZCYX", **imagej)):
        assert exported(decode_image(data, "a"))[2].items() >= imagej.items()


@pytest.mark.parametrize("step", [0, "nan", "inf", "soon"])
def test_a_step_that_is_none_is_left_out(hyper, step):
    images = decode_image(stored(hyper, "TZCYX", finterval=step, spacing=step), "a")
    assert_exported(images, hyper, "TZCYX", [])


def test_a_crop_keeps_the_axes_unless_it_cuts_through_planes_side_by_side(hyper):
    crop = Crop(0, 0, 4, 2)
    assert_exported(crop.of(read(hyper, "TZCYX")), hyper[..., :2, :4], "TZCYX", STEPS)
    by_time = crop.of(read(hyper, "TZCYX", "time"))
    assert_exported(by_time, hyper[:, 0, :, :2, :4], "TCYX", ["finterval"])


@pytest.mark.parametrize("kept", [range(39), range(0, 40, 2), range(2, 10)])
def test_some_planes_of_a_hyperstack_are_a_plain_stack(hyper, kept):
    images = subset(read(hyper, "TZCYX"), list(kept))
    assert_exported(images, hyper.reshape(40, 2, 6, 8)[kept], "ZCYX", [])


def test_whole_times_left_out_keep_the_slices_and_their_spacing(hyper):
    images = subset(read(hyper, "TZCYX", "time"), [0, 1, 5])
    assert_exported(images, hyper[[0, 1, 5]], "TZCYX", ["spacing"])
    assert exported(images)[2]["Labels"][-3:] == ["hyper t06 z3", "hyper t06 z4", "hyper t06 z4"]


@pytest.mark.parametrize("axes", ["TYX", "ZYX"])
@pytest.mark.parametrize(("kept", "steps"), [([1, 2, 3], STEPS), ([0, 1, 3], []), ([0, 2, 4], [])])
def test_a_gap_drops_the_steps_and_a_trimmed_end_does_not(noise, axes, kept, steps):
    frames = noise(5, 6, 8)
    assert_exported(subset(read(frames, axes), kept), frames[kept], axes, steps)


def test_turned_planes_side_by_side_are_written_as_they_are_shown(hyper):
    images = decode_image(stored(hyper, "TZCYX", extratags=[(274, "H", 1, 3)]), "a", "time")
    assert_exported(images, np.moveaxis(images.pixels, -1, 1), "TCYX", [])


@pytest.mark.parametrize(
    ("axis", "names"),
    [
        (None, ("hyper t01 z1", "hyper t01 z2", "hyper t10 z4")),
        ("time", ("hyper t01", "hyper t02", "hyper t10")),
        ("depth", ("hyper z1", "hyper z2", "hyper z4")),
        ("channel", ("hyper c1", "hyper c2", "hyper c2")),
    ],
)
def test_images_are_named_by_their_place(hyper, axis, names):
    found = read(hyper, "TZCYX", axis).names
    assert (*found[:2], found[-1]) == names


def test_two_hyperstacks_are_a_plain_stack_named_by_file_and_place(tmp_path, hyper):
    for name in ("a.tif", "b.tif"):
        (tmp_path / name).write_bytes(stored(hyper, "TZCYX", **STEPS))
    images = read_images(tmp_path)
    assert images.names[39:41] == ("a t10 z4", "b t01 z1")
    assert_exported(images, np.reshape([hyper, hyper], (80, 2, 6, 8)), "ZCYX", [])


def test_whole_time_points_left_out_of_time_and_depth_keep_the_axes(hyper):
    images = subset(read(hyper, "TZCYX"), [*range(4), *range(8, 40)])
    assert_exported(images, np.delete(hyper, 1, axis=0), "TZCYX", ["spacing"])
