"""`pcadesk eigenimages`: the mean, components, scores and spectrum of images, as files."""

import argparse
from functools import partial
from pathlib import Path

import numpy as np

from pcadesk.cli.arguments import share, whole_number
from pcadesk.cli.inputs import add_image_arguments, read_inputs
from pcadesk.cli.terminal import print_json, print_note, progress_line
from pcadesk.core import choose_k
from pcadesk.core.analysis import Analysis
from pcadesk.core.display import Contrast
from pcadesk.core.errors import InputError, cause_of
from pcadesk.core.layouts import (
    LAYOUTS,
    format_numbers,
    layout_for,
    layouts_for,
    parse_numbers,
    with_channels,
)
from pcadesk.core.outliers import find_outliers
from pcadesk.core.precision import float_dtype_for
from pcadesk.core.preprocessing import SCALINGS
from pcadesk.core.progress import Progress, subprogress
from pcadesk.core.quality import rms_error
from pcadesk.core.wording import count, decibels, number, percent
from pcadesk.document.image_set import ImageSet
from pcadesk.document.images import Crop, Exclusion, Recipe, analyse
from pcadesk.files.atomic import refuse_overwriting_any
from pcadesk.files.contact_sheet import write_contact_sheet
from pcadesk.files.images import read_for_projection
from pcadesk.files.results import Results, Writer, lazy_subset, rebuilt_dtype, write_rebuilt

DEFAULT_K = 50


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_image_arguments(parser)
    add = parser.add_argument
    add("-o", "--output", required=True, type=Path, metavar="DIR", help="the folder to write into")
    choice = parser.add_mutually_exclusive_group().add_argument
    choice(
        "-k",
        type=whole_number(1),
        help=f"how many components to keep (default: at most {DEFAULT_K})",
    )
    choice(
        "--variance",
        type=share(may_be_all=True),
        metavar="SHARE",
        help="keep this share, such as 0.95 or 95%%",
    )
    choice(
        "--denoise",
        action="store_true",
        help="keep the components that stand above the noise, and denoise what --rebuilt writes",
    )
    add(
        "--layout",
        choices=list(LAYOUTS),
        help="what a sample is (default: set for several images, pixels for one of more than "
        "four channels, and otherwise rows)",
    )
    add("--no-center", action="store_true", help="don't subtract the mean")
    add(
        "--scaling",
        choices=list(SCALINGS),
        default="none",
        help="what each variable is divided by: its standard deviation, or its shot noise",
    )
    add(
        "--crop",
        nargs=4,
        type=whole_number(0),
        metavar=("X", "Y", "W", "H"),
        help="use only this rectangle, in pixels from the top left",
    )
    add_list = partial(add, type=_numbers, metavar="LIST")
    add_list("--exclude", default=(), help="images to leave out, counted from 1, such as 1-5,104")
    add_list("--exclude-bands", help="bands to leave out (default: those the file marks as bad)")
    add_list("--switch-off", default=(), help="components to leave out of the results")
    add("--project", type=Path, metavar="PATH", help="give the scores and rebuilding of these")
    add("--rebuilt", type=Path, metavar="FILE.tif", help="also write the rebuilt images")
    add("--source-depth", action="store_true", help="round a rebuilt stack to the source's type")
    add("--json", action="store_true", help="print the result as JSON")


def run(arguments: argparse.Namespace) -> None:
    source = read_inputs(arguments, ignore=arguments.output)
    recipe = _recipe(arguments, source)
    images = recipe.crop.of(source) if recipe.crop else source
    with progress_line("Reading") as progress:
        others, change = None, ""
        if arguments.project:
            others, change = read_for_projection(arguments.project, source, recipe.crop, progress)
    if change:
        print_note(change)
    per_pixel = LAYOUTS[layout_for(images.pixels.shape, recipe.layout)].per_pixel
    written = others or images
    suffix = ".tif" if float_dtype_for(written.pixels, written.no_data) == np.float32 else ".npy"
    outputs = {arguments.output / name: each for name, each in _files(per_pixel, suffix).items()}
    inputs = source.files + (others.files if others else ())
    refuse_overwriting_any(filter(None, [*outputs, arguments.rebuilt]), inputs)
    if arguments.rebuilt and arguments.rebuilt.resolve() in map(Path.resolve, outputs):
        raise InputError(f"{arguments.rebuilt} is one of the results, so choose another --rebuilt.")

    with progress_line("Decomposing") as progress:
        analysis, k = _decompose(source, recipe, arguments, subprogress(progress, 0, 0.7))
        outliers: list[int] = []
        if analysis.layout == "set":
            found = find_outliers(analysis.samples, analysis.pca, subprogress(progress, 0.7, 1))
            outliers = analysis.included[found.flagged].tolist()
    noise = ""
    with progress_line("Writing") as progress:
        shown = analysis.applied_to(others.pixels, others.no_data) if others else analysis
        _make_folder(arguments.output)
        if arguments.rebuilt and arguments.denoise and not others:
            noise = _write_denoised(arguments, images, analysis, progress)
        elif path := arguments.rebuilt:
            depth = arguments.source_depth
            write_rebuilt(path, written, shown, k, progress, source_depth=depth)
        for path, write in outputs.items():
            write(Results(written, shown, k), path)
    if noise and not arguments.json:
        print(noise)
    _report(arguments, images, analysis, shown, k, outliers)


def _numbers(text: str) -> tuple[int, ...]:
    try:
        return parse_numbers(text)
    except InputError as error:
        raise argparse.ArgumentTypeError(str(error).rstrip(".")) from None


def _recipe(arguments: argparse.Namespace, images: ImageSet) -> Recipe:
    """Return what the arguments ask for, and refuse what does not fit these images."""
    n, height, width, channels = with_channels(images.pixels).shape
    name, layout = arguments.paths[0].name, arguments.layout
    # Layouts of one image have always been passed over for a set.
    if layout and layout not in layouts_for(images.pixels.shape) and n == 1:
        raise InputError(f"--layout {layout} needs several images or channels, but {name} has one.")
    for option, listed, size, noun in (
        ("--exclude", arguments.exclude, n, "image"),
        ("--exclude-bands", arguments.exclude_bands, channels, "band"),
    ):
        if listed and listed[-1] >= size:
            raise InputError(
                f"{option} lists {listed[-1] + 1}, but {name} has {count(size, noun)}."
            )
    if arguments.exclude and n - len(arguments.exclude) < 2:
        raise InputError("--exclude must leave at least two images.")
    if crop := arguments.crop and Crop(*arguments.crop):
        right, bottom = crop.left + crop.width, crop.top + crop.height
        if not (crop.left < right <= width and crop.top < bottom <= height):
            raise InputError(f"--crop must be a rectangle within the {width} × {height} of {name}.")
    excluded = tuple(Exclusion(position, images.names[position]) for position in arguments.exclude)
    return Recipe(
        layout,
        not arguments.no_center,
        crop,
        excluded,
        arguments.scaling,
        arguments.exclude_bands,
        arguments.switch_off,
    )


def _decompose(
    images: ImageSet, recipe: Recipe, arguments: argparse.Namespace, progress: Progress
) -> tuple[Analysis, int]:
    if arguments.variance:
        analysis = analyse(images, recipe, progress=progress, variance=arguments.variance)
        return choose_k.by_variance(analysis, arguments.variance, progress)
    analysis = analyse(images, recipe, arguments.k or DEFAULT_K, progress)
    return (
        choose_k.by_noise(analysis, progress) if arguments.denoise else (analysis, analysis.count)
    )


def _make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make {folder}: {cause_of(error)}.") from error


def _write_denoised(
    arguments: argparse.Namespace, images: ImageSet, analysis: Analysis, progress: Progress
) -> str:
    """Return the sentence on the noise that was found."""
    from pcadesk.document.denoising import denoise
    from pcadesk.files.denoised import write_denoised

    kept, depth = analysis.included, arguments.source_depth
    finding, writing = subprogress(progress, 0, 0.9), subprogress(progress, 0.9, 1)
    denoised = denoise(images, frames=kept, scratch=arguments.output, progress=finding)
    write_denoised(arguments.rebuilt, lazy_subset(images, kept), denoised, writing, depth)
    return denoised.summary


def _files(per_pixel: bool, suffix: str) -> dict[str, Writer]:
    """Return the names of the results, and what writes each. `suffix` is that of float images."""
    files: dict[str, Writer] = {
        "gallery.png": _write_gallery,
        f"eigenimages{suffix}": _write_eigenimages,
        "spectrum.csv": Results.write_spectrum,
        "mean.csv" if per_pixel else f"mean{suffix}": Results.write_mean,
    }
    if not per_pixel:
        return files | {"scores.csv": Results.write_scores}
    return files | {
        "loadings.csv": Results.write_loadings,
        "false-colour.png": Results.write_false_colour,
    }


def _write_gallery(results: Results, path: Path) -> None:
    images, analysis, contrast = results.images, results.analysis, Contrast()
    if not analysis.per_pixel:  # Maps have colour scales of their own.
        contrast = Contrast.automatic(images.pixels, images.no_data)
    write_contact_sheet(path, analysis, results.k, contrast)


def _write_eigenimages(results: Results, path: Path) -> None:
    if results.analysis.kept(results.k):
        results.write_eigenimages(path)
    else:  # It would be empty, and an earlier run's would pass for it.
        path.unlink(missing_ok=True)


def _report(
    arguments: argparse.Namespace,
    images: ImageSet,
    analysis: Analysis,
    shown: Analysis,
    k: int,
    outliers: list[int],
) -> None:
    """Print what the fit found. The error is that of `shown`: the projected images, if any."""
    suffix = arguments.rebuilt.suffix if arguments.rebuilt else ".tif"
    dtype = rebuilt_dtype(shown, suffix, arguments.source_depth)
    is_measured = arguments.rebuilt or arguments.project or analysis.missing
    psnr = shown.psnr(k, dtype=dtype) if is_measured else analysis.estimated_psnr(k)
    error, kept, is_on = rms_error(psnr, shown.peak), analysis.pca.leading(k), analysis.is_on(k)
    if analysis.missing:
        print_note(
            f"{count(analysis.missing, 'missing value')}: estimated or left out for the fit."
        )
    if arguments.json:
        with np.errstate(over="ignore"):
            eigenvalues = kept.eigenvalues[is_on].tolist()
        print_json(
            {
                "images": len(analysis.included),
                "layout": analysis.layout,
                "k": k,
                "eigenvalues": eigenvalues,
                "explained_variance_ratio": kept.explained_variance_ratio[is_on].tolist(),
                "outliers": [position + 1 for position in outliers],
                "missing": analysis.missing,
                "psnr": psnr,
                "rms_error": error,
            }
        )
        return
    samples = count(len(analysis.included), "image")
    samples = count(analysis.shape[0], "pixel") if analysis.per_pixel else samples
    off = format_numbers(np.flatnonzero(~is_on))
    chosen = f"k = {k}, without {off}," if off else f"k = {k}"
    print(f"{samples}: {chosen} keeps {percent(analysis.running_shares[k])} of the variance.")
    if error and not arguments.denoise:
        print(f"The RMS error is {number(error)}, and the PSNR {decibels(psnr)}.")
    for position in outliers:
        print(f"Image {position + 1} is an outlier: {images.names[position]}")
    print(f"The results are in {arguments.output}.")
