"""Changes to the list of ellipses and to the photo, each from one value to the next."""

import re
from collections.abc import Iterable
from dataclasses import replace

from pcadesk.document.ellipses import PHOTO_SHEET, EllipsesState, Photo, PointSet
from pcadesk.files.images.calibration import pixel_size


def tidy_name(name: str) -> str:
    """Return a name as one line of visible characters."""
    return "".join(filter(str.isprintable, " ".join(name.split())))


def tidy_unit(unit: str) -> str:
    """Return a unit in its usual spelling: "µm" for "um"."""
    size = pixel_size(1, 1, tidy_name(unit))
    return size.unit if size else tidy_name(unit)


def distinct_name(name: str, ellipses: Iterable[PointSet]) -> str:
    """Return a name that the user gave, marked if it is taken: "Cell 3 (2)"."""
    taken = {each.name for each in ellipses}
    marked = (f"{name} ({number})" for number in range(2, len(taken) + 2))
    return next(each for each in (name, *marked) if each not in taken)


def free_name(name: str, ellipses: Iterable[PointSet]) -> str:
    """Return the name, counted on until no ellipse has it: after "Cell 1" comes "Cell 2"."""
    taken = {each.name for each in ellipses}
    numbered = re.fullmatch(r"(.*?)([0-9]{1,9})", name, re.DOTALL)
    stem, digits = numbered.groups() if numbered else (f"{name} ", "1")
    number = int(digits)
    while name in taken:
        number += 1
        name = f"{stem}{number:0{len(digits)}}"
    return name


def assuming(ellipse: PointSet, spread: str) -> PointSet:
    """Say what the points are. Fits to the boundary suit only an outline."""
    if spread == ellipse.spread:
        return ellipse
    if spread == "outline":
        compared = () if ellipse.sheet == PHOTO_SHEET else ("pca",)
        return replace(ellipse, spread=spread, method="geometric", compared=compared)
    return replace(ellipse, spread=spread, method="pca", compared=())


def with_ellipse(measuring: EllipsesState, index: int, ellipse: PointSet) -> EllipsesState:
    ellipses = measuring.ellipses
    return _tidy(measuring, (*ellipses[:index], ellipse, *ellipses[index + 1 :]))


def without_ellipse(measuring: EllipsesState, index: int) -> EllipsesState:
    return _tidy(measuring, measuring.ellipses[:index] + measuring.ellipses[index + 1 :])


def with_another(measuring: EllipsesState, like: PointSet) -> EllipsesState:
    """Add an empty ellipse on the same sheet as this one, to be fitted in the same way."""
    name = free_name(like.name, measuring.ellipses)
    empty = replace(like, name=name, coordinates=b"", generator=None, sample=False)
    return replace(measuring, ellipses=(*measuring.ellipses, empty))


def with_arrival(measuring: EllipsesState, ellipse: PointSet) -> EllipsesState:
    """Add points from elsewhere. They share no axes with others, so they get their own sheet."""
    kept = tuple(each for each in measuring.ellipses if _stays(each) or each.sheet == PHOTO_SHEET)
    name = distinct_name(tidy_name(ellipse.name) or "Points", kept)
    arrival = replace(ellipse, name=name, sheet=free_sheet(measuring))
    return replace(measuring, ellipses=(*kept, arrival))


def with_photo(
    measuring: EllipsesState, photo: Photo | None, name: str = "Ellipse 1"
) -> EllipsesState:
    """Change the photo. What was measured on the old one stays, and the new one has no points."""
    lifted = (_off_photo(each, measuring) for each in measuring.ellipses)
    kept = tuple(filter(_stays, lifted))
    return _tidy(replace(measuring, photo=photo), kept, name)


def free_sheet(measuring: EllipsesState) -> int:
    return max(each.sheet for each in measuring.ellipses) + 1


def _off_photo(ellipse: PointSet, measuring: EllipsesState) -> PointSet:
    """Move an ellipse from the photo to a new sheet in real units, where its figures still hold."""
    if ellipse.sheet != PHOTO_SHEET:
        return ellipse
    size = measuring.pixel_size(ellipse)
    return replace(
        ellipse.with_points(ellipse.points * (size.x, size.y)),
        sheet=free_sheet(measuring),
        unit=size.unit,
        former_photo=measuring.photo_name(ellipse),
    )


def _stays(ellipse: PointSet) -> bool:
    """An empty ellipse, or a sample as it came, makes way for what arrives."""
    return ellipse.count > 0 and not ellipse.sample


def _tidy(
    measuring: EllipsesState, ellipses: tuple[PointSet, ...], name: str = "Ellipse 1"
) -> EllipsesState:
    """Keep an ellipse to click points into, and one through which the photo can be reached."""
    if measuring.photo and all(each.sheet != PHOTO_SHEET for each in ellipses):
        ellipses += (PointSet(free_name(name, ellipses), sheet=PHOTO_SHEET, compared=()),)
    return replace(measuring, ellipses=ellipses or (PointSet(sheet=free_sheet(measuring)),))
