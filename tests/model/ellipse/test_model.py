from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from pcadesk.core.ellipse.comparison import compare_fits
from pcadesk.document.ellipses import EllipsesState, Generator, PointSet
from pcadesk.document.workspace import Workspace
from pcadesk.model.ellipse import tables
from tests.model.ellipse.given import comparison_of, fit_of, rest, ring


def names(model):
    return [each.name for each in model.state.ellipses]


def test_both_default_fits_give_back_the_ellipse(model):
    model.add_points(ring(8, 5, 3, 30, (2, 1)))
    rest(model)
    assert [each.method for each in comparison_of(model).results] == ["pca", "geometric"]
    for fit in (each.fit for each in comparison_of(model).results):
        assert (*fit.center, fit.a, fit.b, np.degrees(fit.angle)) == approx((2, 1, 5, 3, 30))


@pytest.mark.parametrize(
    ("count", "said"),
    [
        (0, ["Needs 3 points.", "Needs 5 points."]),
        (2, ["Needs 1 more point.", "Needs 3 more points."]),
    ],
)
def test_each_fit_says_how_many_points_it_lacks(model, count, said):
    model.add_points(ring()[:count])
    assert [each.remarks[0] for each in comparison_of(model).results] == said


def test_points_on_a_line_are_refused_with_the_cause(model):
    model.add_points([(i, 2 * i) for i in range(6)])
    assert fit_of(model) is None
    assert "line" in comparison_of(model).results[0].remarks[0]


def test_the_last_of_many_quick_edits_is_the_one_fitted(model):
    model.add_ellipse("Ring", ring(50))
    model.select_all()
    for _ in range(20):
        model.move_selection((1, 0))
    assert fit_of(model).center == approx((20, 0), abs=1e-6)


def test_an_arrival_replaces_a_sample_but_never_work(model):
    model.add_points((1, 2))
    model.add(tables.noisy_outline())
    model.add_ellipse("Scores", ring(), spread="cloud")
    model.add_ellipse("Scores", ring())
    assert names(model) == ["Ellipse 1", "Scores", "Scores (2)"]
    assert len({each.frame for each in model.state.ellipses}) == 3
    assert [each.method for each in model.state.ellipses] == ["pca", "pca", "geometric"]


def test_new_ellipses_count_on_and_are_never_left_empty_twice(model):
    model.rename("  Cell\n09 ")
    model.add_points((0, 0))
    model.new_ellipse()
    model.new_ellipse()
    assert (names(model), model.current.name) == (["Cell 09"], "Cell 10")
    model.rename("Cell 09")
    assert names(model) == ["Cell 09", "Cell 09 (2)"]


def test_undo_returns_to_the_ellipse_that_it_changes(model, document):
    model.add_ellipse("First", ring())
    model.add_ellipse("Second", ring())
    model.choose("First")
    model.delete_points([0, 1])
    model.choose("Second")
    document.history.undo()
    assert (model.current.name, model.current.count) == ("First", 12)


def test_deleting_the_only_ellipse_leaves_one_to_click_into(model, document):
    model.add_ellipse("Ring", ring())
    model.delete_ellipses(["Ring"])
    assert (model.state.ellipses, model.current.count) == ((), 0)
    document.history.undo()
    assert model.current.points == approx(ring())


def test_choosing_a_compared_fit_swaps_the_two(model):
    model.set_method("geometric")
    assert model.current.methods == ("geometric", "pca")


def test_another_workspace_gets_its_own_fits(model, document):
    model.add_points(ring())
    rest(model)
    other = PointSet().with_points(ring(a=9))
    document.reset(Workspace(ellipses=EllipsesState((other,))))
    assert model.fitted.comparison is None
    assert fit_of(model).a == approx(9)


def test_the_robust_fit_names_the_points_that_it_left_out(model):
    outliers = [(20.0, 20.0), (-15.0, 3.0)]
    model.add_ellipse("Ring", np.vstack([ring(40, noise=0.02), outliers]))
    model.set_method("robust")
    assert fit_of(model).a == approx(5, abs=0.05)
    assert model.fitted.comparison.outliers == approx(np.array(outliers))


def test_the_tilted_cloud_is_projected_onto_its_first_eigenvector(model):
    model.add(tables.tilted_cloud())
    rest(model)
    variances = np.linalg.eigvalsh(np.cov(model.current.points.T))
    assert model.fitted.comparison.variance_kept == approx(variances[1] / variances.sum())
    assert np.trace(np.cov(model.fitted.comparison.projections().T)) == approx(variances[1])


def test_the_generator_shows_what_a_half_outline_does_to_pca(model):
    exact = Generator(a=2, b=6, degrees=10, noise=0)
    model.generate(exact)
    rest(model)
    assert [each.error for each in comparison_of(model).results] == approx([0, 0], abs=1e-6)
    assert model.fitted.comparison.derivation.spread == approx((6 / 2**0.5, 2 / 2**0.5))
    model.generate(replace(exact, arc=0.5))
    rest(model)
    pca, geometric = comparison_of(model).results
    assert geometric.error < 1e-6 < 1 < pca.error
    assert pca.remarks and not geometric.remarks


@pytest.mark.parametrize(("pattern", "spread"), [("filled", "filled"), ("gaussian", "cloud")])
def test_a_generated_region_is_fitted_as_what_it_is(model, pattern, spread):
    model.generate(Generator(count=20_000, noise=0, pattern=pattern))
    fit = fit_of(model)
    assert model.current.spread == spread
    assert (fit.a, fit.b) == approx((5, 3), rel=0.02)


def test_the_comparison_last_asked_for_comes_first(model):
    model.compare("robust", True)
    assert model.current.methods == ("pca", "robust", "geometric")


def test_a_sample_is_no_work_until_it_is_changed(model, document):
    model.add(tables.tilted_cloud())
    assert document.workspace.work == Workspace().work
    model.add_points((0, 0))
    assert document.workspace.work != Workspace().work


@pytest.mark.parametrize(
    "change",
    [
        lambda model: model.set_method("circle"),
        lambda model: model.set_spread("cloud"),
        lambda model: model.compare("robust", True),
        lambda model: model.change("Set Coverage", coverage=0.5),
    ],
)
def test_a_change_of_fit_is_unsaved_work(model, document, change):
    model.add_ellipse("Ring", ring())
    saved = document.workspace.work
    change(model)
    assert document.workspace.work != saved


def test_a_cancelled_fit_is_not_a_result_and_can_be_started_again(model, posted):
    model.add_ellipse("Ring", ring(25_000))
    model.worker.cancel(*model.worker.visible_jobs)
    assert comparison_of(model) is None and model.fitter.was_cancelled
    posted[-1].offers["Start Again"]()
    assert fit_of(model).a == approx(5)


def test_a_new_name_needs_no_new_fit(model):
    model.add_ellipse("Ring", ring())
    before = comparison_of(model)
    model.rename("Other")
    assert model.fitted.comparison is before and not model.worker.busy


def test_a_fit_comes_back_when_a_point_does(model, document):
    model.add_points(ring(3))
    rest(model)
    document.history.undo()
    document.history.redo()
    assert fit_of(model).a == approx(5)


def test_a_fit_that_is_nonsense_has_no_band(model):
    model.add_ellipse("Ring", ring(noise=0.1))
    assert comparison_of(model).results[0].has_band
    model.add_ellipse("Scatter", np.random.default_rng(0).normal(size=(25, 2)))
    assert not comparison_of(model).results[0].has_band


def test_the_intervals_of_a_drifting_stroke_hold_the_truth():
    t = np.linspace(0, 2 * np.pi, 60, endpoint=False)
    covariance = 4 * np.exp(-np.abs(t[:, None] - t) / 0.5)  # A drift of 2 px, over half a radian.
    held = {0: 0, 60: 0}
    for drift in np.random.default_rng(0).multivariate_normal(0 * t, covariance, 30):
        points = np.column_stack([(100 + drift) * np.cos(t), (60 + drift) * np.sin(t)])
        for drawn in held:
            request = PointSet(compared=()).with_points(points, drawn).fit_request(1)
            fit = compare_fits(request).results[0].fit
            held[drawn] += abs(fit.a - 100) < fit.intervals["a"]
    assert held[0] < 21 and held[60] >= 28
