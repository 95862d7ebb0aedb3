"""Data large enough for every route, and hard on each."""

import tracemalloc

import numpy as np
import pytest
from PIL import Image

from pcadesk import decompose
from pcadesk.core.pca import blocks, integer_gram, is_quick, solve
from pcadesk.core.progress import Cancelled
from pcadesk.files.resources import SAMPLES

SHAPES = [(260, 700), (700, 260)]
ROUTES = ["eigh", "Lanczos on the data", "Lanczos on the Gram matrix"]


@pytest.fixture
def route(request, monkeypatch):
    """Price the other routes out, so that small data takes the one that large data would."""
    monkeypatch.setattr(solve, "step_cost", lambda *_: 0.0)
    monkeypatch.setattr(solve, "eigh_cost", lambda _: 1e6 * (request.param != "eigh"))
    monkeypatch.setattr(solve, "gram_cost", lambda *_: 1e6 * ("data" in request.param))


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    ("route", "k"), [("eigh", None), *((route, 20) for route in ROUTES)], indirect=["route"]
)
@pytest.mark.usefixtures("route")
class TestHardCases:
    @pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
    def test_flat_spectrum(self, checked, shape, k, dtype):
        checked(np.random.default_rng(0).integers(0, 256, shape).astype(dtype), k)

    def test_repeated_singular_values(self, checked, with_spectrum, shape, k):
        checked(with_spectrum(*shape, np.repeat([9.0, 4, 1, 0.1], [7, 45, 100, 100])), k)

    @pytest.mark.parametrize("count", [18, 40, 250])
    def test_spectrum_from_1_to_1e_minus_11(self, checked, with_spectrum, shape, k, count):
        checked(with_spectrum(*shape, np.logspace(0, -11, count)), k)

    @pytest.mark.parametrize("dtype", ["u2", "f4"])
    @pytest.mark.parametrize("decades", [3, 5, 7])
    def test_steep_spectrum_in_float32(self, checked, with_spectrum, shape, k, decades, dtype):
        data = with_spectrum(*shape, np.logspace(0, -decades, 24))
        checked((32000 * (1 + data / abs(data).max())).astype(dtype), k)

    @pytest.mark.parametrize("center", [True, False])
    def test_float32_at_10000(self, checked, shape, k, center):
        checked(np.random.default_rng(0).uniform(9999, 10001, shape).astype("f4"), k, center)

    @pytest.mark.parametrize("center", [True, False])
    @pytest.mark.parametrize("level", [np.uint8(0), np.uint8(253), np.uint16(65533)])
    def test_low_contrast_with_repeats(self, checked, shape, k, level, center):
        images = level + np.random.default_rng(0).integers(0, 3, (13, shape[1]), level.dtype)
        assert checked(np.resize(images, shape), k, center).k == 13 - center


@pytest.mark.parametrize("route", ROUTES, indirect=True)
@pytest.mark.usefixtures("route")
@pytest.mark.parametrize("name", ["coffee.png", "camera.png"])
@pytest.mark.parametrize("mirrored", [False, True])
def test_the_first_components_stay_when_more_are_computed(checked, name, mirrored):
    photo = np.asarray(Image.open(SAMPLES / name))
    if mirrored:  # Every component then has two equal peaks, and in half of them the signs differ.
        photo = np.vstack([photo, photo[:, ::-1]])
    first, whole = checked(photo, 50), decompose(photo)
    np.testing.assert_allclose(first.singular_values, whole.singular_values[:50], 1e-4)
    assert np.vecdot(first.components, whole.components[:50]).min() > 0.999
    assert abs(first.reconstruct(50) - whole.reconstruct(50)).max() < 1


@pytest.mark.parametrize("route", ROUTES, indirect=True)
@pytest.mark.usefixtures("route")
@pytest.mark.parametrize("shape", SHAPES)
def test_progress_rises_to_one_and_cancels_at_any_point(with_spectrum, shape):
    data, shares = with_spectrum(*shape, 1 / np.arange(1, 200)), []
    decompose(data, 20, progress=shares.append)
    assert len(shares) > 5
    assert (np.diff([0, *shares]) > -1e-9).all()
    assert shares[-1] == 1

    def cancel(share):
        if share >= shares[len(shares) // 2]:
            raise Cancelled

    with pytest.raises(Cancelled):
        decompose(data, 20, progress=cancel)


@pytest.mark.parametrize("shape", [(150, 400, 500), (150_000, 10, 20)])
def test_the_pixels_are_never_copied_whole(shape):
    cropped = np.random.default_rng(0).integers(0, 256, shape, np.uint8)[:, :, 1:]
    tracemalloc.start()
    decompose(cropped, 3)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < cropped.nbytes


def test_only_large_data_is_worth_a_first_fifty():
    assert is_quick((400, 112, 92), np.uint8)
    assert not is_quick((2848, 4272, 3), np.uint8)


@pytest.mark.parametrize("route", ROUTES, indirect=True)
@pytest.mark.usefixtures("route")
@pytest.mark.parametrize("name", ["photo", "noise", "rank 5"])
def test_a_variance_or_an_error_gives_the_fewest_components_that_meet_it(name):
    random = np.random.default_rng(0)
    data = {
        "photo": np.asarray(Image.open(SAMPLES / "camera.png"))[:300],
        "noise": random.integers(0, 256, (400, 300), np.uint8),
        "rank 5": 1e40 * random.random((300, 5)) @ random.random((5, 400)),
    }[name]
    centred = data - data.mean(axis=0)
    squares = np.linalg.svd(centred, compute_uv=False) ** 2
    shares = np.cumsum([0, *squares]) / squares.sum()
    for share in 0, 0.3, 0.97:
        k = np.searchsorted(shares, share)
        assert decompose(data, variance=share).k == k
        pca = decompose(data, error=(1 - share + 1e-5) * np.mean(centred**2))
        np.testing.assert_allclose(pca.eigenvalues, squares[:k], 2e-4)
    assert decompose(data, variance=1).k == np.linalg.matrix_rank(centred)
    assert decompose(np.zeros_like(data), variance=0.5).k == 0


@pytest.mark.parametrize("center", [True, False])
@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", ">u2", "i2", ">i2"])
@pytest.mark.parametrize("order", ["wide", "tall", "tall and transposed"])
def test_byte_products_are_exact_at_the_ends_of_the_type(
    checked, monkeypatch, order, dtype, center
):
    monkeypatch.setattr(integer_gram, "is_worthwhile", lambda *_: True)
    monkeypatch.setattr(integer_gram, "_RUN", 100)
    random, limits = np.random.default_rng(0), np.iinfo(dtype)
    ends = random.choice([limits.min, limits.max - 2], 333)
    data = np.resize(ends + random.integers(0, 3, (9, 333)), (140, 333)).astype(dtype)
    checked({"wide": data, "tall": data.T.copy()}.get(order, data.T), center=center)


@pytest.mark.parametrize("route", ["Lanczos on the data"], indirect=True)
@pytest.mark.parametrize("dtype", [">u2", "f4"])
def test_a_mapped_stack_is_read_in_bands(
    checked, with_spectrum, monkeypatch, tmp_path, route, dtype
):
    monkeypatch.setattr(blocks, "_BAND", 100)
    monkeypatch.setattr(blocks, "_BANDED_VALUES", 0)
    data = with_spectrum(260, 2500, np.logspace(0, -5, 24)).reshape(260, 50, 50)
    np.save(tmp_path / "stack.npy", (32000 * (1 + data / abs(data).max())).astype(dtype))
    checked(np.load(tmp_path / "stack.npy", mmap_mode="r")[:, :, 1:], 20)
