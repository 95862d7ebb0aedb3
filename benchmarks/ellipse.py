"""Ellipse fits against OpenCV and scikit-image, and point tables against `numpy.loadtxt`."""

import tempfile
import warnings
from contextlib import suppress
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from skimage.measure import EllipseModel, ransac

from benchmarks.measure import best_time, header, longest_stall, peak_memory, row, seconds, wanted
from pcadesk import fit_ellipse, read_points
from pcadesk.core.ellipse import Ellipse, outline_error

TRUTH = Ellipse((300.0, 200.0), 100.0, 40.0, 0.6)


def outline(count, arc=1.0, outliers=0.0, seed=0):
    """Return points at random t with noise 1, of which a share is strewn over a box instead."""
    random = np.random.default_rng(seed)
    t = 2 * np.pi * (random.random() + arc * random.random(count))
    points = TRUTH.place(TRUTH.a * np.cos(t), TRUTH.b * np.sin(t)) + random.normal(size=(count, 2))
    outlying = round(outliers * count)
    points[:outlying] = TRUTH.center + random.uniform(-150, 150, (outlying, 2))
    return points


def run(words):
    for titles, cases in (
        (("Fit", "PCA Desk", "Peers' time ÷ ours", "With warnings", "Longest stall"), FITS),
        (("Median error, 100 points", "geometric", *PEERS), ERRORS),
        (("Table", "PCA Desk", "÷ `loadtxt`", "Peak memory ÷ file", "Longest stall"), TABLES),
    ):
        if chosen := [title for title in cases if wanted(title, words)]:
            header(*titles)
        for title in chosen:
            row(title, *cases[title]())


def time_fit(method, count, peers, outliers=0.0, residuals=False):
    points = outline(count, outliers=outliers)

    def fit():
        found = fit_ellipse(points, method)
        return found.residuals if residuals else found

    def judged():
        return fit_ellipse(points, method).warnings

    ours = best_time(fit, 0.3)
    ratios = [f"{name} {best_time(job, 0.3) / ours:.1f}×" for name, job in peers(points).items()]
    whole = best_time(judged, 0.3)
    return seconds(ours), ", ".join(ratios), seconds(whole), seconds(longest_stall(judged))


def direct_peers(points):
    single = points.astype(np.float32)  # OpenCV takes nothing finer, and is not charged for this.
    return {
        "OpenCV": lambda: cv2.fitEllipseDirect(single),
        "scikit-image": lambda: EllipseModel.from_estimate(points),
    }


def residual_peers(points):
    return {"scikit-image": lambda: EllipseModel.from_estimate(points).residuals(points)}


def robust_peers(points):
    def hundred_trials():
        with warnings.catch_warnings(action="ignore"):
            ransac(points, EllipseModel, 5, residual_threshold=3, max_trials=100, rng=0)

    return {"scikit-image's RANSAC": hundred_trials}


FITS = {
    "direct, 100,000 points": partial(time_fit, "direct", 10**5, direct_peers),
    "direct, 1,000,000 points": partial(time_fit, "direct", 10**6, direct_peers),
    "geometric with residuals, 1000 points": partial(
        time_fit, "geometric", 1000, residual_peers, residuals=True
    ),
    "geometric with residuals, 30,000 points": partial(
        time_fit, "geometric", 30_000, residual_peers, residuals=True
    ),
    "robust, 500 points, 40% outliers": partial(
        time_fit, "robust", 500, robust_peers, outliers=0.4
    ),
}


def by_opencv(fit, points):
    center, (width, height), degrees = fit(points.astype(np.float32))
    return Ellipse(center, width / 2, height / 2, np.radians(degrees))


def by_scikit_image(points):
    model = EllipseModel.from_estimate(points)
    return Ellipse(tuple(model.center), *model.axis_lengths, model.theta)


PEERS = {
    "OpenCV `fitEllipse`": partial(by_opencv, cv2.fitEllipse),
    "`fitEllipseAMS`": partial(by_opencv, cv2.fitEllipseAMS),
    "`fitEllipseDirect`": partial(by_opencv, cv2.fitEllipseDirect),
}
with suppress(TypeError):  # scikit-image 0.26 fails on the complex eigenvectors of numpy 2.6.
    by_scikit_image(outline(8))
    PEERS["scikit-image"] = by_scikit_image


def median_errors(arc):
    """Return how far each fit's outline is from the true one, in the median of 400 trials."""
    trials = [outline(100, arc, seed=seed) for seed in range(400)]
    return [
        f"{np.median([outline_error(fit(points), TRUTH) for points in trials]):.3f}"
        for fit in (partial(fit_ellipse, method="geometric"), *PEERS.values())
    ]


ERRORS = {
    "error on a whole outline": partial(median_errors, 1),
    "error on half an outline": partial(median_errors, 0.5),
}


def time_table(count, respell=str, encoding="utf-8"):
    """Time a table, however it is spelled, against `loadtxt` on the clean file."""
    clean = "".join(f"{x:.6f},{y:.6f}\n" for x, y in outline(100_000).tolist())
    with tempfile.TemporaryDirectory() as folder:
        plain, saved = Path(folder, "plain.csv"), Path(folder, "saved.csv")
        plain.write_text(clean * (count // 100_000))
        saved.write_bytes(respell("x,y\n" + plain.read_text()).encode(encoding))
        job = partial(read_points, saved)
        ours, peer = best_time(job, 0.6), best_time(lambda: np.loadtxt(plain, delimiter=","), 0.6)
        memory = peak_memory(job) / saved.stat().st_size if count <= 10**6 else None
        stall = seconds(longest_stall(job))
    return seconds(ours), f"{ours / peer:.2f}×", f"{memory:.1f}" if memory else "", stall


def as_in_germany(text):
    return text.replace(",", ";").replace(".", ",").replace("\n", "\r\n")


def with_thousands(text):
    return text.replace(",", "\t").replace("\n", "\n1,")[:-2]


def in_quotes(text):
    return '"' + text.replace(",", '","').replace("\n", '"\n"')[:-1]


def in_brackets(text):
    return "(" + text.partition("\n")[2].replace("\n", ")\n(")[:-1]


TABLES = {
    "table of 1,000,000 rows": partial(time_table, 10**6),
    "table with decimal commas": partial(time_table, 10**6, as_in_germany, "cp1252"),
    "table in UTF-16": partial(time_table, 10**6, lambda text: text.replace(",", "\t"), "utf-16"),
    "table with thousands commas": partial(time_table, 10**6, with_thousands),
    "table in quotes": partial(time_table, 10**6, in_quotes),
    "table of (x, y) lines": partial(time_table, 10**6, in_brackets),
    "ten million rows": partial(time_table, 10**7),
}
