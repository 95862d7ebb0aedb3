"""Tables of points, as people save, export, type or paste them."""

from pcadesk.files.points.columns import AmbiguousColumns
from pcadesk.files.points.names import bare_name
from pcadesk.files.points.numbers import AmbiguousNumbers
from pcadesk.files.points.table import PointTable, parse_table, read_points, read_table

__all__ = [
    "AmbiguousColumns",
    "AmbiguousNumbers",
    "PointTable",
    "bare_name",
    "parse_table",
    "read_points",
    "read_table",
]
