"""A simulated hyperspectral photograph of a small painting, with a signature under its paint."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from skimage.filters import gaussian

HEIGHT, WIDTH = 96, 144
WAVELENGTHS = np.arange(400, 1000, 15)
PHOTONS = 6000
"""What a white pixel counts in one band."""
INK_DEPTH = 0.03


def _peak(centre, width):
    return np.exp(-0.5 * ((WAVELENGTHS - centre) / width) ** 2)


def _edge(centre, width):
    return 1 / (1 + np.exp((centre - WAVELENGTHS) / width))


REFLECTANCES = {
    "blue": 0.1 + 0.5 * _peak(460, 45) + 0.45 * _edge(740, 25),
    "green": 0.08 + 0.35 * _peak(535, 40) + 0.3 * _edge(900, 50),
    "yellow": 0.08 + 0.7 * _edge(510, 14),
    "red": 0.06 + 0.6 * _edge(605, 10),
}


def photograph(random):
    """Return the wavelengths in nm, and the counts (h, w, bands)."""
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    hill = y > 58 - 9 * np.sin(x / 24) - x / 25
    sun = np.hypot(x - 112, y - 22) < 12
    wall = (abs(x - 38) < 11) & (abs(y - 44) < 8)
    roof = (y < 37) & (y - 24 > abs(x - 38) * 0.85)
    labels = np.select([roof, wall | sun, hill], [3, 2, 1], 0)
    amounts = gaussian(np.eye(4)[labels], 0.9, channel_axis=2)
    strokes = gaussian(random.normal(size=(HEIGHT, WIDTH, 4)), (1, 5), channel_axis=2)
    amounts = np.abs(amounts * (1 + 0.9 * strokes) + 0.15 * strokes)
    reflectance = amounts @ np.array([*REFLECTANCES.values()])

    signature = Image.new("L", (WIDTH, HEIGHT))
    font = ImageFont.truetype("DejaVuSans-Bold.ttf", 27)
    ImageDraw.Draw(signature).text((WIDTH // 2, 74), "Pearson", 255, font, anchor="mm")
    reflectance -= INK_DEPTH * np.asarray(signature)[..., None] / 255 * _peak(800, 40)
    return WAVELENGTHS, random.poisson(PHOTONS * reflectance.clip(0)).astype(np.uint16)
