"""The SVD of A from the eigenvectors of its small Gram matrix AAᵀ: the method of snapshots.

Turk and Pentland (1991) compute eigenfaces this way. The eigenvectors are A's left singular
vectors U, and one more pass over the data gives the right ones, AᵀU/σ.
"""

import math

import numpy as np

from pcadesk.core.arrays import Array
from pcadesk.core.pca.matrix import INTEGER_ZERO, CentredMatrix
from pcadesk.core.pca.result import PCA
from pcadesk.core.progress import Progress, subprogress

TRUSTED = 1e-5
"""Squaring costs half the digits: a Gram matrix gives σ well down to this share of σ₁."""

# A component AᵀU/σ carries A's rounding, magnified by σ₁/σ. These are the shares of σ₁ down to
# which a product in float32 keeps it orthogonal to the rest, and down to which anything does.
_SINGLE_ENOUGH = 1e-4
_STAYS_ORTHOGONAL = 3e-5


def eigenpairs(symmetric: Array) -> tuple[Array, Array]:
    """Return the eigenvalues, largest first and none negative, and the eigenvectors as columns."""
    values, vectors = np.linalg.eigh(symmetric)
    return np.maximum(values[::-1], 0), vectors[:, ::-1]


def needs_refinement(matrix: CentredMatrix, sigma: Array) -> Array:
    """Say for each σ from a Gram matrix whether it is neither accurate nor surely zero."""
    low = sigma < TRUSTED * sigma[:1]
    return low & (sigma > INTEGER_ZERO / 2 * sigma[:1]) if matrix.small_integers else low


def singular_pairs(
    matrix: CentredMatrix, gram: Array, k: int, progress: Progress
) -> tuple[Array, Array]:
    """Return all of A's σ and its left singular vectors as columns, accurate for the first k."""
    progress(0.0)
    values, vectors = eigenpairs(gram)
    sigma = np.sqrt(values)
    # One more than k tells whether k is the rank.
    if needs_refinement(matrix, sigma[: min(k + 1, matrix.max_rank)]).any():
        return _refine(matrix, vectors, subprogress(progress, 0.3, 1))
    return sigma, vectors


def _refine(matrix: CentredMatrix, vectors: Array, progress: Progress) -> tuple[Array, Array]:
    """Return A's σ and left singular vectors as well as an SVD would, from AAᵀ's eigenvectors U.

    The rows of B = UᵀA are nearly orthogonal, so once each is scaled to length 1 their Gram
    matrix is well conditioned. Its square root is a small matrix with the same SVD as B.
    """
    vectors = np.ascontiguousarray(vectors)
    gram = matrix.rotated_gram(vectors.T, subprogress(progress, 0, 0.7))
    lengths = np.sqrt(gram.diagonal())
    divisors = np.where(lengths > 0, lengths, 1)
    values, inner = eigenpairs(gram / divisors / divisors[:, np.newaxis])
    progress(0.8)
    rotation, sigma, _ = np.linalg.svd(lengths[:, np.newaxis] * inner * np.sqrt(values))
    return sigma, vectors @ rotation


def assemble(
    matrix: CentredMatrix,
    k: int,
    sigma: Array,
    vectors: Array,
    progress: Progress,
    products: Array | None = None,
) -> PCA:
    """Return at most k components, given A's σ and its left singular vectors as columns.

    Where those are only nearly right, `products` = AAᵀ · vectors gives scores that are still
    exactly the data's coefficients on the components.
    """
    spectrum = matrix.up_to_rank(sigma)
    norm = math.sqrt(sigma @ sigma)
    sigma = spectrum[:k]
    k = len(sigma)
    if k == 0:
        components = np.empty((0, matrix.d), matrix.dtype)
        scores = np.empty((matrix.n, 0), matrix.dtype)
    elif matrix.wide:
        components = _wide_components(matrix, sigma, vectors[:, :k], subprogress(progress, 0, 0.9))
        signs = make_peaks_positive(components, subprogress(progress, 0.9, 1))
        scores = (
            vectors[:, :k] * (signs * sigma)
            if products is None
            else products[:, :k] * (signs / sigma)
        )
        scores = scores.astype(matrix.dtype, order="C", copy=False)
    else:
        components = np.array(vectors[:, :k].T, matrix.dtype, order="C")
        make_peaks_positive(components, subprogress(progress, 0, 0.02))
        scores = np.empty((matrix.n, k), matrix.dtype)
        matrix.multiply(components, matrix.dtype, subprogress(progress, 0.02, 1), scores.T)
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


def _wide_components(
    matrix: CentredMatrix, sigma: Array, vectors: Array, progress: Progress
) -> Array:
    components = np.empty((len(sigma), matrix.d), matrix.dtype)
    weights = (vectors / sigma).T
    strong = int(np.count_nonzero(sigma >= _SINGLE_ENOUGH * sigma[0]))
    split = strong / len(sigma)
    matrix.multiply(
        weights[:strong], matrix.dtype, subprogress(progress, 0, split), components[:strong]
    )
    if strong < len(sigma):
        matrix.multiply(
            weights[strong:], np.float64, subprogress(progress, split, 1), components[strong:]
        )
    accurate = int(np.count_nonzero(sigma >= _STAYS_ORTHOGONAL * sigma[0]))
    if accurate < len(sigma):
        _reorthogonalise(components, accurate, lambda _: progress(1.0))
    return components


def _reorthogonalise(components: Array, accurate: int, progress: Progress) -> None:
    """Make the rows from `accurate` on orthonormal to all before them, in place."""
    k, d = components.shape
    step = max(1024, 2**19 // k)
    spans = [slice(start, start + step) for start in range(0, d, step)]
    overlaps = np.eye(k)
    overlaps[accurate:] = 0
    for span in spans:
        progress(span.start / d / 2)
        overlaps[accurate:] += components[accurate:, span] @ components[:, span].T
    # Gram–Schmidt in one product. `cholesky` reads only the lower triangle.
    mix = np.linalg.inv(np.linalg.cholesky(overlaps))[accurate:].astype(components.dtype)
    for span in spans:
        progress(0.5 + span.start / d / 2)
        components[accurate:, span] = mix @ components[:, span]


def tie_level(dtype: np.dtype) -> float:
    """Return the relative difference below which two entries of a component count as equal."""
    return 1e-5 if dtype == np.float32 else 1e-11


def sign_margins(components: Array) -> Array:
    """Return by what share each row's positive peak beats its negative one (k,)."""
    return 1 + components.min(axis=1) / components.max(axis=1)


def make_peaks_positive(components: Array, progress: Progress) -> Array:
    """Flip rows in place so that each one's peak is positive, and return the signs (k,).

    Symmetric pictures have peaks of both signs that only rounding tells apart. There the first one
    is made the peak, so that every route gives the same sign.
    """
    k, d = components.shape
    tie = tie_level(components.dtype)
    signs = np.ones(k, components.dtype)
    step = math.ceil(2**17 / d)  # Rows that stay in the cache.
    for start in range(0, k, step):
        progress(start / k)
        rows = components[start : start + step]
        high, low = rows.max(axis=1), -rows.min(axis=1)
        peaks, flip = np.maximum(high, low), low > high
        for tied in (abs(high - low) <= tie * peaks).nonzero()[0]:
            row = rows[tied]
            first = np.argmax(abs(row) >= (1 - tie) * peaks[tied])
            flip[tied] = row[first] < 0
            row[first] = np.copysign(np.nextafter(peaks[tied], 2), row[first])
        if flip.any():
            signs[start : start + step][flip] = -1
            rows *= signs[start : start + step, np.newaxis]
    return signs
