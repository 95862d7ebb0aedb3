"""Block Lanczos with thick restarts, for the leading eigenpairs of AAᵀ.

See Golub and Van Loan, Matrix Computations, chapter 10. Each step adds the residuals of the
unconverged pairs to a basis, and takes the best pairs within that basis (Rayleigh–Ritz). It stops
on the measured residuals. Vectors are rows here.
"""

import math
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from pcadesk.core.arrays import Array
from pcadesk.core.pca.matrix import EPSILON
from pcadesk.core.pca.svd import eigenpairs

Multiply: TypeAlias = Callable[[Array], Array]
"""Takes rows (b, size) to rows · AAᵀ."""

BLOCKS = 5  # How many blocks the basis holds.
_BLOCKS_KEPT = 3
_ROUNDING_ALLOWED = 1e-5
_PATIENCE = 12  # Steps without a smaller residual, after which only rounding is left.


def block_width(k: int) -> int:
    """Return how many pairs to follow. The extra ones speed up the convergence of the k-th."""
    return 16 * math.ceil((k + max(10, k / 5)) / 16)


class BlockLanczos:
    """The state of a search for the k leading eigenpairs of a size × size matrix."""

    def __init__(self, size: int, k: int, start: Array | None = None) -> None:
        """`start` has guesses at some of the leading vectors, such as an earlier search's."""
        self.k, self.width = k, block_width(k)
        self.steps = 0
        self.values = self.ritz_values = np.zeros(self.width)
        """Those of the pairs that are followed, and those of the whole basis."""
        # A random start misses no direction, whatever the data. The seed makes it repeatable.
        self.vectors = np.random.default_rng(0).random((self.width, size)) - 0.5
        if start is not None:
            self.vectors[: len(start)] = start[: self.width]
        self.products = np.zeros_like(self.vectors)
        """vectors · AAᵀ."""
        self.angle_limits = np.full(k, np.inf)
        """How far each vector may be from the true one, in radians, beyond what σ demands."""
        self._basis = np.empty((BLOCKS * self.width, size))
        self._basis_products = np.empty_like(self._basis)
        self.reset()

    def reset(self) -> None:
        """Keep the vectors but forget all products, so that a finer `Multiply` can take over."""
        self._used = 0
        self._projected = np.zeros((0, 0))  # basis · AAᵀ · basisᵀ
        self._rotation = np.zeros((0, 0))  # Its eigenvectors, as rows.
        self._residuals = self.vectors
        self._residual_norms = np.full(self.width, np.inf)
        self._history: list[float] = []  # The wanted pairs' summed residuals after each step.
        self._rounding = 0.0
        """The error in the products, as a share of the σᵢσⱼ that it disturbs."""

    def narrow(self, k: int) -> None:
        """Want only the first k pairs from now on. All that has been found is kept."""
        self.k, self.width, self.angle_limits = k, block_width(k), self.angle_limits[:k]
        kept = slice(self.width)
        self.values, self._residual_norms = self.values[kept], self._residual_norms[kept]
        self.vectors, self.products = self.vectors[kept], self.products[kept]

    def step(self, multiply: Multiply) -> None:
        """Improve the pairs by one more product."""
        unconverged = self._unconverged()
        if self._used + len(unconverged) > len(self._basis):
            self._thick_restart()
        fresh = _orthonormal(self._residuals[unconverged], self._basis[: self._used])
        old, used = self._used, self._used + len(fresh)
        basis, products = self._basis[:used], self._basis_products[:used]
        basis[old:], products[old:] = fresh, multiply(fresh)
        projected = np.empty((used, used))
        projected[:old, :old] = self._projected
        projected[old:] = products[old:] @ basis.T
        projected[:old, old:] = products[:old] @ fresh.T
        self._used, self._projected = used, projected
        self.steps += 1

        self.ritz_values, rotation = eigenpairs((projected + projected.T) / 2)
        self._rotation = np.ascontiguousarray(rotation.T)
        self.values, best = self.ritz_values[: self.width], self._rotation[: self.width]
        self.vectors, self.products = best @ basis, best @ products
        within = best @ projected
        self._residuals = self.products - within @ basis
        self._residual_norms = np.sqrt(np.vecdot(self._residuals, self._residuals))
        self._history.append(float(self._residual_norms[: self.k].sum()))
        # AAᵀ is symmetric, so whatever is not symmetric here is the products' rounding.
        wanted = within[: self.k] @ best[: self.k].T
        sigma = np.sqrt(self.values[: self.k]) + self._floor
        self._rounding = float((abs(wanted - wanted.T) / np.outer(sigma, sigma)).max())

    @property
    def stalled(self) -> bool:
        """Whether further steps with these products would gain nothing."""
        earlier, lately = self._history[:-_PATIENCE], self._history[-_PATIENCE:]
        return bool(earlier) and min(lately) > 0.9 * min(earlier)

    @property
    def needs_finer_products(self) -> bool:
        """Whether the products' rounding spoils σ, or mixes neighbours past their angle limits."""
        gaps = -np.diff(self.values[: self.k + 1])
        gaps[1:] = np.minimum(gaps[1:], gaps[:-1])
        mixing = self._rounding * self.values[: self.k] / (gaps + self._floor)
        is_mixed = bool((mixing > self.angle_limits).any())
        return self._rounding > _ROUNDING_ALLOWED or self.stalled or is_mixed

    def angles(self) -> Array:
        """Return how far each wanted vector is from the true one (k,): residual over gap."""
        lengths, gaps = self._residual_norms[: self.k], self.values[: self.k] - self.values[-1]
        return np.divide(lengths, gaps, out=np.ones(self.k), where=gaps > lengths)

    def error_ratios(self) -> Array:
        """Return each wanted pair's error over what is allowed (k,). At 1 or less it is done."""
        if not self._used:
            return np.full(self.k, np.inf)
        sigma, angles = np.sqrt(self.values[: self.k]), self.angles()
        # An eigenvalue is off by at most its residual times that angle, and σ by half of that / σ.
        error = self._residual_norms[: self.k] * angles
        allowed = 2 * sigma * np.minimum(1e-4 * sigma, 1e-6 * sigma[0]) * 0.7
        ratios = np.maximum(error / (allowed + self._floor), (angles / self.angle_limits) ** 2)
        return np.where(self._residual_norms[: self.k] > 16 * EPSILON * self.values[0], ratios, 0)

    def steps_left(self) -> float:
        """Return a forecast, from the rate at which Chebyshev polynomials grow across the gap."""
        gaps = self.values[: self.k] / (self.values[-1] + self._floor) - 1
        rates = 4 * np.arcsinh(np.sqrt(np.maximum(gaps, 1e-6)))
        return float((np.log(np.clip(self.error_ratios(), 1, 1e12)) / rates).max())

    @property
    def _floor(self) -> float:
        return EPSILON**2 * float(self.values[0]) + 1e-150  # Only keeps divisors from zero.

    def _unconverged(self) -> Array:
        """Return which pairs to improve: a multiple of 16, which BLAS is quickest at."""
        # The extra pairs only help the wanted ones to converge, so the last step skips them.
        extra = 0.1 if self.steps_left() < 0.7 else 1.0
        need = np.append(self.error_ratios(), np.full(self.width - self.k, extra))
        count = 16 * math.ceil(max(int(np.count_nonzero(need > 0.3)), 1) / 16)
        return np.argsort(-need)[:count]

    def _thick_restart(self) -> None:
        used, best = self._used, self._rotation[: _BLOCKS_KEPT * self.width]
        self._used = len(best)
        self._basis[: len(best)] = best @ self._basis[:used]
        self._basis_products[: len(best)] = best @ self._basis_products[:used]
        self._projected = best @ self._projected @ best.T


def _orthonormal(rows: Array, basis: Array) -> Array:
    """Orthonormalise `rows`, among themselves and against `basis`. Dependent rows are dropped."""
    for second_round in (False, True):
        if second_round:
            rows -= (rows @ basis.T) @ basis
        gram = rows @ rows.T
        lengths = np.sqrt(gram.diagonal()) + 1e-150
        values, rotation = eigenpairs(gram / lengths / lengths[:, np.newaxis])
        independent = values > 1e-10
        rows = (
            rotation[:, independent].T / np.sqrt(values[independent, np.newaxis]) / lengths
        ) @ rows
    return rows
