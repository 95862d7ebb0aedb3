"""Whether results of some pixels can be kept as float32."""

from typing import Any

import numpy as np

from pcadesk.core.arrays import Array
from pcadesk.core.quality import robust_range

_SAMPLED_IMAGES, _SAMPLED_VALUES = 8, 1 << 14
_MOST_OFFSET = 2**14
"""In ranges of the values. Up to here, float32 has at least 500 steps across that range."""


def float_dtype_for(pixels: Array, no_data: float | None = None) -> np.dtype[Any]:
    """Return float32, unless images (n, ...) lie beyond its range or differ beyond its digits."""
    if np.can_cast(pixels.dtype, np.float32):
        return np.dtype(np.float32)
    images = pixels[:: max(1, len(pixels) // _SAMPLED_IMAGES)]
    values = images.flat[np.random.default_rng(0).integers(images.size, size=_SAMPLED_VALUES)]
    values = values[
        np.isfinite(values) & (values != (np.nan if no_data is None else no_data))
    ].astype(float)
    level = float(np.sort(np.abs(values))[len(values) // 2]) if values.size else 0.0
    spread = robust_range(values) or level
    fits = spread == 0 or (1e-30 < spread < 1e30 and level < _MOST_OFFSET * spread)
    return np.dtype(np.float32 if fits else np.float64)
