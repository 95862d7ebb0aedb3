"""The same points, as different people and programs write them."""

import numpy as np
import pytest

from pcadesk import InputError, read_points
from pcadesk.files.points import AmbiguousColumns, AmbiguousNumbers, parse_table

POINTS = [[1210.5, 7.25], [-2.75, 6], [0.5, -8.125]]

SAME = {
    "commas": "1210.5,7.25\n-2.75,6\n0.5,-8.125",
    "spaces": "  1210.5   7.25\n   -2.75   6\n     0.5  -8.125\n",
    "tabs and spaces mixed": "1210.5\t7.25\n-2.75 6\n0.5 \t -8.125\n",
    "runs of tabs": "x\t\ty\n1210.5\t7.25\n-2.75\t\t6\n0.5\t\t-8.125\n",
    "comma and space": "x, y\n1210.5, 7.25\n-2.75, 6\n0.5, -8.125\n",
    "spaced commas": "1210.5 , 7.25\n-2.75 , 6\n0.5 , -8.125\n",
    "old Mac line ends": "x,y\r1210.5,7.25\r-2.75,6\r0.5,-8.125\r",
    "doubled line ends": "x,y\r\r\n1210.5,7.25\r\r\n-2.75,6\r\r\n0.5,-8.125\r\r\n",
    "decimal commas": "x;y\n1210,5;7,25\n-2,75;6\n0,5;-8,125\n",
    "decimal commas and tabs": "1210,5\t7,25\n-2,75\t6\n0,5\t-8,125\n",
    "decimal commas and spaces": "1210,5 7,25\n-2,75 6\n0,5 -8,125\n",
    "decimal commas in quotes": 'x,y\n"1210,5","7,25"\n"-2,75",6\n"0,5","-8,125"\n',
    "thousands commas": '"1,210.5",7.25\n-2.75,6\n0.5,-8.125\n',
    "thousands commas and tabs": "1,210.5\t7.25\n-2.75\t6\n0.5\t-8.125\n",
    "thousands points": "1.210,5;7,25\n-2,75;6\n0,5;-8,125\n",
    "thousands spaces": "1\u202f210,5;7,25\n-2,75;6\n0,5;-8,125\n",
    "Swiss thousands": "1'210.5;7.25\n-2.75;6\n0.5;-8.125\n",
    "exponents and signs": "1.2105E+03,+7.25\n−2.75,6.\n.5,–8.125\n",
    "full-width digits": "１２１０．５,7.25\n-2.75,6\n0.5,-8.125\n",
    "full-width commas": "1210.5，7.25\n-2.75，6\n0.5，-8.125\n",
    "all quoted": '"x","y"\n"1210.5", "7.25"\n"-2.75","6"\n"0.5","-8.125"\n',
    "whole lines quoted": '"x,y"\n"1210.5,7.25"\n"-2.75,6"\n"0.5,-8.125"\n',
    "gaps and comments": "# by me\nx,y\n1210.5,7.25\n\n  \n,\n# 1,2\n-2.75,6\n0.5,-8.125\n,\n% end",
    "remarks after the numbers": "1210.5 7.25 # first\n-2.75 6 # try 2\n0.5 -8.125\n",
    "remarks after commas": "1210.5,7.25 # first\n-2.75,6\n0.5,-8.125\n",
    "a row commented out": "name,x,y\na,1210.5,7.25\n#b,1,1\nc,-2.75,6\nd,0.5,-8.125\n",
    "titles": "Run 2, 2024\nRate,100\nSize,512,512\n\nx,y\n1210.5,7.25\n-2.75,6\n0.5,-8.125\n",
    "settings above other names": "Size,512,512\nu,v\n1210.5,7.25\n-2.75,6\n0.5,-8.125\n",
    "numbers above the header": "640,480\nx,y\n1210.5,7.25\n-2.75,6\n0.5,-8.125\n",
    "a title and no header": "Cell 3 outline\n1210.5 7.25\n-2.75 6\n0.5 -8.125\n",
    "settings and no header": "Rate,100\n\n1210.5,7.25\n-2.75,6\n0.5,-8.125\n",
    "a count first": "3\n1210.5 7.25\n-2.75 6\n0.5 -8.125\n",
    "a long preamble": "Key,1\n" * 300 + "x,y\n1210.5,7.25\n-2.75,6\n0.5,-8.125\n",
    "Excel's hint": "sep=;\nx;y\n1210.5;7.25\n-2.75;6\n0.5;-8.125\n",
    "y before x": "Y,X\n7.25,1210.5\n6,-2.75\n-8.125,0.5\n",
    "units in the names": "y (µm) x (µm)\n7.25 1210.5\n6 -2.75\n-8.125 0.5\n",
    "a row of units": "t,y,x\ns,mm,mm\n.1,7.25,1210.5\n.2,6,-2.75\n.3,-8.125,0.5\n",
    "a header in a comment": "# y x\n7.25 1210.5\n6 -2.75\n-8.125 0.5\n",
    "a header in a comment, and a gap": "#y,x\n# mm\n\n7.25,1210.5\n6,-2.75\n-8.125,0.5\n",
    "an index headed #": "#,y,x\n1,7.25,1210.5\n2,6,-2.75\n3,-8.125,0.5\n",
    "a header on two lines": '"y\n(mm)","x\n(mm)"\n7.25,1210.5\n6,-2.75\n-8.125,0.5\n',
    "twin names": "t,pos_y,pos_x\n.1,7.25,1210.5\n.2,6,-2.75\n.3,-8.125,0.5\n",
    "names in camel case": "t,PosYmm,PosXmm\n.1,7.25,1210.5\n.2,6,-2.75\n.3,-8.125,0.5\n",
    "the header again": "x,y\n1210.5,7.25\nx,y\n-2.75,6\n0.5,-8.125\n",
    "an index": "1,1210.5,7.25\n2,-2.75,6\n3,0.5,-8.125\n",
    "an index with gaps": "id,u,v\n4,1210.5,7.25\n9,-2.75,6\n11,0.5,-8.125\n",
    "labels": "A 1210.5 7.25\nB -2.75 6\nC 0.5 -8.125\n",
    "pandas": ",0,1\n0,1210.5,7.25\n1,-2.75,6\n2,0.5,-8.125\n",
    "R": '"y" "x"\n"1" 7.25 1210.5\n"2" 6 -2.75\n"3" -8.125 0.5\n',
    "ImageJ": " \tArea\tMean\tX\tY\n1\t0\t9\t1210.500\t7.250\n2\t0\t8\t-2.750\t6\n"
    "3\t0\t7\t.5\t-8.125",
    "ImageJ's summary": " ,Label,X,Y\n1,,1210.5,7.25\n2,,-2.75,6\n3,,0.5,-8.125\n"
    "4,Mean,1,1\n5,SD,1,1\n6,Min,1,1\n7,Max,1,1\n",
    "a last separator": "x,y,\n1210.5,7.25,\n-2.75,6,\n0.5,-8.125,\n",
    "rows ending in semicolons": "1210.5,7.25;\n-2.75,6;\n0.5,-8.125;\n",
    "an empty first column": "\t1210.5\t7.25\n\t-2.75\t6\n\t0.5\t-8.125\n",
    "remarks": 'x,y,note\n1210.5,7.25,"a, b\nc"\n-2.75,6\n0.5,-8.125,5" disc\n',
    "a label on two lines": 'n,x,y\n"a\nb",1210.5,7.25\nc,-2.75,6\nd,0.5,-8.125\n',
    "a gap in the first column": "t\tx\ty\n.1\t1210.5\t7.25\n\t-2.75\t6\n.3\t0.5\t-8.125\n",
    "joined files": "\ufeffx,y\n1210.5,7.25\n\ufeffx,y\n-2.75,6\n0.5,-8.125\n",
    "a logger's padding": "1210.5,7.25\n-2.75,6\n0.5,-8.125\n\0\0\0\0",
    "numpy's repr": "array([[1210.5, 7.25],\n       [-2.75, 6.],\n       [0.5, -8.125]])",
    "a line of Python": "points = [(1210.5, 7.25), (-2.75, 6), (0.5, -8.125)]\n",
    "GeoGebra": "A = (1210.5, 7.25)\nB = (-2.75, 6)\nC = (0.5, -8.125)\n",
    "a size in the title": "size = (640, 480)\n1210.5, 7.25\n-2.75, 6\n0.5, -8.125\n",
    "numbered labels": "Point 1, 1210.5, 7.25\nPoint 2, -2.75, 6\nPoint 3, 0.5, -8.125\n",
    "a numbered list": "1. 1210.5 7.25\n2. -2.75 6\n3. 0.5 -8.125\n",
    "MATLAB": "[1210.5 7.25;\n -2.75 6;\n 0.5 -8.125];\n",
    "an unclosed quote": 'x,y,note\n1210.5,7.25,"a\n-2.75,6,b\n0.5,-8.125,c\n',
    "semicolons in remarks": "x,y,note\n1210.5,7.25,a;1;2\n-2.75,6,\n0.5,-8.125,\n",
    "a longer column beside": "x,y,z\n1210.5,7.25,1\n-2.75,6,1\n0.5,-8.125,1\n,,1\n",
    "Markdown": "| y | x |\n|---|--:|\n| 7.25 | 1210.5 |\n| 6 | -2.75 |\n| -8.125 | 0.5 |\n",
    "a code fence": "```csv\nx,y\n1210.5,7.25\n-2.75,6\n0.5,-8.125\n```\n",
    "brackets": "(1210.5, 7.25)\n(-2.75, 6)\n(0.5, -8.125)\n",
    "a printed array": "[[1210.5    7.25 ]\n [  -2.75   6.   ]\n [   0.5   -8.125]]\n",
    "a list on one line": "[(1210.5, 7.25), (-2.75, 6), (0.5, -8.125)]",
    "napari": "index,axis-0,axis-1\n0,7.25,1210.5\n1,6,-2.75\n2,-8.125,0.5\n",
    "napari in a stack": "index,shape-type,vertex-index,axis-0,axis-1,axis-2\n"
    "0,path,0,4,7.25,1210.5\n0,path,1,4,6,-2.75\n0,path,2,4,-8.125,0.5\n",
    "regionprops": "label,bbox-0,bbox-1,centroid-0,centroid-1,centroid_local-0,centroid_local-1\n"
    "1,0,0,7.25,1210.5,1,1\n2,0,0,6,-2.75,1,1\n3,0,0,-8.125,0.5,1,1\n",
    "row and column": "Row (px),Column (px)\n7.25,1210.5\n6,-2.75\n-8.125,0.5\n",
    "row and column with more words": "RowIndex,ColIndex\n7.25,1210.5\n6,-2.75\n-8.125,0.5\n",
    "row and column in capitals": "PIXELROW,PIXELCOL\n7.25,1210.5\n6,-2.75\n-8.125,0.5\n",
    "r0 and c0": "r0,c0\n7.25,1210.5\n6,-2.75\n-8.125,0.5\n",
    "line and sample": "line,sample\n7.25,1210.5\n6,-2.75\n-8.125,0.5\n",
    "r and c": "r c\n7.25 1210.5\n6 -2.75\n-8.125 0.5\n",
    "ImageJ's labels": "Label,X,Y\na.tif:1,1210.5,7.25\na.tif:5,-2.75,6\na.tif:2,0.5,-8.125\n",
    "numbered names": "Cell 4,1210.5,7.25\nCell 9,-2.75,6\nCell 12,0.5,-8.125\n",
    "a column of times": "A,9:15:10,1210.5,7.25\nA,9:15:11,-2.75,6\nA,9:15:12,0.5,-8.125\n",
    "named points": "A: 1210.5, 7.25\nB: -2.75, 6\nC: 0.5, -8.125\n",
    "a log with a header": "9:15:10 -> y,x\n9:15:11 -> 7.25,1210.5\n9:15:12 -> 6,-2.75\n"
    "9:15:13 -> -8.125,0.5\n",
    "a log with messages and cut ends": "Gain: 2\n5 Y:1\nX:1210.5 Y:7.25\nBattery: 3.7 V\n"
    "X:-2.75 Y:6\nX:0.5 Y:-8.125\nX:1",
    "labels and decimal commas": "X=1210,5 Y=7,25\nX=-2,75 Y=6\nX=0,5 Y=-8,125\n",
    "JSON": "[\n [1210.5, 7.25],\n [-2.75, 6],\n [0.5, -8.125]\n]\n",
}


@pytest.mark.parametrize("text", SAME.values(), ids=SAME)
def test_every_form_gives_the_same_points(text):
    assert parse_table(text, "t").points().tolist() == POINTS


STAMPS = [
    "",
    "09:15:1{i}.100 -> ",
    "09:15:1{i}.100 > ",
    "[2024-03-01 09:15:1{i}.5] ",
    "[  1{i}.50] ",
]
STAMPS += ["2024-03-01 09:15:10,12{i} - INFO - ", "I (15{i}) imu: ", "15{i} ms: ", "15{i}:"]
STAMPS += ["Mon Jan  4 09:15:1{i} > ", "[00:00:0{i}.123,456] <inf> imu: ", "\x1b[0;32m"]
UNLABELLED = ["Mag: {x},{y},9.5", "Raw:{x}, {y}, 9", "Mag {x};{y};9.5", "HMC5883: ({x}, {y}, 9) uT"]
LABELLED = [
    "X:{x} Y:{y} Z:9",
    "y = {y}, x = {x}",
    "Mag X: {x} m/s^2\tY: {y} m/s^2",
    "mx:{x},my:{y}",
]
LABELLED += ['{{"t": 1{i}, "x": {x}, "y": {y}}}', "X (uT): {x} | Y (uT): {y}"]


def log(form):
    lines = (form.format(i=i, x=x, y=y) + "\r\n" for i, (x, y) in enumerate(POINTS))
    return parse_table("".join(lines), "log")


@pytest.mark.parametrize("stamp", STAMPS)
def test_a_log_gives_its_values_whatever_stands_around_them(stamp):
    for form in ["{x},{y}", "{x}\t{y}", *LABELLED]:
        assert log(stamp + form).points().tolist() == POINTS, form
    for form in ["{x},{y},9.5", *UNLABELLED]:
        assert log(stamp + form).points((1, 2)).tolist() == POINTS, form
        with pytest.raises(AmbiguousColumns, match="3 columns"):
            log(stamp + form).points()


@pytest.mark.parametrize("stamp", ["2024-03-01T09:15:1{i}Z ", "9:15:1{i}\t", "15{i} ", "Mag "])
def test_a_stamp_that_only_a_space_parts_from_x_does_not_hide_it(stamp):
    assert log(stamp + "{x},{y},9.5").points((1, 2)).tolist() == POINTS


@pytest.mark.parametrize(
    "form",
    [
        "$MAG,{x},{y}*4{i}",
        "<{x},{y}>",
        "b'{x},{y}\\r\\n'",
        "(np.float64({x}), np.float64({y}))",
        "Sample {i}: {x}, {y}",
        "2024-03-01 09:15:10,12{i} {x},{y}",
        "2024-03-01 09:15:10,12{i} [INFO] main.py:42: {x}, {y}",
        "2024-03-01 09:15:10,12{i} - app - INFO - point ({x}, {y})",
        '{{"time": "2024-03-01T09:15:1{i}Z", "x": {x}, "y": {y}}}',
    ],
)
def test_what_programs_print_around_two_values_is_passed_over(form):
    assert log(form).points().tolist() == POINTS


@pytest.mark.parametrize(
    ("form", "name"),
    [
        ("$ACC,1.5,{i}*0A\n$MAG,{x},{y}*4F", "MAG"),
        ("acc 1.5 {i}\nmag {x} {y}", "mag"),
        ("Sensor 1: 1.5,{i}\nSensor 2: {x},{y}", "Sensor 2"),
    ],
)
def test_kinds_of_line_that_alternate_are_not_mixed(form, name):
    with pytest.raises(AmbiguousColumns, match="4 columns"):
        log(form).points()
    assert log(form).points((f"{name} 1", f"{name} 2")).tolist() == POINTS


@pytest.mark.parametrize("between", ["\n", " "])
def test_two_sensors_in_one_log_are_not_mixed(between):
    table = log("Accel: 1.5,{i},3" + between + "Mag: {x},{y},9")
    with pytest.raises(AmbiguousColumns, match="Accel 1"):
        table.points()
    assert table.points(("Mag 1", "Mag 2")).tolist() == POINTS


@pytest.mark.parametrize(
    "line",
    ["Mag: 1.5", "Mag: nan,2", "Mag: 1.5,2Mag: 3,4", "Mag: 1,2,3", "Mag: 1,(2)", "Mag: 1,2-"],
)
def test_a_damaged_line_of_a_log_is_named(line):
    with pytest.raises(InputError, match="line 4 "):
        parse_table("Mag: 1.5,2\n" * 3 + line + "\nMag: 3,4\n", "t").points()


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_every_encoding_gives_the_same_points(tmp_path, encoding):
    path = tmp_path / "точки.csv"
    text = "Höhe (µm);Länge (µm)\r\n7,25;1\xa0210,5\r\n6;–2,75\r\n-8,125;0,5\r\n"
    path.write_bytes(text.encode(encoding))
    points = read_points(path, ["Länge", "Höhe (µm)"])
    assert points.dtype == np.float64
    assert points.tolist() == POINTS


@pytest.mark.parametrize(
    ("encoding", "names"),
    [("cp1251", "Ширина;Высота"), ("cp932", "横（ミリ）;縦"), ("gbk", "宽;高")],
)
def test_numbers_survive_other_code_pages(tmp_path, encoding, names):
    path = tmp_path / "points.csv"
    path.write_bytes(f"{names}\r\n1210,5;7,25\r\n-2,75;6\r\n0,5;-8,125\r\n".encode(encoding))
    assert read_points(path).tolist() == POINTS


def test_one_typeset_minus_sign_in_utf_8_is_read(tmp_path):
    text = "$MAG,42.0,-8.0*4F\n$MAG,38.33,3.99*4F\n$MAG,28.21,13.04*4F\n$MAG,−0.48,14.73*4F\n"
    (tmp_path / "log").write_text(text, encoding="utf-8")
    assert read_points(tmp_path / "log")[3, 0] == -0.48


@pytest.mark.parametrize("header", ["", "x,y\n", "u,v\n"])
@pytest.mark.parametrize("line", [1, 2, 4])
@pytest.mark.parametrize(
    "row",
    [
        "NaN,7",
        "nan,nan",
        "inf,7",
        "1e999,7",
        "n/a,7",
        "#DIV/0!,7",
        "#N/A,#N/A",
        ",7",
        "7,",
        "about 5,7",
        "5mm,7mm",
        "(5),(7)",
        "5-,7",
        "1_0,7",
        "10²,7",
        "1,5,7",
        "5;7",
    ],
)
def test_a_bad_row_is_named_by_its_line(header, line, row):
    rows = ["1.5,2", "3,4.5", "-5,6"]
    rows.insert(line - 1, row)
    with pytest.raises(InputError, match=rf"t\.csv: line {line + bool(header)} "):
        parse_table(header + "\n".join(rows), "t.csv").points()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("x,y\n", "no rows of numbers"),
        ("x\n1.5\n2.5\n", "only one number"),
        ("x\n1,5\n2,5\n", "one column"),
        ("x,y\n1.5,\n2.5,\n", "only one number"),
        (",x\n0,1.5\n1,2.5\n2,3.5\n", "one column"),
        ("x,y\n7,5,2,5\n3,25,4,5\n", "line 2 has 4 values for 2 columns"),
        ("x;y\n1,5;2,5\n3.25;4,5\n", "line 3 .* decimal comma"),
        ("\t126\n5\t6\n7\t8\n", "line 1 has no value in column 1"),
        ("t x y\n.1 5 6\n.2 7\n.3 8 9\n", "line 3"),
        ("7, raw 1.5, 2\n9, raw 2.5, 4\n5, raw 3.5, 1\n", "column 2 has text joined"),
        ("x,1,2,3,4,5\ny,6,7,8,9,5\n", "one point a row"),
        ("PK\3\4\0\0\10\0!", "a binary file"),
    ],
)
def test_what_is_no_table_of_points_is_refused_with_the_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_table(text, "t").points()


@pytest.mark.parametrize(
    "text",
    [
        "a,b,c\n5,2,3\n1,9,6\n",
        "x,y,Y\n5,2,3\n1,9,6\n",
        "x,y,x,y\n5,2,3,4\n1,9,6,4\n",
        "Fx,Fy,Cx,Cy\n5,2,3,4\n1,9,6,4",
    ],
)
def test_the_user_chooses_among_several_pairs_of_columns(text):
    table = parse_table(text, "t")
    with pytest.raises(AmbiguousColumns, match="choose"):
        table.points()
    assert table.points((3, 1)).tolist() == [[3, 5], [6, 1]]


@pytest.mark.parametrize("columns", [("c", "a"), ("C", " A"), ("3", "1"), np.array([3, 1])])
def test_columns_go_by_name_or_by_position(columns):
    table = parse_table("a (mm),b,c\n5,2,3\n1,9,6\n", "t")
    assert table.points(columns).tolist() == [[3, 5], [6, 1]]


@pytest.mark.parametrize("columns", [(0, 1), (1, 4), ("a", "z"), (1, 1), "ab", (1,), (1.5, 2), 3])
def test_columns_that_are_not_there_are_refused(columns):
    with pytest.raises(InputError, match="column"):
        parse_table("a,b,c\n5,2,3\n1,9,6\n", "t").points(columns)


@pytest.mark.parametrize(
    ("text", "by_point", "by_comma"),
    [
        ("1,234\t5\n", 1234, 1.234),
        ('"1,234",5\n', 1234, 1.234),
        ("1.234;987\n", 1.234, 1234),
        ("1.234;5.678\n", 1.234, 1234),
        ("1.234\t5\n987\t6\n", 1.234, 1234),
        ("1.234 400\n1.300 450\n", 1.234, 1234),
    ],
)
def test_the_user_settles_numbers_that_read_both_ways(text, by_point, by_comma):
    table = parse_table(text, "t")
    with pytest.raises(AmbiguousNumbers, match=r"line 1 could be 1\.234 or 1234"):
        table.points()
    assert table.points(decimal=".")[0, 0] == by_point
    assert table.points(decimal=",")[0, 0] == by_comma


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("1,234;5\n0,125;6\n", 1.234),
        ("1.234;5\n7,5;6\n", 1234),
        ("1,234\t5\n7.5\t6\n", 1234),
        ("1.234\t5\n2.345\t6\n", 1.234),
        ("1.234;0.678\n", 1.234),
        ("12.500\t512\n13\t498.250\n", 12.5),
        ("x;y;z\n1,234;5;0,5\n", 1.234),
        ("5;6\n" * 40_000 + "7,5;6\n", 5),
    ],
    ids=range(8),
)
def test_other_numbers_settle_the_decimal_mark(text, first):
    assert parse_table(text, "t").points()[0, 0] == first


def test_a_table_shows_its_columns_and_first_rows():
    table = parse_table("Title\n,<b>u</b>,v\n1,2.50,3\n2,4,\n3,5,6", "t")
    assert table.headers == ("Column 1", "<b>u</b>", "v")
    assert table.preview == (("1", "2.50", "3"), ("2", "4", ""), ("3", "5", "6"))
