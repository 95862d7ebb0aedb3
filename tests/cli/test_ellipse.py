import json
import math
import subprocess
import sys

import numpy as np
import pytest

from pcadesk.cli import main
from pcadesk.core.ellipse import FITS, Ellipse, FitMethod, Solution

T = np.linspace(0, 2 * np.pi, 12, endpoint=False)
Z = 10 + 20j + np.exp(1j * math.radians(30)) * (5 * np.cos(T) + 2j * np.sin(T))
OVAL = "x,y\n" + "".join(f"{z.real!r},{z.imag!r}\n" for z in Z.tolist())
DIAMOND = "3,0\n0,1\n-3,0\n0,-1\n"


@pytest.fixture
def ellipse(tmp_path, capsys):
    """Run the command on a table, and return its status, output and errors."""

    def run(table, *words):
        path = tmp_path / "points.csv"
        path.write_text(table)
        return main(["ellipse", str(path), *words]), *capsys.readouterr()

    return run


@pytest.fixture
def fits(ellipse):
    def run(table, *words):
        status, output, errors = ellipse(table, "--json", *words)
        assert (status, errors) == (0, "")
        return json.loads(output)["fits"]

    return run


def test_the_default_is_the_pca_and_the_geometric_fit(ellipse):
    result = json.loads(ellipse(OVAL, "--json")[1])
    assert result["points"] == 12 and list(result["fits"]) == ["pca", "geometric"]
    for fit in result["fits"].values():
        found = [*fit["center"], fit["a"], fit["b"], fit["angle_deg"], fit["area"], fit["rms"]]
        assert found == pytest.approx([10, 20, 5, 2, 30, 10 * math.pi, 0], abs=1e-9)
        assert fit["warnings"] == []
    assert list(result["fits"]["geometric"]["std_errors"]) == ["x", "y", "a", "b", "angle_deg"]


def test_the_text_gives_the_figures_and_what_pca_assumes(ellipse):
    lines = [" ".join(line.split()) for line in ellipse(OVAL)[1].splitlines()]
    assert lines[:3] == [
        "12 points",
        "",
        "pca fit. Assumes points at equal angles all the way round",
    ]
    assert {"centre 10, 20", "a 5", "angle 30 degrees", "area 31.4159", "b 2 +/- 0"} <= {*lines}


def test_methods_come_in_the_order_asked_for(fits):
    found = fits(OVAL + "10,20\n", "--method", "robust", "--method", "circle")
    assert list(found) == ["robust", "circle"]
    assert (found["robust"]["a"], found["robust"]["inliers"]) == (pytest.approx(5), 12)
    assert found["circle"]["a"] == found["circle"]["b"] and found["circle"]["warnings"]


@pytest.mark.parametrize(
    ("words", "factor"),
    [
        (["--spread", "filled"], 2),
        (["--spread", "cloud"], math.sqrt(13 * (0.05**-0.2 - 1))),
        (["--coverage", "50%"], math.sqrt(13 * (0.5**-0.2 - 1))),
    ],
)
def test_the_spread_sets_the_factor(fits, words, factor):
    assert fits(OVAL, *words)["pca"]["a"] == pytest.approx(factor * 5 / math.sqrt(2))


def test_one_impossible_default_fit_is_an_entry_and_not_a_failure(fits):
    found = fits(DIAMOND)
    assert found["pca"]["a"] == pytest.approx(3)
    assert found["geometric"] == {
        "error": "The geometric fit needs at least 5 distinct points, not 4."
    }


def test_a_fit_that_is_added_to_the_registry_is_offered(fits, monkeypatch):
    toy = FitMethod("Toy", "A toy", 3, lambda *_: Solution(Ellipse((0.0, 0.0), 1.0, 2.0, 0.0)))
    monkeypatch.setitem(FITS, "toy", toy)
    found = fits(OVAL, "--method", "toy")["toy"]
    assert [*found["center"], found["a"], found["b"]] == pytest.approx([10, 20, 2, 1])


@pytest.mark.parametrize("power", [-300, -99, 75, 99, 160, 306])
@pytest.mark.parametrize("count", [6, 12])
def test_extreme_values_give_finite_json_or_one_line(ellipse, power, count):
    table = "".join(f"{z.real:.2f}e{power},{z.imag:.2f}e{power}\n" for z in Z[:count])
    status, output, errors = ellipse(table, "--json", *(f"--method={name}" for name in FITS))
    if abs(power) < 100:
        assert json.loads(output)["fits"]["robust"]["a"] == pytest.approx(5 * 10.0**power, 0.05, 0)
    else:
        assert (status, errors.count("\n")) == (1, 1)


def test_options_settle_the_columns_and_the_decimal_mark(fits):
    table = "a;b;c\n7;1,500;0\n7;0;1\n7;-1,500;0\n7;0;-1\n"
    assert fits(table, "--columns", "b", "3", "--decimal", "comma")["pca"]["a"] == pytest.approx(
        1.5
    )


@pytest.mark.parametrize(
    ("table", "words", "cause"),
    [
        (DIAMOND, ["--method", "direct"], "at least 5"),
        ("1,1\n2,2\n3,3\n4,4\n5,5\n", [], "one line"),
        (OVAL + "1,oops\n", [], "line 14"),
        (OVAL, ["--columns", "x", "z"], "no column 'z'"),
        ("7,2,3\n1,5,9\n", [], "--columns X Y"),
        ("1,500;2\n", [], "--decimal point or --decimal comma"),
    ],
)
def test_bad_input_gets_one_line_and_status_1(ellipse, table, words, cause):
    status, output, errors = ellipse(table, *words)
    assert (status, output, errors.count("\n")) == (1, "", 1)
    assert "points.csv" in errors and cause in errors


@pytest.mark.parametrize("words", [["--method", "best"], ["--coverage", "95"], ["--columns", "x"]])
def test_bad_usage_gets_status_2(ellipse, words):
    with pytest.raises(SystemExit) as stop:
        ellipse(OVAL, *words)
    assert stop.value.code == 2


@pytest.mark.skipif(sys.platform == "win32", reason="has no /dev/stdin")
def test_the_command_reads_a_pipe_and_imports_no_window_or_image_library():
    command = [sys.executable, "-X", "importtime", "-m", "pcadesk", "ellipse", "/dev/stdin"]
    done = subprocess.run(command, input=OVAL, capture_output=True, text=True, check=True)
    assert done.stdout.startswith("12 points")
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "numpy" in imported and not imported & {"PySide6", "PIL", "tifffile", "scipy"}
