"""Jobs that find outlines on the photos. Each ends in one edit."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from pcadesk.core import outlines
from pcadesk.core.arrays import Array
from pcadesk.core.ellipse import FITS
from pcadesk.core.errors import InputError
from pcadesk.core.outlines import Example, Outline
from pcadesk.core.progress import Progress, nth_subprogress, subprogress
from pcadesk.core.wording import count
from pcadesk.document.ellipses import Photo, PointSet, distinct_name, free_names
from pcadesk.files.photos import DecodedPhoto
from pcadesk.model.ellipse.fitter import Fitted
from pcadesk.model.ellipse.photos import room_for_copies
from pcadesk.model.worker import JobQueue, Policy

if TYPE_CHECKING:
    from pcadesk.model.ellipse.model import EllipsesModel


class _Search:
    """One job, from the state in which it was asked for. Its methods run on the worker."""

    def __init__(self, model: "EllipsesModel", picture: DecodedPhoto) -> None:
        self.state, self.example, self._start = model.state, model.current, picture
        self._fitted = _by_frame(model.fitter.fitted.values())
        self._room = room_for_copies(self.state)
        self.found: dict[int, list[Outline]] = {}
        """The new outlines, by the frame of their photo."""
        self.track = ""
        self.joined: list[str] = []
        """The names of ellipses that were there already, and turned out to be on the track."""
        self.recorded: list[Photo] = []
        self.problems: list[str] = []
        """A sentence for each photo that gave nothing."""
        self.report = ""

    def find_one(self, progress: Progress, at: Array) -> None:
        try:
            outline = outlines.find_outline(self._start.pixels, at.tolist())
        except InputError as error:
            self.report = f"{error} Click further inside, or use Draw."
        else:
            if not self._keep(self._start, [outline]):
                self.report = "That outline has been measured already."

    def find_similar(self, progress: Progress, photos: Sequence[Photo]) -> None:
        example = _describe(self._start, self.example)
        for picture, share in self._pictures(photos, progress):
            self._keep(picture, outlines.find_similar(picture.pixels, example, share))

    def follow(self, progress: Progress) -> None:
        """Follow the example to the last photo of its size, and back to the first."""
        self.track, self.joined = self.example.track or self.example.name, [self.example.name]
        photos = list(self.state.sequence_of(self.example.frame).values())
        here = [each.frame for each in photos].index(self.example.frame)
        first = _describe(self._start, self.example)
        turn = 1 - here / len(photos)
        for run, span in ((photos[here + 1 :], (0, turn)), (photos[:here][::-1], (turn, 1))):
            example = first
            for picture, _ in self._pictures(run, subprogress(progress, *span)):
                if picture.size == self._start.size:
                    there = self._follow_into(picture, example)
                    example = _describe(picture, there) if there else example

    def _follow_into(self, picture: DecodedPhoto, example: Example) -> Outline | PointSet | None:
        """Return the object in one photo. An ellipse that it has there already stays."""
        there = self._fitted[picture.photo.frame]
        known = next((e for e in there if e.ellipse.track == self.track and e.fit), None)
        if known is None:
            if (outline := outlines.follow(picture.pixels, example)) is None:
                self.problems.append(f"It was not found on {picture.photo.name}.")
                return None
            if self._keep(picture, [outline]):
                return outline
            known = next(each for each in there if not _unknown([outline], [each]))
        self.joined.append(known.ellipse.name)
        return known.ellipse

    def _pictures(
        self, photos: Sequence[Photo], progress: Progress
    ) -> Iterator[tuple[DecodedPhoto, Progress]]:
        """Yield in turn those with the example's channels, so that only one is held at a time."""
        for done, photo in enumerate(photos):
            progress(done / len(photos))
            if not photo.has_picture:
                continue
            try:
                picture = self._start if self._start.is_of(photo) else DecodedPhoto.read(photo)
            except InputError as error:
                self.problems.append(str(error))
                continue
            if picture.pixels.shape[2:] == self._start.pixels.shape[2:]:
                yield picture, nth_subprogress(progress, done, len(photos))
            else:
                self.problems.append(f"{photo.name} has other channels, so it was passed over.")

    def _keep(self, picture: DecodedPhoto, found: list[Outline]) -> bool:
        """Keep the outlines that the photo lacks, and say whether there were any."""
        photo = self.state.photo_of[picture.photo.frame]
        if new := _unknown(found, self._fitted[photo.frame]):
            self.found[photo.frame] = new
            if not photo.is_recorded:
                self.recorded.append(picture.recorded(photo, copy=self._room > 0))
                self._room -= len(self.recorded[-1].encoded or b"")
        return bool(new)


class Finder(QObject):
    reported = Signal(str)
    """What a search found, or that it found nothing."""

    def __init__(self, model: "EllipsesModel") -> None:
        super().__init__(model)
        self._model = model
        self._clicks = model.worker.queue(Policy.IN_TURN)
        self._searches = model.worker.queue(Policy.REPLACE, threads=2)
        model.document.replaced.connect(self._clicks.cancel)
        model.document.replaced.connect(self._searches.cancel)

    def find(self, at: Array) -> None:
        """Measure the object around a position on the photo in view."""
        self._submit(self._clicks, "Find Outline", partial(_Search.find_one, at=at))

    def find_all(self, *, on_every_photo: bool = False) -> None:
        """Measure every object that is like the current ellipse's."""
        state, frame = self._model.state, self._model.current.frame
        photos = [each for each in state.photos if on_every_photo or each.frame == frame]
        run = partial(_Search.find_similar, photos=photos)
        self._submit(self._searches, "Find All Like This", run, "Finding all like this")

    def follow(self) -> None:
        """Measure the current ellipse's object on the other photos."""
        self._submit(self._searches, "Follow", _Search.follow, "Following it through the photos")

    def snap(self) -> None:
        """Move the current ellipse's points to the edge that is near them."""
        model, picture, ellipse = self._model, self._model.photos.picture, self._model.current

        def done(points: Array) -> None:
            if model.state.named.get(ellipse.name) is ellipse:
                snapped = model.state.with_ellipses([ellipse.with_points(points, drawn=0)])
                model.edit("Snap to the Edge", snapped)

        if picture:
            self._clicks.submit(
                lambda _: outlines.snap_points(picture.pixels, ellipse.points), done
            )

    def _submit(
        self, jobs: JobQueue, step: str, run: Callable[[_Search, Progress], None], label: str = ""
    ) -> None:
        if picture := self._model.photos.picture:
            search = _Search(self._model, picture)
            jobs.submit(partial(run, search), lambda _: self._on_done(search, step, label), label)

    def _on_done(self, search: _Search, step: str, label: str) -> None:
        """Add what was found to the state as it is now, which the user may have edited."""
        model, state, then = self._model, self._model.state, search.state.photo_of
        photos = {
            p.frame: p for p in state.photos if p.frame in then and p.is_same_as(then[p.frame])
        }
        added = list(self._new_ellipses(search, photos))
        joined = [state.named[name] for name in search.joined if name in state.named]
        recorded = [
            replace(each, scale=now.scale, contrast=now.contrast)
            for each in search.recorded
            if (now := photos.get(each.frame)) and not now.is_recorded
        ]
        tracked = [replace(each, track=search.track) for each in joined if not each.track]
        model.edit(step, state.with_photos(recorded).with_ellipses(tracked + added))
        if label:
            check = " Check the dashed ones: Delete removes one, and Shift+D all of them."
            found = f"Found {len(added):,} more."
            self.reported.emit(found + check * any(each.marks for each in added))
        elif search.report:
            self.reported.emit(search.report)
        if problems := search.problems:
            more = f" ({count(len(problems) - 1, 'more photo')} gave nothing.)"
            model.notices.post(problems[0] + more * (len(problems) > 1))

    def _new_ellipses(self, search: _Search, frames: Iterable[int]) -> Iterator[PointSet]:
        """They get the example's fit where that suits their points. An empty example is filled."""
        model, example, track = self._model, search.example, search.track
        newer = _by_frame(e for n, e in model.fitter.fitted.items() if n not in search.state.named)
        taken = {each.name for each in model.state.ellipses if each.count}
        names = free_names(
            model.draft(example.frame).name if example.count else example.name, taken
        )
        method = "geometric" if FITS[example.method].uses_spread else example.next_method
        for number, frame in enumerate(frames, 1):
            for outline in _unknown(search.found.get(frame, []), newer[frame]):
                name = distinct_name(f"{track} #{number}", taken) if track else next(names)
                points = outline.points.astype("<f8").tobytes()
                found = PointSet(name, points, frame, method, (), marks=outline.marks, track=track)
                is_arc = outline.method == "circle" != method
                yield replace(found, method="circle", is_arc=True) if is_arc else found


def _describe(picture: DecodedPhoto, shape: Outline | PointSet) -> Example:
    method = "circle" if shape.method == "circle" else "geometric"
    return outlines.describe(picture.pixels, shape.points, method)


def _by_frame(ellipses: Iterable[Fitted]) -> dict[int, list[Fitted]]:
    by_frame = defaultdict(list)
    for each in ellipses:
        by_frame[each.ellipse.frame].append(each)
    return by_frame


def _unknown(found: list[Outline], known: list[Fitted]) -> list[Outline]:
    """Return the outlines that are not of an object that one of the known ellipses stands for."""
    if not (found and known):
        return found
    shapes = ((each if each.fit else each.completed()).in_pixels for each in known)
    return outlines.without_known(found, filter(None, shapes))
