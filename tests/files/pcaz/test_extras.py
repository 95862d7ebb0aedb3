"""What travels with the pixels comes back exactly."""

import numpy as np
import pytest
from PIL import ImageCms

from pcadesk import ImageSet, InputError, compress, decompress, read_images
from pcadesk.document.image_set import PixelSize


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
