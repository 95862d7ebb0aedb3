"""What every fit is told besides its points, and what it returns."""

import math
from dataclasses import dataclass, replace

import numpy as np

from pcadesk.core.arrays import Array
from pcadesk.core.ellipse.geometry import Ellipse
from pcadesk.core.ellipse.points import Points
from pcadesk.core.ellipse.uncertainty import Uncertainty
from pcadesk.core.errors import InputError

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
        """Return what turns a standard deviation of this many points into a semi-axis."""
        if self.spread == "outline":
            return math.sqrt(2)
        if self.spread == "filled":
            return 2.0
        # The prediction ellipse, factor² = (N + 1)((1 − p)^(−2 / (N − 2)) − 1), allows for the
        # error of the mean and the covariance. For large N it tends to −2 ln(1 − p).
        return math.sqrt((count + 1) * math.expm1(-2 / (count - 2) * math.log1p(-self.coverage)))


@dataclass(frozen=True, eq=False)
class Solution:
    """What a method finds. The origin is the points' mean."""

    ellipse: Ellipse
    uncertainty: Uncertainty | None = None
    inliers: Array | None = None
    """(n,) booleans, or None for all."""
    unbounded: bool = False
    """Whether ever larger ellipses would fit ever better."""
    units: Array | None = None
    """(2,): the lengths along x and y that counted as equal distances, if they differ."""

    def moved(self, shift: Array) -> "Solution":
        errors = self.uncertainty and self.uncertainty.moved(shift)
        return replace(self, ellipse=self.ellipse.moved(shift), uncertainty=errors)

    def scaled(self, factors: Array) -> "Solution":
        """Return the solution for the points with x and y multiplied by the factors (2,)."""
        ellipse = self.ellipse.scaled(factors)
        errors = self.uncertainty and self.uncertainty.about(ellipse, factors)
        return replace(self, ellipse=ellipse, uncertainty=errors)

    def in_fitted_units(self, points: Points) -> tuple[Points, "Solution"]:
        """Return the points and the solution in the units in which distances were measured."""
        if self.units is None:
            return points, self
        return points.scaled(1 / self.units), replace(self.scaled(1 / self.units), units=None)
