"""Pan and zoom, for both tabs: which part of the data a widget shows, and the mouse that moves it.

Positions are (x, y). Lengths on the screen are in Qt's logical pixels.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QEvent, QObject, QPoint, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QNativeGestureEvent, QTransform, QWheelEvent
from PySide6.QtWidgets import QWidget

from pcadesk.core.arrays import Array
from pcadesk.core.rasters import Patch

_LARGEST = 1e100
_MAX_PICTURE_ZOOM = 256
_WHEEL_STEP = 1.25


@dataclass(frozen=True)
class Viewport:
    """The map between data and screen. With a `picture`, the data are that picture's pixels."""

    width: float = 800
    height: float = 600
    x: float = 0.0
    y: float = 0.0
    """The data position in the middle."""
    zoom: float = 1.0
    """Screen pixels to one unit of the data's x."""
    stretch: float = 1.0
    """The same for y, as a multiple of `zoom`. It is negative where y runs up."""
    pixel_ratio: float = 1.0
    """Device pixels to one screen pixel."""
    picture: tuple[int, int] | None = None
    """The width and height of a picture that panning and zooming keep in view."""
    margin: float = 0.0
    """The room left around a picture or a rectangle that is fitted."""
    is_fitted: bool = False
    """Whether the whole picture is shown, and will be after a resize."""

    @property
    def scale(self) -> Array:
        return np.array([self.zoom, self.zoom * self.stretch])

    @property
    def size(self) -> Array:
        return np.array([self.width, self.height], float)

    @property
    def middle(self) -> Array:
        return self.size / 2

    @property
    def magnification(self) -> float:
        """Device pixels to one pixel of the picture: 1 is 100%."""
        return self.zoom * self.pixel_ratio

    @property
    def corners(self) -> Array:
        """(2, 2): the data positions at the top left and the bottom right."""
        return self.to_data([(0, 0), (self.width, self.height)])

    @property
    def patch(self) -> Patch:
        """What must be rendered of the picture."""
        width, height = self.picture or (1, 1)
        (left, top), (right, bottom) = self.corners.tolist()
        zoom = max(self.magnification, 1 / max(width, height))
        return Patch.covering((height, width), (top, bottom, left, right), zoom)

    def to_screen(self, positions: ArrayLike) -> Array:
        return np.subtract(positions, (self.x, self.y)) * self.scale + self.middle

    def to_data(self, positions: ArrayLike) -> Array:
        return np.subtract(positions, self.middle) / self.scale + (self.x, self.y)

    def transform(self, origin: QPointF | None = None) -> QTransform:
        """Return the map from a picture to a widget in which the view starts at `origin`."""
        corner = self.to_screen((0, 0)) + (0 if origin is None else position_of(origin))
        x, y = np.round(corner * self.pixel_ratio) / self.pixel_ratio
        return QTransform(self.zoom, 0, 0, self.zoom * self.stretch, x, y)

    def showing(self, picture: tuple[int, int] | None, stretch: float = 1.0) -> "Viewport":
        """Return the view of the whole of a picture of this width and height."""
        return replace(self, picture=picture, stretch=stretch).fitted()

    def fitted(self) -> "Viewport":
        """Return the view of the whole picture, if there is one."""
        if self.picture is None:
            return replace(self, is_fitted=False)
        return replace(self.fitting([(0, 0), self.picture]), is_fitted=True)

    def fitting(self, bounds: ArrayLike) -> "Viewport":
        """Return the view of a rectangle (2, 2) of the data."""
        low, high = np.clip(bounds, -_LARGEST, _LARGEST)
        x, y = ((low + high) / 2).tolist()
        room = np.maximum(self.size - 2 * self.margin, 16)
        span = float(((high - low) * (1, abs(self.stretch)) / room).max())
        zoom = min(1 / span, _LARGEST) if span else room.min() / max(abs(x), abs(y), 10)
        zoom = float(min(zoom, _finest_zoom(x, y)))
        return replace(self, x=x, y=y, zoom=zoom, is_fitted=False)._clamped()

    def resized(self, width: float, height: float, pixel_ratio: float) -> "Viewport":
        view = replace(self, width=width, height=height, pixel_ratio=pixel_ratio)
        return view.fitted() if self.is_fitted else view._clamped()

    def panned(self, shift: ArrayLike) -> "Viewport":
        """Return the view after the data have moved by so many screen pixels."""
        x, y = self.to_data(self.middle - shift).tolist()
        return replace(self, x=x, y=y)._clamped()

    def zoomed(self, factor: float, about: ArrayLike | None = None) -> "Viewport":
        """Return the view zoomed about a screen position, which by default is the middle."""
        least, most = 1 / _LARGEST, max(_finest_zoom(self.x, self.y), self.zoom)
        if self.picture:
            whole = self.fitted()
            least = min(whole.zoom, 1 / self.pixel_ratio)
            most = max(whole.zoom, _MAX_PICTURE_ZOOM / self.pixel_ratio)
        zoom = min(max(self.zoom * factor, least), most)
        if self.picture and zoom == whole.zoom:
            return whole
        about = self.middle if about is None else about
        view = replace(self, zoom=zoom, is_fitted=False)
        return view.panned(about - view.to_screen(self.to_data(about)))

    def actual_size(self) -> "Viewport":
        """Return the view at 100%."""
        return replace(self, zoom=1 / self.pixel_ratio, is_fitted=False)._clamped()

    def _clamped(self) -> "Viewport":
        """Keep the picture in view, centred where it is smaller, on whole device pixels."""
        if self.picture is None:
            return self
        free = self.size - self.picture * self.scale
        corner = np.clip(self.to_screen((0, 0)), free - self.margin, self.margin)
        corner = np.where(free >= 2 * self.margin, free / 2, corner)
        corner = np.round(corner * self.pixel_ratio) / self.pixel_ratio
        x, y = ((self.middle - corner) / self.scale).tolist()
        return replace(self, x=x, y=y)


class Navigator(QObject):
    """Holds a widget's viewport, and moves it with the wheel, a pinch or a drag.

    The middle button always pans. A widget calls `start_pan` for any other press that should.
    `pane_at` gives the rectangle of the view under a position, where that is not the whole widget.
    """

    changed = Signal()

    def __init__(self, widget: QWidget, pane_at: Callable[[QPointF], QRectF] | None = None) -> None:
        super().__init__(widget)
        self.viewport = Viewport()
        self._widget = widget
        self._pane_at = pane_at or (lambda _: QRectF(widget.rect()))
        self._grabbed: Array | None = None
        widget.installEventFilter(self)

    @property
    def is_panning(self) -> bool:
        return self._grabbed is not None

    def set_viewport(self, viewport: Viewport) -> None:
        if viewport != self.viewport:
            self.viewport = viewport
            self.changed.emit()

    def zoom(self, factor: float, about: QPointF | None = None) -> None:
        """Zoom about a position in the widget, which by default is the middle of the view."""
        inside = None if about is None else position_of(about - self._pane_at(about).topLeft())
        self.set_viewport(self.viewport.zoomed(factor, inside))

    def pan(self, shift: ArrayLike) -> None:
        self.set_viewport(self.viewport.panned(shift))

    def start_pan(self, position: QPointF) -> None:
        """Let the view follow the pointer from here, until the button is released."""
        self._grabbed = position_of(position)

    def update_size(self) -> None:
        """Follow the size of the pane. Call it when that changes and the widget's does not."""
        size, ratio = self._pane_at(QPointF()).size(), self._widget.devicePixelRatioF()
        width, height = max(size.width(), 1), max(size.height(), 1)
        view = self.viewport
        if (width, height, ratio) != (view.width, view.height, view.pixel_ratio):
            self.set_viewport(view.resized(width, height, ratio))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.DevicePixelRatioChange):
            self.update_size()
        elif isinstance(event, QWheelEvent):
            # Only a touchpad reports phases. Two fingers pan there, as in any picture viewer.
            control = event.modifiers() & Qt.KeyboardModifier.ControlModifier
            if event.phase() != Qt.ScrollPhase.NoScrollPhase and not control:
                self.pan(position_of(event.pixelDelta()))
            elif notches := event.angleDelta().y() / 120:
                self.zoom(_WHEEL_STEP**notches, event.position())
            return True
        elif isinstance(event, QNativeGestureEvent):
            if event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture:
                self.zoom(1 + event.value(), event.position())
                return True
        elif isinstance(event, QMouseEvent):
            self._drag(event)
        return False

    def _drag(self, event: QMouseEvent) -> None:
        if event.type() == QEvent.Type.MouseButtonRelease:
            self._grabbed = None
        elif event.button() == Qt.MouseButton.MiddleButton:
            self.start_pan(event.position())
        elif event.type() == QEvent.Type.MouseMove and self._grabbed is not None:
            # Whole device pixels only, so that rounding does not make the picture drift.
            ratio = self.viewport.pixel_ratio
            shift = np.round((position_of(event.position()) - self._grabbed) * ratio) / ratio
            self._grabbed = self._grabbed + shift
            self.pan(shift)


def position_of(point: QPointF | QPoint) -> Array:
    return np.array([point.x(), point.y()], float)


def _finest_zoom(x: float, y: float) -> float:
    """Return the greatest zoom at which float64 still tells the pixels around a position apart."""
    return 1e14 / max(abs(x), abs(y), 1 / _LARGEST)
