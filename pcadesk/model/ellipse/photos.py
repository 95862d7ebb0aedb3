"""Opening the photo behind the points, and setting its scale."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import QObject, Signal

from pcadesk.core.progress import Progress, subprogress
from pcadesk.core.wording import count
from pcadesk.document.ellipses import PHOTO_SHEET, Photo, Ruler
from pcadesk.document.image_set import ImageSet
from pcadesk.model.ellipse import edits
from pcadesk.model.ellipse.model import EllipsesModel
from pcadesk.model.ellipse.picture import Picture, first_photo
from pcadesk.model.worker import Policy


class Photos(QObject):
    changed = Signal()
    """A picture was decoded after its photo came back, by undo or with a workspace."""

    def __init__(self, model: EllipsesModel) -> None:
        super().__init__(model)
        self._model = model
        self._opening = model.worker.queue(Policy.REPLACE, threads=2)
        self._decoding = model.worker.queue(Policy.REPLACE, threads=2)
        self._wanted: bytes | None = None
        self.picture: Picture | None = None
        """The workspace's photo, once it is decoded."""
        model.changed.connect(self._follow)
        model.started_over.connect(self._opening.cancel)
        self._follow()

    @property
    def measured(self) -> int:
        """How many ellipses have points on the photo."""
        ellipses = self._model.measuring.ellipses
        return sum(each.count > 0 for each in ellipses if each.sheet == PHOTO_SHEET)

    def open(
        self,
        read: Callable[[Progress], ImageSet],
        agreed: Callable[[], bool],
        *,
        pasted: bool = False,
        first_name: str = "Ellipse 1",
    ) -> None:
        """Read images on the worker, and put the first behind a new ellipse.

        `agreed` is asked once they are read, so that it speaks for points clicked meanwhile too.
        """

        def work(progress: Progress) -> tuple[Photo, Picture, int]:
            images = read(subprogress(progress, 0, 0.5))
            progress(0.5)
            return *first_photo(images, pasted), len(images.names)

        def done(result: tuple[Photo, Picture, int]) -> None:
            photo, picture, images = result
            if self.measured and not agreed():
                return
            self._show(picture)
            model = self._model
            model.edit("Open Photo", edits.with_photo(model.measuring, photo, first_name), -1)
            if images > 1:
                model.notices.post(
                    f"This is the first of {count(images, 'image')}; for another, open them in the "
                    "Images tab and choose Edit › Measure on This Image."
                )

        self._opening.submit(work, done, "Opening the photo")

    def remove(self) -> None:
        self._model.edit("Remove Photo", edits.with_photo(self._model.measuring, None), -1)

    def set_ruler(self, ruler: Ruler | None) -> None:
        measuring = self._model.measuring
        if measuring.photo:
            photo = replace(measuring.photo, ruler=ruler)
            self._model.edit("Set Scale", replace(measuring, photo=photo))

    def _follow(self) -> None:
        photo = self._model.measuring.photo
        if (photo and photo.encoded) == self._wanted:
            return
        self._show(None)
        if photo:
            self._wanted = photo.encoded
            self._decoding.submit(lambda _: Picture.of(photo), self._decoded)

    def _decoded(self, picture: Picture) -> None:
        self._show(picture)
        self.changed.emit()

    def _show(self, picture: Picture | None) -> None:
        self._decoding.cancel()
        self.picture, self._wanted = picture, picture.encoded if picture else None
