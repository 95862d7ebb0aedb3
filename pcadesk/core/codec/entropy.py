"""Entropy coding: an adaptive range coder, and the context model of the coefficients.

A plane's coefficients are (u, v, image, tile row, tile column): u counts the components down a
tile, v those across. They are coded one diagonal u + v at a time, each in two passes like the
squares of a chessboard. So the second pass knows its neighbours on all sides, and yet each pass
works on whole arrays. A coefficient's context is the magnitude that its neighbours predict, with
weights that were fitted to photos. All of it is in integers, so it is the same on every machine.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from constriction import stream
from numpy.typing import ArrayLike

from pcadesk.core.arrays import Array
from pcadesk.core.progress import Progress, nth_subprogress

TOKENS = 48
"""A magnitude below 2²⁴ is a token, two to the octave, and then its remaining bits as they are."""
SPARE_BITS = np.maximum(np.arange(TOKENS, dtype=np.int32) // 2 - 1, 0)
LOWEST = np.array([0, 1, *(2 + t % 2 << t // 2 - 1 for t in range(2, TOKENS))], np.int32)
UNIT = 256
"""Expected magnitudes are counted in 256ths."""
PRIOR_WEIGHT = 32
MEMORY = 512
"""A table halves its counts when it has seen more tokens than this."""
END = 0xE0F5
"""The last number of a stream. The range coder itself has no end marker."""

_UNIFORM = stream.model.Uniform()

BATCH = 2**18
"""The coder holds the GIL, so it is given no more coefficients than this at a time."""
SPARSE = 4
"""Below this expected magnitude nearly all are zero, and only the gaps between others are coded."""
MAX_MAGNITUDE = 2047
"""Larger magnitudes count as this one in an expectation, so that a sum of ten fits 16 bits."""


class DecodeError(ValueError):
    """No encoder writes these bits."""


def token_of(magnitudes: Array) -> Array:
    """Return 0, 1, 2, 3 for those, 4 for 4-5, 5 for 6-7, 6 for 8-11, and so on."""
    # A float32 holds these exactly, and its top bits are the octave and the half of it.
    tokens = (magnitudes.astype(np.float32).view(np.int32) >> 22) - 254
    return np.maximum(tokens, magnitudes > 0).astype(np.uint8)


class AdaptiveTables:
    """How often each token has come in each context. A context is an expected magnitude's token."""

    def __init__(self) -> None:
        self._counts = np.zeros((TOKENS, TOKENS), np.int64)

    def runs(self, contexts: Array) -> Iterator[tuple[Array, Any]]:
        """Yield the positions that have each context, and that context's model."""
        order = np.argsort(contexts, kind="stable")
        ends = np.searchsorted(contexts[order], np.arange(TOKENS + 1, dtype=np.uint8))
        used = np.flatnonzero(np.diff(ends))
        weights = PRIOR_WEIGHT * _prior()[used] + (self._counts[used] << 16)
        # The coder adds 1 to each and scales their sum to 2²⁴: these it takes unchanged.
        whole = 2**24 - TOKENS
        shares = weights * whole // weights.sum(axis=1, keepdims=True)
        shares[:, 0] += whole - shares.sum(axis=1)
        for context, table in zip(used.tolist(), shares.astype(np.float64), strict=True):
            model = stream.model.Categorical(table, perfect=False)
            yield order[ends[context] : ends[context + 1]], model

    def learn(self, contexts: Array, tokens: Array) -> None:
        self._counts[self._counts.sum(axis=1) > MEMORY] >>= 1
        pairs = contexts.astype(np.intp) * TOKENS + tokens
        self._counts += np.bincount(pairs, minlength=TOKENS**2).reshape(TOKENS, TOKENS)


@cache
def _prior() -> Array:
    """Return each context's first token frequencies, in 65536ths: a Lomax distribution."""
    at_least = [
        [2**16 * (6 * mean) ** 6 // (6 * mean + UNIT * size) ** 6 for size in LOWEST.tolist()] + [0]
        for mean in (LOWEST + UNIT // 4).tolist()
    ]
    return 1 - np.diff(at_least)


def _with_spare_bits(tokens: Array, signed: bool) -> tuple[Array, Array]:
    """Return the positions whose token stands for several values, and for how many."""
    where = np.flatnonzero(tokens > (0 if signed else 3))
    return where, 1 + signed << SPARE_BITS.take(tokens[where])


class RangeWriter:
    def __init__(self) -> None:
        self._coder = stream.queue.RangeEncoder()

    def numbers(self, values: ArrayLike, bits: int) -> None:
        """Write numbers in [0, 2**bits) as they are."""
        self._coder.encode(np.ravel(values).astype(np.int32), stream.model.Uniform(1 << bits))

    def signed(self, values: Array, bits: int) -> None:
        self.numbers(values + (1 << bits - 1), bits)

    def floats(self, values: ArrayLike) -> None:
        self.numbers(np.ravel(values).astype("<f4").view("<u2"), 16)

    def values(
        self, values: Array, contexts: Array, tables: AdaptiveTables, signed: bool = True
    ) -> None:
        """Write int32 values: the tokens by context, then the spare bits and the signs."""
        tokens = token_of(np.abs(values))
        for positions, model in tables.runs(contexts):
            self._coder.encode(tokens[positions].astype(np.int32), model)
        tables.learn(contexts, tokens)
        where, choices = _with_spare_bits(tokens, signed)
        spare = (np.abs(values[where]) - LOWEST.take(tokens[where]) << signed) + (values[where] < 0)
        self._coder.encode(spare, _UNIFORM, choices)

    def finish(self) -> bytes:
        self.numbers(END, 16)
        return self._coder.get_compressed().astype("<u4").tobytes()


class RangeReader:
    """Reads what a `RangeWriter` wrote, by the same calls in the same order."""

    def __init__(self, data: bytes) -> None:
        if len(data) % 4:
            raise DecodeError
        self._coder = stream.queue.RangeDecoder(np.frombuffer(data, "<u4").astype(np.uint32))

    def number(self, bits: int, most: int | None = None) -> int:
        value = int(self.numbers(1, bits)[0])
        if most is not None and value > most:
            raise DecodeError
        return value

    def numbers(self, count: int, bits: int) -> Array:
        return self._decode(stream.model.Uniform(1 << bits), count)

    def signed(self, count: int, bits: int) -> Array:
        return self.numbers(count, bits) - (1 << bits - 1)

    def floats(self, count: int) -> Array:
        values = self.numbers(2 * count, 16).astype("<u2").view("<f4")
        if not (np.abs(values) < 2.0**48).all():
            raise DecodeError
        return values

    def values(self, contexts: Array, tables: AdaptiveTables, signed: bool = True) -> Array:
        tokens = np.empty(len(contexts), np.uint8)
        for positions, model in tables.runs(contexts):
            tokens[positions] = self._decode(model, len(positions))
        tables.learn(contexts, tokens)
        where, choices = _with_spare_bits(tokens, signed)
        spare = self._decode(_UNIFORM, choices)
        values = tokens.astype(np.int32)
        values[where] = (LOWEST.take(tokens[where]) + (spare >> signed)) * (
            1 - 2 * (spare & signed)
        )
        return values

    def finish(self) -> None:
        if self.number(16) != END or not self._coder.maybe_exhausted():
            raise DecodeError

    def _decode(self, model: Any, argument: int | Array) -> Array:
        try:
            return self._coder.decode(model, argument)
        except AssertionError as error:  # How the coder says that no encoder writes these bits.
            raise DecodeError from error


class Batch(NamedTuple):
    values: Array
    """A stretch of a diagonal. The reader fills it in."""
    dense: Array
    """The positions in it that are coded one by one."""
    contexts: Array
    sparse: Array
    """A mask of the positions that are coded by their gaps."""
    kind: tuple[bool, bool, int]
    """Batches of one kind share their tables."""


class CoefficientCoder:
    """Writes or reads the planes of one file, and keeps what it has learnt between them."""

    def __init__(self) -> None:
        self._tables: dict[object, AdaptiveTables] = defaultdict(AdaptiveTables)

    def write(
        self, writer: RangeWriter, planes: Sequence[Array], first: int, progress: Progress
    ) -> None:
        """Write planes from diagonal `first` on."""
        for values, dense, contexts, sparse, kind in _walk(planes, first, progress, fill=False):
            if len(dense):
                writer.values(values[dense], contexts, self._tables[kind])
            if places := int(np.count_nonzero(sparse)):
                rare = values[sparse]
                ranks = np.flatnonzero(rare != 0)
                self._write(writer, "count", np.array([len(ranks)]), places >> 7)
                self._write(writer, "gap", np.diff(ranks, prepend=-1) - 1, _gap(places, len(ranks)))
                self._write(writer, "rare", rare[ranks], 1)

    def read(
        self, reader: RangeReader, planes: Sequence[Array], first: int, progress: Progress
    ) -> None:
        """Fill planes of zeros from diagonal `first` on."""
        for values, dense, contexts, sparse, kind in _walk(planes, first, progress, fill=True):
            if len(dense):
                values[dense] = reader.values(contexts, self._tables[kind])
            if places := int(np.count_nonzero(sparse)):
                count = int(self._read(reader, "count", 1, places >> 7)[0])
                if not 0 <= count <= places:
                    raise DecodeError
                if count:
                    ranks = np.cumsum(self._read(reader, "gap", count, _gap(places, count)) + 1) - 1
                    if ranks[-1] >= places:
                        raise DecodeError
                    values[np.flatnonzero(sparse)[ranks]] = self._read(reader, "rare", count, 1)

    def _write(self, writer: RangeWriter, kind: str, values: Array, expected: int) -> None:
        if len(values):
            contexts = _same_context(len(values), expected)
            writer.values(values.astype(np.int32), contexts, self._tables[kind], kind == "rare")

    def _read(self, reader: RangeReader, kind: str, count: int, expected: int) -> Array:
        return reader.values(_same_context(count, expected), self._tables[kind], kind == "rare")


def _gap(places: int, count: int) -> int:
    return places // (count + 1)


def _same_context(count: int, expected: int) -> Array:
    """Return `count` contexts, all for one expected magnitude."""
    return token_of(np.array([min(expected, MAX_MAGNITUDE) * UNIT])).repeat(count)


def _walk(planes: Sequence[Array], first: int, progress: Progress, fill: bool) -> Iterator[Batch]:
    for index, plane in enumerate(planes):
        report = nth_subprogress(progress, index, len(planes))
        yield from _walk_plane(plane, index == 0, first, report, fill)


def _walk_plane(
    plane: Array, is_first: bool, first: int, progress: Progress, fill: bool
) -> Iterator[Batch]:
    down, across, count, rows, columns = plane.shape
    tiles = count * rows * columns
    squares = np.tile((np.arange(rows)[:, None] % 2 != np.arange(columns) % 2).ravel(), count)
    # Row u is a running mean of component u's magnitudes on earlier diagonals, tile by tile.
    activity = np.zeros((down, tiles), np.int32)
    diagonals = down + across - 1
    for diagonal in range(first, diagonals):
        progress(diagonal / diagonals)
        top, bottom = max(0, diagonal - across + 1), min(diagonal + 1, down)
        u = np.arange(top, bottom)
        v = diagonal - u
        inherited = np.empty((len(u), tiles), np.int32)
        for row, here in zip(inherited, range(top, bottom), strict=True):
            above = max(here - 1, 0)
            np.add(activity[above], activity[here if here < diagonal else above], out=row)
        guess = _neighbours(inherited.ravel(), 1, columns)
        guess += guess
        inherited *= 11
        guess += inherited.ravel()
        guess >>= 6

        values = np.zeros(guess.shape, np.int32) if fill else plane[u, v].astype(np.int32).ravel()
        black = (squares == (u[:, None] % 2 == 1)).ravel()
        yield from _batches(values, black, guess, (is_first, diagonal == first, 0))
        known = _magnitudes(values)
        if not fill:
            known *= black
        around = _neighbours(known, 1, columns)
        around += around
        around += _neighbours(known, tiles)
        better = np.multiply(guess, 13, out=inherited.ravel())
        better >>= 4
        better += np.int32(24) * around
        yield from _batches(values, ~black, better, (is_first, diagonal == first, 1))

        latest = np.multiply(guess, 3, out=activity[top:bottom].ravel())
        latest >>= 3
        latest += np.int32(UNIT) * _magnitudes(values)
        if fill:
            plane[u, v] = values.reshape(-1, count, rows, columns)


def _batches(
    values: Array, turn: Array, expected: Array, kind: tuple[bool, bool, int]
) -> Iterator[Batch]:
    for start in range(0, len(values), BATCH):
        stretch = slice(start, start + BATCH)
        large = expected[stretch] >= SPARSE
        dense = np.flatnonzero(turn[stretch] & large)
        contexts = token_of(expected[stretch][dense])
        yield Batch(values[stretch], dense, contexts, turn[stretch] & ~large, kind)


def _magnitudes(values: Array) -> Array:
    return np.minimum(np.abs(values), MAX_MAGNITUDE).astype(np.int16)


def _neighbours(values: Array, *distances: int) -> Array:
    """Return, for each entry, the sum of those at these distances before and after it."""
    total = np.zeros_like(values)
    for distance in distances:
        total[distance:] += values[:-distance]
        total[:-distance] += values[distance:]
    return total
