"""Exact points give their ellipse back, in the cases that have broken other libraries."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pcadesk import InputError, fit_ellipse
from pcadesk.core.ellipse import FITS, Ellipse, refit_ellipse

pytestmark = pytest.mark.filterwarnings("error")

BY_OUTLINE = ("direct", "geometric", "robust")
any_ellipse_fit = pytest.mark.parametrize("method", ["pca", *BY_OUTLINE])
any_fit = pytest.mark.parametrize("method", FITS)
few = settings(max_examples=12)
angles = st.floats(0, 2 * math.pi)
ratios = st.floats(0.05, 0.95)
seeds = st.integers(0, 10**6)


def pairs(z):
    return np.column_stack([z.real, z.imag])


def outline(count, a, b, angle=0.0, center=0j, start=0.3):
    """Return points even in t, as complex numbers."""
    t = start + 2 * np.pi * np.arange(count) / count
    return center + np.exp(1j * angle) * (a * np.cos(t) + 1j * b * np.sin(t))


def noisy(method, seed, count=40):
    random = np.random.default_rng(seed)
    z = outline(count, 10, 10 if method == "circle" else 6, 0.7)
    z += random.normal(0, 0.1, count) + 1j * random.normal(0, 0.1, count)
    if method == "robust":
        z[::8] *= random.uniform(1.5, 2, len(z[::8]))
    return z


def assert_is(fit, a, b, angle=0.0, center=0j, tolerance=1e-9):
    assert abs(complex(*fit.center) - center) <= tolerance * a
    assert (fit.a, fit.b) == pytest.approx((a, b), rel=tolerance, abs=0)
    assert fit.a >= fit.b > 0 and 0 <= fit.angle < math.pi
    assert abs(math.sin(fit.angle - angle)) * (a - b) <= tolerance * a


@pytest.mark.parametrize("count", [*range(3, 40), 1000, 20_001])
def test_pca_gives_back_points_even_in_t(count):
    fit = fit_ellipse(pairs(outline(count, 7, 3, 2.2, 5 - 9j)), "pca")
    assert_is(fit, 7, 3, 2.2, 5 - 9j)
    assert len(fit.warnings) == (count == 3)


@any_ellipse_fit
@few
@given(ratios, angles, angles)
def test_a_million_radii_from_the_origin(method, b, angle, bearing):
    center = 1e6 * np.exp(1j * bearing)
    fit = fit_ellipse(pairs(outline(20, 1, b, angle, center)), method)
    assert_is(fit, 1, b, angle, center, 1e-8)
    assert fit.inliers.all() and not fit.warnings


@any_ellipse_fit
@few
@given(ratios, angles, st.sampled_from([1e-9, 1e9]))
def test_tiny_and_huge_units(method, b, angle, unit):
    fit = fit_ellipse(unit * pairs(outline(12, 1, b, angle, 3j)), method)
    assert_is(fit, unit, unit * b, angle, unit * 3j)
    assert fit.inliers.all() and not fit.warnings


@any_fit
@few
@given(st.integers(6, 30), angles, st.floats(-50, 50))
def test_an_exact_circle_has_angle_zero(method, count, start, x):
    fit = fit_ellipse(pairs(outline(count, 4, 4, center=x, start=start)), method)
    assert_is(fit, 4, 4, center=x)
    assert fit.angle == 0 and fit.eccentricity == 0
    assert not fit.angle_is_meaningful and not fit.warnings


@any_ellipse_fit
@given(st.integers(2, 14), angles)
def test_a_near_circle(method, digits, angle):
    b = 1 - 10.0**-digits
    fit = fit_ellipse(pairs(outline(16, 1, b, angle)), method)
    assert_is(fit, 1, b, angle)
    assert not fit.warnings and np.isfinite(list((fit.std_errors or {}).values())).all()


@any_ellipse_fit
@few
@given(ratios, st.integers(6, 16), st.booleans())
def test_an_ellipse_along_the_axes(method, b, count, upright):
    points = pairs(outline(count, 1, b, start=0))
    fit = fit_ellipse(points[:, ::-1] if upright else points, method)
    assert_is(fit, 1, b, upright * math.pi / 2)
    assert fit.angle == pytest.approx(upright * math.pi / 2, abs=1e-9)


@pytest.mark.parametrize("method", BY_OUTLINE)
@few
@given(ratios, angles, st.sets(st.integers(0, 15), min_size=5, max_size=5))
def test_five_points_fix_the_ellipse_and_leave_none_to_judge_it(method, b, angle, chosen):
    fit = fit_ellipse(pairs(outline(16, 1, b, angle)[list(chosen)]), method)
    assert_is(fit, 1, b, angle, tolerance=1e-7)
    assert fit.std_errors is None and "No point is spare" in fit.warnings[0]


@pytest.mark.parametrize("method", BY_OUTLINE)
@given(st.sets(st.integers(-20, 20), min_size=4, max_size=4), st.floats(-9, 9), ratios, angles)
def test_four_of_five_on_a_line_are_refused(method, along, x, y, angle):
    z = np.array([*along, x + 10j * y]) * np.exp(1j * angle) + 7
    with pytest.raises(InputError, match="line"):
        fit_ellipse(pairs(z), method)


@pytest.mark.parametrize("method", BY_OUTLINE)
@few
@given(ratios, angles, st.lists(st.integers(1, 30), min_size=8, max_size=8))
def test_repeated_points(method, b, angle, repeats):
    fit = fit_ellipse(pairs(np.repeat(outline(8, 1, b, angle), repeats)), method)
    assert_is(fit, 1, b, angle)
    assert fit.inliers.all() and not fit.warnings


@pytest.mark.parametrize(
    ("method", "distinct"), [*((m, 4) for m in BY_OUTLINE), ("pca", 2), ("circle", 2)]
)
def test_repeats_do_not_make_up_for_too_few_points(method, distinct):
    with pytest.raises(InputError, match=f"{distinct + 1} distinct points, not {distinct}"):
        fit_ellipse(pairs(np.repeat(outline(distinct, 2, 1), 50)), method)


@any_ellipse_fit
@few
@given(angles, st.integers(6, 60))
def test_a_needle_of_1000_to_1(method, angle, count):
    fit = fit_ellipse(pairs(outline(count, 1000, 1, angle, 40 + 5j)), method)
    assert_is(fit, 1000, 1, angle, 40 + 5j, 1e-8)
    assert fit.inliers.all() and not fit.warnings


@pytest.mark.parametrize("method", BY_OUTLINE)
@few
@given(angles, seeds)
def test_a_noisy_needle(method, angle, seed):
    noise = np.random.default_rng(seed).normal(0, 0.01, (200, 2))
    fit = fit_ellipse(pairs(outline(200, 1000, 1, angle)) + noise, method)
    assert_is(fit, 1000, 1, angle, tolerance=0.01)
    assert not fit.warnings


@any_fit
@given(st.sampled_from(["u1", "i2", "u2", "i4", "i8", "u8", "f2", "f4", ">f8", "O"]), seeds)
def test_any_type_of_array_gives_the_fit_of_its_values(method, dtype, seed):
    points = (128 + 5 * pairs(noisy(method, seed))).astype(dtype)
    before = points.copy()
    fit, exact = fit_ellipse(points, method), fit_ellipse(points.tolist(), method)
    assert_is(fit, exact.a, exact.b, exact.angle, complex(*exact.center), 1e-12)
    assert np.array_equal(points, before)


@any_fit
@few
@given(seeds)
def test_the_order_of_the_points_does_not_matter(method, seed):
    points, order = pairs(noisy(method, seed)), np.random.default_rng(seed).permutation(40)
    fit, shuffled = fit_ellipse(points, method), fit_ellipse(points[order], method)
    assert_is(shuffled, fit.a, fit.b, fit.angle, complex(*fit.center), 1e-7)
    assert np.array_equal(shuffled.inliers, fit.inliers[order])
    assert shuffled.residuals == pytest.approx(fit.residuals[order], abs=1e-6)


@any_fit
@few
@given(seeds, angles, st.floats(-9, 9), st.complex_numbers(max_magnitude=1e4))
def test_moving_turning_and_scaling_the_points_does_so_to_the_fit(method, seed, turn, power, shift):
    z, scale = noisy(method, seed), 10**power
    factor = scale * np.exp(1j * turn)
    fit, moved = fit_ellipse(pairs(z), method), fit_ellipse(pairs((z + shift) * factor), method)
    center = (complex(*fit.center) + shift) * factor
    assert_is(moved, scale * fit.a, scale * fit.b, fit.angle + turn, center, 1e-7)
    assert moved.rms == pytest.approx(scale * fit.rms, rel=1e-6)
    assert np.array_equal(moved.inliers, fit.inliers) and moved.warnings == fit.warnings


@any_fit
@given(st.lists(st.tuples(st.integers(-3, 3), st.integers(-3, 3)), max_size=14))
def test_any_points_on_a_grid_give_finite_numbers_or_one_sentence(method, points):
    try:
        fit = fit_ellipse(points, method)
    except InputError as error:
        assert str(error).endswith(".")
        return
    figures = [*fit.center, fit.a, fit.angle, fit.perimeter, fit.rms, *fit.residuals]
    assert np.isfinite([*figures, *(fit.intervals or {}).values()]).all() and fit.a >= fit.b > 0
    assert fit.warnings or fit.a < 20


@any_fit
@pytest.mark.parametrize(
    ("points", "cause"),
    [
        ([], "not 0"),
        ([(i, 0.1 * i + 3) for i in range(9)], "one line"),
        (np.float32([(1000 + i / 7, i / 3) for i in range(9)]), "one line"),
        ([(i, i * i) for i in range(6)] + [(2, math.nan)], r"Point 7 is \(2, nan\)"),
        ([(math.inf, 0)] + [(i, i * i) for i in range(6)], "Point 1 is"),
        (np.ones((2, 9)), r"shape \(n, 2\)"),
        ([(1, 2), (3,)], "pairs of numbers"),
        ([("a", "b")] * 6, "real numbers"),
        (np.ma.masked_less(np.eye(9, 2), 1), "masked"),
    ],
)
def test_unusable_points_are_refused_with_the_cause(method, points, cause):
    with pytest.raises(InputError, match=cause):
        fit_ellipse(points, method)


@pytest.mark.parametrize(
    "options", [{"method": "best"}, {"spread": "ring"}, {"coverage": 95}, {"coverage": 1.0}]
)
def test_an_unknown_option_is_refused(options):
    with pytest.raises(InputError, match=next(iter(options))):
        fit_ellipse(pairs(outline(9, 2, 1)), **{"method": "pca"} | options)


def test_semi_axes_in_the_wrong_order_are_swapped():
    assert_is(Ellipse((0.0, 0.0), 1.0, 2.0, 2.0), 2, 1, 2 + math.pi / 2)


def test_a_refit_from_nearby_is_the_geometric_fit():
    points = pairs(noisy("geometric", 0))
    fit, again = (
        fit_ellipse(points, "geometric"),
        refit_ellipse(points, Ellipse((0, 0), 10, 6, 0.7)),
    )
    assert abs(again.a - fit.a) < 0.05 * fit.std_errors["a"]
    assert again.intervals == pytest.approx(fit.intervals, rel=0.02)


def test_a_fit_does_not_follow_later_changes_to_the_points():
    points = pairs(outline(9, 2, 1))
    fit = fit_ellipse(points, "geometric")
    points[0] = 50
    assert fit.rms < 1e-12 and not fit.warnings
