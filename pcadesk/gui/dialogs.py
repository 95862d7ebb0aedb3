"""The few modal questions: which file, and whether to go on."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from pcadesk.files.images import IMAGE_SUFFIXES
from pcadesk.gui.controls import strip_icons
from pcadesk.model.settings import settings

Button = QMessageBox.StandardButton
FileTypes = Mapping[str, Sequence[str]]
"""Each kind's name, and its suffixes with their dots. A kind without any is every file."""

IMAGE_FILES: FileTypes = {"Images": sorted(IMAGE_SUFFIXES), "All files": ()}


def ask_to_open(
    parent: QWidget, title: str, types: FileTypes, suggestion: Path | None = None
) -> list[Path]:
    start, brief = str(suggestion or _folder()), QFileDialog.Option.HideNameFilterDetails
    # GTK's patterns are case-sensitive, and cameras write IMG_0001.JPG.
    both_cases = {kind: [*ends, *map(str.upper, ends)] for kind, ends in types.items()}
    names, _ = QFileDialog.getOpenFileNames(parent, title, start, _filters(both_cases), "", brief)
    if names and suggestion is None:
        remember_folder(names[0])
    return [Path(name) for name in names]


def ask_for_folder(parent: QWidget, title: str) -> Path | None:
    name = QFileDialog.getExistingDirectory(parent, title, str(_folder()))
    return remember_folder(name) if name else None


def ask_to_locate(parent: QWidget, paths: Sequence[Path], missing: Path) -> list[Path]:
    """Ask where these paths are now, given that one of them is missing."""
    if len(paths) > 1:
        folder = ask_for_folder(parent, f"Find the Folder of {missing.name}")
        return [folder / path.name for path in paths] if folder else []
    if missing.suffix:
        return ask_to_open(parent, f"Find {missing.name}", IMAGE_FILES)
    folder = ask_for_folder(parent, f"Find {missing.name}")
    return [folder] if folder else []


def ask_to_save(parent: QWidget, title: str, stem: str, types: FileTypes) -> Path | None:
    """Ask for a file's name. The answer has one of the suffixes, and may be overwritten."""
    suggestion = _folder() / (stem + next(iter(types.values()))[0])
    name, chosen = QFileDialog.getSaveFileName(parent, title, str(suggestion), _filters(types))
    if not name:
        return None
    path = remember_folder(name)
    if any(path.suffix.lower() in suffixes for suffixes in types.values()):
        return path
    suffixes = types.get(chosen.partition(" (")[0]) or next(iter(types.values()))
    path = path.with_name(path.name + suffixes[0])
    # The dialog asked only about the name as it was typed.
    if path.exists() and not ask(parent, f"{path.name} already exists.", "Replace"):
        return None
    return path


def ask_about_unsaved(parent: QWidget, name: str) -> Button:
    box = _question(parent, f"Save the changes to {name}?")
    box.setInformativeText("Otherwise your measurements and choices are lost.")
    box.setStandardButtons(Button.Save | Button.Discard | Button.Cancel)
    box.button(Button.Discard).setText("&Don't Save")
    box.setDefaultButton(Button.Save)
    strip_icons(box)
    answer = Button(box.exec())
    box.deleteLater()
    return answer


def ask(parent: QWidget, question: str, *answers: str) -> str | None:
    """Return the answer that was pressed, or None for Cancel. A stray Enter is Cancel."""
    box = _question(parent, question)
    buttons = [box.addButton(answer, QMessageBox.ButtonRole.AcceptRole) for answer in answers]
    box.setDefaultButton(box.addButton(Button.Cancel))
    strip_icons(box)
    box.exec()
    pressed = next((each.text() for each in buttons if each is box.clickedButton()), None)
    box.deleteLater()
    return pressed


def _question(parent: QWidget, text: str) -> QMessageBox:
    box = QMessageBox(QMessageBox.Icon.Question, "PCA Desk", "", parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(text)
    return box


def _filters(types: FileTypes) -> str:
    return ";;".join(
        f"{kind} ({' '.join(f'*{suffix}' for suffix in suffixes) or '*'})"
        for kind, suffixes in types.items()
    )


def _folder() -> Path:
    return Path(str(settings().value("folder", str(Path.home()))))


def remember_folder(name: str | Path) -> Path:
    """Make the next dialog open beside this file, and return its path."""
    settings().setValue("folder", str(Path(name).parent))
    return Path(name)
