"""The picture panel: two pictures to compare, with one zoom and pan for both."""

import math
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QTransform
from PySide6.QtWidgets import QWidget

from pcadesk.core.display import ColourScale
from pcadesk.core.selection import Region
from pcadesk.core.wording import number
from pcadesk.gui.controls import described
from pcadesk.gui.images.scene import (
    Align,
    FrameRequest,
    ImageScene,
    RenderedFrame,
    draw_badge,
    draw_chequers,
    draw_colour_bar,
    draw_layer,
    draw_plate,
    is_slow,
    render,
)
from pcadesk.gui.theme import GAP, colours
from pcadesk.gui.viewport import Navigator, Viewport
from pcadesk.model.async_result import AsyncResult
from pcadesk.model.images.view import CompareMode
from pcadesk.model.worker import Policy, Worker

_GRIP = 13
_PAN_KEYS = {
    Qt.Key.Key_Left: (80, 0),
    Qt.Key.Key_Right: (-80, 0),
    Qt.Key.Key_Up: (0, 80),
    Qt.Key.Key_Down: (0, -80),
}


class ImagePanel(QWidget):
    frame_changed = Signal()
    pointed = Signal(object)
    """The row and column under the pointer, or None."""
    region_chosen = Signal(object)
    """The `Region` that the user dragged, or None after a click or Esc."""

    def __init__(self, worker: Worker) -> None:
        super().__init__()
        self.scene: ImageScene | None = None
        self.frame: RenderedFrame | None = None
        """The newest that is rendered. During a drag it is a little behind the scene."""
        self._draft: AsyncResult[FrameRequest, RenderedFrame] = AsyncResult(
            worker, lambda request, _: render(request), policy=Policy.THROTTLE
        )
        self._full: AsyncResult[FrameRequest, RenderedFrame] = AsyncResult(
            worker, lambda request, _: render(request), threads=1, delay=120
        )
        self._navigator = Navigator(self, self._pane_at)
        self._earlier_views: dict[object, Viewport] = {}
        self._advice = self._region_hint = ""
        self._outline: Region | None = None
        self._divider = 0.5
        self._moves_divider = False
        self._pointer: QPointF | None = None
        self._region_start: QPointF | None = None
        described(self, "Original and rebuilt image")
        self.setMouseTracking(True)
        self.setMinimumSize(240, 160)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self._navigator.changed.connect(self._on_viewport_changed)
        for frames in (self._draft, self._full):
            frames.changed.connect(self._on_rendered)
            self.destroyed.connect(frames.clear)  # They belong to the worker, and hold images.

    @property
    def viewport(self) -> Viewport:
        return self._navigator.viewport

    def show_scene(self, scene: ImageScene | None) -> None:
        """Show this scene, or with None make way for other images and forget the zoom."""
        if scene == self.scene:
            return
        view, size = self.viewport, scene.size[::-1] if scene else None
        self.scene, stretch = scene, scene.pixel_aspect if scene else 1.0
        if (size, stretch) != (view.picture, view.stretch):
            self._earlier_views = {**self._earlier_views, view.picture: view} if scene else {}
            self._show_only(None)
            self._navigator.set_viewport(self._earlier_views.get(size, view.showing(size, stretch)))
        elif scene and scene.right is None:  # One that is shown, or on its way, is outdated.
            self._show_only(self.frame and replace(self.frame, right=None))
        self._navigator.update_size()
        self._request_frame()

    def set_advice(self, advice: str) -> None:
        """Say what to do while there is no picture."""
        if advice != self._advice:
            self._advice = advice
            self.update()

    def ask_for_regions(self, hint: str, outline: Region | None = None) -> None:
        """While there is a hint to show, a drag draws a rectangle. `outline` is the last one."""
        if (hint, outline) != (self._region_hint, self._outline):
            self._region_hint, self._outline = hint, outline
            self.update()

    def zoom_by(self, factor: float) -> None:
        self._navigator.zoom(factor)

    def zoom_fit(self) -> None:
        self._navigator.set_viewport(self.viewport.fitted())

    def zoom_actual(self) -> None:
        self._navigator.set_viewport(self.viewport.actual_size())

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(colours().stage))
            if self.frame:
                self._draw_frame(painter, self.frame)
                self._draw_region_and_readout(painter)
            elif self.scene is None:
                painter.setPen(QColor(colours().faint))
                painter.drawText(self.rect(), Align.AlignCenter, self._advice)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        position, is_left = event.position(), event.button() == Qt.MouseButton.LeftButton
        if is_left and self._grabs_divider(position):
            self._moves_divider = True
            self.mouseMoveEvent(event)
        elif is_left and self._region_hint:
            self._region_start = position
        else:
            self._navigator.start_pan(position)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._pointer = position = event.position()
        if self._moves_divider:
            shown = self._covered(self._panes()[0])
            self._move_divider((position.x() - shown.left()) / max(shown.width(), 1))
        elif not event.buttons():
            shapes = Qt.CursorShape
            usual = shapes.CrossCursor if self._region_hint else shapes.ArrowCursor
            self.setCursor(shapes.SplitHCursor if self._grabs_divider(position) else usual)
            self.pointed.emit(self._pixel_at(position))
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        start, self._region_start, self._moves_divider = self._region_start, None, False
        if start is not None:
            is_drag = (event.position() - start).manhattanLength() > 3
            self.region_chosen.emit(self._region(start, event.position()) if is_drag else None)
            self.update()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.zoom_fit()

    def leaveEvent(self, event: QEvent) -> None:
        self._pointer = None
        self.update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, pane = Qt.Key(event.key()), self._panes()[0]
        if key in _PAN_KEYS and event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self._move_divider(self._divider - _PAN_KEYS[key][0] / 1600)
        elif key in _PAN_KEYS:
            self._navigator.pan(_PAN_KEYS[key])
        elif self._region_hint and key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.region_chosen.emit(self._region(pane.topLeft(), pane.bottomRight()))
        elif self._region_hint and key == Qt.Key.Key_Escape:
            self.region_chosen.emit(None)
        else:
            super().keyPressEvent(event)

    def _on_viewport_changed(self) -> None:
        self._request_frame()
        self.update()

    def _request_frame(self) -> None:
        if (scene := self.scene) is None:
            return
        # A slow frame comes as a draft first, and in full once the hand has paused.
        patch = self.viewport.patch
        request = FrameRequest(scene, patch, is_slow(scene, patch), self.frame)
        self._draft.update(request)
        self._full.update(replace(request, is_draft=False) if request.is_draft else None)

    def _on_rendered(self) -> None:
        # A draft of an earlier scene is still progress, unless a full frame has overtaken it.
        frame = self._full.current or (self._draft.result if self.sender() is self._draft else None)
        before = self.frame
        if frame is None or frame is before:
            return
        self.frame = frame
        same_left = before and (before.left, before.selection) == (frame.left, frame.selection)
        if same_left and before and before.right and self._pointer is None and self._wipes:
            self.update(self.rect().adjusted(int(self._divider_x()) - _GRIP, 0, 0, 0))
        else:
            self.update()
        self.frame_changed.emit()

    def _show_only(self, frame: RenderedFrame | None) -> None:
        self._draft.clear()
        self._full.clear()
        self.frame = frame
        self.update()
        self.frame_changed.emit()

    @property
    def _wipes(self) -> bool:
        scene = self.scene
        return bool(scene and scene.left and scene.right and scene.comparison is CompareMode.WIPE)

    def _panes(self) -> list[QRectF]:
        """Return the room of each picture: beside or above each other, whichever is larger."""
        room, scene = QRectF(self.rect()), self.scene
        if not (scene and scene.left and scene.comparison is CompareMode.SIDE_BY_SIDE):
            return [room]
        height, width = scene.size
        across, down = room.width() / width, room.height() / (height * scene.pixel_aspect)
        if 1.2 * min(across / 2, down) >= min(across, down / 2):
            room.setWidth((self.width() - GAP) // 2)
            return [room, room.translated(room.width() + GAP, 0)]
        room.setHeight((self.height() - GAP) // 2)
        return [room, room.translated(0, room.height() + GAP)]

    def _pane_at(self, position: QPointF) -> QRectF:
        panes = self._panes()
        return panes[-1] if panes[-1].contains(position) else panes[0]

    def _transform(self, pane: QRectF) -> QTransform:
        return self.viewport.transform(pane.topLeft())

    def _whole(self) -> QRectF:
        return QRectF(0, 0, *(self.viewport.picture or (0, 0)))

    def _covered(self, pane: QRectF) -> QRectF:
        """Return the part of a pane that the picture covers."""
        return self._transform(pane).mapRect(self._whole()) & pane

    def _pixel_at(self, position: QPointF) -> tuple[int, int] | None:
        point = self._transform(self._pane_at(position)).inverted()[0].map(position)
        row, column = math.floor(point.y()), math.floor(point.x())
        return (row, column) if self._whole().toRect().contains(column, row) else None

    def _region(self, start: QPointF, end: QPointF) -> Region | None:
        """Return the whole pixels of the picture between two points of the widget."""
        back, _ = self._transform(self._pane_at(start)).inverted()
        corners = (QPointF(back.map(point).toPoint()) for point in (start, end))
        box = (QRectF(*corners).normalized() & self._whole()).toRect()
        if box.isEmpty():
            return None
        return Region(box.top(), box.bottom() + 1, box.left(), box.right() + 1)

    def _divider_x(self) -> float:
        shown = self._covered(self._panes()[0])
        return round(shown.left() + self._divider * shown.width())

    def _move_divider(self, share: float) -> None:
        self._divider = min(max(share, 0), 1)
        self.update()

    def _grabs_divider(self, position: QPointF) -> bool:
        """With nothing else for a drag to do, one that starts anywhere moves the divider."""
        off = position - QPointF(self._divider_x(), self._covered(self._panes()[0]).center().y())
        if self._region_hint:
            return self._wipes and math.hypot(off.x(), off.y()) <= _GRIP + 3
        return self._wipes and (abs(off.x()) <= _GRIP or self.viewport.is_fitted)

    def _draw_frame(self, painter: QPainter, frame: RenderedFrame) -> None:
        panes, scene = self._panes(), frame.scene
        sides = [panes[0], panes[-1]]
        clips, rooms = [self._covered(pane) for pane in sides], sides
        corners = [Align.AlignHCenter] * 2
        wipes = self._wipes and frame.left and frame.right
        if wipes:
            clips[0].setRight(self._divider_x())
            clips[1].setLeft(self._divider_x())
            rooms, corners = clips, [Align.AlignLeft, Align.AlignRight]
        left = frame.left if wipes or len(panes) == 2 or frame.right is None else None
        for side, (layer, picture) in enumerate([(left, scene.left), (frame.right, scene.right)]):
            if layer is None or picture is None:
                continue
            if layer.image.hasAlphaChannel():
                draw_chequers(painter, clips[side])
            for each in filter(None, (layer, frame.selection)):
                draw_layer(painter, each, self._transform(sides[side]), clips[side])
            draw_badge(painter, picture.caption, rooms[side], corners[side] | Align.AlignTop)
            if isinstance(picture.colouring, ColourScale):
                draw_plate(painter, box := self._colour_bar_box())
                draw_colour_bar(painter, picture.colouring, layer, box)
        if wipes:
            _draw_divider(painter, QLineF(clips[1].topLeft(), clips[1].bottomLeft()))

    def _colour_bar_box(self) -> QRectF:
        box = QRectF(0, 0, min(200, self.width() / 2), 12 + self.fontMetrics().height())
        box.moveBottomRight(QPointF(self.width() - 2 * GAP, self.height() - GAP - 3))
        return box

    def _draw_region_and_readout(self, painter: QPainter) -> None:
        region, text = self._outline, self._region_hint
        if self._pointer is not None and self._region_start is not None:
            region = self._region(self._region_start, self._pointer)
            size = _box(region).toRect() if region else None
            text = f"{size.width():,} × {size.height():,} px" if size else ""
        elif self._pointer is not None and not self._moves_divider:
            text = self._readout(self._pointer) or text
        for pane in self._panes():
            if region:
                painter.setBrush(Qt.BrushStyle.NoBrush)
                for colour, width in (("black", 4), (colours().contrast, 2)):
                    painter.setPen(QPen(QColor(colour), width))
                    painter.drawRect(self._transform(pane).mapRect(_box(region)) & pane)
        room, bar = QRectF(self.rect()), self._colour_bar_box()
        has_bar = self.scene and isinstance(self.scene.pictures[-1].colouring, ColourScale)
        if has_bar and self.fontMetrics().horizontalAdvance(text) + 4 * GAP > bar.left():
            room.setBottom(bar.top())
        draw_badge(painter, text, room, Align.AlignBottom | Align.AlignLeft)

    def _readout(self, position: QPointF) -> str:
        if self.scene is None or (pixel := self._pixel_at(position)) is None:
            return ""
        rows, columns = np.array(pixel)[:, None]
        values = [
            ", ".join(map(number, picture.raster.at(rows, columns)[0, 0].tolist()))
            for picture in self.scene.pictures
            if picture.has_values
        ]
        return f"x {pixel[1]}, y {pixel[0]}:  {'  →  '.join(values)}"


def _box(region: Region) -> QRectF:
    return QRectF(QPointF(region.left, region.top), QPointF(region.right, region.bottom))


def _draw_divider(painter: QPainter, line: QLineF) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QPen(QColor("white"), 2))
    painter.drawLine(line)
    painter.setPen(QPen(QColor(0, 0, 0, 90), 1))
    painter.setBrush(QColor("white"))
    painter.drawEllipse(line.center(), _GRIP, _GRIP)
    painter.setBrush(QColor("#333"))
    for side in (-1, 1):
        corners = ((3 * side, -4), (3 * side, 4), (8 * side, 0))
        painter.drawPolygon([line.center() + QPointF(*corner) for corner in corners])
