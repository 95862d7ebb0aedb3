"""Every sample as a point, placed by two of its scores. Many samples are shown as a density."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPoint, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QColor, QCursor, QHideEvent, QPixmap, QShowEvent
from PySide6.QtWidgets import QComboBox, QLabel, QPushButton, QSpinBox, QWidget

from pcadesk.core.analysis import Analysis
from pcadesk.core.arrays import Array
from pcadesk.core.selection import Density, Lasso
from pcadesk.core.wording import count, percent
from pcadesk.gui.chart import Axis, Chart, Series
from pcadesk.gui.chart_view import ChartView
from pcadesk.gui.controls import column, described, label, panel, row
from pcadesk.gui.figures import Figure
from pcadesk.gui.images.thumbnails import image_thumbnail
from pcadesk.gui.theme import GROUPS, Colours
from pcadesk.model.images.model import ImagesModel

_MOST_DOTS = 4000
_SHADES = 16
_REACH = 12
_PREVIEW = 88


class ScorePlot(QWidget):
    cloud_sent = Signal(str, object)
    """A name, and the plotted points (n, 2)."""

    def __init__(self, model: ImagesModel) -> None:
        super().__init__()
        self._model, self._pca, self._selection = model, model.pca, model.selection
        self._points: Array = np.empty((0, 2))
        self._lasso: list[tuple[float, float]] = []
        self._axes = [
            described(QSpinBox(), f"Component {way}", f"The component that runs {way}")
            for way in ("across", "up")
        ]
        self._colouring = described(QComboBox(), "Colour by", "What a point's colour tells")
        self._colouring.addItems(["by folder", "by order"])
        send = described(
            QPushButton("Fit Ellipse"),
            "Fit ellipse",
            "Send the points, or those that are selected, to the Ellipse tab as a cloud",
        )
        self.plot = ChartView("Score plot", zooms="xy")
        self._hover_picture, self._hover_name = QLabel(), label()
        self._hover = panel(column(self._hover_picture, self._hover_name, margin=4, gap=2))
        self._hover.setParent(self.plot)
        self._hover.setAutoFillBackground(True)
        self._hover.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._hover.hide()
        across, up = self._axes
        controls = row(across, label("×"), up, self._colouring, None, send, margin=4, gap=4)
        self.setLayout(column(self.plot, controls, gap=0))

        self._on_images_changed()
        for box in self._axes:
            box.setPrefix("PC ")
            box.valueChanged.connect(self._redraw)
        self._colouring.activated.connect(self._redraw)
        send.clicked.connect(self._on_send_clicked)
        self.plot.hovered.connect(self._on_hovered)
        self.plot.pressed.connect(self._on_pressed)
        self.plot.dragged.connect(self._on_dragged)
        self.plot.released.connect(self._on_released)
        self._pca.analysis_changed.connect(self._on_analysis_changed)
        self._pca.images_changed.connect(self._on_images_changed)
        self._selection.density_changed.connect(self._on_density_changed)
        self._selection.changed.connect(self._highlight)
        model.view.changed.connect(self._highlight)

    def figure(self) -> Figure | None:
        return self.plot.figure()

    def showEvent(self, event: QShowEvent) -> None:
        self._on_analysis_changed()

    def hideEvent(self, event: QHideEvent) -> None:
        self._selection.want_density(None)

    def leaveEvent(self, event: QEvent) -> None:
        self._hover.hide()

    @property
    def _components(self) -> tuple[int, int]:
        return self._axes[0].value() - 1, self._axes[1].value() - 1

    @property
    def _by_folder(self) -> bool:
        return not self._colouring.isHidden() and self._colouring.currentIndex() == 0

    def _on_images_changed(self) -> None:
        for number, box in enumerate(self._axes, 1):
            with QSignalBlocker(box):
                box.setRange(1, 2)
                box.setValue(number)

    def _on_analysis_changed(self) -> None:
        if not self.isVisible():
            return
        if analysis := self._pca.analysis:
            for box in self._axes:
                with QSignalBlocker(box):
                    box.setMaximum(max(analysis.count, 2))
            self._colouring.setVisible(not _is_dense(analysis) and len(set(self._folders())) > 1)
        self._redraw()

    def _folders(self) -> list[str]:
        names = self._pca.images.names if self._pca.images else ()
        return [names[position].rpartition("/")[0] for position in self._pca.included.tolist()]

    def _redraw(self) -> None:
        analysis, self._points = self._pca.analysis, np.empty((0, 2))
        self._hover.hide()
        self._selection.want_density(self._components if analysis and _is_dense(analysis) else None)
        if analysis is None:
            self.plot.show_chart(Chart())
        elif not _is_dense(analysis):
            self._points = analysis.scores_on(self._components)
            x, y = (Axis(_label(analysis, index)) for index in self._components)
            title, term = _title(analysis)
            term += ", a colour for each folder" * self._by_folder
            self.plot.show_chart(Chart(title, term, x, y, tuple(self._dots())))
        self._highlight()

    def _dots(self) -> Iterator[Series]:
        points = self._points
        if self._by_folder:
            folders: dict[str, int] = {}
            groups = np.array([folders.setdefault(name, len(folders)) for name in self._folders()])
            groups %= 4 * len(GROUPS)
            colours = GROUPS
            names = {i: name or "." for name, i in folders.items() if len(folders) <= len(GROUPS)}
        else:
            groups = np.arange(len(points)) * (_SHADES - 1) // max(len(points) - 1, 1)
            shades = pg.colormap.get("viridis").getLookupTable(0.15, 0.92, _SHADES, mode="qcolor")
            colours = tuple(shade.name() for shade in shades)
            names = {0: "first", _SHADES - 1: "last"}
        for group in np.unique(groups).tolist():
            shape, colour = divmod(group, len(colours))
            x, y = points[groups == group].T
            size = 8 if len(points) < 1000 else 5
            yield Series(x, y, "dots", colours[colour], names.get(group, ""), size, shape)

    def _on_density_changed(self) -> None:
        analysis, density = self._pca.analysis, self._selection.density
        if analysis is None or density is None:
            return
        x, y = map(Axis, map(partial(_label, analysis), density.components), density.limits)
        keys = [
            Series([], [], "dots", "accent", count(analysis.shape[0], _noun(analysis)), shape=2)
        ]
        hint = "Draw round some to find them." if analysis.per_pixel else ""
        if density.selected is not None:
            name, hint = f"{density.selected.sum():,} selected", ""
            keys.append(Series([], [], "dots", "contrast", name, shape=2))
        image = partial(_density_image, density)
        self.plot.show_chart(Chart(*_title(analysis), x, y, tuple(keys), image=image, hint=hint))

    def _highlight(self) -> None:
        """Show the lasso, or ring the image that is in view."""
        if not self.isVisible():
            return
        lasso, scores = self._selection.selection, self._model.view.all_scores
        if isinstance(lasso, Lasso) and lasso.components == self._components:
            x, y = np.transpose([*lasso.corners, lasso.corners[0]])
            self.plot.highlight(Series(x, y, colour="text", size=1.2))
        elif scores is not None:
            x, y = ([scores[i] if i < len(scores) else 0] for i in self._components)
            self.plot.highlight(Series(x, y, "rings", "text", size=16))
        else:
            self.plot.highlight()

    def _nearest(self, x: float, y: float) -> int | None:
        """Return the position in the set of the image whose point is near this place."""
        if len(self._points) == 0:
            return None
        distances = np.hypot(*((self._points - (x, y)) / self.plot.pixel_size).T)
        return int(self._pca.included[distances.argmin()]) if distances.min() <= _REACH else None

    def _on_hovered(self, x: float, y: float) -> None:
        position = self._nearest(x, y)
        self._hover.setVisible(position is not None)
        if position is None or self._pca.images is None:
            return
        side = round(_PREVIEW * self.devicePixelRatioF())
        image = image_thumbnail(self._model, position, side)
        image = image.scaled(side, side, Qt.AspectRatioMode.KeepAspectRatio)
        image.setDevicePixelRatio(self.devicePixelRatioF())
        self._hover_picture.setPixmap(QPixmap.fromImage(image))
        self._hover_name.setText(self._pca.images.names[position])
        self._hover.adjustSize()
        at, size = self.plot.mapFromGlobal(QCursor.pos()), self._hover.size()
        left = _REACH if 2 * at.x() < self.plot.width() else -_REACH - size.width()
        top = _REACH if 2 * at.y() < self.plot.height() else -_REACH - size.height()
        self._hover.move(at + QPoint(left, top))

    def _on_pressed(self, x: float, y: float) -> None:
        self._lasso = [(x, y)]
        if (position := self._nearest(x, y)) is not None:
            self._model.view.choose(position)

    def _on_dragged(self, x: float, y: float) -> None:
        if self._lasso and self._pca.analysis and self._pca.analysis.per_pixel:
            self._lasso.append((x, y))
            if len(self._lasso) > 2:
                self._selection.select(Lasso(self._components, tuple(self._lasso)))

    def _on_released(self) -> None:
        if len(self._lasso) in (1, 2):
            self._selection.select(None)
        self._lasso = []

    def _on_send_clicked(self) -> None:
        if analysis := self._pca.analysis:
            points, mask = analysis.scores_on(self._components), self._selection.mask
            if analysis.per_pixel and mask is not None and mask.any():
                points = points[mask.ravel()[analysis.matrix.rows]]
            across, up = (index + 1 for index in self._components)
            self.cloud_sent.emit(f"Scores {across} and {up}", points)


def _is_dense(analysis: Analysis) -> bool:
    return analysis.layout != "set" or analysis.shape[0] > _MOST_DOTS


def _noun(analysis: Analysis) -> str:
    return analysis.matrix.layout.sample_noun


def _title(analysis: Analysis) -> tuple[str, str]:
    return f"Which {_noun(analysis)}s are alike", "score plot"


def _label(analysis: Analysis, index: int) -> str:
    share = analysis.pca.explained_variance_ratio[index] if index < analysis.count else 0
    return f"PC {index + 1} ({percent(share)})"


def _density_image(density: Density, theme: Colours) -> Array:
    """Return a colour whose strength follows the logarithm of the count, from faint for one."""
    counts = density.counts
    image = np.empty((*counts.shape, 4), np.uint8)
    image[...] = QColor(theme.accent).getRgb()
    strength = np.log(np.maximum(counts, 1)) / np.log(max(counts.max(), 2))
    image[..., 3] = np.where(counts > 0, 95 + 160 * strength**0.8, 0)
    if density.selected is not None:  # Even one selected pixel must stand out.
        image[..., 3] //= 2
        image[density.selected > 0] = QColor(theme.contrast).getRgb()
    return image
