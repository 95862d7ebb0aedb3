"""Each component's share on a log scale, the running total, and k as a line to drag."""

import math

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt

from pcadesk.gui.controls import tooltip
from pcadesk.gui.plot import Plot
from pcadesk.gui.theme import colours
from pcadesk.model.images.pca import PcaModel
from pcadesk.model.writes import WriteQueue

_MOST_DECADES = 9


class Spectrum(Plot):
    """Across is log(1 + k), as on the slider. Up is 0 to 1, which each side labels in its way."""

    def __init__(self, pca: PcaModel) -> None:
        super().__init__("Spectrum")
        self._pca = pca
        self._drag: object = None
        self.setToolTip(tooltip("The share of each component, and of the first k. Drag the line."))
        self.setMinimumHeight(120)
        self.setMaximumHeight(280)
        self.setMouseEnabled(False, False)
        self.plotItem.showAxis("right")
        self._shares, self._total = pg.PlotCurveItem(), pg.PlotCurveItem()
        self._line = pg.InfiniteLine(movable=True)
        self._line.setCursor(Qt.CursorShape.SplitHCursor)
        for item in (self._shares, self._total, self._line):
            self.addItem(item)
        for curve in (self._shares, self._total):  # Only the line moves during a drag.
            curve.setCacheMode(curve.CacheMode.DeviceCoordinateCache)
        self._line.sigDragged.connect(self._drag_k)
        self._line.sigPositionChangeFinished.connect(self._end_drag)
        pca.analysis_changed.connect(self._show_spectrum)
        pca.k_changed.connect(self._show_k)
        self.restyled.connect(self._colour)
        self._colour()
        self._show_spectrum()

    def export(self, writes: WriteQueue) -> None:
        """Save a twin that has the shape of a slide, and room for more words."""
        twin = Spectrum(self._pca)
        twin.setParent(self, Qt.WindowType.Window)
        twin.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
        twin.setAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating)
        twin.setFixedSize(640, 400)
        twin.setLabel("bottom", f"Component (the line is at k = {self._pca.k:,})")
        twin.show()
        twin.save_as_png(writes, "spectrum")
        twin.hide()
        twin.deleteLater()

    def _colour(self) -> None:
        theme = colours()
        self._shares.setPen(self.pen(theme.accent, 2))
        self._total.setPen(self.pen(theme.contrast, 2))
        self._line.setPen(self.pen(theme.text, 1.5))
        self._line.setHoverPen(self.pen(theme.text, 3))
        self.getAxis("left").setTextPen(theme.accent)
        self.getAxis("right").setTextPen(theme.contrast)
        each = f"<span style='color: {theme.accent}'>each share</span>"
        total = f"<span style='color: {theme.contrast}'>running total</span>"
        self.setTitle(f"{each} · {total}", size=f"{self.font().pointSizeF()}pt", color=theme.faint)

    def _drag_k(self) -> None:
        self._drag = self._drag or object()
        self._pca.set_k(round(math.expm1(self._line.value())), self._drag)

    def _end_drag(self) -> None:
        self._drag = None
        self._show_k()

    def _show_k(self) -> None:
        if self._drag is None:
            self._line.setValue(math.log1p(self._pca.k))

    def _show_spectrum(self) -> None:
        analysis = self._pca.analysis
        self.plotItem.setVisible(bool(analysis and analysis.count))
        if analysis is None or analysis.count == 0:
            return
        # Far out, many components share a pixel of the screen.
        ks = np.unique(np.geomspace(1, analysis.count, 200).round().astype(int))
        powers = np.log10(np.maximum(analysis.pca.explained_variance_ratio[ks - 1], 1e-300))
        decades = min(max(math.ceil(-powers.min()), 1), _MOST_DECADES)
        self._shares.setData(np.log1p(ks), np.maximum(1 + powers / decades, 0), antialias=True)
        ks = np.append(0, ks)
        self._total.setData(np.log1p(ks), analysis.running_shares[ks], antialias=True)
        end = math.log1p(analysis.max_rank)
        marks = [0, 1, 10, 100, 1000, 10_000] if analysis.max_rank >= 10 else range(10)
        ticks = {
            "bottom": [(math.log1p(k), f"{k:,}") for k in marks if k <= analysis.max_rank],
            "left": [
                (1 - power / decades, _percent(power))
                for power in range(0, decades + 1, -(-decades // 3))
            ],
            "right": [(share, f"{share:.0%}") for share in (0, 0.5, 1)],
        }
        for side, labels in ticks.items():
            self.getAxis(side).setTicks([labels])
        self.setRange(xRange=(0, end), yRange=(0, 1), padding=0.07)
        self._line.setBounds((0, end))
        self._show_k()


def _percent(power: int) -> str:
    """Return 10 to the minus `power` as a percentage."""
    if power <= 4:
        return f"{10.0 ** (2 - power):g}%"
    return f"10⁻{'⁰¹²³⁴⁵⁶⁷⁸⁹'[power - 2]}%"
