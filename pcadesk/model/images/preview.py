"""Renders a scene for the screen, on the worker, as often as the worker can."""

from dataclasses import replace

from PySide6.QtCore import QObject, Signal

from pcadesk.model.images.scene import Frame, Scene, render
from pcadesk.model.images.viewport import Viewport
from pcadesk.model.worker import Policy, Worker


class Preview(QObject):
    changed = Signal()
    """There is another scene or frame, or the viewport moved."""

    def __init__(self, worker: Worker, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._jobs = worker.queue(Policy.THROTTLE)
        self._viewports: dict[tuple[int, int], Viewport] = {}
        self._asked: object = None
        self.scene: Scene | None = None
        self.viewport = Viewport()
        self.frame: Frame | None = None
        """The newest that is rendered. During a drag it is a little behind the scene."""

    @property
    def shows_result(self) -> bool:
        return self.frame is not None and self.frame.result is not None

    def clear(self) -> None:
        """Make way for other images: forget the picture, and the zoom."""
        self.scene, self._viewports = None, {}
        self._drop(None)
        self.changed.emit()

    def show(self, scene: Scene) -> None:
        self.scene, frame = scene, self.frame
        if scene.size != self.viewport.size or not self._viewports:
            self._drop(None)
            earlier = self._viewports.get(scene.size, Viewport(scene.size))
            self.viewport = replace(earlier, pane=self.viewport.pane)
        elif scene.result is None:  # A result that is on the screen, or on its way, is outdated.
            self._drop(replace(frame, result=None) if frame and frame.original else None)
        self.look(self.viewport)

    def look(self, viewport: Viewport) -> None:
        self.viewport = viewport
        scene, patch, previous = self.scene, viewport.patch, self.frame
        if scene:
            self._viewports[viewport.size] = viewport
        if scene and (scene, patch) != self._asked:
            self._asked = scene, patch
            self._jobs.submit(lambda _: render(scene, patch, previous), self._arrive)
        self.changed.emit()

    def zoom_by(self, factor: float) -> None:
        self.look(self.viewport.zoomed(self.viewport.scale * factor))

    def zoom_fit(self) -> None:
        self.look(replace(self.viewport, zoom=None))

    def zoom_actual(self) -> None:
        self.look(replace(self.viewport.zoomed(1), zoom=1))

    def _drop(self, left_over: Frame | None) -> None:
        self._jobs.cancel()
        self._asked, self.frame = None, left_over

    def _arrive(self, frame: Frame) -> None:
        self.frame = frame
        self.changed.emit()
