"""The column beside the picture: what is open, how it is decomposed, and what k keeps."""

from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QComboBox, QSizePolicy, QWidget

from pcadesk.core.layouts import LAYOUTS
from pcadesk.core.wording import count, pixel_size
from pcadesk.document.images import ImagesState
from pcadesk.files.images.matching import colour_of, depth_of
from pcadesk.files.images.stored import ImageSpec
from pcadesk.gui.actions import Actions
from pcadesk.gui.choice_box import ChoiceBox
from pcadesk.gui.controls import column, described, label, panel, row, tooltip
from pcadesk.gui.images.figures import Figures
from pcadesk.gui.images.outliers import OutlierRows
from pcadesk.gui.images.spectrum import Spectrum
from pcadesk.gui.theme import GAP
from pcadesk.model.images.model import ImagesModel


class SidePanel(QWidget):
    def __init__(self, model: ImagesModel, actions: Actions) -> None:
        super().__init__()
        self._source, self._pca = model.source, model.pca
        self._name, self._form, self._scale = label(bold=True), label(faint=True), label(faint=True)
        for line in (self._name, self._form, self._scale):
            line.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._layout = ChoiceBox(
            {name: LAYOUTS[name].title for name in LAYOUTS},
            "Layout",
            "What PCA compares within one image: its rows of pixels, whose loss is plain to see, "
            "or small tiles, which compress better.",
        )
        self._layout.setObjectName("layoutBox")
        self._axis = described(QComboBox(), "Axis", "Which axis of the file becomes the images")
        self._centre = described(
            QCheckBox("Centre"),
            "Centre",
            "Subtract the mean first. Without that, the first component is mostly the mean.",
        )
        self._centre.setObjectName("centreBox")
        self._layout_row = panel(row(label("Layout"), self._layout))
        self._axis_row = panel(row(label("Along"), self._axis))
        self.spectrum = Spectrum(model.pca)
        layout = column(
            column(self._name, self._form, self._scale, gap=0),
            self._axis_row,
            row(self._layout_row, self._centre, None, gap=2 * GAP),
            Figures(model),
            OutlierRows(model, actions),
            self.spectrum,
            None,
        )
        layout.setContentsMargins(GAP + 4, GAP, GAP + 4, 0)
        layout.setStretchFactor(self.spectrum, 100)
        self.setLayout(layout)
        self.setFixedWidth(max(280, 20 * self.fontMetrics().horizontalAdvance("00")))
        self._layout.chosen.connect(self._pca.set_layout)
        self._axis.textActivated.connect(self._choose_axis)
        self._centre.toggled.connect(self._pca.set_centred)
        self._pca.analysis_changed.connect(self._show_recipe)
        self._show_recipe()

    def _choose_axis(self, axis: str) -> None:
        if self._source.source and self._source.images and axis != self._source.images.axis:
            self._source.open(ImagesState(replace(self._source.source, axis=axis)))

    def _show_recipe(self) -> None:
        source, images, recipe = self._source.source, self._pca.images, self._pca.recipe
        self.setEnabled(images is not None)
        name, form = source.name if source and images else "", ""
        if images:
            shape, n = ImageSpec.of(images.pixels), len(images.names)
            form = f"{shape.width} × {shape.height}, {depth_of(shape)} {colour_of(shape)}"
            form = f"{count(n, 'image')}, {form}" if n > 1 else form
        room = self.maximumWidth() - 3 * GAP
        size = images.pixel_size if images else None
        scale = pixel_size(size.x, size.y, size.unit) if size else ""
        self._scale.setVisible(bool(scale))
        for line, text in ((self._name, name), (self._form, form), (self._scale, scale)):
            line.setText(line.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, room))
            line.setToolTip(tooltip(text))
        self._layout_row.setVisible(not self._pca.is_set)
        self._layout.show_choice(self._pca.layout)
        self._centre.setChecked(recipe.center)
        self._axis_row.setVisible(bool(images and images.axes))
        if images and images.axes:
            self._axis.clear()
            self._axis.addItems(images.axes)
            self._axis.setCurrentText(images.axis or "")
