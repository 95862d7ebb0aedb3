"""Pixel size, frame interval and slice spacing, as ImageJ and OME state them.

A print resolution is never taken for a pixel size.
"""

import math
import re
from collections.abc import Mapping
from contextlib import suppress
from xml.etree import ElementTree

from pcadesk.document.image_set import PixelSize, Steps

OUR_SOFTWARE = "PCA Desk"
_METRES = {"Å": 1e-10, "pm": 1e-12, "nm": 1e-9, "µm": 1e-6, "mm": 1e-3, "cm": 1e-2, "m": 1.0}
_METRES |= {"km": 1e3, "in": 0.0254}

_SPELLINGS = {
    "µm": ("um", "μm", "micron", "microns", "micrometer", "micrometers", "micrometre"),
    "Å": ("å", "angstrom", "angstroms"),
    "nm": ("nanometer", "nanometers", "nanometre"),
    "mm": ("millimeter", "millimeters", "millimetre"),
    "cm": ("centimeter", "centimeters", "centimetre"),
    "m": ("meter", "meters", "metre"),
    "in": ("inch", "inches"),
    "s": ("sec", "second", "seconds"),
    "": ("pixel", "pixels", "px", "reference frame"),
}
_UNITS = {spelling: unit for unit, spellings in _SPELLINGS.items() for spelling in spellings}
_PRINT_DPI = (72, 75, 96, 100, 120, 144, 150, 180, 200, 240, 300, 350, 360, 400, 600, 1200)
_MOST_RESOLUTION = 1e8
"""A TIFF states pixels a unit as a fraction of two 32-bit numbers."""
_ESCAPE = re.compile(r"\\u([0-9A-Fa-f]{4})")


def pixel_size(x: float, y: float, unit: str, y_unit: str | None = None) -> PixelSize | None:
    """Return a pixel size in the usual spelling of `unit`, or None if this is no real size."""
    unit, y_unit = _usual(unit), _usual(y_unit or unit)
    if y_unit != unit:
        y *= _METRES.get(y_unit, math.nan) / _METRES.get(unit, math.nan)
    is_real = unit and unit.isprintable() and 0 < x < math.inf and 0 < y < math.inf
    return PixelSize(x, y, unit) if is_real else None


def _usual(unit: str) -> str:
    return _UNITS.get(unit.strip().lower(), unit.strip())


def _unescaped(unit: object) -> str:
    return _ESCAPE.sub(lambda code: chr(int(code[1], 16)), str(unit))


def _escaped(unit: str) -> str:
    return "".join(c if c.isascii() and c.isalnum() else f"\\u{ord(c):04X}" for c in unit)


def from_imagej(
    metadata: Mapping[str, object], resolution: tuple[float, float], software: str
) -> PixelSize | None:
    """Return the pixel size of an ImageJ file, whose resolution is in pixels a unit."""
    if min(resolution) <= 0:
        return None
    unit, y_unit = (_unescaped(metadata.get(key, "")) for key in ("unit", "yunit"))
    size = pixel_size(1 / resolution[0], 1 / resolution[1], unit, y_unit)
    return None if size and software != OUR_SOFTWARE and _is_for_print(size) else size


def _is_for_print(size: PixelSize) -> bool:
    """ImageJ takes the dpi of any photo that it opens for a calibration, and saves it as one."""
    if size.unit not in ("in", "cm"):
        return False
    dpi = _METRES["in"] / (size.x * _METRES[size.unit])
    is_usual = round(dpi) in _PRINT_DPI or (size.unit == "in" and dpi > min(_PRINT_DPI))
    return is_usual and math.isclose(dpi, round(dpi), rel_tol=2e-4)


def for_imagej(size: PixelSize) -> tuple[tuple[float, float], str]:
    """Return pixels a unit, and the unit as ImageJ's description spells it, which is ASCII."""
    x, y, unit = size.x, size.y, size.unit
    if min(x, y) * _MOST_RESOLUTION < 1 and unit in _METRES:
        x, y, unit = x * _METRES[unit] * 1e9, y * _METRES[unit] * 1e9, "nm"
    return (1 / x, 1 / y), _escaped(unit)


def from_ome(xml: str) -> list[PixelSize | None]:
    """Return the pixel size of each image that an OME description lists."""
    try:
        return [_from_ome_image(stated) for stated in _ome_images(xml)]
    except ValueError:
        return []


def _ome_images(xml: str) -> list[dict[str, str]]:
    try:
        return [each.attrib for each in ElementTree.fromstring(xml).iterfind("{*}Image/{*}Pixels")]
    except ElementTree.ParseError:
        return []


def _from_ome_image(stated: Mapping[str, str]) -> PixelSize | None:
    x, unit = stated.get("PhysicalSizeX", "0"), stated.get("PhysicalSizeXUnit", "µm")
    if "PhysicalSizeY" not in stated:
        return pixel_size(float(x), float(x), unit)
    y, y_unit = stated["PhysicalSizeY"], stated.get("PhysicalSizeYUnit", "µm")
    return pixel_size(float(x), float(y), unit, y_unit)


def steps_from_imagej(metadata: Mapping[str, object]) -> Steps:
    return _steps(
        T=(metadata.get("finterval"), metadata.get("tunit", "s")),
        Z=(metadata.get("spacing"), metadata.get("zunit", metadata.get("unit", ""))),
    )


def steps_from_ome(xml: str) -> Steps:
    """Return the steps of the first image that an OME description lists."""
    stated = next(iter(_ome_images(xml)), {})
    return _steps(
        T=(stated.get("TimeIncrement"), stated.get("TimeIncrementUnit", "s")),
        Z=(stated.get("PhysicalSizeZ"), stated.get("PhysicalSizeZUnit", "µm")),
    )


def _steps(**stated: tuple[object, object]) -> Steps:
    steps = {}
    for letter, (value, unit) in stated.items():
        with suppress(ValueError):
            if 0 < abs(step := float(str(value))) < math.inf:  # A stack may run downwards.
                steps[letter] = step, _usual(_unescaped(unit))
    return steps


def steps_for_imagej(steps: Steps, pixel_unit: str) -> dict[str, object]:
    """Return the entries of ImageJ's description, which names a unit only where it is unusual."""
    stated: dict[str, object] = {}
    for letter, key, usual in (("T", "finterval", "s"), ("Z", "spacing", pixel_unit)):
        if letter in steps:
            stated[key], unit = steps[letter]
            if _escaped(unit) not in ("", usual):
                stated[f"{letter.lower()}unit"] = _escaped(unit)
    return stated


def for_ome(size: PixelSize | None, steps: Steps) -> dict[str, object]:
    """Return the attributes of OME's Pixels element."""
    known = {"TimeIncrement": steps.get("T"), "PhysicalSizeZ": steps.get("Z")}
    if size:
        known |= {"PhysicalSizeX": (size.x, size.unit), "PhysicalSizeY": (size.y, size.unit)}
    stated: dict[str, object] = {}
    for key, step in known.items():
        if step and step[1]:
            stated[key], stated[f"{key}Unit"] = step
    return stated
