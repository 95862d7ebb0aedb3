"""How an outline answers small changes, and so how well the points pin it down.

An ellipse changes in five ways, all lengths in its own frame: the centre moves along the major and
the minor axis, a and b grow, and the tip of the major axis shears sideways. The shear stands in for
the angle, because it still means something on a circle.
"""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from pcadesk.core.arrays import Array
from pcadesk.core.ellipse.geometry import Ellipse, NearestPoints, normals

ANY_ELLIPSE = np.eye(5)
CIRCLES_ONLY = np.array([[1.0, 0, 0, 0, 0], [0, 1, 0, 0, 0], [0, 0, 1, 1, 0]])
"""The changes that a fit may make, as rows of the five."""


def sensitivity(ellipse: Ellipse, cos: Array, sin: Array) -> Array:
    """Return how far (5, n) each change moves the outline outwards at (a cos t, b sin t)."""
    along, across = normals(ellipse.a, ellipse.b, cos, sin)
    return np.array([along, across, along * cos, across * sin, across * cos])


@dataclass(frozen=True, eq=False)
class Uncertainty:
    """The errors of a least-squares fit, for independent noise of one size."""

    ellipse: Ellipse
    response: Array
    """(5, p): the covariance of the five changes is noise² · response @ responseᵀ."""
    noise: float
    """The estimated standard deviation of the distances."""
    dof: int
    """Points beyond those that the fit needs: its degrees of freedom."""
    is_of_circle: bool

    @property
    def t(self) -> float:
        """What turns a standard error into the half-width of a 95% interval."""
        return t_quantile(self.dof)

    def error_of(self, weights: Array) -> Array:
        """Return the standard errors (n,) of weighted sums (5, n) of the changes."""
        return self.noise * np.linalg.norm(self.response.T @ weights, axis=0)

    def std_errors(self) -> dict[str, float]:
        weights = np.eye(5)
        weights[:2, :2] = self.ellipse.axes
        x, y, a, b, shear = self.error_of(weights).tolist()
        # The shear turns the axes by shear · a / (a² − b²). No axis is off by over a quarter turn.
        lever = self.ellipse.a * self.ellipse.eccentricity**2
        if self.is_of_circle:
            angle = 0.0
        else:
            angle = min(shear / lever, math.pi / 2) if lever else math.pi / 2
        return {"x": x, "y": y, "a": a, "b": b, "angle": angle}

    def area_error(self) -> float:
        """Return the standard error of π·a·b. The errors of a and b are not independent."""
        return math.pi * float(self.error_of(np.array([0, 0, self.ellipse.b, self.ellipse.a, 0])))

    def relative_error(self) -> float:
        """Return the largest standard error of a change, against the semi-axis along it."""
        a, b = self.ellipse.a, self.ellipse.b
        return float((self.error_of(np.eye(5)) / (a, b, a, b, b)).max())

    def has_outlier(self, nearest: NearestPoints) -> bool:
        """Say whether a point lies farther from the fit of the others than chance allows, at 5%."""
        if self.dof < 2:
            return False
        moves = self.response.T @ sensitivity(self.ellipse, nearest.cos, nearest.sin)
        leverage = np.square(moves).sum(axis=0)
        saved = (nearest.distance**2 / np.maximum(1 - leverage, 1e-9)).max()  # By leaving it out.
        others = (self.dof * self.noise**2 - saved) / (self.dof - 1)
        return bool(saved > others * t_quantile(self.dof - 1, 0.05 / len(leverage)) ** 2)

    def band(self, count: int) -> tuple[Array, Array]:
        """Return the inner and outer edge (count, 2) of the outline's 95% interval at each t."""
        a, b = self.ellipse.a, self.ellipse.b
        t = np.linspace(0, 2 * np.pi, count)
        cos, sin = np.cos(t), np.sin(t)
        moves = sensitivity(self.ellipse, cos, sin)
        along, across = moves[:2]
        width = self.t * self.error_of(moves)
        # Inwards, the normals from the two sides meet on the major axis, and the band ends there.
        depth = np.minimum(width, b * np.hypot(b / a * cos, sin))
        return (
            self.ellipse.place(a * cos - depth * along, b * sin - depth * across),
            self.ellipse.place(a * cos + width * along, b * sin + width * across),
        )


@lru_cache(maxsize=1024)
def t_quantile(freedom: int, outside: float = 0.05) -> float:
    """Return the t for which |T| > t has the probability `outside`."""
    if freedom > 200:
        return _from_normal(freedom, outside)
    # With t = √ν tan θ, the density of θ is a multiple of cos^(ν − 1) θ. It falls all the way, so
    # Newton's method from 0 climbs to the quantile without passing it.
    peak = 2 * math.exp(math.lgamma((freedom + 1) / 2) - math.lgamma(freedom / 2)) / math.pi**0.5
    theta = 0.0
    while (missing := 1 - outside - peak * _cosine_integral(freedom - 1, theta)) > 1e-12:
        theta += missing / (peak * math.cos(theta) ** (freedom - 1))
    return math.sqrt(freedom) * math.tan(theta)


def _cosine_integral(power: int, theta: float) -> float:
    """Return the integral of cos^power from 0 to theta, by parts."""
    cos, sin = math.cos(theta), math.sin(theta)
    integral = sin if power % 2 else theta
    for n in range(2 + power % 2, power + 1, 2):
        integral = (cos ** (n - 1) * sin + (n - 1) * integral) / n
    return integral


def _from_normal(freedom: int, outside: float) -> float:
    """Return the quantile by Fisher's expansion about the normal one, in powers of 1 / ν."""
    from statistics import NormalDist

    z = -NormalDist().inv_cdf(outside / 2)
    return (
        z
        + (z**3 + z) / (4 * freedom)
        + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * freedom**2)
        + (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / (384 * freedom**3)
    )
