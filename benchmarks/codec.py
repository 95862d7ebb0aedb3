"""The `.pcaz` file against Pillow's JPEG and WebP: bytes at equal PSNR, time and memory."""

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
from pcadesk.files.rate_distortion import SUBSAMPLINGS, jpeg_point, webp_point

PSNRS = (32, 35, 38)
PHOTOS = {
    "Held-out photos": ("kodim04", "kodim07", "kodim14", "kodim23"),
    "Tuning photos": ("kodim02", "kodim05", "kodim13", "kodim20"),
}


def run(words):
    if not DATA.is_dir():
        print("This benchmark needs ../shared/data.")
        return
    for title, names in PHOTOS.items():
        if wanted(title, words):
            compare_sizes(title, {name: DATA / "photos" / f"{name}.png" for name in names})
    if wanted("Sets", words):
        compare_sizes("Sets", {"400 faces": DATA / "faces"})
    if psnrs := [psnr for psnr in PSNRS if wanted(f"Speed at {psnr} dB", words)]:
        compare_speed(read_images(DATA / "photos" / "sunset-12mp.jpg"), psnrs)


def compare_sizes(title, paths):
    header(title, *(f"÷ JPEG at {psnr} dB" for psnr in PSNRS), "÷ WebP", "WebP ÷ JPEG")
    table = []
    for name, path in paths.items():
        images = read_images(path)
        ours = np.array([len(compress(images, psnr=psnr).data) for psnr in PSNRS])
        kinds = SUBSAMPLINGS if images.pixels.ndim == 4 else SUBSAMPLINGS[1:]
        jpegs = [sizes_of(partial(jpeg_point, images, subsampling=kind)) for kind in kinds]
        jpeg, webp = np.fmin.reduce(jpegs), sizes_of(partial(webp_point, images))
        table.append([*ours / jpeg, mean_of(ours / webp), mean_of(webp / jpeg)])
        row(name, *(f"{ratio:.3f}" for ratio in table[-1]))
    if len(table) > 1:
        means = [mean_of(column) for column in np.transpose(table)]
        row(f"Geometric mean: {mean_of(means[:3]):.3f}", *(f"{ratio:.3f}" for ratio in means))


def sizes_of(point):
    """Return the bytes at each of PSNRS, between those of the two nearest quality settings.

    NaN marks a PSNR that the format cannot reach.
    """
    point, settings, sizes = cache(point), range(1, 101), []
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


def compare_speed(images, psnrs):
    photo, webp = Image.fromarray(images.pixels[0]), io.BytesIO()
    photo.save(webp, "WEBP")
    peer_encode = best_time(lambda: photo.save(io.BytesIO(), "WEBP"), 1.5)
    peer_decode = best_time(lambda: Image.open(webp).load(), 0.5)

    def measure(title, job, peer):
        ours, memory = best_time(job, 1.5), peak_memory(job) / (photo.width * photo.height)
        row(
            title, seconds(ours), f"{ours / peer:.2f}", f"{memory:.1f}", seconds(longest_stall(job))
        )

    header("Speed on 12 MP", "PCA Desk", "÷ WebP's time", "Bytes a pixel", "Longest stall")
    for psnr in psnrs:
        encode = partial(compress, images, psnr=psnr)
        data = encode().data
        measure(f"Encode to {psnr} dB", encode, peer_encode)
        measure(f"Decode at {psnr} dB", partial(decompress, data), peer_decode)
