"""The order in which quantised coefficients are coded, and the size that each is expected to have.

A plane's coefficients are (u, v, image, tile row, tile column): u counts the components down a
tile, v those across. They go one diagonal u + v at a time, the strongest first, and each diagonal
in two passes like the squares of a chessboard. So the second pass knows its neighbours on all
sides, and yet each pass is coded as whole arrays. The weights were fitted to photos.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from pcadesk.core.arrays import Array
from pcadesk.core.codec.entropy import UNIT, Damaged, Reader, Tables, Writer, token_of
from pcadesk.core.progress import Progress, nth_subprogress

BATCH = 2**18
"""The coder holds the GIL, so it is given no more coefficients than this at a time."""
QUIET = 4
"""Below this expected magnitude nearly all are zero, and only the gaps between others are coded."""
LOUDEST = 2047
"""Larger magnitudes count as this one in an expectation, so that a sum of ten fits 16 bits."""


class Batch(NamedTuple):
    values: Array
    """A stretch of a diagonal. The reader fills it in."""
    busy: Array
    """The positions in it that are coded one by one."""
    contexts: Array
    quiet: Array
    """A mask of the positions that are coded by their gaps."""
    kind: tuple[bool, bool, int]
    """Batches of one kind share their tables."""


class CoefficientCoder:
    """Writes or reads the planes of one file, and keeps what it has learnt between them."""

    def __init__(self) -> None:
        self._tables: dict[object, Tables] = defaultdict(Tables)

    def write(
        self, writer: Writer, planes: Sequence[Array], first: int, progress: Progress
    ) -> None:
        """Write planes from diagonal `first` on."""
        for values, busy, contexts, quiet, kind in _walk(planes, first, progress, fill=False):
            if len(busy):
                writer.values(values[busy], contexts, self._tables[kind])
            if places := int(np.count_nonzero(quiet)):
                rare = values[quiet]
                ranks = np.flatnonzero(rare != 0)
                self._write(writer, "count", np.array([len(ranks)]), places >> 7)
                self._write(writer, "gap", np.diff(ranks, prepend=-1) - 1, _gap(places, len(ranks)))
                self._write(writer, "rare", rare[ranks], 1)

    def read(self, reader: Reader, planes: Sequence[Array], first: int, progress: Progress) -> None:
        """Fill planes of zeros from diagonal `first` on."""
        for values, busy, contexts, quiet, kind in _walk(planes, first, progress, fill=True):
            if len(busy):
                values[busy] = reader.values(contexts, self._tables[kind])
            if places := int(np.count_nonzero(quiet)):
                count = int(self._read(reader, "count", 1, places >> 7)[0])
                if not 0 <= count <= places:
                    raise Damaged
                if count:
                    ranks = np.cumsum(self._read(reader, "gap", count, _gap(places, count)) + 1) - 1
                    if ranks[-1] >= places:
                        raise Damaged
                    values[np.flatnonzero(quiet)[ranks]] = self._read(reader, "rare", count, 1)

    def _write(self, writer: Writer, kind: str, values: Array, expected: int) -> None:
        if len(values):
            contexts = _alike(len(values), expected)
            writer.values(values.astype(np.int32), contexts, self._tables[kind], kind == "rare")

    def _read(self, reader: Reader, kind: str, count: int, expected: int) -> Array:
        return reader.values(_alike(count, expected), self._tables[kind], kind == "rare")


def _gap(places: int, count: int) -> int:
    return places // (count + 1)


def _alike(count: int, expected: int) -> Array:
    """Return `count` contexts, all for one expected magnitude."""
    return token_of(np.array([min(expected, LOUDEST) * UNIT])).repeat(count)


def _walk(planes: Sequence[Array], first: int, progress: Progress, fill: bool) -> Iterator[Batch]:
    for index, plane in enumerate(planes):
        report = nth_subprogress(progress, index, len(planes))
        yield from _walk_plane(plane, index == 0, first, report, fill)


def _walk_plane(
    plane: Array, leads: bool, first: int, progress: Progress, fill: bool
) -> Iterator[Batch]:
    down, across, count, rows, columns = plane.shape
    tiles = count * rows * columns
    squares = np.tile((np.arange(rows)[:, None] % 2 != np.arange(columns) % 2).ravel(), count)
    # Row u is how lively component u was on the last diagonal, tile by tile.
    liveliness = np.zeros((down, tiles), np.int32)
    diagonals = down + across - 1
    for diagonal in range(first, diagonals):
        progress(diagonal / diagonals)
        u = np.arange(max(0, diagonal - across + 1), min(diagonal + 1, down))
        v = diagonal - u
        inherited = (liveliness[u - (u > 0)] + liveliness[u - ((v == 0) & (u > 0))]).ravel()
        guess = 11 * inherited + 2 * _beside(inherited, 1, columns) >> 6

        values = np.zeros(guess.shape, np.int32) if fill else plane[u, v].astype(np.int32).ravel()
        black = (squares == (u[:, None] % 2 == 1)).ravel()
        yield from _batches(values, black, guess, (leads, diagonal == first, 0))
        known = _loudness(values) * black
        around = 2 * _beside(known, 1, columns) + _beside(known, tiles)
        better = (13 * guess >> 4) + np.int32(24) * around
        yield from _batches(values, ~black, better, (leads, diagonal == first, 1))

        lively = (3 * guess >> 3) + np.int32(UNIT) * _loudness(values)
        liveliness[u] = lively.reshape(-1, tiles)
        if fill:
            plane[u, v] = values.reshape(-1, count, rows, columns)


def _batches(
    values: Array, turn: Array, expected: Array, kind: tuple[bool, bool, int]
) -> Iterator[Batch]:
    for start in range(0, len(values), BATCH):
        stretch = slice(start, start + BATCH)
        loud = expected[stretch] >= QUIET
        busy = np.flatnonzero(turn[stretch] & loud)
        contexts = token_of(expected[stretch][busy])
        yield Batch(values[stretch], busy, contexts, turn[stretch] & ~loud, kind)


def _loudness(values: Array) -> Array:
    return np.minimum(np.abs(values), LOUDEST).astype(np.int16)


def _beside(values: Array, *distances: int) -> Array:
    """Return, for each entry, the sum of those at these distances before and after it."""
    total = np.zeros_like(values)
    for distance in distances:
        total[distance:] += values[:-distance]
        total[:-distance] += values[distance:]
    return total
