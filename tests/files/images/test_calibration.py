"""A real pixel size is read, and a print resolution never is."""

import pytest

from pcadesk.document.image_set import PixelSize
from pcadesk.files.images import decode_image, encode_image
from tests.files.images.test_tiff import tiff


@pytest.mark.parametrize("unit", ["um", "micron", "\\u00B5m"])
def test_imagej_gives_a_pixel_size(noise, unit):
    images = tiff(noise(6, 7), imagej=True, resolution=(4, 2), metadata={"unit": unit})
    assert images.pixel_size == PixelSize(0.25, 0.5, "µm")


def test_ome_gives_a_pixel_size_in_one_unit(noise):
    stated = {"PhysicalSizeX": 0.25, "PhysicalSizeY": 500, "PhysicalSizeYUnit": "nm"}
    size = tiff(noise(6, 7), ome=True, metadata=stated).pixel_size
    assert size == PixelSize(0.25, pytest.approx(0.5), "µm")


def test_the_pixel_size_turns_with_the_image(noise):
    options = {"resolution": (4, 2), "metadata": {"unit": "mm"}, "extratags": [(274, 3, 1, 6)]}
    assert tiff(noise(6, 7), imagej=True, **options).pixel_size == PixelSize(0.5, 0.25, "mm")


@pytest.mark.parametrize(
    "options",
    [
        {"resolution": (300, 300), "resolutionunit": "inch"},
        {"resolution": (300, 300), "imagej": True, "metadata": {"unit": "inch"}},
        {"resolution": (28.346456, 28.346456), "imagej": True, "metadata": {"unit": "cm"}},
        {"resolution": (2, 2), "imagej": True, "metadata": {"unit": "pixel"}},
        {"resolution": (11.811, 11.811), "imagej": True, "metadata": {"unit": "mm"}},
        {"ome": True, "metadata": {"PhysicalSizeX": 25400 / 350}},
        {"ome": True},
    ],
)
def test_a_print_resolution_is_no_pixel_size(noise, options):
    assert tiff(noise(6, 7), **options).pixel_size is None


@pytest.mark.parametrize("dpi", [96.012, 220, 314])
def test_any_whole_dpi_that_imagej_took_over_is_no_pixel_size(noise, dpi):
    options = {"resolution": (dpi, dpi), "imagej": True, "metadata": {"unit": "inch"}}
    assert tiff(noise(6, 7), **options).pixel_size is None


def test_a_scale_set_in_inches_is_a_pixel_size(noise):
    options = {"resolution": (412.5, 412.5), "imagej": True, "metadata": {"unit": "inch"}}
    assert tiff(noise(6, 7), **options).pixel_size == PixelSize(1 / 412.5, 1 / 412.5, "in")


def described(noise, text, resolution, unit, **options):
    options |= {"resolution": (resolution, resolution), "resolutionunit": unit}
    return tiff(noise(6, 8), description=text, metadata=None, **options)


@pytest.mark.parametrize(
    ("text", "resolution", "unit", "expected"),
    [
        ("ImageJ=1.53c\nunit=um", 20000, "centimeter", (0.5, "µm")),
        ("ImageJ=1.53c\nunit=um", (2**32 - 1, 1), "centimeter", None),
        ("SCIFIO=0.42\nscales=7,7\nunits=nm,nm\nunit=nm", 1428, "centimeter", (7, "nm")),
        ("SCIFIO=0.42\nunit=null", 10000, "centimeter", None),
        ("ImageJ=1.54\nunit=cm", 118, "centimeter", None),
        ("ImageJ=1.54\nunit=cm", 37, "centimeter", None),
        ("ImageJ=1.54\nunit=cm", 200, "centimeter", (0.005, "cm")),
        ("ImageJ=1.54\nunit=inch", 1, "inch", None),
    ],
)
def test_the_resolution_is_in_the_unit_that_its_writer_meant(
    noise, text, resolution, unit, expected
):
    size = described(noise, text, resolution, unit).pixel_size
    assert size == (expected and PixelSize(pytest.approx(expected[0]), size.x, expected[1]))


def test_a_photos_dpi_is_no_pixel_size_in_ome_either(noise):
    assert tiff(noise(6, 7), ome=True, metadata={"PhysicalSizeX": 25400 / 72}).pixel_size is None


@pytest.mark.parametrize(("width", "expected"), [(8, PixelSize(25, 30, "nm")), (16, None)])
def test_fei_gives_a_pixel_size_unless_the_image_was_resized(noise, width, expected):
    text = f"[Scan]\r\nPixelWidth=2.5e-8\r\nPixelHeight=3e-8\r\n[Image]\r\nResolutionX={width}\r\n"
    assert tiff(noise(6, 8), extratags=[(34682, "s", 0, text)]).pixel_size == expected


def test_zeiss_states_the_size_for_1024_pixels(noise):
    size = tiff(noise(2, 512), extratags=[(34118, "s", 0, "0\r\n0\r\n0\r\n1e-6\r\n")]).pixel_size
    assert size == PixelSize(2, 2, "µm")


@pytest.mark.parametrize("suffix", [".tif", ".png", ".jpg"])
def test_the_ratio_of_pixel_sides_needs_no_unit(noise, suffix):
    images = tiff(noise(6, 7), resolution=(30, 24), resolutionunit="centimeter")
    back = decode_image(encode_image(images, suffix), "a")
    assert (images.pixel_size, images.pixel_aspect) == (None, 1.25)
    assert (back.pixel_size, back.pixel_aspect) == (None, pytest.approx(1.25, 1e-4))
