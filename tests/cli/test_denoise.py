import json

import numpy as np
import pytest
import tifffile

from pcadesk import denoise, read_images
from pcadesk.cli import main
from tests.core.stacks import clean_stack, with_noise


@pytest.fixture
def movie(tmp_path):
    path = tmp_path / "movie.tif"
    pixels = with_noise(clean_stack(2, 24, 24, background=20, height=60), "shot")
    metadata = {"axes": "TZYX", "unit": "um", "finterval": 0.5}
    tifffile.imwrite(
        path, pixels.reshape(12, 2, 24, 24), imagej=True, resolution=(4, 4), metadata=metadata
    )
    return path


def test_the_export_has_the_values_of_denoise_the_calibration_and_a_record(movie, capsys):
    output = movie.with_name("clean.tif")
    assert main(["denoise", str(movie), "-o", str(output), "--json"]) == 0
    report, expected = json.loads(capsys.readouterr().out), denoise(read_images(movie))
    assert report["summary"] == expected.summary
    with tifffile.TiffFile(output) as file:
        assert (file.series[0].axes, file.series[0].dtype) == ("TZYX", np.float32)
        assert file.imagej_metadata["finterval"] == 0.5
    written = read_images(output)
    np.testing.assert_array_equal(written.pixels, expected.pixels)
    assert written.pixel_size.x == 0.25
    assert expected.summary in written.history[-1]


def test_a_photo_can_be_written_at_its_own_depth(tmp_path):
    photo = np.random.default_rng(0).poisson(90, (32, 32, 3)).astype(np.uint8)
    tifffile.imwrite(tmp_path / "photo.tif", photo)
    assert main(["denoise", str(tmp_path / "photo.tif"), "-o", str(tmp_path / "clean.png")]) == 0
    expected = np.rint(denoise(photo[np.newaxis]).pixels).astype(np.uint8)
    np.testing.assert_array_equal(read_images(tmp_path / "clean.png").pixels, expected, strict=True)


def test_each_gives_every_file_its_own_result_also_when_run_again(tmp_path, capsys):
    random = np.random.default_rng(0)
    (tmp_path / "sub").mkdir()
    for name, side in {"a.npy": 20, "a.tif": 24, "sub/a.tif": 28}.items():
        write = np.save if name.endswith("npy") else tifffile.imwrite
        write(tmp_path / name, random.poisson(30, (side, side)).astype(np.uint8))
    for _ in range(2):
        assert main(["denoise", str(tmp_path), "--each", "-o", str(tmp_path / "out")]) == 0
        assert len(capsys.readouterr().out.splitlines()) == 3
    for name, side in {"a.npy.tif": 20, "a.tif.tif": 24, "sub/a.tif": 28}.items():
        assert tifffile.imread(tmp_path / "out" / name).shape == (side, side)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["movie.tif"], "one of the inputs"),
        ([".", "--each"], "one of the inputs"),
        (["clean.png"], "name a .tif file"),
        (["nowhere/clean.tif"], "folder does not exist"),
    ],
)
def test_a_bad_output_is_refused_and_nothing_is_lost(movie, monkeypatch, capsys, words, cause):
    monkeypatch.chdir(movie.parent)
    before = movie.read_bytes()
    assert main(["denoise", str(movie), "-o", *words]) == 1
    assert cause in capsys.readouterr().err
    assert movie.read_bytes() == before
