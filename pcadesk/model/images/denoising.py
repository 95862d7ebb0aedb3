"""Denoises the images while the workspace asks for it, starting with the one in view."""

from collections.abc import Generator
from dataclasses import dataclass, field, replace
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from pcadesk.core.layouts import with_channels
from pcadesk.core.progress import Progress
from pcadesk.core.rasters import Pixels
from pcadesk.document.denoising import Denoised, denoise_in_steps, is_noisy
from pcadesk.document.image_set import ImageSet, subset
from pcadesk.files.denoised import write_denoised
from pcadesk.model.async_result import AsyncResult
from pcadesk.model.images.pca import PcaModel
from pcadesk.model.images.view import Original, ViewModel
from pcadesk.model.tab import TabModel


@dataclass(frozen=True)
class _Request:
    images: ImageSet
    strength: float
    first: int = field(compare=False)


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
        """The newest, which may be incomplete or still of an earlier strength."""
        request = self._denoised.result_request
        return self._denoised.result if request and request.images is self._pca.images else None

    @property
    def finished(self) -> Denoised | None:
        """The result, once all of it is there."""
        return self.result if self.is_final(slice(None)) else None

    def set_strength(self, strength: float | None) -> None:
        """Denoise with this strength, or with None stop."""
        if strength is None:
            self._pca.edit("Stop Denoising", denoising=None)
        else:
            label = "Denoise" if self.strength is None else "Change Strength"
            self._pca.edit(label, denoising=strength, projected=None)

    def picture(self, original: Original) -> Pixels | None:
        if (result := self.result) is None or original.images is not self._pca.images:
            return None
        return Pixels(with_channels(result.pixels)[original.position, ..., original.channels])

    def is_final(self, positions: int | slice) -> bool:
        result = self._denoised.current
        return result is not None and bool(result.done[positions].all())

    def export(self, path: Path) -> None:
        """Write the result without the excluded images."""
        images, result, included = self._pca.images, self.finished, self._pca.included.tolist()
        if images is None or result is None:
            return

        def write(progress: Progress) -> None:
            kept = subset(replace(images, pixels=result.pixels), included)
            write_denoised(path, kept, replace(result, pixels=kept.pixels), progress)

        self._writes.submit(path, write)

    def _on_state_changed(self) -> None:
        images, before = self._pca.images, self.strength
        self.strength = self._pca.state.denoising if images else None
        self._is_noisy.update(images)
        if images and self.strength is not None:
            self._denoised.update(_Request(images, self.strength, self._view.position))
        else:
            self._denoised.clear()
        if self.strength != before:
            self._view.show_picture()
            self.changed.emit()


def _denoise(request: _Request, progress: Progress) -> Generator[Denoised, None, None]:
    yield from denoise_in_steps(
        request.images, request.strength, first=request.first, progress=progress
    )
