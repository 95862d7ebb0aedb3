from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from pcadesk.document.ellipses import EllipsesState, Generator, PointSet
from pcadesk.document.workspace import Workspace
from pcadesk.model.ellipse import samples
from tests.model.ellipse.given import add_points, fit_of, rest, ring


def names(model):
    return [each.name for each in model.measuring.ellipses]


def test_both_default_fits_give_back_the_ellipse(model):
    add_points(model, ring(8, 5, 3, 30, (2, 1)))
    rest(model)
    assert [each.method for each in model.answer.outcomes] == ["geometric", "pca"]
    for fit in (each.fit for each in model.answer.outcomes):
        assert (*fit.center, fit.a, fit.b, np.degrees(fit.angle)) == approx((2, 1, 5, 3, 30))


@pytest.mark.parametrize(
    ("count", "said"),
    [
        (0, ["Needs 5 points.", "Needs 3 points."]),
        (2, ["Needs 3 more points.", "Needs 1 more point."]),
    ],
)
def test_each_fit_says_how_many_points_it_lacks(model, count, said):
    add_points(model, ring()[:count])
    assert [each.remarks[0] for each in model.answer.outcomes] == said


def test_points_on_a_line_are_refused_with_the_cause(model):
    add_points(model, [(i, 2 * i) for i in range(6)])
    assert fit_of(model) is None
    assert "line" in model.answer.outcomes[0].remarks[0]


def test_the_last_of_many_quick_edits_is_the_one_fitted(model):
    model.add_ellipse("Ring", ring(50))
    model.select_all()
    for _ in range(20):
        model.move_selection((1, 0))
    assert fit_of(model).center == approx((20, 0), abs=1e-6)


def test_an_arrival_replaces_a_sample_but_never_work(model):
    model.add_point((1, 2))
    model.add(samples.noisy_outline())
    model.add_ellipse("Scores", ring(), spread="cloud")
    model.add_ellipse("Scores", ring())
    assert names(model) == ["Ellipse 1", "Scores", "Scores (2)"]
    assert len({each.sheet for each in model.measuring.ellipses}) == 3
    assert [each.method for each in model.measuring.ellipses] == ["geometric", "pca", "geometric"]


def test_new_ellipses_count_on_and_are_never_left_empty_twice(model):
    model.rename("  Cell\n09 ")
    model.add_point((0, 0))
    model.new_ellipse()
    model.new_ellipse()
    assert names(model) == ["Cell 09", "Cell 10"]
    model.rename("Cell 09")
    assert names(model) == ["Cell 09", "Cell 09 (2)"]


def test_undo_returns_to_the_ellipse_that_it_changes(model, document):
    model.add_ellipse("First", ring())
    model.add_ellipse("Second", ring())
    model.choose(0)
    model.delete_points([0, 1])
    model.choose(1)
    document.history.undo()
    assert (model.current.name, model.current.count) == ("First", 12)


def test_deleting_the_only_ellipse_leaves_one_to_click_into(model, document):
    model.add_ellipse("Ring", ring())
    model.delete_ellipse()
    assert [each.count for each in model.measuring.ellipses] == [0]
    document.history.undo()
    assert model.current.points == approx(ring())


def test_only_points_count_as_unsaved_work(model, document):
    model.add(samples.tilted_cloud())
    model.set_spread("filled")
    model.compare("circle", True)
    assert document.workspace.work == Workspace().work
    model.add_point((0, 0))
    assert document.workspace.work != Workspace().work


def test_choosing_a_compared_fit_swaps_the_two(model):
    model.set_method("pca")
    assert model.current.methods == ("pca", "geometric")


def test_another_workspace_gets_its_own_answers(model, document):
    add_points(model, ring())
    rest(model)
    other = PointSet().with_points(ring(a=9))
    document.reset(Workspace(ellipses=EllipsesState((other,))))
    assert model.answer is None
    assert fit_of(model).a == approx(9)


def test_the_robust_fit_names_the_points_that_it_left_out(model):
    strays = [(20.0, 20.0), (-15.0, 3.0)]
    model.add_ellipse("Ring", np.vstack([ring(40, noise=0.02), strays]))
    model.set_method("robust")
    assert fit_of(model).a == approx(5, abs=0.05)
    assert model.answer.strays == approx(np.array(strays))


def test_whiskers_of_a_circle_end_on_it(model):
    points = ring(20, 4, 4) * np.tile([[1.1], [0.9]], (10, 1))
    model.add_ellipse("Ring", points)
    model.set_method("circle")
    rest(model)
    assert model.answer.whiskers[:, 1] == approx(ring(20, 4, 4), abs=1e-6)


def test_the_tilted_cloud_is_projected_onto_its_first_eigenvector(model):
    model.add(samples.tilted_cloud())
    rest(model)
    variances = np.linalg.eigvalsh(np.cov(model.current.points.T))
    assert model.answer.variance_kept == approx(variances[1] / variances.sum())
    assert np.trace(np.cov(model.answer.projections[:, 1].T)) == approx(variances[1])


def test_the_generator_shows_what_a_half_outline_does_to_pca(model):
    exact = Generator(a=2, b=6, degrees=10, noise=0)
    model.generate(exact)
    rest(model)
    assert [each.error for each in model.answer.outcomes] == approx([0, 0], abs=1e-6)
    assert model.answer.working.spread == approx((6 / 2**0.5, 2 / 2**0.5))
    model.generate(replace(exact, arc=0.5))
    rest(model)
    geometric, pca = model.answer.outcomes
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
    assert model.current.methods == ("geometric", "robust", "pca")
