"""The image as mean + c₁·e₁ + c₂·e₂ + …, with a slider on each leading coefficient."""

import math

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QPixmap, QShowEvent
from PySide6.QtWidgets import QFrame, QLabel, QPushButton, QScrollArea, QWidget

from pcadesk.core import gallery
from pcadesk.core.wording import count, number
from pcadesk.gui.controls import column, described, label, panel, row, tooltip
from pcadesk.gui.painting import to_qimage
from pcadesk.gui.slider import Slider
from pcadesk.gui.theme import GAP
from pcadesk.model.images.model import ImagesModel

_TERMS = 8
_SIDE = 40
_TICKS = 100
"""A slider's steps to one standard deviation."""


class SumPanel(QScrollArea):
    def __init__(self, model: ImagesModel) -> None:
        super().__init__()
        self._pca, self._view = model.pca, model.view
        self._mean = _Thumbnail(model, 0)
        self._terms = [_Term(model, index) for index in range(_TERMS)]
        self._rest = label(faint=True, wrap=True)
        self._reset = described(QPushButton("Reset"), "Reset", "Give the image its own scores back")
        title = label("mean + c₁·e₁ + c₂·e₂ + …", bold=True)
        lines = row(self._mean, title, None, self._reset), *self._terms, self._rest, None
        self.setWidget(panel(column(*lines, margin=GAP, gap=3)))
        self.setWidgetResizable(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setAccessibleName("The sum")
        self._reset.clicked.connect(self._view.reset_tweaks)
        self._view.changed.connect(self._show_terms)

    def showEvent(self, event: QShowEvent) -> None:
        self._show_terms()

    def _show_terms(self) -> None:
        if not self.isVisible():
            return
        own = self._view.all_scores
        scores = [] if own is None else own[: self._pca.k_at_hand].tolist()
        self._mean.refresh()
        for index, term in enumerate(self._terms):
            term.setVisible(index < len(scores))
            if index < len(scores):
                term.show_score(float(scores[index]))
        more = len(scores) - _TERMS
        self._rest.setText(f"+ {count(more, 'more term')}" if more > 0 else "Raise k to add terms.")
        self._rest.setVisible(more > 0 or len(scores) == 0)
        self._reset.setEnabled(bool(self._view.tweaks))


class _Term(QWidget):
    def __init__(self, model: ImagesModel, index: int) -> None:
        super().__init__()
        self._pca, self._view, self._index = model.pca, model.view, index
        subscript = "₁₂₃₄₅₆₇₈"[index]
        self._thumbnail = _Thumbnail(model, index + 1)
        self._slider = described(Slider(-3 * _TICKS, 3 * _TICKS), f"Coefficient {index + 1}")
        self._slider.setSingleStep(_TICKS // 10)
        self._slider.setPageStep(_TICKS)
        self._value = label()
        self._value.setFixedWidth(self.fontMetrics().horizontalAdvance("+00.0 σ"))
        self._value.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.setLayout(row(self._thumbnail, label(f"c{subscript}"), self._slider, self._value))
        self._slider.valueChanged.connect(self._tweak)

    @property
    def _deviation(self) -> float:
        analysis = self._pca.analysis
        return (analysis and analysis.deviation(self._index)) or 1.0

    def show_score(self, score: float) -> None:
        deviations = score / self._deviation
        self._thumbnail.refresh()
        self._value.setText(f"{deviations:+.1f} σ".replace("-", "−"))
        tip = f"The coefficient is {number(score)}. σ is its standard deviation over the set."
        self.setToolTip(tooltip(tip))
        with QSignalBlocker(self._slider):
            if not self._view.tweaks:
                reach = _TICKS * min(max(3, math.ceil(abs(deviations))), 1000)
                self._slider.setRange(-reach, reach)
            self._slider.setValue(round(min(max(deviations, -1000), 1000) * _TICKS))

    def _tweak(self, ticks: int) -> None:
        self._view.tweak(self._index, ticks / _TICKS * self._deviation)


class _Thumbnail(QLabel):
    def __init__(self, model: ImagesModel, entry: int) -> None:
        super().__init__()
        self._pca, self._view, self._entry = model.pca, model.view, entry
        self.setFixedSize(_SIDE, _SIDE)
        self.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._view.contrast_changed.connect(self._renew)
        self._pca.analysis_changed.connect(self._renew)

    def refresh(self) -> None:
        analysis = self._pca.analysis
        if self.pixmap().isNull() and analysis and self._entry <= analysis.count:
            side = round(_SIDE * self.devicePixelRatioF())
            image = to_qimage(gallery.thumbnail(analysis, self._entry, self._view.contrast, side))
            image = image.scaled(side, side, Qt.AspectRatioMode.KeepAspectRatio)
            image.setDevicePixelRatio(self.devicePixelRatioF())
            self.setPixmap(QPixmap.fromImage(image))

    def _renew(self) -> None:
        self.clear()
        self.refresh()
