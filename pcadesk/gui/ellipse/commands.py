"""The commands of the Ellipse tab: what each does, and when it applies."""

from collections.abc import Callable
from functools import partial
from pathlib import Path, PurePath

from PySide6.QtCore import QObject
from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QApplication

from pcadesk.files.points import PointTable
from pcadesk.gui import dialogs
from pcadesk.gui.actions import Actions, ActionSpec, Key
from pcadesk.gui.ellipse.canvas import Canvas
from pcadesk.gui.ellipse.gestures import TOOLS
from pcadesk.gui.ellipse.tables import ColumnChooser
from pcadesk.model.ellipse import EllipsesModel
from pcadesk.model.ellipse.tables import generator_start

_CSV, _ZIP = {"CSV": [".csv"]}, {"ImageJ ROI set": [".zip"]}
# fmt: off
ACTIONS = (
    ActionSpec("Measurements", "export", "&Export", submenu=True),
    ActionSpec("ExportResults", "Measurements", "&Results…", "Save the table of ellipses",
               "Ctrl+E"),
    ActionSpec("ExportSummary", "Measurements", "&Summary…",
               "Save n, mean, SD and median of each measure, for the ellipses in the plot"),
    ActionSpec("ExportOutlines", "Measurements", "&Outlines for ImageJ…",
               "Save the ellipses on this photo or stack as an ROI set"),
    ActionSpec("CopyResults", "clipboard", "&Copy Results", "Copy the table of ellipses", Key.Copy),
    ActionSpec("NewEllipse", "edit", "&New Ellipse", "Start the next ellipse", "N", "circle-plus"),
    ActionSpec("ThisEllipse", "edit", "This &Ellipse", submenu=True),
    ActionSpec("RenameEllipse", "ThisEllipse", "&Rename", "Name the current ellipse", "F2"),
    ActionSpec("Snap", "ThisEllipse", "&Snap to the Edge",
               "Move rough points to the edge that is near them", "S", "magnet"),
    ActionSpec("OnPhoto", "ThisEllipse", "Points Are &Pixels of the Photo",
               "Draw the current ellipse on the photo, and use its scale", checkable=True),
    ActionSpec("ClearPoints", "ThisEllipse", "&Clear Points", "Remove the current ellipse's points",
               icon="eraser"),
    ActionSpec("DeleteEllipse", "ThisEllipse", "&Delete", "Remove the current ellipse"),
    ActionSpec("FindAll", "edit more", "Find &All Like This",
               "Measure every object on the photo that is like this one", "A", "scan-search"),
    ActionSpec("SetScale", "edit more", "Set &Scale",
               "Type the size of a pixel, or click both ends of a known length", "Ctrl+L", "ruler",
               checkable=True),
    ActionSpec("Photos", "edit more", "Ph&otos", submenu=True),
    ActionSpec("NextPhoto", "Photos", "&Next", "Go to the next photo", "."),
    ActionSpec("PreviousPhoto", "Photos", "&Previous", "Go to the photo before", ","),
    ActionSpec("FindEverywhere", "Photos", "Find All Like This on &Every Photo",
               "Measure every object that is like this one, on all photos", "Shift+A"),
    ActionSpec("Follow", "Photos", "&Follow This Through the Photos",
               "Measure this object in every frame, and plot its size", "T", "route"),
    ActionSpec("DeleteDoubtful", "Photos", "Delete the &Dashed Ellipses",
               "Remove all on this photo that are doubtful or cut by the border", "Shift+D"),
    ActionSpec("RemovePhoto", "Photos", "&Remove This Photo", "Remove it with its ellipses"),
    ActionSpec("Labels", "show", "&Labels", "Number the ellipses, here and in figures", "L",
               checkable=True),
    ActionSpec("Points", "show", "Poin&ts", "Draw the points, here and in figures", "P",
               checkable=True),
    ActionSpec("Residuals", "show", "&Residuals", "Draw a whisker from each point to its fit", "R",
               checkable=True),
    ActionSpec("Projections", "show", "&Projections", "Drop each point onto the first component",
               "J", checkable=True),
    ActionSpec("Magnifier", "show", "&Magnifier", "Enlarge the photo while you place points", "M",
               checkable=True),
    ActionSpec("Find", "", "Find", "Click inside an object to measure it. Drag to pan", "F",
               "wand-sparkles", checkable=True),
    ActionSpec("Draw", "", "Draw", "Click or drag to place points along an outline", "D", "pencil",
               checkable=True),
    ActionSpec("Pan", "", "Pan", "Drag to move the view. So does the right button, at any time",
               "H", "hand", checkable=True),
    ActionSpec("Generate", "", "Generate", "Make points from a known ellipse, to try the fits",
               icon="dices"),
)
# fmt: on


class EllipseCommands(QObject):
    def __init__(self, model: EllipsesModel, canvas: Canvas, actions: Actions) -> None:
        super().__init__(canvas)
        self._model, self._canvas, self._actions = model, canvas, actions
        gestures, tables, finder = canvas.gestures, model.tables, model.finder
        handlers: dict[str, Callable[[], object]] = {
            "ExportResults": partial(self._export, "Results", _CSV, tables.export_results),
            "ExportSummary": partial(self._export, "Summary", _CSV, tables.export_summary),
            "ExportOutlines": partial(self._export, "Outlines", _ZIP, tables.export_outlines),
            "CopyPoints": tables.copy_points,
            "CopyResults": tables.copy_results,
            "NewEllipse": model.new_ellipse,
            "ClearPoints": model.clear,
            "DeleteDoubtful": model.delete_doubtful,
            "Generate": lambda: model.add(generator_start()),
            "Snap": finder.snap,
            "FindAll": finder.find_all,
            "FindEverywhere": partial(finder.find_all, on_every_photo=True),
            "Follow": finder.follow,
            "NextPhoto": partial(model.photos.step, 1),
            "PreviousPhoto": partial(model.photos.step, -1),
            "RemovePhoto": model.photos.remove,
            **{tool: partial(gestures.set_tool, tool) for tool in TOOLS},
        }
        for name, handler in handlers.items():
            actions.bind(name, handler)
        tools = QActionGroup(self)
        for name in TOOLS:
            tools.addAction(actions[name])
        for name in (*TOOLS, "NewEllipse"):
            actions.bind(name, canvas.setFocus)
        for name in ("Labels", "Points", "Residuals", "Magnifier"):
            actions[name].toggled.connect(partial(canvas.show_layer, name))
            actions[name].setChecked(name != "Residuals")
        actions["SetScale"].triggered.connect(gestures.use_ruler)
        actions["OnPhoto"].triggered.connect(model.place_on_photo)
        actions["Projections"].triggered.connect(model.project)
        tables.copied.connect(lambda text: QApplication.clipboard().setText(text))
        model.photos.lost.connect(self._on_photo_lost)
        tables.columns_wanted.connect(self._on_columns_wanted)
        for signal in (gestures.changed, model.changed, model.photos.changed):
            signal.connect(self._update_actions)
        self._update_actions()

    def _export(self, what: str, types: dialogs.FileTypes, write: Callable[[Path], None]) -> None:
        photo, is_of_one = self._model.photo, len(self._model.state.photos) == 1 or types is _ZIP
        name = photo and (photo.source.name if photo.source else photo.name)
        stem = f"{PurePath(name).stem}-" if name and is_of_one else ""
        title = f"Export the {what}"
        if path := dialogs.ask_to_save(self._canvas, title, stem + what.lower(), types):
            write(path)

    def _on_photo_lost(self, sentence: str, path: Path) -> None:
        def locate() -> None:
            if found := dialogs.ask_to_locate(self._canvas, [path], path):
                self._model.photos.relocate(path, found[0])
            else:
                self._on_photo_lost(sentence, path)

        self._model.notices.post(sentence, {"Locate…": locate})

    def _on_columns_wanted(self, table: PointTable, take: Callable[[object], None]) -> None:
        chooser = ColumnChooser(table, self._canvas.window())
        chooser.chosen.connect(lambda columns: take(columns))
        chooser.open()

    def _update_actions(self) -> None:
        model, actions, gestures = self._model, self._actions, self._canvas.gestures
        state, current = model.state, model.current
        has_picture = model.photos.picture is not None or model.photos.is_loading
        is_example = has_picture and current.count >= 5
        any_points = any(each.coordinates for each in state.ellipses)
        any_here = any(each.count for each in state.ellipses if each.frame == current.frame)
        can_be_placed = current.count and current.unit in ("", "px") and model.photos.last_shown
        for names, possible in {
            "ClearPoints NewEllipse": current.count > 0,
            "DeleteEllipse": current.name in state.named,
            "CopyResults ExportResults ExportSummary ExportSizes": any_points,
            "ExportOutlines DeleteDoubtful": any_here and model.photo is not None,
            "ExportCanvas": has_picture or any_here,
            "Find SetScale Magnifier": has_picture,
            "Draw": has_picture or not model.photo,
            "Snap FindAll": is_example,
            "FindEverywhere": is_example and len(state.photos) > 1,
            "Follow": is_example and len(state.sequence_of(current.frame)) > 1,
            "NextPhoto PreviousPhoto": len(state.photos) > bool(model.photo),
            "RemovePhoto": model.photo is not None,
            "OnPhoto": bool(can_be_placed),
        }.items():
            for name in names.split():
                actions[name].setEnabled(possible)
        actions[gestures.tool].setChecked(True)
        actions["SetScale"].setChecked(gestures.ruler is not None)
        actions["OnPhoto"].setChecked(model.photo is not None)
        actions["Projections"].setChecked(current.projected)
