"""The arguments that name images, which several subcommands share."""

import argparse
from pathlib import Path

from pcadesk.cli.terminal import print_note, progress_line
from pcadesk.core.errors import InputError
from pcadesk.document.image_set import ImageSet
from pcadesk.files.images import MATCHES, MixedImages, Paths, read_images


def add_image_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="+", type=Path, metavar="PATH", help="an image, a stack or a folder"
    )
    parser.add_argument(
        "--axis",
        help="which axis of a many-axis file becomes the samples: time, depth, channel, "
        "or its position counted from 0",
    )
    parser.add_argument("--dataset", help="which array of an HDF5 file, if not the largest")
    parser.add_argument(
        "--match",
        choices=MATCHES,
        help="bring images of mixed sizes, colours or depths to one, by resizing or by cropping",
    )


def read_inputs(arguments: argparse.Namespace, ignore: Paths = ()) -> ImageSet:
    """Read the images that the arguments name, but nothing that `ignore` names."""
    try:
        with progress_line("Reading") as progress:
            images = read_images(
                arguments.paths,
                arguments.axis,
                match=arguments.match,
                dataset=arguments.dataset,
                ignore=ignore,
                progress=progress,
            )
    except MixedImages as mixed:
        raise InputError(
            f"{mixed.difference}; add --match resize or --match crop to make them match."
        ) from mixed
    for note in images.notes:
        print_note(note)
    return images
