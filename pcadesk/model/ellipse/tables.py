"""Tables in and out: points from files, the clipboard and our samples, and the results."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePath
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from pcadesk.core.ellipse.comparison import is_scatter
from pcadesk.core.progress import Progress, nth_subprogress, silent, subprogress
from pcadesk.core.wording import count
from pcadesk.document.ellipses import EllipsesState, Generator, PointSet, tidy_name
from pcadesk.document.source import Source
from pcadesk.files import measurements
from pcadesk.files.atomic import write_bytes
from pcadesk.files.images import pixel_size
from pcadesk.files.points import (
    AmbiguousColumns,
    AmbiguousNumbers,
    PointTable,
    bare_name,
    parse_table,
    read_points,
    read_table,
)
from pcadesk.files.resources import SAMPLES
from pcadesk.files.spreadsheet import table_text, write_csv
from pcadesk.model.ellipse.fitter import Fitted
from pcadesk.model.worker import Policy

if TYPE_CHECKING:
    from pcadesk.model.ellipse.model import EllipsesModel

_ROWS_AT_ONCE = 2000
_POINTS_COPIED_AT_ONCE, _RESULTS_COPIED_AT_ONCE = 20_000, 200
"""So many are on the clipboard before the next key can be pressed."""
_PASTED = "the pasted table"
_LENGTH_UNIT = re.compile(r"[(\[]([nµμumck]?m|in|px)[)\]]$")

Columns = tuple[int, int]
"""Counted from 1."""


@dataclass(frozen=True)
class _Results:
    """The ellipses at one moment. Its methods compute any fit that was not in yet."""

    state: EllipsesState
    ellipses: list[Fitted]

    def completed(self, progress: Progress) -> list[Fitted]:
        return [
            each.completed(nth_subprogress(progress, done, len(self.ellipses)))
            for done, each in enumerate(self.ellipses)
        ]

    def rows(self, progress: Progress) -> list[measurements.Row]:
        return measurements.results_table([*map(self._measurement, self.completed(progress))])

    def table(self, progress: Progress) -> tuple[list[str], list[list[object]]]:
        return measurements.results_cells(self.rows(progress))

    def roi_set(self, slices: dict[int, int], progress: Progress) -> bytes:
        return measurements.roi_set(
            (each.ellipse.name, shape, slices[each.ellipse.frame])
            for each in self.completed(progress)
            if (shape := each.in_pixels)
        )

    def _measurement(self, fitted: Fitted) -> measurements.Measurement:
        ellipse = fitted.ellipse
        size, photo = self.state.pixel_size(ellipse), self.state.photo_of.get(ellipse.frame)
        return measurements.Measurement(
            *(ellipse.name, ellipse.method, ellipse.count, size.unit, fitted.fit),
            *(photo.name if photo else None, fitted.remarks, ellipse.spread, ellipse.coverage),
            scale=size.x,
        )


class Tables(QObject):
    columns_wanted = Signal(object, object)
    """The user is to choose x and y of this `PointTable`, and pass them to this function."""
    copied = Signal(str)
    """This text is for the clipboard."""

    def __init__(self, model: "EllipsesModel") -> None:
        super().__init__(model)
        self._model = model
        self._reading = model.worker.queue(Policy.IN_TURN)
        self._copying = model.worker.queue(Policy.REPLACE, threads=2)
        self.summarises_one_photo = False
        model.document.replaced.connect(self._reading.cancel)

    def open(self, path: Path) -> None:
        self._read(partial(read_table, path), Source((path,)))

    def paste(self, text: str) -> None:
        self._read(lambda _: parse_table(text, _PASTED), None)

    def copy_points(self) -> None:
        """Copy the current ellipse's points, in the unit of its results."""
        points, size = self._model.current.points, self._model.pixel_size

        def text(progress: Progress) -> str:
            parts = []
            for start in range(0, len(points), _ROWS_AT_ONCE):
                progress(start / len(points))
                rows = points[start : start + _ROWS_AT_ONCE] * (size.x, size.y)
                parts.append(table_text((), rows.tolist(), "\t"))
            return "".join(parts)

        what = count(len(points), "point") + f", in {size.unit}" * bool(size.unit)
        self._copy(text, what, at_once=len(points) <= _POINTS_COPIED_AT_ONCE)

    def copy_results(self) -> None:
        results = self._results()
        is_few = len(results.ellipses) <= _RESULTS_COPIED_AT_ONCE
        self._copy(
            lambda progress: table_text(*results.table(progress), "\t"),
            f"the results of {count(len(results.ellipses), 'ellipse')}",
            at_once=is_few and all(each.is_current for each in results.ellipses),
        )

    def export_results(self, path: Path) -> None:
        table = self._results().table
        self._model.writes.submit(path, lambda progress: write_csv(path, *table(progress)))

    def summarised(self) -> tuple[list[Fitted], int]:
        """Return the ellipses of the summary, and how many more are cut by a photo's border.

        They are those of the object that was followed, or else of one photo or of all.
        """
        current, ellipses = self._model.current, list(self._model.fitter.fitted.values())
        if current.track:
            ellipses = [each for each in ellipses if each.ellipse.track == current.track]
        elif self.summarises_one_photo and len(self._model.state.photos) > 1:
            ellipses = self._model.fitted_here
        whole = [each for each in ellipses if "cut" not in each.ellipse.marks]
        return whole, len(ellipses) - len(whole)

    def export_summary(self, path: Path) -> None:
        rows = _Results(self._model.state, self.summarised()[0]).rows
        self._model.writes.submit(
            path, lambda progress: write_csv(path, *measurements.summary_table(rows(progress)))
        )

    def export_outlines(self, path: Path) -> None:
        """Write those of the photo or the stack in view, since ImageJ lays a set on one image.

        Separate files count as a stack only if the current object was followed through them.
        """
        state, current = self._model.state, self._model.current
        sequence = state.sequence_of(current.frame)
        slices = {photo.frame: number for number, photo in sequence.items()}
        if not (current.track or any(photo.page for photo in sequence.values())):
            slices = {current.frame: 0}
        there = _Results(state, [e for e in self._results().ellipses if e.ellipse.frame in slices])
        self._model.writes.submit(
            path, lambda progress: write_bytes(path, there.roi_set(slices, progress))
        )

    def _results(self) -> _Results:
        fitted = self._model.fitter.fitted.values()
        return _Results(self._model.state, [each for each in fitted if each.ellipse.count])

    def _copy(self, text: Callable[[Progress], str], what: str, *, at_once: bool) -> None:
        def done(text: str) -> None:
            self.copied.emit(text)
            self._model.notices.mentioned.emit(f"Copied {what}.")

        self._copying.cancel()
        if at_once:
            done(text(silent))
        else:
            self._copying.submit(text, done, "Copying")

    def _read(
        self,
        read: Callable[[Progress], PointTable],
        source: Source | None,
        columns: Columns | None = None,
        decimal: str | None = None,
    ) -> None:
        def work(progress: Progress) -> tuple[PointTable, PointSet | ValueError]:
            table, rest = read(subprogress(progress, 0, 0.2)), subprogress(progress, 0.2, 1)
            try:
                points = table.points(columns, decimal=decimal, progress=rest)
            except (AmbiguousColumns, AmbiguousNumbers) as ambiguity:
                return table, ambiguity
            name = PurePath(table.name).stem if source else "Pasted points"
            unit = _unit_of(table.headers, columns)
            ellipse = PointSet(name, unit=unit, imported=True, source=source).with_points(points)
            is_cloud = len(points) >= 30 and is_scatter(points)
            return table, ellipse.with_spread("cloud" if is_cloud else "outline")

        def done(result: tuple[PointTable, PointSet | ValueError]) -> None:
            (table, outcome), notices = result, self._model.notices
            again = partial(self._read, lambda _: table, source)
            ask_for_columns = partial(self.columns_wanted.emit, table, again)
            if isinstance(outcome, PointSet):
                self._model.add(outcome)
                why = ", taken as a cloud since they follow no outline" * (outcome.method == "pca")
                notices.mentioned.emit(f"Read {count(outcome.count, 'point')}{why}.")
                if columns is None and len(table.headers) > 2:
                    taken = f"Took x and y from the {len(table.headers)} columns of {table.name}."
                    notices.post(taken, {"Choose Other Columns…": ask_for_columns})
            elif isinstance(outcome, AmbiguousColumns):
                ask_for_columns()
            else:
                marks = {"Decimal Point": ".", "Decimal Comma": ","}
                offers = {text: partial(again, columns, mark) for text, mark in marks.items()}
                notices.post(str(outcome), offers)

        self._reading.submit(work, done, "Reading the points")


def tidy_unit(unit: str) -> str:
    """Return a unit in its usual spelling: "µm" for "um"."""
    size = pixel_size(1, 1, tidy_name(unit))
    return size.unit if size else tidy_name(unit)


def _unit_of(headers: tuple[str, ...], columns: Columns | None) -> str:
    """Return the unit of length that the headers of x and y agree on, as in "X (mm)", if any."""
    named = [each for each in headers if bare_name(each) in ("x", "y")]
    chosen = [headers[column - 1] for column in columns] if columns else named
    found = map(_LENGTH_UNIT.search, chosen if len(chosen) == 2 else headers)
    units = {tidy_unit(each[1]) if each else "" for each in found}
    return units.pop() if len(units) == 1 else ""


def noisy_outline() -> PointSet:
    return PointSet("Noisy outline", sample=True).with_points(read_points(SAMPLES / "outline.csv"))


def tilted_cloud() -> PointSet:
    """Return a cloud that shows what a first component is."""
    points = Generator(a=8, b=3, degrees=30, count=80, noise=0, pattern="gaussian").points()
    cloud = PointSet("Tilted cloud", projected=True, sample=True)
    return cloud.with_spread("cloud").with_points(points)


def generator_start() -> PointSet:
    """Return what the generator makes before anything is changed."""
    generator = Generator()
    return PointSet("Generated", generator=generator, sample=True).with_points(generator.points())
