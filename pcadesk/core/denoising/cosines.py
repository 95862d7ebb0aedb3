"""Shrinkage of the cosine transforms of overlapping windows (Yu and Sapiro 2011).

The transform is a matrix product along each of the three axes, so no window is ever copied out.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from pcadesk.core.arrays import Array
from pcadesk.core.denoising.grids import with_neighbours
from pcadesk.core.progress import Progress

_HALF_KEPT = 4.0  # The threshold halves a coefficient with this energy, over the noise's.
_POOLED = 1 / 3  # In a Wiener filter, the share of the expected energy that like coefficients give.


class _Windows(NamedTuple):
    """The windows along one axis. The rows of the matrices go by frequency, then by window."""

    starts: Array
    side: int
    forward: Array
    """(side × windows, length)"""
    back: Array
    """Likewise. Its transpose undoes the transform and averages the windows."""

    @property
    def means(self) -> Array:
        """(windows, length): the matrix that takes each window's mean."""
        return self.forward[: len(self.starts)] / self.side**0.5

    def at(self, matrix: Array, index: int) -> tuple[Array, slice]:
        """Return one window's square part of a matrix, and where the window lies."""
        place = slice(self.starts[index], self.starts[index] + self.side)
        return np.ascontiguousarray(matrix[index :: len(self.starts), place]), place


def cosine_basis(side: int) -> Array:
    """Return the orthonormal DCT-II, with a frequency in each row."""
    waves = np.cos(np.pi * np.outer(np.arange(side), np.arange(side) + 0.5) / side)
    return (waves / np.linalg.norm(waves, axis=1, keepdims=True)).astype(np.float32)


def taper(side: int) -> Array:
    """Return the weights with which a window counts in the mean: less at its edges."""
    return np.sqrt(np.sin(np.pi * (np.arange(side, dtype=np.float32) + 0.5) / side))


def wiener_gains(energies: Array, pooled: Array) -> Array:
    """Turn a pilot's squared coefficients, over the noise's variance, into gains in place."""
    energies += pooled * (_POOLED / (1 - _POOLED))
    energies /= energies + 1 / (1 - _POOLED)
    return energies


def cosine_filter(
    values: Array,
    variance: Array,
    size: tuple[int, ...],
    steps: tuple[int, ...],
    progress: Progress,
) -> Array:
    """Return 3-D values after a smooth threshold in windows of this size, these steps apart."""
    t, y, x = map(_windows, values.shape, size, steps)
    noise = y.means @ np.tensordot(t.means, variance, 1) @ x.means.T
    precision = np.tile(1 / np.maximum(noise, max(float(noise.mean()) / 10, 1e-12)), x.side)
    # The coefficients of all windows at one t: (frequencies in t and y, y, frequencies in x, x).
    shape = (t.side * y.side, len(y.starts), x.side, len(x.starts))

    mean = values.mean()
    planes = (y.forward @ ((values - mean) @ x.forward.T)).reshape(len(values), -1)

    def transformed(index: int) -> tuple[Array, Array]:
        """Return the coefficients at one t, and their energies over the noise's."""
        cosines, place = t.at(t.forward, index)
        coefficients = (cosines @ planes[place]).reshape(*shape[:2], -1)
        return coefficients, np.square(coefficients) * precision[index]

    some = range(0, len(t.starts), 1 + len(t.starts) // 8)
    summed = np.sum([transformed(index)[1].sum(axis=1) for index in some], axis=0)
    count = len(some) * noise[0].size
    spectrum = summed.reshape(shape[0], x.side, -1).sum(axis=2) / count
    spectrum = np.maximum(spectrum - 1 - 2 / count**0.5, 0)  # Less what noise could give.
    total = np.zeros_like(planes)
    for index in range(len(t.starts)):
        progress(index / len(t.starts))
        kept, energies = transformed(index)
        kept *= _threshold(energies, _expected(energies.reshape(shape), spectrum))
        back, place = t.at(t.back, index)
        total[place] += back.T @ kept.reshape(t.side, -1)
    return y.back.T @ (total.reshape(len(total), len(y.back), -1) @ x.back) + mean


def spectral_filter(values: Array, pilot: Array) -> Array:
    """Return 3-D values with unit noise after a Wiener filter in one transform of them all."""

    def transformed(values: Array, undo: bool = False) -> Array:
        for length in values.shape:
            values = np.tensordot(values, cosine_basis(length), (0, 0 if undo else 1))
        return values

    energies = np.square(transformed(pilot))
    pooled = np.minimum(energies, 30)
    for _ in range(3):
        pooled = with_neighbours(pooled, (0, 1, 2)) / 27
    return transformed(transformed(values) * wiener_gains(energies, pooled), undo=True)


def _expected(energies: Array, spectrum: Array) -> Array:
    """Return the signal's energy: the mean spectrum, times how active each window is."""
    weights = spectrum / (1 + spectrum) ** 2 / 2
    rows, columns = energies.shape[1], energies.shape[3]
    folded = weights.T @ energies.reshape(len(energies), -1)
    evidence = np.einsum("gygx->yx", folded.reshape(-1, *energies.shape[1:]))
    activity = (1 + evidence - weights.sum()) / (1 + np.vdot(weights, spectrum))
    across = np.tile(np.maximum(activity, 0), spectrum.shape[1])
    return np.repeat(spectrum, columns, axis=1)[:, np.newaxis] * across.reshape(rows, -1)


def _threshold(energies: Array, expected: Array) -> Array:
    """Turn energies into gains in place. Where less signal is expected, more is needed."""
    np.minimum(energies, 1e9, out=energies)
    energies *= energies
    expected /= expected + 1
    energies *= expected
    energies /= energies + _HALF_KEPT**2
    return energies


@lru_cache(maxsize=16)
def _windows(length: int, side: int, step: int) -> _Windows:
    side = min(side, length)
    starts = np.append(np.arange(0, length - side, min(step, side)), length - side)
    place = np.arange(len(starts))[:, np.newaxis], starts[:, np.newaxis] + np.arange(side)
    weights = np.zeros((len(starts), length), np.float32)
    weights[place] = taper(side)
    forward = np.zeros((side, *weights.shape), np.float32)
    forward[:, *place] = cosine_basis(side)[:, np.newaxis]
    back = forward * (weights / weights.sum(axis=0))
    return _Windows(starts, side, forward.reshape(-1, length), back.reshape(-1, length))
