"""Published results, and what other libraries find."""

import json
import math

import numpy as np
import pytest
from scipy.optimize import least_squares
from skimage.measure import EllipseModel

from benchmarks.ellipse import PEERS, TRUTH, outline
from pcadesk import fit_ellipse, read_points
from pcadesk.core.ellipse import outline_error

GANDER = [(1, 7), (2, 6), (5, 8), (7, 7), (9, 5), (3, 7), (6, 2), (8, 4)]
"""Gander, Golub and Strebel 1994, BIT 34."""


@pytest.fixture
def published(shared_data):
    folder = shared_data / "points"
    expected = json.loads((folder / "expected.json").read_text())
    return lambda name: (read_points(folder / name, expected[name].get("columns")), expected[name])


def test_the_fits_of_ganders_points():
    fit = fit_ellipse(GANDER, "geometric")
    found = (*fit.center, fit.a, fit.b, fit.angle)
    assert found == pytest.approx((2.6996, 3.8160, 6.5187, 3.0319, 0.3596), abs=1e-4)
    fit = fit_ellipse(GANDER, "direct")
    assert (*fit.center, fit.a, fit.b) == pytest.approx((5.0639, 5.0698, 3.7757, 2.6423), abs=1e-4)


@pytest.mark.parametrize("number", range(1, 21))
def test_nists_circles(published, number):
    points, expected = published(f"nist/cir2d{number}.csv")
    fit, radius = fit_ellipse(points, "circle"), expected["radius"]
    found = (*fit.center, fit.a, fit.b)
    assert found == pytest.approx((*expected["centre"], radius, radius), abs=1e-7 * radius)


def test_a_magnetometers_readings(published):
    points, expected = published("magnetometer.csv")
    fit, expected = fit_ellipse(points, "direct"), expected["direct"]
    found = (*fit.center, fit.a, fit.b)
    assert found == pytest.approx((*expected["centre"], *expected["semi_axes"]), abs=1e-4)
    assert math.degrees(fit.angle) == pytest.approx(expected["angle_deg"], abs=1e-3)
    assert not fit.warnings


def test_the_sway_area_on_a_force_plate(published):
    points, expected = published("force-plate.csv")
    rows = points[expected["first_row"] : expected["last_row"] + 1] * expected["scale_to_cm"]
    fit = fit_ellipse(rows, "pca", spread="cloud")
    assert fit.area == pytest.approx(expected["chi_square_area_cm2"], rel=0.003)
    assert not fit.warnings


@pytest.mark.skipif("scikit-image" not in PEERS, reason="its fit fails with this numpy")
@pytest.mark.parametrize("count", [8, 300, 20_000])
def test_the_direct_fit_is_scikit_images(count):
    points = outline(count, arc=0.7)
    fit, model = fit_ellipse(points, "direct"), EllipseModel.from_estimate(points)
    assert (*fit.center, fit.a, fit.b) == pytest.approx((*model.center, *model.axis_lengths))


@pytest.mark.parametrize("arc", [1, 0.6])
def test_the_geometric_fit_and_its_errors_are_those_of_a_general_solver(arc):
    points = outline(25, arc)

    def misses(unknowns):
        (x, y, a, b, angle), t = unknowns[:5], unknowns[5:]
        z = np.exp(1j * angle) * (a * np.cos(t) + 1j * b * np.sin(t))
        return (np.column_stack([x + z.real, y + z.imag]) - points).ravel()

    u, v = TRUTH.local(points.T)
    start = [*TRUTH.center, TRUTH.a, TRUTH.b, TRUTH.angle, *np.arctan2(v / TRUTH.b, u / TRUTH.a)]
    best = least_squares(misses, start, xtol=1e-14, ftol=1e-14, gtol=1e-14)
    variances = np.linalg.inv(best.jac.T @ best.jac).diagonal() * 2 * best.cost / (25 - 5)
    fit = fit_ellipse(points, "geometric")
    assert (*fit.center, fit.a, fit.b, fit.angle) == pytest.approx(best.x[:5], rel=1e-6)
    assert list(fit.std_errors) == ["x", "y", "a", "b", "angle"]
    assert list(fit.std_errors.values()) == pytest.approx(np.sqrt(variances[:5]), rel=1e-4)
    assert fit.rms == pytest.approx(math.sqrt(2 * best.cost / 25))


@pytest.mark.parametrize("arc", [1, 0.5])
def test_the_geometric_fit_is_as_near_the_truth_as_any_peer(arc):
    trials = [outline(100, arc, seed=seed) for seed in range(150)]

    def median_error(fit):
        return np.median([outline_error(fit(points), TRUTH) for points in trials])

    ours = median_error(lambda points: fit_ellipse(points, "geometric"))
    assert ours <= min(map(median_error, PEERS.values()))


def test_the_robust_fit_finds_the_ellipse_among_40_percent_of_outliers():
    fits = [fit_ellipse(outline(100, outliers=0.4, seed=seed), "robust") for seed in range(100)]
    found = [fit for fit in fits if outline_error(fit, TRUTH) < 2 and not fit.warnings]
    assert len(found) >= 98
    assert np.mean([fit.inliers[40:] for fit in found]) > 0.98
    assert np.mean([fit.inliers[:40] for fit in found]) < 0.06


@pytest.mark.parametrize(("method", "outliers"), [("geometric", 0), ("robust", 0.3)])
def test_a_large_set_is_fitted_to_within_its_small_errors(method, outliers):
    fit = fit_ellipse(outline(50_000, outliers=outliers), method)
    assert outline_error(fit, TRUTH) < 0.06 and not fit.warnings
    assert fit.rms == pytest.approx(1, abs=0.05)
