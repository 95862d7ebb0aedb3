import shutil
import threading
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QWidget

from pcadesk.document.ellipses import PointSet
from pcadesk.document.fields import Index, values_in
from pcadesk.document.workspace import Workspace
from pcadesk.files.atomic import write_bytes
from pcadesk.files.resources import SAMPLES
from pcadesk.files.workspace import open_workspace, save_workspace
from pcadesk.model.settings import home
from tests.gui.user import (
    LEFT,
    click_point,
    crash,
    crop,
    find,
    notices,
    open_paths,
    paste_image,
    png_of,
    press,
    settle,
    texts,
    trigger,
)
from tests.waiting import wait_until

COPY, MOVE = Qt.DropAction.CopyAction, Qt.DropAction.MoveAction


def click_points(window, count=3):
    for step in range(count):
        click_point(window, 100 + 60 * step, 100 + 20 * step**2)
    settle(window)


def points_in(workspace):
    return sum(each.count for each in values_in(workspace, PointSet))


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
def window(start):
    """Small images make a window that is at rest sooner."""
    return start(SAMPLES / "new-face.png")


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
    assert not window.isWindowModified()
    save(window, answers, tmp_path / "second")
    assert open_workspace(tmp_path / "first.pcadesk")[0].images.recipe.excluded


def test_saving_the_same_images_opened_afresh_leaves_the_work_on_them(start, answers, tmp_path):
    window = start(SAMPLES / "new-face.png")
    crop(window, 5)
    save(window, answers, tmp_path / "first")
    open_paths(window, SAMPLES / "worked-example.tif")
    open_paths(window, SAMPLES / "new-face.png")
    save(window, answers, tmp_path / "second")
    assert open_workspace(tmp_path / "first.pcadesk")[0].images.recipe.crop.width == 5


def test_an_export_never_replaces_its_source(start, answers, tmp_path):
    source = shutil.copy(SAMPLES / "digits.tif", tmp_path / "raw.tif")
    window = start(source)
    answers.give(source)
    trigger(window, "actionExportStack")
    assert "raw.tif is one of the inputs" in notices(window)[0]
    assert source.read_bytes() == (SAMPLES / "digits.tif").read_bytes()
    answers.give(tmp_path / "rebuilt.tif")
    trigger(window, "actionExportStack")
    assert notices(window) == []


def hold_up_writes(window, path):
    """Queue a write that lasts until the event that is returned is set."""
    gate = threading.Event()
    window.app.writes.submit(path, lambda _: gate.wait(30))
    return gate


@pytest.mark.parametrize("possible", [COPY | MOVE, MOVE])
@pytest.mark.parametrize("is_text", [False, True])
def test_a_drop_is_never_accepted_as_a_move(window, possible, is_text):
    data = QMimeData()
    if is_text:
        data.setText("1 2\n3 4\n")
    else:
        data.setUrls([QUrl.fromLocalFile(SAMPLES / "camera.png")])
    event = QDropEvent(QPointF(99, 99), possible, data, LEFT, Qt.KeyboardModifier.ShiftModifier)
    assert event.proposedAction() == MOVE
    window.dropEvent(event)
    settle(window)
    assert event.isAccepted() == (possible != MOVE)
    assert event.dropAction() == COPY or not event.isAccepted()


def test_no_part_of_the_window_takes_a_drop_by_itself(window):
    assert [each for each in window.findChildren(QWidget) if each.acceptDrops()] == []


def test_a_new_workspace_stays_on_the_tab_in_view(window):
    trigger(window, "actionShowEllipse")
    trigger(window, "actionNew")
    assert find(window, "tabs").currentIndex() == 1


def test_a_save_asks_before_it_replaces_another_windows_work(start, answers, tmp_path):
    first, path = start(), tmp_path / "w.pcadesk"
    save(first, answers, path)
    second = start(path)
    click_points(first, 3)
    click_points(second, 2)
    trigger(first, "actionSave")
    answers.give("Cancel", "Save As…", tmp_path / "mine")
    trigger(second, "actionSave")
    assert "changed by another window" in answers.questions[0]
    assert second.isWindowModified()
    trigger(second, "actionSave")
    assert points_in(open_workspace(path)[0]) == 3
    assert points_in(open_workspace(tmp_path / "mine.pcadesk")[0]) == 2
    trigger(first, "actionSave")  # Its own saves are no change.
    assert not answers.waiting


def test_closing_asks_if_the_saved_file_has_gone(window, answers, tmp_path):
    click_points(window)
    save(window, answers, tmp_path / "w")
    (tmp_path / "w.pcadesk").unlink()
    answers.give("Save")
    assert window.close()
    assert points_in(open_workspace(tmp_path / "w.pcadesk")[0]) == 3


def test_a_save_that_ends_late_does_not_lend_its_path_to_other_images(start, answers, tmp_path):
    window = start(SAMPLES / "digits.tif")
    crop(window, 5)
    gate = hold_up_writes(window, tmp_path / "slow")
    answers.give(tmp_path / "first")
    find(window, "actionSave").trigger()
    window.open_paths([SAMPLES / "camera.png"])
    wait_until(lambda: window.app.document.workspace.images.source.name == "camera.png")
    gate.set()
    settle(window)
    save(window, answers, tmp_path / "second")
    assert open_workspace(tmp_path / "first.pcadesk")[0].images.recipe.crop.width == 5
    assert window.close()


def test_work_that_is_put_aside_outlives_more_opens_and_a_crash(start, answers):
    window = start(SAMPLES / "digits.tif")
    crop(window, 5)
    paste_image(window, png_of(Image.new("L", (9, 9), 77)))
    open_paths(window, SAMPLES / "camera.png")
    open_paths(window, SAMPLES / "chelsea.png")
    crash(window)
    window = start()
    press(window, "Restore")
    settle(window)
    answers.give("Give It Up", "Bring It Back")
    assert not window.close()
    settle(window)
    assert ["digits.tif" in each for each in answers.questions] == [True, False]
    assert (window.app.images.source.images.pixels == 77).all()
    menu = window.commands.menus["Recent"]
    menu.aboutToShow.emit()
    next(each for each in menu.actions() if "put aside" in each.text()).trigger()
    assert window.app.document.workspace.images.recipe.crop.width == 5


@pytest.mark.parametrize("is_too_late", [False, True])
def test_cancelling_a_write_says_what_became_of_the_file(window, tmp_path, is_too_late):
    path, started, gate = tmp_path / "a.csv", threading.Event(), threading.Event()
    path.write_bytes(b"old")

    def write(progress):
        started.set()
        gate.wait(30)
        if not is_too_late:
            progress(0.5)
        write_bytes(path, b"new")
        progress(1)

    window.app.writes.submit(path, write)
    started.wait(30)
    find(window, "cancelButton").click()
    gate.set()
    settle(window)
    assert path.read_bytes() == (b"new" if is_too_late else b"old")
    assert any("was not written" in each for each in notices(window)) != is_too_late


def test_a_stack_that_was_rewritten_while_open_is_reported(start, answers, tmp_path):
    stack = np.random.default_rng(0).integers(0, 255, (8, 6, 6), np.uint8)
    np.save(tmp_path / "a.npy", stack)
    window = start(tmp_path / "a.npy")
    crop(window, 5)
    np.save(tmp_path / "a.npy", stack[::-1])
    save(window, answers, tmp_path / "w")
    assert "a.npy has changed" in notices(start(tmp_path / "w.pcadesk"))[0]


def test_locate_asks_before_it_takes_other_images(saved_with_a_photo, start, answers):
    saved_with_a_photo.with_name("photo.png").unlink()
    window = start(saved_with_a_photo)
    answers.give(SAMPLES / "coffee.png")
    press(window, "Locate…")
    settle(window)
    assert "coffee.png is not what this work was done on" in notices(window)[0]
    assert window.app.images.source.images is None
    press(window, "Use It Anyway")
    settle(window)
    assert window.app.images.source.images.pixels.shape == (1, 400, 600, 3)


def test_a_workspace_does_not_name_the_home_folder(start, answers, tmp_path, monkeypatch):
    (folder := tmp_path / "alice" / "photos").mkdir(parents=True)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(folder.parent))
    photo = shutil.copy(SAMPLES / "camera.png", folder / "a.png")
    save(start(photo), answers, tmp_path / "w")
    assert b"alice" not in (tmp_path / "w.pcadesk").read_bytes()
    assert open_workspace(tmp_path / "w.pcadesk")[0].images.source.paths == (photo,)


def test_a_pasted_image_loses_its_gps_position(window, answers, tmp_path):
    exif = Image.Exif()
    exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSMapDatum: "SECRET PLACE"}
    content = png_of(Image.new("RGB", (9, 9), "red"), exif=exif)
    assert b"SECRET PLACE" in content
    paste_image(window, content)
    save(window, answers, tmp_path / "w")
    assert b"SECRET PLACE" not in (tmp_path / "w.pcadesk").read_bytes()


def test_a_new_workspace_field_needs_only_its_line(start, answers, tmp_path, monkeypatch):
    @dataclass(frozen=True)
    class WithToyField(Workspace):
        rating: Index = 3

    monkeypatch.setattr("pcadesk.files.workspace.Workspace", WithToyField)
    window = start(Path(__file__).parents[1] / "files/workspace/version-1-sample.pcadesk")
    document = window.app.document
    assert document.workspace.rating == 3
    document.edit("Rate", replace(document.workspace, rating=5))
    answers.give(tmp_path / "w")
    trigger(window, "actionSaveAs")
    trigger(window, "actionUndo")
    assert document.workspace.rating == 3
    assert start(tmp_path / "w.pcadesk").app.document.workspace.rating == 5
