"""Where PCA Desk keeps what it remembers between runs."""

import json
import os
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QSettings, QStandardPaths


def home() -> Path:
    """Return the folder of the settings, the log and recovery files. PCADESK_HOME moves it."""
    data = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.GenericDataLocation)
    return Path(os.environ.get("PCADESK_HOME") or Path(data) / "pcadesk")


def settings() -> QSettings:
    return QSettings(str(home() / "settings.ini"), QSettings.Format.IniFormat)


def recent_files() -> list[tuple[Path, ...]]:
    """Return what was opened lately, the newest first. An entry is the paths opened together."""
    try:
        entries = json.loads(str(settings().value("recent", "[]")))
        return [tuple(map(Path, paths)) for paths in entries if paths]
    except (ValueError, TypeError):
        return []


def add_recent(paths: Sequence[Path]) -> None:
    entries = list(dict.fromkeys([tuple(paths), *recent_files()]))[:10]
    settings().setValue("recent", json.dumps(entries, default=str))


def clear_recent() -> None:
    settings().remove("recent")
