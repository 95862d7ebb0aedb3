"""The figures of the Images tab: the comparison, a ladder of several k, and the gallery."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QTransform

from pcadesk.core import gallery
from pcadesk.core.analysis import Analysis
from pcadesk.core.display import ColourScale
from pcadesk.core.layouts import MOST_COLOURS
from pcadesk.core.quality import rms_error
from pcadesk.core.rasters import Patch, sketch
from pcadesk.core.wording import decibels, number, percent
from pcadesk.gui.figures import FONT_PIXELS, Figure
from pcadesk.gui.images import captions
from pcadesk.gui.images.derivation import is_small_enough
from pcadesk.gui.images.scene import (
    Align,
    ImageScene,
    PanelPicture,
    draw_colour_bar,
    draw_layer,
    render_layer,
)
from pcadesk.gui.theme import LIGHT
from pcadesk.model.images.model import ImagesModel

_WIDTH, _MARGIN, _GAP, _LINE = 880, 20, 12, 1.5 * FONT_PIXELS
_RUNGS = 1, 2, 5, 10, 20, 50, 100, 200, 500
_MOST_ENTRIES, _MOST_COLUMNS = 24, 8
_MOST_HEIGHT = 540
"""Of the pictures and their captions together, so that a figure suits a slide."""
_Text = Callable[[], str]
"""Text that takes long to work out, and so is asked for on the worker."""


@dataclass(frozen=True)
class _Cell:
    picture: PanelPicture
    remark: _Text | None = None
    """Two lines under the caption."""


def comparison_figure(model: ImagesModel) -> Figure | None:
    scene, view, analysis = captions.scene_of(model), model.view, model.pca.analysis
    if scene is None:
        return None
    title, footer = "", None
    if model.denoising.strength is not None:
        footer = partial(str, captions.denoising_sentence(model))
    elif analysis and scene.left and not view.shows_false_colour:
        title = captions.slider_sentence(model)
        footer = partial(_numbers, analysis, model.pca.k_at_hand)
    cells = [_Cell(picture) for picture in scene.pictures]
    return _grid(scene, cells, title, footer, has_colour_bars=True)


def ladder_figure(model: ImagesModel) -> Figure | None:
    scene, analysis, original = captions.scene_of(model), model.pca.analysis, model.view.original
    if scene is None or analysis is None or original is None:
        return None
    # From one pattern to where nearly nothing is missing.
    top = min(max(analysis.k_for_variance(0.995), model.pca.k_at_hand, 20), analysis.count)
    rungs = [k for k in (_RUNGS if top >= 20 else range(1, 20)) if k <= top] or [0]
    cells = [
        _Cell(replace(picture, caption=f"k = {k}"), partial(_brief_numbers, analysis, k))
        for k in sorted({rungs[round(place)] for place in np.linspace(0, len(rungs) - 1, 5)})
        if (picture := captions.rebuilt_picture(model, original, k))
    ]
    cells.append(_Cell(PanelPicture(original.pixels, captions.original_caption(model, original))))
    scene = replace(scene, contrast=original.part_of(model.view.contrast), original=original)
    return _grid(scene, cells, f"More patterns (k) rebuild {captions.subject(model)} better")


def gallery_figure(model: ImagesModel) -> Figure | None:
    scene, analysis = captions.scene_of(model), model.pca.analysis
    if scene is None or analysis is None:
        return None
    cells = []
    for entry in range(min(max(model.pca.k_at_hand, 5), analysis.count, _MOST_ENTRIES - 1) + 1):
        raster = gallery.raster(analysis, entry)
        colouring = gallery.colouring(analysis, entry, sketch(raster, 64), model.view.contrast)
        cells.append(_Cell(PanelPicture(raster, gallery.caption(analysis, entry), colouring)))
    noun = captions.component_noun(model)
    title = f"The first patterns ({noun}s), and their shares of the variance"
    is_colour = 1 < sketch(raster, 1).shape[2] <= MOST_COLOURS
    key = "Mid-grey is zero." if is_colour else "Red is above zero, and blue below."
    return _grid(scene, cells, title, partial(str, key))


def _numbers(analysis: Analysis, k: int) -> str:
    psnr = analysis.psnr(k)
    likeness = "" if is_small_enough(analysis) else f"PSNR {decibels(psnr)}  ·  "
    return (
        f"Variance kept {percent(analysis.running_shares[k])}  ·  {likeness}"
        f"RMS error {number(rms_error(psnr, analysis.peak), 3)}  ·  "
        f"{analysis.values_stored(k):,} of {analysis.size:,} numbers stored"
    )


def _brief_numbers(analysis: Analysis, k: int) -> str:
    stored = percent(analysis.values_stored(k) / analysis.size)
    return f"{stored} stored\n{'' if is_small_enough(analysis) else decibels(analysis.psnr(k))}"


def _grid(
    scene: ImageScene,
    cells: Sequence[_Cell],
    title: str,
    footer: _Text | None = None,
    *,
    has_colour_bars: bool = False,
) -> Figure:
    """Return pictures of one size in rows, each above its caption."""
    height, width = cells[0].picture.raster.size
    tall = height * scene.pixel_aspect
    has_bar = has_colour_bars and isinstance(cells[-1].picture.colouring, ColourScale)
    lines = 1 + 1.6 * any(cell.remark for cell in cells) + 1.5 * has_bar
    # The fewest columns that are low enough, and that fill most of the last row.
    for across in range(1, min(len(cells), _MOST_COLUMNS) + 1):
        room = (_WIDTH - 2 * _MARGIN - (across - 1) * _GAP) / across
        zoom = min(room / width, 440 / tall)
        pitch = tall * zoom + 4 + lines * _LINE + _GAP
        rows = math.ceil(len(cells) / across)
        if rows * pitch <= _MOST_HEIGHT and 2 * (rows * across - len(cells)) < across:
            break
    top = _MARGIN + bool(title) * 2 * _LINE
    bottom = top + rows * pitch
    footer_height = bool(footer) * 2 * _LINE

    def draw(painter: QPainter, scale: float) -> None:
        _write(painter, QRectF(0, _MARGIN, _WIDTH, 2 * _LINE), title, size=1.25)
        patch = Patch.covering((height, width), (0, height, 0, width), zoom * scale * 4 / 3)
        for index, cell in enumerate(cells):
            x, y = _MARGIN + index % across * (room + _GAP), top + index // across * pitch
            box = QRectF(x + (room - width * zoom) / 2, y, width * zoom, tall * zoom)
            layer = render_layer(scene, cell.picture, patch)
            if (factor := int(zoom * scale)) > 1:  # Or a viewer of SVG or PDF would blur it.
                layer = replace(layer, image=layer.image.scaled(layer.image.size() * factor))
            place = QTransform(zoom, 0, 0, zoom * scene.pixel_aspect, box.x(), box.y())
            draw_layer(painter, layer, place, box)
            line = QRectF(x, box.bottom() + 4, room, _LINE)
            _write(painter, line, cell.picture.caption)
            if cell.remark:
                _write(painter, line.adjusted(0, _LINE, 0, 2 * _LINE), cell.remark(), LIGHT.faint)
            if has_bar and isinstance(colouring := cell.picture.colouring, ColourScale):
                bar = QRectF(line.center().x() - 110, line.bottom(), 220, 1.5 * _LINE)
                draw_colour_bar(painter, colouring, layer, bar)
        if footer:
            box = QRectF(_MARGIN, bottom, _WIDTH - 2 * _MARGIN, footer_height)
            _write(painter, box, footer(), LIGHT.faint)

    return Figure(_WIDTH, math.ceil(bottom + max(footer_height, _MARGIN - _GAP)), draw)


def _write(
    painter: QPainter, box: QRectF, text: str, colour: str = LIGHT.text, size: float = 1
) -> None:
    font = painter.font()
    font.setPixelSize(round(FONT_PIXELS * size))
    font.setWeight(QFont.Weight.DemiBold if size > 1 else QFont.Weight.Normal)
    painter.setFont(font)
    painter.setPen(QColor(colour))
    painter.drawText(box, Align.AlignHCenter | Align.AlignTop | Qt.TextFlag.TextWordWrap, text)
