"""The exports of the Images tab. Each is a job on frozen values, in the queue of writes."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from pcadesk.core.progress import Progress
from pcadesk.document.image_set import ImageSet, subset
from pcadesk.document.python_script import python_script
from pcadesk.files.results import Results, Writer, write_picture, write_rebuilt
from pcadesk.model.images.denoising import DenoisingModel
from pcadesk.model.images.pca import PcaModel
from pcadesk.model.images.selection import SelectionModel
from pcadesk.model.images.source import SourceModel
from pcadesk.model.images.view import ViewModel
from pcadesk.model.writes import WriteQueue


class Exports:
    def __init__(
        self,
        source: SourceModel,
        pca: PcaModel,
        view: ViewModel,
        selection: SelectionModel,
        denoising: DenoisingModel,
        writes: WriteQueue,
    ) -> None:
        self._source, self._pca, self._view, self._selection = source, pca, view, selection
        self._denoising, self._writes = denoising, writes

    @property
    def ready(self) -> bool:
        """Whether the k on the slider has its components, and no other images are on their way."""
        pca = self._pca
        return pca.analysis is not None and pca.k == pca.k_at_hand and not self._source.opening

    def shown_image(self, path: Path) -> None:
        """Write the image in view as it is rebuilt, with any weights that were changed by hand."""
        original, picture, analysis = self._view.original, self._view.picture(), self._pca.analysis
        if not self._pca.is_set:
            self.rebuilt_set(path)
        elif original and picture and analysis:
            image = subset(original.images, [original.position])
            self._writes.submit(path, partial(write_picture, path, image, analysis, picture))

    def rebuilt_set(self, path: Path, source_depth: bool = False) -> None:
        def write(of: Results, path: Path) -> None:
            write_rebuilt(
                path, of.images, of.analysis, of.k, of.progress, source_depth=source_depth
            )

        self._export(path, write, self._view.projected)

    def eigenimages(self, path: Path) -> None:
        self._export(path, Results.write_eigenimages)

    def scores(self, path: Path) -> None:
        self._export(path, Results.write_scores, self._view.projected)

    def loadings(self, path: Path) -> None:
        self._export(path, Results.write_loadings)

    def false_colour(self, path: Path) -> None:
        self._export(path, Results.write_false_colour)

    def mask(self, path: Path) -> None:
        if selection := self._selection.selection:
            self._export(path, partial(Results.write_mask, selection=selection))

    def traces(self, path: Path) -> None:
        denoised = result.pixels if (result := self._denoising.finished) else None
        if chosen := self._selection.selection:
            self._export(path, partial(Results.write_traces, selection=chosen, denoised=denoised))

    def spectrum(self, path: Path) -> None:
        self._export(path, lambda of, path: replace(of, k=of.analysis.count).write_spectrum(path))

    def python(self) -> str:
        pca = self._pca
        if pca.images is None or pca.analysis is None:
            return ""
        return python_script(pca.state, pca.images, pca.analysis, pca.k)

    def _export(self, path: Path, write: Writer, others: ImageSet | None = None) -> None:
        """Write results of the images, or of `others` as the components see them."""
        images, analysis, k = self._pca.images, self._pca.analysis, self._pca.k_at_hand
        if images is None or analysis is None:
            return

        def work(progress: Progress) -> None:
            shown = analysis.applied_to(others.pixels, others.no_data) if others else analysis
            write(Results(others or images, shown, k, progress), path)

        self._writes.submit(path, work)
