"""The one owner of saving: what is unsaved, which file it goes to, and its recovery copy."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from pcadesk.core.errors import InputError
from pcadesk.core.progress import Progress
from pcadesk.document.images import ImagesState
from pcadesk.document.workspace import Workspace
from pcadesk.files.atomic import file_version
from pcadesk.files.workspace import open_workspace, save_workspace
from pcadesk.model.document import Document
from pcadesk.model.recovery import RecoveryFile
from pcadesk.model.worker import Policy, Worker
from pcadesk.model.writes import WriteQueue

_RECOVERY_DELAY, _RECOVERY_RETRY = 500, 60_000
"""Milliseconds from a change to its recovery copy, and from a failure to the next try."""

_Contents = tuple[Workspace, tuple[ImagesState, ...]]


class ChangedOnDisk(InputError):
    """Another window or program has written the workspace's file since this one did."""


@dataclass(eq=False)
class _File:
    """The file that a workspace was opened from or saved to."""

    path: Path
    images: ImagesState
    """What the Images tab's part of the file is, or will be once the queued saves have ended."""
    version: object
    """As this window last read or wrote it. After opening, only the write queue touches this."""
    written: bool = False
    """Whether this window has saved to it."""


class WorkspaceStore(QObject):
    changed = Signal()
    """The path, or what is unsaved, may have changed."""
    conflicted = Signal(object)
    """A save to this path was held back, because something else has written the file."""

    def __init__(
        self, document: Document, worker: Worker, writes: WriteQueue, recovers: bool
    ) -> None:
        super().__init__(document)
        self._document, self._writes, self._notices = document, writes, worker.notices
        self._opening = worker.queue(Policy.REPLACE)
        self._file: _File | None = None
        self._saved = document.workspace
        self._brought_back: list[ImagesState] = []
        self.put_aside: tuple[ImagesState, ...] = ()
        """Unsaved work that other images have displaced. It stays until the user gives it up."""
        self.orphans = RecoveryFile.orphans() if recovers else []
        """What ended programs left unsaved."""
        self._recovery = RecoveryFile()
        self._in_recovery: _Contents | None = None
        # A queue of its own, so that a long export never holds up the copy.
        self._copying = worker.queue(Policy.SERIAL)
        self._timer = QTimer(self, singleShot=True)
        if recovers:
            self._timer.timeout.connect(self._update_recovery)
        document.changed.connect(self._on_changed)
        document.edited.connect(self._on_edited)
        document.redone.connect(self._on_edited)
        document.undone.connect(self._on_undone)

    @property
    def unsaved(self) -> bool:
        """Whether the workspace has work that its file lacks. `put_aside` is not part of it."""
        workspace, saved = self._document.workspace, self._saved
        if _displaces(saved.images, workspace.images):  # The file keeps its work on the old ones.
            saved = replace(saved, images=ImagesState())
        return workspace.work != saved.work

    @property
    def path(self) -> Path | None:
        """Where Save writes. None if there is no file, or if saving would erase work from it."""
        file = self._file
        return (
            None
            if not file or _displaces(file.images, self._document.workspace.images)
            else file.path
        )

    def check_file(self) -> None:
        """Count the work as unsaved again if what this window saved was replaced or deleted."""
        file = self._file
        if file and file.written and file_version(file.path) != file.version:
            self._saved = Workspace()
            self._on_changed()

    def save(self, path: Path, *, overwrite: bool = False) -> None:
        """Queue a save. Unless told to `overwrite`, it replaces only what this window has seen."""
        workspace, previous = self._document.workspace, self._file
        file = (
            previous if previous and previous.path == path else _File(path, workspace.images, None)
        )
        checked = file is previous and not overwrite
        file.images, self._file = workspace.images, file

        def write(_: Progress) -> None:
            if checked and file_version(path) not in (file.version, None):
                raise ChangedOnDisk(f"{path.name} has changed on the disk, so it was not saved.")
            save_workspace(workspace, path)
            file.version = file_version(path)

        def done() -> None:
            self._saved, file.written = workspace, True
            self._forget_put_aside(workspace.images)
            self._on_changed()

        def failed(error: BaseException) -> None:
            if self._file is file:
                self._file = previous
                file.images = self._saved.images
            self._on_changed()
            if isinstance(error, ChangedOnDisk):
                self.conflicted.emit(path)

        self._writes.submit(path, write, done, failed, reads_pixels=False)

    def open(self, path: Path, confirm: Callable[[], bool]) -> None:
        """Read a workspace, and then put it in this one's place if `confirm` says so."""

        def work(progress: Progress) -> tuple[object, _Contents]:
            return file_version(path), open_workspace(path, progress)

        def done(result: tuple[object, _Contents]) -> None:
            version, contents = result
            if not confirm():
                return
            if file_version(path) == version:
                self._replace(contents, _File(path, contents[0].images, version))
            else:  # Answering the question has saved this very file.
                self.open(path, confirm)

        self._writes.wait()  # It may be the file that is being saved.
        self._opening.submit(work, done, f"Opening {path.name}")

    def restore(self, orphan: RecoveryFile, confirm: Callable[[], bool]) -> None:
        """Open what a crash left behind. It stays unsaved, and keeps its recovery file."""

        def done(contents: _Contents) -> None:
            if confirm():
                self._replace(contents, None)
                self._copying.wait()
                self._recovery.discard()
                self.orphans.remove(orphan)
                self._recovery, self._in_recovery = orphan, contents

        self._opening.submit(partial(open_workspace, orphan.path), done, "Restoring")

    def new(self) -> None:
        self._opening.cancel()
        self._replace((Workspace(), ()), None)

    def bring_back(self, images: ImagesState) -> None:
        self._document.edit("Bring Back", replace(self._document.workspace, images=images))

    def close(self) -> None:
        """End in order: the work is saved, or was given up. Orphans wait for the next start."""
        self._timer.stop()
        self._recovery.discard()
        for orphan in self.orphans:
            orphan.unlock()

    def _replace(self, contents: _Contents, file: _File | None) -> None:
        self._writes.wait()  # A save that ended later would pass for a save of the new workspace.
        self._notices.outdated.emit()
        workspace, self.put_aside = contents
        self._file, self._saved, self._brought_back = file, workspace if file else Workspace(), []
        self._document.reset(workspace)

    def _on_edited(self, before: Workspace, after: Workspace) -> None:
        old, new = before.images, after.images
        if old is new:
            return
        self._forget_put_aside(new)
        saved = self._file.images if self._file else ImagesState()
        if _displaces(saved, old) and not _displaces(saved, new) and new.work != saved.work:
            # The file's images are back, but without its work, which a save must not erase.
            self._file, self._saved = None, replace(self._saved, images=ImagesState())
        if _displaces(old, new) and old.work != self._saved.images.work:
            self.put_aside += (old,)
            offers = {"Bring It Back": partial(self.bring_back, old)}
            self._notices.post(f"{describe(old)} was put aside, and is not saved.", offers)
        self._on_changed()

    def _on_undone(self, before: Workspace, after: Workspace) -> None:
        """Undoing a paste gives it up, but undoing Bring It Back does not."""
        if before.images in self._brought_back:
            self._on_edited(before, after)
        else:
            self._forget_put_aside(after.images)
            self._on_changed()

    def _forget_put_aside(self, images: ImagesState) -> None:
        if any(each.work == images.work for each in self.put_aside):
            self.put_aside = tuple(each for each in self.put_aside if each.work != images.work)
            self._brought_back.append(images)

    def _on_changed(self) -> None:
        if not self._timer.isActive():
            self._timer.start(_RECOVERY_DELAY)
        self.changed.emit()

    def _update_recovery(self) -> None:
        contents = workspace, put_aside = self._document.workspace, self.put_aside
        if self._copying.busy:
            self._timer.start(_RECOVERY_DELAY)
        elif not (self.unsaved or put_aside):
            self._recovery.discard()
            self._in_recovery = None
        elif contents != self._in_recovery:
            self._recovery.lock()
            self._in_recovery, path = contents, self._recovery.path

            def work(_: Progress) -> None:
                try:
                    save_workspace(workspace, path, put_aside)
                except InputError as error:
                    raise InputError(f"Unsaved work would not survive a crash. {error}") from error

            self._copying.submit(
                work, lambda _: None, failed=self._on_recovery_failed, reads_pixels=False
            )

    def _on_recovery_failed(self, _: BaseException) -> None:
        self._in_recovery = None
        self._timer.start(_RECOVERY_RETRY)


def describe(images: ImagesState) -> str:
    """Name the work on some images, as the subject of a sentence."""
    source = images.source
    return f"Your work on {source.name}" if source and source.paths else "The pasted image"


def _displaces(old: ImagesState, new: ImagesState) -> bool:
    """Say whether other images have taken the place of ones with work on them."""
    if old.source is None or old.work is None or old.source.is_same_as(new.source):
        return False
    is_relocated = old.source.paths and new.work is not None and new.recipe == old.recipe
    return not is_relocated
