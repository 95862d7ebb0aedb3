"""The menu commands of the Images tab: what each does, and when it applies."""

from collections.abc import Callable
from itertools import count
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication, QWidget

from pcadesk.gui import dialogs
from pcadesk.gui.actions import Actions, ActionSpec, Key
from pcadesk.model.images.model import ImagesModel
from pcadesk.model.samples import FACES, NEW_FACE

_PNG, _TIFF = {"PNG": [".png"]}, {"TIFF": [".tif", ".tiff"]}
_JPEG, _CSV = {"JPEG": [".jpg", ".jpeg"]}, {"CSV": [".csv"]}
# fmt: off
ACTIONS = (
    ActionSpec("Project", "open", "&Project an Image…",
               "See how well the set's eigenimages rebuild an image from outside it"),
    ActionSpec("Compress", "export", "Save &Compressed…",
               "Write a small .pcaz file", "Ctrl+Shift+E"),
    ActionSpec("Export", "export", "&Export", submenu=True),
    ActionSpec("ExportRebuilt", "Export", "&Rebuilt Image…",
               "Save the image as k components rebuild it", "Ctrl+E"),
    ActionSpec("ExportStack", "Export", "Rebuilt Set as a TIFF S&tack…",
               "Save every rebuilt image in one file, at the source's depth"),
    ActionSpec("ExportFolder", "Export", "Rebuilt Set to a &Folder…",
               "Save every rebuilt image under its own name"),
    ActionSpec("ExportEigenimages", "Export", "&Eigenimages as Float TIFF…",
               "Save the first k eigenimages, one page each"),
    ActionSpec("ExportView", "Export", "&View as PNG…",
               "Save the comparison as it is on the screen"),
    ActionSpec("ExportSheet", "Export", "&Contact Sheet…",
               "Save the mean and the first k eigenimages as one picture"),
    ActionSpec("ExportScores", "Export", "&Scores as CSV…", "Save each sample's first k scores"),
    ActionSpec("ExportSpectrum", "Export", "S&pectrum as CSV…", "Save each component's share"),
    ActionSpec("ExportSpectrumPlot", "Export", "Spectrum P&lot…", "Save the plot as a PNG"),
    ActionSpec("ExportScorePlot", "Export", "Score Pl&ot…",
               "Save the plot of scores in view as a PNG"),
    ActionSpec("CopyImage", "clipboard", "&Copy Rebuilt Image",
               "Copy the image as k components rebuild it", Key.Copy),
    ActionSpec("CopyPython", "clipboard", "Copy as P&ython",
               "Copy a few lines of numpy that give the same numbers"),
    ActionSpec("Crop", "edit", "Cr&op",
               "Drag a rectangle, and decompose only that", "Ctrl+K", checkable=True),
    ActionSpec("Uncrop", "edit", "Use the &Whole Image", "Take the crop away"),
    ActionSpec("Exclude", "edit", "E&xclude This Image",
               "Leave the chosen image out, or take it back in", "Ctrl+Delete"),
    ActionSpec("ExcludeOdd", "edit", "Exclude O&dd Images",
               "Leave the flagged images out, and fit again"),
    ActionSpec("IncludeAll", "edit", "&Include All Images", "Take the excluded images back in"),
    ActionSpec("Measure", "edit", "&Measure on This Image",
               "Put this image behind the Ellipse tab's canvas"),
    ActionSpec("ZoomActual", "zoom", "100%", "One image pixel to one of the screen", "Ctrl+9"),
    ActionSpec("Wipe", "compare", "&Wipe",
               "Original and rebuilt, with a divider to drag", "W", checkable=True),
    ActionSpec("SideBySide", "compare", "&Side by Side",
               "Original beside rebuilt", "S", checkable=True),
    ActionSpec("Difference", "compare", "&Difference",
               "What the first k components leave out", "D", checkable=True),
    ActionSpec("Scores", "show", "Sco&res",
               "Plot every image by two of its scores", "Ctrl+R", checkable=True),
    ActionSpec("Sum", "show", "Su&m",
               "See the image as the mean plus eigenimages, and change the mix",
               "Ctrl+M", checkable=True),
    ActionSpec("Play", "show", "&Play", "Run through the images", "P", checkable=True),
)
# fmt: on


class Commands(QObject):
    def __init__(self, model: ImagesModel, actions: Actions, tab: QWidget) -> None:
        super().__init__(tab)
        self._model, self._actions, self._tab = model, actions, tab
        pca, exports = model.pca, model.exports
        handlers: dict[str, Callable[[], object]] = {
            "ExportRebuilt": self._export_shown,
            "ExportStack": lambda: self._export(exports.rebuilt_set, f"k{pca.k}", _TIFF),
            "ExportFolder": lambda: self._ask_and_write(self._new_folder, exports.rebuilt_set),
            "ExportEigenimages": lambda: self._export(exports.eigenimages, "eigenimages", _TIFF),
            "ExportSheet": lambda: self._export(exports.contact_sheet, "gallery", _PNG),
            "ExportScores": lambda: self._export(exports.scores, "scores", _CSV),
            "ExportSpectrum": lambda: self._export(exports.spectrum, "spectrum", _CSV),
            "Compress": self._compress,
            "CopyImage": lambda: exports.shown_for_clipboard(self._copy_image),
            "CopyPython": self._copy_python,
            "Project": self._project,
            "Uncrop": lambda: pca.crop(None),
            "Exclude": lambda: pca.set_excluded(pca.excluded ^ {model.view.position}),
            "ExcludeOdd": lambda: pca.set_excluded(pca.excluded | set(model.diagnostics.outliers)),
            "IncludeAll": lambda: pca.set_excluded(()),
        }
        for name, handler in handlers.items():
            actions.bind(name, handler)
        model.view.changed.connect(self._enable)
        model.source.changed.connect(self._enable)
        model.diagnostics.outliers_changed.connect(self._enable)
        self._enable()

    def _enable(self) -> None:
        pca, view, ready = self._model.pca, self._model.view, self._model.exports.ready
        results = "ExportRebuilt ExportSheet ExportScores ExportSpectrum ExportSpectrumPlot"
        for names, applies in {
            f"{results} ExportView CopyImage CopyPython Compress": ready,
            "ExportEigenimages": ready and pca.k > 0,
            "ExportStack ExportFolder Project": ready and pca.is_set,
            "Crop Measure": pca.images is not None,
            "Uncrop": pca.recipe.crop is not None,
            "Exclude": pca.is_set and not view.shows_projected_image,
            "ExcludeOdd": bool(self._model.diagnostics.outliers),
            "IncludeAll": bool(pca.excluded),
        }.items():
            for name in names.split():
                self._actions[name].setEnabled(applies)
        excluded = view.position in pca.excluded
        self._actions["Exclude"].setText(
            "Include This I&mage" if excluded else "E&xclude This Image"
        )

    def _stem(self) -> str:
        source = self._model.source.source
        return source.stem if source else ""

    def _export(self, write: Callable[[Path], None], what: str, types: dialogs.FileTypes) -> None:
        stem = f"{self._stem()}-{what}"
        self._ask_and_write(lambda: dialogs.ask_to_save(self._tab, "Export", stem, types), write)

    def _ask_and_write(self, ask: Callable[[], Path | None], write: Callable[[Path], None]) -> None:
        """Results keep arriving while a dialog is open, but only what was shown may be written."""
        self._actions["Play"].setChecked(False)
        pca = self._model.pca
        images, recipe, k = pca.images, pca.recipe, pca.k
        if (path := ask()) is None:
            return
        if self._model.exports.ready and (images, recipe, k) == (pca.images, pca.recipe, pca.k):
            write(path)
        else:
            self._model.notices.post(f"{path.name} was not written: the picture changed meanwhile.")

    def _export_shown(self) -> None:
        pca, images = self._model.pca, self._model.pca.images
        fits_png = images and images.pixels.dtype in ("uint8", "uint16") and not images.pixel_size
        types = (_PNG | _TIFF if fits_png else _TIFF | _PNG) | _JPEG
        which = f"{self._model.view.position + 1}-" if pca.is_set else ""
        self._export(self._model.exports.shown_image, f"{which}k{pca.k}", types)

    def _new_folder(self) -> Path | None:
        """Return one that does not exist, so that no file is replaced without having been named."""
        parent = dialogs.ask_for_folder(self._tab, "Choose Where to Put the New Folder")
        name = f"{self._stem()}-k{self._model.pca.k}"
        names = (f"{name}-{number}" if number > 1 else name for number in count(1))
        return parent and next(path for each in names if not (path := parent / each).exists())

    def _compress(self) -> None:
        from pcadesk.gui.images.compress import CompressDialog

        CompressDialog(self._model, self._stem(), self._tab).open()

    def _copy_image(self, image: QImage) -> None:
        QApplication.clipboard().setImage(image)
        self._model.notices.mentioned.emit("Copied the rebuilt image.")

    def _copy_python(self) -> None:
        QApplication.clipboard().setText(self._model.exports.python())
        self._model.notices.mentioned.emit("Copied the Python for this decomposition.")

    def _project(self) -> None:
        source = self._model.source.source
        start = NEW_FACE if source and source.paths == (FACES,) else None
        if paths := dialogs.ask_to_open(self._tab, "Project an Image", dialogs.IMAGE_FILES, start):
            self._model.view.project(paths[0])
