"""The chain that brings the manifest of any released workspace up to the current version.

A new field with a default needs no code here. A new version appends one function to `MIGRATIONS`,
which changes the parsed manifest of the version before it in place.
"""

import math
from pathlib import PurePosixPath
from typing import Any

from pcadesk.files.workspace.manifest import SAMPLES_PREFIX

Manifest = dict[str, Any]


def _from_version_1(manifest: Manifest) -> None:
    _move_whereabouts(manifest)
    _list_photos(manifest["measuring"])


def _move_whereabouts(manifest: Manifest) -> None:
    """Version 1 kept the checksum and the relative paths of its one source apart from it."""
    whereabouts, source = manifest.pop("whereabouts"), manifest["study"]["source"]
    if source is None:
        return
    paths = [PurePosixPath(path) for path in source["paths"]]
    source["checksum"] = whereabouts["checksum"]
    if whereabouts["sample"]:
        source["paths"] = [f"{SAMPLES_PREFIX}/{path.name}" for path in paths]
    elif pairs := list(zip(paths, whereabouts["relative"], strict=False)):
        # Walk a relative path backwards. The names that ".." hides make no difference.
        path, relative = min(pairs, key=lambda pair: PurePosixPath(pair[1]).parts.count(".."))
        steps = PurePosixPath(relative).parts
        ups = steps.count("..")
        common = path.parts[: len(path.parts) - len(steps) + ups]
        manifest["folder"] = PurePosixPath(*common, *["_"] * ups).as_posix()


def _list_photos(measuring: Manifest) -> None:
    """Version 1 had one photo, on sheet 0. Ellipses on its former photos were in real units."""
    photos, photo = {}, measuring.pop("photo")
    for ellipse in measuring["ellipses"]:
        sheet, former = ellipse["sheet"], ellipse.pop("former_photo")
        if former is not None and not (photo and sheet == 0):
            size = {"x": 1, "y": 1, "unit": ellipse["unit"]}
            photos[sheet] = {"name": former, "sheet": sheet, "calibration": size}
        # Clicks went to sheets 0 and 1, and each table got a later one.
        ellipse["imported"] = sheet > 1 and former is None and ellipse["generator"] is None
    if photo:
        photos[0] = photo | {"sheet": 0, "scale": _scale_of(photo["ruler"], photo["calibration"])}
    measuring["photos"] = list(photos.values())


def _scale_of(ruler: Manifest | None, calibration: Manifest | None) -> Manifest | None:
    """Version 1 kept the line that was measured, and not the width of a pixel that it gave."""
    if ruler is None:
        return None
    (x0, y0), (x1, y1) = ruler["start"], ruler["end"]
    aspect = calibration["y"] / calibration["x"] if calibration and calibration["x"] else 1
    pixels = math.hypot(x1 - x0, (y1 - y0) * aspect)
    return {"width": ruler["length"] / pixels if pixels else None, "unit": ruler["unit"]}


MIGRATIONS = (_from_version_1,)
VERSION = len(MIGRATIONS) + 1


def migrate(manifest: Manifest) -> None:
    for migration in MIGRATIONS[manifest["version"] - 1 :]:
        migration(manifest)
