"""Assembles the Ellipse tab."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QPalette, QShowEvent
from PySide6.QtWidgets import QLabel, QSizePolicy, QSplitter, QWidget

from pcadesk.core.display import Contrast
from pcadesk.core.wording import count
from pcadesk.document.image_set import ImageSet
from pcadesk.document.source import Source
from pcadesk.files.resources import SAMPLES
from pcadesk.gui.actions import ELLIPSE, Actions
from pcadesk.gui.contrast import ContrastButton
from pcadesk.gui.controls import column, described, label, panel, row, rule, tool_button
from pcadesk.gui.ellipse.canvas import Canvas
from pcadesk.gui.ellipse.commands import ACTIONS, EllipseCommands
from pcadesk.gui.ellipse.generator import GeneratorPanel
from pcadesk.gui.ellipse.gestures import FIND, PAN, Gestures
from pcadesk.gui.ellipse.photos import PhotoStrip, ScaleForm
from pcadesk.gui.ellipse.results import ResultTable, SummaryPanel
from pcadesk.gui.ellipse.side import EllipsePanel
from pcadesk.gui.ellipse.wording import scale_text
from pcadesk.gui.figures import Figure, FigureSpec, add_figure_actions
from pcadesk.gui.theme import GAP
from pcadesk.model.ellipse import EllipsesModel, tables

_RESULT_MENU = "RenameEllipse", "DeleteEllipse", "DeleteDoubtful", "CopyResults", "ExportResults"
_SHORT_TEXTS = {"NewEllipse": "New", "ClearPoints": "Clear", "Snap": "Snap", "Follow": "Follow"}


class EllipseTab(QWidget):
    def __init__(self, model: EllipsesModel, actions: Actions) -> None:
        super().__init__()
        actions.add(ACTIONS, ELLIPSE)
        self._model = model
        self._canvas = canvas = Canvas(model)
        ScaleForm(model, canvas)
        strip = PhotoStrip(model, [actions["RemovePhoto"]])
        side, generator = EllipsePanel(model), GeneratorPanel(model)
        self._table = ResultTable(model, [actions[name] for name in _RESULT_MENU])
        self._summary = SummaryPanel(model, self._table)
        figures = (
            FigureSpec("Canvas", "&Ellipses", canvas.figure),
            FigureSpec("Sizes", "Plot of &Sizes", self._plot_of_sizes),
        )
        add_figure_actions(figures, actions, ELLIPSE, model, self)
        EllipseCommands(model, canvas, actions)
        actions.bind("RenameEllipse", side.start_renaming)
        actions.bind("DeleteEllipse", self._delete_ellipses)

        for each in (side, self._summary):
            each.setFixedWidth(max(330, 22 * self.fontMetrics().horizontalAdvance("00")))
        middle = column(_AdviceLine(model, canvas.gestures), canvas, generator, gap=0)
        middle.setStretchFactor(canvas, 1)
        self._results = panel(row(self._table, self._summary, gap=1))
        splitter = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        splitter.addWidget(panel(row(strip, middle, side, gap=0)))
        splitter.addWidget(self._results)
        splitter.setSizes([680, 320])
        splitter.setStretchFactor(0, 68)
        splitter.setStretchFactor(1, 32)
        layout = column(_EllipseToolbar(model, actions), splitter, gap=0)
        layout.setStretchFactor(splitter, 1)
        self.setLayout(layout)
        self.setFocusProxy(canvas)
        side.renamed.connect(canvas.setFocus)
        for signal in (self._table.chosen, side.points.typed, generator.generated):
            signal.connect(canvas.reveal)
        for signal in (model.replaced, actions["ShowEllipse"].triggered):
            signal.connect(self._take_keys)
        model.changed.connect(self._on_model_changed)
        self._on_model_changed()

    @property
    def subject(self) -> str:
        """The name of what is open, for the window's title."""
        model = self._model
        return model.photo.name if model.photo else model.current.name * model.current.imported

    def showEvent(self, event: QShowEvent) -> None:
        if not event.spontaneous():
            self._take_keys()

    def open_images(self, source: Source) -> None:
        """Add every image of the source as a photo."""
        self._model.photos.open(source)

    def use_image(self, images: ImageSet) -> None:
        self._model.photos.add_image(images)

    def open_table(self, path: Path) -> None:
        self._model.tables.open(path)

    def paste_table(self, text: str) -> None:
        self._model.tables.paste(text)

    def zoom_by(self, factor: float) -> None:
        self._canvas.navigator.zoom(factor)

    def zoom_fit(self) -> None:
        self._canvas.show_all()

    def samples(self) -> dict[str, Callable[[], object]]:
        add, show = self._model.add, self.open_images
        return {
            "Co&ins (a photo to measure)": partial(show, Source((SAMPLES / "coins.png",))),
            "Ce&lls (a micrograph with a scale)": partial(show, Source((SAMPLES / "cells.tif",))),
            "&Noisy Outline (24 points)": lambda: add(tables.noisy_outline()),
            "&Tilted Cloud (its first component)": lambda: add(tables.tilted_cloud()),
        }

    def _delete_ellipses(self) -> None:
        self._model.delete_ellipses(self._table.selected_names or [self._model.current.name])

    def _plot_of_sizes(self) -> Figure | None:
        self._summary.refresh()
        return self._summary.plot.figure()

    def _take_keys(self) -> None:
        if self.isVisible():
            self.setFocus()

    def _on_model_changed(self) -> None:
        """With a photo the table is there from the start, so that it never moves the photo."""
        state = self._model.state
        rows, line = len(state.ellipses), self._table.verticalHeader().defaultSectionSize()
        is_large = bool(state.photos) or rows > 5
        self._results.setVisible(is_large or rows > 1)
        self._summary.setVisible(is_large)
        self._results.setMaximumHeight(self.maximumHeight() if is_large else (rows + 2) * line)


class _EllipseToolbar(QWidget):
    """The buttons that always apply come first, so that none of them ever moves."""

    def __init__(self, model: EllipsesModel, actions: Actions) -> None:
        super().__init__()
        self._model, self._contrast = model, ContrastButton()
        for name, text in _SHORT_TEXTS.items():
            actions[name].setIconText(text)

        def buttons(names: str, *, with_text: bool = True) -> list[QWidget]:
            return [tool_button(actions[name], with_text=with_text) for name in names.split()]

        (self._follow,) = buttons("Follow")
        self._for_photo = [*buttons("Snap FindAll"), rule(), self._contrast, *buttons("SetScale")]
        self._for_points = buttons("ClearPoints Generate")
        steady = [*buttons("Open Save", with_text=False), rule()]
        steady += [*buttons("ZoomFit", with_text=False), rule(), *buttons("Find Draw Pan")]
        steady += [rule(), *buttons("NewEllipse")]
        self._contrast.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonIconOnly)
        self._scale = label(faint=True)
        self._scale.setObjectName("scaleLabel")
        self._scale.setIndent(GAP)
        self._scale.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        passing = *self._for_photo, *self._for_points, self._scale, self._follow
        layout = row(*steady, *passing, margin=3, gap=2)
        layout.setStretchFactor(self._scale, 1)
        self.setLayout(layout)
        self._contrast.chosen.connect(model.photos.set_contrast)
        model.changed.connect(self._update)
        model.photos.changed.connect(self._update)
        self._update()

    def _update(self) -> None:
        photo, picture = self._model.photos.shown, self._model.photos.picture
        for each in (*self._for_photo, *self._for_points):
            each.setVisible((each in self._for_photo) == (photo is not None))
        self._follow.setVisible(photo is not None and len(self._model.state.photos) > 1)
        if not self._model.photos.is_loading:
            self._scale.setText(text := scale_text(photo) if photo else "")
            described(self._scale, "", text)
            if photo and picture:
                contrast, images = photo.contrast or picture.contrast, picture.images
                self._contrast.show_contrast(contrast, images.pixels, no_data=images.no_data)
            else:
                self._contrast.show_contrast(Contrast(), None)


class _AdviceLine(QLabel):
    """Says what to do next, or what a search has just found. It never covers the photo."""

    def __init__(self, model: EllipsesModel, gestures: Gestures) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self._model, self._gestures = model, gestures
        self.setObjectName("ellipseAdvice")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setContentsMargins(GAP + 2, 2, GAP, 5)
        model.finder.reported.connect(self._say)
        for signal in (model.changed, model.photos.changed, gestures.changed):
            signal.connect(self._say)
        self._say()

    def _say(self, report: str = "") -> None:
        roles = QPalette.ColorRole
        self.setForegroundRole(roles.WindowText if report else roles.PlaceholderText)
        self.setText(report or self._advice())

    def _advice(self) -> str:
        model, ruler, tool = self._model, self._gestures.ruler, self._gestures.tool
        current, comparison = model.current, model.fitted.comparison
        lacking = comparison.results[0].lacking if comparison else 0
        if ruler is not None:
            return (
                "Type the size of a pixel, or click one end of a known length.",
                "Click the other end. Shift keeps the line straight.",
                "Type how long the line really is.",
            )[len(ruler)]
        if tool == PAN:
            how = "Choose Draw to edit these points." if current.imported else ""
            return f"Drag to move the view, and click to select. {how}"
        if tool == FIND and not current.count:
            return "Click inside an object to measure it."
        if tool == FIND:
            return "Click the next object, or Find All Like This. Delete removes a wrong ellipse."
        if not current.count:
            return "Click points around an outline, or hold the button and draw along it."
        if lacking:
            return f"Click {count(lacking, 'more point')}."
        if model.photo:
            return "Go all the way round, then start on the next. Snap moves points to the edge."
        return "Drag a point to move it, or right-click to remove it. N starts the next ellipse."
