"""Small widgets and layouts that every panel uses, so that all look alike."""

import html
from typing import TypeVar

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QFont, QIcon, QPalette
from PySide6.QtWidgets import (
    QBoxLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from pcadesk.gui.theme import GAP, ICON_SIZE

Box = TypeVar("Box", bound=QBoxLayout)
Widget = TypeVar("Widget", bound=QWidget)


def label(text: str = "", *, faint: bool = False, bold: bool = False, wrap: bool = False) -> QLabel:
    """Return a label that never takes its text for HTML."""
    result = QLabel()
    result.setTextFormat(Qt.TextFormat.PlainText)
    result.setText(text)
    result.setWordWrap(wrap)
    if faint:
        result.setForegroundRole(QPalette.ColorRole.PlaceholderText)
    if bold:
        font = result.font()
        font.setWeight(QFont.Weight.DemiBold)
        result.setFont(font)
    return result


def figure() -> QLabel:
    """Return a label for a number that the eye should find first."""
    result = label(bold=True)
    font = result.font()
    font.setPointSizeF(font.pointSizeF() * 1.4)
    result.setFont(font)
    return result


def tooltip(text: str) -> str:
    """Return plain text as a tooltip that wraps. Qt would otherwise guess whether it is HTML."""
    return f"<qt>{html.escape(text)}</qt>".replace("\n", "<br>")


def described(widget: Widget, name: str, tip: str = "") -> Widget:
    """Give a widget its name for screen readers, and a tooltip."""
    widget.setAccessibleName(name)
    if tip:
        widget.setToolTip(tooltip(tip))
    return widget


def tool_button(action: QAction, *, with_text: bool = True) -> QToolButton:
    """Return a toolbar's button. `action.setIconText` gives it a shorter text than its menu's."""
    button = QToolButton()
    button.setDefaultAction(action)
    button.setAutoRaise(True)
    button.setAccessibleName(action.iconText())
    button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    button.setIconSize(QSize(ICON_SIZE + 4, ICON_SIZE))  # Fusion leaves no room beside it.
    if with_text:
        button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    return button


def dismiss_button(tip: str) -> QToolButton:
    button = described(QToolButton(), "Dismiss", tip)
    button.setText("✕")
    button.setAutoRaise(True)
    return button


def rule() -> QFrame:
    """Return the line between a toolbar's groups."""
    line = QFrame()
    line.setFrameShape(QFrame.Shape.VLine)
    line.setForegroundRole(QPalette.ColorRole.Mid)
    line.setFixedSize(9, 16)
    return line


def strip_icons(dialog: QWidget) -> None:
    """Take the dated icons off a dialog's standard buttons."""
    for button in dialog.findChildren(QPushButton):
        button.setIcon(QIcon())


def row(*parts: QWidget | QLayout | None, margin: int = 0, gap: int = GAP) -> QHBoxLayout:
    """Lay the parts out side by side. None is a stretch."""
    return _fill(QHBoxLayout(), parts, margin, gap)


def column(*parts: QWidget | QLayout | None, margin: int = 0, gap: int = GAP) -> QVBoxLayout:
    """Lay the parts out from the top down. None is a stretch."""
    return _fill(QVBoxLayout(), parts, margin, gap)


def panel(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def _fill(box: Box, parts: tuple[QWidget | QLayout | None, ...], margin: int, gap: int) -> Box:
    box.setContentsMargins(margin, margin, margin, margin)
    box.setSpacing(gap)
    for part in parts:
        if part is None:
            box.addStretch(1)
        elif isinstance(part, QLayout):
            box.addLayout(part)
        else:
            box.addWidget(part)
    return box
