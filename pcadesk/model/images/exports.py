"""Takes the results away: each export is a job on frozen values, in the queue that writes."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from pcadesk.core.analysis import Analysis
from pcadesk.core.progress import Progress, subprogress
from pcadesk.core.rasters import whole
from pcadesk.core.selection import mask_of
from pcadesk.document.image_set import ImageSet, subset
from pcadesk.document.images import project
from pcadesk.document.python_script import python_script
from pcadesk.files import results
from pcadesk.files.images import write_images
from pcadesk.model.images.pca import PcaModel
from pcadesk.model.images.selection import SelectionModel
from pcadesk.model.images.source import SourceModel
from pcadesk.model.images.view import ViewModel
from pcadesk.model.worker import Worker
from pcadesk.model.writes import WriteQueue

Writer = Callable[[ImageSet, Analysis, int, Progress], None]


class Exports:
    def __init__(
        self,
        source: SourceModel,
        pca: PcaModel,
        view: ViewModel,
        selection: SelectionModel,
        worker: Worker,
        writes: WriteQueue,
    ) -> None:
        self._source, self._pca, self._view, self._selection = source, pca, view, selection
        self.writes = writes

    @property
    def ready(self) -> bool:
        """Whether the k on the slider has its components, and no other images are on their way."""
        pca = self._pca
        return pca.analysis is not None and pca.k == pca.k_at_hand and not self._source.opening

    def shown_image(self, path: Path) -> None:
        if not self._pca.is_set:
            self.rebuilt_set(path)
        elif rebuild := self._rebuild_shown():
            self.writes.submit(
                path,
                lambda progress: write_images(
                    rebuild(subprogress(progress, 0, 0.5)),
                    path,
                    progress=subprogress(progress, 0.5, 1),
                ),
            )

    def rebuilt_set(self, path: Path, source_depth: bool = False) -> None:
        writer = partial(results.write_rebuilt, path, source_depth=source_depth)
        self._export(path, writer, self._view.projected)

    def eigenimages(self, path: Path) -> None:
        self._export(path, partial(results.write_eigenimages, path))

    def scores(self, path: Path) -> None:
        self._export(path, partial(results.write_scores, path), self._view.projected)

    def loadings(self, path: Path) -> None:
        self._export(path, lambda *values: results.write_loadings(path, *values[:3]))

    def false_colour(self, path: Path) -> None:
        self._export(path, lambda *values: results.write_false_colour(path, *values[:2]))

    def mask(self, path: Path) -> None:
        if chosen := self._selection.selection:
            self._export(
                path,
                lambda images, analysis, *_: results.write_mask(
                    path, images, mask_of(analysis, chosen)
                ),
            )

    def spectrum(self, path: Path) -> None:
        self._export(
            path, lambda _, analysis, *__: results.write_spectrum(path, analysis, analysis.count)
        )

    def python(self) -> str:
        pca = self._pca
        if pca.images is None or pca.analysis is None:
            return ""
        return python_script(pca.state, pca.images, pca.analysis, pca.k)

    def _export(self, path: Path, writer: Writer, others: ImageSet | None = None) -> None:
        """Write results of the images, or of `others` as the components see them."""
        images, analysis, k = self._pca.images, self._pca.analysis, self._pca.k_at_hand
        if images is None or analysis is None:
            return

        def work(progress: Progress) -> None:
            writer(others or images, project(analysis, others) if others else analysis, k, progress)

        self.writes.submit(path, work)

    def _rebuild_shown(self) -> Callable[[Progress], ImageSet] | None:
        """Return the job that makes, at full size, the rebuilt image that is on the screen."""
        original, picture = self._view.original, self._view.picture()
        analysis, k = self._pca.analysis, self._pca.k_at_hand
        if original is None or picture is None or analysis is None:
            return None

        def work(progress: Progress) -> ImageSet:
            image = subset(original.images, [original.position])
            if len(analysis.pixels) == 1:
                return replace(image, pixels=analysis.rebuild(k, progress, image.pixels.dtype))
            pixels = whole(picture, image.pixels.dtype, progress)
            return replace(image, pixels=pixels.reshape(image.pixels.shape))

        return work
