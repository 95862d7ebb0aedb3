import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from sklearn.decomposition import PCA

from pcadesk import read_images, write_images
from pcadesk.document.image_set import ImageSet
from tests.gui.images.looking import captions, exported, screen_position, set_k, shown_values
from tests.gui.user import LEFT, drag, find, notices, settle, texts, trigger

BANDS = 12


@pytest.fixture(scope="module")
def cube():
    random = np.random.default_rng(0)
    mixed = random.random((20, 30, 4)) * (90, 40, 20, 5) @ random.random((4, BANDS))
    return (mixed + random.normal(0, 0.1, mixed.shape)).astype(np.float32)


@pytest.fixture
def window(start, cube, tmp_path):
    write_images(ImageSet(cube[None], ("cube",)), tmp_path / "cube.tif")
    return start(tmp_path / "cube.tif")


def rebuilt(cube, components):
    peer = PCA().fit(samples := cube.reshape(-1, BANDS).astype(float))
    kept = peer.transform(samples)[:, components] @ peer.components_[components]
    return (peer.mean_ + kept).reshape(cube.shape)


def test_a_cube_is_rebuilt_a_band_at_a_time(window, cube):
    assert find(window, "layoutBox").currentText() == "Pixels"
    set_k(window, 2)
    find(window, "strip").setCurrentIndex(find(window, "strip").model().index(3))
    settle(window)
    assert captions(window) == ["Original, band 4", "Rebuilt, k = 2"]
    assert shown_values(window)[..., 0] == pytest.approx(rebuilt(cube, [0, 1])[..., 3], abs=1e-3)


def test_a_component_is_switched_off_in_the_gallery(window, cube, answers, tmp_path):
    set_k(window, 3)
    gallery = find(window, "gallery")
    QTest.mouseClick(gallery.viewport(), LEFT, pos=gallery.picture_box(2).topLeft() + QPoint(8, 8))
    settle(window)
    assert captions(window)[1] == "Rebuilt, k = 3, without 2"
    expected = rebuilt(cube, [0, 2])
    assert shown_values(window)[..., 0] == pytest.approx(expected[..., BANDS // 2], abs=1e-3)
    assert exported(window, answers, tmp_path / "out.tif")[0] == pytest.approx(expected, abs=1e-3)
    assert find(window, "sentence").text().startswith("2 patterns rebuild this cube")
    trigger(window, "actionUndo")
    assert find(window, "sentence").text().startswith("3 patterns")


def test_false_colour_is_one_click_and_exports_as_shown(window, cube, answers, tmp_path):
    trigger(window, "actionFalseColour")
    shown = shown_values(window)
    scores = PCA(3).fit_transform(cube.reshape(-1, BANDS))
    for channel in range(3):
        assert np.corrcoef(shown[..., channel].ravel(), scores[:, channel])[0, 1] > 0.99
    assert np.array_equal(exported(window, answers, tmp_path / "false.png")[0], shown)
    window.app.images.view.choose_band(2)
    settle(window)
    assert captions(window) == ["Original, band 3", "PC 1 red, 2 green, 3 blue"]


def test_each_of_two_plots_exports_as_its_own_figure(window, cube, answers, tmp_path):
    assert "Switch Scores on first." in find(window, "actionCopyScoresPlot").toolTip()
    window.resize(1400, 900)
    trigger(window, "actionScores")
    for name, title in (("Scores", "Which pixels are alike"), ("Trace", "Pixel at")):
        answers.give(path := tmp_path / f"{name}.svg")
        trigger(window, f"actionExport{name}Plot")
        assert title in path.read_text(encoding="utf-8")


def test_a_dragged_region_exports_as_a_mask_and_a_spectrum(window, cube, answers, tmp_path):
    drag(find(window, "imagePanel"), screen_position(window, 5, 2), screen_position(window, 15, 9))
    settle(window)
    answers.give(tmp_path / "mask.png")
    trigger(window, "actionExportMask")
    expected = np.zeros((20, 30), bool)
    expected[2:9, 5:15] = True
    assert np.array_equal(read_images(tmp_path / "mask.png").pixels[0] > 0, expected)
    set_k(window, 1)
    answers.give(tmp_path / "mean.csv")
    trigger(window, "actionExportTraces")
    _, original, from_one = np.loadtxt(tmp_path / "mean.csv", delimiter=",", skiprows=1).T
    assert original == pytest.approx(cube[expected].mean(axis=0))
    assert from_one == pytest.approx(rebuilt(cube, [0])[expected].mean(axis=0), abs=1e-3)


def test_typed_bands_are_left_out(window):
    field = find(window, "excludedBands")
    for text in ("1-3, 12", ", 13"):
        QTest.keyClicks(field, text)
        QTest.keyClick(field, Qt.Key.Key_Return)
        settle(window)
        assert "of 8" in texts(window)
    assert notices(window) == ["There is no band 13: the last is 12."]
