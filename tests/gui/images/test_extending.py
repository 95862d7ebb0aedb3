"""A layout and a step before PCA are each added by one record, and then work everywhere."""

import json

import numpy as np
import pytest
from PySide6.QtWidgets import QApplication, QComboBox
from sklearn.decomposition import PCA

from pcadesk import read_images, write_images
from pcadesk.cli import main
from pcadesk.core.layouts import LAYOUTS, Layout
from pcadesk.core.preprocessing import SCALINGS, Scaling
from pcadesk.files.workspace import open_workspace
from tests.analyses import image_set, low_rank_stack
from tests.gui.images.looking import exported, set_k
from tests.gui.user import settle, trigger


@pytest.fixture(params=["layout", "step"])
def toy(request, monkeypatch, tmp_path):
    """Return a file, the toy's title and option, and the file as three components rebuild it."""
    columns = Layout("Columns", "column", "Layer", lambda height, width: (height, 1))
    pareto = Scaling(
        "Pareto",
        "Divide each band by the root of its standard deviation",
        lambda matrix, mean, deviation: deviation**0.5,
        ("scale = X.std(axis=0) ** 0.5",),
    )
    monkeypatch.setitem(LAYOUTS, "columns", columns)
    monkeypatch.setitem(SCALINGS, "pareto", pareto)
    cube = np.moveaxis(low_rank_stack(8), 0, 2)[None].astype(np.uint16)
    write_images(image_set(cube), path := tmp_path / "cube.tif")

    def rebuilt(samples):
        peer = PCA(3, svd_solver="full").fit(samples.astype(float))
        return peer.inverse_transform(peer.transform(samples.astype(float)))

    if request.param == "layout":
        expected = rebuilt(cube[0].swapaxes(0, 1).reshape(15, -1)).reshape(15, 12, 8).swapaxes(0, 1)
        return path, "Columns", ["--layout", "columns"], expected
    scale = cube.std(axis=(0, 1, 2), dtype=float) ** 0.5
    expected = rebuilt(cube.reshape(-1, 8) / scale).reshape(12, 15, 8) * scale
    return path, "Pareto", ["--scaling", "pareto"], expected


def test_a_toy_works_in_the_window(toy, start, answers, tmp_path):
    path, title, _, expected = toy
    window = start(path)
    (box,) = (box for box in window.findChildren(QComboBox) if box.findText(title) >= 0)
    box.setCurrentIndex(box.findText(title))
    box.activated.emit(box.currentIndex())
    settle(window)
    set_k(window, 3)
    assert np.allclose(exported(window, answers, tmp_path / "out.tif")[0], expected, atol=0.01)
    trigger(window, "actionCopyPython")
    exec(QApplication.clipboard().text(), names := {})
    assert np.allclose(np.sort(names["rebuilt"], None), np.sort(expected, None), atol=0.01)
    answers.give(tmp_path / "toy.pcadesk")
    trigger(window, "actionSave")
    assert open_workspace(tmp_path / "toy.pcadesk")[0].images == window.app.images.pca.state


def test_a_toy_works_on_the_command_line_and_leaves_compress_alone(toy, tmp_path, capsys):
    path, _, option, expected = toy
    words = [path, "-o", tmp_path / "out", "-k", 3, "--rebuilt", tmp_path / "out.tif", *option]
    assert main(["eigenimages", *map(str, words)]) == 0
    assert np.allclose(read_images(tmp_path / "out.tif").pixels[0], expected, atol=0.01)
    capsys.readouterr()
    assert main(["compress", str(path), "-o", str(tmp_path / "a.pcaz"), "--psnr=30", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["psnr"] >= 30
