"""A window with both tabs and their menus. The main window and a lesson's are of this kind."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QMainWindow, QTabWidget, QWidget

from pcadesk.core.arrays import Array
from pcadesk.document.image_set import subset
from pcadesk.document.workspace import Workspace
from pcadesk.gui.actions import ELLIPSE, IMAGES, Actions, ActionSpec, Key, menu_text
from pcadesk.gui.controls import column, panel
from pcadesk.gui.ellipse import EllipseTab
from pcadesk.gui.help import add_help_actions
from pcadesk.gui.images.tab import ImagesTab
from pcadesk.gui.notices import NoticeBar, StatusBar
from pcadesk.model.app import AppModel

_ZOOM_STEP = 1.5
# fmt: off
ACTIONS = (
    ActionSpec("Open", "open", "&Open…", "Open images, a table of points or a workspace", Key.Open,
               "folder-open"),
    ActionSpec("OpenFolder", "open", "Open &Folder…", "Open a folder of images", "Ctrl+Shift+O"),
    ActionSpec("Recent", "open", "Open &Recent", submenu=True),
    ActionSpec("New", "save", "&New Workspace", "Start again with nothing open", Key.New),
    ActionSpec("Save", "save", "&Save Workspace", "Save the images, points and choices", Key.Save,
               "save"),
    ActionSpec("SaveAs", "save", "Save Workspace &As…", "Save the workspace under a new name",
               "Ctrl+Shift+S"),
    ActionSpec("Figures", "figures", "Export F&igure", submenu=True),
    ActionSpec("Quit", "quit", "&Quit", "Close PCA Desk", "Ctrl+Q"),
    ActionSpec("Undo", "undo", "&Undo", "Take back the last change", Key.Undo),
    ActionSpec("Redo", "undo", "&Redo", "Make the change again", Key.Redo),
    ActionSpec("CopyPoints", "clipboard", "Copy Ellipse Poin&ts",
               "Copy the current ellipse's points", "Ctrl+Shift+C"),
    ActionSpec("FigureCopies", "paste", "Copy Fi&gure", submenu=True),
    ActionSpec("Paste", "paste", "&Paste", "Paste an image, files or a table of points", Key.Paste),
    ActionSpec("ShowImages", "", "Images Tab", "Go to the Images tab", "Ctrl+1"),
    ActionSpec("ShowEllipse", "", "Ellipse Tab", "Go to the Ellipse tab", "Ctrl+2"),
    ActionSpec("ZoomIn", "zoom", "Zoom I&n", "Look closer", Key.ZoomIn),
    ActionSpec("ZoomOut", "zoom", "Zoom &Out", "See more", Key.ZoomOut),
    ActionSpec("ZoomFit", "zoom", "Show &All", "Zoom until everything is in view", "Ctrl+0",
               "scan"),
)
# fmt: on


class TabbedWindow(QMainWindow):
    def __init__(self, app: AppModel) -> None:
        super().__init__()
        self.app = app
        app.setParent(self)
        self.commands = Actions(self)
        self.commands.add(ACTIONS)
        add_help_actions(self.commands, self)
        self.images_tab = ImagesTab(app.images, self.commands)
        self.ellipse_tab = EllipseTab(app.ellipses, self.commands)
        self.tabs = QTabWidget()
        self.tabs.setObjectName("tabs")
        self.tabs.setDocumentMode(True)
        self.tabs.addTab(self.images_tab, "Images")
        self.tabs.addTab(self.ellipse_tab, "Ellipse")
        self.notice_bar = NoticeBar(app.notices)
        self._column = column(self.notice_bar, self.tabs, gap=0)
        self._column.setStretchFactor(self.tabs, 1)
        self.setCentralWidget(panel(self._column))
        self.setStatusBar(StatusBar(app.worker, app.notices))

        history = app.document.history
        handlers: dict[str, Callable[[], object]] = {
            "Quit": self.close,
            "Undo": history.undo,
            "Redo": history.redo,
            "Measure": self._measure,
            "ShowImages": partial(self.tabs.setCurrentIndex, IMAGES),
            "ShowEllipse": partial(self.tabs.setCurrentIndex, ELLIPSE),
            "ZoomIn": lambda: self.current_tab.zoom_by(_ZOOM_STEP),
            "ZoomOut": lambda: self.current_tab.zoom_by(1 / _ZOOM_STEP),
            "ZoomFit": lambda: self.current_tab.zoom_fit(),
        }
        for name, handler in handlers.items():
            self.commands.bind(name, handler)
        self.commands.show_for(IMAGES)
        self.tabs.currentChanged.connect(self.commands.show_for)
        app.document.undone.connect(self._on_undo_or_redo)
        app.document.redone.connect(self._on_undo_or_redo)
        self.images_tab.cloud_sent.connect(self._on_cloud_sent)
        history.undoTextChanged.connect(self._on_history_changed)
        history.redoTextChanged.connect(self._on_history_changed)
        self._on_history_changed()

    @property
    def current_tab(self) -> ImagesTab | EllipseTab:
        return self.images_tab if self.tabs.currentIndex() == IMAGES else self.ellipse_tab

    def add_banner(self, banner: QWidget) -> None:
        self._column.insertWidget(0, banner)

    def confirm_closing(self) -> bool:
        return self.app.writes.wait()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange:
            self.commands.recolour_icons()

    def closeEvent(self, event: QCloseEvent) -> None:
        event.setAccepted(self.app.worker.closed or self.confirm_closing())
        if event.isAccepted():
            self.app.close()

    def _measure(self) -> None:
        if original := self.app.images.view.original:
            self.tabs.setCurrentIndex(ELLIPSE)
            self.ellipse_tab.use_image(subset(original.images, [original.position]))

    def _on_cloud_sent(self, name: str, points: Array) -> None:
        self.tabs.setCurrentIndex(ELLIPSE)
        self.app.ellipses.add_ellipse(name, points, spread="cloud")

    def _on_history_changed(self) -> None:
        history = self.app.document.history
        for name, step in (("Undo", history.undoText()), ("Redo", history.redoText())):
            self.commands[name].setText(f"&{name} {menu_text(step)}".strip())
            self.commands[name].setEnabled(bool(step))

    def _on_undo_or_redo(self, before: Workspace, after: Workspace) -> None:
        self.tabs.setCurrentIndex(IMAGES if before.images != after.images else ELLIPSE)
