import pytest
from PySide6.QtCore import QCoreApplication, QEvent
from PySide6.QtWidgets import QApplication, QFileDialog, QMessageBox

from pcadesk.gui import create_window
from tests.gui.user import Answers, settle


@pytest.fixture
def answers(monkeypatch):
    """Stands in for the person in modal dialogs. One that nobody prepared for fails the test."""
    answers = Answers()
    monkeypatch.setattr(QMessageBox, "exec", lambda box: answers.press(box))
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (answers.path(), ""))
    monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: (answers.paths(), ""))
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: answers.path())
    return answers


@pytest.fixture
def start(qtbot, answers):
    """Return a function that starts the program, and returns its window once that is at rest."""
    before, windows = set(QApplication.topLevelWidgets()), []

    def start(*paths, size=(1280, 720)):
        windows.append(window := create_window(paths))
        if size:
            window.resize(*size)
        window.show()
        qtbot.waitExposed(window)
        window.activateWindow()
        settle(window)
        return window

    yield start
    for window in windows:
        window.app.close()
        window.close()
        window.deleteLater()
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    assert not [each for each in set(QApplication.topLevelWidgets()) - before if each.isVisible()]


@pytest.fixture
def window(start):
    """The main window as a first start shows it, with the sample photo."""
    return start()
