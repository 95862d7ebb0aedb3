"""The current ellipse's points, and all ellipses' results, as Qt's tables read them."""

from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal

from pcadesk.core.wording import to_step, typed_number
from pcadesk.model.ellipse.answers import Answer
from pcadesk.model.ellipse.model import EllipsesModel
from pcadesk.model.ellipse.readout import FIT_TITLES, readings, remark

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole

_ROOT = QModelIndex()
_FIXED = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
_EDITABLE = _FIXED | Qt.ItemFlag.ItemIsEditable
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_DISPLAY, _EDIT, _ALIGNMENT = Role.DisplayRole, Role.EditRole, Role.TextAlignmentRole


class _Rows(QAbstractTableModel):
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


class PointRows(_Rows):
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
        self.dataChanged.emit(self.index(0, 0), self.index(self._rows - 1, 1), [_DISPLAY])

    def flags(self, index: Index) -> Qt.ItemFlag:
        return _EDITABLE

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> Any:
        if role == _ALIGNMENT:
            return _RIGHT
        if role != _DISPLAY:
            return None
        if orientation is Qt.Orientation.Vertical:
            return str(section + 1) if section < self._ellipse.count else "+"
        return "xy"[section] + (f" ({self._size.unit})" if self._size.unit else "")

    def data(self, index: Index, role: int = _DISPLAY) -> Any:
        if role not in (_DISPLAY, _EDIT):
            return _RIGHT if role == _ALIGNMENT else None
        if (value := self._value(index)) is None:
            return ""
        return to_step(value, self._step) if role == _DISPLAY else f"{value:.12g}"

    def setData(self, index: Index, value: Any, role: int = _EDIT) -> bool:
        if (text := str(value).strip()) in ("", self.data(index, _EDIT)):
            return False
        if (typed := typed_number(text)) is None:
            self._model.notices.post(f"“{text}” is not a plain number, such as 1500 or −2.5.")
            return False
        row, column, sides = index.row(), index.column(), (self._size.x, self._size.y)
        if row < self._ellipse.count:
            place = self._ellipse.points[row].copy()
            place[column] = typed / sides[column]
            self._model.set_point(row, place)
        else:
            self._draft[column] = typed
            if len(self._draft) == 2:
                draft, self._draft = self._draft, {}
                self._model.add_point([draft[0] / sides[0], draft[1] / sides[1]])
        self.refresh()
        self.typed.emit()
        return True

    def _value(self, index: Index) -> float | None:
        row, column = index.row(), index.column()
        if row >= self._ellipse.count:
            return self._draft.get(column)
        return float(self._ellipse.points[row, column]) * (self._size.x, self._size.y)[column]


class ResultRows(_Rows):
    """One row an ellipse, from the fit that was chosen for it."""

    HEADERS = ("Ellipse", "Fit", "Points", "a ± SE", "b ± SE", "Angle ± SE", "Area ± SE", "Remarks")
    _TIPS = (
        "Click a row to work on that ellipse",
        "The fit that these figures come from",
        "How many points it has",
        "The semi-major axis, ± one standard error",
        "The semi-minor axis, ± one standard error",
        "From +x towards +y to the major axis, ± one standard error",
        "π · a · b",
        "Why the fit should not be trusted",
    )

    def __init__(self, model: EllipsesModel) -> None:
        super().__init__(model, len(self.HEADERS))
        self._cells: list[tuple[str, ...]] = []
        self._written: WeakKeyDictionary[Answer, tuple[str, ...]] = WeakKeyDictionary()
        model.changed.connect(self._refresh)
        model.fitted.connect(self._refresh)
        self._refresh()

    def flags(self, index: Index) -> Qt.ItemFlag:
        return _FIXED

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> Any:
        if orientation is Qt.Orientation.Vertical:
            return None
        return {
            _DISPLAY: self.HEADERS[section],
            Role.ToolTipRole: self._TIPS[section],
            _ALIGNMENT: _LEFT,
        }.get(Role(role))

    def data(self, index: Index, role: int = _DISPLAY) -> Any:
        if role == _DISPLAY and index.row() < len(self._cells):
            return self._cells[index.row()][index.column()]
        return None

    def _refresh(self) -> None:
        answers, old = self._model.fitter.answers, self._cells
        self._cells = [
            (
                each.name,
                FIT_TITLES[each.method],
                f"{each.count:,}",
                *self._figures(answers.get(each.name)),
            )
            for each in self._model.measuring.ellipses
        ]
        self._resize(len(self._cells))
        for row, (before, now) in enumerate(zip(old, self._cells, strict=False)):
            if before != now:
                self.dataChanged.emit(self.index(row, 0), self.index(row, self._columns - 1))

    def _figures(self, answer: Answer | None) -> tuple[str, ...]:
        if answer is None:
            return *"…" * 4, ""
        if answer not in self._written:
            outcome = answer.outcomes[0]
            found = readings(outcome, answer.question.size.unit)
            sides = (found.get(name) or found.get("radius") for name in "ab")
            figures = (str(each or "–") for each in (*sides, found.get("angle"), found.get("area")))
            self._written[answer] = *figures, remark(outcome)
        return self._written[answer]
