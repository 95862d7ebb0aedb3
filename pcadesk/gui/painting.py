"""Arrays of colours to Qt images. Safe on any thread."""

import numpy as np
from PySide6.QtGui import QColorSpace, QImage

from pcadesk.core.arrays import Array
from pcadesk.core.display import Contrast
from pcadesk.document.image_set import ImageSet

_FORMATS = {
    1: QImage.Format.Format_Grayscale8,
    3: QImage.Format.Format_RGB888,
}


def image_like(
    images: ImageSet, values: Array, contrast: Contrast, alpha: Array | None = None
) -> QImage:
    """Return values (h, w, c) and their alpha (h, w, 1) as the images' file means them to look."""
    colours, dtype = contrast.colours(values), images.pixels.dtype
    opacity = None if alpha is None else opacity_of(alpha, dtype)
    if (dtype.kind == "f" or images.no_data is not None) and (missing := np.isnan(values)).any():
        # A missing value is transparent, since black would pass for a value.
        opaque = 255 if opacity is None else opacity
        opacity = np.where(missing.any(axis=2, keepdims=True), 0, opaque).astype(np.uint8)
    return to_qimage(~colours if images.white_is_zero else colours, opacity, images.profile)


def to_qimage(colours: Array, opacity: Array | None = None, profile: bytes | None = None) -> QImage:
    """Return bytes (h, w, 1 or 3) as an sRGB image that owns its pixels and paints quickly.

    `opacity` is bytes (h, w, 1), and `profile` the ICC profile of the colours.
    """
    image = _wrap(colours)
    if profile:
        space = QColorSpace.fromIccProfile(profile)
        grey = space.colorModel() == QColorSpace.ColorModel.Gray
        if space.isValid() and grey == (colours.shape[2] == 1):
            image.setColorSpace(space)
            srgb = QColorSpace(QColorSpace.NamedColorSpace.SRgb)
            image = image.convertedToColorSpace(srgb, QImage.Format.Format_RGB32)
    image = image.convertToFormat(QImage.Format.Format_RGB32)
    if opacity is not None:
        image.setAlphaChannel(_wrap(opacity))
    return image


def opacity_of(alpha: Array, dtype: np.dtype) -> Array:
    """Return alpha values, which were stored as `dtype`, as bytes."""
    opaque = np.iinfo(dtype).max if dtype.kind in "iu" else 1.0
    return np.clip(np.nan_to_num(alpha * (255 / opaque)) + 0.5, 0, 255).astype(np.uint8)


def _wrap(colours: Array) -> QImage:
    """Return an image that shares the array's memory, and keeps it alive."""
    colours = np.ascontiguousarray(colours)
    height, width, channels = colours.shape
    return QImage(colours.data, width, height, width * channels, _FORMATS[channels])
