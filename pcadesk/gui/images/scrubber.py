"""Scrubs and plays the images of a set."""

from PySide6.QtCore import QSignalBlocker, QTimer
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QWidget

from pcadesk.gui.actions import Actions
from pcadesk.gui.controls import described, label, row, tool_button
from pcadesk.gui.slider import Slider
from pcadesk.gui.theme import GAP
from pcadesk.model.images.model import ImagesModel

_FRAMES_A_SECOND = 20


class Scrubber(QWidget):
    def __init__(self, model: ImagesModel, actions: Actions) -> None:
        super().__init__()
        self._pca, self._view, self._play = model.pca, model.view, actions["Play"]
        self._slider = described(Slider(0, 0), "Image shown", "Move through the images")
        self._place = label(faint=True)
        self._timer = QTimer(self, interval=1000 // _FRAMES_A_SECOND)
        layout = row(tool_button(self._play), self._slider, self._place)
        layout.setContentsMargins(4, 2, GAP, 0)
        self.setLayout(layout)
        self._slider.valueChanged.connect(self._view.choose)
        self._play.toggled.connect(self._set_playing)
        self._timer.timeout.connect(self._advance)
        self._pca.images_changed.connect(self._show_images)
        self._view.changed.connect(self._show_place)
        self._show_images()

    def hideEvent(self, event: QHideEvent) -> None:
        self._play.setChecked(False)

    def _set_playing(self, playing: bool) -> None:
        if playing:
            self._timer.start()
        else:
            self._timer.stop()

    def _advance(self) -> None:
        self._view.choose((self._view.position + 1) % (self._slider.maximum() + 1))

    def _show_images(self) -> None:
        count = len(self._pca.images.names) if self._pca.images else 1
        self._play.setChecked(False)
        self._play.setEnabled(count > 1)
        self.setVisible(count > 1)
        with QSignalBlocker(self._slider):
            self._slider.setMaximum(count - 1)
        self._place.setFixedWidth(self.fontMetrics().horizontalAdvance(f"{count:,} of {count:,} "))
        self._show_place()

    def _show_place(self) -> None:
        with QSignalBlocker(self._slider):
            self._slider.setValue(self._view.position)
        self._place.setText(f"{self._view.position + 1:,} of {self._slider.maximum() + 1:,}")
