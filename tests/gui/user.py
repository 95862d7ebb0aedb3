"""What a person does to the window, and what they see."""

import numpy as np
from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel, QPushButton

from tests.waiting import wait_until

LEFT = Qt.MouseButton.LeftButton


class Answers:
    """What the next modal dialogs get: a button's text, a path, or None to cancel a file dialog."""

    def __init__(self):
        self.waiting = []
        self.questions = []

    def give(self, *answers):
        self.waiting += answers

    def press(self, box):
        self.questions.append(box.text())
        wanted = self.waiting.pop(0)
        button = next(each for each in box.buttons() if each.text().replace("&", "") == wanted)
        button.click()
        return box.standardButton(button)

    def path(self):
        return str(self.waiting.pop(0) or "")

    def paths(self):
        return list(filter(None, [self.path()]))


def settle(window):
    """Wait until every result is in."""
    wait_until(lambda: window.app.at_rest)


def find(window, name):
    found = window.findChild(QObject, name)
    assert found is not None, name
    return found


def trigger(window, name):
    """Choose a menu item, and wait for what it starts."""
    action = find(window, name)
    assert action.isEnabled(), name
    action.trigger()
    settle(window)


def open_paths(window, *paths):
    window.open_paths(paths)
    settle(window)


def press(window, text):
    """Press the visible button with this text."""
    buttons = (each for each in window.findChildren(QPushButton) if each.isVisible())
    QTest.mouseClick(next(each for each in buttons if each.text().replace("&", "") == text), LEFT)


def drag(widget, *points, modifier=Qt.KeyboardModifier.NoModifier):
    QTest.mousePress(widget, LEFT, modifier, points[0])
    for point in points[1:]:
        QTest.mouseMove(widget, point)
    QTest.mouseRelease(widget, LEFT, modifier, points[-1])


def texts(widget):
    """Return what the visible labels say."""
    return [label.text() for label in widget.findChildren(QLabel) if label.isVisible()]


def notices(window):
    return texts(find(window, "notices"))


def colours_of(image):
    """Return a QImage as RGB bytes (h, w, 3)."""
    image = image.convertToFormat(QImage.Format.Format_RGBX8888)
    return np.array(image.constBits()).reshape(image.height(), image.width(), 4)[..., :3]
