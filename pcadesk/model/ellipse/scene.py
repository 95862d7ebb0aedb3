"""All that the canvas shows, as one frozen value. A figure is drawn from the same."""

import math
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike

from pcadesk.core.arrays import Array
from pcadesk.core.ellipse import Ellipse, EllipseFit
from pcadesk.document.ellipses import PointSet
from pcadesk.document.image_set import PixelSize
from pcadesk.model.ellipse import crowds
from pcadesk.model.ellipse.answers import Answer
from pcadesk.model.ellipse.picture import Picture, Tile
from pcadesk.model.ellipse.view import View

_MOST_CORNERS = 4000
_FAR = 1e7
"""Screen pixels. Qt cannot draw to places much farther away."""


@dataclass(frozen=True, eq=False)
class Shown:
    ellipse: PointSet
    answer: Answer | None
    selection: Array
    """(m, 2): the selected points."""
    in_front: bool
    """Whether it is drawn in full: with its comparisons, its axes and its angle."""

    @property
    def is_crowd(self) -> bool:
        return self.ellipse.count > crowds.MOST_DOTS

    @property
    def strays(self) -> Array:
        """(m, 2): the points that the robust fit left out."""
        return self.answer.strays if self.answer else np.empty((0, 2))


@dataclass(frozen=True, eq=False)
class Backdrop:
    """What takes too long to work out while painting. It may be for an earlier view."""

    view: View | None = None
    photo: Tile | None = None
    crowds: tuple[Tile, ...] = ()
    dots: Array = field(default_factory=lambda: np.empty((0, 2)))
    """(n, 2): the crowds' points, where the view is so close that they can be told apart."""


@dataclass(frozen=True, eq=False)
class Scene:
    view: View
    size: PixelSize
    ellipses: tuple[Shown, ...]
    """Those on the sheet, the current one last."""
    picture: Picture | None
    backdrop: Backdrop
    residuals: bool

    @property
    def y_runs_down(self) -> bool:
        return self.view.stretch > 0

    @property
    def pixels_per_unit(self) -> float:
        return self.view.zoom / self.size.x

    @property
    def behind(self) -> object:
        """All that lies behind the current ellipse. While it is equal, so is their picture."""
        others = [(each.ellipse, each.answer) for each in self.ellipses[:-1]]
        return self.view, self.size, self.picture, self.backdrop, self.residuals, others

    def spots(self, places: ArrayLike) -> Array:
        """Return where places (…, 2) in real units are on the screen."""
        on_sheet = np.divide(places, (self.size.x, self.size.y))
        return np.clip(self.view.to_screen(on_sheet), -_FAR, _FAR)

    def dots(self, points: Array) -> Array:
        """Return where those of the sheet's points (n, 2) are that fall on the screen."""
        if not len(points):
            return points
        around = self.view.screen + np.array([[-8], [8]])
        return self.view.to_screen(points[self.view.inside(points, around)])

    def band(self, fit: EllipseFit) -> Array | None:
        """Return the 95% band as a polygon (n, 2), unless the fit is too large to draw it true."""
        corners = self._corners(fit)
        edges = fit.band(corners) if corners < _MOST_CORNERS else None
        return self.spots(np.vstack([edges[0][::-1], edges[1]])) if edges else None

    def outline(self, ellipse: Ellipse) -> list[Array]:
        """Return the stretches (n, 2) of the outline that come near the screen."""
        t = np.linspace(-np.pi, np.pi, self._corners(ellipse))
        if len(t) == _MOST_CORNERS:  # It dwarfs the screen, so add the places nearest to that.
            grid = np.mgrid[-0.2:1.2:30j, -0.2:1.2:30j].reshape(2, -1).T * self.view.screen[1]
            feet = ellipse.feet((self.view.to_sheet(grid) * (self.size.x, self.size.y)).T)
            t = np.union1d(t, np.arctan2(feet.sin, feet.cos))
        spots = self.spots(ellipse.place(ellipse.a * np.cos(t), ellipse.b * np.sin(t)))
        low, high = np.minimum(spots[:-1], spots[1:]), np.maximum(spots[:-1], spots[1:])
        near = ((high > -8) & (low < self.view.size + 8)).all(axis=1)
        return [spots[start : stop + 1] for start, stop in runs(np.flatnonzero(near)).tolist()]

    def sharpened(self, ratio: float) -> "Scene":
        """Return the scene with the backdrop for its view, at `ratio` pixels to one. It is slow."""
        view, tiles, dots, most = self.view, [], self.backdrop.dots[:0], 0
        for colour, sets in self.crowds.items():
            points = crowds.in_view(sets, view)
            most = max(most, len(points))
            if colour == crowds.USED and len(points) <= crowds.MOST_DOTS:
                dots = points
            elif len(points):
                tiles.append(crowds.density(points, view, ratio, colour, most))
        return replace(self, backdrop=Backdrop(view, self._photo(view, ratio), tuple(tiles), dots))

    @property
    def crowds(self) -> dict[tuple[int, int, int], list[Array]]:
        """The sets that are too large to draw point by point, by their colour."""
        layers = {
            crowds.USED: [each.ellipse.points for each in self.ellipses],
            crowds.LEFT_OUT: [each.strays for each in self.ellipses],
            crowds.SELECTED: [each.selection for each in self.ellipses],
        }
        return {
            colour: large
            for colour, sets in layers.items()
            if (large := [points for points in sets if len(points) > crowds.MOST_DOTS])
        }

    def close_up(self, spot: Array, side: float, ratio: float) -> "Scene":
        """Return what a magnifier over a spot shows. It has no fits, which would hide an edge."""
        x, y = self.view.to_sheet(spot).tolist()
        view = replace(self.view, width=side, height=side, x=x, y=y, zoom=4 * self.view.zoom)
        ellipses = tuple(replace(each, answer=None) for each in self.ellipses)
        backdrop = replace(self.backdrop, view=view, photo=self._photo(view, ratio))
        return replace(self, view=view, ellipses=ellipses, backdrop=backdrop)

    def outwards(self, spot: Array) -> Array:
        """Return the diagonal (±1, ±1) from a spot that leads away from the current ellipse."""
        current = self.ellipses[-1]
        if current.is_crowd or current.ellipse.count < 2:
            return np.array([1, -1])
        return np.where(spot < self.view.to_screen(current.ellipse.points.mean(axis=0)), -1, 1)

    def for_figure(self) -> "Scene":
        """Return the scene without a selection, with all ellipses alike, and cut to its photo."""
        measured = [each for each in self.ellipses if each.ellipse.count]
        ellipses = tuple(
            replace(each, selection=each.selection[:0], in_front=len(measured) == 1)
            for each in measured
        )
        view = self.view.cut_to(self.picture.bounds) if self.picture else self.view
        return replace(self, view=view, ellipses=ellipses)

    def _corners(self, ellipse: Ellipse) -> int:
        """Return how many corners make the outline look smooth: within a fifth of a pixel."""
        return int(min(24 + 5 * math.sqrt(ellipse.a * self.pixels_per_unit), _MOST_CORNERS))

    def _photo(self, view: View, ratio: float) -> Tile | None:
        picture = self.picture
        return picture.tile(view.magnified(ratio).patch(picture.size)) if picture else None


def runs(positions: Array) -> Array:
    """Return the start and stop (m, 2) of each unbroken run in rising positions."""
    first = np.diff(positions, prepend=-2) > 1
    return np.column_stack([positions[first], positions[np.roll(first, -1)] + 1])
