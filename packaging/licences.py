"""Gather the licence of everything in the bundle. A part without one stops the build."""

import re
import subprocess
import sys
import sysconfig
from importlib import metadata
from pathlib import Path

from contents import is_system_library

HERE = Path(__file__).resolve().parent
_LICENCE = re.compile(r"licen[cs]e|copying|notice|patents", re.IGNORECASE)
_QT = {"pyside6_essentials", "shiboken6"}  # Their wheels hold no licence text.


def gather(modules, binaries):
    """Return PyInstaller's entries for a `licences` folder, given those of the bundled code."""
    found = {"PCA Desk": [HERE.parent / "LICENSE"], "Python": [_python_licence()]}
    found["Lucide"] = [HERE.parent / "resources" / "icons" / "LUCIDE-LICENSE.txt"]
    entries = []
    for name in _distributions([*modules, *binaries]) | {"pyinstaller"}:
        if name in _QT:
            found["Qt"] = list((HERE / "qt-licences").iterdir())
        else:
            entries += _wheel_licences(metadata.distribution(name))
    for name, source, _ in binaries:
        if is_system_library(source):
            found[name] = [_debian_copyright(name)]
    entries += [(f"{part}/{path.name}", path) for part, paths in found.items() for path in paths]
    return [(f"licences/{name}", str(path), "DATA") for name, path in entries]


def _distributions(entries):
    owners = metadata.packages_distributions()
    top_names = {re.split(r"[./\\]", name)[0] for name, _, _ in entries} - {"pcadesk"}
    return {owner.lower() for name in top_names for owner in owners.get(name, [])}


def _wheel_licences(wheel):
    files = [
        file
        for file in wheel.files
        if _LICENCE.search(file.name) and file.suffix not in (".py", ".pyc")
    ]
    if not files:
        sys.exit(f"{wheel.name} is bundled, but its wheel holds no licence.")
    folder = f"{wheel.name}-{wheel.version}"
    return [(f"{folder}/{file.as_posix().split('licenses/')[-1]}", file.locate()) for file in files]


def _python_licence():
    folder = sys.base_prefix if sys.platform == "win32" else sysconfig.get_path("stdlib")
    return next(Path(folder).glob("LICENSE*.txt"))


def _debian_copyright(library):
    owner = subprocess.check_output(["dpkg-query", "--search", f"*/{library}"], text=True)
    return Path("/usr/share/doc", owner.split(":")[0], "copyright")
