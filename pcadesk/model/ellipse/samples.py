"""Points to try the fits on."""

from dataclasses import replace

from pcadesk.document.ellipses import Generator, PointSet
from pcadesk.files.points import read_points
from pcadesk.files.resources import SAMPLES
from pcadesk.model.ellipse.answers import generated

CELLS = SAMPLES / "cells.tif"


def noisy_outline() -> PointSet:
    points = read_points(SAMPLES / "outline.csv")
    return replace(PointSet("Noisy outline").with_points(points), sample=True)


def tilted_cloud() -> PointSet:
    """Return a cloud that shows what a first component is."""
    generator = Generator(a=8, b=3, degrees=30, count=80, noise=0, pattern="gaussian")
    cloud = PointSet("Tilted cloud", method="pca", compared=(), spread="cloud", projected=True)
    return replace(cloud.with_points(generated(generator)), sample=True)


def generator_start() -> PointSet:
    """Return what the generator makes before anything is changed."""
    generator = Generator()
    ellipse = PointSet("Generated", generator=generator).with_points(generated(generator))
    return replace(ellipse, sample=True)
