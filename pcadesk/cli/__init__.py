"""Arguments in, text out.

Each subcommand is a module with `add_arguments(parser)` and `run(arguments)`. Only the one that
is asked for is imported, which keeps small jobs quick.
"""

import argparse
import errno
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import TextIO

from pcadesk import __version__
from pcadesk.cli.terminal import print_note
from pcadesk.core.errors import InputError

COMMANDS = {
    "compress": "write a .pcaz file, or the image that k components rebuild",
    "decompress": "turn a .pcaz file back into images",
    "denoise": "remove the noise from a stack, a cube or photos",
    "eigenimages": "write the mean, eigenimages, scores and spectrum of a set",
    "ellipse": "fit ellipses to a table of points",
    "measure": "find objects in images, and write a table of their ellipses",
    "shortcut": "add PCA Desk to the menu of applications",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line, and return its exit status."""
    words = list(sys.argv[1:] if argv is None else argv)
    _prepare_streams()
    try:
        if not words or words[0] not in COMMANDS:
            return _open_window(words)
        _run_command(words[0], words[1:])
        sys.stdout.flush()
    except InputError as error:
        return _fail(str(error))
    except MemoryError:
        return _fail("There is not enough memory for this job.")
    except KeyboardInterrupt:
        return 130
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.EINVAL, errno.ENOSPC) or error.filename:
            raise
        # A reader such as `head` has left, which needs no word. Windows calls that EINVAL.
        is_full = error.errno == errno.ENOSPC
        return _fail("Cannot print the result: the disk is full.") if is_full else 141
    finally:
        for stream in (sys.stdout, sys.stderr):
            if not _can_flush(stream):  # Python would try again as it ends, with a traceback.
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    return 0


def _prepare_streams() -> None:
    """Make printing safe without a console, and with names that the console cannot encode."""
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:
            setattr(sys, name, io.StringIO())
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def _can_flush(stream: TextIO) -> bool:
    try:
        stream.flush()
    except OSError:
        return False
    return True


def _run_command(name: str, words: list[str]) -> None:
    command = import_module(f"pcadesk.cli.{name}")
    parser = argparse.ArgumentParser(f"pcadesk {name}", description=COMMANDS[name])
    command.add_arguments(parser)
    command.run(parser.parse_args(words))


def _open_window(words: list[str]) -> int:
    listing = "\n".join(f"  {name:<13}{summary}" for name, summary in COMMANDS.items())
    parser = argparse.ArgumentParser(
        "pcadesk",
        usage="pcadesk [PATH ...]\n       pcadesk COMMAND ...",
        description="Open the PCA Desk window, or run a command without a screen.",
        epilog=f"commands (each has its own --help):\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument(
        "paths", nargs="*", type=Path, metavar="PATH", help="images, points or a workspace"
    )
    parser.add_argument("--version", action="version", version=f"PCA Desk {__version__}")
    known, unknown = parser.parse_known_args(words)
    paths = known.paths
    if paths and not paths[0].suffix and not paths[0].exists():
        from difflib import get_close_matches

        for meant in get_close_matches(words[0], COMMANDS, 1):
            parser.error(f"there is no command or folder {words[0]!r}; did you mean {meant!r}?")
    if unknown:
        parser.error(f"unrecognized arguments: {' '.join(unknown)}")

    from pcadesk.cli.system_check import why_no_window

    if problem := why_no_window():
        return _fail(problem)

    from pcadesk.gui.application import run

    return run(paths)


def _fail(sentence: str) -> int:
    print_note(sentence)
    return 1
