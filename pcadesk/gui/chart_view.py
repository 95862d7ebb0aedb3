"""The widget that shows a chart."""

from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QSize, Qt, Signal, SignalInstance
from PySide6.QtGui import QMouseEvent

from pcadesk.gui.chart import Chart, ChartItem, Series
from pcadesk.gui.controls import described
from pcadesk.gui.figures import Figure
from pcadesk.gui.theme import colours


class ChartView(pg.GraphicsView):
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
        self.setMinimumSize(160, 120)
        self.setAntialiasing(True)
        self.setCentralItem(item := ChartItem())
        item.vb.setMouseEnabled("x" in zooms, "y" in zooms)
        item.vb.sigRangeChangedManually.connect(self._on_range_changed_manually)
        item.vb.sigResized.connect(self._on_plot_resized)
        self._line = pg.InfiniteLine()
        self._line.setZValue(2000)
        self._line.hide()
        item.swap([], [self._line])
        self._highlights: tuple[Series, ...] = ()
        self._highlight_items: list[Any] = []
        self._zoom: list[list[float]] | None = None
        self._item = item
        self.show_chart(Chart())

    @property
    def chart(self) -> Chart:
        return self._item.chart

    @property
    def pixel_size(self) -> tuple[float, float]:
        """How much of each linear axis one pixel of the screen covers."""
        return self._item.vb.viewPixelSize()

    def show_chart(self, chart: Chart) -> None:
        """Show it. A zoom lasts for as long as the axes keep their labels."""
        if (chart.x.label, chart.y.label) != (self.chart.x.label, self.chart.y.label):
            self._zoom = None
        box, theme, ratio = self._item.vb, colours(), self.devicePixelRatioF()
        self.setBackground(theme.base)
        self._line.setPen(theme.text, width=1.3 * ratio)
        self._item.show_chart(chart, theme, self.font(), ratio)
        if self._zoom:
            y_range = self._zoom[1] if box.mouseEnabled()[1] else None
            box.setRange(xRange=self._zoom[0], yRange=y_range, padding=0)
        self.highlight(*self._highlights)

    def show_line(self, x: float | None) -> None:
        """Show an upright line as a cursor."""
        self._line.setVisible(x is not None and not self.chart.is_empty)
        if x is not None:
            self._line.setValue(float(self.chart.x.placed(x)))

    def highlight(self, *series: Series) -> None:
        self._highlights = series
        items = [] if self.chart.is_empty else [*map(self._item.item_for, series)]
        self._highlight_items = self._item.swap(self._highlight_items, items)

    def figure(self) -> Figure | None:
        """Return the chart, as far as it is zoomed, as a figure for a slide."""
        view = self._item.vb.viewRange() if self._zoom else None
        return None if self.chart.is_empty else self.chart.figure(view)

    def sizeHint(self) -> QSize:
        return QSize(240, 150)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange and "_item" in vars(self):
            self.show_chart(self.chart)

    # The left button is ours. pyqtgraph gets the others, and the wheel, to pan and zoom.

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._emit(self.pressed, event)
        else:
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons() & Qt.MouseButton.LeftButton:
            self._emit(self.dragged, event)
        else:
            super().mouseMoveEvent(event)
            self._emit(self.hovered, event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._emit(self.released, event)
        else:
            super().mouseReleaseEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self._zoom:
            self._zoom = None
            self.show_chart(self.chart)
        else:
            self.mousePressEvent(event)

    def _on_plot_resized(self) -> None:
        self.viewport().update()  # An axis that moves leaves the tips of its ticks behind.

    def _on_range_changed_manually(self) -> None:
        self._zoom = self._item.vb.viewRange()

    def _emit(self, signal: SignalInstance, event: QMouseEvent) -> None:
        if not self.chart.is_empty:
            place = self._item.vb.mapSceneToView(self.mapToScene(event.position().toPoint()))
            signal.emit(self.chart.x.value_at(place.x()), self.chart.y.value_at(place.y()))
