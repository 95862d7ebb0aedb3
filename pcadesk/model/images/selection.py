"""The chosen pixels, their traces or spectra, and the density of a score plot.

A selection is a way of looking, like the zoom, so it is not in the workspace.
"""

from collections.abc import Callable
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Signal

from pcadesk.core.analysis import Analysis
from pcadesk.core.arrays import Array
from pcadesk.core.progress import Progress
from pcadesk.core.selection import (
    Density,
    Lasso,
    Region,
    Selection,
    Traces,
    density_of,
    mask_of,
    traces_of,
)
from pcadesk.document.denoising import Denoised
from pcadesk.model.async_result import AsyncResult
from pcadesk.model.images.denoising import DenoisingModel
from pcadesk.model.images.pca import PcaModel
from pcadesk.model.tab import TabModel
from pcadesk.model.worker import Policy, Worker

Result = TypeVar("Result")


class SelectionModel(QObject):
    changed = Signal()
    """The selection or its `mask` changed."""
    traces_changed = Signal()
    density_changed = Signal()

    def __init__(self, pca: PcaModel, denoising: DenoisingModel, tab: TabModel) -> None:
        super().__init__(tab)
        self._pca, self._denoising, worker = pca, denoising, tab.worker
        self._mask = _following(worker, lambda request, _: mask_of(*request))
        self._traces = _following(worker, _find_traces)
        self._density = _following(worker, lambda request, _: density_of(*request))
        self._pointed = Region(0, 1, 0, 1)
        self._plotted: tuple[int, int] | None = None
        self._wants_traces = False
        self.selection: Selection | None = None
        self._mask.changed.connect(self.changed)
        self._traces.changed.connect(self.traces_changed)
        self._density.changed.connect(self.density_changed)
        pca.images_changed.connect(self._on_images_changed)
        pca.analysis_changed.connect(self._on_analysis_changed)
        pca.k_changed.connect(self._update)
        denoising.changed.connect(self._update)

    @property
    def region(self) -> Region | None:
        """The selection, if it is a rectangle of the image."""
        return self.selection if isinstance(self.selection, Region) else None

    @property
    def mask(self) -> Array | None:
        """(h, w): the selected pixels. During a drag it may lag a little."""
        return self._mask.result

    @property
    def traces(self) -> Traces | None:
        """Of the selection, or else of the last pixel that was pointed at: at first the middle."""
        return self._traces.result

    @property
    def density(self) -> Density | None:
        return self._density.result

    def select(self, selection: Selection | None) -> None:
        self.selection = selection
        self._update()
        self.changed.emit()

    def point_at(self, row: int, column: int) -> None:
        self._pointed = Region(row, row + 1, column, column + 1)
        self._update()

    def want_traces(self, wanted: bool) -> None:
        self._wants_traces = wanted
        self._update()

    def want_density(self, components: tuple[int, int] | None) -> None:
        """Keep the density of the scores on these two components current."""
        self._plotted = components
        self._update()

    def _on_images_changed(self) -> None:
        self.select(None)
        if images := self._pca.images:
            self.point_at(*(side // 2 for side in images.pixels.shape[1:3]))

    def _on_analysis_changed(self) -> None:
        if self._pca.analysis is None and isinstance(self.selection, Lasso):
            self.select(None)  # Other components are coming, whose scores it does not enclose.
        self._update()

    def _update(self) -> None:
        analysis, selection, k = self._pca.analysis, self.selection, self._pca.k_at_hand
        traced = (selection or self._pointed) if self._wants_traces else None
        self._mask.update((analysis, selection) if analysis and selection else None)
        denoised = self._denoising.finished
        self._traces.update((analysis, k, traced, denoised) if analysis and traced else None)
        plotted = self._plotted
        self._density.update((analysis, plotted, selection) if analysis and plotted else None)


def _following(
    worker: Worker, compute: Callable[[Any, Progress], Result]
) -> AsyncResult[Any, Result]:
    """Return a result that keeps up with a drag."""
    return AsyncResult(worker, compute, policy=Policy.THROTTLE)


def _find_traces(
    request: tuple[Analysis, int, Selection, Denoised | None], progress: Progress
) -> Traces:
    analysis, k, selection, denoised = request
    return traces_of(analysis, k, selection, denoised.pixels if denoised else None, progress)
