"""Copy as Python: a few lines of plain numpy that give the same numbers as the window."""

from pcadesk.core.analysis import Analysis
from pcadesk.core.preprocessing import ESTIMATION_RANK, ESTIMATION_SHARE, SCALINGS
from pcadesk.document.image_set import ImageSet
from pcadesk.document.images import ImagesState
from pcadesk.document.source import Source

_ESTIMATION = f"""
# Estimate the missing values by iterative PCA.
missing = np.isnan(X)
X = np.where(missing, np.nanmean(X, axis=0), X)
for _ in range({{rounds}}):
    U, s, Vt = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
    r = min(np.searchsorted(np.cumsum(s**2) / np.sum(s**2), {ESTIMATION_SHARE}) + 1, \
{ESTIMATION_RANK})
    X = np.where(missing, X.mean(axis=0) + U[:, :r] * s[:r] @ Vt[:r], X)
"""


def python_script(state: ImagesState, images: ImageSet, analysis: Analysis, k: int) -> str:
    """Return the script for the analysis that `state` gives of these images."""
    assert state.source is not None
    matrix, scaling = analysis.matrix, SCALINGS[state.recipe.scaling]
    no_data = "None" if images.no_data is None else f'float("{images.no_data}")'
    lines = ["import numpy as np", "from pcadesk import read_images", ""]
    crop = ""
    if box := state.recipe.crop:
        crop = f"[:, {box.top}:{box.top + box.height}, {box.left}:{box.left + box.width}]  # crop"
    lines += [*_reading(state.source), f"pixels = images.pixels{crop}"]
    if images.no_data is not None:
        lines.append(f"is_no_data = pixels == {no_data}")
    if scaling.needs_images:
        lines.append("stored = pixels")
    lines.append("pixels = pixels.astype(float).reshape(*pixels.shape[:3], -1)")
    if images.no_data is not None:
        lines.append("pixels[is_no_data] = np.nan")
    if matrix.missing:
        lines.append("pixels[np.isinf(pixels)] = np.nan")
    excluded = sorted(set(range(len(analysis.pixels))) - set(analysis.included.tolist()))
    if excluded:
        lines.append(f"pixels = np.delete(pixels, {excluded}, axis=0)  # excluded images")
    if bands := sorted(state.recipe.bands_excluded_from(images)):
        lines.append(f"pixels = np.delete(pixels, {bands}, axis=3)  # excluded bands")
    lines += _sampling(analysis)
    if matrix.missing:
        lines += ["known = ~np.isnan(X).all(axis=0)", "X = X[:, known]"]
        if analysis.per_pixel:
            lines.append("X = X[~np.isnan(X).all(axis=1)]  # no-data pixels stay out")
    if matrix.estimate:
        lines.append(_ESTIMATION.format(rounds=matrix.estimation_rounds))
    divide, multiply = (" / scale", " * scale") if scaling.python else ("", "")
    if scaling.needs_images:
        channels = f"np.delete(np.arange({matrix.pixels.shape[3]}), {bands})"
        size = "len(known))[known]" if matrix.missing else "X.shape[1])"
        lines += [f"no_data = {no_data}", f"channel = np.resize({channels}, {size}"]
    if scaling.python:
        lines += [*scaling.python, "scale = np.where(scale > 0, scale, 1)"]
    lines += [
        "",
        f"k = {k}",
        "mean = X.mean(axis=0)" if analysis.pca.centred else "mean = 0  # not centred",
        f"_, s, Vt = np.linalg.svd((X - mean){divide}, full_matrices=False)",
        "signs = np.sign(Vt[np.arange(k), np.abs(Vt[:k]).argmax(axis=1)])",
    ]
    kept = ":k"
    if off := sorted(index for index in analysis.switched_off if index < k):
        lines.append(f"kept = np.delete(np.arange(k), {off})  # switched off")
        kept = "kept"
    lines += [
        f"components = Vt[{kept}] * signs[{kept}, None]  # each one's largest entry is positive",
        f"eigenvalues = s[{kept}] ** 2",
        "explained_variance_ratio = eigenvalues / (s**2).sum()",
        f"scores = (X - mean){divide} @ components.T",
        f"rebuilt = mean + scores @ components{multiply}",
        'print(f"{len(components)} components keep {explained_variance_ratio.sum():.1%} of the '
        'variance")',
    ]
    if state.projected and analysis.layout == "set":
        lines += [
            "",
            "# The projected images, brought to the size and colours of the set.",
            "from pathlib import Path",
            "from pcadesk.files.images import read_for_projection",
            f"path = Path({str(state.projected.paths[0])!r})",
            f"pixels = read_for_projection(path, images, None, lambda _: None)[0].pixels{crop}",
            "Y = pixels.reshape(len(pixels), -1)" + "[:, known]" * bool(matrix.missing),
            *[f"Y = np.where(Y == {no_data}, np.nan, Y)"] * (images.no_data is not None),
            f"projected_scores = np.nan_to_num(Y - mean){divide} @ components.T",
            f"projected = mean + projected_scores @ components{multiply}",
        ]
    return "\n".join(lines) + "\n"


def _reading(source: Source) -> list[str]:
    paths = [str(path) for path in source.paths] or ["pasted.png"]
    # repr keeps any name a string, whatever quotes or line breaks it has.
    arguments = [repr(paths[0] if len(paths) == 1 else paths)]
    arguments += [f"{name}={value!r}" for name, value in source.options.items()]
    lines = [] if source.paths else ["# Save the pasted image as pasted.png first."]
    return [*lines, f"images = read_images({', '.join(arguments)})"]


def _sampling(analysis: Analysis) -> list[str]:
    """Return the lines that make a matrix, a sample a row, of `pixels` (n, h, w, c)."""
    (height, width), comment = analysis.pca.sample_shape[:2], analysis.matrix.layout.sample_noun
    if analysis.per_pixel:
        matrix = "pixels.transpose(1, 2, 0, 3).reshape(pixels.shape[1] * pixels.shape[2], -1)"
    elif len(analysis.pixels) > 1:
        matrix = "pixels.reshape(len(pixels), -1)"
    elif (height, width) == (1, analysis.pixels.shape[2]):
        matrix = "pixels.reshape(pixels.shape[1], -1)"
    else:
        return [
            "_, h, w, c = pixels.shape",
            f'image = np.pad(pixels[0], [(0, -h % {height}), (0, -w % {width}), (0, 0)], "edge")',
            f"blocks = image.reshape(len(image) // {height}, {height}, -1, {width} * c)",
            f"X = blocks.swapaxes(1, 2).reshape(-1, {height * width} * c)  # {comment}s",
        ]
    return [f"X = {matrix}  # {comment}s"]
