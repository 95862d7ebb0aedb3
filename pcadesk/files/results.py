"""The results of a decomposition as files, the same from the window and the command line."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from pcadesk.core.analysis import Analysis
from pcadesk.core.arrays import Array
from pcadesk.core.errors import InputError
from pcadesk.core.layouts import format_numbers
from pcadesk.core.lazy import spans_of
from pcadesk.core.preprocessing import keep_missing
from pcadesk.core.progress import Progress, silent
from pcadesk.core.quality import round_for
from pcadesk.core.rasters import Raster, whole
from pcadesk.document.image_set import ImageSet, derived, subset
from pcadesk.document.images import Variables
from pcadesk.files.images import write_blocks, write_images
from pcadesk.files.spreadsheet import table_text, write_csv, write_table

FLOAT_SUFFIXES = (".tif", ".tiff", ".npy")


def rebuilt_dtype(analysis: Analysis, suffix: str, source_depth: bool = False) -> np.dtype[Any]:
    """Return the type that rebuilt pixels get in a file of this suffix."""
    if source_depth or suffix.lower() not in FLOAT_SUFFIXES:
        return analysis.pixels.dtype.newbyteorder("=")
    return analysis.dtype


def write_rebuilt(
    path: Path,
    images: ImageSet,
    analysis: Analysis,
    k: int,
    progress: Progress = silent,
    *,
    source_depth: bool = False,
) -> None:
    """Write the included images as k components rebuild them, with all that describes them."""
    dtype, pixels = rebuilt_dtype(analysis, path.suffix, source_depth), analysis.pixels
    like = subset(replace(images, pixels=pixels[:, :0]), analysis.included.tolist())
    shape = len(like.names), *pixels.shape[1:]
    like = _with_pixels(
        _recorded(like, f"Rebuilt from {_kept(analysis, k)}."),
        np.broadcast_to(np.zeros((), dtype), shape),
    )
    write_blocks(like, analysis.rebuilt_blocks(k, progress, dtype), path)


def write_picture(
    path: Path, image: ImageSet, analysis: Analysis, picture: Raster, progress: Progress = silent
) -> None:
    """Write a picture in place of one image. What is missing in that stays missing."""
    values = whole(picture, np.dtype(np.float64), progress).reshape(image.pixels.shape)
    write_values(
        path,
        _recorded(image, "Rebuilt from principal components."),
        values,
        rebuilt_dtype(analysis, path.suffix),
    )


def write_values(path: Path, images: ImageSet, values: Array, dtype: np.dtype[Any]) -> None:
    """Write floats in place of the images, as this type. Missing values stay missing."""
    values = keep_missing(values, images.pixels, images.no_data, dtype)
    write_images(_with_pixels(images, round_for(values.copy(), dtype).astype(dtype)), path)


def _with_pixels(images: ImageSet, pixels: Array) -> ImageSet:
    """Among floats, a missing value is NaN and an opaque pixel has an alpha of 1."""
    if pixels.dtype.kind != "f":
        return replace(images, pixels=pixels)
    if (alpha := images.alpha) is not None:
        opaque = np.iinfo(alpha.dtype).max if alpha.dtype.kind in "iu" else 1
        alpha = (alpha / opaque).astype(pixels.dtype)
    return replace(images, pixels=pixels, alpha=alpha, no_data=None)


def write_mean(path: Path, images: ImageSet, analysis: Analysis) -> None:
    """Write the mean sample: as an image, or in the pixels layout as a table."""
    if analysis.per_pixel:
        _write_variables(path, images, ["mean"], [analysis.basis.mean])
    else:
        _write_pages(
            path, _recorded(images, "The mean sample."), analysis, ["mean"], [analysis.basis.mean]
        )


def write_eigenimages(
    path: Path, images: ImageSet, analysis: Analysis, k: int, progress: Progress = silent
) -> None:
    """Write a page a component. In the pixels layout, a page is the map of its scores."""
    indices, names = _components(analysis, k)
    pages = (
        analysis.maps[..., index] if analysis.per_pixel else analysis.pca.eigenimages[index]
        for index in indices
    )
    images = _recorded(images, f"{analysis.matrix.layout.component_noun}s of {_kept(analysis, k)}.")
    _write_pages(path, images, analysis, names, list(pages), progress)


def write_loadings(path: Path, images: ImageSet, analysis: Analysis, k: int) -> None:
    """Write the components of the pixels layout, a line a band. Excluded bands are empty."""
    indices, names = _components(analysis, k)
    _write_variables(path, images, names, map(analysis.loading, indices))


def write_scores(
    path: Path, images: ImageSet, analysis: Analysis, k: int, progress: Progress = silent
) -> None:
    """Write a line a sample: an image's name, a pixel's x and y from 0, or a number from 1."""
    indices, names = _components(analysis, k)
    rows, scores = analysis.matrix.rows, analysis.pca.scores
    header = [analysis.matrix.layout.sample_noun]
    if analysis.per_pixel:
        header, width = ["x", "y"], analysis.pixels.shape[2]
        labels = [f"{row % width},{row // width}" for row in rows.tolist()]
    elif len(images.names) > 1:
        cells = [[images.names[row]] for row in rows.tolist()]
        labels = table_text([], cells).split("\n")[:-1]
        if len(labels) > len(cells):  # A name has a line break.
            labels = [table_text([], [cell])[:-1] for cell in cells]
    else:
        labels = (rows + 1).tolist()
    parts = [table_text([*header, *names], [])]
    for span in spans_of(scores[:, :k], progress):
        parts += map("{}{}\n".format, labels[span], _as_cells(scores[span, indices]))
    write_table(path, "".join(parts))


def _as_cells(values: Array) -> list[str]:
    """Return each row as ",a,b,c". Arithmetic gives digits several times quicker than Python."""
    tops = np.abs(values).max(axis=0, initial=0).tolist() or [0.0]
    if values.dtype != np.float32 or not 1e-5 <= max(tops) / 1e3 <= min(*tops, 1e4):
        return ["".join(f",{value}" for value in row) for row in values.tolist()]
    whole = len(str(int(max(tops) + 1)))  # Of nine digits, so many come before the point.
    rest = np.rint(np.abs(values, dtype=np.float64) * 10.0 ** (9 - whole)).astype(np.uint32)
    text = np.zeros((12, *values.shape), np.uint8)
    text[0], text[1], text[2 + whole] = ord(","), (values < 0) * ord("-"), ord(".")
    for place in reversed(range(9)):
        is_needed, before, rest = (rest > 0) | (place >= whole - 1), rest, rest // 10
        text[2 + place + (place >= whole)] = (before - 10 * rest + ord("0")) * is_needed
    rows = np.moveaxis(text, 0, 2).reshape(len(values), -1)
    return [row.tobytes().translate(None, b"\0").decode() for row in rows]


def write_spectrum(path: Path, analysis: Analysis, k: int) -> None:
    """Write a line a component. One that is switched off adds nothing to the running share."""
    pca = analysis.pca
    with np.errstate(over="ignore"):
        columns = {
            "component": np.arange(1, k + 1),
            "singular_value": pca.singular_values,
            "eigenvalue": pca.eigenvalues,
            "explained_variance": pca.explained_variance,
            "explained_variance_ratio": pca.explained_variance_ratio,
            "cumulative_ratio": analysis.running_shares[1:],
        }
    lines = zip(*(column[:k].tolist() for column in columns.values()), strict=True)
    write_csv(path, list(columns), lines)


def write_false_colour(path: Path, images: ImageSet, analysis: Analysis) -> None:
    images = _recorded(images, "Three principal components as red, green and blue.")
    write_images(derived(images, analysis.false_colour()[None], ["false colour"]), path)


def write_mask(path: Path, images: ImageSet, mask: Array) -> None:
    """Write a selection (h, w) as ImageJ's masks are: 255 inside it, and 0 elsewhere."""
    images = _recorded(images, "A mask of selected pixels.")
    write_images(derived(images, mask[None] * np.uint8(255), ["mask"]), path)


def _recorded(images: ImageSet, sentence: str) -> ImageSet:
    """A history also keeps a result from being read as a sample of its folder."""
    return replace(images, history=(*images.history, sentence))


def _kept(analysis: Analysis, k: int) -> str:
    return f"principal components {format_numbers(_components(analysis, k)[0]) or 'none'}"


def _components(analysis: Analysis, k: int) -> tuple[list[int], list[str]]:
    """Return the indices and the names of those of the first k that are switched on."""
    indices = np.flatnonzero(analysis.is_on(k)).tolist()
    return indices, [f"PC{index + 1}" for index in indices]


def _write_pages(
    path: Path,
    images: ImageSet,
    analysis: Analysis,
    names: Sequence[str],
    pages: Sequence[Array],
    progress: Progress = silent,
) -> None:
    if not pages:
        raise InputError(f"{path.name} would be empty, since no component is kept.")
    shape = (1, *pages[0].shape)[: images.pixels.ndim]
    like = np.broadcast_to(np.zeros((), analysis.float_dtype), (len(pages), *shape[1:]))
    blocks = (page.astype(like.dtype).reshape(shape) for page in pages)
    write_blocks(derived(images, like, names), blocks, path, progress=progress)


def _write_variables(
    path: Path, images: ImageSet, names: list[str], columns: Iterable[Array]
) -> None:
    variables = Variables.of(images)
    labels = {variables.label: variables.positions.repeat(variables.channels)}
    if variables.channels > 1:
        labels["channel"] = np.tile(np.arange(variables.channels) + 1, len(variables.positions))
    values = [column.ravel().tolist() for column in (*labels.values(), *columns)]
    write_csv(path, [*labels, *names], zip(*values, strict=True))
