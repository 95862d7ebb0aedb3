"""A pyqtgraph plot in our colours, without pyqtgraph's menus and buttons."""

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPoint, QSize, Signal
from PySide6.QtGui import QImage, QPainter, QPen
from PySide6.QtWidgets import QWidget

from pcadesk.files.atomic import write_bytes
from pcadesk.gui.dialogs import ask_to_save
from pcadesk.gui.theme import GAP, colours
from pcadesk.model.painting import png_bytes
from pcadesk.model.writes import WriteQueue

_EXPORT_WIDTH = 1600


class Plot(pg.PlotWidget):
    restyled = Signal()
    """The theme changed: colour the items again."""

    def __init__(self, name: str, **options: object) -> None:
        super().__init__(enableMenu=False, **options)
        self._magnification: float | None = None
        self.key: QWidget | None = None
        """A legend outside the plot, which an export shows below it."""
        self.plotItem.layout.setContentsMargins(2, 8, 6, 6)
        self.setAccessibleName(name)
        self.setAntialiasing(True)
        self.plotItem.hideButtons()
        for side in ("left", "bottom", "right"):
            self.plotItem.getAxis(side).enableAutoSIPrefix(False)
        self._restyle()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange and self.__dict__.get("plotItem"):
            self._restyle()

    @property
    def exporting(self) -> bool:
        return self._magnification is not None

    def pen(self, colour: str, width: float, **options: object) -> QPen:
        """Return a pen of this width on any screen. pyqtgraph's widths are in device pixels."""
        scale = self._magnification or self.devicePixelRatioF()
        return pg.mkPen(colour, width=width * scale, **options)

    def _restyle(self, magnification: float | None = None) -> None:
        theme, self._magnification = colours(), magnification
        self.setBackground(theme.base)
        for side in ("left", "bottom", "right"):
            axis = self.plotItem.getAxis(side)
            axis.setPen(self.pen(theme.line, 1))
            axis.setTextPen(theme.faint)
        self.restyled.emit()

    def save_as_png(self, writes: WriteQueue, stem: str) -> None:
        """Ask where, and write the plot there, large enough for a slide."""
        if path := ask_to_save(self.parentWidget(), "Export the Plot", stem, {"PNG": [".png"]}):
            image = self._enlarged(_EXPORT_WIDTH / self.width())
            writes.submit(path, lambda _: write_bytes(path, png_bytes(image)))

    def _enlarged(self, factor: float) -> QImage:
        from pyqtgraph.exporters import ImageExporter

        exporter = ImageExporter(self.plotItem)
        exporter.parameters()["width"] = round(factor * self.width())
        self._restyle(factor)
        plot = exporter.export(toBytes=True)
        self._restyle()
        if self.key is None or self.key.isHidden():
            return plot
        room = QSize(0, round(factor * (self.key.height() + GAP)))
        image = QImage(plot.size() + room, QImage.Format.Format_RGB32)
        image.fill(colours().base)
        with QPainter(image) as painter:
            painter.drawImage(0, 0, plot)
            painter.translate(factor * GAP, plot.height())
            painter.scale(factor, factor)
            self.key.render(painter, QPoint(), renderFlags=QWidget.RenderFlag.DrawChildren)
        return image
