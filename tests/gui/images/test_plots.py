import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPointF
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QCheckBox
from sklearn.decomposition import PCA

from pcadesk import read_images
from pcadesk.core.selection import Region
from pcadesk.files.resources import SAMPLES
from pcadesk.gui.chart import Axis, Chart, Series
from pcadesk.gui.images.score_plot import ScorePlot
from pcadesk.gui.images.spectrum import Spectrum
from pcadesk.gui.images.trace import TracePlot
from tests.gui.images.looking import screen_position, shown_values
from tests.gui.user import LEFT, drag, find, press, settle, trigger


@pytest.fixture(scope="module")
def cube():
    return read_images(SAMPLES / "painting.hdr").pixels[0]


@pytest.fixture(scope="module")
def peer(cube):
    peer = PCA(5, svd_solver="full")
    peer.maps = peer.fit_transform(cube.reshape(-1, 40).astype(float)).reshape(96, 144, 5)
    return peer


@pytest.fixture
def painting(start):
    return start(SAMPLES / "painting.hdr")


def place(plot, x, y):
    plot.grab()
    at = QPointF(float(plot.chart.x.placed(x)), float(plot.chart.y.placed(y)))
    return plot.mapFromScene(plot.centralWidget.vb.mapViewToScene(at))


def test_a_pixel_and_a_map_are_plotted_against_the_wavelength(painting, cube, peer):
    QTest.mouseMove(find(painting, "imagePanel"), screen_position(painting, 30.5, 20.5))
    settle(painting)
    plot = painting.findChild(TracePlot)
    original, rebuilt = plot.chart.series
    k = painting.app.images.pca.k
    assert plot.chart.x.label == "Wavelength (nm)"
    assert np.array_equal(original.x, np.arange(400, 1000, 15))
    assert np.array_equal(original.y, cube[20, 30])
    assert np.allclose(rebuilt.y, peer.mean_ + peer.maps[20, 30, :k] @ peer.components_[:k])
    painting.app.images.view.show_entry(2)
    assert np.allclose(plot.chart.series[0].y, peer.components_[1], atol=1e-5)


def test_the_spectrum_is_of_the_middle_pixel_then_of_what_was_chosen_last(painting, cube, peer):
    plot, images = painting.findChild(TracePlot), painting.app.images
    assert np.array_equal(plot.chart.series[0].y, cube[48, 72])
    images.view.show_entry(2)
    images.selection.select(Region(2, 9, 5, 15))
    settle(painting)
    assert np.allclose(plot.chart.series[0].y, cube[2:9, 5:15].mean(axis=(0, 1)))
    images.view.show_entry(3)
    assert np.allclose(plot.chart.series[0].y, peer.components_[2], atol=1e-5)


def test_the_plots_and_the_false_colour_outlast_other_steps(painting):
    trigger(painting, "actionFalseColour")
    trigger(painting, "actionScores")
    assert painting.app.images.view.shows_false_colour
    find(painting, "tabs").setCurrentIndex(1)
    painting.app.images.pca.set_k(1)
    find(painting, "tabs").setCurrentIndex(0)
    assert painting.findChild(ScorePlot).isVisible()
    assert painting.findChild(TracePlot).isVisible()


def test_a_lasso_gives_a_mask_a_mean_spectrum_and_a_cloud(painting, answers, tmp_path, cube, peer):
    trigger(painting, "actionScores")
    plot = painting.findChild(ScorePlot).plot
    (left, _), (bottom, top) = plot.chart.limits
    corners = [(0, bottom), (0, top), (left, top), (left, bottom)]
    drag(plot.viewport(), *(place(plot, *corner) for corner in corners))
    settle(painting)
    answers.give(tmp_path / "mask.png")
    trigger(painting, "actionExportMask")
    mask = read_images(tmp_path / "mask.png").pixels[0] == 255
    assert (mask == (peer.maps[..., 0] < 0)).mean() > 0.98
    assert np.allclose(painting.findChild(TracePlot).chart.series[0].y, cube[mask].mean(axis=0))
    press(painting, "Fit Ellipse")
    settle(painting)
    trigger(painting, "actionCopyPoints")
    points = np.loadtxt(QApplication.clipboard().text().splitlines())
    assert np.allclose(points, peer.maps[mask, :2], atol=0.01)


def test_a_region_of_the_image_lights_its_scores(painting):
    trigger(painting, "actionScores")
    corners = (screen_position(painting, *corner) for corner in ((10.2, 10.2), (29.8, 19.8)))
    drag(find(painting, "imagePanel"), *corners)
    settle(painting)
    assert painting.findChild(ScorePlot).plot.chart.series[1].name == "200 selected"


def test_a_click_in_the_spectrum_keeps_the_components_to_its_left(window):
    spectrum = window.findChild(Spectrum)
    QTest.mouseClick(spectrum.viewport(), LEFT, pos=place(spectrum, 3.5, 0.01))
    assert find(window, "kSpinBox").value() == 3


def test_a_layer_of_a_photo_can_be_taken_out_of_its_sum(start, tmp_path):
    photo = read_images(SAMPLES / "camera.png").pixels[0, ::6, ::5]
    Image.fromarray(photo).save(tmp_path / "small.png")
    window = start(tmp_path / "small.png")
    trigger(window, "actionSum")
    next(box for box in window.findChildren(QCheckBox) if box.accessibleName() == "Term 1").click()
    settle(window)
    peer = PCA(window.app.images.pca.k, svd_solver="full")
    scores = peer.fit_transform(photo.astype(float))
    scores[:, 0] = 0
    assert np.allclose(shown_values(window)[..., 0], peer.inverse_transform(scores), atol=0.01)


@pytest.mark.parametrize("unit", [1, 1e160, 1e-160])
def test_a_figure_has_its_line_its_axes_and_its_words(qapp, tmp_path, unit):
    line = Series([1, 2, 3], np.multiply([5, 7, 6], unit), colour="#ff0000", name="a <b> c", size=4)
    figure = Chart("Title", x=Axis("Across", whole=True), series=(line,)).figure()
    for suffix in ("png", "svg", "pdf"):
        figure.write(tmp_path / f"a.{suffix}")
    pixels = read_images(tmp_path / "a.png").pixels[0]
    assert pixels.shape[1] >= 1600
    assert pixels[0, 0].tolist() == [255] * 3
    red = (pixels == [255, 0, 0]).all(axis=2)
    assert red[:, pixels.shape[1] * 3 // 4].sum() == pytest.approx(4 * figure.scale, rel=0.3)
    svg = (tmp_path / "a.svg").read_text("utf-8")
    assert all(f">{text}" in svg for text in ("Title", "Across", "2"))
    assert "&lt;b&gt;" in svg
    assert (tmp_path / "a.pdf").read_bytes().startswith(b"%PDF")
