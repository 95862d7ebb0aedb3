import json
import subprocess
import sys

import pytest

from pcadesk import InputError, read_images


def test_every_public_file_agrees_with_its_reference_values(shared_data):
    folder = shared_data / "formats"
    for name, expected in json.loads((folder / "expected.json").read_text()).items():
        if expected.get("refused"):
            with pytest.raises(InputError, match=name.split("/")[-1]):
                read_images(folder / name)
            continue
        images = read_images(folder / name)
        pixels = images.pixels
        found = {
            "frames": len(pixels),
            "height": pixels.shape[1],
            "width": pixels.shape[2],
            "channels": pixels[0, 0, 0].size,
            "alpha": images.alpha is not None,
            "dtype": str(pixels.dtype),
            "min": pixels.min(),
            "max": pixels.max(),
            "mean": pytest.approx(pixels.mean(dtype=float), abs=1e-5),
        }
        assert {key: found[key] for key in expected} == expected, name
        assert len(images.names) == len(pixels)


def test_no_public_file_writes_to_standard_error(shared_data):
    script = """if True:
        import contextlib, pathlib, sys, pcadesk
        for path in pathlib.Path(sys.argv[1]).glob("*/*"):
            with contextlib.suppress(pcadesk.InputError):
                pcadesk.read_images(path)
    """
    command = [sys.executable, "-c", script, shared_data / "formats"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert result.stderr == ""


def test_the_faces_come_in_natural_order(shared_data):
    faces = read_images(shared_data / "faces")
    assert faces.pixels.shape == (400, 112, 92)
    assert faces.names[8:11] == ("s1/9.pgm", "s1/10.pgm", "s2/1.pgm")


def test_a_real_imagej_file_gives_its_calibration(shared_data):
    size = read_images(shared_data / "formats/tiff/hela-cells.tif").pixel_size
    assert (size.x, size.y, size.unit) == (pytest.approx(0.05149314), size.x, "µm")


@pytest.mark.parametrize(
    ("name", "shape", "size", "mean"),
    [
        ("eels.hspy", (1, 50, 40, 162), (0.92139, "nm"), 3813.99),
        ("haadf.mrc", (1, 16, 16), (5.6791, "nm"), 6066.2),
        ("fei-sem.tif", (1, 471, 512), (3.3724, "µm"), None),
        ("zeiss-sem.tif", (1, 384, 512), (11.650, "nm"), None),
        ("infrared.hdr", (1, 8, 8, 9), None, 0.94981),
        ("two-photon.h5", (20, 128, 256), None, None),
        ("zeiss.lsm", (1, 512, 512), (0.69189, "µm"), None),
        ("geotiff-no-data.tif", (1, 12, 13), (500, "m"), None),
    ],
)
def test_real_instruments_files_give_their_published_values(shared_data, name, shape, size, mean):
    images = read_images(shared_data / "instruments" / name)
    found = images.pixel_size and (pytest.approx(images.pixel_size.x, 1e-4), images.pixel_size.unit)
    assert (images.pixels.shape, found) == (shape, size)
    assert mean is None or images.pixels.mean() == pytest.approx(mean, 1e-5)
    assert (images.pixels == images.no_data).sum() == (58 if "no-data" in name else 0)
