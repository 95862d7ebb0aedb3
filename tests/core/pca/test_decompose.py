import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image
from sklearn.decomposition import PCA

from pcadesk import InputError, decompose

EXAMPLE = np.array([[1, 1, 0, 2], [0, 2, 1, 3], [1, 0, 0, 2], [2, 1, 0, 0]]).reshape(4, 2, 2)
DTYPES = ["?", "u1", "i1", "u2", "i2", ">u2", "u4", "i4", "u8", "i8", "f2", "f4", ">f4", "f8", "g"]


def filled(shape, dtype, seed=0):
    """Return random values over the whole range of a type."""
    random, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if dtype.kind in "bf":
        values = 100 * random.standard_normal(shape)
        return values > 0 if dtype.kind == "b" else values.astype(dtype)
    return np.frombuffer(random.bytes(np.prod(shape) * dtype.itemsize), dtype).reshape(shape)


@pytest.mark.parametrize("dtype", [np.uint8, np.int64, np.float64])
def test_worked_example(dtype):
    pca = decompose(EXAMPLE.astype(dtype), center=False)
    assert pca.eigenvalues == pytest.approx([23.208, 4.916, 1.798, 0.078], abs=5e-4)
    vectors = [
        [0.273, 0.453, 0.154, 0.834],
        [0.927, 0.077, -0.197, -0.309],
        [-0.148, 0.814, 0.331, -0.454],
        [0.209, -0.356, 0.910, -0.043],
    ]
    np.testing.assert_allclose(pca.components, vectors, atol=6e-4)
    np.testing.assert_allclose(pca.reconstruct(2)[0], [[1.012, 1.116], [0.292, 1.879]], atol=6e-4)
    np.testing.assert_allclose(pca.reconstruct(4), EXAMPLE, atol=1e-5)
    assert not pca.mean.any()


@pytest.mark.parametrize("k", [None, 50])
def test_faces_agree_with_scikit_learn_signs_included(shared_data, k):
    faces = np.stack([Image.open(path) for path in sorted(shared_data.glob("faces/**/*.pgm"))])
    pca, peer = decompose(faces, k), PCA(k or 399, svd_solver="full")
    scores = peer.fit_transform(faces.reshape(400, -1).astype(float))
    np.testing.assert_allclose(pca.singular_values, peer.singular_values_, 1e-6)
    np.testing.assert_allclose(pca.components, peer.components_, atol=1e-4)
    np.testing.assert_allclose(pca.scores, scores, atol=0.05 if k is None else 2)
    np.testing.assert_allclose(pca.explained_variance, peer.explained_variance_, 1e-5)
    np.testing.assert_allclose(pca.explained_variance_ratio, peer.explained_variance_ratio_, 1e-5)


@pytest.mark.parametrize("center", [True, False])
@pytest.mark.parametrize("shape", [(5, 3), (3, 40, 50), (30, 9, 11), (1100, 4, 5)])
@pytest.mark.parametrize("dtype", DTYPES)
def test_every_real_type(checked, dtype, shape, center):
    checked(filled(shape, dtype), center=center)


@settings(max_examples=100)
@given(
    st.sampled_from(["?", "u1", "i1", "u2", "i2", "i4"]).flatmap(
        lambda dtype: arrays(dtype, st.tuples(st.integers(1, 30), st.integers(1, 40)))
    ),
    st.none() | st.integers(0, 35),
    st.booleans(),
)
def test_any_small_array_of_whole_numbers(checked, data, k, center):
    checked(data, k, center)


@settings(max_examples=60)
@given(
    st.integers(2, 90),
    st.integers(1, 90),
    st.floats(0, 11),
    st.sampled_from([1e-100, 1e-12, 1, 1e12, 1e100]),
    st.none() | st.integers(1, 20),
    st.booleans(),
)
def test_any_spectrum_at_any_scale(checked, with_spectrum, n, d, decades, scale, k, center):
    checked(with_spectrum(n, d, scale * np.logspace(0, -decades, min(n - 1, d))), k, center)


@pytest.mark.parametrize("dtype", ["u1", "f4"])
@pytest.mark.parametrize("shape", [(40, 30, 20, 3), (3000, 6, 4, 3)])
@pytest.mark.parametrize(
    "view",
    [
        np.asfortranarray,
        lambda data: data[::-2],
        lambda data: data[:, 1:-1, 1:],
        lambda data: data[..., 1],
        lambda data: data[:, :, 0, 0],
        lambda data: data.swapaxes(1, 2),
        lambda data: np.broadcast_to(data[:, :1], data.shape),
    ],
)
def test_a_read_only_view_gives_what_its_copy_gives(view, shape, dtype):
    data = view(filled(shape, dtype))
    data.flags.writeable = False
    pca, plain = decompose(data), decompose(data.copy(order="C"))
    np.testing.assert_allclose(pca.singular_values, plain.singular_values, 1e-6)
    np.testing.assert_allclose(pca.components[:5], plain.components[:5], atol=1e-5)


@pytest.mark.parametrize("k", [None, 3])
@pytest.mark.parametrize("shape", [(1, 1), (7,), (1, 50, 50), (60, 900), (900, 60), (700, 800)])
@pytest.mark.parametrize("value", [np.uint8(255), np.float32(0.1), np.float64(0.1), np.int64(0)])
def test_constant_data_has_no_components(value, shape, k):
    data = np.full(shape, value)
    pca = decompose(data, k)
    assert pca.complete
    assert pca.eigenimages.shape == (0, *shape[1:])
    assert pca.explained_variance_ratio.shape == (0,)
    assert pca.project(data).shape == (len(data), 0)
    np.testing.assert_array_equal(pca.reconstruct(0), data)


@pytest.mark.parametrize("dtype", ["u1", "u2", "i4", "f4", "f8"])
@pytest.mark.parametrize(("copies", "d"), [(3, 7), (10, 5000), (300, 40), (150, 1000)])
@pytest.mark.parametrize("k", [None, 20])
def test_repeated_images_add_no_components(checked, dtype, copies, d, k):
    assert checked(np.tile(filled((5, d), dtype), (copies, 1)), k).k == 4


@pytest.mark.parametrize("shape", [(6, 4), (40, 300), (300, 40)])
@pytest.mark.parametrize("offset", [np.int64(-(2**45)), np.uint64(2**45), np.int32(2**30)])
def test_whole_numbers_far_from_zero_keep_their_last_digits(offset, shape):
    small = np.random.default_rng(0).integers(0, 100, shape)
    true = np.linalg.svd(small - small.mean(axis=0), compute_uv=False)[: shape[0] - 1]
    pca = decompose(small.astype(offset.dtype) + offset)
    np.testing.assert_allclose(pca.singular_values, true, 1e-9)


def test_members_follow_their_definitions():
    data = filled((12, 5, 4, 3), "u1")
    pca = decompose(data, 6)
    assert pca.eigenimages.shape == (6, 5, 4, 3)
    np.testing.assert_allclose(pca.explained_variance, pca.scores.var(axis=0, ddof=1), 1e-5)
    np.testing.assert_allclose(pca.project(data), pca.scores, atol=1e-3)
    np.testing.assert_allclose(pca.project(data.reshape(12, -1)), pca.scores, atol=1e-3)
    np.testing.assert_allclose(pca.project(data[3]), pca.scores[3:4], atol=1e-3)
    np.testing.assert_allclose(pca.reconstruct(0)[7], data.mean(axis=0), 1e-6)
    np.testing.assert_allclose(decompose(data, 99).reconstruct(99), data, atol=1e-3)
    assert decompose(data, 0).k == 0
    assert decompose(data.tolist(), np.int64(2)).k == 2


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
@pytest.mark.parametrize(("value", "word"), [(np.nan, "NaN"), (-np.inf, "infinity")])
def test_nan_and_infinity_are_refused_saying_where(dtype, value, word):
    data = filled((9, 6, 5), dtype)
    pca = decompose(data)
    data[7, 2, 3] = value
    for job in decompose, pca.project:
        with pytest.raises(InputError, match=rf"Sample 8 holds {word}, at index \[7, 2, 3\]"):
            job(data)


@pytest.mark.parametrize("k", [-1, 2.5, 0.9, "3", True, np.nan])
def test_bad_k_is_refused(k):
    for job in lambda: decompose(EXAMPLE, k), lambda: decompose(EXAMPLE).reconstruct(k):
        with pytest.raises(InputError, match="k must be a whole number"):
            job()


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (np.zeros((0, 4)), "empty"),
        (np.zeros((4, 0)), "empty"),
        (3.0, "single value"),
        ([[1, 2], [3]], "same shape"),
        ([["a", "b"]], "real numbers"),
        (np.ones((3, 3), complex), "real numbers"),
        (np.ma.masked_less(EXAMPLE, 1), "masked"),
        (np.array([[1e308, 1e308], [-1e308, -1e308]]), "too large"),
    ],
)
def test_bad_data_is_refused_with_its_cause(data, cause):
    with pytest.raises(InputError, match=cause):
        decompose(data)


def test_samples_of_another_shape_cannot_be_projected():
    with pytest.raises(InputError, match=r"shape \(2, 2\) are needed"):
        decompose(EXAMPLE).project(np.zeros((5, 3, 3)))


@pytest.mark.parametrize("shape", [(257, 300), (258, 300), (257 * 32, 3), (258 * 32, 3)])
def test_the_sum_of_the_brightest_pixels_does_not_overflow(shape):
    assert (decompose(np.full(shape, 255, np.uint8)).mean == 255).all()
