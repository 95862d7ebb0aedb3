"""The registry of fits, `fit_ellipse`, and what it returns."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from pcadesk.core.arrays import Array
from pcadesk.core.ellipse.checks import (
    ON_A_LINE,
    FitWarning,
    check_circle,
    check_direct,
    check_geometric,
    check_pca,
    check_robust,
)
from pcadesk.core.ellipse.closed_form import FitOptions, fit_direct, fit_pca
from pcadesk.core.ellipse.geometric import Solution, fit_circle, fit_geometric
from pcadesk.core.ellipse.geometry import Ellipse, blocks
from pcadesk.core.ellipse.points import SAMPLE, Points, checked_points, sample, sample_indices
from pcadesk.core.ellipse.robust import fit_robust
from pcadesk.core.errors import InputError

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


@dataclass(frozen=True)
class FitMethod:
    """One way to fit. Add one to `FITS`, and the window and the command line offer it."""

    title: str
    description: str
    """A few plain words for the window."""
    points_needed: int
    solve: Callable[[Points, FitOptions], Solution]
    """Fits the centred points, or raises `InputError`."""
    check: Callable[[Points, Solution, FitOptions], FitWarning | None] = lambda *_: None
    """Says why the solution should not be trusted. Of a large set, it gets a sample."""
    uses_spread: bool = False
    """Whether the fit depends on what the points are: an outline, a filled region or a cloud."""

    def describe(self, spread: str, coverage: float) -> str:
        """Return the description, or what the fit assumes of the points if it uses `spread`."""
        return FitOptions(spread, coverage).description if self.uses_spread else self.description


FITS: dict[str, FitMethod] = {
    "geometric": FitMethod(
        "Geometric",
        "Closest to points on an outline",
        5,
        lambda points, _: fit_geometric(points),
        check_geometric,
    ),
    "robust": FitMethod(
        "Robust",
        "Like geometric, but ignores outliers",
        5,
        lambda points, _: fit_robust(points),
        check_robust,
    ),
    "circle": FitMethod(
        "Circle",
        "The circle closest to the points",
        3,
        lambda points, _: fit_circle(points),
        check_circle,
    ),
    "direct": FitMethod(
        "Direct",
        "Fastest, but too small on short arcs",
        5,
        lambda points, _: Solution(fit_direct(points)),
        check_direct,
    ),
    "pca": FitMethod(
        "PCA",
        "From the points' spread",
        3,
        lambda points, options: Solution(fit_pca(points, options)),
        check_pca,
        uses_spread=True,
    ),
}
"""The fits by name, in the order of the window's menu. Look them up at each use."""


@dataclass(frozen=True)
class EllipseFit(Ellipse):
    """An ellipse, with how well it fits its points.

    `residuals`, `rms` and `warnings` can cost more than the fit, so each is worked out on first
    use, from a private copy of the points. Beside a window, read them on the worker thread.
    """

    method: str
    _points: Points = field(repr=False, compare=False)
    _solution: Solution = field(repr=False, compare=False)
    _options: FitOptions = field(repr=False, compare=False)
    _added: tuple[FitWarning, ...] = field(default=(), repr=False, compare=False)

    def with_warnings(self, *warnings: FitWarning) -> "EllipseFit":
        """Return this fit with more warnings, which go before its own."""
        return replace(self, _added=(*self._added, *warnings))

    @cached_property
    def residuals(self) -> Array:
        """(n,): each point's distance from the outline, positive outside."""
        nearest = map(self._solution.ellipse.project, blocks(self._points.xy))
        return np.concatenate([part.distance for part in nearest])

    @cached_property
    def inliers(self) -> Array:
        """(n,): which points the fit used."""
        inliers = self._solution.inliers
        return np.ones(len(self._points), dtype=bool) if inliers is None else inliers

    @cached_property
    def rms(self) -> float:
        """The root mean square of the inliers' residuals."""
        return math.sqrt(np.mean(np.square(self.residuals[self.inliers])))

    @property
    def std_errors(self) -> Mapping[str, float] | None:
        """Of x, y, a, b and angle. None for the PCA and direct fits, and with too few points."""
        uncertainty = self._solution.uncertainty
        if uncertainty is None:
            return None
        return {name: error for name, error in uncertainty.std_errors().items() if name != "area"}

    @cached_property
    def intervals(self) -> Mapping[str, float] | None:
        """The half-widths of the 95% intervals, by Student's t, where there are standard errors."""
        uncertainty = self._solution.uncertainty
        return uncertainty.intervals() if uncertainty else None

    @property
    def area_error(self) -> float | None:
        """The standard error of the area, where there are standard errors."""
        uncertainty = self._solution.uncertainty
        return uncertainty.std_errors()["area"] if uncertainty else None

    @cached_property
    def angle_is_meaningful(self) -> bool:
        """False for a circle, and for an ellipse that the points cannot tell from one."""
        if self.a - self.b <= 1e-6 * self.a:
            return False
        if intervals := self.intervals:
            # That is, a − b is well above its own error, in whichever direction it points.
            return intervals["angle"] < 0.4
        if self.method == "pca" and self._options.spread != "outline":
            # Mauchly's test of sphericity, at 5%.
            roundness = 2 * self.a * self.b / (self.a**2 + self.b**2)
            return roundness ** (len(self._points) - 2) < 0.05
        # Noise alone makes a circle this much longer than wide, one time in twenty.
        if self.a - self.b > 7 * self.rms / math.sqrt(max(len(self._points) - 5, 1)):
            return True
        # Uneven spacing also adds to the PCA fit's residuals, so ask the geometric fit.
        return self.method == "pca" and _is_clearly_oval(self._points)

    @property
    def has_angle(self) -> bool:
        """Whether to give the angle. A long ellipse has one, however loosely its points fix it."""
        return self.angle_is_meaningful or self.b < 0.8 * self.a

    def band(self, count: int) -> tuple[Array, Array] | None:
        """Return the inner and outer edge (count, 2) of the 95% band around `outline(count)`."""
        if (uncertainty := self._solution.uncertainty) is None:
            return None
        inner, outer = uncertainty.band(count)
        return inner + self._points.mean, outer + self._points.mean

    @cached_property
    def warnings(self) -> tuple[FitWarning, ...]:
        """Sentences that say why the fit should not be trusted; none if it can be."""
        warning = self._check()
        return (*self._added, warning) if warning else self._added

    def _check(self) -> FitWarning | None:
        points, solution = self._points, self._solution
        if len(points) > SAMPLE:
            chosen = sample_indices(points.xy, SAMPLE)
            try:
                points = checked_points(points.xy.T[chosen], 3)
            except InputError:
                return ON_A_LINE
            inliers = None if solution.inliers is None else solution.inliers[chosen]
            solution = replace(solution.moved(-points.mean), inliers=inliers)
        return FITS[self.method].check(points, solution, self._options)


def fit_ellipse(
    points: "ArrayLike", method: str, *, spread: str = "outline", coverage: float = 0.95
) -> EllipseFit:
    """Fit an ellipse to the points (n, 2).

    `method` is "geometric", "robust", "circle", "direct" or "pca". For "pca", `spread` says what
    the points are: an "outline", a "filled" region, or a "cloud" of which the ellipse is to hold
    the share `coverage`. Points that no ellipse fits raise `InputError`.
    """
    if method not in FITS:
        raise InputError(f"The method is one of {', '.join(FITS)}, not {method!r}.")
    options = FitOptions(spread, coverage)
    fit = FITS[method]
    title = fit.title if fit.title.isupper() else fit.title.lower()
    checked = checked_points(points, fit.points_needed, f"The {title} fit")
    solution = fit.solve(checked, options)
    found = solution.ellipse.moved(checked.mean)
    return EllipseFit(
        found.center, found.a, found.b, found.angle, method, checked, solution, options
    )


def _is_clearly_oval(points: Points) -> bool:
    try:
        intervals = fit_ellipse(sample(points.xy, 200).T, "geometric").intervals
    except InputError:
        return False
    return intervals is not None and intervals["angle"] < 0.2
