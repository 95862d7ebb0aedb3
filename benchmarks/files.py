"""Reading and writing images, against Pillow, OpenCV and each format's own library."""

import os
import shutil
import tempfile
from functools import partial
from pathlib import Path

import cv2
import h5py
import numpy as np
import tifffile
from PIL import Image, ImageOps
from spectral.io import envi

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
from pcadesk import ImageSet, read_images, write_images

PHOTO = DATA / "photos" / "sunset-12mp.jpg"
FULL_COLOUR = (cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444)


def read_with_pillow(path):
    with Image.open(path) as image:
        ImageOps.exif_transpose(image, in_place=True)
        return np.asarray(image)


READERS = {
    "Pillow": read_with_pillow,
    "OpenCV": lambda path: cv2.imread(str(path), cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH),
}


def readers(path):
    return READERS | ({"tifffile": tifffile.imread} if path.suffix == ".tif" else {})


def run(words):
    header("Job", "PCA Desk", "Peers' time ÷ ours", "Peak memory ÷ pixels", "Longest stall")
    for title, case in CASES.items():
        if wanted(title, words):
            with tempfile.TemporaryDirectory() as folder:
                try:
                    compare(title, *case(Path(folder)))
                except FileNotFoundError:
                    row(title, "needs ../shared/data", "", "", "")


def compare(title, job, peers, pixel_bytes):
    ours = best_time(job, 0.5)
    ratios = [f"{name} {best_time(peer, 0.5) / ours:.1f}×" for name, peer in peers.items()]
    memory = f"{peak_memory(job) / pixel_bytes:.2f}"
    row(title, seconds(ours), ", ".join(ratios), memory, seconds(longest_stall(job)))


def reading(path, peers):
    return lambda: read_images(path), peers, read_images(path).pixels.nbytes


def one_file(path):
    path.stat()
    return reading(path, {name: partial(read, path) for name, read in readers(path).items()})


def many_files(folder):
    folder.stat()

    def read_all(read):
        return np.stack([read(path) for path in sorted(folder.rglob("*.*"))])

    peers = readers(next(folder.rglob("*.*")))
    return reading(folder, {name: partial(read_all, read) for name, read in peers.items()})


def photo_pixels(megapixels):
    photo = np.asarray(Image.open(PHOTO))
    scale = (3e6 * megapixels / photo.size) ** 0.5
    return cv2.resize(photo, None, fx=scale, fy=scale)


def noisy_frames(count, side):
    frames = np.random.default_rng(0).poisson(400, (10, side, side)).astype(np.uint16)
    return frames[np.arange(count) % 10]


def photo_file(path, megapixels, *settings):
    cv2.imwrite(str(path), photo_pixels(megapixels), settings)
    return one_file(path)


def turned_photo(folder):
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray(photo_pixels(50)).save(folder / "phone.jpg", quality=92, exif=exif)
    return one_file(folder / "phone.jpg")


def small_files(folder, suffix, count=20_000, **options):
    frames = (noisy_frames(10, 64) // 4).astype(np.uint8)
    for index, frame in enumerate(frames):
        Image.fromarray(frame).save(folder / f"{index}{suffix}", **options)
    for index in range(10, count):
        shutil.copyfile(folder / f"{index % 10}{suffix}", folder / f"{index}{suffix}")
    return many_files(folder)


def photo_folder(folder):
    photo = Image.open(PHOTO)
    for index in range(40):
        photo.crop((50 * index, 0, 50 * index + 1600, 1200)).save(folder / f"{index}.jpg")
    return many_files(folder)


def stack(folder, count, **options):
    path = folder / "stack.tif"
    tifffile.imwrite(path, noisy_frames(count, 512), **options)
    peers = {
        "tifffile": lambda: tifffile.imread(path),
        "OpenCV": lambda: np.stack(cv2.imreadmulti(str(path), flags=cv2.IMREAD_UNCHANGED)[1]),
    }
    return reading(path, peers)


def envi_cube(folder):
    path = str(folder / "cube.hdr")
    envi.save_image(path, np.moveaxis(noisy_frames(200, 512), 0, -1), interleave="bil")
    return reading(path, {"Spectral Python": lambda: envi.open(path).load(dtype=np.uint16)})


def hdf5_stack(folder):
    path = folder / "stack.h5"
    with h5py.File(path, "w") as root:
        root.create_dataset("frames", data=noisy_frames(100, 512), compression="gzip")
    return reading(path, {"h5py": lambda: h5py.File(path)["frames"][()]})


def writing_photo(path, megapixels, *settings):
    pixels = photo_pixels(megapixels)
    images = ImageSet(pixels[np.newaxis], ("photo",))
    options = {"quality": 95, "subsampling": 0} if path.suffix == ".jpg" else {"compress_level": 1}
    peers = {
        "Pillow": lambda: Image.fromarray(pixels).save(path, **options),
        "OpenCV": lambda: cv2.imwrite(str(path), pixels, settings),
    }
    return lambda: write_images(images, path), synced(peers, path), pixels.nbytes


def writing_stack(folder):
    pixels, path = noisy_frames(1000, 512), folder / "stack.tif"
    images = ImageSet(pixels, tuple(map(str, range(len(pixels)))))
    peers = {"tifffile": lambda: tifffile.imwrite(path, pixels)}
    return lambda: write_images(images, path), synced(peers, path), pixels.nbytes


def synced(writers, path):
    """Make the peers wait for the disk, as our writing does."""

    def write_and_wait(write):
        write()
        with path.open("r+b") as file:
            os.fsync(file.fileno())

    return {name: partial(write_and_wait, write) for name, write in writers.items()}


CASES = {
    "Read a 12 MP JPEG": lambda folder: one_file(PHOTO),
    "Read a turned 50 MP JPEG": turned_photo,
    "Read a 50 MP PNG": lambda folder: photo_file(folder / "photo.png", 50),
    "Read a 50 MP LZW TIFF": lambda folder: photo_file(folder / "photo.tif", 50),
    "Read a 12 MP WebP": lambda folder: photo_file(
        folder / "photo.webp", 12, cv2.IMWRITE_WEBP_QUALITY, 80
    ),
    "Read 400 faces": lambda folder: many_files(DATA / "faces"),
    "Read 20,000 small PNG files": lambda folder: small_files(folder, ".png"),
    "Read 20,000 small JPEG files": lambda folder: small_files(folder, ".jpg"),
    "Read 20,000 small TIFF files": lambda folder: small_files(folder, ".tif"),
    "Read 2,000 small LZW files": lambda folder: small_files(
        folder, ".tif", 2000, compression="tiff_lzw"
    ),
    "Read a folder of 40 photos": photo_folder,
    "Read a 1 GB stack": lambda folder: stack(folder, 2000, imagej=True, metadata={"axes": "TYX"}),
    "Read a 100 MB deflated stack": lambda folder: stack(folder, 200, compression="zlib"),
    "Read a 100 MB ENVI cube": envi_cube,
    "Read a 50 MB deflated HDF5 stack": hdf5_stack,
    "Write a 50 MP PNG": lambda folder: writing_photo(folder / "photo.png", 50),
    "Write a 50 MP JPEG": lambda folder: writing_photo(folder / "photo.jpg", 50, *FULL_COLOUR),
    "Write a 50 MP TIFF": lambda folder: writing_photo(
        folder / "photo.tif", 50, cv2.IMWRITE_TIFF_COMPRESSION, 1
    ),
    "Write a 500 MB stack": writing_stack,
}
