"""`pcadesk decompress`: the images in a .pcaz file, as an image, a stack or a folder."""

import argparse
from dataclasses import replace
from pathlib import Path

from pcadesk.cli.terminal import progress_line
from pcadesk.core.progress import subprogress
from pcadesk.core.wording import count
from pcadesk.files.atomic import refuse_overwriting
from pcadesk.files.images import write_images
from pcadesk.files.pcaz import decompress


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE.pcaz")
    parser.add_argument(
        "-o",
        "--output",
        required=True,
        type=Path,
        metavar="OUT",
        help="an image file; for a set, a TIFF stack or a folder",
    )


def run(arguments: argparse.Namespace) -> None:
    refuse_overwriting(arguments.output, [arguments.file])
    with progress_line("Decompressing") as progress:
        images = decompress(arguments.file, progress=subprogress(progress, 0, 0.5))
        images = replace(images, history=(*images.history, "Decompressed from a .pcaz file."))
        write_images(images, arguments.output, progress=subprogress(progress, 0.5, 1))
    print(f"Wrote {count(len(images.pixels), 'image')} to {arguments.output}.")
