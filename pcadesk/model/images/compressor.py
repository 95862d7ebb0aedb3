"""Makes the `.pcaz` file that Save Compressed shows, and the other files to judge it by."""

import math
from collections.abc import Generator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import QObject, Signal

from pcadesk.core.errors import InputError
from pcadesk.core.progress import Progress
from pcadesk.core.quality import peak_of, robust_range
from pcadesk.document.image_set import ImageSet, subset
from pcadesk.model.async_result import AsyncResult
from pcadesk.model.images.pca import PcaModel
from pcadesk.model.images.view import Original
from pcadesk.model.worker import Worker
from pcadesk.model.writes import WriteQueue

if TYPE_CHECKING:
    from pcadesk.files.pcaz import Compressed
    from pcadesk.model.images.rate_distortion import Curves, LossyFile

_STARTING_ERROR = 0.01
"""As a share of the range of the values. That is 40 dB for a photo, and more for a dim image."""
_EXACT_ERROR = 0.25
"""In levels. A file with less error is nearly as large as an exact one, but drops lone counts."""


@dataclass(frozen=True)
class CompressionTarget:
    """The least PSNR, or the most bytes."""

    psnr: float | None = None
    size: int | None = None
    layout: str | None = None


class _Choice(NamedTuple):
    images: ImageSet
    included: list[int]
    position: int
    band: int | None
    files: tuple[Path, ...]


@dataclass(frozen=True, eq=False)
class CompressionInput:
    original: Original
    """The images to compress, and the one that is shown."""
    starting_psnr: float
    exact_psnr: float
    """About where a file becomes exact."""
    source_size: int | None
    """The bytes of the files that hold just these images."""
    formats: tuple[str, ...]
    """The lossy formats that can hold them."""


class Compressor(QObject):
    changed = Signal()

    def __init__(
        self, pca: PcaModel, worker: Worker, writes: WriteQueue, parent: QObject | None = None
    ) -> None:
        super().__init__(parent)
        self._pca, self._writes = pca, writes
        self._input = AsyncResult(worker, _gather, threads=1)
        self._file = AsyncResult(worker, _encode, threads=1)
        self.curves: AsyncResult[CompressionInput, Curves] = AsyncResult(
            worker, _measure_curves, threads=1
        )
        self.lossy = AsyncResult(worker, _encode_lossy, delay=150)
        """A file of the same size as ours, in the format chosen for comparison."""
        self.target = CompressionTarget()
        self.lossy_format = ""
        self._input.changed.connect(self._on_input_changed)
        self._file.changed.connect(self._on_file_changed)
        self.curves.changed.connect(self.changed)
        self.lossy.changed.connect(self.changed)

    @property
    def file(self) -> "Compressed | None":
        """The newest. While `busy`, it meets an earlier target."""
        return None if isinstance(self._file.result, str) or self._file.error else self._file.result

    @property
    def refusal(self) -> str:
        """Why there is no file."""
        reasons = self._input.result, self._input.error, self._file.error, self._file.result
        return next((str(each) for each in reasons if isinstance(each, str | Exception)), "")

    @property
    def source(self) -> CompressionInput | None:
        return None if isinstance(self._input.result, str) else self._input.result

    @property
    def busy(self) -> bool:
        return self._input.busy or self._file.busy

    def begin(self, position: int, band: int | None) -> None:
        """Start on the images that are being decomposed, and show this one."""
        self.end()
        if images := self._pca.images:
            recipe = self._pca.recipe
            files = () if recipe.crop or recipe.excluded else images.files
            self._input.update(_Choice(images, self._pca.included.tolist(), position, band, files))

    def end(self) -> None:
        self.target, self.lossy_format = CompressionTarget(), ""
        for result in (self._input, self._file, self.curves, self.lossy):
            result.clear()

    def set_target(self, target: CompressionTarget) -> None:
        self.target = target
        if self.source:
            self._file.update((self.source.original.images, target))
        self.changed.emit()

    def compare_with(self, lossy_format: str) -> None:
        """Choose one of `source.formats`, or with "" the original."""
        self.lossy_format = lossy_format
        self.lossy.clear()
        self._on_file_changed()

    def save(self, path: Path) -> None:
        if file := self.file:
            self._writes.submit(path, lambda _: file.save(path))

    def _on_input_changed(self) -> None:
        psnr = self.source.starting_psnr if self.source else None
        self.set_target(CompressionTarget(psnr, layout=self.target.layout))

    def _on_file_changed(self) -> None:
        if (source := self.source) and (file := self.file):
            self.curves.update(source)  # Only now, so that the first file has the processor.
            if self.lossy_format:
                size = len(file.data) / len(file.decoded.pixels)
                self.lossy.update((source.original, self.lossy_format, size))
        self.changed.emit()


def _gather(choice: _Choice, progress: Progress) -> CompressionInput | str:
    from pcadesk.files.images import is_mapped
    from pcadesk.files.lossy import LOSSY_FORMATS

    if is_mapped(choice.images.pixels) and choice.images.pixels.nbytes > 2**30:
        return "This stack is too large to compress here. Crop it, or use pcadesk compress."
    images, included = subset(choice.images, choice.included), choice.included
    position = included.index(choice.position) if choice.position in included else 0
    peak, spread = peak_of(images.pixels) or 1, robust_range(images.pixels) or 1
    exact, error = 20 * math.log10(peak / _EXACT_ERROR), _STARTING_ERROR * spread
    starting = round(20 * math.log10(peak / error)) if error > _EXACT_ERROR else math.inf
    source_size = None
    with suppress(OSError):
        source_size = sum(path.stat().st_size for path in choice.files) or None
    formats = tuple(name for name, each in LOSSY_FORMATS.items() if each.can_hold(images.pixels))
    original = Original.of(images, position, choice.band)
    return CompressionInput(original, starting, exact, source_size, formats)


def _encode(request: tuple[ImageSet, CompressionTarget], progress: Progress) -> "Compressed | str":
    from pcadesk.files.pcaz import compress

    images, target = request
    try:
        return compress(images, **vars(target), progress=progress)
    except InputError as error:
        return str(error)


def _measure_curves(
    source: CompressionInput, progress: Progress
) -> "Generator[Curves, None, None]":
    from pcadesk.model.images.rate_distortion import measure_curves

    around = min(source.starting_psnr, source.exact_psnr)
    return measure_curves(source.original.images, around, progress)


def _encode_lossy(request: tuple[Original, str, float], progress: Progress) -> "LossyFile":
    from pcadesk.model.images.rate_distortion import same_size

    original, name, size = request
    images = original.images
    return same_size(images.pixels[original.position], images.profile, name, size, progress)
