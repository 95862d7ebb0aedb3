"""The gallery's entries: the mean at position 0, then the eigenimages from 1."""

from pcadesk.core.analysis import Analysis
from pcadesk.core.arrays import Array
from pcadesk.core.display import ColourScale, Contrast
from pcadesk.core.rasters import sketch
from pcadesk.core.wording import percent


def caption(analysis: Analysis, position: int) -> str:
    if position == 0:
        return "mean" if analysis.pca.centred else "no mean"
    return f"{position} · {percent(analysis.pca.explained_variance_ratio[position - 1])}"


def thumbnail(analysis: Analysis, position: int, contrast: Contrast, longest: int) -> Array:
    """Return an entry as bytes (h, w, 1 or 3), at most `longest` pixels a side."""
    if position == 0:
        return contrast.colours(sketch(analysis.mean_image(), longest))
    values = sketch(analysis.eigenimage(position - 1), longest)
    return ColourScale.of(values).colours(values)
