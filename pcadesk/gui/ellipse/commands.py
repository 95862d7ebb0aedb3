"""What the Ellipse tab's actions do, and when they can."""

from collections.abc import Callable
from functools import partial
from pathlib import PurePath

from PySide6.QtCore import QObject
from PySide6.QtGui import QFont
from PySide6.QtWidgets import QApplication

from pcadesk.core.progress import Progress
from pcadesk.core.wording import count
from pcadesk.document.image_set import ImageSet
from pcadesk.document.source import Source
from pcadesk.files.points import PointTable
from pcadesk.files.sources import read_source
from pcadesk.gui import dialogs
from pcadesk.gui.actions import Actions, ActionSpec, Key
from pcadesk.gui.ellipse.canvas import Canvas
from pcadesk.gui.ellipse.columns import ColumnChooser
from pcadesk.gui.ellipse.figure import write_figure
from pcadesk.model.ellipse.gestures import Gestures
from pcadesk.model.ellipse.samples import generator_start
from pcadesk.model.ellipse.tables import Tables

# fmt: off
ACTIONS = (
    ActionSpec("OpenPhoto", "open", "Open P&hoto…",
               "Put a photo behind the points, to measure on it"),
    ActionSpec("ExportResults", "export", "&Export Results…",
               "Save the table of ellipses", "Ctrl+E"),
    ActionSpec("ExportFigure", "export", "Export Fi&gure…", "Save the canvas as SVG or PNG"),
    ActionSpec("CopyResults", "clipboard", "&Copy Results",
               "Copy the table of ellipses", Key.Copy),
    ActionSpec("NewEllipse", "edit", "&New Ellipse", "Start the next ellipse", "N"),
    ActionSpec("RenameEllipse", "edit", "Rena&me Ellipse", "Name the current ellipse", "F2"),
    ActionSpec("ClearPoints", "edit", "C&lear Points", "Remove the current ellipse's points"),
    ActionSpec("DeleteEllipse", "edit", "&Delete Ellipse",
               "Remove the current ellipse and its points"),
    ActionSpec("Generate", "edit", "&Generate Points",
               "Make points from a known ellipse, to try the fits"),
    ActionSpec("SetScale", "edit more", "Set &Scale",
               "Click both ends of a known length on the photo", "Ctrl+L", checkable=True),
    ActionSpec("ForgetScale", "edit more", "&Forget the Scale Set by Hand",
               "Go back to the file's calibration, or to pixels"),
    ActionSpec("OnPhoto", "edit more", "Points Are P&ixels of the Photo",
               "Draw the current ellipse on the photo, and use its scale", checkable=True),
    ActionSpec("RemovePhoto", "edit more", "Remo&ve Photo",
               "Remove the photo, and keep its measurements"),
    ActionSpec("Residuals", "show", "&Residuals",
               "Draw a whisker from each point to its fit", "R", checkable=True),
    ActionSpec("Projections", "show", "&Projections",
               "Drop each point onto the first component", "J", checkable=True),
    ActionSpec("Magnifier", "show", "&Magnifier",
               "Enlarge the photo at the pointer", "M", checkable=True),
)
# fmt: on


class Commands(QObject):
    def __init__(
        self, canvas: Canvas, gestures: Gestures, tables: Tables, actions: Actions
    ) -> None:
        super().__init__(canvas)
        self._canvas, self._gestures, self._tables = canvas, gestures, tables
        self._actions, self._stage = actions, canvas.stage
        self._model, self._photos = model, photos = canvas.stage.model, canvas.stage.photos
        handlers: dict[str, Callable[[], object]] = {
            "OpenPhoto": self._ask_for_photo,
            "RemovePhoto": self._remove_photo,
            "NewEllipse": self._new_ellipse,
            "DeleteEllipse": model.delete_ellipse,
            "ClearPoints": model.clear,
            "Generate": lambda: model.add(generator_start()),
            "ForgetScale": partial(photos.set_ruler, None),
            "CopyPoints": tables.copy_points,
            "CopyResults": tables.copy_results,
            "ExportResults": self._export_results,
            "ExportFigure": self._export_figure,
        }
        for name, handler in handlers.items():
            actions.bind(name, handler)
        actions["ClearPoints"].setIconText("Clear")
        actions["Magnifier"].setChecked(True)
        actions["Magnifier"].toggled.connect(canvas.set_magnifying)
        actions["Residuals"].toggled.connect(canvas.stage.show_residuals)
        actions["SetScale"].triggered.connect(gestures.use_ruler)
        actions["OnPhoto"].triggered.connect(model.place_on_photo)
        actions["Projections"].triggered.connect(model.project)
        tables.copied.connect(self._copy)
        tables.columns_wanted.connect(self._ask_for_columns)
        gestures.ruler_changed.connect(self._show_state)
        model.changed.connect(self._show_state)
        self._show_state()

    def open_photo(
        self, read: Callable[[Progress], ImageSet], *, pasted: bool = False, name: str = "Ellipse 1"
    ) -> None:
        self._canvas.setFocus()
        agreed = partial(self._agree, "Replace")
        self._photos.open(read, agreed, pasted=pasted, first_name=name)

    def _ask_for_photo(self) -> None:
        if paths := dialogs.ask_to_open(self._canvas, "Open a Photo", dialogs.IMAGE_FILES):
            self._model.notices.outdated.emit()
            self.open_photo(partial(read_source, Source(tuple(paths[:1]))))

    def _remove_photo(self) -> None:
        if not self._photos.measured or self._agree("Remove"):
            self._photos.remove()

    def _agree(self, verb: str) -> bool:
        question = (
            f"{verb} the photo? Your measurements ({count(self._photos.measured, 'ellipse')}) "
            "stay in the table. The picture goes, and their scale can no longer be changed."
        )
        return bool(dialogs.ask(self._canvas, question, f"{verb} Photo"))

    def _new_ellipse(self) -> None:
        self._canvas.setFocus()
        self._model.new_ellipse()

    def _ask_for_columns(self, table: PointTable) -> None:
        chooser = ColumnChooser(table, self._canvas.window())
        chooser.chosen.connect(self._tables.take)
        chooser.open()

    def _copy(self, text: str) -> None:
        QApplication.clipboard().setText(text)

    def _stem(self) -> str:
        photo = self._model.measuring.photo
        return f"{PurePath(photo.name).stem}-ellipses" if photo else "ellipses"

    def _export_results(self) -> None:
        types = {"CSV": [".csv"]}
        if path := dialogs.ask_to_save(self._canvas, "Export the Results", self._stem(), types):
            self._tables.export_results(path)

    def _export_figure(self) -> None:
        types = {"SVG": [".svg"], "PNG": [".png"]}
        if path := dialogs.ask_to_save(self._canvas, "Export the Figure", self._stem(), types):
            font = QFont(self._canvas.fontInfo().family())
            font.setPixelSize(self._canvas.fontInfo().pixelSize())

            def export() -> None:
                scene = self._stage.scene
                self._model.writes.submit(path, lambda _: write_figure(path, scene, font))

            self._model.fitter.when_settled(export)

    def _show_state(self) -> None:
        model, actions = self._model, self._actions
        photo, ellipses = model.measuring.photo, model.measuring.ellipses
        has_points, any_points = model.current.count > 0, any(each.count for each in ellipses)
        for name, possible in {
            "ClearPoints": has_points,
            "DeleteEllipse": has_points or len(ellipses) > 1,
            "CopyResults": any_points,
            "ExportResults": any_points,
            "ExportFigure": any_points or model.on_photo,
            "SetScale": model.on_photo,
            "Magnifier": model.on_photo,
            "ForgetScale": bool(photo and photo.ruler),
            "OnPhoto": photo is not None and has_points and model.current.unit in ("", "px"),
            "RemovePhoto": photo is not None,
        }.items():
            actions[name].setEnabled(possible)
        actions["SetScale"].setChecked(self._gestures.ruler is not None)
        actions["OnPhoto"].setChecked(model.on_photo)
        actions["Projections"].setChecked(model.current.projected)
