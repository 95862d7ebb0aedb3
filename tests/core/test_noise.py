import tracemalloc

import numpy as np
import pytest
import tifffile

from pcadesk import decompose
from pcadesk.core import noise
from pcadesk.core.noise import noise_rank
from pcadesk.files.resources import SAMPLES
from tests.core.stacks import clean_stack, damage, with_noise

SHAPES = [(30, 64), (250, 24), (1200, 16)]


def rank(data, k=None, center=True):
    return noise_rank(data, decompose(data, k, center=center))


@pytest.mark.parametrize("level", [0.6, 2, 30, "shot"])
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("r", [1, 3, 8])
def test_r_patterns_give_r_and_a_cleaner_stack(r, shape, level):
    clean = clean_stack(r, *shape)
    stack = with_noise(clean, level)
    pca = decompose(stack)
    assert noise_rank(stack, pca) == r
    assert np.linalg.norm(pca.reconstruct(r) - clean) < 0.7 * np.linalg.norm(stack - clean)


@pytest.mark.parametrize("shape", SHAPES)
def test_noise_alone_has_no_components(shape):
    assert rank(with_noise(clean_stack(0, *shape), 20)) == 0


def test_even_noise_follows_gavish_and_donoho():
    random = np.random.default_rng(0)
    left, right = (np.linalg.qr(random.standard_normal((size, 12)))[0] for size in (200, 800))
    data = left * np.linspace(80, 15, 12) @ right.T + random.standard_normal((200, 800))
    sigma = np.linalg.svd(data, compute_uv=False)
    above = np.count_nonzero(sigma > 1.8368 * np.median(sigma))  # Their ω at β = 1/4.
    assert 3 < above < 12
    assert rank(data, center=False) == above


@pytest.mark.parametrize("flashing", [False, True])
@pytest.mark.parametrize("shape", [(100, 48), (250, 24), (1200, 16)])
def test_shot_noise_on_a_dark_ground_is_not_signal(shape, flashing):
    assert rank(with_noise(clean_stack(3, *shape, background=1, flashing=flashing), "shot")) == 3


def test_noise_that_fades_with_bleaching_is_not_signal():
    fading = 0.1 + np.exp(-np.arange(120) / 25)[:, np.newaxis, np.newaxis]
    assert rank(with_noise(clean_stack(3, 120, 48) * fading, "shot")) == 4  # The ground fades too.


def test_slight_damage_adds_no_component():
    stack = with_noise(clean_stack(4, 150, 48), 10)
    damage(stack, ["noisy", "streak", "noisy"])
    assert rank(stack) == 4


def test_damage_that_outweighs_the_patterns_does_not_push_them_out():
    clean = clean_stack(4, 150, 48)
    stack = with_noise(clean, 10)
    sound = np.delete(np.arange(150), damage(stack, ["saturated", "noisy"]))
    assert rank(stack) == 5
    assert (decompose(stack).reconstruct(5) - clean)[sound].std() < 3
    assert rank(stack[sound]) == 4


def test_masked_pixels_and_repeated_frames_do_not_hide_the_noise():
    stack = with_noise(clean_stack(3, 400, 16), 10)
    assert rank(np.repeat(stack[:60], 3, axis=0)) == 3
    assert rank(np.pad(stack, [(0, 0), (4, 4), (4, 4)]).repeat(2, axis=0)) == 3


@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
def test_patterns_without_noise_are_all_kept(scale):
    assert rank(scale * clean_stack(5, 40, 16)) == 5
    assert rank(scale * with_noise(clean_stack(5, 40, 16), 5).astype(float)) == 5


@pytest.mark.parametrize("shape", [(1, 4, 4), (2, 1, 1), (30, 8, 8)])
@pytest.mark.parametrize("center", [True, False])
def test_black_images_have_no_components(shape, center):
    assert rank(np.zeros(shape, np.uint8), center=center) == 0


@pytest.mark.parametrize("held", [0, 2, 50, None])
@pytest.mark.parametrize("estimated", [False, True])
@pytest.mark.parametrize(("n", "d"), [(500, 900), (900, 500)])
def test_the_components_at_hand_make_no_difference(monkeypatch, n, d, estimated, held):
    if estimated:
        monkeypatch.setattr(noise, "SUBSAMPLE", (200, 600))
    random = np.random.default_rng(0)
    clean = 2000 + 10 * random.standard_normal((n, 60)) @ random.standard_normal((60, d))
    assert rank(with_noise(clean, 10), held) == 60


@pytest.mark.parametrize("height", [1500, 4000, 60000])
def test_spikes_add_no_component(height):
    random = np.random.default_rng(0)
    patterns = 6 * random.standard_normal((200, 15)) @ random.standard_normal((15, 1600))
    stack = with_noise(1000 + patterns, 20).reshape(200, 40, 40)
    stack.flat[random.choice(stack.size, 40)] += height
    assert rank(stack, 50) == 15


def test_a_large_stack_is_not_copied():
    stack = with_noise(clean_stack(3, 200, 320), 30)
    pca = decompose(stack, 5)
    tracemalloc.start()
    k = noise_rank(stack, pca)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert k == 3
    assert peak < stack.nbytes / 2


def test_the_sample_stack_has_five_cells():
    assert rank(tifffile.imread(SAMPLES / "noisy-stack.tif"), 50) == 5
