"""From an array with any axes to a set of images, and back to the axes of a hyperstack.

Axes are lettered as tifffile does: Y and X, S for the colours of a pixel, C for channels, T for
time, Z for depth, and any other letter for something else that was varied.
"""

import math
import re
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, product
from typing import TypeAlias

import numpy as np

from pcadesk.core.arrays import Array
from pcadesk.core.errors import InputError
from pcadesk.document.image_set import AxisPositions, Hyperstack, ImageSet, Steps
from pcadesk.files.images.blocks import RawArray, Region
from pcadesk.files.limits import MAX_CHANNELS

AxisChoice: TypeAlias = str | int | None

ONE_IMAGE = "one image"
_WORDS = {"T": "time", "Z": "depth", "C": "channel", "S": "channel"}
_SYNONYMS = {"t": "time", "z": "depth", "c": "channel", "channels": "channel"}


@dataclass(frozen=True)
class Arrangement:
    """What becomes of each axis of a stored array. The axes are given by their numbers."""

    stored_shape: tuple[int, ...]
    samples: tuple[int, ...]
    panels: tuple[int, ...]
    """Axes that are neither samples nor channels. Their planes lie side by side in each image."""
    plane: tuple[int, ...]
    channels: tuple[int, ...]
    choices: tuple[str, ...] = ()
    chosen: str | None = None
    letters: str = ""
    guess: str = ""
    """Which axis, "first" or "last", holds the frames by a default that may well be wrong."""

    @property
    def shape(self) -> tuple[int, int, int, int]:
        count, rows, columns, height, width, channels = self._sizes
        return count, rows * height, columns * width, channels

    @property
    def keeps_order(self) -> bool:
        """Whether the images follow each other as they are stored."""
        return self.samples == tuple(range(len(self.samples)))

    def apply(self, array: Array, copy: bool | None = None) -> Array:
        """Return the stored array as (n, h, w, c), without a copy where that can be."""
        order = self.samples + self.panels + self.plane + self.channels
        ordered = array.reshape(self.stored_shape).transpose(order)
        panels = ordered.reshape(self._sizes, copy=copy)
        return panels.swapaxes(2, 3).reshape(self.shape, copy=copy)

    def is_view_of(self, raw: RawArray) -> bool:
        """Say whether `apply` needs no copy of this array."""
        step = -1 if raw.order == "C" else 1
        dense = np.cumprod([1, *raw.shape[::step][:-1]])[::step].tolist()
        # No value of this stand-in is ever read.
        stand_in = np.lib.stride_tricks.as_strided(np.empty(1), raw.shape, raw.strides or dense)
        try:
            self.apply(stand_in, copy=False)
        except ValueError:
            return False
        return True

    def one_image(self, position: int) -> tuple[Region, "Arrangement"]:
        """Return the region of the stored array that holds one image, and how to arrange that."""
        region, shape = [slice(None)] * len(self.stored_shape), list(self.stored_shape)
        for axis in reversed(self.samples):
            position, index = divmod(position, shape[axis])
            region[axis], shape[axis] = slice(index, index + 1), 1
        return tuple(region), replace(self, stored_shape=tuple(shape))

    def hyperstack(self, has_alpha: bool, steps: Steps) -> Hyperstack | None:
        """Return the array's structure, if ImageJ's axes can describe it."""
        letters = re.sub("^I(?=YX)", "Z", self.letters)  # ImageJ takes bare pages for slices.
        lengths = zip(letters, self.stored_shape, strict=False)
        axes = [(letter, length) for letter, length in lengths if length > 1 or letter in "YX"]
        sizes = dict(axes)
        is_known = letters and len(sizes) == len(axes) and set(sizes) <= set("TZCYXS")
        # Planes of colour and nothing else may be a script's three or four frames.
        if not (is_known and letters != "SYX" and sizes.get("S", 1) - has_alpha in (0, 1, 3)):
            return None
        samples = "".join(letters[axis] for axis in self.samples if letters[axis] in sizes)
        return Hyperstack(sizes, samples, steps)

    @cached_property
    def _sizes(self) -> tuple[int, ...]:
        count, panels, channels = (
            math.prod(self.stored_shape[axis] for axis in group)
            for group in (self.samples, self.panels, self.channels)
        )
        rows = next((rows for rows in range(math.isqrt(panels), 0, -1) if panels % rows == 0), 1)
        height, width = (self.stored_shape[axis] for axis in self.plane)
        return count, rows, panels // rows, height, width, channels


def arrange(
    shape: tuple[int, ...], letters: str, name: str, choice: AxisChoice, is_photo: bool = False
) -> Arrangement:
    """Arrange an array with lettered axes. The colours of a photo are not offered as samples."""
    plane = (letters.index("Y"), letters.index("X"))
    channels = tuple(axis for axis, letter in enumerate(letters) if letter in "CS")
    others = [axis for axis in range(len(shape)) if axis not in plane + channels]
    others.sort(key=lambda axis: "TZ".find(letters[axis]))
    words = {axis: _WORDS.get(letters[axis], f"axis {axis}") for axis in (*others, *channels)}
    varied = tuple(axis for axis in others if shape[axis] > 1)

    default = " and ".join(words[axis] for axis in varied) or ONE_IMAGE
    options = {default: varied} | {words[axis]: (axis,) for axis in varied}
    channel_count = math.prod(shape[axis] for axis in channels)
    if not is_photo and channel_count > 1:
        options["channel"] = channels
    # Scripts that name no axes get their frames stored as ImageJ's channels.
    if channel_count > MAX_CHANNELS and not varied and not is_photo:
        default, options = "channel", {"channel": channels}
    chosen = default if choice is None else _option(name, choice, words, options, len(shape))

    samples = options[chosen]
    return Arrangement(
        shape,
        samples,
        tuple(axis for axis in others if axis not in samples),
        plane,
        tuple(axis for axis in channels if axis not in samples),
        tuple(options) if len(options) > 1 else (),
        chosen if len(options) > 1 or chosen in _WORDS.values() else None,
        letters,
    )


def arrange_unnamed(
    shape: tuple[int, ...], name: str, choice: AxisChoice, frames: int | None = 0
) -> Arrangement:
    """Arrange an array whose axes have no names, going by their lengths.

    Of three axes any may hold the frames, or the last may be the channels of one image. The
    default is the axis `frames`, or one image if that is None or the last axis looks like colours.
    """
    if len(shape) != 3:
        letters = "YX" if len(shape) == 2 or min(shape[-1], shape[-3]) > 4 else "CYX"
        letters = "YXS" if len(shape) > 3 and shape[-1] <= 4 else letters
        if len(shape) == 4 and shape[0] == 1 and letters == "YX" and is_picture_first(shape[1:], 1):
            letters = "YXC"  # One cube, in the form of `ImageSet.pixels`.
        return arrange(shape, letters.rjust(len(shape), "Q"), name, choice)
    words = {axis: f"axis {axis}" for axis in range(3)}
    options: dict[str, tuple[int, ...]] = {word: (axis,) for axis, word in words.items()}
    options[ONE_IMAGE] = ()
    default = ONE_IMAGE if frames is None or shape[2] in (1, 3, 4) else words[frames]
    if str(choice).lower() in ("t", "time", "z", "depth"):
        choice = frames or 0
    elif str(choice).lower() in ("c", "channel", "channels"):
        choice = 2
    chosen = default if choice is None else _option(name, choice, words, options, 3)
    rest = tuple(axis for axis in range(3) if axis not in options[chosen])
    is_guess = choice is None and chosen != ONE_IMAGE and is_picture_first(shape, 3)
    guess = ("last" if frames else "first") if is_guess else ""
    samples = options[chosen]
    return Arrangement(shape, samples, (), rest[:2], rest[2:], tuple(options), chosen, guess=guess)


def is_picture_first(shape: tuple[int, ...], margin: float) -> bool:
    """Say whether the first two of three axes are more like a picture's sides than the last two.

    They are if they are equal, or if they are closer and the last two differ by over `margin`×.
    """
    first, last = (max(sides) / max(1, min(sides)) for sides in (shape[:2], shape[1:]))
    return first < last and (first == 1 or last > margin)


def _option(
    name: str,
    choice: AxisChoice,
    words: dict[int, str],
    options: dict[str, tuple[int, ...]],
    rank: int,
) -> str:
    """Return the option that the user's word, letter or number stands for."""
    asked = str(choice).strip().lower()
    numbers = {str(at): word for axis, word in words.items() for at in (axis, axis - rank)}
    word = (_SYNONYMS | numbers).get(asked, asked)
    if word in options:
        return word
    if word in ("time", "depth") and next(iter(options)) == "axis 0":  # A plain stack of pages.
        return "axis 0"
    listing = ", ".join(f'"{option}"' for option in options)
    raise InputError(f'{name} has no axis "{choice}"; it offers {listing}.')


def place_names(stack: Hyperstack, letters: str) -> list[str]:
    """Return "t01 z1", "t01 z2" and so on, for these axes."""

    def along(letter: str) -> list[str]:
        length = stack.sizes[letter]
        return [f"{letter.lower()}{at:0{len(str(length))}}" for at in range(1, length + 1)]

    return [" ".join(place) for place in product(*map(along, letters))]


def even_positions(stack: Hyperstack | None) -> AxisPositions | None:
    """Return the time or depth of each image, if the stack's interval or spacing gives it."""
    if not stack or stack.samples not in stack.steps or stack.samples not in stack.sizes:
        return None
    step, unit = stack.steps[stack.samples]
    return AxisPositions(tuple((step * np.arange(stack.sizes[stack.samples])).tolist()), unit)


def current_hyperstack(images: ImageSet) -> Hyperstack:
    """Return the structure of images that may have been cropped or thinned since reading.

    It is their source's as far as they still fit that, and else that of a plain stack.
    """
    (count, height, width), channels = images.pixels.shape[:3], math.prod(images.pixels.shape[3:])
    samples, stack, steps = channels + (images.alpha is not None), images.hyperstack, {}
    if stack:
        sizes = dict(stack.sizes)
        if stack.samples in ("T", "Z", "C"):
            sizes[stack.samples] = count
        elif len(stack.samples) == 2 and (whole := _whole_groups(stack, images.names)):
            sizes[stack.samples[0]] = whole
        if not stack.panels:
            sizes |= {"Y": height, "X": width}
        stack = replace(stack, sizes=sizes, steps=_steps_that_hold(stack, images.names))
        if arrangement_of(stack).shape == (count, height, width, samples):
            return stack
        steps = {letter: step for letter, step in stack.steps.items() if letter == stack.samples}
    along, across = "T" if images.axis == "time" else "Z", "S" if channels == 3 else "C"
    return Hyperstack({along: count, "Y": height, "X": width, across: samples}, along, steps)


def arrangement_of(stack: Hyperstack) -> Arrangement:
    letters = "".join(stack.sizes)
    channels = [letter for letter in letters if letter in "CS" and letter not in stack.samples]
    samples, panels, plane, within = (
        tuple(map(letters.index, group)) for group in (stack.samples, stack.panels, "YX", channels)
    )
    return Arrangement(tuple(stack.sizes.values()), samples, panels, plane, within)


def _steps_that_hold(stack: Hyperstack, names: tuple[str, ...]) -> Steps:
    """Return the steps without those that a gap among the images of these names has broken."""
    first = stack.names.index(names[0]) if names and names[0] in stack.names else 0
    if len(names) == len(stack.names) or names == stack.names[first : first + len(names)]:
        return stack.steps
    intact = stack.panels + stack.samples[1:]
    return {letter: step for letter, step in stack.steps.items() if letter in intact}


def _whole_groups(stack: Hyperstack, names: tuple[str, ...]) -> int:
    """Return how many time points these images are, or 0 if any of those lacks a slice."""
    size, kept = stack.sizes[stack.samples[1]], set(names)
    groups = [stack.names[start : start + size] for start in range(0, len(stack.names), size)]
    whole = [group for group in groups if kept.issuperset(group)]
    return len(whole) if names == tuple(chain.from_iterable(whole)) else 0
