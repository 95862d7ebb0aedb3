"""The figures that need a pass over the pixels: the exact PSNR, and the outliers of a set."""

from enum import Enum, auto

from PySide6.QtCore import QObject, Signal

from pcadesk.core.analysis import Analysis
from pcadesk.core.layouts import with_channels
from pcadesk.core.outliers import find_outliers
from pcadesk.core.preprocessing import keep_missing
from pcadesk.core.progress import Progress
from pcadesk.core.quality import psnr_between, rms_error
from pcadesk.core.rasters import Raster, whole
from pcadesk.document.image_set import ImageSet
from pcadesk.model.async_result import AsyncResult
from pcadesk.model.images.pca import PcaModel
from pcadesk.model.images.view import ViewModel
from pcadesk.model.worker import Worker

_REST = 120
"""Milliseconds. Measuring waits for the hand to rest, so that a drag has the processor."""


class OutlierKind(Enum):
    BLANK = auto()
    SCORES = auto()
    """Hotelling's T² is past its limit."""
    RESIDUAL = auto()


class Diagnostics(QObject):
    psnr_changed = Signal()
    outliers_changed = Signal()

    def __init__(
        self, pca: PcaModel, view: ViewModel, worker: Worker, parent: QObject | None = None
    ) -> None:
        super().__init__(parent)
        self._pca, self._view = pca, view
        self._whole = AsyncResult(worker, _measure_whole, threads=1, delay=_REST)
        self._shown = AsyncResult(worker, _measure_shown, threads=1, delay=_REST)
        self._outliers = AsyncResult(worker, _find_outliers, "Looking for outliers", delay=_REST)
        self._whole.changed.connect(self.psnr_changed)
        self._shown.changed.connect(self.psnr_changed)
        self._outliers.changed.connect(self.outliers_changed)
        view.changed.connect(self._on_view_changed)
        pca.analysis_changed.connect(self._on_analysis_changed)

    @property
    def psnr(self) -> float | None:
        """Of the image or the whole set, as exported. None until it has been measured."""
        return self._whole.current

    @property
    def best_psnr(self) -> float:
        """`psnr`, or until that is measured the estimate from the spectrum."""
        if self.psnr is None and self._pca.analysis:
            return self._pca.analysis.estimated_psnr(self._pca.k_at_hand)
        return self.psnr or 0.0

    @property
    def rms_error(self) -> float:
        """What `best_psnr` stands for, in the data's own units."""
        return rms_error(self.best_psnr, self._pca.analysis.peak) if self._pca.analysis else 0.0

    @property
    def shown_psnr(self) -> float | None:
        """Of the one image of a set that is shown."""
        return self._shown.current

    @property
    def outliers(self) -> dict[int, OutlierKind]:
        """By their positions in the set."""
        return self._outliers.current or {}

    def _on_view_changed(self) -> None:
        analysis, original = self._pca.analysis, self._view.original
        self._whole.update((analysis, self._pca.k_at_hand) if analysis else None)
        if analysis and original and self._pca.is_set and (picture := self._view.picture()):
            self._shown.update((analysis, picture, original.images, original.position))
        else:
            self._shown.clear()
        self.psnr_changed.emit()

    def _on_analysis_changed(self) -> None:
        analysis = self._pca.analysis
        if analysis is None or analysis.layout != "set":
            self._outliers.clear()
        elif self._outliers.request is None:
            self._outliers.update(analysis)


def _measure_whole(request: tuple[Analysis, int], progress: Progress) -> float:
    return request[0].psnr(request[1], progress)


def _measure_shown(request: tuple[Analysis, Raster, ImageSet, int], progress: Progress) -> float:
    analysis, picture, images, position = request
    original = with_channels(images.pixels)[position]
    rebuilt = whole(picture, analysis.dtype, progress)
    rebuilt = keep_missing(rebuilt, original, images.no_data, rebuilt.dtype)
    return psnr_between(original, rebuilt, analysis.peak)


def _find_outliers(analysis: Analysis, progress: Progress) -> dict[int, OutlierKind]:
    found = find_outliers(analysis.samples, analysis.pca, progress)

    def kind(index: int) -> OutlierKind:
        if found.blank[index]:
            return OutlierKind.BLANK
        return OutlierKind.SCORES if found.t2[index] > found.t2_limit else OutlierKind.RESIDUAL

    return {int(analysis.included[index]): kind(index) for index in found.flagged}
