"""Remake the pictures in docs/images from the real window: `python -m tools.screenshots`."""

import os
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageQt
from PySide6.QtCore import QObject, QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QSpinBox, QToolButton

from pcadesk.gui import create_window
from pcadesk.gui.images.score_plot import ScorePlot
from pcadesk.model.settings import settings

FOLDER = Path(__file__).resolve().parent.parent / "docs" / "images"
TOUR_SIZE = 1000, 620
POINTER = np.array([(0, 0), (0, 20), (5, 16), (9, 24), (12, 22), (9, 15), (15, 15)])


class Camera:
    def __init__(self, size=(1280, 760)):
        self.window = create_window()
        self.images = self.window.app.images
        self.window.resize(*size)
        self.window.show()
        self.settle()

    def __getitem__(self, name):
        return self.window.findChild(QObject, name)

    def settle(self):
        calm = 0
        while calm < 20:
            QApplication.processEvents()
            time.sleep(0.01)
            calm = calm + 1 if self.window.app.at_rest else 0

    def choose(self, name):
        self[f"action{name}"].trigger()
        self.settle()

    def sample(self, word):
        actions = self.window.commands.menus["Samples"].actions()
        next(action for action in actions if word in action.text().replace("&", "")).trigger()
        self.settle()

    def frame(self, widget=None, at=None):
        """Return a picture of the window, with a pointer at this position in the widget."""
        self.settle()
        picture = ImageQt.fromqpixmap(self.window.grab()).convert("RGB")
        if widget:
            tip = widget.mapTo(self.window, at).toTuple()
            ImageDraw.Draw(picture).polygon((POINTER + tip).ravel().tolist(), "white", "black")
        return picture

    def shoot(self, name):
        self.frame().save(FOLDER / f"{name}.png", optimize=True)


def tour():
    camera, frames = Camera(TOUR_SIZE), []
    slider = camera["kSlider"]
    for k in (1, 2, 4, 8, 20, 60):
        camera["kSpinBox"].setValue(k)
        frames.append((camera.frame(slider, QPoint(slider.x_of(slider.value()), 14)), 450))
    camera.sample("Coins")
    canvas = camera["ellipseCanvas"]
    coin = QPoint(*canvas.scene_shown.viewport.to_screen((155, 199)).round().astype(int).tolist())
    frames.append((camera.frame(canvas, coin), 900))
    QTest.mouseClick(canvas.viewport(), Qt.MouseButton.LeftButton, pos=coin)
    frames.append((camera.frame(canvas, coin), 1000))
    buttons = camera.window.findChildren(QToolButton)
    button = next(each for each in buttons if each.defaultAction() is camera["actionFindAll"])
    frames.append((camera.frame(button, button.rect().center()), 600))
    camera.choose("FindAll")
    frames.append((camera.frame(button, button.rect().center()), 2500))
    pictures = [each.resize((800, 496), Image.Resampling.LANCZOS) for each, _ in frames]
    first, *rest = (each.quantize(128, Image.Quantize.FASTOCTREE) for each in pictures)
    durations = [duration for _, duration in frames]
    first.save(FOLDER / "tour.gif", append_images=rest, duration=durations, loop=0, optimize=True)
    camera.window.resize(1280, 760)
    camera.settle()
    camera.choose("ZoomFit")
    camera.shoot("measuring")
    return camera


def faces():
    camera = Camera()
    camera.sample("Worked Example")
    camera.shoot("worked-example")
    camera.sample("Faces")
    camera.choose("Sum")
    camera.shoot("sum")
    camera.choose("Scores")
    boxes = camera.window.findChild(ScorePlot).findChildren(QSpinBox)
    for box, value in zip(boxes, (11, 12), strict=True):
        box.setValue(value)
    camera.shoot("scores")
    return camera


def stack():
    camera = Camera()
    camera.sample("Noisy Stack")
    camera.choose("Denoise")
    camera.images.view.choose(40)
    camera["actionTrace"].setChecked(True)
    height, width = camera.images.pca.images.pixels.shape[1:3]
    change = camera.images.denoising.finished.pixels.std(axis=0)
    camera.images.selection.point_at(*np.unravel_index(change.argmax(), (height, width)))
    camera.shoot("denoising")
    return camera


def cube():
    camera = Camera()
    camera.sample("Painting")
    camera.images.view.show_entry(2)
    camera.shoot("spectra")
    return camera


def main():
    FOLDER.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(PCADESK_HOME=home, PCADESK_THEME="light")
        _application = QApplication([])
        settings().setValue("lessons-dismissed", True)
        for story in (tour, faces, stack, cube):
            window = story().window
            window.app.close()
            window.hide()


if __name__ == "__main__":
    main()
