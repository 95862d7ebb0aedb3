"""Real ImageJ opens every kind of TIFF that we write, with the right axes, values and scale."""

import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from pcadesk import ImageSet, read_images, write_images
from pcadesk.document.image_set import Hyperstack, PixelSize, ValueCalibration
from pcadesk.files.images import tiff_writing

JAR = Path("/usr/share/java/ij.jar")
MACRO = """
folder = getArgument();
names = getFileList(folder);
for (i = 0; i < names.length; i++) {
    open(folder + names[i]);
    getDimensions(width, height, channels, slices, frames);
    getPixelSize(unit, x, y);
    line = names[i] + "|" + frames + " " + slices + "|" + d2s(x, 6) + " " + d2s(y, 6);
    line = line + " " + Stack.getFrameInterval() + " " + is("Inverting LUT") + "|";
    for (page = 1; page <= nSlices; page++) {
        setSlice(page);
        v = getPixel(2, 1);
        if (bitDepth() == 24)
            line = line + " " + (v >> 16 & 255) + " " + (v >> 8 & 255) + " " + (v & 255);
        else if (bitDepth() == 32)
            line = line + " " + d2s(v, -8);
        else
            line = line + " " + d2s(calibrate(v), -8);
    }
    print(line);
    close();
}
"""
FUNCTIONS = (0, 1, 2, 3, 4, 5, 6, 7, 9, 10, 11, 21)


def images_of(count, channels, dtype, has_alpha=False, **members):
    rng = np.random.default_rng(count + channels)
    low = 1 if np.dtype(dtype).kind == "u" else -100
    values = rng.integers(low, 100, (count, 4, 5, channels + 1)).astype(dtype)
    pixels = values[..., 0] if channels == 1 else values[..., :-1]
    names = tuple(f"é {index}" for index in range(count))
    return ImageSet(pixels, names, values[..., -1] if has_alpha else None, **members)


def cases():
    found = {
        f"{dtype}-{count}-{channels}-{has_alpha}": images_of(count, channels, dtype, has_alpha)
        for dtype in ("u1", "i1", "u2", "i2", "u4", "i4", "i8", "f2", "f4", "f8")
        for count in (1, 3)
        for channels, has_alpha in ((1, False), (3, False), (9, False), (1, True), (3, True))
    }
    size, steps = PixelSize(0.25, 0.5, "µm"), {"T": (0.5, "s")}
    for order in ("TZ", "ZT"):
        sizes = {letter: {"T": 3, "Z": 2}[letter] for letter in order} | {"C": 2, "Y": 4, "X": 5}
        stack = Hyperstack(sizes, "TZ", steps, images_of(6, 2, "u2").names)
        found[order] = images_of(6, 2, "u2", pixel_size=size, hyperstack=stack)
    found["history"] = images_of(3, 1, "u2", history=("Kept images=9 at 5 µm \\u", "k = 2"))
    found["aspect"] = images_of(1, 1, "u1", pixel_aspect=1.25)
    for dtype in ("u1", "u2", "f4"):
        found[f"white-{dtype}"] = images_of(2, 1, dtype, white_is_zero=True)
    for function in FUNCTIONS:
        terms = {9: (2, 3, -1), 10: (0.5, 2, 3, 300), 11: (2, 0.03, 1), 21: ()}
        terms = terms.get(function, (2, 0.03, 40, 0.5, 0.01)[: function + 2 if function < 4 else 4])
        whole = images_of(2, 1, "u1", value_calibration=ValueCalibration(function, terms, "HU"))
        found[f"function-{function}"] = whole
        found[f"float-{function}"] = replace(whole, pixels=whole.pixels.astype("f4"))
    return found


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    """What ImageJ finds in each file: its axes, its scale, and one pixel of every page."""
    if not (JAR.exists() and shutil.which("java") and shutil.which("xvfb-run")):
        pytest.skip("needs Debian's imagej and xvfb")
    folder, home = tmp_path_factory.mktemp("tiffs"), tmp_path_factory.mktemp("imagej")
    for name, images in cases().items():
        write_images(images, folder / f"{name}.tif")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tiff_writing, "_CLASSIC_BYTES", 0)
        write_images(cases()["TZ"], folder / "huge.tif")
    assert (read_images(folder / "huge.tif").pixels == cases()["TZ"].pixels).all()
    (home / "look.ijm").write_text(MACRO)
    command = ["xvfb-run", "-a", "timeout", "60", "java", f"-Duser.home={home}", "-jar", JAR]
    command += ["-port0", "-batch", home / "look.ijm", f"{folder}/"]
    lines = subprocess.run(command, capture_output=True, text=True).stdout.splitlines()
    rows = (line.split("|") for line in lines if "|" in line)
    return {name[:-4]: [np.array(part.split(), float) for part in rest] for name, *rest in rows}


def test_the_values_and_axes_are_right(seen):
    for name, images in (cases() | {"huge": cases()["TZ"]}).items():
        if not images.value_calibration:
            expected = images.pixels[:, 1, 2].reshape(len(images.pixels), -1)
            if images.alpha is not None and not name.startswith(("u1-1-3", "u1-3-3")):
                expected = np.column_stack([expected, images.alpha[:, 1, 2]])
            axes, _, values = seen[name]
            assert values.tolist() == expected.ravel().tolist(), name
            assert axes.tolist() == ([3, 2] if images.hyperstack else [1, len(expected)]), name


def test_the_scale_and_white_is_zero_are_right(seen):
    for name in ("TZ", "ZT", "huge"):
        assert seen[name][1].tolist() == [0.25, 0.5, 0.5, 0]
    assert seen["aspect"][1][:2].tolist() == [1, 1.25]
    assert [seen[f"white-{dtype}"][1][3] for dtype in ("u1", "u2", "f4")] == [1, 1, 1]


@pytest.mark.parametrize("function", FUNCTIONS)
def test_floats_are_calibrated_as_imagej_calibrates_whole_numbers(seen, function):
    stored, by_imagej = (
        cases()[f"function-{function}"].pixels[:, 1, 2],
        seen[f"function-{function}"][2],
    )
    assert not np.allclose(by_imagej, stored)
    assert_allclose(seen[f"float-{function}"][2], by_imagej, rtol=1e-5)
