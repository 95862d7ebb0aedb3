import numpy as np
import pytest

from pcadesk import read_images
from pcadesk.core.display import ColourScale, Contrast
from pcadesk.files.resources import SAMPLES


def test_eight_bit_pixels_show_as_they_are():
    pixels = np.arange(40, 200, dtype=np.uint8).reshape(16, 10, 1)
    assert np.array_equal(Contrast.automatic(pixels[None]).colours(pixels), pixels)


@pytest.mark.parametrize("light", [(0.2, 0.2, 0.2), (1, 0.3, 0.1)])
def test_a_dark_photo_keeps_its_colours(light):
    photo = (read_images(SAMPLES / "coffee.png").pixels[:, ::4, ::4] / 255) ** 2 * 255 * light
    assert Contrast.automatic(photo.astype(np.uint8)) == Contrast()


def test_a_photo_without_blue_keeps_its_colours():
    photo = np.random.default_rng(0).integers(0, (256, 120, 9), (1, 40, 40, 3), np.uint8)
    assert Contrast.automatic(photo) == Contrast()


@pytest.mark.parametrize(("stain", "top"), [("own", 20), ("the red one's", 255), ("none", 255)])
def test_a_dim_stain_of_an_eight_bit_micrograph_is_brightened(stain, top):
    cells = np.zeros((1, 40, 40, 3), np.uint8)
    cells[0, :10, :, 0] = 240
    cells[0, {"own": slice(30, 40), "the red one's": slice(10), "none": slice(0)}[stain], :, 2] = 20
    contrast = Contrast.automatic(cells)
    assert [contrast.of_channel(each).high[0] for each in range(3)] == [255, 255, top]


def test_a_photon_counting_movie_is_not_black():
    movie = np.random.default_rng(0).poisson(0.5, (200, 64, 64)).astype(np.uint8)
    assert Contrast.automatic(movie).colours(movie[0, ..., None]).mean() > 25


@pytest.mark.parametrize("tops", [(50_000, 100), (50_000, 100, 20_000)])
def test_a_dim_channel_gets_its_own_range(tops):
    pixels = np.random.default_rng(0).integers(0, tops, (3, 50, 50, len(tops)), np.uint16)
    assert Contrast.automatic(pixels).high == pytest.approx(tops, rel=0.02)


def test_a_hot_pixel_does_not_darken_a_deep_image():
    pixels = np.linspace(100, 4000, 10_000).astype(np.uint16)
    pixels[5] = 65535
    assert Contrast.automatic(pixels.reshape(1, 100, 100)).high == pytest.approx([4000], abs=20)


def test_contrast_maps_its_ends_to_black_and_white_and_leaves_the_values():
    values = np.array([[[5.0], [10], [12], [20], [99], [np.nan]]])
    before = values.copy()
    assert Contrast((10,), (20,)).colours(values).ravel().tolist() == [0, 0, 51, 255, 255, 0]
    assert np.array_equal(values, before, equal_nan=True)


@pytest.mark.parametrize("value", [0.0, 7e30, np.nan])
def test_a_flat_image_still_has_a_range(value):
    contrast = Contrast.automatic(np.full((1, 3, 3), value))
    assert contrast.is_valid()


def test_signed_values_are_blue_below_zero_and_red_above():
    below, zero, above = ColourScale(-2, 2).colours(np.array([[[-2.0], [0], [2]]]))[0].astype(int)
    assert below[2] > below[0] + 100
    assert above[0] > above[2] + 100
    assert np.ptp(zero) == 0


def test_signed_colour_is_mid_grey_at_zero():
    assert ColourScale(-1, 1).colours(np.array([[[0.0, 0, 0], [1, 0, -1]]])).tolist() == [
        [[128, 128, 128], [255, 128, 1]]
    ]


def test_zero_does_not_glare_in_the_dark_theme():
    assert ColourScale(-1, 1, dark=True).colours(np.zeros((1, 1, 1))).max() < 64


def test_a_map_that_is_all_positive_spans_black_to_white():
    values = np.array([[[5.0], [5.2], [6]]])
    assert ColourScale.of(values).colours(values).ravel().tolist() == [0, 51, 255]


def test_deep_integers_can_have_the_contrast_of_bytes():
    assert Contrast().colours(np.array([[[7], [300]]], ">u2")).ravel().tolist() == [7, 255]


def test_no_data_values_do_not_set_the_contrast():
    pixels = np.array([[[-9999, 10], [20, 30]]], np.int16)
    assert Contrast.automatic(pixels, -9999) == Contrast((10,), (30,))
