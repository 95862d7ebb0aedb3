import pytest

from pcadesk.document.images import ImagesState
from pcadesk.files.resources import SAMPLES
from pcadesk.gui import main_window
from tests.gui.user import find, open_paths, settle, trigger
from tests.model.ellipse.conftest import document, model  # noqa: F401


@pytest.fixture
def window(start, monkeypatch):
    """The window without its first sample, which would only take time."""
    monkeypatch.setattr(main_window, "FIRST_SAMPLE", ImagesState())
    return start()


@pytest.fixture
def canvas(window):
    trigger(window, "actionShowEllipse")
    canvas = find(window, "ellipseCanvas")
    canvas.setFocus()
    settle(window)
    return canvas


@pytest.fixture
def cells(window, canvas):
    """The canvas, with the sample micrograph on it and the Draw tool chosen."""
    open_paths(window, SAMPLES / "cells.tif")
    trigger(window, "actionDraw")
    return canvas
