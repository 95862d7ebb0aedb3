"""The rows of data into numbers.

Each block of lines goes to numpy's parser. Only a block that it refuses is read row by row, which
understands more and can say what is wrong. Whatever numpy accepts must mean the same there.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from pcadesk.core.arrays import Array
from pcadesk.core.errors import InputError
from pcadesk.core.progress import Progress
from pcadesk.files.points.cells import (
    COMMENT_MARKS,
    SPACES,
    Cell,
    Row,
    content_lines,
    is_number,
    number,
    settle_decimal_mark,
    split_rows,
    ungrouped,
    with_hyphens,
    without_brackets,
)
from pcadesk.files.points.layout import TableLayout


@dataclass(frozen=True)
class Body:
    """Two chosen columns of a table."""

    layout: TableLayout
    columns: tuple[int, int]

    def read(self, decimal: str, progress: Progress) -> Array:
        """Return the points (n, 2)."""
        parts, line = [], self.layout.first_rows[0].line
        for done, block in enumerate(self.layout.blocks, 1):
            points, count = self._read_quickly(block, decimal)
            if points is None:
                rows = self._rows(block, line)
                points = np.reshape([self._point(row, decimal) for row in rows], (-1, 2))
            parts.append(points)
            line += count
            progress(done / len(self.layout.blocks))
        return np.concatenate(parts)

    def decimal_mark(self, progress: Progress) -> str:
        """Return the decimal mark that the numbers show, or raise `AmbiguousNumbers`."""
        separator, blocks = self.layout.separator, self.layout.blocks
        sign_of_commas = '"' if separator == "," else ","
        if separator != ";" and not any(sign_of_commas in block for block in blocks):
            # Points are decimal ones then, unless the first rows show that they part thousands.
            blocks = () if separator == "," else blocks[:1]
        cells = self._numeric_cells(blocks, progress)
        return settle_decimal_mark(cells, self.columns, separator == ";")

    def _numeric_cells(self, blocks: tuple[str, ...], progress: Progress) -> Iterator[Cell]:
        """Yield the cells of numbers, from the blocks that may have a decimal mark."""
        others = [column for column in self.layout.numeric if column not in self.columns]
        line = self.layout.first_rows[0].line
        for block in blocks:
            progress(0)
            plain = not any(mark in block for mark in ".,") or self._has_only_integers(block)
            # The chosen columns come first, since another may hold a date or a version.
            for columns in () if plain else (self.columns, others):
                for row in self._rows(block, line):
                    yield from (Cell(row.line, column, row.cell(column)) for column in columns)
            line += len(block.splitlines())

    def _has_only_integers(self, block: str) -> bool:
        """Say whether the chosen columns can be read without any decimal mark."""
        separator = self.layout.separator
        text = _in_cells(with_hyphens(block), separator, lambda cells: cells.replace(",", "?"))
        return self._load(text.replace(".", "?").splitlines()) is not None

    def _read_quickly(self, block: str, decimal: str) -> tuple[Array | None, int]:
        """Return the points (n, 2) if numpy can read the block, and its number of lines."""
        separator = self.layout.separator
        lines = _respelled(without_brackets(block), separator, decimal).splitlines()
        has_comments = any(mark[0] in block and mark in block for mark in COMMENT_MARKS)
        points = None if has_comments else self._load(lines)
        if points is None:
            points = self._load(content_lines(lines, separator))
        return points, len(lines)

    def _load(self, lines: list[str]) -> Array | None:
        separator, width = self.layout.separator, len(self.layout.names)
        top = next(filter(str.strip, lines), None)
        if top is None:
            return None
        # Naming every column, and any empty ones after them, makes numpy check each row's length.
        padded = top.count(separator) + 1 if separator != SPACES and top.endswith(separator) else 0
        kinds = ["f8" if column in self.columns else "U1" for column in range(max(width, padded))]
        try:
            table = np.loadtxt(
                lines,
                dtype=[(f"f{column}", kind) for column, kind in enumerate(kinds)],
                delimiter=None if separator == SPACES else separator,
                comments=None,
                quotechar='"',
                ndmin=1,
            )
        except ValueError:
            return None
        points = np.column_stack([table[f"f{column}"] for column in self.columns])
        swallowed = len(points) < len(lines) and len(points) < len(lines) - lines.count("")
        spilled = any(table[f"f{column}"].any() for column in range(width, padded))
        return points if np.isfinite(points).all() and not swallowed and not spilled else None

    def _rows(self, block: str, line: int) -> Iterator[Row]:
        """Yield the rows that should hold a point: not comments, gaps, or the header again."""
        x, y = self.columns
        header = self.layout.names[x], self.layout.names[y]
        for row in split_rows(block.splitlines(), self.layout.separator, line):
            cells = row.cell(x), row.cell(y)
            if not row.is_comment and (
                cells != header if any(cells) else self._has_wrong_length(row)
            ):
                yield row

    def _has_wrong_length(self, row: Row) -> bool:
        """Say whether a row's length shows that its cells are not in their columns."""
        if any(map(is_number, row.cells[len(self.layout.names) :])):
            return True
        if self.layout.separator == SPACES:  # A missing value leaves no gap there.
            return len(row.cells) <= self.layout.numeric[-1]
        return not row.has_separator

    def _point(self, row: Row, decimal: str) -> list[float]:
        point = []
        for column in self.columns:
            if (value := number(row.cell(column), decimal)) is None:
                raise InputError(f"line {row.line} {self._fault(row, column, decimal)}.")
            point.append(value)
        if self._has_wrong_length(row):
            width = len(self.layout.names)
            hint = "; a number with a comma in it needs quotes"
            raise InputError(
                f"line {row.line} has {len(row.cells)} values for {width} columns"
                f"{hint if self.layout.separator == ',' else ''}."
            )
        return point

    def _fault(self, row: Row, column: int, decimal: str) -> str:
        cell, name = row.cell(column), self.layout.names[column]
        place = f"column {name[:40]!r}" if name else f"column {column + 1}"
        if not cell:
            return f"has no value in {place}"
        if is_number(cell):
            mark = "point" if decimal == "." else "comma"
            return f"has {cell[:40]!r} in {place}, which is not a number with a decimal {mark}"
        return f"has {cell[:40]!r} in {place}, which is not a finite number"


def _respelled(block: str, separator: str, decimal: str) -> str:
    """Return the block with its numbers as numpy writes them."""
    block = _in_cells(with_hyphens(block), separator, lambda cells: ungrouped(cells, decimal))
    if decimal == ".":
        return block
    block = block.replace(".", "?")  # A point that is left is a fault, and numpy must not read it.
    return _in_cells(block, separator, lambda cells: cells.replace(",", "."))


def _in_cells(block: str, separator: str, change: Callable[[str], str]) -> str:
    """Return the block after a change to its text that must not touch separating commas."""
    if separator != ",":
        return change(block)
    parts = block.split('"')
    if len(parts) > 1:
        parts[1::2] = change('"'.join(parts[1::2])).split('"')
    return '"'.join(parts)
