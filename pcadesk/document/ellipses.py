"""What a user has chosen in the Ellipse tab: photos, and sets of points to fit ellipses to.

Every photo and every set of points belongs to a coordinate frame, which is a number. Sets in one
frame share their units and are drawn together. In a photo's frame the coordinates are its pixels,
with y down and the first pixel from 0 to 1.
"""

import math
import re
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count
from typing import Annotated

import numpy as np
from numpy.typing import ArrayLike

from pcadesk.core.arrays import Array
from pcadesk.core.display import Contrast
from pcadesk.core.ellipse import FITS, PATTERNS, SPREADS, Ellipse, generate_points
from pcadesk.core.ellipse.comparison import FitRequest
from pcadesk.core.outlines import MARKS
from pcadesk.document.fields import Index, Positive, one_of
from pcadesk.document.image_set import PixelSize
from pcadesk.document.source import Source

_NUMBERED = re.compile(r"(.*?)([0-9]{1,9})", re.DOTALL)


@dataclass(frozen=True)
class Scale:
    """The real width of one pixel, as set by hand."""

    width: Positive
    unit: str


@dataclass(frozen=True)
class Photo:
    """A picture to measure on. Until there is work on it, it only names its file."""

    name: str
    frame: Index = field(metadata={"key": "sheet"})
    source: Source | None = None
    page: Index = 0
    """Which image of the source's file it is."""
    encoded: bytes | None = field(default=None, repr=False)
    """The workspace's own copy: an image file with the pixels, and no other metadata."""
    checksum: int | None = None
    """Of the pixels, as they were when the work on them began."""
    calibration: PixelSize | None = None
    """From the file. With the unit "px", it gives only the shape of a pixel."""
    scale: Scale | None = None
    """It overrules the size of the calibration, and keeps its ratio of the pixel's sides."""
    contrast: Contrast | None = None
    pasted: bool = False

    def is_valid(self) -> bool:
        return 1e-6 < self.aspect < 1e6

    @property
    def aspect(self) -> float:
        """A pixel's height over its width."""
        return self.calibration.y / self.calibration.x if self.calibration else 1.0

    @property
    def has_picture(self) -> bool:
        """False for the former photos of a version 1 workspace, of which only the name is left."""
        return self.source is not None or self.encoded is not None

    @property
    def is_recorded(self) -> bool:
        """Whether the workspace holds all that measurements on it need of its file."""
        return self.checksum is not None or self.encoded is not None

    @cached_property
    def pixel_size(self) -> PixelSize:
        if scale := self.scale:
            return PixelSize(scale.width, scale.width * self.aspect, scale.unit)
        return self.calibration or PixelSize(1.0, 1.0, "px")

    def is_same_as(self, other: "Photo") -> bool:
        """Say whether both stand for one picture, whatever has been done on it."""
        if (self.frame, self.source, self.page) != (other.frame, other.source, other.page):
            return False
        return self.source is not None or self.encoded is other.encoded


@dataclass(frozen=True)
class Generator:
    """How points are made from a known ellipse around the origin."""

    a: Positive = 5.0
    b: Positive = 3.0
    degrees: float = 30.0
    count: Index = 24
    arc: Annotated[float, lambda share: 0 < share <= 1] = 1.0
    """The share of the outline that gets points."""
    noise: Annotated[float, lambda noise: noise >= 0] = 0.1
    pattern: Annotated[str, one_of(PATTERNS)] = "even_t"
    seed: Index = 0

    @property
    def truth(self) -> Ellipse:
        degrees = self.degrees + 90 * (self.a < self.b)
        a, b = max(self.a, self.b), min(self.a, self.b)
        return Ellipse((0.0, 0.0), a, b, math.radians(degrees % 180))

    @property
    def spread(self) -> str:
        return {"filled": "filled", "gaussian": "cloud"}.get(self.pattern, "outline")

    def points(self) -> Array:
        return generate_points(
            self.truth,
            self.count,
            pattern=self.pattern,
            arc=self.arc,
            noise=self.noise,
            seed=self.seed,
        )


@dataclass(frozen=True)
class PointSet:
    """The points of one named ellipse, and how they are fitted."""

    name: str = "Ellipse 1"
    coordinates: bytes = field(default=b"", repr=False)
    """x, y, x, y, … as little-endian float64."""
    frame: Index = field(default=1, metadata={"key": "sheet"})
    method: Annotated[str, one_of(FITS)] = "geometric"
    """The fit that goes into the results."""
    compared: tuple[Annotated[str, one_of(FITS)], ...] = ("pca",)
    """The fits that are shown beside it."""
    spread: Annotated[str, one_of(SPREADS)] = "outline"
    coverage: Annotated[float, lambda share: 0 < share < 1] = 0.95
    projected: bool = False
    """Whether the points' projections onto their first component are drawn."""
    generator: Generator | None = None
    sample: bool = False
    """Whether it is one of our samples, unchanged."""
    unit: str = ""
    """Of the coordinates, if it is known. On a photo, its scale says instead."""
    imported: bool = False
    """Whether the points came as data, which a stray click must not edit."""
    source: Source | None = None
    """The table that they were read from."""
    marks: tuple[Annotated[str, one_of(MARKS)], ...] = ()
    """Why an outline that was found deserves a look."""
    is_arc: bool = False
    """Whether its fit is a circle only because too little of the object was found."""
    track: str = ""
    """What the ellipses of one object share, once it has been followed through the photos."""
    drawn: Index = 0
    """How many of the points were laid by strokes of the mouse, and not snapped since."""

    def is_valid(self) -> bool:
        return len(self.coordinates) % 16 == 0 and bool(np.isfinite(self.points).all())

    @property
    def count(self) -> int:
        return len(self.coordinates) // 16

    @property
    def points(self) -> Array:
        """(n, 2), read-only."""
        return np.frombuffer(self.coordinates, "<f8").reshape(-1, 2)

    @property
    def methods(self) -> tuple[str, ...]:
        """Every fit that is shown, the one for the results first."""
        return tuple(dict.fromkeys((self.method, *self.compared)))

    @property
    def next_method(self) -> str:
        """The fit that the ellipses after it get."""
        return "geometric" if self.is_arc and self.method == "circle" else self.method

    @cached_property
    def label(self) -> str:
        """Its short name on the canvas: "7" for "Ellipse 7"."""
        name = self.track or self.name
        return numbered[2] if (numbered := _NUMBERED.fullmatch(name)) else name

    def with_points(self, points: ArrayLike, drawn: int | None = None) -> "PointSet":
        """Whoever edits a doubtful outline has looked at it, so that mark goes."""
        marks = tuple(mark for mark in self.marks if mark != "doubtful")
        coordinates = np.asarray(points, "<f8").tobytes()
        drawn = min(self.drawn if drawn is None else drawn, len(coordinates) // 16)
        return replace(self, coordinates=coordinates, marks=marks, drawn=drawn)

    def with_spread(self, spread: str) -> "PointSet":
        """Say what the points are. Fits to the boundary suit only an outline."""
        if spread == self.spread:
            return self
        if spread == "outline":
            return replace(self, spread=spread, method="geometric", compared=("pca",))
        return replace(self, spread=spread, method="pca", compared=())

    def fit_request(self, aspect: float) -> FitRequest:
        truth = self.generator.truth if self.generator else None
        choices = self.methods, self.spread, self.coverage
        return FitRequest(self.coordinates, aspect, *choices, truth, self.drawn)


@dataclass(frozen=True)
class EllipsesState:
    ellipses: tuple[PointSet, ...] = ()
    """No two have one name."""
    photos: tuple[Photo, ...] = ()
    """No two have one frame."""

    def is_valid(self) -> bool:
        return len(self.named) == len(self.ellipses) and len(self.photo_of) == len(self.photos)

    @cached_property
    def named(self) -> dict[str, PointSet]:
        return {each.name: each for each in self.ellipses}

    @cached_property
    def photo_of(self) -> dict[int, Photo]:
        """The photos by their frame."""
        return {each.frame: each for each in self.photos}

    @cached_property
    def work(self) -> object:
        """All but empty ellipses, unchanged samples, and photos that were only looked at."""
        ellipses = tuple(each for each in self.ellipses if each.coordinates and not each.sample)
        frames = {each.frame for each in ellipses}
        return ellipses, tuple(p for p in self.photos if p.frame in frames or p.scale or p.pasted)

    @property
    def free_frame(self) -> int:
        return max({1, *self.photo_of, *(each.frame for each in self.ellipses)}) + 1

    def in_frame(self, frame: int) -> list[PointSet]:
        return [each for each in self.ellipses if each.frame == frame]

    def sequence_of(self, frame: int) -> dict[int, Photo]:
        """Return the photos that an object in this frame is followed through, numbered from 1.

        They are the pages of its stack, or else all photos that are in no stack.
        """
        stacks = {each.source for each in self.photos if each.page}
        if (photo := self.photo_of.get(frame)) and photo.source in stacks:
            return {each.page + 1: each for each in self.photos if each.source == photo.source}
        return dict(enumerate((each for each in self.photos if each.source not in stacks), 1))

    def pixel_size(self, ellipse: PointSet) -> PixelSize:
        """Return what takes its coordinates to real units. Only a photo has a scale."""
        photo = self.photo_of.get(ellipse.frame)
        return photo.pixel_size if photo else PixelSize(1.0, 1.0, ellipse.unit)

    def with_ellipses(self, ellipses: Iterable[PointSet]) -> "EllipsesState":
        """Put these in the place of those with their names, or else at the end."""
        named = self.named | {each.name: each for each in ellipses}
        return replace(self, ellipses=tuple(named.values()))

    def with_photos(self, photos: Iterable[Photo]) -> "EllipsesState":
        """Put these in the place of those with their frames, or else at the end."""
        photo_of = self.photo_of | {each.frame: each for each in photos}
        return replace(self, photos=tuple(photo_of.values()))

    def without_placeholders(self) -> "EllipsesState":
        """Empty ellipses and unchanged samples make way for what arrives."""
        return replace(self, ellipses=tuple(e for e in self.ellipses if e.count and not e.sample))


def tidy_name(name: str) -> str:
    """Return a name as one line of visible characters."""
    return "".join(filter(str.isprintable, " ".join(name.split())))


def distinct_name(name: str, taken: Container[str]) -> str:
    """Return a name that the user gave, marked if it is taken: "Cell 3 (2)"."""
    marked = (f"{name} ({number})" if number > 1 else name for number in count(1))
    return next(each for each in marked if each not in taken)


def free_names(name: str, taken: Container[str]) -> Iterator[str]:
    """Yield the name and those after it, unless they are taken: after "Cell 1" comes "Cell 2"."""
    numbered = _NUMBERED.fullmatch(name)
    stem, digits = numbered.groups() if numbered else (f"{name} ", "1")
    for number in count(int(digits)):
        following = f"{stem}{number:0{len(digits)}}" if number > int(digits) else name
        if following not in taken:
            yield following
