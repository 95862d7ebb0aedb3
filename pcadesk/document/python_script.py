"""A few lines of plain numpy that give the same numbers as the window."""

from collections.abc import Collection

from pcadesk.core.analysis import Analysis
from pcadesk.document.images import Crop
from pcadesk.document.source import Source


def python_script(
    source: Source, crop: Crop | None, excluded: Collection[int], analysis: Analysis, k: int
) -> str:
    lines = [
        "import numpy as np",
        "from pcadesk import read_images",
        "",
        *_reading(source, crop, excluded),
        *_sampling(analysis),
        "",
        f"k = {k}",
        "mean = X.mean(axis=0)" if analysis.pca.centred else "mean = 0  # not centred",
        "_, s, Vt = np.linalg.svd(X - mean, full_matrices=False)",
        "signs = np.sign(Vt[np.arange(k), np.abs(Vt[:k]).argmax(axis=1)])",
        "components = Vt[:k] * signs[:, None]  # each one's largest entry is positive",
        "eigenvalues = s[:k] ** 2",
        "explained_variance_ratio = eigenvalues / (s**2).sum()",
        "scores = (X - mean) @ components.T",
        "rebuilt = mean + scores @ components",
        'print(f"{k} components keep {explained_variance_ratio.sum():.1%} of the variance")',
    ]
    return "\n".join(lines) + "\n"


def _reading(source: Source, crop: Crop | None, excluded: Collection[int]) -> list[str]:
    paths = [str(path) for path in source.paths] or ["pasted.png"]
    # repr keeps any name a string, whatever quotes or line breaks it has.
    arguments = [repr(paths[0] if len(paths) == 1 else paths)]
    arguments += [f"{name}={value!r}" for name, value in source.options.items()]
    lines = [] if source.paths else ["# Save the pasted image as pasted.png first."]
    lines.append(f"pixels = read_images({', '.join(arguments)}).pixels")
    if excluded:
        lines.append(f"pixels = np.delete(pixels, {sorted(excluded)}, axis=0)  # excluded")
    if crop:
        rows = f"{crop.top}:{crop.top + crop.height}"
        lines.append(f"pixels = pixels[:, {rows}, {crop.left}:{crop.left + crop.width}]  # crop")
    return lines


def _sampling(analysis: Analysis) -> list[str]:
    _, height, width, channels = analysis.samples.shape
    if analysis.layout == "set":
        lines = ["X = pixels.reshape(len(pixels), -1).astype(float)  # one image a row"]
    elif analysis.layout == "rows":
        lines = ["X = pixels.reshape(pixels.shape[1], -1).astype(float)  # one row of pixels a row"]
    else:
        lines = [
            "image = np.atleast_3d(pixels[0])",
            f"padding = [(0, -len(image) % {height}), (0, -image.shape[1] % {width}), (0, 0)]",
            'image = np.pad(image, padding, mode="edge")',
            f"tiles = image.reshape(len(image) // {height}, {height}, -1, {width * channels})",
            f"X = tiles.swapaxes(1, 2).reshape(-1, {height * width * channels}).astype(float)",
        ]
    if analysis.missing and analysis.layout == "set":
        lines.append("X[:, ~np.isfinite(X).all(axis=0)] = 0  # NaN is left out")
    elif analysis.missing:
        lines.append("X[~np.isfinite(X)] = np.nan")
        lines.append("X = np.where(np.isnan(X), np.nan_to_num(np.nanmean(X, axis=0)), X)")
    return lines
