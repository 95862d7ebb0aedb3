"""The pane beside the picture, which holds whichever deeper tool applies."""

from collections.abc import Callable

from PySide6.QtCore import Signal
from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QStackedWidget, QWidget

from pcadesk.core.working import is_worked_by_hand
from pcadesk.gui.actions import Actions
from pcadesk.gui.images.score_plot import ScorePlot
from pcadesk.gui.images.sum import SumPanel
from pcadesk.gui.images.trace import Trace
from pcadesk.gui.images.working import Working
from pcadesk.model.images.model import ImagesModel


class ToolPane(QStackedWidget):
    cloud_sent = Signal(str, object)

    def __init__(self, model: ImagesModel, actions: Actions) -> None:
        super().__init__()
        self._model, self._actions = model, actions
        self._makers: dict[str, Callable[[], QWidget]] = {
            "Scores": self._make_score_plot,
            "Sum": lambda: SumPanel(model),
            "Trace": lambda: Trace(model),
            "Working": lambda: Working(model.pca),
        }
        self._tools: dict[str, QWidget] = {}
        self._name: str | None = None
        self._group = QActionGroup(self)
        self._group.setExclusionPolicy(QActionGroup.ExclusionPolicy.ExclusiveOptional)
        for name in ("Scores", "Sum"):
            self._group.addAction(actions[name])
        self._group.triggered.connect(model.view.show_picture)
        model.view.changed.connect(self._show_tool)
        self._show_tool()

    def _make_score_plot(self) -> ScorePlot:
        plot = ScorePlot(self._model)
        plot.cloud_sent.connect(self.cloud_sent)
        return plot

    def _wanted(self) -> str | None:
        pca = self._model.pca
        if not pca.is_set:
            return None
        for name in ("Scores", "Sum"):
            if self._actions[name].isChecked() and not self._model.view.entry:
                return name
        if is_worked_by_hand(pca.analysis) or (pca.analysis is None and self._name == "Working"):
            return "Working"
        return "Trace" if self._model.view.entry else None

    def _show_tool(self) -> None:
        name = self._name = self._wanted()
        self._group.setEnabled(self._model.pca.is_set)
        self._actions["ExportScorePlot"].setEnabled(name in ("Scores", "Trace"))
        if name and name not in self._tools:  # Made on first use, to keep start-up quick.
            self._tools[name] = self._makers[name]()
            self.addWidget(self._tools[name])
        if name:
            self.setCurrentWidget(self._tools[name])
        self.setVisible(name is not None)

    follows_pixels = False

    def figure(self) -> None:
        return None
