"""What a person does in the Images tab, and what its picture panel shows."""

import numpy as np
from PySide6.QtCore import QPointF

from pcadesk import read_images
from tests.gui.user import find, settle, trigger


def set_k(window, k):
    find(window, "kSpinBox").setValue(k)
    settle(window)


def exported(window, answers, path):
    answers.give(path)
    trigger(window, "actionExportRebuilt")
    return read_images(path).pixels


def captions(window):
    return [picture.caption for picture in find(window, "imagePanel").frame.scene.pictures]


def shown_values(window):
    """Return the values (h, w, c) of the result that is on the screen."""
    raster = find(window, "imagePanel").frame.scene.right.raster
    return raster.at(*map(np.arange, raster.size))


def screen_position(window, x, y):
    return find(window, "imagePanel").viewport.transform().map(QPointF(x, y)).toPoint()
