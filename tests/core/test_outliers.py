import numpy as np
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from pcadesk import decompose, read_images
from pcadesk.core.outliers import find_outliers
from pcadesk.files.resources import SAMPLES
from tests.core.stacks import DAMAGE, clean_stack, damage, with_noise

SHAPES = [(30, 48), (200, 32), (1000, 16)]


def flagged(data, k=None, center=True):
    return find_outliers(data, decompose(data, k, center=center)).flagged.tolist()


@pytest.mark.parametrize("level", [2, 20, "shot"])
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    "kinds", [*([kind] for kind in DAMAGE), list(DAMAGE), ["black"] * 3, ["streak"] * 4], ids=str
)
def test_exactly_the_damaged_frames_are_flagged(kinds, shape, level):
    stack = with_noise(clean_stack(3, *shape), level)
    planted = damage(stack, kinds)
    assert flagged(stack) == planted


@pytest.mark.parametrize("level", [0.6, 30, "shot"])
@pytest.mark.parametrize(
    ("shape", "flashing"),
    [*((shape, False) for shape in SHAPES), (SHAPES[1], True), (SHAPES[2], True)],
)
@pytest.mark.parametrize("r", [0, 1, 6])
def test_a_clean_stack_has_none(r, shape, level, flashing):
    assert flagged(with_noise(clean_stack(r, *shape, flashing=flashing), level)) == []


@pytest.mark.parametrize("counts", [0.3, 30])
@pytest.mark.parametrize("width", [0.3, 1.5])
def test_the_peaks_of_a_spectrum_are_not_damage(width, counts):
    bands = np.arange(300)
    lines = np.exp(-((bands[:, np.newaxis] - [40, 130, 250]) ** 2) / (2 * width**2))
    maps = np.kron(np.random.default_rng(0).random((3, 4, 4)) ** 2, np.ones((9, 9)))
    ground = np.exp(-bands / 200)[:, np.newaxis, np.newaxis]
    cube = with_noise(counts * (ground + 25 * np.tensordot(lines, maps, 1)), "shot")
    assert flagged(cube) == []
    cube[90], cube[200] = cube.max(), np.random.default_rng(0).integers(0, 2000, (36, 36))
    assert flagged(cube) == [90, 200]


def test_dark_frames_that_have_their_noise_do_not_hide_each_other():
    clean = clean_stack(3, 60, 32)
    clean[20:25] = 0.8 * clean[20:25]
    assert flagged(with_noise(clean, 10)) == [20, 21, 22, 23, 24]


@pytest.mark.parametrize("center", [True, False])
@pytest.mark.parametrize("held", [1, 50, None])
def test_the_sample_stack_has_its_three(held, center):
    assert flagged(tifffile.imread(SAMPLES / "noisy-stack.tif"), held, center) == [57, 170, 243]


@pytest.mark.parametrize("name", ["faces.tif", "digits.tif", "worked-example.tif"])
def test_the_other_samples_have_next_to_none(name):
    images = tifffile.imread(SAMPLES / name)
    assert len(flagged(images)) <= len(images) / 300


@pytest.mark.parametrize("name", ["faces", "formats/tiff/calcium_imaging.tif"])
def test_real_sets_have_none_until_some_are_planted(shared_data, name):
    images = read_images(shared_data / name).pixels.copy()
    assert flagged(images) == []
    images[5], images[150] = 0, images.max()
    images[250] = np.random.default_rng(0).integers(0, images.max(), images[0].shape)
    assert flagged(images) == [5, 150, 250]


def test_t2_is_the_distance_from_the_other_ordinary_images():
    stack = with_noise(clean_stack(3, 100, 16), 5)
    pca = decompose(stack)
    found = find_outliers(stack, pca)
    ordinary = np.argsort(found.t2)[:92]
    others = pca.scores[ordinary[:-1], :3].astype(float)
    offset = pca.scores[ordinary[-1], :3] - others.mean(axis=0)
    distance = offset @ np.linalg.solve(np.cov(others.T), offset)
    assert found.t2[ordinary[-1]] == pytest.approx(distance, rel=0.05)
    assert np.median(found.residual) == pytest.approx(5 * 16, rel=0.02)  # σ·√d


def test_progress_rises_to_one():
    stack, shares = with_noise(clean_stack(3, 100, 16), 5), []
    find_outliers(stack, decompose(stack, 1), shares.append)
    assert (np.diff([0, *shares]) > -1e-9).all()
    assert shares[-1] == 1


@pytest.mark.filterwarnings("error")
@settings(max_examples=300)
@given(
    st.sampled_from(["?", "u1", "i2"]).flatmap(
        lambda dtype: arrays(dtype, st.tuples(st.integers(1, 40), st.integers(1, 30)))
    ),
    st.booleans(),
)
def test_any_data_gives_finite_figures_and_a_minority(data, center):
    found = find_outliers(data, decompose(data, center=center))
    assert np.isfinite([found.t2, found.residual]).all()
    assert len(found.flagged) <= len(data) / 2
