"""The Ellipse tab in the real window: frames a second in a drag, and stalls with much data."""

import gc
import os
import tempfile
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.measure import best_time, header, row, seconds, wanted

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QEventLoop, QObject, QPoint, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QGraphicsView, QTableView, QTabWidget

from pcadesk.core.ellipse import Ellipse, generate_points
from pcadesk.document.ellipses import PointSet, Scale
from pcadesk.gui import create_window

LEFT, ASCENDING = Qt.MouseButton.LeftButton, Qt.SortOrder.AscendingOrder
COLUMNS = "time", "frames a second", "longest stall", "longest CPU time of a turn"


def run(words):
    application = QApplication.instance() or QApplication([])
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["PCADESK_HOME"] = scratch
        if wanted("drag", words):
            header("drag one of", "frames a second", "new fits a second", "pyqtgraph's scatter")
            for count in (20, 1000, 100_000):
                drag_a_point(count)
        if wanted("photo", words):
            header("1,000 ellipses on 12 MP", *COLUMNS)
            measure_many(Path(scratch) / "photo.tif")
        if wanted("million", words):
            header("a million points", *COLUMNS)
            open_and_pan(Path(scratch) / "million.csv", outline(1_000_000))
        if wanted("scatter", words):
            header("pyqtgraph's scatter", "one frame")
            row("a million points", seconds(scatter_frame(outline(1_000_000))))
    application.processEvents()


def outline(count):
    return generate_points(Ellipse((2, 1), 5, 3, 0.5), count, pattern="even_t", noise=0.2)


def drag_a_point(count):
    points = outline(count)
    with ellipse_tab() as (window, canvas):
        model = window.app.ellipses
        model.add(PointSet().with_points(points))
        Watch(canvas).until(lambda: window.app.at_rest)
        fits = []
        model.fitter.changed.connect(lambda: fits.append(model.fitted))
        watch = drag(canvas, position_on(canvas, points[0]))
        assert np.count_nonzero((model.current.points != points).any(axis=1)) == 1
    rates = watch.rate, len(fits) / watch.elapsed, 1 / scatter_frame(points)
    row(f"{count:,} points", *(f"{rate:.0f}" for rate in rates))


def measure_many(path):
    """Find 1,000 discs on a 12 MP photo, and do to them what a person would."""
    y, x = np.indices((120, 100)) + 0.5
    disc = 60 + 120 * np.clip(30 - np.hypot(x - 50, y - 60), 0, 1)
    noise = np.random.default_rng(0).integers(0, 12, (3000, 4000), np.uint8)
    Image.fromarray(np.tile(disc.astype(np.uint8), (25, 40)) + noise).save(path)
    with ellipse_tab() as (window, canvas):
        model, report = window.app.ellipses, partial(report_step, canvas)
        table = window.findChild(QTableView, "resultTable")
        report("open", lambda: window.open_paths([path]))
        report("find one", lambda: model.finder.find(np.array([2045.0, 1510])))
        report("find all", model.finder.find_all)
        assert len(model.state.ellipses) == 1000
        report("zoom", lambda: window.ellipse_tab.zoom_by(1.5))
        report_drag("pan", canvas, QPoint(20, 20))
        report("set the scale", lambda: model.photos.set_scale(Scale(0.2, "nm")))
        report("sort", lambda: (table.sortByColumn(2, ASCENDING), canvas.viewport().update()))
        report("select another", lambda: model.choose("Ellipse 460"))
        report_drag("drag a point", canvas, position_on(canvas, model.current.points[0]))
        report("delete one", lambda: model.delete_ellipses(["Ellipse 460"]))
        report("undo", window.app.document.history.undo)


def report_step(canvas, title, start):
    watch = Watch(canvas)
    QTimer.singleShot(0, start)
    watch.until(lambda: watch.frames and canvas.window().app.at_rest)
    row(title, seconds(watch.elapsed), "", seconds(watch.stall), seconds(watch.work))


def report_drag(title, canvas, start):
    watch = drag(canvas, start)
    row(title, "", f"{watch.rate:.0f}", seconds(watch.stall), seconds(watch.work))


def open_and_pan(path, points):
    np.savetxt(path, points, "%.6f", ",")
    with ellipse_tab() as (window, canvas):
        model, report = window.app.ellipses, partial(report_step, canvas)
        report("open, draw and fit", lambda: window.open_paths([path]))
        assert model.current.count == len(points)
        report_drag("pan", canvas, canvas.rect().center())
        report("zoom", lambda: window.ellipse_tab.zoom_by(1.5))
        report("add a point and fit again", lambda: model.add_points((0, 0)))
        pages = window.findChild(QTabWidget, "ellipsePages")
        report("list them", lambda: (pages.setCurrentIndex(1), canvas.viewport().update()))
        report("select all", model.select_all)
        report("select every third", lambda: model.select(np.arange(0, len(points), 3)))
        report("delete those", lambda: model.delete_points(model.selection))
        report("undo", window.app.document.history.undo)


def position_on(canvas, place):
    return QPoint(*canvas.navigator.viewport.to_screen(place).round().astype(int))


def drag(canvas, start, duration=2.0):
    """Move the mouse again as soon as the last move has been painted."""
    watch, viewport, moves = Watch(canvas), canvas.viewport(), [0]

    def move():
        if watch.frames >= moves[0]:
            moves[0] = watch.frames + 1
            QTest.mouseMove(viewport, start + QPoint(1, 1) * (12 + watch.frames % 40))
        return watch.elapsed > duration

    QTest.mousePress(viewport, LEFT, pos=start)
    watch.until(move)
    QTest.mouseRelease(viewport, LEFT, pos=start + QPoint(12, 12))
    return watch


def scatter_frame(points):
    """Return how long pyqtgraph takes to show moved points, with no fit and no panels."""
    plot, scatter = pg.PlotWidget(antialias=True), pg.ScatterPlotItem(size=5)
    plot.resize(950, 600)
    plot.addItem(scatter)
    return best_time(lambda: (scatter.setData(*points.T), plot.grab()))


@contextmanager
def ellipse_tab():
    window = create_window()
    window.resize(1280, 720)
    window.show()
    window.tabs.setCurrentIndex(1)
    canvas = window.findChild(QGraphicsView, "ellipseCanvas")
    Watch(canvas).until(lambda: window.app.at_rest)
    gc.freeze()  # As the program does once it has started.
    yield window, canvas
    window.app.close()
    window.close()


class Watch(QObject):
    """Counts a canvas's frames, and times the longest gap between two turns of the event loop."""

    def __init__(self, canvas):
        super().__init__()
        self.frames, self.elapsed, self.stall, self.work = 0, 0.0, 0.0, 0.0
        self._viewport = canvas.viewport()

    @property
    def rate(self):
        return self.frames / self.elapsed

    def eventFilter(self, watched, event):
        self.frames += event.type() == QEvent.Type.Paint
        return False

    def until(self, finished):
        loop, start = QEventLoop(), time.perf_counter()
        worked = time.thread_time()
        timer = QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer)

        def tick():
            nonlocal worked
            self.work, worked = max(self.work, time.thread_time() - worked), time.thread_time()
            before, self.elapsed = self.elapsed, time.perf_counter() - start
            self.stall = max(self.stall, self.elapsed - before)
            if finished():
                loop.quit()

        timer.timeout.connect(tick)
        self._viewport.installEventFilter(self)
        timer.start()
        loop.exec()
        timer.stop()
        self._viewport.removeEventFilter(self)
