"""Standard errors and confidence intervals of a fit, by the delta method and Student's t.

See Bates and Watts, "Nonlinear Regression Analysis and Its Applications" (1988), chapter 2.

An ellipse has five *changes*, all lengths in its own frame: the centre moves along the major and
the minor axis, a and b grow, and the tip of the major axis shears sideways. The shear stands in for
the angle, because it still means something on a circle.
"""

import math
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from pcadesk.core.arrays import Array
from pcadesk.core.ellipse.geometry import Ellipse, conic_ellipse, normals

ANY_ELLIPSE = np.eye(5)
CIRCLES_ONLY = np.array([[1.0, 0, 0, 0, 0], [0, 1, 0, 0, 0], [0, 0, 1, 1, 0]])
"""The changes that a fit may make, as rows of the five."""
UNIT_CIRCLE = np.array([1.0, 0, 1, 0, 0, -1])
"""The conic of any ellipse, in units of its own semi-axes."""


def sensitivity(ellipse: Ellipse, cos: Array, sin: Array) -> Array:
    """Return how far (5, n) each change moves the outline outwards at (a cos t, b sin t)."""
    along, across = normals(ellipse.a, ellipse.b, cos, sin)
    return np.array([along, across, along * cos, across * sin, across * cos])


def conic_steps(ellipse: Ellipse, xy: Array) -> Array:
    """Return what each change adds to the coefficients (6, 5) of the ellipse's own conic.

    On an arc, the ellipses that fit about equally well lie on a straight line in the coefficients.
    In centre and axes they lie on a curve, which would take hundreds of steps to follow.
    """
    a, b = ellipse.a, ellipse.b
    p, q = ellipse.local(xy) / [[a], [b]]
    # A conic's value stands for a distance only while its slope at the points (2, n) stays the
    # same. So a multiple of the conic itself, which moves nothing, is added to keep that slope.
    w = (b / a) ** 2
    pp, qq = w * p @ p, q @ q
    added = np.array([w * p.sum(), q.sum(), 2 * pp, 2 * qq, (1 + w) * p @ q]) / (pp + qq)
    steps = np.outer(UNIT_CIRCLE, added)
    steps[[3, 4, 0, 2, 1], range(5)] -= 2
    return steps / (a, b, a, b, b)


def stepped(ellipse: Ellipse, step: Array) -> Ellipse | None:
    """Return the ellipse after a step (6,) in its conic, or None if that is past a parabola."""
    return conic_ellipse(UNIT_CIRCLE + step, np.array(ellipse.center), ellipse.matrix)


@dataclass(frozen=True, eq=False)
class Uncertainty:
    """The errors of a least-squares fit, for independent noise of one size."""

    ellipse: Ellipse
    response: Array
    """(5, p): the covariance of the five changes is noise² · response @ responseᵀ."""
    noise: float
    """The estimated standard deviation of the distances."""
    dof: int
    """The degrees of freedom: how many more points there are than the fit needs."""
    xy: Array
    """(2, m): some of the points."""

    @property
    def t(self) -> float:
        """What turns a standard error into the half-width of a 95% interval."""
        return t_quantile(self.dof)

    @property
    def changes(self) -> Array:
        return CIRCLES_ONLY if len(self.response.T) == len(CIRCLES_ONLY) else ANY_ELLIPSE

    def moved(self, shift: Array) -> "Uncertainty":
        return replace(self, ellipse=self.ellipse.moved(shift), xy=self.xy + shift[:, None])

    def scaled(self, factors: Array) -> "Uncertainty":
        """Return the errors after x and y are multiplied by the factors (2,). `noise` is kept."""
        new = self.ellipse.scaled(factors)
        xy = self.xy * factors[:, None]
        return replace(self, ellipse=new, response=self._mapped(new, factors), xy=xy)

    def about(self, ellipse: Ellipse) -> "Uncertainty":
        """Return the same errors for a nearby ellipse, whose axes may point another way."""
        return replace(self, ellipse=ellipse, response=self._mapped(ellipse, np.ones(2)))

    def _mapped(self, new: Ellipse, factors: Array) -> Array:
        """Return the response as changes of the new ellipse, which is this one scaled."""
        old = self.ellipse
        linear = new.axes * factors @ old.axes.T
        turn = linear * (old.a, old.b) / [[new.a], [new.b]]  # From the old t to the new.
        du, dv, da, db, shear = self.response
        strain = linear @ np.transpose([[da, 0 * da], [shear, db]], (2, 0, 1)) @ turn.T
        (da, back), (shear, db) = strain.transpose(1, 2, 0)
        return np.vstack([linear @ [du, dv], da, db, shear + back * new.b / new.a])

    def error_of(self, weights: Array) -> Array:
        """Return the standard errors (n,) of weighted sums (5, n) of the changes."""
        return self.noise * np.linalg.norm(self.response.T @ weights, axis=0)

    def std_errors(self) -> dict[str, float]:
        """Return those of x, y, a, b, angle and area."""
        return _named(self.error_of(self._gradients()))

    def intervals(self) -> dict[str, float]:
        """Return the half-widths of the 95% intervals, with the keys of `std_errors`."""
        ellipse, gradients = self.ellipse, self._gradients()
        widths = self.t * self.error_of(gradients)
        if self.relative_error() > 0.01:
            # On an arc, the errors are symmetric in the conic's coefficients, but far from it in
            # centre and size. So go to both ends of each interval in the conic, and cover both.
            loads = self.response.T @ gradients
            loads = loads / np.maximum(np.linalg.norm(loads, axis=0), 1e-300) * self.t * self.noise
            steps = conic_steps(ellipse, self.xy) @ self.response @ loads
            for i in (0, 1, 2, 3, 5):
                ends = (stepped(ellipse, sign * steps[:, i]) for sign in (1, -1))
                reach = max(
                    abs(_figures(end)[i] - _figures(ellipse)[i]) if end else math.inf
                    for end in ends
                )
                widths[i] *= min(max(reach / widths[i] - 0.1, 1), 20) if widths[i] else 1
        if self.changes is ANY_ELLIPSE:
            # Near a circle, where the angle is loose, noise makes a too long and b too short.
            widths[2:4] *= np.interp(widths[4], (0.2, 0.4), (1, 1.15))
        return _named(widths)

    def _gradients(self) -> Array:
        """Return how (5, 6) x, y, a, b, angle and area depend on the changes."""
        a, b = self.ellipse.a, self.ellipse.b
        gradients = np.eye(5, 6)
        gradients[:2, :2] = self.ellipse.axes
        gradients[4, 4] = 1 / (a * max(self.ellipse.eccentricity**2, 1e-30))
        gradients[2:4, 5] = math.pi * b, math.pi * a
        return gradients

    def relative_error(self) -> float:
        """Return the largest standard error of a change, against the semi-axis along it."""
        a, b = self.ellipse.a, self.ellipse.b
        return float((self.error_of(np.eye(5)) / (a, b, a, b, b)).max())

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


def _figures(ellipse: Ellipse) -> tuple[float, ...]:
    return *ellipse.center, ellipse.a, ellipse.b, ellipse.angle, ellipse.area


def _named(errors: Array) -> dict[str, float]:
    x, y, a, b, angle, area = errors.tolist()
    return {"x": x, "y": y, "a": a, "b": b, "angle": min(angle, math.pi / 2), "area": area}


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
