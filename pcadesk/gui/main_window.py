"""The window that holds the user's work: both tabs, with opening, saving and the lessons' start."""

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QByteArray, QSize, Qt
from PySide6.QtGui import QDragEnterEvent, QDragMoveEvent, QDropEvent
from PySide6.QtWidgets import QPushButton, QSplitter, QWidget
from shiboken6 import isValid

from pcadesk.document.ellipses import EllipsesState
from pcadesk.document.images import ImagesState
from pcadesk.document.workspace import Workspace
from pcadesk.gui.actions import ELLIPSE, IMAGES, ActionSpec
from pcadesk.gui.controls import described, dismiss_button, label, panel, row
from pcadesk.gui.file_opener import FileOpener
from pcadesk.gui.tabbed_window import TabbedWindow
from pcadesk.gui.workspaces import WorkspaceCommands
from pcadesk.model.app import AppModel
from pcadesk.model.samples import FIRST_SAMPLE
from pcadesk.model.settings import settings

LESSONS = {"compression": "&Compression", "ellipses": "E&llipses"}
"""The names of the files in resources/lessons, and their titles in the menu."""

_FIRST_SIZE, _FRAME = QSize(1280, 820), QSize(4, 32)


class MainWindow(TabbedWindow):
    def __init__(self, paths: Sequence[Path] = ()) -> None:
        super().__init__(AppModel(Workspace(ImagesState() if paths else FIRST_SAMPLE)))
        self.lesson_window: TabbedWindow | None = None
        self._workspaces = WorkspaceCommands(self.app, self.commands, self)
        self._opener = FileOpener(self, self._workspaces.open)
        self._add_lessons()
        for child in self.findChildren(QWidget):
            child.setAcceptDrops(False)  # A text field would take a drop as a move.
        self.setAcceptDrops(True)
        self._restore_layout()
        self.app.store.changed.connect(self._update_title)
        self.app.ellipses.changed.connect(self._update_title)
        self.tabs.currentChanged.connect(self._update_title)
        self.app.document.replaced.connect(self._on_workspace_replaced)
        self._update_title()
        self.open_paths(paths)

    def open_paths(self, paths: Iterable[str | Path]) -> None:
        """Do what dropping these files on the window does."""
        self._opener.open_paths(paths)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        self.dragMoveEvent(event)

    def dragMoveEvent(self, event: QDragMoveEvent) -> None:
        self._accept_as_copy(event)

    def dropEvent(self, event: QDropEvent) -> None:
        if self._accept_as_copy(event):
            self._opener.take(event.mimeData())

    def _accept_as_copy(self, event: QDropEvent) -> bool:
        """After a drop that was accepted as a move, its source would delete its own copy."""
        can_copy = bool(event.possibleActions() & Qt.DropAction.CopyAction)
        event.setDropAction(Qt.DropAction.CopyAction)
        event.setAccepted(can_copy and self._opener.accepts(event.mimeData()))
        return event.isAccepted()

    def confirm_closing(self) -> bool:
        if not (self._workspaces.confirm_closing() and self._close_lesson()):
            return False
        self._save_layout()
        return True

    def _update_title(self) -> None:
        store = self.app.store
        name = store.path.name if store.path else self.current_tab.subject
        self.setWindowFilePath(name)
        self.setWindowTitle(f"{name.replace('[*]', '[*][*]') or 'Untitled'}[*] – PCA Desk")
        # Even without a change this talks to the window system, and a drag comes here each frame.
        if (modified := store.unsaved or bool(store.put_aside)) != self.isWindowModified():
            self.setWindowModified(modified)

    def _on_workspace_replaced(self) -> None:
        """Open a workspace on the tab that has its work. An empty one stays on the tab in view."""
        workspace = self.app.document.workspace
        measured = workspace.ellipses.work != EllipsesState().work
        has_images = workspace.images.source not in (None, FIRST_SAMPLE.source)
        on_canvas = measured and (workspace.ellipses.photos or not has_images)
        if workspace != Workspace():
            self.tabs.setCurrentIndex(ELLIPSE if on_canvas else IMAGES)

    def _add_lessons(self) -> None:
        """List the lessons under Help, and offer them beside the tabs on a first start."""
        offer = row(label("New here? Take a short lesson:", faint=True), gap=4)
        for name, text in LESSONS.items():
            tip = "A few short steps, in a window of their own"
            self.commands.add([ActionSpec(f"Lesson_{name}", "lessons", f"Lesson: {text}", tip)])
            button = described(QPushButton(text.replace("&", "")), f"Lesson: {name}", tip)
            button.setFixedHeight(self.tabs.tabBar().sizeHint().height() - 3)
            button.clicked.connect(self.commands[f"Lesson_{name}"].trigger)
            self.commands.bind(f"Lesson_{name}", partial(self._start_lesson, name))
            offer.addWidget(button)
        dismiss = dismiss_button("No, thanks. The lessons stay under Help")
        dismiss.clicked.connect(self._dismiss_lessons)
        offer.addWidget(dismiss)
        self._lesson_offer = panel(offer)
        self.tabs.setCornerWidget(self._lesson_offer)
        self._lesson_offer.setHidden(settings().contains("lessons-dismissed"))

    def _dismiss_lessons(self) -> None:
        settings().setValue("lessons-dismissed", True)
        self._lesson_offer.hide()

    def _start_lesson(self, name: str) -> None:
        from pcadesk.gui.lessons import Lesson, LessonWindow

        if self._close_lesson():
            settings().setValue("lessons-dismissed", True)  # The other is on offer until quitting.
            self.lesson_window = LessonWindow(Lesson.read(name))
            self.lesson_window.restoreGeometry(self.saveGeometry())
            self.lesson_window.show()

    def _close_lesson(self) -> bool:
        return (
            not (self.lesson_window and isValid(self.lesson_window)) or self.lesson_window.close()
        )

    def _save_layout(self) -> None:
        stored = settings()
        stored.setValue("layout/window", self.saveGeometry())
        for key, splitter in self._splitters().items():
            stored.setValue(key, splitter.saveState())

    def _restore_layout(self) -> None:
        stored = settings()
        self.resize((self.screen().availableSize() - _FRAME).boundedTo(_FIRST_SIZE))
        if isinstance(geometry := stored.value("layout/window"), QByteArray):
            self.restoreGeometry(geometry)
        for key, splitter in self._splitters().items():
            if isinstance(state := stored.value(key), QByteArray):
                splitter.restoreState(state)

    def _splitters(self) -> dict[str, QSplitter]:
        named = (splitter for splitter in self.findChildren(QSplitter) if splitter.objectName())
        return {f"layout/{splitter.objectName()}": splitter for splitter in named}
