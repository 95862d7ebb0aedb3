"""Noise that neighbouring pixels share, and the prewhitening filter that makes it independent.

A photomultiplier's signal lingers into the next pixels of a scan line, and aligning the frames
mixes neighbours. Such noise looks like detail within a frame, but is new in each frame.
"""

import numpy as np

from pcadesk.core.arrays import Array
from pcadesk.core.denoising.cosines import cosine_basis

_FEWEST_PLANES = 12
_LAGS = np.arange(1, 5)
_LEAST = 0.1  # Less correlation does no harm.
_FLAT = 1.6  # Noise has nearly equal eigenvalues. Those of moving things keep falling.


def measure_correlation(planes: Array) -> Array | None:
    """Return the noise's correlation (2, lags) along y and x, or None if there is none to see."""
    t, h, w = planes.shape
    if t < _FEWEST_PLANES or min(h, w) < 16:
        return None
    flat = np.nan_to_num(planes - planes.mean(axis=0)).reshape(t, -1)
    values, axes = np.linalg.eigh(flat @ flat.T)
    weak = int(0.6 * t)
    if not 1e-12 * values[-1] < values[weak] < _FLAT * values[1 + t // 10]:
        return None
    noise = (axes[:, 1 : weak + 1].T @ flat).reshape(-1, h, w)
    products = [
        [np.mean(turned[:, lag:] * turned[:, :-lag]) for lag in _LAGS]
        for turned in (noise, noise.swapaxes(1, 2))
    ]
    correlation = np.array(products) / np.mean(noise**2)
    nearest, farthest = correlation[:, 0].max(), correlation[:, -1].max()
    # What reaches far is the scene, and not the detector.
    return correlation if nearest > max(_LEAST, 4 * farthest) else None


def prewhitened(planes: Array, correlation: Array, undo: bool = False) -> Array:
    """Return planes (t, h, w) sharpened until their noise is independent, at the same σ."""
    matrices = []
    for length, along in zip(planes.shape[1:], correlation, strict=True):
        waves = np.cos(np.pi / length * np.outer(np.arange(length), _LAGS))
        powers = np.maximum(1 + 2 * waves @ along, 0.05).astype(np.float32)
        cosines = cosine_basis(length)
        matrices.append(cosines.T * powers ** (0.5 if undo else -0.5) @ cosines)
    return matrices[0] @ planes @ matrices[1]


def level_factor(correlation: Array) -> float:
    """Return the factor by which prewhitening divides an even level."""
    return float(np.sqrt(np.maximum(1 + 2 * correlation.sum(axis=1), 0.05).prod()))
