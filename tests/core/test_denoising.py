import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import ndimage
from skimage import data as pictures
from skimage.restoration import denoise_nl_means

from pcadesk import ImageSet, InputError, denoise, read_images
from pcadesk.core.denoising import blocks, estimate_noise
from pcadesk.core.denoising.grids import overlapping_blocks
from pcadesk.core.progress import Cancelled
from pcadesk.document import denoising
from pcadesk.document.denoising import denoise_in_steps, is_noisy
from tests.core.stacks import clean_stack

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def random():
    return np.random.default_rng(0)


def scene(counts, n=40, side=32):
    clean = clean_stack(3, n, side, background=200)
    return clean * (counts / clean.mean())


def moving_spot(n=20, side=32):
    t, y, x = np.indices((n, side, side))
    return 5 + 30 * np.exp(-((x - 6 - t) ** 2 + (y - 16) ** 2) / 8)


def rms(values):
    return np.sqrt(np.mean(np.square(values, dtype=float)))


def best_gaussian(noisy, truth):
    widths = [(t, s, s) for t in (0, 0.7, 1.5, 4) for s in (0.7, 1, 1.5, 2.5)]
    return min(rms(ndimage.gaussian_filter(noisy * 1.0, width) - truth) for width in widths)


@pytest.mark.parametrize(("gain", "offset", "read"), [(1, 0, 0), (4, 100, 6), (0.01, -3, 0)])
def test_gain_offset_and_read_noise_are_found(random, gain, offset, read):
    clean = clean_stack(5, 48, 96, background=2, height=40)
    found = estimate_noise(random.normal(gain * random.poisson(clean) + offset, read))
    assert found.gain == pytest.approx([gain], rel=0.06)
    assert found.offset == pytest.approx([offset], abs=gain)
    assert found.read_noise == pytest.approx([read], abs=0.6 * gain)
    assert found.sentence.startswith("Found shot noise with gain")


def test_each_colour_has_its_own_noise(random):
    noisy = random.normal(pictures.astronaut()[np.newaxis, :200, 100:300], [8, 16, 24])
    found = estimate_noise(noisy)
    assert not found.gain.any()
    assert found.read_noise == pytest.approx([8, 16, 24], rel=0.07)


def test_each_band_has_its_own_noise(random):
    sigma = np.where(np.arange(40) % 10 == 3, 40, 10) * np.linspace(1, 2, 40)
    cube = scene(1000).transpose(1, 2, 0)[np.newaxis]
    found = estimate_noise(random.normal(cube, sigma))
    assert np.sqrt(found.variance(cube.mean(axis=(0, 1, 2)))) == pytest.approx(sigma, rel=0.2)


@pytest.mark.parametrize("counts", [0.1, 2, 200])
def test_it_beats_the_best_gaussian_filter_and_keeps_the_counts(random, counts):
    truth = scene(counts, n=100)
    noisy = random.poisson(truth)
    result = denoise(noisy).pixels
    assert (result.dtype, result.shape) == (np.float32, noisy.shape)
    assert rms(result - truth) < best_gaussian(noisy, truth)
    assert result.sum() == pytest.approx(noisy.sum(), rel=0.001)


def test_a_cube_of_sparse_counts_is_denoised(random):
    lines = np.exp(-((np.arange(600)[:, np.newaxis] - [100, 400]) ** 2) / 50)
    truth = 0.005 + np.tensordot(
        np.kron(np.eye(2)[..., None] == [0, 1], np.ones((10, 10, 1))), lines.T, 1
    )
    noisy = random.poisson(truth)[np.newaxis]
    result = denoise(noisy)
    assert (result.noise.gain == 1).all()
    assert rms(result.pixels - truth) < 0.25 * rms(noisy - truth)


def test_a_blank_border_below_the_offset_does_no_harm(random):
    truth = 100 + 2 * scene(10, side=48)
    noisy = 100 + 2 * random.poisson(scene(10, side=48))
    noisy[:, :12] = truth[:, :12] = 0
    assert rms(denoise(noisy).pixels - truth) < 0.25 * rms(noisy - truth)


def test_patterns_that_are_not_smooth_do_as_well_as_with_their_true_rank(random):
    truth = 10 * random.standard_normal((120, 12)) @ random.standard_normal((12, 1024))
    noisy = random.normal(truth, 10)
    u, s, vt = np.linalg.svd(noisy, full_matrices=False)
    result = denoise(noisy.reshape(120, 32, 32)).pixels.reshape(120, -1)
    assert rms(result - truth) < 1.1 * rms(u[:, :12] * s[:12] @ vt[:12] - truth)


def test_noise_that_neighbours_share_is_removed_too(random):
    truth = scene(100, side=48)
    noise = ndimage.convolve1d(random.normal(0, 10, truth.shape), [0.3, 0.9, 0.3], mode="wrap")
    result = denoise(truth + noise)
    assert result.noise.read_noise == pytest.approx([10], rel=0.05)
    assert result.noise.correlation[:, 0] == pytest.approx([0, 0.54], abs=0.03)
    assert rms(result.pixels - truth) < 0.8 * best_gaussian(truth + noise, truth)


def test_a_photo_beats_non_local_means(random):
    truth = pictures.astronaut()[60:188, 160:288]
    noisy = random.normal(truth, 20)
    peer = denoise_nl_means(noisy, 5, 6, h=10, sigma=20, channel_axis=2)
    assert rms(denoise(noisy[np.newaxis]).pixels[0] - truth) < 0.87 * rms(peer - truth)


@pytest.mark.parametrize("counts", [0.2, 5, 200])
def test_a_flash_in_one_frame_keeps_its_height(random, counts):
    truth = scene(counts, n=100)
    flash = np.s_[50, 3:8, 20:25]
    noisy = random.poisson(truth).astype(float)
    height = 12 * np.sqrt(truth[flash].mean())
    noisy[flash] = random.poisson(truth[flash] + height)
    kept = denoise(noisy).pixels[flash] - truth[flash]
    assert kept.mean() > 0.85 * (noisy - truth)[flash].mean()


def test_calcium_transients_keep_their_height(random):
    y, x = np.indices((48, 48))
    truth, peaks = np.full((120, 48, 48), 8.0), []
    for t, row, column in zip(range(5, 110, 3), *random.integers(4, 44, (2, 35)), strict=True):
        cell = 12 * np.exp(-((y - row) ** 2 + (x - column) ** 2) / 10)
        truth[t:] += np.multiply.outer(np.exp(-np.arange(120 - t) / 6), cell)
        peaks.append((t, row, column))
    at = tuple(np.transpose(peaks))
    assert np.median((denoise(random.poisson(truth)).pixels[at] - 8) / (truth[at] - 8)) > 0.85


def test_a_short_movie_keeps_moving(random):
    truth = moving_spot()
    noisy = random.poisson(truth)
    result, t = denoise(noisy).pixels, np.arange(20)
    assert np.median(result[t, 16, 6 + t] - 5) > 0.85 * 30
    assert rms(result - truth) < best_gaussian(noisy, truth)


def test_a_bright_channel_leaves_no_trace_in_a_dim_one(random):
    bright, dim = 500 * scene(2), np.broadcast_to(scene(2).mean(axis=0).T, (40, 32, 32))
    result = denoise(random.poisson(np.stack([bright, dim], axis=-1))).pixels[..., 1]
    dynamics = bright - bright.mean(axis=0)
    assert abs(np.vdot(result - dim, dynamics) / np.vdot(dynamics, dynamics)) < 0.05 / 500
    assert rms(result - dim) < 0.15 * np.sqrt(2)


@pytest.mark.parametrize("channels", [3, 30])
def test_a_bright_band_leaves_no_trace_in_the_next(random, channels):
    cube = random.poisson(2, (1, 48, 48, channels))
    stripes = np.broadcast_to(np.sign(np.sin(np.arange(48) / 3)), (48, 48))
    results = []
    for sign in (1, -1):
        cube[..., 0] = random.poisson(1000 + 600 * sign * stripes)
        results.append(denoise(cube).pixels[..., 1])
    assert abs(np.mean((results[0] - results[1]) * stripes)) < 0.015


def test_a_garbled_frame_harms_no_other(random):
    truth = scene(0.6)
    noisy = random.poisson(truth)
    usual = rms((denoise(noisy).pixels - truth)[1:])
    noisy[0] = random.integers(0, 256, (32, 32))
    assert rms((denoise(noisy).pixels - truth)[1:]) < 1.1 * usual


def test_the_total_holds_across_blocks(random):
    noisy = random.poisson(0.1, (20, 2, 300))
    assert denoise(noisy).pixels.sum() == pytest.approx(noisy.sum(), rel=1e-4)


def test_spikes_and_hot_pixels_are_replaced_and_counted(random):
    truth = scene(20)
    noisy = random.poisson(truth)
    usual = rms(denoise(noisy).pixels - truth)
    noisy[np.arange(40), random.integers(0, 32, 40), random.integers(0, 20, 40)] += 300
    noisy[:, 9, 25] = 60000
    result = denoise(noisy)
    assert result.spikes == 80
    assert "Replaced 80 spikes." in result.summary
    assert rms(result.pixels - truth) < 1.05 * usual


def test_a_lasting_event_in_one_pixel_is_no_spike(random):
    truth = scene(20)
    truth[10:20, 5, 5] += 200
    result = denoise(random.poisson(truth))
    assert result.spikes == 0
    assert result.pixels[10:20, 5, 5].mean() == pytest.approx(truth[10:20, 5, 5].mean(), rel=0.1)


@pytest.mark.parametrize(("marker", "share"), [(np.nan, 0.02), (np.inf, 0.001), (-9999, 0.15)])
def test_missing_values_stay_missing_and_harm_no_others(random, marker, share):
    truth = scene(20)
    noisy = random.poisson(truth).astype(np.float32)
    usual = rms(denoise(noisy).pixels - truth)
    gaps = random.random(noisy.shape) < share
    gaps[7], gaps[:, :6, :9] = True, True
    noisy[gaps] = marker
    result = denoise(ImageSet(noisy, ("",) * 40, no_data=-9999))
    assert result.missing == gaps.sum()
    np.testing.assert_array_equal(result.pixels[gaps], noisy[gaps])
    assert rms((result.pixels - truth)[~gaps]) < (1.1 + 3 * share) * usual


@pytest.mark.parametrize(
    "clean",
    [scene(100), moving_spot(), moving_spot()[:1] > 10, np.zeros((9, 9, 9))],
    ids=["patterns", "moving", "disc", "black"],
)
def test_clean_input_is_left_alone(clean):
    assert np.abs(denoise(clean).pixels - clean).max() <= 0.002 * np.ptp(clean * 1.0)
    assert not is_noisy(clean)


def test_a_clean_channel_stays_as_it_is_beside_a_noisy_one(random):
    truth = scene(100, 2, 48).transpose(1, 2, 0)[np.newaxis]
    result = denoise(random.normal(truth, [0, 10])).pixels
    assert np.abs(result - truth)[..., 0].max() < 0.01
    assert rms((result - truth)[..., 1]) < 4


def test_a_clean_photo_hardly_changes(shared_data):
    photo = read_images(shared_data / "photos/kodim13.png").pixels[:, 100:300, 100:300]
    assert rms(denoise(photo).pixels - photo) < 1.5
    assert not is_noisy(photo)


@pytest.mark.parametrize("shape", [(60, 32, 32), (1, 96, 96), (1, 64, 64, 3), (1, 24, 24, 200)])
@pytest.mark.parametrize("counts", [0.2, 100])
def test_pure_noise_becomes_flat(random, shape, counts):
    noisy = random.poisson(counts, shape)
    assert is_noisy(noisy)
    assert denoise(noisy).pixels.std() < 0.1 * noisy.std()


def test_strength_sets_how_much_is_removed(random):
    noisy = random.poisson(scene(20))
    gentle, usual, strong = (rms(denoise(noisy, s).pixels - noisy) for s in (0.5, 1, 2))
    assert gentle < usual < strong


def test_grey_stored_as_colour_is_denoised_as_grey(random):
    grey = random.normal(pictures.camera()[np.newaxis, 100:164, 200:264], 15)
    result = denoise(np.stack([grey] * 3, axis=-1)).pixels
    np.testing.assert_array_equal(result, np.stack([denoise(grey).pixels] * 3, axis=-1))


def test_blocks_fill_in_and_end_as_denoise_does(random, monkeypatch):
    monkeypatch.setattr(blocks, "_STACK_BLOCK", (32, 32, 32))
    truth = scene(20, 44, 44)
    noisy = random.poisson(truth)
    shares, finished = [], []
    for step in denoise_in_steps(noisy, first=30, progress=shares.append):
        assert rms((step.pixels - truth)[30]) < 0.5 * rms(noisy - truth)
        finished.append(step.done.sum())
    assert finished == [0, 0, 0, 0, 16, 16, 16, 16, 44]
    assert (np.diff(shares) > -1e-9).all()
    np.testing.assert_array_equal(step.pixels, denoise(noisy).pixels)


def test_blocks_fade_into_each_other_without_seams():
    result = np.zeros((40, 40))
    for value, block in enumerate(overlapping_blocks(result.shape, (26, 26), 12)):
        result[block.part] += (value - result[block.part]) * block.opacity
    ramp = np.pad(np.sin(np.pi * (np.arange(12) + 0.5) / 24) ** 2, 14, constant_values=(0, 1))
    np.testing.assert_allclose(result, 2 * ramp[:, np.newaxis] + ramp, atol=1e-6)


def test_a_mapped_stack_is_denoised_in_blocks(random, monkeypatch, tmp_path):
    monkeypatch.setattr(blocks, "_STACK_BLOCK", (64, 32, 32))
    monkeypatch.setattr(denoising, "_MOST_IN_MEMORY", 0)
    stack = np.memmap(tmp_path / "stack", ">u2", "w+", shape=(64, 512, 512))
    stack[:] = random.poisson(20, (64, 512, 1)) + random.poisson(20, (64, 1, 512))
    tracemalloc.start()
    steps = denoise_in_steps(stack, first=None, scratch=tmp_path)
    result = next(steps).pixels
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < result.nbytes / 2
    assert result[:, :20, :20].mean() == pytest.approx(40, rel=0.05)


def test_progress_can_cancel(random):
    def cancel(share):
        if share > 0.2:
            raise Cancelled

    with pytest.raises(Cancelled):
        denoise(random.poisson(scene(5)), progress=cancel)


@pytest.mark.parametrize(
    ("images", "strength", "cause"),
    [
        (np.zeros((8, 8)), 1, "n = 1"),
        (np.zeros((0, 8, 8)), 1, r"not \(0, 8, 8\)"),
        (np.zeros((2, 8, 8), complex), 1, "real numbers"),
        (np.full((2, 8, 8), 1e200), 1, "32-bit float"),
        (1e9 + np.eye(8)[np.newaxis], 1, "32-bit float"),
        (np.zeros((2, 8, 8)), 0, "strength"),
    ],
)
def test_bad_input_gets_a_sentence(images, strength, cause):
    with pytest.raises(InputError, match=cause):
        denoise(images, strength)


@given(
    st.sampled_from(["?", "u1", ">i2", "f2"]).flatmap(
        lambda dtype: arrays(dtype, array_shapes(min_dims=3, max_dims=4, max_side=12))
    )
)
def test_any_input_gives_finite_values_where_it_has_them(pixels):
    np.testing.assert_array_equal(np.isfinite(denoise(pixels).pixels), np.isfinite(pixels))


@pytest.mark.parametrize("frames", [1, 20])
def test_lone_points_on_a_clean_ground_are_no_noise(frames):
    random, stars = np.random.default_rng(0), np.zeros((frames, 64, 64), np.float32)
    for frame in stars:
        frame[*random.integers(64, size=(2, 30))] = random.uniform(100, 4000, 30)
    assert (denoise(stars).pixels == stars).all()
