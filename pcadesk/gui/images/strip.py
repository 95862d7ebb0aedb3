"""The images of a set, to choose the one shown."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QImage

from pcadesk.gui.actions import Actions
from pcadesk.gui.controls import described
from pcadesk.gui.images.outliers import REASONS
from pcadesk.gui.images.thumbnails import Thumbnails
from pcadesk.model.images.model import ImagesModel

_WIDTH = 76


class Strip(Thumbnails):
    def __init__(self, model: ImagesModel, actions: Actions) -> None:
        super().__init__(Thumbnails.Flow.TopToBottom)
        self._pca, self._view, self._findings = model.pca, model.view, model.diagnostics
        self.setObjectName("strip")
        described(self, "The images of the set")
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.addActions([actions["Exclude"], actions["Measure"]])
        self.chosen.connect(self._view.choose)
        self._pca.images_changed.connect(self._show_images)
        self._view.changed.connect(self._follow_view)
        self._view.contrast_changed.connect(self.redraw)
        self._findings.outliers_changed.connect(self.viewport().update)
        self._show_images()

    def picture(self, row: int, longest: int) -> QImage:
        return self._view.thumbnail(row, longest)

    def caption(self, row: int) -> str:
        if self._pca.images is None:
            return ""
        return "excluded" if self.is_dimmed(row) else self._pca.images.names[row]

    def tip(self, row: int) -> str:
        if self._pca.images is None:
            return ""
        why = f"\nIt is {REASONS[self._findings.outliers[row]]}." if self.is_flagged(row) else ""
        return f"Image {row + 1:,}: {self._pca.images.names[row]}{why}"

    def is_dimmed(self, row: int) -> bool:
        return row in self._pca.excluded

    def is_flagged(self, row: int) -> bool:
        return row in self._findings.outliers

    def _show_images(self) -> None:
        count, height, width = self._pca.images.pixels.shape[:3] if self._pca.images else (0, 1, 1)
        self.room = QSize(_WIDTH, max(24, min(_WIDTH * height // width, 64)))
        self.setFixedWidth(self.cell.width() + self.verticalScrollBar().sizeHint().width())
        self.setVisible(count > 1)
        self.set_count(count)
        self._follow_view()

    def _follow_view(self) -> None:
        shows_member = self._view.original and not self._view.shows_projected_image
        self.show_choice(self._view.position if shows_member else None)
