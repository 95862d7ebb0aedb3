"""Draws a frame: the pixels, and what is written on them."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPixmap, QTransform

from pcadesk.core.display import ColourScale
from pcadesk.core.rasters import Patch
from pcadesk.core.wording import number
from pcadesk.gui.painting import to_qimage
from pcadesk.gui.theme import GAP
from pcadesk.model.images.scene import Layer
from pcadesk.model.images.viewport import Viewport

Align = Qt.AlignmentFlag
_INK, _BADGE = QColor("white"), QColor(20, 22, 26, 215)


def picture_to_widget(viewport: Viewport, pane: QRectF, ratio: float) -> QTransform:
    """Return the map from the picture's pixels to the widget, whose pixels are `ratio` large."""
    top, left = viewport.corner
    x, y = round(pane.left() * ratio) + left, round(pane.top() * ratio) + top
    return QTransform(viewport.scale / ratio, 0, 0, viewport.scale / ratio, x / ratio, y / ratio)


def draw_layer(
    painter: QPainter, layer: Layer, patch: Patch, transform: QTransform, clip: QRectF
) -> None:
    painter.save()
    painter.setClipRect(clip)
    cell = transform.m11() * patch.step
    corner = transform.map(QPointF(patch.left, patch.top) * patch.step)
    target = QRectF(corner, layer.image.size().toSizeF() * cell)
    if layer.image.hasAlphaChannel():
        painter.drawTiledPixmap(target, _chequers())
    # Close up, people want to see the pixels themselves.
    magnified = cell * painter.device().devicePixelRatioF()
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, magnified != 1 and cell < 6)
    painter.drawImage(target, layer.image)
    if layer.values is not None and cell > 3.5 * painter.fontMetrics().height():
        _write_values(painter, layer, corner, cell)
    painter.restore()


def draw_badge(painter: QPainter, text: str, room: QRectF, where: Align) -> None:
    """Write a caption in a corner, legibly on any picture."""
    metrics = painter.fontMetrics()
    room = room.adjusted(2 * GAP, GAP + 3, -2 * GAP, -GAP - 3)
    whole, text = text, metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, int(room.width()))
    if text and (text == whole or len(text) > 12):
        box = painter.boundingRect(room, where | Qt.TextFlag.TextSingleLine, text)
        _draw_plate(painter, box)
        painter.drawText(box, Qt.TextFlag.TextSingleLine, text)


def draw_colour_bar(painter: QPainter, limit: float, channels: int, room: QRectF) -> None:
    """Draw the scale of a signed picture, at the bottom right."""
    ramp = np.repeat(np.linspace(-1, 1, 255)[None, :, None], 1 if channels == 1 else 3, axis=2)
    box = QRectF(0, 0, min(200, room.width() - 4 * GAP), 12 + painter.fontMetrics().height())
    box.moveBottomRight(room.bottomRight() - QPointF(2 * GAP, GAP + 3))
    _draw_plate(painter, box)
    painter.drawImage(
        QRectF(box.x(), box.y() + 3, box.width(), 8), to_qimage(ColourScale(-1, 1).colours(ramp))
    )
    marks = {Align.AlignLeft: number(-limit, 3), Align.AlignHCenter: "0"}
    for side, text in {**marks, Align.AlignRight: f"+{number(limit, 3)}"}.items():
        painter.drawText(box, side | Align.AlignBottom, text)


def _draw_plate(painter: QPainter, box: QRectF) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(_BADGE)
    painter.drawRoundedRect(box.adjusted(-GAP, -3, GAP, 3), 4, 4)
    painter.setPen(_INK)


def _write_values(painter: QPainter, layer: Layer, corner: QPointF, cell: float) -> None:
    assert layer.values is not None
    font = painter.font()
    font.setPixelSize(int(min(cell / max(4.5, 1.6 * layer.values.shape[2]), 26)) or 1)
    painter.setFont(font)
    for row, column in np.ndindex(layer.values.shape[:2]):
        dark = layer.image.pixelColor(column, row).lightness() < 140
        painter.setPen(_INK if dark else QColor("black"))
        values = [float(value) for value in layer.values[row, column]]
        text = "\n".join(number(round(v, 3) if abs(v) < 1 else v) for v in values)
        box = QRectF(corner.x() + column * cell, corner.y() + row * cell, cell, cell)
        painter.drawText(box, Align.AlignCenter, text)


def _chequers() -> QPixmap:
    squares = np.kron([[255, 205], [205, 255]], np.ones((GAP, GAP))).astype(np.uint8)
    return QPixmap.fromImage(to_qimage(squares[..., None]))
