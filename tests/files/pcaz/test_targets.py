"""A floor or a ceiling holds on the decoded file, and k caps the components."""

import math
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from skimage.metrics import peak_signal_noise_ratio
from sklearn.decomposition import PCA

from pcadesk import InputError, compress, decompress
from pcadesk.core.progress import Cancelled


def measured(pixels, result):
    """Return the PSNR of the file itself, having checked that the result tells the truth."""
    decoded = decompress(result.data).pixels
    assert decoded.dtype == pixels.dtype
    assert np.array_equal(decoded, result.decoded.pixels)
    true, near = pixels.astype(float), decoded.reshape(pixels.shape).astype(float)
    peak = 255 if pixels.itemsize == 1 else result.peak or 1
    exact = np.array_equal(true, near)
    psnr = math.inf if exact else peak_signal_noise_ratio(true, near, data_range=peak)
    assert result.psnr == pytest.approx(psnr)
    return psnr


def psnr_of_components(samples, k):
    pca = PCA(k, svd_solver="full").fit(samples.astype(float))
    rebuilt = pca.inverse_transform(pca.transform(samples)).round().clip(0, 255)
    return peak_signal_noise_ratio(samples.astype(float), rebuilt, data_range=255)


@st.composite
def small_images(draw):
    dtype = np.dtype(draw(st.sampled_from(["uint8", "int8", "uint16", "int16"])))
    sides = st.sampled_from([1, 2, 3, 5, 8, 9, 17, 40])
    shape = draw(st.sampled_from([1, 1, 2, 5])), draw(sides), draw(sides), draw(st.integers(1, 4))
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    random = np.random.default_rng(draw(st.integers(0, 99)))
    kinds = {
        "noise": random.integers(low, high, shape, endpoint=True),
        "extremes": random.choice([low, high], shape),
        "nearly constant": high - random.integers(0, 2, shape),
        "constant": np.full(shape, random.integers(low, high)),
        "ramp": np.indices(shape).sum(axis=0),
    }
    return kinds[draw(st.sampled_from(sorted(kinds)))].astype(dtype)


LAYOUTS = st.sampled_from([None, "rows", "tiles", "tiles16", "tiles32"])


@given(small_images(), LAYOUTS, st.sampled_from([1, 20, 35, 50, 70, 120, math.inf]))
def test_the_floor_holds_for_any_pixels(pixels, layout, psnr):
    assert measured(pixels, compress(pixels, psnr=psnr, layout=layout)) >= psnr


@settings(max_examples=25)
@given(small_images(), LAYOUTS, st.sampled_from([0, 30, 300, 3000]))
def test_any_size_from_the_smallest_named_is_met(pixels, layout, spare):
    with pytest.raises(InputError, match="smallest file possible") as refusal:
        compress(pixels, size=20, layout=layout)
    size = int(re.search(r"[\d,]+", str(refusal.value))[0].replace(",", "")) + spare
    result = compress(pixels, size=size, layout=layout)
    measured(pixels, result)
    assert len(result.data) <= size


@given(small_images(), LAYOUTS, st.sampled_from([0, 1, 3, 64, 5000]))
def test_k_caps_the_components_of_any_pixels(pixels, layout, k):
    result = compress(pixels, k=k, layout=layout)
    measured(pixels, result)
    assert result.k <= k


@pytest.mark.parametrize("layout", ["tiles", "rows"])
@pytest.mark.parametrize("psnr", [27, 35, 44])
def test_a_photo_meets_its_floor_within_a_tenth_of_a_decibel(photo, psnr, layout):
    assert 0 <= measured(photo, compress(photo, psnr=psnr, layout=layout)) - psnr <= 0.1


@pytest.mark.parametrize("layout", ["tiles", "rows"])
@pytest.mark.parametrize("size", [1500, 8000, 40_000])
def test_a_photo_fills_its_ceiling_within_two_percent(photo, size, layout):
    assert 0.98 * size <= len(compress(photo, size=size, layout=layout).data) <= size


def test_sixteen_bits_are_measured_against_their_own_range(photo):
    pixels = 30_000 + photo.sum(axis=2, dtype=np.uint16) * 5
    result = compress(pixels, psnr=45)
    assert result.peak == pytest.approx(np.ptp(np.percentile(pixels, [0.5, 99.5])), abs=5)
    assert 45 <= measured(pixels, result) <= 45.1


@pytest.mark.parametrize("target", [{"size": 10**9}, {"psnr": 200}, {"k": 64}])
def test_a_generous_target_gives_the_very_pixels(photo, target):
    result = compress(photo, **target)
    assert measured(photo, result) == math.inf
    assert len(result.data) < 0.6 * photo.nbytes
    assert result.k <= target.get("k", math.inf)


def test_k_rows_give_what_their_pca_gives(photo):
    result = compress(photo, k=12, layout="rows")
    assert (result.k, result.layout) == (12, "rows")
    best = psnr_of_components(photo.reshape(len(photo), -1), 12)
    assert measured(photo, result) == pytest.approx(best, abs=0.11)


def test_k_eigenimages_give_what_their_pca_gives(faces):
    result = compress(faces, k=6)
    assert (result.k, result.layout) == (6, "set")
    best = psnr_of_components(faces.reshape(len(faces), -1), 6)
    assert measured(faces, result) == pytest.approx(best, abs=0.11)


def test_more_eigentiles_give_a_better_picture(photo):
    results = [compress(photo, k=k) for k in (0, 1, 4, 16)]
    assert [result.k for result in results] == [0, 1, 4, 16]
    assert (np.diff([result.psnr for result in results]) > 2).all()


def test_a_floor_out_of_reach_of_k_is_refused_with_one_that_is_not(photo):
    with pytest.raises(InputError, match="With k = 3 the best PSNR possible is") as refusal:
        compress(photo, psnr=50, k=3)
    nearest = float(re.search(r"\d+\.\d+", str(refusal.value))[0])
    assert nearest <= measured(photo, compress(photo, psnr=nearest, k=3)) < nearest + 0.02


def test_a_set_is_smaller_for_its_eigenimages(faces):
    together, apart = (compress(faces, psnr=35, layout=layout) for layout in (None, "tiles"))
    assert 35 <= measured(faces, together) <= 35.1
    assert len(together.data) < len(apart.data) / 3


def test_a_size_gives_a_set_the_quality_that_it_can_buy(faces):
    size = len(compress(faces, psnr=40).data)
    assert compress(faces, size=size).psnr > 39.7


@pytest.mark.parametrize("target", [{"psnr": 35}, {"size": 5000}, {"k": 5}, {"psnr": 70}])
def test_progress_never_falls_and_can_cancel(photo, target):
    shares = []
    compress(photo, **target, progress=shares.append)
    assert len(shares) > 10
    assert (np.diff([0, *shares, 1]) > -1e-9).all()

    def cancel(share):
        if share > 0.3:
            raise Cancelled

    with pytest.raises(Cancelled):
        compress(photo, **target, progress=cancel)


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ({}, "Give a PSNR, a size or k"),
        ({"psnr": 30, "size": 1000}, "not both"),
        ({"psnr": math.nan}, "PSNR must be"),
        ({"psnr": "35"}, "PSNR must be"),
        ({"size": 0}, "size must be"),
        ({"k": -1}, "k must be"),
        ({"k": 3, "layout": "columns"}, "layout of a .pcaz file must be"),
    ],
)
def test_a_senseless_target_is_refused(target, cause):
    with pytest.raises(InputError, match=cause):
        compress(np.zeros((4, 4), np.uint8), **target)


@pytest.mark.parametrize(
    ("pixels", "cause"),
    [
        (np.zeros((4, 4), np.float32), "not float32"),
        (np.zeros((0, 4), np.uint8), "no pixels"),
        (np.zeros(4, np.uint8), "neither an image"),
        (np.zeros((1, 2, 2, 300), np.uint8), "300 channels"),
    ],
)
def test_pixels_that_a_file_cannot_hold_are_refused(pixels, cause):
    with pytest.raises(InputError, match=cause):
        compress(pixels, psnr=30)
