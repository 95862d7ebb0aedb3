"""The photos: adding them, loading the one in view, and their scale and contrast."""

from collections.abc import Callable, Generator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from pcadesk.core.display import Contrast
from pcadesk.core.errors import InputError
from pcadesk.core.progress import Progress
from pcadesk.document.ellipses import EllipsesState, Photo, Scale, distinct_name
from pcadesk.document.image_set import ImageSet, subset
from pcadesk.document.source import Source
from pcadesk.files.photos import DecodedPhoto, list_photos
from pcadesk.files.sources import read_source
from pcadesk.model.async_result import AsyncResult
from pcadesk.model.worker import Policy

if TYPE_CHECKING:
    from pcadesk.model.ellipse.model import EllipsesModel

COPIED_BYTES = 200_000_000
"""Photos with work on them are copied into the workspace, until the copies take this much."""

_Opened = tuple[list[Photo], tuple[str, ...]]
"""Photos, and what their reader should know."""


class Photos(QObject):
    changed = Signal()
    """The picture of the photo in view has come in, or has failed to."""
    lost = Signal(str, object)
    """This sentence says why the photo in view cannot be read from this path."""

    def __init__(self, model: "EllipsesModel") -> None:
        super().__init__(model)
        self._model = model
        self._opening = model.worker.queue(Policy.IN_TURN)
        self._loading = AsyncResult[Photo, DecodedPhoto](model.worker, _load)
        self._loading.changed.connect(self._on_loaded)
        model.document.replaced.connect(self._on_document_replaced)

    @property
    def picture(self) -> DecodedPhoto | None:
        """The pixels of the photo in view, once they are loaded."""
        picture, photo = self._loading.result, self._model.photo
        return picture if picture and photo and picture.is_of(photo) else None

    @property
    def is_loading(self) -> bool:
        return self._model.photo is not None and self.picture is None and self._loading.busy

    @property
    def shown(self) -> Photo | None:
        """The photo in view, with its file's calibration even before there is work on it."""
        photo, picture = self._model.photo, self.picture
        return picture.recorded(photo, copy=False) if photo and picture else photo

    @property
    def last_shown(self) -> Photo | None:
        picture = self._loading.result
        photo = picture and self._model.state.photo_of.get(picture.photo.frame)
        return photo if picture and photo and picture.is_of(photo) else None

    def update(self) -> None:
        """Load the photo in view, unless that is done."""
        photo = self._model.photo
        if photo and photo.has_picture and self.picture is None:
            self._loading.update(photo)
        elif self.picture and self._loading.current is None:  # Back before another had loaded.
            self._loading.update(self.picture.photo)

    def open(self, source: Source) -> None:
        """Add a photo for each image of the source, and show the first."""
        if source.pasted is None:
            self._enqueue(partial(_listed, source))
        else:
            self._enqueue(lambda progress: _copy(read_source(source, progress), pasted=True))

    def add_image(self, images: ImageSet) -> None:
        """Add a copy of the first of these images."""
        self._enqueue(lambda _: _copy(images, pasted=False))

    def step(self, by: int) -> None:
        """Go to the next photo, or with −1 to the one before."""
        frames, frame = list(self._model.state.photo_of), self._model.current.frame
        index = frames.index(frame) + by if frame in frames else 0
        if 0 <= index < len(frames):
            self._model.show_frame(frames[index])

    def remove(self) -> None:
        """Remove the photo in view, with its ellipses."""
        model = self._model
        if photo := model.photo:
            ellipses = tuple(each for each in model.state.ellipses if each.frame != photo.frame)
            photos = tuple(each for each in model.state.photos if each is not photo)
            model.edit("Remove Photo", replace(model.state, ellipses=ellipses, photos=photos))
            model.notices.mentioned.emit(f"Removed {photo.name}. Undo brings it back.")

    def relocate(self, old: Path, new: Path) -> None:
        """Say where a file is now. Missing ones from its folder are looked for beside it."""
        moved = {old: new}
        for path in {path for path in self._model.input_files if path.parent == old.parent}:
            if not path.exists() and (beside := new.with_name(path.name)).exists():
                moved.setdefault(path, beside)
        found = [
            replace(photo, source=Source((moved[photo.source.paths[0]],)))
            for photo in self._model.state.photos
            if photo.source and photo.source.paths[0] in moved
        ]
        self._put("Locate Photos", found)
        if new == old:  # The file has been put back.
            self._loading.restart()

    def set_scale(self, scale: Scale | None, *, for_all: bool = False) -> None:
        photos = self._with_others(lambda photo: for_all and photo.has_picture)
        self._put("Set Scale", [replace(each, scale=scale) for each in photos])

    def set_contrast(self, contrast: Contrast | None, gesture: object = None) -> None:
        """Set it for the photo in view, and for the other frames of its stack."""
        source = self._model.photo and self._model.photo.source
        photos = self._with_others(lambda photo: bool(source) and photo.source == source)
        self._put("Set Contrast", [replace(each, contrast=contrast) for each in photos], gesture)

    def with_recorded(self, state: EllipsesState, frame: int) -> EllipsesState:
        """Return the state in which work on the photo of this frame no longer needs its file."""
        picture, photo = self._loading.result, self.last_shown
        if not (picture and photo) or photo.frame != frame or photo.is_recorded:
            return state
        return state.with_photos([picture.recorded(photo, copy=room_for_copies(state) > 0)])

    def _with_others(self, is_wanted: Callable[[Photo], bool]) -> list[Photo]:
        """Return the photo in view, ready for work on it, and the others that are wanted."""
        frame = self._model.current.frame
        photos = self.with_recorded(self._model.state, frame).photos
        return [each for each in photos if each.frame == frame or is_wanted(each)]

    def _put(self, label: str, photos: list[Photo], gesture: object = None) -> None:
        self._model.edit(label, self._model.state.with_photos(photos), gesture)

    def _enqueue(self, read: Callable[[Progress], _Opened]) -> None:
        self._opening.submit(read, self._on_opened, "Opening the photos")

    def _on_loaded(self) -> None:
        self.changed.emit()
        photo, error = self._loading.request, self._loading.error
        if isinstance(error, InputError) and photo and photo.source and photo.encoded is None:
            if not (path := photo.source.paths[0]).exists():
                self.lost.emit(f"{path} is missing; what was measured on it is kept.", path)
            elif photo.is_recorded:
                self.lost.emit(str(error), path)

    def _on_opened(self, opened: _Opened) -> None:
        model, (photos, notes) = self._model, opened
        names, added = {each.name for each in model.state.photos}, []
        for frame, photo in enumerate(photos, model.state.free_frame):
            added.append(replace(photo, name=distinct_name(photo.name, names), frame=frame))
            names.add(added[-1].name)
        label = "Open Photo" + "s" * (len(added) > 1)
        model.edit(label, model.state.without_placeholders().with_photos(added))
        model.replaced.emit()
        if notes:
            model.notices.post(" ".join(notes))

    def _on_document_replaced(self) -> None:
        self._opening.cancel()
        self._loading.clear()


def room_for_copies(state: EllipsesState) -> int:
    return COPIED_BYTES - sum(len(each.encoded or b"") for each in state.photos)


def _load(photo: Photo, progress: Progress) -> Generator[DecodedPhoto, None, None]:
    picture = DecodedPhoto.read(photo, progress)
    picture.shrink()
    yield picture
    if not photo.is_recorded:  # Prepare the copy now, so that the first click need not wait.
        progress(1)
        _ = picture.encoded


def _listed(source: Source, progress: Progress) -> _Opened:
    """Refuse a single file that cannot be read. Among several, it says so when it is shown."""
    photos = list_photos(source, progress)
    is_one_file = photos[0].source == photos[-1].source
    return photos, DecodedPhoto.read(photos[0]).images.notes if is_one_file else ()


def _copy(images: ImageSet, *, pasted: bool) -> _Opened:
    source = Source(images.files) if len(images.files) == 1 else None
    photo = Photo(images.names[0], 0, source, pasted=pasted)
    return [DecodedPhoto(photo, subset(images, [0])).recorded(photo, copy=True)], ()
