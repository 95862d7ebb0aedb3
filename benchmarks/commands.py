"""Commands without start-up, exports and dialogs, at a usual size and at ten times that.

The case "mapped" needs 8 GB of disk, and runs only when it is named.
"""

import contextlib
import io
import re
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.measure import best_time, header, row, seconds, wanted
from pcadesk import ImageSet, compress, decompose, read_images
from pcadesk.cli import main
from pcadesk.core.selection import Lasso
from pcadesk.document.images import analyse
from pcadesk.files.images import write_blocks, write_images
from pcadesk.files.resources import SAMPLES
from pcadesk.files.results import Results, write_rebuilt
from pcadesk.model.images.rate_distortion import measure_curves

COMMANDS = (
    "eigenimages movie.tif -o out",
    "eigenimages movie.tif -o out --variance 90%",
    "eigenimages movie.tif -o out --rebuilt rebuilt.tif",
    "eigenimages movie.tif -o out --denoise",
    "eigenimages tiny.tif -o out",
    "eigenimages cube.tif -o out",
    "compress photo.png -o rebuilt.png --psnr 35",
    "compress movie.tif -o rebuilt.tif --psnr 30",
    "compress photo.png -o photo.pcaz --psnr 35",
    "decompress photo.pcaz -o again.png",
    "denoise short.tif -o denoised.tif",
    "ellipse points.csv",
    "measure coins.png --at 45 55 --all -o table.csv --summary summary.csv --rois rois.zip",
)
SEARCHES = ("--variance", "--psnr")


def movie(frames, side, seed=0):
    """Return 16-bit frames: 200 patterns of falling strength, and noise."""
    patterns = np.random.default_rng(0).standard_normal((200, side * side), np.float32)
    random = np.random.default_rng(seed + 1)
    scores = random.standard_normal((frames, 200), np.float32) * 60 / np.arange(1, 201) ** 0.6
    noise = 15 * random.standard_normal((frames, side * side), np.float32)
    values = scores.astype(np.float32) @ patterns + noise + 2000
    return values.astype(np.uint16).reshape(frames, side, side)


def image_set(pixels):
    return ImageSet(pixels, tuple(map(str, range(len(pixels)))))


def write_inputs(times):
    """Write the files that the commands read, into the current folder."""
    stacks = {"movie": (280, 110), "short": (30, 110), "tiny": (5000, 24)}
    for name, (frames, side) in stacks.items():
        write_images(image_set(movie(frames * times, side)), f"{name}.tif")
    cube = np.moveaxis(movie(120, round(200 * times**0.5)), 0, 2)
    write_images(image_set(cube[None]), "cube.tif")
    with Image.open(SAMPLES / "coffee.png") as coffee:
        size = (round(side * 2 * times**0.5) for side in coffee.size)
        photo = np.asarray(coffee.resize(tuple(size), Image.Resampling.BICUBIC))
    grain = np.random.default_rng(0).integers(0, 13, photo.shape, np.uint8)
    Image.fromarray(photo.clip(0, 243) + grain).save("photo.png", compress_level=1)
    coins = read_images(SAMPLES / "coins.png").pixels[0]
    Image.fromarray(np.tile(coins, (times, 1))).save("coins.png")
    angles, noise = np.random.default_rng(0).normal(size=(2, 20_000 * times)) * [[9], [0.02]]
    points = np.column_stack([5 * np.cos(angles), 3 * np.sin(angles) + noise])
    np.savetxt("points.csv", points, "%.5f", ",")


def command(words):
    """Run a command, and return the k that it reports."""
    with contextlib.redirect_stdout(printed := io.StringIO()):
        if main(words):
            sys.exit(f"Failed: {words}")
    found = re.search(r"k = (\d+)", printed.getvalue())
    return found and found[1]


def window_jobs():
    """Return the work behind the window's exports and dialogs. Denoise is the command's."""
    cube, photo = read_images("cube.tif"), read_images("photo.png")
    results = Results(cube, analyse(cube, k=20), 20)
    selection = Lasso((0, 1), ((-300, -300), (900, 0), (0, 600)))
    exports = {
        "result.tif": lambda path: write_rebuilt(path, cube, results.analysis, 20),
        "maps.tif": results.write_eigenimages,
        "loadings.csv": results.write_loadings,
        "scores.csv": results.write_scores,
        "shares.csv": results.write_spectrum,
        "false-colour.png": results.write_false_colour,
        "mask.png": partial(results.write_mask, selection=selection),
        "average.csv": partial(results.write_traces, selection=selection),
    }
    return {
        **{f"Export a cube's {name}": partial(job, Path(name)) for name, job in exports.items()},
        "Save Compressed: one encode": partial(compress, photo, psnr=35),
        "Save Compressed: the whole plot": lambda: list(measure_curves(photo, 35)),
    }


def timed(job):
    """Return the job's best time and its result."""
    results = []
    return best_time(lambda: results.append(job()), most=3), results[0]


def yardstick(words, k):
    """Return what the command should not be much slower than, and that time."""
    if words[-2] in SEARCHES and not words[3].endswith(".pcaz"):
        return f"-k {k}", timed(partial(command, [*words[:-2], "-k", k]))[0]
    if words[0] == "eigenimages" and words[4:] in ([], ["--denoise"]):
        samples = analyse(read_images(words[1]), k=1).samples
        return "decompose", best_time(lambda: decompose(samples, int(k)), most=3)
    return None


def run(words):
    if words != ["mapped"]:
        compare_sizes(words)
    if "mapped" in words:
        mapped_stack()


def compare_sizes(words):
    def jobs(times):
        write_inputs(times)
        if words:  # Otherwise an earlier command makes this input.
            compress(read_images("photo.png"), psnr=35).save("photo.pcaz")
        every = {f"`{line}`": partial(command, line.split()) for line in COMMANDS} | window_jobs()
        return {title: job for title, job in every.items() if wanted(title, words)}

    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        usual = {title: timed(job)[0] for title, job in jobs(1).items()}
        header("work", "usual size", "ten times", "growth", "the larger, against")
        for title, job in jobs(10).items():
            small, (large, k) = usual[title], timed(job)
            against = yardstick(title.strip("`").split(), k)
            ratio = f"{large / against[1]:.2f}× {against[0]}" if against else ""
            row(title, seconds(small), seconds(large), f"{large / small:.1f}×", ratio)


def mapped_stack():
    """Linux only: a 2.5 GB stack, with the process's data capped at 1.5 GB."""
    with tempfile.TemporaryDirectory() as folder:
        stack, frames = Path(folder, "stack.tif"), movie(400, 512)
        like = image_set(np.broadcast_to(frames[:1], (4800, 512, 512)))
        write_blocks(like, (np.roll(frames, shift, axis=2) for shift in range(12)), stack)
        capped = ["prlimit", "--data=1500000000", sys.executable, "-m", "pcadesk", "eigenimages"]
        header(f"{stack.stat().st_size / 1e9:.1f} GB, capped at 1.5 GB", "time")
        for options in ("", "--crop 8 8 500 500 --exclude 7,99 --rebuilt rebuilt.tif"):
            start = time.perf_counter()
            words = [*capped, stack, "-o", "out", *options.split()]
            subprocess.run(words, cwd=folder, check=True, stdout=subprocess.DEVNULL)
            row(f"`eigenimages {options}`", seconds(time.perf_counter() - start))
