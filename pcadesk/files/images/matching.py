"""Images of mixed sizes, colours and depths: naming the odd ones, or making them match."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pcadesk.core.arrays import Array
from pcadesk.core.errors import InputError
from pcadesk.document.image_set import ImageSet, PixelSize
from pcadesk.files.images.errors import MixedImages
from pcadesk.files.images.stored import ImageSpec, split_alpha, with_channel_axis

MATCHES = ("resize", "crop")
_MOST_NAMED = 5


class Member(NamedTuple):
    """Like images from one file."""

    name: str
    images: int
    form: ImageSpec


def common_form(members: Sequence[Member], match: str | None) -> ImageSpec:
    """Return the form of the whole set: the commonest size, with no colour or depth lost."""
    forms = {member.form for member in members}
    if len(forms) == 1:
        return members[0].form
    channels = {form.channels for form in forms}
    dtypes = {form.dtype for form in forms}
    all_float = all(dtype.kind == "f" for dtype in dtypes)
    if len(channels) > 1 and channels != {1, 3}:
        raise InputError(f"{_difference(members, [colour_of])}, so they cannot be one set.")
    if (
        len(dtypes) > 1
        and not all_float
        and {dtype.name for dtype in dtypes} != {"uint8", "uint16"}
    ):
        raise InputError(
            f"{_difference(members, [depth_of])}, and such values have no common scale."
        )
    traits = [_size_of, colour_of] if all_float else [_size_of, colour_of, depth_of]
    differing = [trait for trait in traits if len({trait(form) for form in forms}) > 1]
    if differing and match is None:
        raise MixedImages(_difference(members, differing))
    sizes: Counter[tuple[int, int]] = Counter()
    for member in members:
        sizes[member.form.height, member.form.width] += member.images
    return ImageSpec(*sizes.most_common(1)[0][0], max(channels), np.result_type(*dtypes))


def matched(images: ImageSet, form: ImageSpec, match: str | None) -> ImageSet:
    """Return images in the given form. Grey that is to be colour comes as a view."""
    old = ImageSpec.of(images.pixels)
    if old == form:
        return images
    # The part of the old image that the new one shows. Cropping enlarges only what is too small.
    if match == "crop":
        scale = min(1, old.height / form.height, old.width / form.width)
        height, width = max(1, round(scale * form.height)), max(1, round(scale * form.width))
    else:
        height, width = old.height, old.width
    top, left = (old.height - height) // 2, (old.width - width) // 2

    def fit(planes: Array) -> Array:
        shown = with_channel_axis(planes)[:, top : top + height, left : left + width]
        if old.dtype == np.uint8 and form.dtype == np.uint16:
            shown = shown * np.uint16(257)  # White stays white.
        return _resized(shown.astype(form.dtype, copy=False), form.height, form.width)

    pixels = fit(images.pixels)
    pixels = np.broadcast_to(pixels, (*pixels.shape[:3], form.channels))
    size = images.pixel_size
    return replace(
        images,
        pixels=split_alpha(pixels, has_alpha=False)[0],
        alpha=None if images.alpha is None else fit(images.alpha)[..., 0],
        profile=images.profile if old.channels == form.channels else None,
        pixel_size=size
        and PixelSize(size.x * (width / form.width), size.y * (height / form.height), size.unit),
    )


def describe_pixels(pixels: Array) -> str:
    """Return words such as "16-bit grey" for (n, h, w[, c]) images."""
    spec = ImageSpec.of(pixels)
    return f"{depth_of(spec)} {colour_of(spec)}"


def colour_of(form: ImageSpec) -> str:
    return {1: "grey", 3: "colour"}.get(form.channels, f"{form.channels}-channel")


def depth_of(form: ImageSpec) -> str:
    bits = f"{8 * form.dtype.itemsize}-bit"
    return {"f": f"{bits} float", "i": f"signed {bits}"}.get(form.dtype.kind, bits)


def _size_of(form: ImageSpec) -> str:
    return f"{form.width} × {form.height}"


def _difference(members: Sequence[Member], traits: Sequence[Callable[[ImageSpec], str]]) -> str:
    """Say which files differ from the commonest kind in these traits, and how."""
    kinds = [" ".join(trait(member.form) for trait in traits) for member in members]
    counts: Counter[str] = Counter()
    for member, kind in zip(members, kinds, strict=True):
        counts[kind] += member.images
    usual = counts.most_common(1)[0][0]
    example = members[kinds.index(usual)].name
    odd = [
        f"{each.name} is {kind}" for each, kind in zip(members, kinds, strict=True) if kind != usual
    ]
    if len(odd) > _MOST_NAMED:
        odd[_MOST_NAMED - 1 :] = [f"{len(odd) - _MOST_NAMED + 1:,} more differ too"]
    listing = " and ".join(filter(None, [", ".join(odd[:-1]), odd[-1]]))
    rest = f"{example} is" if counts[usual] == 1 else f"the other {counts[usual]:,} images are"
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
