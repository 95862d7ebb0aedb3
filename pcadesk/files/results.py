"""The results of a decomposition as files, the same from the window and the command line."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from pcadesk.core.analysis import Analysis
from pcadesk.core.arrays import Array
from pcadesk.core.layouts import LAYOUTS
from pcadesk.core.progress import Progress, silent, subprogress
from pcadesk.document.image_set import ImageSet
from pcadesk.files.images import write_images
from pcadesk.files.spreadsheet import write_csv


def write_rebuilt(
    path: Path, images: ImageSet, analysis: Analysis, k: int, progress: Progress = silent
) -> None:
    """Write what k components rebuild, with the source's depth, alpha, profile and pixel size."""
    rebuilt = replace(images, pixels=analysis.rebuild(k, subprogress(progress, 0, 0.5)))
    write_images(rebuilt, path, progress=subprogress(progress, 0.5, 1))


def write_mean(path: Path, images: ImageSet, analysis: Analysis) -> None:
    write_images(_float_pages(analysis.basis.mean[None], ["mean"], images), path)


def write_eigenimages(
    path: Path, images: ImageSet, analysis: Analysis, k: int, progress: Progress = silent
) -> None:
    pages = _float_pages(analysis.pca.eigenimages[:k], _component_names(k), images)
    write_images(pages, path, progress=progress)


def write_scores(path: Path, names: Sequence[str], analysis: Analysis, k: int) -> None:
    """Write a line a sample. An image has its name, and a row or a tile its number from 1."""
    labels = names if analysis.layout == "set" else range(1, len(analysis.samples) + 1)
    lines = zip(labels, analysis.pca.scores[:, :k], strict=True)
    header = [LAYOUTS[analysis.layout].sample, *_component_names(k)]
    write_csv(path, header, ([label, *scores.tolist()] for label, scores in lines))


def write_spectrum(path: Path, analysis: Analysis, k: int) -> None:
    pca = analysis.pca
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


def _component_names(k: int) -> list[str]:
    return [f"PC{number}" for number in range(1, k + 1)]


def _float_pages(pages: Array, names: Sequence[str], source: ImageSet) -> ImageSet:
    """Return pages (n, h, w, c) as float32 images with the source's pixel size."""
    pixels = pages.astype(np.float32, copy=False).reshape(pages.shape[: source.pixels.ndim])
    return ImageSet(pixels, tuple(names), pixel_size=source.pixel_size)
