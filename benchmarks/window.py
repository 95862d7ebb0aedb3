"""The real window beside the plain way: opening, a slider frame, stalls and memory.

It uses the screen if there is one, as under `xvfb-run`, and otherwise Qt's offscreen platform.
"""

import os
import statistics
import tempfile
import threading
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import tifffile
from PIL import Image
from PySide6.QtCore import QEventLoop, QObject, Qt, QTimer
from PySide6.QtWidgets import QApplication
from sklearn.decomposition import PCA

from benchmarks.measure import DATA, best_time, header, row, seconds, wanted
from pcadesk import read_images
from pcadesk.gui import create_window

PHOTO = DATA / "photos" / "sunset-12mp.jpg"


class Driver:
    """Works the window, and notes the longest time that its event loop was held."""

    def __init__(self):
        self.window = create_window()
        self.app = self.window.app
        self.panel = self["imagePanel"]
        self.window.resize(1280, 800)
        self.window.show()
        self.longest, self._beat = 0.0, time.perf_counter()
        self._heart = QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer)
        self._heart.timeout.connect(self._note_beat)
        self._heart.start()
        self.settle()

    def __getitem__(self, name):
        return self.window.findChild(QObject, name)

    def until(self, condition):
        while not condition():
            QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)

    def settle(self):
        self.until(lambda: self.app.at_rest)

    def open(self, path):
        """Return the time to the picture, and to a usable slider."""
        before, start = self.app.images.source.images, time.perf_counter()
        self.window.open_paths([path])
        self.until(lambda: self.app.images.source.images is not before and self.panel.frame)
        shown = time.perf_counter() - start
        self.until(self["kSlider"].isEnabled)
        return shown, time.perf_counter() - start

    def frame_time(self, change, values):
        """Return the median time from a change to the end of painting its picture."""
        times = []
        for value in values:
            start = time.perf_counter()
            change(value)
            self.until(lambda: self.panel.frame.scene is self.panel.scene)
            QApplication.processEvents()
            times.append(time.perf_counter() - start)
        return statistics.median(times)

    def repeat(self, change, values):
        """Make a change every 16 ms, as a hand does."""
        for value in values:
            due = time.perf_counter() + 0.016
            change(value)
            self.until(lambda due=due: time.perf_counter() > due)

    @contextmanager
    def watched(self, *titles):
        self.longest, self._beat = 0.0, time.perf_counter()
        start = self._beat
        yield
        self.settle()
        row(*titles, seconds(time.perf_counter() - start), seconds(self.longest))

    def _note_beat(self):
        now = time.perf_counter()
        self.longest, self._beat = max(self.longest, now - self._beat), now


def opening(driver, folder):
    rows = read_images(PHOTO).pixels[0].reshape(2848, -1)
    peer = min(
        best_time(partial(PCA(50, svd_solver="randomized").fit_transform, data), 0.1)
        for data in (rows, rows.astype(np.float32))
    )
    header("opening the 12 MP photo", "picture", "slider", "scikit-learn's top 50", "ratio")
    times = []
    for _ in range(3):
        times.append(driver.open(PHOTO))
        driver.settle()
    shown, usable = np.median(times, axis=0)
    row("rows", seconds(shown), seconds(usable), seconds(peer), f"{peer / usable:.1f}×")


def frames(driver, folder):
    pixels = read_images(PHOTO).pixels[0]
    peer = PCA(50, svd_solver="randomized")
    scores = peer.fit_transform(pixels.reshape(len(pixels), -1).astype(np.float32))

    def plain_way():
        rebuilt = np.rint(peer.inverse_transform(scores)).clip(0, 255).astype(np.uint8)
        Image.fromarray(rebuilt.reshape(pixels.shape)).resize((825, 550), Image.Resampling.BILINEAR)

    plain = best_time(plain_way)
    header(
        "a slider frame", "zoom", "k = 50", f"against the plain way's {seconds(plain)}", "k ≈ 190"
    )
    driver.open(PHOTO)
    panel, spin_box = driver.panel, driver["kSpinBox"]
    for layout in ("rows", "tiles"):
        driver.app.images.pca.set_layout(layout)
        driver.settle()
        for zoom in (None, 0.35, 0.7, 1, 4):
            panel.zoom_fit()
            if zoom:
                panel.zoom_by(zoom / panel.viewport.magnification)
            at_50, high = (driver.frame_time(spin_box.setValue, [k, k + 1] * 15) for k in (49, 189))
            named = f"{zoom:.0%}" if zoom else "fit"
            row(layout, named, seconds(at_50), f"{plain / at_50:.0f}×", seconds(high))
    driver.open(stack(folder, 200, 512))
    driver.settle()
    spin_box.setValue(50)
    step = driver.frame_time(driver.app.images.view.choose, range(1, 60))
    row("next of 200 × 512²", "fit", seconds(step), f"{plain / step:.0f}×", "")


def dragging(driver, folder):
    """A frame while the other components are being computed, and in a large window."""
    spin_box, drag = driver["kSpinBox"], [49, 50] * 30
    header("a frame of a drag on 12 MP", "takes", "against 1400 × 900 at rest", "frames a second")
    driver.window.resize(1400, 900)
    driver.open(PHOTO)
    spin_box.setValue(50)
    driver.until(lambda: driver.app.worker.visible_jobs)
    times = {("rows", "as the rest fills in"): driver.frame_time(spin_box.setValue, drag)}
    for layout in ("rows", "tiles"):
        driver.app.images.pca.set_layout(layout)
        for size in ((1400, 900), (2560, 1440)):
            driver.window.resize(*size)
            driver.settle()
            times[layout, "{} × {}".format(*size)] = driver.frame_time(spin_box.setValue, drag)
    for (layout, case), taken in times.items():
        ratio = taken / times[layout, "1400 × 900"]
        row(f"{layout}, {case}", seconds(taken), f"{ratio:.1f}×", f"{1 / taken:.0f}")
    driver.window.resize(1280, 800)


def stalls(driver, folder):
    large = folder / "50mp.jpg"
    Image.open(PHOTO).resize((8660, 5774)).save(large, quality=90)
    inputs = {"12 MP": PHOTO, "50 MP": large, "20,000 × 64²": stack(folder, 20_000, 64)}
    inputs["1000² × 200 bands"] = cube(folder)
    header("input", "doing", "takes", "longest hold of the event loop")
    app, slider = driver.app, driver["kSlider"]
    for name, path in inputs.items():
        app.store.new()  # Opening the same file again would keep its layout.
        with driver.watched(name, "open, and compute all"):
            driver.open(path)
        with driver.watched(name, "drag k"):
            driver.repeat(slider.setValue, range(0, 7000, 100))
        with driver.watched(name, "scroll the gallery"):
            driver.repeat(driver["gallery"].horizontalScrollBar().setValue, range(0, 15_000, 250))
        if app.images.view.band_count:
            with driver.watched(name, "step through the bands"):
                driver.repeat(app.images.view.choose_band, range(60))
            continue
        if app.images.pca.is_set:
            with driver.watched(name, "scroll the strip"):
                driver.repeat(driver["strip"].verticalScrollBar().setValue, range(0, 10**6, 20_000))
            with driver.watched(name, "step with the score plot open"):
                driver["actionScores"].trigger()
                driver.repeat(app.images.view.choose, range(60))
            with driver.watched(name, "export the stack"):
                app.images.exports.rebuilt_set(folder / "out.tif")
            continue
        with driver.watched(name, "export PNG, TIFF and JPEG"):
            for suffix in ("png", "tif", "jpg"):
                app.images.exports.shown_image(folder / f"out.{suffix}")
        with driver.watched(name, "switch to tiles"):
            app.images.pca.set_layout("tiles")


def memory(driver, folder):
    if not (status := Path("/proc/self/statm")).exists():
        return
    photo, held = Image.open(PHOTO), []
    for number in range(50):
        path = folder / f"{number}.jpg"
        photo.crop((number, number, *photo.size)).save(path)
        driver.open(path)
        driver.until(lambda: threading.active_count() == 1)
        held.append(int(status.read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20)
    header("memory over fifty 12 MP photos", "files 6–15", "files 41–50")
    row("median", *(f"{statistics.median(part):,.0f} MiB" for part in (held[5:15], held[40:])))


def stack(folder, count, side):
    """Write images of twenty patterns and noise."""
    random = np.random.default_rng(0)
    patterns = random.standard_normal((20, side * side), np.float32)
    values = random.standard_normal((count, 20), np.float32) @ patterns * 6 + 128
    values += 5 * random.standard_normal(values.shape, np.float32)
    path = folder / f"{count}.npy"
    np.save(path, values.clip(0, 255).astype(np.uint8).reshape(count, side, side))
    return path


def cube(folder):
    """Write 8-bit spectra that mix eight others, with noise."""
    random, path = np.random.default_rng(0), folder / "cube.tif"
    spectra = random.random((8, 200), np.float32) * 25
    values = np.empty((1000, 1000, 200), np.uint8)
    for line in values:
        line[:] = random.random((1000, 8), np.float32) @ spectra + random.integers(
            9, size=line.shape
        )
    tifffile.imwrite(path, values, photometric="minisblack", planarconfig="contig")
    return path


def run(words):
    if not PHOTO.exists():
        print(f"This benchmark needs {PHOTO}.")
        return
    if not os.environ.get("DISPLAY"):
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["PCADESK_HOME"] = folder
        _application = QApplication.instance() or QApplication([])
        driver = Driver()
        for case in (opening, frames, dragging, stalls, memory):
            if wanted(case.__name__, words):
                case(driver, Path(folder))
        driver.app.close()
        driver.window.close()
