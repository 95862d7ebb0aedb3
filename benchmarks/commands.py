"""Whole commands without start-up, at a usual size and at ten times that.

The cases "cube" and "mapped" are large, and run only when they are named.
"""

import contextlib
import io
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.measure import best_time, header, peak_memory, row, seconds, wanted
from pcadesk import ImageSet, decompose, read_images
from pcadesk.cli import main
from pcadesk.document.images import analyse
from pcadesk.files.images import write_blocks, write_images
from pcadesk.files.resources import SAMPLES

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
    "measure coins.png --at 45 55 --all -o table.csv",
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


def timed(words):
    """Return a command's time, and the k that it reports."""
    with contextlib.redirect_stdout(printed := io.StringIO()):
        least = best_time(lambda: main(words) and sys.exit(f"Failed: {words}"), most=3)
    found = re.search(r"k = (\d+)", printed.getvalue())
    return least, found and found[1]


def yardstick(words, k):
    """Return what the command should not be much slower than, and that time."""
    if words[-2] in SEARCHES and not words[3].endswith(".pcaz"):
        return f"-k {k}", timed([*words[:-2], "-k", k])[0]
    if words[0] == "eigenimages" and len(words) == 4:
        samples = analyse(read_images(words[1]), k=1).samples
        return "decompose", best_time(lambda: decompose(samples, int(k)), most=3)
    return None


def run(words):
    commands = [command for command in COMMANDS if wanted(command, words)]
    if words not in (["cube"], ["mapped"]):
        compare_sizes(commands)
    if "cube" in words:
        large_cube()
    if "mapped" in words:
        mapped_stack()


def compare_sizes(commands):
    if any(command.startswith("decompress") for command in commands):
        commands = [each for each in COMMANDS if each in commands or "-o photo.pcaz" in each]
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        write_inputs(1)
        usual = [timed(command.split())[0] for command in commands]
        write_inputs(10)
        header("command", "usual size", "ten times", "growth", "the larger, against")
        for command, small in zip(commands, usual, strict=True):
            large, k = timed(command.split())
            against = yardstick(command.split(), k)
            ratio = f"{large / against[1]:.1f}× {against[0]}" if against else ""
            row(f"`{command}`", seconds(small), seconds(large), f"{large / small:.1f}×", ratio)


def large_cube():
    from sklearn.decomposition import PCA

    cube = np.concatenate([movie(200, 250, seed).reshape(200, -1).T for seed in range(16)])
    floats = np.ascontiguousarray(cube, np.float32)
    header("1000 × 1000 × 200", "ours", "scikit-learn on float32", "speed", "memory")
    for k in (10, 50):
        for samples in (np.ascontiguousarray(cube), floats):
            images = image_set(samples.reshape(1, 1000, 1000, 200))

            def ours(images=images, k=k):
                return analyse(images, k=k)

            def peer(k=k):
                return PCA(k).fit_transform(floats)

            times = best_time(ours), best_time(peer)
            copy = 0 if samples is floats else floats.nbytes
            used = peak_memory(ours), peak_memory(peer) + copy
            cells = (f"{seconds(t)}, {m / 1e6:.0f} MB" for t, m in zip(times, used, strict=True))
            ratios = f"{times[1] / times[0]:.1f}×", f"{used[0] / used[1]:.2f}×"
            row(f"{samples.dtype}, k = {k}", *cells, *ratios)
    print(
        "\nThe memory is beyond the cube as it is stored, so for uint16 it counts the peer's copy."
    )


def mapped_stack():
    """Linux only: a 2.5 GB stack, with the process's data capped at 1.5 GB."""
    with tempfile.TemporaryDirectory() as folder:
        stack, frames = Path(folder, "stack.tif"), movie(400, 512)
        like = image_set(np.broadcast_to(frames[:1], (4800, 512, 512)))
        write_blocks(like, (np.roll(frames, shift, axis=2) for shift in range(12)), stack)
        command = ["prlimit", "--data=1500000000", sys.executable, "-m", "pcadesk", "eigenimages"]
        header(f"{stack.stat().st_size / 1e9:.1f} GB, capped at 1.5 GB", "time")
        for options in ("", "--crop 8 8 500 500 --exclude 7,99 --rebuilt rebuilt.tif"):
            start = time.perf_counter()
            words = [*command, stack, "-o", "out", *options.split()]
            subprocess.run(words, cwd=folder, check=True, stdout=subprocess.DEVNULL)
            row(f"`eigenimages {options}`", seconds(time.perf_counter() - start))


if __name__ == "__main__":
    run(sys.argv[1:])
