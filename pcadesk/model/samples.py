"""The sample images, each with the choices that show it best."""

from pcadesk.document.images import ImagesState, Recipe
from pcadesk.document.source import Source
from pcadesk.files.resources import SAMPLES as FOLDER

FACES = FOLDER / "faces.tif"
NEW_FACE = FOLDER / "new-face.png"


def _source(name: str) -> Source:
    return Source((FOLDER / name,))


FIRST_SAMPLE = ImagesState(_source("coffee.png"))
SAMPLES = {
    "C&offee (colour photo)": FIRST_SAMPLE,
    "C&at (colour photo, in tiles)": ImagesState(_source("chelsea.png"), Recipe(layout="tiles")),
    "Ca&meraman (grey photo)": ImagesState(_source("camera.png")),
    "&Faces (a set of drawn faces)": ImagesState(Source((FACES,))),
    "&Digits (a handwritten set)": ImagesState(_source("digits.tif")),
    "Noisy &Stack (16-bit time series)": ImagesState(_source("noisy-stack.tif")),
    "&Painting (a spectrum in each pixel)": ImagesState(_source("painting.hdr"), k=5),
    "&Worked Example (four 2 × 2 images)": ImagesState(
        _source("worked-example.tif"), Recipe(center=False), k=2
    ),
}
