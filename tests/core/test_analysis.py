import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.metrics import peak_signal_noise_ratio
from sklearn.decomposition import PCA

from pcadesk import InputError, read_images
from pcadesk.core import choose_k
from pcadesk.core.layouts import LAYOUTS
from pcadesk.document.images import Recipe, analyse
from pcadesk.files.resources import SAMPLES
from tests.analyses import analyse_pixels, image_set, low_rank_stack, samples_of


@pytest.fixture(scope="module")
def photo():
    return read_images(SAMPLES / "chelsea.png").pixels[:, 50:171, 100:303]


def test_rows_rebuild_as_in_scikit_learn(photo):
    rows = photo[0].reshape(121, -1).astype(float)
    peer = PCA(12, svd_solver="full").fit(rows)
    expected = peer.inverse_transform(peer.transform(rows)).clip(0, 255)
    rebuilt = analyse_pixels(photo, "rows").rebuild(12)
    assert rebuilt.dtype == np.uint8
    assert np.abs(rebuilt.reshape(rows.shape) - expected).max() <= 0.501


@pytest.mark.parametrize("layout", ["rows", "tiles", "tiles32"])
@pytest.mark.parametrize("k", [0, 1, 9])
def test_psnr_is_that_of_the_exported_image(photo, layout, k):
    analysis = analyse_pixels(photo, layout)
    assert analysis.psnr(k) == pytest.approx(peak_signal_noise_ratio(photo, analysis.rebuild(k)))


def test_the_peak_of_deep_pixels_is_their_range():
    pixels = np.random.default_rng(0).integers(1000, 4000, (9, 6, 7), np.uint16)
    analysis = analyse_pixels(pixels, "set")
    peak = np.ptp(np.quantile(pixels, [0.005, 0.995], method="nearest"))
    expected = peak_signal_noise_ratio(pixels.astype("f4"), analysis.rebuild(2), data_range=peak)
    assert analysis.psnr(2) == pytest.approx(expected)


@given(
    st.sampled_from(list(LAYOUTS)),
    st.sampled_from(["uint8", "uint16", "int16", "float32"]),
    st.integers(1, 20),
    st.integers(1, 20),
    st.sampled_from([(), (3,)]),
    st.booleans(),
)
def test_all_components_give_the_source_back(layout, dtype, height, width, channels, center):
    shape = (5 if layout in ("set", "pixels") else 1, height, width, *channels)
    pixels = np.random.default_rng(height).integers(0, 65536, shape).astype(dtype)
    analysis = analyse_pixels(pixels, layout, center=center)
    assert np.array_equal(analysis.rebuild(analysis.count), pixels)
    assert analysis.psnr(analysis.count) == math.inf
    # And not just by definition: the components really add up to the samples.
    assert np.allclose(analysis.pca.reconstruct(), analysis.samples, atol=0.1)


@pytest.mark.parametrize("center", [True, False])
def test_break_even_is_the_last_k_that_stores_fewer_values(photo, center):
    n, d = 121, 203 * 3
    k = analyse_pixels(photo, "rows", 1, center).break_even
    assert k * (n + d) + center * d < n * d <= (k + 1) * (n + d) + center * d


@pytest.mark.parametrize("layout", ["set", "pixels"])
@pytest.mark.parametrize(("dtype", "no_data"), [("float32", None), ("int16", -9999)])
def test_a_missing_value_affects_only_itself(layout, dtype, no_data):
    whole = low_rank_stack().astype(dtype)
    gaps = np.random.default_rng(1).random(whole.shape) < 0.01
    stack = np.where(gaps, no_data or np.nan, whole).astype(dtype)
    analysis = analyse(image_set(stack, no_data=no_data), Recipe(layout))
    peer = PCA(3, svd_solver="full").fit(samples_of(whole, layout))
    assert analysis.missing == gaps.sum()
    assert analysis.pca.singular_values[:3] == pytest.approx(peer.singular_values_, rel=1e-3)
    rebuilt = analysis.rebuild(3)
    assert np.array_equal(np.isnan(rebuilt), gaps)
    error = np.sqrt(np.mean((rebuilt - whole)[~gaps] ** 2))
    assert error < 2.1  # The noise is 2.
    assert analysis.psnr(3) == pytest.approx(20 * math.log10(analysis.peak / error))
    assert np.array_equal(analysis.rebuild(3, dtype=dtype)[gaps], stack[gaps], equal_nan=True)


def test_a_stack_without_one_good_pixel_is_refused():
    with pytest.raises(InputError, match="Every value is missing"):
        analyse_pixels(np.full((3, 2, 2), np.nan), "set")


@pytest.mark.parametrize("share", [0.5, 0.95, 0.999])
def test_k_by_variance_is_scikit_learns(photo, share):
    peer = PCA(share, svd_solver="full").fit(photo[0].reshape(121, -1).astype(float))
    assert choose_k.by_variance(analyse_pixels(photo, "rows", 2), share)[1] == peer.n_components_


@pytest.mark.parametrize("floor", [25, 33, 47])
def test_k_by_psnr_is_the_least_that_reaches_it(photo, floor):
    analysis, k = choose_k.by_psnr(analyse_pixels(photo, "tiles", 2), floor)
    below, at = (peak_signal_noise_ratio(photo, analysis.rebuild(each)) for each in (k - 1, k))
    assert below < floor <= at
