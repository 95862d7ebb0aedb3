import io
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from skimage.metrics import peak_signal_noise_ratio

from pcadesk import ImageSet, compress, read_images
from pcadesk.core.progress import Cancelled
from pcadesk.files.rate_distortion import jpeg_point, rate_distortion_curves, webp_point

SAMPLES = Path(__file__).resolve().parents[2] / "resources" / "samples"


@pytest.fixture(scope="module")
def photo():
    return ImageSet(read_images(SAMPLES / "coffee.png").pixels[:, 60:190, 150:340], ("coffee",))


@pytest.fixture(scope="module")
def curves(photo):
    return dict(rate_distortion_curves(photo))


def size_at(curve, psnr):
    sizes, psnrs = np.transpose(curve)
    return np.exp(np.interp(psnr, psnrs, np.log(sizes)))


def test_a_photo_has_four_rising_curves(curves):
    assert set(curves) == {"JPEG", "WebP", "PCA tiles", "PCA rows"}
    for curve in curves.values():
        assert len(curve) >= 6
        assert (np.diff(curve, axis=0) > 0).all()


@pytest.mark.parametrize("layout", ["tiles", "rows"])
def test_a_pca_curve_runs_through_the_files_that_compress_makes(photo, curves, layout):
    result = compress(photo, psnr=34.5, layout=layout)
    on_curve = size_at(curves[f"PCA {layout}"], result.psnr)
    assert on_curve == pytest.approx(len(result.data), rel=0.04)


def test_tiles_beat_jpeg_and_rows_lose_to_it(curves):
    tiles, jpeg, rows = (size_at(curves[way], 33) for way in ("PCA tiles", "JPEG", "PCA rows"))
    assert tiles < 0.75 * jpeg
    assert jpeg < rows


@pytest.mark.parametrize("profile", [None, bytes(500)], ids=["bare", "profile"])
def test_the_peers_points_are_pillows_own_files(photo, profile):
    photo = replace(photo, profile=profile)
    for point, options in [
        (jpeg_point(photo, 70, "4:2:0"), {"format": "JPEG", "optimize": True}),
        (webp_point(photo, 70), {"format": "WEBP"}),
    ]:
        file = io.BytesIO()
        Image.fromarray(photo.pixels[0]).save(file, quality=70, icc_profile=profile, **options)
        psnr = peak_signal_noise_ratio(photo.pixels[0], np.asarray(Image.open(file)))
        assert point == (len(file.getvalue()), pytest.approx(psnr, abs=0.01))


@pytest.mark.parametrize(
    ("shape", "dtype", "ways"),
    [
        ((3, 24, 24), "uint8", {"JPEG", "WebP", "PCA tiles", "PCA set"}),
        ((1, 24, 24), "uint16", {"PCA tiles", "PCA rows"}),
        ((1, 24, 24), "float32", set()),
    ],
)
def test_only_ways_that_can_hold_the_images_are_shown(shape, dtype, ways):
    pixels = np.random.default_rng(0).integers(0, 256, shape).astype(dtype)
    assert set(dict(rate_distortion_curves(ImageSet(pixels, tuple("abc")[: shape[0]])))) == ways


def test_progress_can_cancel(photo):
    def cancel(share):
        if share > 0.3:
            raise Cancelled

    with pytest.raises(Cancelled):
        list(rate_distortion_curves(photo, cancel))
