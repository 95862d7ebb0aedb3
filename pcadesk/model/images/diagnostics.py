"""The figures that need a pass over the pixels: exact PSNR, and the odd images."""

from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from pcadesk.core.analysis import Analysis
from pcadesk.core.noise import LARGEST_EXACT
from pcadesk.core.outliers import Outliers, find_outliers
from pcadesk.core.quality import psnr_between
from pcadesk.core.rasters import whole
from pcadesk.model.images.pca import PcaModel
from pcadesk.model.images.view import ViewModel
from pcadesk.model.worker import Policy, Worker


class Diagnostics(QObject):
    psnr_changed = Signal()
    odd_changed = Signal()

    def __init__(
        self, pca: PcaModel, view: ViewModel, worker: Worker, parent: QObject | None = None
    ) -> None:
        super().__init__(parent)
        self._pca, self._view = pca, view
        self._whole_jobs = worker.queue(Policy.REPLACE, threads=1)
        self._shown_jobs = worker.queue(Policy.REPLACE, threads=1)
        self._odd_jobs = worker.queue(Policy.REPLACE, threads=2)
        # Measuring waits for the hand to rest, so that a drag has the processor to itself.
        self._rest = QTimer(self, singleShot=True, interval=120)
        self._rest.timeout.connect(self._measure)
        self._measured: object = None
        self._judged: Analysis | None = None
        self.psnr: float | None = None
        """Of the image or the whole set, as exported. None until it has been measured."""
        self.shown_psnr: float | None = None
        """Of the one image of a set that is shown."""
        self.odd: dict[int, str] = {}
        """The positions of the flagged images, and why each is."""
        view.changed.connect(self._follow_view)
        pca.analysis_changed.connect(self._find_odd_images)

    @property
    def pending(self) -> bool:
        return self._rest.isActive()

    @property
    def best_psnr(self) -> float:
        """`psnr`, or until that is measured what the spectrum foretells."""
        if self.psnr is None and self._pca.analysis:
            return self._pca.analysis.estimated_psnr(self._pca.k_at_hand)
        return self.psnr or 0.0

    def _follow_view(self) -> None:
        analysis = self._pca.analysis
        subject = analysis and (id(analysis.samples), self._pca.k_at_hand)
        if subject != self._measured:
            self._whole_jobs.cancel()
            self._measured, self.psnr = subject, None
        self._shown_jobs.cancel()
        self.shown_psnr = None
        self._rest.start()
        self.psnr_changed.emit()

    def _measure(self) -> None:
        analysis, original, picture = self._pca.analysis, self._view.original, self._view.picture()
        if analysis is None or original is None or picture is None:
            return
        if self.psnr is None and not self._whole_jobs.busy:
            self._whole_jobs.submit(partial(analysis.psnr, self._pca.k_at_hand), self._take_psnr)
        if self._pca.is_set:
            pixels = original.images.pixels[original.position]
            self._shown_jobs.submit(
                lambda progress: psnr_between(
                    pixels, whole(picture, pixels.dtype, progress), analysis.peak
                ),
                self._take_shown_psnr,
            )

    def _take_psnr(self, psnr: float) -> None:
        self.psnr = psnr
        self.psnr_changed.emit()

    def _take_shown_psnr(self, psnr: float) -> None:
        self.shown_psnr = psnr
        self.psnr_changed.emit()

    def _find_odd_images(self) -> None:
        analysis = self._pca.analysis
        if analysis is None:
            self._odd_jobs.cancel()
            self._judged, self.odd = None, {}
            self.odd_changed.emit()
        elif self._pca.is_set and self._judged is None:
            if (
                analysis.pca.spectrum is None
                and self._pca.growing
                and analysis.max_rank <= LARGEST_EXACT
            ):
                return  # The components that are on their way will spare this most of its work.
            self._judged = analysis
            work = partial(find_outliers, analysis.samples, analysis.pca)
            self._odd_jobs.submit(work, self._take_outliers, "Looking for odd images")

    def _take_outliers(self, found: Outliers) -> None:
        self.odd = {int(self._pca.included[index]): _why(found, index) for index in found.flagged}
        self.odd_changed.emit()


def _why(found: Outliers, index: int) -> str:
    if found.blank[index]:
        return "blank"
    if found.t2[index] > found.t2_limit:
        return "far out in its scores (T²)"
    return "unlike anything that the eigenimages can rebuild (residual)"
