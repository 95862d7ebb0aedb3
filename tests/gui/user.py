"""What a person does to the window, and what they see."""

import io
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QMimeData, QObject, QPoint, QPointF, Qt
from PySide6.QtGui import QDropEvent, QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel, QPushButton

from pcadesk.document.images import Crop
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


def click_point(window, x, y):
    find(window, "tabs").setCurrentIndex(1)
    QTest.mouseClick(find(window, "ellipseCanvas").viewport(), LEFT, pos=QPoint(x, y))


def crop(window, width):
    workspace = window.app.document.workspace
    recipe = replace(workspace.images.recipe, crop=Crop(0, 0, width, 4))
    images = replace(workspace.images, recipe=recipe)
    window.app.document.edit("Crop", replace(workspace, images=images))


def png_of(image, **options):
    image.save(file := io.BytesIO(), "PNG", **options)
    return file.getvalue()


def paste_image(window, png):
    data, picture = QMimeData(), QImage.fromData(png)
    data.setData("image/png", png)
    data.setImageData(picture)
    copy, no_key = Qt.DropAction.CopyAction, Qt.KeyboardModifier.NoModifier
    window.dropEvent(QDropEvent(QPointF(99, 99), copy, data, LEFT, no_key))
    settle(window)


def crash(window):
    """End a window as a kill does that comes once its recovery copy is up to date."""
    settle(window)
    store = window.app.store
    store._timer.timeout.emit()
    window.app.worker.close()
    store._recovery.discard = store._recovery.unlock
    window.close()


def texts(widget):
    """Return what the visible labels say."""
    return [label.text() for label in widget.findChildren(QLabel) if label.isVisible()]


def notices(window):
    return texts(find(window, "notices"))


def colours_of(image):
    """Return a QImage as RGB bytes (h, w, 3)."""
    image = image.convertToFormat(QImage.Format.Format_RGBX8888)
    return np.array(image.constBits()).reshape(image.height(), image.width(), 4)[..., :3]
