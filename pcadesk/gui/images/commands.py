"""The commands of the Images tab: what each does, and when it applies."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np
from PySide6.QtCore import QObject
from PySide6.QtGui import QActionGroup, QImage
from PySide6.QtWidgets import QApplication, QWidget

from pcadesk.core.progress import Progress
from pcadesk.core.rasters import Patch, Pixels, whole
from pcadesk.document.image_set import subset
from pcadesk.files.images import write_images
from pcadesk.gui import dialogs
from pcadesk.gui.actions import IMAGES, Actions, ActionSpec, Key
from pcadesk.gui.figures import FigureSpec, add_figure_actions, disable_because
from pcadesk.gui.images.captions import component_noun, scene_of
from pcadesk.gui.images.figures import comparison_figure, gallery_figure, ladder_figure
from pcadesk.gui.images.scene import render_layer
from pcadesk.model.images.model import ImagesModel
from pcadesk.model.images.view import CompareMode
from pcadesk.model.samples import FACES, NEW_FACE
from pcadesk.model.worker import Policy

_PNG, _JPEG, _TIFF, _CSV = [".png"], [".jpg", ".jpeg"], [".tif", ".tiff"], {"CSV": [".csv"]}
_NO_RESULT = "There is no result yet."
# fmt: off
ACTIONS = (
    ActionSpec("Project", "open", "&Project an Image…",
               "See how well the set's patterns rebuild an image or a stack from outside it"),
    ActionSpec("Compress", "export", "Save &Compressed…", "Write a small .pcaz file",
               "Ctrl+Shift+E"),
    ActionSpec("Export", "export", "&Export", submenu=True),
    ActionSpec("ExportRebuilt", "Export", "&Result…",
               "Save what is in view: the rebuilt or denoised images, or the false colour",
               "Ctrl+E"),
    ActionSpec("CopyImage", "clipboard", "&Copy Image", "Copy the result in view", Key.Copy),
    ActionSpec("CopyPython", "clipboard", "Copy as P&ython",
               "Copy a few lines of numpy that give the same numbers"),
    ActionSpec("Crop", "edit", "Cr&op", "Drag a rectangle, and work on only that", "Ctrl+K",
               "crop", checkable=True),
    ActionSpec("Denoise", "edit", "&Denoise", "Measure the noise, and take it away", "Ctrl+D",
               "sparkles", checkable=True),
    ActionSpec("Exclude", "edit", "E&xclude", "Leave the one in view out, or take it back in",
               "Ctrl+Delete"),
    ActionSpec("Measure", "edit", "&Measure on This Image",
               "Put this image behind the Ellipse tab's canvas"),
    ActionSpec("ZoomActual", "zoom", "100%", "Show one image pixel on one of the screen", "Ctrl+9",
               "scan-search"),
    ActionSpec("Wipe", "compare", "&Wipe", "Compare with a divider to drag", "W",
               "square-split-horizontal", checkable=True),
    ActionSpec("SideBySide", "compare", "&Side by Side", "Show the original beside the result", "S",
               "columns-2", checkable=True),
    ActionSpec("Difference", "compare", "&Difference", "Show what the result leaves out", "D",
               "diff", checkable=True),
    ActionSpec("Scores", "show", "Sco&res", "Plot the samples by two of their weights (scores)",
               "Ctrl+R", "chart-scatter", checkable=True),
    ActionSpec("Sum", "show", "Su&m", "See the picture as the average plus patterns", "Ctrl+M",
               "sigma", checkable=True),
    ActionSpec("Play", "show", "&Play", "Run through the images", "P", "play", checkable=True),
    ActionSpec("Trace", "", "Trace", "Plot a pixel or a region through the images or the bands",
               "T", "activity", checkable=True),
    ActionSpec("FalseColour", "", "False Colour",
               "Show the first three maps as red, green and blue", "F", "palette", checkable=True),
    ActionSpec("SwitchOff", "", "Switch Off", "Leave this pattern out of the picture and exports",
               icon="eye-off", checkable=True),
    ActionSpec("Back", "", "Back", "Show the images again", icon="arrow-left"),
    ActionSpec("Uncrop", "", "Whole Image", "Take the crop away", icon="maximize"),
    ActionSpec("ExcludeOdd", "", "Exclude Outliers", "Leave the outliers out, and fit again"),
    ActionSpec("IncludeAll", "", "Include All", "Take the excluded images back in"),
)
_EXPORTS = (
    ActionSpec("ExportStack", "Export", "Result at the Source's &Depth…",
               "Save a TIFF that is rounded to the source's integers"),
    ActionSpec("ExportFolder", "Export", "Result to a &Folder…",
               "Save every rebuilt image under its own name"),
    ActionSpec("ExportEigenimages", "Export", "&Patterns…",
               "Save the first k components as a float TIFF, one page each"),
    ActionSpec("ExportLoadings", "Export", "Their Spectra (&Loadings)…",
               "Save each component's spectrum as CSV"),
    ActionSpec("ExportScores", "Export", "&Weights (Scores)…",
               "Save each sample's first k scores as CSV"),
    ActionSpec("ExportSpectrum", "Export", "&Shares of the Variance…",
               "Save each component's share as CSV"),
    ActionSpec("ExportMask", "Export", "Selection as a &Mask…",
               "Save the selected pixels as white on black"),
    ActionSpec("ExportTraces", "Export", "Selection's &Average…",
               "Save the mean spectrum or trace of the selected pixels as CSV"),
)
"""These are listed only where they apply."""
# fmt: on


class Commands(QObject):
    def __init__(self, model: ImagesModel, actions: Actions, tab: QWidget) -> None:
        super().__init__(tab)
        self._model, self._actions, self._tab = model, actions, tab
        self._copying = model.worker.queue(Policy.REPLACE)
        actions.add(ACTIONS, IMAGES)
        actions.add(_EXPORTS)
        figures = [
            FigureSpec("View", "&Comparison", partial(comparison_figure, model)),
            FigureSpec("Ladder", "&Ladder of Several k", partial(ladder_figure, model)),
            FigureSpec("Gallery", "&Patterns", partial(gallery_figure, model)),
        ]
        add_figure_actions(figures, actions, IMAGES, model, tab)
        pca, view, exports = model.pca, model.view, model.exports
        tiff, at_depth = {"TIFF": _TIFF}, partial(exports.rebuilt_set, source_depth=True)
        handlers: dict[str, Callable[[], object]] = {
            "ExportRebuilt": self._export_result,
            "ExportStack": lambda: self._export(at_depth, f"k{pca.k}", tiff),
            "ExportFolder": lambda: self._ask_and_write(self._new_folder, at_depth),
            "ExportEigenimages": lambda: self._export(exports.eigenimages, "eigenimages", tiff),
            "ExportLoadings": lambda: self._export(exports.loadings, "loadings", _CSV),
            "ExportScores": lambda: self._export(exports.scores, "scores", _CSV),
            "ExportSpectrum": lambda: self._export(exports.spectrum, "variance", _CSV),
            "ExportMask": lambda: self._export(exports.mask, "mask", tiff | {"PNG": _PNG}),
            "ExportTraces": lambda: self._export(exports.traces, "selection", _CSV),
            "Compress": self._compress,
            "CopyImage": self._copy_image,
            "CopyPython": self._copy_python,
            "Project": self._project,
            "Denoise": lambda: model.denoising.set_strength(
                None if model.denoising.strength else 1
            ),
            "FalseColour": lambda: view.show_false_colour(not view.shows_false_colour),
            "SwitchOff": lambda: view.switch_entry(view.entry or 1),
            "Back": lambda: view.project(None) if view.entry is None else view.show_picture(),
            "Uncrop": lambda: pca.crop(None),
            "Exclude": view.switch_page,
            "ExcludeOdd": lambda: pca.set_excluded(pca.excluded | set(model.diagnostics.outliers)),
            "IncludeAll": lambda: pca.set_excluded(()),
        }
        comparisons = QActionGroup(self)
        for comparison in CompareMode:
            handlers[comparison.value] = partial(view.compare_by, comparison)
            comparisons.addAction(actions[comparison.value])
        for name, handler in handlers.items():
            actions.bind(name, handler)
        actions["Back"].setShortcut("Esc")
        for menu in actions.menus.values():
            menu.setToolTipsVisible(True)  # Qt shows no status tip for a greyed command.
        for signal in (
            view.changed,
            model.source.changed,
            model.denoising.changed,
            model.selection.changed,
            model.diagnostics.outliers_changed,
        ):
            signal.connect(self._on_changed)
        self._on_changed()

    @property
    def _has_result(self) -> bool:
        model = self._model
        if model.source.opening:
            return False
        if model.denoising.strength is not None:
            return model.denoising.finished is not None
        return model.view.shows_stored or model.exports.ready

    def _on_changed(self) -> None:
        model, actions = self._model, self._actions
        pca, view, denoises = model.pca, model.view, model.denoising.strength is not None
        ready, mask = model.exports.ready, model.selection.mask
        per_pixel, is_stack = pca.per_pixel, view.page_count > 1
        is_integer = pca.images is not None and pca.images.pixels.dtype.kind != "f"
        listed = {
            "ExportStack": is_stack and is_integer,
            "ExportFolder": pca.is_set,
            "ExportLoadings": per_pixel,
            "ExportScores": not per_pixel,
            "ExportMask": per_pixel,
            "ExportTraces": is_stack,
        }
        for name, applies in listed.items():
            actions[name].setVisible(applies)
        no_result = "" if self._has_result else _NO_RESULT
        no_pca = "Switch Denoise off first." if denoises else "" if ready else _NO_RESULT
        no_mask = "Select pixels first: drag a region while Trace is on." * (mask is None)
        projects = "Press Back first." if view.projected else ""
        for names, reason in {
            "ExportRebuilt ExportView CopyImage": no_result,
            "ExportStack ExportFolder ExportScores ExportSpectrum CopyPython Compress": no_pca,
            "ExportLadder ExportGallery": no_pca,
            "ExportEigenimages ExportLoadings": no_pca or "Raise k above 0 first." * (pca.k == 0),
            "ExportMask": no_mask,
            "ExportTraces": no_result or projects or no_mask,
            "Project": no_pca if view.can_project else "It needs a set, laid out as whole images.",
            "Exclude": projects or "It needs a set or a cube." * (not is_stack),
        }.items():
            for name in names.split():
                disable_because(actions[name], reason)
        for names, applies in {
            "Crop Measure Denoise": pca.images is not None,
            "Wipe SideBySide Difference": view.entry is None and not view.shows_stored,
            "FalseColour": per_pixel and not denoises,
            "SwitchOff": bool(view.entry),
            "Back": view.entry is not None or view.projected is not None,
            "Uncrop": pca.recipe.crop is not None,
            "ExcludeOdd": bool(model.diagnostics.outliers),
            "IncludeAll": bool(pca.excluded),
        }.items():
            for name in names.split():
                actions[name].setEnabled(applies)
        actions[view.comparison.value].setChecked(True)
        actions["Denoise"].setChecked(denoises)
        actions["FalseColour"].setChecked(view.shows_false_colour)
        actions["SwitchOff"].setChecked((view.entry or 0) - 1 in pca.switched_off)
        verb = "Inc&lude" if view.page in view.excluded_pages else "E&xclude"
        actions["Exclude"].setText(f"{verb} This {'Band' if view.pages_are_bands else 'Image'}")
        actions["ExportEigenimages"].setText(f"&Patterns ({component_noun(model).capitalize()}s)…")

    def _stem(self) -> str:
        view, state = self._model.view, self._model.pca.state
        source = state.projected if view.projected else state.source
        return source.stem if source else ""

    def _export(self, write: Callable[[Path], None], what: str, types: dialogs.FileTypes) -> None:
        stem = f"{self._stem()}-{what}"
        self._ask_and_write(lambda: dialogs.ask_to_save(self._tab, "Export", stem, types), write)

    def _ask_and_write(self, ask: Callable[[], Path | None], write: Callable[[Path], None]) -> None:
        """Results keep arriving while a dialog is open, but only what was shown may be written."""
        self._actions["Play"].setChecked(False)
        pca = self._model.pca
        shown = pca.images, pca.state
        if (path := ask()) is None:
            return
        if self._has_result and shown == (pca.images, pca.state):
            write(path)
        else:
            self._model.notices.post(f"{path.name} was not written: the picture changed meanwhile.")

    def _export_result(self) -> None:
        model = self._model
        view, images, exports = model.view, model.view.images, model.exports
        if images is None:
            return
        pictures = {"PNG": _PNG, "TIFF": _TIFF, "JPEG": _JPEG}
        if images.pixels.dtype.str[1:] not in ("u1", "u2") or images.pixel_size:
            pictures = {"TIFF": _TIFF} | pictures
        if view.shows_false_colour:
            self._export(exports.false_colour, "false-colour", pictures)
        elif model.denoising.strength is not None:
            others = {} if view.page_count > 1 else {"PNG": _PNG, "JPEG": _JPEG}
            self._export(model.denoising.export, "denoised", {"Float TIFF": _TIFF} | others)
        elif view.shows_stored:
            self._export(
                self._write_stored, "decoded", {"TIFF": _TIFF} if model.pca.is_set else pictures
            )
        elif view.page_count > 1:
            types = {"All of it, as a float TIFF": _TIFF}
            if not view.band_count:
                types |= {"The image in view, as PNG": _PNG, "The image in view, as JPEG": _JPEG}
            self._export(self._write_stack_or_image, f"k{model.pca.k}", types)
        else:
            self._export(exports.shown_image, f"k{model.pca.k}", pictures)

    def _write_stack_or_image(self, path: Path) -> None:
        exports = self._model.exports
        (exports.rebuilt_set if path.suffix.lower() in _TIFF else exports.shown_image)(path)

    def _write_stored(self, path: Path) -> None:
        if images := self._model.pca.images:
            kept = subset(images, self._model.pca.included.tolist())
            kept = replace(kept, history=(*kept.history, "Decoded from a .pcaz file."))
            self._model.writes.submit(
                path, lambda report: write_images(kept, path, progress=report)
            )

    def _new_folder(self) -> Path | None:
        """Return one that does not exist, so that no file is replaced without having been named."""
        parent = dialogs.ask_for_folder(self._tab, "Choose Where to Put the New Folder")
        name = f"{self._stem()}-k{self._model.pca.k}"
        names = (f"{name}-{number}" if number > 1 else name for number in count(1))
        return parent and next(path for each in names if not (path := parent / each).exists())

    def _compress(self) -> None:
        from pcadesk.gui.images.compress import CompressDialog

        CompressDialog(self._model, self._stem(), self._tab).open()

    def _copy_image(self) -> None:
        if (scene := scene_of(self._model)) is None:
            return

        def work(progress: Progress) -> QImage:
            picture, (height, width) = scene.pictures[-1], scene.size
            values = Pixels(whole(picture.raster, np.dtype(np.float32), progress))
            patch = Patch(1, 0, height, 0, width)
            return render_layer(scene, replace(picture, raster=values), patch).image

        self._copying.submit(work, self._on_image_drawn, "Copying the image")

    def _on_image_drawn(self, image: QImage) -> None:
        QApplication.clipboard().setImage(image)
        self._model.notices.mentioned.emit("Copied the image.")

    def _copy_python(self) -> None:
        QApplication.clipboard().setText(self._model.exports.python())
        self._model.notices.mentioned.emit("Copied the Python for this decomposition.")

    def _project(self) -> None:
        source = self._model.source.source
        start = NEW_FACE if source and source.paths == (FACES,) else None
        if paths := dialogs.ask_to_open(self._tab, "Project an Image", dialogs.IMAGE_FILES, start):
            self._model.view.project(paths[0])
