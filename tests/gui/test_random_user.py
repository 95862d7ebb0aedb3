"""A seeded person who does anything at any moment, also while jobs run.

PCADESK_RANDOM_STEPS=5000 makes a long run of it, and PCADESK_RANDOM_SEED picks another person.
"""

import os
import random
import time

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QCoreApplication, QPoint, Qt
from PySide6.QtGui import QAction
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractScrollArea,
    QAbstractSlider,
    QComboBox,
    QDialog,
    QFileDialog,
    QInputDialog,
    QMessageBox,
    QToolButton,
)

from pcadesk.document.images import analyse
from pcadesk.files.resources import SAMPLES
from pcadesk.files.sources import read_source
from pcadesk.files.workspace import open_workspace, save_workspace
from pcadesk.gui.images.panel import ImagePanel
from pcadesk.gui.images.scene import FrameRequest, render
from tests.gui.user import LEFT, drag, find, settle

STEPS = int(os.environ.get("PCADESK_RANDOM_STEPS", 300))
SEED = int(os.environ.get("PCADESK_RANDOM_SEED", 0))
KEYS = [Qt.Key.Key_Left, Qt.Key.Key_Right, Qt.Key.Key_Down, Qt.Key.Key_Delete, Qt.Key.Key_Escape]


class Person:
    def __init__(self, start, folder, monkeypatch):
        self.random, self.start, self.folder = random.Random(SEED), start, folder
        self.files = [*sorted(SAMPLES.glob("*.[ptc][nis][gfv]")), *awkward_files(folder)]
        monkeypatch.setattr(QMessageBox, "exec", lambda box: self.answer(box))
        monkeypatch.setattr(QDialog, "exec", lambda _: 0)
        monkeypatch.setattr(QInputDialog, "getDouble", lambda *_: (self.random.random() * 99, True))
        monkeypatch.setattr(QFileDialog, "getSaveFileName", self.name_a_file)
        monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: ([str(self.file())], ""))
        monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(folder / "set"))
        self.begin()

    def begin(self):
        self.window = self.start()
        self.note_the_start()
        self.window.app.document.replaced.connect(self.note_the_start)

    def note_the_start(self):
        self.at_the_start = self.window.app.document.workspace

    def answer(self, box):
        button = self.random.choice(box.buttons())
        button.click()
        return box.standardButton(button)

    def name_a_file(self, *_):
        return str(self.folder / f"saved {self.random.randrange(2)}"), ""

    def file(self):
        return self.random.choice(self.files + sorted(self.folder.glob("*.pca*")))

    def some(self, kind):
        """Return a control that is within reach: a modal dialog's, if one is open."""
        dialogs = [d for d in self.window.findChildren(QDialog) if d.isVisible() and d.isModal()]
        controls = (dialogs[0] if dialogs else self.window).findChildren(kind)
        usable = [each for each in controls if each.isVisible() and each.isEnabled()]
        return self.random.choice(usable) if usable else None

    def point_in(self, widget):
        return QPoint(*(self.random.randrange(max(side, 1)) for side in widget.size().toTuple()))

    def act(self):
        deeds = {
            self.open: 2,
            self.use_the_menus: 6,
            self.undo: 2,
            self.press_a_button: 3,
            self.use_the_mouse: 8,
            self.choose: 1,
            self.press_a_key: 1,
            self.look: 0.5,
            self.cancel: 0.5,
            self.pause: 3,
        }
        self.random.choices(list(deeds), list(deeds.values()))[0]()
        QCoreApplication.processEvents()
        if self.window.isVisible():
            self.check_that_nothing_is_stale()
        else:
            self.begin()

    def open(self):
        self.window.open_paths([self.file()])

    def use_the_menus(self):
        if (dialog := self.some(QDialog)) is not None:
            dialog.reject()
        elif (button := self.some(QAbstractButton)) and button.window() is self.window:
            actions = [a for a in self.window.findChildren(QAction) if a.associatedObjects()]
            usable = [a for a in actions if a.isEnabled() and a.isVisible() and not a.menu()]
            self.random.choice([a for a in usable if "Lesson" not in a.objectName()]).trigger()

    def undo(self):
        find(self.window, self.random.choice(["actionUndo", "actionUndo", "actionRedo"])).trigger()

    def press_a_button(self):
        button = self.some(QAbstractButton)
        pops_up = getattr(button, "menu", lambda: None)()
        if button and not (
            pops_up or "menubar" in button.objectName() or "Lesson" in button.accessibleName()
        ):
            button.click()

    def use_the_mouse(self):
        kinds = [QAbstractScrollArea, QAbstractScrollArea, QAbstractSlider, ImagePanel]
        if widget := self.some(self.random.choice(kinds)):
            widget = widget.viewport() if isinstance(widget, QAbstractScrollArea) else widget
            if self.random.random() < 0.5:
                QTest.mouseClick(widget, LEFT, pos=self.point_in(widget))
            else:
                drag(widget, *(self.point_in(widget) for _ in range(3)))

    def choose(self):
        if (box := self.some(QComboBox)) and box.count():
            QTest.keyClick(box, self.random.choice([Qt.Key.Key_Up, Qt.Key.Key_Down]))

    def press_a_key(self):
        if widget := self.some(self.random.choice([QAbstractScrollArea, QToolButton])):
            QTest.keyClick(widget, self.random.choice(KEYS))

    def cancel(self):
        find(self.window, "cancelButton").click()

    def pause(self):
        time.sleep(self.random.random() * 0.03)

    def check_that_nothing_is_stale(self):
        model, state = self.window.app.images, self.window.app.document.workspace.images
        frame = find(self.window, "imagePanel").frame
        assert model.source.source == state.source
        assert model.pca.recipe == state.recipe
        if frame and frame.scene.original and not state.projected:
            assert frame.scene.original.images is model.pca.images

    def look(self):
        """At rest, the picture is that of the workspace, and the workspace can be kept."""
        app, panel = self.window.app, find(self.window, "imagePanel")
        app.images.compressor.end()  # Its curves take long.
        find(self.window, "actionPlay").setChecked(False)
        settle(self.window)
        state = app.document.workspace.images
        if analysis := app.images.pca.analysis:
            afresh = analyse(read_source(state.source), state.recipe, 1)
            assert analysis.pca.eigenvalues[:1] == pytest.approx(afresh.pca.eigenvalues, rel=1e-4)
            assert find(self.window, "kSpinBox").value() == app.images.pca.k
            expected = render(FrameRequest(panel.scene, panel.viewport.patch)).right
            assert (expected and expected.image) == (panel.frame.right and panel.frame.right.image)
        save_workspace(app.document.workspace, self.folder / "check")
        assert open_workspace(self.folder / "check")[0] == app.document.workspace


def awkward_files(folder):
    noise = np.random.default_rng(0)
    (folder / "set").mkdir()
    for number in range(4):
        pixels = noise.integers(0, 256, (20, 30 + number // 3, 4), np.uint8)
        Image.fromarray(pixels).save(folder / "set" / f"{number}.png")
    np.save(folder / "gaps.npy", np.where(noise.random((6, 9, 9)) < 0.02, np.nan, noise.random(9)))
    np.save(folder / "cube.npy", noise.poisson(3, (1, 12, 14, 9)).astype(np.uint16))
    np.save(folder / "dot.npy", np.zeros((1, 1), np.uint8))
    np.save(folder / "large.npy", noise.integers(0, 256, (900, 1200), np.uint8))
    (folder / "cut.png").write_bytes((SAMPLES / "camera.png").read_bytes()[:999])
    return [*sorted(folder.iterdir()), folder / "set" / "0.png", folder / "absent.png"]


@pytest.mark.timeout(300 + STEPS)
def test_a_random_user_meets_no_crash_and_can_undo_everything(start, tmp_path, monkeypatch):
    person = Person(start, tmp_path, monkeypatch)
    for _ in range(STEPS):
        person.act()
    person.look()
    undo = find(person.window, "actionUndo")
    while undo.isEnabled():
        undo.trigger()
    person.look()
    assert person.window.app.document.workspace == person.at_the_start
