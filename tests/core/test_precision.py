import numpy as np
import pytest

from pcadesk.core.precision import float_dtype_for

VALUES = np.random.default_rng(0).random((3, 20, 30))


@pytest.mark.parametrize("pixels", [VALUES, 300 + VALUES, 0 * VALUES, np.nan * VALUES])
def test_ordinary_values_fit_float32(pixels):
    assert float_dtype_for(pixels) == np.float32


@pytest.mark.parametrize(
    "pixels", [1e9 + VALUES, 1e-50 * VALUES, 1e60 * VALUES, (2e9 + 50 * VALUES).astype("i4")]
)
def test_values_beyond_its_digits_or_range_do_not(pixels):
    assert float_dtype_for(pixels) == np.float64


def test_the_no_data_value_does_not_count():
    assert float_dtype_for(np.where(VALUES < 0.2, -1e308, VALUES), -1e308) == np.float32
    assert float_dtype_for(np.where(VALUES < 0.2, 0, 1e9 + VALUES), 0) == np.float64
