"""The lessons. Their steps are data, in resources/lessons.

A lesson runs in a window of its own, which has every tool but no way to open or save. So it can
set each step up freely, and never touches the user's work.
"""

import tomllib
from dataclasses import dataclass, field, replace
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QLayout, QPushButton, QTabWidget, QWidget

from pcadesk.document.ellipses import PointSet
from pcadesk.document.fields import map_values
from pcadesk.document.workspace import Workspace
from pcadesk.files.resources import RESOURCES
from pcadesk.files.workspace.manifest import from_json
from pcadesk.gui.controls import column, label, panel, row
from pcadesk.gui.figures import disable_because
from pcadesk.gui.tabbed_window import TabbedWindow
from pcadesk.gui.theme import GAP
from pcadesk.model.app import AppModel


@dataclass(frozen=True)
class LessonStep:
    title: str
    text: str
    """Two sentences."""
    task: str
    """The one thing to do."""
    done_by: str = ""
    """The action that completes the task. Without one, any edit does."""
    workspace: Workspace = field(default_factory=Workspace)
    """Its points come from their generators."""
    with_generator: bool = False
    """Whether the generator's sliders are shown."""
    pages: tuple[str, ...] = ()
    """The titles of the tabs to bring up."""
    switched_on: tuple[str, ...] = ()
    """Actions to check."""

    def with_points(self, ellipse: PointSet) -> PointSet:
        points = ellipse.generator.points() if ellipse.generator else ellipse.points
        return replace(
            ellipse.with_points(points),
            generator=ellipse.generator if self.with_generator else None,
        )


@dataclass(frozen=True)
class Lesson:
    title: str
    steps: tuple[LessonStep, ...]

    @classmethod
    def read(cls, name: str) -> "Lesson":
        text = (RESOURCES / "lessons" / f"{name}.toml").read_text("utf-8")
        return from_json(cls, tomllib.loads(text), str.encode)


class LessonWindow(TabbedWindow):
    def __init__(self, lesson: Lesson) -> None:
        super().__init__(AppModel(keeps_work=False))
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(f"Lesson: {lesson.title} – PCA Desk")
        self.lesson, self.index = lesson, 0
        self._title, self._text = label(bold=True), label(wrap=True)
        self._task = label(bold=True, wrap=True)
        self._task.setForegroundRole(QPalette.ColorRole.Link)
        self._back, self._next = QPushButton("&Back"), QPushButton()
        leave = QPushButton("&Leave")
        self._back.clicked.connect(partial(self._step_by, -1))
        self._next.clicked.connect(partial(self._step_by, 1))
        leave.clicked.connect(self.close)
        self.add_banner(self._banner(row(self._back, self._next, leave)))
        for name in ("Open", "OpenFolder", "Recent", "New", "Save", "SaveAs", "Paste"):
            disable_because(self.commands[name], "Leave the lesson first.")
        self.commands.menus["Samples"].setEnabled(False)
        self.commands["Quit"].setText("&Leave the Lesson")
        self.app.document.edited.connect(partial(self._on_done, ""))
        for name in {step.done_by for step in lesson.steps} - {""}:
            self.commands.bind(name, partial(self._on_done, name))
        self._step_by(0)

    def _banner(self, buttons: QLayout) -> QWidget:
        words = column(self._title, self._text, self._task, gap=2)
        # The buttons are at the top, so that Next stays under the pointer from step to step.
        layout = row(words, column(buttons, None), margin=GAP, gap=2 * GAP)
        layout.setStretch(0, 1)
        banner = panel(layout)
        banner.setObjectName("lessonBanner")
        banner.setBackgroundRole(QPalette.ColorRole.Base)
        banner.setAutoFillBackground(True)
        return banner

    def _step_by(self, offset: int) -> None:
        steps = self.lesson.steps
        if self.index + offset == len(steps):
            self.close()
            return
        self.index += offset
        step = steps[self.index]
        self._title.setText(f"{self.index + 1} of {len(steps)}: {step.title}")
        self._text.setText(step.text)
        self._task.setText(f"Try it: {step.task}")
        self._back.setEnabled(self.index > 0)
        self._next.setText("Fi&nish" if step is steps[-1] else "&Next")
        self._next.setDefault(False)
        self.app.notices.outdated.emit()
        self.app.document.reset(map_values(step.workspace, PointSet, step.with_points))
        for tabs in self.findChildren(QTabWidget):
            for page in range(tabs.count()):
                if tabs.tabText(page).replace("&", "") in step.pages:
                    tabs.setCurrentIndex(page)
        for name in {name for each in steps for name in each.switched_on}:
            self.commands[name].setChecked(name in step.switched_on)

    def _on_done(self, action: str, *_: object) -> None:
        step = self.lesson.steps[self.index]
        if action == step.done_by:
            self._task.setText(f"✓ {step.task}")
            self._next.setDefault(True)
