import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QMimeData, QPoint, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDragMoveEvent, QDropEvent, QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QDoubleSpinBox
from skimage.metrics import peak_signal_noise_ratio

from pcadesk import read_images
from pcadesk.files.resources import SAMPLES
from tests.gui.user import (
    LEFT,
    colours_of,
    drag,
    find,
    notices,
    open_paths,
    press,
    settle,
    texts,
    trigger,
)
from tests.waiting import wait_until


def set_k(window, k):
    find(window, "kSpinBox").setValue(k)
    settle(window)


def exported(window, answers, path):
    answers.give(path)
    trigger(window, "actionExportRebuilt")
    return read_images(path).pixels[0]


def test_the_first_start_shows_a_photo_and_its_components(window):
    assert "coffee.png" in texts(window)
    assert find(window, "kSlider").isEnabled()
    assert find(window, "gallery").model().rowCount() == 1 + 399


def test_the_slider_is_disabled_until_the_first_result_is_on_screen(window):
    window.open_paths([SAMPLES / "camera.png"])
    assert not find(window, "kSlider").isEnabled()
    assert not find(window, "kSpinBox").isEnabled()
    wait_until(find(window, "kSlider").isEnabled)
    assert window.app.images.preview.frame.result.image.size().toTuple() == (512, 512)


def test_half_the_sliders_travel_is_the_first_twenty_and_a_drag_is_one_undo(window):
    slider, spin_box = find(window, "kSlider"), find(window, "kSpinBox")
    before = spin_box.value()
    drag(slider, *(QPoint(x, slider.height() // 2) for x in (50, 200, slider.width() // 2)))
    assert spin_box.value() == 19  # √400 − 1
    trigger(window, "actionUndo")
    assert spin_box.value() == before
    assert not window.isWindowModified()


@pytest.mark.parametrize("k", [1, 300])
def test_an_arrow_key_changes_k_by_one(window, k):
    set_k(window, k)
    for key in (Qt.Key.Key_Right, Qt.Key.Key_Right, Qt.Key.Key_Left):
        QTest.keyClick(find(window, "kSlider"), key)
    assert find(window, "kSpinBox").value() == k + 1


@pytest.mark.parametrize("layout", ["Rows", "Tiles, 8 × 8"])
def test_the_screen_at_100_percent_and_its_psnr_are_the_exports(window, answers, tmp_path, layout):
    find(window, "layoutBox").setCurrentText(layout)
    settle(window)
    set_k(window, 7)
    trigger(window, "actionZoomActual")
    panel = find(window, "imagePanel")
    drag(panel, panel.rect().center(), QPoint(0, 100))  # The divider, all the way to the left.
    pixels = exported(window, answers, tmp_path / "out.png")
    top, left = window.app.images.preview.viewport.corner
    screen = colours_of(panel.grab().toImage())[top : top + 400, left : left + 600]
    assert np.array_equal(screen[50:350, 30:], pixels[50:350, 30:])  # Clear of the captions.
    psnr = peak_signal_noise_ratio(read_images(SAMPLES / "coffee.png").pixels[0], pixels)
    assert f"{psnr:.1f} dB" in texts(window)


def test_a_dragged_crop_is_what_is_decomposed(window):
    trigger(window, "actionZoomActual")
    trigger(window, "actionCrop")
    corner = QPoint(*window.app.images.preview.viewport.corner[::-1])
    drag(find(window, "imagePanel"), corner + QPoint(100, 60), corner + QPoint(300, 160))
    settle(window)
    expected = read_images(SAMPLES / "coffee.png").pixels[:, 60:160, 100:300]
    assert np.array_equal(window.app.images.pca.analysis.pixels, expected)
    assert window.isWindowModified()


def test_a_click_in_the_gallery_shows_that_entry_large(window):
    gallery = find(window, "gallery")
    place = gallery.visualRect(gallery.model().index(2, 0)).center()
    QTest.mouseClick(gallery.viewport(), LEFT, pos=place)
    settle(window)
    assert window.app.images.preview.frame.scene.caption.startswith("Layer 2")


@pytest.mark.parametrize("target", ["imagePanel", "gallery", "kSpinBox", "ellipseCanvas"])
def test_a_file_dropped_anywhere_goes_to_the_tab_in_view(window, target):
    find(window, "tabs").setCurrentIndex(int(target == "ellipseCanvas"))
    settle(window)
    data, widget = QMimeData(), find(window, target)
    data.setUrls([QUrl.fromLocalFile(SAMPLES / "camera.png")])
    place = widget.mapTo(window, widget.rect().center())
    for kind in (QDragEnterEvent, QDragMoveEvent, QDropEvent):
        event = kind(place, Qt.DropAction.CopyAction, data, LEFT, Qt.KeyboardModifier.NoModifier)
        QApplication.sendEvent(window.windowHandle(), event)
    settle(window)
    workspace = window.app.document.workspace
    opened = workspace.ellipses.photo if target == "ellipseCanvas" else workspace.images.source
    assert opened.name == "camera.png"


def test_a_pasted_image_opens_and_is_unsaved_work(window):
    QApplication.clipboard().setImage(QImage(str(SAMPLES / "chelsea.png")))
    trigger(window, "actionPaste")
    assert np.array_equal(
        window.app.images.pca.images.pixels, read_images(SAMPLES / "chelsea.png").pixels
    )
    assert window.isWindowModified()


def test_a_bad_file_gets_a_sentence_in_plain_text(window, tmp_path):
    (path := tmp_path / "&amp; x.png").write_text("no image")
    open_paths(window, path)
    (sentence,) = notices(window)
    assert "&amp; x.png" in sentence
    assert "coffee.png" in texts(window)


@pytest.mark.parametrize("shape", [(1, 1), (1, 300), (300, 1), (9, 9)])
def test_flat_and_thin_images_show_no_nan(window, tmp_path, shape):
    Image.fromarray(np.full(shape, 7, np.uint8)).save(tmp_path / "flat.png")
    open_paths(window, tmp_path / "flat.png")
    window.grab()
    assert "exact" in texts(window)
    assert not [text for text in texts(window) if "nan" in text.lower()]


def test_save_compressed_writes_the_picture_that_it_shows(window, answers, tmp_path):
    set_k(window, 80)
    on_screen, compressor = window.app.images.diagnostics.psnr, window.app.images.compressor
    find(window, "actionCompress").trigger()
    dialog = window.findChild(QDialog)
    wait_until(lambda: not compressor.busy)
    assert on_screen <= compressor.file.psnr <= on_screen + 0.1
    dialog.findChild(QDoubleSpinBox).setValue(20)
    settle(window)
    assert {"JPEG", "WebP", "PCA tiles", "PCA rows"} == set(compressor.curves)
    shown = compressor.preview.frame.scene.result.at(np.arange(400), np.arange(600))
    answers.give(tmp_path / "small")
    press(dialog, "Save…")
    settle(window)
    assert 19_600 <= (tmp_path / "small.pcaz").stat().st_size <= 20_000
    open_paths(window, tmp_path / "small.pcaz")
    assert np.array_equal(window.app.images.pca.images.pixels[0], shown)
