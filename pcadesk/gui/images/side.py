"""The column beside the picture: what is open, how it is decomposed, and what k keeps."""

import math
from dataclasses import replace

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QFormLayout,
    QFrame,
    QLineEdit,
    QPushButton,
    QScrollArea,
    QWidget,
)

from pcadesk.core.errors import InputError
from pcadesk.core.layouts import LAYOUTS, format_numbers, parse_numbers
from pcadesk.core.preprocessing import SCALINGS
from pcadesk.core.wording import count, decibels, file_size, number, percent, pixel_size
from pcadesk.document.image_set import ImageSet
from pcadesk.document.images import ImagesState, Recipe
from pcadesk.files.images import describe_pixels
from pcadesk.gui.actions import Actions
from pcadesk.gui.controls import ChoiceBox, column, described, figure, label, panel, row, tooltip
from pcadesk.gui.images.derivation import is_small_enough
from pcadesk.gui.images.outliers import OutlierRows
from pcadesk.gui.images.spectrum import Spectrum
from pcadesk.gui.theme import GAP
from pcadesk.model.images.model import ImagesModel

_AXIS_TITLES = {"one image": "One image with channels"}


class SidePanel(QScrollArea):
    def __init__(self, model: ImagesModel, actions: Actions) -> None:
        super().__init__()
        self._model = model
        self.spectrum = Spectrum(model.pca)
        denoise = described(QPushButton("Denoise"), "Denoise", actions["Denoise"].statusTip())
        self._offer = panel(row(label("This looks noisy.", bold=True), None, denoise))
        parts = _Source(model), self._offer, _Choices(model), _Numbers(model)
        layout = column(*parts, OutlierRows(model, actions), self.spectrum, None)
        layout.setStretchFactor(self.spectrum, 100)
        layout.setContentsMargins(GAP + 4, 4, GAP + 4, 0)
        self.setWidget(panel(layout))
        self.setWidgetResizable(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFixedWidth(_width(self))
        denoise.clicked.connect(actions["Denoise"].trigger)
        model.denoising.changed.connect(self._on_changed)
        model.pca.images_changed.connect(self._on_changed)
        self._on_changed()

    def _on_changed(self) -> None:
        denoising = self._model.denoising
        self._offer.setVisible(denoising.is_advised)
        self.setVisible(self._model.pca.images is not None and denoising.strength is None)


class _Source(QWidget):
    """What is open, and which part of its file."""

    def __init__(self, model: ImagesModel) -> None:
        super().__init__()
        self._source, self._pca = model.source, model.pca
        self._name, self._form = label(bold=True), label(faint=True)
        self._form.setMinimumWidth(1)
        self._dataset = ChoiceBox({}, "Array", "Which of the file's arrays to open")
        self._axis = ChoiceBox(
            {}, "Read as", "Which axis of the file holds the bands or the frames"
        )
        self._choices = _form({"Array": self._dataset, "Read as": self._axis})
        self.setLayout(column(self._name, self._form, self._choices, gap=3))
        self._dataset.chosen.connect(lambda dataset: self._reopen(dataset=dataset, axis=None))
        self._axis.chosen.connect(lambda axis: self._reopen(axis=axis))
        self._pca.analysis_changed.connect(self._on_changed)
        self._source.changed.connect(self._on_changed)

    def _reopen(self, **options: str | None) -> None:
        if source := self._source.source:
            source = replace(source, checksum=None, **options)  # type: ignore[arg-type]
            # Whoever looks for the axis of the bands still wants the pixels as samples.
            layout = self._pca.layout if self._pca.per_pixel else None
            self._source.open(ImagesState(source, Recipe(layout)))

    def _on_changed(self) -> None:
        source, images = self._source.source, self._pca.images
        if source is None or images is None or self._source.opening:
            return
        metrics, room = self._name.fontMetrics(), _width(self) - 5 * GAP
        self._name.setText(metrics.elidedText(source.name, Qt.TextElideMode.ElideRight, room))
        self._name.setToolTip(tooltip(source.name))
        self._form.setText("\n".join(self._facts(images)))
        axes = {axis: _AXIS_TITLES.get(axis, f"A series along {axis}") for axis in images.axes}
        _offer(self._choices, self._axis, axes, images.axis)
        _offer(
            self._choices, self._dataset, {each: each for each in images.datasets}, images.dataset
        )

    def _facts(self, images: ImageSet) -> list[str]:
        n, height, width = images.pixels.shape[:3]
        form = f"{width} × {height}, {describe_pixels(images.pixels)}"
        facts = [f"{count(n, 'image')}, {form}" if n > 1 else form]
        if size := images.pixel_size:
            facts.append(pixel_size(size.x, size.y, size.unit))
        if stored := images.pcaz_bytes:
            facts.append(
                f"Compressed from {file_size(images.pixels.nbytes)} to {file_size(stored)}"
            )
        if self._pca.analysis and (missing := self._pca.analysis.missing):
            facts.append(count(missing, "missing value"))
        return facts


class _Choices(QWidget):
    """How the images are decomposed."""

    def __init__(self, model: ImagesModel) -> None:
        super().__init__()
        self._model, self._pca = model, model.pca
        self._layout = ChoiceBox(
            {},
            "Layout",
            "What PCA compares with each other (the samples). Rows make the loss plain to see, "
            "tiles compress better, and pixels bring out differences of colour or spectrum.",
        )
        self._layout.setObjectName("layoutBox")
        tips = "\n".join(f"{each.title}: {each.description}." for each in SCALINGS.values())
        self._scaling = ChoiceBox({}, "Scaling", tips)
        self._scaling.setObjectName("scalingBox")
        self._bands = described(QLineEdit(), "Excluded bands", "Bands to leave out, counted from 1")
        self._bands.setObjectName("excludedBands")
        self._bands.setPlaceholderText("bands, such as 1-5, 104")
        self._centre = described(
            QCheckBox("Subtract the average first (centre)"),
            "Centre",
            "The patterns then show how the samples differ. Without it, the first pattern is "
            "mostly the average.",
        )
        self._centre.setObjectName("centreBox")
        rows = {"Layout": self._layout, "Scaling": self._scaling, "Leave out": self._bands}
        self._form = _form(rows)
        self.setLayout(column(self._form, self._centre, gap=4))
        self._layout.chosen.connect(self._pca.set_layout)
        self._scaling.chosen.connect(self._pca.set_scaling)
        self._bands.editingFinished.connect(self._on_bands_typed)
        self._centre.toggled.connect(self._pca.set_centred)
        self._pca.analysis_changed.connect(self._on_analysis_changed)

    def _on_bands_typed(self) -> None:
        if not self._bands.isModified():
            return
        self._bands.setModified(False)
        try:
            bands, most = parse_numbers(self._bands.text()), self._model.view.band_count
            if bands and bands[-1] >= most:
                raise InputError(f"There is no band {bands[-1] + 1:,}: the last is {most:,}.")
            self._pca.set_excluded_bands(bands)
        except InputError as error:
            self._model.notices.post(str(error))
        self._on_analysis_changed()

    def _on_analysis_changed(self) -> None:
        pca = self._pca
        per_pixel = pca.per_pixel
        scalings = {key: each.title for key, each in SCALINGS.items() if per_pixel}
        _offer(
            self._form, self._layout, {key: LAYOUTS[key].title for key in pca.layouts}, pca.layout
        )
        _offer(self._form, self._scaling, scalings, pca.recipe.scaling)
        self._form.setRowVisible(self._bands, self._model.view.band_count > 0)
        if not self._bands.isModified():
            self._bands.setText(format_numbers(pca.excluded_bands))
        with QSignalBlocker(self._centre):
            self._centre.setChecked(pca.recipe.center)


class _Number(QWidget):
    """A large number, with its everyday name, its technical one and a line of detail."""

    def __init__(self, name: str, term: str, tip: str) -> None:
        super().__init__()
        self._value, self._detail = figure(), label(faint=True)
        self._detail.setMinimumWidth(1)
        self._detail.setAlignment(Qt.AlignmentFlag.AlignRight)
        line = row(label(name), label(term, faint=True), None, self._value, gap=4)
        self.setLayout(column(line, self._detail, gap=0))
        described(self, name, tip)

    def show_value(self, value: str, detail: str = "", *, is_final: bool = True) -> None:
        self._value.setText(value)
        self._value.setEnabled(is_final)
        self._detail.setText(detail)
        self._detail.setVisible(bool(detail))


class _Numbers(QWidget):
    def __init__(self, model: ImagesModel) -> None:
        super().__init__()
        self._model = model
        self._variance = _Number(
            "Variation kept",
            "(variance)",
            "The share of the differences between the samples that the first k patterns hold.",
        )
        self._psnr = _Number(
            "Likeness",
            "(PSNR)",
            "How close the rebuilt pixels are to the original's, as exported: 30 dB is fair, and "
            "40 dB is hard to tell apart. The RMS error says the same in the pixels' own units.",
        )
        self._stored = _Number(
            "Numbers stored",
            "",
            "The numbers in the average, the k patterns and their weights, against the original's. "
            "These are not bytes: for a small file, use File › Save Compressed.",
        )
        self.setLayout(column(self._variance, self._psnr, self._stored, gap=3))
        model.diagnostics.psnr_changed.connect(self._on_psnr_changed)

    def _on_psnr_changed(self) -> None:
        pca, diagnostics = self._model.pca, self._model.diagnostics
        analysis, k = pca.analysis, pca.k_at_hand
        self.setVisible(not self._model.view.shows_stored)
        if analysis is None:
            for each in (self._variance, self._psnr, self._stored):
                each.show_value("–", " " if each is self._psnr else "")
            return
        # A PSNR is against white, which says nothing of the small numbers of a worked example.
        self._psnr.setVisible(not is_small_enough(analysis))
        details = [f"RMS error {number(diagnostics.rms_error, 3)}"]
        if diagnostics.psnr == math.inf and not analysis.is_exact(k):
            details = ["once rounded"]
        if pca.is_set:
            shown = diagnostics.shown_psnr
            details.append(f"this image: {'…' if shown is None else decibels(shown)}")
        self._variance.show_value(percent(analysis.running_shares[k]))
        self._psnr.show_value(
            decibels(diagnostics.best_psnr),
            " · ".join(details),
            is_final=diagnostics.psnr is not None,
        )
        self._stored.show_value(percent(analysis.values_stored(k) / analysis.size))


def _width(widget: QWidget) -> int:
    return max(290, 21 * widget.fontMetrics().horizontalAdvance("00"))


def _form(fields: dict[str, QWidget]) -> QFormLayout:
    form = QFormLayout()
    form.setContentsMargins(0, 0, 0, 0)
    form.setVerticalSpacing(4)
    form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    for name, field in fields.items():
        field.setMinimumWidth(60)
        form.addRow(title := label(name), field)
        title.setMinimumWidth(title.fontMetrics().horizontalAdvance("Leave out"))
    return form


def _offer(form: QFormLayout, box: ChoiceBox, titles: dict[str, str], chosen: str | None) -> None:
    """Fill a box of a form, and hide its row where there is nothing to choose."""
    box.offer(titles)
    box.show_choice(chosen or "")
    form.setRowVisible(box, len(titles) > 1)
