"""All that the canvas shows, as one frozen value, and where that lies on the screen.

A figure is drawn from the same value, so nothing here needs a widget or the GUI thread.
"""

import math
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtGui import QColor, QImage

from pcadesk.core.arrays import Array
from pcadesk.core.display import Contrast
from pcadesk.core.ellipse import Ellipse, EllipseFit
from pcadesk.core.rasters import Patch
from pcadesk.document.image_set import PixelSize
from pcadesk.files.photos import DecodedPhoto
from pcadesk.gui.painting import image_like
from pcadesk.gui.viewport import Viewport
from pcadesk.model.ellipse.fitter import Fitted

MOST_DOTS = 2000
"""More points than this are drawn as their density."""
_POINTS_AT_ONCE = 100_000
_DENSITY_LEVELS = 1024
_MOST_CORNERS = 4000
_FAR = 1e7
"""Screen pixels. Qt cannot draw to positions much farther away."""


@dataclass(frozen=True, eq=False)
class Tile:
    """An image, and the rectangle of the data that it covers."""

    image: QImage
    corners: Array
    """(2, 2): where its top left and its bottom right corner lie."""


@dataclass(frozen=True, eq=False)
class Selection:
    """Selected points (m, 2). It compares by identity, since there may be a million."""

    points: Array = field(default_factory=lambda: np.empty((0, 2)))


NO_SELECTION = Selection()


@dataclass(frozen=True)
class CanvasScene:
    viewport: Viewport
    size: PixelSize
    frame: int
    others: tuple[Fitted, ...]
    current: Fitted | None
    """It is drawn in full: with its comparisons, its axes and its angle."""
    selection: Selection
    picture: DecodedPhoto | None
    contrast: Contrast | None
    layers: frozenset[str]
    """Which of "Residuals", "Labels" and "Points" are drawn."""

    @property
    def ellipses(self) -> tuple[Fitted, ...]:
        return (*self.others, self.current) if self.current else self.others

    @property
    def background(self) -> "CanvasScene":
        """The part that is slow to draw: all but the current ellipse, unless that is dense."""
        if self.current and self.current.ellipse.count > MOST_DOTS:
            is_dense = len(self.selection.points) > MOST_DOTS
            return self if is_dense else replace(self, selection=NO_SELECTION)
        return replace(self, current=None, selection=NO_SELECTION)

    def to_screen(self, positions: ArrayLike) -> Array:
        """Return the screen positions of a fit's positions (…, 2), whose y is in x's unit."""
        in_frame = np.divide(positions, (1, abs(self.viewport.stretch)))
        return np.clip(self.viewport.to_screen(in_frame), -_FAR, _FAR)

    def visible(self, points: Array) -> Array:
        """Return the screen positions of those of the frame's points (n, 2) that are in view."""
        around = np.array([(-8, -8), self.viewport.size + 8])
        return self.viewport.to_screen(points[inside(self.viewport, points, around)])

    def band(self, fit: EllipseFit) -> Array | None:
        """Return the 95% band as a polygon (n, 2), unless the fit is too large to draw it true."""
        corners = self._corners(fit)
        edges = fit.band(corners) if corners < _MOST_CORNERS else None
        return self.to_screen(np.vstack([edges[0][::-1], edges[1]])) if edges else None

    def outline(self, ellipse: Ellipse) -> list[Array]:
        """Return the stretches (n, 2) of a fit's outline that come near the screen."""
        t, view = np.linspace(-np.pi, np.pi, self._corners(ellipse)), self.viewport
        if len(t) == _MOST_CORNERS:  # It dwarfs the screen, so add the points nearest to that.
            grid = np.mgrid[-0.2:1.2:30j, -0.2:1.2:30j].reshape(2, -1).T * view.size
            t = np.union1d(t, ellipse.project((view.to_data(grid) * (1, abs(view.stretch))).T).t)
        line = self.to_screen(ellipse.place(ellipse.a * np.cos(t), ellipse.b * np.sin(t)))
        low, high = np.minimum(line[:-1], line[1:]), np.maximum(line[:-1], line[1:])
        near = ((high > -8) & (low < view.size + 8)).all(axis=1)
        return [line[start : stop + 1] for start, stop in runs(np.flatnonzero(near)).tolist()]

    def _corners(self, ellipse: Ellipse) -> int:
        """Return how many corners make the outline look smooth: within a fifth of a pixel."""
        return int(min(24 + 5 * math.sqrt(ellipse.a * self.viewport.zoom), _MOST_CORNERS))


def on_screen(viewport: Viewport, fit: Ellipse) -> tuple[float, float, float, float, float]:
    """Return x, y, a, b and the angle of a fit on the screen, without numpy's delay."""
    zoom, down = viewport.zoom, math.copysign(1, viewport.stretch)
    x = (fit.center[0] - viewport.x) * zoom + viewport.width / 2
    y = (down * fit.center[1] - viewport.y * viewport.stretch) * zoom + viewport.height / 2
    return x, y, fit.a * zoom, fit.b * zoom, down * fit.angle


def inside(viewport: Viewport, points: Array, box: ArrayLike) -> Array:
    """Return the indices of the points (n, 2) between two screen positions (2, 2)."""
    (left, low), (right, high) = np.sort(viewport.to_data(box), axis=0)
    x, y = points.T
    near = np.flatnonzero((x >= left) & (x <= right))
    return near[(y[near] >= low) & (y[near] <= high)]


def bounds_of(points: Array) -> Array:
    """Return the least and the greatest x and y (2, 2) of the points (n, 2)."""
    x, y = points.T  # Column by column is several times quicker than along an axis.
    return np.array([[x.min(), y.min()], [x.max(), y.max()]])


def runs(indices: Array) -> Array:
    """Return the start and stop (m, 2) of each unbroken run in rising indices."""
    if len(indices) and indices[-1] - indices[0] == len(indices) - 1:
        return np.array([[indices[0], indices[-1] + 1]])
    first = np.diff(indices, prepend=-2) > 1
    return np.column_stack([indices[first], indices[np.roll(first, -1)] + 1])


def photo_tile(picture: DecodedPhoto, contrast: Contrast | None, patch: Patch) -> Tile:
    alpha = picture.alpha.values(patch) if picture.alpha else None
    values, contrast = picture.raster.values(patch), contrast or picture.contrast
    corners = patch.step * np.array([[patch.left, patch.top], [patch.right, patch.bottom]])
    return Tile(image_like(picture.images, values, contrast, alpha), corners)


def overview(picture: DecodedPhoto, contrast: Contrast | None, longest: int) -> Tile:
    """Return the whole photo, about so many pixels along its longer side."""
    whole = Viewport(longest, longest).showing(picture.size)
    return photo_tile(picture, contrast, whole.patch)


def in_view(sets: list[Array], viewport: Viewport) -> Array:
    """Return those points (n, 2) of the sets that the viewport shows."""
    screen = [(0, 0), (viewport.width, viewport.height)]
    blocks = (block for points in sets for block in _blocks(points))
    shown = [block.take(inside(viewport, block, screen), axis=0) for block in blocks]
    return np.concatenate([np.empty((0, 2)), *shown])


def density(points: Array, viewport: Viewport, colour: str, among: int) -> Tile:
    """Return points (n, 2) in view as a tile that is more opaque where they pile up.

    Among very many points, each is drawn finer.
    """
    ratio = viewport.pixel_ratio
    width, height = np.maximum(np.round(viewport.size * ratio), 1).astype(int).tolist()
    (left, top), (right, bottom) = corners = viewport.corners
    counts = np.zeros((height, width), np.int32)
    for x, y in (block.T for block in _blocks(points)):
        columns = np.minimum((x - left) * (width / (right - left)), width - 1).astype(np.intp)
        rows = np.minimum((y - top) * (height / (bottom - top)), height - 1).astype(np.intp)
        np.add.at(counts.ravel(), rows * width + columns, np.int32(1))
    counts = _box_sum(counts, round(ratio) if among < 200_000 else round(ratio) // 2)

    most = int(np.clip(counts.max(), 16, _DENSITY_LEVELS))
    opacity = np.append(0, 0.4 + 0.6 * np.log(np.arange(1, most + 1)) / np.log(most))
    tint = QColor(colour)
    shades = (opacity[:, None] * (255, tint.red(), tint.green(), tint.blue())).astype(np.uint32)
    words = np.bitwise_or.reduce(shades << np.array([24, 16, 8, 0], np.uint32), axis=1)
    pixels = words.take(counts, mode="clip")
    image = QImage(pixels.data, width, height, QImage.Format.Format_ARGB32_Premultiplied)
    return Tile(image.copy(), corners)


def _blocks(points: Array) -> list[Array]:
    """Cut points into blocks, between which the GUI thread can take the interpreter."""
    return np.split(points, range(_POINTS_AT_ONCE, len(points), _POINTS_AT_ONCE))


def _box_sum(counts: Array, reach: int) -> Array:
    """Return the sum over the square that reaches so many cells around each cell."""
    for axis in (0, 1) if reach else ():
        total = counts.copy()
        source, target = counts.swapaxes(0, axis), total.swapaxes(0, axis)
        for shift in range(1, reach + 1):
            target[shift:] += source[:-shift]
            target[:-shift] += source[shift:]
        counts = total
    return counts
