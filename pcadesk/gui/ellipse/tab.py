"""Assembles the Ellipse tab."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QSplitter, QWidget

from pcadesk.document.image_set import ImageSet
from pcadesk.document.source import Source
from pcadesk.files.sources import read_source
from pcadesk.gui.actions import ELLIPSE, Actions
from pcadesk.gui.controls import column, row
from pcadesk.gui.ellipse.canvas import Canvas
from pcadesk.gui.ellipse.commands import ACTIONS, Commands
from pcadesk.gui.ellipse.generator import GeneratorPanel
from pcadesk.gui.ellipse.scale import ScaleForm
from pcadesk.gui.ellipse.side import SidePanel
from pcadesk.gui.ellipse.tables import ResultTable
from pcadesk.gui.ellipse.toolbar import Toolbar
from pcadesk.model.ellipse import EllipsesModel, samples
from pcadesk.model.ellipse.gestures import Gestures
from pcadesk.model.ellipse.stage import Stage
from pcadesk.model.ellipse.tables import Tables

_RESULT_MENU = ("RenameEllipse", "DeleteEllipse", "CopyResults", "ExportResults")


class EllipseTab(QWidget):
    def __init__(self, model: EllipsesModel, actions: Actions) -> None:
        super().__init__()
        actions.add(ACTIONS, ELLIPSE)
        self._model, self._tables = model, Tables(model)
        self._stage = stage = Stage(model)
        gestures = Gestures(stage)
        canvas, side = Canvas(stage, gestures), SidePanel(stage, actions)
        ScaleForm(canvas, gestures)
        self._commands = Commands(canvas, gestures, self._tables, actions)
        self._results = ResultTable(stage, [actions[name] for name in _RESULT_MENU])
        splitter = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        splitter.addWidget(canvas)
        splitter.addWidget(self._results)
        splitter.setStretchFactor(0, 1)
        splitter.setSizes([500, 6 * self._results.verticalHeader().defaultSectionSize() + 4])
        middle = column(Toolbar(model, actions), splitter, GeneratorPanel(stage), gap=0)
        middle.setStretchFactor(splitter, 1)
        self.setLayout(row(middle, side, gap=0))
        self.setFocusProxy(canvas)
        side.renamed.connect(canvas.setFocus)
        for signal in (model.added, model.started_over, actions["ShowEllipse"].triggered):
            signal.connect(self._take_keys)
        model.changed.connect(self._show_results)
        self._show_results()

    @property
    def subject(self) -> str:
        """The name of what is open, for the window's title."""
        photo = self._model.measuring.photo
        return photo.name if photo else ""

    def showEvent(self, event: QShowEvent) -> None:
        if not event.spontaneous():
            self._take_keys()

    def open_images(self, source: Source) -> None:
        """Put a photo behind the points."""
        self._commands.open_photo(partial(read_source, source), pasted=source.pasted is not None)

    def use_image(self, images: ImageSet) -> None:
        self._commands.open_photo(lambda _: images)

    def open_table(self, path: Path) -> None:
        self._tables.open(path)

    def paste_table(self, text: str) -> None:
        self._tables.paste(text)

    def zoom_by(self, factor: float) -> None:
        self._stage.zoom(factor)

    def zoom_fit(self) -> None:
        self._stage.fit()

    def samples(self) -> dict[str, Callable[[], object]]:
        add, cells = self._model.add, Source((samples.CELLS,))
        return {
            "Ce&lls (a micrograph to measure)": lambda: self._commands.open_photo(
                partial(read_source, cells), name="Cell 1"
            ),
            "&Noisy Outline (24 points)": lambda: add(samples.noisy_outline()),
            "&Tilted Cloud (its first component)": lambda: add(samples.tilted_cloud()),
            "Point &Generator (a known ellipse)": lambda: add(samples.generator_start()),
        }

    def _take_keys(self) -> None:
        if self.isVisible():
            self.setFocus()

    def _show_results(self) -> None:
        """With a photo the table is there from the start, so that it never moves the photo."""
        measuring = self._model.measuring
        self._results.setHidden(len(measuring.ellipses) == 1 and measuring.photo is None)
