import numpy as np
import pytest
from pytest import approx

from pcadesk.document.ellipses import Ruler
from pcadesk.document.image_set import PixelSize
from pcadesk.document.workspace import Workspace
from tests.model.ellipse.given import add_points, fit_of, open_photo, rest, ring


def test_zoom_keeps_the_place_under_the_pointer(stage):
    spot = np.array([130.0, 420])
    place, zoom = stage.view.to_sheet(spot), stage.view.zoom
    stage.zoom(3, spot)
    assert stage.view.to_sheet(spot) == approx(place)
    assert stage.view.zoom == approx(3 * zoom)


@pytest.mark.parametrize(("size", "far"), [(1, 0), (1e-9, 0), (1e9, 0), (1, 1e7)])
def test_an_arrival_fills_the_view_whatever_its_units(stage, model, size, far):
    model.add_ellipse("Ring", ring() * size + far)
    spots = stage.view.to_screen(model.current.points)
    assert spots.min() > 0 and (spots.max(axis=0) < (800, 600)).all()
    assert np.ptp(spots, axis=0) == approx(np.array([644, 644 * 0.6]), rel=0.01)


def test_y_runs_up_on_paper_and_down_on_a_photo(stage):
    assert stage.view.scale[1] < 0
    open_photo(stage)
    assert stage.view.scale[1] > 0


def test_unequal_pixels_are_fitted_and_drawn_in_real_units(stage, model):
    open_photo(stage, PixelSize(0.5, 2, "µm"))
    add_points(model, ring(a=80, b=20, centre=(200, 150)))
    fit = fit_of(model)
    assert (fit.a, fit.b, *fit.center) == approx((40, 40, 100, 300))
    width, height = np.ptp(stage.view.to_screen(model.current.points), axis=0)
    assert width == approx(height)


def test_a_scale_belongs_to_its_photo(stage, model, document):
    open_photo(stage)
    stage.photos.set_ruler(Ruler((0, 0), (10, 0), 5, "mm"))
    model.add_ellipse("Readings", ring())
    assert fit_of(model).a == approx(5)
    open_photo(stage, name="other.png")
    assert model.pixel_size == PixelSize(1, 1, "px")
    document.history.undo()
    rest(model)
    assert model.measuring.photo.pixel_size == PixelSize(0.5, 0.5, "mm")
    assert stage.photos.picture.encoded == model.measuring.photo.encoded


def test_a_photo_with_points_is_replaced_only_by_agreement(stage, model):
    model.add_point((1, 1))
    open_photo(stage, agreed=False)
    model.add_point((5, 5))
    open_photo(stage, name="other.png", agreed=False)
    assert (model.measuring.photo.name, model.current.count) == ("photo.png", 1)
    open_photo(stage, name="other.png")
    assert [each.count for each in model.measuring.ellipses] == [1, 1, 0]


def test_a_table_of_pixels_can_be_put_on_the_photo(stage, model):
    open_photo(stage, PixelSize(0.1, 0.1, "mm"))
    model.add_ellipse("From ImageJ", ring(a=50, b=30))
    model.place_on_photo(True)
    assert fit_of(model).a == approx(5)
    assert stage.picture is not None


def test_a_crowd_is_an_image_from_afar_and_dots_from_close_by(stage, model):
    points = ring(50_000)
    model.add_ellipse("Crowd", points)
    rest(model)
    (tile,) = stage.scene.backdrop.crowds
    x, y = stage.view.to_screen(points[7000]).astype(int).tolist()
    assert tile.image.pixelColor(x, y).alpha() > 100
    assert tile.image.pixelColor(400, 300).alpha() == 0
    stage.zoom(200, stage.view.to_screen(points[7000]))
    rest(model)
    assert not stage.scene.backdrop.crowds
    assert points[7000].tolist() in stage.scene.backdrop.dots.tolist()
    model.clear()
    assert len(stage.scene.backdrop.dots) == 0


@pytest.mark.parametrize("zoom", [1e3, 1e7])
def test_an_outline_stays_smooth_from_close_by(stage, model, zoom):
    model.add_ellipse("Circle", ring(a=5, b=5))
    fit = fit_of(model)
    stage.zoom(zoom, stage.view.to_screen((0, 5)))
    (stretch,) = stage.scene.outline(fit)
    middles = stage.view.to_sheet((stretch[1:] + stretch[:-1]) / 2)
    assert stretch[:, 0].min() < 0 < 800 < stretch[:, 0].max()
    assert np.abs(np.hypot(*middles.T) - 5).max() * stage.view.zoom < 0.25


def test_a_former_photo_s_ellipses_keep_their_shape_on_the_screen(stage, model):
    open_photo(stage, PixelSize(0.5, 2, "µm"))
    add_points(model, ring(a=80, b=20, centre=(200, 150)))
    open_photo(stage, name="other.png")
    model.choose(0)
    assert stage.picture is None and stage.view.stretch == 1
    assert model.current.points == approx(ring(a=40, b=40, centre=(100, 300)))


def test_undo_and_redo_of_a_new_photo_each_show_the_photo(stage, model, document):
    open_photo(stage)
    model.add_point((5, 5))
    open_photo(stage, name="other.png")
    for step, count in ((document.history.undo, 1), (document.history.redo, 0)):
        step()
        assert model.on_photo and model.current.count == count


def test_a_workspace_opens_on_its_photo_s_last_ellipse_or_else_its_last(stage, model, document):
    model.add_point((1, 1))
    model.add_ellipse("Second", ring())
    without_photo = model.measuring
    open_photo(stage)
    model.add_point((5, 5))
    model.new_ellipse()
    model.add_ellipse("Pasted", ring())
    for measuring, index in ((model.measuring, 3), (without_photo, 1)):
        model.choose(0)
        document.reset(Workspace(ellipses=measuring))
        assert model.index == index


def test_ellipses_on_a_photo_have_no_comparison(stage, model):
    open_photo(stage)
    assert model.current.methods == ("geometric",)
    model.set_spread("filled")
    model.set_spread("outline")
    assert model.current.methods == ("geometric",)


def test_an_arrival_s_fit_is_in_view_though_it_has_a_warning(stage, model):
    model.add_ellipse("Gander", [(1, 7), (2, 6), (5, 8), (7, 7), (9, 5), (3, 7), (6, 2), (8, 4)])
    fit = fit_of(model)
    spots = stage.view.to_screen(fit.outline(100))
    assert fit.warnings and spots.min() > 0 and (spots < (800, 600)).all()
