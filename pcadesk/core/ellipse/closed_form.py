"""The fits in closed form: the covariance ellipse (PCA), and algebraic least squares.

A cloud's ellipse is the prediction ellipse of Schubert and Kirchner (Gait & Posture 39, 2014). The
direct fit is Fitzgibbon, Pilu and Fisher's (IEEE TPAMI 21, 1999), in the stable form of Halíř and
Flusser (1998). The circle is Kåsa's (IEEE Trans. Instrum. Meas. 25, 1976).
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from pcadesk.core.arrays import Array
from pcadesk.core.ellipse.geometry import Ellipse, blocks, conic_ellipse, stretched_circle
from pcadesk.core.ellipse.points import Points, checked_points
from pcadesk.core.ellipse.solution import FitOptions, Solution
from pcadesk.core.errors import InputError

_CONSTRAINT = np.array([[0, 0, 2], [0, -1, 0], [2, 0, 0]])
"""4AC − B², as a quadratic form in (A, B, C)."""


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
    points: ArrayLike, spread: str = "outline", coverage: float = 0.95
) -> PcaDerivation:
    """Return the steps by which the PCA fit gets from the points (n, 2) to its ellipse."""
    checked = checked_points(points, 3, "PCA")
    s1, s2 = checked.deviations.tolist()
    covariance = checked.axes.T * checked.deviations**2 @ checked.axes
    factor = FitOptions(spread, coverage).factor(len(checked))
    return PcaDerivation(covariance, (s1, s2), checked.axes, factor)


def fit_pca(points: Points, options: FitOptions) -> Solution:
    semi_axes = options.factor(len(points)) * points.deviations
    return Solution(stretched_circle(np.zeros(2), points.axes.T * semi_axes))


def monomials(pq: Array) -> Array:
    """Return p², pq, q², p, q and 1 (6, n) of the points (2, n)."""
    terms = np.empty((6, pq.shape[1]))
    np.multiply(pq[0], pq, out=terms[:2])
    np.multiply(pq[1], pq[1], out=terms[2])
    terms[3:5], terms[5] = pq, 1
    return terms


def fit_direct(points: Points) -> Ellipse:
    """Return the least-squares conic under the constraint 4AC − B² = 1.

    The fit follows any linear map of the points, so it is made on points stretched to equal spread
    in all directions. A thin ellipse is then as well conditioned as a circle.
    """
    whiten = points.axes / points.deviations[:, None]
    scatter = np.zeros((6, 6))
    for block in blocks(points.xy):
        terms = monomials(whiten @ block)
        scatter[:3] += np.vecdot(terms[:3, None], terms)
    scatter[3:, 3:] = len(points) * np.eye(3)  # The sums of p, q and pq are 0, of p² and q² N.
    linear = -scatter[:3, 3:].T / len(points)  # Gives the best (D, E, F) for any (A, B, C).
    reduced = scatter[:3, :3] + scatter[:3, 3:] @ linear
    vectors = np.linalg.eig(np.linalg.solve(_CONSTRAINT, reduced)).eigenvectors.real
    discriminants = 4 * vectors[0] * vectors[2] - vectors[1] ** 2
    quadratic = vectors[:, discriminants.argmax()]

    strengths = np.linalg.eigvalsh(reduced)
    if strengths[1] < 1e-13 * scatter.trace():
        raise InputError("All but one of the points lie on one line, so no ellipse fits them.")
    conic = np.concatenate([quadratic, linear @ quadratic])
    ellipse = conic_ellipse(conic, np.zeros(2), points.axes.T * points.deviations)
    # Rounding moves a parabola's discriminant off zero by the square root of the precision.
    if ellipse is None or discriminants.max() < 1e-7:
        raise InputError("The points lie on a parabola or two parallel lines, not on an ellipse.")
    return ellipse


def algebraic_circle(points: Points) -> Ellipse:
    """Return Kåsa's circle, the least squares of |x − center|² − r²."""
    squares = np.einsum("in,in->n", points.xy, points.xy)
    moments = np.einsum("in,n->i", points.xy, squares / squares.sum())
    size = np.hypot(*points.deviations)
    center = points.axes.T @ (points.axes @ moments * (size / points.deviations) ** 2) / 2
    return stretched_circle(center, np.hypot(size, np.hypot(*center)) * np.eye(2))
