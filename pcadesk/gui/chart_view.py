"""The widget that shows a chart."""

from PySide6.QtCore import QEvent, QRectF, Qt, Signal, SignalInstance
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPixmap, QWheelEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from pcadesk.gui.chart import Chart, Frame, Range, Scale, Series, draw, draw_series
from pcadesk.gui.controls import described
from pcadesk.gui.figures import Figure
from pcadesk.gui.theme import GAP, colours


class ChartView(QWidget):
    """Shows a `Chart`. Cursors and highlights lie on top of it, and are in no figure."""

    pressed = Signal(float, float)
    """The left button went down. All places are values on the axes."""
    dragged = Signal(float, float)
    released = Signal(float, float)
    hovered = Signal(float, float)

    def __init__(self, name: str, tip: str = "", *, zooms: str = "") -> None:
        """`zooms` holds the axes that the wheel zooms: "", "x" or "xy"."""
        super().__init__()
        described(self, name, tip)
        self.setMouseTracking(True)
        self.setMinimumSize(160, 120)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self._zooms = zooms
        self._zoom: tuple[Range, Range] | None = None
        self._drawn: QPixmap | None = None
        self._frame: Frame | None = None
        self._line: float | None = None
        self._highlights: tuple[Series, ...] = ()
        self.chart = Chart()

    def show_chart(self, chart: Chart) -> None:
        """Show it. A zoom lasts for as long as the axes keep their labels."""
        if (chart.x.label, chart.y.label) != (self.chart.x.label, self.chart.y.label):
            self._zoom = None
        self.chart = chart
        self._redraw()

    def show_line(self, x: float | None) -> None:
        """Show an upright line as a cursor."""
        self._line = x
        self.update()

    def highlight(self, *series: Series) -> None:
        self._highlights = series
        self.update()

    def figure(self) -> Figure | None:
        """Return the chart, as far as it is zoomed, as a figure for a slide."""
        return self.chart.figure(self._zoom) if self.chart.series or self.chart.image else None

    @property
    def frame(self) -> Frame | None:
        """Where the data lies in this widget. None while there is none."""
        self._pixmap()
        return self._frame

    def _redraw(self) -> None:
        self._drawn = None
        self.update()

    def _pixmap(self) -> QPixmap:
        ratio = self.devicePixelRatioF()
        if self._drawn is None or self._drawn.size() != self.size() * ratio:
            self._drawn = QPixmap(self.size() * ratio)
            self._drawn.setDevicePixelRatio(ratio)
            self._drawn.fill(colours().base)
            with QPainter(self._drawn) as painter:
                painter.setFont(self.font())
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                box = QRectF(self.rect()).adjusted(GAP, 6, -4, -4)
                self._frame = draw(self.chart, painter, box, colours(), self._zoom)
        return self._drawn

    def paintEvent(self, event: QPaintEvent) -> None:
        pixmap = self._pixmap()
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, pixmap)
            if (frame := self._frame) is None:
                return
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setClipRect(frame.rect)
            line = [Series([self._line] * 2, frame.y.limits, colour="text", size=1.3)]
            for series in (*self._highlights, *(line if self._line is not None else ())):
                draw_series(series, painter, frame, colours())

    def changeEvent(self, event: QEvent) -> None:
        if event.type() in (QEvent.Type.PaletteChange, QEvent.Type.FontChange):
            self._redraw()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._emit(self.pressed, event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        is_down = event.buttons() & Qt.MouseButton.LeftButton
        self._emit(self.dragged if is_down else self.hovered, event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._emit(self.released, event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._zoom = None
        self._redraw()
        self.mousePressEvent(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if not self._zooms or (frame := self.frame) is None:
            event.ignore()
            return
        factor, at = 0.998 ** event.angleDelta().y(), event.position()

        def zoomed(scale: Scale, centre: float, name: str) -> Range:
            ends = (centre + (end - centre) * factor for end in (scale.start, scale.end))
            low, high = map(scale.to_value, ends)
            has_digits = high - low > 1e-9 * max(abs(low), abs(high))
            return (low, high) if name in self._zooms and has_digits else scale.limits

        self._zoom = zoomed(frame.x, at.x(), "x"), zoomed(frame.y, at.y(), "y")
        low, high = self.chart.limits[0]
        if self._zoom[0][1] - self._zoom[0][0] >= high - low:
            self._zoom = None
        self._redraw()

    def _emit(self, signal: SignalInstance, event: QMouseEvent) -> None:
        if frame := self._frame or self.frame:
            at = event.position()
            signal.emit(frame.x.to_value(at.x()), frame.y.to_value(at.y()))
