import math

import numpy as np
import pytest
from skimage.metrics import peak_signal_noise_ratio

from pcadesk.core.quality import peak_of, psnr_between, rms_error


@pytest.mark.parametrize("shape", [(20, 30, 40), (300, 64, 64), (1, 700, 500, 3)])
@pytest.mark.parametrize("dtype", ["u2", "f4"])
def test_hot_and_dead_pixels_do_not_move_the_peak(shape, dtype):
    pixels = np.random.default_rng(0).integers(1000, 2001, shape).astype(dtype)
    assert peak_of(pixels) == pytest.approx(990, abs=3)
    pixels[:, 3, 4:7], pixels[:, 9, 9] = 65535, 0
    assert peak_of(pixels) == pytest.approx(990, abs=6)


def test_sparse_counts_have_the_peak_of_their_counts():
    pixels = np.zeros((1, 400, 400), np.uint16)
    pixels[0, 0], pixels[0, 1, 0] = 3, 60_000
    assert peak_of(pixels) == 3


def test_peaks_of_eight_bits_constants_and_missing_values():
    assert peak_of(np.zeros((1, 2, 2), np.uint8)) == 255
    assert peak_of(np.full((1, 2, 2), 7.0)) == peak_of(np.full((1, 2, 2), np.nan)) == 0
    assert peak_of(np.array([[[1, np.nan], [np.inf, 5]]])) == 4


@pytest.mark.parametrize("scale", [1e-170, 1, 1e160])
def test_psnr_and_rms_error_leave_out_missing_values_at_any_scale(scale):
    true, near = np.random.default_rng(0).random((2, 300, 300))
    expected = peak_signal_noise_ratio(true[1:], near[1:], data_range=2)
    rms = np.sqrt(np.mean((true - near)[1:] ** 2))
    true[0] = np.nan
    psnr = psnr_between(true * scale, near * scale, 2 * scale)
    assert psnr == pytest.approx(expected)
    assert rms_error(psnr, 2 * scale) / scale == pytest.approx(rms)
    assert rms_error(math.inf, 255) == 0
