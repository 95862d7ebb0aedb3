"""`pcadesk compress` and `pcadesk decompress`."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image
from skimage.metrics import peak_signal_noise_ratio
from sklearn.decomposition import PCA

from pcadesk import decompress, read_images
from pcadesk.cli import main
from pcadesk.core.layouts import LAYOUTS

SAMPLES = Path(__file__).resolve().parents[2] / "resources" / "samples"


@pytest.fixture(autouse=True)
def photo(tmp_path, monkeypatch):
    """The pixels of photo.png, in the working folder."""
    monkeypatch.chdir(tmp_path)
    Image.open(SAMPLES / "coffee.png").crop((150, 60, 300, 180)).save("photo.png")
    return read("photo.png")


@pytest.fixture
def faces():
    """The pixels of the folder faces."""
    Path("faces").mkdir()
    pixels = tifffile.imread(SAMPLES / "faces.tif")[:120:20]
    for number, face in enumerate(pixels):
        Image.fromarray(face).save(f"faces/{number}.png")
    return pixels


@pytest.fixture
def report(capsys):
    def run(line):
        capsys.readouterr()
        assert main([*line.split(), "--json"]) == 0
        out, err = capsys.readouterr()
        assert err == ""
        return json.loads(out)

    return run


def read(path):
    return np.asarray(Image.open(path))


def test_k_rows_are_written_as_an_image(photo, report):
    result = report("compress photo.png -k 8 -o out.png")
    rows = photo.reshape(len(photo), -1).astype(float)
    pca = PCA(8, svd_solver="full").fit(rows)
    expected = pca.inverse_transform(pca.transform(rows)).clip(0, 255).reshape(photo.shape)
    assert np.abs(read("out.png") - expected).max() < 0.51
    assert result == {
        "layout": "rows",
        "k": 8,
        "psnr": pytest.approx(peak_signal_noise_ratio(photo, read("out.png"))),
        "peak": 255,
        "rms_error": pytest.approx(np.sqrt(np.mean((read("out.png") - photo.astype(float)) ** 2))),
        "bytes": Path("out.png").stat().st_size,
    }


def test_a_k_past_the_rank_gives_the_image_back(photo, report):
    result = report("compress photo.png -k 9999 --layout tiles -o out.tif")
    assert (result["layout"], result["k"], result["psnr"]) == ("tiles", 192, None)
    assert np.array_equal(read("out.tif"), photo)


@pytest.mark.parametrize("name", ["out.png", "out.jpg", "out.webp"])
def test_a_floor_takes_the_fewest_components_that_reach_it_in_the_file(photo, report, name):
    result = report(f"compress photo.png --psnr 32 -o {name}")
    assert result["psnr"] == pytest.approx(peak_signal_noise_ratio(photo, read(name)))
    assert result["psnr"] >= 32
    assert report(f"compress photo.png -k {result['k'] - 1} -o {name}")["psnr"] < 32


def test_one_hot_pixel_does_not_lower_the_quality(report):
    movie = np.random.default_rng(0).integers(1000, 2000, (6, 30, 40), np.uint16)
    movie[:, 3, 4] = 65535
    tifffile.imwrite("movie.tif", movie)
    result = report("compress movie.tif --psnr 40 -o out.pcaz")
    error = np.sqrt(np.mean((decompress("out.pcaz").pixels - movie.astype(float)) ** 2))
    assert result["rms_error"] == pytest.approx(error)
    assert error == pytest.approx(9.9, abs=0.2)


def test_a_hyperstack_keeps_its_axes(report):
    stack = np.random.default_rng(0).integers(0, 999, (5, 2, 9, 11), np.uint16)
    tifffile.imwrite("in.tif", stack, imagej=True, metadata={"axes": "TCYX", "finterval": 0.5})
    report("compress in.tif --size 1M -o out.pcaz")
    assert main(["decompress", "out.pcaz", "-o", "back.tif"]) == 0
    with tifffile.TiffFile("back.tif") as back:
        assert (back.series[0].axes, back.imagej_metadata["finterval"]) == ("TCYX", 0.5)
        assert np.array_equal(back.asarray(), stack)


def test_a_new_layout_rebuilds_an_image_and_leaves_pcaz_files_alone(report, monkeypatch, capsys):
    monkeypatch.setitem(LAYOUTS, "lines", replace(LAYOUTS["rows"], title="Lines"))
    assert report("compress photo.png -k 3 --layout lines -o out.png")["layout"] == "lines"
    assert report("compress photo.png -k 3 -o out.pcaz")["layout"] == "tiles"
    assert main(["compress", "photo.png", "-k", "3", "--layout", "lines", "-o", "out.pcaz"]) == 1
    assert "layout of a .pcaz file must be one of" in capsys.readouterr().err


def test_a_pcaz_file_decompresses_to_the_psnr_reported(photo, report):
    result = report("compress photo.png --psnr 35 -o out.pcaz")
    assert main(["decompress", "out.pcaz", "-o", "back.png"]) == 0
    assert result["psnr"] == pytest.approx(peak_signal_noise_ratio(photo, read("back.png")))
    assert 35 <= result["psnr"] <= 35.1
    assert (result["layout"], result["bytes"]) == ("tiles", Path("out.pcaz").stat().st_size)


@pytest.mark.parametrize("size", ["4000", "4k", "4KB", "0.004M"])
def test_sizes_are_in_powers_of_a_thousand(report, size):
    assert 3920 <= report(f"compress photo.png --size {size} -o out.pcaz")["bytes"] <= 4000


def test_a_set_comes_back_as_a_stack_or_as_a_folder(faces, report):
    assert report("compress faces --size 1M -o set.pcaz")["psnr"] is None
    assert main(["decompress", "set.pcaz", "-o", "stack.tif"]) == 0
    assert main(["decompress", "set.pcaz", "-o", "back"]) == 0
    assert np.array_equal(tifffile.imread("stack.tif"), faces)
    assert np.array_equal([read(f"back/{number}.png") for number in range(6)], faces)
    assert np.array_equal(read_images("back").pixels, faces)


def test_a_set_is_rebuilt_from_its_eigenimages(faces, report):
    assert report("compress faces -k 2 -o out.tif")["layout"] == "set"
    rebuilt = tifffile.imread("out.tif").reshape(6, -1)
    assert np.linalg.matrix_rank(rebuilt - rebuilt.mean(axis=0), tol=0.1) == 2
    report("compress faces -k 2 --source-depth -o rounded.tif")
    rounded = tifffile.imread("rounded.tif").reshape(6, -1)
    assert (rebuilt.dtype, rounded.dtype) == (np.float32, np.uint8)
    assert np.abs(rounded - rebuilt.clip(0, 255)).max() < 0.51


def test_without_json_one_line_says_what_was_written(capsys):
    assert main(["compress", "photo.png", "-k", "5", "-o", "out.pcaz"]) == 0
    out = capsys.readouterr().out
    assert out.startswith("out.pcaz: ")
    assert " dB (RMS error " in out
    assert out.endswith("), k = 5 (tiles)\n")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("compress absent.png -k 3 -o out.png", "absent.png"),
        ("compress photo.png -k 3 -o out.txt", "must end in .pcaz"),
        ("compress photo.png -k 3 -o ./photo.png", "one of the inputs"),
        ("compress faces -k 3 -o faces/2.png", "one of the inputs"),
        ("compress faces -k 3 -o out.png", "cannot hold 6 images"),
        ("compress photo.png -k 3 -o absent/out.pcaz", "folder does not exist"),
        ("compress photo.png --size 10 -o out.pcaz", "smallest file possible is"),
        ("compress photo.png --size 10 -o out.png", "--size works only for a .pcaz file"),
        ("compress photo.png --psnr 90 -o out.jpg", "best PSNR possible"),
        ("decompress photo.png -o out.png", "photo.png is not a .pcaz file"),
        ("decompress photo.png -o photo.png", "one of the inputs"),
    ],
)
def test_bad_input_gets_one_line_and_changes_no_file(faces, capsys, line, cause):
    def contents():
        return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}

    before = contents()
    assert main(line.split()) == 1
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert cause in err
    assert contents() == before


@pytest.mark.parametrize(
    "words", ["", "-k 3 --psnr 30", "-k -1", "-k 2.5", "--psnr nan", "--size 5x", "--size 0"]
)
def test_bad_usage_exits_with_2(words):
    with pytest.raises(SystemExit, match="2"):
        main(["compress", "photo.png", "-o", "out.pcaz", *words.split()])
