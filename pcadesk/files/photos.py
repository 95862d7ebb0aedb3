"""Reads the photos of the Ellipse tab, one at a time, from their files or the workspace's copy."""

import zlib
from dataclasses import replace
from functools import cached_property

import numpy as np

from pcadesk.core.arrays import Array
from pcadesk.core.display import Contrast
from pcadesk.core.errors import InputError
from pcadesk.core.progress import Progress, silent
from pcadesk.core.rasters import Patch, Pixels
from pcadesk.document.ellipses import Photo
from pcadesk.document.image_set import ImageSet, PixelSize
from pcadesk.document.source import Source
from pcadesk.files.images import decode_image, encode_image, list_frames, read_frame


class DecodedPhoto:
    """The pixels of one photo."""

    def __init__(self, photo: Photo, images: ImageSet) -> None:
        self.photo, self.images = photo, images
        self.pixels: Array = images.pixels[0]
        """(h, w) or (h, w, c)."""
        height, width = self.pixels.shape[:2]
        self.size = width, height
        self.raster = Pixels(self.pixels.reshape(height, width, -1), images.no_data)
        self.alpha = None if images.alpha is None else Pixels(images.alpha[0, ..., None])
        self.contrast = Contrast.automatic(images.pixels, images.no_data)
        self.checksum = zlib.crc32(np.ascontiguousarray(self.pixels).data)

    @classmethod
    def read(cls, photo: Photo, progress: Progress = silent) -> "DecodedPhoto":
        if photo.encoded is not None:
            picture = cls(photo, decode_image(photo.encoded, photo.name))
            picture.checksum = photo.checksum or 0  # The copy may have another type than its file.
            return picture
        assert photo.source is not None
        picture = cls(photo, read_frame(photo.source.paths[0], photo.page, progress))
        if photo.checksum not in (None, picture.checksum):
            raise InputError(
                f"{photo.name} has changed since it was measured, so only its ellipses are shown."
            )
        return picture

    @cached_property
    def encoded(self) -> bytes:
        """The pixels alone as a lossless file, which leaves a camera's location data behind."""
        if self.photo.encoded is not None:
            return self.photo.encoded
        images = self.images
        bare = ImageSet(images.pixels, ("",), images.alpha, images.profile)
        bare = replace(bare, no_data=images.no_data, white_is_zero=images.white_is_zero)
        depth, channels = self.pixels.dtype.name, self.pixels.shape[2:]
        fits_png = depth in ("uint8", "uint16") and channels in ((), (3,))
        is_plain = images.no_data is None and not images.white_is_zero
        return encode_image(bare, ".png" if fits_png and is_plain else ".tif")

    def shrink(self) -> None:
        """Make every smaller size now, so that any later patch is quick and safe on any thread."""
        for power in range(1, max(self.size).bit_length() + 1):
            for raster in filter(None, (self.raster, self.alpha)):
                raster.values(Patch(2**power, 0, 1, 0, 1))

    def is_of(self, photo: Photo) -> bool:
        return photo.is_same_as(self.photo) and photo.checksum in (None, self.checksum)

    def recorded(self, photo: Photo, *, copy: bool) -> Photo:
        """Return the photo with what its measurements need of the file, and perhaps a copy."""
        if photo.is_recorded:
            return photo
        aspect = self.images.pixel_aspect
        shape = None if aspect == 1 else PixelSize(1.0, aspect, "px")
        return replace(
            photo,
            calibration=self.images.pixel_size or shape,
            checksum=self.checksum,
            encoded=self.encoded if copy else None,
        )


def list_photos(source: Source, progress: Progress = silent) -> list[Photo]:
    """Return a photo for each image in the source's files, of which only the headers are read.

    They are all in frame 0, until they are added to a workspace.
    """
    frames = list_frames(source.paths, progress)
    if not frames:
        raise InputError(f"{source.name} holds no images.")
    sources = {each.path: Source((each.path,)) for each in frames}
    return [Photo(each.name, 0, sources[each.path], each.position) for each in frames]
