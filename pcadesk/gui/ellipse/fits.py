"""What the points are, which fits to make of them, and a card for each fit."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import (
    QDoubleSpinBox,
    QFrame,
    QGridLayout,
    QMenu,
    QPushButton,
    QScrollArea,
)

from pcadesk.gui.choice_box import ChoiceBox
from pcadesk.gui.controls import column, described, label, panel, row
from pcadesk.gui.ellipse.cards import Card
from pcadesk.gui.theme import GAP
from pcadesk.model.ellipse import EllipsesModel
from pcadesk.model.ellipse.readout import ASSUMPTIONS, FIT_TITLES, SPREAD_TITLES


class FitsPanel(QScrollArea):
    def __init__(self, model: EllipsesModel) -> None:
        super().__init__()
        self._model = model
        self._shown: object = None
        self._spread = ChoiceBox(
            SPREAD_TITLES,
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
        self._method = ChoiceBox(FIT_TITLES, "Fit", "The fit that goes into the results.")
        self._method.setObjectName("methodBox")
        compare = described(QPushButton("Compare"), "Compare", "Show other fits beside it.")
        compare.setMenu(QMenu(compare))
        self._comparisons = {}
        for position, (method, title) in enumerate(FIT_TITLES.items()):
            self._method.setItemData(position, ASSUMPTIONS[method], Qt.ItemDataRole.ToolTipRole)
            action = self._comparisons[method] = compare.menu().addAction(title)
            action.setObjectName(f"actionCompare{title}")
            action.setCheckable(True)
            action.toggled.connect(partial(model.compare, method))
        choices = QGridLayout()
        choices.setSpacing(GAP - 2)
        choices.setColumnStretch(1, 1)
        for line, (text, box, extra) in enumerate(
            [("Points are", self._spread, self._coverage), ("Fit", self._method, compare)]
        ):
            choices.addWidget(label(text), line, 0)
            choices.addLayout(boxes := row(box, extra, gap=GAP - 2), line, 1)
            boxes.setStretch(0, 1)
        self._cards = [Card(chosen=position == 0) for position in range(len(FIT_TITLES))]
        content = column(choices, *self._cards, None, gap=GAP + 6)
        content.setContentsMargins(GAP + 4, GAP + 2, GAP + 4, GAP)
        self.setWidget(panel(content))
        self.setWidgetResizable(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setAccessibleName("Fits")
        self._spread.chosen.connect(model.set_spread)
        self._method.chosen.connect(model.set_method)
        self._coverage.valueChanged.connect(self._choose_coverage)
        model.changed.connect(self._follow)
        model.fitted.connect(self._follow)
        self._follow()

    def _choose_coverage(self, percent: float) -> None:
        self._model.change("Set Coverage", coverage=round(percent / 100, 6))

    def _follow(self) -> None:
        ellipse, answer = self._model.current, self._model.answer
        # While points are dragged, only a new answer changes anything here.
        if (shown := (replace(ellipse, coordinates=b""), answer)) == self._shown:
            return
        self._shown = shown
        self._spread.show_choice(ellipse.spread)
        self._method.show_choice(ellipse.method)
        if self._coverage.value() != round(100 * ellipse.coverage, 1):
            with QSignalBlocker(self._coverage):
                self._coverage.setValue(100 * ellipse.coverage)
        self._coverage.setVisible(ellipse.spread == "cloud")
        for method, action in self._comparisons.items():
            with QSignalBlocker(action):
                action.setChecked(method in ellipse.methods)
            action.setEnabled(method != ellipse.method)
        self._show_cards()

    def _show_cards(self) -> None:
        ellipse, answer = self._model.current, self._model.answer
        for position, card in enumerate(self._cards):
            if position < len(ellipse.methods):
                method = ellipse.methods[position]
                outcome = answer.outcome(method) if answer else None
                card.show_fit(method, outcome, ellipse, self._model.pixel_size.unit)
            card.setVisible(position < len(ellipse.methods))
