"""A chart as a frozen value, and its drawing: the same on the screen and in an exported figure.

It is drawn with a plain QPainter, which works on any thread and gives true SVG and PDF.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QImage, QPainter, QPen, QPolygonF

from pcadesk.core.arrays import Array
from pcadesk.core.wording import to_step
from pcadesk.gui.figures import Figure
from pcadesk.gui.theme import LIGHT, Colours

Range = tuple[float, float]

_ALIGN = Qt.AlignmentFlag
_SHAPES = {
    1: ((0, -1.25), (1.15, 0.85), (-1.15, 0.85)),
    2: ((-0.9, -0.9), (0.9, -0.9), (0.9, 0.9), (-0.9, 0.9)),
    3: ((0, -1.3), (1.1, 0), (0, 1.3), (-1.1, 0)),
}


@dataclass(frozen=True)
class Axis:
    label: str = ""
    limits: Range | None = None
    """None fits the data."""
    log: bool = False
    whole: bool = False
    """Whether only whole numbers get a tick."""
    text: Callable[[float], str] | None = None
    """Writes a tick's label, in place of the plain number."""


@dataclass(frozen=True, eq=False)
class Series:
    """Points, of which any with a NaN is a gap. For bars, `x` holds the edges: one more."""

    x: Any
    y: Any
    style: Literal["line", "dashed", "dots", "rings", "bars"] = "line"
    colour: str = "accent"
    """A field of `theme.Colours`, or "#rrggbb"."""
    name: str = ""
    """For the legend."""
    size: float | None = None
    """The width of a line, or the diameter of a dot."""
    shape: int = 0
    """Of dots: 0 to 3 are circles, triangles, squares and diamonds."""


@dataclass(frozen=True, eq=False)
class Chart:
    title: str = ""
    """In everyday words."""
    term: str = ""
    """The technical term, which stands beside the title."""
    x: Axis = field(default_factory=Axis)
    y: Axis = field(default_factory=Axis)
    series: tuple[Series, ...] = ()
    marks: tuple[tuple[float, str], ...] = ()
    """Upright dotted lines: where, and a label."""
    shaded: tuple[Range, ...] = ()
    """Stretches of x that are greyed."""
    image: Callable[[Colours], QImage] | None = None
    """Makes a picture that fills the limits of the axes, behind the series."""
    note: str = ""
    """What a chart without data says."""

    @property
    def limits(self) -> tuple[Range, Range]:
        """Of x and y, when all of it is shown."""
        x = _limits(self.x, [each.x for each in self.series] + [[x] for x, _ in self.marks])
        y = _limits(self.y, [each.y for each in self.series])
        has_bars = any(each.style == "bars" for each in self.series)
        return x, (0, y[1]) if has_bars else y

    def figure(self, zoom: tuple[Range, Range] | None = None) -> Figure:
        box = QRectF(12, 10, 616, 382)
        return Figure(640, 400, lambda painter, _: draw(self, painter, box, LIGHT, zoom))


class Scale:
    """Maps the values of one axis to the device, from `start` to `end`."""

    def __init__(self, axis: Axis, limits: Range, start: float, end: float) -> None:
        self.axis, self.limits, self.start, self.end = axis, limits, start, end
        self._low, self._high = map(math.log10 if axis.log else float, limits)

    def to_device(self, values: Any) -> Any:
        values = np.asarray(values, float)
        if self.axis.log:
            values = np.log10(np.maximum(values, 1e-300))
        shares = np.clip((values - self._low) / (self._high - self._low), -1e3, 1e3)
        return self.start + shares * (self.end - self.start)

    def to_value(self, place: float) -> float:
        share = (place - self.start) / ((self.end - self.start) or 1)
        value = float(self._low + share * (self._high - self._low))
        return 10 ** min(value, 300) if self.axis.log else value

    def ticks(self, room: float) -> list[tuple[float, str]]:
        """Return round values that are about `room` apart on the device, with their labels."""
        most, (low, high) = max(2.0, abs(self.end - self.start) / room), self.limits
        span = self._high - self._low
        if self.axis.log and span > 0.7:
            powers = range(math.floor(self._low), math.ceil(self._high) + 1)
            digits = (1, 2, 5) if most > 3 * span else (1,)
            every = math.ceil(span / most)
            ticks = [(d * 10.0**p, 10.0**p) for p in powers if p % every == 0 for d in digits]
        else:
            power = 10.0 ** math.floor(math.log10((high - low) / most))
            step = next(d * power for d in (1, 2, 5, 10) if (high - low) / (d * power) <= most + 1)
            step = max(step, 1) if self.axis.whole else step
            first = math.ceil(low / step)
            ticks = [(i * step, step) for i in range(first, math.floor(high / step) + 1)]
        text = self.axis.text
        return [(v, text(v) if text else to_step(v, step)) for v, step in ticks if low <= v <= high]


@dataclass(frozen=True)
class Frame:
    """Where a chart's data was drawn."""

    x: Scale
    y: Scale

    @property
    def rect(self) -> QRectF:
        return QRectF(QPointF(self.x.start, self.y.end), QPointF(self.x.end, self.y.start))


def draw(
    chart: Chart,
    painter: QPainter,
    box: QRectF,
    theme: Colours,
    zoom: tuple[Range, Range] | None = None,
) -> Frame | None:
    """Draw the chart, or its part within `zoom`, into `box`. Return None if it has no data."""
    metrics = QFontMetricsF(painter.font(), painter.device())
    line, top = metrics.height(), _draw_title(chart, painter, box, theme)
    painter.setPen(QColor(theme.faint))
    if not (chart.series or chart.image):
        rest = QRectF(QPointF(box.left(), top), box.bottomRight())
        painter.drawText(rest, _ALIGN.AlignCenter | Qt.TextFlag.TextWordWrap, chart.note)
        return None
    top = _draw_legend(chart, painter, box, top, theme) + line / 2
    all_x, all_y = chart.limits
    x_limits, y_limits = zoom or (all_x, all_y)
    bottom = box.bottom() - line * (2 if chart.x.label else 1) - 4
    y = Scale(chart.y, y_limits, max(bottom, top + 1), top)
    y_ticks = y.ticks(2.4 * line)
    widest = max((metrics.horizontalAdvance(text) for _, text in y_ticks), default=0)
    left = box.left() + widest + 6 + (line + 2) * bool(chart.y.label)
    x = Scale(chart.x, x_limits, left, max(box.right() - 6, left + 1))
    frame = Frame(x, y)
    _draw_axes(painter, frame, y_ticks, box, theme)
    painter.save()
    painter.setClipRect(frame.rect)
    if chart.image:
        corners = (QPointF(x.to_device(all_x[i]), y.to_device(all_y[1 - i])) for i in (0, 1))
        painter.drawImage(QRectF(*corners), chart.image(theme))
    grey = QColor(theme.faint)
    grey.setAlpha(50)
    for start, end in x.to_device(np.reshape(chart.shaded, (-1, 2))).tolist():
        painter.fillRect(QRectF(start, top, end - start, y.start - top).normalized(), grey)
    for series in chart.series:
        draw_series(series, painter, frame, theme)
    for value, text in chart.marks:
        place, width = float(x.to_device(value)), metrics.horizontalAdvance(text)
        painter.setPen(QPen(QColor(theme.faint), 1.3, Qt.PenStyle.DotLine))
        painter.drawLine(QLineF(place, top, place, y.start))
        start = place + 4 if place + 4 + width < x.end else place - 4 - width
        painter.drawText(QPointF(start, top + metrics.ascent()), text)
    painter.restore()
    return frame


def _limits(axis: Axis, arrays: list[Any]) -> Range:
    if axis.limits:
        return axis.limits
    values = np.concatenate([np.ravel(each) for each in arrays], dtype=float)
    values = np.log10(values[values > 0]) if axis.log else values
    values = values[np.isfinite(values)]
    low, high = padded(float(values.min()), float(values.max())) if len(values) else (0.0, 1.0)
    return (10**low, 10**high) if axis.log else (low, high)


def padded(low: float, high: float) -> Range:
    """Return limits with a margin round these values, even if they are the same."""
    size = max(abs(low), abs(high))
    margin = 0.05 * (high - low if high - low > 1e-12 * size else size or 1)
    return low - margin, high + margin


def _draw_title(chart: Chart, painter: QPainter, box: QRectF, theme: Colours) -> float:
    """Return the height at which the rest may start."""
    if not chart.title:
        return box.top()
    plain, bold = QFont(painter.font()), QFont(painter.font())
    bold.setWeight(QFont.Weight.DemiBold)
    left, top = box.left(), box.top()
    for text, font, colour in ((chart.title, bold, theme.text), (chart.term, plain, theme.faint)):
        metrics = QFontMetricsF(font, painter.device())
        if left > box.left() and text and left + metrics.horizontalAdvance(text) > box.right():
            left, top = box.left(), top + metrics.height()
        painter.setFont(font)
        painter.setPen(QColor(colour))
        text = metrics.elidedText(text, Qt.TextElideMode.ElideRight, box.width() + 1)
        painter.drawText(QPointF(left, top + metrics.ascent()), text)
        left += metrics.horizontalAdvance(text + "  ")
    return top + metrics.height()


def _draw_legend(chart: Chart, painter: QPainter, box: QRectF, top: float, theme: Colours) -> float:
    """Return the height at which the rest may start."""
    metrics, left = QFontMetricsF(painter.font(), painter.device()), box.left()
    named = [series for series in chart.series if series.name]
    for series in named:
        is_line = series.style in ("line", "dashed")
        key, width = 20 if is_line else 10, metrics.horizontalAdvance(series.name)
        if left > box.left() and left + key + width > box.right():
            left, top = box.left(), top + metrics.height()
        across = [left, left + 16] if is_line else [left + 4]
        middle = np.full(len(across), top + 2 + metrics.height() / 2)
        _draw_points(series, np.column_stack([across, middle]), painter, theme, least=7)
        painter.setPen(QColor(theme.text))
        painter.drawText(QPointF(left + key + 2, top + 2 + metrics.ascent()), series.name)
        left += key + width + 14
    return top + (metrics.height() + 2) * bool(named)


def _draw_axes(
    painter: QPainter, frame: Frame, y_ticks: list[tuple[float, str]], box: QRectF, theme: Colours
) -> None:
    metrics, rect = QFontMetricsF(painter.font(), painter.device()), frame.rect
    line, grid = metrics.height(), QColor(theme.line)
    grid.setAlpha(90)
    for value, text in y_ticks:
        place = float(frame.y.to_device(value))
        painter.setPen(QPen(grid, 1))
        painter.drawLine(QLineF(rect.left(), place, rect.right(), place))
        painter.setPen(QColor(theme.faint))
        start = rect.left() - 5 - metrics.horizontalAdvance(text)
        painter.drawText(QPointF(start, place + metrics.capHeight() / 2), text)
    labels = [metrics.horizontalAdvance(text) for _, text in frame.x.ticks(4 * line)]
    room = max(labels, default=0) + (0.3 if frame.x.axis.log else 2) * line
    for value, text in frame.x.ticks(room):
        place, width = float(frame.x.to_device(value)), metrics.horizontalAdvance(text)
        painter.drawLine(QLineF(place, rect.bottom(), place, rect.bottom() + 3))
        start = min(place - width / 2, box.right() - width)
        painter.drawText(QPointF(start, rect.bottom() + 3 + metrics.ascent()), text)
    under = QRectF(box.left(), box.bottom() - line, box.width(), line)
    if metrics.horizontalAdvance(frame.x.axis.label) < rect.width():
        under.setLeft(rect.left())
    painter.drawText(under, _ALIGN.AlignCenter, frame.x.axis.label)
    painter.save()
    painter.translate(box.left(), rect.center().y())
    painter.rotate(-90)
    painter.drawText(QRectF(-1000, 0, 2000, line), _ALIGN.AlignCenter, frame.y.axis.label)
    painter.restore()
    painter.setPen(QPen(QColor(theme.line), 1))
    painter.drawPolyline([rect.topLeft(), rect.bottomLeft(), rect.bottomRight()])


def draw_series(series: Series, painter: QPainter, frame: Frame, theme: Colours) -> None:
    x, y = frame.x.to_device(series.x), frame.y.to_device(series.y)
    if series.style == "bars":
        painter.setPen(QPen(QColor(theme.base), 1 if len(y) < 100 else 0.01))
        painter.setBrush(_colour(series, theme))
        for left, right, top in zip(x[:-1], x[1:], y, strict=True):
            painter.drawRect(QRectF(QPointF(left, top), QPointF(right, frame.y.start)))
        return
    points = np.column_stack([x, y])
    if series.style == "line":
        points = _envelope(points, frame.rect)
    _draw_points(series, points, painter, theme)


def _envelope(points: Array, rect: QRectF) -> Array:
    """Reduce a long line to the highest and lowest point in each column of the device."""
    if len(points) <= 3 * rect.width():
        return points
    columns = np.clip(points[:, 0], rect.left() - 1, rect.right() + 1).round()
    starts = np.flatnonzero(np.diff(columns, prepend=np.inf))
    ends = (extreme.reduceat(points[:, 1], starts) for extreme in (np.fmin, np.fmax))
    return np.column_stack([points[starts, 0].repeat(2), np.column_stack([*ends]).ravel()])


def _draw_points(
    series: Series, points: Array, painter: QPainter, theme: Colours, least: float = 0
) -> None:
    """Draw points (n, 2) of the device in the style of the series."""
    colour, known = _colour(series, theme), np.isfinite(points.sum(axis=1))
    if series.style in ("line", "dashed"):
        dashes = Qt.PenStyle.DashLine if series.style == "dashed" else Qt.PenStyle.SolidLine
        painter.setPen(QPen(colour, series.size or 1.6, dashes, j=Qt.PenJoinStyle.RoundJoin))
        if known.all() and len(points) < 100:
            painter.drawPolyline([QPointF(*point) for point in points.tolist()])
        else:  # Qt takes a long time to fill the outline of a line that crosses itself often.
            pieces = np.hstack([points[:-1], points[1:]])[known[:-1] & known[1:]]
            painter.drawLines([QLineF(*piece) for piece in pieces.tolist()])
        return
    radius, is_ring = max(series.size or 7, least) / 2, series.style == "rings"
    painter.setPen(QPen(colour, 1.5) if is_ring else QPen(Qt.PenStyle.NoPen))
    painter.setBrush(Qt.BrushStyle.NoBrush if is_ring else colour)
    shape = QPolygonF([QPointF(*corner) * radius for corner in _SHAPES.get(series.shape, ())])
    for x, y in points[known].tolist():
        if series.shape:
            painter.drawPolygon(shape.translated(x, y))
        else:
            painter.drawEllipse(QPointF(x, y), radius, radius)


def _colour(series: Series, theme: Colours) -> QColor:
    return QColor(getattr(theme, series.colour, series.colour))
