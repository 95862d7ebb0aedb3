"""Recovery files: copies of unsaved work that outlive a crash.

Each running window has its own file, and holds a lock on it. One without a lock is an orphan.
"""

import uuid
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from PySide6.QtCore import QLockFile

from pcadesk.files.workspace import SUFFIX
from pcadesk.model.settings import home


class RecoveryFile:
    def __init__(self, path: Path | None = None) -> None:
        self.path = path or home() / "recovery" / f"{uuid.uuid4().hex}{SUFFIX}"
        self._lock = QLockFile(str(self.path.with_suffix(".lock")))
        self._lock.setStaleLockTime(0)  # A lock is stale when its process is gone, never by age.

    @classmethod
    def orphans(cls) -> list["RecoveryFile"]:
        """Lock and return the files that ended programs left behind."""
        found = map(cls, sorted((home() / "recovery").glob(f"*{SUFFIX}")))
        return [file for file in found if file.lock() and file.path.exists()]

    @property
    def time(self) -> datetime:
        return datetime.fromtimestamp(self.path.stat().st_mtime)

    def lock(self) -> bool:
        """Lock the file, unless a running program has, and return whether it is ours."""
        with suppress(OSError):
            self.path.parent.mkdir(0o700, parents=True, exist_ok=True)
            is_ours = self._lock.isLocked() or self._lock.tryLock(0)
            if not is_ours and Path(self._lock.fileName()).stat().st_size == 0:
                self._lock.removeStaleLockFile()  # A power cut leaves an empty lock.
                self._lock.tryLock(0)
        return self._lock.isLocked()

    def unlock(self) -> None:
        self._lock.unlock()

    def discard(self) -> None:
        with suppress(OSError):
            self.path.unlink()
        self.unlock()
