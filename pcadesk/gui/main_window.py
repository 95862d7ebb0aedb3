"""Assembles the window."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDragMoveEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QMainWindow, QTabWidget

from pcadesk.core.arrays import Array
from pcadesk.document.ellipses import EllipsesState
from pcadesk.document.image_set import subset
from pcadesk.document.images import ImagesState
from pcadesk.document.workspace import Workspace
from pcadesk.gui import dialogs
from pcadesk.gui.actions import ELLIPSE, IMAGES, Actions, ActionSpec, Key
from pcadesk.gui.controls import column, panel
from pcadesk.gui.ellipse import EllipseTab
from pcadesk.gui.file_opener import TABLE_SUFFIXES, FileOpener
from pcadesk.gui.help import show_about, show_help
from pcadesk.gui.images.tab import ImagesTab
from pcadesk.gui.notice_bar import NoticeBar
from pcadesk.gui.status import StatusBar
from pcadesk.gui.window_layout import restore_layout, save_layout
from pcadesk.gui.workspaces import WORKSPACE_FILES, WorkspaceCommands
from pcadesk.model.app import AppModel
from pcadesk.model.samples import FIRST_SAMPLE, SAMPLES
from pcadesk.model.settings import clear_recent, recent_files
from pcadesk.model.store import describe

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
    ActionSpec("CopyPoints", "clipboard", "Copy Poin&ts", "Copy the current ellipse's points",
               "Ctrl+Shift+C"),
    ActionSpec("FigureCopies", "paste", "Copy Figure", submenu=True),
    ActionSpec("Paste", "paste", "&Paste", "Paste an image, files or a table of points", Key.Paste),
    ActionSpec("ShowImages", "", "Images Tab", "Go to the Images tab", "Ctrl+1"),
    ActionSpec("ShowEllipse", "", "Ellipse Tab", "Go to the Ellipse tab", "Ctrl+2"),
    ActionSpec("ZoomIn", "zoom", "Zoom I&n", "Look closer", Key.ZoomIn),
    ActionSpec("ZoomOut", "zoom", "Zoom &Out", "See more", Key.ZoomOut),
    ActionSpec("ZoomFit", "zoom", "Show &All", "Zoom until everything is in view", "Ctrl+0",
               "scan"),
    ActionSpec("HelpImages", "help", "What &PCA Does to an Image", "The idea, in a screen or two",
               Key.HelpContents),
    ActionSpec("HelpNumbers", "help", "What the &Numbers Mean", "Variance kept, PSNR and the rest"),
    ActionSpec("HelpEllipses", "help", "Which &Ellipse Fit to Use", "What each fit assumes"),
    ActionSpec("About", "about", "&About PCA Desk", "The version, the licence and credits"),
)
# fmt: on


class MainWindow(QMainWindow):
    def __init__(self, paths: Sequence[Path] = ()) -> None:
        super().__init__()
        self.app = AppModel(Workspace(ImagesState() if paths else FIRST_SAMPLE), self)
        self.commands = Actions(self)
        self.commands.add(ACTIONS)
        self.images_tab = ImagesTab(self.app.images, self.commands)
        self.ellipse_tab = EllipseTab(self.app.ellipses, self.commands)
        self.tabs = QTabWidget()
        self.tabs.setObjectName("tabs")
        self.tabs.setDocumentMode(True)
        self.tabs.addTab(self.images_tab, "Images")
        self.tabs.addTab(self.ellipse_tab, "Ellipse")
        self.notice_bar = NoticeBar(self.app.notices)
        layout = column(self.notice_bar, self.tabs, gap=0)
        layout.setStretch(1, 1)
        self.setCentralWidget(panel(layout))
        self.setStatusBar(StatusBar(self.app.worker, self.app.notices))
        self._workspaces = WorkspaceCommands(self.app, self.commands, self)
        self._opener = FileOpener(self.app, self.tabs, self.ellipse_tab, self._workspaces.open)
        self.setAcceptDrops(True)
        restore_layout(self)

        self._bind_actions()
        self._add_samples()
        self.commands.show_for(IMAGES)
        self.tabs.currentChanged.connect(self.commands.show_for)
        self.app.document.undone.connect(self._show_what_changed)
        self.app.document.redone.connect(self._show_what_changed)
        self.app.store.changed.connect(self._update_title)
        self.tabs.currentChanged.connect(self._update_title)
        self._update_title()
        self.app.document.replaced.connect(self._show_what_is_there)
        self.images_tab.cloud_sent.connect(self._show_cloud)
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

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange:
            self.commands.recolour_icons()

    def closeEvent(self, event: QCloseEvent) -> None:
        event.setAccepted(self.app.worker.closed or self._workspaces.confirm_closing())
        if event.isAccepted():
            save_layout(self)
            self.app.close()

    def _bind_actions(self) -> None:
        history = self.app.document.history
        handlers: dict[str, Callable[[], object]] = {
            "Open": self._ask_for_files,
            "OpenFolder": self._ask_for_folder,
            "Quit": self.close,
            "Undo": history.undo,
            "Redo": history.redo,
            "Paste": lambda: self._opener.take(QApplication.clipboard().mimeData()),
            "Measure": self._measure,
            "ShowImages": partial(self.tabs.setCurrentIndex, IMAGES),
            "ShowEllipse": partial(self.tabs.setCurrentIndex, ELLIPSE),
            "ZoomIn": lambda: self._tab_in_view().zoom_by(_ZOOM_STEP),
            "ZoomOut": lambda: self._tab_in_view().zoom_by(1 / _ZOOM_STEP),
            "ZoomFit": lambda: self._tab_in_view().zoom_fit(),
            "HelpImages": partial(show_help, self, "images"),
            "HelpNumbers": partial(show_help, self, "numbers"),
            "HelpEllipses": partial(show_help, self, "ellipses"),
            "About": partial(show_about, self),
        }
        for name, handler in handlers.items():
            self.commands.bind(name, handler)
        self.commands.menus["Recent"].aboutToShow.connect(self._fill_recent_menu)
        history.undoTextChanged.connect(self._show_history)
        history.redoTextChanged.connect(self._show_history)
        self._show_history()

    def _fill_recent_menu(self) -> None:
        menu = self.commands.menus["Recent"]
        menu.clear()
        for images in reversed(self.app.store.put_aside):
            text = _menu_text(f"{describe(images)} (put aside)")
            menu.addAction(text, partial(self.app.store.bring_back, images))
        menu.addSeparator()
        for paths in recent_files():
            more = f" and {len(paths) - 1:,} more" if len(paths) > 1 else ""
            action = menu.addAction(
                _menu_text(paths[0].name + more), partial(self.open_paths, paths)
            )
            action.setStatusTip(str(paths[0]))
        menu.addSeparator()
        menu.addAction("Clear the List", clear_recent).setEnabled(bool(recent_files()))

    def _update_title(self) -> None:
        store = self.app.store
        name = store.path.name if store.path else self._tab_in_view().subject
        self.setWindowFilePath(name)
        self.setWindowTitle(f"{name.replace('[*]', '[*][*]') or 'Untitled'}[*] – PCA Desk")
        self.setWindowModified(store.unsaved or bool(store.put_aside))

    def _add_samples(self) -> None:
        menu = self.commands.menus["Samples"]
        for text, study in SAMPLES.items():
            menu.addAction(
                text,
                partial(self._open_sample, IMAGES, partial(self.app.images.source.open, study)),
            )
        menu.addSeparator()
        for text, start in self.ellipse_tab.samples().items():
            menu.addAction(text, partial(self._open_sample, ELLIPSE, start))

    def _open_sample(self, tab: int, start: Callable[[], object]) -> None:
        self.tabs.setCurrentIndex(tab)
        start()

    def _tab_in_view(self) -> ImagesTab | EllipseTab:
        return self.images_tab if self.tabs.currentIndex() == IMAGES else self.ellipse_tab

    def _ask_for_files(self) -> None:
        kinds = {
            "Images": dialogs.IMAGE_FILES["Images"],
            "Tables of points": TABLE_SUFFIXES,
            **WORKSPACE_FILES,
        }
        everything = [suffix for suffixes in kinds.values() for suffix in suffixes]
        types = {"All that PCA Desk opens": everything, **kinds, "All files": ()}
        self.open_paths(dialogs.ask_to_open(self, "Open", types))

    def _ask_for_folder(self) -> None:
        if folder := dialogs.ask_for_folder(self, "Open a Folder of Images"):
            self.open_paths([folder])

    def _measure(self) -> None:
        if original := self.app.images.view.original:
            self.tabs.setCurrentIndex(ELLIPSE)
            self.ellipse_tab.use_image(subset(original.images, [original.position]))

    def _show_cloud(self, name: str, points: Array) -> None:
        self.tabs.setCurrentIndex(ELLIPSE)
        self.app.ellipses.add_ellipse(name, points, spread="cloud")

    def _show_history(self) -> None:
        history = self.app.document.history
        for name, step in (("Undo", history.undoText()), ("Redo", history.redoText())):
            self.commands[name].setText(f"&{name} {step.replace('&', '&&')}".strip())
            self.commands[name].setEnabled(bool(step))

    def _show_what_changed(self, before: Workspace, after: Workspace) -> None:
        self.tabs.setCurrentIndex(IMAGES if before.images != after.images else ELLIPSE)

    def _show_what_is_there(self) -> None:
        """Open a workspace on the tab that has its work."""
        workspace = self.app.document.workspace
        measured = workspace.ellipses.work != EllipsesState().work
        studied = workspace.images.source not in (None, FIRST_SAMPLE.source)
        on_canvas = measured and (workspace.ellipses.photos or not studied)
        self.tabs.setCurrentIndex(ELLIPSE if on_canvas else IMAGES)


def _menu_text(text: str) -> str:
    """Keep a user's text from being read as a mnemonic or a shortcut."""
    return text.replace("&", "&&").replace("\t", " ")
