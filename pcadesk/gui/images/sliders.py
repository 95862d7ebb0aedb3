"""The sliders under the picture: k, the strength of denoising, and the image or band in view."""

import math
from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt, QTimer
from PySide6.QtGui import QColor, QHideEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QInputDialog, QMenu, QPushButton, QSlider, QSpinBox, QWidget

from pcadesk.core import choose_k
from pcadesk.document.denoising import STRENGTHS
from pcadesk.document.image_set import AxisPositions
from pcadesk.gui.actions import Actions
from pcadesk.gui.controls import Slider, column, described, label, row, tool_button, tooltip
from pcadesk.gui.images.captions import arithmetic, denoising_sentence, position_on, slider_sentence
from pcadesk.gui.theme import GAP, colours, icon
from pcadesk.model.images.model import ImagesModel

_TRAVEL = 10_000
_FRAMES_A_SECOND = 20
_STEPS = {
    QSlider.SliderAction.SliderSingleStepAdd.value: 1,
    QSlider.SliderAction.SliderSingleStepSub.value: -1,
    QSlider.SliderAction.SliderPageStepAdd.value: 10,
    QSlider.SliderAction.SliderPageStepSub.value: -10,
}


class Title(QWidget):
    """Everyday words above the technical term. All are as wide, so that what follows lines up."""

    def __init__(self, words: str, term: str = "") -> None:
        super().__init__()
        self._term = label(term, faint=True)
        self.setLayout(column(None, label(words), self._term, None, gap=0))
        self.setFixedWidth(self.fontMetrics().horizontalAdvance("components, k") + GAP)

    def set_term(self, term: str) -> None:
        self._term.setText(term)


class KSlider(QWidget):
    """Chooses how many components are kept, and says what that saves."""

    def __init__(self, model: ImagesModel) -> None:
        super().__init__()
        self._model, self._pca = model, model.pca
        self._had_focus = True
        self._sentence, self._arithmetic = label(bold=True), label(faint=True)
        self._sentence.setObjectName("sentence")
        self._sentence.setMinimumWidth(1)  # Long words must not widen the window.
        self._arithmetic.setMinimumWidth(1)
        self._slider = described(_LogSlider(), "Patterns kept", "How many components to keep")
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
        words = row(self._sentence, None, self._arithmetic)
        title = Title("Patterns kept", "components, k")
        controls = row(title, self._slider, self._spin_box, self._most, self._choose)
        self.setLayout(layout := column(words, controls, gap=0))
        layout.setContentsMargins(GAP + 4, 4, GAP + 4, 0)
        self._spin_box.valueChanged.connect(self._pca.set_k)
        self._slider.valueChanged.connect(self._on_slid)
        self._slider.actionTriggered.connect(self._on_action_triggered)
        self._slider.sliderReleased.connect(self._on_k_changed)
        self._pca.analysis_changed.connect(self._on_analysis_changed)
        self._pca.k_changed.connect(self._on_k_changed)
        self._on_analysis_changed()
        self.enable(shows_result=False)

    def enable(self, *, shows_result: bool) -> None:
        """The controls wait, from opening images, until their first result is on the screen."""
        ready = self._pca.analysis is not None and not self._model.source.opening
        ready &= shows_result or self._slider.isEnabled()
        # Disabling passes the keyboard's focus on, so take it back afterwards.
        self._had_focus |= not ready and self._slider.hasFocus()
        for control in (self._slider, self._spin_box, self._choose):
            control.setEnabled(ready)
        if ready and self._had_focus:
            self._had_focus = False
            if self.isVisible():
                self._slider.setFocus()

    def _rules(self) -> QMenu:
        menu = QMenu(self)
        for share in (90, 95, 99):
            menu.addAction(f"Keep {share}% of the Variance", partial(self._by_variance, share))
        menu.addAction("Keep Another &Share…", self._ask_for_share)
        menu.addSeparator()
        for floor in (30, 35, 40):
            menu.addAction(f"Reach a PSNR of {floor} dB", partial(self._by_psnr, floor))
        menu.addAction("Reach Another &PSNR…", self._ask_for_psnr)
        menu.addSeparator()
        menu.addAction("Stop at the &Noise", partial(self._pca.choose_k, choose_k.by_noise))
        return menu

    def _by_variance(self, percent: float) -> None:
        self._pca.choose_k(
            lambda each, progress: choose_k.by_variance(each, percent / 100, progress)
        )

    def _by_psnr(self, floor: float) -> None:
        self._pca.choose_k(lambda each, progress: choose_k.by_psnr(each, floor, progress))

    def _ask_for_share(self) -> None:
        share, given = QInputDialog.getDouble(self, "Choose k", "Variance kept (%)", 98, 0, 100, 2)
        if given:
            self._by_variance(share)

    def _ask_for_psnr(self) -> None:
        floor, given = QInputDialog.getDouble(self, "Choose k", "PSNR to reach (dB)", 32, 0, 200, 1)
        if given:
            self._by_psnr(floor)

    def _on_slid(self, position: int) -> None:
        self._pca.set_k(self._slider.k_at(position), self._slider.gesture)

    def _on_action_triggered(self, action: int) -> None:
        """Make a key change k by one, wherever on its uneven scale the slider is."""
        if action in _STEPS:
            self._pca.set_k(self._pca.k + _STEPS[action])
            self._on_k_changed()

    def _on_analysis_changed(self) -> None:
        analysis = self._pca.analysis
        most = analysis.max_rank if analysis else 0
        self._slider.most, self._slider.break_even = most, analysis.break_even if analysis else -1
        self._slider.update()
        with QSignalBlocker(self._spin_box):
            self._spin_box.setMaximum(most)
        self._most.setText(f"of {most:,}" if analysis else "")
        self._on_k_changed()

    def _on_k_changed(self) -> None:
        with QSignalBlocker(self._spin_box), QSignalBlocker(self._slider):
            if self._spin_box.value() != self._pca.k:
                self._spin_box.setValue(self._pca.k)
            if not self._slider.isSliderDown():
                self._slider.setValue(self._slider.position_of(self._pca.k))
        self._sentence.setText(slider_sentence(self._model))
        sum_, explanation = arithmetic(self._model)
        self._arithmetic.setText(sum_)
        self._arithmetic.setToolTip(tooltip(explanation))


class StrengthSlider(QWidget):
    """Takes the k slider's place while the images are denoised."""

    def __init__(self, model: ImagesModel) -> None:
        super().__init__()
        self._model, self._denoising = model, model.denoising
        self._sentence, self._value = label(bold=True, wrap=True), label()
        self._value.setMinimumWidth(self.fontMetrics().horizontalAdvance("0.00 × "))
        # Ten steps to a doubling, with the estimated noise at zero.
        self._slider = Slider(*(round(10 * math.log2(end)) for end in STRENGTHS))
        self._slider.setObjectName("strengthSlider")
        self._slider.setTracking(False)
        self._slider.setMaximumWidth(320)
        tip = "How much is taken for noise. At 1, it is just what was measured in the images."
        described(self._slider, "Strength", tip)
        ends = label("gentler", faint=True), label("smoother", faint=True)
        controls = row(label("Strength"), self._value, ends[0], self._slider, ends[1], None)
        controls.setStretchFactor(self._slider, 100)
        self.setLayout(layout := column(self._sentence, controls))
        layout.setContentsMargins(GAP + 4, 4, GAP + 4, GAP)
        self._slider.valueChanged.connect(self._on_slid)
        self._slider.sliderMoved.connect(self._show_value)
        self._denoising.changed.connect(self._on_denoising_changed)

    def _on_slid(self, steps: int) -> None:
        self._denoising.set_strength(2 ** (steps / 10))

    def _show_value(self, steps: int) -> None:
        self._value.setText(f"{2 ** (steps / 10):.2f} ×")

    def _on_denoising_changed(self) -> None:
        self._sentence.setText(denoising_sentence(self._model))
        if not self._slider.isSliderDown():
            with QSignalBlocker(self._slider):
                self._slider.setValue(round(10 * math.log2(self._denoising.strength or 1)))
            self._show_value(self._slider.value())


class Scrubber(QWidget):
    """Moves through the images of a set and the bands of a cube, and plays them."""

    def __init__(self, model: ImagesModel, actions: Actions) -> None:
        super().__init__()
        self._view, self._play = model.view, actions["Play"]
        self._images = _Position("Image shown", "Move through the images")
        self._bands = _Position("Band shown", "Move through the bands", "band ")
        self._timer = QTimer(self, interval=1000 // _FRAMES_A_SECOND)
        self.setLayout(layout := row(tool_button(self._play), self._images, self._bands))
        layout.setContentsMargins(4, 2, GAP, 0)
        self._images.slider.valueChanged.connect(self._view.choose)
        self._bands.slider.valueChanged.connect(self._view.choose_band)
        self._play.toggled.connect(self._on_play_toggled)
        self._timer.timeout.connect(self._on_timeout)
        self._view.images_changed.connect(self._on_images_changed)
        self._view.changed.connect(self._on_view_changed)
        self._on_images_changed()

    def hideEvent(self, event: QHideEvent) -> None:
        self._play.setChecked(False)

    def _on_play_toggled(self, playing: bool) -> None:
        self._play.setIconText("Pause" if playing else "Play")
        self._play.setIcon(icon("pause" if playing else "play"))
        if playing:
            self._timer.start()
        else:
            self._timer.stop()

    def _on_timeout(self) -> None:
        self._view.choose_page((self._view.page + 1) % self._view.page_count)

    def _on_images_changed(self) -> None:
        self._play.setChecked(False)
        self._play.setEnabled(self._view.page_count > 1)
        self.setVisible(self._view.page_count > 1)
        self._on_view_changed()

    def _on_view_changed(self) -> None:
        view = self._view
        if images := view.images:
            self._images.show_position(view.position, len(images.names), images.frame_axis)
            self._bands.show_position(view.band or 0, view.band_count, images.band_axis)


class _Position(QWidget):
    """A slider along the images or the bands, and a label that says where it is."""

    def __init__(self, name: str, tip: str, prefix: str = "") -> None:
        super().__init__()
        self.slider = described(Slider(0, 0), name, tip)
        self._label, self._prefix = label(faint=True), prefix
        self.setLayout(row(self.slider, self._label))

    def show_position(self, index: int, count: int, axis: AxisPositions | None) -> None:
        last = max(count - 1, 0)
        # Along one axis the label only grows, or the slider would jump under the pointer.
        width = self._label.minimumWidth() if last == self.slider.maximum() else 0
        with QSignalBlocker(self.slider):
            self.slider.setMaximum(last)
            self.slider.setValue(index)
        where = f" · {position_on(axis, index)}" if axis and axis.unit else ""
        self._label.setText(f"{self._prefix}{index + 1:,} of {count:,}{where}")
        self._label.setMinimumWidth(max(width, self._label.sizeHint().width()))
        self.setVisible(count > 1)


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
                    self._draw_mark(painter, k, f"{k:,}", above=False)
            if 0 <= self.break_even < self.most:
                painter.setPen(QColor(colours().contrast))
                text = f"no saving past {self.break_even:,}"
                self._draw_mark(painter, self.break_even, text, above=True)

    def _draw_mark(self, painter: QPainter, k: int, text: str, *, above: bool) -> None:
        x, middle, side = self.x_of(self.position_of(k)), self.height() // 2, -1 if above else 1
        painter.drawLine(x, middle + 4 * side, x, middle + 8 * side)
        metrics = painter.fontMetrics()
        width = metrics.horizontalAdvance(text)
        left = min(max(x - width // 2, 0), self.width() - width)
        painter.drawText(left, middle - 11 if above else middle + 9 + metrics.ascent(), text)
