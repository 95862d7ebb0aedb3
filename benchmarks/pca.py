"""`decompose` beside scikit-learn, OpenCV and numpy: time, peak memory and accuracy.

Every contender returns scores too. The fastest peer counts whatever its accuracy. Words pick cases
by title, and `variance`, `hard` and `cancel` the later tables. Only on request, `all` adds more
shapes and slower peers, `peers` each peer's own figures, and `mapped` two stacks of 4 GB on disk.
"""

import tempfile
import threading
import time
import warnings
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from sklearn.decomposition import PCA

from benchmarks.measure import DATA, best_time, header, peak_memory, row, seconds, wanted
from pcadesk import decompose
from pcadesk.core.outliers import find_outliers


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
        for image in values:
            image += noise[rng.integers(2**22) :][:d]
        chunk[...] = np.clip(values + 128, 0, 255) * gain
    return images


def noise(n, d):
    return np.random.default_rng(0).integers(0, 256, (n, d), np.uint8)


def with_spectrum(sigma, n=600, d=3000):
    rng = np.random.default_rng(0)
    left, right = rng.standard_normal((n, len(sigma))), rng.standard_normal((d, len(sigma)))
    return np.linalg.qr(left - left.mean(axis=0))[0] * sigma @ np.linalg.qr(right)[0].T


# Title, data, k, and the target against the fastest peer.
CASES = [
    ("faces 400×10304", faces, None, "4×"),
    ("wide 200×512²", lambda: made(200, 512**2), None, "4×"),
    ("1100×240², top 50", lambda: made(1100, 240**2), 50, "6×"),
    ("2200×126², top 50", lambda: made(2200, 126**2), 50, "3×"),
    ("photo, top 50", photo, 50, "3×"),
    ("photo by rows", photo, None, "3×"),
    ("tall: photo tiles", tiles, None, "1.5×"),
    ("tall: 90000×600", lambda: made(90000, 600), None, "1.5×"),
    ("tall: 90000×600, top 50", lambda: made(90000, 600), 50, "1.5×"),
    ("tall: 16-bit 900000×224, top 20", lambda: made(900_000, 224, np.uint16, 30), 20, "1×"),
    ("16-bit 400×10304", lambda: made(400, 10304, np.uint16), None, "2×"),
    ("float32 400×10304", lambda: made(400, 10304, np.float32), None, "2×"),
]
MORE_CASES = [
    ("5000×2914, top 50", lambda: made(5000, 2914), 50, "3×"),
    ("16-bit 200×512²", lambda: made(200, 512**2, np.uint16), None, "2×"),
    ("float32 200×512²", lambda: made(200, 512**2, np.float32), None, "2×"),
    ("small 4×4", lambda: made(4, 4), None, ""),
    ("small 40×16²", lambda: made(40, 16**2), None, ""),
    ("small 1797×8²", lambda: made(1797, 8**2), None, ""),
    ("small 100×64²", lambda: made(100, 64**2), None, ""),
    ("portrait, top 50", lambda: photo().swapaxes(0, 1).copy(), 50, ""),
    ("panorama by rows", lambda: np.hstack(np.split(photo(), 4)), None, ""),
    ("3 images of 4 MP", lambda: photo()[:2847].reshape(3, -1), None, ""),
    ("20000×32²", lambda: made(20000, 32**2), None, ""),
    ("20000×64², top 50", lambda: made(20000, 64**2), 50, ""),
    ("flat spectrum 2000×128², top 50", lambda: noise(2000, 128**2), 50, ""),
]

HARD = {
    "flat spectrum": lambda: noise(600, 3000),
    "repeated σ": lambda: with_spectrum(np.repeat([9.0, 4, 1], [20, 200, 300])),
    "σ from 1 to 1e-11": lambda: with_spectrum(np.logspace(0, -11, 100)),
    "float32 at 10000 ± 1": lambda: (9999 + noise(600, 3000) / 127.5).astype(np.float32),
    "8 bits at 250 ± 1, repeated": lambda: np.tile(249 + noise(200, 3000) % 3, (3, 1)),
}


def scikit_learn(data, k, solver):
    pca = PCA(k, svd_solver=solver, random_state=0)
    pca.fit_transform(data)
    return pca.singular_values_


def opencv(data, k):
    mean, vectors, values = cv2.PCACompute2(data, None, maxComponents=k or 0)
    cv2.PCAProject(data, mean, vectors)
    return np.sqrt(np.maximum(values.ravel().astype(float), 0) * len(data))


def numpy_svd(data, k):
    left, sigma, _ = np.linalg.svd(data - data.mean(axis=0), full_matrices=False)
    left *= sigma
    return sigma[:k]


def peers(data, k, all_of_them):
    """Yield the name and job of each peer. Those that would take minutes here are left out."""
    n, d = data.shape
    solvers = ["randomized", "arpack"] if k else ["full"]
    if d <= min(n, 3000):  # On very tall data the others are far slower.
        solvers = ["covariance_eigh", *(solvers if all_of_them or n < 20 * d else [])]
    single = data.astype(np.float32, copy=False)
    for copy in [data, single] if all_of_them and single is not data else [single]:
        for solver in solvers:
            yield f"scikit-learn {solver}, {copy.dtype}", partial(scikit_learn, copy, k, solver)
    if min(n, d) <= 400:  # Its Jacobi solver is far slower than LAPACK's.
        yield "OpenCV, float32", partial(opencv, single, k)
    if all_of_them and not k:
        yield "numpy SVD, float32", partial(numpy_svd, single, k)


def true_sigma(data):
    centred = data - data.mean(axis=0, dtype=float)
    return np.linalg.svd(centred if len(data) > data.shape[1] else centred.T, compute_uv=False)


def errors(sigma, true, zero=1e-6):
    """Return the worst error of σ as a share of σ₁, and as a share of itself."""
    count = min(len(sigma), np.count_nonzero(true > zero * true[0]))
    error = abs(sigma[:count] - true[:count])
    return f"{error.max() / true[0]:.0e}, {(error / true[:count]).max():.0e}"


def resident(field):
    """Return a size from Linux's account of this process, which sees LAPACK's workspace too."""
    with suppress(OSError):
        return 1024 * int(Path("/proc/self/status").read_text().split(field)[1].split()[0])
    return 0


@dataclass
class Run:
    time: float
    memory: int
    result: object


def measure(job):
    """Return the job's best time, peak memory and result. A slow job runs only once."""
    time.sleep(0.15)  # The last job's BLAS threads spin for a while, and would take a core.
    with suppress(OSError):
        Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    before, results, start = resident("VmHWM:"), [], time.perf_counter()
    memory = peak_memory(lambda: results.append(job()))
    first = time.perf_counter() - start
    memory = max(memory, resident("VmHWM:") - before)
    return Run(first if first > 2 else min(first, best_time(job, 0.6)), memory, results[0])


def megabytes(size):
    return f"{size / 2**20:.3g} MiB" if size < 1000 * 2**20 else f"{size / 2**30:.3g} GiB"


def compare(title, data, k, target, thorough, every_peer):
    """Print a row. Unless it is thorough, large data meets only the float32 peers, and no SVD."""
    data = data.reshape(len(data), -1)
    thorough = (thorough and bool(target)) or data.size < 10**7
    ours = measure(lambda: decompose(data, k))
    runs = {name: measure(job) for name, job in peers(data, k, thorough)}
    true = true_sigma(data) if thorough else None

    def fastest(*words):
        names = [name for name in runs if all(word in name for word in words)]
        return min(names, key=lambda name: runs[name].time)

    def accuracy(sigma):
        return errors(sigma, true) if thorough else ""

    best, same = fastest(), runs[fastest("scikit", str(data.dtype) if thorough else "")]
    copy = 0 if thorough or data.dtype == np.float32 else 4 * data.size
    row(
        title,
        seconds(ours.time),
        f"**{runs[best].time / ours.time:.2g}×** {best}",
        target,
        f"{same.time / ours.time:.2g}×" if thorough else "",
        f"{megabytes(ours.memory)}, {ours.memory / (same.memory + copy):.2f}",
        accuracy(ours.result.singular_values),
        accuracy(runs[best].result),
    )
    for name, peer in runs.items() if every_peer else ():
        ratio, memory = f"{peer.time / ours.time:.2g}×", megabytes(peer.memory)
        row(f"↳ {name}", seconds(peer.time), ratio, "", "", memory, "", accuracy(peer.result))


def hard_cases():
    header(
        "hard case", "k", "σ error: of σ₁, of itself", "orthonormal to", "scikit-learn's σ error"
    )
    for title, make in HARD.items():
        data = make()
        true = true_sigma(data)
        for k in None, 50:
            pca = decompose(data, k)
            components = pca.components.astype(float)
            skew = abs(components @ components.T - np.eye(pca.k)).max()
            ours, theirs = (
                errors(sigma, true, 1e-12)
                for sigma in (pca.singular_values, scikit_learn(data, k, "auto"))
            )
            row(title, pca.k, ours, f"{skew:.0e}", theirs)


def longest_waits(job):
    """Run the job on a thread. Return its longest hold of the GIL, and silence in its progress."""
    ticks, reports = [time.perf_counter()], [time.perf_counter()]
    worker = threading.Thread(target=job, args=[lambda _: reports.append(time.perf_counter())])
    worker.start()
    while worker.is_alive():
        time.sleep(0.001)
        ticks.append(time.perf_counter())
    return seconds(np.diff(ticks).max()), seconds(np.diff(reports).max())


def waits():
    header("work on a thread", "longest hold of the GIL", "longest wait for Cancel")
    for title, data, k in [
        ("photo, top 50", photo(), 50),
        ("photo by rows", photo(), None),
        ("photo tiles", tiles(), None),
        ("16-bit 200×512²", made(200, 512**2, np.uint16), None),
        ("σ from 1 to 1e-11", with_spectrum(np.logspace(0, -11, 450), 460, 20000), None),
    ]:
        row(title, *longest_waits(lambda report, x=data, k=k: decompose(x, k, progress=report)))
    stack = made(20000, 64**2, patterns=30)
    job = partial(find_outliers, stack, decompose(stack, 50))
    row("outliers of 20000×64²", *longest_waits(job))


def huge_stack(n, side):
    with tempfile.TemporaryDirectory() as folder:
        np.save(f"{folder}/stack.npy", made(n, side**2, patterns=80))
        data, results, start = (
            np.load(f"{folder}/stack.npy", mmap_mode="r"),
            [],
            time.perf_counter(),
        )
        memory = peak_memory(lambda: results.append(decompose(data, 50)))
        taken, [pca] = time.perf_counter() - start, results
    result = pca.mean.nbytes + pca.components.nbytes + pca.scores.nbytes
    row(f"{n}×{side}²", seconds(taken), megabytes(memory - result))


def variances():
    header("a share of the variance", "k", "time", "against that k given outright")
    for title, data, share in ("photo", photo(), 0.995), ("3000×100²", made(3000, 100**2), 0.99):
        ours = measure(partial(decompose, data, variance=share))
        outright = measure(partial(decompose, data, ours.result.k))
        row(
            f"{title}, {share:.1%}",
            ours.result.k,
            seconds(ours.time),
            f"{ours.time / outright.time:.2g}×",
        )


def run(words):
    warnings.simplefilter("ignore", RuntimeWarning)  # The peers', on their null components.
    titles = [word for word in words if word not in ("peers", "all")]
    cases = [case for case in CASES + MORE_CASES * bool(words) if wanted(case[0], titles)]
    if cases:
        header(
            "work",
            "time",
            "against the fastest peer",
            "target",
            "against scikit-learn on the same array",
            "peak memory, and as a share of scikit-learn's with any float32 copy",
            "σ error: of σ₁, of itself",
            "the fastest peer's",
        )
    for title, make, k, target in cases:
        compare(title, make(), k, target, "all" in words, "peers" in words)
    if wanted("variance", titles):
        variances()
    if wanted("hard", titles):
        hard_cases()
    if wanted("cancel", titles):
        waits()
    if "mapped" in words:
        header(
            "4 GB of mapped 8-bit pixels, top 50", "time", "memory beyond the pixels and the result"
        )
        huge_stack(1000, 2048)
        huge_stack(16000, 512)
