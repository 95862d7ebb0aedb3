"""Warnings are right both ways: good fits go without, and absurd ones name their cause."""

import pickle

import numpy as np
import pytest
from scipy.ndimage import binary_erosion

from pcadesk import InputError, fit_ellipse
from pcadesk.core.ellipse import Ellipse, FitWarning, WarningKind, generate_points, outline_error

OVAL = Ellipse((300.0, 200.0), 100.0, 60.0, 0.6)


def at(turns, noise, random):
    t = 2 * np.pi * (random.random() + turns)
    return OVAL.place(100 * np.cos(t), 60 * np.sin(t)) + random.normal(0, noise, (len(t), 2))


def clicks(random):
    count = random.integers(6, 13)
    return at((np.arange(count) + random.normal(0, 0.15, count)) / count, 1.5, random)


def cloud(random):
    return random.normal(size=(random.integers(5, 300), 2)) @ [[3, 1], [0, 1]]


def filled(random):
    return generate_points(OVAL, 200, pattern="filled", seed=random.integers(10**6))


def outline(random):
    return at(random.random(100), 1, random)


def half(random):
    return at(random.random(100) / 2, 1, random)


def resting(random):
    return at(np.append(np.zeros(150), random.random(50)), 1, random)


def square(random):
    z = np.interp(4 * random.random(100), range(5), 1j ** np.arange(5))
    return np.column_stack([z.real, z.imag])


def bent(random):
    x = random.uniform(-1, 1, 60)
    return np.column_stack([x, x * x]) + random.normal(0, 0.02, (60, 2))


def misclicked_needle(random):
    needle = Ellipse((0.0, 0.0), 100.0, 25.0, 0.6)
    points = generate_points(needle, 12, pattern="even_t", noise=1, seed=random.integers(10**6))
    return [*points, needle.center]


def two_clusters(random):
    return random.normal(size=(40, 2)) + np.tile([[0, 0], [20, 5]], (20, 1))


def verdicts(make, method, trials):
    """Yield what is said against each of many fits: a warning, a refusal, or nothing."""
    method, _, spread = method.partition(" ")
    for seed in range(trials):
        try:
            fit = fit_ellipse(make(np.random.default_rng(seed)), method, spread=spread or "outline")
            yield " ".join(fit.warnings)
        except InputError as error:
            yield str(error)


GOOD = {
    "clicks": (clicks, "geometric"),
    "clicks, direct": (clicks, "direct"),
    "clicks, robust": (clicks, "robust"),
    "half an outline": (half, "geometric"),
    "clicks on half an outline": (lambda r: at(np.linspace(0, 0.5, 12), 0.7, r), "geometric"),
    "a precise short arc": (lambda r: at(r.random(30) / 5, 1e-5, r), "geometric"),
    "a noisy outline": (lambda r: at(r.random(100), 7, r), "geometric"),
    "whole pixels": (lambda r: np.round(outline(r) / 12), "geometric"),
    "a sensor that rested": (resting, "geometric"),
    "an even outline": (lambda r: at(np.arange(20) / 20, 2, r), "pca"),
    "a cloud": (cloud, "pca cloud"),
    "a filled region": (filled, "pca filled"),
}
ABSURD = {
    "a short arc": (lambda r: at(r.random(40) / 6, 0.5, r), "geometric", "short an arc"),
    "a few noisy points": (lambda r: at(np.arange(12) / 100, 1.5, r), "geometric", "short an arc"),
    "a short arc, direct": (lambda r: at(r.random(40) / 6, 0.5, r), "direct", "short an arc"),
    "a cloud": (lambda r: r.normal(size=(60, 2)), "geometric", "do not follow an ellipse"),
    "a filled region": (filled, "robust", "do not follow an ellipse"),
    "a square": (square, "geometric", "do not follow an ellipse"),
    "an oval for a circle": (outline, "circle", "do not follow a circle"),
    "two clusters": (two_clusters, "geometric", "two separate clusters"),
    "two clouds": (two_clusters, "pca cloud", "two separate clusters"),
    "four clumps": (lambda r: at(np.arange(80) % 4 / 4, 1, r), "geometric", ""),
    "two outlines": (lambda r: np.vstack([outline(r), outline(r) + 90]), "robust", "follow"),
    "a misclick": (lambda r: [*at(np.arange(14) / 14, 1, r), OVAL.center], "geometric", "robust"),
    "a misclick in a needle": (misclicked_needle, "geometric", "robust"),
    "half an outline for PCA": (half, "pca", "not spread evenly"),
    "a region for an outline": (filled, "pca", "filled region"),
    "an outline for a region": (outline, "pca filled", "do not fill"),
    "an outline for a cloud": (outline, "pca cloud", "Gaussian"),
    "a curve for a cloud": (bent, "pca cloud", "follow a curve"),
    "a far point": (lambda r: [*r.normal(size=(50, 2)), (40, 9)], "pca cloud", "far points"),
}


@pytest.mark.parametrize(("make", "method"), GOOD.values(), ids=GOOD)
def test_a_good_fit_has_no_warning(make, method):
    assert len([verdict for verdict in verdicts(make, method, 60) if verdict]) <= 1


@pytest.mark.parametrize(("make", "method", "cause"), ABSURD.values(), ids=ABSURD)
def test_an_absurd_fit_is_never_silent_and_names_its_cause(make, method, cause):
    said = list(verdicts(make, method, 20))
    assert all(said) and sum(cause in verdict for verdict in said) >= 18


@pytest.mark.parametrize("method", ["pca", "pca cloud", "pca filled", "direct", "geometric"])
def test_one_glitch_among_very_many_points_is_not_missed(method):
    def glitched(random):
        pattern = {"pca cloud": "gaussian", "pca filled": "filled"}.get(method, "even_t")
        return np.vstack([generate_points(OVAL, 30_000, pattern=pattern, noise=1), (-99999, 0)])

    assert all(verdicts(glitched, method, 1))


@pytest.mark.parametrize("seed", range(5))
def test_the_robust_fit_is_not_caught_by_a_clump_of_most_of_the_points(seed):
    fit = fit_ellipse(resting(np.random.default_rng(seed)), "robust")
    assert outline_error(fit, OVAL) < 2 and not fit.warnings


def test_pca_does_not_take_uneven_spacing_on_an_oval_for_noise():
    rays = np.exp(1j * (0.2 + 2 * np.pi * np.arange(10) / 10))
    z = rays / np.hypot(rays.real / 110, rays.imag / 70)
    noise = np.random.default_rng(0).normal(0, 0.5, (10, 2))
    assert fit_ellipse(np.column_stack([z.real, z.imag]) + noise, "pca").angle_is_meaningful


@pytest.mark.parametrize(("bad", "fewest", "most"), [(0, 0, 3), (1, 95, 100), (2, 95, 100)])
def test_bad_clicks_among_twelve_are_warned_of(bad, fewest, most):
    random, warned = np.random.default_rng(12), 0
    for _ in range(100):
        points, which = at(np.arange(12) / 12, 1, random), random.choice(12, bad, replace=False)
        share = random.uniform(0.2, 0.5, (bad, 1)) * random.choice([-1, 1], (bad, 1))
        points[which] += share * (points[which] - OVAL.center)
        warned += bool(fit_ellipse(points, "geometric").warnings)
    assert fewest <= warned <= most


@pytest.mark.parametrize(("length", "radius"), [(15, 4), (30, 3), (8, 6), (60, 10)])
@pytest.mark.parametrize("turned", [False, True])
def test_the_robust_fit_of_a_rods_pixels_is_about_its_size(length, radius, turned):
    y, x = np.mgrid[-20:21, -80:81]
    inside = np.hypot(np.maximum(np.abs(x) - length, 0), y) <= radius + 0.3
    edge = inside & ~binary_erosion(inside)
    points = np.column_stack([x[edge], y[edge]])
    fit = fit_ellipse(points @ OVAL.axes if turned else points, "robust")
    assert fit.b == pytest.approx(radius, rel=0.25)
    assert fit.a == pytest.approx(length + radius, rel=0.6 if fit.warnings else 0.1)


def test_a_warning_is_a_sentence_with_a_kind():
    fit = fit_ellipse(two_clusters(np.random.default_rng(0)), "geometric")
    added, own = pickle.loads(pickle.dumps(fit.with_warnings(FitWarning("cut", "Cut.")).warnings))
    assert (added, added.kind, own.kind) == ("Cut.", "cut", WarningKind.CLUSTERS)


def test_three_points_ask_for_more():
    assert "add more" in fit_ellipse([(0, 0), (4, 1), (1, 3)], "pca").warnings[0]
