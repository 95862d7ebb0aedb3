import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pcadesk.core.codec.pyramid import CoefficientPyramid, fit_smoothing, quantise, smooth
from pcadesk.core.codec.transform import SIDES, HouseholderBasis, LappedTransform, blocks


@pytest.mark.parametrize("flat_first", [False, True])
def test_a_stored_basis_is_the_principal_axes_and_orthonormal(flat_first):
    random = np.random.default_rng(0)
    turn = np.linalg.qr(random.normal(size=(8, 8)))[0]
    samples = random.normal(size=(2000, 8)) * 2.0 ** -np.arange(8) @ turn
    axes = HouseholderBasis.learn(samples, flat_first, 8).axes
    assert axes @ axes.T == pytest.approx(np.eye(8), abs=1e-12)
    if flat_first:
        assert axes[0] == pytest.approx(8**-0.5)
        samples, axes = samples - samples.mean(axis=1, keepdims=True), axes[1:]
    principal = np.linalg.svd(samples, full_matrices=False)[2][: len(axes)]
    assert np.abs(np.sum(axes * principal, axis=1)) == pytest.approx(1, abs=1e-3)


@given(st.sampled_from(SIDES), st.integers(17, 70), st.integers(1, 70))
def test_the_inverse_undoes_the_transform(side, height, width):
    planes = np.random.default_rng(0).normal(size=(2, height, width))
    transform = LappedTransform.learn(side, height, width, [planes])
    assert np.allclose(transform.inverse(transform.forward(planes))[:, :height], planes)


@pytest.mark.parametrize("side", SIDES)
def test_blocks_leave_no_seam(side):
    values = np.random.default_rng(0).normal(size=(1, 1100, 700, 3)).astype(np.float32)
    assert len(blocks(values.shape)) > 1
    pyramid = CoefficientPyramid(values.__getitem__, values.shape, side).quantised(0.05, np.float32)
    rebuilt = pyramid.rebuild_all()
    assert np.abs(rebuilt - values).max() < 0.1
    assert np.abs(rebuilt - pyramid.rebuild(np.s_[0:1, 0:1100])).max() < 1e-4


def test_a_small_coefficient_is_dropped_alone_and_kept_among_large_ones():
    coefficients = np.zeros((2, 2, 1, 9, 9), np.float32)
    coefficients[1, 1, 0, 1, 1] = coefficients[1, 1, 0, 6, 6] = -7
    coefficients[1, 1, 0, 6, 5] = 26
    levels = quantise(coefficients, np.abs(coefficients).max(axis=(2, 3, 4)), 10)[1, 1, 0]
    assert (levels[1, 1], levels[6, 6], levels[6, 5]) == (0, -1, 3)


def test_smoothing_takes_back_ripples_and_leaves_an_edge():
    true = np.where(np.arange(60) < 30, 0.0, 200.0) * np.ones((1, 60, 1))
    rebuilt = true + np.random.default_rng(0).normal(size=true.shape)
    smoothed = smooth(rebuilt, fit_smoothing([(rebuilt, true)], 16), 16)
    assert np.mean((smoothed - true) ** 2) < 0.3
    assert fit_smoothing([(rebuilt, rebuilt)], 16) == 0
