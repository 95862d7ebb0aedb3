"""Sends what is opened, dropped or pasted to where it belongs."""

import os
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QMimeData
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication, QMenu

from pcadesk.core.progress import Progress
from pcadesk.document.images import ImagesState
from pcadesk.document.source import Source
from pcadesk.files.images import looks_like_image, strip_private
from pcadesk.files.workspace import SUFFIX
from pcadesk.gui import dialogs
from pcadesk.gui.actions import ELLIPSE, IMAGES, menu_text
from pcadesk.gui.figures import png_bytes
from pcadesk.gui.tabbed_window import TabbedWindow
from pcadesk.gui.workspaces import WORKSPACE_FILES
from pcadesk.model.samples import SAMPLES
from pcadesk.model.settings import add_recent, clear_recent, recent_files
from pcadesk.model.store import describe
from pcadesk.model.worker import Policy

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".xy")


class FileOpener:
    def __init__(self, window: TabbedWindow, open_workspace: Callable[[Path], object]) -> None:
        self._window, self._open_workspace = window, open_workspace
        self._app, self._tabs, self._ellipse_tab = window.app, window.tabs, window.ellipse_tab
        self._jobs = window.app.worker.queue(Policy.REPLACE)
        window.commands.bind("Open", self._ask_for_files)
        window.commands.bind("OpenFolder", self._ask_for_folder)
        window.commands.bind("Paste", lambda: self.take(QApplication.clipboard().mimeData()))
        self._recent_menu = window.commands.menus["Recent"]
        self._recent_menu.aboutToShow.connect(self._fill_recent_menu)
        self._add_samples(window.commands.menus["Samples"])

    def open_paths(self, names: Iterable[str | Path]) -> None:
        paths = [Path(name).absolute() for name in names]
        if not paths:
            return
        self._app.notices.outdated.emit()
        if all(map(os.path.exists, paths)):
            add_recent(paths)
            dialogs.remember_folder(paths[0])
        if workspaces := [path for path in paths if path.suffix.lower() == SUFFIX]:
            self._open_workspace(workspaces[0])
            return
        tables = [path for path in paths if self._is_table(path, alone=len(paths) == 1)]
        if images := [path for path in paths if path not in tables]:
            self._open_images(Source(tuple(images)))
        # Among several images, a text file is their notes, not points to measure.
        for table in tables if len(images) < 2 else []:
            self._tabs.setCurrentIndex(ELLIPSE)
            self._ellipse_tab.open_table(table)

    @staticmethod
    def accepts(data: QMimeData) -> bool:
        return data.hasUrls() or data.hasImage() or data.hasText()

    def take(self, data: QMimeData | None) -> None:
        """Open what was dropped or pasted."""
        self._app.notices.outdated.emit()
        if data and (files := [url.toLocalFile() for url in data.urls() if url.isLocalFile()]):
            self.open_paths(files)
        # A spreadsheet offers its cells as a picture too, and a browser its picture's address.
        elif data and data.hasImage() and "\n" not in data.text().strip():
            self._paste_image(data)
        elif data and data.text().strip():
            self._tabs.setCurrentIndex(ELLIPSE)
            self._ellipse_tab.paste_table(data.text())
        else:
            self._app.notices.post("There is no image, file or table of points to paste.")

    def _ask_for_files(self) -> None:
        kinds = {
            "Images": dialogs.IMAGE_FILES["Images"],
            "Tables of points": TABLE_SUFFIXES,
            **WORKSPACE_FILES,
        }
        everything = [suffix for suffixes in kinds.values() for suffix in suffixes]
        types = {"All that PCA Desk opens": everything, **kinds, "All files": ()}
        self.open_paths(dialogs.ask_to_open(self._window, "Open", types))

    def _ask_for_folder(self) -> None:
        if folder := dialogs.ask_for_folder(self._window, "Open a Folder of Images"):
            self.open_paths([folder])

    def _fill_recent_menu(self) -> None:
        menu = self._recent_menu
        menu.clear()
        for images in reversed(self._app.store.put_aside):
            text = menu_text(f"{describe(images)} (put aside)")
            menu.addAction(text, partial(self._app.store.bring_back, images))
        menu.addSeparator()
        for paths in recent_files():
            more = f" and {len(paths) - 1:,} more" if len(paths) > 1 else ""
            action = menu.addAction(
                menu_text(paths[0].name + more), partial(self.open_paths, paths)
            )
            action.setStatusTip(str(paths[0]))
        menu.addSeparator()
        menu.addAction("Clear the List", clear_recent).setEnabled(bool(recent_files()))

    def _add_samples(self, menu: QMenu) -> None:
        def start(tab: int, load: Callable[[], object]) -> None:
            self._tabs.setCurrentIndex(tab)
            load()

        for text, state in SAMPLES.items():
            load = partial(self._app.images.source.open, state)
            menu.addAction(text, partial(start, IMAGES, load))
        menu.addSeparator()
        for text, add in self._ellipse_tab.samples().items():
            menu.addAction(text, partial(start, ELLIPSE, add))

    def _is_table(self, path: Path, *, alone: bool) -> bool:
        if path.suffix.lower() in TABLE_SUFFIXES:
            return not looks_like_image(path)
        in_ellipse_tab = self._tabs.currentIndex() == ELLIPSE
        return alone and in_ellipse_tab and path.is_file() and not looks_like_image(path)

    def _open_images(self, source: Source) -> None:
        if self._tabs.currentIndex() == ELLIPSE:
            self._ellipse_tab.open_images(source)
        else:
            self._tabs.setCurrentIndex(IMAGES)
            self._app.images.source.open(ImagesState(source))

    def _paste_image(self, data: QMimeData) -> None:
        png = bytes(data.data("image/png").data())
        image = QImage() if png else QImage(data.imageData())

        def work(_: Progress) -> Source:
            return Source(pasted=strip_private(png or png_bytes(image)))

        self._jobs.submit(work, self._open_images, "Pasting")
