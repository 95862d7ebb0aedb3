"""Denoises the images while the workspace asks for it, starting with the one in view."""

from collections.abc import Generator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from PySide6.QtCore import QObject, Signal

from pcadesk.core.layouts import with_channels
from pcadesk.core.progress import Progress
from pcadesk.core.rasters import Pixels
from pcadesk.document.denoising import Denoised, denoise_in_steps, is_noisy
from pcadesk.document.image_set import ImageSet
from pcadesk.files.denoised import write_denoised
from pcadesk.files.results import lazy_subset
from pcadesk.model.async_result import AsyncResult
from pcadesk.model.images.pca import PcaModel
from pcadesk.model.images.view import Original, ViewModel
from pcadesk.model.tab import TabModel


@dataclass(frozen=True)
class _Request:
    images: ImageSet
    excluded: frozenset[int]
    strength: float
    first: int = field(compare=False)
    """Counted among the included images, as those of the result are."""


class DenoisingModel(QObject):
    changed = Signal()

    def __init__(self, pca: PcaModel, view: ViewModel, tab: TabModel) -> None:
        super().__init__(tab)
        self._pca, self._view, self._writes = pca, view, tab.writes
        self._denoised: AsyncResult[_Request, Denoised] = AsyncResult(
            tab.worker, _denoise, "Denoising", threads=1
        )
        self._is_noisy: AsyncResult[ImageSet, bool] = AsyncResult(
            tab.worker, lambda images, _: is_noisy(images), threads=1, delay=200
        )
        self.strength: float | None = None
        """None while denoising is off."""
        self._denoised.changed.connect(self.changed)
        self._is_noisy.changed.connect(self.changed)
        pca.images_changed.connect(self._on_state_changed)
        pca.analysis_changed.connect(self._on_state_changed)  # Exclusions may have moved.
        tab.document.changed.connect(self._on_state_changed)

    @property
    def is_advised(self) -> bool:
        """Whether the images are plainly noisy."""
        return bool(self._is_noisy.current)

    @property
    def busy(self) -> bool:
        return self._denoised.busy

    @property
    def result(self) -> Denoised | None:
        """The newest, which may be incomplete or of an earlier strength. It lacks the excluded."""
        request, pca = self._denoised.result_request, self._pca
        applies = request and request.images is pca.images and request.excluded == pca.excluded
        return self._denoised.result if applies else None

    @property
    def finished(self) -> Denoised | None:
        """The result, once all of it is there."""
        result = self._denoised.current
        return self.result if result and result.done.all() else None

    def set_strength(self, strength: float | None) -> None:
        """Denoise with this strength, or with None stop."""
        if strength is None:
            self._pca.edit("Stop Denoising", denoising=None)
        else:
            label = "Denoise" if self.strength is None else "Change Strength"
            self._pca.edit(label, denoising=strength, projected=None)

    def picture(self, original: Original) -> Pixels | None:
        result, pca = self.result, self._pca
        if result is None or original.images is not pca.images or original.position in pca.excluded:
            return None
        index = self._index_of(original.position)
        return Pixels(with_channels(result.pixels)[index, ..., original.channels])

    def is_final(self, position: int) -> bool:
        result = self._denoised.current
        return result is not None and bool(result.done[self._index_of(position)])

    def export(self, path: Path) -> None:
        images, result, included = self._pca.images, self.finished, self._pca.included
        if images and result:
            self._writes.submit(
                path,
                lambda report: write_denoised(path, lazy_subset(images, included), result, report),
            )

    def _index_of(self, position: int) -> int:
        """Return where an image is in the result. For an excluded one, it is a neighbour."""
        return int(self._pca.included[:-1].searchsorted(position))

    def _on_state_changed(self) -> None:
        images, before = self._pca.images, self.strength
        self.strength = self._pca.state.denoising if images else None
        self._is_noisy.update(images)
        if images and self.strength is not None:
            first = self._index_of(self._view.position)
            self._denoised.update(_Request(images, self._pca.excluded, self.strength, first))
        else:
            self._denoised.clear()
        if self.strength != before:
            self._view.show_picture()
            self.changed.emit()


def _denoise(request: _Request, progress: Progress) -> Generator[Denoised, None, None]:
    images = request.images
    frames = np.delete(np.arange(len(images.names)), list(request.excluded))
    yield from denoise_in_steps(
        images, request.strength, request.first, frames=frames, progress=progress
    )
