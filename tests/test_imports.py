import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("code", "stranger"),
    [
        ("from pcadesk import *", "PySide6"),
        ("import pcadesk.cli.compress, pcadesk.cli.eigenimages, pcadesk.cli.ellipse", "PySide6"),
        ("import pcadesk.model.app", "PySide6.QtWidgets"),
    ],
)
def test_a_layer_loads_nothing_of_those_above_it(code, stranger):
    check = f"{code}; import sys; sys.exit({stranger!r} in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
