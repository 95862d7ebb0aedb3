import numpy as np
import pytest

from pcadesk import decompose


def _check(data, k=None, center=True):
    """Decompose, hold the result to the accuracy contract against the float64 SVD, return it."""
    pca = decompose(data, k, center=center)
    values = np.asarray(data).reshape(len(data), -1).astype(np.longdouble)
    mean = values.mean(axis=0) if center else np.zeros(values.shape[1])
    centred = (values - mean).astype(float)
    centred -= center * centred.mean(axis=0)  # On Windows, a long double has no spare digits.
    true = np.linalg.svd(centred, compute_uv=False)
    shallow = data.dtype.kind in "biu" and data.dtype.itemsize <= 2
    zero = true[0] * (1e-6 if shallow else max(centred.shape) * np.finfo(float).eps)
    fewest, most = (np.count_nonzero(true[:k] > factor * zero) for factor in (2, 0.5))
    assert fewest <= pca.k <= most

    sigma, components = true[: pca.k], pca.components.astype(float)
    assert components.shape == (pca.k, values.shape[1])
    assert pca.scores.shape == (len(data), pca.k)
    assert (np.diff(pca.singular_values) <= 0).all()
    np.testing.assert_allclose(pca.mean, mean.astype(float), 1e-12, 1e-9 * true[0])
    np.testing.assert_allclose(pca.singular_values, sigma, 0, 1e-6 * true[0])
    if k is not None or not shallow:
        rounding = 20 * np.finfo(float).eps * true[0]  # The reference's own.
        np.testing.assert_allclose(pca.singular_values, sigma, 1e-4 if k else 1e-3, rounding)
    np.testing.assert_allclose(components @ components.T, np.eye(pca.k), 0, 1e-4)
    assert (components.max(axis=1) >= -components.min(axis=1)).all()
    np.testing.assert_allclose(pca.scores, centred @ components.T, 0, 1e-4 * true[0])
    if pca.k:
        shares = (sigma / np.linalg.norm(true)) ** 2
        np.testing.assert_allclose(pca.explained_variance_ratio, shares, 0, 1e-5)
        lost = np.linalg.norm(centred - pca.scores.astype(float) @ components)
        assert lost <= 1.001 * np.linalg.norm(true[pca.k :]) + 1e-5 * np.linalg.norm(true)
    return pca


@pytest.fixture(scope="session")
def checked():
    return _check


@pytest.fixture(scope="session")
def with_spectrum():
    """Make an n × d matrix, already centred, with the given singular values."""

    def make(n, d, sigma, seed=0):
        random = np.random.default_rng(seed)
        left = random.standard_normal((n, len(sigma)))
        left = np.linalg.qr(left - left.mean(axis=0))[0]
        return left * sigma @ np.linalg.qr(random.standard_normal((d, len(sigma))))[0].T

    return make
