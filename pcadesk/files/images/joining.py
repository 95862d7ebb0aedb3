"""Putting the images of many files into one set."""

import math
import threading
from collections import Counter
from collections.abc import Iterable
from typing import TypeAlias

import numpy as np

from pcadesk.core.arrays import Array
from pcadesk.core.progress import silent
from pcadesk.document.image_set import ImageSet, PixelSize
from pcadesk.files.images.copying import copy_into
from pcadesk.files.images.stored import ImageSpec, opaque

_Traits: TypeAlias = tuple[bytes | None, PixelSize | None, tuple[str, ...], str | None]
"""An image's profile, pixel size, axes and axis."""
_NO_TRAITS: _Traits = (None, None, (), None)


class Joiner:
    """Room for a set, which threads fill in any order."""

    def __init__(self, count: int, form: ImageSpec) -> None:
        self._pixels = np.empty(form.shape(count), form.dtype)
        self._alpha: Array | None = None
        self._alpha_lock = threading.Lock()
        self._kinds: dict[_Traits, _Traits] = {}
        self._traits = count * [_NO_TRAITS]
        self.labels = count * [""]

    def put(self, start: int, images: ImageSet) -> None:
        count = len(images.pixels)
        places = slice(start, start + count)
        copy_into(self._pixels[places], images.pixels, silent)
        if images.alpha is not None:
            with self._alpha_lock:
                if self._alpha is None:
                    dtype = self._pixels.dtype
                    self._alpha = np.full(self._pixels.shape[:3], opaque(dtype), dtype)
            copy_into(self._alpha[places], images.alpha, silent)
        if images.names:
            self.labels[places] = images.names
        traits = (images.profile, images.pixel_size, images.axes, images.axis)
        self._traits[places] = count * [self._kinds.setdefault(traits, traits)]

    def joined(self, parts: Iterable[tuple[int, int]]) -> ImageSet:
        """Return the unnamed set of these (start, length) parts, with the gaps between closed."""
        count = 0
        for start, length in parts:
            if start > count:
                new, old = slice(count, count + length), slice(start, start + length)
                self._pixels[new], self._traits[new] = self._pixels[old], self._traits[old]
                if self._alpha is not None:
                    self._alpha[new] = self._alpha[old]
            count += length
        kinds = [traits for traits, _ in Counter(self._traits[:count]).most_common()]
        profile, _, axes, axis = kinds[0]
        axes, axis = next((traits[2:] for traits in kinds if traits[2]), (axes, axis))
        alpha = None if self._alpha is None else self._alpha[:count]
        size = _shared_size([traits[1] for traits in kinds])
        return ImageSet(self._pixels[:count], (), alpha, profile, size, axes=axes, axis=axis)


def _shared_size(sizes: list[PixelSize | None]) -> PixelSize | None:
    """Return the pixel size of a set, which has one only if all its images agree."""
    first = sizes[0]
    agree = all(
        first
        and size
        and size.unit == first.unit
        and math.isclose(size.x, first.x, rel_tol=1e-5)
        and math.isclose(size.y, first.y, rel_tol=1e-5)
        for size in sizes
    )
    return first if agree else None
