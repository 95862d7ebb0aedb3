"""The controls of the teaching generator. They show while the current ellipse is generated."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QDoubleSpinBox, QGridLayout, QPushButton, QWidget

from pcadesk.core.ellipse import PATTERNS
from pcadesk.gui.controls import ChoiceBox, Slider, described, label, row
from pcadesk.gui.theme import GAP
from pcadesk.model.ellipse import EllipsesModel


@dataclass(frozen=True)
class _Setting:
    name: str
    tip: str
    least: float
    most: float
    """On the slider."""
    limit: float
    """The most that can be typed."""
    decimals: int = 0
    suffix: str = ""
    factor: float = 1
    """From the generator's value to the one shown."""


_SETTINGS = {
    "a": _Setting("a", "The true ellipse's first semi-axis.", 0.1, 10, 1000, 1),
    "b": _Setting("b", "Its second semi-axis.", 0.1, 10, 1000, 1),
    "degrees": _Setting("Angle", "How far a is turned from +x towards +y.", 0, 180, 180, 0, "°"),
    "count": _Setting("Count", "How many points to make.", 3, 200, 100_000),
    "arc": _Setting("Arc", "How much of the ellipse gets points.", 5, 100, 100, 0, "%", 100),
    "noise": _Setting("Noise", "The standard deviation added to x and to y.", 0, 1, 100, 2),
}


class GeneratorPanel(QWidget):
    generated = Signal()

    def __init__(self, model: EllipsesModel) -> None:
        super().__init__()
        self._model = model
        self._controls: dict[str, tuple[Slider, QDoubleSpinBox]] = {}
        self.setObjectName("generator")
        self._pattern = ChoiceBox(
            PATTERNS,
            "Pattern",
            "Where the points go. Equal angles means (a cos t, b sin t) at equal steps of t, for "
            "which the PCA fit is exact. A Gaussian cloud has 95% of its points in the ellipse.",
        )
        self._pattern.setObjectName("patternBox")
        again = described(QPushButton("New Sample"), "New Sample", "Take new random numbers.")
        grid = QGridLayout(self)
        grid.setContentsMargins(GAP + 4, GAP, GAP + 4, GAP)
        grid.setVerticalSpacing(4)
        grid.addLayout(row(label("Generator", bold=True), self._pattern, again, None), 0, 0, 1, 9)
        for position, (field, setting) in enumerate(_SETTINGS.items()):
            line, place = divmod(position, 3)
            name = label(setting.name)
            name.setIndent(GAP if place else 0)
            for offset, widget in enumerate((name, *self._add(field, setting))):
                grid.addWidget(widget, line + 1, 3 * place + offset)
            grid.setColumnStretch(3 * place + 1, 1)
        self._pattern.chosen.connect(lambda pattern: self._generate(None, pattern=pattern))
        again.clicked.connect(self._on_again_clicked)
        self._model.changed.connect(self._on_model_changed)
        self._on_model_changed()

    def _add(self, field: str, setting: _Setting) -> tuple[Slider, QDoubleSpinBox]:
        ticks = 10**setting.decimals
        slider = Slider(round(setting.least * ticks), round(setting.most * ticks))
        box = QDoubleSpinBox(decimals=setting.decimals, suffix=setting.suffix)
        box.setKeyboardTracking(False)
        box.setRange(setting.least, setting.limit)
        box.setSingleStep(1 / ticks)
        box.setObjectName(f"{field}Box")
        for widget in (slider, box):
            described(widget, setting.name, setting.tip)
        slider.valueChanged.connect(lambda position: box.setValue(position / ticks))
        box.valueChanged.connect(partial(self._on_value_changed, field))
        self._controls[field] = slider, box
        return slider, box

    def _on_value_changed(self, field: str, shown: float) -> None:
        value = round(shown) if field == "count" else shown / _SETTINGS[field].factor
        self._generate(self._controls[field][0].gesture, **{field: value})

    def _on_again_clicked(self) -> None:
        if generator := self._model.current.generator:
            self._generate(None, seed=generator.seed + 1)

    def _generate(self, gesture: object, **changes: Any) -> None:
        if generator := self._model.current.generator:
            self._model.generate(replace(generator, **changes), gesture)
            self.generated.emit()

    def _on_model_changed(self) -> None:
        generator = self._model.current.generator
        self.setHidden(generator is None)
        if generator is None:
            return
        self._pattern.show_choice(generator.pattern)
        for field, (slider, box) in self._controls.items():
            shown = getattr(generator, field) * _SETTINGS[field].factor
            with QSignalBlocker(slider), QSignalBlocker(box):
                box.setValue(shown)
                slider.setValue(round(shown * 10 ** _SETTINGS[field].decimals))
