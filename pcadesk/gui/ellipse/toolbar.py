"""The row above the canvas."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSizePolicy, QWidget

from pcadesk.gui.actions import Actions
from pcadesk.gui.controls import label, row, rule, tool_button, tooltip
from pcadesk.gui.theme import GAP
from pcadesk.model.ellipse import EllipsesModel
from pcadesk.model.ellipse.readout import scale_text


class Toolbar(QWidget):
    def __init__(self, model: EllipsesModel, actions: Actions) -> None:
        super().__init__()
        self._model = model
        names = "NewEllipse ClearPoints ZoomFit Residuals OpenPhoto Generate Magnifier SetScale"
        self._buttons = buttons = {name: tool_button(actions[name]) for name in names.split()}
        for button in buttons.values():
            button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._scale = label(faint=True)
        self._scale.setObjectName("scaleLabel")
        self._scale.setIndent(GAP)
        self._scale.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        new, clear, fit, residuals, photo, generate, magnifier, scale = buttons.values()
        layout = row(
            *(new, clear, rule(), fit, residuals, magnifier, rule(), photo, generate, scale),
            self._scale,
            margin=3,
            gap=2,
        )
        layout.setStretchFactor(self._scale, 1)
        self.setLayout(layout)
        model.changed.connect(self._show_scale)
        self._show_scale()

    def _show_scale(self) -> None:
        photo = self._model.measuring.photo if self._model.on_photo else None
        for name in ("Magnifier", "SetScale"):
            self._buttons[name].setHidden(photo is None)
        self._buttons["Generate"].setHidden(photo is not None)
        former = self._model.current.former_photo
        gone = f"Measured on {former}, which is no longer open" if former else ""
        self._scale.setText(scale_text(photo) if photo else gone)
        self._scale.setToolTip(tooltip(f"{photo.name}\n{scale_text(photo)}") if photo else "")
