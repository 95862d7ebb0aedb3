"""An unexpected exception goes to the log and becomes a notice. The work lives on."""

import logging
import platform
import sys
import traceback
from contextlib import suppress
from functools import partial
from logging.handlers import RotatingFileHandler
from types import TracebackType

from PySide6.QtCore import QObject, qVersion
from PySide6.QtWidgets import QApplication

from pcadesk import __version__
from pcadesk.core.errors import InputError
from pcadesk.model.notices import Notices
from pcadesk.model.settings import home
from pcadesk.model.worker import MainThreadDispatcher


class ExceptionHook(QObject):
    def __init__(self, notices: Notices) -> None:
        super().__init__(notices)
        self._notices = notices
        self._dispatcher = MainThreadDispatcher.instance()
        sys.excepthook = self._catch

    def _catch(self, _: type, error: BaseException, __: TracebackType | None) -> None:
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
