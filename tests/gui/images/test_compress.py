"""Save Compressed, through the window."""

import numpy as np
import pytest
import tifffile
from PIL import Image
from PySide6.QtWidgets import QComboBox, QDialog, QDoubleSpinBox

from pcadesk import decompress
from pcadesk.files.resources import SAMPLES
from tests.gui.user import find, press, settle, texts


@pytest.fixture
def open_dialog(start, tmp_path):
    def open_dialog(pixels):
        tifffile.imwrite(tmp_path / "image.tif", pixels)
        window = start(tmp_path / "image.tif")
        find(window, "actionCompress").trigger()
        settle(window)
        return window, window.findChild(QDialog), window.app.images.compressor

    return open_dialog


def test_a_photo_is_explained_compared_and_saved_as_shown(open_dialog, answers, tmp_path):
    photo = np.asarray(Image.open(SAMPLES / "coffee.png"))[60:160, 150:300]
    window, dialog, compressor = open_dialog(photo)
    assert 40 <= compressor.file.psnr < 41.1
    words = " ".join(texts(dialog))
    for part in "45,000 values take 45 kB", "RMS error 2.", "The window used rows", "Rows would":
        assert part in words

    dialog.findChild(QDoubleSpinBox).setValue(3)
    [comparison] = (box for box in dialog.findChildren(QComboBox) if box.findData("AVIF") > 0)
    comparison.setCurrentIndex(comparison.findData("JPEG"))
    settle(window)
    scene = dialog.panel.scene
    assert scene.left.caption.startswith(("JPEG: 2.9", "JPEG: 3"))
    shown = compressor.file.decoded.pixels

    answers.give(tmp_path / "plot.svg", tmp_path / "small")
    press(dialog, "Export Plot…")
    press(dialog, "Save…")
    settle(window)
    assert "AVIF" in (tmp_path / "plot.svg").read_text("utf-8")
    assert 2940 <= (tmp_path / "small.pcaz").stat().st_size <= 3000
    assert np.array_equal(decompress(tmp_path / "small.pcaz").pixels, shown)


def test_a_dim_image_starts_at_a_quality_that_keeps_its_counts(open_dialog):
    _, _, compressor = open_dialog(np.random.default_rng(0).poisson(1, (40, 40)).astype(np.uint8))
    assert compressor.file.rms_error == 0


def test_floats_are_refused_with_the_reason(open_dialog):
    _, dialog, compressor = open_dialog(np.eye(20, dtype=np.float32))
    assert compressor.file is None
    assert any("not float32" in text for text in texts(dialog))
