"""Starting and ending the program."""

import gc
import os
import signal
import sys
import threading
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtGui import QFileOpenEvent, QIcon
from PySide6.QtWidgets import QApplication

from pcadesk import __version__
from pcadesk.files.resources import RESOURCES
from pcadesk.gui.exception_hook import ExceptionHook
from pcadesk.gui.main_window import MainWindow
from pcadesk.gui.theme import Theme


def create_window(paths: Sequence[Path] = ()) -> MainWindow:
    """Return the main window, not yet shown, with these files open or else the sample photo."""
    application = QApplication.instance()
    if not isinstance(application, QApplication):
        raise RuntimeError("create_window needs a running QApplication")
    if application.findChild(Theme) is None:
        Theme(application)
        _Collector(application)
        application.setWindowIcon(QIcon(str(RESOURCES / "icons" / "pcadesk.png")))
    return MainWindow(paths)


def run(paths: Sequence[Path]) -> int:
    """Show the window until it is closed, and return the exit status."""
    gc.disable()  # Start-up makes many objects, and next to no garbage.
    # macOS reports each path on the command line as opened from Finder too, unless Qt knows it.
    application = QApplication(sys.argv)
    application.setApplicationName("PCA Desk")
    application.setApplicationVersion(__version__)
    application.setDesktopFileName("pcadesk")
    window = create_window(paths)
    ExceptionHook(window.app.notices)
    if sys.platform == "darwin":
        application.installEventFilter(_FinderListener(window))
    signal.signal(signal.SIGINT, lambda *_: QTimer.singleShot(0, window.close))
    window.show()
    gc.freeze()  # What start-up made stays, so later collections need not walk it.
    status = application.exec()
    if threading.active_count() > 1:
        # An abandoned job is still inside a library call. All is saved, so don't wait for it.
        os._exit(status)
    return status


class _Collector(QObject):
    """Collects garbage on the GUI thread: on a worker it could free Qt objects there, and crash."""

    def __init__(self, application: QApplication) -> None:
        super().__init__(application)
        gc.disable()
        self.startTimer(500)

    def timerEvent(self, event: QEvent) -> None:
        pairs = zip(gc.get_count(), gc.get_threshold(), strict=True)
        due = [generation for generation, (count, limit) in enumerate(pairs) if count > limit]
        if due:
            gc.collect(due[-1])


class _FinderListener(QObject):
    """macOS sends the files that are opened from Finder as events, not as arguments."""

    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window = window
        self._paths: list[str] = []

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QFileOpenEvent):
            return False
        self._paths.append(event.file())
        QTimer.singleShot(100, self._open)  # Files that are opened together make one set.
        return True

    def _open(self) -> None:
        paths, self._paths = self._paths, []
        self._window.open_paths(paths)
