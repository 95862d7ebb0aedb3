"""The formats whose headers Pillow reads: WebP, AVIF, BMP, GIF, PBM and animated PNG."""

from importlib import import_module
from typing import BinaryIO

import imagecodecs
import numpy as np
from PIL import Image

from pcadesk.core.progress import Progress
from pcadesk.document.image_set import ImageSet
from pcadesk.files.images.formats import HEAD_BYTES
from pcadesk.files.images.stored import ImageSpec, Stored, join_alpha, row_bands, split_alpha
from pcadesk.files.images.upright import exif_orientation, upright

_PLUGINS = {"AVIF": "Avif", "BMP": "Bmp", "GIF": "Gif", "PNG": "Png", "PPM": "Ppm", "WEBP": "WebP"}


def scan_as(kind: str, file: BinaryIO) -> list[Stored]:
    file.seek(0)
    bits = _avif_bits(file.read(HEAD_BYTES)) if kind == "AVIF" else 8
    file.seek(0)
    # Image.open has a size limit of its own, below ours, which only a global setting lifts.
    plugin = _PLUGINS[kind]
    try:
        image = getattr(import_module(f"PIL.{plugin}ImagePlugin"), f"{plugin}ImageFile")(file)
        # An animated PNG may begin with a still for programs that cannot play it.
        frames = range(image.info.get("default_image", 0), getattr(image, "n_frames", 1))
    except Image.DecompressionBombError as error:
        most = 2e-6 * (Image.MAX_IMAGE_PIXELS or 0)
        raise NotImplementedError(f"{plugin} of over {most:.0f} megapixels") from error
    is_grey = image.mode in ("1", "L", "LA", "I;16") and kind != "GIF"
    dtype = np.dtype("u2" if bits > 8 or image.mode == "I;16" else "u1")
    form = ImageSpec(image.height, image.width, 1 if is_grey else 3, dtype)

    def load(file: BinaryIO, progress: Progress) -> ImageSet:
        if kind != "AVIF" and (kind != "WEBP" or len(frames) > 1):
            return _load_frames(image, frames, form, progress)
        # Pillow would cut AVIF to 8 bits, and stall other threads while it decodes either.
        file.seek(0)
        decode = imagecodecs.avif_decode if kind == "AVIF" else imagecodecs.webp_decode
        samples = decode(file.read()).reshape(len(frames), form.height, form.width, -1)
        if samples.shape[-1] < form.channels:
            samples = samples[..., [0, 0, *range(samples.shape[-1])]]
        if bits > 8:  # As for HEIC: white, and an alpha that hides nothing, become 65535.
            samples = (samples << (16 - bits)) | (samples >> (2 * bits - 16))
        pixels, alpha = split_alpha(samples, samples.shape[-1] > form.channels)
        return ImageSet(pixels, (), alpha, image.info.get("icc_profile"))

    return [upright(Stored(len(frames), form, load), exif_orientation(image.info.get("exif")))]


def _avif_bits(head: bytes) -> int:
    """Return the depth that two flags in the codec's settings state."""
    flags = int.from_bytes(head.partition(b"av1C")[2][2:3])
    return 8 if not flags & 0x40 else 12 if flags & 0x20 else 10


def _load_frames(
    image: Image.Image, frames: range, form: ImageSpec, progress: Progress
) -> ImageSet:
    """Copy a band at a time, since a whole frame would stall other threads."""
    count = len(frames)
    pixels = np.empty(form.shape(count), form.dtype)
    alpha = None
    mode = "I;16" if form.dtype == np.uint16 else "L" if form.channels == 1 else "RGB"
    profile = image.info.get("icc_profile")
    for index, frame in enumerate(frames):
        image.seek(frame)
        image.load()
        for rows in row_bands(form.height, 4 * form.width):
            progress((index + rows.start / form.height) / count)
            band = image.crop((0, rows.start, form.width, rows.stop))
            has_alpha = band.has_transparency_data and mode != "I;16"
            samples = np.asarray(band.convert(mode + "A" * has_alpha))
            pixels[index, rows], opacity = split_alpha(samples[np.newaxis], has_alpha)
            # Animations use transparency to mean "as in the frame before", and often for no more.
            if opacity is not None and (count == 1 or opacity.min() < 255):
                alpha = np.full(pixels.shape[:3], 255, np.uint8) if alpha is None else alpha
                alpha[index, rows] = opacity
    return ImageSet(pixels, (), alpha, profile)


def write_webp(file: BinaryIO, images: ImageSet, progress: Progress) -> None:
    image = Image.fromarray(
        join_alpha(images.pixels[0], None if images.alpha is None else images.alpha[0])
    )
    profile = images.profile if images.pixels.ndim == 4 else None  # WebP has no grey.
    image.save(file, "WEBP", lossless=True, exact=True, quality=25, method=1, icc_profile=profile)


def write_bmp(file: BinaryIO, images: ImageSet, progress: Progress) -> None:
    Image.fromarray(images.pixels[0]).save(file, "BMP")
