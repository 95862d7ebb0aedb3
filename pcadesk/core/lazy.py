"""An array whose values are computed when a part of it is asked for."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from pcadesk.core.arrays import Array
from pcadesk.core.progress import Progress, silent

_VALUES_AT_ONCE = 1 << 20


@dataclass(frozen=True, eq=False)
class LazyArray:
    """Stands in for an array that is too large to copy. Index it to get an ordinary array."""

    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    read: Callable[[Array, slice], Array]
    """Returns the part at these positions of the first axis and this slice of the second."""

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, index: Any) -> Array:
        first, second = index if isinstance(index, tuple) else (index, slice(None))
        if isinstance(first, slice):
            return self.read(np.arange(*first.indices(len(self))), second)
        part = self.read(np.atleast_1d(first), second)
        return part if np.ndim(first) else part[0]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        whole = np.empty(self.shape, dtype or self.dtype)
        for span in spans_of(self):
            whole[span] = self[span]
        return whole

    def reshape(self, *shape: Any, copy: bool | None = None) -> Array:
        if copy is False:
            raise ValueError("A lazy array cannot be reshaped without a copy.")
        return np.asarray(self).reshape(*shape)


def take_lazily(array: Array, positions: Array) -> Any:
    """Return `array[positions]` for rising positions, without a copy."""
    if len(positions) == len(array):
        return array
    shape = len(positions), *array.shape[1:]
    return LazyArray(shape, array.dtype, lambda some, lines: array[positions[some], lines])


def spans_of(array: Array | LazyArray, progress: Progress = silent) -> Iterator[slice]:
    """Yield slices of the first axis that each take a few megabytes."""
    step = max(1, _VALUES_AT_ONCE // max(1, math.prod(array.shape[1:])))
    for start in range(0, len(array), step):
        progress(start / len(array))
        yield slice(start, min(start + step, len(array)))
