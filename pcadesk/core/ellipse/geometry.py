"""An ellipse, the distances of points from it, and points generated from it.

Nearest points follow Eberly, "Distance from a Point to an Ellipse, an Ellipsoid, or a
Hyperellipsoid" (2013), with Newton's method in place of bisection.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pcadesk.core.arrays import Array
from pcadesk.core.errors import InputError

PATTERNS = {
    "even_t": "Outline, equal angles",
    "even_length": "Outline, equal distances",
    "filled": "Filled region",
    "gaussian": "Gaussian cloud",
}
"""The ways to generate points, each with its title."""
_ROUNDING = 1e-10
"""Axes closer than this share are equal, and an angle this close to π is 0."""
_BLOCK = 8192
"""Points handled at a time: few enough that the temporaries stay in the processor's cache."""


class NearestPoints(NamedTuple):
    """The outline's points (a cos t, b sin t) that are nearest to n points. Each is (n,)."""

    cos: Array
    sin: Array
    distance: Array
    """Positive outside."""

    @property
    def t(self) -> Array:
        return np.arctan2(self.sin, self.cos)


def blocks(xy: Array) -> Iterator[Array]:
    """Yield the points (2, n) a few thousand at a time."""
    return (xy[:, start : start + _BLOCK] for start in range(0, max(xy.shape[1], 1), _BLOCK))


def normals(a: float, b: float, cos: Array, sin: Array) -> tuple[Array, Array]:
    """Return the outward unit normal at (a cos t, b sin t)."""
    along = b / a * cos
    length = np.sqrt(along * along + sin * sin)
    return along / length, sin / length


def _nearest_points(a: float, b: float, u: Array, v: Array) -> NearestPoints:
    """Project the points (u, v), given along the major and the minor axis, onto the outline.

    With c = a² − b², the nearest point has cos t = au / (s + c) and sin t = bv / s, for the one
    s > 0 that makes their norm 1. The reciprocal of that norm is concave and almost linear in s, so
    Newton's method converges in a few steps from anywhere below the root.
    """
    ratio = b / a  # The work is in units of a.
    c = (1 - ratio) * (1 + ratio)
    au = np.abs(u) / a
    # A point on the major axis may have two nearest points. A tiny offset picks one.
    bv = np.maximum(np.abs(v) * (ratio / a), 1e-100)
    lowest = np.maximum(bv, au - c)
    s = np.maximum(lowest, ratio**2)  # The root for a point on the outline.
    for _ in range(64):
        wide = s + c
        cos2, sin2 = np.square(au / wide), np.square(bv / s)
        norm2 = cos2 + sin2
        excess = np.sqrt(norm2) - 1
        s = np.maximum(s + excess * norm2 / (cos2 / wide + sin2 / s), lowest)
        if np.abs(excess).max(initial=0) < 1e-9:
            break
    cos, sin = np.copysign(au / (s + c), u), np.copysign(bv / s, v)
    norm = np.sqrt(cos * cos + sin * sin)
    cos, sin = cos / norm, sin / norm
    normal_u, normal_v = normals(a, b, cos, sin)
    return NearestPoints(cos, sin, (u - a * cos) * normal_u + (v - b * sin) * normal_v)


@dataclass(frozen=True)
class Ellipse:
    """The outline center + (a cos t, b sin t), turned by `angle`."""

    center: tuple[float, float]
    a: float
    b: float
    """The semi-axes, a >= b > 0. Given the other way round, they are swapped."""
    angle: float
    """Of the major axis, in radians in [0, π) from +x towards +y; 0 for a circle."""

    def __post_init__(self) -> None:
        if self.a < self.b:
            vars(self).update(a=self.b, b=self.a, angle=(self.angle + math.pi / 2) % math.pi)

    @property
    def area(self) -> float:
        return math.pi * self.a * self.b

    @property
    def eccentricity(self) -> float:
        return math.sqrt(1 - (self.b / self.a) ** 2)

    @property
    def perimeter(self) -> float:
        """Exact, by Gauss's arithmetic-geometric mean."""
        x, y = self.a, self.b
        total = (x * x + y * y) / 2
        for step in range(12):  # Each doubles the digits.
            total -= 2**step * ((x - y) / 2) ** 2
            x, y = (x + y) / 2, math.sqrt(x * y)
        return 2 * math.pi * total / x

    @property
    def axes(self) -> Array:
        """The major and the minor direction, as unit rows (2, 2)."""
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        return np.array([[cos, sin], [-sin, cos]])

    @property
    def matrix(self) -> Array:
        """The linear map (2, 2) that turns the unit circle into this shape."""
        return self.axes.T * (self.a, self.b)

    def outline(self, count: int) -> Array:
        """Return points (count, 2) at equal steps of t. The last repeats the first."""
        t = np.linspace(0, 2 * np.pi, count)
        return self.place(self.a * np.cos(t), self.b * np.sin(t))

    def nearest(self, points: Array) -> Array:
        """Return the point of the outline (n, 2) that is nearest to each of the points (n, 2)."""
        nearest = self.project(np.asarray(points, dtype=float).reshape(-1, 2).T)
        return self.place(self.a * nearest.cos, self.b * nearest.sin)

    def place(self, u: Array, v: Array) -> Array:
        """Return the points (n, 2) that lie u along the major axis and v along the minor one."""
        return np.column_stack([u, v]) @ self.axes + self.center

    def local(self, xy: Array) -> Array:
        """Return how far (2, n) the points (2, n) lie along the major and the minor axis."""
        return self.axes @ (xy - np.array(self.center)[:, None])

    def radii(self, xy: Array) -> Array:
        """Return the distances (n,) of the points (2, n) from the centre; 1 is on the outline."""
        u, v = self.local(xy)
        return np.hypot(u / self.a, v / self.b)

    def project(self, xy: Array) -> NearestPoints:
        """Return the nearest places on the outline, and the distances, of the points (2, n)."""
        parts = [_nearest_points(self.a, self.b, *self.local(block)) for block in blocks(xy)]
        if len(parts) == 1:
            return parts[0]
        return NearestPoints(*map(np.concatenate, zip(*parts, strict=True)))

    def moved(self, shift: Array) -> "Ellipse":
        x, y = (shift + self.center).tolist()
        return Ellipse((x, y), self.a, self.b, self.angle)

    def scaled(self, factors: Array) -> "Ellipse":
        """Return the ellipse with x and y multiplied by the factors (2,)."""
        return stretched_circle(factors * self.center, factors[:, None] * self.matrix)


def stretched_circle(center: Array, stretch: Array) -> Ellipse:
    """Return the ellipse that the matrix (2, 2) makes of the unit circle, in canonical form.

    The matrix is a scaled turn plus a scaled reflection, whose sizes add up along the major axis.
    """
    (p, q), (r, s) = stretch.tolist()
    turn, flip = complex(p + s, r - q) / 2, complex(p - s, r + q) / 2
    a, b = abs(turn) + abs(flip), abs(abs(turn) - abs(flip))
    x, y = center.tolist()
    if a - b <= _ROUNDING * a:
        return Ellipse((x, y), (a + b) / 2, (a + b) / 2, 0.0)
    product = turn * flip
    angle = math.atan2(product.imag, product.real) / 2 % math.pi
    return Ellipse((x, y), a, b, angle if angle < math.pi - _ROUNDING else 0.0)


def conic_ellipse(conic: Array, center: Array, stretch: Array) -> Ellipse | None:
    """Return the ellipse Ap² + Bpq + Cq² + Dp + Eq + F = 0, or None if the conic is not one.

    The conic (6,) is given in coordinates in which (p, q) stands for center + stretch @ (p, q).
    """
    a, b, c, d, e, f = (conic if conic[0] > 0 else -conic).tolist()
    discriminant = 4 * a * c - b * b
    if not discriminant > 1e-13 * (a + c) ** 2:
        return None
    p, q = (b * e - 2 * c * d) / discriminant, (b * d - 2 * a * e) / discriminant
    level = -f - (d * p + e * q) / 2
    if not level > 0:
        return None
    # Completing the square gives a(Δp + bΔq / 2a)² + (discriminant / 4a)Δq² = level.
    height = math.sqrt(4 * a * level / discriminant)
    shape = np.array([[math.sqrt(level / a), -b / (2 * a) * height], [0, height]])
    ellipse = stretched_circle(center + stretch @ (p, q), stretch @ shape)
    return ellipse if ellipse.b > 0 else None


def outline_error(fit: Ellipse, truth: Ellipse) -> float:
    """Return the largest gap between the two outlines: their Hausdorff distance."""
    return max(
        float(np.abs(one.project(other.outline(721).T).distance).max())
        for one, other in ((fit, truth), (truth, fit))
    )


def generate_points(
    ellipse: Ellipse,
    count: int,
    *,
    pattern: str,
    arc: float = 1.0,
    noise: float = 0.0,
    seed: int = 0,
) -> Array:
    """Return points (count, 2) on or in the ellipse.

    They lie at equal steps of t or of length on the outline, fill the region, or form a Gaussian
    cloud whose 95% contour is the ellipse. `arc` is the share of the turn that they cover, from the
    tip of the major axis. `noise` is the standard deviation of what is added to each coordinate.
    """
    if pattern not in PATTERNS:
        raise InputError(f"The pattern is one of {', '.join(PATTERNS)}, not {pattern!r}.")
    if not 0 < arc <= 1:
        raise InputError(f"The arc is a share of the turn, above 0 and up to 1, not {arc!r}.")
    if count < 0 or not 0 <= noise < math.inf:
        raise InputError("The count and the noise must be numbers that are not negative.")
    random = np.random.default_rng(seed)
    # A part of the outline has a point at each end. On the whole of it, they would be one point.
    t = np.linspace(0, 2 * np.pi * arc, count, endpoint=arc < 1)
    radius = np.ones(count)
    if pattern == "even_length":
        t = _even_in_length(ellipse, t, 2 * np.pi * arc)
    elif pattern != "even_t":
        turn, within = random.random((count, 2)).T  # `within` is the share that lies further in.
        t = 2 * np.pi * arc * turn
        radius = np.sqrt(within if pattern == "filled" else np.log1p(-within) / math.log(0.05))
    points = ellipse.place(ellipse.a * radius * np.cos(t), ellipse.b * radius * np.sin(t))
    return points + noise * random.standard_normal((count, 2))


def _even_in_length(ellipse: Ellipse, even: Array, end: float) -> Array:
    """Return the t (n,) that lie as far along the outline up to `end` as `even` lie along t."""
    t = np.linspace(0, end, 8193)
    steps = np.hypot(ellipse.a * np.diff(np.cos(t)), ellipse.b * np.diff(np.sin(t)))
    length = np.concatenate([[0], np.cumsum(steps)])
    return np.interp(even / end * length[-1], length, t)
