"""Colours and spacing. Light and dark follow the system; PCADESK_THEME=light or dark overrides."""

import os
from dataclasses import dataclass

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPalette, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication

from pcadesk.files.resources import RESOURCES

ICON_SIZE = 16
GAP = 8
"""The space between controls, and around a panel."""


@dataclass(frozen=True)
class Colours:
    window: str
    base: str
    """Behind plots, lists and fields."""
    stage: str
    """Behind pictures."""
    button: str
    line: str
    text: str
    faint: str
    """Captions and axes."""
    accent: str
    contrast: str
    """The second colour of a plot. It and the accent differ in any colour blindness."""
    warning: str
    notice: str
    """Behind an inline notice."""


LIGHT = Colours(
    window="#f3f4f6",
    base="#ffffff",
    stage="#dfe2e6",
    button="#fafafb",
    line="#c9cdd3",
    text="#1b1f24",
    faint="#5b636e",
    accent="#0b6bbd",
    contrast="#c9560c",
    warning="#9a4a00",
    notice="#fdf0cf",
)
DARK = Colours(
    window="#26292e",
    base="#1b1d21",
    stage="#141518",
    button="#363a41",
    line="#464b54",
    text="#e8eaed",
    faint="#a2a9b3",
    accent="#56aef0",
    contrast="#f0a040",
    warning="#f2b661",
    notice="#4a3c1a",
)
GROUPS = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9"),
    *("#d55e00", "#b8a900", "#8c8c8c", "#7a5fd0", "#8c5a2b"),
)
"""For telling groups apart on either theme: Okabe and Ito's colours, and two more."""


def colours() -> Colours:
    """Return the colours in force. Widgets that keep any ask again on a palette change."""
    return DARK if QApplication.palette().window().color().lightness() < 128 else LIGHT


def icon(name: str) -> QIcon:
    """Return an icon of resources/icons in the colour of the text. Ask again on a theme change."""
    drawing = (RESOURCES / "icons" / f"{name}.svg").read_bytes()
    renderer = QSvgRenderer(drawing.replace(b"currentColor", colours().text.encode()))
    result = QIcon()
    for ratio in {screen.devicePixelRatio() for screen in QApplication.screens()}:
        pixmap = QPixmap(round(ICON_SIZE * ratio), round(ICON_SIZE * ratio))
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            renderer.render(painter)
        result.addPixmap(pixmap)
    return result


class Theme(QObject):
    """Keeps the application's palette in step with the system."""

    def __init__(self, application: QApplication) -> None:
        super().__init__(application)
        application.setStyle("Fusion")
        application.styleHints().colorSchemeChanged.connect(self._apply)
        self._apply()

    def _apply(self) -> None:
        system_is_dark = QApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
        name = os.environ.get("PCADESK_THEME", "dark" if system_is_dark else "light")
        theme = DARK if name == "dark" else LIGHT
        palette = palette_of(theme)
        QApplication.setPalette(palette)
        # Fusion outlines these in a darker shade of the window's colour, which the dark swallows.
        palette.setColor(
            QPalette.ColorRole.Window, QColor(DARK.faint if theme is DARK else "white")
        )
        for kind in ("QCheckBox", "QRadioButton"):
            QApplication.setPalette(palette, kind)  # type: ignore[arg-type]  # The stub wants bytes.


def palette_of(theme: Colours) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(theme.button), QColor(theme.window))
    texts = (role.WindowText, role.Text, role.ButtonText, role.ToolTipText)
    for colour, roles in {
        theme.text: texts,
        theme.base: (role.Base, role.ToolTipBase, role.HighlightedText),
        theme.window: (role.AlternateBase,),
        theme.line: (role.Mid,),
        theme.faint: (role.PlaceholderText,),
        theme.accent: (role.Highlight, role.Accent, role.Link),
    }.items():
        for each in roles:
            palette.setColor(each, QColor(colour))
    disabled = QColor(theme.faint)
    disabled.setAlpha(150)
    for each in texts:
        palette.setColor(QPalette.ColorGroup.Disabled, each, disabled)
    return palette
