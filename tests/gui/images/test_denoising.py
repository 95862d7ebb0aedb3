import numpy as np
import pytest
from PIL import Image

from pcadesk.core.selection import Region
from pcadesk.document.denoising import denoise
from pcadesk.document.images import Crop
from pcadesk.gui.images.trace import TracePlot
from tests.gui.images.looking import captions, exported, shown_values
from tests.gui.user import find, press, settle, texts, trigger
from tests.waiting import wait_until


@pytest.fixture(scope="module")
def movie():
    y, x = np.mgrid[:32, :40]
    rate = (
        1 + 2 * np.exp(-((x - 20) ** 2 + (y - 16) ** 2) / 60) * np.linspace(0, 2, 24)[:, None, None]
    )
    return np.random.default_rng(0).poisson(rate).astype(np.uint8)


@pytest.fixture
def noisy(start, movie, tmp_path):
    np.save(tmp_path / "movie.npy", movie)
    return start(tmp_path / "movie.npy")


def test_a_clean_photo_is_not_offered_denoising(window):
    assert "This looks noisy." not in texts(window)


def test_the_window_shows_and_exports_what_the_function_gives(noisy, movie, answers, tmp_path):
    press(noisy, "Denoise")
    settle(noisy)
    expected = denoise(movie)
    assert captions(noisy) == ["Noisy", "Denoised"]
    assert expected.summary in texts(noisy)
    assert not [text for text in texts(noisy) if "dB" in text or "PSNR" in text]
    assert np.array_equal(shown_values(noisy)[..., 0], expected.pixels[0])
    trigger(noisy, "actionDifference")
    assert np.allclose(shown_values(noisy)[..., 0], movie[0] - expected.pixels[0])
    written = exported(noisy, answers, tmp_path / "out.tif")
    assert written.dtype == np.float32
    assert np.array_equal(written, expected.pixels)


def test_an_excluded_frame_is_marked_and_takes_no_part(noisy, movie, answers, tmp_path):
    for name in ("Denoise", "Exclude"):
        trigger(noisy, f"action{name}")
    assert captions(noisy) == ["Noisy, excluded"]
    expected = denoise(movie[1:]).pixels
    noisy.app.images.view.choose(5)
    settle(noisy)
    assert np.array_equal(shown_values(noisy)[..., 0], expected[4])
    assert np.array_equal(exported(noisy, answers, tmp_path / "out.tif"), expected)
    trace = noisy.findChild(TracePlot).chart.series[1].y
    assert trace == pytest.approx([np.nan, *expected[:, 16, 20]], nan_ok=True)


def test_a_denoised_photo_exports_as_png(start, movie, answers, tmp_path):
    Image.fromarray(movie[0] * 20).save(tmp_path / "photo.png")
    window = start(tmp_path / "photo.png")
    trigger(window, "actionDenoise")
    expected = denoise(movie[:1] * 20).pixels.clip(0, 255)
    assert exported(window, answers, tmp_path / "out.png") == pytest.approx(expected, abs=0.5)


def test_a_regions_denoised_trace_exports(noisy, movie, answers, tmp_path):
    trigger(noisy, "actionDenoise")
    noisy.app.images.selection.select(Region(10, 20, 15, 25))
    settle(noisy)
    answers.give(path := tmp_path / "trace.csv")
    trigger(noisy, "actionExportTraces")
    table = np.genfromtxt(path, delimiter=",", names=True, encoding="utf-8-sig")
    for name, pixels in (("original", movie), ("denoised", denoise(movie).pixels)):
        assert table[name] == pytest.approx(pixels[:, 10:20, 15:25].mean(axis=(1, 2)), rel=1e-5)


def test_a_greyed_command_says_why_until_it_applies(noisy):
    compress = find(noisy, "actionCompress")
    tip = compress.toolTip()
    trigger(noisy, "actionDenoise")
    assert (compress.isEnabled(), compress.toolTip()) == (
        False,
        f"{tip}\nSwitch Denoise off first.",
    )
    trigger(noisy, "actionDenoise")
    assert (compress.isEnabled(), compress.toolTip()) == (True, tip)


def test_the_strength_is_a_step_of_undo(noisy, movie):
    trigger(noisy, "actionDenoise")
    slider = find(noisy, "strengthSlider")
    slider.setValue(slider.maximum())
    settle(noisy)
    assert np.array_equal(shown_values(noisy)[..., 0], denoise(movie, 2).pixels[0])
    trigger(noisy, "actionUndo")
    assert "1.00 ×" in texts(noisy)
    trigger(noisy, "actionUndo")
    assert find(noisy, "kSlider").isVisible()
    assert not find(noisy, "actionDenoise").isChecked()


def test_cancelled_denoising_cannot_be_exported_and_starts_again(noisy):
    find(noisy, "actionDenoise").trigger()
    find(noisy, "cancelButton").click()
    settle(noisy)
    assert not find(noisy, "actionExportRebuilt").isEnabled()
    press(noisy, "Start Again")
    wait_until(find(noisy, "actionExportRebuilt").isEnabled)


def test_undoing_a_crop_never_pairs_the_old_result_with_the_new_images(noisy, movie):
    noisy.app.images.pca.crop(Crop(0, 0, 16, 16))
    for name in ("Denoise", "Difference", "Uncrop", "Undo", "Redo"):
        trigger(noisy, f"action{name}")
    assert shown_values(noisy).shape[:2] == movie.shape[1:]
