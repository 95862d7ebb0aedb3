"""The `.pcaz` file against JPEG, WebP and AVIF: bytes at equal PSNR, time and memory.

The words `tuning` and `sets` add slower tables.
"""

import io
import json
import math
import tempfile
from bisect import bisect_left
from contextlib import redirect_stdout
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
from pcadesk.cli import main
from pcadesk.core.quality import psnr_between
from pcadesk.files.lossy import LOSSY_FORMATS
from pcadesk.model.images.rate_distortion import lossy_point, measure_curves

SUNSET = DATA / "photos" / "sunset-12mp.jpg"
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
        if "tuning" in words if "Tuning" in title else wanted(title, words):
            compare_sizes(title, {name: DATA / "photos" / f"{name}.png" for name in names})
    if "sets" in words:
        compare_sizes("Sets", {"400 faces": DATA / "faces"})
    if wanted("Speed", words):
        compare_speed()
    if wanted("Targets", words):
        compare_targets()


def compare_sizes(title, paths):
    header(title, *(f"÷ JPEG at {psnr} dB" for psnr in PSNRS), "÷ WebP", "÷ AVIF")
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
    if len(table) > 1:
        means = [mean_of(column) for column in np.transpose(table)]
        row(f"Geometric mean: {mean_of(means[:3]):.3f}", *(f"{ratio:.3f}" for ratio in means))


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


def compare_targets():
    header("Targets on 12 MP", "Time", "Against", "Ratio")
    with tempfile.TemporaryDirectory() as folder:

        def command(*target):
            with redirect_stdout(io.StringIO()) as out:
                main(["compress", str(SUNSET), "-o", f"{folder}/out.png", "--json", *target])
            return json.loads(out.getvalue())["k"]

        k = command("--psnr", "34")
        searched = best_time(partial(command, "--psnr", "34"), 3)
        outright = best_time(partial(command, "-k", str(k)), 3)
        row("compress -o x.png --psnr", seconds(searched), f"-k {k}", f"{searched / outright:.2f}")
    images = read_images(SUNSET)
    encode = best_time(partial(compress, images, psnr=40), 2)
    plot = best_time(lambda: list(measure_curves(images, 40)), 2)
    row("Save Compressed's whole plot", seconds(plot), "one encode", f"{plot / encode:.2f}")
