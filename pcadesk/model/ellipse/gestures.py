"""What a press, a drag and a release on the canvas mean. Spots are in screen pixels."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QObject, Signal

from pcadesk.core.arrays import Array
from pcadesk.document.ellipses import Ruler
from pcadesk.model.ellipse.stage import Stage

_REACH = 7
"""A press this near a point is on it."""
_SLIP = 9
"""A hand that clicks quickly moves this far with the button down, and means no pan."""
_SLIP_ON_POINT = 3


@dataclass(eq=False)
class _Press:
    start: Array
    last: Array
    shift: bool = False
    hit: tuple[int, int] | None = None
    """The positions of an ellipse, and of its point that was pressed."""
    dragged: bool = False
    offset: Array = field(default_factory=lambda: np.zeros(2))
    """From the pointer to that point, on the sheet."""


class Gestures(QObject):
    changed = Signal()
    """The box or the ruler is to be painted again."""
    ruler_changed = Signal()

    def __init__(self, stage: Stage) -> None:
        super().__init__(stage)
        self._stage, self._model = stage, stage.model
        self._press: _Press | None = None
        self._adding = False
        """Whether the last gesture added a point."""
        self._nudging: tuple[Array] | None = None
        self.ruler: list[Array] | None = None
        """While the scale is being set: the ends that have been clicked, on the photo."""
        self._sheet = self._model.current.sheet, stage.picture
        self._model.changed.connect(self._follow)

    @property
    def box(self) -> Array | None:
        """(2, 2): the corners of the selection that is being dragged out."""
        press = self._press
        if press and press.dragged and press.shift and self.ruler is None:
            return np.array([press.start, press.last])
        return None

    @property
    def is_panning(self) -> bool:
        press = self._press
        return bool(press and press.dragged and not press.hit and self.box is None)

    def point_at(self, spot: Array, reach: float = _REACH) -> tuple[int, int] | None:
        """Return the positions of an ellipse and its point here. The current ellipse goes first."""
        model = self._model
        ellipses = sorted(enumerate(model.measuring.ellipses), key=lambda e: e[0] != model.index)
        for index, ellipse in ellipses if self.ruler is None else ():
            if ellipse.sheet == model.current.sheet:
                position = self._stage.view.nearest(ellipse.points, spot, reach)
                if position is not None:
                    return index, position
        return None

    def press(self, spot: Array, *, shift: bool = False, repeated: bool = False) -> None:
        """`repeated` is for the second press of a double click, which is a click like any other."""
        # Just after adding a point, only the very same spot is that point again.
        hit = self.point_at(spot, 1.5 if repeated and self._adding else _REACH)
        self._press = _Press(spot, spot, shift, hit=hit)

    def press_to_pan(self, spot: Array) -> None:
        self._press = _Press(spot, spot, dragged=True)

    def move(self, spot: Array) -> None:
        if (press := self._press) is None:
            return
        if not press.dragged:
            if np.hypot(*(spot - press.start)) <= (_SLIP_ON_POINT if press.hit else _SLIP):
                return
            self._start_drag(press)
        last, press.last = press.last, spot
        if press.hit:
            held = self._model.current.points[press.hit[1]]
            self._model.move_selection(self._stage.view.to_sheet(spot) + press.offset - held, press)
        elif self.box is None:
            self._stage.pan(spot - last)
        else:
            self.changed.emit()

    def release(self) -> None:
        model, box, press = self._model, self.box, self._press
        self._let_go()
        if box is not None:
            model.select(self._stage.view.inside(model.current.points, box))
        elif press and not press.dragged:
            self._click(press)
        self.changed.emit()

    def place(self, spot: Array, *, select: bool = True, straight: bool = False) -> None:
        """Put a point here, or an end of the ruler."""
        if self.ruler is None:
            self._model.add_point(self._stage.view.to_sheet(spot), select=select)
            self._adding = True
            return
        end = self.ruler_end(spot, straight=straight)
        if len(self.ruler) != 1:
            self._set_ruler([end])
        elif np.abs(self._stage.view.to_screen(self.ruler[0]) - spot).max() > _SLIP_ON_POINT:
            self._set_ruler([*self.ruler, end])

    def remove_at(self, spot: Array) -> None:
        if not self._press and (hit := self.point_at(spot)):
            self._model.choose(hit[0])
            self._model.delete_points([hit[1]])

    def nudge(self, shift: ArrayLike) -> None:
        """Move the selection by so many screen pixels. Nudges of one selection are one step."""
        if self._nudging is None or self._nudging[0] is not self._model.selection:
            self._nudging = (self._model.selection,)
        self._model.move_selection(shift / self._stage.view.scale, self._nudging)

    def select_next(self, step: int) -> None:
        model = self._model
        if model.current.count:
            now = model.selection[0] if len(model.selection) else -1 if step > 0 else 0
            model.select([(now + step) % model.current.count])

    # The ruler

    def use_ruler(self, used: bool) -> None:
        if used != (self.ruler is not None):
            self._set_ruler([] if used and self._stage.picture else None)

    def ruler_end(self, spot: Array, *, straight: bool) -> Array:
        """Return the place at a spot, or the nearest one level with or plumb to the first end."""
        view = self._stage.view
        end = view.to_sheet(spot)
        if straight and self.ruler and len(self.ruler) == 1:
            lesser = np.abs(view.to_screen(self.ruler[0]) - spot).argmin()
            end[lesser] = self.ruler[0][lesser]
        return end

    def set_scale(self, length: float, unit: str) -> None:
        """Say how long the ruler really is."""
        if self.ruler and len(self.ruler) == 2:
            start, end = (tuple(each.tolist()) for each in self.ruler)
            self._stage.photos.set_ruler(Ruler(start, end, length, unit))
            self._set_ruler(None)

    def _set_ruler(self, ends: list[Array] | None) -> None:
        self.ruler = ends
        self.ruler_changed.emit()
        self.changed.emit()

    def _start_drag(self, press: _Press) -> None:
        press.dragged, model = True, self._model
        if press.shift:
            press.hit = None
        elif press.hit:
            self._adding = False
            self._pick(*press.hit, keep=True)
            model.fitter.hurry(model.current.name)
            held = model.current.points[press.hit[1]]
            press.offset = held - self._stage.view.to_sheet(press.start)

    def _click(self, press: _Press) -> None:
        model, hit = self._model, press.hit
        # Cells touch: while one is being clicked out, a neighbour's point must not take the click.
        if hit and hit[0] != model.index and (self._adding or not model.current.count):
            hit = None
        if hit is None:
            if not press.shift or self.ruler is not None:
                self.place(press.start, straight=press.shift)
            return
        self._adding = False
        if press.shift and hit[0] == model.index:
            model.select(np.setxor1d(model.selection, [hit[1]], assume_unique=True))
        else:
            self._pick(*hit, keep=False)

    def _pick(self, index: int, position: int, *, keep: bool) -> None:
        self._model.choose(index)
        if not (keep and position in self._model.selection):
            self._model.select([position])

    def _follow(self) -> None:
        """Let go of what is no longer there, after an undo or an arrival."""
        model, press = self._model, self._press
        if (sheet := (model.current.sheet, self._stage.picture)) != self._sheet:
            self._sheet = sheet
            self._let_go()
            self.use_ruler(False)
        elif press and press.hit:
            index, position = press.hit
            ellipses = model.measuring.ellipses
            is_gone = index >= len(ellipses) or position >= ellipses[index].count
            if is_gone or (press.dragged and index != model.index):
                self._let_go()

    def _let_go(self) -> None:
        self._press = None
        self._model.fitter.relax()
