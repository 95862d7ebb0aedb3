"""What a user has chosen in the Ellipse tab."""

import math
from dataclasses import dataclass, field, replace
from typing import Annotated

import numpy as np

from pcadesk.core.arrays import Array
from pcadesk.core.ellipse import METHODS, PATTERNS, SPREADS
from pcadesk.document.fields import Index, Positive, one_of
from pcadesk.document.image_set import PixelSize

PHOTO_SHEET = 0
"""The sheet whose coordinates are the photo's pixels. The top left pixel spans 0 to 1."""


@dataclass(frozen=True)
class Ruler:
    """Two places on the photo, in its pixels, and the real length between them."""

    start: tuple[float, float]
    end: tuple[float, float]
    length: Positive
    unit: str

    def is_valid(self) -> bool:
        return self.start != self.end


@dataclass(frozen=True)
class Photo:
    """The picture behind the points, with its scale."""

    name: str
    encoded: bytes = field(repr=False)
    """An image file that holds the pixels, and nothing about where they were taken."""
    calibration: PixelSize | None = None
    """From the file that the photo came from."""
    ruler: Ruler | None = None
    """Set by hand. It overrules the calibration."""
    pasted: bool = False

    @property
    def pixel_size(self) -> PixelSize:
        size = self.calibration or PixelSize(1.0, 1.0, "px")
        if self.ruler is None:
            return size
        # One length cannot tell the shape of a pixel, so that stays as calibrated.
        (x0, y0), (x1, y1) = self.ruler.start, self.ruler.end
        factor = self.ruler.length / math.hypot((x1 - x0) * size.x, (y1 - y0) * size.y)
        return PixelSize(factor * size.x, factor * size.y, self.ruler.unit)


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
    """One of `core.ellipse.PATTERNS`."""
    seed: Index = 0


@dataclass(frozen=True)
class PointSet:
    """The points of one named ellipse, and how they are fitted."""

    name: str = "Ellipse 1"
    coordinates: bytes = field(default=b"", repr=False)
    """x, y, x, y, … as little-endian float64."""
    sheet: Index = 1
    """Sets on one sheet share their units, and are drawn together."""
    method: Annotated[str, one_of(METHODS)] = "geometric"
    """The fit that goes into the results."""
    compared: tuple[Annotated[str, one_of(METHODS)], ...] = ("pca",)
    """The fits that are shown beside it."""
    spread: Annotated[str, one_of(SPREADS)] = "outline"
    coverage: Annotated[float, lambda share: 0 < share < 1] = 0.95
    projected: bool = False
    """Whether the points' projections onto their first component are drawn."""
    generator: Generator | None = None
    sample: bool = False
    """Whether the points are still those of one of our samples."""
    unit: str = ""
    """Of the coordinates, if it is known. On the photo, its scale says instead."""
    former_photo: str | None = None
    """The name of the photo that the points were measured on, once that is gone."""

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

    def is_outline_for(self, method: str) -> bool:
        """Say whether a method takes the points to lie on the ellipse, and not inside it."""
        return method != "pca" or self.spread == "outline"

    def with_points(self, points: Array) -> "PointSet":
        return replace(self, coordinates=np.asarray(points, "<f8").tobytes(), sample=False)


@dataclass(frozen=True)
class EllipsesState:
    ellipses: tuple[PointSet, ...] = (PointSet(),)
    """At least one, and no two of one name."""
    photo: Photo | None = None

    def is_valid(self) -> bool:
        return 0 < len({each.name for each in self.ellipses}) == len(self.ellipses)

    @property
    def work(self) -> object:
        """What took effort, or cannot be had again. The choice of a fit is not work."""
        placed = tuple(
            (each.name, each.sheet, each.coordinates)
            for each in self.ellipses
            if each.count and not each.sample
        )
        measured = any(sheet == PHOTO_SHEET for _, sheet, _ in placed)
        photo = self.photo
        return placed, photo if photo and (measured or photo.ruler or photo.pasted) else None

    def pixel_size(self, ellipse: PointSet) -> PixelSize:
        """Return what takes its coordinates to real units. Only the photo has a scale."""
        if self.photo and ellipse.sheet == PHOTO_SHEET:
            return self.photo.pixel_size
        return PixelSize(1.0, 1.0, ellipse.unit)

    def photo_name(self, ellipse: PointSet) -> str | None:
        """Return which photo it lies or lay on. If there is one, its y runs down."""
        if self.photo and ellipse.sheet == PHOTO_SHEET:
            return self.photo.name
        return ellipse.former_photo
