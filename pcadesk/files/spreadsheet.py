"""Tables for spreadsheets: as CSV files, and as text for the clipboard."""

import csv
import io
import math
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from pcadesk.files.atomic import write_bytes

_FORMULA_STARTS = ("=", "+", "-", "@")


def table_text(
    header: Sequence[str], rows: Iterable[Iterable[object]], delimiter: str = ","
) -> str:
    """Return a table as text, with no header line if `header` is empty.

    Numbers keep every digit, None and NaN are empty, and text never becomes a formula.
    """
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator="\n")
    if header:
        writer.writerow(map(_cell, header))
    writer.writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def write_csv(path: str | Path, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    write_table(path, table_text(header, rows))


def write_table(path: str | Path, text: str) -> None:
    # Excel needs the byte-order mark to read UTF-8. Scripts trip over it, so ASCII goes without.
    write_bytes(path, text.encode("ascii" if text.isascii() else "utf-8-sig", errors="replace"))


def _cell(value: object) -> object:
    if isinstance(value, float | np.floating):
        return None if math.isnan(value) else float(value)
    if isinstance(value, str):
        # The csv module quotes only the line end that it writes, and a bare one would split a row.
        text = value.replace("\r\n", "\n").replace("\r", "\n")
        return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
    return value
