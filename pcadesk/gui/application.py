"""Starting and ending the program."""

import gc
import logging
import os
import platform
import signal
import sys
import threading
import traceback
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from logging.handlers import RotatingFileHandler
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QEvent, QObject, QTimer, qVersion
from PySide6.QtGui import QFileOpenEvent, QIcon
from PySide6.QtWidgets import QApplication

from pcadesk import __version__
from pcadesk.core.errors import InputError
from pcadesk.files.resources import RESOURCES
from pcadesk.gui.main_window import MainWindow
from pcadesk.gui.theme import Theme
from pcadesk.model.notices import Notices
from pcadesk.model.settings import home
from pcadesk.model.worker import MainThreadDispatcher


def create_window(paths: Sequence[Path] = ()) -> MainWindow:
    """Return the main window, not yet shown, with these files open or else the sample photo."""
    application = QApplication.instance()
    if not isinstance(application, QApplication):
        raise RuntimeError("create_window needs a running QApplication")
    if application.findChild(Theme) is None:
        Theme(application)
        _GarbageCollector(application)
        # The GUI thread gives up the GIL at many calls, and waits this long each time to regain it.
        sys.setswitchinterval(0.0005)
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
    _ExceptionHook(window.app.notices)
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


class _GarbageCollector(QObject):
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


class _ExceptionHook(QObject):
    """Logs an unexpected exception and makes it a notice, so that the work lives on."""

    def __init__(self, notices: Notices) -> None:
        super().__init__(notices)
        self._notices = notices
        self._dispatcher = MainThreadDispatcher.instance()
        sys.excepthook = self._on_exception

    def _on_exception(self, _: type, error: BaseException, __: TracebackType | None) -> None:
        # Later, since the exception may come from another thread, or from the middle of painting.
        self._dispatcher.post(self, partial(self._report, error))

    def _report(self, error: BaseException) -> None:
        if isinstance(error, InputError):
            self._notices.post(str(error))
            return
        details = (
            f"PCA Desk {__version__}, Python {platform.python_version()}, Qt {qVersion()}, "
            f"{platform.platform()}\n{''.join(traceback.format_exception(error))}"
        )
        _log(details)
        cause = "The memory ran out" if isinstance(error, MemoryError) else "Something went wrong"
        sentence = f"{cause}, and the last step may be incomplete. Your work is still here."
        offers = {"Copy Details": partial(QApplication.clipboard().setText, details)}
        self._notices.post(sentence, offers, lasting=True)


def _log(details: str) -> None:
    with suppress(OSError):
        home().mkdir(parents=True, exist_ok=True)
        log = RotatingFileHandler(
            home() / "pcadesk.log",
            maxBytes=10**6,
            backupCount=1,
            encoding="utf-8",
            errors="replace",
        )
        log.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
        log.emit(logging.makeLogRecord({"msg": details}))
        log.close()
