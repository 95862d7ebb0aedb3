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
SAME_UNITS = np.ones(2)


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

    def with_drawn_points(self, count: int) -> "Uncertainty":
        """Allow for points along a stroke. A hand drifts slowly, so they share their errors.

        The same sum of squares is spread over fewer degrees of freedom: as if a stroke of any
        length were eight independent points.
        """
        dof = max(self.dof - count, min(self.dof, 3))
        return replace(self, noise=self.noise * math.sqrt(self.dof / dof), dof=dof)

    def about(self, new: Ellipse, factors: Array = SAME_UNITS) -> "Uncertainty":
        """Return the same errors as changes of a nearby ellipse, whose axes may point another way.

        Its x and y may be this one's multiplied by the factors (2,). `noise` is kept.
        """
        old = self.ellipse
        linear = new.axes * factors @ old.axes.T
        turn = linear * (old.a, old.b) / [[new.a], [new.b]]  # From the old t to the new.
        # The last three changes form a strain [[da, 0], [shear, db]], which both of these act on.
        strain = np.einsum("ik,jk->ijk", linear[:, [0, 1, 1]], turn[:, [0, 1, 0]])
        (da, back), (shear, db) = strain @ self.response[2:]
        response = np.array([*linear @ self.response[:2], da, db, shear + back * new.b / new.a])
        return Uncertainty(new, response, self.noise, self.dof, self.xy * factors[:, None])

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
    # With t = √ν sinh s, the density of s is a multiple of cosh^−ν s, which is smooth and falls
    # quickly. So the trapezoid rule, from where it is e⁻⁴⁰ down to 0, gives five digits.
    s = np.linspace(math.acosh(math.exp(40 / freedom)), 0, 4000)
    density = np.exp(-freedom * np.log(np.cosh(s)))
    tail = np.cumsum(density) - density / 2
    return math.sqrt(freedom) * math.sinh(np.interp(math.log(outside * tail[-1]), np.log(tail), s))
