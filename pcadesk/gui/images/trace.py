"""One component's score over the images, beside its eigenimage."""

import pyqtgraph as pg

from pcadesk.gui.plot import Plot
from pcadesk.gui.theme import colours
from pcadesk.model.images.model import ImagesModel


class Trace(Plot):
    def __init__(self, model: ImagesModel) -> None:
        super().__init__("Score over the images")
        self._pca, self._view = model.pca, model.view
        self._shown: object = None
        self._curve = self.plotItem.plot(autoDownsample=True, clipToView=True, antialias=True)
        self._line = pg.InfiniteLine(movable=True)
        self.addItem(self._line, ignoreBounds=True)
        self.setMouseEnabled(True, False)
        self.setLabel("bottom", "Image")
        self._line.sigDragged.connect(self._choose)
        self.scene().sigMouseClicked.connect(self._choose_clicked)
        self._view.changed.connect(self._follow_view)
        self.restyled.connect(self._colour)
        self._colour()
        self._follow_view()

    def _colour(self) -> None:
        self._curve.setPen(self.pen(colours().accent, 1))
        self._line.setPen(self.pen(colours().text, 1.5))
        self._line.setHoverPen(self.pen(colours().text, 3))

    def _choose(self) -> None:
        self._view.choose(round(self._line.value()) - 1, keep_entry=True)

    def _choose_clicked(self, click: pg.GraphicsScene) -> None:
        self._line.setValue(self.getViewBox().mapSceneToView(click.scenePos()).x())
        self._choose()

    def _follow_view(self) -> None:
        analysis, entry = self._pca.analysis, self._view.entry
        if analysis is None or not entry or not self._pca.is_set:
            self._shown = None
            return
        self._line.setValue(self._view.position + 1)
        if entry != self._shown:
            self._shown = entry
            self._curve.setData(self._pca.included + 1, analysis.pca.scores[:, entry - 1].copy())
            self.setLabel("left", f"Score on PC {entry}")
            self.enableAutoRange()
