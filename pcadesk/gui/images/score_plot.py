"""Every image of a set as a point, placed by two of its scores."""

import html
from collections.abc import Mapping

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPoint, QPointF, QSignalBlocker, Qt, QTimer, Signal
from PySide6.QtGui import QPixmap, QShowEvent
from PySide6.QtWidgets import QComboBox, QLabel, QPushButton, QSpinBox, QWidget

from pcadesk.core.arrays import Array
from pcadesk.core.wording import percent
from pcadesk.gui.controls import column, described, label, panel, row
from pcadesk.gui.images.thumbnails import image_thumbnail
from pcadesk.gui.plot import Plot
from pcadesk.gui.theme import GROUPS, colours
from pcadesk.model.images.model import ImagesModel

_SYMBOLS = ("o", "t1", "s", "d")
_SHADES = 16
_REACH = 12
_PREVIEW = 88
_AT_ONCE = 3000


class ScorePlot(QWidget):
    cloud_sent = Signal(str, object)
    """A name, and the plotted points (n, 2)."""

    def __init__(self, model: ImagesModel) -> None:
        super().__init__()
        self._model = model
        self._pca, self._view = model.pca, model.view
        self._points: Array = np.empty((0, 2))
        self._dots: list[pg.ScatterPlotItem] = []
        self._waiting: list[tuple[Array, Mapping[str, object]]] = []
        self._outdated = True
        self._axes = [
            described(QSpinBox(), f"Component {way}", f"The component that runs {way}")
            for way in ("across", "up")
        ]
        self._colouring = described(QComboBox(), "Colour by", "What a point's colour tells")
        send = described(
            QPushButton("Fit Ellipse"),
            "Fit ellipse",
            "Send the points to the Ellipse tab, as a cloud",
        )
        self.plot = Plot("Score plot")
        self._ring = pg.ScatterPlotItem(size=16, brush=None)
        self._ring.setZValue(1)
        self.plot.addItem(self._ring, ignoreBounds=True)
        self._legend = self.plot.key = QLabel()
        self._legend.setTextFormat(Qt.TextFormat.RichText)
        self._legend.setWordWrap(True)
        self._hover_picture, self._hover_name = QLabel(), label()
        self._hover = panel(column(self._hover_picture, self._hover_name, margin=4, gap=2))
        self._hover.setParent(self.plot)
        self._hover.setAutoFillBackground(True)
        self._hover.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._hover.hide()
        controls = row(self._axes[0], label("×"), self._axes[1], self._colouring, None, send, gap=4)
        self.setLayout(column(controls, self.plot, self._legend, margin=4, gap=4))

        self._reset_axes()
        for box in self._axes:
            box.setPrefix("PC ")
            box.valueChanged.connect(self._draw)
        self._colouring.activated.connect(self._draw)
        send.clicked.connect(self._send)
        self.plot.scene().sigMouseMoved.connect(self._show_hovered)
        self.plot.scene().sigMouseClicked.connect(self._choose_clicked)
        self.plot.restyled.connect(self._ring_chosen)
        self._pca.analysis_changed.connect(self._take_analysis)
        self._pca.images_changed.connect(self._reset_axes)
        self._view.changed.connect(self._ring_chosen)

    def showEvent(self, event: QShowEvent) -> None:
        if self._outdated:
            self._take_analysis()

    def leaveEvent(self, event: QEvent) -> None:
        self._hover.hide()

    def _reset_axes(self) -> None:
        for number, box in enumerate(self._axes, 1):
            with QSignalBlocker(box):
                box.setRange(1, 2)
                box.setValue(number)

    def _take_analysis(self) -> None:
        self._outdated = not self.isVisible()
        if self._outdated:
            return
        if analysis := self._pca.analysis:
            for box in self._axes:
                with QSignalBlocker(box):
                    box.setMaximum(max(analysis.count, 2))
            ways = ["by subfolder"] * (len(set(self._folders())) > 1) + ["by order"]
            if len(ways) != self._colouring.count():
                self._colouring.clear()
                self._colouring.addItems(ways)
        self._draw()

    def _folders(self) -> list[str]:
        names = self._pca.images.names if self._pca.images else ()
        return [names[position].rpartition("/")[0] for position in self._pca.included.tolist()]

    def _draw(self) -> None:
        for dots in self._dots:
            self.plot.removeItem(dots)
        self._dots, self._waiting, self._points = [], [], np.empty((0, 2))
        self._hover.hide()
        if (analysis := self._pca.analysis) and self._pca.is_set:
            self._points, shares = analysis.scores_on([box.value() - 1 for box in self._axes])
            for side, box, share in zip(("bottom", "left"), self._axes, shares, strict=True):
                self.plot.setLabel(side, f"PC {box.value()} ({percent(share)})")
            self._draw_dots()
            self._show_all()
        self._ring_chosen()

    def _show_all(self) -> None:
        if len(self._points):
            across, up = zip(self._points.min(axis=0), self._points.max(axis=0), strict=True)
            self.plot.setRange(xRange=across, yRange=up, padding=0.06)

    def _draw_dots(self) -> None:
        if self._colouring.currentText() == "by subfolder":
            numbers: dict[str, int] = {}
            groups = np.array([numbers.setdefault(name, len(numbers)) for name in self._folders()])
            styles = [(colour, symbol) for symbol in _SYMBOLS for colour in GROUPS]
            groups %= len(styles)
            keys = list(zip(numbers, GROUPS, strict=False)) if len(numbers) <= len(GROUPS) else []
        else:
            groups = np.arange(len(self._points)) * _SHADES // len(self._points)
            shades = pg.colormap.get("viridis").getLookupTable(0.15, 0.92, _SHADES, mode="qcolor")
            styles = [(shade.name(), "o") for shade in shades]
            keys = [("first", styles[0][0]), ("middle", styles[8][0]), ("last", styles[-1][0])]
        size = 8 if len(groups) < 1000 else 5 if len(groups) < 5000 else 3
        for group in np.unique(groups):
            colour, symbol = styles[group]
            members = self._points[groups == group]
            for start in range(0, len(members), _AT_ONCE):
                style = {"brush": colour, "pen": None, "symbol": symbol, "size": size}
                self._waiting.append((members[start : start + _AT_ONCE], style))
        self._add_dots()
        key = "<nobr><span style='color: {}'>●</span>&nbsp;{}</nobr>&nbsp;"
        self._legend.setText(
            " ".join(key.format(colour, html.escape(name or ".")) for name, colour in keys)
        )
        self._legend.setVisible(bool(keys))

    def _add_dots(self) -> None:
        """Add some of the waiting dots, and the rest in later turns of the event loop."""
        added = 0
        while self._waiting and added < _AT_ONCE:
            points, style = self._waiting.pop(0)
            self._dots.append(pg.ScatterPlotItem(pos=points, **style))
            self.plot.addItem(self._dots[-1])
            added += len(points)
        if self._waiting:
            QTimer.singleShot(1, self, self._add_dots)

    def _ring_chosen(self) -> None:
        scores = self._view.all_scores if self.isVisible() and len(self._points) else None
        if scores is None or self.plot.exporting:
            self._ring.clear()
            return
        x, y = (
            [scores[box.value() - 1] if box.value() <= len(scores) else 0] for box in self._axes
        )
        self._ring.setData(x, y, pen=pg.mkPen(colours().text, width=2))

    def _nearest(self, place: QPointF) -> int | None:
        """Return the position in the set of the image whose point is near the pointer."""
        box = self.plot.getViewBox()
        if len(self._points) == 0 or not box.sceneBoundingRect().contains(place):
            return None
        pointer = box.mapSceneToView(place)
        distances = np.hypot(*((self._points - (pointer.x(), pointer.y())) / box.viewPixelSize()).T)
        return int(self._pca.included[distances.argmin()]) if distances.min() <= _REACH else None

    def _show_hovered(self, place: QPointF) -> None:
        position = self._nearest(place)
        self._hover.setVisible(position is not None)
        if position is None or self._pca.images is None:
            return
        side = round(_PREVIEW * self.devicePixelRatioF())
        image = image_thumbnail(self._model, position, side).scaled(
            side, side, Qt.AspectRatioMode.KeepAspectRatio
        )
        image.setDevicePixelRatio(self.devicePixelRatioF())
        self._hover_picture.setPixmap(QPixmap.fromImage(image))
        self._hover_name.setText(self._pca.images.names[position])
        self._hover.adjustSize()
        at, size = self.plot.mapFromScene(place), self._hover.size()
        x = _REACH if 2 * at.x() < self.plot.width() else -_REACH - size.width()
        y = _REACH if 2 * at.y() < self.plot.height() else -_REACH - size.height()
        self._hover.move(at + QPoint(x, y))

    def _choose_clicked(self, click: pg.GraphicsScene) -> None:
        if (position := self._nearest(click.scenePos())) is not None:
            self._view.choose(position)
        elif click.double():
            self._show_all()

    def _send(self) -> None:
        if len(self._points):
            across, up = (box.value() for box in self._axes)
            self.cloud_sent.emit(f"Scores {across} and {up}", self._points)
