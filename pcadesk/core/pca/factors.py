"""From A's left singular vectors to components and scores."""

import math

import numpy as np
from numpy.typing import DTypeLike

from pcadesk.core.arrays import Array
from pcadesk.core.pca.matrix import Matrix
from pcadesk.core.pca.result import PCA
from pcadesk.core.pca.signs import make_peaks_positive
from pcadesk.core.progress import Progress, subprogress

# A component AᵀU/σ carries A's rounding, magnified by σ₁/σ. These are the shares of σ₁ down to
# which a product in float32 keeps it orthogonal to the rest, and down to which anything does.
_SINGLE_ENOUGH = 1e-4
_STAYS_ORTHOGONAL = 3e-5


def assemble(
    matrix: Matrix,
    k: int,
    sigma: Array,
    axes: Array,
    progress: Progress,
    images: Array | None = None,
) -> PCA:
    """Return at most k components, given A's σ and its left singular vectors as columns.

    Where those are only nearly right, `images` = AAᵀ · axes gives scores that are still exactly the
    data's coefficients on the components.
    """
    spectrum = matrix.up_to_rank(sigma)
    norm = math.sqrt(sigma @ sigma)
    sigma = spectrum[:k]
    k = len(sigma)
    if k == 0:
        components = np.empty((0, matrix.d), matrix.dtype)
        scores = np.empty((matrix.n, 0), matrix.dtype)
    elif matrix.wide:
        components = _wide_components(matrix, sigma, axes[:, :k], subprogress(progress, 0, 0.9))
        signs = make_peaks_positive(components, subprogress(progress, 0.9, 1))
        scores = (
            axes[:, :k] * (signs * sigma) if images is None else images[:, :k] * (signs / sigma)
        )
        scores = scores.astype(matrix.dtype, order="C", copy=False)
    else:
        components = np.array(axes[:, :k].T, matrix.dtype, order="C")
        make_peaks_positive(components, subprogress(progress, 0, 0.02))
        scores = np.empty((matrix.n, k), matrix.dtype)
        _fill(scores.T, components, matrix, matrix.dtype, subprogress(progress, 0.02, 1))
    return PCA(
        matrix.mean(),
        components,
        sigma,
        scores,
        matrix.sample_shape,
        matrix.centred,
        norm,
        spectrum,
    )


def _wide_components(matrix: Matrix, sigma: Array, axes: Array, progress: Progress) -> Array:
    components = np.empty((len(sigma), matrix.d), matrix.dtype)
    weights = (axes / sigma).T
    strong = int(np.count_nonzero(sigma >= _SINGLE_ENOUGH * sigma[0]))
    split = strong / len(sigma)
    _fill(
        components[:strong], weights[:strong], matrix, matrix.dtype, subprogress(progress, 0, split)
    )
    if strong < len(sigma):
        _fill(
            components[strong:],
            weights[strong:],
            matrix,
            np.float64,
            subprogress(progress, split, 1),
        )
    firm = int(np.count_nonzero(sigma >= _STAYS_ORTHOGONAL * sigma[0]))
    if firm < len(sigma):
        _straighten(components, firm, lambda _: progress(1.0))
    return components


def _fill(out: Array, rows: Array, matrix: Matrix, dtype: DTypeLike, progress: Progress) -> None:
    for _ in matrix.products(rows, dtype, progress, out):
        pass


def _straighten(components: Array, firm: int, progress: Progress) -> None:
    """Make the nearly orthonormal rows from `firm` on orthonormal to all before them, in place."""
    k, d = components.shape
    step = max(1024, 2**19 // k)
    spans = [slice(start, start + step) for start in range(0, d, step)]
    overlaps = np.eye(k)
    overlaps[firm:] = 0
    for span in spans:
        progress(span.start / d / 2)
        overlaps[firm:] += components[firm:, span] @ components[:, span].T
    # Gram–Schmidt in one product. `cholesky` reads only the lower triangle.
    mix = np.linalg.inv(np.linalg.cholesky(overlaps))[firm:].astype(components.dtype)
    for span in spans:
        progress(0.5 + span.start / d / 2)
        components[firm:, span] = mix @ components[:, span]
