"""`decompose`: takes the cheapest route that is accurate enough, and assembles the result."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from pcadesk.core.arrays import Array
from pcadesk.core.errors import InputError
from pcadesk.core.pca.exact import singular_pairs
from pcadesk.core.pca.factors import assemble
from pcadesk.core.pca.leading import Leading
from pcadesk.core.pca.matrix import Matrix
from pcadesk.core.pca.result import PCA
from pcadesk.core.pca.samples import as_count, as_samples
from pcadesk.core.progress import Progress, silent, subprogress

_TINY = 16**3  # Up to this short² × long, one SVD is quicker than the steps of any other route.


def decompose(
    data: ArrayLike, k: int | None = None, *, center: bool = True, progress: Progress = silent
) -> PCA:
    """Return the k leading principal components of `data`, which has shape (n, ...).

    Without a k, or with one above the rank, there are as many components as the rank.
    """
    samples = as_samples(data)
    if samples.size == 0:
        raise InputError(f"The data is empty: its shape is {samples.shape}.")
    wanted = len(samples) if k is None else as_count(k)
    matrix = Matrix(samples, bool(center), subprogress(progress, 0, 0.05))
    pca = _solve(matrix, min(wanted, matrix.most), subprogress(progress, 0.05, 1))
    progress(1.0)
    return pca if matrix.unit == 1 else _in_own_units(pca, matrix.unit)


def singular_values(data: Array, center: bool, progress: Progress) -> Array:
    """Return every σ up to the rank, without the memory and time that the components take."""
    matrix = Matrix(data, center, subprogress(progress, 0, 0.05))
    gram = matrix.gram(subprogress(progress, 0.05, 0.5))
    sigma, _ = singular_pairs(matrix, gram, matrix.most, subprogress(progress, 0.5, 1))
    return matrix.up_to_rank(sigma) * matrix.unit


def _solve(matrix: Matrix, k: int, progress: Progress) -> PCA:
    if matrix.short**2 * matrix.long <= _TINY:
        [whole] = matrix.products(np.eye(matrix.short), np.float64, silent)
        axes, sigma, _ = np.linalg.svd(whole, full_matrices=False)
        return assemble(matrix, k, sigma, axes, progress)

    leading = Leading(matrix, max(k, 1), progress)
    if pca := leading.from_data():
        return pca.leading(k)
    gram = matrix.gram(leading.next_stage(0.4))
    if pca := leading.from_gram(gram):
        return pca.leading(k)
    sigma, axes = singular_pairs(matrix, gram, k, leading.next_stage(0.5))
    del gram
    return assemble(matrix, k, sigma, axes, leading.next_stage(1))


def _in_own_units(pca: PCA, unit: float) -> PCA:
    if math.isinf(pca.norm * unit):
        raise InputError("The values are too large: their spread overflows a 64-bit float.")
    return replace(
        pca,
        mean=pca.mean * unit,
        singular_values=pca.singular_values * unit,
        scores=pca.scores * unit,
        norm=pca.norm * unit,
        spectrum=None if pca.spectrum is None else pca.spectrum * unit,
    )
