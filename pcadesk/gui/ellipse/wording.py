"""Fits in words and figures, as the panels and the canvas write them."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pcadesk.core.ellipse import EllipseFit
from pcadesk.core.ellipse.comparison import FitResult
from pcadesk.core.wording import count, number, pixel_size, to_step
from pcadesk.document.ellipses import Photo


@dataclass(frozen=True)
class Measure:
    title: str
    tip: str
    power: int
    """Of length, in its unit."""
    of: Callable[[EllipseFit], float]

    def unit(self, length: str) -> str:
        return length and ("", length, f"{length}²")[self.power]


# fmt: off
MEASURES = {
    "diameter": Measure("Diameter", "Of the circle with the same area: 2√(ab).",
                        1, lambda fit: 2 * math.sqrt(fit.a) * math.sqrt(fit.b)),
    "major": Measure("Major diameter", "The longest diameter: 2a.", 1, lambda fit: 2 * fit.a),
    "minor": Measure("Minor diameter", "The shortest diameter: 2b.", 1, lambda fit: 2 * fit.b),
    "aspect": Measure("Aspect ratio", "a / b, which is 1 for a circle.",
                      0, lambda fit: fit.a / fit.b),
    "area": Measure("Area", "π · a · b", 2, lambda fit: fit.area),
    "a": Measure("Semi-major a", "Half of the longest diameter.", 1, lambda fit: fit.a),
    "b": Measure("Semi-minor b", "Half of the shortest diameter.", 1, lambda fit: fit.b),
    "angle": Measure("Angle", "From +x towards +y to the major axis: clockwise on a photo.",
                     0, lambda fit: math.degrees(fit.angle) if fit.has_angle else math.nan),
    "x": Measure("Centre x", "On a photo, x counts from the left edge.",
                 1, lambda fit: fit.center[0]),
    "y": Measure("Centre y", "On a photo, y counts down from the top edge.",
                 1, lambda fit: fit.center[1]),
    "perimeter": Measure("Perimeter", "The length of the outline.", 1, lambda fit: fit.perimeter),
    "eccentricity": Measure("Eccentricity", "0 for a circle, and near 1 for a needle.",
                            0, lambda fit: fit.eccentricity),
}
# fmt: on


@dataclass(frozen=True)
class Reading:
    value: str
    error: str = ""
    interval: str = ""
    """Half the width of the 95% interval."""

    def __str__(self) -> str:
        return self.value + (f" ± {self.error}" if self.error else "")


def readings(result: FitResult, factor: float = 1.0) -> dict[str, Reading]:
    """Return a fit's measures, with lengths times `factor`. Meaningless ones are left out.

    "rms" and "error" are there too, where they are known.
    """
    if (fit := result.fit) is None:
        return {}
    errors, intervals = dict(fit.std_errors or {}), fit.intervals or {}
    # Two digits of the error, or else four of the minor axis, however far off the centre is.
    step = max(min(errors["a"], errors["b"]) / 10, fit.b * 1e-5) if errors else fit.b / 1000
    step = min(step, fit.b / 10)
    steps = {
        "angle": min(max(math.degrees(errors.get("angle", 1)) / 10, 0.001), 0.1),
        "area": min(max((fit.area_error or fit.area / 100) / 10, fit.area * 1e-5), fit.area / 10),
        "perimeter": max(step, fit.perimeter / 3000),
        "aspect": 0.001,
        "eccentricity": 0.001,
    }
    # Along a needle the errors are far larger than across it, and three digits of them will do.
    steps |= {key: max(step, min(errors[key], fit.a) / 100) for key in "axy" if key in errors}
    if fit.area_error is not None:
        errors["area"] = fit.area_error
    found = {}
    for key, measure in MEASURES.items():
        scale = factor**measure.power
        value, own = measure.of(fit) * scale, steps.get(key, step) * scale
        if math.isfinite(value) and own:
            scale = 180 / math.pi if key == "angle" else scale
            spreads = (_error(e[key] * scale, own) for e in (errors, intervals) if key in e)
            found[key] = Reading(to_step(value, own), *spreads)
    for key, distance in {"rms": result.rms, "error": result.error}.items():
        if distance is not None:
            found[key] = Reading(_error(distance * factor, step * factor))
    return found


def notes(result: FitResult) -> list[str]:
    """Return what is worth knowing about a fit, though it is no reason to doubt it."""
    found, fit = [], result.fit
    if fit and (outliers := len(fit.inliers) - int(np.count_nonzero(fit.inliers))):
        found.append(f"It left out {count(outliers, 'outlier')}, marked in red.")
    if fit and fit.a != fit.b and not fit.angle_is_meaningful:
        found.append(
            "The points fix the angle only loosely."
            if fit.has_angle
            else "The points cannot tell this from a circle, so its angle means nothing."
        )
    return found


def factor_text(factor: float) -> str:
    return "√2" if math.isclose(factor**2, 2) else number(factor, 3)


def factor_reason(spread: str, coverage: float) -> str:
    """Say why the PCA fit multiplies the spread s₁ by its factor to get a."""
    return {
        "outline": "Why √2? Going round an ellipse, a point's distance along PC 1 is a·cos t. "
        "The mean of cos² t is ½, so the spread (RMS) is s₁ = a/√2.",
        "filled": "Why 2? Over an evenly filled ellipse, the mean square of the distance along "
        "PC 1 is a²/4, so the spread (RMS) is s₁ = a/2.",
        "cloud": "s₁ is the spread (RMS) along PC 1. The factor makes the ellipse hold "
        f"{100 * coverage:g}% of new points, allowing for how few there are so far.",
    }[spread]


def scale_text(photo: Photo) -> str:
    """Say how large a pixel is, and how that is known."""
    size = photo.pixel_size
    if not photo.has_picture:
        return "This photo is not in the workspace"
    if size.unit == "px":
        return "No scale: sizes are in " + ("px" if size.x == size.y else "pixel widths")
    origin = "set by hand" if photo.scale else "from the file"
    return f"{pixel_size(size.x, size.y, size.unit)}, {origin}"


def _error(error: float, step: float) -> str:
    if error < 1e-6 * step:  # It is only the arithmetic's rounding.
        return "0"
    return to_step(error, step) if error >= step else number(error, 1)
