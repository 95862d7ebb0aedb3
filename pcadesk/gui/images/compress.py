"""Save Compressed: the picture that a `.pcaz` file would hold, with its real size."""

import math
from dataclasses import replace

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QDoubleSpinBox,
    QPushButton,
    QWidget,
)

from pcadesk.core.wording import decibels, file_size, percent
from pcadesk.gui.choice_box import ChoiceBox
from pcadesk.gui.controls import column, described, figure, label, panel, row, strip_icons
from pcadesk.gui.dialogs import ask_to_save
from pcadesk.gui.images.panel import ImagePanel
from pcadesk.gui.images.rate_distortion_plot import RateDistortionPlot
from pcadesk.gui.images.scene import Picture, Scene
from pcadesk.gui.slider import Slider
from pcadesk.gui.theme import GAP
from pcadesk.model.images.compressor import Wish
from pcadesk.model.images.model import ImagesModel
from pcadesk.model.images.view import Original

_LEAST_PSNR, _MOST_PSNR = 20, 60
_TICKS = 10
"""The slider's steps to one dB."""


class CompressDialog(QDialog):
    def __init__(self, model: ImagesModel, stem: str, parent: QWidget) -> None:
        super().__init__(parent)
        self._compressor, self._stem = model.compressor, stem
        self.setWindowTitle("Save Compressed")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        psnr = (
            _MOST_PSNR if model.diagnostics.best_psnr == math.inf else model.diagnostics.best_psnr
        )
        self._compressor.begin(Wish(psnr), model.view.position)
        self._contrast, self.panel = model.view.contrast, ImagePanel(model.worker)

        ends = min(_LEAST_PSNR, math.floor(psnr)), max(_MOST_PSNR, math.ceil(psnr))
        self._quality = Slider(_TICKS * ends[0], _TICKS * ends[1])
        self._quality.setPageStep(_TICKS)
        described(self._quality, "Quality", "The PSNR that the file must reach")
        self._size = described(QDoubleSpinBox(), "Size", "Type the most that the file may take")
        self._size.setRange(0, 10**7)
        self._size.setSpecialValueText("…")
        self._size.setDecimals(1)
        self._size.setSuffix(" kB")
        self._size.setStepType(QDoubleSpinBox.StepType.AdaptiveDecimalStepType)
        self._size.setKeyboardTracking(False)
        for_sets = {"set": "Whole images", "tiles": "Tiles"}
        layouts = for_sets if model.pca.is_set else {"tiles": "Tiles", "rows": "Rows"}
        self._layout = ChoiceBox(layouts, "Layout", "What the file's PCA takes as its samples")
        self._figures, self._remark = figure(), label(faint=True, wrap=True)
        self._remark.setMinimumHeight(3 * self.fontMetrics().height())
        self._remark.setAlignment(Qt.AlignmentFlag.AlignTop)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self._save = buttons.addButton("&Save…", QDialogButtonBox.ButtonRole.AcceptRole)
        self._arrange(buttons)
        strip_icons(self)
        self.resize(parent.window().size() * 0.88)

        self._quality.valueChanged.connect(self._ask_for_quality)
        self._size.valueChanged.connect(self._ask_for_size)
        self._layout.chosen.connect(self._ask_for_layout)
        buttons.accepted.connect(self._save_file)
        buttons.rejected.connect(self.reject)
        self._compressor.changed.connect(self._show_file)
        self.finished.connect(self._compressor.end)
        self._show_file()
        self._quality.setFocus()

    def _arrange(self, buttons: QDialogButtonBox) -> None:
        fit, actual = QPushButton("Show &All"), QPushButton("100%")
        fit.clicked.connect(self.panel.zoom_fit)
        actual.clicked.connect(self.panel.zoom_actual)
        for button in (fit, actual, *buttons.findChildren(QPushButton)):
            button.setAutoDefault(False)  # Enter confirms a typed size, and no more.
        side = panel(
            column(self._figures, self._remark, RateDistortionPlot(self._compressor), gap=2)
        )
        side.setFixedWidth(24 * self.fontMetrics().horizontalAdvance("00"))
        top = row(self.panel, side, gap=2 * GAP)
        top.setStretch(0, 1)
        controls = row(label("Quality"), self._quality, label("Size"), self._size, self._layout)
        layout = column(top, controls, row(fit, actual, buttons), margin=GAP + 4)
        layout.setStretch(0, 1)
        self.setLayout(layout)

    def _ask_for_quality(self, ticks: int) -> None:
        self._compressor.ask_for(replace(self._compressor.wish, psnr=ticks / _TICKS, size=None))

    def _ask_for_size(self, kilobytes: float) -> None:
        size = round(1000 * kilobytes)
        self._compressor.ask_for(replace(self._compressor.wish, psnr=None, size=size))

    def _ask_for_layout(self, layout: str) -> None:
        self._compressor.ask_for(replace(self._compressor.wish, layout=layout))

    def _show_file(self) -> None:
        compressor = self._compressor
        file, wish, source = compressor.file, compressor.wish, compressor.source_size
        if original := compressor.original:
            decoded = Original.of(file.decoded, original.position).pixels if file else None
            right = Picture(decoded, "In the file") if decoded else None
            left = Picture(original.pixels, "Original")
            self.panel.show_scene(Scene(left, right, self._contrast, original))
        self._save.setEnabled(file is not None and not compressor.busy)
        self._figures.setEnabled(not compressor.busy)
        self._figures.setText(
            f"{file_size(len(file.data))} · {decibels(file.psnr)}" if file else "–"
        )
        if compressor.busy:
            self._remark.setText("Compressing…")
        elif file and source:
            share = percent(len(file.data) / source)
            self._remark.setText(f"{share} of the source's {file_size(source)}")
        else:
            self._remark.setText(compressor.refusal)
        # The control that was not used follows the file.
        with QSignalBlocker(self._quality), QSignalBlocker(self._size):
            if wish.psnr is not None:
                self._quality.setValue(round(_TICKS * wish.psnr))
            if file and not compressor.busy and wish.psnr is not None:
                self._size.setValue(len(file.data) / 1000)
            elif file and not compressor.busy:
                self._quality.setValue(round(min(_TICKS * file.psnr, self._quality.maximum())))

    def _save_file(self) -> None:
        if path := ask_to_save(self, "Save Compressed", self._stem, {"PCA Desk image": [".pcaz"]}):
            self._compressor.save(path)
            self.accept()
