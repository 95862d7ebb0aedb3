"""Image files to `ImageSet` and back."""

from pcadesk.files.images.errors import DamagedImage, MixedImages
from pcadesk.files.images.folders import Paths, list_image_files
from pcadesk.files.images.formats import IMAGE_SUFFIXES, looks_like_image
from pcadesk.files.images.matching import MATCHES
from pcadesk.files.images.reading import decode_image, read_images
from pcadesk.files.images.writing import EXPORT_SUFFIXES, encode_image, write_images

__all__ = [
    "EXPORT_SUFFIXES",
    "IMAGE_SUFFIXES",
    "MATCHES",
    "DamagedImage",
    "MixedImages",
    "Paths",
    "decode_image",
    "encode_image",
    "list_image_files",
    "looks_like_image",
    "read_images",
    "write_images",
]
