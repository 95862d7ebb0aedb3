"""Reads the images that the workspace names."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from pcadesk.core.display import Contrast
from pcadesk.core.errors import InputError
from pcadesk.core.progress import Progress
from pcadesk.document.image_set import ImageSet
from pcadesk.document.images import ImagesState
from pcadesk.document.source import Source
from pcadesk.files.images import DamagedImage, MixedImages, check_unchanged
from pcadesk.files.sources import read_with_checksum
from pcadesk.model.document import Document
from pcadesk.model.worker import Policy, Worker


@dataclass(frozen=True)
class _Reading:
    source: Source
    """With the checksum of what was read."""
    images: ImageSet
    contrast: Contrast


class SourceModel(QObject):
    changed = Signal()
    """The images, or `opening`, changed."""
    lost = Signal(object, object)
    """The workspace's source, and a path of it that does not exist."""

    def __init__(self, document: Document, worker: Worker, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._document, self._notices = document, worker.notices
        self._opening = worker.queue(Policy.REPLACE)
        self._rereading = worker.queue(Policy.REPLACE)
        self.source: Source | None = None
        """The workspace's."""
        self.images: ImageSet | None = None
        """Its images. None while they are being read, or if they cannot be."""
        self.contrast = Contrast()
        """What suits the images."""
        document.changed.connect(self._on_document_changed)
        document.undone.connect(self._stop_opening)
        document.redone.connect(self._stop_opening)
        document.replaced.connect(self._on_document_replaced)
        watch = QTimer(self, interval=250)
        watch.timeout.connect(self._reread_if_mapped_file_changed)
        watch.start()
        self._on_document_changed()

    @property
    def opening(self) -> bool:
        return self._opening.busy or self._rereading.busy

    def open(self, state: ImagesState) -> None:
        """Read the state's source, and only then put it in the workspace.

        On failure nothing changes. Nor does it if the source has a checksum that its files lack.
        """
        if source := state.source:
            self._notices.outdated.emit()
            done, failed = partial(self._on_opened, state), partial(self._on_open_failed, source)
            self._opening.submit(
                partial(_read, source), done, f"Reading {source.name}", failed, reads_pixels=False
            )
            self.changed.emit()

    def relocate(self, paths: Sequence[Path]) -> None:
        """Read the source from other paths, and keep all that was chosen for it."""
        state = self._document.workspace.images
        if state.source:
            self.open(replace(state, source=replace(state.source, paths=tuple(paths))))

    def _on_opened(self, state: ImagesState, reading: _Reading) -> None:
        source, current = reading.source, self._document.workspace.images
        if state.source and state.source.checksum not in (None, source.checksum):
            offers = {"Use It Anyway": partial(self.open, replace(state, source=source))}
            self._notices.post(f"{source.name} is not what this work was done on.", offers)
            self.changed.emit()
            return
        # Opening the same files again reads them afresh, and keeps what was chosen for them.
        if source.is_same_as(current.source) and state == ImagesState(state.source):
            state = current
            self._report_change(reading)
        self._rereading.cancel()
        self.source = source
        self._set_images(reading)
        workspace = replace(self._document.workspace, images=replace(state, source=source))
        self._document.edit(f"Open {source.name}", workspace)
        self.changed.emit()

    def _on_open_failed(self, source: Source, error: BaseException) -> None:
        def retry(**options: object) -> None:
            self.open(ImagesState(replace(source, **options)))  # type: ignore[arg-type]

        if isinstance(error, MixedImages):
            ways = "resize", "crop"
            offers = {f"{way.capitalize()} to Match": partial(retry, match=way) for way in ways}
            self._notices.post(f"{error.difference}.", offers)
        elif isinstance(error, DamagedImage):
            self._notices.post(str(error), {"Open the Rest": partial(retry, skip_damaged=True)})
        self.changed.emit()

    def _stop_opening(self) -> None:
        """A file that is still being read must not land on top of an undo."""
        if self._opening.busy:
            self._opening.cancel()
            self.changed.emit()

    def _on_document_changed(self) -> None:
        if self._document.workspace.images.source != self.source:
            self._reread()

    def _on_document_replaced(self) -> None:
        """Another workspace may name the same files, which may have changed since."""
        self._opening.cancel()
        if not self._rereading.busy:
            self._reread()

    def _reread_if_mapped_file_changed(self) -> None:
        try:
            if self.images:
                check_unchanged(self.images)
        except InputError:
            self._reread()

    def _reread(self) -> None:
        self.source = source = self._document.workspace.images.source
        self.images = None
        self._rereading.cancel()
        if source:
            failed = partial(self._on_reread_failed, source)
            label = f"Reading {source.name}"
            self._rereading.submit(
                partial(_read, source), self._on_reread, label, failed, reads_pixels=False
            )
        self.changed.emit()

    def _on_reread(self, reading: _Reading) -> None:
        self._set_images(reading)
        self._report_change(reading)
        self.changed.emit()

    def _on_reread_failed(self, source: Source, _: BaseException) -> None:
        if missing := [path for path in source.paths if not os.path.exists(path)]:  # noqa: PTH110
            self.lost.emit(source, missing[0])
        self.changed.emit()

    def _set_images(self, reading: _Reading) -> None:
        self.images, self.contrast = reading.images, reading.contrast
        sentences = list(reading.images.notes)
        if skipped := reading.images.skipped:
            more = f" So were {len(skipped) - 1} more." if len(skipped) > 1 else ""
            sentences.append(f"{skipped[0]} It was left out.{more}")
        if sentences:
            self._notices.post(" ".join(sentences))

    def _report_change(self, reading: _Reading) -> None:
        state = self._document.workspace.images
        if state.source and state.source.checksum not in (None, reading.source.checksum):
            accept = partial(self.open, replace(state, source=reading.source))
            self._notices.post(
                f"{state.source.name} has changed since this work was done on it, so the results "
                "may differ.",
                {"Accept the Change": accept},
            )


def _read(source: Source, progress: Progress) -> _Reading:
    images, checksum = read_with_checksum(source, progress)
    contrast = Contrast.automatic(images.pixels, images.no_data)
    return _Reading(replace(source, checksum=checksum), images, contrast)
