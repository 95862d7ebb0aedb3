"""The ellipses, which of them is being worked on, and every edit of them."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import Signal

from pcadesk.core.arrays import Array
from pcadesk.document.ellipses import PHOTO_SHEET, EllipsesState, Generator, PointSet
from pcadesk.document.image_set import PixelSize
from pcadesk.model.document import Document
from pcadesk.model.ellipse import edits
from pcadesk.model.ellipse.answers import Answer, generated
from pcadesk.model.ellipse.fitter import Fitter
from pcadesk.model.tab import TabModel
from pcadesk.model.worker import Worker
from pcadesk.model.writes import WriteQueue

_NO_POINTS = np.empty(0, np.intp)
_SPREAD_OF_PATTERN = {"filled": "filled", "gaussian": "cloud"}


class EllipsesModel(TabModel):
    """Places are in the coordinates of the current ellipse's sheet: on a photo, in its pixels."""

    changed = Signal()
    """The value changed, or another ellipse became current."""
    fitted = Signal()
    """New answers are in."""
    selected = Signal()
    added = Signal()
    """Points from elsewhere became the current ellipse."""
    started_over = Signal()
    """Another workspace took this one's place."""

    def __init__(self, document: Document, worker: Worker, writes: WriteQueue) -> None:
        super().__init__(document, worker, writes)
        self.measuring = document.workspace.ellipses
        self.index = 0
        """The position of the current ellipse, which is the one that clicks go to."""
        self.selection: Array = _NO_POINTS
        """The positions of its selected points, in order."""
        self._wish: tuple[int, Array] | None = None
        self.fitter = Fitter(worker, self)
        self.fitter.changed.connect(self.fitted)
        self.fitter.follow(self.measuring)
        document.changed.connect(self._follow)
        document.replaced.connect(self._start_over)

    @property
    def current(self) -> PointSet:
        return self.measuring.ellipses[self.index]

    @property
    def answer(self) -> Answer | None:
        return self.fitter.answers.get(self.current.name)

    @property
    def pixel_size(self) -> PixelSize:
        return self.measuring.pixel_size(self.current)

    @property
    def on_photo(self) -> bool:
        return self.measuring.photo is not None and self.current.sheet == PHOTO_SHEET

    def edit(
        self,
        label: str,
        measuring: EllipsesState,
        index: int | None = None,
        selection: Array = _NO_POINTS,
        gesture: object = None,
    ) -> None:
        """Make a step of undo, after which the ellipse at `index` is current."""
        self._wish = self.index if index is None else index, selection
        try:
            workspace = replace(self.document.workspace, ellipses=measuring)
            self.document.edit(label, workspace, gesture)
        finally:
            self._wish = None

    # The ellipses

    def choose(self, index: int) -> None:
        if index != self.index:
            self._show(index, _NO_POINTS)

    def new_ellipse(self) -> None:
        """Start another ellipse on this sheet, or go to one that is still empty."""
        for index, each in enumerate(self.measuring.ellipses):
            if each.sheet == self.current.sheet and not each.count:
                self.choose(index)
                return
        self.edit("New Ellipse", edits.with_another(self.measuring, self.current), -1)

    def add_ellipse(self, name: str, points: ArrayLike, *, spread: str = "outline") -> None:
        """Add points (n, 2) from elsewhere, in units of their own, and make them current."""
        self.add(edits.assuming(PointSet(name).with_points(np.asarray(points)), spread))

    def add(self, ellipse: PointSet) -> None:
        self.edit("Add Ellipse", edits.with_arrival(self.measuring, ellipse), -1)
        self.added.emit()

    def delete_ellipse(self) -> None:
        rest = edits.without_ellipse(self.measuring, self.index)
        near = [i for i, each in enumerate(rest.ellipses) if each.sheet == self.current.sheet]
        index = min(near or range(len(rest.ellipses)), key=lambda i: abs(i - self.index))
        self.edit("Delete Ellipse", rest, index)

    def rename(self, name: str, gesture: object = None) -> None:
        if name := edits.tidy_name(name):
            others = (each for each in self.measuring.ellipses if each is not self.current)
            self.change("Rename", gesture, name=edits.distinct_name(name, others))

    def change(self, label: str, gesture: object = None, **fields: Any) -> None:
        """Set fields of the current ellipse, other than its points."""
        self._put(label, replace(self.current, **fields), self.selection, gesture)

    def set_spread(self, spread: str) -> None:
        self._put("Say What the Points Are", edits.assuming(self.current, spread), self.selection)

    def set_method(self, method: str) -> None:
        """Choose the fit for the results. If it was a comparison, the two change places."""
        old = self.current.method
        compared = tuple(old if each == method else each for each in self.current.methods[1:])
        self.change("Choose Fit", method=method, compared=compared)

    def compare(self, method: str, shown: bool) -> None:
        others = tuple(each for each in self.current.compared if each != method)
        self.change("Compare Fits", compared=(method, *others) if shown else others)

    def project(self, shown: bool) -> None:
        self.change("Show Projections" if shown else "Hide Projections", projected=shown)

    def generate(self, generator: Generator, gesture: object = None) -> None:
        """Make the current ellipse's points anew."""
        ellipse = replace(self.current.with_points(generated(generator)), generator=generator)
        if not self.current.generator or generator.pattern != self.current.generator.pattern:
            ellipse = edits.assuming(ellipse, _SPREAD_OF_PATTERN.get(generator.pattern, "outline"))
        self._put("Generate Points", ellipse, _NO_POINTS, gesture)

    def place_on_photo(self, placed: bool) -> None:
        """Take the current points to be pixels of the photo, or to have nothing to do with it."""
        sheet = PHOTO_SHEET if placed else edits.free_sheet(self.measuring)
        self.change("Place Points", sheet=sheet, generator=None, unit="", former_photo=None)

    # The current ellipse's points

    def select(self, positions: ArrayLike) -> None:
        """Select the points at these positions, which are in order."""
        positions = np.asarray(positions, np.intp)
        if not np.array_equal(positions, self.selection):
            self.selection = positions
            self.selected.emit()

    def select_all(self) -> None:
        self.select(np.arange(self.current.count))

    def add_point(self, place: ArrayLike, *, select: bool = True) -> None:
        points = np.vstack([self.current.points, place])
        selection = np.array([len(points) - 1]) if select else _NO_POINTS
        self._put("Add Point", self.current.with_points(points), selection)

    def set_point(self, position: int, place: ArrayLike) -> None:
        points = self.current.points.copy()
        points[position] = place
        self._put("Edit Point", self.current.with_points(points), self.selection)

    def move_selection(self, shift: ArrayLike, gesture: object = None) -> None:
        if len(self.selection):
            points = self.current.points.copy()
            points[self.selection] += shift
            self._put("Move Points", self.current.with_points(points), self.selection, gesture)

    def delete_points(self, positions: ArrayLike) -> None:
        keep = np.ones(self.current.count, bool)
        keep[np.asarray(positions, np.intp)] = False
        if not keep.all():
            self._put(
                "Delete Points", self.current.with_points(self.current.points.compress(keep, 0))
            )

    def clear(self) -> None:
        self._put("Clear Points", replace(self.current, coordinates=b"", generator=None))

    def _put(
        self, label: str, ellipse: PointSet, selection: Array = _NO_POINTS, gesture: object = None
    ) -> None:
        measuring = edits.with_ellipse(self.measuring, self.index, ellipse)
        self.edit(label, measuring, self.index, selection, gesture)

    def _follow(self) -> None:
        before, self.measuring = self.measuring, self.document.workspace.ellipses
        if self.measuring is before:
            return
        self.fitter.follow(self.measuring)
        self._show(*(self._wish or self._after_undo(before)))

    def _start_over(self) -> None:
        self.fitter.forget()
        self.fitter.follow(self.measuring)
        self._show(max(self._on_the_photo(), default=-1), _NO_POINTS)
        self.started_over.emit()

    def _on_the_photo(self) -> list[int]:
        return [i for i, each in enumerate(self.measuring.ellipses) if each.sheet == PHOTO_SHEET]

    def _after_undo(self, before: EllipsesState) -> tuple[int, Array]:
        """Return the ellipse that undo or redo changed, and what can stay selected."""
        now = self.measuring.ellipses
        changed = [index for index, each in enumerate(now) if each not in before.ellipses]
        if self.measuring.photo != before.photo:
            changed = self._on_the_photo() or changed
        if changed and self.index not in changed:
            return changed[-1], _NO_POINTS
        intact = (
            len(now) == len(before.ellipses)
            and now[self.index].count == before.ellipses[self.index].count
        )
        return min(self.index, len(now) - 1), self.selection if intact else _NO_POINTS

    def _show(self, index: int, selection: Array) -> None:
        self.index, self.selection = index % len(self.measuring.ellipses), selection
        self.changed.emit()
