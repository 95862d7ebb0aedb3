"""Writing that leaves either the old file or the new one, and never a part of either."""

import errno
import filecmp
import os
import shutil
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from pcadesk.core.errors import InputError, cause_of


@contextmanager
def atomic_write(path: str | Path) -> Iterator[BinaryIO]:
    """Give a binary file that takes the place of `path` once the block has ended without error.

    A file that is replaced keeps its permissions, and a symbolic link keeps pointing at it.
    """
    with _explained(path):
        target = _replaceable(path)
        draft = target.with_name(_draft_name())
        try:
            with draft.open("x+b") as file:
                _copy_permissions(target, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            _discard(draft)


def write_bytes(path: str | Path, data: bytes) -> None:
    with atomic_write(path) as file:
        file.write(data)


@contextmanager
def atomic_folder(path: str | Path) -> Iterator[Path]:
    """Give an empty folder whose files move into `path` once the block has ended without error.

    Nobody named these files, so none may replace a different one: that could be an original.
    """
    with _explained(path):
        folder = Path(os.path.realpath(path))
        is_new = not folder.exists()
        draft = (folder.parent if is_new else folder) / _draft_name()
        draft.mkdir(parents=True)
        try:
            yield draft
            if is_new:
                draft.rename(folder)
            else:
                _move_files(draft, folder)
        finally:
            shutil.rmtree(draft, ignore_errors=True)


def refuse_overwriting(output: str | Path, inputs: Iterable[str | Path]) -> None:
    """Raise InputError if `output` is one of `inputs`, under any name or through any link."""
    refuse_overwriting_any([output], inputs)


def refuse_overwriting_any(outputs: Iterable[str | Path], inputs: Iterable[str | Path]) -> None:
    existing = {identity: output for output in outputs if (identity := file_identity(output))}
    for source in inputs if existing else ():
        if (identity := file_identity(source)) in existing:
            raise InputError(
                f"{existing[identity]} is one of the inputs, so choose another name for the output."
            )


def file_identity(path: str | Path) -> tuple[int, int | str] | None:
    """Return what all names of one file or folder have in common, or None if there is none."""
    try:
        status = Path(path).stat()
    except (OSError, ValueError):
        return None
    # Some network drives number no file.
    return status.st_dev, status.st_ino or os.path.realpath(path)


def file_version(path: str | Path) -> tuple[int, ...] | None:
    """Return what changes whenever a file is written or replaced, or None if there is no file."""
    try:
        status = Path(path).stat()
    except (OSError, ValueError):
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


@contextmanager
def _explained(path: str | Path) -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise InputError(f"Cannot write {path}: there is not enough memory.") from None
    except OSError as error:
        causes = {errno.ENOENT: "its folder does not exist", errno.ENOSPC: "the disk is full"}
        cause = causes.get(error.errno or 0) or cause_of(error)
        # Windows cannot replace a file that is open or mapped, and often says only "denied".
        if getattr(error, "winerror", None) in (5, 32, 33, 1224) and error.filename2:
            cause = "it is open in a program"
        raise InputError(f"Cannot write {path}: {cause}.") from error


def _replaceable(path: str | Path) -> Path:
    """Return the file that `path` leads to. A rename would replace even what is protected."""
    target = Path(os.path.realpath(path))
    if target.exists():
        if not target.is_file():
            kind = "a folder" if target.is_dir() else "not an ordinary file"
            raise InputError(f"Cannot write {path}: it is {kind}.")
        if not os.access(target, os.W_OK):
            raise InputError(f"Cannot write {path}: it is read-only.")
    return target


def _move_files(draft: Path, folder: Path) -> None:
    files = [file for file in draft.rglob("*") if file.is_file()]
    moves = {file: _replaceable(folder / file.relative_to(draft)) for file in files}
    # All that is likely to fail comes before the first file is moved.
    for file, target in moves.items():
        if target.exists() and not filecmp.cmp(file, target, shallow=False):
            raise InputError(f"{target} already exists, so choose a new folder for the output.")
    for file, target in moves.items():
        if not target.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            file.replace(target)


def _draft_name() -> str:
    """Return a hidden name, so that what a kill leaves behind is never read as an image."""
    return f".pcadesk-{os.urandom(6).hex()}.part"


def _copy_permissions(old: Path, new: Path) -> None:
    # There may be no old file, and not every disk has permissions or lets us choose the group.
    with suppress(OSError):
        status = old.stat()
        new.chmod(stat.S_IMODE(status.st_mode))
        if hasattr(os, "chown"):
            os.chown(new, -1, status.st_gid)


def _discard(draft: Path) -> None:
    with suppress(OSError):
        draft.unlink()
