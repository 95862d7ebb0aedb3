"""The table of all ellipses, and beside it the summary of one of its columns."""

import math
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QAction, QColor, QKeyEvent
from PySide6.QtWidgets import QGridLayout, QWidget

from pcadesk.core.arrays import Array
from pcadesk.core.ellipse import FITS
from pcadesk.core.wording import number
from pcadesk.files.images import pixel_size
from pcadesk.files.measurements import summarise
from pcadesk.gui.chart import Axis, Chart, Series
from pcadesk.gui.chart_view import ChartView
from pcadesk.gui.choice_box import ChoiceBox
from pcadesk.gui.controls import column, described, label
from pcadesk.gui.ellipse.tables import DELETE_KEYS, RIGHT, Flag, Index, Role, Rows, Table
from pcadesk.gui.ellipse.wording import MEASURES, Reading, readings
from pcadesk.gui.theme import GAP, colours
from pcadesk.model.ellipse import EllipsesModel
from pcadesk.model.ellipse.fitter import Fitted

_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_WITH_ERROR = " The ± is one standard error."


@dataclass(frozen=True)
class _Column:
    key: str
    """One of `MEASURES`, or else what kind of text it holds."""
    title: str
    digits: int
    """Its width."""
    tip: str = ""


_COLUMNS = (
    _Column("name", "Ellipse", 15, "Click a row to work on that ellipse, or a heading to sort."),
    _Column("frame", "Photo", 15, "The photo that it was measured on."),
    _Column("diameter", "Diameter", 15),
    _Column("major", "Major", 12),
    _Column("minor", "Minor", 12),
    _Column("aspect", "Aspect", 9),
    _Column("area", "Area ± SE", 18, _WITH_ERROR),
    _Column("a", "a ± SE", 16, _WITH_ERROR),
    _Column("b", "b ± SE", 16, _WITH_ERROR),
    _Column("angle", "Angle ± SE (°)", 15, _WITH_ERROR),
    _Column("fit", "Fit", 11, "The fit that these figures come from."),
    _Column("count", "Points", 8, "How many points it has."),
    _Column("remarks", "Remarks", 60, "Why the fit should not be trusted."),
)
_STATISTICS = {
    "n": "How many ellipses have this figure.",
    "Mean": "Their average.",
    "SD": "Their standard deviation, with n − 1.",
    "Median": "Half of them are smaller.",
}


class ResultRows(Rows):
    """One row an ellipse. All lengths are in the unit of the one that is being worked on."""

    refreshed = Signal()

    def __init__(self, model: EllipsesModel) -> None:
        super().__init__(model, len(_COLUMNS))
        self.ellipses: list[Fitted] = []
        self.unit = ""
        self._state = model.state
        self._order: tuple[int, Qt.SortOrder] = -1, Qt.SortOrder.AscendingOrder
        self._readings: dict[Fitted, dict[str, Reading]] = {}
        model.changed.connect(self._refresh)
        model.fitter.changed.connect(self._refresh)
        self._refresh()

    def value(self, fitted: Fitted, key: str) -> float:
        """Return a measure in the table's unit, or NaN."""
        fit, measure = fitted.fit, MEASURES[key]
        return measure.of(fit) * self._factor(fitted) ** measure.power if fit else math.nan

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self._order = column, order
        self._refresh()

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if orientation is Qt.Orientation.Vertical:
            return None
        spec = _COLUMNS[section]
        measure = MEASURES.get(spec.key)
        if role == Role.DisplayRole:
            unit = measure.unit(self.unit) if measure else ""
            return spec.title + f" ({unit})" * bool(unit)
        if role == Role.ToolTipRole:
            return (measure.tip if measure else "") + spec.tip
        return _alignment(spec.key) if role == Role.TextAlignmentRole else None

    def data(self, index: Index, role: int = 0) -> Any:
        if index.row() >= len(self.ellipses):
            return None
        fitted, key = self.ellipses[index.row()], _COLUMNS[index.column()].key
        if role == Role.DisplayRole:
            return self._text(fitted, key)
        if role == Role.ForegroundRole and key in ("name", "remarks") and _is_doubtful(fitted):
            return QColor(colours().warning)
        return _alignment(key) if role == Role.TextAlignmentRole else None

    def _text(self, fitted: Fitted, key: str) -> str:
        ellipse, factor = fitted.ellipse, self._factor(fitted)
        if key in MEASURES:
            if fitted.comparison is None:
                return "…"
            if fitted not in self._readings:
                self._readings[fitted] = readings(fitted.comparison.results[0], factor)
            return str(self._readings[fitted].get(key, "–"))
        if key == "remarks":
            other = "Its sizes are in another unit: click the row to see them."
            return " ".join(fitted.remarks + (other,) * math.isnan(factor))
        photo = self._state.photo_of.get(ellipse.frame)
        return {
            "name": ellipse.name + " ⚠" * _is_doubtful(fitted),
            "frame": photo.name if photo else "",
            "fit": FITS[ellipse.method].title,
            "count": f"{ellipse.count:,}",
        }[key]

    def _factor(self, fitted: Fitted) -> float:
        """Return what takes the lengths of its fit to the table's unit, or NaN."""
        size = self._state.pixel_size(fitted.ellipse)
        return size.x * _conversion(size.unit, self.unit)

    def _refresh(self) -> None:
        model, old, photos = self._model, self.ellipses, self._state.photos
        self._state, unit = model.state, model.pixel_size.unit
        if (ellipses := model.state.ellipses) and not model.state.in_frame(model.current.frame):
            unit = model.state.pixel_size(ellipses[-1]).unit  # Nothing is measured here yet.
        if unit != self.unit or photos is not model.state.photos:
            self.unit, old = unit, []
            self.headerDataChanged.emit(Qt.Orientation.Horizontal, 0, self._columns - 1)
        self.ellipses = new = self._sorted(list(model.fitter.fitted.values()))
        self._resize(len(new))
        if rows := [row for row, each in enumerate(new) if old[row : row + 1] != [each]]:
            self._readings = {}
            self.dataChanged.emit(self.index(rows[0], 0), self.index(rows[-1], self._columns - 1))
        self.refreshed.emit()

    def _sorted(self, ellipses: list[Fitted]) -> list[Fitted]:
        """Names and photos sort as they were made. Rows without the figure always come last."""
        index, order = self._order
        if index < 0 or not ellipses:
            return ellipses
        key = _COLUMNS[index].key
        if key in MEASURES:
            values = np.array([self.value(each, key) for each in ellipses])
        elif key in ("fit", "remarks"):
            texts, ranks = np.unique([self._text(e, key) for e in ellipses], return_inverse=True)
            values = np.where(texts[ranks] == "", np.nan, ranks)
        elif key in ("frame", "count"):
            values = np.array([getattr(each.ellipse, key) for each in ellipses])
        else:
            values = np.arange(len(ellipses))
        sign = -1 if order is Qt.SortOrder.DescendingOrder else 1
        return [ellipses[row] for row in np.argsort(sign * values, kind="stable").tolist()]


class ResultTable(Table):
    chosen = Signal()
    """The user made another ellipse current here."""

    def __init__(self, model: EllipsesModel, menu: list[QAction]) -> None:
        self.rows = ResultRows(model)
        super().__init__("Results", self.rows)
        self._model = model
        self._is_syncing = False
        self.setObjectName("resultTable")
        self.verticalHeader().hide()
        self.setHorizontalScrollMode(Table.ScrollMode.ScrollPerPixel)
        header = self.horizontalHeader()
        header.setStretchLastSection(True)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        header.setSortIndicatorClearable(True)
        header.setSectionsClickable(True)
        self.setSortingEnabled(True)
        digit = self.fontMetrics().horizontalAdvance("0")
        for index, spec in enumerate(_COLUMNS):
            self.setColumnWidth(index, spec.digits * digit)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.addActions(menu)
        self.selectionModel().selectionChanged.connect(self._on_selection_changed)
        self.rows.rowsAboutToBeRemoved.connect(self.selectionModel().clear)
        self.rows.refreshed.connect(self._on_refreshed)
        self._shown: object = None
        self._on_refreshed()

    @property
    def selected_names(self) -> list[str]:
        return [self.rows.ellipses[row].ellipse.name for row in self.selected_rows().tolist()]

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() not in DELETE_KEYS:
            super().keyPressEvent(event)
        elif not event.isAutoRepeat():
            self._model.delete_ellipses(self.selected_names)

    def keyboardSearch(self, search: str) -> None:
        """Letters are the window's shortcuts."""

    def _on_selection_changed(self) -> None:
        if not self._is_syncing and len(names := self.selected_names) == 1:
            self._model.choose(names[0])
            self.chosen.emit()

    def _on_refreshed(self) -> None:
        """Select the current ellipse's row, unless the rows are as the user selected them."""
        self.setColumnHidden(1, len(self._model.state.photos) < 2)
        names, name = [each.ellipse.name for each in self.rows.ellipses], self._model.current.name
        if (names, name) != self._shown:
            self._shown, self._is_syncing = (names, name), True
            if name in names:
                self.updateGeometries()  # So that it can scroll to a row that is new.
                index = self.rows.index(names.index(name), max(self.columnAt(0), 0))
                self.selectionModel().setCurrentIndex(index, Flag.ClearAndSelect | Flag.Rows)
            else:
                self.selectionModel().clear()
            self._is_syncing = False


class SummaryPanel(QWidget):
    """A histogram of all ellipses, or a plot along the photos of the one that was followed."""

    def __init__(self, model: EllipsesModel, table: ResultTable) -> None:
        super().__init__()
        self._model, self._rows = model, table.rows
        self.setObjectName("summary")
        titles = {each.key: MEASURES[each.key].title for each in _COLUMNS if each.key in MEASURES}
        del titles["angle"]  # 1° and 179° are nearly the same, so their mean would mislead.
        self._measure = ChoiceBox(titles, "Column", "The column of the table to summarise.")
        self._measure.setObjectName("summaryColumn")
        self.plot = ChartView("Plot of the column")
        self.plot.setMinimumHeight(90)
        grid, self._values = QGridLayout(), [label(bold=True) for _ in _STATISTICS]
        grid.setContentsMargins(GAP, 4, GAP + 4, 0)
        grid.setVerticalSpacing(0)
        grid.setHorizontalSpacing(GAP + 4)
        grid.addWidget(self._measure, 0, 0, 2, 1)
        for index, (name, tip) in enumerate(_STATISTICS.items()):
            grid.addWidget(described(label(name, faint=True), "", tip), 0, index + 1, RIGHT)
            grid.addWidget(described(self._values[index], name, tip), 1, index + 1, RIGHT)
        self.setLayout(column(grid, self.plot, gap=4))
        self._timer = QTimer(self, singleShot=True, interval=200)  # A drag need not wait for it.
        self._timer.timeout.connect(self.refresh)
        self._rows.refreshed.connect(self._on_rows_refreshed)
        self._measure.chosen.connect(self.refresh)
        table.horizontalHeader().sectionClicked.connect(self._on_heading_clicked)
        self.plot.pressed.connect(self._on_plot_pressed)

    def refresh(self) -> None:
        key, current = self._measure.currentData(), self._model.current
        track, frames = current.track, list(self._model.state.photo_of)
        ellipses = [e for e in self._rows.ellipses if not track or e.ellipse.track == track]
        values = np.array([self._rows.value(each, key) for each in ellipses])
        n, *figures = summarise(values.tolist())
        texts = (f"{n:,}", *("–" if each is None else number(each) for each in figures))
        for cell, text in zip(self._values, texts, strict=True):
            cell.setText(text)
        unit = MEASURES[key].unit(self._rows.unit)
        axis = Axis(MEASURES[key].title + f" ({unit})" * bool(unit))
        chart, line = Chart(note="The sizes will show here."), None
        if track:
            by_frame = {e.ellipse.frame: v for e, v in zip(ellipses, values.tolist(), strict=True)}
            y = np.array([by_frame.get(frame, np.nan) for frame in frames])
            x = np.arange(1, len(y) + 1)
            series = Series(x, y), Series(x, y, "dots", size=3)
            chart = Chart(x=Axis(f"Frame ({track})", whole=True), y=axis, series=series)
            line = frames.index(current.frame) + 1 if current.frame in frames else None
        elif n:
            counts, edges = _histogram(values[np.isfinite(values)])
            bars = Series(edges, counts, "bars")
            chart = Chart(x=axis, y=Axis("Count", whole=True), series=(bars,))
        self.plot.show_chart(chart)
        self.plot.show_line(line)

    def _on_rows_refreshed(self) -> None:
        if not self._timer.isActive():
            self._timer.start()

    def _on_heading_clicked(self, section: int) -> None:
        if (index := self._measure.findData(_COLUMNS[section].key)) >= 0:
            self._measure.setCurrentIndex(index)

    def _on_plot_pressed(self, x: float) -> None:
        photos = self._model.state.photos
        if self._model.current.track and 1 <= round(x) <= len(photos):
            self._model.show_frame(photos[round(x) - 1].frame)


def _histogram(values: Array) -> tuple[Array, Array]:
    low, high = values.min(), values.max()
    margin = 0 if high - low > 1e-6 * abs(high) else abs(high) / 20 or 1
    bins = int(np.clip(2 * len(values) ** (1 / 3) + 2, 5, 40))  # Rice's rule, and two more.
    return np.histogram(values, bins, (low - margin, high + margin))


@cache
def _conversion(unit: str, into: str) -> float:
    """Return what converts lengths from one unit into another, or NaN."""
    size = pixel_size(1, 1, into, unit) if unit else None
    return 1.0 if unit == into else size.y if size else math.nan


def _is_doubtful(fitted: Fitted) -> bool:
    return bool(fitted.remarks) and not (fitted.comparison and fitted.comparison.results[0].lacking)


def _alignment(key: str) -> Qt.AlignmentFlag:
    middle = Qt.AlignmentFlag.AlignCenter
    return RIGHT if key in MEASURES else middle if key in ("fit", "count") else _LEFT
