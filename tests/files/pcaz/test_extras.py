"""What travels with the pixels comes back exactly."""

import numpy as np
import pytest
from PIL import ImageCms

from pcadesk import ImageSet, InputError, compress, decompress, read_images
from pcadesk.document.image_set import AxisPositions, PixelSize, ValueCalibration
from tests.files.pcaz import plain_decoder


@pytest.mark.parametrize("dtype", ["uint8", "uint16", ">u2", "int16"])
def test_alpha_profile_pixel_size_and_names_are_kept(tmp_path, dtype):
    random = np.random.default_rng(0)
    images = ImageSet(
        random.integers(0, 200, (3, 9, 11, 3)).astype(dtype),
        ("s1/Zoë.png", 'a "b"\n', "not UTF-8 \udcff"),
        alpha=random.integers(0, 2**16, (3, 9, 11)).astype(dtype),
        profile=ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes(),
        pixel_size=PixelSize(0.1, 1 / 3, "µm"),
    )
    compress(images, psnr=25).save(tmp_path / "set.pcaz")
    for back in (decompress(tmp_path / "set.pcaz"), read_images(tmp_path / "set.pcaz")):
        assert np.array_equal(back.alpha, images.alpha)
        assert back.names == images.names
        assert back.profile == images.profile
        assert back.pixel_size == images.pixel_size
        assert back.files == (tmp_path / "set.pcaz",)


def test_a_bare_image_gains_nothing_and_is_named_after_its_file(tmp_path):
    compress(np.full((1, 1), 77, np.uint8), psnr=60).save(tmp_path / "dot.pcaz")
    back = read_images(tmp_path / "dot.pcaz")
    assert back.pixels.tolist() == [[[77]]]
    assert back.names == ("dot.pcaz",)
    assert (back.alpha, back.profile, back.pixel_size) == (None, None, None)


def test_the_extras_count_towards_the_ceiling(photo):
    profile = np.random.default_rng(0).bytes(3000)
    images = ImageSet(photo[None], ("photo",), profile=profile)
    assert 0.98 * 6000 <= len(compress(images, size=6000).data) <= 6000
    with pytest.raises(InputError, match=r"smallest file possible is 3,\d\d\d bytes"):
        compress(images, size=3000)


def test_what_the_values_and_the_bands_mean_is_kept(photo):
    meaning = {
        "white_is_zero": True,
        "value_calibration": ValueCalibration(0, (-32768.0, 1.0), "HU"),
        "band_axis": AxisPositions((450.0, 550.5, 650.0), "nm", (1,)),
    }
    data = compress(ImageSet(photo[None, :20, :20], ("cube",), **meaning), psnr=30).data
    assert {name: getattr(decompress(data), name) for name in meaning} == meaning
    assert data[7] == 1


@pytest.mark.parametrize("target", [{"psnr": 30}, {"size": 10**6}, {"psnr": 30, "layout": "rows"}])
@pytest.mark.parametrize(("dtype", "no_data"), [("i2", -9999), ("u1", 0), ("u1", 255), ("u2", 99)])
def test_no_data_stays_where_it_was_and_is_left_out_of_the_psnr(photo, dtype, no_data, target):
    pixels = photo[None, :40, :50].astype(dtype)
    pixels[:, 5:30, :33], pixels[0, 35, 40, 1] = no_data, no_data
    result = compress(ImageSet(pixels, ("map",), no_data=no_data), **target)
    back, known = decompress(result.data), pixels != no_data
    assert back.no_data == no_data
    assert np.array_equal(back.pixels != no_data, known)
    assert np.array_equal(back.pixels, result.decoded.pixels)
    assert np.abs(plain_decoder.decode(result.data)[0] - back.pixels.astype(int)).max() <= 1
    error = np.sqrt(np.mean((back.pixels - pixels.astype(float))[known] ** 2))
    assert result.rms_error == pytest.approx(error)
    assert error <= (255 * 10**-1.5 if "psnr" in target else 0)


def test_images_of_nothing_but_no_data_come_back():
    images = ImageSet(np.full((2, 5, 5), 7, np.uint16), ("a", "b"), no_data=7)
    assert (decompress(compress(images, psnr=40).data).pixels == 7).all()
