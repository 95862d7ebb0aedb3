"""The outlines of roughly elliptical objects in a picture, from one place inside one of them."""

from pcadesk.core.outlines.candidates import Example
from pcadesk.core.outlines.finding import (
    MARKS,
    Outline,
    describe,
    find_all,
    find_ellipse,
    find_ellipses,
    find_outline,
    find_similar,
    follow,
    snap_points,
    without_known,
)

__all__ = [
    "MARKS",
    "Example",
    "Outline",
    "describe",
    "find_all",
    "find_ellipse",
    "find_ellipses",
    "find_outline",
    "find_similar",
    "follow",
    "snap_points",
    "without_known",
]
