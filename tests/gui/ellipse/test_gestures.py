"""The canvas by itself, without a window around it."""

import numpy as np
import pytest
from pytest import approx

from pcadesk.document.image_set import PixelSize
from pcadesk.gui.ellipse.canvas import Canvas
from pcadesk.gui.ellipse.gestures import DRAW
from tests.gui.user import colours_of
from tests.model.ellipse.given import comparison_of, discs, fit_of, open_photo, rest, ring


@pytest.fixture
def canvas(model, qtbot):
    qtbot.addWidget(canvas := Canvas(model))
    canvas.show_layer("Points", True)
    canvas.resize(800, 600)
    canvas.show()
    return canvas


@pytest.fixture
def gestures(canvas):
    return canvas.gestures


def drag(gestures, *positions, **options):
    first, *others = np.array(positions, float)
    gestures.press(first, **options)
    for position in others:
        gestures.move(position)
    gestures.release()


def click(gestures, model, *positions):
    for position in positions:
        drag(gestures, position)
        rest(model)


def on_screen(canvas, points):
    return canvas.navigator.viewport.to_screen(points)


def counts(model):
    return [each.count for each in model.state.ellipses]


def test_a_hand_that_slips_still_clicks_and_leaves_the_view_alone(canvas, gestures, model):
    view = canvas.navigator.viewport
    drag(gestures, (100, 100), (104, 105))
    assert on_screen(canvas, model.current.points) == approx(np.array([(100, 100)]))
    assert canvas.navigator.viewport == view


def test_close_clicks_all_count_unless_they_are_the_same(gestures, model):
    click(gestures, model, *ring(12, 8, 6, centre=(100, 100)), (108, 100))
    assert model.current.count == 12


def test_a_drag_keeps_its_grip_and_is_one_step(canvas, gestures, model, document):
    drag(gestures, (100, 100))
    drag(gestures, (102, 101), (120, 120), (152, 201))
    assert on_screen(canvas, model.current.points) == approx(np.array([(150, 200)]))
    document.history.undo()
    assert on_screen(canvas, model.current.points) == approx(np.array([(100, 100)]))


def test_a_stroke_lays_points_and_is_one_step(canvas, gestures, model, document):
    for centre in ((200, 200), (500, 300)):
        drag(gestures, *ring(200, 100, 60, centre=centre))
        assert fit_of(model).area * canvas.navigator.viewport.zoom**2 == approx(6000 * np.pi, 0.03)
    assert [40 < count < 70 for count in counts(model)] == [True, True]
    document.history.undo()
    assert len(counts(model)) == 1


def test_a_boxed_selection_moves_together(canvas, gestures, model):
    click(gestures, model, (100, 100), (200, 100), (300, 300))
    drag(gestures, (250, 150), (50, 50), shift=True)
    assert model.selection.tolist() == [0, 1]
    drag(gestures, (200, 100), (210, 130))
    moved = on_screen(canvas, model.current.points)
    assert moved == approx(np.array([(110, 130), (210, 130), (300, 300)]))
    drag(gestures, (110, 130), shift=True)
    drag(gestures, (300, 300), shift=True)
    assert model.selection.tolist() == [1, 2]


def test_undo_in_the_middle_of_a_drag_lets_go(gestures, model, document):
    drag(gestures, (100, 100))
    gestures.press(np.array([100.0, 100]))
    gestures.move(np.array([150.0, 100]))
    document.history.undo()
    document.history.undo()
    gestures.move(np.array([170.0, 100]))
    gestures.release()
    assert model.current.count == 0


def test_a_click_on_another_ellipse_selects_it_but_not_while_one_is_clicked_out(gestures, model):
    click(gestures, model, *ring(8, 50, 50, centre=(100, 100)))
    model.new_ellipse()
    click(gestures, model, *ring(8, 50, 50, 180, centre=(200, 100)))  # The two touch.
    click(gestures, model, (90, 110))
    assert (counts(model), model.current.name) == ([8, 8], "Ellipse 1")


def test_on_a_photo_a_far_click_starts_the_next_ellipse(gestures, model):
    open_photo(model)
    gestures.set_tool(DRAW)
    click(gestures, model, *ring(8, 50, 40, centre=(100, 100)), (135, 130), (400, 300))
    assert counts(model) == [9, 1]


def test_stray_clicks_drags_and_keys_do_not_edit_imported_points(canvas, gestures, model):
    model.add_ellipse("Readings", ring())
    rest(model)
    first = on_screen(canvas, ring()[0])
    click(gestures, model, (20, 20), first)
    gestures.remove_point_at(first)
    drag(gestures, first, first + 40)
    click(gestures, model, (20, 20))
    gestures.delete()
    assert np.array_equal(model.current.points, ring())
    gestures.set_tool(DRAW)
    click(gestures, model, (20, 20))
    assert model.current.count == 13


def test_with_find_a_click_measures_or_selects_and_one_key_deletes(canvas, gestures, model):
    open_photo(model, pixels=discs((30, 30, 14), (75, 50, 16)))
    click(gestures, model, *on_screen(canvas, [(30, 30), (75, 50), (35, 25)]))
    assert (len(counts(model)), model.current.name) == (2, "Ellipse 1")
    gestures.delete()
    assert fit_of(model).center == approx((75, 50), abs=0.1)


def test_a_comparison_s_warning_is_exact_once_a_drag_ends(canvas, gestures, model):
    model.add_points(ring(300))
    assert not comparison_of(model).result("pca").remarks
    model.select(np.arange(150))
    start = on_screen(canvas, ring(300)[75])
    drag(gestures, start, start + np.array([0, -150]))
    assert comparison_of(model).result("pca").remarks


def test_a_ruler_measures_in_the_shape_of_the_pixels(canvas, gestures, model):
    open_photo(model, PixelSize(1, 2, "µm"))
    gestures.use_ruler(True)
    click(gestures, model, *on_screen(canvas, [(10, 10), (40, 30)]))
    assert gestures.scale_for(100, "nm").width == approx(2)
    drag(gestures, on_screen(canvas, (10, 20)))
    drag(gestures, on_screen(canvas, (110, 23)), shift=True)
    assert gestures.scale_for(25, "mm").width == approx(0.25)
    open_photo(model, name="other.png")
    assert gestures.ruler is None


@pytest.mark.parametrize(("size", "far"), [(1, 0), (1e-9, 0), (1e9, 0), (1, 1e7)])
def test_an_arrival_fills_the_view_whatever_its_units(canvas, model, size, far):
    model.add_ellipse("Ring", ring() * size + far)
    positions = on_screen(canvas, model.current.points)
    assert positions.min() > 0 and (positions.max(axis=0) < (800, 600)).all()
    assert np.ptp(positions, axis=0) == approx(np.array([644, 644 * 0.6]), rel=0.01)


def test_an_arrival_s_fit_is_in_view_though_it_has_a_warning(canvas, model):
    model.add_ellipse("Gander", [(1, 7), (2, 6), (5, 8), (7, 7), (9, 5), (3, 7), (6, 2), (8, 4)])
    fit = fit_of(model)
    positions = on_screen(canvas, fit.outline(100))
    assert fit.warnings and positions.min() > 0 and (positions < (800, 600)).all()


def test_y_runs_up_on_paper_and_down_on_a_photo_whose_pixels_keep_their_shape(canvas, model):
    assert canvas.navigator.viewport.stretch == -1
    open_photo(model, PixelSize(0.5, 2, "µm"))
    assert canvas.navigator.viewport.stretch == 4


def test_a_dense_set_is_shaded_from_afar_and_dots_from_close_by(canvas, model):
    points = ring(20_000) * np.linspace(0.5, 1, 20_000)[:, None]
    model.add_ellipse("Spiral", points)

    def colour(position):
        rest(model)
        x, y = on_screen(canvas, position).astype(int)
        return colours_of(canvas.viewport().grab().toImage())[y, x].astype(int)

    assert 90 < colour(points[700]).min() < 215
    canvas.navigator.set_viewport(
        canvas.navigator.viewport.zoomed(200, on_screen(canvas, points[700]))
    )
    assert colour(points[700]).max() < 90
    model.clear()
    assert colour(points[700]).min() > 200


@pytest.mark.parametrize("zoom", [1e3, 1e7])
def test_an_outline_stays_smooth_from_close_by(canvas, model, zoom):
    model.add_ellipse("Circle", ring(a=5, b=5))
    fit, navigator = fit_of(model), canvas.navigator
    navigator.set_viewport(navigator.viewport.zoomed(zoom, on_screen(canvas, (0, 5))))
    (stretch,) = canvas.scene_shown.outline(fit)
    middles = navigator.viewport.to_data((stretch[1:] + stretch[:-1]) / 2)
    assert stretch[:, 0].min() < 0 < 800 < stretch[:, 0].max()
    assert np.abs(np.hypot(*middles.T) - 5).max() * navigator.viewport.zoom < 0.25
