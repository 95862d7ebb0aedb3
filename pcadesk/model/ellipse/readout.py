"""Fits in words and figures, as the panels and the canvas write them."""

import math
import re
from dataclasses import dataclass

from pcadesk.core.ellipse import EllipseFit
from pcadesk.core.wording import count, number, pixel_size, to_step
from pcadesk.document.ellipses import PHOTO_SHEET, Photo, PointSet
from pcadesk.model.ellipse.answers import Outcome

FIT_TITLES = {
    "geometric": "Geometric",
    "robust": "Robust",
    "circle": "Circle",
    "direct": "Direct",
    "pca": "PCA",
}
ASSUMPTIONS = {
    "geometric": "Closest to points on an outline",
    "robust": "Like geometric, but ignores strays",
    "circle": "The circle closest to the points",
    "direct": "Algebraic; shrinks on short arcs",
    "pca": "From the points' spread",
}
SPREAD_TITLES = {"outline": "An outline", "filled": "A filled region", "cloud": "A cloud"}
PATTERN_TITLES = {
    "even_t": "Even in t",
    "even_length": "Even along the outline",
    "filled": "Filled",
    "gaussian": "Gaussian",
}
_NOT_ONE_OUTLINE = re.compile("Stray|two separate|not follow")


@dataclass(frozen=True)
class Reading:
    value: str
    unit: str = ""
    """With the space before it, if it takes one."""
    error: str = ""
    interval: str = ""
    """Half the width of the 95% interval."""

    def __str__(self) -> str:
        return self.value + (f" ± {self.error}" if self.error else "") + self.unit


def readings(outcome: Outcome, unit: str) -> dict[str, Reading]:
    """Return a fit's figures by name. Those that mean nothing for it are left out."""
    if (fit := outcome.fit) is None:
        return {}
    errors, intervals = dict(fit.std_errors or {}), fit.intervals or {}
    # Two digits of the error, or else four of the minor axis, however far off the centre is.
    step = max(min(errors["a"], errors["b"]) / 10, fit.b * 1e-5) if errors else fit.b / 1000
    step = min(step, fit.b / 10)
    unit = f" {unit}" if unit else ""

    def reading(name: str, value: float, step: float, unit: str, factor: float = 1) -> Reading:
        spreads = (_error(factor * each[name], step) for each in (errors, intervals) if each)
        return Reading(to_step(factor * value, step), unit, *spreads)

    lengths = {"x": fit.center[0], "y": fit.center[1], "a": fit.a, "b": fit.b}
    result = {name: reading(name, value, step, unit) for name, value in lengths.items()}
    if fit.has_angle:
        turn = min(max(math.degrees(errors.get("angle", 1)) / 10, 0.001), 0.1)
        result["angle"] = reading("angle", fit.angle, turn, "°", 180 / math.pi)
    result["area"] = Reading(number(fit.area), unit and f"{unit}²")
    if fit.area_error is not None:
        errors["area"] = fit.area_error
        area_step = min(max(fit.area_error / 10, fit.area * 1e-5), fit.area / 10)
        result["area"] = reading("area", fit.area, area_step, result["area"].unit)
    result["perimeter"] = Reading(number(fit.perimeter), unit)
    if outcome.method == "circle":
        result["radius"] = result.pop("a")
        del result["b"]
    else:
        result["eccentricity"] = Reading(f"{fit.eccentricity:.3f}")
    for name, distance in {"rms": outcome.rms, "error": outcome.error}.items():
        if distance is not None:
            result[name] = Reading(_error(distance, step), unit)
    return result


def assumption(method: str, ellipse: PointSet) -> str:
    if method != "pca":
        return ASSUMPTIONS[method]
    return {
        "outline": "Assumes even points all the way round",
        "filled": "Assumes an evenly filled region",
        "cloud": f"Holds {100 * ellipse.coverage:g}% of new points like these",
    }[ellipse.spread]


def remark(outcome: Outcome) -> str:
    """Return what the fit lacks, or why it is not to be trusted."""
    sign = "⚠ " if outcome.remarks and not outcome.lacking else ""
    return sign + " ".join(outcome.remarks)


def way_back(outcome: Outcome, ellipse: PointSet) -> str:
    """Return what to add to a warning that clicks around a second object would have caused."""
    if ellipse.sheet == PHOTO_SHEET and _NOT_ONE_OUTLINE.search(remark(outcome)):
        return "\nOn to the next one? Ctrl+Z takes clicks back, and N starts the next ellipse."
    return ""


def notes(outcome: Outcome) -> list[str]:
    """Return what is worth knowing about a fit, though it is no reason to doubt it."""
    found = []
    if outcome.left_out:
        found.append(f"It left out {count(outcome.left_out, 'stray point')}, marked in red.")
    if outcome.fit and outcome.method != "circle" and not outcome.fit.angle_is_meaningful:
        found.append(
            "The points fix the angle only loosely."
            if outcome.fit.has_angle
            else "The points cannot tell this from a circle, so its angle means nothing."
        )
    return found


def angle_text(fit: EllipseFit) -> str:
    return f"{math.degrees(fit.angle):.1f}°"


def scale_text(photo: Photo) -> str:
    """Say how large a pixel is, and how that is known."""
    if not (photo.ruler or photo.calibration):
        return "No scale: sizes are in px"
    size = photo.pixel_size
    origin = "set by hand" if photo.ruler else "from the file"
    return f"{pixel_size(size.x, size.y, size.unit)}, {origin}"


def _error(error: float, step: float) -> str:
    if error < 1e-6 * step:  # It is only the arithmetic's rounding.
        return "0"
    return to_step(error, step) if error >= step else number(error, 1)
