"""Images by their place in a TIFF's time, depth and channels: their names, and the way back."""

import re
from dataclasses import replace
from itertools import chain, product

import numpy as np

from pcadesk.core.arrays import Array
from pcadesk.document.image_set import Hyperstack, ImageSet, Steps
from pcadesk.files.images.axes import Arrangement
from pcadesk.files.images.stored import ImageSpec, with_channel_axis

IMAGEJ_ORDER = "TZCYXS"


def hyperstack_of(
    arrangement: Arrangement, letters: str, has_alpha: bool, steps: Steps
) -> Hyperstack | None:
    """Return the structure of a file, if ImageJ's axes can describe it."""
    letters = re.sub("^I(?=YX)", "Z", letters)  # ImageJ takes bare pages for slices.
    lengths = zip(letters, arrangement.stored_shape, strict=True)
    axes = [(letter, length) for letter, length in lengths if length > 1 or letter in "YX"]
    sizes = dict(axes)
    is_known = len(sizes) == len(axes) and set(sizes) <= set(IMAGEJ_ORDER)
    # Planes of colour and nothing else may be a script's three or four frames.
    if not (is_known and letters != "SYX" and sizes.get("S", 1) - has_alpha in (1, 3)):
        return None
    samples = "".join(letters[axis] for axis in arrangement.samples if letters[axis] in sizes)
    return Hyperstack(sizes, samples, has_alpha, steps)


def places(stack: Hyperstack, letters: str) -> list[str]:
    """Return "t01 z1", "t01 z2" and so on, for these axes."""

    def along(letter: str) -> list[str]:
        length = stack.sizes[letter]
        return [f"{letter.lower()}{at:0{len(str(length))}}" for at in range(1, length + 1)]

    return [" ".join(place) for place in product(*map(along, letters))]


def fitted(images: ImageSet) -> Hyperstack:
    """Return the true structure of images that may have been cropped or thinned since reading.

    It is their source's as far as they still fit that, and else that of a plain stack.
    """
    stack, form, count = images.hyperstack, ImageSpec.of(images.pixels), len(images.pixels)
    has_alpha, steps = images.alpha is not None, {}
    if stack:
        sizes = dict(stack.sizes)
        if stack.samples in ("T", "Z", "C"):
            sizes[stack.samples] = count
        elif len(stack.samples) == 2 and (whole := _whole_groups(stack, images.names)):
            sizes[stack.samples[0]] = whole
        if not stack.panels:
            sizes |= {"Y": form.height, "X": form.width}
        stack = replace(stack, sizes=sizes, steps=_true_steps(stack, images.names))
        if _arrangement(stack).shape == (count, form.height, form.width, form.channels + has_alpha):
            return stack
        steps = {letter: step for letter, step in stack.steps.items() if letter == stack.samples}
    along = "T" if images.axis == "time" else "Z"
    across = "S" if form.channels == 3 or has_alpha else "C"
    sizes = {along: count, "Y": form.height, "X": form.width, across: form.channels + has_alpha}
    return Hyperstack(sizes, along, has_alpha, steps)


def pages_of(images: ImageSet, stack: Hyperstack) -> tuple[Array, Array | None]:
    """Return the pixels with the axes TZCYXS, and the alpha with TZCYX."""
    pixels, alpha = with_channel_axis(images.pixels), images.alpha
    if alpha is not None and "C" not in stack.sizes:
        colours = replace(stack, sizes={**stack.sizes, "S": pixels.shape[-1]})
        grey = replace(stack, sizes={**stack.sizes, "S": 1})
        return _unfolded(pixels, colours), _unfolded(alpha, grey)[..., 0]
    if alpha is not None:
        pixels = np.concatenate([pixels, alpha[..., np.newaxis]], axis=-1)
    return _unfolded(pixels, stack), None


def labels_of(images: ImageSet, stack: Hyperstack) -> list[str]:
    """Return a label a page: the name of its image, and its place in that."""
    if len(images.pixels) == 1 or len(images.names) != len(images.pixels) or "S" in stack.samples:
        return []
    within = places(stack, stack.panels)
    labels = [f"{name} {place}" if place else name for name in images.names for place in within]
    sizes = {letter: stack.sizes[letter] for letter in stack.samples + stack.panels}
    by_page = _in_imagej_order(np.array(labels, object), sizes)
    shape = [stack.sizes.get(letter, 1) for letter in "TZC"]
    return list(np.broadcast_to(by_page[..., 0, 0, 0], shape).flat)


def _true_steps(stack: Hyperstack, names: tuple[str, ...]) -> Steps:
    """Return the steps that still hold among the images of these names."""
    first = stack.names.index(names[0]) if names and names[0] in stack.names else 0
    if len(names) == len(stack.names) or names == stack.names[first : first + len(names)]:
        return stack.steps
    # A time series that was saved as slices has its interval, but no axis of time.
    intact = stack.panels + stack.samples[1:]
    return {letter: step for letter, step in stack.steps.items() if letter in intact}


def _whole_groups(stack: Hyperstack, names: tuple[str, ...]) -> int:
    """Return how many time points these images are, or 0 if any of those lacks a slice."""
    size, kept = stack.sizes[stack.samples[1]], set(names)
    groups = [stack.names[start : start + size] for start in range(0, len(stack.names), size)]
    whole = [group for group in groups if kept.issuperset(group)]
    return len(whole) if names == tuple(chain.from_iterable(whole)) else 0


def _arrangement(stack: Hyperstack) -> Arrangement:
    letters = "".join(stack.sizes)
    channels = [letter for letter in letters if letter in "CS" and letter not in stack.samples]
    samples, panels, plane, within = (
        tuple(map(letters.index, group)) for group in (stack.samples, stack.panels, "YX", channels)
    )
    return Arrangement(tuple(stack.sizes.values()), samples, panels, plane, within)


def _unfolded(pixels: Array, stack: Hyperstack) -> Array:
    return _in_imagej_order(_arrangement(stack).undo(pixels), stack.sizes)


def _in_imagej_order(values: Array, sizes: dict[str, int]) -> Array:
    sizes = sizes | {letter: 1 for letter in IMAGEJ_ORDER if letter not in sizes}
    order = [list(sizes).index(letter) for letter in IMAGEJ_ORDER]
    return values.reshape(list(sizes.values())).transpose(order)
