"""The exact route: the eigenvectors of the small Gram matrix AAᵀ."""

import numpy as np

from pcadesk.core.arrays import Array
from pcadesk.core.pca.matrix import SHALLOW_ZERO, Matrix
from pcadesk.core.progress import Progress, subprogress

TRUSTED = 1e-5
"""Squaring costs half the digits: a Gram matrix gives σ well down to this share of σ₁."""


def eigenpairs(symmetric: Array) -> tuple[Array, Array]:
    """Return the eigenvalues, largest first and none negative, and the eigenvectors as columns."""
    values, vectors = np.linalg.eigh(symmetric)
    return np.maximum(values[::-1], 0), vectors[:, ::-1]


def doubtful(matrix: Matrix, sigma: Array) -> Array:
    """Say for each σ from a Gram matrix whether it is neither accurate nor surely zero."""
    low = sigma < TRUSTED * sigma[:1]
    return low & (sigma > SHALLOW_ZERO / 2 * sigma[:1]) if matrix.shallow else low


def singular_pairs(matrix: Matrix, gram: Array, k: int, progress: Progress) -> tuple[Array, Array]:
    """Return all of A's σ and its left singular vectors as columns, accurate for the first k."""
    progress(0.0)
    values, axes = eigenpairs(gram)
    sigma = np.sqrt(values)
    # One more than k tells whether k is the rank.
    if doubtful(matrix, sigma[: min(k + 1, matrix.most)]).any():
        return _refine(matrix, axes, subprogress(progress, 0.3, 1))
    return sigma, axes


def _refine(matrix: Matrix, axes: Array, progress: Progress) -> tuple[Array, Array]:
    """Return A's σ and left singular vectors as well as an SVD would, from AAᵀ's eigenvectors.

    The rows of B = axesᵀA are nearly orthogonal, so once each is scaled to length 1 their Gram
    matrix is well conditioned. Its square root is a small matrix with the same SVD as B.
    """
    axes = np.ascontiguousarray(axes)
    gram = np.zeros((matrix.short, matrix.short))
    for turned in matrix.products(axes.T, np.float64, subprogress(progress, 0, 0.7)):
        gram += turned @ turned.T
    lengths = np.sqrt(gram.diagonal())
    divisors = np.where(lengths > 0, lengths, 1)
    values, vectors = eigenpairs(gram / divisors / divisors[:, np.newaxis])
    progress(0.8)
    turn, sigma, _ = np.linalg.svd(lengths[:, np.newaxis] * vectors * np.sqrt(values))
    return sigma, axes @ turn
