"""The mean and the eigenimages. Those past k are dimmed."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QImage, QWheelEvent

from pcadesk.core import gallery
from pcadesk.gui.controls import described
from pcadesk.gui.images.thumbnails import Thumbnails
from pcadesk.gui.painting import to_qimage
from pcadesk.model.images.model import ImagesModel

_HEIGHT = 68


class Gallery(Thumbnails):
    def __init__(self, model: ImagesModel) -> None:
        super().__init__(Thumbnails.Flow.LeftToRight)
        self._pca, self._view = model.pca, model.view
        self._k = 0
        self.setObjectName("gallery")
        described(self, "The mean and the eigenimages")
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.chosen.connect(self._view.show_entry)
        self._pca.analysis_changed.connect(self._show_analysis)
        self._view.changed.connect(self._follow_view)
        self._view.contrast_changed.connect(self.redraw)
        self._show_analysis()

    def picture(self, row: int, longest: int) -> QImage:
        if self._pca.analysis is None or row > self._pca.analysis.count:
            return QImage()
        return to_qimage(gallery.thumbnail(self._pca.analysis, row, self._view.contrast, longest))

    def caption(self, row: int) -> str:
        return gallery.caption(self._pca.analysis, row) if self._pca.analysis else ""

    def tip(self, row: int) -> str:
        if row == 0:
            return "Where every rebuilt image starts: the average sample, or zero without centring."
        return f"Component {row:,}, with its share of the variance. Click to see it large."

    def is_dimmed(self, row: int) -> bool:
        return row > self._pca.k

    def wheelEvent(self, event: QWheelEvent) -> None:
        turned = event.angleDelta().x() or event.angleDelta().y()
        bar = self.horizontalScrollBar()
        bar.setValue(bar.value() - 2 * turned)

    def _show_analysis(self) -> None:
        analysis = self._pca.analysis
        height, width = analysis.mean_image().size if analysis else (1, 1)
        narrowest = self.fontMetrics().horizontalAdvance(f"{analysis and analysis.count} · 0.000%")
        self.room = QSize(max(narrowest * 9 // 10, min(_HEIGHT * width // height, 130)), _HEIGHT)
        self.setFixedHeight(self.cell.height() + self.horizontalScrollBar().sizeHint().height())
        self.set_count(analysis.count + 1 if analysis else 0)
        self.show_choice(self._view.entry)

    def _follow_view(self) -> None:
        self.show_choice(self._view.entry)
        before, self._k = self._k, self._pca.k
        self.repaint_rows(min(before, self._k) + 1, max(before, self._k))
