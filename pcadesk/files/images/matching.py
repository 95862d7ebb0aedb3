"""Images of mixed sizes, colours and depths: naming the odd ones, or making them match."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np

from pcadesk.core.arrays import Array
from pcadesk.core.errors import InputError
from pcadesk.core.layouts import with_channels
from pcadesk.document.image_set import ImageSet, PixelSize
from pcadesk.files.images.formats import MixedImages
from pcadesk.files.images.lazy import Decoded, ImageSpec, split_alpha

MATCHES = ("resize", "crop")
_MOST_NAMED = 5
SetMember: TypeAlias = tuple[str, int, ImageSpec]
"""The name, count and spec of like images from one file."""


def common_spec(members: Sequence[SetMember], match: str | None) -> ImageSpec:
    """Return the spec of the whole set: the commonest size, with no colour or depth lost."""
    specs = {spec for _, _, spec in members}
    channels = {spec.channels for spec in specs}
    dtypes = {spec.dtype for spec in specs}
    all_float = all(dtype.kind == "f" for dtype in dtypes)
    if len(channels) > 1 and channels != {1, 3}:
        raise InputError(f"{_difference(members, [colour_of])}, so they cannot be one set.")
    if len(dtypes) > 1 and not all_float and dtypes != {np.dtype("u1"), np.dtype("u2")}:
        difference = _difference(members, [depth_of])
        raise InputError(f"{difference}, and such values have no common scale.")
    traits = [_size_of, colour_of] if all_float else [_size_of, colour_of, depth_of]
    differing = [trait for trait in traits if len({trait(spec) for spec in specs}) > 1]
    if differing and match is None:
        raise MixedImages(_difference(members, differing))
    (height, width), _ = commonest((spec[:2], count) for _, count, spec in members)
    return ImageSpec(height, width, max(channels), np.result_type(*dtypes))


def commonest(votes: Iterable[tuple[Any, int]]) -> tuple[Any, int]:
    """Return the value with the highest total of counts, and that total."""
    totals: Counter[Any] = Counter()
    for value, count in votes:
        totals[value] += count
    return totals.most_common(1)[0]


def matched(decoded: Decoded, spec: ImageSpec, match: str | None) -> Decoded:
    """Return images with the given spec. Grey that is to be colour comes as a view."""
    old = ImageSpec.of(decoded[0])
    height, width = _part_shown(old, spec, match)
    top, left = (old.height - height) // 2, (old.width - width) // 2

    def fit(planes: Array) -> Array:
        shown = with_channels(planes)[:, top : top + height, left : left + width]
        if old.dtype == np.uint8 and spec.dtype == np.uint16:
            shown = shown * np.uint16(257)  # White stays white.
        return _resized(shown.astype(spec.dtype, copy=False), spec.height, spec.width)

    pixels, alpha = fit(decoded[0]), decoded[1]
    pixels = np.broadcast_to(pixels, (*pixels.shape[:3], spec.channels))
    return split_alpha(pixels, has_alpha=False)[0], None if alpha is None else fit(alpha)[..., 0]


def matched_size(header: ImageSet, old: ImageSpec, spec: ImageSpec, match: str | None) -> PixelSize:
    """Pixels without a real size get one in no unit, so that their shape can be compared too."""
    size = header.pixel_size or PixelSize(1, header.pixel_aspect, "")
    height, width = _part_shown(old, spec, match)
    return PixelSize(size.x * (width / spec.width), size.y * (height / spec.height), size.unit)


def _part_shown(old: ImageSpec, spec: ImageSpec, match: str | None) -> tuple[int, int]:
    """Return how much of the old image the new one shows. Cropping enlarges what is too small."""
    if match != "crop":
        return old.height, old.width
    scale = min(1, old.height / spec.height, old.width / spec.width)
    return max(1, round(scale * spec.height)), max(1, round(scale * spec.width))


def describe_pixels(pixels: Array) -> str:
    """Return words such as "16-bit grey" for (n, h, w[, c]) images."""
    spec = ImageSpec.of(pixels)
    return f"{depth_of(spec)} {colour_of(spec)}"


def colour_of(spec: ImageSpec) -> str:
    return {1: "grey", 3: "colour"}.get(spec.channels, f"{spec.channels}-channel")


def depth_of(spec: ImageSpec) -> str:
    bits = f"{8 * spec.dtype.itemsize}-bit"
    return {"f": f"{bits} float", "i": f"signed {bits}"}.get(spec.dtype.kind, bits)


def _size_of(spec: ImageSpec) -> str:
    return f"{spec.width} × {spec.height}"


def _difference(members: Sequence[SetMember], traits: Sequence[Callable[[ImageSpec], str]]) -> str:
    """Say which files differ from the commonest kind in these traits, and how."""
    kinds = [(name, " ".join(t(spec) for t in traits), count) for name, count, spec in members]
    usual, total = commonest(each[1:] for each in kinds)
    example = next(name for name, kind, _ in kinds if kind == usual)
    odd = [f"{name} is {kind}" for name, kind, _ in kinds if kind != usual]
    if len(odd) > _MOST_NAMED:
        odd[_MOST_NAMED - 1 :] = [f"{len(odd) - _MOST_NAMED + 1:,} more differ too"]
    listing = " and ".join(filter(None, [", ".join(odd[:-1]), odd[-1]]))
    rest = f"{example} is" if total == 1 else f"the other {total:,} images are"
    return f"{listing}, while {rest} {usual}"


def _resized(images: Array, height: int, width: int) -> Array:
    """Resample (n, h, w, c) images. The bilinear filter adds no value outside the old range."""
    if images.shape[1:3] == (height, width):
        return images

    from PIL import Image

    result = np.empty((len(images), height, width, images.shape[3]), images.dtype)
    working_type = np.uint8 if images.dtype == np.uint8 else np.float32
    for index, channel in np.ndindex(len(images), images.shape[3]):
        plane = Image.fromarray(np.ascontiguousarray(images[index, ..., channel], working_type))
        values = np.asarray(plane.resize((width, height), Image.Resampling.BILINEAR))
        if values.dtype != images.dtype and images.dtype.kind != "f":
            limits = np.iinfo(images.dtype)
            values = np.rint(values, dtype=float).clip(limits.min, limits.max)
        result[index, ..., channel] = values
    return result
