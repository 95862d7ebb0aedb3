"""The current workspace, and its history."""

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

from pcadesk.document.fields import values_in
from pcadesk.document.workspace import Workspace

UNDO_BYTES = 2 << 30
"""Of points and photos that only the history holds. Past this, its oldest steps are dropped."""


class Document(QObject):
    """Holds the one workspace value. Every change to it passes through `edit`."""

    changed = Signal()
    """The workspace is another value, for whatever reason. The signals below come after this."""
    edited = Signal(object, object)
    """An edit went from the first workspace to the second."""
    undone = Signal(object, object)
    redone = Signal(object, object)
    replaced = Signal()
    """Another workspace took this one's place."""

    def __init__(self, workspace: Workspace, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.history = QUndoStack(self)
        self.workspace = workspace

    def edit(self, label: str, workspace: Workspace, gesture: object = None) -> None:
        """Make `workspace` current, as one step of undo.

        Edits in a row that pass the same `gesture` object, such as the moves of one drag, merge.
        """
        before = self.workspace
        if workspace != before:
            self.history.push(_Edit(self, label, workspace, gesture))
            self._trim_history()
            self.edited.emit(before, workspace)

    def reset(self, workspace: Workspace) -> None:
        """Replace the workspace and forget the history."""
        self.history.clear()
        self._set(workspace)
        self.replaced.emit()

    def _trim_history(self) -> None:
        held = 0
        for index in reversed(range(self.history.count())):
            step = self.history.command(index)
            if not isinstance(step, _Edit) or step.isObsolete():
                return
            if held > UNDO_BYTES:
                step.drop()
            held += step.weight
            if held < 1 << 16:  # Only a heavy step is worth a walk through the history.
                return

    def _set(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.changed.emit()


class _Edit(QUndoCommand):
    def __init__(self, document: Document, label: str, after: Workspace, gesture: object) -> None:
        super().__init__(label)
        self._document, self._gesture = document, gesture
        self._before, self._after = document.workspace, after
        self._was_undone = False
        gone = [each for each in values_in(self._before, bytes, unless_in=after) if each]
        # A step that only adds, perhaps a thousand ellipses, needs no walk through them.
        kept = set(map(id, values_in(after, bytes, unless_in=self._before) if gone else ()))
        self.weight = sum(len(each) for each in gone if id(each) not in kept)
        """The bytes that this step took out of the workspace."""

    def drop(self) -> None:
        self._before = self._after = Workspace()
        self.setObsolete(True)
        self.setText("")

    def id(self) -> int:
        return -1 if self._gesture is None else 0

    def mergeWith(self, other: QUndoCommand) -> bool:
        if not isinstance(other, _Edit) or other._gesture is not self._gesture:
            return False
        self._after = other._after
        return True

    def redo(self) -> None:
        self._document._set(self._after)
        if self._was_undone:
            self._document.redone.emit(self._before, self._after)

    def undo(self) -> None:
        self._was_undone = True
        self._document._set(self._before)
        self._document.undone.emit(self._after, self._before)
