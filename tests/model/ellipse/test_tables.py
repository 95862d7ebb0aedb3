import csv

import numpy as np
import pytest
from pytest import approx

from pcadesk.document.image_set import PixelSize
from pcadesk.document.workspace import Workspace
from tests.model.ellipse.given import copied, fit_of, open_photo, rest, results, ring

RANDOM = np.random.default_rng(2)


def as_text(points):
    return "".join(f"{x!r}\t{y!r}\n" for x, y in points.tolist())


@pytest.mark.parametrize("count", [12, 25_000])
def test_points_come_back_from_the_clipboard_exactly(model, count):
    text = as_text(ring(count, noise=0.1))
    model.tables.paste(text)
    rest(model)
    assert copied(model, model.tables.copy_points) == text


def test_tables_dropped_together_arrive_in_order_past_a_bad_one(model, posted, tmp_path):
    for name, text in {"a": as_text(ring()), "b": "no numbers", "c": as_text(ring())}.items():
        (tmp_path / f"{name}.tsv").write_text(text)
        model.tables.open(tmp_path / f"{name}.tsv")
    rest(model)
    assert [each.name for each in model.state.ellipses] == ["a", "c"]
    assert "b.tsv" in posted[0].sentence


def test_a_table_being_read_does_not_land_in_another_workspace(model, document):
    model.tables.paste(as_text(ring()))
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
def test_readings_are_taken_for_what_they_plainly_are(model, points, spread):
    model.tables.paste(as_text(points))
    rest(model)
    assert model.current.spread == spread


def test_pasted_posture_readings_give_the_published_area(model, shared_data):
    rows = (shared_data / "points" / "force-plate.csv").read_text("utf-8-sig").splitlines()[35:]
    model.tables.paste("\n".join("\t".join(row.split(",")[9:11]) for row in rows[4000:7000]))
    assert fit_of(model).area * 1e4 == approx(2.0269, rel=0.003)


def test_results_have_units_and_errors_and_names_stay_text(model, tmp_path):
    open_photo(model, PixelSize(0.5, 0.5, "µm"))
    model.add_points(ring(40, 50, 30, 30, (200, 150), noise=1))
    model.rename("=1+1")
    model.new_ellipse()
    model.add_points(ring()[:2])
    model.tables.export_results(tmp_path / "results.csv")
    rest(model)
    with (tmp_path / "results.csv").open(encoding="utf-8-sig") as file:
        first, second = csv.DictReader(file)
    assert (first["name"], first["unit"], first["y_axis"]) == ("'=1+1", "µm", "down")
    assert [float(first[key]) for key in ("a", "b", "angle_deg")] == approx([25, 15, 30], abs=1)
    assert float(first["a_ci95"]) / float(first["a_se"]) == approx(2.0301, abs=1e-4)  # t, 35 d.f.
    assert (second["a"], second["warnings"]) == ("", "Needs 3 more points.")


def test_a_circle_s_angle_is_left_out_of_the_results(model):
    model.add_ellipse("Round", ring(40, 5, 5, noise=0.1))
    (row,) = results(model)
    assert row["angle_deg"] == row["angle_deg_se"] == ""


@pytest.mark.parametrize(
    ("header", "unit"),
    [
        ("X (mm),Y (mm),t (s)", "mm"),
        ("t (s),x [um],y [µm]", "µm"),
        ("x (mm),y (cm),z (mm)", ""),
        ("x (left),y (left),z", ""),
    ],
)
def test_headers_give_their_unit(model, header, unit):
    model.tables.paste(f"{header}\n1,2,7\n4,3,1\n5,9,2\n")
    rest(model)
    assert (model.current.count, model.pixel_size.unit) == (3, unit)


def test_copied_points_are_announced_with_their_unit(model):
    open_photo(model, PixelSize(0.5, 0.5, "µm"))
    model.add_points((4, 6))
    said = []
    model.notices.mentioned.connect(said.append)
    assert copied(model, model.tables.copy_points).split() == ["2.0", "3.0"]
    assert said == ["Copied 1 point, in µm."]


def test_results_are_written_though_the_program_ends_before_their_fit_is_in(model, tmp_path):
    model.add_ellipse("Ring", ring(25_000))
    model.tables.export_results(tmp_path / "results.csv")
    model.worker.close()
    (row,) = csv.DictReader((tmp_path / "results.csv").read_text("utf-8-sig").splitlines())
    assert float(row["a"]) == approx(5)


def test_the_summary_is_exported(model, tmp_path):
    for a in (4, 5, 9):
        model.add_ellipse("Ring", ring(a=a))
    model.tables.export_summary(tmp_path / "summary.csv")
    rest(model)
    rows = csv.DictReader((tmp_path / "summary.csv").read_text("utf-8-sig").splitlines())
    row = next(each for each in rows if each["measure"] == "a")
    assert [float(row[key]) for key in ("n", "mean", "sd", "median")] == approx([3, 6, 7**0.5, 5])
