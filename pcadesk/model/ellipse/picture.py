"""The photo behind the points, decoded and ready to be drawn."""

from dataclasses import dataclass, replace

import numpy as np
from PySide6.QtGui import QImage

from pcadesk.core.arrays import Array
from pcadesk.core.display import Contrast
from pcadesk.core.rasters import Patch, Pixels
from pcadesk.document.ellipses import Photo
from pcadesk.document.image_set import ImageSet
from pcadesk.files.images import decode_image, encode_image
from pcadesk.model.painting import opacity_of, to_qimage

_OVERVIEW_SIDE = 1024


@dataclass(frozen=True, eq=False)
class Tile:
    """An image, and the rectangle of a sheet that it covers."""

    image: QImage
    corners: Array | list[list[float]]
    """(2, 2): where its top left and its bottom right corner lie."""


class Picture:
    def __init__(self, image: ImageSet, encoded: bytes) -> None:
        self.encoded = encoded
        """The file that these pixels are from."""
        self.size: tuple[int, int] = image.pixels.shape[1:3]
        """Height and width."""
        self._pixels = Pixels(image.pixels[0].reshape(*self.size, -1))
        self._alpha = None if image.alpha is None else Pixels(image.alpha[0, ..., None])
        self._dtype, self._profile = image.pixels.dtype, image.profile
        self._contrast = Contrast.automatic(image.pixels)
        self.bounds = np.array([(0, 0), self.size[::-1]], float)
        # Every size is shrunk now, on the worker, so that a magnifier's tile is always quick.
        for power in range(1, max(self.size).bit_length() + 1):
            for pixels in filter(None, (self._pixels, self._alpha)):
                pixels.values(Patch(2**power, 0, 1, 0, 1))
        whole = (0, self.size[0], 0, self.size[1])
        zoom = min(1, _OVERVIEW_SIDE / max(self.size))
        self.overview = self.tile(Patch.covering(self.size, whole, zoom))
        """All of it, small enough to draw while a sharper tile is being made."""

    @classmethod
    def of(cls, photo: Photo) -> "Picture":
        return cls(decode_image(photo.encoded, photo.name), photo.encoded)

    def tile(self, patch: Patch) -> Tile:
        colours = self._contrast.colours(self._pixels.values(patch))
        opacity = opacity_of(self._alpha.values(patch), self._dtype) if self._alpha else None
        corners = [[patch.left, patch.top], [patch.right, patch.bottom]]
        return Tile(
            to_qimage(colours, opacity, self._profile),
            [[patch.step * edge for edge in corner] for corner in corners],
        )


def first_photo(images: ImageSet, pasted: bool) -> tuple[Photo, Picture]:
    """Return the first image as a workspace keeps it, and as it is drawn.

    It is encoded afresh, without loss, which leaves a camera's location data behind.
    """
    alpha = None if images.alpha is None else images.alpha[:1].copy()
    image = replace(images, pixels=images.pixels[:1].copy(), names=images.names[:1], alpha=alpha)
    depth, channels = image.pixels.dtype.name, image.pixels.shape[3:]
    is_plain = depth in ("uint8", "uint16") and channels in ((), (3,))
    encoded = encode_image(image, ".png" if is_plain else ".tif")
    return Photo(image.names[0], encoded, image.pixel_size, pasted=pasted), Picture(image, encoded)
