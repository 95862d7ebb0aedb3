"""Chooses how many components the rebuilt image keeps."""

import math
from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QInputDialog, QMenu, QPushButton, QSlider, QSpinBox, QWidget

from pcadesk.core import choose_k
from pcadesk.gui.controls import described, label, row
from pcadesk.gui.slider import Slider
from pcadesk.gui.theme import GAP, colours
from pcadesk.model.images.model import ImagesModel

_TRAVEL = 10_000
Action = QSlider.SliderAction
_STEPS = {
    Action.SliderSingleStepAdd.value: 1,
    Action.SliderSingleStepSub.value: -1,
    Action.SliderPageStepAdd.value: 10,
    Action.SliderPageStepSub.value: -10,
}


class KSlider(QWidget):
    def __init__(self, model: ImagesModel) -> None:
        super().__init__()
        self._model, self._pca = model, model.pca
        self._drag: object = None
        self._had_focus = True
        self._slider = described(
            _LogSlider(),
            "Components kept",
            "How many components to keep. Past the break-even mark, the components and their "
            "scores are more values than the original has.",
        )
        self._slider.setObjectName("kSlider")
        self._spin_box = described(QSpinBox(), "k", "The number of components kept")
        self._spin_box.setObjectName("kSpinBox")
        self._spin_box.setKeyboardTracking(False)
        self._spin_box.setAlignment(Qt.AlignmentFlag.AlignRight)
        self._spin_box.setMinimumWidth(self.fontMetrics().horizontalAdvance("00000") + 28)
        self._most = label(faint=True)
        self._most.setMinimumWidth(self.fontMetrics().horizontalAdvance("of 0,000"))
        self._choose = described(QPushButton("Choose &k"), "Choose k", "Find k by a rule")
        self._choose.setMenu(self._rules())
        layout = row(label("k", bold=True), self._slider, self._spin_box, self._most, self._choose)
        layout.setContentsMargins(GAP + 4, 0, GAP, 0)
        self.setLayout(layout)

        self._spin_box.valueChanged.connect(self._pca.set_k)
        self._slider.valueChanged.connect(self._slide)
        self._slider.actionTriggered.connect(self._step)
        self._slider.sliderPressed.connect(self._begin_drag)
        self._slider.sliderReleased.connect(self._end_drag)
        self._pca.analysis_changed.connect(self._show_range)
        self._pca.k_changed.connect(self._show_k)
        model.source.changed.connect(self._enable)
        model.preview.changed.connect(self._enable)
        self._show_range()

    def _rules(self) -> QMenu:
        menu = QMenu(self)
        for share in (0.9, 0.95, 0.99):
            menu.addAction(f"Keep {share:.0%} of the Variance", partial(self._by_variance, share))
        menu.addAction("Keep Another &Share…", self._ask_for_share)
        menu.addSeparator()
        for floor in (30, 35, 40):
            menu.addAction(f"Reach a PSNR of {floor} dB", partial(self._by_psnr, floor))
        menu.addAction("Reach Another &PSNR…", self._ask_for_psnr)
        menu.addSeparator()
        menu.addAction(
            "Stop at the &Noise (Denoise)", partial(self._pca.choose_k, choose_k.by_noise)
        )
        return menu

    def _by_variance(self, share: float) -> None:
        self._pca.choose_k(
            lambda analysis, progress: choose_k.by_variance(analysis, share, progress)
        )

    def _by_psnr(self, floor: float) -> None:
        self._pca.choose_k(lambda analysis, progress: choose_k.by_psnr(analysis, floor, progress))

    def _ask_for_share(self) -> None:
        share, given = QInputDialog.getDouble(
            self, "Choose k", "Variance to keep (%)", 98, 0, 100, 2
        )
        if given:
            self._by_variance(share / 100)

    def _ask_for_psnr(self) -> None:
        floor, given = QInputDialog.getDouble(self, "Choose k", "PSNR to reach (dB)", 32, 0, 200, 1)
        if given:
            self._by_psnr(floor)

    def _slide(self, position: int) -> None:
        self._pca.set_k(self._slider.k_at(position), self._drag)

    def _step(self, action: int) -> None:
        """Make a key change k by one, wherever on its uneven scale the slider is."""
        if action in _STEPS:
            self._pca.set_k(self._pca.k + _STEPS[action])
            self._show_k()

    def _begin_drag(self) -> None:
        self._drag = object()

    def _end_drag(self) -> None:
        self._drag = None
        self._show_k()

    def _show_range(self) -> None:
        analysis = self._pca.analysis
        most = analysis.max_rank if analysis else 0
        self._slider.most, self._slider.break_even = most, analysis.break_even if analysis else -1
        self._slider.update()
        with QSignalBlocker(self._spin_box):
            self._spin_box.setMaximum(most)
        self._most.setText(f"of {most:,}" if analysis else "")
        self._show_k()
        self._enable()

    def _show_k(self) -> None:
        with QSignalBlocker(self._spin_box), QSignalBlocker(self._slider):
            if self._spin_box.value() != self._pca.k:
                self._spin_box.setValue(self._pca.k)
            if not self._slider.isSliderDown():
                self._slider.setValue(self._slider.position_of(self._pca.k))

    def _enable(self) -> None:
        model = self._model
        on_screen = model.preview.shows_result or self._slider.isEnabled()
        ready = self._pca.analysis is not None and on_screen and not model.source.opening
        # Disabling passes the keyboard's focus on, so take it back afterwards.
        self._had_focus |= not ready and self._slider.hasFocus()
        for control in (self._slider, self._spin_box, self._choose):
            control.setEnabled(ready)
        if ready and self._had_focus:
            self._had_focus = False
            if self.isVisible():
                self._slider.setFocus()


class _LogSlider(Slider):
    """Gives the small values, where the picture changes most, most of the travel."""

    def __init__(self) -> None:
        super().__init__(0, _TRAVEL)
        self.most, self.break_even = 0, -1
        self.setMinimumHeight(2 * self.fontMetrics().height() + 14)

    def k_at(self, position: int) -> int:
        return round(math.expm1(math.log1p(self.most) * position / _TRAVEL))

    def position_of(self, k: int) -> int:
        return round(_TRAVEL * math.log1p(k) / math.log1p(self.most)) if self.most else 0

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        with QPainter(self) as painter:
            font = painter.font()
            font.setPointSizeF(font.pointSizeF() * 0.85)
            painter.setFont(font)
            painter.setPen(QColor(colours().faint))
            for k in (0, 1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10_000):
                if k <= self.most and self.most:
                    self._mark(painter, k, f"{k:,}", above=False)
            if 0 <= self.break_even <= self.most:
                painter.setPen(QColor(colours().contrast))
                self._mark(painter, self.break_even, f"break-even {self.break_even:,}", above=True)

    def _mark(self, painter: QPainter, k: int, text: str, *, above: bool) -> None:
        x, middle, metrics = (
            self.x_of(self.position_of(k)),
            self.height() // 2,
            painter.fontMetrics(),
        )
        side = -1 if above else 1
        painter.drawLine(x, middle + 4 * side, x, middle + 8 * side)
        width = metrics.horizontalAdvance(text)
        left = min(max(x - width // 2, 0), self.width() - width)
        painter.drawText(left, middle - 11 if above else middle + 9 + metrics.ascent(), text)
