"""The row above the picture: how to compare, how close to look, and the deeper tools."""

from functools import partial

from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QToolButton, QWidget

from pcadesk.gui.actions import Actions
from pcadesk.gui.controls import described, panel, row, rule, tool_button
from pcadesk.model.images.model import ImagesModel
from pcadesk.model.images.scene import DIFFERENCE, SIDE_BY_SIDE, WIPE


class Toolbar(QWidget):
    def __init__(self, model: ImagesModel, actions: Actions) -> None:
        super().__init__()
        self._model, self._actions = model, actions
        comparisons = QActionGroup(self)
        for name in (WIPE, SIDE_BY_SIDE, DIFFERENCE):
            comparisons.addAction(actions.bind(name, partial(model.view.compare_by, name)))
        actions.bind("ZoomActual", model.preview.zoom_actual)
        self._comparisons = panel(row(*map(tool_button, comparisons.actions()), gap=0))
        self._back = described(QToolButton(), "Back to the image", "Show the image again (Esc)")
        self._back.setText("← Back to the Image")
        self._back.setShortcut("Esc")
        self._back.clicked.connect(model.view.show_picture)
        self._uncrop = tool_button(actions["Uncrop"])
        self._set_tools = panel(
            row(tool_button(actions["Scores"]), tool_button(actions["Sum"]), gap=0)
        )
        self.setLayout(
            row(
                self._comparisons,
                self._back,
                rule(),
                tool_button(actions["ZoomFit"]),
                tool_button(actions["ZoomActual"]),
                rule(),
                tool_button(actions["Crop"]),
                self._uncrop,
                None,
                self._set_tools,
                margin=3,
                gap=2,
            )
        )
        model.view.changed.connect(self._show_state)
        self._show_state()

    def _show_state(self) -> None:
        view, pca = self._model.view, self._model.pca
        self._actions[view.comparison].setChecked(True)
        self._comparisons.setVisible(view.entry is None)
        self._back.setVisible(view.entry is not None)
        self._uncrop.setVisible(pca.recipe.crop is not None)
        self._set_tools.setVisible(pca.is_set)
