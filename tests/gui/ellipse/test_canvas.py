import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication
from pytest import approx

from pcadesk.cli import main
from pcadesk.core.ellipse import FITS, Ellipse, FitMethod, Solution
from pcadesk.document.image_set import PixelSize
from pcadesk.files.workspace import open_workspace, save_workspace
from pcadesk.gui.ellipse.tables import PointRows
from tests.gui.ellipse.hands import (
    SHIFT,
    click,
    copied_points,
    copied_results,
    near,
    paste,
    spot,
    type_keys,
)
from tests.gui.user import LEFT, colours_of, drag, find, open_paths, press, settle, texts, trigger
from tests.model.ellipse.given import open_photo, ring

Key, RIGHT = Qt.Key, Qt.MouseButton.RightButton


def test_clicks_add_points_on_equal_axes_and_never_move_the_view(window, canvas):
    pixels = np.array([(30, 40), (900, 60), (500, 500), (100, 450), (700, 400), (400, 20)])
    for x, y in pixels.tolist():
        QTest.mouseClick(canvas.viewport(), LEFT, pos=QPoint(x, y))
        settle(window)
    steps = np.diff(copied_points(window), axis=0) / np.diff(pixels, axis=0)
    assert steps == approx(steps[0, 0] * np.tile([1, -1], (5, 1)))


def test_quick_clicks_each_add_a_point(window, canvas):
    first = canvas.viewport().mapTo(window, QPoint(200, 200))
    for step in range(4):  # Through the window, Qt reports every second one as a double click.
        QTest.mouseClick(window.windowHandle(), LEFT, pos=first + QPoint(0, 40 * step), delay=1)
    QTest.mouseDClick(canvas.viewport(), LEFT, pos=QPoint(203, 320))
    QTest.mouseRelease(canvas.viewport(), LEFT, pos=QPoint(203, 320))
    assert len(copied_points(window)) == 5


def test_add_drag_and_remove_can_each_be_undone(window, canvas):
    click(canvas, (10, 0), (0, 5), (-10, 0))
    drag(canvas.viewport(), spot(canvas, (0, 5)), spot(canvas, (1, 6)), spot(canvas, (2, 8)))
    click(canvas, (10, 0), button=RIGHT)
    assert copied_points(window) == near([(2, 8), (-10, 0)])
    trigger(window, "actionClearPoints")
    for points in (
        [(2, 8), (-10, 0)],
        [(10, 0), (2, 8), (-10, 0)],
        [(10, 0), (0, 5), (-10, 0)],
        [(10, 0), (0, 5)],
    ):
        trigger(window, "actionUndo")
        assert copied_points(window) == near(points)
    trigger(window, "actionRedo")
    assert len(copied_points(window)) == 3


def test_a_box_selects_for_the_arrow_keys_and_delete(window, canvas):
    click(canvas, (10, 0), (0, 5), (-10, 0))
    drag(canvas.viewport(), spot(canvas, (-2, 7)), spot(canvas, (12, -2)), modifier=SHIFT)
    before = copied_points(window)
    type_keys(window, Key.Key_Up, Key.Key_Up, Key.Key_Right)
    moved = (copied_points(window) - before) * canvas.navigator.viewport.zoom
    assert moved == near([(1, 2), (1, 2), (0, 0)], 1e-9)
    type_keys(window, Key.Key_Delete)
    assert copied_points(window) == near([(-10, 0)])


def test_the_pan_tool_and_the_right_button_pan_and_the_wheel_zooms(window, canvas):
    origin = spot(canvas, (0, 0))
    QTest.mousePress(canvas.viewport(), RIGHT, pos=QPoint(100, 100))
    QTest.mouseMove(canvas.viewport(), QPoint(130, 110))
    QTest.mouseRelease(canvas.viewport(), RIGHT, pos=QPoint(130, 110))
    trigger(window, "actionPan")
    drag(canvas.viewport(), QPoint(100, 100), QPoint(115, 105), QPoint(130, 110))
    assert spot(canvas, (0, 0)) == origin + QPoint(60, 20)
    at, zoom = QPointF(spot(canvas, (0, 0))), canvas.navigator.viewport.zoom
    plain = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase
    wheel = QWheelEvent(at, at, QPoint(), QPoint(0, 120), *plain, False)
    QApplication.sendEvent(canvas.viewport(), wheel)
    assert canvas.navigator.viewport.zoom > zoom
    assert len(copied_points(window)) == 0


def test_points_can_be_placed_and_removed_by_keys_alone(window, canvas):
    type_keys(window, Key.Key_Space, Key.Key_Right, Key.Key_Space, Key.Key_Up, Key.Key_Space)
    type_keys(window, Key.Key_PageDown, Key.Key_PageDown, Key.Key_Backspace)
    assert copied_points(window) * canvas.navigator.viewport.zoom == near([(0, 0), (4, 4)], 1e-9)


def test_the_panel_counts_down_and_then_shows_the_fits(window, canvas):
    tab = window.ellipse_tab
    click(canvas, (10, 0), (0, 5))
    assert {"Needs 3 more points.", "Needs 1 more point."} <= set(texts(tab))
    click(canvas, (-10, 0), (0, -5), (6, 4))
    assert "SE" not in texts(tab)
    click(canvas, (-6, 4), (-8, -3))
    shown = texts(tab)
    geometric = shown[shown.index("Geometric fit") :]
    assert float(geometric[geometric.index("Semi-major a") + 1]) == approx(10, abs=0.05)
    assert shown.index("PCA fit") < shown.index("Geometric fit")
    assert any(text.startswith("Why √2?") for text in shown)
    assert "SE" in shown


def test_the_fit_and_its_band_are_painted_where_they_belong(window, canvas):
    paste(
        window, "\n".join(f"{x} {y}" for x, y in ring(12, 5, 5) * np.tile([[1.06], [0.94]], (6, 1)))
    )
    trigger(window, "actionComparePCA")
    picture = colours_of(canvas.viewport().grab().toImage()).astype(int)

    def blueness(radius):
        at = spot(canvas, radius * ring(24, 5, 5)[15])
        red, _, blue = picture[at.y() - 1 : at.y() + 2, at.x() - 1 : at.x() + 2].T
        return (blue - red).max()

    assert blueness(1) > 100 > blueness(1.05) > 30 > blueness(1.3)


def test_many_points_are_all_painted(window, canvas):
    points = np.random.default_rng(0).normal(size=(300, 2))
    paste(window, "\n".join(f"{x} {y}" for x, y in points))
    picture = colours_of(canvas.viewport().grab().toImage())
    dark = [picture[at.y(), at.x()].min() < 140 for at in (spot(canvas, p) for p in points)]
    assert np.mean(dark) > 0.85  # Captions veil a few.


def test_tab_reaches_every_control_and_each_has_a_name(window, cells):
    tab, reached = window.ellipse_tab, []
    for _ in range(36):
        type_keys(window, Key.Key_Tab)
        reached.append(window.focusWidget())
    mine = [each for each in dict.fromkeys(reached) if tab.isAncestorOf(each)]
    order = [
        "ellipseName",
        "spreadBox",
        "methodBox",
        "resultTable",
        "summaryColumn",
        "ellipseCanvas",
    ]
    assert [each.objectName() for each in mine if each.objectName() in order] == order
    assert all(each.accessibleName() or each.parent().accessibleName() for each in mine)


def test_nothing_is_clipped_in_a_small_window(window, canvas):
    trigger(window, "actionGenerate")
    for method in ("Robust", "Circle", "Direct"):
        trigger(window, f"actionCompare{method}")
    assert window.minimumSizeHint().width() < 1280
    assert window.minimumSizeHint().height() < 690
    fits = find(window, "ellipsePages").currentWidget()
    assert fits.horizontalScrollBar().maximum() == 0


def test_a_scatter_is_offered_a_cloud_in_the_place_of_warnings(window, canvas):
    click(canvas, *np.random.default_rng(3).normal(size=(16, 2)) * (5, 2.5))
    assert not any("⚠" in text for text in texts(window))
    press(window, "Fit as a Cloud")
    settle(window)
    assert find(window, "spreadBox").currentText() == "A cloud"


def test_a_new_fit_is_offered_by_the_window_and_the_command_line(
    request, monkeypatch, tmp_path, capsys
):
    toy = FitMethod("Toy", "A toy", 3, lambda *_: Solution(Ellipse((0.0, 0.0), 2.0, 1.0, 0.0)))
    monkeypatch.setitem(FITS, "toy", toy)
    np.savetxt(path := tmp_path / "ring.csv", ring(), delimiter=",")
    window = request.getfixturevalue("window")
    open_paths(window, path)
    find(window, "methodBox").setCurrentText("Toy")
    (row,) = copied_results(window)
    assert (row["fit"], float(row["a"])) == ("toy", 2) and "Toy fit" in texts(window)
    window.grab()
    save_workspace(window.app.document.workspace, tmp_path / "a.pcadesk")
    assert open_workspace(tmp_path / "a.pcadesk")[0] == window.app.document.workspace
    assert main(["ellipse", str(path), "--method", "toy", "--json"]) == 0
    assert '"a": 2.0' in capsys.readouterr().out


@pytest.mark.parametrize("size", [1e-200, 1, 1e300])
def test_the_point_table_shows_numbers_of_any_size(model, size):
    model.add_ellipse("Ring", ring() * size)
    rows = PointRows(model)
    rows.refresh()
    assert float(rows.index(0, 0).data().replace("−", "-")) / size == approx(5)


def test_the_point_table_is_read_and_typed_in_real_units(model):
    open_photo(model, PixelSize(0.5, 2, "µm"))
    model.add_points((10, 10))
    rows, posted = PointRows(model), []
    model.notices.posted.connect(posted.append)
    rows.refresh()
    assert [float(rows.index(0, column).data()) for column in (0, 1)] == [5, 20]
    for row, column, text in [(0, 1, "7,5"), (1, 0, "−3"), (1, 1, "8"), (0, 0, "nan")]:
        rows.setData(rows.index(row, column), text)
    assert model.current.points.tolist() == [[10, 3.75], [-6, 4]]
    assert rows.rowCount() == 3
    assert "nan" in posted[0].sentence
