"""`pcadesk denoise`: a stack, a cube or photos without their noise, as float32 files."""

import argparse
import os
from collections import Counter
from pathlib import Path

from pcadesk.cli.inputs import add_image_arguments, read_inputs
from pcadesk.cli.terminal import print_json, progress_line
from pcadesk.core.errors import InputError, cause_of
from pcadesk.core.wording import typed_number
from pcadesk.document.denoising import STRENGTHS, denoise
from pcadesk.files.atomic import refuse_overwriting_any
from pcadesk.files.denoised import write_denoised
from pcadesk.files.images import EXPORT_SUFFIXES, list_frames
from pcadesk.files.results import FLOAT_SUFFIXES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_image_arguments(parser)
    parser.add_argument(
        "-o",
        "--output",
        required=True,
        type=Path,
        metavar="OUT",
        help="the file to write, such as clean.tif, or with --each the folder",
    )
    parser.add_argument(
        "--each", action="store_true", help="treat the files one by one, and not as one stack"
    )
    parser.add_argument(
        "--strength",
        type=_strength,
        default=1.0,
        help="from {:g}, which is gentle, to {:g}, which is smooth (default: 1)".format(*STRENGTHS),
    )
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def _strength(text: str) -> float:
    value = typed_number(text)
    if value is None or value <= 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number above 0")
    return value


def run(arguments: argparse.Namespace) -> None:
    output: Path = arguments.output
    if arguments.each:
        jobs = _outputs_in(output, arguments.paths)
        report: dict[str, object] = {
            "files": [_denoise_one(arguments, [path], jobs[path]) for path in jobs]
        }
    elif not output.parent.is_dir():
        raise InputError(f"Cannot write {output}: its folder does not exist.")
    else:
        report = _denoise_one(arguments, arguments.paths, output)
    if arguments.json:
        print_json(report)


def _outputs_in(folder: Path, paths: list[Path]) -> dict[Path, Path]:
    """Return a TIFF in the folder for each input file, in subfolders like those that it is in."""
    files = list(dict.fromkeys(frame.path for frame in list_frames(paths)))
    places = [Path(os.path.normpath(file.absolute())) for file in files]
    root = os.path.commonpath([place.parent for place in places])
    stems = Counter(str(place.with_suffix("")).casefold() for place in places)
    outputs = {}
    for file, place in zip(files, places, strict=True):
        stem = place.with_suffix("")
        unique = stem if stems[str(stem).casefold()] == 1 else place
        outputs[file] = folder / f"{unique.relative_to(root)}.tif"
    refuse_overwriting_any(outputs.values(), files)
    return outputs


def _denoise_one(
    arguments: argparse.Namespace, paths: list[Path], output: Path
) -> dict[str, object]:
    images = read_inputs(argparse.Namespace(**vars(arguments) | {"paths": paths}))
    refuse_overwriting_any([output], images.files)
    if output.suffix.lower() not in (FLOAT_SUFFIXES if len(images.names) > 1 else EXPORT_SUFFIXES):
        raise InputError(f"Cannot write {output}: name a .tif file, or add --each for a folder.")
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make {output.parent}: {cause_of(error)}.") from error
    with progress_line("Denoising") as progress:
        result = denoise(images, arguments.strength, scratch=output.parent, progress=progress)
    with progress_line("Writing") as progress:
        write_denoised(output, images, result, progress)
    if not arguments.json:
        print(f"{output}: {result.summary}")
    return {
        "output": str(output),
        "shape": result.pixels.shape,
        "gain": result.noise.gain.tolist(),
        "offset": result.noise.offset.tolist(),
        "read_noise": result.noise.read_noise.tolist(),
        "strength": result.strength,
        "spikes": result.spikes,
        "missing": result.missing,
        "summary": result.summary,
    }
