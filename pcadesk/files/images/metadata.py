"""What a set's axes and values mean, and its history, for files that have no place for it."""

import os
import re
from dataclasses import dataclass, fields, replace
from typing import Any, BinaryIO

from pcadesk.document.fields import Count, Positive
from pcadesk.document.image_set import AxisPositions, Hyperstack, ImageSet, ValueCalibration
from pcadesk.files.images.axes import current_hyperstack, even_positions

_HISTORY_LINE = b"# PCA Desk history: %b\n"
_HISTORY_BYTES = 4096


@dataclass(frozen=True)
class _StoredAxes:
    """A `Hyperstack` without its names."""

    sizes: tuple[tuple[str, Count], ...]
    samples: str
    steps: tuple[tuple[str, float, str], ...] = ()

    def is_valid(self) -> bool:
        letters = dict(self.sizes).keys()
        is_sound = len(letters) == len(self.sizes) and len(set(self.samples)) == len(self.samples)
        return (
            is_sound
            and {"Y", "X"} <= letters <= set("TZCYXS")
            and set(self.samples) <= letters - {"Y", "X"}
        )


@dataclass(frozen=True)
class _Metadata:
    """These members of `ImageSet`."""

    band_axis: AxisPositions | None = None
    frame_axis: AxisPositions | None = None
    no_data: float | None = None
    pixel_aspect: Positive = 1.0
    value_calibration: ValueCalibration | None = None
    white_is_zero: bool = False
    history: tuple[str, ...] = ()
    hyperstack: _StoredAxes | None = None


def metadata_of(images: ImageSet) -> dict[str, Any]:
    """Return as JSON's types what the images' axes and values mean. It is empty for a photo."""
    values = {field.name: getattr(images, field.name) for field in fields(_Metadata)}
    stack, plain = map(current_hyperstack, (images, replace(images, hyperstack=None, axis=None)))
    steps = tuple((letter, *step) for letter, step in stack.steps.items())
    values["hyperstack"] = None
    if steps or _outline(stack) != _outline(plain):
        values["hyperstack"] = _StoredAxes(tuple(stack.sizes.items()), stack.samples, steps)
    if images.frame_axis == even_positions(stack):
        values["frame_axis"] = None
    if images.pixel_size:
        values["pixel_aspect"] = 1.0
    kept = {key: value for key, value in values.items() if value != getattr(_Metadata, key)}
    if not kept:
        return {}

    from pcadesk.files.workspace.manifest import to_json

    return {key: to_json(value, {}) for key, value in kept.items()}


def _outline(stack: Hyperstack) -> list[tuple[str, int]]:
    return [(letter, length) for letter, length in stack.sizes.items() if length > 1]


def with_metadata(images: ImageSet, stored: object) -> ImageSet:
    """Return the images with what `metadata_of` gave. Raise ValueError if that is not valid.

    Positions of another number of bands or frames are left out.
    """
    if stored != {}:
        from pcadesk.files.workspace.manifest import Invalid, from_json

        try:
            metadata = from_json(_Metadata, stored, lambda _: b"")
        except (Invalid, OverflowError) as error:
            raise ValueError(f"invalid metadata at {error}") from error
        shape = (*images.pixels.shape, 1)
        lengths = {"frame_axis": shape[0], "band_axis": shape[3]}
        for key, value in vars(metadata).items():
            if isinstance(value, _StoredAxes):
                steps = {letter: (step, unit) for letter, step, unit in value.steps}
                value = Hyperstack(dict(value.sizes), value.samples, steps, images.names)
                images = replace(images, axis="time" if value.samples == "T" else images.axis)
            fits = not isinstance(value, AxisPositions) or len(value.positions) == lengths[key]
            if fits and value != getattr(_Metadata, key):
                images = replace(images, **{key: value})
    return with_implied(images)


def with_implied(images: ImageSet) -> ImageSet:
    """Fill in the members that follow from the pixel size and from the hyperstack."""
    size, frames = images.pixel_size, images.frame_axis
    if frames is None and images.hyperstack and images.hyperstack.steps:
        frames = even_positions(current_hyperstack(images))
    aspect = size.y / size.x if size else images.pixel_aspect
    return replace(images, pixel_aspect=aspect, frame_axis=frames)


def history_lines(images: ImageSet) -> bytes:
    """Return the history as Netpbm's comments. In NPY, BMP and WebP they follow all else."""
    steps = (" ".join(step.split()).encode(errors="replace")[:1000] for step in images.history)
    return b"".join(_HISTORY_LINE % step for step in steps)


def history_in(data: bytes) -> tuple[str, ...]:
    return tuple(
        step.decode(errors="replace") for step in re.findall(_HISTORY_LINE % b"(.*)", data)
    )


def history_at_end(file: BinaryIO) -> tuple[str, ...]:
    file.seek(max(0, file.seek(0, os.SEEK_END) - _HISTORY_BYTES))
    return history_in(file.read())
