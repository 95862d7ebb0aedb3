"""The pane beside the picture, which holds whichever plots and deeper tools apply."""

from collections.abc import Callable

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QSplitter, QWidget

from pcadesk.gui.actions import Actions
from pcadesk.gui.figures import Figure, disable_because
from pcadesk.gui.images.derivation import Derivation, is_small_enough
from pcadesk.gui.images.score_plot import ScorePlot
from pcadesk.gui.images.sum import SumPanel
from pcadesk.gui.images.trace import TracePlot
from pcadesk.model.images.model import ImagesModel

_CHOICES = ("Scores", "Sum", "Trace")
_SHARED_HEIGHT = 340


class ToolPane(QSplitter):
    cloud_sent = Signal(str, object)

    def __init__(self, model: ImagesModel, actions: Actions) -> None:
        super().__init__(Qt.Orientation.Vertical)
        self.setChildrenCollapsible(False)
        self._model, self._actions = model, actions
        self._makers: dict[str, Callable[[], QWidget]] = {
            "Scores": self._make_score_plot,
            "Sum": lambda: SumPanel(model),
            "Trace": lambda: TracePlot(model),
            "Derivation": lambda: Derivation(model.pca),
        }
        self._tools: dict[str, QWidget] = {}
        self._chosen: list[str] = []
        self._shown: list[str] = []
        self._invites_trace = False
        for name in _CHOICES:
            actions[name].triggered.connect(self._on_triggered)
        model.view.changed.connect(self._on_changed)
        model.denoising.changed.connect(self._on_changed)
        self._on_changed()

    @property
    def follows_pixels(self) -> bool:
        """Whether a plot shows the pixel that is pointed at, or a region."""
        return "Trace" in self._chosen or ("Scores" in self._chosen and self._model.pca.per_pixel)

    def figure(self, name: str) -> Figure | None:
        plot = self._tools.get(name)
        return plot.figure() if isinstance(plot, ScorePlot | TracePlot) else None

    def _make_score_plot(self) -> ScorePlot:
        plot = ScorePlot(self._model)
        plot.cloud_sent.connect(self.cloud_sent)
        return plot

    def _on_triggered(self, checked: bool) -> None:
        """Scores and Trace can share a pane that is high enough, but Sum needs all of it."""
        is_sum = self.sender() is self._actions["Sum"]
        is_low = (parent := self.parentWidget()) is not None and parent.height() < _SHARED_HEIGHT
        for name in _CHOICES if is_sum or is_low else ("Sum",):
            if checked and self._actions[name] is not self.sender():
                self._actions[name].setChecked(False)
        view = self._model.view
        view.show_false_colour(view.shows_false_colour and not is_sum)

    def _on_changed(self) -> None:
        pca, view, actions = self._model.pca, self._model.view, self._actions
        denoises = self._model.denoising.strength is not None
        has_samples = (pca.is_set or pca.per_pixel) and not denoises
        # The actions cannot say this, since Qt disables them while the other tab is in view.
        applies = {
            "Scores": has_samples and pca.images is not None,
            "Sum": pca.images is not None and not denoises,
            "Trace": view.page_count > 1 and not view.projected,
        }
        for name in _CHOICES:
            actions[name].setEnabled(applies[name])
        invites_trace = denoises or (applies["Trace"] and (pca.per_pixel or view.pages_are_bands))
        if invites_trace != self._invites_trace:
            self._invites_trace = invites_trace
            actions["Trace"].setChecked(invites_trace)
            actions["Sum"].setChecked(actions["Sum"].isChecked() and not invites_trace)

        self._chosen = [name for name in _CHOICES if applies[name] and actions[name].isChecked()]
        shown = [*self._chosen]
        is_small = is_small_enough(pca.analysis) if pca.analysis else "Derivation" in self._shown
        if not shown and is_small and not denoises:
            shown = ["Derivation"]
        elif view.entry and has_samples and not {"Sum", "Trace"} & {*shown}:
            shown.append("Trace")
        for name in ("Scores", "Trace"):
            reason = f"Switch {name} on first." if applies[name] else "This view has no such plot."
            disable_because(actions[f"Export{name}Plot"], "" if name in shown else reason)
        if shown != self._shown:
            self._show(shown)
        self.setVisible(bool(shown))

    def _show(self, names: list[str]) -> None:
        self._shown = names
        for name in names:
            if name not in self._tools:  # Made on first use, to keep start-up quick.
                self._tools[name] = self._makers[name]()
                self.insertWidget(0 if name == "Scores" else -1, self._tools[name])
        for name, tool in self._tools.items():
            tool.setVisible(name in names)
        self.setSizes(
            [600 if isinstance(self.widget(i), ScorePlot) else 400 for i in range(self.count())]
        )
