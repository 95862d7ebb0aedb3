"""How a table is laid out, judged from its first lines: separator, names and data."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

from pcadesk.core.errors import InputError
from pcadesk.files.points.cells import (
    SPACES,
    Row,
    is_number,
    split_line,
    split_rows,
    stands_for_number,
)

_SEPARATORS = ("\t", ";", "|", ",", SPACES)
_HEADS = (100, 1000, 10_000)
"""How many lines are looked at: more only while the rows of numbers have not started."""
_TYPICAL = 20
"""How many rows of numbers show what the table's rows are like."""
_WIDE = 200
"""A single row with more numbers than this is enough for that."""
_SUMMARIES = {"mean", "average", "median", "sd", "std", "stdev", "min", "max", "sum", "total"}
_UNIT = re.compile(r"[(\[].*[)\]]|[-:%°]+|[nµμumck]?m|px|pixels?|in|m?s|deg|[nµμum][TGV]")
_INDEX_NAMES = {"", "#", "id", "i", "n", "no", "no.", "nr", "nr.", "index", "point", "unnamed: 0"}


@dataclass(frozen=True)
class TableLayout:
    """Columns count from 0 here."""

    separator: str
    names: tuple[str, ...]
    """One a column; empty where the table gives none."""
    numeric: tuple[int, ...]
    """The columns that hold numbers."""
    index: int | None
    """The column that only numbers the rows."""
    first_rows: tuple[Row, ...]
    blocks: tuple[str, ...]
    """The text from the first row of data to the last."""


def find_layout(blocks: list[str]) -> TableLayout:
    separator, rows = _head(blocks)
    # A preamble may hold numbers too, so judge the table by the last of these rows.
    typical = [row for row in rows if len(row.numbers) >= 2][-_TYPICAL:]
    if not typical:
        raise InputError(_why_no_pairs(rows))
    usual = Counter(row.numbers for row in reversed(typical)).most_common(1)[0][0]
    votes = Counter(column for row in typical for column in row.numbers)
    numeric = tuple(sorted(c for c in votes if c in usual or 2 * votes[c] > len(typical)))
    width = Counter(len(row.cells) for row in reversed(typical)).most_common(1)[0][0]
    width = max(width, numeric[-1] + 1)

    first = _first_data_row(rows, numeric, width)
    data = [row for row in rows[first:] if not row.is_comment]
    counted = counts_rows(data, numeric[0])
    row_names = numeric[0] == (0 if counted else 1)
    names = _find_names(rows[max(first - 3, 0) : first], separator, width, numeric, row_names)
    is_index = counted or (any(names) and all(map(is_index_name, names[numeric[0] :][:1])))
    index = numeric[0] if is_index else None
    body = from_line(blocks, data[0].line)
    if not _is_summary(data[0]):
        body[-2:] = [_without_summary("".join(body[-2:]), separator)]
    return TableLayout(separator, names, numeric, index, tuple(data), tuple(body))


def _head(blocks: list[str]) -> tuple[str, list[Row]]:
    """Return the separator that suits the first lines, and their rows."""
    for count in _HEADS:
        lines = "".join(blocks[: 1 + count // 100]).splitlines()
        separator, rows = _best_split(lines[:count])
        started = sum(len(row.numbers) >= 2 for row in rows[-2 * _TYPICAL :]) >= _TYPICAL
        started |= any(len(row.numbers) > _WIDE for row in rows[-1:])
        if started or (len(lines) <= count and len(blocks) <= 1 + count // 100):
            break
    return separator, rows


def from_line(blocks: list[str], line: int) -> list[str]:
    rest = iter(blocks)
    while len(lines := next(rest).splitlines(keepends=True)) < line:
        line -= len(lines)
    return ["".join(lines[line - 1 :]), *rest]


def _best_split(lines: list[str]) -> tuple[str, list[Row]]:
    splits = {
        separator: list(split_rows(lines, separator))
        for separator in _SEPARATORS
        if separator == SPACES or any(separator in line for line in lines)
    }
    # Two columns that were lined up by hand have varying runs of tabs, which are not empty cells.
    two_words = all(len(row.cells) == 2 or row.is_comment for row in splits[SPACES])
    if two_words and len({len(row.cells) for row in splits.get("\t", ())}) > 1:
        del splits["\t"]

    def score(separator: str) -> float:
        """Count the rows of numbers. A row with one number counts only to break a tie."""
        # Commas and spaces also stand inside numbers, dates and remarks, and so count for less.
        doubtful, total = separator in (",", SPACES), 0.0
        for row in splits[separator]:
            numbers = sum(not row.cells[column].endswith(",") for column in row.numbers)
            if numbers and row.has_separator:
                total += (numbers / len(row.cells) if doubtful else 2) * (numbers > 1 or 1e-3)
        return total

    best = max(splits, key=score)
    return best, splits[best]


def _why_no_pairs(rows: list[Row]) -> str:
    for row in rows:
        if row.numbers:
            return (
                f"line {row.line} has only one number, and no line has the two that a point needs."
            )
    return "it has no rows of numbers." if rows else "it is empty."


def _first_data_row(rows: list[Row], numeric: tuple[int, ...], width: int) -> int:
    """Return where the data start. A damaged first row is data, so that it is not passed over."""
    content = [row for row in rows if not row.is_comment]
    header = next((i for i, row in enumerate(content) if heads_x_and_y(row)), None)
    if header is not None:
        before, after = (
            sum(row.numbers >= {*numeric} for row in part)
            for part in (content[:header], content[header + 1 :])
        )
        if before <= 3 and after:  # Those before are settings, such as "640,480".
            content = content[header + 1 :]
    first = max(range(len(content)), key=lambda i: len(content[i].numbers & {*numeric}))
    while first and _is_data(
        content[first - 1], content[first], numeric, width, header is not None
    ):
        first -= 1
    return rows.index(content[first])


def _is_data(row: Row, below: Row, numeric: tuple[int, ...], width: int, headed: bool) -> bool:
    """Say whether a row just above the data is one of them, or a header, a title or a setting."""
    if not row.has_separator:
        splits = (split_line(row.cells[0], separator) for separator in _SEPARATORS)
        is_pair = any(len(cells) == 2 and all(map(is_number, cells)) for cells in splits)
        return is_pair or (headed and bool(row.numbers))  # Some formats start with a count.
    cells = [row.cell(column) for column in numeric]
    if row.cells == ["", *map(str, range(width - 1))]:
        return False  # How pandas heads columns that have no names.
    if not row.numbers & {*numeric}:
        return sum(map(stands_for_number, cells)) >= 2
    starts_with_a_word = cells[0] and not stands_for_number(cells[0])
    set_apart = len(row.cells) != width or below.line > row.line + 1
    return headed or not (starts_with_a_word and set_apart)


def counts_rows(data: list[Row], column: int) -> bool:
    cells = [row.cell(column).removesuffix(".") for row in data[:5]]
    if len(cells) < 3 or not all(cell.isdecimal() and len(cell) < 12 for cell in cells):
        return False
    return all(int(after) == int(before) + 1 for before, after in pairwise(cells))


def _is_summary(row: Row) -> bool:
    return any(cell.casefold().rstrip(":") in _SUMMARIES for cell in row.cells[:2])


def _without_summary(text: str, separator: str) -> str:
    """Drop last rows such as the Mean, SD, Min and Max that ImageJ adds."""
    lines = text.splitlines(keepends=True)
    while len(lines) > 1 and all(
        row.is_comment or _is_summary(row) for row in split_rows(lines[-1:], separator)
    ):
        lines.pop()
    return "".join(lines)


def bare_name(name: str) -> str:
    """Return a column's name in lower case and without its unit: "x" for "X (µm)" or "x / mm"."""
    return re.split(r"[(\[/,]| in ", name, maxsplit=1)[0].strip().casefold()


def is_index_name(name: str) -> bool:
    return name.casefold() in _INDEX_NAMES


def heads_x_and_y(row: Row) -> bool:
    return {"x", "y"} <= set(map(bare_name, row.cells))


def _find_names(
    above: list[Row], separator: str, width: int, numeric: tuple[int, ...], row_names: bool
) -> tuple[str, ...]:
    """Return one name a column, empty where there is none.

    The data have `width` cells a row. With `row_names`, the first is a label or a running number.
    """
    last = [bare_name(name) for row in above[-1:] for name in _headings(row, separator) if name]
    if last in (["x"], ["y"]):
        raise InputError(f"line {above[-1].line} heads only one column, and points need two.")
    headers = []
    for row in reversed(above):
        names = _headings(row, separator)
        if row_names and names[0] and len(names) == width - 1 == numeric[-1]:
            names = ["", *names]  # R and pandas leave the column of row names unheaded.
        is_prose = (separator == SPACES or row.is_comment) and len(names) != width
        if heads_x_and_y(row) and not (is_prose and len(names) > width):
            # Not padded: numbers beyond the last name are a sign of commas inside numbers.
            return tuple(names) if len(names) <= numeric[-1] else _padded(names, width)
        named = sum(bool(names[column]) for column in numeric if column < len(names))
        if named >= max(2, len(numeric) - 1) and not is_prose:
            headers.append(names)
    best = min(
        headers, key=lambda names: all(map(_UNIT.fullmatch, filter(None, names))), default=[]
    )
    return _padded(best, width)


def _headings(row: Row, separator: str) -> list[str]:
    """Return a row's cells, with "x" and "(mm)" together again where a space parted them."""
    return re.split(r" (?![(\[])", " ".join(row.cells)) if separator == SPACES else row.cells


def _padded(names: list[str], width: int) -> tuple[str, ...]:
    return (*names, *[""] * (width - len(names)))
