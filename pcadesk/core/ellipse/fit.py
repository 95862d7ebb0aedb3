"""The registry of fits, `fit_ellipse`, and what it returns."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from pcadesk.core.arrays import Array
from pcadesk.core.ellipse import checks
from pcadesk.core.ellipse.bias import without_bias
from pcadesk.core.ellipse.checks import FitWarning
from pcadesk.core.ellipse.closed_form import fit_direct, fit_pca
from pcadesk.core.ellipse.geometry import Ellipse, blocks
from pcadesk.core.ellipse.orthogonal_distance import fit_circle, fit_geometric, gauss_newton
from pcadesk.core.ellipse.points import SAMPLE, Points, checked_points, sample, sample_indices
from pcadesk.core.ellipse.robust import fit_robust
from pcadesk.core.ellipse.solution import FitOptions, Solution
from pcadesk.core.ellipse.uncertainty import Uncertainty
from pcadesk.core.errors import InputError


@dataclass(frozen=True)
class FitMethod:
    """One way to fit. Add one to `FITS`, and the window and the command line offer it."""

    title: str
    description: str
    """A few plain words for the window."""
    points_needed: int
    solve: Callable[[Points, FitOptions], Solution]
    """Gets the points less their mean, as `points.xy` (2, n), and returns `Solution(ellipse)` in
    those coordinates, or raises `InputError`. Build the ellipse from its axes with `Ellipse`, or
    from a matrix or a conic with `geometry.stretched_circle` or `geometry.conic_ellipse`."""
    check: checks.Check = lambda *_: None
    """Says why the solution should not be trusted. Of a large set, it gets a sample."""
    uses_spread: bool = False
    """Whether the fit depends on what the points are: an outline, a filled region or a cloud."""

    def describe(self, spread: str, coverage: float) -> str:
        """Return the description, or what the fit assumes of the points if it uses `spread`."""
        return FitOptions(spread, coverage).description if self.uses_spread else self.description


FITS: dict[str, FitMethod] = {
    "geometric": FitMethod(
        "Geometric", "Closest to points on an outline", 5, fit_geometric, checks.check_geometric
    ),
    "robust": FitMethod(
        "Robust", "Like geometric, but ignores outliers", 5, fit_robust, checks.check_robust
    ),
    "circle": FitMethod(
        "Circle", "The circle closest to the points", 3, fit_circle, checks.check_circle
    ),
    "direct": FitMethod(
        "Direct",
        "Fastest, but too small on short arcs",
        5,
        lambda points, _: Solution(fit_direct(points)),
        checks.check_direct,
    ),
    "pca": FitMethod(
        "PCA", "From the points' spread", 3, fit_pca, checks.check_pca, uses_spread=True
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
    _drawn: int = field(default=0, repr=False, compare=False)

    def with_warnings(self, *warnings: FitWarning) -> "EllipseFit":
        """Return this fit with more warnings, which go before its own."""
        return replace(self, _added=(*self._added, *warnings))

    def with_drawn_points(self, count: int) -> "EllipseFit":
        """Return this fit with the wider errors of points, so many of which lie along strokes."""
        return replace(self, _drawn=count) if count else self

    @cached_property
    def _uncertainty(self) -> Uncertainty | None:
        errors = self._solution.uncertainty
        return errors and errors.with_drawn_points(self._drawn)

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
        """Of x, y, a, b and angle. None if the method gives none, or no point is spare."""
        uncertainty = self._uncertainty
        if uncertainty is None:
            return None
        return {name: error for name, error in uncertainty.std_errors().items() if name != "area"}

    @cached_property
    def intervals(self) -> Mapping[str, float] | None:
        """The half-widths of the 95% intervals, by Student's t, where there are standard errors."""
        uncertainty = self._uncertainty
        return uncertainty.intervals() if uncertainty else None

    @property
    def area_error(self) -> float | None:
        """The standard error of the area, where there are standard errors."""
        uncertainty = self._uncertainty
        return uncertainty.std_errors()["area"] if uncertainty else None

    @cached_property
    def angle_is_meaningful(self) -> bool:
        """False for a circle, and for an ellipse that the points cannot tell from one."""
        if self.a - self.b <= 1e-6 * self.a:
            return False
        if intervals := self.intervals:
            # That is, a − b is well above its own error, in whichever direction it points.
            return intervals["angle"] < 0.4
        uses_spread = FITS[self.method].uses_spread
        if uses_spread and self._options.spread != "outline":
            # Mauchly's test of sphericity, at 5%.
            roundness = 2 * self.a * self.b / (self.a**2 + self.b**2)
            return roundness ** (len(self._points) - 2) < 0.05
        # Noise alone makes a circle this much longer than wide, one time in twenty.
        if self.a - self.b > 7 * self.rms / math.sqrt(max(len(self._points) - 5, 1)):
            return True
        # Uneven spacing also adds to the PCA fit's residuals, so ask the geometric fit.
        return uses_spread and _is_clearly_oval(self._points)

    @property
    def has_angle(self) -> bool:
        """Whether to give the angle. A long ellipse has one, however loosely its points fix it."""
        return self.angle_is_meaningful or self.b < 0.8 * self.a

    def band(self, count: int) -> tuple[Array, Array] | None:
        """Return the inner and outer edge (count, 2) of the 95% band around `outline(count)`."""
        if (uncertainty := self._uncertainty) is None:
            return None
        inner, outer = uncertainty.band(count)
        return inner + self._points.mean, outer + self._points.mean

    @cached_property
    def warnings(self) -> tuple[FitWarning, ...]:
        """Sentences that say why the fit should not be trusted; none if it can be."""
        points, check = self._points, FITS[self.method].check
        chosen = sample_indices(points.xy, SAMPLE) if len(points) > SAMPLE else None
        warning = checks.check_some(check, points, self._solution, self._options, chosen)
        return (*self._added, warning) if warning else self._added


def fit_ellipse(
    points: ArrayLike, method: str, *, spread: str = "outline", coverage: float = 0.95
) -> EllipseFit:
    """Fit an ellipse to the points (n, 2).

    `method` is a name in `FITS`, such as "geometric". For a fit that uses it, `spread` says what
    the points are: an "outline", a "filled" region, or a "cloud" of which the ellipse is to hold
    the share `coverage`. Points that no ellipse fits raise `InputError`.
    """
    if method not in FITS:
        raise InputError(f"The method is one of {', '.join(FITS)}, not {method!r}.")
    options = FitOptions(spread, coverage)
    fit = FITS[method]
    title = fit.title if fit.title.isupper() else fit.title.lower()
    checked = checked_points(points, fit.points_needed, f"The {title} fit")
    return _placed(method, checked, fit.solve(checked, options), options)


def refit_ellipse(points: Array, start: Ellipse) -> EllipseFit:
    """Return the geometric fit of a few distinct points (n, 2) quickly, from a start close to it.

    It stops within about a hundredth of a standard error.
    """
    checked = checked_points(points, 5, "The geometric fit")
    solution = gauss_newton(checked.xy, start.moved(-checked.mean), tolerance=0.02)
    solution = without_bias(checked.xy, checked.xy, solution)
    return _placed("geometric", checked, solution, FitOptions("outline", 0.95))


def _placed(method: str, points: Points, solution: Solution, options: FitOptions) -> EllipseFit:
    found = solution.ellipse.moved(points.mean)
    return EllipseFit(
        found.center, found.a, found.b, found.angle, method, points, solution, options
    )


def _is_clearly_oval(points: Points) -> bool:
    try:
        intervals = fit_ellipse(sample(points.xy, 200).T, "geometric").intervals
    except InputError:
        return False
    return intervals is not None and intervals["angle"] < 0.2
