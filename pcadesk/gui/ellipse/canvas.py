"""The canvas: it paints the scene, and passes on what the mouse and the keys do.

The view moves only when the user moves it, or when another frame comes up: never for a click.
"""

from dataclasses import replace
from functools import lru_cache

import numpy as np
from PySide6.QtCore import QEvent, QRectF, Qt, QTimer
from PySide6.QtGui import (
    QColor,
    QFocusEvent,
    QFont,
    QImage,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
)
from PySide6.QtWidgets import QFrame, QGraphicsView

from pcadesk.core.arrays import Array
from pcadesk.core.progress import Progress
from pcadesk.gui.ellipse import drawing
from pcadesk.gui.ellipse.drawing import MARGIN
from pcadesk.gui.ellipse.gestures import DRAW, PAN, Gestures
from pcadesk.gui.ellipse.pen import Pen, Stroke, faded
from pcadesk.gui.ellipse.scene import (
    NO_SELECTION,
    CanvasScene,
    Selection,
    Tile,
    bounds_of,
    overview,
)
from pcadesk.gui.figures import Figure
from pcadesk.gui.theme import Colours, colours
from pcadesk.gui.viewport import Navigator, position_of
from pcadesk.model.async_result import AsyncResult
from pcadesk.model.ellipse import EllipsesModel
from pcadesk.model.ellipse.fitter import Fitted
from pcadesk.model.worker import Policy

Key, Button, Cursor = Qt.Key, Qt.MouseButton, Qt.CursorShape

_ARROWS = {Key.Key_Left: (-1, 0), Key.Key_Right: (1, 0), Key.Key_Up: (0, -1), Key.Key_Down: (0, 1)}
_BLANK = np.array([[-10.0, -10.0], [10.0, 10.0]])
_MOST_TO_HOVER = 100_000
_FIT_WAIT = 15
"""Milliseconds that painting waits for a new fit, so that a point and its ellipse move together."""
_LENS, _OVERVIEW = 132, 640
_RULER = Stroke("#ffe14d", 1.5)


class Canvas(QGraphicsView):
    def __init__(self, model: EllipsesModel) -> None:
        super().__init__()
        self._model = model
        self.navigator = Navigator(self.viewport())
        self.gestures = Gestures(model, self.navigator)
        self._layers = frozenset[str]()
        self._pointer: Array | None = None
        self._right_press = np.zeros(2)
        self._straight = self._aiming = False
        """Whether Shift is down, and whether the keys are aiming at the middle of the view."""
        self._subject: object = None
        self._framed: object = None
        """The view's position and zoom while it shows everything, as it will after a resize."""
        self._selected: tuple[object, object, Selection] = None, None, NO_SELECTION
        self._overview = lru_cache(1)(overview)
        self._background = AsyncResult(model.worker, _render, policy=Policy.THROTTLE)
        self._wait = QTimer(self, singleShot=True, timerType=Qt.TimerType.PreciseTimer)
        self.setObjectName("ellipseCanvas")
        self.setAccessibleName("Canvas")
        self.setAccessibleDescription(
            "Space clicks in the middle. The arrow keys move the selected points, or else the "
            "view. Page Up and Page Down select a point, and Delete removes it."
        )
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setMinimumSize(320, 160)
        self.setAcceptDrops(False)  # They are the window's.
        self.viewport().setAcceptDrops(False)
        self.viewport().setMouseTracking(True)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.scene_shown = self._scene()
        for signal in (model.selected, model.photos.changed, self.navigator.changed):
            signal.connect(self._update_scene)
        for signal in (self._wait.timeout, self._background.changed, self.gestures.changed):
            signal.connect(self._repaint)
        model.changed.connect(self._update_scene)
        model.fitter.changed.connect(self._on_fitted)
        model.replaced.connect(self.show_all)
        self._update_scene()

    def show_layer(self, name: str, shown: bool) -> None:
        self._layers = self._layers | {name} if shown else self._layers - {name}
        self._update_scene()

    def show_all(self) -> None:
        """Show the whole photo, or else all points and the fits that do not dwarf them."""
        view = self.navigator.viewport
        if view.picture:
            self.navigator.set_viewport(view.fitted())
            return
        view = replace(view, margin=0.13 * min(view.width, view.height)).fitting(self._extent())
        self._framed = view.x, view.y, view.zoom
        self.navigator.set_viewport(view)

    def reveal(self) -> None:
        """Move the view, if any of the current ellipse's points is outside it."""
        points, view = self._model.current.points, self.navigator.viewport
        if len(points) and self._crops(bounds := bounds_of(points)):
            if not view.picture:
                self.show_all()
            else:
                self.navigator.pan(view.middle - view.to_screen(bounds.mean(axis=0)))

    def figure(self) -> Figure:
        size = self.navigator.viewport.picture
        return drawing.figure_of(
            self.scene_shown, np.array([(0, 0), size]) if size else self._extent()
        )

    def paintEvent(self, event: QPaintEvent) -> None:
        scene, theme = self.scene_shown, colours()
        with QPainter(self.viewport()) as painter:
            painter.fillRect(event.rect(), QColor(theme.stage if scene.picture else theme.base))
            pen = Pen(painter, theme, on_photo=scene.picture is not None)
            self._draw_background(pen, scene)
            if scene.current:
                drawing.draw_ellipse(pen, scene, scene.current)
            if scene.picture:
                drawing.draw_scale_bar(pen, scene, MARGIN, scene.viewport.height - MARGIN)
            elif self._model.photo or any(each.ellipse.count for each in scene.ellipses):
                drawing.draw_legend(pen, scene)
            else:
                (x, y), line = scene.viewport.middle * (1, 0.72), painter.fontMetrics().height()
                pen.caption("Click or draw points around an ellipse,", (x, y - 0.6 * line))
                pen.caption("or drop photos to measure, or paste a table.", (x, y + 0.6 * line))
            self._draw_tools(pen, scene)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self._is_framed:
            self.show_all()
        elif not self.navigator.viewport.picture:  # Hold the top left corner still.
            grown = event.size() - event.oldSize()
            self.navigator.pan((-grown.width() / 2, -grown.height() / 2))

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange and self.isVisible():
            self._update_scene()

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Leave:
            self._pointer = None
            self._repaint()
        return super().viewportEvent(event)

    def focusInEvent(self, event: QFocusEvent) -> None:
        tabbed = (Qt.FocusReason.TabFocusReason, Qt.FocusReason.BacktabFocusReason)
        self._aiming = event.gotFocus() and event.reason() in tabbed
        self._repaint()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self.focusInEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        position, self._aiming, self._framed = position_of(event.position()), False, None
        if event.button() == Button.LeftButton:
            repeated = event.type() == QEvent.Type.MouseButtonDblClick
            self.gestures.press(position, shift=_has_shift(event), repeated=repeated)
        elif event.button() == Button.RightButton:
            self._right_press = position
            self.navigator.start_pan(event.position())

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._pointer, self._straight = position_of(event.position()), _has_shift(event)
        self.gestures.move(self._pointer)
        self._update_cursor(self._pointer, is_dragging=event.buttons() != Button.NoButton)
        is_hovering = event.buttons() == Button.NoButton
        if self._aiming or (is_hovering and self._model.photo and self.gestures.needs_aim):
            self._aiming = False
            self._repaint()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        position = position_of(event.position())
        if event.button() == Button.LeftButton:
            self.gestures.release()
        elif event.button() == Button.RightButton and abs(position - self._right_press).max() < 4:
            self.gestures.remove_point_at(position)
        self._update_cursor(position, is_dragging=False)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, model, gestures = event.key(), self._model, self.gestures
        if key in _ARROWS:
            self._step(np.array(_ARROWS[Key(key)]), far=_has_shift(event))
        elif key == Key.Key_Space:
            self._aiming, self._framed = True, None
            model.select([])
            gestures.place(self.navigator.viewport.middle)
        elif key in (Key.Key_Delete, Key.Key_Backspace):
            if len(model.selection) or not event.isAutoRepeat():
                gestures.delete()
        elif key in (Key.Key_PageDown, Key.Key_PageUp):
            gestures.select_next(1 if key == Key.Key_PageDown else -1)
        elif event.matches(QKeySequence.StandardKey.SelectAll):
            model.select_all()
        elif key == Key.Key_Escape:
            gestures.use_ruler(False)
            model.select([])
        else:
            event.ignore()

    def _step(self, direction: Array, *, far: bool) -> None:
        self._aiming = not len(self._model.selection) or self.gestures.ruler is not None
        if self._aiming:
            self.navigator.pan(-direction * (40 if far else 4))
        else:
            self.gestures.nudge(direction * (10 if far else 1))

    def _update_cursor(self, position: Array, *, is_dragging: bool) -> None:
        gestures, current = self.gestures, self._model.current
        shape = Cursor.CrossCursor
        if self.navigator.is_panning:
            shape = Cursor.ClosedHandCursor
        elif is_dragging or gestures.ruler is not None:
            pass
        elif gestures.tool == PAN:
            shape = Cursor.OpenHandCursor
        elif current.count <= _MOST_TO_HOVER and gestures.point_at(position) is not None:
            shape = Cursor.SizeAllCursor
        elif gestures.tool != DRAW and gestures.ellipse_at(position) not in (None, current.name):
            shape = Cursor.PointingHandCursor
        self.viewport().setCursor(shape)

    # The scene

    @property
    def _is_framed(self) -> bool:
        view = self.navigator.viewport
        return self._framed == (view.x, view.y, view.zoom)

    def _scene(self) -> CanvasScene:
        model, current = self._model, self._model.current
        if self._selected[0] is not model.selection or self._selected[1] is not current.coordinates:
            points, chosen = current.points, model.selection
            selection = Selection(points if len(chosen) == len(points) else points.take(chosen, 0))
            self._selected = model.selection, current.coordinates, selection
        others = (each for each in model.fitted_here if each.ellipse is not current)
        return CanvasScene(
            *(self.navigator.viewport, model.pixel_size, current.frame),
            *(tuple(others), model.fitted, self._selected[2]),
            *(model.photos.picture, model.photo.contrast if model.photo else None, self._layers),
        )

    def _update_scene(self) -> None:
        model = self._model
        if model.photos.is_loading:  # The last photo stays, so that a stack does not flicker.
            return
        picture, size = model.photos.picture, model.pixel_size
        stretch = size.y / size.x if model.photo else -1.0
        # Among photos of one size, the view stays where it is.
        subject = picture.size if picture else model.current.frame, round(stretch, 9)
        if subject != self._subject:
            self._subject, view = subject, replace(self.navigator.viewport, margin=8)
            self.navigator.set_viewport(view.showing(picture.size if picture else None, stretch))
            self.show_all()
        self.scene_shown = self._scene()
        slow = self.scene_shown.background
        is_empty = not (slow.picture or slow.ellipses)
        self._background.update(None if is_empty else (slow, colours(), self.font()))
        if model.fitted.is_current or slow.current:
            self._repaint()
        elif not self._wait.isActive():  # Painting now would only hold up the thread that fits.
            self._wait.start(_FIT_WAIT)

    def _on_fitted(self) -> None:
        self._update_scene()
        self._repaint()
        if self._is_framed and self._model.fitter.is_settled and self._crops(self._extent()):
            self.show_all()

    def _extent(self) -> Array:
        parts = [part for each in self._scene().ellipses for part in _positions_to_show(each)]
        return bounds_of(np.concatenate(parts)) if parts else _BLANK

    def _crops(self, bounds: Array) -> bool:
        corners = self.navigator.viewport.to_screen(bounds)
        return bool((corners < 0).any() or (corners > self.navigator.viewport.size).any())

    def _repaint(self) -> None:
        self._wait.stop()
        self.viewport().update()

    # Painting

    def _draw_background(self, pen: Pen, scene: CanvasScene) -> None:
        """Draw the last background from the worker, stretched if the view has moved since."""
        request, tile = self._background.result_request, self._background.result
        old = request[0] if request else None
        if old and (old.frame, old.picture) != (scene.frame, scene.picture):
            old = None
        if scene.picture is None:
            drawing.draw_grid(pen, scene.viewport)
        elif old is None or old.viewport != scene.viewport:
            drawing.draw_photo(pen, scene, self._overview(scene.picture, scene.contrast, _OVERVIEW))
        if old and tile:
            drawing.draw_tile(pen.painter, scene.viewport, tile)
        if old is None or old.others != scene.others:  # Such as the one that was current till now.
            drawn = {each.ellipse.name for each in old.others} if old else set()
            for fitted in [each for each in scene.others if each.ellipse.name not in drawn][:20]:
                drawing.draw_ellipse(pen, scene, fitted)

    def _draw_tools(self, pen: Pen, scene: CanvasScene) -> None:
        gestures, aim = self.gestures, scene.viewport.middle if self._aiming else self._pointer
        ends = list(gestures.ruler or ())
        if len(ends) == 1 and aim is not None:
            ends.append(gestures.ruler_end(aim, straight=self._straight))
        _draw_ruler(pen, scene, ends)
        if (box := gestures.box) is not None:
            pen.painter.setPen(Stroke(pen.theme.accent).pen())
            pen.painter.setBrush(faded(pen.theme.accent, 0.12))
            pen.painter.drawRect(QRectF(*box[0], *(box[1] - box[0])).normalized())
        if aim is not None and self._aiming:
            _draw_sight(pen, aim)
        if aim is not None and scene.picture and "Magnifier" in self._layers and gestures.needs_aim:
            _draw_magnifier(pen, scene, aim, ends)


def _render(request: tuple[CanvasScene, Colours, QFont], progress: Progress) -> Tile:
    scene, theme, font = request
    view = scene.viewport
    width, height = np.ceil(view.size * view.pixel_ratio).astype(int).tolist()
    image = QImage(width, height, QImage.Format.Format_ARGB32_Premultiplied)
    image.fill(Qt.GlobalColor.transparent)
    with QPainter(image) as painter:
        painter.scale(view.pixel_ratio, view.pixel_ratio)
        painter.setFont(font)
        drawing.draw_background(Pen(painter, theme, on_photo=scene.picture is not None), scene)
    return Tile(image, view.to_data(np.array([(0, 0), (width, height)]) / view.pixel_ratio))


def _positions_to_show(fitted: Fitted) -> list[Array]:
    """Return positions (n, 2) that a view of the ellipse should hold."""
    ellipse, comparison = fitted.ellipse, fitted.comparison
    parts = [bounds_of(ellipse.points)] if ellipse.count else []
    if ellipse.generator:
        parts.append(ellipse.generator.truth.outline(65))
    if comparison and comparison.derivation and (fit := fitted.fit):
        is_huge = fit.warnings and fit.a > 5 * comparison.derivation.spread[0]
        parts += [] if is_huge else [fit.outline(65) / (1, fitted.request.aspect)]
    return parts


def _draw_ruler(pen: Pen, scene: CanvasScene, ends: list[Array]) -> None:
    if ends:
        pen.line(positions := scene.viewport.to_screen(ends), _RULER)
        pen.dots(positions, 3.5, None, _RULER)


def _draw_sight(pen: Pen, position: Array) -> None:
    """Draw a cross that leaves the position itself clear."""
    for arm in np.array([(1, 0), (-1, 0), (0, 1), (0, -1)]):
        pen.line([position + 4 * arm, position + 13 * arm], Stroke(pen.theme.text))


def _draw_magnifier(pen: Pen, scene: CanvasScene, position: Array, ruler: list[Array]) -> None:
    """Draw the photo around a position enlarged, in a corner that is far from it."""
    view, painter, lens = scene.viewport, pen.painter, QRectF(0, 0, _LENS, _LENS)
    x, y = view.to_data(position).tolist()
    near = replace(view, width=_LENS, height=_LENS, x=x, y=y, zoom=4 * view.zoom)
    close_up, is_in_the_way = replace(scene, viewport=near), position.max() < 2 * _LENS
    painter.save()
    painter.translate(view.width - _LENS - MARGIN if is_in_the_way else MARGIN, MARGIN)
    painter.setClipRect(lens)
    painter.fillRect(lens, QColor(colours().stage))
    drawing.draw_photo(pen, close_up)
    if scene.current:  # Without its fit, which would hide the edge.
        drawing.draw_points(pen, close_up, scene.current)
    _draw_ruler(pen, close_up, ruler)
    _draw_sight(pen, near.middle)
    painter.setPen(Stroke(pen.theme.text, 3).pen())
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRect(lens)
    painter.restore()


def _has_shift(event: QMouseEvent | QKeyEvent) -> bool:
    return bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
