"""`pcadesk compress`: a .pcaz file, or the image that k components rebuild."""

import argparse
import math
import re
from bisect import bisect_left
from dataclasses import replace
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pcadesk.cli.arguments import whole_number
from pcadesk.cli.inputs import add_image_arguments, read_inputs
from pcadesk.cli.terminal import print_json, progress_line
from pcadesk.core import choose_k, quality
from pcadesk.core.analysis import Analysis
from pcadesk.core.errors import InputError
from pcadesk.core.layouts import LAYOUTS, layouts_for
from pcadesk.core.progress import Progress, subprogress
from pcadesk.core.wording import decibels, file_size, number
from pcadesk.document.image_set import ImageSet, indexed
from pcadesk.document.images import Recipe, analyse
from pcadesk.files.atomic import refuse_overwriting
from pcadesk.files.images import EXPORT_SUFFIXES, decode_image, encode_image
from pcadesk.files.pcaz import compress
from pcadesk.files.results import rebuilt_dtype, write_rebuilt

_SIZE = re.compile(r"(\d+\.?\d*|\.\d+) ?([kmg]?)b?", re.IGNORECASE)


class _Written(NamedTuple):
    layout: str
    k: int
    psnr: float
    peak: float


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_image_arguments(parser)
    parser.add_argument(
        "-o",
        "--output",
        required=True,
        type=Path,
        metavar="OUT",
        help="a .pcaz file, or an image file for the rebuilt picture",
    )
    target = parser.add_mutually_exclusive_group(required=True)
    target.add_argument("-k", type=whole_number(0), help="how many components to keep")
    target.add_argument("--psnr", type=_decibels, metavar="DB", help="the least PSNR, such as 35")
    target.add_argument(
        "--size", type=_bytes, metavar="BYTES", help="the largest .pcaz file: 50000, 50k or 1.5M"
    )
    parser.add_argument(
        "--layout",
        choices=LAYOUTS,
        help="how an image is made into samples. A .pcaz takes tiles (its default), tiles16, "
        "tiles32, rows or set",
    )
    parser.add_argument(
        "--source-depth",
        action="store_true",
        help="round a rebuilt stack to the source's type",
    )
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def run(arguments: argparse.Namespace) -> None:
    output: Path = arguments.output
    suffix = output.suffix.lower()
    if suffix not in (".pcaz", *EXPORT_SUFFIXES):
        raise InputError(f"{output} must end in .pcaz, or in one of {', '.join(EXPORT_SUFFIXES)}.")
    if arguments.size and suffix != ".pcaz":
        raise InputError(f"--size works only for a .pcaz file: give -k or --psnr for {output}.")
    images = read_inputs(arguments)
    refuse_overwriting(output, images.files)
    with progress_line("Compressing") as progress:
        write = _write_pcaz if suffix == ".pcaz" else _write_rebuilt
        written = write(images, arguments, progress)

    size, error = output.stat().st_size, quality.rms_error(written.psnr, written.peak)
    if arguments.json:
        print_json({**written._asdict(), "rms_error": error, "bytes": size})
    else:
        loss = decibels(written.psnr) + (f" (RMS error {number(error, 3)})" if error else "")
        print(f"{output}: {file_size(size)}, {loss}, k = {written.k} ({written.layout})")


def _write_pcaz(images: ImageSet, arguments: argparse.Namespace, progress: Progress) -> _Written:
    target = {name: getattr(arguments, name) for name in ("psnr", "size", "k", "layout")}
    file = compress(images, **target, progress=progress)
    file.save(arguments.output)
    return _Written(file.layout, file.k, file.psnr, file.peak)


def _write_rebuilt(images: ImageSet, arguments: argparse.Namespace, progress: Progress) -> _Written:
    """Write the image that k components rebuild, or the fewest that reach a PSNR in the file."""
    suffix, floor = arguments.output.suffix.lower(), arguments.psnr
    encode_image(indexed(images, np.s_[:, :1, :1]), suffix)  # Refuses a format before the work.
    if arguments.layout not in (None, *(layouts := layouts_for(images.pixels.shape))):
        raise InputError(f"The layout of these images must be one of {', '.join(layouts)}.")
    first, then = subprogress(progress, 0, 0.5), subprogress(progress, 0.5, 0.7)
    analysis = analyse(images, Recipe(arguments.layout), arguments.k, first, psnr=floor)
    dtype, k = rebuilt_dtype(analysis, suffix, arguments.source_depth), analysis.count
    if floor is not None:
        analysis, k = choose_k.by_psnr(analysis, floor, then, dtype)
    if suffix in (".jpg", ".jpeg"):
        analysis, k, psnr = _allow_for_jpeg(images, analysis, k, floor or 0, then)
    else:
        psnr = analysis.psnr(k, then, dtype)
    writing = subprogress(progress, 0.7, 1)
    write_rebuilt(
        arguments.output, images, analysis, k, writing, source_depth=arguments.source_depth
    )
    return _Written(analysis.layout, k, psnr, analysis.peak)


def _allow_for_jpeg(
    images: ImageSet, analysis: Analysis, k: int, floor: float, progress: Progress
) -> tuple[Analysis, int, float]:
    """Raise k until the JPEG, with its own loss, reaches the floor. Return its PSNR too."""

    @cache
    def psnr(k: int) -> float:
        data = encode_image(
            replace(images, pixels=analysis.rebuild(k), white_is_zero=False), ".jpg"
        )
        decoded = decode_image(data, "The JPEG file")
        return quality.psnr_between(images.pixels, decoded.pixels, analysis.peak)

    low = k
    while psnr(k) < floor:
        if k == analysis.max_rank:
            best = math.floor(psnr(k) * 100) / 100
            raise InputError(
                f"The best PSNR possible in a JPEG is {best:.2f} dB, below {floor:g} dB."
            )
        low, analysis = k + 1, analysis.with_at_least(k + k // 4 + 4, progress)
        k = min(k + k // 4 + 4, analysis.count)
    k = bisect_left(range(k), floor, lo=min(low, k), key=psnr)
    return analysis, k, psnr(k)


def _decibels(text: str) -> float:
    try:
        value = float(text.lower().removesuffix("db"))
    except ValueError:
        value = math.nan
    if not value > 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a PSNR such as 35")
    return value


def _bytes(text: str) -> int:
    """Read a size in powers of 1000, so that it also holds for whoever meant 1024."""
    if found := _SIZE.fullmatch(text.strip()):
        power = ["", "k", "m", "g"].index(found[2].lower())
        if size := int(Decimal(found[1]) * 1000**power):
            return size
    raise argparse.ArgumentTypeError(f"{text!r} is not a size such as 50000, 50k or 1.5M")
