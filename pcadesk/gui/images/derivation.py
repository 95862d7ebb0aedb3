"""The matrices themselves, for a set small enough to work by hand."""

import math

import numpy as np
from PySide6.QtWidgets import QFrame, QTextBrowser

from pcadesk.core.analysis import Analysis
from pcadesk.core.arrays import Array
from pcadesk.gui.theme import colours
from pcadesk.model.images.pca import PcaModel


def is_small_enough(analysis: Analysis) -> bool:
    return analysis.layout == "set" and analysis.shape[0] <= 8 and len(analysis.pca.mean) <= 6


class Derivation(QTextBrowser):
    def __init__(self, pca: PcaModel) -> None:
        super().__init__()
        self._pca = pca
        self.setAccessibleName("The calculation")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.document().setDocumentMargin(10)
        self.document().setDefaultStyleSheet("p { margin-top: 6px; margin-bottom: 2px }")
        pca.analysis_changed.connect(self._on_analysis_changed)
        self._on_analysis_changed()

    def _on_analysis_changed(self) -> None:
        analysis = self._pca.analysis
        if analysis is None or not is_small_enough(analysis):
            return
        pca = analysis.pca
        samples = analysis.samples.reshape(analysis.shape[0], -1).astype(np.float64)
        x = samples - pca.mean
        less = ", less the average" if pca.centred else ""
        with np.errstate(over="ignore", invalid="ignore"):
            product, eigen = x.T @ x, np.column_stack([pca.eigenvalues, pca.components])
        remark = _remark(analysis, samples.mean(axis=0))
        self.setHtml(
            f"<p><b>The calculation</b><br>Each row of X is one image{less}.</p>"
            f"<table><tr><td><b>X</b>{_table(x)}</td>"
            f"<td style='padding-left: 12px'><b>XᵀX</b>{_table(product)}</td></tr></table>"
            f"<p><b>Eigenvalues</b> and <b>eigenvectors</b> (patterns)</p>"
            f"{_table(eigen, '{:.3f}', stress_first=True)}"
            f"<p style='color: {colours().faint}'>{remark}</p>"
        )
        self.setMinimumWidth(self.fontMetrics().horizontalAdvance("−0.000  " * (x.shape[1] + 2)))


def _remark(analysis: Analysis, mean: Array) -> str:
    if analysis.count == 0 or not mean.any():
        return ""
    cosine = abs(analysis.pca.components[0] @ mean) / math.hypot(*mean)
    degrees = math.degrees(math.acos(min(cosine, 1)))
    angle = f"The first eigenvector is {degrees:.0f}° from the average image"
    if analysis.pca.centred:
        return f"{angle}: with that taken off, it shows how the images differ."
    return f"{angle}. Tick <b>Subtract the average first</b> to compare."


def _table(matrix: Array, form: str = "{:.4g}", *, stress_first: bool = False) -> str:
    def cell(value: float, stressed: bool) -> str:
        text = form.format(round(value, 9) + 0.0).replace("-", "−")
        style = f"font-weight: bold; color: {colours().accent}" if stressed else ""
        return f"<td align='right' style='padding: 0 3px; white-space: nowrap; {style}'>{text}</td>"

    lines = (
        "".join(cell(value, stress_first and column == 0) for column, value in enumerate(line))
        for line in matrix.tolist()
    )
    return f"<table>{''.join(f'<tr>{line}</tr>' for line in lines)}</table>"
