import numpy as np
import pytest
from skimage.measure import points_in_poly

from pcadesk.core.selection import Lasso, Region, density_of, mask_of, traces_of
from tests.analyses import analyse_pixels, low_rank_stack


@pytest.fixture(scope="module")
def analysis():
    return analyse_pixels(low_rank_stack(20, 50, 60), "pixels")


@pytest.mark.parametrize("seed", range(5))
def test_a_lasso_selects_the_points_within_it(analysis, seed):
    corners = np.random.default_rng(seed).normal(0, 400, (9, 2))
    mask = mask_of(analysis, Lasso((0, 2), tuple(map(tuple, corners))))
    expected = points_in_poly(analysis.pca.scores[:, [0, 2]], corners)
    assert expected.sum() > 100
    assert (mask.ravel() != expected).sum() <= 10  # Those within a thousandth of an edge.


def test_the_density_is_a_histogram_of_all_pixels_and_of_the_selected_ones(analysis):
    density = density_of(analysis, (1, 0), Region(5, 20, 10, 30))
    for counts, maps in (
        (density.counts, analysis.maps),
        (density.selected, analysis.maps[5:20, 10:30]),
    ):
        x, y = maps[..., 1].ravel(), maps[..., 0].ravel()
        assert np.array_equal(counts.T, np.histogram2d(x, y, len(counts), density.limits)[0])


@pytest.mark.parametrize("layout", ["set", "pixels", "rows", "tiles"])
def test_traces_are_the_means_of_the_original_and_the_rebuilt_pixels(layout):
    stack = low_rank_stack()
    pixels = stack[..., None] if layout in ("set", "pixels") else np.moveaxis(stack, 0, 2)[None]
    analysis = analyse_pixels(pixels, layout).without({0})
    traces = traces_of(analysis, 2, Region(2, 9, 3, 5))
    assert traces.pixel_count == 14
    assert np.allclose(traces.original, pixels[:, 2:9, 3:5].mean(axis=(1, 2)))
    assert np.allclose(traces.processed, analysis.rebuild(2)[:, 2:9, 3:5].mean(axis=(1, 2)))
