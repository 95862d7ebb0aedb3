"""Workspaces that use every field. The files beside this one were saved from them."""

import math
from dataclasses import replace

import numpy as np

from pcadesk.core.display import Contrast
from pcadesk.document.ellipses import EllipsesState, Generator, Photo, PointSet, Scale
from pcadesk.document.image_set import PixelSize
from pcadesk.document.images import Crop, Exclusion, ImagesState, Recipe
from pcadesk.document.source import Source
from pcadesk.document.workspace import Workspace
from pcadesk.files.resources import SAMPLES

PICTURE = b"P5 4 2 255\n" + bytes(range(0, 240, 30))
POINTS = np.array([[0.1, 1e-9], [1 / 3, -2], [4, 5e9]])

ON_PHOTO = PointSet('<b>µ</b> "1"', frame=0, method="robust", compared=()).with_points(POINTS)
GENERATED = PointSet(
    *("=1+1", POINTS[:2].astype("<f8").tobytes(), 2, "pca", ("circle", "direct"), "cloud", 0.9),
    projected=True,
    generator=Generator(4, 2, 10, 2, 0.5, 0.2, "gaussian", 7),
    sample=True,
    unit="µm",
)
FORMER_PHOTO = Photo("earlier.tif", 2, calibration=PixelSize(1, 1, "µm"))
PHOTO = Photo(
    *("cells.pgm", 0),
    encoded=PICTURE,
    calibration=PixelSize(0.5, 0.25, "µm"),
    scale=Scale(2 / math.hypot(3, 0.75), "mm"),  # Version 1 has 2 mm from (0, 0) to (3, 1.5).
    pasted=True,
)
MEASURING = EllipsesState((ON_PHOTO, GENERATED), (FORMER_PHOTO, PHOTO))
RECIPE = Recipe("tiles16", False, Crop(1, 0, 3, 2), (Exclusion(0, "0/1"), Exclusion(7, "7/1")))
EXAMPLES = {
    "pasted": Workspace(ImagesState(Source(pasted=PICTURE), RECIPE, 1), MEASURING),
    "sample": Workspace(
        ImagesState(Source((SAMPLES / "digits.tif",), None, None, "crop", True), RECIPE),
        EllipsesState((PointSet(),)),
    ),
}
"""Those of version 1."""

FRAME = Photo("digits 4", 7, Source((SAMPLES / "digits.tif",)), 3, contrast=Contrast((1,), (9,)))
FOUND = replace(ON_PHOTO, name="Cell 1 on photo 3", frame=7, marks=("cut",), track="Cell 1")
TABLE = PointSet("outline", frame=8, imported=True, source=Source((SAMPLES / "outline.csv",)))
MANY_PHOTOS = Workspace(
    ellipses=MEASURING.with_photos([replace(FRAME, checksum=5)]).with_ellipses([FOUND, TABLE])
)
"""New in version 2."""
