import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QMimeData, QPoint, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDragMoveEvent, QDropEvent, QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit, QMenu
from skimage.metrics import peak_signal_noise_ratio
from sklearn.decomposition import PCA

from pcadesk import compress, read_images
from pcadesk.files.resources import SAMPLES
from pcadesk.gui.contrast import ContrastButton
from pcadesk.gui.images.figures import comparison_figure, gallery_figure, ladder_figure
from tests.gui.images.looking import captions, exported, screen_position, set_k, shown_values
from tests.gui.user import (
    LEFT,
    colours_of,
    drag,
    find,
    notices,
    open_paths,
    settle,
    texts,
    trigger,
)
from tests.waiting import wait_until


def test_the_first_start_shows_a_photo_its_components_and_short_menus(window):
    assert "coffee.png" in texts(window)
    assert find(window, "kSlider").isEnabled()
    assert find(window, "gallery").model().rowCount() == 1 + 399
    for menu in window.menuBar().findChildren(QMenu):
        listed = [each for each in menu.actions() if each.isVisible() and not each.isSeparator()]
        assert len(listed) <= 12 or menu.title() == "&Samples", menu.title()


def test_the_slider_is_disabled_until_the_first_result_is_on_screen(window):
    window.open_paths([SAMPLES / "camera.png"])
    assert not find(window, "kSlider").isEnabled()
    assert not find(window, "kSpinBox").isEnabled()
    wait_until(find(window, "kSlider").isEnabled)
    assert find(window, "imagePanel").frame.right.image.size().toTuple() == (512, 512)


def test_half_the_sliders_travel_is_the_first_twenty_and_a_drag_is_one_undo(window):
    slider, spin_box = find(window, "kSlider"), find(window, "kSpinBox")
    before = spin_box.value()
    drag(slider, *(QPoint(x, slider.height() // 2) for x in (50, 200, slider.width() // 2)))
    assert spin_box.value() == 19  # √400 − 1
    trigger(window, "actionUndo")
    assert spin_box.value() == before
    assert not window.isWindowModified()


def test_an_arrow_key_changes_k_by_one(window):
    for k in (1, 300):
        find(window, "kSpinBox").setValue(k)
        for key in (Qt.Key.Key_Right, Qt.Key.Key_Right, Qt.Key.Key_Left):
            QTest.keyClick(find(window, "kSlider"), key)
        assert find(window, "kSpinBox").value() == k + 1


def test_the_screen_at_100_percent_and_its_psnr_are_the_exports(window, answers, tmp_path):
    panel, original = find(window, "imagePanel"), read_images(SAMPLES / "coffee.png").pixels[0]
    trigger(window, "actionZoomActual")
    drag(panel, panel.rect().center(), QPoint(0, 100))  # The divider, all the way to the left.
    for layout in ("Rows", "Tiles, 8 × 8"):
        find(window, "layoutBox").setCurrentText(layout)
        settle(window)
        set_k(window, 7)
        pixels = exported(window, answers, tmp_path / f"{layout}.png")[0]
        left, top = screen_position(window, 0, 0).toTuple()
        screen = colours_of(panel.grab().toImage())[top : top + 400, left : left + 600]
        assert np.array_equal(screen[50:350, 30:], pixels[50:350, 30:])  # Clear of the captions.
        assert f"{peak_signal_noise_ratio(original, pixels):.1f} dB" in texts(window)


def test_a_dragged_crop_is_what_is_decomposed(window):
    trigger(window, "actionZoomActual")
    trigger(window, "actionCrop")
    corner = screen_position(window, 0, 0)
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
    assert captions(window)[0].startswith("Layer 2")


@pytest.mark.filterwarnings("ignore:.*QPoint &pos")  # Qt 6.10 takes no QPointF in its place.
def test_a_file_dropped_anywhere_goes_to_the_tab_in_view(window, tmp_path):
    for target in ("imagePanel", "gallery", "kSpinBox", "ellipseCanvas"):
        Image.effect_noise((9, 9), 30).save(path := tmp_path / f"{target}.png")
        find(window, "tabs").setCurrentIndex(int(target == "ellipseCanvas"))
        settle(window)
        data, widget = QMimeData(), find(window, target)
        data.setUrls([QUrl.fromLocalFile(path)])
        place = widget.mapTo(window, widget.rect().center())
        for kind in (QDragEnterEvent, QDragMoveEvent, QDropEvent):
            event = kind(place, Qt.DropAction.CopyAction, data, LEFT, Qt.KeyboardModifier(0))
            QApplication.sendEvent(window.windowHandle(), event)
        settle(window)
        work = window.app.document.workspace
        opened = work.ellipses.photos[0] if target == "ellipseCanvas" else work.images.source
        assert opened.name == path.name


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


def test_flat_and_thin_images_show_no_nan(window, tmp_path):
    for size in [(1, 1), (1, 300), (300, 1), (9, 9)]:
        Image.new("L", size, 7).save(path := tmp_path / f"{size}.png")
        open_paths(window, path)
        window.grab()
        assert {path.name, "exact"} <= set(texts(window))
        assert not [text for text in texts(window) if "nan" in text.lower()]


def test_a_sentence_follows_the_slider(window):
    for k, sentence in {
        0: "With no patterns, only the average row is left.",
        1: "1 pattern rebuilds this photo from 180 times fewer numbers.",  # 720,000 / 4,000
        12: "12 patterns rebuild this photo from 26 times fewer numbers.",  # 720,000 / 28,200
        300: "300 patterns rebuild this photo from 8.1% fewer numbers.",  # 661,800 / 720,000
        327: "327 patterns rebuild this photo, but save no numbers.",
    }.items():
        find(window, "kSpinBox").setValue(k)
        assert sentence in texts(window)
        assert f"k(n + d) + d = {k * 2200 + 1800:,}, against nd = 720,000" in texts(window)


def test_a_typed_contrast_changes_the_display_and_is_undone(window):
    panel, button = find(window, "imagePanel"), window.images_tab.findChild(ContrastButton)
    before = colours_of(panel.frame.left.image).astype(int)
    button.click()
    field = next(f for f in button.findChildren(QLineEdit) if f.accessibleName() == "White value")
    field.selectAll()
    QTest.keyClicks(field, "510")
    QTest.keyClick(field, Qt.Key.Key_Return)
    button.findChild(QMenu).close()
    settle(window)
    assert np.abs(colours_of(panel.frame.left.image) - before / 2).max() <= 0.5
    assert window.app.document.workspace.images.contrast.high == (510, 510, 510)
    trigger(window, "actionUndo")
    assert np.array_equal(colours_of(panel.frame.left.image), before)


def test_a_compressed_file_opens_and_exports_as_stored(start, answers, tmp_path):
    small = compress(read_images(SAMPLES / "chelsea.png"), psnr=30)
    small.save(tmp_path / "small.pcaz")
    window = start(tmp_path / "small.pcaz")
    assert captions(window) == [f"As stored in {len(small.data) / 1000:.3g} kB"]
    assert np.array_equal(exported(window, answers, tmp_path / "out.png"), small.decoded.pixels)
    set_k(window, 5)
    assert captions(window)[0].startswith("As stored")


def test_a_missing_value_is_counted_and_affects_only_itself(start, tmp_path):
    stack = np.random.default_rng(0).normal(size=(9, 16, 16)).astype(np.float32)
    stack[0, 3, 4] = stack[1, 8, 8] = np.nan
    np.save(tmp_path / "gaps.npy", stack)
    window = start(tmp_path / "gaps.npy")
    assert any("2 missing values" in text for text in texts(window))
    assert np.argwhere(np.isnan(shown_values(window)[..., 0])).tolist() == [[3, 4]]


def test_a_large_frame_is_coarse_during_a_drag_and_full_at_rest(start, tmp_path):
    Image.open(SAMPLES / "camera.png").resize((1200, 900)).save(tmp_path / "large.png")
    window = start(tmp_path / "large.png", size=(1900, 1400))
    panel, steps = find(window, "imagePanel"), []
    panel.frame_changed.connect(lambda: steps.append(panel.frame.right.patch.step))
    set_k(window, 3)
    assert steps == [2, 1]


def test_the_copied_image_is_the_exported_one(window, answers, tmp_path):
    trigger(window, "actionCopyImage")
    pixels = exported(window, answers, tmp_path / "out.png")[0].astype(int)
    assert np.abs(colours_of(QApplication.clipboard().image()) - pixels).max() <= 1


@pytest.mark.parametrize("shape", [(30, 28, 23), (1, 30, 45)])
def test_a_figure_has_the_shape_of_a_slide(start, tmp_path, shape):
    np.save(tmp_path / "noise.npy", np.random.default_rng(0).random(shape))
    model = start(tmp_path / "noise.npy").app.images
    for make in (comparison_figure, ladder_figure, gallery_figure):
        figure = make(model)
        assert figure.width >= 4 / 3 * figure.height


def test_a_figure_is_large_and_on_white_whatever_the_window(start, answers, tmp_path):
    Image.open(SAMPLES / "coffee.png").reduce(10).save(tmp_path / "small.png")
    window = start(tmp_path / "small.png", size=(800, 500))
    for name in ("View", "Ladder", "Gallery"):
        answers.give(tmp_path / f"{name}.png")
        trigger(window, f"actionExport{name}")
        pixels = read_images(tmp_path / f"{name}.png").pixels[0]
        assert pixels.shape[1] >= 1600
        assert (pixels[:10] == 255).all()
        assert (pixels[::8, ::8].min(axis=2) < 200).mean() > 0.3


def test_tall_pixels_are_shown_tall(start, tmp_path):
    Image.new("L", (40, 20)).save(tmp_path / "square.png", dpi=(200, 100))
    window = start(tmp_path / "square.png")
    size = screen_position(window, 40, 20) - screen_position(window, 0, 0)
    assert size.x() == pytest.approx(size.y(), abs=1)
    thumbnail = find(window, "gallery").thumbnail(0)
    assert thumbnail.width() == thumbnail.height()
    dark = colours_of(comparison_figure(window.app.images).image()).max(axis=2) == 0
    assert dark.sum(axis=1).max() == pytest.approx(2 * dark.sum(axis=0).max(), rel=0.01)


def test_a_whole_stack_is_projected_and_comes_back_with_the_workspace(start, answers, tmp_path):
    digits = read_images(SAMPLES / "digits.tif").pixels
    np.save(tmp_path / "hosts.npy", digits[:100])
    np.save(tmp_path / "guests.npy", digits[100:105])
    window = start(tmp_path / "hosts.npy")
    set_k(window, 6)
    answers.give(tmp_path / "guests.npy", tmp_path / "work.pcadesk")
    trigger(window, "actionProject")
    trigger(window, "actionSave")
    window = start(tmp_path / "work.pcadesk")
    assert find(window, "strip").model().rowCount() == 5
    peer = PCA(6, svd_solver="full").fit(digits[:100].reshape(100, 64))
    expected = peer.inverse_transform(peer.transform(digits[100:105].reshape(5, 64)))
    window.app.images.view.choose(4)
    settle(window)
    assert shown_values(window).ravel() == pytest.approx(expected[4], abs=1e-2)
    written = exported(window, answers, tmp_path / "out.tif")
    assert written.reshape(5, 64) == pytest.approx(expected, abs=1e-2)
    trigger(window, "actionBack")
    assert find(window, "strip").model().rowCount() == 100
