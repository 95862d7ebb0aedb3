"""`pcadesk measure`: find an object in images, or all like it, and write a table of ellipses."""

import argparse
import re
from collections.abc import Iterator
from itertools import compress
from pathlib import Path

from pcadesk.cli.terminal import print_json, print_note, progress_line
from pcadesk.core import outlines
from pcadesk.core.errors import InputError
from pcadesk.core.progress import Progress, nth_subprogress
from pcadesk.core.wording import count, number, typed_number
from pcadesk.document.image_set import ImageSet, PixelSize
from pcadesk.files.atomic import refuse_overwriting_any, write_bytes
from pcadesk.files.images import Frame, list_frames, pixel_size, read_frame
from pcadesk.files.measurements import (
    Measurement,
    results_cells,
    results_table,
    roi_set,
    summary_table,
)
from pcadesk.files.spreadsheet import write_csv


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="+", type=Path, metavar="PATH", help="an image, a stack or a folder")
    add(
        "--at",
        nargs=2,
        type=float,
        required=True,
        metavar=("X", "Y"),
        help="a place inside one object on the first image, in pixels from the top left; "
        "the object is followed through the other images",
    )
    add("--all", action="store_true", help="measure every object like it, on each image")
    add(
        "--pixel-size",
        type=_length,
        metavar="LENGTH",
        help='the width of a pixel, such as "0.2 nm" (default: what the file says)',
    )
    add("-o", "--output", type=Path, required=True, metavar="TABLE.csv", help="a row an object")
    add("--summary", type=Path, metavar="SUMMARY.csv", help="also write n, mean, SD and median")
    add("--rois", type=Path, metavar="ROIS.zip", help="also write the outlines for ImageJ")
    add("--json", action="store_true", help="print the result as JSON")


def run(arguments: argparse.Namespace) -> None:
    frames = list_frames(arguments.paths)
    outputs = [path for path in (arguments.output, arguments.summary, arguments.rois) if path]
    refuse_overwriting_any(outputs, {frame.path for frame in frames})
    if len({path.resolve() for path in outputs}) < len(outputs):
        raise InputError("Two of the outputs have the same name.")
    measurements: list[Measurement] = []
    notes: list[str] = []
    rois, whole = [], []
    with progress_line("Measuring") as progress:
        for index, (frame, image, found) in enumerate(_find(frames, arguments, progress)):
            size = _scale(image, arguments.pixel_size)
            notes += image.notes
            if not found:
                notes.append(f"{frame.name}: nothing was found.")
            for outline in found:
                name, fit = str(len(measurements) + 1), outline.fit((size.x, size.y))
                details = len(outline.points), size.unit, fit, frame.name, fit.warnings
                measurements.append(Measurement(name, outline.method, *details))
                whole.append("cut" not in outline.marks)
                if arguments.rois:
                    rois.append((name, outline.fit(), index + 1 if len(frames) > 1 else 0))
    if cut := whole.count(False):
        notes.append(f"The summary leaves out {count(cut, 'object')} that the border cuts.")
    for note in dict.fromkeys(notes):
        print_note(note)

    rows = results_table(measurements)
    header, summary = summary_table(list(compress(rows, whole)))
    write_csv(arguments.output, *results_cells(rows))
    if arguments.summary:
        write_csv(arguments.summary, header, summary)
    if arguments.rois:
        write_bytes(arguments.rois, roi_set(rois))
    if arguments.json:
        measures = {cells[0]: dict(zip(header[1:], cells[1:], strict=True)) for cells in summary}
        print_json({"images": len(frames), "objects": rows, "summary": measures})
        return
    warned = sum(bool(each.remarks) for each in measurements)
    print(f"{count(len(rows), 'ellipse')} on {count(len(frames), 'image')}", end="")
    print(f", {warned} with a warning" if warned else "")
    if summary:
        print(f"{'':<30}{'mean':>12}{'SD':>12}{'median':>12}")
    for measure, unit, _, *figures in summary:
        label = f"{measure} ({unit})" if unit else measure
        cells = (number(each) if isinstance(each, float) else "" for each in figures)
        print(f"{label:<30}" + "".join(f"{cell:>12}" for cell in cells))


def _find(
    frames: list[Frame], arguments: argparse.Namespace, progress: Progress
) -> Iterator[tuple[Frame, ImageSet, list[outlines.Outline]]]:
    """Read the images one at a time, and give each with its outlines."""
    example: outlines.Example | None = None
    for index, frame in enumerate(frames):
        step = nth_subprogress(progress, index, len(frames))
        step(0)
        image = read_frame(frame.path, frame.position)
        pixels = image.pixels[0]
        try:
            if example is None:
                found = [outlines.find_outline(pixels, arguments.at)]
            elif arguments.all:
                found = outlines.find_similar(pixels, example, step)
            else:
                found = list(filter(None, [outlines.follow(pixels, example)]))
            if found and not (example and arguments.all):
                example = outlines.describe(pixels, found[0].points, found[0].method)
            if arguments.all and index == 0:
                found = outlines.find_all(pixels, found[0], step)
        except InputError as error:
            raise InputError(f"{frame.path.name}: {error}") from None
        yield frame, image, found


def _scale(image: ImageSet, typed: PixelSize | None) -> PixelSize:
    """A typed width overrules the file's, but a pixel keeps its shape."""
    if image.pixel_size and not typed:
        return image.pixel_size
    width, unit = (typed.x, typed.unit) if typed else (1.0, "px")
    return PixelSize(width, width * image.pixel_aspect, unit)


def _length(text: str) -> PixelSize:
    parts = re.fullmatch(r"(.*[\d.])\s*([^\W\d]+)\s*", text)
    width = typed_number(parts[1]) if parts else None
    if parts and width and (size := pixel_size(width, width, parts[2])):
        return size
    raise argparse.ArgumentTypeError(f'{text!r} is not a length with its unit, such as "0.2 nm"')
