"""A seeded person saves, crashes, recovers, reopens and exports from two windows at once.

The model is simple. Each point, crop and pasted image is a piece of work. A piece that existed,
in a window or in a file, must go on existing until the person gives it up in answer to a question.
And no input ever changes. PCADESK_RANDOM_STEPS and PCADESK_RANDOM_SEED are as in test_random_user.
"""

import os
import random
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from PySide6.QtWidgets import QFileDialog, QMessageBox

from pcadesk.document.ellipses import PointSet
from pcadesk.document.fields import values_in
from pcadesk.document.images import ImagesState
from pcadesk.files.workspace import open_workspace
from pcadesk.model.settings import home
from tests.gui.user import click_point, crash, crop, find, paste_image, png_of, settle

STEPS = int(os.environ.get("PCADESK_RANDOM_STEPS", 120))
SEED = int(os.environ.get("PCADESK_RANDOM_SEED", 0))


def work_in(*values):
    points = {tuple(point) for each in values_in(values, PointSet) for point in each.points}
    states = [each for each in values_in(values, ImagesState) if each.source]
    crops = {(each.source.name, each.recipe.crop) for each in states if each.recipe.crop}
    return points | crops | {each.source.pasted for each in states if each.source.pasted}


def work_on_disk(*paths):
    return work_in(*(open_workspace(path) for path in paths if path.exists()))


class Person:
    def __init__(self, start, folder, monkeypatch):
        self.random, self.start = random.Random(SEED), start
        self.workspaces = [folder / "a.pcadesk", folder / "b.pcadesk"]
        self.inputs = {}
        for number in range(3):
            path = folder / f"{number}.png"
            Image.fromarray(np.random.default_rng(number).integers(0, 255, (9, 999), "u1")).save(
                path
            )
            self.inputs[path] = path.read_bytes()
        self.must_exist, self.given_up, self.counter = set(), set(), 0
        self.replaced = set()  # What files held when the person agreed to replace them.
        self.windows = [start(*list(self.inputs)[:1]) for _ in range(2)]
        monkeypatch.setattr(QMessageBox, "exec", lambda box: self.answer(box))
        monkeypatch.setattr(QFileDialog, "getSaveFileName", self.name_a_file)

    def answer(self, box):
        button, app = self.random.choice(box.buttons()), self.window.app
        match button.text().replace("&", ""):
            case "Don't Save":
                self.given_up |= work_in(app.document.workspace)
            case "Give It Up":
                self.given_up |= work_in(app.store.put_aside)
            case "Replace":
                self.replaced |= work_on_disk(*(p for p in self.workspaces if p.name in box.text()))
        button.click()
        return box.standardButton(button)

    def name_a_file(self, _, __, suggestion, *___):
        if Path(suggestion).suffix != ".pcadesk":
            return str(self.open_input() or self.workspaces[0].with_suffix(".png")), ""
        path = self.random.choice(self.workspaces)
        self.replaced |= work_on_disk(path)  # The dialog asks before it returns an existing name.
        return str(path), ""

    def open_input(self):
        source = self.window.app.document.workspace.images.source
        return source.paths[0] if source and source.paths else None

    def visit_a_window(self):
        """Do a few things in one window, without waiting for any of them to end."""
        index = self.random.randrange(2)
        self.window = self.windows[index]
        for _ in range(self.random.randint(1, 3)):
            self.counter += 1
            self.random.choices(*zip(*self.deeds().items(), strict=True))[0]()
            if not self.window.isVisible():
                self.window = self.windows[index] = self.start(*list(self.inputs)[:1])
            self.must_exist |= work_in(self.window.app.document.workspace)
        settle(self.window)

    def deeds(self):
        window, choice = self.window, self.random.choice
        return {
            lambda: click_point(window, *self.random.sample(range(50, 400), 2)): 3,
            self.crop: 3,
            self.paste: 1,
            lambda: self.open(choice(list(self.inputs))): 3,
            lambda: self.open(choice(self.workspaces)): 2,
            find(window, "actionSave").trigger: 4,
            find(window, choice(["actionSaveAs", "actionNew", "actionExportView"])).trigger: 2,
            self.take_an_offer: 3,
            lambda: crash(window): 0.5,
            window.close: 0.5,
        }

    def open(self, path):
        find(self.window, "tabs").setCurrentIndex(0)
        self.window.open_paths([path])

    def crop(self):
        images = self.window.app.document.workspace.images
        if images.source and not images.recipe.crop:
            crop(self.window, 2 + self.counter % 990)

    def paste(self):
        find(self.window, "tabs").setCurrentIndex(0)
        paste_image(self.window, png_of(Image.new("I;16", (999, 9), self.counter)))

    def take_an_offer(self):
        for notice in self.window.notice_bar.notices[:1]:
            for label in notice.offers.keys() & {"Restore", "Bring It Back"}:
                self.window.notice_bar.answer(notice, label)

    def check(self):
        held = [(each.app.document.workspace, each.app.store.put_aside) for each in self.windows]
        orphans = [file.path for each in self.windows for file in each.app.store.orphans]
        existing = work_in(*held) | work_on_disk(*self.workspaces, *orphans)
        assert self.must_exist - self.given_up - self.replaced <= existing
        assert all(path.read_bytes() == content for path, content in self.inputs.items())
        assert not list(home().glob("*.log"))
        self.must_exist = existing - self.replaced
        self.given_up = set()


@pytest.mark.timeout(300 + STEPS)
def test_no_work_is_lost_unless_it_was_given_up(start, tmp_path, monkeypatch):
    person = Person(start, tmp_path, monkeypatch)
    while person.counter < STEPS:
        person.visit_a_window()
        person.check()
    assert person.must_exist or person.replaced
