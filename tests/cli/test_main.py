import json
import os
import shutil
import subprocess
import sys

import pytest

from pcadesk.cli import main
from pcadesk.cli.terminal import print_json
from pcadesk.files.resources import SAMPLES


@pytest.mark.parametrize(
    ("words", "hint"), [(["elipse", "a.csv", "--json"], "'ellipse'?"), (["--what"], "--what")]
)
def test_a_slip_is_bad_usage_and_opens_no_window(words, hint, capsys):
    with pytest.raises(SystemExit) as stop:
        main(words)
    assert stop.value.code == 2
    assert hint in capsys.readouterr().err


@pytest.mark.parametrize(
    "words",
    [
        ["ellipse", SAMPLES / "outline.csv", "--spread", "outline", "--coverage", "0.5"],
        ["eigenimages", SAMPLES / "digits.tif", "-o", "out", "--rebuilt", "out/mean.tif"],
    ],
)
def test_options_that_contradict_each_other_get_one_line(words, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(list(map(str, words))) == 1
    assert len(capsys.readouterr().err.splitlines()) == 1
    assert not list(tmp_path.iterdir())


ELLIPSE = [sys.executable, "-m", "pcadesk", "ellipse", SAMPLES / "outline.csv"]


def test_a_name_that_the_console_cannot_encode_is_escaped(tmp_path):
    source = shutil.copy(SAMPLES / "worked-example.tif", tmp_path / "a.tif")
    command = [*ELLIPSE[:3], "compress", source, "-k", "1", "-o", tmp_path / "細胞.pcaz"]
    console = os.environ | {"PYTHONIOENCODING": "cp1252"}
    ended = subprocess.run(command, capture_output=True, env=console)
    assert (ended.returncode, ended.stderr) == (0, b"")
    assert rb"\u7d30\u80de.pcaz" in ended.stdout


def test_a_closed_pipe_ends_the_command_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    ended = subprocess.run(ELLIPSE, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (ended.returncode, ended.stderr) == (141, b"")


def test_commands_run_without_a_console(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "stdout", None)
    monkeypatch.setattr(sys, "stderr", None)
    words = ["eigenimages", str(SAMPLES / "worked-example.tif"), "-o", str(tmp_path)]
    assert main(words) == 0
    assert (tmp_path / "scores.csv").exists()
    assert main(["ellipse", str(tmp_path / "absent.csv")]) == 1


def test_json_has_null_for_what_overflowed(capsys):
    print_json({"values": [1e160 * 1e160, 0.1]})
    assert json.loads(capsys.readouterr().out) == {"values": [None, 0.1]}
