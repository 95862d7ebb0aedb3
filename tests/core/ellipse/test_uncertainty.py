"""Intervals, bands and cloud ellipses hold what they promise, in seeded simulations."""

import numpy as np
import pytest
from scipy import stats

from pcadesk import fit_ellipse
from pcadesk.core.ellipse import Ellipse, generate_points
from pcadesk.core.ellipse.uncertainty import t_quantile

OVAL = Ellipse((30.0, -20.0), 100.0, 50.0, 0.9)
ROUND = Ellipse((30.0, -20.0), 100.0, 100.0, 0.0)


THIN = Ellipse((30.0, -20.0), 100.0, 20.0, 0.9)


def fits(truth, method, count, trials, arc=1.0, noise=2):
    for seed in range(trials):
        points = generate_points(truth, count, pattern="even_t", arc=arc, noise=noise, seed=seed)
        yield fit_ellipse(points, method)


def held(fit, truth):
    """Say which of the intervals of x, y, a, b and area hold the truth."""
    errors = np.subtract(*([*e.center, e.a, e.b, e.area] for e in (fit, truth)))
    return np.abs(errors) <= [fit.intervals[name] for name in ("x", "y", "a", "b", "area")]


@pytest.mark.parametrize("outside", [0.05, 0.001, 1e-7])
@pytest.mark.parametrize("freedom", [1, 2, 3, 10, 200, 201, 10**6])
def test_students_t_is_scipys(freedom, outside):
    expected = stats.t.isf(outside / 2, freedom)
    assert t_quantile(freedom, outside) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(
    ("method", "truth", "count", "arc", "trials"),
    [
        ("geometric", OVAL, 8, 1, 300),
        ("geometric", ROUND, 30, 1, 300),
        ("geometric", OVAL, 12, 0.5, 300),
        ("geometric", OVAL, 1000, 0.5, 200),
        ("geometric", THIN, 1000, 1, 200),
        ("circle", ROUND, 8, 0.2, 300),
        ("circle", ROUND, 1000, 0.2, 200),
        ("robust", OVAL, 30, 1, 150),
    ],
)
def test_95_percent_intervals_hold_the_truth(method, truth, count, arc, trials):
    shares = np.mean([held(fit, truth) for fit in fits(truth, method, count, trials, arc)], axis=0)
    assert shares == pytest.approx(0.945, abs=0.046)


def test_the_band_the_angle_and_the_area_have_the_errors_they_state():
    found = list(fits(OVAL, "geometric", 30, 300))
    edges = np.array([[OVAL.project(edge.T).distance for edge in fit.band(9)] for fit in found])
    assert np.mean((edges[:, 0] < 0) & (edges[:, 1] > 0)) == pytest.approx(0.95, abs=0.02)
    turned = [abs(fit.angle - OVAL.angle) < fit.intervals["angle"] for fit in found]
    assert np.mean(turned) == pytest.approx(0.95, abs=0.03)
    assert found[0].area_error == pytest.approx(np.std([fit.area for fit in found]), rel=0.25)


@pytest.mark.parametrize(("method", "unit"), [("geometric", 1), ("robust", 1e60)])
def test_the_bias_of_least_distances_is_gone_from_a_large_set(method, unit):
    points = generate_points(THIN, 200_000, pattern="even_t", noise=2)
    fit = fit_ellipse(unit * points, method)
    assert abs(fit.a / unit - THIN.a) < 1.5 * fit.intervals["a"] / unit < 0.06  # The bias is 0.3.


@pytest.mark.parametrize("method", ["geometric", "robust", "circle"])
@pytest.mark.parametrize("repeats", [2, [3, 1, 2] * 4])
@pytest.mark.parametrize("places", [0, 6])
def test_points_that_are_entered_again_change_nothing(method, repeats, places):
    points = generate_points(ROUND, 12, pattern="even_t", noise=2).round(places)
    once, again = (fit_ellipse(p, method) for p in (points, points.repeat(repeats, axis=0)))
    assert again.a == pytest.approx(once.a) and again.warnings == once.warnings
    assert again.intervals == pytest.approx(once.intervals, rel=1e-4)


def test_rounded_readings_that_repeat_by_chance_all_count():
    points = generate_points(OVAL, 20_000, pattern="even_t", noise=2)
    exact, rounded = (fit_ellipse(p, "geometric") for p in (points, points.round()))
    assert rounded.intervals == pytest.approx(exact.intervals, rel=0.05)


@pytest.mark.parametrize("method", ["geometric", "robust"])
@pytest.mark.parametrize("factor", [30, 1e4, 1e-7])
def test_x_and_y_may_have_unlike_scales(method, factor):
    truth, found = OVAL.scaled(np.array([1, factor])), []
    for seed in range(60 if method == "geometric" else 15):
        points = generate_points(OVAL, 30, pattern="even_t", noise=1, seed=seed)
        found.append(fit_ellipse(points * (1, factor), method))
    assert 0.88 < np.mean([held(fit, truth) for fit in found]) <= 1
    assert np.mean([fit.std_errors["b"] / fit.b for fit in found]) < 0.01
    assert sum(bool(fit.warnings) for fit in found) <= 1


@pytest.mark.parametrize("method", ["geometric", "robust"])
def test_x_and_y_of_unlike_scales_may_have_unlike_noise(method):
    scales, noise = np.array([1, 1e4]), np.random.default_rng(0).normal(0, (0.4, 4), (30_000, 2))
    fit = fit_ellipse((OVAL.outline(30_000) + noise) * scales, method)
    truth = OVAL.scaled(scales)
    assert abs(fit.a - truth.a) < 1.5 * fit.intervals["a"]
    assert abs(fit.b - truth.b) < 1.5 * fit.intervals["b"]


@pytest.mark.parametrize(("count", "coverage"), [(4, 0.95), (10, 0.95), (200, 0.95), (10, 0.5)])
def test_a_clouds_ellipse_holds_its_share_of_new_points(count, coverage):
    random, held = np.random.default_rng(count), []
    for _ in range(2000):
        points = random.normal(size=(count + 100, 2)) @ [[3, 1], [0, 0.5]]
        fit = fit_ellipse(points[:count], "pca", spread="cloud", coverage=coverage)
        u, v = fit.local(points[count:].T)
        held.append(np.hypot(u / fit.a, v / fit.b) <= 1)
    assert np.mean(held) == pytest.approx(coverage, abs=0.01)


@pytest.mark.parametrize("method", ["pca", "direct", "geometric"])
def test_the_angle_means_something_only_where_the_points_are_not_round(method):
    assert np.mean([fit.angle_is_meaningful for fit in fits(ROUND, method, 30, 100)]) < 0.12
    assert all(fit.angle_is_meaningful for fit in fits(OVAL, method, 30, 20))


@pytest.mark.parametrize("method", ["pca", "direct"])
def test_fits_in_closed_form_have_no_errors(method):
    fit = next(fits(OVAL, method, 30, 1))
    assert fit.std_errors is fit.intervals is fit.band(9) is None
