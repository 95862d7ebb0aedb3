"""The `.pcaz` file against JPEG, WebP and AVIF: bytes at equal PSNR, time and memory."""

import io
import math
from bisect import bisect_left
from functools import cache, partial
from statistics import geometric_mean

import numpy as np
from PIL import Image

from benchmarks.measure import (
    DATA,
    best_time,
    header,
    longest_stall,
    peak_memory,
    row,
    seconds,
    wanted,
)
from pcadesk import compress, decompress, read_images
from pcadesk.core.quality import psnr_between
from pcadesk.files.lossy import LOSSY_FORMATS
from pcadesk.model.images.rate_distortion import lossy_point

SUNSET = DATA / "photos" / "sunset-12mp.jpg"
PSNRS = (32, 35, 38)
HELD_OUT = ("kodim04", "kodim07", "kodim14", "kodim23")
"""The codec was not tuned on these photos."""


def run(words):
    if not DATA.is_dir():
        print("This benchmark needs ../shared/data.")
        return
    if wanted("Bytes", words):
        compare_sizes({name: DATA / "photos" / f"{name}.png" for name in HELD_OUT})
    if wanted("Speed", words):
        compare_speed()


def compare_sizes(paths):
    header("Bytes", *(f"÷ JPEG at {psnr} dB" for psnr in PSNRS), "÷ WebP", "÷ AVIF")
    table = []
    for name, path in paths.items():
        images = read_images(path)
        ours = np.array([len(compress(images, psnr=psnr).data) for psnr in PSNRS])
        jpeg, webp, avif = (
            np.fmin.reduce([sizes_of(images, kind, each) for each in lossy.subsamplings])
            for kind, lossy in LOSSY_FORMATS.items()
        )
        table.append([*ours / jpeg, mean_of(ours / webp), mean_of(ours / avif)])
        row(name, *(f"{ratio:.3f}" for ratio in table[-1]))
    means = [mean_of(column) for column in np.transpose(table)]
    row(f"Geometric mean (JPEG: {mean_of(means[:3]):.3f})", *(f"{ratio:.3f}" for ratio in means))


def sizes_of(images, name, subsampling):
    """Return the bytes at each of PSNRS, between those of the two nearest quality settings.

    NaN marks a PSNR that the format cannot reach.
    """
    point = cache(partial(lossy_point, images, name, subsampling=subsampling))
    settings, sizes = range(1, 101, 7 if name == "AVIF" else 1), []  # AVIF is slow.
    for psnr in PSNRS:
        above = bisect_left(settings, psnr, lo=1, key=lambda setting: point(setting)[1])
        if above == len(settings):
            sizes.append(math.nan)
        else:
            near, reached = zip(point(settings[above - 1]), point(settings[above]), strict=True)
            sizes.append(math.exp(np.interp(psnr, reached, np.log(near))))
    return np.array(sizes)


def mean_of(ratios):
    return geometric_mean(ratio for ratio in ratios if not math.isnan(ratio))


def detailed_photo():
    """Return 6 MP of Kodak photos side by side: far more detail a pixel than a camera gives."""
    photos = [np.asarray(Image.open(path)) for path in sorted(DATA.glob("photos/kodim*.png"))]
    photos = [photo if len(photo) == 512 else np.rot90(photo) for photo in photos]
    return np.vstack([np.hstack(photos), np.hstack(photos[::-1])[:, ::-1]])


def compare_speed():
    def measure(title, job, peer):
        ours, memory = best_time(job, 1.5), peak_memory(job) / (photo.width * photo.height)
        stall = seconds(longest_stall(job))
        row(title, seconds(ours), f"{ours / peer:.2f}", f"{memory:.1f}", stall)

    header("Speed", "PCA Desk", "÷ WebP's time", "Bytes a pixel", "Longest stall")
    sunset = read_images(SUNSET).pixels[0]
    for name, pixels in ("12 MP", sunset), ("6 MP, detailed", detailed_photo()):
        photo, webp = Image.fromarray(pixels), io.BytesIO()
        photo.save(webp, "WEBP")
        psnr = psnr_between(pixels, np.asarray(Image.open(webp)), 255)
        encode = partial(compress, pixels, psnr=psnr)
        peer = best_time(lambda photo=photo: photo.save(io.BytesIO(), "WEBP"), 1.5)
        measure(f"Encode {name} to WebP's {psnr:.1f} dB", encode, peer)
        peer = best_time(lambda webp=webp: Image.open(webp).load(), 0.5)
        measure(f"Decode {name}", partial(decompress, encode().data), peer)
