import base64
import io
import shutil
from xml.etree import ElementTree

import numpy as np
import pytest
import tifffile
from PIL import Image
from PySide6.QtCore import QPoint, QRect, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QDialog, QSlider, QTableView
from pytest import approx
from skimage.transform import warp

from pcadesk.files.resources import SAMPLES
from pcadesk.model.ellipse import photos
from tests.gui.ellipse.hands import (
    click,
    copied_points,
    copied_results,
    near,
    paste,
    spot,
    type_keys,
)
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
from tests.model.ellipse.given import discs, ring
from tools import micrographs

Key = Qt.Key
COFFEE, CELLS, COINS = (SAMPLES / name for name in ("coffee.png", "cells.tif", "coins.png"))
FIRST_CELL, THIRD_CELL = ring(10, 110, 70, 25, (170, 150)), ring(10, 120, 60, 60, (740, 180))


def click_cell(table, row, column):
    where = table.visualRect(table.model().index(row, column)).center()
    QTest.mouseClick(table.viewport(), LEFT, pos=where)


def test_cells_are_measured_in_the_file_s_unit(window, cells):
    view = cells.navigator.viewport
    click(cells, *FIRST_CELL)
    trigger(window, "actionNewEllipse")
    click(cells, *THIRD_CELL)
    assert cells.navigator.viewport == view
    assert "0.25 µm/px, from the file" in texts(window)
    rows = copied_results(window)
    found = np.array([[row[key] for key in ("a", "b", "angle_deg")] for row in rows], float)
    assert found == near([(27.5, 17.5, 25), (30, 15, 60)], 1)
    assert found[:, :2] == near([(27.5, 17.5), (30, 15)], 0.5)
    assert all(0 < float(row["a_se"]) < 0.2 and row["unit"] == "µm" for row in rows)


def test_the_scale_is_set_by_two_clicks_and_a_length(window, cells):
    click(cells, *FIRST_CELL)
    trigger(window, "actionSetScale")
    click(cells, (100, 600), (800, 600))
    type_keys(window, "0", Key.Key_Return)
    assert find(window, "scaleLength").isVisible()
    type_keys(window, Key.Key_Backspace, "7", Key.Key_Tab, "m", Key.Key_Return)
    (row,) = copied_results(window)
    assert (float(row["a"]), row["unit"], row["points"]) == (approx(1.1, abs=0.02), "m", "10")
    assert find(window, "scaleLabel").text().endswith("m/px, set by hand")
    trigger(window, "actionSetScale")
    press(window, "Forget")
    assert copied_results(window)[0]["unit"] == "µm"


def test_escape_gives_up_the_scale(window, cells):
    trigger(window, "actionSetScale")
    click(cells, (100, 600))
    type_keys(window, Key.Key_Escape)
    click(cells, (200, 200))
    assert not find(window, "actionSetScale").isChecked()
    assert copied_points(window) == near([(50, 50)], 0.5)


def test_the_images_tab_s_photo_can_be_measured(start):
    window = start()
    trigger(window, "actionMeasure")
    canvas = find(window, "ellipseCanvas")
    part = QRect(spot(canvas, (260, 120)), spot(canvas, (320, 170)))
    shown = colours_of(canvas.viewport().grab(part).toImage()).mean((0, 1))
    assert shown == approx(np.array(Image.open(COFFEE))[120:170, 260:320].mean((0, 1)), abs=4)


def test_the_magnifier_keeps_to_a_corner_until_it_is_switched_off(window, cells):
    plain = colours_of(cells.viewport().grab().toImage())
    at = spot(cells, (440, 400))
    QTest.mouseMove(window.windowHandle(), cells.viewport().mapTo(window, at))
    rows, columns = np.nonzero((colours_of(cells.viewport().grab().toImage()) != plain).any(2))
    assert max(columns.max(), rows.max()) < 150 < at.x()
    trigger(window, "actionMagnifier")
    assert (colours_of(cells.viewport().grab().toImage()) == plain).all()


def test_a_name_stays_text_and_an_svg_holds_the_photo_s_pixels(window, cells, answers, tmp_path):
    click(cells, *FIRST_CELL)
    trigger(window, "actionRenameEllipse")
    type_keys(window, "=<b>&n", Key.Key_Return)
    assert window.focusWidget() is cells
    assert copied_results(window)[0]["name"] == "'=<b>&n"
    answers.give(tmp_path / "figure.svg")
    trigger(window, "actionExportCanvas")
    svg = ElementTree.parse(tmp_path / "figure.svg")
    written = {each.text for each in svg.iterfind(".//{*}text")}
    assert {"=<b>&n", "20 µm"} <= written and "95% band" not in written
    encoded = svg.find(".//{*}image").get("{http://www.w3.org/1999/xlink}href").partition(",")[2]
    pixels = Image.open(io.BytesIO(base64.b64decode(encoded))).convert("L")
    assert np.array_equal(pixels, Image.open(CELLS))


def test_a_name_counts_as_it_is_typed_and_is_one_step(window, canvas):
    click(canvas, (1, 1))
    trigger(window, "actionRenameEllipse")
    type_keys(window, "Left eye")
    assert copied_results(window)[0]["name"] == "Left eye"
    trigger(window, "actionUndo")
    assert find(window, "ellipseName").text() == "Ellipse 1"


def test_a_png_figure_is_large_and_cut_to_the_photo(window, cells, answers, tmp_path):
    click(cells, *FIRST_CELL)
    answers.give(tmp_path / "figure.png")
    trigger(window, "actionExportCanvas")
    figure = np.array(Image.open(tmp_path / "figure.png").convert("RGB")).astype(int)
    assert figure.shape[1] == 2400
    assert 650 < figure.shape[0] * 900 / 2400 < 750  # The photo, and its scale bar under it.
    assert figure[-1].min() > 240
    x, y = (ring(20, 110, 70, 25, (170, 150))[3] * 2400 / 900).astype(int)
    red, _, blue = figure[y - 6 : y + 7, x - 6 : x + 7].T
    assert (blue - red).max() > 100


def test_a_row_of_the_results_chooses_and_deletes_its_ellipse(window, cells):
    click(cells, *FIRST_CELL)
    paste(window, "1 2\n3 4\n5 7\n")
    assert not find(window, "actionSetScale").isEnabled()
    table = find(window, "resultTable")
    click_cell(table, 0, 0)
    assert copied_points(window) == near(FIRST_CELL / 4, 0.3)
    for delete in (
        find(window, "actionDeleteEllipse").trigger,
        lambda: type_keys(window, Key.Key_Delete),
    ):
        click_cell(table, 0, 0)
        delete()
        assert [row["name"] for row in copied_results(window)] == ["Pasted points"]
        trigger(window, "actionUndo")


def test_the_point_table_and_the_canvas_share_a_selection(window, canvas):
    find(window, "ellipsePages").setCurrentIndex(1)
    table = find(window, "pointTable")
    click(canvas, (10, 0), (0, 5), (-10, 0), (0, 5))
    assert [each.row() for each in table.selectionModel().selectedRows()] == [1]
    click_cell(table, 2, 1)
    type_keys(window, "3", ".", "5", Key.Key_Return)
    click_cell(table, 0, 0)
    type_keys(window, Key.Key_Delete)
    assert copied_points(window) == near([(0, 5), (-10, 3.5)])


def test_columns_are_chosen_by_clicking_them(window, canvas):
    paste(window, "time,p,q,r\n" + "".join(f"{i},{i + 10},{i * i},{-i}\n" for i in range(3)))
    chooser = window.findChild(QDialog)
    for column in (3, 2):
        click_cell(chooser.findChild(QTableView), 0, column)
    press(chooser, "OK")
    settle(window)
    assert copied_points(window).tolist() == [[0, 0], [-1, 1], [-2, 4]]


def test_the_lists_choose_the_pattern_the_fit_and_what_the_points_are(window, canvas):
    trigger(window, "actionGenerate")
    for box, text, fit in [
        ("methodBox", "Robust", "robust"),
        ("patternBox", "Filled region", "pca filled"),
        ("spreadBox", "An outline", "geometric"),
    ]:
        find(window, box).setCurrentText(text)
        settle(window)
        assert copied_results(window)[0]["fit"] == fit


def test_a_cloud_s_coverage_can_be_chosen(window, canvas):
    points = np.random.default_rng(0).normal(size=(20_000, 2)) * (3, 1)
    paste(window, "\n".join(f"{x} {y}" for x, y in points))
    assert find(window, "spreadBox").currentText() == "A cloud"
    find(window, "coverageBox").setValue(50)
    (row,) = copied_results(window)
    assert (row["fit"], float(row["a"])) == ("pca cloud 50%", approx(3 * 1.1774, rel=0.02))


def test_the_generator_s_steps_stand_beside_the_truth(window, canvas):
    trigger(window, "actionGenerate")
    find(window, "ellipsePages").setCurrentIndex(2)
    for name, value in {"aBox": 8, "noiseBox": 0, "degreesBox": 0}.items():
        find(window, name).setValue(value)
    settle(window)
    steps = find(window, "pcaSteps").toPlainText()
    assert steps.count("32.00") == steps.count("4.50") == 3
    assert "a = √2 · s₁ = 8" in steps


def test_a_drag_of_a_generator_slider_is_one_step(window, canvas):
    trigger(window, "actionGenerate")
    before = copied_points(window)
    slider = next(
        s for s in find(window, "generator").findChildren(QSlider) if s.accessibleName() == "Count"
    )
    drag(slider, *(QPoint(slider.x_of(count), 8) for count in (24, 60, 120)))
    assert len(copied_points(window)) == approx(120, abs=5)
    trigger(window, "actionUndo")
    assert (copied_points(window) == before).all()


@pytest.mark.parametrize("cell", micrographs.CELLS)
def test_the_sample_s_rims_are_brightest_on_the_true_outline(cell):
    x, y, a, b, degrees = cell
    pixels, offsets = np.array(Image.open(CELLS), float), np.linspace(-3, 3, 61)
    rings = np.array([ring(200, a + each, b + each, degrees, (x, y)) for each in offsets])
    brightness = warp(pixels, rings.T[::-1] - 0.5, order=3).mean(axis=0)
    assert offsets[brightness.argmax()] == approx(0, abs=0.15)


def test_a_unit_may_be_typed_after_the_length(window, cells):
    trigger(window, "actionSetScale")
    click(cells, (100, 600), (800, 600))
    find(window, "scaleUnit").setCurrentText("km")
    type_keys(window, "7e1 um", Key.Key_Return)
    size = window.app.ellipses.pixel_size
    assert (size.x, size.unit) == (approx(0.1, rel=0.01), "µm")


def test_the_canvas_gets_the_keys_when_something_opens_on_it(window, canvas):
    for start in (
        lambda: trigger(window, "actionShowEllipse"),
        lambda: trigger(window, "actionGenerate"),
        lambda: paste(window, "1 2\n3 4\n5 7\n"),
        lambda: open_paths(window, CELLS),
        lambda: [trigger(window, f"actionShow{tab}") for tab in ("Images", "Ellipse")],
    ):
        window.tabs.tabBar().setFocus()
        start()
        assert window.focusWidget() is canvas


def test_the_coins_take_two_actions_and_are_labelled_sorted_and_summarised(
    window, canvas, answers, tmp_path
):
    open_paths(window, COINS)
    click(canvas, (45, 55))
    trigger(window, "actionFindAll")
    for expected in ({str(number) for number in range(1, 25)}, set()):
        answers.give(tmp_path / "figure.svg")
        trigger(window, "actionExportCanvas")
        svg = ElementTree.parse(tmp_path / "figure.svg")
        assert {e.text for e in svg.iterfind(".//{*}text") if e.text.isdigit()} == expected
        trigger(window, "actionLabels")
    areas = [float(row["area"]) for row in copied_results(window)]
    assert len(areas) == 24 and np.mean(areas) == approx(1620, rel=0.03)
    table, header = find(window, "resultTable"), find(window, "resultTable").horizontalHeader()
    for _ in range(2):
        where = QPoint(header.sectionViewportPosition(6) + 30, 8)
        QTest.mouseClick(header.viewport(), LEFT, pos=where)
    shown = [float(table.model().index(row, 6).data().split()[0]) for row in range(24)]
    assert shown == approx(sorted(areas, reverse=True), abs=0.5)
    figures = 24, np.mean(areas), np.std(areas, ddof=1), np.median(areas)
    assert [float(text) for text in texts(find(window, "summary"))[1::2]] == approx(figures, 1e-3)
    assert find(window, "summary").plot.chart.series[0].y.sum() == 24
    click_cell(table, 0, 0)
    type_keys(window, Key.Key_Delete)
    assert max(float(row["area"]) for row in copied_results(window)) == sorted(areas)[-2]


def test_the_current_one_is_boxed_and_a_click_beside_the_photo_does_nothing(window, canvas):
    open_paths(window, COINS)
    click(canvas, (45, 55), (100, 56))
    before = texts(window)
    click(canvas, (-10, 50))
    assert texts(window) == before
    shown = colours_of(canvas.viewport().grab().toImage()).min(2)
    for row, is_boxed in zip(copied_results(window), (False, True), strict=True):
        corner = spot(canvas, [float(row[key]) + float(row["a"]) for key in "xy"])
        assert (shown[corner.y() :, corner.x() :][:7, :7].max() > 200) == is_boxed


def test_the_summary_says_how_many_are_in_other_units(window, cells):
    click(cells, *FIRST_CELL)
    paste(window, "\n".join(f"{x}\t{y}" for x, y in THIRD_CELL))
    (summary := find(window, "summary")).refresh()
    assert summary.plot.chart.title == "Without 1 in other units"


def test_a_pixel_size_is_typed_and_offered_for_the_next_photo_in_its_unit(window, canvas):
    open_paths(window, COINS, CELLS, COFFEE)
    for keys in (["100 nm"], [], ["50"]):
        trigger(window, "actionSetScale")
        type_keys(window, *keys, Key.Key_Return)
        trigger(window, "actionNextPhoto")
    sizes = [each.pixel_size for each in window.app.ellipses.state.photos]
    assert [(each.x, each.unit) for each in sizes] == [(100, "nm"), (100, "nm"), (50, "nm")]


def test_the_strip_leads_back_to_a_photo_and_a_column_keeps_one_unit(window, cells):
    click(cells, *FIRST_CELL)
    open_paths(window, COINS)
    trigger(window, "actionFind")
    click(cells, (45, 55))
    rows, strip = find(window, "resultTable").model(), find(window, "photoStrip")
    assert [rows.index(row, 3).data()[:2] for row in (0, 1)] == ["–", "45"]
    click_cell(strip, 0, 0)
    settle(window)
    assert rows.headerData(3, Qt.Orientation.Horizontal) == "Major (µm)"
    assert float(rows.index(0, 3).data()) == approx(55, abs=1) and rows.index(1, 3).data() == "–"


@pytest.mark.parametrize(
    ("name", "action"),
    [("coins.png", "actionExportCanvas"), ("outline.csv", "actionExportResults")],
)
def test_no_export_replaces_a_photo_or_a_table(window, canvas, answers, tmp_path, name, action):
    path = shutil.copy(SAMPLES / name, tmp_path / name)
    open_paths(window, path)
    answers.give(path)
    trigger(window, action)
    assert path.read_bytes() == (SAMPLES / name).read_bytes()
    assert "one of the inputs" in notices(window)[0]


def test_locating_one_missing_photo_finds_the_others(
    window, canvas, answers, tmp_path, monkeypatch
):
    monkeypatch.setattr(photos, "COPIED_BYTES", 0)
    (old := tmp_path / "old").mkdir()
    open_paths(window, *(shutil.copy(COINS, old / f"{name}.png") for name in "abc"))
    click(canvas, (45, 55))
    before, new = copied_results(window), old.rename(tmp_path / "new")
    trigger(window, "actionNextPhoto")
    assert "b.png is missing" in notices(window)[0]
    answers.give(new / "b.png")
    press(window, "Locate…")
    settle(window)
    assert window.app.ellipses.photos.picture
    trigger(window, "actionPreviousPhoto")
    assert window.app.ellipses.photos.picture and not notices(window)
    assert copied_results(window) == before


def test_a_large_area_is_written_with_its_power_of_ten(window, canvas):
    window.app.ellipses.add_ellipse("Large", ring(40, 5000, 2000, noise=100))
    settle(window)
    shown = texts(find(window, "ellipsePages"))
    assert float(shown[shown.index("Area (×10⁶)") + 1]) == approx(10 * np.pi, rel=0.02)


def test_the_plot_of_a_followed_object_counts_the_frames_of_its_stack(window, canvas, tmp_path):
    frames = np.array([discs((40, 40, radius)) for radius in (14, 15, 16, 17, 18)])
    tifffile.imwrite(tmp_path / "alone.tif", frames[0])
    tifffile.imwrite(tmp_path / "stack.tif", frames, photometric="minisblack")
    for name in ("alone.tif", "stack.tif"):
        open_paths(window, tmp_path / name)
    click(canvas, (40, 40))
    trigger(window, "actionFollow")
    (summary := find(window, "summary")).refresh()
    series = summary.plot.chart.series[0]
    assert series.x.tolist() == [1, 2, 3, 4, 5] and series.y == approx(26 + 2 * series.x, abs=0.3)
    summary.plot.pressed.emit(3.2, 0)
    assert window.app.ellipses.photo.page == 2 and len(copied_results(window)) == 5


def test_each_menu_is_short(window, cells):
    for menu in window.commands.menus.values():
        assert sum(each.isVisible() and not each.isSeparator() for each in menu.actions()) <= 12
