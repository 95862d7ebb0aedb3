"""Check that the bundle in dist/ does what the source does: nothing that it needs was left out.

Its one argument can name an installed program instead. On Linux with a display, such as
under `xvfb-run`, this also opens its window.
"""

import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import h5py
import mrcfile
import numpy as np
import tifffile
from PIL import Image
from PyInstaller.archive.readers import pkg_archive_contents

from pcadesk.cli import COMMANDS
from pcadesk.files.resources import RESOURCES, SAMPLES

ROOT = RESOURCES.parent
_PROGRAMS = {"darwin": "PCA Desk.app/Contents/MacOS/pcadesk", "win32": "pcadesk/pcadesk.exe"}
PROGRAM = Path(*sys.argv[1:2] or [ROOT, "dist", _PROGRAMS.get(sys.platform, "pcadesk/pcadesk")])
SOURCE = [sys.executable, "-m", "pcadesk"]


def check_modules():
    sources = (path.relative_to(ROOT).with_suffix("") for path in ROOT.glob("pcadesk/**/*.py"))
    ours = {".".join(path.parts).removesuffix(".__init__") for path in sources}
    missing = ours - set(pkg_archive_contents(PROGRAM)) - {"pcadesk.__main__"}
    warnings = (ROOT / "build/bundle/pcadesk/warn-pcadesk.txt").read_text("utf-8")
    excluded = re.findall(r"^excluded module named (\S+) - .*\bpcadesk\.", warnings, re.MULTILINE)
    if missing := missing | set(excluded) - {"pillow_heif"}:
        sys.exit(f"The bundle lacks {', '.join(sorted(missing))}.")
    print(f"The bundle holds all {len(ours)} of our modules.")


def write_every_format(folder):
    """Write one small picture in each format that has a library or a reader of its own."""
    with Image.open(SAMPLES / "coffee.png") as sample:
        photo = sample.resize((48, 32))
    for suffix in ("avif", "bmp", "gif", "jpg", "png", "ppm", "webp"):
        photo.save(folder / f"photo.{suffix}")
    for suffix in ("png", "webp"):
        photo.save(folder / f"film.{suffix}", save_all=True, append_images=[photo.rotate(9)] * 4)
    photo.convert("CMYK").save(folder / "inks.jpg")
    photo.convert("1").save(folder / "bits.pbm")
    photo.convert("1").save(folder / "fax.tif", compression="group4")
    pixels = np.asarray(photo)
    np.save(folder / "array.npy", pixels)
    with h5py.File(folder / "array.h5", "w") as file:
        file.create_dataset("picture", data=pixels[..., 0], compression="gzip")
    mrcfile.write(folder / "array.mrc", pixels[..., 0].astype(np.int16))
    for codec in ("jpeg", "jpeg2000", "jpegxl", "lerc", "lzma", "packbits", "webp", "zlib", "zstd"):
        tifffile.imwrite(folder / f"{codec}.tif", pixels, compression=codec)
    for name, deep in {"16-bit": pixels * np.uint16(257), "float": pixels / np.float32(9)}.items():
        options = {"photometric": "rgb", "compression": "lzw", "predictor": True}
        tifffile.imwrite(folder / f"{name}.tif", deep, **options)
    (folder / "points.csv").write_text("x (µm);y (µm)\n1,5;0\n0;1\n-1,5;0\n0;-1\n1;0,7\n", "cp1252")


def jobs(inputs):
    yield from ([command, "--help"] for command in COMMANDS)
    for path in sorted(inputs.iterdir()):
        if path.suffix == ".csv":
            yield ["ellipse", path, "--json"]
        else:
            yield ["compress", path, "-k", "1", "-o", f"{path.name}.tif", "--json"]
    for suffix in ("png", "jpg", "pcaz"):
        yield ["compress", SAMPLES / "chelsea.png", "-k", "20", "-o", f"out.{suffix}", "--json"]
    yield ["decompress", "out.pcaz", "-o", "back.png"]
    yield ["eigenimages", SAMPLES / "noisy-stack.tif", "--denoise", "-o", "eigen", "--json"]
    yield ["eigenimages", SAMPLES / "painting.hdr", "-k", "3", "-o", "maps", "--json"]
    yield ["denoise", SAMPLES / "painting.hdr", "-o", "clean.tif", "--json"]
    coins = [SAMPLES / "coins.png", "--at", "45", "55", "--all"]
    yield ["measure", *coins, "-o", "coins.csv", "--rois", "coins.zip", "--json"]


def outcomes(program, inputs, folder):
    """Run every job in a new folder, and return what each printed and the size of each file."""
    folder.mkdir()
    found = {}
    for job in jobs(inputs):
        title = f"pcadesk {' '.join(map(str, job))}"
        found[title] = subprocess.check_output([*program, *job], cwd=folder)
    files = (path for path in folder.rglob("*") if path.is_file())
    return found | {str(path.relative_to(folder)): path.stat().st_size for path in files}


def compare_commands(folder):
    inputs = folder / "inputs"
    inputs.mkdir()
    write_every_format(inputs)
    with ThreadPoolExecutor() as pool:
        bundled = pool.submit(outcomes, [PROGRAM], inputs, folder / "bundled")
        source = pool.submit(outcomes, SOURCE, inputs, folder / "source")
    if differences := dict(bundled.result().items() ^ source.result().items()):
        sys.exit("\n".join(["The bundle and the source differ on:", *sorted(differences)]))
    print("The bundle's commands agree with the source's.")


def open_window(folder):
    """Open a set, visit the panels that load late, quit as a user would, and expect no error."""
    settings = {"PCADESK_HOME": str(folder), "QT_QPA_PLATFORM": "xcb", "LC_ALL": "C.UTF-8"}
    command = [PROGRAM, SAMPLES / "faces.tif"]
    with subprocess.Popen(command, env=os.environ | settings, stderr=subprocess.PIPE) as window:
        try:
            _focus("PCA Desk$")
            _press("ctrl+r", "ctrl+m", "ctrl+2", "F1")
            _focus("PCA Desk Help")
            _press("Escape")
            _focus("PCA Desk$")
            _press("ctrl+q")
            _, errors = window.communicate(timeout=60)
        finally:
            window.kill()
    report = errors.decode() + "".join(log.read_text() for log in folder.rglob("*.log"))
    if window.returncode or "Traceback" in report:
        sys.exit(f"The window ended with status {window.returncode}.\n{report}")
    print("The bundle's window opened and closed.")


def _focus(title):
    find = ["search", "--sync", "--onlyvisible", "--name", title]
    subprocess.run(["xdotool", *find, "windowfocus", "--sync"], check=True, timeout=60)


def _press(*keys):
    for key in keys:
        subprocess.run(["xdotool", "sleep", "1", "key", key], check=True)


if __name__ == "__main__":
    check_modules()
    with tempfile.TemporaryDirectory() as scratch:
        compare_commands(Path(scratch))
        if sys.platform == "linux" and "DISPLAY" in os.environ:
            open_window(Path(scratch))
