"""Version 1 is what docs/pcaz-format.md says, and its files open for good.

The files in version1/ were made from pieces of resources/samples. Each .npy has the pixels that the
plain decoder gives. They are never remade: a change that fails here needs a new version.
"""

from pathlib import Path

import numpy as np
import pytest

from pcadesk import compress, decompress
from pcadesk.core.layouts import with_channels
from pcadesk.document.image_set import PixelSize
from tests.files.pcaz import plain_decoder

KEPT = Path(__file__).with_name("version1")


def assert_alike(pixels, expected):
    """Decoders may differ by one level, but only where a sum is very nearly halfway."""
    assert pixels.dtype == expected.dtype
    errors = np.abs(with_channels(pixels).astype(int) - expected)
    assert errors.max() <= 1
    assert errors.mean() < 0.02


@pytest.mark.parametrize("name", ["photo", "rows", "set", "deep", "exact", "wide"])
def test_kept_files_give_their_pixels(name):
    data, expected = (KEPT / f"{name}.pcaz").read_bytes(), np.load(KEPT / f"{name}.npy")
    # Of the wide one only the pixels are kept where a stretch of 2¹⁸ places ends.
    kept = np.s_[:, :, -8100:-7600] if name == "wide" else np.s_[...]
    assert_alike(decompress(data).pixels[kept], expected)
    assert_alike(plain_decoder.decode(data)[0][kept], expected)


def test_the_kept_exact_file_is_its_source(photo):
    assert np.array_equal(decompress(KEPT / "exact.pcaz").pixels[0], photo[:20, :27])


def test_a_kept_file_gives_its_extras():
    images = decompress(KEPT / "deep.pcaz")
    _, notes, profile, alpha = plain_decoder.decode((KEPT / "deep.pcaz").read_bytes())
    assert notes == {"names": ["früh", "spät"], "pixel_size": [0.8, 0.8, "µm"]}
    assert (images.names, images.pixel_size) == (("früh", "spät"), PixelSize(0.8, 0.8, "µm"))
    assert images.profile == profile == b"a profile"
    expected = np.arange(2 * 20 * 24).reshape(2, 20, 24) * 977 % 2**16
    assert np.array_equal(images.alpha, expected)
    assert np.array_equal(alpha, expected)


@pytest.mark.parametrize("target", [{"psnr": 30}, {"psnr": 45}, {"k": 2}, {"size": 10**6}])
@pytest.mark.parametrize(
    ("shape", "dtype", "layout"),
    [
        ((1, 1, 1, 1), "uint8", None),
        ((1, 3, 200, 2), "int8", None),
        ((1, 40, 37, 3), "uint8", "tiles32"),
        ((2, 19, 5, 1), "int16", "rows"),
        ((6, 11, 18, 4), "uint16", None),
    ],
)
def test_the_plain_decoder_reads_what_is_written_today(photo, shape, dtype, layout, target):
    pixels = np.resize(photo[..., 0], shape).astype(dtype)
    pixels *= 251 if pixels.itemsize == 2 else 1
    result = compress(pixels, layout=layout, **target)
    assert_alike(result.decoded.pixels, plain_decoder.decode(result.data)[0])
