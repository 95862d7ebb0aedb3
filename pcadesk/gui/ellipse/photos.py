"""The strip of photos, and the form that sets a photo's scale."""

import re

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QImage, QKeyEvent
from PySide6.QtWidgets import QCheckBox, QComboBox, QFrame, QLineEdit, QPushButton

from pcadesk.core.errors import InputError
from pcadesk.core.progress import Progress
from pcadesk.core.wording import count, typed_number
from pcadesk.document.ellipses import Photo, Scale
from pcadesk.files.photos import DecodedPhoto
from pcadesk.gui.controls import described, label, row
from pcadesk.gui.ellipse.canvas import Canvas
from pcadesk.gui.ellipse.scene import overview
from pcadesk.gui.ellipse.tables import on_delete_key
from pcadesk.gui.theme import GAP
from pcadesk.gui.thumbnails import Thumbnails
from pcadesk.model.async_result import AsyncResult
from pcadesk.model.ellipse import EllipsesModel
from pcadesk.model.ellipse.tables import tidy_unit

_THUMBNAIL = 128
_WITH_UNIT = re.compile(r"(.*[\d.])\s*([^\W\d]+)\s*")


class PhotoStrip(Thumbnails):
    """It reads the photos in view one at a time, and keeps only their thumbnails."""

    def __init__(self, model: EllipsesModel, menu: list[QAction]) -> None:
        super().__init__(Thumbnails.Flow.TopToBottom)
        self._model = model
        self._photos: tuple[Photo, ...] = ()
        self._thumbnails: dict[object, QImage] = {}
        self._loading = AsyncResult(model.worker, _thumbnail)
        self._placeholder = QImage(4, 3, QImage.Format.Format_ARGB32)
        self._placeholder.fill(0x30808080)
        self.room = QSize(76, 56)
        self.setObjectName("photoStrip")
        described(self, "The photos")
        self.setFixedWidth(self.cell.width() + self.verticalScrollBar().sizeHint().width())
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.addActions(menu)
        on_delete_key(self, model.photos.remove)
        self.chosen.connect(lambda index: model.show_frame(self._photos[index].frame))
        self._loading.changed.connect(self._on_loaded)
        model.changed.connect(self._on_model_changed)
        self._on_model_changed()

    def picture(self, row: int, longest: int) -> QImage:
        photo = self._photos[row]
        if _key(photo) not in self._thumbnails and photo.has_picture and not self._loading.busy:
            self._loading.update(photo)
        return self._thumbnails.get(_key(photo), self._placeholder)

    def caption(self, row: int) -> str:
        return self._photos[row].name

    def tip(self, row: int) -> str:
        photo = self._photos[row]
        return f"{photo.name}\n{count(len(self._model.state.in_frame(photo.frame)), 'ellipse')}"

    def is_dimmed(self, row: int) -> bool:
        return False

    def _on_loaded(self) -> None:
        if photo := self._loading.request:
            self._thumbnails[_key(photo)] = self._loading.current or self._placeholder
            self._loading.clear()
            self.redraw()

    def _on_model_changed(self) -> None:
        model, before = self._model, self._photos
        self._photos = photos = model.state.photos
        if photos is not before and (keys := list(map(_key, photos))) != list(map(_key, before)):
            self._thumbnails = {k: self._thumbnails[k] for k in keys if k in self._thumbnails}
            self.set_count(len(photos))
        frames = list(model.state.photo_of)
        self.show_choice(frames.index(model.current.frame) if model.photo else None)
        self.setVisible(len(photos) > bool(model.photo))


def _key(photo: Photo) -> object:
    return photo.frame, photo.name, photo.source


def _thumbnail(photo: Photo, progress: Progress) -> QImage | None:
    """A photo that cannot be read says so when it is shown, and not here."""
    try:
        return overview(DecodedPhoto.read(photo, progress), None, _THUMBNAIL).image
    except InputError:
        return None


class ScaleForm(QFrame):
    """Asks how long a pixel, or the ruler, really is. It floats, so the canvas keeps its size."""

    def __init__(self, model: EllipsesModel, canvas: Canvas) -> None:
        super().__init__(canvas)
        self._model, self._canvas, self._gestures = model, canvas, canvas.gestures
        self._ends: int | None = None
        self._what = label()
        self._length = described(QLineEdit(), "Real length", "A number, or one with its unit")
        self._length.setObjectName("scaleLength")
        self._length.setFixedWidth(100)
        self._unit = described(QComboBox(), "Unit", "Choose a unit, or type one")
        self._unit.setObjectName("scaleUnit")
        self._unit.setEditable(True)
        self._unit.setCompleter(None)  # type: ignore[arg-type]  # It would turn "m" into "mm".
        self._unit.addItems(["nm", "µm", "mm", "cm", "m", "km", "in"])
        self._unit.setCurrentIndex(1)
        self._for_all = described(QCheckBox("For all photos"), "For all photos")
        self._for_all.setObjectName("scaleForAll")
        self._accept, cancel = QPushButton("Set Scale"), QPushButton("Cancel")
        self._forget = described(QPushButton("Forget"), "Forget", "Go back to the file's own scale")
        parts = self._what, self._length, self._unit, self._for_all
        self.setLayout(row(*parts, self._accept, self._forget, cancel, margin=GAP))
        self.setFrameShape(QFrame.Shape.StyledPanel)
        self.setBackgroundRole(self.palette().ColorRole.Window)
        self.setAutoFillBackground(True)
        self.setAttribute(Qt.WidgetAttribute.WA_NoMousePropagation)
        self.hide()
        self._length.textChanged.connect(self._on_typed)
        self._unit.currentTextChanged.connect(self._on_typed)
        self._accept.clicked.connect(self._on_accepted)
        self._forget.clicked.connect(lambda: self._finish(None))
        cancel.clicked.connect(lambda: self._gestures.use_ruler(False))
        self._gestures.changed.connect(self._on_gestures_changed)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """No key goes on to the canvas."""
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._on_accepted()
        elif event.key() == Qt.Key.Key_Escape:
            self._gestures.use_ruler(False)

    def _typed(self) -> tuple[float, str] | None:
        both = _WITH_UNIT.fullmatch(self._length.text())
        texts = both.groups() if both else (self._length.text(), self._unit.currentText())
        length, unit = typed_number(texts[0]), tidy_unit(texts[1])
        return (length, unit) if length and 1e-30 < length < 1e30 and unit else None

    def _on_typed(self) -> None:
        self._accept.setEnabled(self._typed() is not None)
        self._unit.setDisabled(bool(_WITH_UNIT.fullmatch(self._length.text())))

    def _on_accepted(self) -> None:
        if typed := self._typed():
            self._unit.setCurrentText(typed[1])
            self._finish(self._gestures.scale_for(*typed))
        else:
            advice = "Type a length above zero, such as 0.5 mm or 1000 nm, without grouped digits."
            self._model.notices.mentioned.emit(advice)

    def _finish(self, scale: Scale | None) -> None:
        self._model.photos.set_scale(scale, for_all=self._for_all.isChecked())
        self._gestures.use_ruler(False)

    def _on_gestures_changed(self) -> None:
        ruler, was_shown = self._gestures.ruler, self.isVisible()
        if (ends := None if ruler is None else len(ruler)) == self._ends:
            return
        self._ends = ends
        self.setVisible(ends in (0, 2))
        if ruler is None or ends == 1:
            if was_shown:
                self._canvas.setFocus()
            return
        self._what.setText("The line is" if ruler else "One pixel is")
        self._length.clear()
        if not ruler:
            self._offer_last_scale()
        self._on_typed()
        self.adjustSize()
        view = self._canvas.navigator.viewport
        hides_ruler = ruler and view.to_screen(ruler)[:, 1].min() < self.height() + 2 * GAP
        top = self._canvas.height() - self.height() - GAP if hides_ruler else GAP
        self.move(max(0, (self._canvas.width() - self.width()) // 2), top)
        self._length.setFocus()

    def _offer_last_scale(self) -> None:
        """Enter then gives the next photo the scale of the one before."""
        photo, photos = self._model.photo, self._model.state.photos
        earlier = [each.scale for each in photos if photo and each.frame <= photo.frame]
        scale = next(filter(None, [*reversed(earlier), *(each.scale for each in photos)]), None)
        if scale:
            self._length.setText(f"{scale.width:.10g}")
            self._length.selectAll()
            self._unit.setCurrentText(scale.unit)
        self._forget.setVisible(bool(photo and photo.scale))
        self._for_all.setChecked(False)
        self._for_all.setVisible(len(photos) > 1)
