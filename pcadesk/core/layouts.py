"""How images become samples, and back.

Every layout cuts the pixels into equal blocks, one block a sample. So a layout is only a rule for
the size of a block, and a new one is a record in `LAYOUTS`.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from pcadesk.core.arrays import Array
from pcadesk.core.errors import InputError

MOST_COLOURS = 4
"""An image with more channels than this is a cube: each of its pixels holds a spectrum."""


@dataclass(frozen=True)
class Layout:
    title: str
    sample_noun: str
    """What one sample is called."""
    component_noun: str
    """What the picture of one component is called."""
    block_shape: Callable[[int, int], tuple[int, int]]
    """The height and width of a sample, from those of the image. Each side must be the full side
    of the image or a power of two (1 counts), so that zooming out can shrink blocks separately."""
    accepts: Callable[[int, int], bool] = lambda images, channels: images == 1
    """Whether it applies to so many images of so many channels."""
    per_pixel: bool = False
    """Whether a sample is one pixel through all the images, not a part of one image."""


def _tiles(side: int) -> Layout:
    return Layout(f"Tiles, {side} × {side}", "tile", "Eigen-tile", lambda h, w: (side, side))


LAYOUTS = {
    "set": Layout(
        title="Whole images",
        sample_noun="image",
        component_noun="Eigenimage",
        block_shape=lambda height, width: (height, width),
        accepts=lambda images, channels: images > 1,
    ),
    "rows": Layout(
        title="Rows",
        sample_noun="row",
        component_noun="Layer",
        block_shape=lambda height, width: (1, width),
    ),
    "tiles": _tiles(8),
    "tiles16": _tiles(16),
    "tiles32": _tiles(32),
    "pixels": Layout(
        title="Pixels",
        sample_noun="pixel",
        component_noun="Map",
        block_shape=lambda height, width: (1, 1),
        accepts=lambda images, channels: images * channels > 1,
        per_pixel=True,
    ),
}


def is_cube(shape: tuple[int, ...]) -> bool:
    """Say whether images of this shape (n, h, w[, c]) are one image with a spectrum a pixel."""
    return shape[0] == 1 and len(shape) == 4 and shape[3] > MOST_COLOURS


def layouts_for(shape: tuple[int, ...]) -> list[str]:
    """Return the layouts that apply to images of this shape (n, h, w[, c])."""
    channels = shape[3] if len(shape) == 4 else 1
    return [name for name, layout in LAYOUTS.items() if layout.accepts(shape[0], channels)]


def layout_for(shape: tuple[int, ...], chosen: str | None = None) -> str:
    """Return the chosen layout if it applies to images of this shape, or else their default."""
    names = layouts_for(shape)
    if chosen in names:
        return chosen
    return "pixels" if is_cube(shape) else names[0]


def parse_numbers(text: str) -> tuple[int, ...]:
    """Return the positions, from 0, of bands or components listed from 1, as in "1-5, 104"."""
    positions: set[int] = set()
    for part in re.sub(r"\s*[-–]\s*", "-", text).replace(",", " ").split():
        found = re.fullmatch(r"(\d{1,6})(?:-(\d{1,6}))?", part, re.ASCII)
        if not found or not 0 < int(found[1]) <= int(found[2] or found[1]):
            raise InputError(f'"{text}" is not a list of numbers from 1, such as 1-5, 104.')
        positions.update(range(int(found[1]) - 1, int(found[2] or found[1])))
    return tuple(sorted(positions))


def format_numbers(positions: Iterable[int]) -> str:
    """Return positions from 0 as `parse_numbers` reads them."""
    numbers = np.array(sorted(positions)) + 1
    runs = np.split(numbers, np.flatnonzero(np.diff(numbers) > 1) + 1) if len(numbers) else []
    return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)


def with_channels(pixels: Array) -> Array:
    """Return images (n, h, w) or (n, h, w, c) as (n, h, w, c)."""
    return pixels if pixels.ndim == 4 else pixels[..., None]


def blocks_in(length: int, block: int) -> int:
    """Return how many blocks cover a length."""
    return -(-length // block)


def to_samples(pixels: Array, block: tuple[int, int]) -> Array:
    """Cut images (n, h, w, c) into samples (m, block height, block width, c), in reading order."""
    n, height, width, channels = pixels.shape
    if block == (height, width):
        return pixels
    extra = (-height % block[0], -width % block[1])
    if any(extra):
        pixels = np.pad(pixels, [(0, 0), (0, extra[0]), (0, extra[1]), (0, 0)], "edge")
    down, across = blocks_in(height, block[0]), blocks_in(width, block[1])
    lines = pixels.reshape(n * down, block[0], across, block[1] * channels)
    return _swap_lines(lines).reshape(-1, *block, channels)


def from_samples(samples: Array, height: int, width: int) -> Array:
    """Put samples (m, block height, block width, c) together as images (n, height, width, c)."""
    _, block_height, block_width, channels = samples.shape
    down, across = blocks_in(height, block_height), blocks_in(width, block_width)
    lines = _swap_lines(samples.reshape(-1, across, block_height, block_width * channels))
    return lines.reshape(-1, down * block_height, across * block_width, channels)[
        :, :height, :width
    ]


def _swap_lines(lines: Array) -> Array:
    """Swap the middle axes of (a, b, c, line), without a copy where one of them is 1."""
    if 1 in lines.shape[1:3]:
        return lines.swapaxes(1, 2)
    # Moving each line as one element is several times quicker than moving its values.
    whole = np.ascontiguousarray(lines).view(f"V{lines.shape[3] * lines.itemsize}")
    return np.ascontiguousarray(whole.swapaxes(1, 2)).view(lines.dtype)
