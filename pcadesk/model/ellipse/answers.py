"""Everything that is derived from one set of points. It is worked out on the worker."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from pcadesk.core.arrays import Array
from pcadesk.core.ellipse import (
    POINTS_NEEDED,
    Ellipse,
    EllipseFit,
    PcaDerivation,
    fit_ellipse,
    generate_points,
    outline_error,
    pca_derivation,
)
from pcadesk.core.errors import InputError
from pcadesk.core.progress import Progress, silent
from pcadesk.core.wording import count
from pcadesk.document.ellipses import EllipsesState, Generator, PointSet
from pcadesk.document.image_set import PixelSize

MOST_LINES = 1000
"""Of more points than this, only some get a whisker or a projection."""


@dataclass(frozen=True)
class Question:
    """All that the fits of one ellipse depend on."""

    ellipse: PointSet
    size: PixelSize
    presumed: tuple[tuple[str, tuple[str, ...]], ...] = ()
    """Methods, each with warnings that are to be taken as still true and not worked out again."""

    @classmethod
    def about(cls, ellipse: PointSet, measuring: EllipsesState) -> "Question":
        return cls(replace(ellipse, name=""), measuring.pixel_size(ellipse))


@dataclass(frozen=True, eq=False)
class Outcome:
    """One method's fit, in real units, or the reason why there is none."""

    method: str
    fit: EllipseFit | None = None
    remarks: tuple[str, ...] = ()
    """The fit's warnings, or that reason."""
    lacking: int = 0
    """How many more points the method needs."""
    rms: float | None = None
    """None where the points are not meant to lie on the outline."""
    left_out: int = 0
    error: float | None = None
    """How far the fit strays from the true ellipse, where that is known."""


@dataclass(frozen=True, eq=False)
class Answer:
    question: Question
    outcomes: tuple[Outcome, ...]
    """In the order of the ellipse's `methods`, so the first is the one for the results."""
    working: PcaDerivation | None = None
    whiskers: Array | None = None
    """(m, 2, 2): from points to the nearest place on the first fit, in real units."""
    projections: Array | None = None
    """(m, 2, 2): from points to their projections onto the first component, in real units."""
    strays: Array = field(default_factory=lambda: np.empty((0, 2)))
    """(m, 2): the points that a robust fit left out, as they lie on their sheet."""

    @property
    def variance_kept(self) -> float:
        """The first component's share of the variance."""
        s1, s2 = self.working.spread if self.working else (math.nan, math.nan)
        return s1**2 / (s1**2 + s2**2)

    def outcome(self, method: str) -> Outcome | None:
        return next((each for each in self.outcomes if each.method == method), None)


def answer(question: Question, progress: Progress = silent) -> Answer:
    ellipse = question.ellipse
    # With unequal pixel sizes, a circle in the world is not one in pixels. So fit in real units.
    points = ellipse.points * (question.size.x, question.size.y)
    outcomes = []
    for done, method in enumerate(ellipse.methods):
        progress(done / len(ellipse.methods))
        outcomes.append(_outcome(points, method, question))
    if not any(each.fit for each in outcomes):
        return Answer(question, tuple(outcomes))

    some = points[:: math.ceil(len(points) / MOST_LINES)]
    working = pca_derivation(points, ellipse.spread, ellipse.coverage)
    whiskers = projections = None
    if fit := outcomes[0].fit:
        whiskers = np.stack([some, fit.nearest(some)], axis=1)
    if ellipse.projected:
        mean, first = points.mean(axis=0), working.axes[0]
        projections = np.stack([some, mean + np.outer((some - mean) @ first, first)], axis=1)
    used = next((each.fit.inliers for each in outcomes if each.fit and each.left_out), None)
    strays = np.empty((0, 2)) if used is None else ellipse.points.compress(~used, axis=0)
    return Answer(question, tuple(outcomes), working, whiskers, projections, strays)


def unanswered(question: Question, reason: str) -> Answer:
    return Answer(
        question, tuple(Outcome(each, None, (reason,)) for each in question.ellipse.methods)
    )


def is_scatter(points: Array) -> bool:
    """Say whether points (n, 2) plainly follow no outline, not even one among strays."""
    if len(points) < 30:
        return False
    some = points[np.random.default_rng(0).choice(len(points), min(len(points), 1000), False)]
    try:
        width = 2 * pca_derivation(some).spread[0]
        fits = (fit_ellipse(some, method) for method in ("geometric", "robust"))
        return not any(
            fit.rms < 0.2 * min(fit.b, width) and fit.inliers.mean() >= 0.5 for fit in fits
        )
    except InputError:
        return False


def true_ellipse(generator: Generator) -> Ellipse:
    a, b, degrees = generator.a, generator.b, generator.degrees
    if a < b:
        a, b, degrees = b, a, degrees + 90
    return Ellipse((0.0, 0.0), a, b, math.radians(degrees % 180))


def true_variances(generator: Generator) -> tuple[str, float, float]:
    """Return what divides a² and b² to give the pattern's variances, and those variances."""
    divisor = {"filled": 4, "gaussian": -2 * math.log(0.05)}.get(generator.pattern, 2)
    truth = true_ellipse(generator)
    return f"{divisor:.3g}", truth.a**2 / divisor, truth.b**2 / divisor


def generated(generator: Generator) -> Array:
    """Return the generator's points (n, 2)."""
    return generate_points(
        true_ellipse(generator),
        generator.count,
        pattern=generator.pattern,
        arc=generator.arc,
        noise=generator.noise,
        seed=generator.seed,
    )


def _outcome(points: Array, method: str, question: Question) -> Outcome:
    ellipse, presumed = question.ellipse, dict(question.presumed)
    if (lacking := POINTS_NEEDED[method] - len(points)) > 0:
        need = count(lacking, "more point" if len(points) else "point")
        return Outcome(method, None, (f"Needs {need}.",), lacking=lacking)
    try:
        fit = fit_ellipse(points, method, spread=ellipse.spread, coverage=ellipse.coverage)
    except InputError as error:
        return Outcome(method, None, (str(error),))
    rms = fit.rms if ellipse.is_outline_for(method) else None
    left_out = len(points) - int(np.count_nonzero(fit.inliers))
    error_of_fit = (
        outline_error(fit, true_ellipse(ellipse.generator)) if ellipse.generator else None
    )
    warnings = presumed[method] if method in presumed else fit.warnings  # noqa: SIM401
    return Outcome(method, fit, warnings, rms=rms, left_out=left_out, error=error_of_fit)
