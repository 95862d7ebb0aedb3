"""What the image panel shows, as a frozen value, and the frames that are rendered from it."""

from dataclasses import dataclass, field

import numpy as np
from PySide6.QtGui import QImage

from pcadesk.core.arrays import Array
from pcadesk.core.display import ColourScale, Contrast
from pcadesk.core.layouts import with_channels
from pcadesk.core.quality import round_for
from pcadesk.core.rasters import Patch, Pixels, Raster
from pcadesk.document.image_set import ImageSet
from pcadesk.model.painting import opacity_of, to_qimage

WIPE, SIDE_BY_SIDE, DIFFERENCE = "Wipe", "SideBySide", "Difference"
_MOST_WRITTEN_PIXELS = 400


@dataclass(frozen=True, eq=False)
class Original:
    """One image of a set, ready to be shown."""

    images: ImageSet
    position: int
    pixels: Pixels
    alpha: Pixels | None

    @classmethod
    def of(cls, images: ImageSet, position: int) -> "Original":
        alpha = None if images.alpha is None else Pixels(images.alpha[position, ..., None])
        return cls(images, position, Pixels(with_channels(images.pixels)[position]), alpha)

    @property
    def name(self) -> str:
        return self.images.names[self.position]


@dataclass(frozen=True)
class Scene:
    original: Original | None
    """None where an entry of the gallery is shown by itself."""
    result: Raster | None
    """The rebuilt image or the gallery's entry. None until there is an analysis."""
    caption: str
    contrast: Contrast
    limit: float | None = None
    """If set, the result is signed, or with an original their difference is, and drawn to ±this."""
    comparison: str = WIPE
    original_caption: str = "Original"

    def compares_by(self, comparison: str) -> bool:
        return self.original is not None and self.comparison == comparison

    @property
    def size(self) -> tuple[int, int]:
        raster = self.original.pixels if self.original else self.result
        return raster.size if raster else (1, 1)

    def values_at(self, row: int, column: int) -> dict[str, Array]:
        """Return the channels of one pixel, under the name of each picture."""
        where = np.array([row]), np.array([column])
        if self.original is None:
            return {"value": self.result.at(*where)[0, 0]} if self.result else {}
        original = self.original.pixels.at(*where)[0, 0]
        if self.result is None:
            return {"original": original}
        rebuilt = round_for(self.result.at(*where)[0, 0].astype(np.float64), original.dtype)
        with np.errstate(invalid="ignore"):
            return {"original": original, "rebuilt": rebuilt, "difference": original - rebuilt}


@dataclass(frozen=True, eq=False)
class Layer:
    image: QImage
    channels: int
    values: Array | None = field(repr=False)
    """(h, w, c), where the pixels are so few that their values can be written on them."""


@dataclass(frozen=True, eq=False)
class Frame:
    scene: Scene
    patch: Patch
    original: Layer | None
    result: Layer | None


def render(scene: Scene, patch: Patch, previous: Frame | None) -> Frame:
    """Render a patch of a scene. The original is taken from the previous frame if it can be."""
    original = result = None
    if scene.original:
        key = _original_key(scene, patch)
        if previous and _original_key(previous.scene, previous.patch) == key:
            original = previous.original
        else:
            original = _layer(scene, patch, scene.original.pixels.values(patch))
    if scene.result:
        values = _result_values(scene, scene.result, patch)
        if scene.limit is None:
            result = _layer(scene, patch, values)
        else:
            image = to_qimage(ColourScale(-scene.limit, scene.limit).colours(values))
            result = Layer(image, values.shape[2], _if_few(values, patch))
    return Frame(scene, patch, original, result)


def _original_key(scene: Scene, patch: Patch) -> object:
    return scene.original, scene.contrast, patch


def _result_values(scene: Scene, result: Raster, patch: Patch) -> Array:
    values = result.values(patch)
    if scene.original is None:
        return values
    dtype = scene.original.images.pixels.dtype
    if dtype.kind == "f":
        values = np.where(np.isfinite(scene.original.pixels.values(patch)), values, np.nan)
    elif values.dtype == np.float64 and _if_few(values, patch) is None:
        round_for(values, dtype)  # At full size, show just what an export holds.
    if scene.limit is None:
        return values
    with np.errstate(invalid="ignore"):
        exact = np.result_type(values, np.float32)
        return np.subtract(scene.original.pixels.values(patch), values, dtype=exact)


def _layer(scene: Scene, patch: Patch, values: Array) -> Layer:
    opacity = profile = None
    if scene.original:
        images, alpha = scene.original.images, scene.original.alpha
        profile = images.profile
        if alpha and images.alpha is not None:
            opacity = opacity_of(alpha.values(patch), images.alpha.dtype)
    image = to_qimage(scene.contrast.colours(values), opacity, profile)
    return Layer(image, values.shape[2], _if_few(values, patch))


def _if_few(values: Array, patch: Patch) -> Array | None:
    few = patch.exact and values.shape[0] * values.shape[1] <= _MOST_WRITTEN_PIXELS
    return values if few else None
