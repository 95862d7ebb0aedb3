"""The state of the Images tab."""

from collections.abc import Iterable
from pathlib import Path

from pcadesk.model.document import Document
from pcadesk.model.images.compressor import Compressor
from pcadesk.model.images.denoising import DenoisingModel
from pcadesk.model.images.diagnostics import Diagnostics
from pcadesk.model.images.exports import Exports
from pcadesk.model.images.pca import PcaModel
from pcadesk.model.images.selection import SelectionModel
from pcadesk.model.images.source import SourceModel
from pcadesk.model.images.view import ViewModel
from pcadesk.model.tab import TabModel
from pcadesk.model.worker import Worker
from pcadesk.model.writes import WriteQueue


class ImagesModel(TabModel):
    def __init__(self, document: Document, worker: Worker, writes: WriteQueue) -> None:
        super().__init__(document, worker, writes)
        self.source = SourceModel(document, worker, self)
        self.pca = PcaModel(self.source, document, worker, self)
        # The view hears of other images first, since panels read it on every other signal too.
        self.view = ViewModel(self.source, self.pca, self)
        self.denoising = DenoisingModel(self.pca, self.view, self)
        self.selection = SelectionModel(self.pca, self.denoising, self)
        self.diagnostics = Diagnostics(self.pca, self.view, worker, self)
        self.exports = Exports(
            self.source, self.pca, self.view, self.selection, self.denoising, writes
        )
        self.compressor = Compressor(self.pca, worker, writes, self)

    @property
    def input_files(self) -> Iterable[Path]:
        opened = self.source.images, self.view.projected
        return [path for images in opened if images for path in images.files]
