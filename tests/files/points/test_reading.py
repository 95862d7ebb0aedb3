"""Long tables, limits, and files that are not tables at all."""

import random
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pcadesk import InputError, read_points
from pcadesk.core.progress import Cancelled
from pcadesk.files.points import body, parse_table

finite = st.floats(allow_nan=False, allow_infinity=False)


@given(
    st.lists(st.tuples(finite, finite), min_size=1, max_size=30),
    st.sampled_from([(",", "."), (";", "."), (";", ","), ("\t", "."), ("\t", ","), (" ", ",")]),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["", '"']),
    st.booleans(),
)
def test_any_numbers_come_back_to_the_last_bit(points, marks, end, quote, headed):
    separator, decimal = marks
    rows = [("x", "y")] * headed + [[f"{value:.17e}" for value in point] for point in points]
    text = end.join(separator.join(quote + cell + quote for cell in row) for row in rows)
    read = parse_table(text.replace(".", decimal), "t").points()
    assert read.tolist() == [list(point) for point in points]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_long_table_keeps_its_rows_and_its_line_numbers(end):
    lines = ["x,y,note"]
    for i in range(12_000):
        lines += [f'{i},-{i}.5,"two', 'lines"'] if i % 3 else [f"{i},-{i}.5,", "", "# remark"]
    points = parse_table(end.join(lines), "t").points()
    assert points.tolist() == [[i, -i - 0.5] for i in range(12_000)]
    with pytest.raises(InputError, match=f"line {len(lines) + 1} has 'oops' in column 'y'"):
        parse_table(end.join([*lines, "1,oops,"]), "t").points()


def test_reading_reports_progress_and_can_be_stopped():
    long = parse_table("1.5,2.5\n" * 50_000, "t")
    shares = []
    long.points(progress=shares.append)
    assert len(shares) > 3 and shares == sorted(shares) and shares[-1] == 1

    def cancel(share):
        raise Cancelled

    with pytest.raises(Cancelled):
        long.points(progress=cancel)


def damaged_tables(count):
    dice = random.Random(7)
    tables = [
        "x,y\n1.5,2\n3,4.25\n-5,6\n7,8\n",
        "Title\n\nid;X (mm);Y (mm);note\n1;1,5;2;a\n2;3;4,25;b\n3;-5;1.006,5;\n",
        '1,234.5\t-12,345,678\n"7,000"\t0.125\n100\t2,001.25\n',
        'x,y\n"1,234.5",100\n200,"-12,345"\n',
        "(1.5, 2)\n(3, 4.25),\n[-5, 6]\n",
        "9:15:10 -> X:1.5 Y:2\n9:15:11 -> X:3 Y:4\nM: 5,6\n9:15:12 -> X:7 Y:8\n",
        '# u v\n1 2e3\n3 4\n"5" 6\n',
        " \tLabel\tX\tY\n1\ta\t2.5\t3\n2\tb\t4\t5\n3\tMean\t6\t7\n",
        'a,b,c\n"1,5","2,5",x\n"3,5",4,"y"\n5,6,z\n',
    ]
    scraps = [*',;\t |"\n\r#%.-+e0159()[]xy−\0\xa0\x0c\u2028²٣İ', "nan", "Mean", "9" * 400, "x,y\n"]
    for _ in range(count):
        text = dice.choice(tables)
        for _ in range(dice.randint(1, 5)):
            at = dice.randrange(len(text) + 1)
            text = text[:at] + dice.choice(["", *scraps]) + text[at + dice.randint(0, 3) :]
        yield text, dice.choice([None, None, (1, 2), (3, 2), ("x", "y")])


def outcome(text, columns):
    try:
        parsed = parse_table(text, "t")
        assert all(len(row) == len(parsed.headers) for row in parsed.preview)
        return parsed.points(columns).tolist()
    except InputError as error:
        assert str(error).startswith("Cannot read t: ") and len(str(error).splitlines()) == 1
        return None


@pytest.mark.filterwarnings("error")
def test_damaged_tables_give_points_or_one_sentence():
    results = [outcome(*case) for case in damaged_tables(3000)]
    read = [points for points in results if points is not None]
    assert 300 < len(read) < 2700
    assert all(np.isfinite(points).all() and np.shape(points)[1] == 2 for points in read)


def test_the_quick_parser_reads_what_the_careful_one_does(monkeypatch):
    cases = list(damaged_tables(2000))
    quick = [outcome(*case) for case in cases]
    monkeypatch.setattr(body.Body, "_load", lambda self, lines: None)
    for case, points in zip(cases, quick, strict=True):
        assert outcome(*case) == points, case


@given(st.binary(max_size=300))
def test_any_bytes_give_points_or_one_sentence(tmp_path, data):
    path = tmp_path / "noise.csv"
    path.write_bytes(data)
    try:
        assert read_points(path).shape[1] == 2
    except InputError as error:
        assert "noise.csv" in str(error)


@pytest.mark.parametrize(
    ("name", "start", "cause"),
    [
        ("a.xlsx", b"PK\3\4", "a workbook; save the sheet as CSV"),
        ("a.csv", b"\x89PNG\r\n\x1a\n", "its format is PNG"),
        ("a.parquet", b"PAR1\x15", "its format is Parquet"),
        ("a.dat", b"\1\2\xff", "a binary file"),
    ],
)
def test_a_file_that_is_not_text_is_called_what_it_is(tmp_path, name, start, cause):
    (tmp_path / name).write_bytes(start + bytes(7) + bytes(range(256)))
    with pytest.raises(InputError, match=cause):
        read_points(tmp_path / name)


def test_a_missing_file_and_a_folder_are_named(tmp_path):
    with pytest.raises(InputError, match=r"absent\.csv: no such file"):
        read_points(tmp_path / "absent.csv")
    with pytest.raises(InputError, match=tmp_path.name):
        read_points(tmp_path)


@pytest.mark.parametrize("end", ["\n", "\r"])
def test_too_many_points_are_refused_with_the_limit(end):
    with pytest.raises(InputError, match=r"21,000,000 lines, and the limit is 20,000,000"):
        parse_table(f"1,2{end}" * 21_000_000, "t")


def test_a_very_wide_table_gives_the_chosen_columns():
    wide = parse_table((",".join(map(str, range(20_000))) + ".5\n") * 30, "t")
    with pytest.raises(InputError, match="20000 columns"):
        wide.points()
    assert wide.points((3, 20_000)).tolist() == [[2, 19_999.5]] * 30


def test_a_character_is_not_cut_in_two_by_the_end_of_a_piece(tmp_path):
    path = tmp_path / "points.csv"
    for padding in ("", " ", "  "):
        path.write_text(f"Höhe{padding},b\n" + "−1,−2\n" * 20_000, encoding="utf-8")
        assert read_points(path, ["Höhe", "b"]).tolist() == [[-1, -2]] * 20_000


def test_an_endless_line_is_refused():
    with pytest.raises(InputError, match="not a table"):
        parse_table("1," * 2_000_000, "t")


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory by setrlimit")
@pytest.mark.parametrize(
    ("rows", "size", "cause"),
    [
        (0, 3 * 10**9, "3.0 GB, and the limit"),
        (0, 19 * 10**8, "binary file"),
        (19 * 10**6, None, "not enough memory"),
    ],
)
def test_a_huge_file_gets_one_sentence_under_a_cap_on_memory(tmp_path, rows, size, cause):
    path = tmp_path / "huge.csv"
    with path.open("wb") as file:
        file.write(b"1,2\n" * rows)
        file.truncate(size)
    script = (
        "import resource, sys; from pcadesk.cli import main; import pcadesk.cli.ellipse;"
        "cap = int(open('/proc/self/statm').read().split()[0]) * resource.getpagesize() + 10**8;"
        "resource.setrlimit(resource.RLIMIT_AS, (cap, cap)); sys.exit(main())"
    )
    command = [sys.executable, "-c", script, "ellipse", path]
    done = subprocess.run(command, capture_output=True, text=True, timeout=30)
    assert done.returncode == 1 and cause in done.stderr and done.stderr.count("\n") == 1


def test_a_force_plate_export_is_read_below_its_preamble(shared_data):
    path = shared_data / "points" / "force-plate.csv"
    expected = np.loadtxt(path, delimiter=",", skiprows=35, usecols=(9, 10))
    assert np.array_equal(read_points(path, ["Cx", "Cy"]), expected)
