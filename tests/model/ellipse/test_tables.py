import csv

import numpy as np
import pytest
from pytest import approx

from pcadesk.document.image_set import PixelSize
from pcadesk.document.workspace import Workspace
from pcadesk.model.ellipse.rows import PointRows
from tests.model.ellipse.given import add_points, fit_of, open_photo, rest, ring

RANDOM = np.random.default_rng(2)


def as_text(points):
    return "".join(f"{x!r}\t{y!r}\n" for x, y in points.tolist())


def copied(tables, model, copy):
    texts = []
    tables.copied.connect(texts.append)
    copy()
    rest(model)
    return texts[0]


@pytest.mark.parametrize("count", [12, 25_000])
def test_points_come_back_from_the_clipboard_exactly(tables, model, count):
    text = as_text(ring(count, noise=0.1))
    tables.paste(text)
    rest(model)
    assert copied(tables, model, tables.copy_points) == text


def test_tables_dropped_together_arrive_in_order_past_a_bad_one(tables, model, posted, tmp_path):
    for name, text in {"a": as_text(ring()), "b": "no numbers", "c": as_text(ring())}.items():
        (tmp_path / f"{name}.tsv").write_text(text)
        tables.open(tmp_path / f"{name}.tsv")
    rest(model)
    assert [each.name for each in model.measuring.ellipses] == ["a", "c"]
    assert "b.tsv" in posted[0].sentence


def test_a_table_being_read_does_not_land_in_another_workspace(tables, model, document):
    tables.paste(as_text(ring()))
    document.reset(Workspace())
    rest(model)
    assert model.current.count == 0


@pytest.mark.parametrize(
    ("points", "spread"),
    [
        (RANDOM.normal(size=(40, 2)) * (3, 1), "cloud"),
        (RANDOM.normal(size=(3000, 2)) * (30, 1), "cloud"),
        (RANDOM.uniform(size=(3000, 2)), "cloud"),
        (ring(3000, noise=0.3), "outline"),
        (ring(400, noise=0.05)[:120], "outline"),
        (np.vstack([ring(300, noise=0.1), RANDOM.uniform(-8, 8, (180, 2))]), "outline"),
    ],
)
def test_readings_are_taken_for_what_they_plainly_are(tables, model, points, spread):
    tables.paste(as_text(points))
    rest(model)
    assert model.current.spread == spread


def test_pasted_posture_readings_give_the_published_area(tables, model, shared_data):
    rows = (shared_data / "points" / "force-plate.csv").read_text().splitlines()[35:]
    tables.paste("\n".join("\t".join(row.split(",")[9:11]) for row in rows[4000:7000]))
    assert fit_of(model).area * 1e4 == approx(2.0269, rel=0.003)


def test_results_have_units_and_errors_and_names_stay_text(tables, model, stage, tmp_path):
    open_photo(stage, PixelSize(0.5, 0.5, "µm"))
    add_points(model, ring(40, 50, 30, 30, (200, 150), noise=1))
    model.rename("=1+1")
    model.new_ellipse()
    add_points(model, ring()[:2])
    tables.export_results(tmp_path / "results.csv")
    rest(model)
    with (tmp_path / "results.csv").open(encoding="utf-8-sig") as file:
        first, second = csv.DictReader(file)
    assert (first["name"], first["unit"], first["y_axis"]) == ("'=1+1", "µm", "down")
    assert [float(first[key]) for key in ("a", "b", "angle_deg")] == approx([25, 15, 30], abs=1)
    assert float(first["a_ci95"]) / float(first["a_se"]) == approx(2.0301, abs=1e-4)  # t, 35 d.f.
    assert (second["a"], second["warnings"]) == ("", "Needs 3 more points.")


def test_a_circle_s_angle_is_left_out_of_the_results(tables, model):
    model.add_ellipse("Round", ring(40, 5, 5, noise=0.1))
    (row,) = csv.DictReader(copied(tables, model, tables.copy_results).splitlines(), delimiter="\t")
    assert row["angle_deg"] == row["angle_deg_se"] == ""


@pytest.mark.parametrize("size", [1e-200, 1, 1e300])
def test_the_point_table_shows_numbers_of_any_size(model, size):
    model.add_ellipse("Ring", ring() * size)
    rows = PointRows(model)
    rows.refresh()
    assert float(rows.index(0, 0).data().replace("−", "-")) / size == approx(5)


def test_the_point_table_is_read_and_typed_in_real_units(model, stage, posted):
    open_photo(stage, PixelSize(0.5, 2, "µm"))
    model.add_point((10, 10))
    rows = PointRows(model)
    rows.refresh()
    assert [float(rows.index(0, column).data()) for column in (0, 1)] == [5, 20]
    for row, column, text in [(0, 1, "7,5"), (1, 0, "−3"), (1, 1, "8"), (0, 0, "nan")]:
        rows.setData(rows.index(row, column), text)
    assert model.current.points.tolist() == [[10, 3.75], [-6, 4]]
    assert rows.rowCount() == 3
    assert "nan" in posted[0].sentence


@pytest.mark.parametrize("size", [None, PixelSize(0.3, 0.7, "µm")])
def test_results_outlive_their_photo_unchanged(tables, model, stage, size):
    for name in ("first.png", "second.png"):
        open_photo(stage, size, name=name)
        add_points(model, ring(10, 80, 30, 25, (200, 150), noise=1))
    before = copied(tables, model, tables.copy_results)
    assert "down\tfirst.png" in before and "down\tsecond.png" in before
    open_photo(stage, PixelSize(9, 9, "km"))
    assert copied(tables, model, tables.copy_results) == before
    stage.photos.remove()
    assert copied(tables, model, tables.copy_results) == before


@pytest.mark.parametrize(
    ("header", "unit"),
    [
        ("X (mm),Y (mm),t (s)", "mm"),
        ("t (s),x [um],y [µm]", "µm"),
        ("x (mm),y (cm),z (mm)", ""),
        ("x (left),y (left),z", ""),
    ],
)
def test_headers_give_their_unit(tables, model, header, unit):
    tables.paste(f"{header}\n1,2,7\n4,3,1\n5,9,2\n")
    rest(model)
    assert (model.current.count, model.pixel_size.unit) == (3, unit)


def test_copied_points_are_announced_with_their_unit(tables, model, stage):
    open_photo(stage, PixelSize(0.5, 0.5, "µm"))
    model.add_point((4, 6))
    said = []
    model.notices.mentioned.connect(said.append)
    assert copied(tables, model, tables.copy_points).split() == ["2.0", "3.0"]
    assert said == ["Copied 1 point, in µm."]
