"""`decompose` beside scikit-learn, OpenCV and numpy: time, peak memory and accuracy.

Every contender returns scores too. The peers get a float32 copy for free, and the fastest counts
whatever its accuracy. Words pick cases by title.
"""

import time
import warnings
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image
from sklearn.decomposition import PCA

from benchmarks.measure import DATA, best_time, header, peak_memory, row, seconds, wanted
from pcadesk import decompose


@cache
def photo():
    return np.asarray(Image.open(DATA / "photos" / "sunset-12mp.jpg"))


def faces():
    return np.stack([Image.open(path) for path in sorted(DATA.glob("faces/**/*.pgm"))])


def tiles():
    return photo().reshape(356, 8, 534, 8, 3).swapaxes(1, 2).reshape(-1, 192)


def made(n, d, dtype=np.uint8, patterns=300):
    """Return n images of d pixels: noise, and patterns that weaken as 1/i, as in photos."""
    rng = np.random.default_rng(n + d)
    shapes = rng.standard_normal((min(patterns, n, d), d), np.float32)
    shapes *= 30 / np.arange(1, len(shapes) + 1, dtype=np.float32)[:, np.newaxis]
    noise = 2 * rng.standard_normal(d + 2**22, np.float32)
    gain = 1 if dtype == np.uint8 else 200
    images = np.empty((n, d), dtype)
    step = max(1, 2**24 // d)
    for start in range(0, n, step):
        chunk = images[start : start + step]
        values = rng.standard_normal((len(chunk), len(shapes)), np.float32) @ shapes
        values += sliding_window_view(noise, d)[rng.integers(2**22, size=len(chunk))]
        chunk[...] = np.clip(values + 128, 0, 255) * gain
    return images


@cache
def cube():
    return made(1000 * 1000, 200, np.uint16, 30)


# Title, data, k, and the target against the fastest peer.
CASES = [
    ("400 faces, all", faces, None, "4×"),
    ("1000 × 256², top 50", lambda: made(1000, 256**2), 50, "6×"),
    ("2300 × 120², top 50", lambda: made(2300, 120**2), 50, "3×"),
    ("12 MP photo by rows, all", photo, None, "3×"),
    ("tall: the photo's tiles, all", tiles, None, "1.5×"),
    ("tall: 70000 × 784, all", lambda: made(70000, 784), None, "1.5×"),
    ("cube 1000² × 200, 16-bit, top 10", cube, 10, "1×"),
    ("the same cube by bands, top 10", lambda: np.asfortranarray(cube()), 10, "1×"),
    ("cube, 16-bit, all", cube, None, "1×"),
    ("cube, float32, top 10", lambda: cube().astype(np.float32), 10, "1×"),
    ("cube, float32, all", lambda: cube().astype(np.float32), None, "1×"),
]


def scikit_learn(data, k, solver):
    pca = PCA(k, svd_solver=solver, random_state=0)
    pca.fit_transform(data)
    return pca.singular_values_


def opencv(data, k):
    mean, vectors, values = cv2.PCACompute2(data, None, maxComponents=k or 0)
    cv2.PCAProject(data, mean, vectors)
    return np.sqrt(np.maximum(values.ravel().astype(float), 0) * len(data))


def peers(data, k):
    """Return the job of each peer by its name. Those that are far slower here are left out."""
    n, d = data.shape
    single = data.astype(np.float32, copy=False)
    solvers = ["covariance_eigh"] if n > 20 * d else ["randomized", "arpack"] if k else ["full"]
    jobs = {f"scikit-learn {each}": partial(scikit_learn, single, k, each) for each in solvers}
    if n <= 400:  # Its Jacobi solver is far slower than LAPACK's.
        jobs["OpenCV"] = partial(opencv, single, k)
    return jobs


def true_sigma(data):
    """Return the σ from a float64 Gram matrix, down to 10⁻⁴·σ₁, where it has eight right digits."""
    centred = data - data.mean(axis=0, dtype=float)
    gram = centred.T @ centred if len(data) > data.shape[1] else centred @ centred.T
    values = np.linalg.eigvalsh(gram)[::-1]
    return np.sqrt(values[values > 1e-8 * values[0]])


def worst_error(sigma, true):
    count = min(len(sigma), len(true))
    return f"{abs(sigma[:count] / true[:count] - 1).max():.0e}"


def resident(field):
    """Return a size from Linux's account of this process, which sees LAPACK's workspace too."""
    with suppress(OSError):
        return 1024 * int(Path("/proc/self/status").read_text().split(field)[1].split()[0])
    return 0


@dataclass
class Run:
    time: float
    memory: int
    sigma: np.ndarray


def measure(job):
    """Return the job's best time, peak memory and σ. A slow job runs only once."""
    time.sleep(0.15)  # The last job's BLAS threads spin for a while, and would take a core.
    with suppress(OSError):
        Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    before, results, start = resident("VmHWM:"), [], time.perf_counter()
    memory = peak_memory(lambda: results.append(job()))
    first = time.perf_counter() - start
    memory = max(memory, resident("VmHWM:") - before)
    return Run(first if first > 2 else min(first, best_time(job, 1.2)), memory, results[0])


def megabytes(size):
    return f"{size / 2**20:.3g} MiB" if size < 1000 * 2**20 else f"{size / 2**30:.3g} GiB"


def compare(title, data, k, target):
    data = data.reshape(len(data), -1)
    ours = measure(lambda: decompose(data, k).singular_values)
    runs = {name: measure(job) for name, job in peers(data, k).items()}
    name, peer = min(runs.items(), key=lambda item: item[1].time)
    copy, true = 0 if data.dtype == np.float32 else 4 * data.size, true_sigma(data)
    row(
        title,
        seconds(ours.time),
        f"{peer.time / ours.time:.2f}× {name}",
        target,
        megabytes(ours.memory),
        f"{ours.memory / (peer.memory + copy):.2f}",
        worst_error(ours.sigma, true),
        worst_error(peer.sigma, true),
    )


def run(words):
    warnings.simplefilter("ignore", RuntimeWarning)  # The peers', on their null components.
    if not DATA.is_dir():
        print("This benchmark needs ../shared/data.")
        return
    header(
        "work",
        "time",
        "against the fastest peer",
        "target",
        "memory beyond the input",
        "÷ the peer's, with its float32 copy",
        "worst relative error of σ",
        "the peer's",
    )
    for title, make, k, target in CASES:
        if wanted(title, words):
            compare(title, make(), k, target)
    cube.cache_clear()
