"""What a press, a drag and a release on the canvas mean. Positions are in screen pixels."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QObject, QPointF, Signal

from pcadesk.core.arrays import Array
from pcadesk.document.ellipses import Scale
from pcadesk.gui.ellipse.scene import inside, on_screen
from pcadesk.gui.viewport import Navigator
from pcadesk.model.ellipse import EllipsesModel

FIND, DRAW, PAN = TOOLS = "Find", "Draw", "Pan"

_REACH = 7
"""A press this near a point or an outline is on it."""
_SLIP, _SLIP_ON_POINT = 9, 3
"""A hand that clicks quickly moves this far with the button down, and means no drag."""
_STROKE_STEP = 8


@dataclass(eq=False)
class _Press:
    """It also stands for its gesture, so that all edits of one drag are one step of undo."""

    start: Array
    last: Array
    shift: bool
    point: int | None
    """The index of the current ellipse's point that was pressed."""
    drag: Literal["points", "stroke", "box", "view"] | None = None


class Gestures(QObject):
    changed = Signal()
    """The tool, the box or the ruler changed."""

    def __init__(self, model: EllipsesModel, navigator: Navigator) -> None:
        super().__init__(navigator)
        self._model, self._navigator = model, navigator
        self._tools = {"photo": FIND, "blank": DRAW, "imported": PAN}
        self._press: _Press | None = None
        self._is_adding = False
        """Whether the last gesture added a point."""
        self._nudging: tuple[Array] | None = None
        self._frame = model.current.frame
        self.ruler: list[Array] | None = None
        """While the scale is being set: the ends that have been clicked, in the photo's pixels."""
        model.changed.connect(self._on_model_changed)
        model.replaced.connect(lambda: self._tools.update(imported=PAN))

    @property
    def tool(self) -> str:
        """What the left button does. A photo, the blank canvas and imported data each have one."""
        model = self._model
        is_lost = model.photo and not (model.photos.picture or model.photos.is_loading)
        return PAN if is_lost else self._tools[self._kind]

    @property
    def box(self) -> Array | None:
        """(2, 2): the corners of the selection that is being dragged out."""
        press = self._press
        return np.array([press.start, press.last]) if press and press.drag == "box" else None

    @property
    def needs_aim(self) -> bool:
        """Whether the pointer is placing something, so that a magnifier helps."""
        drag = self._press.drag if self._press else None
        is_placing = self.tool == DRAW or self.ruler is not None or drag == "points"
        return is_placing and drag not in ("box", "view")

    def set_tool(self, tool: str) -> None:
        self._tools[self._kind] = tool
        self._set_ruler(None)

    def point_at(self, position: Array, reach: float = _REACH) -> int | None:
        """Return the index of the current ellipse's point here, if there is one."""
        if self.ruler is not None:
            return None
        if (fit := self._model.fitted.fit) and self.tool == FIND:  # Keep a small one's inside free.
            reach = min(reach, fit.b * self._navigator.viewport.zoom / 3)
        return self._nearest(self._model.current.points, position, reach)

    def ellipse_at(self, position: Array) -> str | None:
        """Return the name of the smallest ellipse around a position, or with a point there."""
        view, (px, py) = self._navigator.viewport, position.tolist()
        found: list[tuple[float, str]] = []
        for fitted in self._model.fitted_here:
            if fitted.fit:
                x, y, a, b, angle = on_screen(view, fitted.fit)
                local = complex(px - x, py - y) * complex(math.cos(angle), -math.sin(angle))
                slack = min(_REACH, b / 5)
                if math.hypot(local.real / (a + slack), local.imag / (b + slack)) <= 1:
                    found.append((a * b, fitted.ellipse.name))
            elif self._nearest(fitted.ellipse.points, position, _REACH) is not None:
                found.append((0, fitted.ellipse.name))
        return min(found)[1] if found else None

    def press(self, position: Array, *, shift: bool = False, repeated: bool = False) -> None:
        """`repeated` is for the second press of a double click, which adds a point as well."""
        if not (self._model.photos.is_loading or (repeated and self.tool == FIND)):
            self._press = _Press(position, position, shift, self.point_at(position))

    def move(self, position: Array) -> None:
        if (press := self._press) is None:
            return
        if press.drag is None:
            slip = _SLIP if press.point is None else _SLIP_ON_POINT
            if math.dist(position, press.start) <= slip:
                return
            self._start_drag(press, position)
        view, last = self._navigator.viewport, press.last
        if press.drag == "stroke" and math.dist(position, last) < _STROKE_STEP:
            return
        press.last = position
        if press.drag == "stroke":
            self._model.add_points(view.to_data(position), press)
        elif press.drag == "points":
            self._model.move_selection((position - last) / view.scale, press)
        elif press.drag == "box":
            self.changed.emit()

    def release(self) -> None:
        model, box, press, self._press = self._model, self.box, self._press, None
        if box is not None:
            model.select(inside(self._navigator.viewport, model.current.points, box))
        elif press and press.drag is None:
            self._click(press)
        self.changed.emit()

    def place(self, position: Array, *, straight: bool = False) -> None:
        """Put an end of the ruler or a point here, or find the object here."""
        view = self._navigator.viewport
        if self.ruler is not None:
            end = self.ruler_end(position, straight=straight)
            if len(self.ruler) != 1:
                self._set_ruler([end])
            elif math.dist(view.to_screen(self.ruler[0]), view.to_screen(end)) > _SLIP_ON_POINT:
                self._set_ruler([*self.ruler, end])
        elif self.tool == FIND:
            at = view.to_data(position)
            if view.picture and np.array_equal(at, np.clip(at, 0, view.picture)):
                self._model.finder.find(at)
        elif self.tool == DRAW:
            self._model.add_points(view.to_data(position))
            self._is_adding = True

    def remove_point_at(self, position: Array) -> None:
        if self.tool != PAN and not self._press and (point := self.point_at(position)) is not None:
            self._model.delete_points([point])

    def delete(self) -> None:
        """Delete the selected points and select the one before, or else delete the ellipse."""
        model = self._model
        if len(selection := model.selection):
            model.delete_points(selection)
            model.select([max(selection[0] - 1, 0)][: model.current.count])
        elif model.current.imported and self.tool == PAN:  # A click has probably missed its point.
            model.notices.mentioned.emit("No point is selected.")
        else:
            model.delete_ellipses([model.current.name])

    def nudge(self, shift: ArrayLike) -> None:
        """Move the selection by so many screen pixels. Nudges of one selection are one step."""
        if self._nudging is None or self._nudging[0] is not self._model.selection:
            self._nudging = (self._model.selection,)
        self._model.move_selection(shift / self._navigator.viewport.scale, self._nudging)

    def select_next(self, step: int) -> None:
        model = self._model
        if model.current.count:
            now = model.selection[0] if len(model.selection) else -1 if step > 0 else 0
            model.select([(now + step) % model.current.count])

    # The ruler

    def use_ruler(self, used: bool) -> None:
        if used != (self.ruler is not None):
            self._set_ruler([] if used and self._model.photos.picture else None)

    def ruler_end(self, position: Array, *, straight: bool) -> Array:
        """Return the pixel at a position, or the nearest one in line with the first end."""
        view = self._navigator.viewport
        end = view.to_data(position)
        if straight and self.ruler and len(self.ruler) == 1:
            lesser = np.abs(view.to_screen(self.ruler[0]) - position).argmin()
            end[lesser] = self.ruler[0][lesser]
        return end

    def scale_for(self, length: float, unit: str) -> Scale:
        """Return the scale at which the ruler has this length, or without a ruler one pixel."""
        if self.ruler is None or len(self.ruler) < 2:
            return Scale(length, unit)
        (across, down), size = (self.ruler[1] - self.ruler[0]).tolist(), self._model.pixel_size
        return Scale(length / math.hypot(across, down * size.y / size.x), unit)

    def _set_ruler(self, ends: list[Array] | None) -> None:
        self.ruler = ends
        self.changed.emit()

    @property
    def _kind(self) -> str:
        model = self._model
        return "imported" if model.current.imported else "photo" if model.photo else "blank"

    def _nearest(self, points: Array, position: Array, reach: float) -> int | None:
        view = self._navigator.viewport
        near = inside(view, points, [position - reach, position + reach])
        distances = np.hypot(*(view.to_screen(points[near]) - position).T)
        return int(near[distances.argmin()]) if (distances <= reach).any() else None

    def _start_drag(self, press: _Press, position: Array) -> None:
        model, self._is_adding = self._model, False
        if self.ruler is None and press.shift:
            press.drag = "box"
        elif press.point is not None and self.tool != PAN:
            press.drag = "points"
            if press.point not in model.selection:
                model.select([press.point])
        elif self.ruler is None and self.tool == DRAW:
            if self._is_complete and self._is_far(press.start):
                model.new_ellipse()
            press.drag = "stroke"
            model.add_points(self._navigator.viewport.to_data(press.start), press)
        else:
            press.drag = "view"
            self._navigator.pan(position - press.start)
            self._navigator.start_pan(QPointF(*position))

    def _click(self, press: _Press) -> None:
        model, at = self._model, press.start
        # While an outline is being clicked out, only the very same position is a point again.
        point = self.point_at(at, 1.5) if self._is_adding and not press.shift else press.point
        self._is_adding = False
        if self.ruler is not None:
            self.place(at, straight=press.shift)
        elif point is not None:
            model.select(np.setxor1d(model.selection, [point]) if press.shift else [point])
        elif not press.shift:
            is_far = self.tool != DRAW or self._is_far(at)
            if is_far and (other := self.ellipse_at(at)) and other != model.current.name:
                model.choose(other)
                return
            if self.tool == DRAW and is_far and self._is_complete and model.photo:
                model.new_ellipse()
            self.place(at)
            model.select([model.current.count - 1] if self.tool == DRAW else [])

    @property
    def _is_complete(self) -> bool:
        comparison = self._model.fitted.comparison
        return bool(comparison and comparison.trusted_fit)

    def _is_far(self, position: Array) -> bool:
        """Say whether a point here would plainly not belong to the current ellipse."""
        fitted, view = self._model.fitted, self._navigator.viewport
        comparison = fitted.comparison
        if fitted.ellipse.count < 6 or not (comparison and fitted.fit):
            return False
        before, last = view.to_screen(fitted.ellipse.points[-2:])
        if not self._is_complete and math.dist(position, last) < 3 * math.dist(before, last):
            return False
        fit, at = comparison.trusted_fit or fitted.fit, view.to_data(position)
        distance = abs(fit.project((at * (1, fitted.request.aspect))[:, None]).distance[0])
        return bool(distance > max(fit.b / 2, 2 * _REACH / view.zoom))

    def _on_model_changed(self) -> None:
        """Let go of what is no longer there, after an undo or an arrival."""
        current, press = self._model.current, self._press
        if current.frame != self._frame:
            self._frame, self._press = current.frame, None
            self.use_ruler(False)
        elif press and press.point is not None and press.point >= current.count:
            self._press = None
