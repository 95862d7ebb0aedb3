import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPointF
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QSlider, QTextBrowser
from sklearn.decomposition import PCA

from pcadesk import read_images
from pcadesk.files.resources import SAMPLES
from pcadesk.gui.images.score_plot import ScorePlot
from tests.analyses import low_rank_stack
from tests.gui.user import LEFT, find, notices, open_paths, press, settle, texts, trigger
from tests.waiting import wait_until


@pytest.fixture(scope="module")
def peer():
    pixels = read_images(SAMPLES / "digits.tif").pixels.reshape(-1, 64).astype(float)
    peer = PCA(svd_solver="full")
    peer.scores = peer.fit_transform(pixels)
    return peer


@pytest.fixture
def digits(start):
    return start(SAMPLES / "digits.tif")


def test_the_tools_for_sets_are_offered_only_for_sets(window):
    assert not find(window, "strip").isVisible()
    assert not find(window, "actionScores").isEnabled()
    open_paths(window, SAMPLES / "digits.tif")
    assert find(window, "strip").isVisible()
    assert find(window, "actionScores").isEnabled()


def test_a_click_on_a_score_chooses_its_image_everywhere(digits, peer):
    trigger(digits, "actionScores")
    plot, lonely = digits.findChild(ScorePlot).plot, peer.scores[:, 1].argmax()
    plot.grab()
    place = plot.mapFromScene(
        plot.centralWidget.vb.mapViewToScene(QPointF(*peer.scores[lonely, :2]))
    )
    QTest.mouseClick(plot.viewport(), LEFT, pos=place)
    assert find(digits, "strip").currentIndex().row() == lonely
    assert f"{lonely + 1:,} of 1,797" in texts(digits)


def test_the_scores_go_to_the_ellipse_tab_as_a_cloud(digits, peer):
    trigger(digits, "actionScores")
    press(digits, "Fit Ellipse")
    settle(digits)
    assert find(digits, "tabs").currentIndex() == 1
    trigger(digits, "actionCopyPoints")
    points = np.loadtxt(QApplication.clipboard().text().splitlines())
    assert np.allclose(points, peer.scores[:, :2], atol=1e-2)


def test_a_coefficients_slider_is_in_standard_deviations(digits, peer):
    trigger(digits, "actionSum")
    slider = next(s for s in digits.findChildren(QSlider) if s.accessibleName() == "Coefficient 2")
    slider.setValue(200)
    settle(digits)
    assert "+2.0 σ" in texts(digits)
    scores, k = peer.scores[0].copy(), find(digits, "kSpinBox").value()
    scores[1] = 2 * peer.explained_variance_[1] ** 0.5
    expected = peer.mean_ + scores[:k] @ peer.components_[:k]
    assert np.allclose(find(digits, "imagePanel").frame.right.values.ravel(), expected, atol=1e-2)


def test_playing_runs_through_the_images(digits):
    find(digits, "actionPlay").trigger()
    wait_until(lambda: digits.app.images.view.position == 3)
    find(digits, "actionPlay").trigger()
    settle(digits)
    assert find(digits, "imagePanel").frame.scene.original.position == 3


def test_outliers_are_excluded_in_one_step_and_undo_brings_them_back(start, tmp_path):
    stack = low_rank_stack(60)
    stack[[5, 20, 41]] = 0
    np.save(tmp_path / "stack.npy", stack)
    window = start(tmp_path / "stack.npy")
    assert "3 outliers" in texts(window)
    press(window, "Exclude")
    settle(window)
    assert {"3 excluded", "of 56"} <= set(texts(window))
    trigger(window, "actionUndo")
    assert {"3 outliers", "of 57"} <= set(texts(window))


def test_the_worked_example_shows_its_eigenvalues(start):
    window = start(SAMPLES / "worked-example.tif")
    find(window, "centreBox").setChecked(False)
    settle(window)
    (working,) = (each for each in window.findChildren(QTextBrowser) if each.isVisible())
    assert {"23.208", "4.916", "1.798", "0.078"} <= set(working.toPlainText().split())
    assert not [text for text in texts(window) if "dB" in text or "PSNR" in text]


def test_mixed_sizes_are_matched_only_on_request(window, tmp_path):
    for name, side in (("a", 8), ("b", 8), ("odd", 12)):
        Image.effect_noise((side, side), 30).save(tmp_path / f"{name}.png")
    open_paths(window, tmp_path)
    assert "odd.png" in notices(window)[0]
    press(window, "Crop to Match")
    settle(window)
    assert window.app.images.pca.images.pixels.shape == (3, 8, 8)


def test_the_rest_of_a_folder_opens_without_its_damaged_image(window, tmp_path):
    content = (SAMPLES / "camera.png").read_bytes()
    for name, length in (("a", None), ("cut", 999), ("z", None)):
        (tmp_path / f"{name}.png").write_bytes(content[:length])
    open_paths(window, tmp_path)
    assert "cut.png" in notices(window)[0]
    press(window, "Open the Rest")
    settle(window)
    assert window.app.images.pca.images.names == ("a.png", "z.png")


def test_each_picture_export_writes_a_picture(digits, answers, tmp_path):
    trigger(digits, "actionScores")
    names = "Stack.tif Eigenimages.tif Gallery.png View.png SpectrumPlot.png ScoresPlot.png"
    for path in map(tmp_path.joinpath, names.split()):
        answers.give(path)
        trigger(digits, f"actionExport{path.stem}")
        assert np.ptp(read_images(path).pixels) > 0, path.name


def test_a_folder_export_never_lands_on_existing_files(start, answers, tmp_path):
    window = start(SAMPLES / "worked-example.tif")
    for _ in range(2):
        answers.give(tmp_path)
        trigger(window, "actionExportFolder")
    assert [len(list(folder.iterdir())) for folder in tmp_path.iterdir()] == [4, 4]


def test_the_public_faces_and_the_large_photo_open(window, shared_data):
    open_paths(window, shared_data / "faces")
    assert find(window, "kSpinBox").maximum() == 399
    window.open_paths([shared_data / "photos" / "sunset-12mp.jpg"])
    wait_until(find(window, "kSlider").isEnabled)
    assert "4272 × 2848, 8-bit colour" in texts(window)
