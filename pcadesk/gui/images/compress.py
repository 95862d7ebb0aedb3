"""Save Compressed: the picture that a `.pcaz` file would hold, its real size, and why."""

import math
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QDoubleSpinBox,
    QGridLayout,
    QPushButton,
    QWidget,
)

from pcadesk.core.layouts import LAYOUTS
from pcadesk.core.rasters import Pixels
from pcadesk.core.wording import count, decibels, file_size, number, percent
from pcadesk.files.pcaz import Compressed
from pcadesk.gui.chart import Axis, Chart, Series
from pcadesk.gui.chart_view import ChartView
from pcadesk.gui.controls import (
    ChoiceBox,
    Slider,
    column,
    described,
    figure,
    label,
    panel,
    row,
    strip_icons,
)
from pcadesk.gui.dialogs import ask_to_save
from pcadesk.gui.figures import export_figure
from pcadesk.gui.images.panel import ImagePanel
from pcadesk.gui.images.scene import ImageScene, PanelPicture
from pcadesk.gui.theme import GAP, GROUPS
from pcadesk.model.images.compressor import Compressor
from pcadesk.model.images.model import ImagesModel
from pcadesk.model.images.view import Original

_LEAST_PSNR, _MOST_PSNR = 20, 60
_TICKS = 10
"""The slider's steps to one dB."""
_LAYOUT_TITLES = {"tiles": "Tiles", "rows": "Rows", "set": "Whole images"}
_COLOURS = {
    "tiles": "accent",
    "rows": GROUPS[8],
    "set": GROUPS[8],
    "JPEG": GROUPS[1],
    "WebP": GROUPS[2],
    "AVIF": GROUPS[3],
}
_STEPS = {
    "Pixels": "The values as they are, each in its own one or two bytes",
    "PCA": "The scores say how much of each pattern is needed. There are no more of them than "
    "there were values, and most are close to zero.",
    "Rounding": "Quantisation: the only step that loses anything. The Quality slider sets it.",
    "Packing": "Entropy coding: common numbers get short codes, and zeros cost almost nothing",
}


class CompressDialog(QDialog):
    def __init__(self, model: ImagesModel, stem: str, parent: QWidget) -> None:
        super().__init__(parent)
        self._model, self._compressor, self._stem = model, model.compressor, stem
        self.setWindowTitle("Save Compressed")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._compressor.begin(model.view.position, model.view.band)

        self.panel = ImagePanel(model.worker)
        self._shown: tuple[object, object] | None = None
        self._quality = Slider(_TICKS * _LEAST_PSNR, _TICKS * _MOST_PSNR)
        self._quality.setPageStep(_TICKS)
        described(self._quality, "Quality", "The PSNR to reach. The far right loses nothing.")
        self._size = described(QDoubleSpinBox(), "Size", "Type the most that the file may take")
        self._size.setRange(0, 10**7)
        self._size.setSpecialValueText("…")
        self._size.setDecimals(1)
        self._size.setSuffix(" kB")
        self._size.setStepType(QDoubleSpinBox.StepType.AdaptiveDecimalStepType)
        self._size.setKeyboardTracking(False)
        layouts = ("set", "tiles") if model.pca.is_set else ("tiles", "rows")
        titles = {name: _LAYOUT_TITLES[name] for name in layouts}
        self._layout = ChoiceBox(titles, "Layout", "What the file's PCA takes as its samples")
        self._comparison = ChoiceBox({"": "The original"}, "Compare with", "What is on the left")
        self._comparison.setSizeAdjustPolicy(ChoiceBox.SizeAdjustPolicy.AdjustToContents)
        self._headline, self._remark = figure(), label(faint=True, wrap=True)
        self._steps = [label(wrap=True) for _ in _STEPS]
        self._reason = label(faint=True, wrap=True)
        self._chart = ChartView("Quality for the bytes", "Further up and to the left is better")
        self._export = QPushButton("&Export Plot…")
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self._save = buttons.addButton("&Save…", QDialogButtonBox.ButtonRole.AcceptRole)
        self._arrange(buttons)
        self.resize(parent.window().size() * 0.94)

        self._quality.valueChanged.connect(self._on_quality_changed)
        self._size.valueChanged.connect(self._on_size_changed)
        self._layout.chosen.connect(self._on_layout_chosen)
        self._comparison.chosen.connect(self._compressor.compare_with)
        self._export.clicked.connect(self._on_export_clicked)
        buttons.accepted.connect(self._on_accepted)
        buttons.rejected.connect(self.reject)
        self._compressor.changed.connect(self._on_compressor_changed)
        self.finished.connect(self._compressor.end)
        self._on_compressor_changed()
        self._quality.setFocus()

    def _arrange(self, buttons: QDialogButtonBox) -> None:
        fit, actual = QPushButton("Show &All"), QPushButton("100%")
        fit.clicked.connect(self.panel.zoom_fit)
        actual.clicked.connect(self.panel.zoom_actual)
        steps = QGridLayout()
        steps.setHorizontalSpacing(GAP)
        steps.setContentsMargins(0, GAP // 2, 0, GAP // 2)
        steps.setColumnStretch(1, 1)
        for line, ((name, tip), text) in enumerate(zip(_STEPS.items(), self._steps, strict=True)):
            title = described(label(name, bold=True), name, tip)
            steps.addWidget(title, line, 0, Qt.AlignmentFlag.AlignTop)
            steps.addWidget(described(text, name, tip), line, 1)
        self._reason.setContentsMargins(0, 0, 0, GAP // 2)
        story = column(self._headline, self._remark, steps, self._reason, self._chart, gap=2)
        story.setStretchFactor(self._chart, 1)
        side = panel(story)
        side.setFixedWidth(27 * self.fontMetrics().horizontalAdvance("00"))
        top = row(self.panel, side, gap=2 * GAP)
        top.setStretch(0, 1)
        controls = row(label("Quality"), self._quality, label("Size"), self._size, self._layout)
        last = row(label("Compare with"), self._comparison, fit, actual, self._export, buttons)
        layout = column(top, controls, last, margin=GAP + 4)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        strip_icons(self)
        for button in self.findChildren(QPushButton):
            button.setAutoDefault(False)  # Enter confirms a typed size, and no more.

    def _on_quality_changed(self, ticks: int) -> None:
        psnr = ticks / _TICKS if ticks < self._quality.maximum() else math.inf
        self._compressor.set_target(replace(self._compressor.target, psnr=psnr, size=None))

    def _on_size_changed(self, kilobytes: float) -> None:
        target = replace(self._compressor.target, psnr=None, size=round(1000 * kilobytes))
        self._compressor.set_target(target)

    def _on_layout_chosen(self, layout: str) -> None:
        self._compressor.set_target(replace(self._compressor.target, layout=layout))

    def _on_export_clicked(self) -> None:
        if drawing := self._chart.figure():
            export_figure(drawing, f"{self._stem}-compression", self._model, self)

    def _on_accepted(self) -> None:
        if path := ask_to_save(self, "Save Compressed", self._stem, {"PCA Desk image": [".pcaz"]}):
            self._compressor.save(path)
            self.accept()

    def _on_compressor_changed(self) -> None:
        compressor, file = self._compressor, self._compressor.file
        self._save.setEnabled(file is not None and not compressor.busy)
        self._export.setEnabled(compressor.curves.result is not None)
        self._headline.setEnabled(not compressor.busy)
        self._headline.setText(_size_and_psnr(len(file.data), file.psnr) if file else "–")
        self._remark.setText(_remark(compressor))
        for step, text in zip(self._steps, _steps(file) if file else "––––", strict=True):
            step.setText(text)
        self._reason.setText(_reason(compressor, self._model.pca.layout))
        self._chart.show_chart(_chart(compressor))
        self._show_controls()
        self._show_pictures()

    def _show_controls(self) -> None:
        """Let the control that was not used follow the file."""
        compressor, psnr = self._compressor, self._compressor.target.psnr
        if (source := compressor.source) is None:
            return
        if self._comparison.count() == 1:
            for name in source.formats:
                self._comparison.addItem(f"{name} of the same size", name)
        with QSignalBlocker(self._quality), QSignalBlocker(self._size):
            self._quality.setMaximum(_TICKS * max(_MOST_PSNR, round(source.exact_psnr)))
            if psnr is not None:
                self._quality.setValue(round(min(_TICKS * psnr, self._quality.maximum())))
            if (file := compressor.file) and not compressor.busy:
                self._layout.show_choice(file.layout)
                if psnr is None:
                    self._quality.setValue(round(min(_TICKS * file.psnr, self._quality.maximum())))
                elif not self._size.hasFocus():
                    self._size.setValue(len(file.data) / 1000)

    def _show_pictures(self) -> None:
        compressor = self._compressor
        file, lossy = compressor.file, compressor.lossy.result
        if compressor.source is None or (file, lossy) == self._shown:
            return
        self._shown = file, lossy
        original = compressor.source.original
        left, right = PanelPicture(original.pixels, "Original"), None
        images = len(original.images.pixels)

        def caption(name: str, size: float, psnr: float) -> str:
            # A set's PSNR is not that of the image in view.
            if images > 1:
                return f"{name}: {file_size(size)} an image"
            return f"{name}: {_size_and_psnr(size, psnr)}"

        if lossy:
            pixels = Pixels(np.atleast_3d(lossy.pixels))
            left = PanelPicture(pixels, caption(compressor.lossy_format, lossy.size, lossy.psnr))
        if file:
            decoded = Original.of(file.decoded, original.position, original.band)
            right = PanelPicture(decoded.pixels, caption("PCA", len(file.data) / images, file.psnr))
        contrast = original.part_of(self._model.view.contrast)
        self.panel.show_scene(ImageScene(left, right, contrast, original))


def _size_and_psnr(size: float, psnr: float) -> str:
    return f"{file_size(size)} · {decibels(psnr)}"


def _remark(compressor: Compressor) -> str:
    file, source = compressor.file, compressor.source
    if compressor.busy:
        return "Compressing…"
    if not (file and source):
        return compressor.refusal
    if compressor.lossy.busy:
        return f"Making the {compressor.lossy_format} file of the same size…"
    error = f"RMS error {number(file.rms_error, 2)} levels"
    if size := source.source_size:
        return f"{percent(len(file.data) / size)} of the source's {file_size(size)} · {error}"
    return error


def _steps(file: Compressed) -> list[str]:
    """Return a few words for each of `_STEPS`: the way from values to bytes."""
    pixels = file.decoded.pixels
    patterns = {
        "tiles": "gives each 8 × 8 tile scores on 64 patterns",
        "rows": f"gives each row scores on {count(file.k, 'pattern')}",
        "set": f"finds {count(file.k, 'eigenimage')}, and tiles take the rest",
    }
    bits = number(8 * len(file.data) / max(file.nonzero, 1), 2)
    packing = f"takes {bits} bits for each" if file.rms_error else "adds what makes it exact"
    return [
        f"{count(pixels.size, 'value')} take {file_size(pixels.nbytes)}",
        patterns[file.layout],
        f"leaves {file.nonzero:,} numbers that are not 0 ({percent(file.nonzero / pixels.size)})",
        f"{packing}: {file_size(len(file.data))}",
    ]


def _reason(compressor: Compressor, window_layout: str) -> str:
    """Say why the file's layout is not the window's."""
    file, curves = compressor.file, compressor.curves.result
    if file is None or compressor.target.layout or file.layout == window_layout:
        return ""
    if window_layout == "set":
        return "At this quality eigenimages would cost more bytes than they save, so it uses tiles."
    if window_layout != "rows":
        window, own = LAYOUTS[window_layout].title, _LAYOUT_TITLES[file.layout].lower()
        return f"The window's layout is “{window}”. The file uses {own}, which pack into few bytes."
    reason = (
        "The window used rows, which are easy to see. But each row pattern is as wide as the "
        "image, so the file uses small tiles."
    )
    if rows := curves and curves.size_at("rows", file.psnr):
        return f"{reason} Rows would take {file_size(rows)}."
    return reason


def _chart(compressor: Compressor) -> Chart:
    curves, file, source = compressor.curves.result, compressor.file, compressor.source
    chart = Chart("Quality for the bytes", "rate–distortion")
    if not (curves and source):
        return replace(
            chart, note="Measuring…" if compressor.busy or compressor.curves.busy else ""
        )
    series = [
        Series(
            [point.size for point in points],
            [point.psnr for point in points],
            style="line" if name in _LAYOUT_TITLES else "dashed",
            colour=_COLOURS[name],
            name=f"PCA, {_LAYOUT_TITLES[name].lower()}" if name in _LAYOUT_TITLES else name,
        )
        for name, points in curves.points.items()
    ]
    if file and file.psnr < math.inf:
        series.append(Series([len(file.data)], [file.psnr], "rings", "text", size=11))
    sizes = "File size, estimated from some images" if curves.is_sampled else "File size"
    return replace(
        chart,
        x=Axis(sizes + " (measuring…)" * compressor.curves.busy, log=True, text=file_size),
        y=Axis("PSNR (dB)"),
        series=tuple(series),
        marks=((source.source_size, "source"),) if source.source_size else (),
    )
