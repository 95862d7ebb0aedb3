"""Assembles the Images tab."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QSplitter, QWidget

from pcadesk.document.images import Crop
from pcadesk.files.atomic import write_bytes
from pcadesk.gui.actions import IMAGES, Actions
from pcadesk.gui.controls import column, row
from pcadesk.gui.dialogs import ask_to_save
from pcadesk.gui.figures import Figure, export_figure
from pcadesk.gui.images.commands import ACTIONS, Commands
from pcadesk.gui.images.gallery import Gallery
from pcadesk.gui.images.k_slider import KSlider
from pcadesk.gui.images.panel import ImagePanel
from pcadesk.gui.images.scrubber import Scrubber
from pcadesk.gui.images.side import SidePanel
from pcadesk.gui.images.strip import Strip
from pcadesk.gui.images.toolbar import Toolbar
from pcadesk.gui.images.tools import ToolPane
from pcadesk.gui.painting import png_bytes
from pcadesk.model.images.model import ImagesModel


class ImagesTab(QWidget):
    cloud_sent = Signal(str, object)

    def __init__(self, model: ImagesModel, actions: Actions) -> None:
        super().__init__()
        actions.add(ACTIONS, IMAGES)
        self._model, self._crop = model, actions["Crop"]
        self.zoom_by, self.zoom_fit = model.preview.zoom_by, model.preview.zoom_fit
        self._picture = picture = ImagePanel(model.preview)
        picture.setObjectName("imagePanel")
        tools, side = ToolPane(model, actions), SidePanel(model, actions)
        splitter = QSplitter()
        splitter.setObjectName("imagesSplitter")
        splitter.setChildrenCollapsible(False)
        splitter.addWidget(picture)
        splitter.addWidget(tools)
        splitter.setSizes([560, 440])
        middle = column(Toolbar(model, actions), splitter, Scrubber(model, actions), gap=0)
        middle.setStretchFactor(splitter, 1)
        top = row(Strip(model, actions), middle, side, gap=0)
        top.setStretchFactor(middle, 1)
        layout = column(top, KSlider(model), Gallery(model), gap=2)
        layout.setStretchFactor(top, 1)
        self.setLayout(layout)

        Commands(model, actions, self)
        actions.bind("ExportSpectrumPlot", lambda: self._export(side.spectrum.figure()))
        actions.bind("ExportView", self._export_view)
        self._crop.toggled.connect(model.view.show_picture)
        self._crop.toggled.connect(picture.set_cropping)
        picture.cropped.connect(self._take_crop)
        tools.cloud_sent.connect(self.cloud_sent)
        model.source.changed.connect(self._advise)
        self._advise()

    @property
    def subject(self) -> str:
        """The name of what is open, for the window's title."""
        source = self._model.document.workspace.images.source
        return source.name if source else ""

    def _take_crop(self, part: Crop | None) -> None:
        self._crop.setChecked(False)
        if part:
            self._model.pca.crop(part)

    def _export(self, figure: Figure | None) -> None:
        if figure:
            export_figure(figure, "spectrum", self._model, self)

    def _export_view(self) -> None:
        image = self._picture.grab().toImage()
        if path := ask_to_save(self, "Export the View", "comparison", {"PNG": [".png"]}):
            self._model.writes.submit(path, lambda _: write_bytes(path, png_bytes(image)))

    def _advise(self) -> None:
        advice = "Drop a photo, a stack or a folder of images here,\nor try the Samples menu."
        self._picture.set_advice("" if self._model.source.opening else advice)
