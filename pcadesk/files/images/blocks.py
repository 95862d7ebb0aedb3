"""Moving many pixels in steps that can be cancelled: copies, threads, and raw or mapped files."""

import io
import math
import mmap
import os
import weakref
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from itertools import product
from operator import length_hint
from typing import Any, BinaryIO, Literal, NamedTuple, TypeAlias, TypeVar

import numpy as np

from pcadesk.core.arrays import Array
from pcadesk.core.errors import InputError
from pcadesk.core.progress import Cancelled, Progress, nth_subprogress
from pcadesk.document.image_set import ImageSet

Item = TypeVar("Item")
Region: TypeAlias = tuple[slice, ...]
"""A slice for each axis of an array. An empty tuple means the whole array."""

BLOCK_BYTES = 1 << 21
"""How much is copied or converted between two reports of progress."""
THREAD_WORTHY_BYTES = 1 << 16
"""On smaller images a job is mostly Python, and threads only get in each other's way."""
THREADS = min(os.cpu_count() or 1, 8)
_LARGE_BLOCK_BYTES = 1 << 24
_REPORT_SECONDS = 0.03
_TILE_SIDE = 256


def row_slices(height: int, row_bytes: int, block_bytes: int = BLOCK_BYTES) -> list[slice]:
    """Cut rows into runs of about `block_bytes`."""
    step = max(1, block_bytes // row_bytes)
    return [slice(top, min(top + step, height)) for top in range(0, height, step)]


def blocks_of(pixels: Array) -> Iterator[Array]:
    """Yield (n, h, w[, c]) images in order: several small ones at once, or rows of a large one.

    The pixels may be computed as they are sliced, so the blocks are larger than for copying.
    """
    count, height, *rest = pixels.shape
    row_bytes = math.prod(rest) * pixels.dtype.itemsize
    for images in row_slices(count, height * row_bytes, _LARGE_BLOCK_BYTES):
        for rows in row_slices(height, row_bytes, _LARGE_BLOCK_BYTES):
            yield pixels[images, rows]


def contiguous(images: Array, progress: Progress) -> Array:
    """Return (n, h, w[, c]) images as one writable block of memory, copying only if need be."""
    if images.flags.c_contiguous and images.flags.writeable:
        return images
    result = np.empty(images.shape, images.dtype.newbyteorder("="))
    copy_into(result, images, progress)
    return result


def copy_into(target: Array, images: Array, progress: Progress) -> None:
    """Copy (n, h, w[, c]) images. A turned or strided view goes in tiles that fit the cache."""
    count, height, width = target.shape[:3]
    if images.nbytes <= THREAD_WORTHY_BYTES:
        target[:] = images
        return
    if images.flags.c_contiguous:
        for some in row_slices(count, target.nbytes // count):
            progress(some.start / count)
            target[some] = images[some]
        return
    channels = math.prod(target.shape[3:])
    # Channel by channel, or numpy's inner loop would run over one pixel's colours or jump planes.
    by_channel = channels > 1 and (channels <= 4 or images.strides[3] != images.itemsize)
    passes: list[Any] = [*np.ndindex(channels)] if by_channel else [()]
    steps = (
        max(1, _TILE_SIDE**2 // (height * width)),
        _TILE_SIDE // (1 + channels // 32),
        _TILE_SIDE,
    )
    if count > 1 and abs(images.strides[0]) < abs(images.strides[2]):  # Frames vary fastest.
        steps = (64, 16, 64)
    cuts = [
        [slice(start, start + step) for start in range(0, length, step)]
        for length, step in zip((count, height, width), steps, strict=True)
    ]
    tiles = list(product(*cuts))
    for done, tile in enumerate(tiles):
        progress(done / len(tiles))
        for channel in passes:
            target[*tile, *channel] = images[*tile, *channel]


def run_jobs(
    job: Callable[[Item, Progress], None], items: Sequence[Item], progress: Progress, threads: bool
) -> None:
    """Run a job for each item, on all cores if `threads`. Only this thread calls `progress`."""
    count = len(items)
    if not threads or count < 2:
        for index, item in enumerate(items):
            progress(index / count)
            job(item, nth_subprogress(progress, index, count))
        return
    waiting, errors = iter(items), list[BaseException]()

    def stop_if_asked(share: float) -> None:
        if errors:
            raise Cancelled

    def work() -> None:
        try:
            for item in waiting:
                stop_if_asked(0)
                job(item, stop_if_asked)
        except BaseException as error:
            errors.append(error)

    try:
        with ThreadPoolExecutor(THREADS) as pool:
            workers = [pool.submit(work) for _ in range(min(THREADS, count))]
            try:
                while wait(workers, _REPORT_SECONDS).not_done:
                    progress(max(0, count - length_hint(waiting) - THREADS) / count)
            except BaseException as error:
                errors.insert(0, error)
        if errors:
            raise errors[0]
    finally:
        errors.clear()  # An error refers to this frame, and must not be reachable from it.


class RawArray(NamedTuple):
    """An array whose values lie uncompressed in a file."""

    offset: int
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    order: Literal["C", "F"] = "C"
    strides: tuple[int, ...] | None = None
    """In bytes, if there are gaps between the values."""

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize

    def read(self, file: BinaryIO, region: Region, progress: Progress) -> Array:
        """Return a copy of the values in this machine's byte order."""
        dtype = self.dtype if self.dtype.isnative else self.dtype.newbyteorder("=")
        if region or self.strides:
            return self.map(file, "")[region].astype(dtype, order="C")
        if self.nbytes > BLOCK_BYTES:  # Before any memory is taken.
            self._check_length(file)
        file.seek(self.offset)
        values = np.empty(math.prod(self.shape), dtype)
        step = BLOCK_BYTES // dtype.itemsize
        for done in range(0, len(values), step):
            progress(done / len(values))
            block = values[done : done + step]
            if file.readinto(block) < block.nbytes:  # type: ignore[attr-defined]
                raise EOFError
            if not self.dtype.isnative:
                block.byteswap(inplace=True)
        return values.reshape(self.shape, order=self.order)

    def map(self, file: BinaryIO, name: str) -> Array:
        """Return a read-only view of the values in the file, which may be closed afterwards."""
        self._check_length(file)
        buffer = file.getvalue() if isinstance(file, io.BytesIO) else _FileMap.of(file, name)
        return np.ndarray(self.shape, self.dtype, buffer, self.offset, self.strides, self.order)

    def _check_length(self, file: BinaryIO) -> None:
        if file.seek(0, os.SEEK_END) < self.offset + self.nbytes:
            raise EOFError


class _FileMap(mmap.mmap):
    """A read-only memory map that remembers the state of its file."""

    name: str
    descriptor: int
    version: tuple[int, int]

    @classmethod
    def of(cls, file: BinaryIO, name: str) -> "_FileMap":
        mapped = cls(file.fileno(), 0, access=mmap.ACCESS_READ)
        mapped.name, mapped.descriptor = name, os.dup(file.fileno())
        weakref.finalize(mapped, os.close, mapped.descriptor)
        mapped.version = mapped.current_version()
        return mapped

    def current_version(self) -> tuple[int, int]:
        """Ask the open file, since renaming or deleting it does not affect the map."""
        status = os.fstat(self.descriptor)
        return status.st_size, status.st_mtime_ns


def is_mapped(pixels: Array) -> bool:
    """Say whether these pixels are a view of a file on disk."""
    return _map_of(pixels) is not None


def check_unchanged(images: ImageSet) -> None:
    """Raise InputError if the pixels are mapped from a file that has been written to since.

    Call it before each job: the values would be wrong, and touching a file that has become
    shorter ends the process.
    """
    mapped = _map_of(images.pixels)
    if mapped is not None and mapped.current_version() != mapped.version:
        raise InputError(f"{mapped.name} has changed since it was opened, so open it again.")


def _map_of(array: object) -> _FileMap | None:
    while array is not None and not isinstance(array, _FileMap):
        array = getattr(array, "base", None)
    return array
