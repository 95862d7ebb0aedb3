"""The PCA fit, or covariance ellipse: its semi-axes are a factor times the principal spreads.

For a cloud it is the prediction ellipse of Schubert and Kirchner, Gait & Posture 39 (2014).
"""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from pcadesk.core.arrays import Array
from pcadesk.core.ellipse.geometry import Ellipse, stretched_circle
from pcadesk.core.ellipse.points import Points, checked_points
from pcadesk.core.errors import InputError

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

SPREADS = {"outline": "An outline", "filled": "A filled region", "cloud": "A cloud"}
"""What the points may be, each with its title."""


@dataclass(frozen=True)
class FitOptions:
    """What the user says the points are, and the share of a cloud that is to be held."""

    spread: str
    coverage: float

    def __post_init__(self) -> None:
        if self.spread not in SPREADS:
            raise InputError(f"The spread is one of {', '.join(SPREADS)}, not {self.spread!r}.")
        if not isinstance(self.coverage, float | np.floating) or not 0 < self.coverage < 1:
            raise InputError(
                f"The coverage is a share between 0 and 1, such as 0.95, not {self.coverage!r}."
            )

    @property
    def description(self) -> str:
        return {
            "outline": "Assumes points at equal angles all the way round",
            "filled": "Assumes an evenly filled region",
            "cloud": f"Holds {100 * self.coverage:g}% of new points like these",
        }[self.spread]

    def factor(self, count: int) -> float:
        """Return what turns the RMS spread of this many points into a semi-axis."""
        if self.spread == "outline":
            return math.sqrt(2)
        if self.spread == "filled":
            return 2.0
        # The prediction ellipse, factor² = (N + 1)((1 − p)^(−2 / (N − 2)) − 1), allows for the
        # error of the mean and the covariance. For large N it tends to −2 ln(1 − p).
        return math.sqrt((count + 1) * math.expm1(-2 / (count - 2) * math.log1p(-self.coverage)))


@dataclass(frozen=True, eq=False)
class PcaDerivation:
    """The steps of the PCA fit: a = factor · s₁ and b = factor · s₂."""

    covariance: Array
    """(2, 2): XᵀX / N of the centred points."""
    spread: tuple[float, float]
    """s₁ and s₂, the square roots of its eigenvalues."""
    axes: Array
    """(2, 2): its eigenvectors as rows."""
    factor: float


def pca_derivation(
    points: "ArrayLike", spread: str = "outline", coverage: float = 0.95
) -> PcaDerivation:
    """Return the steps by which the PCA fit gets from the points (n, 2) to its ellipse."""
    checked = checked_points(points, 3, "PCA")
    s1, s2 = checked.spread.tolist()
    covariance = checked.axes.T * checked.spread**2 @ checked.axes
    factor = FitOptions(spread, coverage).factor(len(checked))
    return PcaDerivation(covariance, (s1, s2), checked.axes, factor)


def fit_pca(points: Points, options: FitOptions) -> Ellipse:
    semi_axes = options.factor(len(points)) * points.spread
    return stretched_circle(np.zeros(2), points.axes.T * semi_axes)
