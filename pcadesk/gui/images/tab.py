"""Assembles the Images tab, and connects its picture panel to the model."""

from dataclasses import replace

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QLayout, QSplitter, QWidget

from pcadesk.core.rasters import Pixels
from pcadesk.core.selection import Region
from pcadesk.document.images import Crop
from pcadesk.gui.actions import IMAGES, Actions
from pcadesk.gui.contrast import ContrastButton
from pcadesk.gui.controls import column, described, panel, row, rule, tool_button
from pcadesk.gui.figures import FigureSpec, add_figure_actions
from pcadesk.gui.images.captions import component_noun, scene_of
from pcadesk.gui.images.commands import Commands
from pcadesk.gui.images.panel import ImagePanel
from pcadesk.gui.images.side import SidePanel
from pcadesk.gui.images.sliders import KSlider, Scrubber, StrengthSlider, Title
from pcadesk.gui.images.thumbnails import Gallery, Strip
from pcadesk.gui.images.tools import ToolPane
from pcadesk.gui.theme import DARK, GAP, colours
from pcadesk.model.images.model import ImagesModel

_ROOMY = 1400
"""In a narrower tab, the strip makes way for a plot."""


class ImagesTab(QWidget):
    cloud_sent = Signal(str, object)

    def __init__(self, model: ImagesModel, actions: Actions) -> None:
        super().__init__()
        self._model, self._actions = model, actions
        self._selection: Pixels | None = None
        Commands(model, actions, self)
        self.panel = ImagePanel(model.worker)
        self.panel.setObjectName("imagePanel")
        self.zoom_by, self.zoom_fit = self.panel.zoom_by, self.panel.zoom_fit
        actions.bind("ZoomActual", self.panel.zoom_actual)
        side = SidePanel(model, actions)
        plots = [
            FigureSpec("SpectrumPlot", "&Scree Plot", side.spectrum.figure),
            FigureSpec("ScoresPlot", "Sc&ore Plot", lambda: self._tools.figure("Scores")),
            FigureSpec("TracePlot", "&Trace or Spectrum", lambda: self._tools.figure("Trace")),
        ]
        add_figure_actions(plots, actions, IMAGES, model, self)
        self._tools = ToolPane(model, actions)
        self._strip, self._gallery = Strip(model, actions), Gallery(model, actions)
        self._k_slider, self._strength = KSlider(model), StrengthSlider(model)
        self._gallery_title = described(
            Title("The patterns"),
            "The patterns",
            "The picture is the average plus some of each pattern. The first pattern is the way in "
            "which the samples differ most, the second the next most, and so on.",
        )

        splitter = QSplitter()
        splitter.setObjectName("imagesSplitter")
        splitter.setChildrenCollapsible(False)
        splitter.addWidget(self.panel)
        splitter.addWidget(self._tools)
        splitter.setSizes([600, 400])
        middle = column(splitter, Scrubber(model, actions), gap=0)
        middle.setStretch(0, 1)
        top = row(self._strip, middle, side, gap=0)
        top.setStretch(1, 1)
        gallery = row(self._gallery_title, self._gallery)
        gallery.setContentsMargins(GAP + 4, 0, 0, 0)
        self._patterns = panel(column(self._k_slider, gallery, gap=2))
        self.setLayout(layout := column(_Toolbar(model, actions), top, self._patterns, gap=0))
        layout.addWidget(self._strength)
        layout.setStretch(1, 1)

        self._tools.cloud_sent.connect(self.cloud_sent)
        self._tools.installEventFilter(self)
        self.panel.frame_changed.connect(self._enable_slider)
        self.panel.pointed.connect(self._on_pointed)
        self.panel.region_chosen.connect(self._on_region_chosen)
        actions["Crop"].toggled.connect(self._on_crop_toggled)
        model.view.images_changed.connect(self._on_images_changed)
        model.selection.changed.connect(self._on_selection_changed)
        for signal in (model.view.changed, model.denoising.changed, model.source.changed):
            signal.connect(self._on_changed)
        self._on_changed()

    @property
    def subject(self) -> str:
        """The name of what is open, for the window's title."""
        source = self._model.document.workspace.images.source
        return source.name if source else ""

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._gallery.set_picture_height(min(max(self.height() // 88 * 8, 40), 96))
        self._arrange()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange:
            self._on_changed()

    def eventFilter(self, watched: object, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.ShowToParent, QEvent.Type.HideToParent):
            self._arrange()
        return False

    def _on_changed(self) -> None:
        model = self._model
        scene = scene_of(model, colours() is DARK)
        if scene and self._selection and self._selection.size == scene.size:
            scene = replace(scene, selection=self._selection)
        self.panel.show_scene(scene)
        advice = "Drop a photo, a stack or a folder of images here,\nor try the Samples menu."
        self.panel.set_advice("" if model.source.opening else advice)
        self._gallery_title.set_term(f"{component_noun(model)}s")
        self._actions["ExportSpectrumPlot"].setEnabled(model.pca.analysis is not None)
        self._enable_slider()
        self._arrange()

    def _enable_slider(self) -> None:
        frame = self.panel.frame
        self._k_slider.enable(shows_result=frame is not None and frame.right is not None)

    def _arrange(self) -> None:
        model, denoises = self._model, self._model.denoising.strength is not None
        has_room = self._tools.isHidden() or self.width() >= _ROOMY
        self._strip.setVisible(model.view.page_count > 1 and has_room)
        self._patterns.setVisible(not denoises and bool(self.subject or model.source.opening))
        self._strength.setVisible(denoises)
        if self._actions["Crop"].isChecked():
            self.panel.ask_for_regions("Drag a rectangle, or press Enter to crop to the view")
        elif self._tools.follows_pixels:
            hint = "Point at a pixel, or drag a region"
            if model.selection.selection:
                hint = "Click to clear the selection"
            self.panel.ask_for_regions(hint, model.selection.region)
        else:
            self.panel.ask_for_regions("")

    def _on_images_changed(self) -> None:
        self._actions["Crop"].setChecked(False)
        self.panel.show_scene(None)

    def _on_selection_changed(self) -> None:
        selection = self._model.selection
        mask = None if selection.region else selection.mask  # A region gets an outline instead.
        if mask is None:
            self._selection = None
        elif self._selection is None or self._selection.array.base is not mask:
            self._selection = Pixels(mask[..., None])
        self._on_changed()

    def _on_crop_toggled(self, cropping: bool) -> None:
        if cropping:
            self.panel.setFocus()
        self._model.view.show_picture()

    def _on_pointed(self, pixel: tuple[int, int] | None) -> None:
        if pixel and self._tools.follows_pixels:
            self._model.selection.point_at(*pixel)

    def _on_region_chosen(self, box: Region | None) -> None:
        model, crop = self._model, self._actions["Crop"]
        if crop.isChecked():
            crop.setChecked(False)
            if box:
                model.pca.crop(Crop(box.left, box.top, box.right - box.left, box.bottom - box.top))
        else:
            model.selection.select(box)


class _Toolbar(QWidget):
    """The buttons up to Denoise are always there. The others appear where they apply."""

    def __init__(self, model: ImagesModel, actions: Actions) -> None:
        super().__init__()
        self._view, self._contrast = model.view, ContrastButton()
        files, zooms, comparisons, edits, passing = (
            [tool_button(actions[name], with_text=with_text) for name in names]
            for names, with_text in (
                (("Open", "Save"), False),
                (("ZoomFit", "ZoomActual"), False),
                (("Wipe", "SideBySide", "Difference"), True),
                (("Crop", "Denoise"), True),
                (("Uncrop", "Back", "SwitchOff", "FalseColour", "Trace", "Scores", "Sum"), True),
            )
        )
        for button in passing:
            button.setVisible(button.isEnabled())
            button.defaultAction().enabledChanged.connect(button.setVisible)
        self._shrinking = [*comparisons, self._contrast, edits[0]]
        steady = *files, rule(), *zooms, rule(), *comparisons, rule(), self._contrast, *edits
        self._row = row(*steady, None, *passing, margin=3, gap=2)
        self._row.setSizeConstraint(QLayout.SizeConstraint.SetNoConstraint)
        self.setLayout(self._row)
        self.setMinimumWidth(1)
        self._contrast.chosen.connect(self._view.set_contrast)
        self._view.changed.connect(self._on_view_changed)

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.LayoutRequest):
            self._fit()
        return super().event(event)

    def _fit(self) -> None:
        """Show some buttons without their words where there is no room for all."""
        styles, metrics = Qt.ToolButtonStyle, self.fontMetrics()
        needed = self._row.sizeHint().width()
        if self._contrast.toolButtonStyle() == styles.ToolButtonIconOnly:
            needed += sum(metrics.horizontalAdvance(each.text()) + 16 for each in self._shrinking)
        fits = needed <= self.width()
        for button in self._shrinking:
            button.setToolButtonStyle(
                styles.ToolButtonTextBesideIcon if fits else styles.ToolButtonIconOnly
            )

    def _on_view_changed(self) -> None:
        view = self._view
        pixels, no_data = (view.images.pixels, view.images.no_data) if view.images else (None, None)
        self._contrast.show_contrast(view.contrast, pixels, view.band, no_data)
