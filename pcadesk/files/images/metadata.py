"""Metadata on its way out: what a .pcaz file keeps, and what a pasted image must lose."""

from dataclasses import dataclass, fields, replace
from typing import Any

from pcadesk.document.fields import Positive
from pcadesk.document.image_set import AxisPositions, ImageSet, ValueCalibration
from pcadesk.files.images.reading import decode_image
from pcadesk.files.images.writing import encode_image


@dataclass(frozen=True)
class _Metadata:
    """The members of `ImageSet` that say what its axes and values mean."""

    band_axis: AxisPositions | None = None
    frame_axis: AxisPositions | None = None
    no_data: float | None = None
    pixel_aspect: Positive = 1.0
    value_calibration: ValueCalibration | None = None
    white_is_zero: bool = False
    history: tuple[str, ...] = ()


def metadata_of(images: ImageSet) -> dict[str, Any]:
    """Return as JSON's types what the images' axes and values mean. It is empty for a photo."""
    from pcadesk.files.workspace.manifest import to_json

    values = {field: getattr(images, field.name) for field in fields(_Metadata)}
    return {key.name: to_json(value, {}) for key, value in values.items() if value != key.default}


def with_metadata(images: ImageSet, stored: object) -> ImageSet:
    """Return the images with what `metadata_of` gave. Raise ValueError if it does not fit them."""
    from pcadesk.files.workspace.manifest import Invalid, from_json

    try:
        metadata = from_json(_Metadata, stored, lambda _: b"")
    except Invalid as error:
        raise ValueError(f"invalid metadata at {error}") from error
    return replace(images, **vars(metadata))


def strip_private(data: bytes, name: str = "The image") -> bytes:
    """Return an image file's content with the same pixels, but no location, author or date."""
    return encode_image(decode_image(data, name), ".tif")
