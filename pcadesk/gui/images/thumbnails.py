"""The gallery of components and the strip of images."""

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QColor, QImage, QKeyEvent, QMouseEvent, QPainter, QPen, QWheelEvent
from PySide6.QtWidgets import QStyle, QStyleOptionButton

from pcadesk.core import gallery
from pcadesk.core.rasters import sketch
from pcadesk.gui.actions import Actions
from pcadesk.gui.controls import described
from pcadesk.gui.images.captions import band_name, component_noun
from pcadesk.gui.images.outliers import REASONS
from pcadesk.gui.painting import image_like, to_qimage
from pcadesk.gui.theme import DARK, colours
from pcadesk.gui.thumbnails import Thumbnails
from pcadesk.model.images.diagnostics import OutlierKind
from pcadesk.model.images.model import ImagesModel
from pcadesk.model.images.view import Original


def entry_image(model: ImagesModel, entry: int, longest: int) -> QImage:
    """Return an entry of the gallery, at most `longest` pixels a side."""
    analysis = model.pca.analysis
    if analysis is None or entry > analysis.count:
        return QImage()
    contrast, dark = model.view.contrast, colours() is DARK
    image = to_qimage(gallery.thumbnail(analysis, entry, contrast, longest, dark))
    return _in_true_shape(image, model.view.pixel_aspect)


def image_thumbnail(
    model: ImagesModel, position: int, longest: int, band: int | None = None
) -> QImage:
    """Return one of the images, at most `longest` pixels a side. A cube gives a band."""
    view = model.view
    if view.images is None or position >= len(view.images.names):
        return QImage()
    original = Original.of(view.images, position, view.band if band is None else band)
    values = sketch(original.pixels, longest)
    image = image_like(view.images, values, original.part_of(view.contrast))
    return _in_true_shape(image, view.pixel_aspect)


def _in_true_shape(image: QImage, pixel_aspect: float) -> QImage:
    """Return the image stretched along its pixels' longer side, by at most 16 times."""
    across, down = (min(max(factor, 1), 16) for factor in (1 / pixel_aspect, pixel_aspect))
    return image.scaled(round(image.width() * across), round(image.height() * down))


class Gallery(Thumbnails):
    """The mean and the components. Those that the picture does not use are dimmed."""

    def __init__(self, model: ImagesModel, actions: Actions) -> None:
        super().__init__(Thumbnails.Flow.LeftToRight)
        self._model, self._pca, self._view = model, model.pca, model.view
        self._k, self._height = 0, 68
        self._listed: object = self
        self.setObjectName("gallery")
        described(self, "The mean and the components")
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.addAction(actions["SwitchOff"])
        self.chosen.connect(self._view.show_entry)
        self._pca.analysis_changed.connect(self._on_analysis_changed)
        self._view.changed.connect(self._on_view_changed)
        self._view.contrast_changed.connect(self.redraw)
        self._on_analysis_changed()

    def set_picture_height(self, height: int) -> None:
        if height != self._height:
            self._height = height
            self._list_entries()

    def picture(self, row: int, longest: int) -> QImage:
        return entry_image(self._model, row, longest)

    def caption(self, row: int) -> str:
        return gallery.caption(self._pca.analysis, row) if self._pca.analysis else ""

    def tip(self, row: int) -> str:
        if row == 0:
            return "The average, where every rebuilt picture starts. It is zero without centring."
        return (
            f"{component_noun(self._model).capitalize()} {row:,}, with its share of the variance. "
            "Red is above zero and blue below; in a colour pattern, mid-grey is zero. "
            "Click to see it large. Untick it to leave it out of the picture and the exports."
        )

    def is_dimmed(self, row: int) -> bool:
        return row > self._pca.k or self._is_off(row)

    def decorate(self, painter: QPainter, row: int, box: QRect, is_pointed_at: bool) -> None:
        if row and (is_pointed_at or self._is_off(row)):
            option, flags = QStyleOptionButton(), QStyle.StateFlag
            option.initFrom(self)
            option.rect = self._tick_box(row)
            option.state |= flags.State_Off if self._is_off(row) else flags.State_On
            self.style().drawPrimitive(
                QStyle.PrimitiveElement.PE_IndicatorCheckBox, option, painter
            )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point = event.position().toPoint()
        if (row := self.indexAt(point).row()) > 0 and self._tick_box(row).contains(point):
            self._view.switch_entry(row)
        else:
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        """Ignore drags, or a slip on a tick box would also choose its entry."""

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space and self._view.entry:
            self._view.switch_entry(self._view.entry)
        else:
            super().keyPressEvent(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        bar = self.horizontalScrollBar()
        bar.setValue(bar.value() - 2 * (event.angleDelta().x() or event.angleDelta().y()))

    def _is_off(self, row: int) -> bool:
        return row - 1 in self._pca.recipe.switched_off

    def _tick_box(self, row: int) -> QRect:
        return QRect(self.picture_box(row).topLeft(), QSize(15, 15)).translated(2, 2)

    def _on_analysis_changed(self) -> None:
        components = self._pca.analysis and self._pca.analysis.pca
        if components is self._listed:  # One was switched on or off: the pictures still hold.
            self.viewport().update()
        else:
            self._listed = components
            self._list_entries()

    def _list_entries(self) -> None:
        analysis = self._pca.analysis
        height, width = analysis.mean_image().size if analysis else (1, 1)
        count = analysis.count if analysis else 0
        captions = f"{count} · 0.000%", self.caption(min(count, 1)), self.caption(min(count, 9))
        caption = max(map(self.fontMetrics().horizontalAdvance, captions))
        across = round(self._height * min(width / height / self._view.pixel_aspect, 2))
        self.room = QSize(max(caption * 9 // 10, across), self._height)
        self.setFixedHeight(self.cell.height() + self.horizontalScrollBar().sizeHint().height())
        self.set_count(count + 1 if analysis else 0)
        self.show_choice(self._view.entry)

    def _on_view_changed(self) -> None:
        self.show_choice(self._view.entry)
        before, self._k = self._k, self._pca.k
        if before != self._k:
            last = min(max(before, self._k), self.model().rowCount() - 1)
            ends = (self.model().index(row, 0) for row in (min(before, self._k) + 1, last))
            self.viewport().update(self.visualRect(next(ends)) | self.visualRect(next(ends)))


class Strip(Thumbnails):
    """The images of a set, or the bands of a cube."""

    def __init__(self, model: ImagesModel, actions: Actions) -> None:
        super().__init__(Thumbnails.Flow.TopToBottom)
        self._model, self._pca, self._view = model, model.pca, model.view
        self.setObjectName("strip")
        described(self, "The images")
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.addActions([actions["Exclude"], actions["Measure"]])
        self.chosen.connect(self._view.choose_page)
        self._view.images_changed.connect(self._on_images_changed)
        self._view.changed.connect(self._on_view_changed)
        self._view.contrast_changed.connect(self.redraw)
        self._pca.analysis_changed.connect(self.viewport().update)
        model.diagnostics.outliers_changed.connect(self.viewport().update)
        self._on_images_changed()

    def picture(self, row: int, longest: int) -> QImage:
        if self._view.pages_are_bands:
            return image_thumbnail(self._model, 0, longest, row)
        return image_thumbnail(self._model, row, longest)

    def caption(self, row: int) -> str:
        return "excluded" if self.is_dimmed(row) else self._name(row)

    def tip(self, row: int) -> str:
        kind = self._outlier_kind(row)
        return self._name(row) + (f"\nAn outlier: it is {REASONS[kind]}." if kind else "")

    def is_dimmed(self, row: int) -> bool:
        return row in self._view.excluded_pages

    def decorate(self, painter: QPainter, row: int, box: QRect, is_pointed_at: bool) -> None:
        if self._outlier_kind(row):
            painter.setPen(QPen(QColor(colours().contrast), 3))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRect(box)

    def _name(self, row: int) -> str:
        if (images := self._view.images) is None or row >= self._view.page_count:
            return ""
        if self._view.pages_are_bands:
            return band_name(images, row)
        # The frames of a stack all start with the file's name, which would not tell them apart.
        stem = images.files[0].stem if len(images.files) == 1 else ""
        return images.names[row].removeprefix(f"{stem} ")

    def _outlier_kind(self, row: int) -> OutlierKind | None:
        return None if self._view.projected else self._model.diagnostics.outliers.get(row)

    def _on_images_changed(self) -> None:
        height, width = self._view.images.pixels.shape[1:3] if self._view.images else (1, 1)
        down = round(76 * height / width * self._view.pixel_aspect)
        self.room = QSize(76, max(24, min(down, 64)))
        self.setFixedWidth(self.cell.width() + self.verticalScrollBar().sizeHint().width())
        self.set_count(self._view.page_count)

    def _on_view_changed(self) -> None:
        self.show_choice(self._view.page)
