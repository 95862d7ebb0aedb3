"""The image as the mean plus one term for each component."""

import math

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QPixmap, QShowEvent
from PySide6.QtWidgets import QCheckBox, QFrame, QLabel, QPushButton, QScrollArea, QWidget

from pcadesk.core.analysis import Analysis
from pcadesk.core.wording import count, number, percent
from pcadesk.gui.controls import Slider, column, described, label, panel, row, tooltip
from pcadesk.gui.images.thumbnails import entry_image
from pcadesk.gui.theme import GAP
from pcadesk.model.images.model import ImagesModel

_TERMS = 8
_SIDE = 44
_TICKS = 100
"""A slider's steps to one standard deviation."""


class SumPanel(QScrollArea):
    """An image of a set has one weight a term, on a slider. Other terms can be switched off."""

    def __init__(self, model: ImagesModel) -> None:
        super().__init__()
        self._pca, self._view = model.pca, model.view
        self._mean = _Thumbnail(model, 0)
        self._terms = [_Term(model, index) for index in range(_TERMS)]
        self._advice, self._rest = label(faint=True, wrap=True), label(faint=True, wrap=True)
        self._reset = described(
            QPushButton("Reset"), "Reset", "Give the image its own weights back"
        )
        heading = column(label("The picture as a sum", bold=True), self._advice, gap=0)
        first = row(_sign(""), self._mean, label("the average"), None, self._reset, gap=6)
        lines = heading, first, *self._terms, self._rest, None
        self.setWidget(panel(column(*lines, margin=GAP, gap=3)))
        self.setWidgetResizable(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setMinimumWidth(30 * self.fontMetrics().horizontalAdvance("0") + _SIDE)
        self.setMaximumWidth(self.minimumWidth() + 40)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setAccessibleName("The sum")
        self._reset.clicked.connect(self._view.reset_tweaks)
        self._view.changed.connect(self._on_view_changed)

    def showEvent(self, event: QShowEvent) -> None:
        self._on_view_changed()

    def _on_view_changed(self) -> None:
        if not self.isVisible():
            return
        analysis, k, scores = self._pca.analysis, self._pca.k_at_hand, self._view.all_scores
        self._mean.refresh()
        for index, term in enumerate(self._terms):
            term.setVisible(index < k)
            if analysis and index < k:
                term.show_term(analysis, None if scores is None else float(scores[index]))
        self._advice.setText(
            "Untick a term to see what it adds."
            if scores is None
            else "Drag a weight (score) to try it."
        )
        more = k - _TERMS
        self._rest.setText(f"+ {count(more, 'more term')}" if more > 0 else "Raise k to add terms.")
        self._rest.setVisible(more > 0 or k == 0)
        self._reset.setVisible(scores is not None)
        self._reset.setEnabled(bool(self._view.tweaks))


class _Term(QWidget):
    def __init__(self, model: ImagesModel, index: int) -> None:
        super().__init__()
        self._view, self._index, self._deviation = model.view, index, 1.0
        self._thumbnail = _Thumbnail(model, index + 1)
        self._switch = described(QCheckBox(), f"Term {index + 1}")
        self._slider = described(Slider(-3 * _TICKS, 3 * _TICKS), f"Coefficient {index + 1}")
        self._slider.setSingleStep(_TICKS // 10)
        self._slider.setPageStep(_TICKS)
        self._value = label()
        self._value.setFixedWidth(self.fontMetrics().horizontalAdvance("+00.0 σ"))
        self._value.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        parts = _sign("+"), self._thumbnail, self._switch, self._slider, self._value
        self.setLayout(row(*parts, gap=6))
        self._slider.valueChanged.connect(self._on_value_changed)
        self._switch.clicked.connect(self._on_clicked)

    def show_term(self, analysis: Analysis, score: float | None) -> None:
        index, is_on = self._index, self._index not in analysis.switched_off
        self._thumbnail.refresh()
        self._thumbnail.setEnabled(is_on)
        self._slider.setEnabled(is_on)
        self._switch.setVisible(score is None)
        self._slider.setVisible(score is not None)
        self._value.setVisible(score is not None)
        if score is None:
            share = percent(analysis.pca.explained_variance_ratio[index])
            self._switch.setText(f"{analysis.matrix.layout.component_noun} {index + 1} · {share}")
            self._switch.setChecked(is_on)
            self.setToolTip(tooltip(f"It holds {share} of the variance."))
            return
        self._deviation = analysis.deviation(index) or 1.0
        deviations = score / self._deviation
        self._value.setText(f"{deviations:+.1f} σ".replace("-", "−") if is_on else "off")
        tip = f"The weight is {number(score)}. σ is its standard deviation over the set."
        self.setToolTip(tooltip(tip))
        with QSignalBlocker(self._slider):
            if not self._view.tweaks:
                reach = _TICKS * min(max(3, math.ceil(abs(deviations))), 1000)
                self._slider.setRange(-reach, reach)
            self._slider.setValue(round(min(max(deviations, -1000), 1000) * _TICKS))

    def _on_value_changed(self, ticks: int) -> None:
        self._view.tweak(self._index, ticks / _TICKS * self._deviation)

    def _on_clicked(self) -> None:
        self._view.switch_entry(self._index + 1)


def _sign(text: str) -> QLabel:
    sign = label(text, bold=True)
    sign.setFixedWidth(sign.fontMetrics().horizontalAdvance("+"))
    return sign


class _Thumbnail(QLabel):
    def __init__(self, model: ImagesModel, entry: int) -> None:
        super().__init__()
        self._model, self._entry = model, entry
        self._drawn: object = None
        self.setFixedWidth(_SIDE)
        self.setAlignment(Qt.AlignmentFlag.AlignCenter)

    def refresh(self) -> None:
        analysis = self._model.pca.analysis
        look = analysis and id(analysis.pca), self._model.view.contrast, self.palette().window()
        if look != self._drawn:
            self._drawn, side = look, round(_SIDE * self.devicePixelRatioF())
            image = entry_image(self._model, self._entry, side)
            if not image.isNull():
                image = image.scaled(side, side, Qt.AspectRatioMode.KeepAspectRatio)
                image.setDevicePixelRatio(self.devicePixelRatioF())
            self.setPixmap(QPixmap.fromImage(image))
