"""Lines, dots and captions in the canvas's colours, on a screen or in a figure."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QLineF, QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPen, QPixmap, QPolygonF
from PySide6.QtWidgets import QWidget

from pcadesk.core.arrays import Array
from pcadesk.core.ellipse import FITS
from pcadesk.gui.theme import DARK, LIGHT, Colours

OUTLIER = "#e0492d"
_FIT_COLOURS = (
    (LIGHT.accent, DARK.accent),
    ("#6a4fc4", "#b5a2f7"),
    ("#b2457f", "#ee9cc8"),
    ("#00805d", "#4fd1a5"),
    (LIGHT.contrast, DARK.contrast),
    ("#6b6b00", "#d6d65c"),
)
"""On a light and on a dark ground. The fits take these and the dashes in their order."""
_DASHES = ((7, 2.5), (6, 2.5, 0.5, 2.5), (0.3, 2.5), (1.5, 2.5), (4, 3), (10, 2.5, 3, 2.5))


@dataclass(frozen=True)
class Stroke:
    colour: str
    width: float = 1.0
    dashes: tuple[float, ...] = ()
    opacity: float = 1.0

    @classmethod
    def of_fit(cls, method: str, theme: Colours, *, chosen: bool) -> "Stroke":
        """The chosen fit is solid, and each comparison has its own dashes as well as a colour."""
        style = list(FITS).index(method) % len(_DASHES)
        colour = _FIT_COLOURS[style][theme is DARK]
        return cls(colour, 1.8) if chosen else cls(colour, 1.5, _DASHES[style])

    @lru_cache(256)  # noqa: B019  A stroke is a small value, and a thousand outlines share a few.
    def pen(self) -> QPen:
        pen = QPen(faded(self.colour, self.opacity), self.width)
        if self.dashes:
            pen.setDashPattern(self.dashes)
        return pen


def faded(colour: str, opacity: float) -> QColor:
    result = QColor(colour)
    result.setAlphaF(opacity)
    return result


class Pen:
    """Draws at screen positions, which are arrays (…, 2)."""

    def __init__(self, painter: QPainter, theme: Colours, *, on_photo: bool) -> None:
        self.painter, self._on_photo = painter, on_photo
        self.theme = DARK if on_photo else theme
        """A photo may be of any colour, so it gets bright lines with a dark rim."""
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        self._font, self._small = QFont(painter.font()), QFont(painter.font())
        self._small.setPixelSize(round(0.8 * painter.fontInfo().pixelSize()))
        self.small_metrics = QFontMetricsF(self._small)

    def line(self, positions: ArrayLike, stroke: Stroke) -> None:
        polygon = _polygon(positions)
        for pen in self._pens(stroke):
            self.painter.setPen(pen)
            self.painter.drawPolyline(polygon)

    def ellipse(self, x: float, y: float, a: float, b: float, angle: float, stroke: Stroke) -> None:
        painter = self.painter
        painter.save()
        painter.translate(x, y)
        painter.rotate(math.degrees(angle))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for pen in self._pens(stroke):
            painter.setPen(pen)
            painter.drawEllipse(QPointF(), a, b)
        painter.restore()

    def segments(self, ends: ArrayLike, stroke: Stroke) -> None:
        """Draw a line for each pair of positions (n, 2, 2)."""
        self.painter.setPen(stroke.pen())
        if lines := [QLineF(*each) for each in np.reshape(ends, (-1, 4)).tolist()]:
            self.painter.drawLines(lines)

    def fill(self, positions: ArrayLike, colour: QColor) -> None:
        self.painter.setPen(Qt.PenStyle.NoPen)
        self.painter.setBrush(colour)
        self.painter.drawPolygon(_polygon(positions))

    def arrow(self, start: Array, tip: Array, stroke: Stroke) -> None:
        if (length := float(np.hypot(*(tip - start)))) > 12:
            along = (tip - start) / length
            base, across = tip - 10 * along, 4 * along[::-1] * (1, -1)
            self.line([start, base], stroke)
            self.fill([tip, base + across, base - across], QColor(stroke.colour))

    def dots(self, positions: Array, radius: float, fill: str | None, rim: Stroke) -> None:
        painter = self.painter
        if len(positions) > 100 and isinstance(painter.device(), QWidget):
            # Draw one dot and copy it, which is many times quicker.
            ratio, reach = painter.device().devicePixelRatioF(), math.ceil(radius + rim.width)
            stamp = QPixmap(QSize(2 * reach, 2 * reach) * ratio)
            stamp.setDevicePixelRatio(ratio)
            stamp.fill(Qt.GlobalColor.transparent)
            with QPainter(stamp) as one:
                Pen(one, self.theme, on_photo=False).dots(np.full((1, 2), reach), radius, fill, rim)
            for x, y in (positions - reach).tolist():
                painter.drawPixmap(QPointF(x, y), stamp)
            return
        painter.setPen(rim.pen())
        painter.setBrush(QColor(fill) if fill else Qt.BrushStyle.NoBrush)
        for x, y in positions.tolist():
            painter.drawEllipse(QPointF(x, y), radius, radius)

    def crosses(self, positions: Array, reach: float, stroke: Stroke) -> None:
        arms = reach * np.array([[[-1, -1], [1, 1]], [[-1, 1], [1, -1]]])
        self.segments(positions[:, None, None] + arms, stroke)

    def caption(
        self,
        text: str,
        position: ArrayLike,
        side: ArrayLike = (0, 0),
        colour: str | None = None,
        within: Array | None = None,
    ) -> None:
        """Write plain text beside a position: `side` (1, −1) is to its right and above it.

        If the position is on a screen of the size `within`, so is all of the text.
        """
        metrics = self.painter.fontMetrics()
        text = metrics.elidedText(text, Qt.TextElideMode.ElideRight, 640)
        size = np.array([metrics.horizontalAdvance(text) + 10, metrics.height() + 2])
        corner = np.add(position, np.subtract(side, 1) * size / 2)
        if within is not None and np.array_equal(position, np.clip(position, 0, within)):
            if not 2 <= corner[0] <= within[0] - size[0] - 2:  # Pushed back, it would cover that.
                corner[1] -= size[1]
            corner = np.clip(corner, 2, within - size - 2)
        left, top = corner.tolist()
        self.plate(QRectF(left, top, *size.tolist()))
        self.text(text, left + 5, top + 1 + metrics.ascent(), colour)

    def tag(self, text: str, x: float, y: float) -> None:
        """Write small plain text around a position, and hide as little as possible."""
        width, height = self.small_metrics.horizontalAdvance(text), self.small_metrics.capHeight()
        self.plate(QRectF(x - width / 2 - 2, y - height / 2 - 2, width + 4, height + 4))
        self.painter.setFont(self._small)
        self.text(text, x - width / 2, y + height / 2)
        self.painter.setFont(self._font)

    def plate(self, box: QRectF) -> None:
        """Veil what is behind some text."""
        self.painter.setPen(Qt.PenStyle.NoPen)
        self.painter.setBrush(faded(self.theme.base, 0.78))
        self.painter.drawRoundedRect(box, 4, 4)

    def text(self, text: str, x: float, y: float, colour: str | None = None) -> None:
        """Write plain text from the left end of its baseline."""
        self.painter.setPen(QColor(colour or self.theme.text))
        self.painter.drawText(QPointF(x, y), text)

    def _pens(self, stroke: Stroke) -> list[QPen]:
        rim = Stroke("black", stroke.width + 1.6, opacity=0.5 * stroke.opacity)
        return [rim.pen(), stroke.pen()] if self._on_photo else [stroke.pen()]


def _polygon(positions: ArrayLike) -> QPolygonF:
    return QPolygonF([QPointF(x, y) for x, y in np.asarray(positions, float).tolist()])
