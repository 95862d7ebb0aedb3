"""The formats whose headers Pillow or its HEIC add-on reads: GIF, WebP, AVIF, BMP and others."""

from functools import partial
from importlib import import_module
from typing import BinaryIO

import imagecodecs
import numpy as np
from PIL import Image

from pcadesk.core.progress import Progress
from pcadesk.document.image_set import ImageSet
from pcadesk.files.images.blocks import row_slices
from pcadesk.files.images.formats import HEAD_BYTES, UnreadableFile
from pcadesk.files.images.lazy import (
    Decoded,
    ImageSpec,
    LazyImages,
    ReadRequest,
    exif_orientation,
    image_header,
    is_grey,
    join_alpha,
    split_alpha,
    upright,
)
from pcadesk.files.images.metadata import history_at_end, history_lines
from pcadesk.files.limits import check_size


def open_with_pillow(plugin: str, file: BinaryIO, request: ReadRequest) -> list[LazyImages]:
    history = history_at_end(file)
    file.seek(0)
    bits = _avif_bits(file.read(HEAD_BYTES)) if plugin == "Avif" else 8
    file.seek(0)
    # Image.open has a size limit of its own, below ours, which only a global setting lifts.
    try:
        image = getattr(import_module(f"PIL.{plugin}ImagePlugin"), f"{plugin}ImageFile")(file)
        # An animated PNG may begin with a still for programs that cannot play it.
        frames = range(image.info.get("default_image", 0), getattr(image, "n_frames", 1))
    except Image.DecompressionBombError as error:
        most = 2e-6 * (Image.MAX_IMAGE_PIXELS or 0)
        raise NotImplementedError(f"{plugin} of over {most:.0f} megapixels") from error
    grey = image.mode in ("1", "L", "LA", "I;16") or (image.mode == "P" and _is_grey(image))
    dtype = np.dtype("u2" if bits > 8 or image.mode == "I;16" else "u1")
    spec = ImageSpec(image.height, image.width, 1 if grey else 3, dtype)
    header = image_header(profile=image.info.get("icc_profile"), history=history)

    if plugin == "Gif" and grey and len(frames) > 1:
        # Each frame may bring a palette of its own, so only the pixels tell.
        spec = spec._replace(channels=3)
        check_size(request.name, spec.shape(len(frames)), dtype)
        pixels, alpha = _load_frames(image, frames, spec, request.progress)
        decoded = pixels[..., 0] if all(map(is_grey, pixels)) else pixels, alpha
        return [LazyImages(len(frames), ImageSpec.of(decoded[0]), lambda *_: decoded, header)]

    def load(file: BinaryIO, progress: Progress) -> Decoded:
        if plugin != "Avif" and (plugin != "WebP" or len(frames) > 1):
            return _load_frames(image, frames, spec, progress)
        # Pillow would cut AVIF to 8 bits, and stall other threads while it decodes either.
        file.seek(0)
        decode = imagecodecs.avif_decode if plugin == "Avif" else imagecodecs.webp_decode
        samples = decode(file.read()).reshape(len(frames), spec.height, spec.width, -1)
        if samples.shape[-1] < spec.channels:
            samples = samples[..., [0, 0, *range(samples.shape[-1])]]
        if bits > 8:  # As for HEIC: white, and an alpha that hides nothing, become 65535.
            samples = (samples << (16 - bits)) | (samples >> (2 * bits - 16))
        return split_alpha(samples, samples.shape[-1] > spec.channels)

    images = LazyImages(len(frames), spec, load, header)
    return [upright(images, exif_orientation(image.info.get("exif")))]


open_avif = partial(open_with_pillow, "Avif")
open_bmp = partial(open_with_pillow, "Bmp")
open_gif = partial(open_with_pillow, "Gif")
open_webp = partial(open_with_pillow, "WebP")


def open_heic(file: BinaryIO, request: ReadRequest) -> list[LazyImages]:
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
    spec = ImageSpec(height, width, channels, np.dtype("u2" if ";" in photo.mode else "u1"))

    def load(file: BinaryIO, progress: Progress) -> Decoded:
        return split_alpha(np.asarray(photo)[np.newaxis, :height, :width], photo.has_alpha)

    return [LazyImages(1, spec, load, image_header(profile=photo.info.get("icc_profile")))]


def _is_grey(image: Image.Image) -> bool:
    """Judge the palette without decoding the pixels. A transparent entry may have any colour."""
    if image.palette is None:
        return False
    mode, values = image.palette.getdata()
    entries = np.frombuffer(values, np.uint8, len(values) // len(mode) * len(mode))
    colours = entries.reshape(-1, len(mode))[:, :3]
    hidden = image.info.get("transparency")
    return is_grey(colours[np.arange(len(colours)) != (hidden if isinstance(hidden, int) else -1)])


def _avif_bits(head: bytes) -> int:
    """Return the depth that two flags in the codec's settings state."""
    flags = int.from_bytes(head.partition(b"av1C")[2][2:3])
    return 8 if not flags & 0x40 else 12 if flags & 0x20 else 10


def _load_frames(image: Image.Image, frames: range, spec: ImageSpec, progress: Progress) -> Decoded:
    """Copy some rows at a time, since a whole frame would stall other threads."""
    count = len(frames)
    pixels, alpha = np.empty(spec.shape(count), spec.dtype), None
    mode = "I;16" if spec.dtype == np.uint16 else "L" if spec.channels == 1 else "RGB"
    for index, frame in enumerate(frames):
        image.seek(frame)
        image.load()
        for rows in row_slices(spec.height, 4 * spec.width):
            progress((index + rows.start / spec.height) / count)
            strip = image.crop((0, rows.start, spec.width, rows.stop))
            has_alpha = strip.has_transparency_data and mode != "I;16"
            samples = np.asarray(strip.convert(mode + "A" * has_alpha))
            pixels[index, rows], opacity = split_alpha(samples[np.newaxis], has_alpha)
            # Animations use transparency to mean "as in the frame before", and often for no more.
            if opacity is not None and (count == 1 or opacity.min() < 255):
                alpha = np.full(pixels.shape[:3], 255, np.uint8) if alpha is None else alpha
                alpha[index, rows] = opacity
    return pixels, alpha


def write_webp(file: BinaryIO, images: ImageSet, progress: Progress) -> None:
    image = Image.fromarray(join_alpha(images))
    profile = images.profile if images.pixels.ndim == 4 else None  # WebP has no grey.
    image.save(file, "WEBP", lossless=True, exact=True, quality=25, method=1, icc_profile=profile)
    file.write(history_lines(images))


def write_bmp(file: BinaryIO, images: ImageSet, progress: Progress) -> None:
    Image.fromarray(images.pixels[0]).save(file, "BMP")
    file.write(history_lines(images))
