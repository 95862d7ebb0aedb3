"""The table of measured ellipses, as it goes to a spreadsheet."""

import math
from collections.abc import Mapping, Sequence

from pcadesk.core.ellipse import EllipseFit
from pcadesk.document.ellipses import EllipsesState, PointSet

_MEASURES = ("x", "y", "a", "b", "angle_deg", "area")

HEADER = (
    *("name", "fit", "points", "points_used", "unit"),
    *_MEASURES,
    *("perimeter", "eccentricity", "rms"),
    *(f"{measure}_se" for measure in _MEASURES),
    *(f"{measure}_ci95" for measure in _MEASURES),
    *("y_axis", "photo", "warnings"),
)


def result_row(
    ellipse: PointSet, measuring: EllipsesState, fit: EllipseFit | None, remarks: Sequence[str]
) -> list[object]:
    """Return an ellipse's cells under `HEADER`. What is not known, or means nothing, is None."""
    photo = measuring.photo_name(ellipse)
    cells: dict[str, object] = {
        "name": ellipse.name,
        "fit": _fit_name(ellipse),
        "points": ellipse.count,
        "unit": measuring.pixel_size(ellipse).unit,
        "y_axis": "up" if photo is None else "down",
        "photo": photo,
        "warnings": " ".join(remarks),
    }
    if fit:
        x, y = fit.center
        cells |= _cells({"x": x, "y": y, "a": fit.a, "b": fit.b, "angle": fit.angle}, "", fit)
        cells |= _cells(fit.std_errors or {}, "_se", fit)
        cells |= _cells(fit.intervals or {}, "_ci95", fit)
        cells |= {"area": fit.area, "perimeter": fit.perimeter, "eccentricity": fit.eccentricity}
        cells["area_se"] = fit.area_error
        cells["points_used"] = int(fit.inliers.sum())
        cells["rms"] = fit.rms if ellipse.is_outline_for(ellipse.method) else None
    return [cells.get(column) for column in HEADER]


def _cells(values: Mapping[str, float], suffix: str, fit: EllipseFit) -> dict[str, object]:
    cells: dict[str, object] = {name + suffix: value for name, value in values.items()}
    if values and fit.has_angle:
        cells["angle_deg" + suffix] = math.degrees(values["angle"])
    return cells


def _fit_name(ellipse: PointSet) -> str:
    if ellipse.method != "pca":
        return ellipse.method
    share = f" {100 * ellipse.coverage:g}%" if ellipse.spread == "cloud" else ""
    return f"pca {ellipse.spread}{share}"
