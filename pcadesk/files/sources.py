"""Reads a `Source`, tells whether its files have changed, and finds them after a move."""

import os
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from pcadesk.core.errors import InputError
from pcadesk.core.progress import Progress, silent
from pcadesk.document.image_set import ImageSet
from pcadesk.document.source import Source
from pcadesk.files.atomic import file_version
from pcadesk.files.images import decode_image, list_image_files, read_images

_BLOCK = 1 << 22
_LARGEST_SUMMED_WHOLE = 2_000_000_000
"""Of a larger file, the checksum covers only `_SAMPLED_BLOCKS` evenly spaced blocks."""
_SAMPLED_BLOCKS = 16


def read_source(source: Source, progress: Progress = silent) -> ImageSet:
    if source.pasted is not None:
        return decode_image(source.pasted, source.name, source.axis)
    options: dict[str, Any] = source.options
    return read_images(list(source.paths), progress=progress, **options)


def read_with_checksum(source: Source, progress: Progress = silent) -> tuple[ImageSet, int | None]:
    """Return the images, and the checksum that their files had while they were read."""
    shares = [0.0]

    def report(share: float) -> None:
        shares[0] = share
        progress(share)

    with ThreadPoolExecutor(1) as pool:
        summing = pool.submit(checksum, source.paths, lambda _: progress(shares[0]))
        return read_source(source, report), summing.result()


def checksum(paths: tuple[Path, ...], progress: Progress = silent) -> int | None:
    """Return the CRC-32 of the image files' own CRC-32s, or None if one cannot be read."""
    total = 0
    try:
        files = list_image_files(list(paths), progress) if paths else []
        for done, path in enumerate(files):
            progress(done / len(files))
            total = zlib.crc32(
                _file_checksum(path, file_version(path)).to_bytes(4, "little"), total
            )
    except (OSError, InputError):
        return None
    return total if files else None


def locate(source: Source, old_folder: Path, folder: Path, progress: Progress = silent) -> Source:
    """Return the source with the paths at which its files are now, if they are anywhere.

    A workspace that was saved in `old_folder` is now in `folder`. The files may have moved with
    it, stayed where they were, or been put beside it.
    """
    moved: tuple[Path, ...] = ()
    with suppress(ValueError):  # They are on another of Windows' drives.
        relative = [os.path.relpath(path, old_folder) for path in source.paths]
        moved = tuple(Path(os.path.normpath(folder / path)) for path in relative)
    beside = tuple(folder / path.name for path in source.paths)
    places = dict.fromkeys([moved, source.paths, beside])
    found = [paths for paths in places if paths and all(map(os.path.exists, paths))]
    if len(found) > 1 and source.checksum is not None:
        found.sort(key=lambda paths: checksum(paths, progress) != source.checksum)
    return replace(source, paths=found[0]) if found else source


@lru_cache(64)
def _file_checksum(path: Path, version: object) -> int:
    """`version` tells the cache of a change, so that a large stack is summed only once."""
    total, size = 0, path.stat().st_size
    step = _BLOCK if size <= _LARGEST_SUMMED_WHOLE else size // _SAMPLED_BLOCKS
    with path.open("rb", buffering=0) as file:
        for start in range(0, size, step):
            file.seek(start)
            total = zlib.crc32(file.read(min(_BLOCK, size - start)), total)
    return total
