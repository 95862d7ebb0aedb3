"""The results of a decomposition as files, the same from the window and the command line."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from pcadesk.core.analysis import Analysis
from pcadesk.core.arrays import Array
from pcadesk.core.errors import InputError
from pcadesk.core.layouts import format_numbers
from pcadesk.core.lazy import spans_of, take_lazily
from pcadesk.core.preprocessing import keep_missing
from pcadesk.core.progress import Progress, silent
from pcadesk.core.quality import round_for
from pcadesk.core.rasters import Raster, whole
from pcadesk.core.selection import Selection, mask_of, traces_of
from pcadesk.document.image_set import ImageSet, derived, subset
from pcadesk.document.images import Variables
from pcadesk.files.images import write_blocks, write_images
from pcadesk.files.images.lazy import opaque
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
    dtype = rebuilt_dtype(analysis, path.suffix, source_depth)
    like = lazy_subset(replace(images, pixels=analysis.pixels), analysis.included)
    like = _rebuilt_like(like, dtype, _in_words(analysis, k))
    write_blocks(like, analysis.rebuilt_blocks(k, progress, dtype), path)


def write_picture(
    path: Path, image: ImageSet, analysis: Analysis, picture: Raster, progress: Progress = silent
) -> None:
    """Write a picture in place of one image. What is missing in that stays missing."""
    dtype = rebuilt_dtype(analysis, path.suffix)
    values = whole(picture, np.dtype(np.float64), progress).reshape(image.pixels.shape)
    values = round_for(keep_missing(values, image.pixels, image.no_data, dtype).copy(), dtype)
    write_blocks(_rebuilt_like(image, dtype, "principal components"), [values.astype(dtype)], path)


def lazy_subset(images: ImageSet, positions: Array) -> ImageSet:
    """Return `subset`, but with pixels that are read only as they are sliced."""
    described = subset(replace(images, pixels=images.pixels[:, :0]), positions.tolist())
    return replace(described, pixels=take_lazily(images.pixels, positions))


@dataclass(frozen=True)
class Results:
    """Writes the first k components of an analysis, but for those that are switched off."""

    images: ImageSet
    analysis: Analysis
    k: int
    progress: Progress = silent

    def write_mean(self, path: Path) -> None:
        """Write the mean sample: as an image, or in the pixels layout as a table."""
        mean = {"mean": self.analysis.basis.mean}
        if self.analysis.per_pixel:
            self._write_variables(path, mean)
        else:
            self._write_pages(path, mean, "The mean sample.")

    def write_eigenimages(self, path: Path) -> None:
        """Write a page a component. In the pixels layout, a page is the map of its scores."""
        analysis, noun = self.analysis, self.analysis.matrix.layout.component_noun
        if not self._components:
            raise InputError(f"{path.name} would be empty, since no component is kept.")
        pages = np.moveaxis(analysis.maps, 2, 0) if analysis.per_pixel else analysis.pca.eigenimages
        named = {name: pages[index] for name, index in self._components.items()}
        self._write_pages(path, named, f"{noun}s of {_in_words(analysis, self.k)}.")

    def write_loadings(self, path: Path) -> None:
        """Write the components of the pixels layout, a line a band. Excluded bands are empty."""
        loadings = {name: self.analysis.loading(index) for name, index in self._components.items()}
        self._write_variables(path, loadings)

    def write_scores(self, path: Path) -> None:
        """Write a line a sample, which starts with an image's name or a number from 1."""
        matrix, scores, names = self.analysis.matrix, self.analysis.pca.scores, self.images.names
        labels = (matrix.rows + 1).tolist()
        if len(names) > 1:
            cells = [[names[row]] for row in matrix.rows.tolist()]
            labels = table_text([], cells).split("\n")[:-1]
            if len(labels) > len(cells):  # A name has a line break.
                labels = [table_text([], [cell])[:-1] for cell in cells]
        parts = [table_text([matrix.layout.sample_noun, *self._components], [])]
        indices = list(self._components.values())
        for span in spans_of(scores[:, : self.k], self.progress):
            parts += map("{}{}\n".format, labels[span], _as_cells(scores[span, indices]))
        write_table(path, "".join(parts))

    def write_spectrum(self, path: Path) -> None:
        """Write a line a component. One that is switched off adds nothing to the running share."""
        pca = self.analysis.pca
        with np.errstate(over="ignore"):
            columns = {
                "component": np.arange(1, self.k + 1),
                "singular_value": pca.singular_values,
                "eigenvalue": pca.eigenvalues,
                "explained_variance": pca.explained_variance,
                "explained_variance_ratio": pca.explained_variance_ratio,
                "cumulative_ratio": self.analysis.running_shares[1:],
            }
        _write_columns(path, {name: column[: self.k] for name, column in columns.items()})

    def write_false_colour(self, path: Path) -> None:
        images = _recorded(self.images, "Three principal components as red, green and blue.")
        write_images(derived(images, self.analysis.false_colour()[None], ["false colour"]), path)

    def write_mask(self, path: Path, selection: Selection) -> None:
        """Write a selection as ImageJ's masks are: 255 inside it, and 0 elsewhere."""
        images = _recorded(self.images, "A mask of selected pixels.")
        mask = mask_of(self.analysis, selection)[None] * np.uint8(255)
        write_images(derived(images, mask, ["mask"]), path)

    def write_traces(self, path: Path, selection: Selection, denoised: Array | None = None) -> None:
        """Write the mean of the selected pixels in each band or image, before and after."""
        traces = traces_of(self.analysis, self.k, selection, denoised, self.progress)
        name = "rebuilt" if denoised is None else "denoised"
        self._write_variables(path, {"original": traces.original, name: traces.processed})

    @property
    def _components(self) -> dict[str, int]:
        return {f"PC{index + 1}": index for index in self.analysis.kept(self.k)}

    def _write_pages(self, path: Path, pages: dict[str, Array], record: str) -> None:
        dtype = self.analysis.float_dtype
        shape = next(iter(pages.values())).shape[: self.images.pixels.ndim - 1]
        like = derived(
            _recorded(self.images, record), _blank((len(pages), *shape), dtype), [*pages]
        )
        blocks = (np.asarray(page, dtype).reshape(1, *shape) for page in pages.values())
        write_blocks(like, blocks, path, progress=self.progress)

    def _write_variables(self, path: Path, columns: dict[str, Array]) -> None:
        variables = Variables.of(self.images)
        labels = {variables.label: variables.positions.repeat(variables.channels)}
        if variables.channels > 1:
            labels["channel"] = np.tile(np.arange(variables.channels) + 1, len(variables.positions))
        _write_columns(path, labels | columns)


Writer = Callable[[Results, Path], None]


def _write_columns(path: Path, columns: dict[str, Array]) -> None:
    values = (column.ravel().tolist() for column in columns.values())
    write_csv(path, list(columns), zip(*values, strict=True))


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


def _rebuilt_like(images: ImageSet, dtype: np.dtype[Any], components: str) -> ImageSet:
    """Among floats, a missing value is NaN and an opaque pixel has an alpha of 1."""
    like = _recorded(images, f"Rebuilt from {components}.")
    like = replace(like, pixels=_blank(images.pixels.shape, dtype), pcaz_bytes=None)
    if dtype.kind != "f":
        return like
    if (alpha := images.alpha) is not None:
        alpha = (alpha / opaque(alpha.dtype)).astype(dtype)
    return replace(like, alpha=alpha, no_data=None)


def _blank(shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    return np.broadcast_to(np.zeros((), dtype), shape)


def _recorded(images: ImageSet, sentence: str) -> ImageSet:
    """A history also keeps a result from being read as a sample of its folder."""
    return replace(images, history=(*images.history, sentence))


def _in_words(analysis: Analysis, k: int) -> str:
    kept = format_numbers(analysis.kept(k))
    excluded = format_numbers(np.delete(np.arange(len(analysis.pixels)), analysis.included))
    words = f"principal components {kept}" if kept else "the mean alone"
    return f"{words}, without images {excluded}" if excluded else words
