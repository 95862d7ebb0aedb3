"""Remake resources/samples and the icon's PNG: `python -m tools.make_samples`.

It needs the development packages and the DejaVu Sans font.
"""

import shutil
from collections import Counter
from dataclasses import fields
from importlib.resources import files

import numpy as np
import tifffile
from PIL import Image
from PySide6.QtGui import QImage
from sklearn.datasets import load_digits
from spectral.io import envi

from pcadesk.files.resources import RESOURCES
from tools import faces, micrographs, painting

SAMPLES = RESOURCES / "samples"
PEOPLE, PICTURES_EACH = 10, 30


def copy_photos():
    for name in ("coffee.png", "chelsea.png", "camera.png", "coins.png"):
        shutil.copyfile(files("skimage.data") / name, SAMPLES / name)


def write_digits():
    digits = load_digits()
    seen = Counter()
    labels = []
    for digit in digits.target:
        seen[digit] += 1
        labels.append(f"{digit}/{seen[digit]}")
    pixels = np.round(digits.images * 255 / 16).astype(np.uint8)
    _write_imagej("digits.tif", pixels, axes="ZYX", Labels=labels, compress=False)


def write_faces(random):
    # Each trait takes evenly spaced values in its own order, so that no two people are alike.
    spread = np.linspace(-1, 1, PEOPLE)
    traits = np.transpose([random.permutation(spread) for _ in fields(faces.Person)])
    pictures = {
        f"person {person + 1}/{picture + 1}": faces.draw(
            faces.Person(*traits[person]), faces.Pose(*random.uniform(-1, 1, 4))
        )
        for person in range(PEOPLE)
        for picture in range(PICTURES_EACH)
    }
    _write_imagej("faces.tif", np.array([*pictures.values()]), axes="ZYX", Labels=[*pictures])
    stranger = faces.Person(*random.uniform(-1, 1, len(fields(faces.Person))))
    pose = faces.Pose(light_x=-0.4, light_y=0, smile=0.8, brows=0.3)
    Image.fromarray(faces.draw(stranger, pose)).save(SAMPLES / "new-face.png", optimize=True)


def write_micrographs(random):
    stack = micrographs.blinking_stack(random)
    size = micrographs.STACK_MICRONS_PER_PIXEL
    _write_imagej("noisy-stack.tif", stack, size, axes="TYX", finterval=0.1)
    cells = micrographs.stained_cells(random)
    _write_imagej("cells.tif", cells, micrographs.CELLS_MICRONS_PER_PIXEL, axes="YX")


def write_painting(random):
    wavelengths, cube = painting.photograph(random)
    metadata = {"wavelength": wavelengths.tolist(), "wavelength units": "nm"}
    envi.save_image(SAMPLES / "painting.hdr", cube, metadata=metadata, force=True)


def write_worked_example():
    rows = np.array([[1, 1, 0, 2], [0, 2, 1, 3], [1, 0, 0, 2], [2, 1, 0, 0]], np.uint8)
    _write_imagej("worked-example.tif", rows.reshape(4, 2, 2), axes="ZYX", compress=False)


def write_outline(random):
    t = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    outline = (5 * np.cos(t) + 3j * np.sin(t)) * np.exp(1j * np.radians(30)) + (2 + 1j)
    points = random.normal(np.column_stack([outline.real, outline.imag]), 0.1)
    np.savetxt(SAMPLES / "outline.csv", points, "%.3f", ",", header="x,y", comments="")


def write_icon():
    icon = RESOURCES / "icons" / "pcadesk.svg"
    QImage(icon).save(str(icon.with_suffix(".png")))


def _write_imagej(name, pixels, microns_per_pixel=None, compress=True, **metadata):
    options = {"compression": "zlib", "predictor": True} if compress else {}
    if microns_per_pixel:
        options["resolution"] = (1 / microns_per_pixel,) * 2
        metadata["unit"] = "micron"
    tifffile.imwrite(
        SAMPLES / name, pixels, imagej=True, photometric="minisblack", metadata=metadata, **options
    )


if __name__ == "__main__":
    copy_photos()
    write_digits()
    write_faces(np.random.default_rng(1))
    write_micrographs(np.random.default_rng(2))
    write_painting(np.random.default_rng(4))
    write_worked_example()
    write_outline(np.random.default_rng(3))
    write_icon()
