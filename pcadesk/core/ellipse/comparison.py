"""Several fits of one set of points, with all that the window shows of them.

Everything that is slow is worked out here, so that showing a result costs next to nothing.
Lengths are in the unit of x, which on a photo is a pixel's width. So a new scale needs no new fit.
"""

import math
from dataclasses import dataclass, field

import numpy as np

from pcadesk.core.arrays import Array
from pcadesk.core.ellipse.checks import WarningKind
from pcadesk.core.ellipse.closed_form import PcaDerivation, pca_derivation
from pcadesk.core.ellipse.fit import FITS, EllipseFit, fit_ellipse
from pcadesk.core.ellipse.geometry import Ellipse, outline_error
from pcadesk.core.errors import InputError
from pcadesk.core.progress import Progress, silent
from pcadesk.core.wording import count

_MOST_SAMPLED = 1000
_NO_OUTLINE = {WarningKind.WRONG_SHAPE, WarningKind.CLUSTERS}


@dataclass(frozen=True)
class FitRequest:
    """All that the fits of one set of points depend on."""

    coordinates: bytes = field(repr=False)
    """x, y, x, y, … as little-endian float64."""
    aspect: float
    """The real length of a step in y, over that of a step in x."""
    methods: tuple[str, ...]
    spread: str
    coverage: float
    truth: Ellipse | None
    drawn: int = 0
    """How many of the points lie along strokes, and so share their errors."""

    @property
    def count(self) -> int:
        return len(self.coordinates) // 16

    @property
    def points(self) -> Array:
        """(n, 2), with y in the unit of x. On oblong pixels, only then is a circle round."""
        return np.frombuffer(self.coordinates, "<f8").reshape(-1, 2) * (1, self.aspect)


@dataclass(frozen=True, eq=False)
class FitResult:
    """One method's fit, or the reason why there is none."""

    method: str
    fit: EllipseFit | None = None
    remarks: tuple[str, ...] = ()
    """The fit's warnings, or that reason."""
    lacking: int = 0
    """How many more points the method needs."""
    rms: float | None = None
    """None where the points are not meant to lie on the outline."""
    error: float | None = None
    """The greatest distance from the true ellipse, where that is known."""

    @property
    def has_band(self) -> bool:
        """Whether the 95% band means anything: the points follow an outline, and roughly fix it."""
        if not (self.fit and (widths := self.fit.intervals)):
            return False
        follows = not any(warning.kind in _NO_OUTLINE for warning in self.fit.warnings)
        return follows and widths["a"] < self.fit.a and widths["b"] < self.fit.b


@dataclass(frozen=True, eq=False)
class FitComparison:
    request: FitRequest
    results: tuple[FitResult, ...]
    """In the order of the request's methods, so the first is the one for the table."""
    derivation: PcaDerivation | None = None
    sample: Array = field(default_factory=lambda: np.empty((0, 2)))
    """(m, 2): the points, or an even choice of many."""
    outliers: Array = field(default_factory=lambda: np.empty((0, 2)))
    """(m, 2): the points that a robust fit left out."""
    mean: Array = field(default_factory=lambda: np.zeros(2))
    is_scatter: bool = False
    """Whether the points were taken for an outline, and plainly are none.
    The other fits would then be nonsense, and are left out."""

    @property
    def trusted_fit(self) -> EllipseFit | None:
        """The first fit that has no warning."""
        return next((each.fit for each in self.results if each.fit and not each.remarks), None)

    @property
    def variance_kept(self) -> float:
        """The first component's share of the variance."""
        s1, s2 = self.derivation.spread if self.derivation else (math.nan, math.nan)
        return 1 / (1 + (s2 / s1) ** 2)

    def result(self, method: str) -> FitResult | None:
        return next((each for each in self.results if each.method == method), None)

    def projections(self) -> Array:
        """Return the sample's projections (m, 2) onto the first component."""
        first = self.derivation.axes[0] if self.derivation else np.zeros(2)
        return self.mean + np.outer((self.sample - self.mean) @ first, first)


def compare_fits(request: FitRequest, progress: Progress = silent) -> FitComparison:
    points, results = request.points, []
    for done, method in enumerate(request.methods):
        progress(done / len(request.methods))
        results.append(_result(points, method, request))
    if not (fits := [each.fit for each in results if each.fit]):
        return FitComparison(request, tuple(results))
    inliers = min((fit.inliers for fit in fits), key=np.count_nonzero)
    scatters = request.spread == "outline" and all(f.warnings for f in fits) and is_scatter(points)
    return FitComparison(
        request,
        tuple(results[:1] if scatters else results),
        pca_derivation(points, request.spread, request.coverage),
        points[:: math.ceil(len(points) / _MOST_SAMPLED)].copy(),
        points.compress(~inliers, axis=0),
        points.mean(axis=0),
        scatters,
    )


def is_scatter(points: Array) -> bool:
    """Say whether points (n, 2) plainly follow no outline, not even one among outliers."""
    if len(points) < 8:
        return False
    chosen = np.random.default_rng(0).choice(len(points), min(len(points), _MOST_SAMPLED), False)
    some = points[chosen]
    # Among a few points, a robust fit finds some that agree by chance.
    methods = ("geometric", "robust") if len(some) >= 30 else ("geometric",)
    try:
        width = 2 * pca_derivation(some).spread[0]
        fits = (fit_ellipse(some, method) for method in methods)
        return not any(
            fit.rms < 0.2 * min(fit.b, width) and fit.inliers.mean() >= 0.5 for fit in fits
        )
    except InputError:
        return False


def _result(points: Array, method: str, request: FitRequest) -> FitResult:
    if (lacking := FITS[method].points_needed - len(points)) > 0:
        need = count(lacking, "more point" if len(points) else "point")
        return FitResult(method, None, (f"Needs {need}.",), lacking)
    try:
        fit = fit_ellipse(points, method, spread=request.spread, coverage=request.coverage)
    except InputError as error:
        return FitResult(method, None, (str(error),))
    fit = fit.with_drawn_points(request.drawn)
    _ = fit.has_angle  # It can be slow, and is kept once known.
    is_outline = request.spread == "outline" or not FITS[method].uses_spread
    error_of_fit = outline_error(fit, request.truth) if request.truth else None
    return FitResult(method, fit, fit.warnings, 0, fit.rms if is_outline else None, error_of_fit)
