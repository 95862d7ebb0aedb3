"""Values that lie uncompressed in a file: read into memory, or mapped if there are too many."""

import mmap
import os

from pcadesk.core.arrays import Array
from pcadesk.core.errors import InputError
from pcadesk.document.image_set import ImageSet


class _FileMap(mmap.mmap):
    """A read-only map that remembers the state of its file."""

    name: str
    descriptor: int
    version: tuple[int, int]


def is_mapped(pixels: Array) -> bool:
    """Say whether these pixels are a view of a file on disk."""
    return _map_of(pixels) is not None


def check_unchanged(images: ImageSet) -> None:
    """Raise InputError if the pixels are mapped from a file that has been written to since.

    Call it before each job: the values would be wrong, and touching a file that has become
    shorter ends the process.
    """
    mapped = _map_of(images.pixels)
    if mapped is not None and _version(mapped.descriptor) != mapped.version:
        raise InputError(f"{mapped.name} has changed since it was opened, so open it again.")


def _map_of(array: object) -> _FileMap | None:
    while array is not None and not isinstance(array, _FileMap):
        array = array.obj if isinstance(array, memoryview) else getattr(array, "base", None)
    return array


def _version(descriptor: int) -> tuple[int, int]:
    status = os.fstat(descriptor)
    return status.st_size, status.st_mtime_ns
