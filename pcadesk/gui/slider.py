"""A horizontal slider that goes where it is clicked."""

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QSlider, QStyle, QStyleOptionSlider


class Slider(QSlider):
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
