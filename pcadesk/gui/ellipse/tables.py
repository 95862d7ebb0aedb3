"""The look of our tables, the table of the current ellipse's points, and the choice of columns."""

from collections.abc import Callable
from typing import Any

import numpy as np
from PySide6.QtCore import (
    QAbstractItemModel,
    QAbstractTableModel,
    QEvent,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    Qt,
    Signal,
)
from PySide6.QtGui import (
    QHelpEvent,
    QKeyEvent,
    QShortcut,
    QShowEvent,
    QStandardItem,
    QStandardItemModel,
)
from PySide6.QtWidgets import QComboBox, QDialog, QDialogButtonBox, QTableView, QToolTip, QWidget

from pcadesk.core.arrays import Array
from pcadesk.core.wording import to_step, typed_number
from pcadesk.files.points import PointTable
from pcadesk.gui.controls import column, described, label, row, tooltip
from pcadesk.gui.ellipse.scene import runs
from pcadesk.gui.theme import GAP
from pcadesk.model.ellipse import EllipsesModel

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
DISPLAY, _EDIT, ALIGNMENT = Role.DisplayRole, Role.EditRole, Role.TextAlignmentRole
Flag = QItemSelectionModel.SelectionFlag

_ROOT = QModelIndex()
_Button = QDialogButtonBox.StandardButton
_MOST_RUNS = 200


def on_delete_key(widget: QWidget, delete: Callable[[], object]) -> None:
    """Call `delete` for Delete or Backspace in the widget, once however long it is held."""
    for key in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
        shortcut = QShortcut(key, widget, context=Qt.ShortcutContext.WidgetShortcut)
        shortcut.setAutoRepeat(False)
        shortcut.activated.connect(delete)


class Table(QTableView):
    def __init__(self, name: str, rows: QAbstractItemModel) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setModel(rows)
        self.setFrameShape(Table.Shape.NoFrame)
        self.setSelectionBehavior(Table.SelectionBehavior.SelectRows)
        self.setTabKeyNavigation(False)
        self.setWordWrap(False)
        self.setShowGrid(False)
        self.setAlternatingRowColors(True)
        self.setCornerButtonEnabled(False)
        side = self.verticalHeader()
        side.setSectionResizeMode(side.ResizeMode.Fixed)
        side.setMinimumSectionSize(1)
        side.setDefaultSectionSize(self.fontMetrics().height() + 6)
        side.setHighlightSections(False)
        # A header that knew the selection would ask each of a million rows about it, to paint.
        self.horizontalHeader().setSelectionModel(QItemSelectionModel(rows, self))
        self.horizontalHeader().setSectionsClickable(False)

    def selected_rows(self) -> Array:
        """Qt's own list would ask the model about each of them."""
        chosen = np.zeros(self.model().rowCount(), bool)
        for block in self.selectionModel().selection():  # type: ignore[attr-defined]
            chosen[block.top() : block.bottom() + 1] = True
        return np.flatnonzero(chosen)

    def viewportEvent(self, event: QEvent) -> bool:
        """Show in full, and as plain text, what a cell has cut short."""
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            index = self.indexAt(event.pos())
            text = str(index.data() or "")
            is_cut = self.fontMetrics().horizontalAdvance(text) > self.visualRect(index).width() - 8
            QToolTip.showText(event.globalPos(), tooltip(text) if text and is_cut else "", self)
            return True
        return super().viewportEvent(event)


class Rows(QAbstractTableModel):
    """A table that grows and shrinks at its end, so that a view of it keeps its place."""

    def __init__(self, model: EllipsesModel, columns: int) -> None:
        super().__init__(model)
        self._model, self._columns, self._rows = model, columns, 0

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else self._rows

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else self._columns

    def _resize(self, rows: int) -> None:
        if rows > self._rows:
            self.beginInsertRows(_ROOT, self._rows, rows - 1)
            self._rows = rows
            self.endInsertRows()
        elif rows < self._rows:
            self.beginRemoveRows(_ROOT, rows, self._rows - 1)
            self._rows = rows
            self.endRemoveRows()


class PointRows(Rows):
    """x and y in the unit of the results. A last, empty row takes a new point."""

    typed = Signal()
    """A point was changed or added here."""

    def __init__(self, model: EllipsesModel) -> None:
        super().__init__(model, 2)
        self._draft: dict[int, float] = {}
        self._step = 1.0
        self._ellipse, self._size = model.current, model.pixel_size

    def refresh(self) -> None:
        """Catch up with the model. A table that is out of sight need not."""
        ellipse, size = self._model.current, self._model.pixel_size
        if ellipse.name != self._ellipse.name:
            self._draft = {}
        self._ellipse = ellipse
        some = ellipse.points[:: 1 + ellipse.count // 1000] * (size.x, size.y)
        steps = some / 30_000  # Four or five digits across the points, however far off they lie.
        self._step = float(np.ptp(steps, axis=0).max() or abs(steps).max()) if len(some) else 0
        self._step = self._step or 0.001
        self._resize(ellipse.count + 1)
        if size != self._size:
            self._size = size
            self.headerDataChanged.emit(Qt.Orientation.Horizontal, 0, 1)
        self.dataChanged.emit(self.index(0, 0), self.index(self._rows - 1, 1), [DISPLAY])

    def flags(self, index: Index) -> Qt.ItemFlag:
        return super().flags(index) | Qt.ItemFlag.ItemIsEditable

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = DISPLAY) -> Any:
        if role == ALIGNMENT:
            return RIGHT
        if role != DISPLAY:
            return None
        if orientation is Qt.Orientation.Vertical:
            return str(section + 1) if section < self._ellipse.count else "+"
        return "xy"[section] + (f" ({self._size.unit})" if self._size.unit else "")

    def data(self, index: Index, role: int = DISPLAY) -> Any:
        if role not in (DISPLAY, _EDIT):
            return RIGHT if role == ALIGNMENT else None
        if (value := self._value(index)) is None:
            return ""
        return to_step(value, self._step) if role == DISPLAY else f"{value:.12g}"

    def setData(self, index: Index, value: Any, role: int = _EDIT) -> bool:
        if (text := str(value).strip()) in ("", self.data(index, _EDIT)):
            return False
        if (typed := typed_number(text)) is None:
            self._model.notices.post(f"“{text}” is not a plain number, such as 1500 or −2.5.")
            return False
        row, column, sides = index.row(), index.column(), (self._size.x, self._size.y)
        if row < self._ellipse.count:
            point = self._ellipse.points[row].copy()
            point[column] = typed / sides[column]
            self._model.set_point(row, point)
        else:
            self._draft[column] = typed
            if len(self._draft) == 2:
                draft, self._draft = self._draft, {}
                self._model.add_points([draft[0] / sides[0], draft[1] / sides[1]])
        self.refresh()
        self.typed.emit()
        return True

    def _value(self, index: Index) -> float | None:
        row, column = index.row(), index.column()
        if row >= self._ellipse.count:
            return self._draft.get(column)
        return float(self._ellipse.points[row, column]) * (self._size.x, self._size.y)[column]


class PointList(Table):
    def __init__(self, model: EllipsesModel) -> None:
        rows = PointRows(model)
        super().__init__("Points", rows)
        self._model, self._rows = model, rows
        self._is_syncing = False
        self.setObjectName("pointTable")
        self.horizontalHeader().setSectionResizeMode(self.horizontalHeader().ResizeMode.Stretch)
        self.selectionModel().selectionChanged.connect(self._on_selection_changed)
        self.verticalScrollBar().valueChanged.connect(self._on_scrolled)
        self.typed = rows.typed
        on_delete_key(self, lambda: model.delete_points(model.selection))
        self._model.changed.connect(self._update)
        self._model.selected.connect(self._update)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        is_editing = self.state() == Table.State.EditingState
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and not is_editing:
            self.edit(self.currentIndex())
        else:
            super().keyPressEvent(event)

    def _on_selection_changed(self) -> None:
        if self._is_syncing:
            return
        self._is_syncing, rows = True, self.selected_rows()
        self._model.select(rows[rows < self._model.current.count])
        self._is_syncing = False

    def _update(self) -> None:
        if self._is_syncing or not self.isVisible():
            return
        self._is_syncing = True
        self._rows.refresh()
        selection, here = self._model.selection, self.currentIndex()
        if len(selection) and here.row() not in selection:
            first = self._rows.index(int(selection[0]), max(here.column(), 0))
            self.selectionModel().setCurrentIndex(first, Flag.NoUpdate)
        self._is_syncing = False
        self._mark()

    def _on_scrolled(self) -> None:
        if self.selectionModel().selection().count() > _MOST_RUNS // 2:
            self._mark()

    def _mark(self) -> None:
        """Mark the selected rows. Qt is slow with thousands of runs, so it gets the nearest."""
        found, marks = runs(self._model.selection), QItemSelection()
        if len(found) > _MOST_RUNS:
            first = int(np.searchsorted(found[:, 1], self.rowAt(0)))
            found = found[min(first, len(found) - _MOST_RUNS) :][:_MOST_RUNS]
        for start, stop in found.tolist():
            marks.select(self._rows.index(start, 0), self._rows.index(stop - 1, 1))
        was_syncing, self._is_syncing = self._is_syncing, True
        self.selectionModel().select(marks, Flag.ClearAndSelect)
        self._is_syncing = was_syncing


class ColumnChooser(QDialog):
    """Asks which two columns of a table are x and y."""

    chosen = Signal(object)
    """The columns of x and y, counted from 1."""

    def __init__(self, table: PointTable, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Choose x and y")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        cells = QStandardItemModel(self)
        cells.setHorizontalHeaderLabels(table.headers)
        for line in table.preview:
            cells.appendRow([QStandardItem(cell) for cell in line])
        self._preview = preview = Table("The first rows", cells)
        preview.setEditTriggers(Table.EditTrigger.NoEditTriggers)
        preview.setSelectionMode(Table.SelectionMode.NoSelection)
        preview.verticalHeader().hide()
        preview.resizeColumnsToContents()
        self._boxes = [described(QComboBox(), f"Column of {axis}") for axis in "xy"]
        self._buttons = QDialogButtonBox(_Button.Ok | _Button.Cancel)
        for box in self._boxes:
            box.setPlaceholderText("Choose…")
            box.addItems(table.headers)
            box.setMinimumContentsLength(14)
            box.setSizeAdjustPolicy(box.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            box.currentIndexChanged.connect(self._on_choice_changed)
        question = label(f"Click the columns of {table.name} that are x and y.", wrap=True)
        choices = row(label("x"), self._boxes[0], label("  y"), self._boxes[1], None)
        self.setLayout(column(question, choices, preview, self._buttons, margin=GAP + 4))
        self.resize(min(max(480, preview.horizontalHeader().length() + 4 * GAP), 1000), 360)
        self._buttons.accepted.connect(self.accept)
        self._buttons.rejected.connect(self.reject)
        self.accepted.connect(self._on_accepted)
        preview.horizontalHeader().setSectionsClickable(True)
        preview.horizontalHeader().sectionClicked.connect(self._pick)
        preview.clicked.connect(lambda index: self._pick(index.column()))
        self._on_choice_changed()

    def _pick(self, position: int) -> None:
        """A first click gives x, a second y, and a third starts again."""
        x, y = self._boxes
        if x.currentIndex() >= 0 > y.currentIndex():
            y.setCurrentIndex(position)
        else:
            x.setCurrentIndex(position)
            y.setCurrentIndex(-1)

    def _on_choice_changed(self) -> None:
        x, y = (box.currentIndex() for box in self._boxes)
        self._buttons.button(_Button.Ok).setEnabled(x != y and min(x, y) >= 0)
        marks = self._preview.selectionModel()
        marks.clear()
        for position in {x, y} - {-1}:
            marks.select(self._preview.model().index(0, position), Flag.Select | Flag.Columns)

    def _on_accepted(self) -> None:
        self.chosen.emit(tuple(box.currentIndex() + 1 for box in self._boxes))
