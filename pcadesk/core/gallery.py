"""The gallery's entries: the mean is entry 0, and the components follow from 1."""

from pcadesk.core.analysis import Analysis
from pcadesk.core.arrays import Array
from pcadesk.core.display import ColourScale, Contrast
from pcadesk.core.rasters import Raster, sketch
from pcadesk.core.wording import percent


def caption(analysis: Analysis, entry: int) -> str:
    if entry == 0:
        return "mean" if analysis.pca.centred else "no mean"
    share = percent(analysis.pca.explained_variance_ratio[entry - 1])
    return f"{entry} · {'off' if entry - 1 in analysis.switched_off else share}"


def raster(analysis: Analysis, entry: int) -> Raster:
    return analysis.eigenimage(entry - 1) if entry else analysis.mean_image()


def colouring(
    analysis: Analysis, entry: int, values: Array, contrast: Contrast, dark: bool = False
) -> Contrast | ColourScale:
    """Return how to draw an entry, given some of its values. The mean looks like the images."""
    return contrast if entry == 0 and not analysis.per_pixel else ColourScale.of(values, dark)


def thumbnail(
    analysis: Analysis, entry: int, contrast: Contrast, longest: int, dark: bool = False
) -> Array:
    """Return an entry as bytes (h, w, 1 or 3), at most `longest` pixels a side."""
    values = sketch(raster(analysis, entry), longest)
    return colouring(analysis, entry, values, contrast, dark).colours(values)
