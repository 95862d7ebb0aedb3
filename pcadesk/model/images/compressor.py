"""Makes the `.pcaz` file that "Save Compressed" shows, and the curves to judge it by."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from pcadesk.core.errors import InputError
from pcadesk.core.progress import Progress
from pcadesk.document.image_set import ImageSet, subset
from pcadesk.model.images.pca import PcaModel
from pcadesk.model.images.view import Original
from pcadesk.model.worker import Policy, Worker
from pcadesk.model.writes import WriteQueue

if TYPE_CHECKING:
    from pcadesk.files.pcaz import Compressed


@dataclass(frozen=True)
class Wish:
    """A floor on the PSNR, or a ceiling on the bytes."""

    psnr: float | None = None
    size: int | None = None
    layout: str | None = None


class Compressor(QObject):
    changed = Signal()
    """The wish, or the file, changed."""
    curves_changed = Signal()

    def __init__(
        self, pca: PcaModel, worker: Worker, writes: WriteQueue, parent: QObject | None = None
    ) -> None:
        super().__init__(parent)
        self._pca, self._worker, self.writes = pca, worker, writes
        self._encoding = worker.queue(Policy.REPLACE, threads=1)
        self._plotting = worker.queue(Policy.REPLACE, threads=1)
        self._gathering = worker.queue(Policy.REPLACE, threads=1)
        self.original: Original | None = None
        self._plots = False
        self.wish = Wish()
        self.file: Compressed | None = None
        """The newest. While `busy`, it answers an earlier wish."""
        self.refusal = ""
        """Why there is no file."""
        self.source_size: int | None = None
        """The bytes of the files that hold just these images."""
        self.curves: dict[str, list[tuple[int, float]]] = {}

    @property
    def busy(self) -> bool:
        return self._encoding.busy or self._gathering.busy

    @property
    def plotting(self) -> bool:
        return self._plotting.busy

    def begin(self, wish: Wish, position: int) -> None:
        """Start on the images that are being decomposed, and show the one at `position`."""
        self.end()
        if (images := self._pca.images) is None:
            return
        included, recipe = self._pca.included.tolist(), self._pca.recipe
        shown = included.index(position) if position in included else 0
        files = () if recipe.crop or recipe.excluded else images.files
        self.wish = wish

        def work(_: Progress) -> tuple[Original, int | None]:
            return Original.of(subset(images, included), shown), _size_of(files)

        self._gathering.submit(work, self._take_images)

    def end(self) -> None:
        for queue in (self._gathering, self._encoding, self._plotting):
            queue.cancel()
        self.original = self.file = self.source_size = None
        self.refusal, self.curves, self._plots = "", {}, False

    def ask_for(self, wish: Wish) -> None:
        self.wish = wish
        if self.original:
            images = self.original.images
            self._encoding.submit(lambda progress: _encode(images, wish, progress), self._take_file)
        self.changed.emit()

    def save(self, path: Path) -> None:
        if file := self.file:
            self.writes.submit(path, lambda _: file.save(path))

    def _take_images(self, gathered: tuple[Original, int | None]) -> None:
        self.original, self.source_size = gathered
        self.ask_for(self.wish)

    def _take_file(self, answer: "Compressed | str") -> None:
        self.file, self.refusal = (None, answer) if isinstance(answer, str) else (answer, "")
        if not self._plots and self.original:  # The first file gets the processor before them.
            self._plots = True
            self._plot(self.original.images)
        self.changed.emit()

    def _plot(self, images: ImageSet) -> None:
        def work(progress: Progress) -> None:
            from pcadesk.files.rate_distortion import rate_distortion_curves

            for label, curve in rate_distortion_curves(images, progress):
                self._worker.dispatcher.post(self, partial(self._take_curve, images, label, curve))

        self._plotting.submit(work, lambda _: self.curves_changed.emit())
        self.curves_changed.emit()

    def _take_curve(self, images: ImageSet, label: str, curve: list[tuple[int, float]]) -> None:
        if self.original and images is self.original.images:
            self.curves[label] = curve
            self.curves_changed.emit()


def _encode(images: ImageSet, wish: Wish, progress: Progress) -> "Compressed | str":
    from pcadesk.files.pcaz import compress

    try:
        return compress(
            images, psnr=wish.psnr, size=wish.size, layout=wish.layout, progress=progress
        )
    except InputError as error:
        return str(error)


def _size_of(files: tuple[Path, ...]) -> int | None:
    with suppress(OSError):
        return sum(path.stat().st_size for path in files) or None
    return None
