"""Denoising beside HyperSpy, DIPY, a Gaussian filter, non-local means and BM3D.

    python -m benchmarks.denoising [stacks] [transients] [photos] [scale] [--peers] [--full]

Known noise is added to real data and to made scenes. The peers are tuned against the truth, and
PCA Desk is not. They are slow, so their scores are kept in denoising-peers.json. `--peers`
installs them into build/peers, and measures their scores and times again. `--full` adds
a 1000 × 512² movie and a 12 MP photo to the last table.
"""

import json
import subprocess
import sys
import time
from functools import cache
from pathlib import Path

import h5py
import numpy as np
import tifffile
from PIL import Image
from scipy import ndimage

import pcadesk
from benchmarks.measure import DATA, header, peak_memory, row, seconds, wanted

SCORES = Path(__file__).with_name("denoising-peers.json")
PEERS = Path(__file__).resolve().parents[1] / "build" / "peers"
COUNTS = (0.2, 2, 20, 200)
TRANSIENT_COUNTS = (2, 5, 20)
SIDE, FRAMES = 56, 120


def photo(number, side=256):
    pixels = np.asarray(Image.open(DATA / f"photos/kodim{number}.png"), float)
    return pixels[150 : 150 + side, 200 : 200 + side]


def low_rank(movie, rank):
    """Return a real movie with most of its own noise taken out, and its dark level."""
    u, s, vt = np.linalg.svd(movie.reshape(len(movie), -1).astype(float), full_matrices=False)
    movie = (u[:, :rank] * s[:rank] @ vt[:rank]).reshape(movie.shape)
    return np.maximum(movie - np.quantile(movie, 0.001), 0)


def drifting(movie):
    """Return a movie that wanders by a few pixels and bleaches."""
    t = np.linspace(0, 1, len(movie))
    moves = np.transpose([3 * t, 2 * np.sin(5 * t)])
    moved = [
        ndimage.shift(f, m, order=1, mode="nearest") for f, m in zip(movie, moves, strict=True)
    ]
    return moved * np.exp(-t / 2)[:, None, None]


def samson():
    cube = pcadesk.read_images(DATA / "stacks/samson.tif").pixels[0]
    return cube.transpose(2, 0, 1)[:, 20 : 20 + SIDE, 10 : 10 + SIDE]


def eels():
    with h5py.File(DATA / "instruments/eels.hspy") as file:
        [experiment] = file["Experiments"].values()
        return experiment["data"][()].transpose(2, 0, 1).clip(0)


@cache
def calcium():
    return low_rank(tifffile.imread(DATA / "stacks/two-photon.tif"), 30)


def other_calcium():
    movie = tifffile.imread(DATA / "formats/tiff/calcium_imaging.tif")
    return ndimage.gaussian_filter(movie.astype(float), (2, 0.7, 0.7))[:FRAMES] - movie.min()


def particles():
    """Return spots that each take their own random walk."""
    random = np.random.default_rng(1)
    paths = random.uniform(0, SIDE, (12, 2)) + random.normal(0, 0.6, (FRAMES, 12, 2)).cumsum(0)
    y, x = (np.arange(SIDE) - paths[..., axis, None] for axis in (0, 1))
    return 0.15 + np.einsum("tpy,tpx->tyx", np.exp(-(y**2) / 10), np.exp(-(x**2) / 10))


def waves():
    """Return a smooth random field, which a Gaussian filter suits best."""
    field = ndimage.gaussian_filter(np.random.default_rng(2).normal(size=(60, SIDE, SIDE)), 3)
    return np.exp(0.5 * field / field.std())


def panning():
    grey = photo("07", 128).mean(axis=2)
    return np.array([ndimage.shift(grey, (-0.3 * t, -0.7 * t))[:SIDE, :SIDE] for t in range(20)])


def slices():
    return tifffile.imread(DATA / "formats/tiff/mri-stack.tif")[:, 60 : 60 + SIDE, 20 : 20 + SIDE]


def cells(frames=300, side=SIDE):
    """Return cells that fire now and then, and the (t, y, x) at which each transient peaks."""
    random = np.random.default_rng(3)
    centres = random.integers(4, side - 4, (side * side // 200, 2))
    fired = (random.random((frames, len(centres))) < 0.008) * 1.0
    traces = np.transpose([np.convolve(f, np.exp(-np.arange(40) / 6))[:frames] for f in fired.T])
    y, x = (np.exp(-((np.arange(side) - centres[:, axis, None]) ** 2) / 10) for axis in (0, 1))
    times, which = np.nonzero(fired)
    return 1 + 1.5 * np.einsum("tc,cy,cx->tyx", traces, y, x, optimize=True), (
        times,
        *centres[which].T,
    )


TUNED_ON = {
    "Samson cube": samson,
    "calcium movie": lambda: calcium()[:FRAMES, :SIDE, :SIDE],
    "moving spots": particles,
    "smooth waves": waves,
}
HELD_OUT = {
    "EELS cube": eels,
    "second calcium movie, drifting": lambda: drifting(other_calcium()),
    "panning photo, 20 frames": panning,
    "MRI slices": slices,
}
PHOTOS_TUNED_ON, PHOTOS_HELD_OUT = ("05", "23", "04"), ("02", "13", "14", "20")


def with_shot_noise(scene, counts):
    truth = np.maximum(scene, 0) * (counts / np.mean(scene))
    return truth, np.random.default_rng(0).poisson(truth).astype(np.float32)


def with_even_noise(truth, sigma):
    return np.random.default_rng(0).normal(truth, sigma).astype(np.float32)


def psnr(truth, estimate, peak=None):
    return float(10 * np.log10((peak or truth.max()) ** 2 / np.mean((truth - estimate) ** 2)))


def timed(job):
    start = time.perf_counter()
    return job(), time.perf_counter() - start


def stack_peers(truth, noisy):
    import hyperspy.api as hs
    from dipy.denoise.localpca import mppca

    widths = (0, 0.5, 0.7, 1, 1.4, 2, 3, 4, 6)
    in_time = (ndimage.gaussian_filter1d(noisy, t, 0) if t else noisy for t in (*widths, 10, 20))
    gaussian = max(
        psnr(truth, ndimage.gaussian_filter(smooth, (0, s, s)))
        for smooth in in_time
        for s in widths
    )
    signal = hs.signals.Signal1D(noisy.transpose(1, 2, 0).astype(float) + 1e-9)
    signal.decomposition(normalize_poissonian_noise=True, print_info=False)
    factors, loadings = signal.learning_results.factors, signal.learning_results.loadings
    hyperspy = max(
        psnr(truth, (factors[:, :k] @ loadings[:, :k].T).reshape(truth.shape)) for k in range(1, 61)
    )
    # DIPY gets Anscombe's transform, and the inverse that is unbiased at low counts.
    volume = 2 * np.sqrt(noisy.transpose(1, 2, 0)[:, :, None] + 3 / 8)
    radius = int(np.ceil((np.sqrt(len(noisy)) - 1) / 2))
    even, took = timed(lambda: mppca(volume, patch_radius=np.array([radius, radius, 0])))
    d = np.maximum(even[:, :, 0].transpose(2, 0, 1), 1.2248)
    counts = d**2 / 4 + 1.5**0.5 / (4 * d) - 11 / (8 * d**2) + 5 * 1.5**0.5 / (8 * d**3) - 1 / 8
    return {"Gaussian": gaussian, "HyperSpy": hyperspy, "DIPY": psnr(truth, counts)}, took


def photo_peers(truth, noisy, sigma):
    import bm3d
    from skimage.restoration import denoise_nl_means

    colour = truth.ndim == 3
    options = {"patch_distance": 6, "sigma": sigma, "channel_axis": 2 if colour else None}
    means = max(
        psnr(truth, denoise_nl_means(noisy, 5, h=h * sigma, **options), 255)
        for h in (0.4, 0.6, 0.8)
    )
    result, took = timed(lambda: (bm3d.bm3d_rgb if colour else bm3d.bm3d)(noisy, sigma))
    return {"non-local means": means, "BM3D": psnr(truth, result, 255)}, took


def peer_scores(title, measure):
    """Return the peers' dB, and the time of the slow one if it was run now."""
    kept = json.loads(SCORES.read_text()) if SCORES.exists() else {}
    if "--peers" not in sys.argv:
        return kept[title], None
    scores, took = measure()
    kept[title] = {name: round(score, 2) for name, score in scores.items()}
    SCORES.write_text(json.dumps(kept, indent=1, ensure_ascii=False) + "\n")
    return scores, took


def compare(title, held_out, truth, noisy, measure, peak=None):
    """Print a row, and return how far PCA Desk is ahead of each peer."""
    result, took = timed(lambda: pcadesk.denoise(noisy).pixels)
    ours = psnr(truth, result, peak)
    scores, peer_took = peer_scores(title, measure)
    row(
        title,
        "yes" if held_out else "no",
        *(f"{score:.1f}" for score in (*scores.values(), ours)),
        f"{ours - max(scores.values()):+.1f}",
        seconds(took) + (f", {peer_took / took:.0f}× as fast" if peer_took else ""),
    )
    return [ours - score for score in scores.values()]


def stacks():
    header("dB", "held out", "Gaussian", "HyperSpy", "DIPY", "PCA Desk", "lead", "time beside DIPY")
    leads = []
    for name, make in (TUNED_ON | HELD_OUT).items():
        scene = make()
        for counts in COUNTS:
            pair = with_shot_noise(scene, counts)
            title, measure = f"{name}, {counts} counts", lambda pair=pair: stack_peers(*pair)
            leads.append(min(compare(title, name in HELD_OUT, *pair, measure)))
    tuned, held = np.reshape(leads, (2, -1)).mean(axis=1)
    print(f"\nLead: {tuned:.1f} dB where tuned, {held:.1f} dB held out, {min(leads):.1f} at least.")


def photos():
    header("dB", "held out", "non-local means", "BM3D", "PCA Desk", "lead", "time beside BM3D")
    leads = []
    for index, number in enumerate(PHOTOS_TUNED_ON + PHOTOS_HELD_OUT):
        for sigma, grey in ((15, index % 2), (25, not index % 2)):
            truth = photo(number).mean(axis=2) if grey else photo(number)
            noisy = with_even_noise(truth, sigma)
            title = f"Kodak {number}, {'grey' if grey else 'colour'}, σ = {sigma}"

            def measure(case=(truth, noisy, sigma)):
                return photo_peers(*case)

            leads.append(
                compare(title, number in PHOTOS_HELD_OUT, truth, noisy[None], measure, 255)
            )
    means, bm3d = np.mean(leads, axis=0)
    print(f"\nOn average {means:+.2f} dB against non-local means, and {bm3d:+.2f} against BM3D.")


def transients():
    header("median share of a transient's height kept, by counts a pixel", *TRANSIENT_COUNTS)
    real = calcium()[:300]
    rises = real - np.median(real, axis=0)
    doubling = (rises == ndimage.maximum_filter(rises, (31, 7, 7))) & (2 * rises > real)
    for title, (scene, peaks) in {"made cells": cells(), "calcium movie": (real, doubling)}.items():
        shares = []
        for counts in TRANSIENT_COUNTS:
            truth, noisy = with_shot_noise(scene, counts)
            movies = pcadesk.denoise(noisy).pixels, truth
            heights = [(movie - np.median(truth, axis=0))[peaks] for movie in movies]
            shares.append(f"{np.median(np.divide(*heights)):.0%}")
        row(title, *shares)


def scale():
    header("input", "time", "a million values", "memory beyond the input and the result")
    large = np.asarray(Image.open(DATA / "photos/sunset-12mp.jpg"))[None]
    movie = with_shot_noise(cells(1000, 128)[0], 3)[1].astype(np.uint8)
    cases = [movie[:250], movie, large[:, :700, :1000], large[:, :1400, :2000]]
    for pixels in [*cases, np.tile(movie, (1, 4, 4)), large] if "--full" in sys.argv else cases:
        if pixels.ndim == 4:
            pixels = with_even_noise(pixels, 15)
        peak, took = timed(lambda pixels=pixels: peak_memory(lambda: pcadesk.denoise(pixels)))
        extra = f"{(peak - 4 * pixels.size) / 2**20:.0f} MiB"
        row(
            " × ".join(map(str, pixels.shape)),
            seconds(took),
            seconds(took / pixels.size * 1e6),
            extra,
        )


def run(words):
    if "--peers" in words:
        if not PEERS.exists():
            install = ["uv", "pip", "install", "--python", sys.executable, "--target", PEERS]
            subprocess.run([*install, "hyperspy", "dipy", "bm3d"], check=True)
        sys.path.append(str(PEERS))
    for table in (stacks, transients, photos, scale):
        if wanted(table.__name__, [word for word in words if not word.startswith("--")]):
            table()


if __name__ == "__main__":
    run(sys.argv[1:])
