import io
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from skimage.metrics import peak_signal_noise_ratio

from pcadesk import ImageSet, compress, read_images
from pcadesk.core.progress import Cancelled
from pcadesk.files.resources import SAMPLES
from pcadesk.model.images import rate_distortion
from pcadesk.model.images.rate_distortion import lossy_point, measure_curves, same_size


@pytest.fixture(scope="module")
def photo():
    return ImageSet(read_images(SAMPLES / "coffee.png").pixels[:, 60:190, 150:340], ("coffee",))


@pytest.fixture(scope="module")
def curves(photo):
    return list(measure_curves(photo, 40))[-1]


def test_a_photo_has_five_rising_curves(curves):
    assert set(curves.points) == {"JPEG", "WebP", "AVIF", "tiles", "rows"}
    assert not curves.is_sampled
    for curve in curves.points.values():
        assert len(curve) >= 4
        assert (np.diff(curve, axis=0) > 0).all()


@pytest.mark.parametrize("layout", ["tiles", "rows"])
def test_a_pca_curve_runs_through_the_files_that_compress_makes(photo, curves, layout):
    result = compress(photo, psnr=34.5, layout=layout)
    assert curves.size_at(layout, result.psnr) == pytest.approx(len(result.data), rel=0.04)


def test_tiles_beat_jpeg_and_rows_lose_to_it(curves):
    tiles, jpeg, rows = (curves.size_at(way, 33) for way in ("tiles", "JPEG", "rows"))
    assert tiles < 0.75 * jpeg
    assert jpeg < rows


@pytest.mark.parametrize("profile", [None, bytes(500)], ids=["bare", "profile"])
def test_the_other_formats_points_are_pillows_own_files(photo, profile):
    photo = replace(photo, profile=profile)
    for name, options in [("JPEG", {"optimize": True}), ("WebP", {})]:
        file = io.BytesIO()
        Image.fromarray(photo.pixels[0]).save(
            file, name, quality=70, icc_profile=profile, **options
        )
        psnr = peak_signal_noise_ratio(photo.pixels[0], np.asarray(Image.open(file)))
        point = lossy_point(photo, name, 70, "4:2:0")
        assert point == (len(file.getvalue()), pytest.approx(psnr, abs=0.01))


@pytest.mark.parametrize("is_large", [False, True])
@pytest.mark.parametrize("name", ["JPEG", "WebP", "AVIF"])
def test_a_file_of_the_same_size_is_found(photo, monkeypatch, name, is_large):
    if is_large:
        monkeypatch.setattr(rate_distortion, "_TRIAL_SIDE", 96)
    pixels = photo.pixels[0, ..., 1] if is_large else photo.pixels[0]
    file = same_size(pixels, None, name, 4000)
    assert 3600 < file.size <= 4120
    assert file.psnr == pytest.approx(peak_signal_noise_ratio(pixels, file.pixels))


@pytest.mark.parametrize(
    ("shape", "dtype", "ways"),
    [
        ((2, 24, 24), "uint8", {"JPEG", "WebP", "AVIF", "tiles", "set"}),
        ((1, 24, 24), "uint16", {"tiles", "rows"}),
    ],
)
def test_only_ways_that_can_hold_the_images_are_shown(shape, dtype, ways):
    pixels = np.random.default_rng(0).integers(0, 256, shape).astype(dtype)
    *_, curves = measure_curves(ImageSet(pixels, tuple("ab")[: shape[0]]), 40)
    assert set(curves.points) == ways


def test_a_large_set_is_estimated_from_some_of_its_images(photo, monkeypatch):
    monkeypatch.setattr(rate_distortion, "_SAMPLE_IMAGES", 1)
    copies = ImageSet(np.repeat(photo.pixels[:, :32, :32], 3, axis=0), tuple("abc"))
    curves = next(each for each in measure_curves(copies, 40) if "JPEG" in each.points)
    assert curves.is_sampled
    assert curves.points["JPEG"] == [pytest.approx(lossy_point(copies, "JPEG", 8, "4:2:0"))]


def test_progress_can_cancel(photo):
    def cancel(share):
        raise Cancelled

    with pytest.raises(Cancelled):
        next(measure_curves(photo, 40, cancel))
