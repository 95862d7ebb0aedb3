"""The PCA fit, step by step."""

import math
from collections.abc import Sequence

from PySide6.QtCore import QEvent
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame, QTextBrowser

from pcadesk.core.ellipse import PcaDerivation
from pcadesk.core.wording import count, number, percent, to_step
from pcadesk.document.ellipses import Generator
from pcadesk.gui.theme import GAP, colours
from pcadesk.model.ellipse import EllipsesModel
from pcadesk.model.ellipse.answers import Answer, true_variances

_REASONS = {
    "outline": "On an outline, points even in t have the variances a²/2 and b²/2.",
    "filled": "An evenly filled ellipse has the variances a²/4 and b²/4.",
    "cloud": "This factor makes the ellipse hold {share:g}% of new points, given {points}.",
}


class Working(QTextBrowser):
    def __init__(self, model: EllipsesModel) -> None:
        super().__init__()
        self._model = model
        self.setObjectName("pcaWorking")
        self.setAccessibleName("The working of the PCA fit")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.document().setDocumentMargin(GAP + 4)
        self.viewport().setAutoFillBackground(False)
        model.changed.connect(self._show_working)
        model.fitted.connect(self._show_working)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._show_working()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange:
            self._show_working()

    def _show_working(self) -> None:
        if not self.isVisible():
            return
        answer, place = self._model.answer, self.verticalScrollBar().value()
        if answer and answer.working:
            self.setHtml(_steps(answer, answer.working))
        else:
            self.setHtml(_aside("With three points not on a line, the PCA fit's steps show here."))
        self.verticalScrollBar().setValue(place)


def _steps(answer: Answer, working: PcaDerivation) -> str:
    ellipse, (s1, s2) = answer.question.ellipse, working.spread
    points, step = count(ellipse.count, "point"), s1**2 / 1000
    factor = "√2" if math.isclose(working.factor**2, 2) else number(working.factor)
    turned = _matrix("diag(s₁², s₂²)", [(s1**2, 0), (0, s2**2)], step)
    if ellipse.generator:
        turned += _truth(ellipse.generator, step)
    return (
        f"<p><b>1. Centre</b> the {points}. They are the rows of X.</p>"
        f"<table><tr>{_matrix('XᵀX/N', working.covariance.tolist(), step)}</tr></table>"
        "<p><b>2. Turn</b> to its eigenvectors, the principal axes.</p>"
        f"<table><tr>{turned}</tr></table>"
        f"<p>s₁ = {number(s1)}<br>s₂ = {number(s2)}</p>"
        + _aside(f"The first axis keeps {percent(answer.variance_kept)} of the variance.")
        + "<p><b>3. Scale</b> these spreads.</p>"
        f"<p>a = {factor} · s₁ = <b>{number(working.factor * s1)}</b><br>"
        f"b = {factor} · s₂ = <b>{number(working.factor * s2)}</b></p>"
        + _aside(_REASONS[ellipse.spread].format(share=100 * ellipse.coverage, points=points))
    )


def _truth(generator: Generator, step: float) -> str:
    divisor, first, second = true_variances(generator)
    return _matrix(f"true diag(a²/{divisor}, b²/{divisor})", [(first, 0), (0, second)], step)


def _matrix(title: str, rows: Sequence[Sequence[float]], step: float) -> str:
    cell = "<td align='right' style='padding: 2px 7px'>{}</td>"
    cells = ("".join(cell.format(to_step(v, step) if v else 0) for v in each) for each in rows)
    body = "".join(f"<tr>{each}</tr>" for each in cells)
    return (
        f"<td style='padding-right: 14px'><span style='color: {colours().faint}'>{title}</span>"
        f"<table cellspacing='0' bgcolor='{colours().base}'>{body}</table></td>"
    )


def _aside(text: str) -> str:
    return f"<p style='color: {colours().faint}'>{text}</p>"
