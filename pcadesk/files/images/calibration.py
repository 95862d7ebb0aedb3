"""Pixel size, frame interval, slice spacing and value calibration, as TIFF files state them.

A scale is right or absent. A print resolution is never taken for one.
"""

import math
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from pcadesk.core.arrays import Array
from pcadesk.document.image_set import PixelSize, Steps, ValueCalibration

OUR_SOFTWARE = "PCA Desk"
_METRES = {"Å": 1e-10, "pm": 1e-12, "nm": 1e-9, "µm": 1e-6, "mm": 1e-3, "cm": 1e-2, "m": 1.0}
_METRES |= {"km": 1e3, "in": 0.0254}
_PREFIXES = {"nm": "nano", "µm": "micro", "mm": "milli", "cm": "centi", "m": "", "km": "kilo"}
_UNITS = {
    f"{prefix}{word}{plural}": unit
    for unit, prefix in _PREFIXES.items()
    for word in ("meter", "metre")
    for plural in ("", "s")
} | {
    spelling: unit
    for unit, spellings in {
        "µm": ("um", "μm", "micron", "microns"),
        "Å": ("å", "angstrom", "angstroms"),
        "in": ("inch", "inches"),
        "s": ("sec", "second", "seconds"),
        "cm⁻¹": ("wavenumber",),
        "": ("pixel", "pixels", "px", "reference frame", "null", "unknown", "index", "_none_"),
    }.items()
    for spelling in spellings
}
_ROUND_DPI = (100, 200, 400)
"""These are a round number of micrometres, which a detector's pixels may really have."""
_PRINT_DPI = (1, 72, 75, 96, 120, 144, 150, 180, 240, 300, 350, 360, 600, 1200)
_MOST_RESOLUTION = 1e8
"""A TIFF states pixels a unit as a fraction of two 32-bit numbers."""
_CENTIMETRE = 3
_ESCAPE = re.compile(r"\\u([0-9A-Fa-f]{4})")

_VALUE_FUNCTIONS: dict[int, Callable[..., Array]] = {
    **dict.fromkeys(range(4), lambda x, *terms: np.polyval(terms[::-1], x)),
    4: lambda x, a, b, *_: a * np.exp(b * x),
    5: lambda x, a, b, *_: a * x**b,
    6: lambda x, a, b, *_: a * np.log(b * x),
    7: lambda x, a, b, c, d, *_: d + (a - d) / (1 + (x / c) ** b),
    9: lambda x, a, b, c, *_: a + b * np.log(x - c),
    10: lambda x, a, b, c, d, *_: c * np.maximum((a - x) / (x - d), 0) ** (1 / b),
    11: lambda x, a, b, c, *_: a * np.exp(-b * x) + c,
}
"""The functions of ImageJ's Analyze > Calibrate, by their numbers in a file."""
_OPTICAL_DENSITY = 21


def pixel_size(x: float, y: float, unit: str, y_unit: str | None = None) -> PixelSize | None:
    """Return a pixel size in the usual spelling of `unit`, or None if this is no real size."""
    unit, y_unit = usual_unit(unit), usual_unit(y_unit or unit)
    if y_unit != unit:
        y *= _METRES.get(y_unit, math.nan) / _METRES.get(unit, math.nan)
    is_real = unit and unit.isprintable() and 1e-100 <= x <= 1e100 and 1e-100 <= y <= 1e100
    return PixelSize(float(x), float(y), unit) if is_real else None


def size_in_metres(x: float, y: float) -> PixelSize | None:
    """Return a microscope's pixel size in the unit that suits it."""
    unit = "nm" if x < 1e-7 else "µm"
    x, y = (float(f"{side / _METRES[unit]:.10g}") for side in (x, y))
    return pixel_size(x, y, unit)


def usual_unit(unit: object) -> str:
    text = _ESCAPE.sub(lambda code: chr(int(code[1], 16)), str(unit)).strip()
    return _UNITS.get(text.lower(), text)


def escaped(text: str, keep: Callable[[str], bool] = lambda c: c.isalnum() or c == " ") -> str:
    """Return ASCII, with Java's escapes for other characters. `usual_unit` undoes them."""
    return "".join(c if c.isascii() and keep(c) else f"\\u{min(ord(c), 0xFFFD):04X}" for c in text)


def read_pixel_size(tiff: Any, page: Any, ome: Mapping[str, str]) -> PixelSize | None:
    """Return the first pixel size that the file states. `ome` is OME's Pixels element."""
    for read in (_from_ome, _from_imagej, _from_instrument):
        with suppress(LookupError, TypeError, ValueError, ZeroDivisionError):
            size = read(tiff, page, ome)
            if size and (page.software == OUR_SOFTWARE or not _is_for_print(size)):
                return size
    return None


def _from_ome(tiff: Any, page: Any, ome: Mapping[str, str]) -> PixelSize | None:
    x, unit = float(ome["PhysicalSizeX"]), ome.get("PhysicalSizeXUnit", "µm")
    if "PhysicalSizeY" not in ome:
        return pixel_size(x, x, unit)
    return pixel_size(x, float(ome["PhysicalSizeY"]), unit, ome.get("PhysicalSizeYUnit", "µm"))


def _from_imagej(tiff: Any, page: Any, ome: Mapping[str, str]) -> PixelSize | None:
    stated, (x, y) = tiff.imagej_metadata, tiff.pages.first.resolution
    if "SCIFIO" in stated and "scales" in stated:
        (x, y, *_), (unit, y_unit, *_) = (str(stated[k]).split(",") for k in ("scales", "units"))
        return pixel_size(float(x), float(y), unit, y_unit)
    unit, y_unit = usual_unit(stated["unit"]), usual_unit(stated.get("yunit", ""))
    if max(x, y) >= 2**31 - 1:  # Micro-Manager divides by its pixel size even if that is 0.
        return None
    # ImageJ counts pixels in the unit of its description. Micro-Manager counts in centimetres.
    length = 0.01 / _METRES[unit] if page.resolutionunit == _CENTIMETRE else 1
    return pixel_size(length / x, length / y, unit, y_unit)


def _from_instrument(tiff: Any, page: Any, ome: Mapping[str, str]) -> PixelSize | None:
    if page.is_lsm:
        return size_in_metres(tiff.lsm_metadata["VoxelSizeX"], tiff.lsm_metadata["VoxelSizeY"])
    if page.is_fei:
        scan, image = tiff.fei_metadata["Scan"], tiff.fei_metadata.get("Image", {})
        is_resized = image.get("ResolutionX", page.imagewidth) != page.imagewidth
        return None if is_resized else size_in_metres(scan["PixelWidth"], scan["PixelHeight"])
    if page.is_sem:  # Zeiss states the size for a picture 1024 pixels wide.
        side = tiff.sem_metadata[""][3] * 1024 / page.imagewidth
        return size_in_metres(side, side)
    keys = page.geotiff_tags
    is_in_metres = keys["GTModelTypeGeoKey"] == 1 and keys["ProjLinearUnitsGeoKey"] == 9001
    x, y, *_ = keys["ModelPixelScale"]
    return pixel_size(x, abs(y), "m") if is_in_metres else None


def _is_for_print(size: PixelSize) -> bool:
    """ImageJ and Bio-Formats take the dpi of any photo for a calibration, and save it as one."""
    dpi = _METRES["in"] / (size.x * _METRES.get(size.unit, math.nan))
    if size.unit == "in":
        return math.isclose(dpi, round(dpi), rel_tol=2e-4)
    if size.unit == "cm":  # JFIF cuts the dots a centimetre to a whole number.
        slack = 2.54 if math.isclose(1 / size.x, round(1 / size.x), rel_tol=1e-5) else 0.03
        return any(abs(dpi - usual) < slack for usual in _PRINT_DPI + _ROUND_DPI)
    return any(math.isclose(dpi, usual, rel_tol=2e-4) for usual in _PRINT_DPI)


def read_steps(tiff: Any, ome: Mapping[str, str]) -> Steps:
    """Return the frame interval and the slice spacing. Of several statements the last counts."""
    imagej, lsm = tiff.imagej_metadata or {}, tiff.lsm_metadata or {}
    stated = [
        ("T", lsm.get("TimeIntervall"), "s"),
        ("Z", 1e6 * lsm["VoxelSizeZ"] if lsm.get("DimensionZ", 1) > 1 else None, "µm"),
        ("T", imagej.get("finterval"), imagej.get("tunit", "s")),
        ("Z", imagej.get("spacing"), imagej.get("zunit", imagej.get("unit", ""))),
        ("T", ome.get("TimeIncrement"), ome.get("TimeIncrementUnit", "s")),
        ("Z", ome.get("PhysicalSizeZ"), ome.get("PhysicalSizeZUnit", "µm")),
    ]
    steps = {}
    for letter, value, unit in stated:
        with suppress(ValueError):
            if 0 < abs(step := float(str(value))) < 1e100:  # A stack may run downwards.
                steps[letter] = step, usual_unit(unit)
    return steps


def read_value_calibration(imagej: Mapping[str, Any]) -> ValueCalibration | None:
    with suppress(KeyError, ValueError, OverflowError):
        terms = tuple(float(imagej[f"c{at}"]) for at in range(5) if f"c{at}" in imagej)
        if int(imagej["cf"]) >= 0 and all(map(math.isfinite, terms)):
            return ValueCalibration(int(imagej["cf"]), terms, usual_unit(imagej.get("vunit", "")))
    return None


def value_function(
    calibration: ValueCalibration, white_is_zero: bool
) -> Callable[[Array], Array] | None:
    """Return the function from stored values to calibrated ones, if we know it."""
    if calibration.function == _OPTICAL_DENSITY:
        return lambda x: np.log10(255 / np.maximum(255.0 - x if white_is_zero else x, 0.5))
    function = _VALUE_FUNCTIONS.get(calibration.function)
    terms = (*calibration.coefficients, *[0.0] * (4 - len(calibration.coefficients)))
    quietly = np.errstate(all="ignore")
    return quietly(lambda values: function(values.astype(float), *terms)) if function else None


def for_imagej(
    size: PixelSize | None, aspect: float, steps: Steps, values: ValueCalibration | None
) -> tuple[tuple[float, float], dict[str, Any]]:
    """Return the TIFF's pixels a unit, and the entries of ImageJ's description."""
    x, y, unit = (size.x, size.y, size.unit) if size else (1.0, aspect, "")
    if min(x, y) * _MOST_RESOLUTION < 1 and unit in _METRES:
        x, y, unit = x * _METRES[unit] * 1e9, y * _METRES[unit] * 1e9, "nm"
    if not (min(x, y) * _MOST_RESOLUTION >= 1 and max(x, y) <= _MOST_RESOLUTION):
        x, y, unit = 1.0, 1.0, ""
    stated: dict[str, Any] = {"unit": escaped(unit)} if unit else {}
    for letter, key, usual in (("T", "finterval", "s"), ("Z", "spacing", unit)):
        if letter in steps:
            stated[key], own_unit = steps[letter]
            if own_unit not in ("", usual):
                stated[f"{letter.lower()}unit"] = escaped(own_unit)
    if values:
        stated |= {f"c{at}": term for at, term in enumerate(values.coefficients)}
        stated |= {"cf": values.function, "vunit": escaped(values.unit or "Gray Value")}
    return (1 / x, 1 / y), stated


def for_ome(size: PixelSize | None, steps: Steps) -> dict[str, Any]:
    """Return the attributes of OME's Pixels element."""
    known = {"TimeIncrement": steps.get("T"), "PhysicalSizeZ": steps.get("Z")}
    if size:
        known |= {"PhysicalSizeX": (size.x, size.unit), "PhysicalSizeY": (size.y, size.unit)}
    stated: dict[str, object] = {}
    for key, step in known.items():
        if step and step[1]:
            stated[key], stated[f"{key}Unit"] = step
    return stated
