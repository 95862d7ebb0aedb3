"""Why a fit should not be trusted, in sentences that name the cause.

Each limit is a share of the ellipse's size, so that no unit matters.
"""

import math
from enum import StrEnum, auto
from typing import Self

import numpy as np

from pcadesk.core.arrays import Array
from pcadesk.core.ellipse.geometric import Solution, fit_geometric
from pcadesk.core.ellipse.geometry import Ellipse, NearestPoints
from pcadesk.core.ellipse.patterns import (
    arc_covered,
    core_spread,
    distance_from_uniform,
    follows_a_curve,
    form_a_streak,
    gather_in,
    lie_along_lines,
    runs_in_waves,
    two_clusters,
)
from pcadesk.core.ellipse.pca import FitOptions
from pcadesk.core.ellipse.points import Points, checked_points, count_distinct, sample
from pcadesk.core.ellipse.uncertainty import Uncertainty
from pcadesk.core.errors import InputError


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


class FitWarning(str):
    """A sentence that says why a fit should not be trusted. Its `kind` names the cause."""

    kind: str

    def __new__(cls, kind: str, sentence: str) -> Self:
        warning = super().__new__(cls, sentence)
        warning.kind = kind
        return warning

    def __reduce__(self) -> tuple[type[Self], tuple[str, str]]:
        return type(self), (self.kind, str(self))


_SCATTERED = 0.25
"""Noise against the minor semi-axis. Points that fill a region reach 0.35, hand clicks 0.05."""
_MISSHAPEN = 0.05
"""The same, where the distances are not noise. A square reaches 0.11."""

_CLUSTERS = FitWarning(
    WarningKind.CLUSTERS,
    "The points form two separate clusters, which one ellipse does not describe.",
)
_OUTLIERS = FitWarning(
    WarningKind.OUTLIERS,
    "Stray points lie far off the outline and pull the fit; use the robust fit.",
)


def check_outline(points: Points, fit: Solution, needed: int = 5) -> FitWarning | None:
    """Judge a fit of least distance, which takes `needed` points to fix."""
    shape = "an ellipse" if needed == 5 else "a circle"
    nearest = fit.ellipse.project(points.xy)
    arc = arc_covered(nearest.t)
    if fit.uncertainty is None or count_distinct(points.xy.T, needed + 1) == needed:
        short = ", and they cover only a short arc" if arc < 0.5 else ""
        return FitWarning(
            WarningKind.TOO_FEW,
            f"No point is spare to judge the fit by: it takes {needed} to fix {shape}{short}.",
        )

    misshapen = _check_shape(points, fit, fit.uncertainty, nearest, shape)
    if misshapen and misshapen != _CLUSTERS and _is_noisy_streak(points, nearest):
        return FitWarning(
            WarningKind.SHORT_ARC,
            "The points lie nearly along a line: they cover too short an arc, "
            f"or do not follow {shape}.",
        )
    return (
        misshapen
        or _check_precision(fit, fit.uncertainty, arc, shape)
        or _check_clumps(fit.uncertainty, nearest, needed, shape)
    )


def _check_shape(
    points: Points, fit: Solution, errors: Uncertainty, nearest: NearestPoints, shape: str
) -> FitWarning | None:
    """Judge whether the points follow the outline."""
    if (cluster_size := two_clusters(points)) is not None and errors.noise > 0.1 * cluster_size:
        return _CLUSTERS
    scatter = errors.noise / min(fit.ellipse.b, math.sqrt(2) * points.spread[0])
    if scatter > _MISSHAPEN and fit.inliers is None:
        typical = 1.4826 * np.median(
            np.abs(nearest.distance)
        )  # The noise, if no point were astray.
        if errors.dof > 10 and errors.noise > 2.5 * typical:
            return _OUTLIERS
        # Among a few clicks, one stray draws the fit to itself and spreads its distance over all.
        if errors.dof <= 20 and scatter > 0.07 and errors.has_outlier(nearest):
            return _OUTLIERS
    if scatter > _SCATTERED or (scatter > 0.15 and errors.relative_error() > 0.08):
        return FitWarning(
            WarningKind.WRONG_SHAPE,
            f"The points do not follow {shape}: they scatter about the outline by "
            f"{scatter:.0%} of its half-width.",
        )
    if scatter > _MISSHAPEN and runs_in_waves(nearest):
        return FitWarning(
            WarningKind.WRONG_SHAPE,
            f"The points do not follow {shape}: whole stretches lie inside or outside the fit.",
        )
    return None


def _is_noisy_streak(points: Points, nearest: NearestPoints) -> bool:
    """The fit to a short, noisy arc is a needle around it, from which any point seems to stray.

    A true needle differs: without its worst point, the rest follow an outline closely.
    """
    if not 7 < len(points) <= 25 or not form_a_streak(points):
        return False
    for suspect in (np.abs(nearest.distance), np.abs(points.axes[0] @ points.xy)):
        try:
            rest = checked_points(np.delete(points.xy, suspect.argmax(), axis=1).T, 5, "A fit")
            errors = fit_geometric(rest).uncertainty
        except InputError:
            continue
        if errors and errors.noise < 0.12 * rest.spread[1]:
            return False
    return True


def _check_precision(
    fit: Solution, errors: Uncertainty, arc: float, shape: str
) -> FitWarning | None:
    """Judge whether points that follow the outline also fix it."""
    if fit.unbounded:
        return FitWarning(
            WarningKind.SHORT_ARC,
            f"The points cover too short an arc, or do not follow {shape}: "
            "ever larger ones fit them better.",
        )
    error = errors.relative_error()
    # The widest 95% interval that passes. On a short arc, the intervals understate the errors.
    allowed = np.interp(arc, (0.25, 0.38, 0.5, 0.6, 0.7), (0.02, 0.08, 0.2, 0.3, 0.8))
    if arc < 0.7 and errors.t * error > max(allowed, 0.12 if errors.is_of_circle else 0):
        return FitWarning(
            WarningKind.SHORT_ARC,
            f"The points cover too short an arc, about {arc:.0%} of the outline, to fix {shape}.",
        )
    if error > 0.12:
        return FitWarning(
            WarningKind.TOO_FEW,
            f"The points are too few or too bunched to fix {shape}; "
            "add some in the gaps along the outline.",
        )
    return None


def _check_clumps(
    errors: Uncertainty, nearest: NearestPoints, needed: int, shape: str
) -> FitWarning | None:
    """Catch errors that look small because they take noise within a clump for more outline."""
    t = np.sort(nearest.t)
    around = np.array([errors.ellipse.a * np.cos(t), errors.ellipse.b * np.sin(t)])
    if gather_in(needed - 1, around, errors.noise):
        return FitWarning(
            WarningKind.TOO_FEW,
            f"The points form fewer than {needed} separate clusters, too few to fix {shape}.",
        )
    return None


def check_geometric(points: Points, fit: Solution, options: FitOptions) -> FitWarning | None:
    return check_outline(points, fit)


def check_circle(points: Points, fit: Solution, options: FitOptions) -> FitWarning | None:
    if fit.uncertainty and fit.uncertainty.noise > 0.03 * points.spread[0]:
        rival = _best_outline(points)
        if rival and rival.uncertainty and rival.uncertainty.noise < fit.uncertainty.noise / 3:
            return FitWarning(
                WarningKind.WRONG_SHAPE,
                "The points do not follow a circle: an ellipse fits them far better.",
            )
    return check_outline(points, fit, needed=3)


def check_robust(inliers: Points, fit: Solution, options: FitOptions) -> FitWarning | None:
    errors, ellipse = fit.uncertainty, fit.ellipse
    if errors is None or fit.outliers is None or not (strays := fit.outliers.shape[1]):
        return check_outline(inliers, fit)
    # Any five points agree. Each other one may by chance, as the band covers this share of a box.
    band = 5 * errors.noise * ellipse.perimeter / (4 * ellipse.a * ellipse.b)
    few = errors.dof < min(2 * strays + 1, 40)
    if few and math.comb(len(inliers) + strays, len(inliers)) * min(band, 1) ** errors.dof > 0.02:
        return FitWarning(
            WarningKind.TOO_FEW,
            f"Only {len(inliers)} points agree, too few to be sure that the {strays} left out "
            "went astray; add more points.",
        )
    if warning := check_outline(inliers, fit):
        return warning
    if strays > max(7, errors.dof / 2) and lie_along_lines(sample(fit.outliers, 200)):
        return FitWarning(
            WarningKind.WRONG_SHAPE,
            f"The {strays:,} points left out are not scattered but follow lines of their own, "
            "so the points do not follow one ellipse; check that this is the one you mean.",
        )
    return None


def check_direct(points: Points, fit: Solution, options: FitOptions) -> FitWarning | None:
    best = _best_outline(points)
    if best is None:
        return FitWarning(WarningKind.WRONG_SHAPE, "The points do not follow an ellipse.")
    if warning := check_outline(points, best):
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
    """Judge whether the points are what the user said they are."""
    if two_clusters(points) is not None:
        return _CLUSTERS
    if options.spread == "outline":
        return _check_even_outline(points, fit.ellipse)
    # Of a large set, these points are a sample, which may miss a far one that the fit did not.
    spread, count = core_spread(points)
    core = options.factor(count) * spread
    if fit.ellipse.a > 1.2 * core[0] or fit.ellipse.b > 1.2 * core[1]:
        return FitWarning(
            WarningKind.OUTLIERS,
            "A few far points inflate the ellipse; remove them if they are mistakes.",
        )
    # The squared Mahalanobis distance is uniform up to 4 in a filled ellipse, and χ² in a cloud.
    squares = np.square(points.whitened()).sum(axis=0)
    chance = 1.4 / math.sqrt(len(points))
    if options.spread == "filled":
        spills = np.count_nonzero(squares > 5.5) > 2 + 0.02 * len(points)
        if spills or distance_from_uniform(np.minimum(squares / 4, 1)) > 0.05 + chance:
            return FitWarning(
                WarningKind.WRONG_SPREAD,
                "The points do not fill an ellipse evenly, as this PCA fit assumes.",
            )
    elif distance_from_uniform(-np.expm1(-squares / 2)) > 0.2 + chance:
        return FitWarning(
            WarningKind.WRONG_SPREAD,
            "The points are far from a Gaussian cloud, so the ellipse may not hold its share.",
        )
    if follows_a_curve(points):
        return FitWarning(
            WarningKind.WRONG_SPREAD,
            "The points follow a curve and do not cover an area, as this PCA fit assumes.",
        )
    return None


def _check_even_outline(points: Points, ellipse: Ellipse) -> FitWarning | None:
    if len(points) == 3:
        return FitWarning(
            WarningKind.TOO_FEW, "Three points are too few to trust; add more, all the way round."
        )
    off = float(np.std(_radii(ellipse, points.xy)))
    if off < 0.005:
        uneven = False
    elif (best := _best_outline(points)) and best.uncertainty:
        if best.uncertainty.noise > _SCATTERED * best.ellipse.b:
            return FitWarning(
                WarningKind.WRONG_SHAPE,
                "The points do not follow an ellipse's outline, as this PCA fit assumes; "
                "they may be a filled region or a cloud.",
            )
        allowed = 0.04 + min(2 * best.uncertainty.relative_error(), 0.02)
        uneven = _mismatch(ellipse, best.ellipse) > allowed
        if not uneven:
            return check_outline(points, best)
    else:
        uneven = off > 0.04
    if uneven:
        return FitWarning(
            WarningKind.WRONG_SPREAD,
            "The points are not spread evenly around the whole outline, as this PCA fit assumes; "
            "use the geometric fit.",
        )
    return None


def _best_outline(points: Points) -> Solution | None:
    """Return the geometric fit, to judge another by, or None if there is none."""
    try:
        return fit_geometric(points)
    except InputError:
        return None


def _radii(ellipse: Ellipse, xy: Array) -> Array:
    """Return the points' distances (n,) from the centre, as shares of the outline's."""
    u, v = ellipse.local(xy)
    return np.hypot(u / ellipse.a, v / ellipse.b)


def _mismatch(first: Ellipse, second: Ellipse) -> float:
    """Return the farthest that either outline strays from the other, as a share of its radius."""
    return max(
        float(np.abs(_radii(one, other.outline(65).T) - 1).max())
        for one, other in ((first, second), (second, first))
    )
