"""From the paths that a user gives to the files to read, in order and with their names."""

import os
import re
import stat
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import takewhile
from pathlib import Path
from typing import TypeAlias

from pcadesk.core.errors import InputError, cause_of
from pcadesk.core.progress import Progress
from pcadesk.files.atomic import file_identity
from pcadesk.files.images.formats import (
    envi_data,
    envi_header,
    has_image_suffix,
    without_image_suffix,
)
from pcadesk.files.images.opening import InputFile

Paths: TypeAlias = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

_DIGITS = re.compile(r"(\d+)")
_SIDE_SUFFIXES = (".pcaz", ".h5", ".hdf5", ".mat")
_SYSTEM_FOLDERS = {"__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information", "lost+found"}


def as_paths(paths: Paths) -> list[Path]:
    return [Path(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]


def list_files(paths: list[Path], ignore: list[Path], progress: Progress) -> list[InputFile]:
    """Return the files in the order given, and those of each folder in natural order."""
    ignored = {file_identity(path) for path in ignore} - {None}
    files: list[InputFile] = []
    for path, name in zip(paths, _short_names(paths), strict=True):
        progress(0)
        is_folder = _is_folder(path)
        if ignored and file_identity(path) in ignored:
            raise InputError(f"{path} is both an input and the output, so choose another output.")
        if is_folder:
            files += _walk(path, name and f"{name}/", set(ignored), bool(ignored), progress)
        else:
            files.append(InputFile(path, name or _printable(path.name)))
    # An ENVI data file is read in the place of its header, and under that name.
    headers = [file for file in files if file.name[-4:].lower() == ".hdr"]
    data: dict[Path | None, Path] = {
        file.path: found for file in headers if file.path and (found := envi_data(file.path))
    }
    if paired := set(data.values()):
        files = [file for file in files if file.path not in paired]
        for file in headers:
            file.path, file.origin = data.get(file.path, file.path), ""
    return files


def side_files(names: list[str]) -> set[str]:
    """Return the files that a folder's images come with, such as results, unless there is no other.

    These are .pcaz files, and then HDF5 and MATLAB files.
    """
    if not any(name.lower().endswith(_SIDE_SUFFIXES) for name in names):
        return set()
    images = {name: name.lower() for name in names if has_image_suffix(name)}
    for suffixes in (_SIDE_SUFFIXES, _SIDE_SUFFIXES[:1]):
        sides = {name for name, lower in images.items() if lower.endswith(suffixes)}
        if len(sides) < len(images):
            return sides
    return set()


def _natural_key(name: str) -> str:
    """Sort 2 before 10, whatever the case, and "a.png" before "a 2.png"."""
    pieces = _DIGITS.split(unicodedata.normalize("NFKD", without_image_suffix(name)).casefold())
    # One string compares far faster than a list. Each number goes after its length.
    for index in range(1, len(pieces), 2):
        digits = str(int(pieces[index]))
        pieces[index] = f"\1{chr(len(digits))}{digits}"
    return f"{''.join(pieces)}\0{name}"


def _walk(
    folder: Path, prefix: str, seen: set[object], ignores_files: bool, progress: Progress
) -> Iterator[InputFile]:
    """Yield the files under a folder. `seen` holds what is ignored or has been entered."""
    if (identity := file_identity(folder)) in seen:
        return
    seen.add(identity)
    try:
        with os.scandir(folder) as entries:
            visible = [entry for entry in entries if not _is_hidden(entry)]
    except OSError as error:
        raise _cannot_open(folder, error) from error
    for entry in sorted(visible, key=lambda entry: _natural_key(entry.name)):
        progress(0)
        path, name = folder / entry.name, prefix + _printable(entry.name)
        if entry.is_symlink() and file_identity(path) is None:
            if has_image_suffix(name):  # A link that leads nowhere is a missing image.
                yield InputFile(path, name, False)
        elif entry.is_dir():
            yield from _walk(path, f"{name}/", seen, ignores_files, progress)
        elif entry.is_file() and not (ignores_files and file_identity(path) in seen):
            yield InputFile(path, name, False, entry.path)


def _cannot_open(name: object, error: OSError) -> InputError:
    if isinstance(error, FileNotFoundError):
        return InputError(f"{name} does not exist.")
    return InputError(f"Cannot read {name}: {cause_of(error)}.")


def _is_folder(path: Path) -> bool:
    try:
        mode = path.stat().st_mode
    except OSError as error:
        raise _cannot_open(path, error) from error
    if not (stat.S_ISDIR(mode) or stat.S_ISREG(mode)):
        raise InputError(f"{path} is neither a file nor a folder.")
    return stat.S_ISDIR(mode)


def _is_hidden(entry: os.DirEntry[str]) -> bool:
    if entry.name.startswith(".") or entry.name in _SYSTEM_FOLDERS:
        return True
    flags = getattr(entry.stat(), "st_file_attributes", 0) if os.name == "nt" else 0
    return bool(flags & stat.FILE_ATTRIBUTE_HIDDEN)


def _short_names(paths: list[Path]) -> list[str]:
    """Return each path without the beginning that all of them share."""
    parts = [path.absolute().parts for path in paths]
    levels = takewhile(lambda level: len(set(level)) == 1, zip(*parts, strict=False))
    shared = max(1, len(list(levels)))
    return [_printable("/".join(each[shared:])) for each in parts]


def _printable(name: str) -> str:
    """Replace the bytes of a name that are not text, since no label or table could hold them."""
    return name if name.isascii() else os.fsencode(name).decode(errors="replace")


def list_image_files(paths: list[Path], progress: Progress) -> list[Path]:
    """Return the files that reading these paths would open, in order, going by their names."""
    listed = list_files(list(paths), [], progress)
    sides, found = side_files([file.name for file in listed]), []
    for file in listed:
        assert file.path
        if header := envi_header(file.path):
            found += [header, file.path]
        elif file.asked_for or (has_image_suffix(file.name) and file.name not in sides):
            found.append(file.path)
    return found
