"""The `.pcadesk` file: a zip of a JSON manifest and plain bytes. See docs/workspace-format.md."""

import json
import zipfile
import zlib
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

from pcadesk.core.errors import InputError, cause_of
from pcadesk.core.progress import Progress, silent
from pcadesk.core.wording import file_size
from pcadesk.document.fields import map_values
from pcadesk.document.images import ImagesState
from pcadesk.document.source import Source
from pcadesk.document.workspace import Workspace
from pcadesk.files.atomic import atomic_write
from pcadesk.files.sources import locate
from pcadesk.files.workspace.manifest import Invalid, from_json, to_json
from pcadesk.files.workspace.migrations import VERSION, migrate

SUFFIX, FORMAT = ".pcadesk", "PCA Desk workspace"
MAX_BYTES = 8_000_000_000
"""Of all members, unpacked."""
MAX_MANIFEST_BYTES = 200_000_000

_MANIFEST = "manifest.json"
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, KeyError),
    *(ValueError, OverflowError, RuntimeError),
)
"""What zipfile and json raise. RuntimeError covers encryption, and nesting without end."""


@dataclass(frozen=True)
class _Extras:
    """What the manifest holds beside the workspace."""

    folder: Path | None = None
    """Where the file was saved, so that images which have moved with it can be found."""
    put_aside: tuple[ImagesState, ...] = ()
    """Unsaved work that other images displaced. Only a recovery file has any."""


def save_workspace(
    workspace: Workspace, path: Path, put_aside: tuple[ImagesState, ...] = ()
) -> None:
    members: dict[str, bytes] = {}
    manifest = {"format": FORMAT, "version": VERSION, **to_json(workspace, members)}
    manifest |= to_json(_Extras(path.absolute().parent, put_aside), members)
    members = {_MANIFEST: json.dumps(manifest, indent=1, allow_nan=False).encode(), **members}
    _check_sizes(path, {name: len(content) for name, content in members.items()})
    with atomic_write(path) as file, zipfile.ZipFile(file, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)  # Photos and coordinates would barely shrink.


def open_workspace(
    path: Path, progress: Progress = silent
) -> tuple[Workspace, tuple[ImagesState, ...]]:
    """Return the workspace, with its sources' paths as they are now, and any work put aside."""
    workspace, extras = _read(path)
    folder = path.absolute().parent
    find = partial(locate, old_folder=extras.folder or folder, folder=folder, progress=progress)
    return map_values(workspace, Source, cache(find)), extras.put_aside


def _read(path: Path) -> tuple[Workspace, _Extras]:
    try:
        with zipfile.ZipFile(path) as archive:
            _check_sizes(path, {each.filename: each.file_size for each in archive.infolist()})
            member = cache(partial(_member, archive))
            manifest = json.loads(member(_MANIFEST))
            _bring_up_to_date(path, manifest)
            return from_json(Workspace, manifest, member), from_json(_Extras, manifest, member)
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"Cannot read {path}: {cause_of(error)}.") from error
    except Invalid as error:
        raise InputError(f"{path.name} is damaged: its entry {error} is not valid.") from error
    except _DAMAGE as error:
        raise InputError(f"{path.name} is damaged, or is not a PCA Desk workspace.") from error


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    entry = archive.getinfo(name)
    # Only for these two methods does zipfile stop unpacking at the size that was asked for.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise Invalid(name)
    with archive.open(entry) as file:
        return file.read(entry.file_size + 1)


def _bring_up_to_date(path: Path, manifest: Any) -> None:
    if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
        raise InputError(f"{path.name} is not a PCA Desk workspace.")
    version = manifest.get("version")
    if type(version) is not int or version < 1:
        raise Invalid("version")
    if version > VERSION:
        raise InputError(f"{path.name} was saved by a newer PCA Desk, so update to open it.")
    try:
        migrate(manifest)
    except (TypeError, AttributeError, IndexError) as error:  # Nothing has checked its types yet.
        raise ValueError from error


def _check_sizes(path: Path, sizes: dict[str, int]) -> None:
    for what, size, limit in (
        ("a manifest of", sizes.get(_MANIFEST, 0), MAX_MANIFEST_BYTES),
        ("contents of", sum(sizes.values()), MAX_BYTES),
    ):
        if size > limit:
            raise InputError(
                f"{path.name} has {what} {file_size(size)}, and the limit is {file_size(limit)}."
            )
