"""Workspaces that use every field. The files beside this one were saved from them."""

import numpy as np

from pcadesk.document.ellipses import EllipsesState, Generator, Photo, PointSet, Ruler
from pcadesk.document.image_set import PixelSize
from pcadesk.document.images import Crop, Exclusion, ImagesState, Recipe
from pcadesk.document.source import Source
from pcadesk.document.workspace import Workspace
from pcadesk.files.resources import SAMPLES

PICTURE = b"P5 4 2 255\n" + bytes(range(0, 240, 30))
POINTS = np.array([[0.1, 1e-9], [1 / 3, -2], [4, 5e9]])

MEASURING = EllipsesState(
    (
        PointSet('<b>µ</b> "1"', sheet=0, method="robust", compared=()).with_points(POINTS),
        PointSet(
            "=1+1",
            POINTS[:2].astype("<f8").tobytes(),
            2,
            "pca",
            ("circle", "direct"),
            "cloud",
            0.9,
            projected=True,
            generator=Generator(4, 2, 10, 2, 0.5, 0.2, "gaussian", 7),
            sample=True,
            unit="µm",
            former_photo="earlier.tif",
        ),
    ),
    Photo("cells.pgm", PICTURE, PixelSize(0.5, 0.25, "µm"), Ruler((0, 0), (3, 1.5), 2, "mm"), True),
)
RECIPE = Recipe("tiles16", False, Crop(1, 0, 3, 2), (Exclusion(0, "0/1"), Exclusion(7, "7/1")))
EXAMPLES = {
    "pasted": Workspace(ImagesState(Source(pasted=PICTURE), RECIPE, 1), MEASURING),
    "sample": Workspace(
        ImagesState(Source((SAMPLES / "digits.tif",), None, None, "crop", True), RECIPE)
    ),
}
