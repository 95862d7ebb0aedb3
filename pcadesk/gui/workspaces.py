"""New, Save and Open for workspaces, and the questions that keep work from being lost."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from pcadesk.document.source import Source
from pcadesk.files.workspace import SUFFIX
from pcadesk.gui import dialogs
from pcadesk.gui.actions import Actions
from pcadesk.model.app import AppModel
from pcadesk.model.recovery import RecoveryFile
from pcadesk.model.settings import add_recent
from pcadesk.model.store import describe

WORKSPACE_FILES = {"Workspaces": [SUFFIX]}


class WorkspaceCommands(QObject):
    def __init__(self, app: AppModel, actions: Actions, window: QWidget) -> None:
        super().__init__(window)
        self._app, self._store, self._window = app, app.store, window
        self._asking = False
        actions.bind("New", self._new)
        actions.bind("Save", self._save)
        actions.bind("SaveAs", self._save_as)
        self._store.conflicted.connect(self._on_conflicted)
        app.images.source.lost.connect(self._on_source_lost)
        for orphan in self._store.orphans:
            self._offer_recovery(orphan)

    def open(self, path: Path) -> None:
        self._store.open(path, self.confirm_closing)

    def confirm_closing(self) -> bool:
        """Return whether the workspace can go: its work is saved, or the user gives it up."""
        # A write that failed has left a notice, which must be seen.
        if self._asking or not self._app.writes.wait():
            return False
        self._store.check_file()
        self._asking = True  # A workspace can arrive while a question is open.
        try:
            return self._confirm_put_aside() and self._confirm_unsaved()
        finally:
            self._asking = False

    def _confirm_put_aside(self) -> bool:
        for images in self._store.put_aside:
            question = f"{describe(images)} was put aside, and is not saved."
            answer = dialogs.ask(self._window, question, "Bring It Back", "Give It Up")
            if answer == "Bring It Back":
                self._store.bring_back(images)
            if answer != "Give It Up":
                return False
        return True

    def _confirm_unsaved(self) -> bool:
        if not self._store.unsaved:
            return True
        path = self._store.path
        answer = dialogs.ask_about_unsaved(self._window, path.name if path else "this workspace")
        if answer == dialogs.Button.Save:
            self._save()
            self._app.writes.wait()
        return answer == dialogs.Button.Discard or not self._store.unsaved

    def _new(self) -> None:
        if self.confirm_closing():
            self._store.new()

    def _save(self) -> None:
        if path := self._store.path:
            self._store.save(path)
        else:
            self._save_as()

    def _save_as(self) -> None:
        path, source = self._store.path, self._app.document.workspace.images.source
        named_after = path or Path(self._window.windowFilePath())
        stem = named_after.stem or (source.stem if source else "workspace")
        if path := dialogs.ask_to_save(self._window, "Save Workspace", stem, WORKSPACE_FILES):
            self._store.save(path, overwrite=True)  # The dialog has asked about replacing it.
            add_recent([path])

    def _on_conflicted(self, path: Path) -> None:
        question = (
            f"{path.name} was changed by another window or program after this one opened it. "
            "Replacing it would erase those changes."
        )
        answer = dialogs.ask(self._window, question, "Save As…", "Replace")
        if answer == "Replace":
            self._store.save(path, overwrite=True)
        elif answer:
            self._save_as()

    def _offer_recovery(self, orphan: RecoveryFile) -> None:
        def confirm() -> bool:
            if not (confirmed := self.confirm_closing()):
                self._offer_recovery(orphan)
            return confirmed

        self._app.notices.post(
            f"PCA Desk stopped with unsaved work on {orphan.time:%d %B %Y at %H:%M:%S}.",
            {"Restore": partial(self._store.restore, orphan, confirm), "Discard": orphan.discard},
            lasting=True,
        )

    def _on_source_lost(self, source: Source, missing: Path) -> None:
        sentence = f"{missing} is missing; the rest of the workspace is open."
        self._app.notices.post(sentence, {"Locate…": partial(self._locate, source, missing)})

    def _locate(self, source: Source, missing: Path) -> None:
        if paths := dialogs.ask_to_locate(self._window, source.paths, missing):
            self._app.images.source.relocate(paths)
        else:
            self._on_source_lost(source, missing)
