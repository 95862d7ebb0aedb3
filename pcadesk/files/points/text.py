"""A file or a string into blocks of whole lines.

No step ever handles the whole text, so a table of any length lets other threads run.
"""

import codecs
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from pcadesk.core.errors import InputError, cause_of
from pcadesk.core.progress import Progress

MAX_LINES = 20_000_000
MAX_BYTES = 2_000_000_000
LONGEST_CELL = 50
"""In lines."""

_PIECE = 1 << 16
_LONGEST_LINE = 1 << 20
# A table of numbers has too few letters to tell more code pages apart, and is alike in all of them.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "utf_16_le", "utf_16_be", "cp1252", "latin_1"]
_NOT_TEXT = "it is a binary file, not a table in text."
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".numbers")
_LIST_OF_PAIRS = re.compile(r"(\w+ ?= ?)?([\w.]*array)?[(\[{]+[-+.\de]+[, ]", re.IGNORECASE)
_BETWEEN_PAIRS = re.compile(r"(?<=[)\]}])[,;]? ?(?=[(\[{][-+.\d])")
_WRAPPING = re.compile(
    r"""\x1b\[[\d;]*+[mK]                                # A terminal's colours
      | ^(\$[^*\r\n]++)\*[\dA-Fa-f]{2}\b                 # NMEA's checksum
      | ^b'([^'\\\r\n]*+)(?:\\[rn])*+'                    # Python's bytes
      | ^<([^<>\r\n]++)>(?=\r?$)                         # A serial packet's start and end
      | np\.(?:float|u?int)\d\d?\(([^()\r\n]{1,40})\)    # NumPy's scalars""",
    re.VERBOSE | re.MULTILINE,
)
"""What programs print around their values. The groups hold what is kept."""


def file_blocks(path: Path, progress: Progress) -> list[str]:
    try:
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size  # A pipe has none.
            _check_size(size)
            data = file.read(_PIECE + 64)
            decoder = codecs.getincrementaldecoder(_encoding(data))(errors="replace")

            def pieces(data: bytes) -> Iterator[str]:
                while data:
                    yield decoder.decode(data)
                    progress(file.tell() / size if size else 0)
                    data = file.read(_PIECE)

            return _collect(pieces(data))
    except OSError as error:
        raise InputError(f"{cause_of(error)}.") from None


def text_blocks(text: str) -> list[str]:
    return _collect(text[start : start + _PIECE] for start in range(0, len(text), _PIECE))


def check_format(path: Path) -> None:
    """Raise `InputError` if the file is of a known format that holds no table in text."""
    from pcadesk.files.images.formats import HEAD_BYTES, format_name

    start = b""
    if path.is_file():  # A pipe cannot be read again.
        with suppress(OSError), path.open("rb") as file:
            start = file.read(HEAD_BYTES)
    if path.suffix.lower() in _WORKBOOKS and b"\0\0" in start:  # Some such files are text.
        raise InputError("it is a workbook; save the sheet as CSV, or copy its cells.")
    if name := format_name(start):
        raise InputError(f"its format is {name}, and points are read from CSV or other text.")


def _encoding(start: bytes) -> str:
    from charset_normalizer import from_bytes

    # The sample ends between two characters, in UTF-8, UTF-16 and UTF-32 alike.
    end = next((i for i in range(_PIECE, len(start), 4) if start[i] >> 6 != 0b10), len(start))
    # The threshold is lifted because the library takes columns of digits for garbled prose.
    matches = from_bytes(start[:end], cp_isolation=_ENCODINGS, threshold=10)
    # It may also prefer "âˆ’" to "−", but text is hardly ever valid UTF-8 by chance.
    best = next((m for m in matches if m.encoding == "utf_8" and 0 not in start), matches.best())
    if best is None:
        raise InputError(_NOT_TEXT)
    return best.encoding


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"it has {size / 1e9:,.1f} GB, and the limit for a table of points "
            f"is {MAX_BYTES / 1e9:g} GB."
        )


def _collect(pieces: Iterable[str]) -> list[str]:
    blocks: list[str] = []
    lines = size = 0
    for block in _whole_lines(pieces):
        # Loggers pad a file with zeros, and Ctrl-Z ends one from DOS.
        block = block.rstrip("\0\x1a")
        if not blocks and block.count("\0") > 1:
            raise InputError(_NOT_TEXT)
        lines, size = lines + (block.count("\n") or block.count("\r")), size + len(block)
        _check_size(size)
        if lines <= MAX_LINES:
            if any(sign[0] in block and sign in block for sign in ("\x1b", "$", "b'", "<", "np.")):
                block = _WRAPPING.sub(r"\1\2\3\4", block)
            # Files that were joined have a byte-order mark at each seam.
            blocks.append(block.replace("\ufeff", "").replace("，", ","))
    if lines > MAX_LINES:
        raise InputError(f"it has {lines:,} lines, and the limit is {MAX_LINES:,}.")
    return blocks


def _whole_lines(pieces: Iterable[str]) -> Iterator[str]:
    """Cut the pieces anew, at the ends of lines. Pairs listed on one line get a line each."""
    rest, is_list = "", False
    for count, piece in enumerate(pieces):
        if count and (end := _end_of_rows(rest)):
            yield rest[:end]
            rest = rest[end:]
        if len(rest) > _LONGEST_LINE:
            cause = "it has a line of over a million characters, so it is not a table."
            raise InputError(_NOT_TEXT if "\0" in rest else cause)
        is_list = is_list if count else bool(_LIST_OF_PAIRS.match(piece[:200]))
        rest = _BETWEEN_PAIRS.sub("\n", rest + piece) if is_list else rest + piece
    if rest:
        yield rest


def _end_of_rows(text: str) -> int:
    """Return the last end of a line that is not inside a quoted cell, or 0."""

    def end_before(position: int) -> int:
        return text.rfind("\n", 0, position) + 1 or text.rfind("\r", 0, position) + 1

    last = end = end_before(len(text) - 1)  # The last character may be half of "\r\n".
    quotes = text.count('"', 0, end) if '"' in text else 0
    for _ in range(LONGEST_CELL):
        if quotes % 2 == 0:
            return end
        earlier = end_before(end - 1)
        quotes, end = quotes - text.count('"', earlier, end), earlier
    return last  # The odd quote is a stray one.
