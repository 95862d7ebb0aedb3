"""Lines into rows of cells, and cells into numbers as they are written around the world."""

import csv
import math
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from pcadesk.core.errors import InputError
from pcadesk.files.points.text import LONGEST_CELL

DECIMAL_MARKS = (".", ",")

_MOST_AMBIGUOUS = 2000
"""After this many cells that read either way, no later one is expected to decide."""
_FORM = r"""
    [+-]? (?=[{mark}]?\d)
    (?: \d*  # The whole part is plain, or in groups of three (in India, of two before the last).
      | [1-9]\d?\d? (?P<gap>[ '’{other}]) (?:\d\d\d? (?P=gap))* \d\d\d )
    (?: [{mark}]\d* )? (?: [eE][+-]?\d+ )?
"""
_NUMBER = {
    mark: re.compile(_FORM.format(mark=mark, other=other), re.ASCII | re.VERBOSE)
    for mark, other in (".,", ",.")
}
_PLAIN = {
    mark: str.maketrans({mark: ".", **dict.fromkeys(f" '’{other}")}) for mark, other in (".,", ",.")
}
_GROUPING = r"""
    [{other}] (?=\d\d\d(?!\d))
    (?: (?<=[-\s;|"][1-9].) | (?<=[-\s;|"][1-9]\d.) | (?<=[-\s;|"][1-9]\d\d.)
      | (?<=[{other}]\d\d\d.) )
"""
_FAILED_NUMBER = re.compile(r"[(+\-−–]*([.,]?\d.*|nan|inf|infinity)|n/?a|null|none|#[a-z].*", re.I)
SPACES = " "
"""As a separator, this stands for any run of spaces and tabs."""
COMMENT_MARKS = ("#", "%", "//", "```")

# A spreadsheet's errors, such as #N/A, #DIV/0! and ####, are values and not comments.
_COMMENT = re.compile(r'\s*+"?(?:#(?!N/A|[A-Z/0]++[!?]|#++[,;\t])|%|//|```)')
_BRACKETED = re.compile(
    r"""(?: (?: \w++\ ?=\ ? (?=\[[(\[]|np\.|array) | [A-Z]\w?\w?\ =\ )?  # As in p = [( and A = (.
            (?: (?:np\.)?array | tensor )? \s*+ [(\[{]++ )?
        ([-+.,;\deE\s]*+) [)\]}]*+ [,;\s]*+""",
    re.VERBOSE,
)
_BRACKETED_LINE = re.compile(r"^ *+[(\[{]++([-+.,\deE \t]++)[)\]}]++,? *+(?=\r?$)", re.MULTILINE)
_REMARK = re.compile(r"(?<=\d)\s++#\s.*")


class AmbiguousNumbers(InputError):
    """A table's numbers can be read with either decimal mark, so the user must choose."""


def number(cell: str, decimal: str) -> float | None:
    """Return the finite number that a cell holds under this decimal mark, or None."""
    if not cell.isascii():  # Full-width digits, no-break spaces and typeset minus signs.
        if any(character.isdigit() and not character.isdecimal() for character in cell):
            return None  # 10² is not 102.
        cell = with_hyphens(unicodedata.normalize("NFKC", cell))
    if not _NUMBER[decimal].fullmatch(cell):
        return None
    value = float(cell.translate(_PLAIN[decimal]))
    return value if math.isfinite(value) else None


def with_hyphens(text: str) -> str:
    """Return the text with hyphens for typeset minus signs."""
    return text.replace("−", "-").replace("–", "-")


def ungrouped(text: str, decimal: str) -> str:
    """Return many cells at once without the commas or points that part their thousands."""
    other = "," if decimal == "." else "."
    if other not in text:
        return text
    pattern = _GROUPING.format(other=other)
    return re.sub(pattern, "", f" {text}", flags=re.ASCII | re.VERBOSE)[1:]


def is_number(cell: str) -> bool:
    return any(number(cell, mark) is not None for mark in DECIMAL_MARKS)


def stands_for_number(cell: str) -> bool:
    """Say whether a cell is a number or a failed one, such as NaN, #DIV/0! or 12mm: not a name."""
    return bool(_FAILED_NUMBER.fullmatch(cell))


class Cell(NamedTuple):
    line: int
    column: int
    text: str


def settle_decimal_mark(cells: Iterable[Cell], chosen: tuple[int, int], semicolons: bool) -> str:
    """Return the mark under which the first cell that tells the two apart is a number.

    If none tells, 1,234 is ambiguous. So is 1.234 in a table of `semicolons`, which go with decimal
    commas, or among far larger whole numbers. Otherwise it is a decimal.
    """
    either_way: list[Cell] = []
    whole = dict.fromkeys(chosen, 0.0)
    marked = dict.fromkeys(chosen, 0.0)  # The largest of each kind in each column.
    for cell in cells:
        by_point, by_comma = (number(cell.text, mark) for mark in DECIMAL_MARKS)
        if (by_point is None) != (by_comma is None):
            return "," if by_point is None else "."
        if by_point is None or cell.column not in chosen:
            continue
        largest = whole if by_point == by_comma else marked
        largest[cell.column] = max(largest[cell.column], abs(by_point))
        if by_point != by_comma:
            either_way.append(cell)
        if len(either_way) == _MOST_AMBIGUOUS:
            break
    among_larger = any(
        whole[column] > 5 * (marked[column] or max(marked.values())) for column in chosen
    )
    for cell in either_way:
        if "," in cell.text or semicolons or among_larger:
            low, high = sorted((number(cell.text, mark) or 0 for mark in DECIMAL_MARKS), key=abs)
            raise AmbiguousNumbers(
                f"{cell.text!r} on line {cell.line} could be {low:g} or {high:g}, "
                "so say whether the decimal mark is a point or a comma."
            )
    return "."


@dataclass(frozen=True)
class Row:
    line: int
    """Where it starts, counted from 1."""
    cells: list[str]
    """Without surrounding spaces, and without the empty ones at the end."""
    has_separator: bool
    is_comment: bool

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""

    @cached_property
    def numbers(self) -> frozenset[int]:
        """The columns in which it has a number."""
        cells = () if self.is_comment else self.cells
        return frozenset(column for column, cell in enumerate(cells) if is_number(cell))


def without_brackets(text: str) -> str:
    """Return many lines such as (1, 2) at once without their brackets."""
    return _BRACKETED_LINE.sub(r"\1", text) if any(mark in text for mark in ")]}") else text


def content_lines(lines: list[str], separator: str) -> list[str]:
    """Return the lines that are neither blank nor comments."""
    blank = f" \t{separator}"
    return [
        line
        for line in lines
        if line[:1].isdigit() or (line.strip(blank) and not _COMMENT.match(line))
    ]


def split_rows(lines: list[str], separator: str, first_line: int = 1) -> Iterator[Row]:
    """Yield the rows that have any content."""
    index = 0
    while index < len(lines):
        line, used = lines[index], 1
        if comment := _COMMENT.match(line):
            cells = split_line(line[comment.end() :], separator)
        elif '"' in line:
            cells, used = _split_quoted(lines, index, separator)
        else:
            cells = split_line(line, separator)
        has_separator = len(cells) > 1
        cells = [cell.strip() for cell in cells]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield Row(first_line + index, cells, has_separator, bool(comment))
        index += used


def split_line(line: str, separator: str) -> list[str]:
    """Return the cells of a line without quotes. It may be typed as (1, 2), or end in a remark."""
    if "#" in line:
        line = _REMARK.sub("", line)
    if bracketed := _BRACKETED.fullmatch(line):
        line = bracketed[1] if separator == ";" else bracketed[1].rstrip(";")
    if separator == SPACES:
        return re.findall(r"[^ \t]+", line)  # A no-break space parts thousands, not cells.
    return line.split(separator)


def _split_quoted(lines: list[str], index: int, separator: str) -> tuple[list[str], int]:
    """Return the cells of the row that starts at this line, and how many lines it takes."""

    def following() -> Iterator[str]:
        for position, line in enumerate(lines[index : index + LONGEST_CELL]):
            # A stray quote must not swallow the rows below it.
            inside = split_line(line.partition('"')[0], separator)
            if position and sum(map(is_number, inside)) >= 2:
                return
            yield (line.replace("\t", " ") if separator == SPACES else line) + " "

    reader = csv.reader(following(), delimiter=separator, skipinitialspace=True)
    try:
        cells = next(reader)
    except csv.Error:  # The cell is too long for the library, and so is no number.
        return [lines[index]], 1
    # A spreadsheet that did not know the separator saves each whole line in quotes.
    return split_line(cells[0], separator) if len(cells) == 1 else cells, reader.line_num
