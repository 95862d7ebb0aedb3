import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QWidget

from pcadesk.gui.viewport import Navigator, Viewport


def test_zooming_holds_the_position_under_the_pointer():
    view = Viewport(x=1e9, y=-3, zoom=20, stretch=-2)
    zoomed = view.zoomed(3, (100, 450))
    assert zoomed.zoom == 60
    assert zoomed.to_screen(view.to_data((100, 450))) == pytest.approx((100, 450), abs=1e-4)


def test_a_fitted_picture_stays_fitted_and_a_zoomed_one_keeps_its_zoom():
    view = Viewport().showing((400, 100))
    assert view.to_screen([(0, 0), (400, 100)]).tolist() == [[0, 200], [800, 400]]
    assert view.resized(200, 600, 1).zoom == 0.5
    assert view.zoomed(2).resized(200, 600, 1).zoom == 4
    assert Viewport().showing((4000, 100)).zoomed(2).zoomed(0.1).is_fitted


def test_panning_stops_at_the_edge_of_the_picture():
    view = Viewport().showing((4000, 3000)).actual_size().panned((1e6, -1e6))
    assert view.corners.tolist() == [[0, 2400], [800, 3000]]
    assert (view.patch.left, view.patch.right, view.patch.top) == (0, 800, 2400)


def test_actual_size_lands_on_whole_device_pixels():
    view = Viewport().resized(801, 603, 1.25).showing((3001, 2001)).actual_size().panned((0.3, 7))
    corner = view.to_screen((0, 0)) * 1.25
    assert view.magnification == 1
    assert corner == pytest.approx(np.round(corner))


def test_the_wheel_zooms_and_the_middle_button_pans(qapp):
    widget = QWidget()
    navigator = Navigator(widget)
    at, none = QPointF(400, 300), Qt.KeyboardModifier.NoModifier
    turn = QPoint(), QPoint(0, 120), Qt.MouseButton.NoButton, none, Qt.ScrollPhase.NoScrollPhase
    QApplication.sendEvent(widget, QWheelEvent(at, at, *turn, False))
    QTest.mousePress(widget, Qt.MouseButton.MiddleButton, pos=QPoint(10, 10))
    QTest.mouseMove(widget, QPoint(35, 10))
    QTest.mouseRelease(widget, Qt.MouseButton.MiddleButton, pos=QPoint(35, 10))
    assert (navigator.viewport.zoom, navigator.viewport.x) == (1.25, -20)
    assert not navigator.is_panning
