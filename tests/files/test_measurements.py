import math
import struct
import zipfile

import pytest
import roifile

from pcadesk import fit_ellipse
from pcadesk.core.ellipse import Ellipse
from pcadesk.files.measurements import (
    HEADER,
    Measurement,
    results_cells,
    results_table,
    roi_set,
    summarise,
    summary_table,
)


def measured(a, b, unit):
    fit = fit_ellipse(Ellipse((10, 20), a, b, 0.5).outline(13)[:-1], "geometric")
    return Measurement("1", "geometric", 12, unit, fit, "photo.png")


def test_a_row_has_diameters_and_the_aspect_ratio():
    (row,) = results_table([measured(9, 4, "mm")])
    assert tuple(row) == HEADER
    assert [row[column] for column in HEADER[-4:]] == pytest.approx([18, 8, 12, 2.25])
    assert (row["unit"], row["photo"], row["y_axis"]) == ("mm", "photo.png", "down")


def test_a_scale_multiplies_lengths_and_areas():
    (row,) = results_table([measured(9, 4, "mm")._replace(scale=2)])
    expected = [20, 18, 144 * math.pi, 2.25]
    assert [row[column] for column in ("x", "a", "area", "aspect_ratio")] == pytest.approx(expected)


def test_a_column_never_mixes_units():
    units = ("px", "px", "px", "nm", "µm", "nm")
    rows = results_table(
        [*(measured(9, 4, u) for u in units), Measurement("7", "pca", 1, "m", None)]
    )
    assert [row["unit"] for row in rows[:6]] == ["px"] * 3 + ["nm"] * 3
    assert [row["a"] for row in rows] == pytest.approx([None] * 3 + [9, 9000, 9, None])
    assert rows[4]["area"] == pytest.approx(36e6 * math.pi)
    assert rows[4]["aspect_ratio"] == pytest.approx(2.25)
    header, cells = results_cells(rows)
    assert [row[header.index("a_px")] for row in cells] == pytest.approx([9] * 3 + [None] * 4)

    summary = {name: figures for name, *figures in summary_table(rows)[1]}
    assert summary["a"] == ["nm", 3, *map(pytest.approx, (3006, 8991 / math.sqrt(3), 9))]
    assert summary["area_px"][:3] == ["px²", 3, pytest.approx(36 * math.pi)]
    assert summary["aspect_ratio"][:2] == ["", 6]
    assert not any("_se" in name or "_ci95" in name for name in summary)


def test_a_summary_leaves_out_what_is_not_known():
    assert summarise([1, None, 2, math.nan, 6]) == (3, 3, pytest.approx(math.sqrt(7)), 2)
    assert summarise([5]) == (1, 5, None, 5)
    assert summarise([]) == (0, None, None, None)


def test_the_roi_set_holds_ellipses(tmp_path):
    path, ellipse = tmp_path / "RoiSet.zip", Ellipse((30.5, 20), 10, 4, 0)
    path.write_bytes(roi_set([("../µ", ellipse, 0), ("../µ", ellipse, 3)]))
    first, second = roifile.roiread(path)
    assert (first.name, first.position, second.position) == ("../µ", 0, 3)
    assert (first.x1, first.y1, first.x2, first.y2) == (20.5, 20, 40.5, 20)
    with zipfile.ZipFile(path) as archive:
        assert archive.namelist() == ["0001-____.roi", "0002-____.roi"]
        # ImageJ's RoiDecoder reads the ratio of the axes at byte 52.
        assert struct.unpack_from(">f", archive.read("0001-____.roi"), 52)[0] == pytest.approx(0.4)
