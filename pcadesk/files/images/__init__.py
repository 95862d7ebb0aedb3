"""Image files to `ImageSet` and back."""

from pcadesk.files.images.blocks import check_unchanged, is_mapped
from pcadesk.files.images.calibration import pixel_size
from pcadesk.files.images.folders import Paths, list_image_files
from pcadesk.files.images.formats import (
    IMAGE_SUFFIXES,
    DamagedImage,
    MixedImages,
    format_name,
    looks_like_image,
)
from pcadesk.files.images.matching import MATCHES, describe_pixels
from pcadesk.files.images.metadata import metadata_of, with_metadata
from pcadesk.files.images.reading import (
    Frame,
    decode_image,
    list_frames,
    read_for_projection,
    read_frame,
    read_images,
)
from pcadesk.files.images.writing import (
    EXPORT_SUFFIXES,
    encode_image,
    strip_private,
    write_blocks,
    write_images,
)

__all__ = [
    "EXPORT_SUFFIXES",
    "IMAGE_SUFFIXES",
    "MATCHES",
    "DamagedImage",
    "Frame",
    "MixedImages",
    "Paths",
    "check_unchanged",
    "decode_image",
    "describe_pixels",
    "encode_image",
    "format_name",
    "is_mapped",
    "list_frames",
    "list_image_files",
    "looks_like_image",
    "metadata_of",
    "pixel_size",
    "read_for_projection",
    "read_frame",
    "read_images",
    "strip_private",
    "with_metadata",
    "write_blocks",
    "write_images",
]
