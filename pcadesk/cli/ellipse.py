"""`pcadesk ellipse`: fit ellipses to a table of points."""

import argparse
import math
from collections.abc import Mapping
from pathlib import Path

from pcadesk.cli.arguments import share
from pcadesk.cli.terminal import print_json, progress_line
from pcadesk.core.arrays import Array
from pcadesk.core.ellipse import FITS, SPREADS, EllipseFit, fit_ellipse
from pcadesk.core.errors import InputError
from pcadesk.core.progress import subprogress
from pcadesk.core.wording import count
from pcadesk.files.points import AmbiguousColumns, AmbiguousNumbers, read_table

_DEFAULT_METHODS = ("pca", "geometric")
_DECIMAL_MARKS = {"point": ".", "comma": ","}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("points", type=Path, metavar="POINTS", help="a CSV, TSV or text table")
    parser.add_argument(
        "--method",
        action="append",
        choices=FITS,
        help="a fit to make; may be repeated (default: pca and geometric)",
    )
    parser.add_argument(
        "--spread",
        choices=SPREADS,
        help="what the points are, for the pca fit (default: outline; cloud with --coverage)",
    )
    parser.add_argument(
        "--coverage",
        type=share(may_be_all=False),
        metavar="SHARE",
        help="the share of a cloud that its ellipse holds (default: 0.95)",
    )
    parser.add_argument(
        "--columns", nargs=2, metavar=("X", "Y"), help="two names, or two positions counted from 1"
    )
    parser.add_argument(
        "--decimal", choices=_DECIMAL_MARKS, help="the decimal mark, where 1,234 could be either"
    )
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def run(arguments: argparse.Namespace) -> None:
    if arguments.coverage and arguments.spread not in (None, "cloud"):
        raise InputError(f"--coverage is for a cloud, and not for --spread {arguments.spread}.")
    points = _read(arguments)
    spread = arguments.spread or ("cloud" if arguments.coverage else "outline")
    coverage = arguments.coverage or 0.95
    fits: dict[str, EllipseFit | str] = {}
    for method in dict.fromkeys(arguments.method or _DEFAULT_METHODS):
        try:
            fits[method] = fit_ellipse(points, method, spread=spread, coverage=coverage)
        except InputError as error:
            fits[method] = str(error)
    refusals = [fit for fit in fits.values() if isinstance(fit, str)]
    if refusals and (arguments.method or len(refusals) == len(fits)):
        raise InputError(f"{arguments.points.name}: {refusals[0]}")

    if arguments.json:
        entries = {method: _entry(fit) for method, fit in fits.items()}
        print_json({"points": len(points), "fits": entries})
        return
    print(count(len(points), "point"))
    for method, fit in fits.items():
        assumes = f". {FITS[method].describe(spread, coverage)}" * FITS[method].uses_spread
        print(f"\n{method} fit{assumes}")
        for label, text in _lines(fit):
            print(f"  {label:<10}{text}")


def _read(arguments: argparse.Namespace) -> Array:
    decimal = _DECIMAL_MARKS.get(arguments.decimal)
    try:
        with progress_line("Reading") as progress:
            table = read_table(arguments.points, subprogress(progress, 0, 0.1))
            return table.points(
                arguments.columns, decimal=decimal, progress=subprogress(progress, 0.1, 1)
            )
    except AmbiguousColumns as error:
        raise InputError(f"{str(error)[:-1]} with --columns X Y.") from None
    except AmbiguousNumbers as error:
        raise InputError(f"{str(error)[:-1]} with --decimal point or --decimal comma.") from None


def _entry(fit: EllipseFit | str) -> dict[str, object]:
    if isinstance(fit, str):
        return {"error": fit}
    entry: dict[str, object] = {
        "center": fit.center,
        "a": fit.a,
        "b": fit.b,
        "angle_deg": math.degrees(fit.angle),
        "angle_is_meaningful": fit.angle_is_meaningful,
        "area": fit.area,
        "eccentricity": fit.eccentricity,
        "perimeter": fit.perimeter,
        "rms": fit.rms,
        "inliers": int(fit.inliers.sum()),
        "warnings": fit.warnings,
    }
    if fit.std_errors and fit.intervals:
        entry["std_errors"] = _in_degrees(fit.std_errors)
        entry["intervals"] = _in_degrees(fit.intervals)
    return entry


def _in_degrees(errors: Mapping[str, float]) -> dict[str, float]:
    lengths = {name: error for name, error in errors.items() if name != "angle"}
    return lengths | {"angle_deg": math.degrees(errors["angle"])}


def _lines(fit: EllipseFit | str) -> list[tuple[str, str]]:
    if isinstance(fit, str):
        return [("error", fit)]
    intervals = _in_degrees(fit.intervals) if fit.intervals else {}
    # Six digits of the minor axis, and the same last place for every length, however far out.
    places = 5 - math.floor(math.log10(fit.b))
    area_places = 5 - math.floor(math.log10(fit.a) + math.log10(math.pi * fit.b))

    def shown(name: str, value: float, places: int = places) -> str:
        figures = [value, intervals[name]] if intervals else [value]
        return " +/- ".join(f"{round(figure, places) + 0:.15g}" for figure in figures)

    angle = shown("angle_deg", round(math.degrees(fit.angle), 3) % 180, 3) + " degrees"
    if not fit.angle_is_meaningful:
        angle += " (fixed only loosely)" if fit.has_angle else " (too round to mean anything)"
    lines = [
        ("centre", f"{shown('x', fit.center[0])}, {shown('y', fit.center[1])}"),
        ("a", shown("a", fit.a)),
        ("b", shown("b", fit.b)),
        ("angle", angle),
        ("area", shown("area", fit.area, area_places)),
        ("rms", f"{round(fit.rms, places):.6g}"),
    ]
    if not fit.inliers.all():
        lines.append(("left out", f"{(~fit.inliers).sum()} of the points"))
    if intervals:
        lines.append(("+/-", "95% interval"))
    return lines + [("warning", warning) for warning in fit.warnings]
