"""The image panel: original and rebuilt, with one zoom and pan for both."""

from dataclasses import replace

from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QResizeEvent,
    QTransform,
    QWheelEvent,
)
from PySide6.QtWidgets import QWidget

from pcadesk.core.wording import number
from pcadesk.document.images import Crop
from pcadesk.gui.controls import described
from pcadesk.gui.images.picture import (
    Align,
    draw_badge,
    draw_colour_bar,
    draw_layer,
    picture_to_widget,
)
from pcadesk.gui.theme import GAP, colours
from pcadesk.model.images.preview import Preview
from pcadesk.model.images.scene import SIDE_BY_SIDE, WIPE, Frame

_GRIP = 13
_PAN_KEYS = {
    Qt.Key.Key_Left: (0, 80),
    Qt.Key.Key_Right: (0, -80),
    Qt.Key.Key_Up: (80, 0),
    Qt.Key.Key_Down: (-80, 0),
}


class ImagePanel(QWidget):
    cropped = Signal(object)
    """The `Crop` that the user chose, or None if they gave up."""

    def __init__(self, preview: Preview) -> None:
        super().__init__()
        self._preview = preview
        self._advice = ""
        self._painted: object = None
        self._divider = 0.5
        self._cropping = False
        self._pointer: QPointF | None = None
        self._pressed: QPointF | None = None
        self._moves_divider = False
        described(self, "Original and rebuilt image")
        self.setMouseTracking(True)
        self.setMinimumSize(260, 160)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        preview.changed.connect(self._follow_preview)

    def set_advice(self, advice: str) -> None:
        """Say what to do while there is no picture."""
        self._advice = advice
        self.update()

    def set_cropping(self, cropping: bool) -> None:
        self._cropping, self._pressed = cropping, None
        if cropping:
            self.setFocus()
        self.setCursor(Qt.CursorShape.CrossCursor if cropping else Qt.CursorShape.ArrowCursor)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(colours().stage))
            if self._preview.frame:
                self._draw_frame(painter, self._preview.frame)
                self._draw_pointer(painter)
            elif self._preview.scene is None:
                painter.setPen(QColor(colours().faint))
                painter.drawText(self.rect(), Align.AlignCenter, self._advice)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._tell_pane()

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.DevicePixelRatioChange:
            self._tell_pane()
        return super().event(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        viewport = self._preview.viewport
        scale = viewport.scale * 1.25 ** (event.angleDelta().y() / 120)
        inside = event.position() - self._pane_at(event.position()).topLeft()
        inside *= self.devicePixelRatioF()
        self._preview.look(viewport.zoomed(scale, (inside.y(), inside.x())))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._pressed = event.position()
            self._moves_divider = self._grabs_divider(event.position())
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        position, self._pointer = event.position(), event.position()
        if self._cropping:
            pass
        elif self._pressed is None:
            shape = Qt.CursorShape
            self.setCursor(
                shape.SplitHCursor if self._grabs_divider(position) else shape.ArrowCursor
            )
        elif self._moves_divider:
            shown = self._shown(self._panes()[0])
            self._divider = min(max((position.x() - shown.left()) / max(shown.width(), 1), 0), 1)
        else:
            moved, self._pressed = (position - self._pressed) * self.devicePixelRatioF(), position
            self._preview.look(self._preview.viewport.panned(moved.y(), moved.x()))
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._cropping and self._pressed is not None:
            self._crop(self._dragged(self._pressed, event.position()))
        self._pressed = None

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._preview.zoom_fit()

    def leaveEvent(self, event: QEvent) -> None:
        self._pointer = None
        self.update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, pane = Qt.Key(event.key()), self._panes()[0]
        if key in _PAN_KEYS and event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self._divider = min(max(self._divider - _PAN_KEYS[key][1] / 1600, 0), 1)
            self.update()
        elif key in _PAN_KEYS:
            self._preview.look(self._preview.viewport.panned(*_PAN_KEYS[key]))
        elif self._cropping and key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._crop(self._dragged(pane.topLeft(), pane.bottomRight()))
        elif self._cropping and key == Qt.Key.Key_Escape:
            self.cropped.emit(None)
        else:
            super().keyPressEvent(event)

    def _follow_preview(self) -> None:
        """Paint again only what looks different: a new scene does not, until its frame is in."""
        self._tell_pane()
        preview = self._preview
        look = preview.frame, preview.viewport, preview.scene and preview.scene.comparison
        if look != self._painted:
            self._painted = look
            self.update()

    def _crop(self, part: QRectF) -> None:
        if not part.isEmpty():
            self.cropped.emit(Crop(*map(int, (part.x(), part.y(), part.width(), part.height()))))

    def _compares_by(self, comparison: str) -> bool:
        return self._preview.scene is not None and self._preview.scene.compares_by(comparison)

    def _panes(self) -> list[QRectF]:
        room = QRectF(self.rect())
        if not self._compares_by(SIDE_BY_SIDE):
            return [room]
        room.setWidth((self.width() - GAP) // 2)
        return [room, room.translated(room.width() + GAP, 0)]

    def _pane_at(self, position: QPointF) -> QRectF:
        panes = self._panes()
        return panes[-1] if position.x() >= panes[-1].left() else panes[0]

    def _tell_pane(self) -> None:
        size = self._panes()[0].size() * self.devicePixelRatioF()
        pane = max(1, round(size.height())), max(1, round(size.width()))
        if pane != self._preview.viewport.pane:
            self._preview.look(replace(self._preview.viewport, pane=pane))

    def _transform(self, pane: QRectF) -> QTransform:
        return picture_to_widget(self._preview.viewport, pane, self.devicePixelRatioF())

    def _whole(self) -> QRectF:
        return QRectF(0, 0, *self._preview.viewport.size[::-1])

    def _shown(self, pane: QRectF) -> QRectF:
        """Return the part of a pane that the picture covers."""
        return self._transform(pane).mapRect(self._whole()) & pane

    def _divider_x(self) -> float:
        shown = self._shown(self._panes()[0])
        return round(shown.left() + self._divider * shown.width())

    def _grabs_divider(self, position: QPointF) -> bool:
        """With nothing to pan, a drag anywhere moves the divider."""
        near = abs(position.x() - self._divider_x()) <= _GRIP
        return self._compares_by(WIPE) and (near or self._preview.viewport.zoom is None)

    def _dragged(self, start: QPointF, end: QPointF) -> QRectF:
        """Return the whole pixels of the picture between two points of the widget."""
        back, _ = self._transform(self._pane_at(start)).inverted()
        corners = (QPointF(back.map(point).toPoint()) for point in (start, end))
        return QRectF(*corners).normalized() & self._whole()

    def _draw_frame(self, painter: QPainter, frame: Frame) -> None:
        panes, scene = self._panes(), frame.scene
        left, right = self._shown(panes[0]), self._shown(panes[-1])
        rooms = [(pane, Align.AlignHCenter) for pane in (panes[0], panes[-1])]  # For captions.
        wipes = bool(self._compares_by(WIPE) and frame.original and frame.result)
        if wipes:
            left.setRight(self._divider_x())
            right.setLeft(self._divider_x())
            rooms = [(left, Align.AlignLeft), (right, Align.AlignRight)]
        if len(panes) == 2:
            painter.fillRect(
                QRectF(panes[0].topRight(), panes[1].bottomLeft()), self.palette().window()
            )
        if frame.original and (wipes or len(panes) == 2 or frame.result is None):
            draw_layer(painter, frame.original, frame.patch, self._transform(panes[0]), left)
            draw_badge(painter, scene.original_caption, rooms[0][0], rooms[0][1] | Align.AlignTop)
        if frame.result:
            draw_layer(painter, frame.result, frame.patch, self._transform(panes[-1]), right)
            draw_badge(painter, scene.caption, rooms[1][0], rooms[1][1] | Align.AlignTop)
            if scene.limit is not None:
                draw_colour_bar(painter, scene.limit, frame.result.channels, panes[-1])
        if wipes:
            self._draw_divider(painter, QLineF(right.topLeft(), right.bottomLeft()))

    def _draw_divider(self, painter: QPainter, line: QLineF) -> None:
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

    def _draw_pointer(self, painter: QPainter) -> None:
        """Draw the crop that is being dragged, or the values under the pointer."""
        text = "Drag a rectangle, or press Enter to crop to the view" if self._cropping else ""
        if self._cropping and self._pressed is not None and self._pointer is not None:
            part = self._dragged(self._pressed, self._pointer)
            text = f"{part.width():.0f} × {part.height():.0f} px"
            painter.setPen(QPen(QColor(colours().accent), 2))
            painter.setBrush(QColor(255, 255, 255, 50))
            painter.drawRect(self._transform(self._pane_at(self._pressed)).mapRect(part))
        elif self._pointer is not None and self._pressed is None and not self._cropping:
            text = self._read_out(self._pointer)
        draw_badge(painter, text, QRectF(self.rect()), Align.AlignBottom | Align.AlignLeft)

    def _read_out(self, position: QPointF) -> str:
        point = self._transform(self._pane_at(position)).inverted()[0].map(position)
        row, column, scene = int(point.y() // 1), int(point.x() // 1), self._preview.scene
        if scene is None or not (0 <= row < scene.size[0] and 0 <= column < scene.size[1]):
            return ""
        parts = [
            f"{name} {', '.join(number(float(value)) for value in values)}"
            for name, values in scene.values_at(row, column).items()
        ]
        return "  ·  ".join([f"x {column}, y {row}", *parts])
