"""Small widgets and layouts that every panel uses, so that all look alike."""

import html
from collections.abc import Mapping
from typing import TypeVar

from PySide6.QtCore import QRect, QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QAction, QFont, QIcon, QMouseEvent, QPalette, QWheelEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QSlider,
    QStyle,
    QStyleOptionSlider,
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
    button.setText("×")  # Every font has the multiplication sign, unlike the other crosses.
    button.setFont(figure().font())
    button.setFixedSize(ICON_SIZE + GAP, ICON_SIZE + GAP)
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


class ChoiceBox(QComboBox):
    """A drop-down list whose entries stand for keys."""

    chosen = Signal(str)

    def __init__(self, titles: Mapping[str, str], name: str, tip: str) -> None:
        super().__init__()
        described(self, name, tip)
        self.offer(titles)
        self.currentIndexChanged.connect(self._on_current_index_changed)

    def offer(self, titles: Mapping[str, str]) -> None:
        """List these entries, without emitting `chosen`."""
        if list(titles) != [self.itemData(index) for index in range(self.count())]:
            with QSignalBlocker(self):
                self.clear()
                for key, title in titles.items():
                    self.addItem(title, key)

    def show_choice(self, key: str) -> None:
        with QSignalBlocker(self):
            self.setCurrentIndex(self.findData(key))

    def _on_current_index_changed(self) -> None:
        self.chosen.emit(self.currentData())


class Slider(QSlider):
    """A horizontal slider that goes where it is clicked."""

    def __init__(self, least: int, most: int) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setRange(least, most)
        self._wheel = 0
        self._drag = object()
        self.sliderPressed.connect(self._on_pressed)

    @property
    def gesture(self) -> object:
        """What makes all the edits of one drag one step of undo. None outside a drag."""
        return self._drag if self.isSliderDown() else None

    def x_of(self, value: int) -> int:
        """Return where the middle of the handle is at this value."""
        handle = self._handle().width()
        span = self.width() - handle
        return handle // 2 + QStyle.sliderPositionFromValue(
            self.minimum(), self.maximum(), value, span
        )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        handle, point = self._handle(), event.position().toPoint()
        if event.button() == Qt.MouseButton.LeftButton and not handle.contains(point):
            self.setSliderDown(True)
            offset, span = point.x() - handle.width() // 2, self.width() - handle.width()
            self.setValue(
                QStyle.sliderValueFromPosition(self.minimum(), self.maximum(), offset, span)
            )
            # Press on the handle where it now is, so that the drag goes on from there.
            on_handle = self._handle().center().toPointF()
            buttons = event.button(), event.buttons(), event.modifiers()
            event = QMouseEvent(event.type(), on_handle, event.globalPosition(), *buttons)
        super().mousePressEvent(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Take one step a notch."""
        self._wheel += event.angleDelta().y()
        while abs(self._wheel) >= 120:
            up, action = self._wheel > 0, QSlider.SliderAction
            self.triggerAction(action.SliderSingleStepAdd if up else action.SliderSingleStepSub)
            self._wheel -= 120 if up else -120

    def _on_pressed(self) -> None:
        self._drag = object()

    def _handle(self) -> QRect:
        option = QStyleOptionSlider()
        self.initStyleOption(option)
        parts = QStyle.ComplexControl.CC_Slider, option, QStyle.SubControl.SC_SliderHandle
        return self.style().subControlRect(*parts, self)
