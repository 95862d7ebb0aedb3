"""The result of a decomposition, and the checks on what a caller hands in."""

import math
from dataclasses import dataclass, replace
from numbers import Integral
from typing import cast

import numpy as np
from numpy.typing import ArrayLike

from pcadesk.core.arrays import Array
from pcadesk.core.errors import InputError
from pcadesk.core.lazy import LazyArray

_BLOCK = 2**21  # Values that `project` centres at a time.


@dataclass(frozen=True, eq=False, repr=False)
class PCA:
    """The k leading principal components of n samples of d values each."""

    mean: Array
    """(d,) float64; zeros when the data was not centred."""
    components: Array
    """(k, d) orthonormal rows, largest first. Each row's largest entry is positive."""
    singular_values: Array
    """(k,) float64: σ of the centred data."""
    scores: Array
    """(n, k): the samples' coefficients."""
    sample_shape: tuple[int, ...]
    centred: bool
    norm: float
    """The root of the sum of squares of the whole centred data."""
    spectrum: Array | None
    """Every σ up to the rank, also those past k, where the route that was taken found them."""

    def __repr__(self) -> str:
        return f"<PCA: {self.k} components of {len(self.scores)} samples {self.sample_shape}>"

    @property
    def k(self) -> int:
        """The number of components held."""
        return len(self.singular_values)

    @property
    def complete(self) -> bool:
        """Whether the data has no further component."""
        return self.spectrum is not None and len(self.spectrum) == self.k

    @property
    def total(self) -> float:
        """The sum of squares of the whole centred data: the sum of all its eigenvalues."""
        return self.norm * self.norm

    @property
    def eigenimages(self) -> Array:
        """(k, ...): the components in the shape of a sample."""
        return self.components.reshape(self.k, *self.sample_shape)

    @property
    def eigenvalues(self) -> Array:
        """(k,): σ², the eigenvalues of XᵀX."""
        return self.singular_values**2

    @property
    def explained_variance(self) -> Array:
        """(k,): the variance of each component's scores, σ² / (n − 1)."""
        return self.eigenvalues / max(len(self.scores) - 1, 1)

    @property
    def explained_variance_ratio(self) -> Array:
        """(k,): each component's share of the whole, also when only k were computed."""
        return np.minimum(self.singular_values / self.norm, 1.0) ** 2

    def leading(self, k: int) -> "PCA":
        """Return the first k components, or all if there are fewer, without copying them."""
        k = as_count(k)
        return replace(
            self,
            components=self.components[:k],
            singular_values=self.singular_values[:k],
            scores=self.scores[:, :k],
        )

    def project(self, samples: ArrayLike) -> Array:
        """Return the coefficients (m, k) of m samples, shaped or flat. One alone gives (1, k)."""
        samples = as_samples(samples)
        d = len(self.mean)
        if samples.shape[1:] not in (self.sample_shape, (d,)):
            if samples.shape not in (self.sample_shape, (d,)):
                raise InputError(
                    f"Samples of shape {self.sample_shape} are needed, not {samples.shape[1:]}."
                )
            samples = samples[np.newaxis]
        refuse_non_finite(samples)
        dtype = self.components.dtype
        scores = np.empty((len(samples), self.k), dtype)
        step = max(16, math.ceil(_BLOCK / d))
        for start in range(0, len(samples), step):
            centred = samples[start : start + step].reshape(-1, d) - self.mean
            scores[start : start + step] = centred.astype(dtype, copy=False) @ self.components.T
        return scores

    def reconstruct(self, k: int | None = None) -> Array:
        """Return the samples rebuilt from k components, as floats in the shape of the data."""
        kept = self if k is None else self.leading(k)
        rebuilt = kept.scores @ kept.components
        rebuilt += self.mean.astype(rebuilt.dtype)
        return rebuilt.reshape(len(rebuilt), *self.sample_shape)


def as_samples(data: ArrayLike) -> Array:
    """Return `data` as a real array (n, ...), without copying one that is an array already."""
    if isinstance(data, LazyArray):
        return cast(Array, data)
    if type(data) is not np.ndarray and np.ma.is_masked(data):
        raise InputError("The data has masked values, which must be filled in first.")
    try:
        samples = np.asarray(data)
    except ValueError:
        raise InputError("The samples must all have the same shape.") from None
    if samples.dtype.kind not in "biuf":
        raise InputError(f"The data must be real numbers, not {samples.dtype.name} values.")
    if samples.ndim == 0:
        raise InputError("The data must be an array of samples, not a single value.")
    return samples


def refuse_non_finite(samples: Array) -> None:
    """Raise an InputError that says where the first NaN or infinity is, if there is one."""
    step = max(1, 2**20 // max(1, samples[:1].size))
    for start in range(0, len(samples), step):
        finite = np.isfinite(samples[start : start + step])
        if not finite.all():
            first, *rest = map(int, np.unravel_index(finite.argmin(), finite.shape))
            index = (start + first, *rest)
            what = "NaN" if np.isnan(samples[index]) else "infinity"
            raise InputError(
                f"Sample {index[0] + 1} holds {what}, at index {list(index)} of the data."
            )


def as_count(k: object) -> int:
    """Return `k` as a number of components."""
    if isinstance(k, bool) or not isinstance(k, Integral) or int(k) < 0:
        raise InputError(f"k must be a whole number of components, 0 or more, not {k!r}.")
    return int(k)
