"""`decompose`, which estimates the cost of each route and takes the cheapest. See docs/pca.md."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import starmap

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from pcadesk.core.arrays import Array
from pcadesk.core.errors import InputError
from pcadesk.core.pca import integer_gram
from pcadesk.core.pca.lanczos import BLOCKS, BlockLanczos, block_width
from pcadesk.core.pca.matrix import CentredMatrix
from pcadesk.core.pca.result import PCA, as_count, as_samples
from pcadesk.core.pca.svd import assemble, needs_refinement, sign_margins, singular_pairs, tie_level
from pcadesk.core.progress import Progress, silent, subprogress

_TINY = 16**3  # Up to this short² × long, one SVD is quicker than the steps of any other route.

# The largest short side whose Gram matrix, and whose `eigh` with its workspace, fit in 1 GiB.
_LARGEST_GRAM = 7000
_LARGEST_EIGH = 4600

_USUAL_STEPS = 5  # What block Lanczos takes on a photo.
_CAUTION = 2  # A flat spectrum takes this many times the steps that its early gaps promise.

# Rough costs, in seconds on two fast cores. Only their ratios pick a route.
_OPERATION = 2.5e-12  # One float32 operation in a matrix product. Float64 takes twice as long.
_LARGE_EIGH = 1.8  # Against Lanczos steps, a whole `eigh` measures this much above its formula.
_BYTE_OPERATION = _OPERATION / 4
_READ = 80 * _OPERATION  # Converting and centring one value.


def decompose(
    data: ArrayLike,
    k: int | None = None,
    *,
    center: bool = True,
    variance: float | None = None,
    error: float | None = None,
    progress: Progress = silent,
) -> PCA:
    """Return the k leading principal components of `data`, which has shape (n, ...).

    Without a k, or with one above the rank, there are as many components as the rank. In place of
    k, `variance` asks for the fewest components that keep this share of the variance, and `error`
    for the fewest that leave at most this mean squared error in a value.
    """
    samples = as_samples(data)
    if samples.size == 0:
        raise InputError(f"The data is empty: its shape is {samples.shape}.")
    if sum(given is not None for given in (k, variance, error)) > 1:
        raise InputError("Give only one of k, variance and error.")
    if not (0 <= (variance or 0) <= 1 and (error or 0) >= 0):
        raise InputError("The variance must be a share from 0 to 1, and the error 0 or more.")
    wanted = len(samples) if k is None else as_count(k)
    matrix = CentredMatrix(samples, bool(center), subprogress(progress, 0, 0.05))
    solver = _Solver(matrix, subprogress(progress, 0.05, 1))
    if variance is not None:
        pca = solver.fewest(lambda total: (1 - variance) * total)
    elif error is not None:
        pca = solver.fewest(lambda total: error / matrix.unit / matrix.unit * samples.size)
    else:
        pca = solver.leading(min(wanted, matrix.max_rank))
    progress(1.0)
    return pca if matrix.unit == 1 else _in_own_units(pca, matrix.unit)


def singular_values(data: Array, center: bool, progress: Progress) -> Array:
    """Return every σ up to the rank, without the memory and time that the components take."""
    matrix = CentredMatrix(data, center, subprogress(progress, 0, 0.05))
    gram = matrix.gram(subprogress(progress, 0.05, 0.5))
    sigma, _ = singular_pairs(matrix, gram, matrix.max_rank, subprogress(progress, 0.5, 1))
    return matrix.up_to_rank(sigma) * matrix.unit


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


class _Costs:
    """What each route to the top k would cost, and so how many Lanczos steps are worth taking."""

    def __init__(self, matrix: CentredMatrix, k: int, has_gram: bool) -> None:
        short, width = matrix.short, block_width(k)
        own = step_cost(short, k)
        data_step = own + product_cost(short, matrix.long, 2 * width, matrix.dtype)
        gram_step = own + product_cost(short, short, width, np.float64)
        # Memory is only held down for a few components: many are as large as these matrices.
        eigh = _LARGE_EIGH * eigh_cost(short) if short <= max(_LARGEST_EIGH, 40 * k) else math.inf
        gram = gram_cost(short, matrix.long, matrix.stored_dtype)
        gram = gram if short <= max(_LARGEST_GRAM, 40 * k) else math.inf
        self.steps_on_data = self.steps_on_gram = 0.0
        if short <= BLOCKS * width:
            return
        if not has_gram and _USUAL_STEPS * data_step <= gram + min(eigh, _USUAL_STEPS * gram_step):
            # A slow search stays slow on the Gram matrix: only its products get cheaper.
            saving = max(data_step - gram_step, 1e-9)
            self.steps_on_data = min(gram / saving, (gram + eigh) / data_step)
        if eigh >= 1.5 * _USUAL_STEPS * gram_step:
            self.steps_on_gram = eigh / gram_step


class _Solver:
    """Tries block Lanczos on the data, then on the Gram matrix, then `eigh` of the Gram matrix.

    A route is skipped or left as soon as the next one looks quicker.
    """

    def __init__(self, matrix: CentredMatrix, progress: Progress) -> None:
        self._matrix, self._progress = matrix, progress
        self._done = 0.0
        self._dtype = matrix.dtype
        """Of the products in the current search."""
        self._gram: Array | None = None
        self._search: BlockLanczos | None = None
        self._allowed: Callable[[float], float] = lambda _: 0.0
        """How much of a total sum of squares may be left. A search narrows to what that takes."""

    def leading(self, k: int) -> PCA:
        if pca := self._by_lanczos(max(k, 1)):
            return pca.leading(k)
        return assemble(self._matrix, k, *self._all_pairs(k), self._next_stage(1))

    def fewest(self, allowed: Callable[[float], float]) -> PCA:
        """Return the fewest components that leave at most `allowed(total)` of the sum of squares.

        Three Lanczos steps give rough eigenvalues, and these a generous forecast of k. So the
        accurate search is usually run once, and narrows as it goes.
        """
        matrix, k, probed, self._allowed = self._matrix, 60, 0, allowed
        while k > 8 * probed:
            probed = min(k // 3, max(20, 4 * probed))  # A far forecast is too rough to follow.
            if (values := self._rough_values(probed)) is None:
                break
            k = _forecast(values[:probed], matrix, allowed(matrix.squares))
            k = min(k, self._enough(values) or k)
        while pca := self._by_lanczos(k):
            count = _count(pca.eigenvalues, pca.total, allowed(pca.total))
            if count <= pca.k or pca.complete:
                return pca.leading(count)
            self._allowed = lambda _: 0.0  # Rounding may have narrowed the search too far.
            k = _forecast(pca.eigenvalues, matrix, allowed(pca.total)) + k // 8
        sigma, vectors = self._all_pairs(matrix.max_rank)
        total = float(sigma @ sigma)
        count = _count(sigma**2, total, allowed(total))
        return assemble(matrix, count, sigma, vectors, self._next_stage(1))

    def _all_pairs(self, k: int) -> tuple[Array, Array]:
        """Return all σ and the left singular vectors, accurate for the first k."""
        matrix = self._matrix
        if matrix.short**2 * matrix.long <= _TINY:
            whole = np.empty((matrix.short, matrix.long))
            matrix.multiply(np.eye(matrix.short), np.float64, silent, whole)
            vectors, sigma, _ = np.linalg.svd(whole, full_matrices=False)
            return sigma, vectors
        gram, self._gram, self._search = self._gram_matrix(), None, None
        return singular_pairs(matrix, gram, k, self._next_stage(0.5))

    def _searches(self, k: int) -> Iterator[tuple[BlockLanczos, float]]:
        """Yield a search for each Lanczos route that is worth trying, with its budget of steps."""
        costs = _Costs(self._matrix, k, has_gram=self._gram is not None)
        for on_gram, budget in enumerate((costs.steps_on_data, costs.steps_on_gram)):
            if not budget:
                continue
            search = self._search
            if search and k <= search.k and on_gram == (self._gram is not None):
                search.narrow(k)
            else:
                self._dtype = (self._gram_matrix() if on_gram else self._matrix).dtype
                search = BlockLanczos(self._matrix.short, k, search.vectors if search else None)
            self._search = search
            yield search, budget

    def _enough(self, values: Array) -> int | None:
        """Return a k that surely leaves no more than is allowed, if these lower bounds show one."""
        count = _count(values, self._matrix.squares, self._allowed(self._matrix.squares))
        return count + 1 if count <= len(values) else None

    def _rough_values(self, k: int) -> Array | None:
        """Return lower bounds on the top k eigenvalues and more, unless `eigh` is the route."""
        for search, _ in self._searches(k):
            for _ in range(3):
                search.step(self._multiply)
            return search.ritz_values
        return None

    def _by_lanczos(self, k: int) -> PCA | None:
        return next(filter(None, starmap(self._converge, self._searches(k))), None)

    def _converge(self, search: BlockLanczos, budget: float) -> PCA | None:
        """Step until the search is done, or has taken or foresees more than `budget` steps."""

        def is_too_coarse() -> bool:
            return self._dtype == np.float32 and search.needs_finer_products

        def is_done() -> bool:
            return search.error_ratios().max() <= 1 and not is_too_coarse()

        while search.steps < 2:
            search.step(self._multiply)
        while search.steps <= budget + _USUAL_STEPS:
            search.narrow(min(search.k, self._enough(search.values) or search.k))
            if is_done():
                if needs_refinement(self._matrix, np.sqrt(search.values[: search.k])).any():
                    break
                pca = self._result(search)
                _limit_angles(search, pca)
                if is_done():
                    return pca
                del pca
            if is_too_coarse():
                if budget < 2 * _USUAL_STEPS:
                    break
                self._dtype, budget = np.dtype(np.float64), budget / 2
                search.reset()
            elif search.stalled or _CAUTION * search.steps_left() > budget:
                break
            search.step(self._multiply)
        return None

    def _multiply(self, rows: Array) -> Array:
        if self._gram is None:
            return self._matrix.times_gram(rows, self._dtype, self._next_stage(0.2))
        self._next_stage(0.05)(1.0)
        return rows @ self._gram

    def _gram_matrix(self) -> Array:
        if self._gram is None:
            self._gram = self._matrix.gram(self._next_stage(0.4))
        return self._gram

    def _result(self, search: BlockLanczos) -> PCA:
        matrix, sigma = self._matrix, np.sqrt(search.values)
        pca = assemble(
            matrix, search.k, sigma, search.vectors.T, self._next_stage(0.7), search.products.T
        )
        # The values past k only show that the rank was reached; they are not accurate themselves.
        exhausted = sigma[search.k] <= matrix.zero_level(sigma[0])
        spectrum = pca.singular_values if exhausted else None
        return replace(pca, norm=math.sqrt(matrix.squares), spectrum=spectrum)

    def _next_stage(self, share: float) -> Progress:
        """Return the progress of a stage that takes this share of what is left."""
        start = self._done
        self._done += share * (1 - start)
        return subprogress(self._progress, start, self._done)


def _limit_angles(search: BlockLanczos, pca: PCA) -> None:
    """Tighten the search for any vector whose error could still change which peak is larger."""
    tie = tie_level(pca.components.dtype)
    limits = np.maximum(sign_margins(pca.components) - tie, tie / 2)
    # Where σ repeats past the search's width, any mix of those vectors is as right as another.
    search.angle_limits[: pca.k] = np.where(search.angles()[: pca.k] < 1, limits, np.inf)


def _count(eigenvalues: Array, total: float, allowed: float) -> int:
    """Return how many eigenvalues leave at most `allowed` of the total, or one more than all."""
    if allowed <= 0:  # Rounding must not hide the smallest ones.
        return len(eigenvalues) + 1
    return int(
        np.searchsorted(np.cumulative_sum(eigenvalues, include_initial=True), total - allowed)
    )


def _forecast(leading: Array, matrix: CentredMatrix, allowed: float) -> int:
    """Return a generous guess at `_count`, from the leading eigenvalues alone.

    The others are taken to fall by the power law that gives them their known sum.
    """
    ranks = np.arange(len(leading) + 1, matrix.max_rank + 1) / len(leading)
    rest = matrix.squares - leading.sum()
    hundredths = bisect_left(
        range(800), True, key=lambda p: leading[-1] * (ranks ** (-p / 100)).sum() <= rest
    )
    tail = ranks ** (-hundredths / 100)
    eigenvalues = np.append(leading, tail * max(rest, 0) / tail.sum())
    return int(1.08 * _count(eigenvalues, matrix.squares, allowed)) + 2


def product_cost(short: int, long: int, k: int, dtype: DTypeLike) -> float:
    """Return the cost of multiplying the data by k vectors."""
    return short * long * (_READ + 2 * k * _OPERATION) * max(1, np.dtype(dtype).itemsize / 4)


def gram_cost(short: int, long: int, stored: DTypeLike) -> float:
    """Return the cost of the Gram matrix, which only 8-bit data is sure to get in float32."""
    if integer_gram.is_worthwhile(short, long, np.dtype(stored)):
        size = short * np.dtype(stored).itemsize
        return size * (long * (_READ + size * _BYTE_OPERATION) + 12 * size * _READ)
    dtype = np.float32 if np.dtype(stored).itemsize == 1 else np.float64
    return product_cost(short, long, short // 2 + 100, dtype)


def eigh_cost(size: int) -> float:
    """Return the cost of all eigenpairs of a symmetric matrix."""
    return size**2 * (size + 1000) * 14 * _OPERATION


def step_cost(short: int, k: int) -> float:
    """Return the cost of a Lanczos step, apart from its product."""
    width = block_width(k)
    basis = (BLOCKS + 2) * width // 2  # Its mean size, as it grows and is cut back.
    return eigh_cost(basis) + 2 * product_cost(short, basis, 4 * width, float)


def is_quick(shape: tuple[int, ...], dtype: DTypeLike) -> bool:
    """Say whether all components of such data come so soon that a first 50 are not worth it."""
    short, long = sorted((shape[0], math.prod(shape[1:])))
    exact = gram_cost(short, long, dtype) + eigh_cost(short)
    search = _USUAL_STEPS * (product_cost(short, long, 128, dtype) + step_cost(short, 50))
    first = min(exact, search) + product_cost(short, long, min(50, short), dtype)
    return exact + product_cost(short, long, short, dtype) < max(0.3, 1.5 * first)
