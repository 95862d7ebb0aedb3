"""The contrast of deep images. It changes the display, and never the values."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QGridLayout, QMenu, QPushButton, QToolButton, QWidgetAction

from pcadesk.core.wording import number
from pcadesk.gui.controls import described, label, panel
from pcadesk.gui.slider import Slider
from pcadesk.model.images.model import ImagesModel

_TRAVEL = 1000


class ContrastButton(QToolButton):
    def __init__(self, model: ImagesModel) -> None:
        super().__init__()
        self._source, self._view = model.source, model.view
        described(self, "Contrast", "Choose which values show as black and as white")
        self.setText("Contrast…")
        self.setAutoRaise(True)
        self._sliders = {end: Slider(0, _TRAVEL) for end in ("low", "high")}
        self._values = {end: label() for end in self._sliders}
        grid = QGridLayout()
        for line, (end, name) in enumerate({"low": "Black", "high": "White"}.items()):
            grid.addWidget(label(name), line, 0)
            grid.addWidget(described(self._sliders[end], f"{name} level"), line, 1)
            grid.addWidget(self._values[end], line, 2)
            self._sliders[end].setSingleStep(10)
            self._sliders[end].valueChanged.connect(partial(self._move, end))
        automatic = QPushButton("Automatic")
        automatic.clicked.connect(self._reset)
        grid.addWidget(automatic, 2, 2)
        grid.addWidget(label("Only the display changes.", faint=True), 2, 0, 1, 2)
        grid.setColumnMinimumWidth(1, 220)
        controls = QWidgetAction(self)
        controls.setDefaultWidget(panel(grid))
        self._menu = QMenu(self)
        self._menu.addAction(controls)
        self.clicked.connect(self._pop_up)
        model.pca.images_changed.connect(self._show_contrast)
        self._show_contrast()

    def _pop_up(self) -> None:
        self._menu.popup(self.mapToGlobal(self.rect().bottomLeft()))
        self._sliders["low"].setFocus()

    def _move(self, end: str, position: int) -> None:
        least, greatest = self._source.extremes
        value = least + (greatest - least) * position / _TRAVEL
        self._view.set_contrast(replace(self._view.contrast, **{end: value}))
        self._show_contrast()

    def _reset(self) -> None:
        self._view.set_contrast(self._source.contrast)
        self._show_contrast()

    def _show_contrast(self) -> None:
        images, (least, greatest) = self._source.images, self._source.extremes
        self.setHidden(images is None or images.pixels.dtype == "uint8")
        for end, slider in self._sliders.items():
            value = getattr(self._view.contrast, end)
            self._values[end].setText(number(value))
            with QSignalBlocker(slider):
                share = (value - least) / (greatest - least or 1)
                slider.setValue(round(_TRAVEL * min(max(share, 0), 1)))
