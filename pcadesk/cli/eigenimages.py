"""`pcadesk eigenimages`: the mean, eigenimages, scores and spectrum of a set, as files."""

import argparse
from pathlib import Path

from pcadesk.cli.arguments import share, whole_number
from pcadesk.cli.inputs import add_image_arguments, read_inputs
from pcadesk.cli.terminal import print_json, progress_line
from pcadesk.core import choose_k
from pcadesk.core.analysis import Analysis
from pcadesk.core.display import Contrast
from pcadesk.core.errors import InputError, cause_of
from pcadesk.core.layouts import SINGLE_LAYOUTS
from pcadesk.core.outliers import find_outliers
from pcadesk.core.progress import Progress, subprogress
from pcadesk.core.wording import count, percent
from pcadesk.document.image_set import ImageSet
from pcadesk.document.images import Recipe, analyse
from pcadesk.files import results
from pcadesk.files.atomic import refuse_overwriting_any
from pcadesk.files.contact_sheet import write_contact_sheet

DEFAULT_K = 50
_FILES = ("gallery.png", "mean.tif", "eigenimages.tif", "scores.csv", "spectrum.csv")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_image_arguments(parser)
    parser.add_argument(
        "-o", "--output", required=True, type=Path, metavar="DIR", help="the folder to write into"
    )
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument(
        "-k",
        type=whole_number(1),
        help=f"how many components to keep (default: at most {DEFAULT_K})",
    )
    choice.add_argument(
        "--variance",
        type=share(may_be_all=True),
        metavar="SHARE",
        help="keep this share, such as 0.95 or 95%%",
    )
    choice.add_argument(
        "--denoise", action="store_true", help="keep the components that stand above the noise"
    )
    parser.add_argument("--no-center", action="store_true", help="don't subtract the mean image")
    parser.add_argument(
        "--layout",
        choices=SINGLE_LAYOUTS,
        default="rows",
        help="how a single image is made into samples (default: rows)",
    )
    parser.add_argument(
        "--rebuilt", type=Path, metavar="FILE.tif", help="also write the rebuilt images"
    )
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def run(arguments: argparse.Namespace) -> None:
    images = read_inputs(arguments, ignore=arguments.output)
    outputs = [arguments.output / name for name in _FILES]
    refuse_overwriting_any(filter(None, [*outputs, arguments.rebuilt]), images.files)
    if arguments.rebuilt and arguments.rebuilt.resolve() in map(Path.resolve, outputs):
        raise InputError(f"{arguments.rebuilt} is one of the results, so choose another --rebuilt.")
    with progress_line("Decomposing") as progress:
        analysis, k = _decompose(images, arguments, subprogress(progress, 0, 0.7))
        odd: list[int] = []
        if analysis.layout == "set":
            found = find_outliers(analysis.samples, analysis.pca, subprogress(progress, 0.7, 1))
            odd = found.flagged.tolist()
    with progress_line("Writing") as progress:
        _make_folder(arguments.output)
        if arguments.rebuilt:
            results.write_rebuilt(arguments.rebuilt, images, analysis, k, progress)
        _write(outputs, images, analysis, k)

    if arguments.json:
        kept = analysis.pca.leading(k)
        print_json(
            {
                "images": len(images.names),
                "k": k,
                "eigenvalues": kept.eigenvalues.tolist(),
                "explained_variance_ratio": kept.explained_variance_ratio.tolist(),
                "outliers": [position + 1 for position in odd],
            }
        )
        return
    kept_share = percent(analysis.running_shares[k])
    print(f"{count(len(images.names), 'image')}: k = {k} keeps {kept_share} of the variance.")
    for position in odd:
        print(f"Image {position + 1} is odd: {images.names[position]}")
    print(f"The results are in {arguments.output}.")


def _decompose(
    images: ImageSet, arguments: argparse.Namespace, progress: Progress
) -> tuple[Analysis, int]:
    recipe = Recipe(arguments.layout, not arguments.no_center)
    first = arguments.k or DEFAULT_K
    analysis = analyse(images, recipe, first, progress)
    if arguments.variance:
        return choose_k.by_variance(analysis, arguments.variance, progress)
    if arguments.denoise:
        return choose_k.by_noise(analysis, progress)
    return analysis, analysis.count


def _make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make {folder}: {cause_of(error)}.") from error


def _write(outputs: list[Path], images: ImageSet, analysis: Analysis, k: int) -> None:
    sheet, mean, eigenimages, scores, spectrum = outputs
    write_contact_sheet(sheet, analysis, k, Contrast.automatic(images.pixels))
    results.write_mean(mean, images, analysis)
    results.write_scores(scores, images.names, analysis, k)
    results.write_spectrum(spectrum, analysis, k)
    if k:
        results.write_eigenimages(eigenimages, images, analysis, k)
    else:  # A TIFF cannot have no pages, and an earlier run's would pass for this one's.
        eigenimages.unlink(missing_ok=True)
