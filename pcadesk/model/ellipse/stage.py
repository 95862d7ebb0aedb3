"""Where the canvas looks, and the scene that it sees there.

The view moves only when the user moves it, or when another sheet comes up: never for a click.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QObject, Qt, QTimer, Signal

from pcadesk.core.arrays import Array
from pcadesk.model.ellipse.answers import true_ellipse
from pcadesk.model.ellipse.model import EllipsesModel
from pcadesk.model.ellipse.photos import Photos
from pcadesk.model.ellipse.picture import Picture
from pcadesk.model.ellipse.scene import Backdrop, Scene, Shown
from pcadesk.model.ellipse.view import View, bounds_of
from pcadesk.model.worker import Policy

_BLANK = np.array([[-10.0, -10.0], [10.0, 10.0]])
_FRAME = 15
"""Milliseconds."""
_CLOSEST = 128
"""Screen pixels to one of a photo's."""


class Stage(QObject):
    changed = Signal()
    """The scene is to be painted again."""

    def __init__(self, model: EllipsesModel) -> None:
        super().__init__(model)
        self.model, self.photos = model, Photos(model)
        self.view = View(800, 600)
        self.ratio = 1.0
        """Device pixels to one of the view's."""
        self._residuals = False
        self._framed: Array | None = None
        """What the view keeps in frame when it is resized, until the user moves it."""
        self._awaits_fit = False
        """Whether points were framed before their fit was in."""
        self._sheet: object = None
        self._backdrop = Backdrop()
        self._asked: object = None
        self._asked_of: Scene | None = None
        self._selected = model.selection, model.current.points[:0], b""
        self._jobs = model.worker.queue(Policy.THROTTLE)
        self._patience = QTimer(self, singleShot=True, timerType=Qt.TimerType.PreciseTimer)
        self._patience.timeout.connect(self.changed)
        self.changed.connect(self._patience.stop)
        model.changed.connect(self._follow_edit)
        for signal in (model.fitted, model.selected, self.photos.changed):
            signal.connect(self._follow)
        model.started_over.connect(self.fit)
        self._follow()

    @property
    def picture(self) -> Picture | None:
        return self.photos.picture if self.model.on_photo else None

    @property
    def scene(self) -> Scene:
        model, current = self.model, self.model.current
        none = current.points[:0]
        others = [
            Shown(each, model.fitter.answers.get(each.name), none, in_front=False)
            for each in model.measuring.ellipses
            if each.sheet == current.sheet and each is not current
        ]
        ellipses = (*others, Shown(current, model.answer, self._selection(), in_front=True))
        return Scene(
            self.view, model.pixel_size, ellipses, self.picture, self._backdrop, self._residuals
        )

    def show_residuals(self, shown: bool) -> None:
        self._residuals = shown
        self.changed.emit()

    def resize(self, width: float, height: float, ratio: float) -> None:
        self.ratio, old = ratio, self.view
        self.view = replace(old, width=width, height=height)
        if self._framed is None:
            self._look(self.view.panned(old.middle - self.view.middle))
        else:
            self._frame(self._framed)

    def pan(self, shift: ArrayLike) -> None:
        """Move the sheet by so many screen pixels."""
        self._framed = None
        self._look(self.view.panned(shift))

    def zoom(self, factor: float, spot: Array | None = None) -> None:
        """Zoom around a spot of the screen, or else around its middle."""
        view, self._framed = self.view, None
        if picture := self.picture:
            whole = view.fitting(picture.bounds, 0).zoom
            wanted = min(max(view.zoom * factor, whole / 8), max(_CLOSEST, whole))
            factor = wanted / view.zoom
        self._look(view.zoomed(factor, view.middle if spot is None else spot))

    def fit(self) -> None:
        """Show the whole photo, or else all points and the fits that do not dwarf them."""
        if self.picture:
            self._frame(self.picture.bounds)
            return
        self._awaits_fit = not self.model.fitter.settled
        self._frame(self._everything())

    def reveal(self) -> None:
        """Show everything, if any of the current ellipse's points is out of view."""
        if self.model.current.count and self._crops(bounds_of(self.model.current.points)):
            self.fit()

    def _everything(self) -> Array:
        parts = [part for each in self.scene.ellipses for part in _extent(each)]
        return bounds_of(np.concatenate(parts)) if parts else _BLANK

    def _crops(self, bounds: Array) -> bool:
        spots = self.view.to_screen(bounds)
        return bool((spots < 0).any() or (spots > self.view.size).any())

    def _sheet_now(self) -> object:
        current = self.model.current
        return current.sheet, current.former_photo, self.picture

    def _frame(self, bounds: Array) -> None:
        self._framed = bounds
        margin = 8 if self.picture else 0.13 * min(self.view.width, self.view.height)
        self._look(self.view.fitting(bounds, margin))

    def _look(self, view: View) -> None:
        self.view = view
        self._sharpen()
        self.changed.emit()

    def _follow_edit(self) -> None:
        """Give the new fit a frame's time, so that a point and its ellipse move together.

        Painting meanwhile would only take the interpreter from the thread that fits.
        """
        self._awaits_fit = False
        if self.model.fitter.settled or self._sheet_now() != self._sheet:
            self._follow()
            return
        self._sharpen()
        if not self._patience.isActive():
            self._patience.start(_FRAME)

    def _follow(self) -> None:
        model = self.model
        if (sheet := self._sheet_now()) == self._sheet:
            if self._awaits_fit and model.fitter.settled:
                self._awaits_fit = False
                if self._framed is not None and self._crops(self._everything()):
                    self.fit()
            self._look(self.view)
            return
        self._sheet, self._backdrop, self._asked = sheet, Backdrop(), None
        self._jobs.cancel()
        size, y_runs_up = model.pixel_size, model.measuring.photo_name(model.current) is None
        self.view = replace(self.view, stretch=-1.0 if y_runs_up else size.y / size.x)
        self.fit()

    def _selection(self) -> Array:
        """Return the selected points. They are kept, since there may be a million."""
        positions, ellipse = self.model.selection, self.model.current
        if self._selected[0] is not positions or self._selected[2] is not ellipse.coordinates:
            self._selected = positions, ellipse.points.take(positions, 0), ellipse.coordinates
        return self._selected[1]

    def _sharpen(self) -> None:
        """Ask for a new backdrop, if what it shows has changed."""
        scene, ratio = self.scene, self.ratio
        crowds = [each for each in scene.ellipses if each.is_crowd]
        # The scene is kept with what is asked, so that these identities are never reused.
        content = [
            (id(each.ellipse.coordinates), _identity(each.strays), _identity(each.selection))
            for each in crowds
        ]
        if (asked := (scene.view, ratio, content)) != self._asked:
            self._asked, self._asked_of = asked, scene
            if scene.picture or crowds:
                self._jobs.submit(lambda _: scene.sharpened(ratio).backdrop, self._receive)
            elif self._backdrop.view or self._jobs.busy:
                self._jobs.cancel()
                self._backdrop = Backdrop()

    def _receive(self, backdrop: Backdrop) -> None:
        self._backdrop = backdrop
        self.changed.emit()


def _identity(points: Array) -> int | None:
    return id(points) if len(points) else None


def _extent(shown: Shown) -> list[Array]:
    """Return places (n, 2) that a view of the ellipse should hold."""
    parts = [bounds_of(shown.ellipse.points)] if shown.ellipse.count else []
    if shown.ellipse.generator:
        parts.append(true_ellipse(shown.ellipse.generator).outline(65))
    if shown.answer and (fit := shown.answer.outcomes[0].fit):
        size, working = shown.answer.question.size, shown.answer.working
        if not shown.answer.outcomes[0].remarks or (working and fit.a < 5 * working.spread[0]):
            parts.append(fit.outline(65) / (size.x, size.y))
    return parts
