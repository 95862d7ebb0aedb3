"""Tables of points, as people save, export, log, type or paste them."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from numbers import Integral
from pathlib import Path
from typing import TypeAlias

from pcadesk.core.arrays import Array
from pcadesk.core.errors import InputError
from pcadesk.core.progress import Progress, silent
from pcadesk.files.points.body import Body
from pcadesk.files.points.cells import DECIMAL_MARKS, AmbiguousNumbers
from pcadesk.files.points.layout import TableLayout, bare_name, find_layout, is_index_name
from pcadesk.files.points.logs import log_layout
from pcadesk.files.points.text import check_format, file_blocks, text_blocks

__all__ = [
    "AmbiguousColumns",
    "AmbiguousNumbers",
    "PointTable",
    "bare_name",
    "parse_table",
    "read_points",
    "read_table",
]

_PREVIEW_ROWS = 8
Columns: TypeAlias = Sequence[str | int]
"""Two names, or two positions counted from 1."""

_X = re.compile(r"X|(?<![a-z])x|x(?![a-z])")
_WITH_TEXT = re.compile(r"(?:[\s=]|\D:)[-+]?\d++\.\d++$|^[-+]?\d++\.\d++[^.]")
_AXIS = re.compile(
    r"""(?P<stem> axis | dim | coords? | \w*centroid\w*? ) [-_ ]? (?P<number>\d)
      | (?P<before> .* )
        (?: (?P<x> col(?:umn)?s? ) | rows?
          | (?<![a-z]) (?P<vague> (?P<vague_x> cc?|sample|left|horizontal) | rr?|line|top|vertical)
            (?![a-z]) )
        (?P<after> .* )""",
    re.VERBOSE,
)


class AmbiguousColumns(InputError):
    """A table has more than one pair of columns that could be x and y, so the user must choose."""


@dataclass(frozen=True, eq=False)
class PointTable:
    """A table whose layout is known, and whose numbers are read when the columns are."""

    name: str
    _layout: TableLayout = field(repr=False)

    @property
    def headers(self) -> tuple[str, ...]:
        """One label a column: its name, or "Column 3"."""
        return _labels(self._layout)

    @property
    def preview(self) -> tuple[tuple[str, ...], ...]:
        """The cells of the first few rows, one a column."""
        columns = range(len(self.headers))
        return tuple(
            tuple(map(row.cell, columns)) for row in self._layout.first_rows[:_PREVIEW_ROWS]
        )

    def points(
        self,
        columns: Columns | None = None,
        *,
        decimal: str | None = None,
        progress: Progress = silent,
    ) -> Array:
        """Return the points (n, 2) as float64.

        `columns` is two names or two positions counted from 1, and `decimal` is "." or ",". Where
        the table does not settle one that is left out, `AmbiguousColumns` or `AmbiguousNumbers` is
        raised.
        """
        if decimal not in (None, *DECIMAL_MARKS):
            raise InputError(f"The decimal mark is '.' or ',', not {decimal!r}.")
        with _naming(self.name):
            body = Body(self._layout, _choose_columns(self._layout, columns))
            points = body.read(decimal or body.decimal_mark(progress), progress)
            if not len(points):
                raise InputError("the chosen columns have no values.")
            return points


def parse_table(text: str, name: str) -> PointTable:
    """Return the table in this text. Messages call it by the name."""
    with _naming(name):
        return PointTable(name, _layout(text_blocks(text), silent))


def read_table(path: str | os.PathLike[str], progress: Progress = silent) -> PointTable:
    """Return the table in a CSV, TSV or text file."""
    path = Path(path)
    name = path.name or str(path)
    with _naming(name):
        try:
            return PointTable(name, _layout(file_blocks(path, progress), progress))
        except InputError:
            check_format(path)
            raise


def read_points(
    path: str | os.PathLike[str], columns: Columns | None = None, *, decimal: str | None = None
) -> Array:
    """Return the points (n, 2) in a table file. The options are those of `PointTable.points`."""
    return read_table(path).points(columns, decimal=decimal)


def _layout(blocks: list[str], progress: Progress) -> TableLayout:
    return log_layout(blocks, progress) or find_layout(blocks)


@contextmanager
def _naming(name: str) -> Iterator[None]:
    """Put the table's name before the cause of any failure."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"Cannot read {name}: {error}") from None
    except MemoryError:
        raise InputError(f"Cannot read {name}: there is not enough memory for it.") from None


def _labels(layout: TableLayout) -> tuple[str, ...]:
    return tuple(name or f"Column {position}" for position, name in enumerate(layout.names, 1))


def _choose_columns(layout: TableLayout, columns: Columns | None) -> tuple[int, int]:
    """Return the positions from 0 of the columns asked for, or of the only two that make sense."""
    if columns is None:
        return _evident_columns(layout)
    if isinstance(columns, str) or not hasattr(columns, "__len__") or len(columns) != 2:
        raise InputError(f"the columns must be two names or two positions, not {columns!r}.")
    x, y = (_position(layout, column) for column in columns)
    if x == y:
        raise InputError(f"x and y cannot both be column {x + 1}.")
    return x, y


def _position(layout: TableLayout, column: str | int) -> int:
    names = _labels(layout)
    if isinstance(column, str) and not (column.isdecimal() and 1 <= int(column) <= len(names)):
        wanted = column.strip()
        for spelled in (str, str.casefold, bare_name):
            found = [
                i for i, name in enumerate(names) if spelled(name) in (wanted, wanted.casefold())
            ]
            if len(found) > 1:
                raise AmbiguousColumns(f"several columns are headed {column!r}; give positions.")
            if found:
                return found[0]
    elif isinstance(column, Integral | str) and 1 <= int(column) <= len(names):
        return int(column) - 1
    raise InputError(f"it has no column {column!r}; counted from 1, they are {_listed(names)}.")


def _evident_columns(layout: TableLayout) -> tuple[int, int]:
    names = [bare_name(name) for name in layout.names]
    if names.count("x") == names.count("y") == 1:
        return names.index("x"), names.index("y")
    if len(pairs := _named_pairs(layout) or _image_axes(layout)) == 1:
        return pairs[0]
    candidates = [column for column in layout.numeric if column < len(names)]
    if layout.index in candidates:
        name = layout.names[layout.index]
        if len(candidates) > 2 or (any(names) and is_index_name(name) and "y" not in names):
            candidates.remove(layout.index)
    if len(candidates) == 2:
        if not any(names) and (column := _column_with_text(layout)) is not None:
            raise AmbiguousColumns(
                f"column {column + 1} has text joined to its numbers; "
                "remove the text, or choose the two for x and y."
            )
        return candidates[0], candidates[1]
    if len(candidates) < 2:
        raise AmbiguousColumns(
            "it has only one column of numbers besides its index, so choose the two for x and y."
        )
    shown = _labels(layout)
    listing = _listed([shown[column] for column in candidates])
    if len(layout.first_rows) == 2 and len(layout.blocks) == 1 and len(candidates) > 4:
        listing = "a table has one point a row"
    raise AmbiguousColumns(
        f"it has {len(candidates)} columns of numbers ({listing}), so choose the two for x and y."
    )


def _column_with_text(layout: TableLayout) -> int | None:
    """Return a column of cells such as "raw 4.2" or "4.2*F", which may be meant as x or y."""
    for column in range(len(layout.names)):
        cells = {row.cell(column) for row in layout.first_rows}
        if column not in layout.numeric and len(cells) > 2 and all(map(_WITH_TEXT.search, cells)):
            return column
    return None


def _named_pairs(layout: TableLayout) -> list[tuple[int, int]]:
    """Return the pairs of columns whose names differ in an x and a y, such as XM and YM."""
    positions = defaultdict(list)
    for column, name in enumerate(layout.names):
        positions[name.lower()].append(column)
    return [
        (column, twin)
        for column, name in enumerate(layout.names)
        for letter in _X.finditer(name[:100])
        for twin in positions[f"{name[: letter.start()]}y{name[letter.end() :]}".lower()][:2]
    ]


def _image_axes(layout: TableLayout) -> list[tuple[int, int]]:
    """Return the pairs of columns that hold an image's column (x) and row (y).

    napari and regionprops number the axes as NumPy does, so that the last one is x.
    """
    axes: defaultdict[str, dict[int, int]] = defaultdict(dict)
    has_others = len({*layout.numeric} - {layout.index}) > 2  # Then r and c may mean anything.
    for column, name in enumerate(layout.names):
        found = _AXIS.fullmatch(bare_name(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name[:100])))
        if found and column in layout.numeric and not (found["vague"] and has_others):
            number = int(found["number"] or bool(found["x"] or found["vague_x"]))
            axes[found["stem"] or found["before"] + found["after"]][number] = column
    pairs = {
        stem: (columns[max(columns)], columns[max(columns) - 1])
        for stem, columns in axes.items()
        if max(columns) - 1 in columns
    }
    return [pairs["centroid"]] if "centroid" in pairs else list(pairs.values())


def _listed(names: Sequence[str]) -> str:
    return ", ".join(name[:40] for name in names[:16]) + (", …" if len(names) > 16 else "")
