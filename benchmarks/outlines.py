"""Finding objects, on made pictures and the coins, beside Otsu's threshold with a watershed."""

import math
import time
import warnings
from functools import cache

import numpy as np
from scipy import ndimage
from skimage import data, feature, filters, measure, segmentation

from benchmarks.measure import best_time, header, row, seconds, wanted
from pcadesk.core.ellipse import Ellipse
from pcadesk.core.errors import InputError
from pcadesk.core.outlines import find_ellipse, find_ellipses

CONTRAST, NOISE = 60, 8


def distances(shape, ellipse):
    """Return each pixel's distance outside the outline, to first order."""
    y, x = np.mgrid[: shape[0], : shape[1]] + 0.5
    u, v = ellipse.local(np.array([x.ravel(), y.ravel()]))
    reach = np.hypot(u / ellipse.a, v / ellipse.b)
    slope = np.hypot(u / ellipse.a**2, v / ellipse.b**2)
    return ((reach - 1) * (reach + 1e-9) / (slope + 1e-12)).reshape(shape)


def paint(picture, ellipse, value):
    """Paint over the picture, by the share of each pixel that the ellipse covers."""
    (x, y), fine = ellipse.center, 4 if ellipse.b < 20 else 2
    left, top = (max(int(each - ellipse.a - 2), 0) for each in (x, y))
    part = picture[top : int(y + ellipse.a + 3), left : int(x + ellipse.a + 3)]
    center = (x - left) * fine, (y - top) * fine
    enlarged = Ellipse(center, ellipse.a * fine, ellipse.b * fine, ellipse.angle)
    inside = (0.5 - distances(np.multiply(part.shape, fine), enlarged)).clip(0, 1)
    part += (value - part) * inside.reshape(len(part), fine, -1, fine).mean(axis=(1, 3))
    return picture


def photographed(random, scene, blur=1.0, grain=0.0):
    """Return a scene of contrast 1 with blur, a sloping background and noise of that grain."""
    y, x = np.mgrid[: len(scene), : len(scene.T)] / max(scene.shape) - 0.5
    noise = ndimage.gaussian_filter(random.normal(size=scene.shape), grain)
    background = 120 + random.uniform(-40, 40) * x + random.uniform(-40, 40) * y
    return (
        background + CONTRAST * ndimage.gaussian_filter(scene, blur) + NOISE * noise / noise.std()
    )


def one_object(random, least, most, kind="step", grain=0.0):
    """Return a picture, its ellipse with a between the limits, and a careless click inside."""
    a = math.exp(random.uniform(math.log(least), math.log(most)))
    side = int(2.6 * a + 30)
    center = tuple(side / 2 + random.uniform(-3, 3, 2))
    truth = Ellipse(center, a, max(a / random.uniform(1, 2), 4), random.uniform(0, math.pi))
    scene = paint(np.zeros((side, side)), truth, {"ring": 0, "rim": 0.5}.get(kind, 1))
    if kind in ("ring", "rim"):
        scene += 1.3 * np.exp(-0.5 * (distances(scene.shape, truth) / random.uniform(1, 2)) ** 2)
    turn, other = np.exp(2j * np.pi * random.random((2, 1)))
    if kind == "hidden":
        place = truth.place(1.3 * truth.a * other.real, 1.3 * truth.b * other.imag)[0]
        cover = Ellipse(tuple(place), 0.8 * truth.b, 0.8 * truth.b, 0)
        paint(scene, cover, random.choice([-0.6, 0, 1, 1.7]))
    turn *= random.uniform(0.2, 0.45 if kind == "hidden" else 0.8)
    picture = photographed(random, random.choice([-1, 1]) * scene, random.uniform(0.5, 1.5), grain)
    return picture, truth, truth.place(truth.a * turn.real, truth.b * turn.imag)[0]


def crowd(random, side, radius=12, gap=0.9, spread=0.3):
    """Return a picture and its ellipses, whose centres are at least `gap` of touching apart."""
    scene, truths, placed = np.zeros((side, side)), [], np.empty((0, 3))
    for _ in range(int(side**2 / radius**2)):
        size, stretch = radius * random.uniform(0.75, 1.3), math.sqrt(random.uniform(1, 1.6))
        x, y = random.uniform(1.7 * radius, side - 1.7 * radius, 2)
        if (np.hypot(*(placed[:, :2] - (x, y)).T) > gap * (placed[:, 2] + size)).all():
            placed = np.vstack([placed, (x, y, size)])
            truths.append(Ellipse((x, y), size * stretch, size / stretch, random.uniform(0, 3.14)))
            paint(scene, truths[-1], 1 + random.uniform(-spread, spread))
    return photographed(random, scene), truths


def watershed(picture, radius, mask=None):
    """Return the ellipses that scikit-image gives for bright objects of about that radius."""
    if mask is None:
        smooth = filters.gaussian(picture, 1, preserve_range=True)
        mask = smooth > filters.threshold_otsu(smooth)
    depth = ndimage.distance_transform_edt(mask)
    peaks = feature.peak_local_max(filters.gaussian(depth, 1), max(int(0.6 * radius), 1))
    markers = np.zeros(picture.shape, int)
    markers[tuple(peaks.T)] = np.arange(1, len(peaks) + 1)
    found = []
    for region in measure.regionprops(segmentation.watershed(-depth, markers, mask=mask)):
        if region.area > 0.5 * radius**2:
            contour = max(measure.find_contours(np.pad(region.image, 1), 0.5), key=len)
            with warnings.catch_warnings(action="ignore"):
                model = measure.EllipseModel.from_estimate(
                    (contour + region.bbox[:2] - 0.5)[:, ::-1]
                )
            if model:
                found.append(Ellipse(tuple(model.center), *model.axis_lengths, model.theta))
    return found


@cache
def coin_regions():
    """Return the centres (24, 2) and areas of the coins, by a watershed of the gradient."""
    coins = data.coins()
    markers = np.select([coins < 30, coins > 150], [1, 2])
    mask = ndimage.binary_fill_holes(segmentation.watershed(filters.sobel(coins), markers) == 2)
    regions = [each for each in measure.regionprops(measure.label(mask)) if each.area > 300]
    centers = np.array([each.centroid[::-1] for each in regions]) + 0.5
    return centers, np.array([each.area for each in regions])


def overlap(first, second):
    """Return the area that two ellipses share over that of their union."""
    disc = np.sqrt((np.arange(400) + 0.5) / 400) * np.exp(2.39996j * np.arange(400))
    u, v = second.local(first.place(first.a * disc.real, first.b * disc.imag).T)
    shared = first.area * np.mean(np.hypot(u / second.a, v / second.b) < 1)
    return shared / (first.area + second.area - shared)


def mistakes(found, truths, least=0.5):
    """Return how many objects were missed, and how many found ones are false."""
    left = list(found)
    for truth in truths:
        near = (each for each in left if math.dist(each.center, truth.center) < truth.a)
        if match := next((each for each in near if overlap(truth, each) > least), None):
            left.remove(match)
    return len(truths) - len(found) + len(left), len(left)


def errors(cases):
    """Return the errors (n, 4) of x, y, a and b, and their 95% intervals. A miss is infinite."""
    table = []
    for picture, truth, click in cases:
        try:
            fit = find_ellipse(picture, click)
        except InputError:
            table.append([[math.inf] * 4, [0] * 4])
            continue
        error = np.subtract((*fit.center, fit.a, fit.b), (*truth.center, truth.a, truth.b))
        table.append([error, [fit.intervals[name] for name in "xyab"]])
    return np.swapaxes(table, 0, 1)


def accuracy(random):
    header("made objects", "median error, centre", "semi-axes", "in the 95% interval", "missed")
    for title, count, *arguments in (
        ("a of 4 to 8 px", 100, 4, 8),
        ("a of 8 to 50 px", 100, 8, 50),
        ("a of 50 to 200 px", 40, 50, 200),
        ("correlated noise", 100, 12, 60, "step", 1.0),
        ("rings", 60, 12, 60, "ring"),
        ("bright or dark rims", 60, 12, 60, "rim"),
        ("partly hidden", 60, 12, 60, "hidden"),
    ):
        error, interval = np.abs(errors(one_object(random, *arguments) for _ in range(count)))
        medians = (f"{np.median(part):.3f} px" for part in np.hsplit(error, 2))
        missed = f"{np.sum(error.max(axis=1) > 1.5)} of {count}"
        row(title, *medians, f"{np.mean(error < interval):.0%}", missed)


def nothing(random):
    header("no object", "outlines from 100 clicks")
    for title, grain in (("white noise", 0), ("correlated noise", 1.5)):
        pictures = (photographed(random, np.zeros((200, 200)), 0, grain) for _ in range(100))
        cases = ((each, Ellipse((0, 0), 1, 1, 0), random.uniform(0, 200, 2)) for each in pictures)
        row(title, np.isfinite(errors(cases)[0][:, 0]).sum())


def coins(random):
    centers, areas = coin_regions()
    exact, worst, total = 0, 0, 0
    for click in centers + random.uniform(-9, 9, centers.shape):
        found = find_ellipses(data.coins(), click)
        nearest = [min(found, key=lambda fit: math.dist(fit.center, each)) for each in centers]
        exact += len(found) == len(set(nearest)) == len(centers)
        ratios = np.array([each.area for each in nearest]) / areas
        worst, total = max(worst, np.abs(ratios - 1).max()), max(total, abs(ratios.mean() - 1))
    header("coins", "all 24 and nothing else", "area against a watershed's, mean", "worst coin")
    row("a click on each", f"{exact} of 24", f"{total:.1%}", f"{worst:.1%}")


def crowds(random):
    header("touching objects", "count", "missed + false", "Otsu and watershed")
    for title, *arguments in (
        ("radius 6", 250, 6),
        ("radius 12", 450, 12),
        ("radius 25", 800, 25),
        ("equally bright", 450, 12, 0.9, 0),
        ("overlapping", 450, 12, 0.75),
    ):
        picture, truths = crowd(random, *arguments)
        results = find_ellipses(picture, truths[0].center), watershed(picture, arguments[1])
        row(title, len(truths), *("{} + {}".format(*mistakes(each, truths)) for each in results))


def speed(random):
    header("speed", "objects", "time", "scikit-image", "ratio")
    cases = [("coins", data.coins(), (100, 55), 22)]
    for side in (500, 1000, 2000):
        picture, truths = crowd(random, side, 15, 1.1)
        cases.append((f"{side} × {side}", picture.astype(np.uint8), truths[0].center, 15))
    for title, picture, click, radius in cases:
        start, found = time.perf_counter(), find_ellipses(picture, click)
        first = time.perf_counter() - start
        ours = min(first, best_time(lambda p=picture, c=click: find_ellipses(p, c)))
        peer = best_time(lambda p=picture, r=radius: watershed(p, r))
        row(f"Find All, {title}", len(found), seconds(ours), seconds(peer), f"{ours / peer:.1f}")
    photo = random.integers(80, 100, (3000, 4000, 3), np.uint8)
    for radius in (600, 30):
        disc = paint(np.zeros((1400, 1400)), Ellipse((700, 700), radius, radius * 0.8, 1), 60)
        photo[800:2200, 1300:2700] += disc.astype(np.uint8)[..., None]
        taken = best_time(lambda: find_ellipse(photo, (2010, 1505)))
        row(f"a click on 12 MP, a = {radius} px", 1, seconds(taken), "", "")


def run(words, seed=2027):
    for case in (accuracy, nothing, coins, crowds, speed):
        if wanted(case.__name__, words):
            case(np.random.default_rng(seed))
