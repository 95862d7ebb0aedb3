"""The column beside the canvas: the current ellipse's name, fits, points, and the steps of PCA."""

import math
from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QEvent, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPalette, QShowEvent
from PySide6.QtWidgets import (
    QDoubleSpinBox,
    QFrame,
    QGridLayout,
    QLabel,
    QLineEdit,
    QMenu,
    QPushButton,
    QScrollArea,
    QTabWidget,
    QTextBrowser,
    QWidget,
)

from pcadesk.core.ellipse import FITS, SPREADS, PcaDerivation
from pcadesk.core.ellipse.comparison import FitComparison
from pcadesk.core.wording import count, number, percent, to_step
from pcadesk.document.image_set import PixelSize
from pcadesk.gui.controls import ChoiceBox, column, described, label, panel, row
from pcadesk.gui.ellipse.pen import Pen, Stroke
from pcadesk.gui.ellipse.tables import PointList
from pcadesk.gui.ellipse.wording import MEASURES, factor_reason, factor_text, notes, readings
from pcadesk.gui.theme import GAP, colours
from pcadesk.model.ellipse import EllipsesModel
from pcadesk.model.ellipse.fitter import Fitted

_LINES = "a", "b", "angle", "area", "x", "y", "perimeter", "eccentricity"
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_DISTANCES = {
    "rms": ("RMS residual", "How far a point typically lies from the outline."),
    "error": ("Gap to true ellipse", "The farthest that this fit lies from the true ellipse."),
}
_DETAILS = ("x", "y", "perimeter", "eccentricity", "rms")
"""A card leaves these out when it is only a comparison."""
_ERRORS = {
    "SE": "The standard error: how much this figure would vary with new points like these.",
    "95%": "The 95% interval reaches this far either way, by Student's t.",
}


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
        pages.addTab(_FitsPanel(model), "Fits")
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


def _steps(comparison: FitComparison, derivation: PcaDerivation, scale: float) -> str:
    request, (s1, s2) = comparison.request, (scale * each for each in derivation.spread)
    covariance = (derivation.covariance * scale * scale).tolist()
    step, factor = s1 * s1 / 1000 or 1e-300, factor_text(derivation.factor)
    turned = _matrix("Variances s₁², s₂²", [(s1 * s1, 0), (0, s2 * s2)], step)
    if truth := request.truth:
        divisor = derivation.factor**2
        title = f"True a²/{divisor:.3g}, b²/{divisor:.3g}"
        turned += _matrix(title, [(truth.a**2 / divisor, 0), (0, truth.b**2 / divisor)], step)
    return (
        f"<p><b>1. Centre</b> the {count(request.count, 'point')}, the rows of X.</p>"
        f"<table><tr>{_matrix('Covariance XᵀX/N', covariance, step)}</tr></table>"
        "<p><b>2. Turn</b> to its eigenvectors, the principal axes PC&nbsp;1 and PC&nbsp;2.</p>"
        f"<table><tr>{turned}</tr></table>"
        f"<p><b>3. Scale</b> the spreads s₁ = {number(s1)} and s₂ = {number(s2)}.<br>"
        f"a = {factor} · s₁ = <b>{number(derivation.factor * s1)}</b><br>"
        f"b = {factor} · s₂ = <b>{number(derivation.factor * s2)}</b></p>"
        + _aside(factor_reason(request.spread, request.coverage))
        + _aside(f"PC&nbsp;1 keeps {percent(comparison.variance_kept)} of the variance.")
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


class _FitsPanel(QScrollArea):
    def __init__(self, model: EllipsesModel) -> None:
        super().__init__()
        self._model = model
        self._shown: object = None
        self._spread = ChoiceBox(
            SPREADS,
            "What the points are",
            "An outline: they lie along an edge.\nA filled region: they cover a shape evenly.\n"
            "A cloud: they are readings that scatter about a centre.",
        )
        self._spread.setObjectName("spreadBox")
        self._coverage = described(
            QDoubleSpinBox(suffix="%", decimals=1, minimum=1, maximum=99.9),
            "Coverage",
            "The share of new points that the ellipse is to hold.",
        )
        self._coverage.setKeyboardTracking(False)
        self._coverage.setObjectName("coverageBox")
        titles = {name: fit.title for name, fit in FITS.items()}
        self._method = ChoiceBox(titles, "Fit", "The fit that goes into the results.")
        self._method.setObjectName("methodBox")
        compare = described(QPushButton("Compare"), "Compare", "Show other fits beside it.")
        compare.setMenu(QMenu(compare))
        self._comparisons = {}
        for index, (name, fit) in enumerate(FITS.items()):
            self._method.setItemData(index, fit.description, Qt.ItemDataRole.ToolTipRole)
            action = self._comparisons[name] = compare.menu().addAction(fit.title)
            action.setObjectName(f"actionCompare{fit.title}")
            action.setCheckable(True)
            action.triggered.connect(lambda shown, name=name: model.compare(name, shown))
        choices = QGridLayout()
        choices.setSpacing(GAP - 2)
        choices.setColumnStretch(1, 1)
        for line, (text, box, extra) in enumerate(
            [("Points are", self._spread, self._coverage), ("Fit", self._method, compare)]
        ):
            choices.addWidget(label(text), line, 0)
            choices.addLayout(boxes := row(box, extra, gap=GAP - 2), line, 1)
            boxes.setStretch(0, 1)
        self._scatter = _offer("These points scatter, and follow no outline.", "Fit as a Cloud")
        self._cancelled = _offer("Fitting was cancelled.", "Start Again")
        self._cards = [_Card(chosen=index == 0) for index in range(len(FITS))]
        offers = self._scatter[0], self._cancelled[0]
        content = column(choices, *offers, *self._cards, None, gap=GAP + 2)
        content.setContentsMargins(GAP + 4, GAP, GAP + 4, 4)
        self.setWidget(panel(content))
        self.setWidgetResizable(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setAccessibleName("Fits")
        self._spread.chosen.connect(model.set_spread)
        self._method.chosen.connect(model.set_method)
        self._coverage.valueChanged.connect(self._on_coverage_changed)
        self._scatter[1].clicked.connect(partial(model.set_spread, "cloud"))
        self._cancelled[1].clicked.connect(model.fitter.restart)
        model.changed.connect(self._update)
        model.fitter.changed.connect(self._update)
        self._update()

    def _on_coverage_changed(self, percent: float) -> None:
        self._model.change("Set Coverage", coverage=round(percent / 100, 6))

    def _update(self) -> None:
        fitted, size = self._model.fitted, self._model.pixel_size
        ellipse, comparison = fitted.ellipse, fitted.comparison
        is_stopped = self._model.fitter.was_cancelled and comparison is None
        is_hidden = is_stopped or bool(self._model.photo and not ellipse.count)
        choices = ellipse.methods, ellipse.spread, ellipse.coverage, ellipse.marks, size
        # While points are dragged, only a new comparison changes anything here.
        if (shown := (choices, comparison, is_stopped, is_hidden)) == self._shown:
            return
        self._shown = shown
        self._spread.show_choice(ellipse.spread)
        self._method.show_choice(ellipse.method)
        if self._coverage.value() != round(100 * ellipse.coverage, 1):
            with QSignalBlocker(self._coverage):
                self._coverage.setValue(100 * ellipse.coverage)
        self._coverage.setVisible(ellipse.spread == "cloud")
        for method, action in self._comparisons.items():
            action.setChecked(method in ellipse.methods)
            action.setEnabled(method != ellipse.method)
        self._scatter[0].setVisible(is_scatter := bool(comparison and comparison.is_scatter))
        self._cancelled[0].setVisible(is_stopped)
        methods = ellipse.methods[: 0 if is_hidden else 1 if is_scatter else None]
        for card, method in zip(self._cards, methods, strict=False):
            card.show_fit(method, fitted, size)
        for index, card in enumerate(self._cards):
            card.setVisible(index < len(methods))


class _Card(QWidget):
    """One fit's figures, with what it assumes and why it may not be trusted."""

    def __init__(self, *, chosen: bool) -> None:
        super().__init__()
        self._chosen = chosen
        self._swatch, self._title = _Swatch(), label(bold=True)
        self._warning = label(faint=not chosen, wrap=True)
        self._wait, self._formula = label(), label(bold=chosen)
        self._assumption, self._notes = label(faint=True, wrap=True), label(faint=True, wrap=True)
        self._colour_warning()
        grid, right = QGridLayout(), Qt.AlignmentFlag.AlignRight
        grid.setVerticalSpacing(1)
        grid.setHorizontalSpacing(GAP + 2)
        grid.setColumnStretch(0, 1)
        self._heads = [described(label(name, faint=True), name, _ERRORS[name]) for name in _ERRORS]
        for index, head in enumerate(self._heads):
            grid.addWidget(head, 0, index + 2, right)
        self._lines: dict[str, list[QLabel]] = {}
        titles = {key: (MEASURES[key].title, MEASURES[key].tip) for key in _LINES} | _DISTANCES
        for line, (key, (name, tip)) in enumerate(titles.items(), 1):
            if chosen or key not in _DETAILS:
                cells = [label(name), label(bold=chosen), label(faint=True), label(faint=True)]
                for index, cell_tip in enumerate((tip, tip, *_ERRORS.values())):
                    align = right if index else Qt.AlignmentFlag.AlignLeft
                    grid.addWidget(described(cells[index], "", cell_tip), line, index, align)
                self._lines[key] = cells
        heading = column(row(self._swatch, self._title, None), self._assumption, gap=0)
        parts = heading, self._wait, self._warning, grid, self._formula, self._notes
        self.setLayout(column(*parts, None, gap=4))

    def show_fit(self, method: str, fitted: Fitted, size: PixelSize) -> None:
        ellipse, comparison = fitted.ellipse, fitted.comparison
        result = comparison.result(method) if comparison else None
        self._swatch.show_fit(method, self._chosen)
        self._title.setText(f"{FITS[method].title} fit")
        self._assumption.setText(FITS[method].describe(ellipse.spread, ellipse.coverage))
        found = readings(result, size.x) if result else {}
        power = _area_power(result.fit.area * size.x * size.x) if result and result.fit else 0
        if result and power:
            found["area"] = readings(result, size.x / 10 ** (power // 2))["area"]
        times = f" (×10{str(power).translate(_RAISED)})" * bool(power)
        self._lines["area"][0].setText(f"Area{times}")
        has_errors = any(each.error not in ("", "0") for each in found.values())
        for key, (name, *cells) in self._lines.items():
            texts = "", "", ""
            if reading := found.get(key):
                unit = MEASURES.get(key, MEASURES["a"]).unit(size.unit)
                value = f"{reading.value}°" if key == "angle" else f"{reading.value} {unit}".strip()
                interval = reading.interval and f"± {reading.interval}"
                texts = value, reading.error * has_errors, interval * has_errors
            name.setVisible(reading is not None)
            for cell, text in zip(cells, texts, strict=True):
                _show(cell, text)
        for head in self._heads:
            head.setVisible(has_errors)
        remarks = " ".join(fitted.remarks if self._chosen else result.remarks if result else ())
        is_waiting = result is None or result.lacking > 0
        is_scatter = comparison is not None and comparison.is_scatter  # The panel says so, once.
        _show(self._wait, (remarks if result else "Fitting…") if is_waiting else "")
        _show(self._warning, "" if is_waiting or is_scatter or not remarks else f"⚠ {remarks}")
        formula, asides = "", notes(result) if result else []
        if found and FITS[method].uses_spread and comparison and (steps := comparison.derivation):
            factor = factor_text(steps.factor)
            formula = f"a = {factor} · s₁ = {factor} · {number(steps.spread[0] * size.x)}"
            asides.insert(0, factor_reason(ellipse.spread, ellipse.coverage))
        _show(self._formula, formula)
        _show(self._notes, " ".join(asides))

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange:
            self._colour_warning()

    def _colour_warning(self) -> None:
        """A comparison's warning is quieter, since its fit does not go into the results."""
        if self._chosen:
            palette = QPalette()
            palette.setColor(QPalette.ColorRole.WindowText, QColor(colours().warning))
            self._warning.setPalette(palette)


class _Swatch(QWidget):
    """A piece of the fit's line."""

    def __init__(self) -> None:
        super().__init__()
        self.setFixedSize(26, 10)
        self._fit = next(iter(FITS)), False

    def show_fit(self, method: str, chosen: bool) -> None:
        if (method, chosen) != self._fit:
            self._fit = method, chosen
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        stroke = Stroke.of_fit(self._fit[0], colours(), chosen=self._fit[1])
        with QPainter(self) as painter:
            Pen(painter, colours(), on_photo=False).line([(1, 5), (25, 5)], stroke)


def _area_power(area: float) -> int:
    """Return the even power of ten to take out of an area whose figures would not fit the panel."""
    is_long = 1e-200 < area < 0.01 or 1e6 <= area < 1e200
    return 2 * math.floor(math.log10(area) / 2) if is_long else 0


def _offer(sentence: str, answer: str) -> tuple[QWidget, QPushButton]:
    layout = row(label(sentence, wrap=True), button := QPushButton(answer))
    layout.setStretch(0, 1)
    return panel(layout), button


def _show(cell: QLabel, text: str) -> None:
    cell.setText(text)
    cell.setVisible(bool(text))
