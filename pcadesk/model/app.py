"""All the state of one window."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject

from pcadesk.document.workspace import Workspace
from pcadesk.files.images import check_unchanged
from pcadesk.model.document import Document
from pcadesk.model.ellipse import EllipsesModel
from pcadesk.model.images.model import ImagesModel
from pcadesk.model.notices import Notices
from pcadesk.model.store import WorkspaceStore
from pcadesk.model.worker import Worker
from pcadesk.model.writes import WriteQueue


class AppModel(QObject):
    def __init__(self, workspace: Workspace | None = None, *, keeps_work: bool = True) -> None:
        """A lesson's window does not keep work: it makes no recovery copy, and offers none."""
        super().__init__()
        self.notices = Notices(self)
        self.worker = Worker(self.notices, self, self._pixel_check)
        self.writes = WriteQueue(self.worker, self._input_files)
        self.document = Document(workspace or Workspace(), self)
        self.images = ImagesModel(self.document, self.worker, self.writes)
        self.ellipses = EllipsesModel(self.document, self.worker, self.writes)
        self.store = WorkspaceStore(self.document, self.worker, self.writes, keeps_work)

    @property
    def at_rest(self) -> bool:
        """Whether every result is in."""
        return not self.worker.busy

    def close(self) -> None:
        self.worker.close()
        self.store.close()

    def _pixel_check(self) -> Callable[[], None]:
        images = self.images.source.images
        return partial(check_unchanged, images) if images else lambda: None

    def _input_files(self) -> list[Path]:
        put_aside = [
            path for each in self.store.put_aside if each.source for path in each.source.paths
        ]
        return [*self.images.input_files, *self.ellipses.input_files, *put_aside]
