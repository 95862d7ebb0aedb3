"""Remake the pictures in docs/images from the real window: `python -m tools.screenshots`."""

import math
import os
import tempfile
import time
from pathlib import Path

from PIL import Image
from PySide6.QtCore import QObject
from PySide6.QtWidgets import QApplication, QDialog, QSpinBox

from pcadesk.core import choose_k
from pcadesk.core.ellipse import Ellipse, generate_points
from pcadesk.gui import create_window
from pcadesk.gui.images.score_plot import ScorePlot
from tools.micrographs import CELLS

FOLDER = Path(__file__).resolve().parent.parent / "docs" / "images"


class Camera:
    def __init__(self):
        self.window = create_window()
        self.app = self.window.app
        self.window.resize(1280, 760)
        self.window.show()

    def settle(self):
        calm = 0
        while calm < 20:
            QApplication.processEvents()
            time.sleep(0.01)
            calm = calm + 1 if self.app.at_rest else 0

    def choose(self, name):
        self.window.findChild(QObject, f"action{name}").trigger()
        self.settle()

    def sample(self, word):
        actions = self.window.commands.menus["Samples"].actions()
        next(action for action in actions if word in action.text().replace("&", "")).trigger()
        self.settle()

    def shoot(self, name, widget=None):
        self.settle()
        path = FOLDER / f"{name}.png"
        (widget or self.window).grab().save(str(path))
        Image.open(path).convert("RGB").save(path, optimize=True)


def photo(camera):
    camera.settle()
    camera.app.images.pca.set_k(12)
    camera.shoot("window")
    camera.app.images.pca.set_k(110)
    camera.settle()
    camera.choose("Compress")
    dialog = camera.window.findChild(QDialog)
    camera.shoot("compress", dialog)
    dialog.reject()


def faces(camera):
    camera.sample("Worked Example")
    camera.shoot("worked-example")
    camera.sample("Faces")
    camera.choose("Sum")
    camera.shoot("sum")
    camera.choose("Scores")
    for box, value in zip(
        camera.window.findChild(ScorePlot).findChildren(QSpinBox), (11, 12), strict=True
    ):
        box.setValue(value)
    camera.shoot("scores")
    camera.choose("Scores")


def stack(camera):
    camera.sample("Noisy Stack")
    camera.choose("ExcludeOdd")
    camera.app.images.pca.choose_k(choose_k.by_noise)
    camera.app.images.view.choose(40)
    camera.shoot("denoising")
    camera.app.images.view.show_entry(2)
    camera.shoot("trace")


def cells(camera):
    camera.sample("Cells")
    model = camera.app.ellipses
    for seed, (x, y, a, b, degrees) in enumerate(CELLS[:5]):
        cell = Ellipse((x, y), a, b, math.radians(degrees))
        model.new_ellipse()
        for point in generate_points(cell, 12, pattern="even_length", noise=1.2, seed=seed):
            model.add_point(point, select=False)
    camera.shoot("measuring")


def main():
    FOLDER.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(PCADESK_HOME=home, PCADESK_THEME="light")
        _application = QApplication([])
        camera = Camera()
        for story in (photo, faces, stack, cells):
            story(camera)
        camera.app.close()


if __name__ == "__main__":
    main()
