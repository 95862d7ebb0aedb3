"""The table of all ellipses, and beside it the summary of one of its columns."""

import math
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

import numpy as np
from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QAction, QColor
from PySide6.QtWidgets import QCheckBox, QGridLayout, QWidget

from pcadesk.core.arrays import Array
from pcadesk.core.ellipse import FITS
from pcadesk.core.wording import number
from pcadesk.document.ellipses import EllipsesState
from pcadesk.files.images import pixel_size
from pcadesk.files.measurements import summarise
from pcadesk.gui.chart import Axis, Chart, Series
from pcadesk.gui.chart_view import ChartView
from pcadesk.gui.controls import ChoiceBox, column, described, label
from pcadesk.gui.ellipse.tables import (
    ALIGNMENT,
    DISPLAY,
    RIGHT,
    Flag,
    Index,
    Role,
    Rows,
    Table,
    on_delete_key,
)
from pcadesk.gui.ellipse.wording import MEASURES, Reading, readings
from pcadesk.gui.theme import GAP, colours
from pcadesk.model.ellipse import EllipsesModel
from pcadesk.model.ellipse.fitter import Fitted

_ROLES = DISPLAY, ALIGNMENT, Role.ForegroundRole
_WITH_ERROR = " The ± is one standard error."


@dataclass(frozen=True)
class _Column:
    key: str
    """One of `MEASURES`, or else what kind of text it holds."""
    title: str
    digits: int
    """Its width."""
    tip: str = ""

    @property
    def alignment(self) -> Qt.AlignmentFlag:
        left = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
        is_short = self.key in ("fit", "count")
        return RIGHT if self.key in MEASURES else Qt.AlignmentFlag.AlignCenter if is_short else left


_COLUMNS = (
    _Column("name", "Ellipse", 15, "Click a row to work on that ellipse, or a heading to sort."),
    _Column("frame", "Photo", 15, "The photo that it was measured on."),
    _Column("diameter", "Diameter", 15),
    _Column("major", "Major", 12),
    _Column("minor", "Minor", 12),
    _Column("aspect", "Aspect", 9),
    _Column("area", "Area ± SE", 21, _WITH_ERROR),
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


class _Row:
    """One ellipse, with its lengths in the table's unit. It lasts as long as its fit does."""

    def __init__(self, fitted: Fitted, state: EllipsesState, unit: str) -> None:
        self.fitted, self.ellipse = fitted, fitted.ellipse
        self._photo, size = state.photo_of.get(self.ellipse.frame), state.pixel_size(self.ellipse)
        self._factor = size.x * _conversion(size.unit, unit)
        self._values: dict[str, float] = {}

    def value(self, key: str) -> float:
        """Return a measure, or NaN."""
        if key not in self._values:
            fit, measure = self.fitted.fit, MEASURES[key]
            self._values[key] = measure.of(fit) * self._factor**measure.power if fit else math.nan
        return self._values[key]

    def text(self, key: str) -> str:
        if key not in MEASURES:
            return self._words[key]
        return str(self._readings.get(key, "–" if self.fitted.comparison else "…"))

    @cached_property
    def _readings(self) -> dict[str, Reading]:
        comparison = self.fitted.comparison
        return readings(comparison.results[0], self._factor) if comparison else {}

    @cached_property
    def _words(self) -> dict[str, str]:
        other = "Its sizes are in another unit: click the row to see them."
        return {
            "name": self.ellipse.name + " ⚠" * self.fitted.is_doubtful,
            "frame": self._photo.name if self._photo else "",
            "fit": FITS[self.ellipse.method].title,
            "count": f"{self.ellipse.count:,}",
            "remarks": " ".join(self.fitted.remarks + (other,) * math.isnan(self._factor)),
        }


class ResultRows(Rows):
    """One row an ellipse. All lengths are in the unit of the one that is being worked on."""

    refreshed = Signal()

    def __init__(self, model: EllipsesModel) -> None:
        super().__init__(model, len(_COLUMNS))
        self.shown: list[_Row] = []
        self.row_of: dict[Fitted, _Row] = {}
        self.unit, self._photos = "", model.state.photos
        self._order: tuple[int, Qt.SortOrder] = -1, Qt.SortOrder.AscendingOrder
        for signal in (model.changed, model.fitter.changed, model.photos.changed):
            signal.connect(self._refresh)
        self._refresh()

    def title(self, name: str, key: str) -> str:
        unit = MEASURES[key].unit(self.unit) if key in MEASURES else ""
        return name + f" ({unit})" * bool(unit)

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self._order = column, order
        self._refresh()

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if orientation is Qt.Orientation.Vertical:
            return None
        spec = _COLUMNS[section]
        if role == DISPLAY:
            return self.title(spec.title, spec.key)
        if role == Role.ToolTipRole:
            return (MEASURES[spec.key].tip if spec.key in MEASURES else "") + spec.tip
        return spec.alignment if role == ALIGNMENT else None

    def data(self, index: Index, role: int = 0) -> Any:
        if role not in _ROLES or index.row() >= len(self.shown):
            return None
        row, spec = self.shown[index.row()], _COLUMNS[index.column()]
        if role in (DISPLAY, ALIGNMENT):
            return row.text(spec.key) if role == DISPLAY else spec.alignment
        is_marked = spec.key in ("name", "remarks") and row.fitted.is_doubtful
        return QColor(colours().warning) if is_marked else None

    def _refresh(self) -> None:
        model, state, old, known = self._model, self._model.state, self.shown, self.row_of
        unit = model.pixel_size.unit
        if state.ellipses and not state.in_frame(model.current.frame):
            unit = state.pixel_size(state.ellipses[-1]).unit  # Nothing is measured here yet.
        if unit != self.unit or state.photos is not self._photos:
            self.unit, self._photos, known = unit, state.photos, {}
            self.headerDataChanged.emit(Qt.Orientation.Horizontal, 0, self._columns - 1)
        ellipses = model.fitter.fitted.values()
        self.row_of = {each: known.get(each) or _Row(each, state, unit) for each in ellipses}
        self.shown = new = self._sorted(list(self.row_of.values()))
        self._resize(len(new))
        if rows := [row for row, each in enumerate(new) if row >= len(old) or old[row] is not each]:
            self.dataChanged.emit(self.index(rows[0], 0), self.index(rows[-1], self._columns - 1))
        self.refreshed.emit()

    def _sorted(self, rows: list[_Row]) -> list[_Row]:
        """Names and photos sort as they were made. Rows without the figure always come last."""
        index, order = self._order
        if index < 0 or not rows:
            return rows
        key = _COLUMNS[index].key
        if key in MEASURES:
            values = np.array([each.value(key) for each in rows])
        elif key in ("fit", "remarks"):
            texts, ranks = np.unique([each.text(key) for each in rows], return_inverse=True)
            values = np.where(texts[ranks] == "", np.nan, ranks)
        elif key in ("frame", "count"):
            values = np.array([getattr(each.ellipse, key) for each in rows])
        else:
            values = np.arange(len(rows))
        sign = -1 if order is Qt.SortOrder.DescendingOrder else 1
        return [rows[row] for row in np.argsort(sign * values, kind="stable").tolist()]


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
        on_delete_key(self, lambda: model.delete_ellipses(self.selected_names))
        self.rows.rowsAboutToBeRemoved.connect(self.selectionModel().clear)
        self.rows.refreshed.connect(self._on_refreshed)
        self._shown: object = None
        self._on_refreshed()

    @property
    def selected_names(self) -> list[str]:
        return [self.rows.shown[row].ellipse.name for row in self.selected_rows().tolist()]

    def keyboardSearch(self, search: str) -> None:
        """Letters are the window's shortcuts."""

    def _on_selection_changed(self) -> None:
        if not self._is_syncing and len(names := self.selected_names) == 1:
            self._model.choose(names[0])
            self.chosen.emit()

    def _on_refreshed(self) -> None:
        """Select the current ellipse's row, unless the rows are as the user selected them."""
        self.setColumnHidden(1, len(self._model.state.photos) < 2)
        names, name = [each.ellipse.name for each in self.rows.shown], self._model.current.name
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
        grid.addWidget(self._measure, 0, 0)
        for index, (name, tip) in enumerate(_STATISTICS.items()):
            grid.addWidget(described(label(name, faint=True), "", tip), 0, index + 1, RIGHT)
            grid.addWidget(described(self._values[index], name, tip), 1, index + 1, RIGHT)
        self._one_photo = described(QCheckBox("This photo"), "This photo", "Leave out the others.")
        self._one_photo.setObjectName("summaryOnePhoto")
        grid.addWidget(self._one_photo, 1, 0)
        self.setLayout(column(grid, self.plot, gap=2))
        self._timer = QTimer(self, singleShot=True, interval=250)  # It waits for a pause.
        self._timer.timeout.connect(self.refresh)
        self._rows.refreshed.connect(self._timer.start)
        self._measure.chosen.connect(self.refresh)
        self._one_photo.toggled.connect(self._on_one_photo_toggled)
        self._one_photo.hide()
        table.horizontalHeader().sectionClicked.connect(self._on_heading_clicked)
        self.plot.pressed.connect(self._on_plot_pressed)

    def refresh(self) -> None:
        key, current = self._measure.currentData(), self._model.current
        state, track = self._model.state, current.track
        ellipses, cut = self._model.tables.summarised()
        values = np.array([self._rows.row_of[each].value(key) for each in ellipses])
        self._one_photo.setVisible(len(state.photos) > 1 and not track)
        n, *figures = summarise(values.tolist())
        for cell, text in zip(self._values, (f"{n:,}", *map(_short, figures)), strict=True):
            cell.setText(text)
        title = self._rows.title(MEASURES[key].title, key)
        unlike = sum(bool(each.fit) for each in ellipses) - n
        without = f", without {cut:,} cut off" * bool(cut)
        chart, line = Chart(note=f"The sizes will show here{without}."), None
        if track and self._model.photo:
            by_frame = {e.ellipse.frame: v for e, v in zip(ellipses, values.tolist(), strict=True)}
            numbers = {p.frame: number for number, p in state.sequence_of(current.frame).items()}
            x, y = np.array([(at, by_frame.get(frame, np.nan)) for frame, at in numbers.items()]).T
            series = Series(x, y), Series(x, y, "dots", size=3)
            along = Axis(f"Frame ({track}){without}", whole=True)
            chart = Chart(x=along, y=Axis(title), series=series)
            line = numbers.get(current.frame)
        elif n:
            counts, edges = _histogram(values[np.isfinite(values)])
            bars = Series(edges, counts, "bars")
            chart = Chart(x=Axis(title + without), y=Axis("Count", whole=True), series=(bars,))
        heading = f"Without {unlike:,} in other units" * bool(unlike)
        self.plot.show_chart(replace(chart, title=heading))
        self.plot.show_line(line)

    def _on_one_photo_toggled(self, checked: bool) -> None:
        self._model.tables.summarises_one_photo = checked
        self.refresh()

    def _on_heading_clicked(self, section: int) -> None:
        if (index := self._measure.findData(_COLUMNS[section].key)) >= 0:
            self._measure.setCurrentIndex(index)

    def _on_plot_pressed(self, x: float) -> None:
        current = self._model.current
        if current.track and (photo := self._model.state.sequence_of(current.frame).get(round(x))):
            self._model.show_frame(photo.frame)


def _short(value: float | None) -> str:
    """Return a figure in at most seven characters or so, since four share one line."""
    if not value or not math.isfinite(value) or 1e-3 <= abs(value) < 1e6:
        return "–" if value is None else number(value)
    digits, power = f"{value:.2e}".split("e")
    return f"{digits}e{int(power)}".replace("-", "−")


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
