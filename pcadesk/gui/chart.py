"""A chart as a frozen value, and the pyqtgraph item that shows it on the screen or in a figure."""

import html
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter, QPen, QPicture
from PySide6.QtWidgets import QGraphicsTextItem

from pcadesk.core.arrays import Array
from pcadesk.core.wording import number
from pcadesk.gui.figures import FONT_PIXELS, Figure
from pcadesk.gui.theme import GAP, LIGHT, Colours

Range = tuple[float, float]

_SYMBOLS = {"o": "●", "t1": "▲", "s": "■", "d": "◆"}
_KEYS = {"line": "━", "dashed": "╍", "rings": "○", "bars": "■"}
_FIGURE_SIZE = 640, 400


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

    def placed(self, values: Any) -> Any:
        """Return where values lie in the plot's coordinates."""
        values = np.asarray(values, float)
        return np.log10(np.maximum(values, 1e-300)) if self.log else values

    def value_at(self, place: float) -> float:
        return 10 ** min(place, 300) if self.log else place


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
    image: Callable[[Colours], Array] | None = None
    """Makes RGBA bytes (h, w, 4), lowest row first, that fill the limits of the axes."""
    note: str = ""
    """What a chart without data says."""
    hint: str = ""
    """Follows the legend on the screen, but not in a figure."""

    @property
    def is_empty(self) -> bool:
        return not (self.series or self.image)

    @property
    def limits(self) -> tuple[Range, Range]:
        """Of x and y, when all of it is shown."""
        x = _limits(self.x, [each.x for each in self.series] + [[x] for x, _ in self.marks])
        y = _limits(self.y, [each.y for each in self.series])
        has_bars = any(each.style == "bars" for each in self.series)
        return x, (0, y[1]) if has_bars else y

    def figure(self, view: list[list[float]] | None = None) -> Figure:
        """Return it for a slide: all of it, or a `view` in the plot's coordinates.

        pyqtgraph works only on the GUI thread, so this records what the worker then replays.
        """
        font, box = QFont(), QRectF(0, 0, *_FIGURE_SIZE)
        font.setPixelSize(FONT_PIXELS)
        unseen, item, picture = pg.GraphicsView(), ChartItem(), QPicture()
        unseen.setCentralItem(item)
        unseen.resize(*_FIGURE_SIZE)
        unseen.resizeEvent(None)
        scene = unseen.scene()
        item.show_chart(self, LIGHT, font, None)
        if view:
            item.vb.setRange(xRange=view[0], yRange=view[1], padding=0)
        for _ in range(2):  # An axis learns the width of its labels by being drawn.
            item.layout.activate()
            scene.prepareForPaint()
            with QPainter(picture) as recorder:
                recorder.setFont(font)
                scene.render(recorder, box, box)
        unseen.deleteLater()

        def draw(painter: QPainter, _: float) -> None:
            factor = picture.logicalDpiX() / painter.device().logicalDpiX()
            painter.scale(factor, factor)  # Replaying would scale it the other way.
            picture.play(painter)

        return Figure(*_FIGURE_SIZE, draw)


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


class ChartItem(pg.PlotItem):
    """Shows a `Chart`, without pyqtgraph's menus and buttons."""

    def __init__(self) -> None:
        super().__init__(enableMenu=False, axisItems={s: _AxisItem(s) for s in ("left", "bottom")})
        self.hideButtons()
        self.vb.disableAutoRange()
        self._heading = QGraphicsTextItem(self)
        self._heading.setPos(GAP - 4, 2)
        self._shown: list[Any] = []
        self.chart, self.theme = Chart(), LIGHT
        self._ratio: float | None = None
        self.geometryChanged.connect(self._fit_heading)

    def show_chart(self, chart: Chart, theme: Colours, font: QFont, ratio: float | None) -> None:
        """Show all of it. `ratio` is the screen's device pixel ratio, or None for a figure."""
        self.chart, self.theme, self._ratio = chart, theme, ratio
        self._heading.setFont(font)
        self._heading.setDefaultTextColor(QColor(theme.text))
        self._fit_heading()
        for side, axis in (("bottom", chart.x), ("left", chart.y)):
            self.getAxis(side).show_axis(axis, theme, font)
            self.showAxis(side, not chart.is_empty)
        self._shown = self.swap(self._shown, [] if chart.is_empty else [*self._items(font)])
        if not chart.is_empty:
            x, y = chart.limits
            x, y = chart.x.placed(x).tolist(), chart.y.placed(y).tolist()
            self.vb.setLimits(xMin=x[0], xMax=x[1], yMin=y[0], yMax=y[1])
            self.vb.setRange(xRange=x, yRange=y, padding=0)

    def swap(self, old: list[Any], new: list[Any]) -> list[Any]:
        """Take some items out and put others in, and return those."""
        for item in old:
            self.vb.removeItem(item)
        for item in new:
            self.vb.addItem(item, ignoreBounds=True)
        return new

    def item_for(self, series: Series) -> Any:
        x, y = self.chart.x.placed(series.x), self.chart.y.placed(series.y)
        colour = self._colour(series)
        if series.style == "bars":
            gap = 0.04 * np.diff(x)
            return pg.BarGraphItem(
                x0=x[:-1] + gap, x1=x[1:] - gap, height=y, brush=colour, pen=pg.mkPen(None)
            )
        if series.style in ("line", "dashed"):
            style = Qt.PenStyle.DashLine if series.style == "dashed" else Qt.PenStyle.SolidLine
            return self._curve(x, y, QPen(QColor(colour), series.size or 1.6, style))
        size, known = series.size or 7, np.isfinite(x + y)
        dots = pg.ScatterPlotItem(pen=None, brush=colour, antialias=True)
        if series.style == "rings":  # A symbol is drawn at size 1, and then enlarged.
            dots = pg.ScatterPlotItem(pen=QPen(QColor(colour), 1.6 / size), brush=None)
        dots.addPoints(x[known], y[known], size=size, symbol=list(_SYMBOLS)[series.shape])
        if self._ratio is None:
            dots.setExportMode(True)
        else:  # Then a cursor that moves over them costs next to nothing.
            dots.setCacheMode(dots.CacheMode.DeviceCoordinateCache)
        return dots

    def _curve(self, x: Array, y: Array, pen: QPen) -> Any:
        if self._ratio is None:
            pen.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
            return _FigureCurve(x, y, pen=pen, connect="finite")
        pen.setCosmetic(True)
        pen.setWidthF(pen.widthF() * self._ratio)
        curve = pg.PlotDataItem(x, y, pen=pen, connect="finite", antialias=True)
        curve.curve.setCacheMode(curve.CacheMode.DeviceCoordinateCache)
        if len(x) > 100:  # Qt takes long to fill the outline of a line that crosses itself often.
            curve.curve.setSegmentedLineMode("on")
        if len(x) > 2000:
            curve.setDownsampling(auto=True, method="peak")
        return curve

    def _items(self, font: QFont) -> Iterator[Any]:
        chart, faint = self.chart, QColor(self.theme.faint)
        (left, right), (bottom, top) = x_limits, y_limits = chart.limits
        if chart.image:
            image = pg.ImageItem(chart.image(self.theme), axisOrder="row-major", levels=(0, 255))
            image.setRect(left, bottom, right - left, top - bottom)
            yield image
        if chart.shaded:
            starts, ends = chart.x.placed(chart.shaded).T
            grey, nothing = QColor(faint), pg.mkPen(None)
            grey.setAlpha(50)
            yield pg.BarGraphItem(x0=starts, x1=ends, y0=bottom, y1=top, brush=grey, pen=nothing)
        yield from map(self.item_for, chart.series)
        for value, text in chart.marks:
            x, y = chart.x.placed([value, value]), chart.y.placed(y_limits)
            yield self._curve(x, y, QPen(faint, 1.3, Qt.PenStyle.DotLine))
            is_right = x[0] > chart.x.placed(x_limits).mean()
            label = pg.TextItem(text, faint, anchor=(int(is_right), 0))
            label.setFont(font)
            label.setPos(x[0], y[1])
            yield label

    def _colour(self, series: Series) -> str:
        return getattr(self.theme, series.colour, series.colour)

    def _heading_lines(self) -> list[str]:
        """Return as HTML the title, the legend, and the note of an empty chart."""

        def span(text: str, colour: str) -> str:
            return f"<span style='color: {colour}'>{html.escape(text)}</span>"

        chart, faint = self.chart, self.theme.faint
        term = span(chart.term.replace(" ", "\u00a0"), faint)
        title = f"<span style='font-weight: 600'>{html.escape(chart.title)}</span>&nbsp; {term}"
        legend = "&nbsp;&nbsp; ".join(
            span(_KEYS.get(each.style) or list(_SYMBOLS.values())[each.shape], self._colour(each))
            + html.escape(f" {each.name}").replace(" ", "&nbsp;")
            for each in chart.series
            if each.name
        )
        if chart.hint and self._ratio:
            legend += "&nbsp;&nbsp; " + span(chart.hint, faint)
        note = "<br>" + span(chart.note, faint) if chart.is_empty and chart.note else ""
        return [line for line in (chart.title and title, legend, note) if line]

    def _fit_heading(self) -> None:
        """Make room above the plot. In a low one, the data matter more than the legend."""
        lines, room = self._heading_lines(), self.geometry()
        self._heading.setTextWidth(max(room.width() - GAP, 50))
        self._heading.setHtml("<br>".join(lines))
        if self._heading.boundingRect().height() > room.height() / 3 and not self.chart.is_empty:
            self._heading.setHtml("".join(lines[:1]))
        height = self._heading.boundingRect().height() if self._heading.toPlainText() else 4
        self.layout.setContentsMargins(4, height + 6, 2 * GAP, 6)


class _AxisItem(pg.AxisItem):
    def __init__(self, side: str) -> None:
        self._axis = Axis()
        self._look: object = None
        super().__init__(side)
        self.enableAutoSIPrefix(False)
        self.setStyle(maxTickLevel=0, tickLength=3, hideOverlappingLabels=False)
        self.setTickDensity(1.3)

    def show_axis(self, axis: Axis, theme: Colours, font: QFont) -> None:
        self._axis, self.picture = axis, None
        if (look := (axis.label, theme, font)) != self._look:
            self._look = look
            self.setPen(QPen(QColor(theme.line), 1))
            self.setTickPen(QPen(QColor(theme.faint), 1))
            self.setTextPen(theme.faint)
            self.setTickFont(font)
            self.label.setFont(font)
            self.setLabel(html.escape(axis.label) or None, color=theme.faint)
            self.resizeEvent()  # It centres the label.

    def resizeEvent(self, event: object = None) -> None:
        super().resizeEvent(event)
        if self.label is not None:  # One that is longer than its axis would run into the title.
            length = self.size().height() if self.orientation == "left" else self.size().width()
            self.label.setOpacity(float(self.label.boundingRect().width() <= length + 4 * GAP))

    def tickValues(self, low: float, high: float, size: float) -> list[tuple[float, list[float]]]:
        metrics = QFontMetrics(self.style["tickFont"])
        if self._axis.log and high - low > 0.7:
            room = 2.0 * metrics.height()
            if self.orientation == "bottom":
                labels = self.tickStrings([*range(math.floor(low), round(high) + 1)], 1, 1)
                room = 1.2 * max(map(metrics.horizontalAdvance, labels))
            decade = max(size, 1) / (high - low) / room
            digits = (1, 2, 5) if decade > 3.4 else (1,)
            powers = range(math.ceil(high), math.floor(low) - 1, -1)
            every = math.ceil(1 / decade)
            ticks = [p + math.log10(d) for p in powers if p % every == 0 for d in digits]
        else:
            ends = (self._axis.value_at(end) for end in (low, high))
            values = super().tickValues(*ends, size)[0][1]
            values = values[:: math.ceil(len(values) * metrics.height() / max(size, 1)) or 1]
            ticks = self._axis.placed([v for v in values if not (self._axis.whole and v % 1)])
        return [(1.0, [tick for tick in ticks if low <= tick <= high])]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        text = self._axis.text or (lambda value: number(value, 7))
        return [text(float(f"{self._axis.value_at(value):.12g}")) for value in values]


class _FigureCurve(pg.PlotCurveItem):
    """A line whose width grows with the figure. pyqtgraph's own widths are in device pixels."""

    def paint(self, painter: QPainter, *_: object) -> None:
        path = painter.transform().map(self.getPath())
        painter.resetTransform()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.strokePath(path, self.opts["pen"])
