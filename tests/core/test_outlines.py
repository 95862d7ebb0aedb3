import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from skimage import data

from benchmarks import outlines as made
from benchmarks.ellipse import PEERS
from pcadesk import InputError, find_ellipse, find_ellipses, fit_ellipse, read_images
from pcadesk.core.ellipse import Ellipse, outline_error
from pcadesk.core.outlines import (
    describe,
    find_outline,
    find_similar,
    follow,
    snap_points,
    without_known,
)
from pcadesk.core.progress import Cancelled

TRUTH, INSIDE = Ellipse((50.3, 48.7), 20, 13, 0.5), (58, 52)


@pytest.fixture
def random():
    return np.random.default_rng(0)


def scene(*ellipses, shape=(100, 110)):
    picture = np.zeros(shape)
    for ellipse in ellipses:
        made.paint(picture, ellipse, 1)
    return picture


def photo(*ellipses, shape=(100, 110), seed=0):
    return made.photographed(np.random.default_rng(seed), scene(*ellipses, shape=shape))


def kinds(fit):
    return [warning.kind for warning in fit.warnings]


@pytest.mark.parametrize(("kind", "grain"), [("step", 0), ("step", 0.8), ("ring", 0)])
def test_errors_are_under_a_tenth_of_a_pixel_and_within_their_intervals(random, kind, grain):
    cases = (made.one_object(random, 10, 25, kind, grain) for _ in range(25))
    error, interval = np.abs(made.errors(cases))
    assert np.median(error) < 0.1
    assert np.mean(error < interval) >= 0.9
    assert np.median(interval) < 6 * np.median(error)


@pytest.mark.parametrize("blur", [0, 1, 2])
def test_blur_does_not_shrink_a_small_object(blur):
    truth = Ellipse((30.2, 29.6), 9, 8, 1)
    fit = find_ellipse(made.ndimage.gaussian_filter(scene(truth), blur), (32, 31))
    assert (fit.a, fit.b) == pytest.approx((9, 8), abs=0.05)


@pytest.mark.parametrize(
    "stored",
    [
        lambda grey: (grey * 200).astype(">u2"),
        lambda grey: (127 - grey).astype(np.int8),
        lambda grey: grey + 1e12,
        lambda grey: (grey * 1e-20).astype(np.float32),
        lambda grey: grey.astype(np.longdouble) * 1e200,
        lambda grey: np.asfortranarray(grey),
        lambda grey: np.dstack([grey, 255 - grey, 0 * grey, 0 * grey])[..., :3],
        lambda grey: np.where(np.indices(grey.shape).sum(axis=0) < 20, np.nan, grey),
    ],
)
def test_the_type_and_the_colour_do_not_matter(stored):
    assert outline_error(find_ellipse(stored(photo(TRUTH)), INSIDE), TRUTH) < 0.25


def test_a_hidden_stretch_gives_no_points(random):
    picture = made.paint(scene(TRUTH), Ellipse((50, 66), 11, 11, 0), 1.8)
    assert outline_error(find_ellipse(made.photographed(random, picture), INSIDE), TRUTH) < 0.4


def test_the_inner_of_two_outlines_is_taken():
    outer = Ellipse((52, 50), 42, 38, 0)
    picture = photo(TRUTH) + 60 * scene(outer)
    assert outline_error(find_ellipse(picture, INSIDE), TRUTH) < 0.3
    assert outline_error(find_ellipse(picture, (52, 78)), outer) < 0.3


def test_marks(random):
    assert not find_ellipse(photo(TRUTH), INSIDE).warnings
    assert kinds(find_ellipse(photo(Ellipse((12, 50), 24, 18, 0.3)), (10, 50))) == ["cut"]
    square = made.photographed(random, np.pad(np.ones((40, 40)), 30))
    assert "doubtful" in kinds(find_ellipse(square, (50, 50)))


def test_a_plain_background_has_no_outline(random):
    y, x = np.mgrid[-100:100, -100:100]
    for picture in (
        np.zeros((200, 200)),
        np.full((200, 200), np.nan),
        (200 - (x**2 + y**2) / 900).astype(np.uint8),
        random.poisson(0.1, (200, 200)),
        *(made.photographed(random, 0.0 * x, grain=grain) for grain in (0, 0, 1, 2)),
    ):
        with pytest.raises(InputError, match=r"no outline around \(100, 104\)"):
            find_ellipses(picture, (100, 104))


@pytest.mark.parametrize(
    ("image", "at", "cause"),
    [
        (np.zeros(9), (1, 1), "real numbers"),
        (np.zeros((9, 9), complex), (1, 1), "real numbers"),
        (np.zeros((3, 90)), (1, 1), "too small"),
        (np.zeros((9, 20)), (1, 10), "outside the image, which is 20 × 9"),
        (np.zeros((9, 9)), (math.nan, 1), "outside"),
        (np.zeros((9, 9)), 3, "two numbers"),
    ],
)
def test_bad_input(image, at, cause):
    with pytest.raises(InputError, match=cause):
        find_ellipse(image, at)


@settings(max_examples=15)
@given(st.integers(6, 60), st.integers(6, 60), st.floats(0, 1), st.floats(0, 1), st.integers(0, 99))
def test_any_blotches_give_ellipses_or_a_sentence(height, width, x, y, seed):
    noise = np.random.default_rng(seed).normal(size=(height, width))
    try:
        fits = find_ellipses(made.ndimage.gaussian_filter(noise, 2) > 0.1, (x * width, y * height))
    except InputError as error:
        assert "no outline" in str(error)
    else:
        assert all(0 < fit.b <= fit.a < math.inf for fit in fits)


@pytest.mark.parametrize("click", [(100, 55), (340, 30), (35, 205)])
def test_one_click_gives_the_coins_in_reading_order(click):
    centers, areas = made.coin_regions()
    order = np.lexsort((centers[:, 0], centers[:, 1] // 78))
    fits = find_ellipses(data.coins(), click)
    assert np.array([fit.center for fit in fits]) == pytest.approx(centers[order], abs=1)
    assert [fit.area for fit in fits] == pytest.approx(areas[order], rel=0.03)
    assert not any(fit.warnings for fit in fits)


@pytest.mark.skipif("scikit-image" not in PEERS, reason="its fit fails with this numpy")
def test_a_crowd_has_at_most_half_the_mistakes_of_a_watershed(random):
    picture, truths = made.crowd(random, 300, 12, 0.75)
    ours = made.mistakes(find_ellipses(picture, truths[0].center), truths)
    assert sum(ours) <= sum(made.mistakes(made.watershed(picture, 12), truths)) / 2


@pytest.mark.parametrize(
    ("name", "click", "whole"),
    [
        ("nuclei.tif", (28, 92), 7),
        ("touching-nuclei.tif", (45, 150), 4),
        ("pupil.png", (335, 375), 1),
    ],
)
def test_real_pictures(shared_data, name, click, whole):
    fits = find_ellipses(read_images(shared_data / "objects" / name).pixels[0], click)
    assert sum("cut" not in kinds(fit) for fit in fits) == whole


def test_heaped_spheres_are_not_joined_and_lettering_is_no_object(shared_data):
    fits = find_ellipses(read_images(shared_data / "objects/silica.tif").pixels[0], (431, 110))
    assert len(fits) > 100 and np.mean([fit.a > 1.4 * fit.b for fit in fits]) < 0.2
    assert not any(45 < x < 615 and 428 < y < 460 for x, y in (fit.center for fit in fits))


def test_an_iris_is_told_from_the_eyelids(shared_data):
    eye = read_images(shared_data / "objects/pupil.png").pixels[0]
    pupil, iris = find_ellipse(eye, (335, 375)), find_ellipse(eye, (280, 380))
    assert math.dist(pupil.center, iris.center) < 10 and 90 < iris.b <= iris.a < 105


@pytest.mark.parametrize("b", [15, 10])
def test_objects_half_outside_the_image_are_found_and_marked(b):
    truths = [Ellipse(center, 15, b, 0) for center in ((55, 0), (0, 50), (55, 50))]
    picture = photo(*truths)
    fits = find_ellipses(picture, (55, 50))
    assert ["cut" in kinds(fit) for fit in fits] == [True, True, False]
    assert outline_error(fits[0], truths[0]) < 1
    assert "cut" in kinds(find_ellipse(picture, (4, 50)))


def test_only_objects_like_the_example_are_found_on_another_image(random):
    example = describe(photo(TRUTH), TRUTH.outline(12))
    like, small = Ellipse((40, 40), 22, 17, 2), Ellipse((100, 30), 5, 5, 0)
    picture = made.paint(scene(like, small, shape=(120, 160)), Ellipse((110, 85), 20, 13, 0), -1)
    (found,) = find_similar(made.photographed(random, picture), example)
    assert outline_error(found.fit(), like) < 0.3
    assert without_known([found], [like]) == []
    assert without_known([found], [small]) == without_known([found], []) == [found]
    assert find_similar(photo(), example) == find_similar(np.zeros((8, 8)), example) == []
    with pytest.raises(InputError, match="other channels"):
        find_similar(np.zeros((50, 50, 3)), example)


def test_an_object_is_followed_past_another_until_it_goes():
    other = Ellipse((60, 85), 16, 14, 0)
    example = describe(photo(TRUTH), TRUTH.outline(12))
    for step in range(1, 5):
        truth = Ellipse((50 + 14 * step, 49), 20 + step, 13 + step, 0.5 + step / 9)
        frame = photo(truth, other, shape=(110, 150), seed=step)
        outline = follow(frame, example)
        assert outline_error(outline.fit(), truth) < 0.3
        example = describe(frame, outline.points)
    assert follow(photo(other, shape=(110, 150)), example) is None


@pytest.mark.parametrize("count", [9, 300])
@pytest.mark.parametrize("rim", [False, True])
def test_rough_points_snap_to_the_edge(random, count, rim):
    ring = np.exp(-0.5 * (made.distances((100, 110), TRUTH) / 1.5) ** 2)
    picture = made.photographed(random, 1.5 * ring if rim else -scene(TRUTH))
    rough = TRUTH.outline(count + 1)[:-1]
    rough += 2.5 * np.sin(np.linspace(0, 15, count))[:, None]
    snapped = snap_points(picture, rough)
    assert 9 <= len(snapped) <= TRUTH.perimeter / 3
    assert outline_error(fit_ellipse(snapped, "geometric"), TRUTH) < 0.5


@pytest.mark.parametrize("picture", [np.zeros((100, 110)), photo()])
def test_points_with_no_edge_near_them_stay(picture):
    rough = TRUTH.outline(10)[:-1]
    assert snap_points(picture, rough) == pytest.approx(rough)


def test_pixels_that_are_not_square():
    fit = find_outline(photo(Ellipse((50, 50), 30, 15, 0)), INSIDE).fit((1, 2))
    assert (*fit.center, fit.a, fit.b) == pytest.approx((50, 100, 30, 30), abs=0.25)


def test_the_points_give_the_same_fit_as_an_ordinary_ellipse():
    outline = find_outline(data.coins(), (100, 55))
    quick, plain = outline.fit(), fit_ellipse(outline.points, "geometric")
    assert outline_error(quick, plain) < 0.05 * plain.std_errors["a"]
    assert quick.intervals == pytest.approx(plain.intervals, rel=0.03)


def test_progress_rises_and_can_cancel():
    shares = []
    find_ellipses(data.coins(), (100, 55), progress=shares.append)
    assert len(shares) > 3 and shares == sorted(shares) and 0 <= shares[0] < shares[-1] <= 1

    def cancel(share):
        raise Cancelled

    with pytest.raises(Cancelled):
        find_ellipses(data.coins(), (100, 55), progress=cancel)
