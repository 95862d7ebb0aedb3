"""What the models of both tabs have in common."""

from collections.abc import Iterable
from pathlib import Path

from PySide6.QtCore import QObject

from pcadesk.model.document import Document
from pcadesk.model.worker import Worker
from pcadesk.model.writes import WriteQueue


class TabModel(QObject):
    """Edits one part of the workspace, and keeps the results that follow from it current.

    Each panel of a tab gets this model, and no other.
    """

    def __init__(self, document: Document, worker: Worker, writes: WriteQueue) -> None:
        super().__init__(document)
        self.document, self.worker, self.writes = document, worker, writes
        self.notices = worker.notices

    @property
    def input_files(self) -> Iterable[Path]:
        """The files that this tab has open. No output of either tab may replace one."""
        return ()
