import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.measure import block_reduce

from pcadesk.core.rasters import Basis, Mix, Patch, Pixels, Sum, shrink, sketch, whole
from tests.analyses import analyse_pixels


def exact_and_picture(layout, height, width, k=3):
    """Return the float image that k components give, by the formula, and its raster."""
    n = 6 if layout == "set" else 1
    pixels = np.random.default_rng(0).normal(100, 30, (n, height, width, 3))
    analysis = analyse_pixels(pixels, layout)
    k = min(k, analysis.count)
    scores = analysis.pca.scores[: len(analysis.samples) // n, :k]
    return analysis.rebuild(k, dtype=float)[0], analysis.picture(scores)


layouts = st.sampled_from(["rows", "tiles", "tiles16", "set"])


@given(layouts, st.sampled_from([1, 2, 4, 16, 32]), st.data())
def test_a_patch_is_the_box_average_of_the_full_picture(layout, step, data):
    exact, picture = exact_and_picture(layout, 64, 96)
    top, left = (data.draw(st.integers(0, side // step - 1)) for side in (64, 96))
    bottom = data.draw(st.integers(top + 1, 64 // step))
    patch = Patch(step, top, bottom, left, data.draw(st.integers(left + 1, 96 // step)))
    expected = patch.of(block_reduce(exact, (step, step, 1), np.mean))
    assert np.allclose(picture.values(patch), expected, atol=1e-2)
    assert np.allclose(Pixels(exact).values(patch), expected, atol=1e-2)


@given(layouts, st.integers(1, 45), st.integers(1, 45), st.floats(0.01, 4))
def test_any_size_at_any_zoom_fills_its_patch(layout, height, width, zoom):
    exact, picture = exact_and_picture(layout, height, width)
    patch = Patch.covering((height, width), (0, height, 0, width), zoom)
    shape = -(-height // patch.step), -(-width // patch.step), 3
    assert picture.values(patch).shape == Pixels(exact).values(patch).shape == shape
    assert np.allclose(whole(picture, exact.dtype), exact)
    assert np.allclose(sketch(picture, 7), sketch(Pixels(exact), 7))


def test_shrinking_repeats_the_edge():
    picture = np.array([[1, 3, 10]], np.uint8)[..., None]
    assert shrink(picture, 2, 2).ravel() == pytest.approx([2, 10])


def test_a_missing_value_does_not_spread_when_shrunk():
    picture = np.array([[1, np.nan, np.nan, np.nan], [3, 5, np.nan, np.nan]])[..., None]
    assert shrink(picture, 2, 2).ravel() == pytest.approx([3, np.nan], nan_ok=True)


@pytest.mark.parametrize("step", [1, 4])
def test_a_mix_of_maps_is_their_weighted_sum(step):
    random = np.random.default_rng(0)
    maps, weights = random.normal(size=(8, 12, 20)), random.normal(size=(5, 3))
    expected = block_reduce(maps[..., :5] @ weights + (1, 2, 3), (step, step, 1), np.mean)
    values = Mix(Pixels(maps), weights, np.array([1, 2, 3])).values(Patch(step, 0, 8, 0, 12))
    assert np.allclose(values, expected, atol=1e-5)


@given(st.sampled_from([(1, 32), (8, 8)]), st.integers(0, 9), st.integers(0, 9), st.integers(0, 4))
def test_a_sum_can_start_from_that_of_another_k(block, before, k, power):
    random, patch = np.random.default_rng(0), Patch(2**power, 0, 2, 0, 2)
    basis = Basis(random.random((*block, 3)), random.random((9, *block, 3)))
    scores = random.random((32 // block[0], 32 // block[1], 9))
    old, new = (Sum(basis, scores[..., :each], (32, 32)) for each in (before, k))
    unrelated = Sum(basis, 2 * old.scores, (32, 32))
    expected = block_reduce(new.at(np.arange(32), np.arange(32)), (2**power, 2**power, 1), np.mean)
    for other in (old, unrelated):
        assert np.allclose(
            new.values_after(other, other.values(patch), patch), expected[:2, :2], atol=1e-4
        )


@pytest.mark.parametrize(
    ("block", "grid"), [((1, 301), (203, 1)), ((70, 90), (1, 1)), ((8, 8), (9, 31))]
)
def test_the_screen_gets_the_same_values_as_an_export(block, grid):
    random, size = np.random.default_rng(0), tuple(np.multiply(block, grid))
    basis = Basis(random.random((*block, 3)), random.random((60, *block, 3)))
    picture = Sum(basis, random.random((*grid, 60)), size)
    on_screen = picture.values(Patch.covering(size, (0, size[0], 0, size[1]), 1))
    assert np.allclose(on_screen, whole(picture, np.dtype(float)))
