"""The export of denoised images, for the window and the command line."""

from dataclasses import replace
from pathlib import Path
from typing import cast

import numpy as np

from pcadesk import __version__
from pcadesk.core.arrays import Array
from pcadesk.core.lazy import LazyArray
from pcadesk.core.progress import Progress, silent
from pcadesk.core.quality import round_for
from pcadesk.document.denoising import Denoised
from pcadesk.document.image_set import ImageSet
from pcadesk.files.images import write_images
from pcadesk.files.results import FLOAT_SUFFIXES


def write_denoised(
    path: Path,
    images: ImageSet,
    denoised: Denoised,
    progress: Progress = silent,
    source_depth: bool = False,
) -> None:
    """Write float32 pixels with the source's axes and calibration, and a record of the step.

    A format without floats, such as PNG, gets the depth of the source.
    """
    record = f"Denoised by PCA Desk {__version__} at strength {denoised.strength:g}."
    pixels, alpha, depth = denoised.pixels, images.alpha, images.pixels.dtype.newbyteorder("=")

    def rounded(frames: Array, rows: slice) -> Array:
        return round_for(denoised.pixels[frames, rows], depth).astype(depth)

    if source_depth or path.suffix.lower() not in FLOAT_SUFFIXES:
        pixels = cast(Array, LazyArray(pixels.shape, depth, rounded))
    elif alpha is not None:  # Among floats, 1 is opaque.
        alpha = alpha / np.float32(np.iinfo(alpha.dtype).max if alpha.dtype.kind in "iu" else 1)
    history = (*images.history, f"{record} {denoised.summary}")
    result = replace(images, pixels=pixels, alpha=alpha, history=history, pcaz_bytes=None)
    write_images(result, path, progress=progress)
