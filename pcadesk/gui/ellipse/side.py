"""The column beside the canvas: the current ellipse's name, fits, points, and the steps of PCA."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame, QLineEdit, QTabWidget, QTextBrowser, QWidget

from pcadesk.core.ellipse import PcaDerivation
from pcadesk.core.ellipse.comparison import Comparison
from pcadesk.core.wording import count, number, percent, to_step
from pcadesk.gui.controls import column, described, label, row
from pcadesk.gui.ellipse.fits import FitsPanel
from pcadesk.gui.ellipse.tables import PointList
from pcadesk.gui.ellipse.wording import factor_reason, factor_text
from pcadesk.gui.theme import GAP, colours
from pcadesk.model.ellipse import EllipsesModel


class EllipsePanel(QWidget):
    renamed = Signal()
    """Enter was pressed on the name."""

    def __init__(self, model: EllipsesModel) -> None:
        super().__init__()
        self._model = model
        self._name = described(QLineEdit(), "Name of the ellipse", "Its name in the results (F2)")
        self._name.setObjectName("ellipseName")
        self._count = label(faint=True)
        self._typing, self._is_typed = object(), False
        self.points = PointList(model)
        pages = described(QTabWidget(), "Fits, points and the steps of PCA")
        pages.setObjectName("ellipsePages")
        pages.setDocumentMode(True)
        pages.addTab(FitsPanel(model), "Fits")
        pages.addTab(self.points, "Points")
        pages.addTab(_PcaSteps(model), "PCA Step by Step")
        heading = row(self._name, self._count)
        heading.setContentsMargins(GAP + 4, 0, GAP + 4, 0)
        self.setLayout(column(heading, pages, gap=4))
        self._name.textEdited.connect(self._on_name_edited)
        self._name.editingFinished.connect(self._on_editing_finished)
        self._name.returnPressed.connect(self.renamed)
        model.changed.connect(self._update_heading)
        self._update_heading()

    def start_renaming(self) -> None:
        self._name.setFocus()
        self._name.selectAll()

    def _on_name_edited(self, name: str) -> None:
        """Follow every key, so that a save or an export never misses a name half typed."""
        self._is_typed = True
        self._model.rename(name, self._typing)
        self._is_typed = False

    def _on_editing_finished(self) -> None:
        self._typing = object()
        self._update_heading()

    def _update_heading(self) -> None:
        ellipse = self._model.current
        if not self._is_typed and ellipse.name != self._name.text():
            self._name.setText(ellipse.name)
            self._name.setCursorPosition(0)
        self._count.setText(count(ellipse.count, "point"))


class _PcaSteps(QTextBrowser):
    def __init__(self, model: EllipsesModel) -> None:
        super().__init__()
        self._model = model
        self.setObjectName("pcaSteps")
        self.setAccessibleName("The PCA fit, step by step")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.document().setDocumentMargin(GAP + 4)
        self.viewport().setAutoFillBackground(False)
        model.changed.connect(self._update)
        model.fitter.changed.connect(self._update)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._update()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange:
            self._update()

    def _update(self) -> None:
        if not self.isVisible():
            return
        comparison, scrolled = self._model.fitted.comparison, self.verticalScrollBar().value()
        if comparison and comparison.derivation:
            self.setHtml(_steps(comparison, comparison.derivation, self._model.pixel_size.x))
        else:
            self.setHtml(_aside("With three points not on a line, the PCA fit's steps show here."))
        self.verticalScrollBar().setValue(scrolled)


def _steps(comparison: Comparison, derivation: PcaDerivation, scale: float) -> str:
    request, (s1, s2) = comparison.request, (scale * each for each in derivation.spread)
    covariance = (derivation.covariance * scale * scale).tolist()
    step, factor = s1 * s1 / 1000 or 1e-300, factor_text(derivation.factor)
    turned = _matrix("diag(s₁², s₂²)", [(s1 * s1, 0), (0, s2 * s2)], step)
    if truth := request.truth:
        divisor = derivation.factor**2
        title = f"true diag(a²/{divisor:.3g}, b²/{divisor:.3g})"
        turned += _matrix(title, [(truth.a**2 / divisor, 0), (0, truth.b**2 / divisor)], step)
    return (
        f"<p><b>1. Centre</b> the {count(request.count, 'point')}. They are the rows of X.</p>"
        f"<table><tr>{_matrix('XᵀX/N', covariance, step)}</tr></table>"
        "<p><b>2. Turn</b> to its eigenvectors, the principal axes PC 1 and PC 2.</p>"
        f"<table><tr>{turned}</tr></table>"
        f"<p>The spreads along them are<br>s₁ = {number(s1)}<br>s₂ = {number(s2)}</p>"
        + _aside(f"PC 1 keeps {percent(comparison.variance_kept)} of the variance.")
        + "<p><b>3. Scale</b> these spreads.</p>"
        f"<p>a = {factor} · s₁ = <b>{number(derivation.factor * s1)}</b><br>"
        f"b = {factor} · s₂ = <b>{number(derivation.factor * s2)}</b></p>"
        + _aside(factor_reason(request.spread, request.coverage))
    )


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
