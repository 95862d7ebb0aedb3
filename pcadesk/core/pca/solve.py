"""`decompose`, which estimates the cost of each route and takes the cheapest. See docs/pca.md."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from pcadesk.core.arrays import Array
from pcadesk.core.errors import InputError
from pcadesk.core.pca.lanczos import BLOCKS, BlockLanczos, Multiply, block_width
from pcadesk.core.pca.matrix import CentredMatrix
from pcadesk.core.pca.result import PCA, as_count, as_samples
from pcadesk.core.pca.svd import assemble, needs_refinement, sign_margins, singular_pairs, tie_level
from pcadesk.core.progress import Progress, silent, subprogress

_TINY = 16**3  # Up to this short² × long, one SVD is quicker than the steps of any other route.

# The largest short side whose Gram matrix, and whose `eigh` with its workspace, fit in 1 GiB.
LARGEST_GRAM = 7000
LARGEST_EIGH = 4600

_ROUNDING_ALLOWED = 1e-5
_CAUTION = 2  # A flat spectrum takes this many times the steps that its early gaps promise.

USUAL_STEPS = 5  # What a search takes on a photo.

_OPERATION = 2.5e-12  # One float32 operation in a matrix product. Float64 takes twice as long.
_READ = 80 * _OPERATION  # Converting and centring one value.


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
    matrix = CentredMatrix(samples, bool(center), subprogress(progress, 0, 0.05))
    pca = _solve(matrix, min(wanted, matrix.max_rank), subprogress(progress, 0.05, 1))
    progress(1.0)
    return pca if matrix.unit == 1 else _in_own_units(pca, matrix.unit)


def singular_values(data: Array, center: bool, progress: Progress) -> Array:
    """Return every σ up to the rank, without the memory and time that the components take."""
    matrix = CentredMatrix(data, center, subprogress(progress, 0, 0.05))
    gram = matrix.gram(subprogress(progress, 0.05, 0.5))
    sigma, _ = singular_pairs(matrix, gram, matrix.max_rank, subprogress(progress, 0.5, 1))
    return matrix.up_to_rank(sigma) * matrix.unit


def _solve(matrix: CentredMatrix, k: int, progress: Progress) -> PCA:
    if matrix.short**2 * matrix.long <= _TINY:
        [whole] = matrix.products(np.eye(matrix.short), np.float64, silent)
        vectors, sigma, _ = np.linalg.svd(whole, full_matrices=False)
        return assemble(matrix, k, sigma, vectors, progress)

    leading = Leading(matrix, max(k, 1), progress)
    if pca := leading.from_data():
        return pca.leading(k)
    gram = matrix.gram(leading.next_stage(0.4))
    if pca := leading.from_gram(gram):
        return pca.leading(k)
    sigma, vectors = singular_pairs(matrix, gram, k, leading.next_stage(0.5))
    del gram
    return assemble(matrix, k, sigma, vectors, leading.next_stage(1))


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


class Leading:
    """Searches for the top k: by products with the data, or failing that with its Gram matrix.

    Either attempt returns None once it sees that the next route would be quicker.
    """

    def __init__(self, matrix: CentredMatrix, k: int, progress: Progress) -> None:
        self._matrix, self._k, self._progress = matrix, k, progress
        self._done = 0.0
        self._search: BlockLanczos | None = None
        self._dtype = matrix.dtype
        short, width = matrix.short, block_width(k)
        self._has_room = short > BLOCKS * width
        self._own_step = step_cost(short, k)
        self._gram_step = self._own_step + product_cost(short, short, width, np.float64)
        # Memory is only held down for a few components: many are as large as these matrices.
        self._eigh = eigh_cost(short) if short <= max(LARGEST_EIGH, 40 * k) else math.inf
        self._gram = gram_cost(short, matrix.long, matrix.stored_dtype)
        if short > max(LARGEST_GRAM, 40 * k):
            self._gram = math.inf

    def next_stage(self, share: float) -> Progress:
        """Return the progress of a stage that takes this share of what is left."""
        start = self._done
        self._done += share * (1 - start)
        return subprogress(self._progress, start, self._done)

    def from_data(self) -> PCA | None:
        """BlockLanczos with two products of the data a step, which never forms the Gram matrix."""
        matrix = self._matrix
        product = product_cost(matrix.short, matrix.long, 2 * block_width(self._k), self._dtype)
        gram_first = self._gram + min(self._eigh, USUAL_STEPS * self._gram_step)
        budget = gram_first / (product + self._own_step)
        if not self._has_room or budget < USUAL_STEPS:
            return None
        # A slow search stays slow on the Gram matrix: only its products get cheaper.
        budget = min(
            self._gram / max(product + self._own_step - self._gram_step, 1e-9),
            (self._gram + self._eigh) / (product + self._own_step),
        )
        return self._run(self._times_data, budget)

    def from_gram(self, gram: Array) -> PCA | None:
        """BlockLanczos with products of the Gram matrix, from where `from_data` stopped."""
        budget = self._eigh / self._gram_step
        if not self._has_room or budget < 1.5 * USUAL_STEPS:
            return None
        self._dtype = gram.dtype
        return self._run(lambda rows: rows @ gram, budget)

    def _times_data(self, rows: Array) -> Array:
        return self._matrix.times_gram(rows, self._dtype, self.next_stage(0.2))

    def _run(self, multiply: Multiply, budget: float) -> PCA | None:
        """Step until the search is done, or has taken or foresees more than `budget` steps."""
        search = self._search = self._search or BlockLanczos(self._matrix.short, self._k)
        search.reset()
        first = search.steps
        while search.steps - first < budget + USUAL_STEPS:
            self.next_stage(0.02)(1.0)
            search.step(multiply)
            if search.steps < 2:
                continue
            if self._dtype == np.float32 and (
                search.rounding > _ROUNDING_ALLOWED or search.stalled
            ):
                if budget < 2 * USUAL_STEPS:
                    return None
                self._dtype, budget = np.dtype(np.float64), budget / 2
                search.reset()
            elif search.error_ratios().max() <= 1:
                if needs_refinement(self._matrix, np.sqrt(search.values[: self._k])).any():
                    return None
                pca = self._result(search)
                if self._signs_are_settled(search, pca):
                    return pca
                del pca
            elif search.stalled or _CAUTION * search.steps_left() > budget:
                return None
        return None

    def _result(self, search: BlockLanczos) -> PCA:
        matrix, sigma = self._matrix, np.sqrt(search.values)
        pca = assemble(
            matrix, self._k, sigma, search.vectors.T, self.next_stage(0.7), search.products.T
        )
        # The spare values only show that the rank was reached; they are not accurate themselves.
        exhausted = sigma[self._k] <= matrix.zero_level(sigma[0])
        spectrum = pca.singular_values if exhausted else None
        return replace(pca, norm=math.sqrt(matrix.squares), spectrum=spectrum)

    def _signs_are_settled(self, search: BlockLanczos, pca: PCA) -> bool:
        """Ask for more of any vector whose error could still change which peak is the larger."""
        margins = sign_margins(pca.components)
        limits = 2 * np.maximum(margins, tie_level(pca.components.dtype))
        # Where σ repeats past the search's width, any mix of those vectors is as right as another.
        search.angle_limits[: pca.k] = np.where(search.angles()[: pca.k] < 1, limits, np.inf)
        return bool(search.error_ratios().max() <= 1)


def product_cost(short: int, long: int, k: int, dtype: DTypeLike) -> float:
    """Return the cost of multiplying the data by k vectors."""
    return short * long * (_READ + 2 * k * _OPERATION) * max(1, np.dtype(dtype).itemsize / 4)


def gram_cost(short: int, long: int, stored: DTypeLike) -> float:
    """Return the cost of the Gram matrix, which only 8-bit data is sure to get in float32."""
    dtype = np.float32 if np.dtype(stored).itemsize == 1 else np.float64
    return product_cost(short, long, short // 2 + 100, dtype)


def eigh_cost(size: int) -> float:
    """Return the cost of all eigenpairs of a symmetric matrix."""
    return size**2 * (size + 1000) * 14 * _OPERATION


def step_cost(short: int, k: int) -> float:
    """Return the cost of a search's step, apart from its product."""
    width = block_width(k)
    return eigh_cost(BLOCKS * width) + 2 * product_cost(short, BLOCKS * width, 4 * width, float)


def is_quick(shape: tuple[int, ...], dtype: DTypeLike) -> bool:
    """Say whether all components of such data come so soon that a first 50 are not worth it."""
    short, long = sorted((shape[0], math.prod(shape[1:])))
    exact = gram_cost(short, long, dtype) + eigh_cost(short)
    search = USUAL_STEPS * (product_cost(short, long, 128, dtype) + step_cost(short, 50))
    first = min(exact, search) + product_cost(short, long, min(50, short), dtype)
    return exact + product_cost(short, long, short, dtype) < max(0.3, 1.5 * first)
