"""The contrast control of both tabs. It changes the display, and never the values."""

from functools import partial

import numpy as np
from PySide6.QtCore import QEvent, QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QGridLayout, QLineEdit, QMenu, QPushButton, QToolButton, QWidgetAction

from pcadesk.core.arrays import Array
from pcadesk.core.display import Contrast, sample_values, value_limits
from pcadesk.core.wording import typed_number
from pcadesk.gui.controls import ChoiceBox, Slider, column, described, label, panel, row
from pcadesk.gui.theme import GAP, icon

_TRAVEL = 1000
_ENDS = "Black", "White"
_HUES = {2: "green magenta", 3: "red green blue", 4: "green blue magenta orange"}
"""How so many channels are shown."""


class ContrastButton(QToolButton):
    chosen = Signal(object, object)
    """The new `Contrast`, or None for the automatic one, and the gesture that it is a part of."""

    def __init__(self) -> None:
        super().__init__()
        self._contrast = Contrast()
        self._pixels: Array | None = None
        self._band: int | None = None
        self._no_data: float | None = None
        self._sample = np.zeros((1, 1))
        self._reach = 0.0, 1.0
        """The values at the sliders' ends."""
        self._gesture = object()
        described(self, "Contrast", "Choose which values show as black and as white")
        self.setText("Contrast")
        self.setAutoRaise(True)
        self.setIcon(icon("contrast"))
        self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._channel = ChoiceBox({}, "Channel", "The channel that the sliders change")
        self._sliders = [described(Slider(0, _TRAVEL), f"{name} level") for name in _ENDS]
        self._fields = [described(QLineEdit(), f"{name} value") for name in _ENDS]
        grid = QGridLayout()
        grid.setColumnMinimumWidth(1, 220)
        for end, name in enumerate(_ENDS):
            for place, part in enumerate((label(name), self._sliders[end], self._fields[end])):
                grid.addWidget(part, end, place)
            self._fields[end].setFixedWidth(self.fontMetrics().horizontalAdvance("0" * 10))
            self._fields[end].editingFinished.connect(partial(self._on_typed, end))
            self._sliders[end].setSingleStep(10)
            self._sliders[end].valueChanged.connect(partial(self._on_slid, end))
        stretch = described(QPushButton("Stretch"), "Stretch", "Span the values that occur")
        reset = described(QPushButton("Reset"), "Reset", "Go back to the contrast it opened with")
        buttons = row(label("Only the display changes.", faint=True), None, stretch, reset)
        controls = QWidgetAction(self)
        controls.setDefaultWidget(panel(column(self._channel, grid, buttons, margin=GAP)))
        self._menu = QMenu(self)
        self._menu.addAction(controls)
        stretch.clicked.connect(self._on_stretch_clicked)
        reset.clicked.connect(lambda: self.chosen.emit(None, self._gesture))
        self._channel.chosen.connect(self._on_channel_chosen)
        self.clicked.connect(self._on_clicked)

    def show_contrast(
        self,
        contrast: Contrast,
        pixels: Array | None,
        band: int | None = None,
        no_data: float | None = None,
    ) -> None:
        """Show the contrast of images (n, h, w[, c]), or of the one band that is in view."""
        if pixels is not self._pixels or band != self._band:
            self._menu.close()
        self._contrast, self._pixels, self._band = contrast, pixels, band
        self._no_data = no_data
        self.setEnabled(pixels is not None)
        if self._menu.isVisible():
            self._show_limits()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange:
            self.setIcon(icon("contrast"))

    @property
    def _channels(self) -> list[int]:
        """Those that the sliders change."""
        if self._band is not None:
            return [self._band]
        key = self._channel.currentData()
        return [int(key)] if key else list(range(self._sample.shape[1]))

    def _on_clicked(self) -> None:
        if self._pixels is None:
            return
        self._sample, self._gesture = sample_values(self._pixels, self._no_data), object()
        count = self._sample.shape[1]
        hues = enumerate(_HUES.get(count, "").split())
        titles = {str(channel): f"Channel {channel + 1} ({hue})" for channel, hue in hues}
        self._channel.offer({"": "All channels"} | titles)
        self._channel.show_choice("0" if titles and len(self._contrast.low) > 1 else "")
        self._channel.setVisible(bool(titles))
        self._on_channel_chosen()
        self._menu.popup(self.mapToGlobal(self.rect().bottomLeft()))
        self._sliders[0].setFocus()

    def _on_channel_chosen(self) -> None:
        low, high = value_limits(self._sample[:, self._channels])
        shown = self._limits()
        self._reach = min(low.min(), shown[0]), max(high.max(), shown[1])
        self._show_limits()

    def _on_slid(self, end: int, position: int) -> None:
        self._set_end(end, float(np.interp(position, (0, _TRAVEL), self._reach)))

    def _on_typed(self, end: int) -> None:
        field = self._fields[end]
        if field.isModified() and (value := typed_number(field.text())) is not None:
            self._set_end(end, value)
        self._on_channel_chosen()

    def _on_stretch_clicked(self) -> None:
        self._choose(*value_limits(self._sample[:, self._channels], 0.1))

    def _limits(self) -> list[float]:
        shown = self._contrast.of_channel(self._channels[0])
        return [*shown.low, *shown.high]

    def _set_end(self, end: int, value: float) -> None:
        limits = self._limits()
        limits[end] = value
        self._choose(*limits)

    def _choose(self, low: Array | float, high: Array | float) -> None:
        count = self._sample.shape[1]
        lows, highs = np.resize(self._contrast.low, count), np.resize(self._contrast.high, count)
        lows[self._channels], highs[self._channels] = low, high
        if (contrast := Contrast(tuple(lows.tolist()), tuple(highs.tolist()))).is_valid():
            self.chosen.emit(contrast, self._gesture)

    def _show_limits(self) -> None:
        for slider, field, value in zip(self._sliders, self._fields, self._limits(), strict=True):
            field.setText(f"{value:.5g}")
            with QSignalBlocker(slider):
                slider.setValue(round(float(np.interp(value, self._reach, (0, _TRAVEL)))))
