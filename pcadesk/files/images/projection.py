"""An image from outside a set, brought to the set's form so that it can be projected."""

from dataclasses import replace
from pathlib import Path

from pcadesk.core.errors import InputError
from pcadesk.core.layouts import with_channels
from pcadesk.core.progress import Progress
from pcadesk.core.quality import round_for
from pcadesk.document.image_set import ImageSet
from pcadesk.document.images import Crop
from pcadesk.files.images.matching import colour_of, depth_of, matched
from pcadesk.files.images.reading import read_images
from pcadesk.files.images.stored import ImageSpec

_LUMA = (0.299, 0.587, 0.114)


def read_for_projection(
    path: Path, hosts: ImageSet, crop: Crop | None, progress: Progress
) -> tuple[ImageSet, str]:
    """Return the file's images in the hosts' form, and a sentence on any change."""
    image = read_images(path, progress=progress)
    own, wanted = ImageSpec.of(image.pixels), ImageSpec.of(hosts.pixels)
    if own.dtype != wanted.dtype:
        raise InputError(f"{path.name} is {depth_of(own)}, while the set is {depth_of(wanted)}.")
    changes = []
    if own.channels != wanted.channels:
        if {own.channels, wanted.channels} != {1, 3}:
            raise InputError(f"{path.name} is {colour_of(own)}, the set {colour_of(wanted)}.")
        changes.append(f"made {colour_of(wanted)}")
    if own.channels > wanted.channels:
        grey = round_for(with_channels(image.pixels) @ _LUMA, own.dtype).astype(own.dtype)
        image = replace(image, pixels=grey, profile=None)
    if (own.height, own.width) != (wanted.height, wanted.width):
        changes.append(f"resized to {wanted.width} × {wanted.height}")
    image = matched(image, wanted, "resize")
    sentence = f"{path.name} was {' and '.join(changes)} to match the set." if changes else ""
    return crop.of(image) if crop else image, sentence
