"""What the subcommands print."""

import json
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress

from pcadesk.core.progress import Progress, silent


@contextmanager
def progress_line(label: str) -> Iterator[Progress]:
    """Show a step's progress on standard error, if that is a terminal, and wipe it afterwards."""
    if not sys.stderr.isatty():
        yield silent
        return
    try:
        yield lambda share: print(f"\r{label} {share:4.0%}", end="", file=sys.stderr, flush=True)
    finally:
        print("\r" + " " * (len(label) + 5) + "\r", end="", file=sys.stderr, flush=True)


def print_note(sentence: str) -> None:
    """Print one line on standard error. If nobody reads that, the job still goes on."""
    with suppress(OSError):
        print(f"pcadesk: {' '.join(sentence.splitlines())}", file=sys.stderr, flush=True)


def print_json(result: Mapping[str, object]) -> None:
    """JSON has no NaN or infinity, so they become null."""
    print(json.dumps(json.loads(json.dumps(result), parse_constant=lambda _: None)))
