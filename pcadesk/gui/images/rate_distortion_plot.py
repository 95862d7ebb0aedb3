"""Real bytes against PSNR for each way of saving, with the source's size and the current choice."""

import math

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt

from pcadesk.core.wording import file_size
from pcadesk.gui.controls import tooltip
from pcadesk.gui.plot import Plot
from pcadesk.gui.theme import GROUPS, colours
from pcadesk.model.images.compressor import Compressor

_COLOURS = dict(zip(("PCA tiles", "JPEG", "WebP", "PCA rows", "PCA set"), GROUPS, strict=False))


class RateDistortionPlot(Plot):
    """Across is the logarithm of the size."""

    def __init__(self, compressor: Compressor) -> None:
        super().__init__("File size against PSNR", axisItems={"bottom": _SizeAxis("bottom")})
        self._compressor = compressor
        self._curves: dict[str, pg.PlotDataItem] = {}
        self.setToolTip(tooltip("Real files of this image. Further up and to the left is better."))
        self.setMouseEnabled(False, False)
        self.setLabel("left", "PSNR (dB)")
        self._legend = self.addLegend(offset=(6, 2), verSpacing=-6)
        self._legend.setAcceptedMouseButtons(Qt.MouseButton.NoButton)
        where = {"position": 0.02, "rotateAxis": (1, 0), "anchors": [(0, 1), (0, 1)]}
        self._source = pg.InfiniteLine(label="source", labelOpts=where)
        self._choice = pg.ScatterPlotItem(size=13, brush=None)
        self._choice.setZValue(1)
        self.addItem(self._source)
        self.addItem(self._choice)
        compressor.changed.connect(self._show_all)
        compressor.curves_changed.connect(self._show_all)
        self.restyled.connect(self._show_all)
        self._show_all()

    def _show_all(self) -> None:
        compressor, theme = self._compressor, colours()
        self.plotItem.setVisible(bool(compressor.file or compressor.curves))
        self._legend.setLabelTextColor(theme.text)
        for name, curve in compressor.curves.items():
            if name not in self._curves:
                sizes, psnrs = np.transpose(curve)
                self._curves[name] = self.plot(np.log10(sizes), psnrs, name=name, antialias=True)
            style = Qt.PenStyle.SolidLine if name.startswith("PCA") else Qt.PenStyle.DashLine
            self._curves[name].setPen(self.pen(_COLOURS.get(name, theme.faint), 2, style=style))
        self._source.setVisible(compressor.source_size is not None)
        self._source.setValue(math.log10(compressor.source_size or 1))
        self._source.setPen(self.pen(theme.faint, 1.5, style=Qt.PenStyle.DotLine))
        self._source.label.setColor(theme.faint)
        file = compressor.file
        chosen = [(math.log10(len(file.data)), file.psnr)] if file and file.psnr < math.inf else []
        self._choice.setData(pos=np.reshape(chosen, (-1, 2)), pen=pg.mkPen(theme.text, width=2))
        self.setLabel("bottom", "File size" + " (still measuring…)" * compressor.plotting)


class _SizeAxis(pg.AxisItem):
    def tickValues(self, low: float, high: float, size: float) -> list[tuple[float, list[float]]]:
        leading = (1,) if high - low > 1.6 else (1, 2, 5)
        powers = range(math.floor(low), math.ceil(high) + 1)
        marks = (power + math.log10(digit) for power in powers for digit in leading)
        return [(1.0, [mark for mark in marks if low <= mark <= high and mark >= 0])]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        return [file_size(round(10**value)) for value in values]
