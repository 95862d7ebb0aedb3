"""The geometry of an ellipse, generated points, and the steps of the PCA fit."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import ellipe

from pcadesk import InputError, fit_ellipse
from pcadesk.core.ellipse import Ellipse, generate_points, outline_error, pca_derivation

OVAL = Ellipse((3.0, -2.0), 100.0, 50.0, 0.9)
ratios = st.sampled_from([1, 1 - 1e-12, 0.5, 1e-3]) | st.floats(1e-3, 1)


@given(ratios)
def test_perimeter_area_and_eccentricity(b):
    ellipse = Ellipse((0, 0), 2, 2 * b, 0)
    assert ellipse.perimeter == pytest.approx(8 * ellipe(1 - b * b), rel=1e-12)
    assert ellipse.area == pytest.approx(4 * math.pi * b)
    assert ellipse.eccentricity**2 + b**2 == pytest.approx(1)


@given(ratios, st.lists(st.tuples(st.floats(-3, 3), st.floats(-2, 2)), max_size=10))
def test_distances_are_those_of_a_search_along_the_outline(b, points):
    points = np.array([*points, (0, 0), (0.3, 0), (1 - b * b, 0), (0, b / 2), (1, 0)])
    t = np.linspace(0, 2 * np.pi, 40_001)
    searched = np.hypot(points[:, :1] - np.cos(t), points[:, 1:] - b * np.sin(t)).min(axis=1)
    side = np.sign(np.hypot(points[:, 0], points[:, 1] / b) - 1)
    ellipse = Ellipse((0, 0), 1, b, 0)
    assert ellipse.project(points.T).distance == pytest.approx(side * searched, abs=1e-4)
    assert np.hypot(*(ellipse.nearest(points) - points).T) == pytest.approx(searched, abs=1e-4)


def test_the_error_between_outlines_is_their_widest_gap():
    assert outline_error(Ellipse((0, 0), 7, 2, 0), Ellipse((0, 0), 4, 3, 0)) == pytest.approx(3)


def test_the_working_of_points_even_in_t_is_the_textbooks():
    points = generate_points(Ellipse((5, 5), 6, 2, 0), 7, pattern="even_t")
    working = pca_derivation(points)
    assert working.covariance == pytest.approx(np.diag([18, 2]))
    assert working.factor * np.array(working.spread) == pytest.approx([6, 2])


def test_points_even_along_the_outline_mislead_pca():
    points = generate_points(OVAL, 500, pattern="even_length")
    steps = np.hypot(*np.diff(points, axis=0).T)
    assert steps == pytest.approx(OVAL.perimeter / 500, rel=1e-3)
    fit = fit_ellipse(points, "pca")
    assert (fit.a, fit.b) == pytest.approx((91.7, 53.8), abs=0.06)
    assert "not spread evenly" in fit.warnings[0]


@pytest.mark.parametrize(("pattern", "spread"), [("filled", "filled"), ("gaussian", "cloud")])
def test_pca_gives_back_a_generated_region(pattern, spread):
    fit = fit_ellipse(generate_points(OVAL, 100_000, pattern=pattern), "pca", spread=spread)
    assert outline_error(fit, OVAL) < 1 and not fit.warnings


def test_an_arc_runs_from_the_tip_and_noise_has_its_size():
    half = generate_points(Ellipse((0, 0), 2, 1, 0), 3, pattern="even_t", arc=0.5)
    assert half == pytest.approx(np.array([[2, 0], [0, 1], [-2, 0]]))
    clean, noisy = (generate_points(OVAL, 5000, pattern="even_t", noise=noise) for noise in (0, 3))
    assert np.std(noisy - clean) == pytest.approx(3, rel=0.03)


@pytest.mark.parametrize("options", [{"pattern": "spiral"}, {"arc": 0}, {"noise": -1}])
def test_the_generator_refuses_what_makes_no_sense(options):
    with pytest.raises(InputError, match=next(iter(options))):
        generate_points(OVAL, 9, **{"pattern": "even_t"} | options)
