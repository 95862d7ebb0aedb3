"""The three numbers: variance kept, PSNR and values stored."""

import math

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QLabel, QWidget

from pcadesk.core.wording import decibels, percent
from pcadesk.gui.controls import described, figure, label
from pcadesk.model.images.model import ImagesModel

_TIPS = {
    "Variance kept": "The share of the differences between the samples that the first k "
    "components hold.",
    "PSNR": "How close the rebuilt pixels are to the original's, as exported. Higher is closer: "
    "30 dB is fair, and 40 dB is hard to tell apart.",
    "Values stored": "The numbers in the mean, the k components and their scores, against the "
    "original's pixel values. These are not bytes: for a small file, use File › Save Compressed.",
}


class Figures(QWidget):
    def __init__(self, model: ImagesModel) -> None:
        super().__init__()
        self._pca, self._findings = model.pca, model.diagnostics
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setVerticalSpacing(0)
        self._variance, _ = self._add("Variance kept", detailed=False)
        self._psnr, self._shown_psnr = self._add("PSNR")
        self._stored, self._counts = self._add("Values stored")
        self._findings.psnr_changed.connect(self._show_figures)
        self._show_figures()

    def _add(self, name: str, *, detailed: bool = True) -> tuple[QLabel, QLabel]:
        value, detail, line = figure(), label(faint=True), self._grid.rowCount()
        right = Qt.AlignmentFlag.AlignRight
        self._grid.addWidget(described(label(name), name, _TIPS[name]), line, 0)
        self._grid.addWidget(described(value, name, _TIPS[name]), line, 1, right)
        if detailed:
            self._grid.addWidget(described(detail, name, _TIPS[name]), line + 1, 0, 1, 2, right)
        return value, detail

    def _show_figures(self) -> None:
        analysis, k, diagnostics = self._pca.analysis, self._pca.k_at_hand, self._findings
        remarks = []
        if analysis and self._pca.is_set:
            shown = diagnostics.shown_psnr
            remarks.append(f"this image: {'…' if shown is None else decibels(shown)}")
        if (
            analysis
            and math.inf in (diagnostics.psnr, diagnostics.shown_psnr)
            and not analysis.is_exact(k)
        ):
            remarks.append("once rounded")
        self._shown_psnr.setText(", ".join(remarks))
        self._shown_psnr.setVisible(self._pca.is_set or bool(remarks))
        if analysis is None:
            for value in (self._variance, self._psnr, self._stored):
                value.setText("–")
            self._counts.clear()
            return
        self._variance.setText(percent(analysis.running_shares[k]))
        about = "≈ " if diagnostics.psnr is None and not analysis.is_exact(k) else ""
        self._psnr.setText(about + decibels(diagnostics.best_psnr))
        stored, original = analysis.values_stored(k), analysis.size
        self._stored.setText(percent(stored / original))
        self._counts.setText(f"{stored:,} of {original:,}")
