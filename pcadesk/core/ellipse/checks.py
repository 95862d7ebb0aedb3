"""Regression diagnostics: why a fit should not be trusted, in a sentence that names the cause.

Each limit is a share of the ellipse's size, so that no unit matters. The statistics behind the
checks are in `diagnostics`.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from enum import StrEnum, auto
from typing import Self

import numpy as np

from pcadesk.core.arrays import Array
from pcadesk.core.ellipse import diagnostics
from pcadesk.core.ellipse.geometry import Ellipse, NearestPoints
from pcadesk.core.ellipse.orthogonal_distance import fit_geometric
from pcadesk.core.ellipse.points import Points, checked_points, distinct, sample
from pcadesk.core.ellipse.solution import FitOptions, Solution
from pcadesk.core.ellipse.uncertainty import CIRCLES_ONLY, Uncertainty
from pcadesk.core.errors import InputError

_SCATTERED = 0.25
"""Noise against the minor semi-axis. Points that fill a region reach 0.35, hand clicks 0.05."""
_MISSHAPEN = 0.05
"""The same, where the distances are not noise. A square reaches 0.11."""


class FitWarning(str):
    """A sentence that says why a fit should not be trusted. Its `kind` names the cause."""

    kind: str

    def __new__(cls, kind: str, sentence: str) -> Self:
        warning = super().__new__(cls, sentence)
        warning.kind = kind
        return warning

    def __reduce__(self) -> tuple[type[Self], tuple[str, str]]:
        return type(self), (self.kind, str(self))


class WarningKind(StrEnum):
    """The causes of warnings, for code that must tell them apart."""

    TOO_FEW = auto()
    SHORT_ARC = auto()
    OUTLIERS = auto()
    CLUSTERS = auto()
    WRONG_SHAPE = auto()
    WRONG_SPREAD = auto()
    """The points are not the outline, region or cloud that the PCA fit was told they are."""
    BIAS = auto()

    def of_points(self, predicate: str) -> FitWarning:
        """Return a warning of this kind that starts with "The points"."""
        return FitWarning(self, f"The points {predicate}.")


_CLUSTERS = WarningKind.CLUSTERS.of_points(
    "form two separate clusters, which one ellipse does not describe"
)
_OUTLIERS = FitWarning(
    WarningKind.OUTLIERS, "Outliers lie far off the outline and pull the fit; use the robust fit."
)


Check = Callable[[Points, Solution, FitOptions], FitWarning | None]


def check_some(
    check: Check, points: Points, fit: Solution, options: FitOptions, chosen: Array | None
) -> FitWarning | None:
    """Check the fit against the chosen points (indices or booleans), or against all."""
    if chosen is not None:
        try:
            points = checked_points(points.xy.T[chosen], 3)
        except InputError:
            return WarningKind.WRONG_SHAPE.of_points("lie nearly all on one line")
        inliers = None if fit.inliers is None else fit.inliers[chosen]
        fit = replace(fit.moved(-points.mean), inliers=inliers)
    return check(points, fit, options)


def check_geometric(points: Points, fit: Solution, _: object = None) -> FitWarning | None:
    """Check a fit of least distances to all of the points."""
    points, fit = fit.in_fitted_units(points)
    errors, xy = fit.uncertainty, distinct(points.xy)
    nearest = fit.ellipse.project(xy)
    arc = diagnostics.arc_covered(nearest.t)
    if errors is None:
        short = ", and they cover only a short arc" if arc < 0.5 else ""
        return FitWarning(
            WarningKind.TOO_FEW,
            f"No point is spare to judge the fit by{short}; add more than these {xy.shape[1]}.",
        )
    shape = "a circle" if errors.changes is CIRCLES_ONLY else "an ellipse"
    if (radius := diagnostics.two_clusters(points)) is not None and errors.noise > 0.1 * radius:
        return _CLUSTERS
    warning = _check_shape(points, errors, nearest, shape, robust=fit.inliers is not None)
    if (warning and _is_noisy_arc(points, nearest)) or (fit.unbounded and not warning):
        return WarningKind.SHORT_ARC.of_points(f"cover too short an arc, or do not follow {shape}")
    return warning or _check_precision(errors, nearest, arc, shape)


def _check_shape(
    points: Points, errors: Uncertainty, nearest: NearestPoints, shape: str, *, robust: bool
) -> FitWarning | None:
    """Check that the points follow the outline."""
    scatter = errors.noise / min(errors.ellipse.b, math.sqrt(2) * points.deviations[0])
    if not robust and scatter > 0.025:
        typical = 1.4826 * np.median(np.abs(nearest.distance))  # The noise without any outliers.
        if scatter > _MISSHAPEN and errors.dof > 10 and errors.noise > 2.5 * typical:
            return _OUTLIERS
        # Among a few points, outliers pull the fit to themselves and so hide. The more they would
        # spoil it, the less evidence it takes.
        count = len(nearest.distance)
        chance = min(0.02 * (scatter / _MISSHAPEN * math.sqrt(12 / count)) ** 3, 0.3)
        if count <= 40 and diagnostics.outlier_p_value(errors, nearest) < chance:
            return _OUTLIERS
    if scatter > _SCATTERED or (scatter > 0.12 and errors.relative_error() > 0.06):
        cause = f"they scatter about the outline by {scatter:.0%} of its half-width"
    elif scatter > _MISSHAPEN and diagnostics.is_autocorrelated(nearest):
        cause = "whole stretches lie inside or outside the fit"
    else:
        return None
    return WarningKind.WRONG_SHAPE.of_points(f"do not follow {shape}: {cause}")


def _is_noisy_arc(points: Points, nearest: NearestPoints) -> bool:
    """Tell a short, noisy arc from a thin ellipse with an outlier. Both get a thin fit.

    Without its worst point, only the true ellipse follows an outline closely.
    """
    if not 7 < len(points) <= 25 or not diagnostics.is_narrow(points):
        return False
    xy = distinct(points.xy)
    for suspect in (np.abs(nearest.distance), np.abs(points.axes[0] @ xy)):
        try:
            rest = checked_points(np.delete(xy, suspect.argmax(), axis=1).T, 5)
            errors = fit_geometric(rest).uncertainty
        except InputError:
            continue
        if errors and errors.noise < 0.12 * rest.deviations[1]:
            return False
    return True


def _check_precision(
    errors: Uncertainty, nearest: NearestPoints, arc: float, shape: str
) -> FitWarning | None:
    """Check that points which follow the outline also determine it."""
    error, needed = errors.relative_error(), len(errors.changes)
    # The widest 95% interval that passes, which is narrower on a short arc.
    allowed = np.interp(arc, (0.25, 0.38, 0.5, 0.6, 0.7), (0.02, 0.08, 0.2, 0.3, 0.8))
    if arc < 0.7 and errors.t * error > max(allowed, 0.12 if errors.changes is CIRCLES_ONLY else 0):
        return WarningKind.SHORT_ARC.of_points(
            f"cover too short an arc, about {arc:.0%} of the outline, to fix {shape}"
        )
    if error > 0.12:
        return WarningKind.TOO_FEW.of_points(
            f"are too few or too bunched to fix {shape}; add some in the gaps along the outline"
        )
    # The errors look small if the noise within a cluster is taken for more of the outline.
    if diagnostics.is_clustered(needed - 1, errors, nearest):
        return WarningKind.TOO_FEW.of_points(
            f"form fewer than {needed} separate clusters, too few to fix {shape}"
        )
    return None


def check_circle(points: Points, fit: Solution, _: FitOptions) -> FitWarning | None:
    if fit.uncertainty and fit.uncertainty.noise > 0.03 * points.deviations[0]:
        rival = _geometric_or_none(points)
        if rival and rival.uncertainty:
            noise = rival.ellipse.project(points.xy).distance.std()
            if noise**2 * len(points) / rival.uncertainty.dof < (fit.uncertainty.noise / 3) ** 2:
                return WarningKind.WRONG_SHAPE.of_points(
                    "do not follow a circle: an ellipse fits them far better"
                )
    return check_geometric(points, fit)


def check_robust(points: Points, fit: Solution, options: FitOptions) -> FitWarning | None:
    points, fit = fit.in_fitted_units(points)
    if fit.uncertainty is None or fit.inliers is None or fit.inliers.all():
        return check_geometric(points, fit)
    errors, ellipse, outliers = fit.uncertainty, fit.ellipse, distinct(points.xy[:, ~fit.inliers])
    kept, left_out = errors.dof + 5, outliers.shape[1]
    # Any five points agree. Each other one may by chance, as the band covers this share of a box.
    band = min(5 * errors.noise * ellipse.perimeter / (4 * ellipse.a * ellipse.b), 1)
    few = errors.dof < min(2 * left_out + 1, 40)
    if few and math.comb(kept + left_out, kept) * band**errors.dof > 0.02:
        return FitWarning(
            WarningKind.TOO_FEW,
            f"Only {kept} points agree, too few to be sure that the {left_out} left out "
            "are outliers; add more points.",
        )
    if warning := check_some(check_geometric, points, fit, options, fit.inliers):
        return warning
    if left_out > max(7, fit.inliers.sum() / 2) and diagnostics.follow_lines(sample(outliers, 200)):
        return WarningKind.WRONG_SHAPE.of_points(
            "do not follow one ellipse: those left out form lines of their own, "
            "so check that this is the one you mean"
        )
    return None


def check_direct(points: Points, fit: Solution, _: FitOptions) -> FitWarning | None:
    if (best := _geometric_or_none(points)) is None:
        return WarningKind.WRONG_SHAPE.of_points("do not follow an ellipse")
    if warning := check_geometric(points, best):
        return warning
    if (gap := _mismatch(fit.ellipse, best.ellipse)) > 1:
        return _OUTLIERS  # They are among the points that this sample of a large set lacks.
    if gap > 0.1:
        return FitWarning(
            WarningKind.BIAS,
            f"The direct fit is biased on a short arc or by noise, here by {gap:.0%}; "
            "use the geometric fit.",
        )
    return None


def check_pca(points: Points, fit: Solution, options: FitOptions) -> FitWarning | None:
    """Check that the points are what the user said they are."""
    if diagnostics.two_clusters(points) is not None:
        return _CLUSTERS
    if options.spread == "outline":
        return _check_even_outline(points, fit.ellipse)
    # Of a large set, these points are a sample, which may miss a far one that the fit did not.
    deviations, count = diagnostics.trimmed_deviations(points)
    if (1.2 * options.factor(count) * deviations < (fit.ellipse.a, fit.ellipse.b)).any():
        sentence = "A few far points inflate the ellipse; remove them if they are mistakes."
        return FitWarning(WarningKind.OUTLIERS, sentence)
    # The squared Mahalanobis distance is uniform up to 4 in a filled ellipse, and χ² in a cloud.
    squares = np.square(points.whitened()).sum(axis=0)
    chance, wrong = 1.4 / math.sqrt(len(points)), WarningKind.WRONG_SPREAD.of_points
    if options.spread == "filled":
        spills = np.count_nonzero(squares > 5.5) > 2 + 0.02 * len(points)
        if spills or diagnostics.kolmogorov_distance(np.minimum(squares / 4, 1)) > 0.05 + chance:
            return wrong("do not fill an ellipse evenly, as this PCA fit assumes")
    elif diagnostics.kolmogorov_distance(-np.expm1(-squares / 2)) > 0.2 + chance:
        return wrong("are far from a Gaussian cloud, so the ellipse may not hold its share")
    if diagnostics.follow_a_conic(points):
        return wrong("follow a curve and do not cover an area, as this PCA fit assumes")
    return None


def _check_even_outline(points: Points, ellipse: Ellipse) -> FitWarning | None:
    if len(points) == 3:
        return WarningKind.TOO_FEW.of_points("are too few to trust; add more, all the way round")
    if (off := float(np.std(ellipse.radii(points.xy)))) < 0.005:
        return None
    if (best := _geometric_or_none(points)) and best.uncertainty:
        if best.uncertainty.noise > _SCATTERED * best.in_fitted_units(points)[1].ellipse.b:
            return WarningKind.WRONG_SHAPE.of_points(
                "do not follow an ellipse's outline, as this PCA fit assumes; "
                "they may be a filled region or a cloud"
            )
        allowed = 0.04 + min(2 * best.uncertainty.relative_error(), 0.02)
        if _mismatch(ellipse, best.ellipse) <= allowed:
            return check_geometric(points, best)
    elif off <= 0.04:
        return None
    return WarningKind.WRONG_SPREAD.of_points(
        "are not spread evenly around the whole outline, as this PCA fit assumes; "
        "use the geometric fit"
    )


def _geometric_or_none(points: Points) -> Solution | None:
    try:
        return fit_geometric(points)
    except InputError:
        return None


def _mismatch(first: Ellipse, second: Ellipse) -> float:
    """Return the largest gap between the two outlines, as a share of the radius there."""
    return max(
        float(np.abs(one.radii(other.outline(65).T) - 1).max())
        for one, other in ((first, second), (second, first))
    )
