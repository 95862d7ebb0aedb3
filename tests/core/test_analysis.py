import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.metrics import peak_signal_noise_ratio
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler

from pcadesk import InputError, read_images
from pcadesk.core import choose_k, preprocessing
from pcadesk.core.layouts import LAYOUTS
from pcadesk.document.image_set import AxisPositions
from pcadesk.document.images import Crop, Exclusion, Recipe, Variables, analyse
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


def test_a_rebuilt_stack_keeps_counts_that_rounding_would_destroy():
    counts = np.random.default_rng(0).poisson(0.2, (60, 10, 10)).astype(np.uint8)
    analysis = analyse_pixels(counts)
    assert analysis.rebuild(2).dtype == np.float32
    assert analysis.rebuild(2).sum() == pytest.approx(counts.sum(), rel=1e-5)
    assert analysis.rebuild(2, dtype=np.uint8).dtype == np.uint8


def test_a_cube_gives_scikit_learns_shares_spectra_and_scores(shared_data):
    images = read_images(shared_data / "stacks" / "samson.tif")
    analysis, peer = analyse(images, k=10), PCA(10, svd_solver="full")
    scores = peer.fit_transform(images.pixels.reshape(-1, 156).astype(float))
    assert analysis.pca.explained_variance_ratio == pytest.approx(peer.explained_variance_ratio_)
    assert np.allclose(analysis.pca.components, peer.components_, atol=1e-5)
    assert np.allclose(analysis.maps, scores.reshape(95, 95, 10), atol=0.01)


@pytest.fixture(params=["copied", "lazy"])
def either_way(request, monkeypatch):
    """Runs a test on samples that are prepared at once, and on those of a very large input."""
    if request.param == "lazy":
        monkeypatch.setattr(preprocessing, "_COPY_BYTES", 0)
        monkeypatch.setattr("pcadesk.core.analysis._VALUES_AT_ONCE", 1)


@pytest.mark.parametrize("layout", ["set", "pixels"])
@pytest.mark.parametrize("scaling", ["none", "standard"])
def test_every_step_together_gives_the_numbers_of_scikit_learn(either_way, layout, scaling):
    stack = low_rank_stack(20, 40, 9).astype(">u2")
    images = image_set(stack)
    excluded = Exclusion.of(images, 3), Exclusion.of(images, 11)
    recipe = Recipe(layout, True, Crop(1, 2, 7, 35), excluded, scaling, switched_off=(1,))
    analysis = analyse(images, recipe, 3)
    kept = np.delete(stack, [3, 11], axis=0)[:, 2:37, 1:8]
    samples = samples_of(kept, layout)
    scaler = StandardScaler(with_std=scaling == "standard").fit(samples)
    peer = PCA(3, svd_solver="full")
    scores = peer.fit_transform(scaler.transform(samples)) * [1, 0, 1]
    expected = scaler.inverse_transform(peer.inverse_transform(scores))
    assert np.allclose(samples_of(analysis.rebuild(3), layout), expected, atol=0.02)
    assert analysis.running_shares[3] == pytest.approx(peer.explained_variance_ratio_[::2].sum())
    error = np.sqrt(np.mean((expected - samples) ** 2))
    assert analysis.estimated_error(3) == pytest.approx(error, rel=1e-4)
    assert analysis.values_stored(3) == 2 * sum(samples.shape) + samples.shape[1]
    shown = analysis.rebuilt_image(3, 4).at(np.arange(35), np.arange(7))
    assert np.allclose(shown[..., 0], analysis.rebuild(3)[3], atol=0.01)


def test_excluded_bands_and_no_data_pixels_stay_out_and_stay_as_they_were(either_way):
    cube = np.moveaxis(low_rank_stack(12), 0, 2).astype(np.int16)
    cube[:3, :4], cube[5:, :, 7] = -1, 30000
    axis = AxisPositions(tuple(range(12)), bad=(7,))
    analysis = analyse(image_set(cube[None], no_data=-1, band_axis=axis))
    has_data = cube[..., 0] != -1
    peer = PCA(3, svd_solver="full")
    scores = peer.fit_transform(np.delete(cube[has_data], 7, axis=1).astype(float))
    assert analysis.pca.explained_variance[:3] == pytest.approx(peer.explained_variance_)
    assert np.allclose(analysis.maps[has_data, :3], scores, atol=0.01)
    assert np.isnan(analysis.maps[~has_data]).all()
    assert np.isnan(analysis.loading(0)).ravel().tolist() == [band == 7 for band in range(12)]
    rebuilt = analysis.rebuild(3)[0]
    assert np.array_equal(rebuilt[has_data, 7], cube[has_data, 7])
    assert np.isnan(rebuilt[~has_data]).all()


def test_scaling_for_shot_noise_finds_a_faint_signal_beside_bright_bands():
    random = np.random.default_rng(0)
    spot = np.hypot(*np.mgrid[-32:32, -32:32]) < 14
    means = np.concatenate([np.full(20, 5000.0), np.full(20, 20.0)]) * np.ones((64, 64, 1))
    means[spot, 25:35] += 12
    images = image_set(random.poisson(means)[None].astype(np.uint16))

    def likeness(scaling):
        maps = analyse(images, Recipe(scaling=scaling), 1).maps
        return abs(np.corrcoef(maps.ravel(), spot.ravel())[0, 1])

    assert likeness("none") < 0.2 < 0.9 < likeness("shot-noise")


@pytest.mark.parametrize("scaling", list(preprocessing.SCALINGS))
def test_scaling_copes_with_images_that_have_no_noise(scaling):
    for stack in (np.zeros((3, 4, 4), np.uint8), np.arange(48, dtype="f4").reshape(3, 4, 4)):
        analysis = analyse(image_set(stack), Recipe("pixels", scaling=scaling))
        assert np.allclose(analysis.rebuild(min(analysis.count, 1)), stack, atol=1e-4)


def test_false_colour_is_the_first_three_maps_that_are_on():
    analysis = analyse_pixels(low_rank_stack(), "pixels").without({0})
    colours, maps = analysis.false_colour().reshape(-1, 3), analysis.pca.scores
    assert all(np.corrcoef(colours[:, i], maps[:, i + 1])[0, 1] > 0.99 for i in range(3))


@pytest.mark.parametrize(
    ("positions", "unit", "label"),
    [
        ((1, 2, 3), "", "Band"),
        ((0.4, 0.5, 0.6), "", "Band position"),
        ((1, 2, 3), "eV", "Energy (eV)"),
    ],
)
def test_the_axis_of_a_spectrum_says_only_what_the_file_does(positions, unit, label):
    images = image_set(np.zeros((1, 2, 2, 3)), band_axis=AxisPositions(positions, unit))
    assert Variables.of(images).label == label
