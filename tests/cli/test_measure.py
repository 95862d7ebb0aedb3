import csv
import json
from pathlib import Path

import numpy as np
import pytest
import roifile
import tifffile

from benchmarks.outlines import paint
from pcadesk.cli import main
from pcadesk.core.ellipse import Ellipse


def frame(*discs, shape=(70, 120)):
    picture = np.full(shape, 1000.0)
    for x, radius in discs:
        paint(picture, Ellipse((x, 35), radius, radius, 0), 3000)
    return picture.round().astype(np.uint16)


@pytest.fixture(autouse=True)
def stack(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frames = [frame((30, 10), (90, 12)), frame((90, 12)), frame((36, 13), (90, 12))]
    tifffile.imwrite("stack.tif", np.array(frames), imagej=True, metadata={"axes": "TYX"})


def measure(*words, at=("32", "33")):
    return main(["measure", *words, "--at", *at, "-o", "table.csv"])


def column(name, path="table.csv"):
    with Path(path).open(encoding="utf-8-sig") as file:
        return [row[name] for row in csv.DictReader(file)]


def numbers(name):
    return [float(cell) for cell in column(name)]


def test_one_object_is_followed_and_a_frame_without_it_is_named(capsys):
    assert measure("stack.tif", "--rois", "rois.zip") == 0
    assert numbers("major_diameter") == pytest.approx([20, 26], abs=0.1)
    assert len(set(column("photo"))) == 2
    assert [roi.position for roi in roifile.roiread("rois.zip")] == [1, 3]
    printed = capsys.readouterr()
    assert printed.out.startswith("2 ellipses on 3 images")
    assert printed.err.count("nothing was found") == 1


def test_all_with_a_pixel_size_and_a_summary(capsys):
    words = "--all", "--pixel-size", "0.5um", "--summary", "summary.csv", "--json"
    assert measure("stack.tif", *words) == 0
    assert numbers("equal_area_diameter") == pytest.approx([10, 12, 12, 13, 12], abs=0.05)
    assert set(column("unit")) == {"µm"}
    assert float(column("median", "summary.csv")[0]) == pytest.approx(6, abs=0.05)
    result = json.loads(capsys.readouterr().out)
    assert [row["a"] for row in result["objects"]] == numbers("a")
    assert result["summary"]["a"]["mean"] == pytest.approx(5.9, abs=0.02)


def test_the_summary_leaves_out_what_the_border_cuts(capsys):
    tifffile.imwrite("cut.tif", frame((30, 10), (115, 14)))
    assert measure("cut.tif", "--all", "--summary", "summary.csv") == 0
    assert numbers("a") == pytest.approx([10, 14], abs=0.3)
    assert set(column("n", "summary.csv")) == {"1"}
    assert "leaves out 1 object" in capsys.readouterr().err


def test_files_keep_their_own_size_scale_and_shape_of_pixel():
    oval = paint(np.zeros((70, 70)), Ellipse((32, 35), 12, 8, 0), 1).astype(np.float32)
    tifffile.imwrite("a.tif", oval, imagej=True, resolution=(3, 2), metadata={"unit": "nm"})
    disc = frame((40, 10)).astype(np.float32)
    tifffile.imwrite("b.tif", disc, imagej=True, resolution=(500, 500), metadata={"unit": "um"})
    assert measure("a.tif", "b.tif", "--all") == 0
    assert column("unit") == ["nm", "nm"]
    assert numbers("a") + numbers("b") == pytest.approx([4, 20, 4, 20], rel=0.005)
    assert measure("a.tif", "--pixel-size", "2 mm") == 0
    assert numbers("a") + numbers("b") == pytest.approx([24, 24], rel=0.005)


def test_refusals_write_nothing(tmp_path, capsys):
    assert measure("stack.tif", at=("60", "5")) == 1
    assert "stack.tif" in (error := capsys.readouterr().err) and "no outline" in error
    assert measure("stack.tif", "--rois", "stack.tif") == 1
    assert measure("stack.tif", "--summary", "table.csv") == 1
    for length in ("0.2", "nm", "-1 nm", "0 nm"):
        with pytest.raises(SystemExit):
            measure("stack.tif", f"--pixel-size={length}")
    assert [path.name for path in tmp_path.iterdir()] == ["stack.tif"]
