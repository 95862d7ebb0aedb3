"""Tables in and out: points from files and the clipboard, and the results."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path, PurePath

from PySide6.QtCore import QObject, Signal

from pcadesk.core.progress import Progress, silent, subprogress
from pcadesk.core.wording import count
from pcadesk.document.ellipses import PointSet
from pcadesk.files.measurements import HEADER, result_row
from pcadesk.files.points import (
    AmbiguousColumns,
    AmbiguousNumbers,
    PointTable,
    parse_table,
    read_table,
)
from pcadesk.files.points.names import bare_name
from pcadesk.files.spreadsheet import table_text, write_csv
from pcadesk.model.ellipse.answers import is_scatter
from pcadesk.model.ellipse.edits import assuming, tidy_unit
from pcadesk.model.ellipse.model import EllipsesModel
from pcadesk.model.worker import Policy

_ROWS_AT_ONCE = 2000
_COPIED_AT_ONCE = 20_000
"""So many points are on the clipboard before the next key can be pressed."""
_PASTED = "the pasted table"
_LENGTH_UNIT = re.compile(r"[(\[]([nµμumck]?m|in|px)[)\]]$")

Columns = tuple[int, int]
"""Counted from 1."""


class Tables(QObject):
    columns_wanted = Signal(object)
    """The user is to choose x and y of this `PointTable`, for `take`."""
    copied = Signal(str)
    """This text is for the clipboard."""

    def __init__(self, model: EllipsesModel) -> None:
        super().__init__(model)
        self._model = model
        self._reading = model.worker.queue(Policy.REPLACE, threads=2)
        self._copying = model.worker.queue(Policy.REPLACE, threads=2)
        self._unread: list[tuple[Callable[[Progress], PointTable], Columns | None, str | None]] = []
        model.started_over.connect(self._stop_reading)

    def open(self, path: Path) -> None:
        self._enqueue(partial(read_table, path))

    def paste(self, text: str) -> None:
        self._enqueue(lambda _: parse_table(text, _PASTED))

    def take(self, table: PointTable, columns: Columns | None, decimal: str | None = None) -> None:
        self._enqueue(lambda _: table, columns, decimal)

    def copy_points(self) -> None:
        """Copy the current ellipse's points, in the unit of its results."""
        points, size = self._model.current.points, self._model.pixel_size

        def work(progress: Progress) -> str:
            parts = []
            for start in range(0, len(points), _ROWS_AT_ONCE):
                progress(start / len(points))
                rows = points[start : start + _ROWS_AT_ONCE] * (size.x, size.y)
                parts.append(table_text((), rows.tolist(), "\t"))
            return "".join(parts)

        def done(text: str) -> None:
            unit = f", in {size.unit}" if size.unit else ""
            self._copy(text, count(len(points), "point") + unit)

        if len(points) <= _COPIED_AT_ONCE:
            done(work(silent))
        else:
            self._copying.submit(work, done, "Copying the points")

    def copy_results(self) -> None:
        def copy() -> None:
            rows = self._results()
            text = table_text(HEADER, rows, "\t")
            self._copy(text, f"the results of {count(len(rows), 'ellipse')}")

        self._model.fitter.when_settled(copy)

    def export_results(self, path: Path) -> None:
        def export() -> None:
            rows = self._results()
            self._model.writes.submit(path, lambda _: write_csv(path, HEADER, rows))

        self._model.fitter.when_settled(export)

    def _results(self) -> list[list[object]]:
        measuring, answers = self._model.measuring, self._model.fitter.answers
        return [
            result_row(each, measuring, outcome.fit, outcome.remarks)
            for each in measuring.ellipses
            if each.count and (outcome := answers[each.name].outcomes[0])
        ]

    def _copy(self, text: str, what: str) -> None:
        self._copying.cancel()
        self.copied.emit(text)
        self._model.notices.mentioned.emit(f"Copied {what}.")

    def _enqueue(
        self,
        read: Callable[[Progress], PointTable],
        columns: Columns | None = None,
        decimal: str | None = None,
    ) -> None:
        """Tables are read in turn, so that several dropped together become ellipses in order."""
        self._unread.append((read, columns, decimal))
        self._read_next()

    def _read_next(self, error: BaseException | None = None) -> None:
        if self._reading.busy or not self._unread:
            return
        read, columns, decimal = self._unread.pop(0)

        def work(progress: Progress) -> tuple[PointTable, PointSet | ValueError]:
            table = read(subprogress(progress, 0, 0.2))
            try:
                points = table.points(
                    columns, decimal=decimal, progress=subprogress(progress, 0.2, 1)
                )
            except (AmbiguousColumns, AmbiguousNumbers) as doubt:
                return table, doubt
            name = "Pasted points" if table.name == _PASTED else PurePath(table.name).stem
            spread = "cloud" if is_scatter(points) else "outline"
            ellipse = PointSet(name, unit=_unit_of(table.headers, columns)).with_points(points)
            return table, assuming(ellipse, spread)

        def done(result: tuple[PointTable, PointSet | ValueError]) -> None:
            self._read_next()
            self._receive(*result, columns)

        self._reading.submit(work, done, "Reading the points", self._read_next)

    def _receive(
        self, table: PointTable, read: PointSet | ValueError, columns: Columns | None
    ) -> None:
        notices = self._model.notices
        if isinstance(read, PointSet):
            self._model.add(read)
            taken = ", taken as a cloud since they follow no outline" * (read.spread == "cloud")
            notices.mentioned.emit(f"Read {count(read.count, 'point')}{taken}.")
            if columns is None and len(table.headers) > 2:
                notices.post(
                    f"Took x and y from the {len(table.headers)} columns of {table.name}.",
                    {"Choose Other Columns…": lambda: self.columns_wanted.emit(table)},
                )
        elif isinstance(read, AmbiguousColumns):
            self.columns_wanted.emit(table)
        else:
            offers = {
                "Decimal Point": lambda: self.take(table, columns, "."),
                "Decimal Comma": lambda: self.take(table, columns, ","),
            }
            notices.post(str(read), offers)

    def _stop_reading(self) -> None:
        self._unread.clear()
        self._reading.cancel()


def _unit_of(headers: tuple[str, ...], columns: Columns | None) -> str:
    """Return the unit of length that the headers of x and y agree on, as in "X (mm)", if any."""
    named = [each for each in headers if bare_name(each) in ("x", "y")]
    chosen = [headers[column - 1] for column in columns] if columns else named
    found = map(_LENGTH_UNIT.search, chosen if len(chosen) == 2 else headers)
    units = {tidy_unit(each[1]) if each else "" for each in found}
    return units.pop() if len(units) == 1 else ""
