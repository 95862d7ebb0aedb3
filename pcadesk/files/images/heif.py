"""HEIC, if the optional library for it is installed."""

from typing import BinaryIO

import numpy as np

from pcadesk.core.progress import Progress
from pcadesk.document.image_set import ImageSet
from pcadesk.files.images.errors import UnreadableFile
from pcadesk.files.images.stored import ImageSpec, Request, Stored, split_alpha


def scan(file: BinaryIO, request: Request) -> list[Stored]:
    try:
        import pillow_heif
    except ImportError:
        raise UnreadableFile(
            f"{request.name} is a HEIC photo, which needs an extra: "
            'run pip install "pcadesk[heic]", or save the photo as JPEG.'
        ) from None

    # This is the primary image alone, which the library turns upright and widens to 16 bits.
    photo = pillow_heif.open_heif(file, convert_hdr_to_8bit=False)
    width, height = photo.size
    channels = 3 if photo.mode.startswith("RGB") else 1
    form = ImageSpec(height, width, channels, np.dtype("u2" if ";" in photo.mode else "u1"))

    def load(file: BinaryIO, progress: Progress) -> ImageSet:
        samples = np.asarray(photo)[np.newaxis, :height, :width]
        pixels, alpha = split_alpha(samples, photo.has_alpha)
        return ImageSet(pixels, (), alpha, photo.info.get("icc_profile"))

    return [Stored(1, form, load)]
