"""Measured ellipses as they leave the program: a table, its summary, and an ImageJ ROI set."""

import io
import math
import re
import struct
import zipfile
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from pcadesk.core.ellipse import Ellipse, EllipseFit
from pcadesk.files.images import pixel_size

Row: TypeAlias = dict[str, Any]
"""Cells by column. What is not known, or means nothing, is None."""

_FITTED = ("x", "y", "a", "b", "angle_deg", "area")
_DIAMETERS = ("major_diameter", "minor_diameter", "equal_area_diameter")
HEADER = (
    *("name", "fit", "points", "points_used", "unit"),
    *_FITTED,
    *("perimeter", "eccentricity", "rms"),
    *(f"{measure}_se" for measure in _FITTED),
    *(f"{measure}_ci95" for measure in _FITTED),
    *("y_axis", "photo", "warnings"),
    *_DIAMETERS,
    "aspect_ratio",
)
_POWERS = dict.fromkeys(("perimeter", "rms", *_DIAMETERS), 1) | {
    measure + suffix: power
    for measure, power in {"x": 1, "y": 1, "a": 1, "b": 1, "area": 2}.items()
    for suffix in ("", "_se", "_ci95")
}
"""The power of length in each column that has a unit."""
_SUMMARISED = (*_DIAMETERS, "a", "b", "area", "perimeter", "aspect_ratio", "eccentricity")


class Measurement(NamedTuple):
    name: str
    method: str
    points: int
    unit: str
    fit: EllipseFit | None
    photo: str | None = None
    remarks: Sequence[str] = ()
    spread: str = "outline"
    coverage: float = 0.95
    scale: float = 1.0
    """What takes the lengths of `fit` to the unit."""


def results_table(measurements: Sequence[Measurement]) -> list[Row]:
    """Return a row for each measurement, such that no column mixes units.

    Lengths are converted to the commonest real unit. Those that cannot be, such as pixels, go to
    columns of their own, such as `area_px`.
    """
    units = Counter(each.unit for each in measurements if each.fit)
    main = max(units, key=lambda unit: (unit not in ("", "px"), units[unit]), default="")
    rows = []
    for each in measurements:
        if each.fit is None or each.unit == main:
            rows.append(_row(each))
        elif each.unit and (size := pixel_size(1, 1, main, each.unit)):
            rows.append(_row(each._replace(unit=main, scale=each.scale * size.y)))
        else:
            row, suffix = _row(each), each.unit or "unitless"
            apart = {f"{column}_{suffix}": row[column] for column in _POWERS}
            rows.append(row | dict.fromkeys(_POWERS) | apart)
    return rows


def header_of(rows: Iterable[Row]) -> list[str]:
    return list(dict.fromkeys([*HEADER, *(column for row in rows for column in row)]))


def results_cells(rows: Sequence[Row]) -> tuple[list[str], list[list[object]]]:
    """Return the header and the cells, for a spreadsheet."""
    header = header_of(rows)
    return header, [[row.get(column) for column in header] for row in rows]


def summarise(values: Iterable[float | None]) -> tuple[int, *tuple[float | None, ...]]:
    """Return n, the mean, the SD of a sample and the median, or None where there are too few."""
    known = [value for value in values if value is not None and math.isfinite(value)]
    if not known:
        return 0, None, None, None
    sd = float(np.std(known, ddof=1)) if len(known) > 1 else None
    return len(known), float(np.mean(known)), sd, float(np.median(known))


def summary_table(rows: Sequence[Row]) -> tuple[list[str], list[list[object]]]:
    """Return the header and the cells of a summary of each measure of size and shape."""
    cells: list[list[object]] = []
    for column in header_of(rows):
        measure = next((m for m in _SUMMARISED if re.match(f"{m}($|_(?!se|ci95))", column)), None)
        if measure and (known := [row for row in rows if row.get(column) is not None]):
            unit = known[0]["unit"]
            unit = unit and ("", unit, f"{unit}²")[_POWERS.get(measure, 0)]
            cells.append([column, unit, *summarise(row[column] for row in known)])
    return ["measure", "unit", "n", "mean", "sd", "median"], cells


def roi_set(outlines: Iterable[tuple[str, Ellipse, int]]) -> bytes:
    """Return a zip file for ImageJ's ROI Manager.

    Each outline has a name, an ellipse in pixels, and its frame counted from 1, or 0 for any.
    """
    from roifile import ROI_SUBTYPE, ImagejRoi

    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for number, (name, ellipse, frame) in enumerate(outlines, 1):
            points = ellipse.outline(73)[:-1]
            roi = ImagejRoi.frompoints(points, name=name)
            roi.subtype, roi.position = ROI_SUBTYPE.ELLIPSE, frame
            roi.x1, roi.y1, roi.x2, roi.y2 = points[[36, 0]].ravel().tolist()
            # ImageJ reads b / a as one float from the four bytes of these three fields.
            roi.arrow_style_or_aspect_ratio, roi.arrow_head_size, roi.rounded_rect_arc_size = (
                struct.unpack(">BBh", struct.pack(">f", ellipse.b / ellipse.a))
            )
            entry = re.sub(r"[^\w -]", "_", name, flags=re.ASCII)[:100]
            archive.writestr(f"{number:04}-{entry}.roi", roi.tobytes())
    return data.getvalue()


def _row(measurement: Measurement) -> Row:
    name, method, points, unit, fit, photo, remarks, spread, coverage, scale = measurement
    share = f" {100 * coverage:g}%" if spread == "cloud" else ""
    cells: Row = {
        "name": name,
        "fit": f"pca {spread}{share}" if method == "pca" else method,
        "points": points,
        "unit": unit,
        "y_axis": "up" if photo is None else "down",
        "photo": photo,
        "warnings": " ".join(remarks),
    }
    if fit:
        x, y = fit.center
        cells |= _cells({"x": x, "y": y, "a": fit.a, "b": fit.b, "angle": fit.angle}, "", fit)
        cells |= _cells(fit.std_errors or {}, "_se", fit)
        cells |= _cells(fit.intervals or {}, "_ci95", fit)
        cells |= {
            "area": fit.area,
            "area_se": fit.area_error,
            "perimeter": fit.perimeter,
            "eccentricity": fit.eccentricity,
            "points_used": int(fit.inliers.sum()),
            "rms": fit.rms if method != "pca" or spread == "outline" else None,
            "major_diameter": 2 * fit.a,
            "minor_diameter": 2 * fit.b,
            "equal_area_diameter": 2 * math.sqrt(fit.a) * math.sqrt(fit.b),
            "aspect_ratio": fit.a / fit.b,
        }
    for column, power in _POWERS.items():
        if cells.get(column) is not None:
            cells[column] *= math.prod([scale] * power)  # Unlike **, this cannot raise.
    return {column: cells.get(column) for column in HEADER}


def _cells(values: Mapping[str, float], suffix: str, fit: EllipseFit) -> Row:
    cells = {name + suffix: value for name, value in values.items()}
    if values and fit.has_angle:
        cells["angle_deg" + suffix] = math.degrees(values["angle"])
    return cells
