import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pcadesk import InputError
from pcadesk.core.layouts import LAYOUTS, format_numbers, from_samples, parse_numbers, to_samples

sides = st.integers(1, 40)


@given(st.sampled_from(list(LAYOUTS)), st.integers(1, 3), sides, sides, st.integers(1, 4))
def test_samples_go_back_together_as_the_images(layout, n, height, width, channels):
    pixels = np.arange(n * height * width * channels).reshape(n, height, width, channels)
    samples = to_samples(pixels, LAYOUTS[layout].block_shape(height, width))
    assert np.array_equal(from_samples(samples, height, width), pixels)


def test_tiles_come_in_reading_order_and_repeat_the_edge():
    image = np.arange(9 * 16).reshape(9, 16)
    tiles = to_samples(image[None, ..., None], (8, 8))[..., 0]
    assert len(tiles) == 4
    assert np.array_equal(tiles[1], image[:8, 8:])
    assert np.array_equal(tiles[2], np.tile(image[8, :8], (8, 1)))


@given(st.sets(st.integers(0, 30)))
def test_a_list_of_numbers_is_read_as_it_is_written(positions):
    assert parse_numbers(format_numbers(positions)) == tuple(sorted(positions))


def test_a_list_counts_from_one():
    assert parse_numbers("1 – 3, 104 7") == (0, 1, 2, 6, 103)
    for text in ("0", "5-3", "1.5", "-2", "1-9999999999"):
        with pytest.raises(InputError, match="not a list"):
            parse_numbers(text)
