"""Puts the state of the Images tab into words, and into the scene that the panel shows."""

import math
from dataclasses import replace

import numpy as np

from pcadesk.core import gallery
from pcadesk.core.analysis import Analysis
from pcadesk.core.arrays import Array
from pcadesk.core.display import ColourScale, Contrast
from pcadesk.core.layouts import LAYOUTS, format_numbers
from pcadesk.core.rasters import Combined, sketch
from pcadesk.core.wording import count, file_size, number, percent
from pcadesk.document.image_set import AxisPositions, ImageSet
from pcadesk.gui.images.scene import ImageScene, PanelPicture
from pcadesk.model.images.model import ImagesModel
from pcadesk.model.images.view import CompareMode, Original


def scene_of(model: ImagesModel, dark: bool = False) -> ImageScene | None:
    view, analysis = model.view, model.pca.analysis
    if (original := view.original) is None:
        return None
    left = PanelPicture(original.pixels, original_caption(model, original))
    scene = ImageScene(left, None, original.part_of(view.contrast), original, view.comparison)
    if analysis and view.entry is not None:
        scene = ImageScene(
            None, _entry_picture(analysis, view.entry, view.contrast, dark), Contrast()
        )
    elif view.shows_false_colour:
        if raster := view.false_colour:
            right = PanelPicture(raster, "PC 1 red, 2 green, 3 blue", Contrast(), has_values=False)
            scene = replace(scene, right=right)
        if view.comparison is CompareMode.DIFFERENCE:
            scene = replace(scene, comparison=CompareMode.WIPE)
    elif view.shows_stored:
        scene = replace(scene, left=None, right=left)
    elif result := _result_picture(model, original):
        if view.comparison is CompareMode.DIFFERENCE:
            result = _difference(model, scene, result, dark)
        scene = replace(scene, right=result)
    return replace(scene, pixel_aspect=view.pixel_aspect)


def rebuilt_picture(model: ImagesModel, original: Original, k: int) -> PanelPicture | None:
    if (raster := model.view.picture(original.channels, k)) is None:
        return None
    if original.pixels.may_lack_values:
        raster = Combined(_where_known, original.pixels, raster)
    caption = f"Rebuilt, k = {k:,}"
    if off := [index for index in model.pca.switched_off if index < k]:
        caption += f", without {format_numbers(off)}"
    if model.view.tweaks:
        caption += ", changed by hand"
    return PanelPicture(raster, caption)


def _result_picture(model: ImagesModel, original: Original) -> PanelPicture | None:
    denoising = model.denoising
    if denoising.strength is None:
        return rebuilt_picture(model, original, model.pca.k_at_hand)
    if (raster := denoising.picture(original)) is None:
        return None
    is_final = denoising.is_final(original.position)
    return PanelPicture(raster, "Denoised" if is_final else "Not fully denoised yet")


def original_caption(model: ImagesModel, original: Original) -> str:
    images = model.source.images
    if model.view.projected:
        return f"Original, {original.images.names[original.position]}"
    if images and images.pcaz_bytes:
        return f"As stored in {file_size(images.pcaz_bytes)}"
    band = "" if original.band is None else f", {band_name(original.images, original.band)}"
    excluded = ", excluded" if original.position in model.pca.excluded else ""
    return ("Original" if model.denoising.strength is None else "Noisy") + band + excluded


def _difference(
    model: ImagesModel, scene: ImageScene, result: PanelPicture, dark: bool
) -> PanelPicture:
    assert scene.left is not None
    raster = Combined(_subtract, scene.left.raster, result.raster)
    if model.denoising.strength is None and model.pca.analysis:
        usual = model.pca.analysis.estimated_error(model.pca.k_at_hand)
        caption = f"Original − {result.caption.lower()}"
    else:
        usual = float(np.nan_to_num(sketch(raster, 64)).std())
        caption = "What denoising took away"
    # A fixed gain lets the difference fade as k grows. It halves as often as saturation demands.
    limit = float(np.subtract(scene.contrast.high, scene.contrast.low).max()) * 32 / 255
    if 0 < limit < 3 * usual < math.inf:
        limit *= 2.0 ** math.ceil(math.log2(3 * usual / limit))
    return PanelPicture(raster, caption, ColourScale(-limit, limit, dark))


def _entry_picture(analysis: Analysis, entry: int, contrast: Contrast, dark: bool) -> PanelPicture:
    raster = gallery.raster(analysis, entry)
    colouring = gallery.colouring(analysis, entry, sketch(raster, 128), contrast, dark)
    if entry == 0:
        return PanelPicture(raster, "The average (mean)", colouring)
    share = percent(analysis.pca.explained_variance_ratio[entry - 1])
    off = ", switched off" if entry - 1 in analysis.switched_off else ""
    caption = f"{LAYOUTS[analysis.layout].component_noun} {entry:,}: {share} of the variance{off}"
    return PanelPicture(raster, caption, colouring)


def _where_known(original: Array, rebuilt: Array) -> Array:
    return np.where(np.isfinite(original), rebuilt, np.nan)


def _subtract(original: Array, result: Array) -> Array:
    with np.errstate(invalid="ignore"):
        return np.subtract(original, result, dtype=np.result_type(result, np.float32))


def component_noun(model: ImagesModel) -> str:
    return LAYOUTS[model.pca.layout].component_noun.lower()


def position_on(axis: AxisPositions, index: int) -> str:
    return f"{number(axis.positions[index], 5)} {axis.unit}".strip()


def band_name(images: ImageSet, band: int) -> str:
    axis = images.band_axis
    return position_on(axis, band) if axis and axis.unit else f"band {band + 1:,}"


def subject(model: ImagesModel) -> str:
    """Return what is open, as the object of a sentence."""
    if model.pca.is_set:
        return f"these {len(model.pca.included):,} images"
    images = model.pca.images
    is_photo = images and images.pixels.dtype == np.uint8
    return "this cube" if model.view.band_count else "this photo" if is_photo else "this image"


def slider_sentence(model: ImagesModel) -> str:
    if (analysis := model.pca.analysis) is None:
        return ""
    if model.view.shows_stored:
        return "This is what the compressed file holds. Drag the slider to keep less of it."
    kept = int(analysis.is_on(model.pca.k).sum())
    if kept == 0:
        average = f"only the average {LAYOUTS[analysis.layout].sample_noun}"
        return f"With no patterns, {average if analysis.pca.centred else 'nothing'} is left."
    start = f"{count(kept, 'pattern')} rebuild{'s' * (kept == 1)} {subject(model)}"
    ratio = analysis.size / analysis.values_stored(model.pca.k)
    if ratio >= 1.5:
        return f"{start} from {number(ratio, 2)} times fewer numbers."
    if ratio > 1:
        return f"{start} from {percent(1 - 1 / ratio)} fewer numbers."
    return f"{start}, but save{'s' * (kept == 1)} no numbers."


def arithmetic(model: ImagesModel) -> tuple[str, str]:
    """Return the sum behind the slider's sentence, and an explanation of its letters."""
    if (analysis := model.pca.analysis) is None or model.view.shows_stored:
        return "", ""
    (n, d), k = analysis.shape, int(analysis.is_on(model.pca.k).sum())
    mean, mean_size = (" + d", f" + {d:,}") if analysis.pca.centred else ("", "")
    stored, sample = analysis.values_stored(model.pca.k), LAYOUTS[analysis.layout].sample_noun
    whole = "nd = " if n * d == analysis.size else ""  # Tiles may be padded.
    return (
        f"k(n + d){mean} = {stored:,}, against {whole}{analysis.size:,}",
        f"There are n = {count(n, sample)} of d = {count(d, 'number')} each. A pattern takes d "
        f"numbers, and one weight for each {sample}.{' The average takes d more.' * bool(mean)}\n"
        f"{k:,} × ({n:,} + {d:,}){mean_size} = {stored:,}",
    )


def denoising_sentence(model: ImagesModel) -> str:
    denoising = model.denoising
    if denoising.result:
        return denoising.result.summary
    return "Measuring the noise…" if denoising.busy else "The images have not been denoised."
