"""The model of the Ellipse tab: which ellipse is current, and every edit of the ellipses."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import Signal

from pcadesk.core.arrays import Array
from pcadesk.core.wording import count
from pcadesk.document.ellipses import (
    EllipsesState,
    Generator,
    Photo,
    PointSet,
    distinct_name,
    free_names,
    tidy_name,
)
from pcadesk.document.image_set import PixelSize
from pcadesk.model.document import Document
from pcadesk.model.ellipse.finder import Finder
from pcadesk.model.ellipse.fitter import Fitted, Fitter
from pcadesk.model.ellipse.photos import Photos
from pcadesk.model.ellipse.tables import Tables
from pcadesk.model.tab import TabModel
from pcadesk.model.worker import Worker
from pcadesk.model.writes import WriteQueue

_NO_POINTS = np.empty(0, np.intp)
_BLANK = PointSet(method="pca", compared=("geometric",))
"""On the blank canvas PCA leads, since it is what the canvas teaches."""


class EllipsesModel(TabModel):
    """Positions are in the frame of the current ellipse: on a photo, in its pixels."""

    changed = Signal()
    """The state changed, or another ellipse became current."""
    selected = Signal()
    """Other points of the current ellipse are selected."""
    replaced = Signal()
    """Points from elsewhere, or another workspace, took the place of what was in view."""

    def __init__(self, document: Document, worker: Worker, writes: WriteQueue) -> None:
        super().__init__(document, worker, writes)
        self.state = EllipsesState()
        self.current = _BLANK
        """The ellipse that is being worked on. A new one joins the state with its first edit."""
        self.selection: Array = _NO_POINTS
        """The indices of its selected points, in order."""
        self.fitter = Fitter(worker)
        self.photos = Photos(self)
        self.finder = Finder(self)
        self.tables = Tables(self)
        document.changed.connect(self._on_document_changed)
        document.replaced.connect(self._on_document_replaced)
        self._on_document_replaced()

    @property
    def input_files(self) -> Iterable[Path]:
        sources = {each.source for each in self.state.photos}
        sources |= {each.source for each in self.state.ellipses}
        return [path for source in sources if source for path in source.paths]

    @property
    def fitted(self) -> Fitted:
        """The current ellipse with its fits."""
        known = self.fitter.fitted.get(self.current.name)
        return known or Fitted.of(self.current, 1.0)

    @property
    def fitted_here(self) -> list[Fitted]:
        """The ellipses in the current one's frame, with their fits."""
        frame = self.current.frame
        return [each for each in self.fitter.fitted.values() if each.ellipse.frame == frame]

    @property
    def photo(self) -> Photo | None:
        """The photo that the current ellipse is on."""
        return self.state.photo_of.get(self.current.frame)

    @property
    def pixel_size(self) -> PixelSize:
        photo = self.photos.shown
        return photo.pixel_size if photo else self.state.pixel_size(self.current)

    def edit(self, label: str, state: EllipsesState, gesture: object = None) -> None:
        self.document.edit(label, replace(self.document.workspace, ellipses=state), gesture)

    # The ellipses

    def choose(self, name: str) -> None:
        if (ellipse := self.state.named[name]) is not self.current:
            self._show(ellipse)

    def show_frame(self, frame: int) -> None:
        """Go to a photo: to the same object there if it was followed, or else to its last."""
        if frame != self.current.frame:
            there, track = self.state.in_frame(frame), self.current.track
            there = [each for each in there if track and each.track == track] or there
            self._show(there[-1] if there else self.draft(frame))

    def draft(self, frame: int) -> PointSet:
        """Return the next ellipse for a frame: empty, and fitted like the last one there."""
        ellipses = self.state.ellipses
        there = self.state.in_frame(frame)
        is_photo = frame in self.state.photo_of
        like = there[-1] if there else PointSet(compared=()) if is_photo else _BLANK
        on_photos = (e for e in reversed(ellipses) if is_photo and e.frame in self.state.photo_of)
        last = next(on_photos, like)
        name = next(free_names(last.track or last.name, self.state.named))
        choices = like.next_method, like.compared, like.spread, like.coverage
        return PointSet(name, b"", frame, *choices, unit=like.unit)

    def new_ellipse(self) -> None:
        if self.current.count:
            self._show(self.draft(self.current.frame))

    def add_ellipse(self, name: str, points: ArrayLike, *, spread: str = "outline") -> None:
        """Add points (n, 2) from elsewhere, in units of their own, and make them current."""
        self.add(PointSet(name, imported=True).with_points(points).with_spread(spread))

    def add(self, ellipse: PointSet) -> None:
        """Add an ellipse in a frame of its own, and make it current."""
        state = self.state.without_placeholders()
        name = distinct_name(tidy_name(ellipse.name) or "Points", state.named)
        arrival = replace(ellipse, name=name, frame=self.state.free_frame)
        self.edit("Add Ellipse", state.with_ellipses([arrival]))
        self.replaced.emit()

    def delete_ellipses(self, names: Iterable[str]) -> None:
        if gone := self.state.named.keys() & set(names):
            kept = tuple(each for each in self.state.ellipses if each.name not in gone)
            self.edit("Delete Ellipse" + "s" * (len(gone) > 1), replace(self.state, ellipses=kept))
            what = count(len(gone), "ellipse") if len(gone) > 1 else gone.pop()
            self.notices.mentioned.emit(f"Deleted {what}. Undo takes that back.")

    def delete_doubtful(self) -> None:
        """Delete the ellipses on the photo in view that have a warning."""
        self.delete_ellipses(each.ellipse.name for each in self.fitted_here if each.is_doubtful)

    def rename(self, name: str, gesture: object = None) -> None:
        if name := tidy_name(name):
            others = self.state.named.keys() - {self.current.name}
            self.change("Rename", gesture, name=distinct_name(name, others))

    def change(self, label: str, gesture: object = None, **fields: Any) -> None:
        """Set fields of the current ellipse."""
        self._put(label, replace(self.current, **fields), gesture)

    def set_spread(self, spread: str) -> None:
        ellipse = self.current.with_spread(spread)
        beside = () if self.photo else ellipse.compared
        self._put("Say What the Points Are", replace(ellipse, compared=beside))

    def set_method(self, method: str) -> None:
        """Choose the fit for the results. If it was a comparison, the two change places."""
        old = self.current.method
        compared = tuple(old if each == method else each for each in self.current.methods[1:])
        self.change("Choose Fit", method=method, compared=compared, is_arc=False)

    def compare(self, method: str, shown: bool) -> None:
        others = tuple(each for each in self.current.compared if each != method)
        self.change("Compare Fits", compared=(method, *others) if shown else others)

    def project(self, shown: bool) -> None:
        self.change("Show Projections" if shown else "Hide Projections", projected=shown)

    def generate(self, generator: Generator, gesture: object = None) -> None:
        """Make the current ellipse's points anew."""
        ellipse = replace(self.current.with_points(generator.points(), 0), generator=generator)
        if not self.current.generator or generator.pattern != self.current.generator.pattern:
            ellipse = ellipse.with_spread(generator.spread)
        self._put("Generate Points", ellipse, gesture)

    def place_on_photo(self, placed: bool) -> None:
        """Take the current points to be pixels of the last photo seen, or to have none."""
        last = self.photos.last_shown
        frame = last.frame if placed and last else self.state.free_frame
        self.change("Place Points", frame=frame, generator=None, unit="", track="")

    # The current ellipse's points

    def select(self, indices: ArrayLike) -> None:
        """Select the points with these indices, which are in order."""
        indices = np.asarray(indices, np.intp)
        if not np.array_equal(indices, self.selection):
            self.selection = indices
            self.selected.emit()

    def select_all(self) -> None:
        self.select(np.arange(self.current.count))

    def add_points(self, positions: ArrayLike, gesture: object = None) -> None:
        """Add one point (2,), or several (n, 2). With a gesture, they are part of a stroke."""
        old, new = self.current, np.reshape(positions, (-1, 2))
        drawn = old.drawn + len(new) * bool(gesture)
        ellipse = old.with_points(np.vstack([old.points, new]), drawn)
        self._put("Draw" if gesture else "Add Point", ellipse, gesture)

    def set_point(self, index: int, position: ArrayLike) -> None:
        points = self.current.points.copy()
        points[index] = position
        self._put("Edit Point", self.current.with_points(points))

    def move_selection(self, shift: ArrayLike, gesture: object = None) -> None:
        if len(self.selection):
            points = self.current.points.copy()
            points[self.selection] += shift
            self._put("Move Points", self.current.with_points(points), gesture)

    def delete_points(self, indices: ArrayLike) -> None:
        if np.size(indices):
            points = np.delete(self.current.points, np.asarray(indices, np.intp), axis=0)
            self._put("Delete Points", self.current.with_points(points))

    def clear(self) -> None:
        empty = self.current.with_points(())
        self._put("Clear Points", replace(empty, generator=None, imported=False, marks=()))

    def _put(self, label: str, ellipse: PointSet, gesture: object = None) -> None:
        """Put an ellipse in the place of the current one."""
        if ellipse == self.current:
            return
        ellipse, old = replace(ellipse, sample=False), self.current
        ellipses = [ellipse if each is old else each for each in self.state.ellipses]
        if old.name not in self.state.named:
            ellipses.append(ellipse)
        state = self.photos.with_recorded(self.state, ellipse.frame)
        self.edit(label, replace(state, ellipses=tuple(ellipses)), gesture)

    def _on_document_changed(self) -> None:
        before, self.state = self.state, self.document.workspace.ellipses
        if self.state is not before:
            ellipse, old = self._current_after(before), self.current
            is_intact = ellipse.count == old.count and (
                ellipse.name == old.name or ellipse.coordinates is old.coordinates
            )
            self._show(ellipse, self.selection if is_intact else _NO_POINTS)

    def _on_document_replaced(self) -> None:
        self.state = state = self.document.workspace.ellipses
        self.fitter.clear()
        on_photos = [each for each in state.ellipses if each.frame in state.photo_of]
        on_photos.sort(key=lambda each: state.photo_of[each.frame].has_picture)
        if on_photos or not state.photos:
            self._show((on_photos or state.ellipses or [_BLANK])[-1])
        else:
            self._show(self.draft(state.photos[0].frame))
        self.replaced.emit()

    def _current_after(self, before: EllipsesState) -> PointSet:
        """Return the ellipse that shows a change best, whether that was an edit, undo or redo."""
        state, old = self.state, self.current
        changed = [each for each in state.ellipses if before.named.get(each.name) is not each]
        arrived = [each.frame for each in state.photos if each.frame not in before.photo_of]
        if len(changed) == 1 and not arrived:
            return changed[0]
        thinned = list({each.frame for each in before.ellipses if each.name not in state.named})
        frame = arrived[0] if arrived else thinned[0] if len(thinned) == 1 else old.frame
        if (same := state.named.get(old.name)) and same.frame == frame:
            return same
        frames = {*state.photo_of, *(each.frame for each in state.ellipses)}
        frame = min(frames, key=lambda each: abs(each - frame), default=frame)
        there, earlier = state.in_frame(frame), [each.name for each in before.in_frame(frame)]
        if not there or (frame == old.frame and old.name not in earlier and not changed):
            return self.draft(frame)
        place = earlier.index(old.name) if old.name in earlier else len(there)
        return there[min(place, len(there) - 1)]

    def _show(self, ellipse: PointSet, selection: Array = _NO_POINTS) -> None:
        self.current, self.selection = ellipse, selection
        self.photos.update()
        self.fitter.update(self.state, ellipse.name)
        self.changed.emit()
