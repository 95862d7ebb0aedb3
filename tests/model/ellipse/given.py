"""Points and photos with known answers."""

import numpy as np

from pcadesk.document.image_set import ImageSet
from tests.waiting import wait_until


def ring(count=12, a=5.0, b=3.0, degrees=0.0, centre=(0.0, 0.0), noise=0.0):
    t = np.linspace(0, 2 * np.pi, count, endpoint=False)
    z = (a * np.cos(t) + 1j * b * np.sin(t)) * np.exp(1j * np.radians(degrees))
    jitter = np.random.default_rng(1).normal(0, noise, (count, 2))
    return np.column_stack([z.real, z.imag]) + centre + jitter


def rest(model):
    wait_until(lambda: not model.worker.busy)


def fit_of(model):
    rest(model)
    return model.answer.outcomes[0].fit


def add_points(model, points):
    for point in points:
        model.add_point(point)


def open_photo(stage, pixel_size=None, *, name="photo.png", agreed=True):
    pixels = np.random.default_rng(0).integers(0, 256, (1, 300, 400), np.uint8)
    images = ImageSet(pixels, (name,), pixel_size=pixel_size)
    stage.photos.open(lambda _: images, lambda: agreed)
    rest(stage.model)
