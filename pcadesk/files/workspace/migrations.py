"""The chain that brings the manifest of any released workspace up to the current version.

A new field with a default needs no code here. A new version appends one function to `MIGRATIONS`,
which changes the parsed manifest of the version before it in place.
"""

from pathlib import PurePosixPath
from typing import Any

from pcadesk.files.workspace.manifest import SAMPLES_PREFIX

Manifest = dict[str, Any]


def _from_version_1(manifest: Manifest) -> None:
    _move_whereabouts(manifest)


def _move_whereabouts(manifest: Manifest) -> None:
    """Version 1 kept the checksum and the relative paths of its one source apart from it."""
    whereabouts, source = manifest.pop("whereabouts"), manifest["study"]["source"]
    if source is None:
        return
    paths = [PurePosixPath(path) for path in source["paths"]]
    source["checksum"] = whereabouts["checksum"]
    if whereabouts["sample"]:
        source["paths"] = [f"{SAMPLES_PREFIX}/{path.name}" for path in paths]
    elif pairs := list(zip(paths, whereabouts["relative"], strict=False)):
        # Walk a relative path backwards. The names that ".." hides make no difference.
        path, relative = min(pairs, key=lambda pair: PurePosixPath(pair[1]).parts.count(".."))
        steps = PurePosixPath(relative).parts
        ups = steps.count("..")
        common = path.parts[: len(path.parts) - len(steps) + ups]
        manifest["folder"] = PurePosixPath(*common, *["_"] * ups).as_posix()


MIGRATIONS = (_from_version_1,)
VERSION = len(MIGRATIONS) + 1


def migrate(manifest: Manifest) -> None:
    for migration in MIGRATIONS[manifest["version"] - 1 :]:
        migration(manifest)
