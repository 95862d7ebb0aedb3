"""Intervals, bands and cloud ellipses hold what they promise, in seeded simulations."""

import numpy as np
import pytest
from scipy import stats

from pcadesk import fit_ellipse
from pcadesk.core.ellipse import Ellipse, generate_points
from pcadesk.core.ellipse.uncertainty import t_quantile

OVAL = Ellipse((30.0, -20.0), 100.0, 50.0, 0.9)
ROUND = Ellipse((30.0, -20.0), 100.0, 100.0, 0.0)


def fits(truth, method, count, trials):
    for seed in range(trials):
        points = generate_points(truth, count, pattern="even_length", noise=2, seed=seed)
        yield fit_ellipse(points, method)


@pytest.mark.parametrize("outside", [0.05, 0.001, 1e-7])
@pytest.mark.parametrize("freedom", [1, 2, 3, 10, 200, 201, 10**6])
def test_students_t_is_scipys(freedom, outside):
    expected = stats.t.isf(outside / 2, freedom)
    assert t_quantile(freedom, outside) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(
    ("method", "count", "trials"),
    [("geometric", 8, 500), ("geometric", 30, 500), ("circle", 30, 500), ("robust", 30, 300)],
)
def test_95_percent_intervals_and_bands_hold_the_truth(method, count, trials):
    truth = ROUND if method == "circle" else OVAL
    held, in_band = [], []
    for fit in fits(truth, method, count, trials):
        errors = np.subtract(*([*e.center, e.a, e.b, e.angle] for e in (fit, truth)))
        held.append(np.abs(errors) <= [fit.intervals[name] for name in fit.std_errors])
        inner, outer = (truth.project(edge.T).distance for edge in fit.band(9))
        in_band.append((inner < 0) & (outer > 0))
    shares = np.mean(held, axis=0)[: 4 if method == "circle" else 5]
    assert shares == pytest.approx(0.95, abs=0.03)
    assert np.mean(in_band) == pytest.approx(0.95, abs=0.02)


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
