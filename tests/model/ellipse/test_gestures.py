import numpy as np
from pytest import approx

from pcadesk.document.image_set import PixelSize
from tests.model.ellipse.given import add_points, fit_of, open_photo, rest, ring


def drag(gestures, *spots, **options):
    first, *others = np.array(spots, float)
    gestures.press(first, **options)
    for spot in others:
        gestures.move(spot)
    gestures.release()


click = drag


def spots(stage):
    return stage.view.to_screen(stage.model.current.points)


def test_a_hand_that_slips_still_clicks_and_leaves_the_view_alone(gestures, stage):
    view = stage.view
    drag(gestures, (100, 100), (104, 105))
    assert spots(stage) == approx(np.array([(100, 100)]))
    assert stage.view == view


def test_a_double_click_adds_its_point_unless_it_is_the_same_one(gestures, model):
    click(gestures, (100, 100))
    click(gestures, (103, 100), repeated=True)
    click(gestures, (103, 100), repeated=True)
    assert model.current.count == 2


def test_a_drag_keeps_its_grip_and_is_one_step(gestures, stage, document):
    click(gestures, (100, 100))
    drag(gestures, (102, 101), (120, 120), (152, 201))
    assert spots(stage) == approx(np.array([(150, 200)]))
    document.history.undo()
    assert spots(stage) == approx(np.array([(100, 100)]))


def test_a_boxed_selection_moves_together(gestures, stage, model):
    for spot in [(100, 100), (200, 100), (300, 300)]:
        click(gestures, spot)
    drag(gestures, (250, 150), (50, 50), shift=True)
    assert model.selection.tolist() == [0, 1]
    drag(gestures, (200, 100), (210, 130))
    assert spots(stage) == approx(np.array([(110, 130), (210, 130), (300, 300)]))
    click(gestures, (110, 130), shift=True)
    click(gestures, (300, 300), shift=True)
    assert model.selection.tolist() == [1, 2]


def test_undo_in_the_middle_of_a_drag_lets_go(gestures, model, document):
    click(gestures, (100, 100))
    gestures.press(np.array([100.0, 100]))
    gestures.move(np.array([150.0, 100]))
    document.history.undo()
    document.history.undo()
    gestures.move(np.array([170.0, 100]))
    gestures.release()
    assert model.current.count == 0


def test_a_neighbour_s_point_takes_a_drag_but_not_a_click_of_an_outline(gestures, model):
    click(gestures, (100, 100))
    model.new_ellipse()
    click(gestures, (104, 100))
    assert [each.count for each in model.measuring.ellipses] == [1, 1]
    drag(gestures, (95, 100), (50, 50))
    assert model.index == 0


def test_a_comparison_s_warning_is_exact_once_a_drag_ends(gestures, stage, model):
    model.add_ellipse("Ring", ring(300))
    rest(model)
    assert not model.answer.outcome("pca").remarks
    model.select(np.arange(150))
    start = spots(stage)[75]
    drag(gestures, start, start + np.array([0, -150]))
    rest(model)
    assert model.answer.outcome("pca").remarks


def test_two_clicks_and_a_length_set_the_scale(gestures, stage, model):
    open_photo(stage)
    add_points(model, ring(a=50, b=30, centre=(200, 150)))
    gestures.use_ruler(True)
    click(gestures, stage.view.to_screen((10, 20)))
    click(gestures, stage.view.to_screen((110, 23)), shift=True)
    gestures.set_scale(25, "mm")
    assert (fit_of(model).a, model.pixel_size.unit) == (approx(12.5), "mm")
    assert gestures.ruler is None
    assert model.current.count == 12


def test_a_ruler_keeps_the_shape_of_calibrated_pixels(gestures, stage, model):
    open_photo(stage, PixelSize(1, 2, "µm"))
    gestures.use_ruler(True)
    for end in [(10, 10), (40, 30)]:
        click(gestures, stage.view.to_screen(end))
    gestures.set_scale(100, "nm")
    assert (model.pixel_size.x, model.pixel_size.y) == approx((2, 4))


def test_half_a_ruler_does_not_pass_to_another_photo(gestures, stage):
    open_photo(stage)
    gestures.use_ruler(True)
    click(gestures, (100, 100))
    open_photo(stage, name="other.png")
    assert gestures.ruler is None
