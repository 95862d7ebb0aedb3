import shutil

import pytest
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest

from pcadesk.document.workspace import Workspace
from pcadesk.files.resources import SAMPLES
from pcadesk.files.workspace import open_workspace, save_workspace
from pcadesk.model.settings import home
from tests.gui.user import LEFT, find, notices, open_paths, press, settle, texts, trigger
from tests.waiting import wait_until


def click_points(window, count=3):
    find(window, "tabs").setCurrentIndex(1)
    for step in range(count):
        place = QPoint(100 + 60 * step, 100 + 20 * step**2)
        QTest.mouseClick(find(window, "ellipseCanvas").viewport(), LEFT, pos=place)
    settle(window)


def points_in(workspace):
    return sum(ellipse.count for ellipse in workspace.ellipses.ellipses)


def copies():
    return list((home() / "recovery").glob("*.pcadesk"))


def save(window, answers, path):
    answers.give(path)
    trigger(window, "actionSave")


def test_a_saved_workspace_opens_as_it_was(start, answers, tmp_path):
    first = start(SAMPLES / "digits.tif")
    trigger(first, "actionExclude")
    find(first, "kSpinBox").setValue(4)
    click_points(first)
    assert first.isWindowModified()
    save(first, answers, tmp_path / "mine")
    assert not first.isWindowModified()
    second = start(tmp_path / "mine.pcadesk")
    assert second.app.document.workspace == first.app.document.workspace
    assert find(second, "kSpinBox").value() == 4
    assert second.windowTitle().startswith("mine.pcadesk")


def test_closing_asks_only_about_real_work(start, answers):
    window = start()
    find(window, "kSpinBox").setValue(3)
    assert window.close()
    window = start()
    click_points(window)
    answers.give("Cancel", "Don't Save")
    assert not window.close()
    assert window.close()


def test_closing_saves_on_request_and_stays_open_if_that_fails(window, answers, tmp_path):
    click_points(window)
    answers.give("Save", None, "Save", tmp_path / "nowhere" / "a", "Save", tmp_path / "a")
    assert not window.close()
    assert not window.close()
    assert "Cannot write" in notices(window)[0]
    assert window.close()
    assert points_in(open_workspace(tmp_path / "a.pcadesk")[0]) == 3


def test_opening_a_workspace_over_unsaved_work_asks(window, answers, tmp_path):
    save(window, answers, tmp_path / "empty")
    click_points(window)
    answers.give("Cancel", "Don't Save")
    open_paths(window, tmp_path / "empty.pcadesk")
    assert points_in(window.app.document.workspace) == 3
    open_paths(window, tmp_path / "empty.pcadesk")
    assert points_in(window.app.document.workspace) == 0


@pytest.fixture
def saved_with_a_photo(start, answers, tmp_path):
    window = start(shutil.copy(SAMPLES / "camera.png", tmp_path / "photo.png"))
    find(window, "kSpinBox").setValue(9)
    click_points(window)
    save(window, answers, tmp_path / "w")
    return tmp_path / "w.pcadesk"


def test_a_missing_source_is_reported_and_can_be_located(saved_with_a_photo, start, answers):
    photo = saved_with_a_photo.with_name("photo.png")
    answers.give(photo.rename(photo.with_name("renamed.png")))
    window = start(saved_with_a_photo)
    assert "photo.png is missing" in notices(window)[0]
    assert points_in(window.app.document.workspace) == 3
    press(window, "Locate…")
    settle(window)
    assert find(window, "kSpinBox").value() == 9


def test_a_changed_source_is_reported(saved_with_a_photo, start):
    shutil.copy(SAMPLES / "coffee.png", saved_with_a_photo.with_name("photo.png"))
    assert "photo.png has changed" in notices(start(saved_with_a_photo))[0]


def test_a_running_copys_work_is_not_offered_and_survives_the_others_end(start):
    first = start()
    click_points(first)
    wait_until(copies)
    second = start()
    assert notices(second) == []
    second.close()
    assert points_in(open_workspace(*copies())[0]) == 3


def test_saving_removes_the_recovery_copy(window, answers, tmp_path):
    click_points(window)
    wait_until(copies)
    save(window, answers, tmp_path / "w")
    wait_until(lambda: not copies())
    assert (tmp_path / "w.pcadesk").exists()


def test_recent_files_and_the_windows_size_are_remembered(start):
    first = start(SAMPLES / "camera.png")
    first.resize(first.width(), 611)
    first.close()
    second = start(size=None)
    assert second.height() == 611
    menu = second.commands.menus["Recent"]
    menu.aboutToShow.emit()
    next(each for each in menu.actions() if each.text()).trigger()
    settle(second)
    assert "camera.png" in texts(second)


def test_a_write_that_fails_during_quitting_keeps_the_window_open(window, answers, tmp_path):
    answers.give(tmp_path / "nowhere" / "a.csv")
    find(window, "actionExportScores").trigger()
    assert not window.close()
    assert "a.csv" in notices(window)[0]
    assert window.close()


def test_nothing_is_exported_while_other_images_are_on_their_way(window):
    window.open_paths([SAMPLES / "camera.png"])
    assert not find(window, "actionExportRebuilt").isEnabled()


def test_work_is_offered_back_though_a_power_cut_emptied_its_lock(start):
    (folder := home() / "recovery").mkdir()
    save_workspace(Workspace(), folder / "a.pcadesk")
    (folder / "a.lock").touch()
    assert "unsaved work" in notices(start())[0]


def test_work_that_other_images_displace_can_be_brought_back(start):
    window = start(SAMPLES / "digits.tif")
    trigger(window, "actionExclude")
    open_paths(window, SAMPLES / "camera.png")
    assert "digits.tif was put aside" in notices(window)[0]
    press(window, "Bring It Back")
    settle(window)
    assert "1 excluded" in texts(window)


def test_opening_a_workspace_again_reads_its_images_again(saved_with_a_photo, start):
    window = start(saved_with_a_photo)
    shutil.copy(SAMPLES / "coffee.png", saved_with_a_photo.with_name("photo.png"))
    open_paths(window, saved_with_a_photo)
    assert window.app.images.pca.images.pixels.shape == (1, 400, 600, 3)


def test_quitting_asks_about_work_that_was_just_put_aside(start, answers):
    window = start(SAMPLES / "digits.tif")
    trigger(window, "actionExclude")
    open_paths(window, SAMPLES / "camera.png")
    answers.give("Cancel", "Give It Up")
    assert not window.close()
    assert window.close()


def test_saving_other_images_leaves_the_workspace_that_holds_the_exclusions(
    start, answers, tmp_path
):
    window = start(SAMPLES / "digits.tif")
    trigger(window, "actionExclude")
    save(window, answers, tmp_path / "first")
    open_paths(window, SAMPLES / "camera.png")
    save(window, answers, tmp_path / "second")
    assert open_workspace(tmp_path / "first.pcadesk")[0].images.recipe.excluded


def test_an_export_never_replaces_its_source(start, answers, tmp_path):
    source = shutil.copy(SAMPLES / "digits.tif", tmp_path / "raw.tif")
    window = start(source)
    answers.give(source)
    trigger(window, "actionExportStack")
    assert "raw.tif is one of the inputs" in notices(window)[0]
    assert source.read_bytes() == (SAMPLES / "digits.tif").read_bytes()
