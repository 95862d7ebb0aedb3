"""One plot along the images or the bands: of some pixels, or of a component."""

from dataclasses import replace

import numpy as np
from PySide6.QtGui import QHideEvent, QShowEvent

from pcadesk.core.analysis import Analysis
from pcadesk.core.arrays import Array
from pcadesk.core.selection import Region, Traces
from pcadesk.core.wording import count
from pcadesk.document.images import Variables
from pcadesk.gui.chart import Axis, Chart, Series
from pcadesk.gui.chart_view import ChartView
from pcadesk.model.images.model import ImagesModel

_HUES = {
    2: ("#009e73", "#cc4fc0"),
    3: ("#d55e00", "#009e73", "#0072b2"),
    4: ("#009e73", "#0072b2", "#cc4fc0", "#e69f00"),
}
"""Like those of so many channels in the picture."""


class TracePlot(ChartView):
    def __init__(self, model: ImagesModel) -> None:
        tip = "Click to go to that image or band. The wheel zooms, and a double click shows all."
        super().__init__("Trace", tip, zooms="x")
        self._model, self._pca, self._view = model, model.pca, model.view
        self._subject: object = None
        self._variables: Variables | None = None
        self._entry: int | None = None
        self._selection = model.selection.selection
        self._shows_entry = False
        """Whether an entry of the gallery was chosen after the last selection was made."""
        self.pressed.connect(self._on_pressed)
        self.dragged.connect(self._on_pressed)
        model.view.changed.connect(self._on_changed)
        model.selection.traces_changed.connect(self._on_changed)
        model.selection.changed.connect(self._on_selection_changed)
        model.denoising.changed.connect(self._on_changed)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._model.selection.want_traces(True)
        self._on_changed()

    def hideEvent(self, event: QHideEvent) -> None:
        self._model.selection.want_traces(False)

    def _on_pressed(self, x: float, _: float) -> None:
        if self._variables and self._view.page_count > 1:
            choose = self._view.choose if self._pca.is_set else self._view.choose_band
            choose(int(np.abs(self._variables.positions - x).argmin()), keep_entry=True)

    def _on_selection_changed(self) -> None:
        if (selection := self._model.selection.selection) != self._selection:
            self._selection, self._shows_entry = selection, selection is None
            self._on_changed()

    def _on_changed(self) -> None:
        if self._view.entry != self._entry:
            self._entry, self._shows_entry = self._view.entry, True
        if not self.isVisible():
            return
        model, analysis, images = self._model, self._pca.analysis, self._pca.images
        traces, entry = model.selection.traces, self._entry if self._shows_entry else None
        denoises = model.denoising.strength is not None
        subject = images, analysis, traces, entry, self._view.band, denoises
        if subject != self._subject:
            self._subject, self._variables = subject, Variables.of(images) if images else None
            self.show_chart(self._chart(analysis, entry, traces) if analysis else Chart())
        if self._variables and self._view.page_count > 1 and self._view.images is images:
            self.show_line(self._variables.positions[self._view.page])
        else:
            self.show_line(None)

    def _chart(self, analysis: Analysis, entry: int | None, traces: Traces | None) -> Chart:
        assert self._variables is not None
        variables = self._variables
        noun = "trace" if self._pca.is_set else "spectrum"
        excluded = self._pca.excluded if self._pca.is_set else self._pca.excluded_bands
        chart = Chart(
            x=Axis(variables.label, whole=variables.positions.dtype.kind == "i"),
            y=Axis("Value"),
            shaded=_stretches(variables.positions, excluded),
        )
        if entry and entry <= analysis.count:
            if analysis.per_pixel:
                values, term = analysis.loading(entry - 1), "loading"
                title = f"The {noun} behind map {entry}"
            else:
                values, term = np.full(len(analysis.pixels), np.nan), "score"
                values[analysis.included] = analysis.pca.scores[:, entry - 1]
                title = f"Pattern {entry} in each image"
            y, series = Axis(f"{term.capitalize()} on PC {entry}"), self._lines(values)
            return replace(chart, title=title, term=f"{term}s", y=y, series=series)
        if entry == 0 and analysis.per_pixel:
            series = self._lines(analysis.basis.mean)
            return replace(chart, title=f"The average {noun}", term="mean", series=series)
        if traces is None:
            return Chart()
        denoises = self._model.denoising.strength is not None
        series = self._lines(traces.original, "Noisy" if denoises else "Original", faint=True)
        if denoises == (traces.k is None):  # Until denoising ends, there is nothing to compare.
            name = "Denoised" if denoises else f"Rebuilt, k = {traces.k:,}"
            series += self._lines(traces.processed, name)
        title = f"Average of {count(traces.pixel_count, 'pixel')}"
        if traces.pixel_count == 1 and isinstance(region := traces.selection, Region):
            title = f"Pixel at x = {region.left}, y = {region.top}"
        return replace(chart, title=title, term=noun, series=series)

    def _lines(self, values: Array, name: str = "", *, faint: bool = False) -> tuple[Series, ...]:
        """Return a line for each channel that is in view."""
        assert self._variables is not None
        x = self._variables.positions
        columns = values.reshape(len(x), -1).T
        if self._pca.is_set and self._view.band is not None and len(columns) > 1:
            columns = columns[self._view.band, None]
        size = 1 if faint or len(x) > 400 else None
        if len(columns) == 1:
            return (Series(x, columns[0], "line", "faint" if faint else "accent", name, size),)
        hues = [f"#60{hue[1:]}" if faint else hue for hue in _HUES[len(columns)]]  # With an alpha.
        return tuple(
            Series(x, y, "line", hues[i], name * (i == 0), size) for i, y in enumerate(columns)
        )


def _stretches(positions: Array, excluded: frozenset[int]) -> tuple[tuple[float, float], ...]:
    """Return what each excluded position covers of the axis."""
    edges = np.convolve(np.pad(positions, 1, "edge"), [0.5, 0.5], "valid").tolist()
    return tuple((edges[index], edges[index + 1]) for index in sorted(excluded))
