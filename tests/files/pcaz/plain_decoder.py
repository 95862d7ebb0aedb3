"""A decoder that follows docs/pcaz-format.md, and shares no code with PCA Desk or its coder."""

import json
import struct
import zlib
from bisect import bisect_right
from collections import defaultdict
from functools import cache
from itertools import accumulate, product

import numpy as np

STRETCH = 2**18
LOWEST = [t if t < 2 else (2 + t % 2) * 2 ** (t // 2 - 1) for t in range(48)]
MIXES = {
    2: [[54, -23], [14, 52]],
    4: [[49, -31, 3, -5], [28, 44, -23, -4], [0, 21, 52, -11], [3, -1, 9, 56]],
}


def decode(data):
    """Return the pixels (n, h, w, c), the notes, the profile and the alpha."""
    magic, version, kind, *shape, extras, picture = struct.unpack_from("<7sBBIIIHQQ", data)
    assert magic == bytes.fromhex("895043415A0D0A")
    assert version in (1, 2)
    assert data[39 + extras + picture :] == struct.pack("<I", zlib.crc32(data[:-4]))
    dtype = np.dtype(["u1", "i1", "<u2", "<i2"][kind])
    pixels = read_picture(Stream(data[39 + extras : -4]), shape, np.iinfo(dtype)).astype(dtype)
    content = zlib.decompress(data[39 : 39 + extras]) if extras else bytes(8)
    _, first, second = accumulate(struct.unpack_from("<II", content), initial=8)
    notes, third = json.loads(content[8:first] or "{}"), second
    if version == 2:
        value, third = int(notes["metadata"]["no_data"]), second + -(-pixels.size // 8)
        pixels[pixels == value] = value + (1 if value < np.iinfo(dtype).max else -1)
        bits = np.unpackbits(np.frombuffer(content[second:third], np.uint8))
        pixels[bits[: pixels.size].reshape(shape) == 1] = value
    alpha = np.frombuffer(content[third:], dtype)
    alpha = alpha.reshape(shape[:3]).cumsum(axis=1).astype(dtype) if alpha.size else None
    return pixels, notes, content[first:second] or None, alpha


class Stream:
    def __init__(self, data):
        self.words = (word for (word,) in struct.iter_unpack("<I", data))
        self.range, self.offset = 2**64 - 1, next(self.words) << 32 | next(self.words, 0)
        self.forget()

    def forget(self):
        self.tables = defaultdict(lambda: np.zeros((48, 48), int))

    def symbol(self, belows):
        scale = self.range >> 24
        symbol = bisect_right(belows, self.offset // scale) - 1
        self.offset -= scale * belows[symbol]
        self.range = scale * (belows[symbol + 1] - belows[symbol])
        if self.range < 2**32:
            self.range, self.offset = self.range << 32, self.offset << 32 | next(self.words, 0)
        return symbol

    def number(self, bits):
        return self.symbol(range(0, 2**24 + 1, 2 ** (24 - bits)))

    def float(self):
        return struct.unpack("<f", struct.pack("<HH", self.number(16), self.number(16)))[0]


def context_of(expected):
    return bisect_right(LOWEST, expected) - 1


@cache
def tails(context):
    m = 6 * (LOWEST[context] + 64)
    return [2**16 * m**6 // (m + 256 * lowest) ** 6 for lowest in LOWEST] + [0]


def read_list(stream, kind, contexts, signed):
    table, values = stream.tables[kind], [0] * len(contexts)
    for x in sorted(set(contexts)):
        tail = tails(x)
        weights = [32 * (1 + tail[t] - tail[t + 1]) + 2**16 * int(table[x, t]) for t in range(48)]
        frequencies = [1 + weight * (2**24 - 48) // sum(weights) for weight in weights]
        frequencies[0] += 2**24 - sum(frequencies)
        belows = list(accumulate(frequencies, initial=0))
        for i, context in enumerate(contexts):
            if context == x:
                values[i] = stream.symbol(belows)
    if contexts:
        table[table.sum(axis=1) > 512] //= 2
        np.add.at(table, (contexts, values), 1)
    for i, t in enumerate(values):
        if signed and t > 0:
            s = stream.number(max(t // 2 - 1, 0) + 1)
            values[i] = (LOWEST[t] + s // 2) * (-1) ** (s % 2)
        elif t > 3:
            values[i] = LOWEST[t] + stream.number(t // 2 - 1)
    return values


def read_batches(stream, kind, values, turn, expected):
    def near(x):
        return [context_of(256 * min(x, 2047))]

    for start in range(0, len(values), STRETCH):
        places = start + np.flatnonzero(turn[start : start + STRETCH])
        busy, quiet = places[expected[places] >= 4], places[expected[places] < 4]
        values[busy] = read_list(stream, kind, [context_of(e) for e in expected[busy]], True)
        if p := len(quiet):
            [r] = read_list(stream, "count", near(p // 128), False)
            gaps = np.array(read_list(stream, "gap", near(p // (r + 1)) * r, False), int)
            values[quiet[np.cumsum(gaps + 1) - 1]] = read_list(stream, "rare", near(1) * r, True)


def beside(array, *distances):
    return sum(np.pad(array, j)[2 * j :] + np.pad(array, j)[: len(array)] for j in distances)


def read_group(stream, kept, grid, first):
    """Return a plane for each (U, V) in `kept`, with tiles (N, R, C)."""
    planes, tiles, across = [], np.prod(grid), grid[2]
    squares = np.indices(grid)[1:].sum(axis=0).ravel()
    for index, (high, wide) in enumerate(kept):
        plane, lively = np.zeros((high, wide, tiles), int), np.zeros((high, tiles), int)
        for d in range(first, high + wide - 1):
            us = [u for u in range(high) if 0 <= d - u < wide]
            rows = [(max(u - 1, 0), u if d > u else max(u - 1, 0)) for u in us]
            inherited = np.concatenate([lively[a] + lively[b] for a, b in rows])
            guess = (11 * inherited + 2 * beside(inherited, 1, across)) // 64
            black = np.concatenate([(u + squares) % 2 == 0 for u in us])
            values = np.zeros_like(guess)
            read_batches(stream, (index == 0, d == first, "black"), values, black, guess)
            known = np.minimum(abs(values), 2047)
            e = 13 * guess // 16 + 48 * beside(known, 1, across) + 24 * beside(known, tiles)
            read_batches(stream, (index == 0, d == first, "white"), values, ~black, e)
            lively[us] = (3 * guess // 8 + 256 * np.minimum(abs(values), 2047)).reshape(-1, tiles)
            plane[us, [d - u for u in us]] = values.reshape(-1, tiles)
        planes.append(plane.reshape(high, wide, *grid))
    return planes


def read_basis(stream, size, bits, flat):
    axes, half = -np.eye(size), 2 ** (bits - 1)
    for j in range(size):
        if flat and j == 0:
            rest = [1 / (1 + size**0.5)] * (size - 1)
        else:
            rest = [(stream.number(bits) - half) / (half - 1) for _ in range(size - 1 - j)]
        normal = np.array([0] * j + [1] + rest)
        axes = axes - 2 * np.outer(normal, normal @ axes) / (normal @ normal)
    return axes


def read_stack(stream, count, height, width, channels):
    levels = []
    for side in (4 << stream.number(2), 4, 4, 4):
        high, wide = (side if 2 * length > side else 1 for length in (height, width))
        if (high, wide) != (1, 1):
            levels.append((side, high, wide, height, width))
            height, width = -(-height // high), -(-width // wide)
    step, bases = stream.float(), [stream.float() for _ in range(channels)]
    strength, colours = stream.number(8), read_basis(stream, channels, 16, False)
    tops = read_group(stream, [(1, 1)] * channels, (count, height, width), 0)
    planes = [top[0, 0] * step + base for top, base in zip(tops, bases, strict=True)]
    for side, high, wide, height, width in reversed(levels):
        axes = read_basis(stream, side, 8, True)
        down, across = (axes if length > 1 else np.ones((1, 1)) for length in (high, wide))
        kept = [(stream.number(5) + 1, stream.number(5) + 1) for _ in planes]
        for p, integers in enumerate(read_group(stream, kept, planes[0].shape, 1)):
            x = integers * step
            x[0, 0] = planes[p]
            tiles = np.einsum("uy,uvnrc,vx->nrycx", down[: len(x)], x, across[: len(x[0])])
            plane = tiles.reshape(count, tiles.shape[1] * high, -1)
            mix(plane, wide)
            mix(plane.swapaxes(1, 2), high)
            planes[p] = plane[:, :height, :width]
    padded = np.pad(planes[0], [(0, 0), (1, 1), (1, 1)], constant_values=np.nan)
    around = [padded[:, y : y + height, x : x + width] for y, x in product(range(3), repeat=2)]
    pull = np.nansum(np.clip(around - planes[0], -step / 8, step / 8), axis=0)
    planes[0] = planes[0] + pull * strength / 512
    return np.stack(planes, axis=-1) @ colours


def mix(lines, side):
    r = 2 if side == 4 else 4
    for seam in range(side, lines.shape[-1], side) if side > 1 else ():
        a, b = lines[..., seam - r : seam][..., ::-1], lines[..., seam : seam + r]
        g = ((b - a) @ np.transpose(MIXES[r]) / 64 - (b - a)) / 2
        a -= g
        b += g


def read_picture(stream, shape, limits):
    by_rows, exact, has_eigenimages, has_tiles = (stream.number(1) for _ in range(4))
    n, h, width, channels = shape
    count, height = (n * h, 1) if by_rows else (n, h)
    total = np.zeros((count, height, width, channels))
    if has_eigenimages:
        k = stream.number(20)
        mean, *images = read_stack(stream, 1 + k, height, width, channels)
        total += mean / count**0.5
        for image, z in zip(images, read_stack(stream, k, 1, count, 1) if k else [], strict=True):
            total += np.multiply.outer(z.ravel() / max(np.linalg.norm(z), 1e-6), image)
    if has_tiles:
        total += read_stack(stream, count, height, width, channels)
    rows = np.floor(total + 0.500001).clip(limits.min, limits.max).reshape(-1, width, channels)
    if exact:
        stream.forget()
        high = max(1, STRETCH // width)
        for strip in np.split(rows, range(high, len(rows), high)):
            planes = read_group(stream, [(1, 1)] * channels, (1, len(strip), width), 0)
            strip += np.stack(planes, axis=-1)[0, 0, 0]
    assert stream.number(16) == 0xE0F5
    return rows.clip(limits.min, limits.max).reshape(shape)
