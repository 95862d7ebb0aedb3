"""What a person does in the Ellipse tab."""

import csv

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from tests.gui.user import LEFT, settle, trigger

SHIFT = Qt.KeyboardModifier.ShiftModifier


def spot(canvas, place):
    """Return where a position in the data is on the canvas."""
    return QPoint(*canvas.navigator.viewport.to_screen(place).round().astype(int).tolist())


def click(canvas, *places, button=LEFT):
    for place in places:
        QTest.mouseClick(canvas.viewport(), button, pos=spot(canvas, place))
    settle(canvas.window())


def type_keys(window, *keys):
    """Press keys, or type text, wherever the focus is."""
    for key in keys:
        (QTest.keyClicks if isinstance(key, str) else QTest.keyClick)(window.focusWidget(), key)
    settle(window)


def paste(window, text):
    QApplication.clipboard().setText(text)
    trigger(window, "actionPaste")


def copied_points(window):
    trigger(window, "actionCopyPoints")
    lines = QApplication.clipboard().text().splitlines()
    return np.array([line.split("\t") for line in lines], float)


def copied_results(window):
    trigger(window, "actionCopyResults")
    return list(csv.DictReader(QApplication.clipboard().text().splitlines(), delimiter="\t"))


def near(points, within=0.05):
    """Match points to within about a pixel of the blank canvas."""
    return pytest.approx(np.array(points, float), abs=within)
