"""Small inputs for the tests of analyses."""

import numpy as np

from pcadesk.document.image_set import ImageSet
from pcadesk.document.images import Recipe, analyse


def image_set(pixels, **fields):
    return ImageSet(pixels, tuple(f"image {i + 1}" for i in range(len(pixels))), **fields)


def analyse_pixels(pixels, layout=None, k=None, center=True):
    return analyse(image_set(pixels), Recipe(layout, center), k)


def low_rank_stack(n=40, height=12, width=15):
    """Return three patterns of falling strength on a level of 1000, with noise of 2."""
    random = np.random.default_rng(0)
    scores = random.normal(size=(n, 3)) * [90, 60, 30]
    signal = scores @ random.normal(size=(3, height * width))
    return random.normal(1000 + signal, 2).reshape(n, height, width)


def samples_of(stack, layout):
    """Return a grey stack as the float64 matrix that scikit-learn takes."""
    matrix = stack.reshape(len(stack), -1).astype(float)
    return matrix.T if layout == "pixels" else matrix
