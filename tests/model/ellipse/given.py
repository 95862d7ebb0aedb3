"""Points and photos with known answers."""

import csv

import numpy as np

from pcadesk.document.image_set import ImageSet
from tests.waiting import wait_until


def ring(count=12, a=5.0, b=3.0, degrees=0.0, centre=(0.0, 0.0), noise=0.0):
    t = np.linspace(0, 2 * np.pi, count, endpoint=False)
    z = (a * np.cos(t) + 1j * b * np.sin(t)) * np.exp(1j * np.radians(degrees))
    jitter = np.random.default_rng(1).normal(0, noise, (count, 2))
    return np.column_stack([z.real, z.imag]) + centre + jitter


def discs(*circles, size=(90, 160), seed=0):
    """Return a noisy 8-bit picture of bright discs, each (x, y, radius)."""
    y, x = np.indices(size) + 0.5
    cover = sum(np.clip(r - np.hypot(x - cx, y - cy) + 0.5, 0, 1) for cx, cy, r in circles)
    noise = np.random.default_rng(seed).normal(0, 4, size)
    return (60 + 120 * cover + noise).round().astype(np.uint8)


def rest(model):
    wait_until(lambda: not model.worker.busy)


def comparison_of(model):
    rest(model)
    return model.fitted.comparison


def fit_of(model):
    return comparison_of(model).results[0].fit


def open_photo(model, pixel_size=None, *, name="photo.png", pixels=None, **more):
    pixels = np.zeros((300, 400), np.uint8) if pixels is None else pixels
    model.photos.add_image(ImageSet(pixels[None], (name,), pixel_size=pixel_size, **more))
    rest(model)


def copied(model, copy):
    texts = []
    model.tables.copied.connect(texts.append)
    copy()
    rest(model)
    return texts[0]


def results(model):
    lines = copied(model, model.tables.copy_results).splitlines()
    return list(csv.DictReader(lines, delimiter="\t"))
