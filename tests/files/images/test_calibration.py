"""A real pixel size is read, and a print resolution never is."""

import pytest

from pcadesk.document.image_set import PixelSize
from tests.files.images.test_stacks import tiff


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
