"""Each component's share of the variance (a scree plot), with k as a line to drag."""

import math
from dataclasses import replace

import numpy as np
from PySide6.QtCore import Qt, QTimer

from pcadesk.core.analysis import Analysis
from pcadesk.core.wording import percent
from pcadesk.gui.chart import Axis, Chart, Series
from pcadesk.gui.chart_view import ChartView
from pcadesk.gui.figures import Figure
from pcadesk.model.images.pca import PcaModel

_TITLE = "What each pattern adds", "scree plot"
_LEAST_SHARE = 1e-7
"""Smaller shares lie below the plot."""
_EVEN_UP_TO = 20
"""More components than this go on a log scale, so that the first ones can still be counted."""


class Spectrum(ChartView):
    def __init__(self, pca: PcaModel) -> None:
        tip = (
            "Each dot is one component's share of the variance, on a log scale. Where the dots "
            "level off, the rest is mostly noise. Drag the line to set k."
        )
        super().__init__("Scree plot", tip)
        self._pca = pca
        self._drag: object = None
        self._drawn: object = self
        # During a drag, colouring the dots for each frame would slow the picture.
        self._colouring = QTimer(self, singleShot=True, interval=100)
        self._colouring.timeout.connect(self._colour_kept)
        self.setMaximumHeight(300)
        self.setMinimumHeight(100)
        self.setCursor(Qt.CursorShape.SplitHCursor)
        self.pressed.connect(self._on_pressed)
        self.dragged.connect(self._on_dragged)
        pca.analysis_changed.connect(self._on_analysis_changed)
        pca.k_changed.connect(self._on_k_changed)
        self._on_analysis_changed()

    def figure(self) -> Figure | None:
        analysis, k = self._pca.analysis, self._pca.k_at_hand
        if analysis is None or analysis.count == 0:
            return None
        kept, chart = percent(analysis.running_shares[k]), self.chart
        series = *chart.series, replace(_kept(analysis, k), name=f"k = {k:,} keeps {kept}")
        x, y = replace(chart.x, label="Component"), replace(chart.y, label="Share of the variance")
        return replace(chart, x=x, y=y, series=series).figure()

    def _on_pressed(self, x: float, y: float) -> None:
        self._drag = object()
        self._on_dragged(x, y)

    def _on_dragged(self, x: float, _: float) -> None:
        self._pca.set_k(math.floor(x), self._drag)

    def _on_analysis_changed(self) -> None:
        analysis = self._pca.analysis
        if (drawn := analysis.pca if analysis else None) is not self._drawn:
            self._drawn = drawn
            self.show_chart(_chart(analysis) if analysis and analysis.count else Chart(*_TITLE))
        self._colour_kept()
        self._on_k_changed()

    def _on_k_changed(self) -> None:
        if self._pca.analysis:
            self.show_line(max(self._pca.k + 0.5, 0.8))
            if not self._colouring.isActive():
                self._colouring.start()

    def _colour_kept(self) -> None:
        self.highlight(*([_kept(self._pca.analysis, self._pca.k)] if self._pca.analysis else []))


def _dots(analysis: Analysis) -> Series:
    """Return the shares. Far out, where many fall on one pixel, only some are taken."""
    numbers = np.unique(np.geomspace(1, max(analysis.count, 1), 300).round().astype(int))
    shares = analysis.pca.explained_variance_ratio
    numbers = numbers[numbers <= np.count_nonzero(shares >= _LEAST_SHARE)]
    return Series(numbers, shares[numbers - 1], "dots", "faint", size=4)


def _kept(analysis: Analysis, k: int) -> Series:
    dots = _dots(analysis)
    kept = (dots.x <= k) & analysis.is_on(analysis.count)[dots.x - 1]
    return Series(dots.x[kept], dots.y[kept], "dots", size=6)


def _chart(analysis: Analysis) -> Chart:
    dots, last = _dots(analysis), analysis.max_rank
    is_log = last > _EVEN_UP_TO
    limits = (0.75, 1.15 * last) if is_log else (0.4, last + 0.7)
    x = Axis("", limits, is_log, whole=True)
    lowest = 10.0 ** math.floor(math.log10(dots.y.min(initial=0.1)))
    y = Axis("", (lowest / 1.4, 1.6), log=True, text=_percent)
    return Chart(*_TITLE, x, y, (Series(dots.x, dots.y, colour="line", size=1), dots))


def _percent(share: float) -> str:
    return f"{100 * share:.6f}".rstrip("0").rstrip(".") + "%"
