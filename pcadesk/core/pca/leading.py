"""The route to the top k of a large matrix, and when it gives way to the exact one."""

import math
from dataclasses import replace

import numpy as np

from pcadesk.core.arrays import Array
from pcadesk.core.pca import costs
from pcadesk.core.pca.exact import doubtful
from pcadesk.core.pca.factors import assemble
from pcadesk.core.pca.krylov import BLOCKS, Multiply, Search, block_width
from pcadesk.core.pca.matrix import Matrix
from pcadesk.core.pca.result import PCA
from pcadesk.core.pca.signs import sign_margins, tie_level
from pcadesk.core.progress import Progress, subprogress

# The largest short side whose Gram matrix, and whose `eigh` with its workspace, fit in 1 GiB.
LARGEST_GRAM = 7000
LARGEST_EIGH = 4600

_ROUNDING_ALLOWED = 1e-5
_CAUTION = 2  # A flat spectrum takes this many times the steps that its early gaps promise.


class Leading:
    """Searches for the top k: by products with the data, or failing that with its Gram matrix.

    Either attempt returns None once it sees that the next route would be quicker.
    """

    def __init__(self, matrix: Matrix, k: int, progress: Progress) -> None:
        self._matrix, self._k, self._progress = matrix, k, progress
        self._done = 0.0
        self._search: Search | None = None
        self._dtype = matrix.dtype
        short, width = matrix.short, block_width(k)
        self._has_room = short > BLOCKS * width
        self._own_step = costs.step_cost(short, k)
        self._gram_step = self._own_step + costs.product_cost(short, short, width, np.float64)
        # Memory is only held down for a few components: many are as large as these matrices.
        self._eigh = costs.eigh_cost(short) if short <= max(LARGEST_EIGH, 40 * k) else math.inf
        self._gram = costs.gram_cost(short, matrix.long, matrix.stored_dtype)
        if short > max(LARGEST_GRAM, 40 * k):
            self._gram = math.inf

    def next_stage(self, share: float) -> Progress:
        """Return the progress of a stage that takes this share of what is left."""
        start = self._done
        self._done += share * (1 - start)
        return subprogress(self._progress, start, self._done)

    def from_data(self) -> PCA | None:
        """Search with two products of the data a step, which never forms the Gram matrix."""
        matrix = self._matrix
        product = costs.product_cost(
            matrix.short, matrix.long, 2 * block_width(self._k), self._dtype
        )
        gram_first = self._gram + min(self._eigh, costs.USUAL_STEPS * self._gram_step)
        budget = gram_first / (product + self._own_step)
        if not self._has_room or budget < costs.USUAL_STEPS:
            return None
        # A slow search stays slow on the Gram matrix: only its products get cheaper.
        budget = min(
            self._gram / max(product + self._own_step - self._gram_step, 1e-9),
            (self._gram + self._eigh) / (product + self._own_step),
        )
        return self._run(self._times_data, budget)

    def from_gram(self, gram: Array) -> PCA | None:
        """Search with products of the Gram matrix, from where `from_data` stopped."""
        budget = self._eigh / self._gram_step
        if not self._has_room or budget < 1.5 * costs.USUAL_STEPS:
            return None
        self._dtype = gram.dtype
        return self._run(lambda rows: rows @ gram, budget)

    def _times_data(self, rows: Array) -> Array:
        return self._matrix.times_gram(rows, self._dtype, self.next_stage(0.2))

    def _run(self, multiply: Multiply, budget: float) -> PCA | None:
        """Step until the search is done, or has taken or foresees more than `budget` steps."""
        search = self._search = self._search or Search(self._matrix.short, self._k)
        search.start_again()
        first = search.steps
        while search.steps - first < budget + costs.USUAL_STEPS:
            self.next_stage(0.02)(1.0)
            search.step(multiply)
            if search.steps < 2:
                continue
            if self._dtype == np.float32 and (
                search.rounding > _ROUNDING_ALLOWED or search.stalled
            ):
                if budget < 2 * costs.USUAL_STEPS:
                    return None
                self._dtype, budget = np.dtype(np.float64), budget / 2
                search.start_again()
            elif search.excess().max() <= 1:
                if doubtful(self._matrix, np.sqrt(search.values[: self._k])).any():
                    return None
                pca = self._result(search)
                if self._signs_are_settled(search, pca):
                    return pca
                del pca
            elif search.stalled or _CAUTION * search.steps_left() > budget:
                return None
        return None

    def _result(self, search: Search) -> PCA:
        matrix, sigma = self._matrix, np.sqrt(search.values)
        pca = assemble(
            matrix, self._k, sigma, search.vectors.T, self.next_stage(0.7), search.images.T
        )
        # The spare values only show that the rank was reached; they are not accurate themselves.
        exhausted = sigma[self._k] <= matrix.zero_level(sigma[0])
        spectrum = pca.singular_values if exhausted else None
        return replace(pca, norm=math.sqrt(matrix.squares), spectrum=spectrum)

    def _signs_are_settled(self, search: Search, pca: PCA) -> bool:
        """Ask for more of any vector whose error could still change which peak is the larger."""
        margins = sign_margins(pca.components)
        limits = 2 * np.maximum(margins, tie_level(pca.components.dtype))
        # Where σ repeats past the search's width, any mix of those vectors is as right as another.
        search.angle_limits[: pca.k] = np.where(search.angles()[: pca.k] < 1, limits, np.inf)
        return bool(search.excess().max() <= 1)
