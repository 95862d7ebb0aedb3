"""Logs, such as a serial monitor's, whose lines have a time stamp, a prefix or labels.

A log is rewritten as a table of its values, line for line. Each kind of line that recurs, such as
"Accel: …" and "Mag: …", gets columns of its own, and other lines are taken for messages.
"""

import re
from collections import Counter
from itertools import accumulate, islice, pairwise
from typing import NamedTuple

from pcadesk.core.errors import InputError
from pcadesk.core.progress import Progress
from pcadesk.files.points.cells import split_rows
from pcadesk.files.points.layout import TableLayout, counts_rows, from_line

_NUMBER = r"[-+−]?(?:(?:\d++\.?\d*+|\.\d++)(?:e[-+]?\d++)?|(?:nan|inf|ovf)\b)"
_VALUES = re.compile(rf"(?<![\w.^])({_NUMBER}(?:[\s,;|]++{_NUMBER})*+)", re.IGNORECASE)
_STAMP = re.compile(
    r"""\s*+(?:(?:
        \[ (?: [^\]]*:[^\]]* | [^\],\s]++ | \ ++[\d.]++ ) \] (?=.*\w)  # [09:15:10], [  1.5], [INFO]
      | \d{1,4}[-/.]\d\d?[-/.]\d{2,4} T?
      | (?:[A-Z][a-z]{2}\ ++){1,2} (?:\d\d?\ )? (?=\d\d:\d\d:)                # Mon Jan 4 09:15:10
      | \d\d?:\d\d (?::\d\d)? (?:[.:]\d++|,\d{3}(?=\ ))? (?:Z|[-+]\d\d:?\d\d|\ [AP]M)?
      | [EWIDV]\ \(\d++\) | <[a-z]{3}>                                 # ESP-IDF, Zephyr
      | [\d.]++\ ?(?:m?s)? (?=\s*+(?::|-?>))                           # 1500 ms:
      | ^[\d.]++ (?=\s[-\d]++\.\d++,\ ?[-\d]++[.,]|\ [-\d]++,[-\d]++,)  # 1500 1.2,3.4
    ) (?:\s*+(?:-?>|:|-\ ))? \s*+)*+
    (?P<source> (?:(?!\d[.,]\d)[^,;="]){1,80}? \d (?:\]?:|\ -) \s++       # Sensor 2:, main.py:42:
        (?=[(\[]?[-+]?[\d.]++[\s,;]++[-+]?\d) )?""",
    re.VERBOSE,
)
_QUOTED_TIME = re.compile(r'(?<=:) ?"\d++[-/:]\d++[-/:][^"]*+"')  # In JSON.
_TAG = re.compile(r"(\$?[A-Za-z]\w*+)[,;\s]++[-+]?\d")
_WORD = re.compile(r"[^\W\d]\w*+(?: ?[(\[][^\W\d][^)\]]*+[)\]])?")
_MARKER = re.compile(r"[:=>\]][\s\"'(\[{]*+$")
_HEADS_A_LABEL_COLUMN = re.compile(
    r'"?[a-z][\w ]++"?[,;\t](?!.*[:=])(?=.*\bx\b).*\by\b', re.IGNORECASE
)


class _Kind(NamedTuple):
    """What the lines that report the same quantities have in common."""

    prefix: str
    labels: tuple[str, ...]
    """One a value; empty where it has none."""


def log_layout(blocks: list[str], progress: Progress) -> TableLayout | None:
    """Return the layout of the text as a log, or None if it is an ordinary table."""
    if not _is_log("".join(blocks[:3]).splitlines()):
        return None
    known: dict[_Kind, _Kind] = {}  # So that a long log holds each kind once.
    parsed = []
    for block in blocks:
        progress(1)
        entries = map(_parse, block.splitlines())
        parsed.append([(known.setdefault(kind, kind), values) for kind, values in entries])
    counts = Counter(kind for part in parsed for kind, _ in part if len(kind.labels) > 1)
    kinds = [kind for kind, count in counts.items() if count > max(2, counts.total() / 20)]
    named_points = 2 * sum(counts[kind] for kind in kinds) <= counts.total()
    if not counts:
        return None
    if named_points:  # Such as "A: 1, 2" and "B: 3, 4".
        kinds = [counts.most_common(1)[0][0]]
    widths = [len(kind.labels) for kind in kinds]
    starts = dict(zip(kinds, accumulate(widths, initial=0), strict=False))

    tables, damaged, first, line = [], [], 0, 0
    for part in parsed:
        rows = []
        for kind, values in part:
            line += 1
            start = starts.get(kind._replace(prefix=kinds[0].prefix) if named_points else kind)
            if start is not None:
                first = first or line
            elif values and _starts_like(kind, kinds):
                damaged.append(line)
            rows.append("\n" if start is None else "\t" * start + values + "\n")
        tables.append("".join(rows))
    if faults := {*damaged} - {first - 1, line}:  # Logging starts and stops in mid-line.
        raise InputError(f"line {min(faults)} does not have the values that the others have.")
    tables = from_line(tables, first)
    top = list(islice(split_rows(tables[0].splitlines(), "\t", first), 20))
    names = _names(kinds, from_line(blocks, max(first - 1, 1))[0].splitlines()[0])
    index = 0 if counts_rows(top, 0) else None
    return TableLayout("\t", names, tuple(range(len(names))), index, tuple(top), tuple(tables))


def _is_log(lines: list[str]) -> bool:
    """Say whether most lines with values have text before them that is not a column of its own."""
    if any(map(_HEADS_A_LABEL_COLUMN.match, lines[:10])):
        return False
    if _has_tags_in_turn(lines[:60]):
        return True
    votes, glued = [], []
    for line in lines[-60:]:
        stamp, texts, runs = _split(line[:2000])
        if len(runs) == 1 and len(_cells(runs[0])) > 1:
            prefix = (stamp[0] + texts[0]).lstrip()
            separators = re.sub(r"\s*([,;|])\s*", "", runs[0])
            is_prefix = not re.search(r"[,;|#%\t]", texts[0].rstrip())
            is_marked = _MARKER.search(prefix) or (stamp[0].strip() and prefix.endswith("("))
            votes.append(is_prefix and bool(is_marked))
            if is_prefix and prefix[-1:].isspace() and prefix[-1] not in separators:
                glued.append("-" if stamp[0] and not texts[0] else _cells(runs[0])[0])
        elif len(runs) > 1:
            labelled = all(_MARKER.search(text) and _WORD.search(text) for text in texts[1:-1])
            votes.append(labelled and bool(_WORD.search(texts[0])))
    # In "Cell 4, 1.5, 2.5" the first number belongs to the name. In "Mag 4.1,1.5,2.5" it does not.
    numbered = all(map(str.isdecimal, glued)) and sorted(glued, key=float) == glued
    return 2 * max(sum(votes), 0 if numbered else len(glued)) > len(votes)


def _has_tags_in_turn(lines: list[str]) -> bool:
    """Say whether a few kinds of line, such as "ACC,1,2" and "MAG,3,4", alternate unheaded."""
    tags = [tag[1] for tag in map(_TAG.match, lines) if tag]
    if len(tags) < 6 or not (_TAG.match(lines[0]) or tags[0].startswith("$")):
        return False
    turns = sum(one != other for one, other in pairwise(tags))
    return turns >= len(tags) / 3 and len({*tags}) <= min(len(tags) / 3, 4)


def _split(line: str) -> tuple[re.Match[str], list[str], list[str]]:
    """Return the time stamp, the texts around the runs of values, and those runs."""
    stamp = _STAMP.match(line)
    assert stamp  # It may be empty.
    parts = _VALUES.split(_QUOTED_TIME.sub("", line[stamp.end() :]))
    return stamp, parts[::2], parts[1::2]


def _cells(run: str, label: str = "") -> list[str]:
    """Split a run of values. Commas are decimal ones where something else parts the values."""
    cells = re.split(r"\s*+[;|]\s*+|\s*+,\s++|\s++,?", run)
    alone = len(cells) == 1 and label[-1:].lower() not in ("x", "y", "z")
    return ",".join(cells).split(",") if alone or re.search(r"\.\d*,|,\d+,", run) else cells


def _parse(line: str) -> tuple[_Kind, str]:
    """Return a line's kind, and its values with tabs between them."""
    stamp, texts, runs = _split(line)
    labels, values = [], []
    for text, run in zip(texts, runs, strict=False):
        label = "".join(_WORD.findall(text)[-1:]) if len(runs) > 1 else ""
        cells = _cells(run, label)
        values += cells
        several = label and len(cells) > 1
        labels += [f"{label} {i}" if several else label for i in range(1, len(cells) + 1)]
    words = re.findall(r"\[([^\W\d]\w++)\]", stamp[0]) + re.findall(r"\w+", stamp["source"] or "")
    words += _WORD.findall(texts[0])
    if not all(map(_WORD.search, texts[1:-1])) or texts[-1] == "-":
        return _Kind(" ".join(words), ("",)), line  # Something breaks up its numbers.
    prefix = " ".join(words[:-1] if len(runs) > 1 else words)
    return _Kind(prefix, tuple(labels)), "\t".join(values)


def _starts_like(kind: _Kind, kinds: list[_Kind]) -> bool:
    """Say whether a line starts like one of the kinds that hold values."""
    start, *starts = (f"{each.prefix} {each.labels[0]}".strip(" 1") for each in (kind, *kinds))
    return start in starts


def _names(kinds: list[_Kind], above: str) -> tuple[str, ...]:
    """Return the columns' names, from the labels or else from a header on the line above."""
    if len(kinds) > 1:
        return tuple(
            f"{kind.prefix} {label or position}".strip()
            for kind in kinds
            for position, label in enumerate(kind.labels, 1)
        )
    labels, (_, texts, runs) = kinds[0].labels, _split(above)
    header = _WORD.findall(texts[0].rpartition(":")[2])
    is_header = not runs and len(header) == len(labels) and not any(labels)
    return tuple(header) if is_header else labels
