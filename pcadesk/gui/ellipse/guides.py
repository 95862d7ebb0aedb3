"""What helps to read a scene: the grid, the scale bar and the legend. And a figure of it all."""

import math
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from pcadesk.core.ellipse import FITS
from pcadesk.core.wording import number, to_step
from pcadesk.gui.ellipse.drawing import (
    BAND_OPACITY,
    banded,
    chosen_stroke,
    draw_background,
    draw_ellipse,
    truth_stroke,
)
from pcadesk.gui.ellipse.pen import OUTLIER, Pen, Stroke
from pcadesk.gui.ellipse.scene import NO_SELECTION, Scene
from pcadesk.gui.figures import Figure
from pcadesk.gui.theme import DARK, LIGHT, Colours
from pcadesk.gui.viewport import Viewport

MARGIN = 12
_FIGURE_SIDE, _FOOTER = 800, 48


def draw_grid(pen: Pen, view: Viewport) -> None:
    metrics = pen.painter.fontMetrics()
    longest = to_step(-float(np.abs(view.corners[:, 0]).max()), 50 / view.zoom)
    step = _round_length(2.5 * max(56, metrics.horizontalAdvance(longest) + 16) / view.zoom)
    low, high = np.sort(view.corners, axis=0) / step
    xs, ys = (step * np.arange(np.ceil(low[i]), np.floor(high[i]) + 1) for i in (0, 1))
    columns = view.to_screen(np.column_stack([xs, xs]))[:, 0].round() + 0.5
    rows = view.to_screen(np.column_stack([ys, ys]))[:, 1].round() + 0.5
    lines = np.array(
        [(x, 0, x, view.height) for x in columns] + [(0, y, view.width, y) for y in rows]
    )
    is_axis = np.concatenate([xs, ys]) == 0
    pen.segments(lines[~is_axis], Stroke(pen.theme.line, opacity=0.4))
    pen.segments(lines[is_axis], Stroke(pen.theme.line))
    for value, x in zip(xs.tolist(), columns.tolist(), strict=True):
        text = to_step(value, step)
        if x + 4 + metrics.horizontalAdvance(text) < view.width:
            pen.text(text, x + 4, view.height - 6, pen.theme.faint)
    for value, y in zip(ys.tolist(), rows.tolist(), strict=True):
        if metrics.height() < y < view.height - 1.5 * metrics.height():
            pen.text(to_step(value, step), 6, y - 4, pen.theme.faint)


def draw_scale_bar(pen: Pen, scene: Scene, left: float, bottom: float) -> float:
    """Draw a round length, and return the width that it takes."""
    per_unit = scene.viewport.zoom / scene.size.x
    length = _round_length(min(120, scene.viewport.width / 4) / per_unit)
    width, text = length * per_unit, f"{number(length)} {scene.size.unit}"
    metrics = pen.painter.fontMetrics()
    room, height = max(width, metrics.horizontalAdvance(text)) + 16, metrics.height() + 16
    pen.plate(QRectF(left, bottom - height, room, height))
    pen.painter.fillRect(QRectF(left + (room - width) / 2, bottom - 10, width, 4), pen.theme.text)
    start = left + (room - metrics.horizontalAdvance(text)) / 2
    pen.text(text, start, bottom - 13 - metrics.descent())
    return room


def draw_legend(pen: Pen, scene: Scene) -> None:
    if entries := _legend_entries(scene, pen.theme):
        metrics = pen.painter.fontMetrics()
        width, line = max(map(metrics.horizontalAdvance, entries)) + 54, metrics.height() + 2
        left = scene.viewport.width - MARGIN - width
        pen.plate(QRectF(left, MARGIN, width, line * len(entries) + 10))
        for row, (text, stroke) in enumerate(entries.items()):
            _draw_entry(pen, text, stroke, left, MARGIN + 5 + line * (row + 0.5))


def figure_of(scene: Scene) -> Figure:
    """Return what is in view, cut to the photo, at a size that does not depend on the window's."""
    view = scene.viewport
    low, high = np.zeros(2), view.size
    if scene.picture:
        low, high = np.clip(view.to_screen([(0, 0), scene.picture.size]), 0, view.size)
    factor = _FIGURE_SIDE / float((high - low).max())
    width, height = np.maximum(factor * (high - low), 1).tolist()
    x, y = view.to_data((low + high) / 2).tolist()
    view = replace(view, width=width, height=height, x=x, y=y, zoom=view.zoom * factor)
    scene = replace(scene, viewport=view, selection=NO_SELECTION)
    return Figure(width, height + _FOOTER * bool(scene.picture), partial(_draw_figure, scene))


def _draw_figure(scene: Scene, painter: QPainter, pixel_ratio: float) -> None:
    """Several ellipses are all drawn alike. Under a photo, the guides hide nothing."""
    ellipses = tuple(each.completed() for each in scene.ellipses if each.ellipse.count)
    others, current = ((), ellipses[0]) if len(ellipses) == 1 else (ellipses, None)
    view = replace(scene.viewport, pixel_ratio=pixel_ratio)
    scene = replace(scene, viewport=view, others=others, current=current)
    pen = Pen(painter, LIGHT, on_photo=scene.picture is not None)
    if not scene.picture:
        draw_grid(pen, view)
    draw_background(pen, scene)
    if current:
        draw_ellipse(pen, scene, current)
    if not scene.picture:
        draw_legend(pen, scene)
        return
    pen = Pen(painter, LIGHT, on_photo=False)
    painter.fillRect(QRectF(0, view.height, view.width + 1, _FOOTER + 1), LIGHT.base)
    left = MARGIN + draw_scale_bar(pen, scene, 4, view.height + _FOOTER - 6)
    for text, stroke in _legend_entries(scene, DARK).items():
        _draw_entry(pen, text, stroke, left, view.height + _FOOTER / 2)
        left += painter.fontMetrics().horizontalAdvance(text) + 54


def _draw_entry(pen: Pen, text: str, stroke: Stroke, left: float, y: float) -> None:
    if stroke.colour == OUTLIER:
        pen.crosses(np.array([[left + 23, y]]), 4, stroke)
    else:
        pen.segments([left + 8 + stroke.width / 2, y, left + 38 - stroke.width / 2, y], stroke)
    pen.text(text, left + 46, y + pen.painter.fontMetrics().capHeight() / 2)


def _legend_entries(scene: Scene, theme: Colours) -> dict[str, Stroke]:
    entries = {}
    for fitted in scene.ellipses if scene.picture else scene.ellipses[-50:]:
        ellipse, results = fitted.ellipse, fitted.comparison.results if fitted.comparison else ()
        for index, result in enumerate(results if fitted is scene.current else results[:1]):
            title = f"{FITS[result.method].title} fit"
            if FITS[result.method].uses_spread and ellipse.spread == "cloud":
                title = f"{FITS[result.method].title}, {100 * ellipse.coverage:g}% of new points"
            if result.fit and index:
                entries[title] = Stroke.of_fit(result.method, theme, chosen=False)
            elif result.fit:
                title = "With a warning" if scene.picture and fitted.remarks else title
                entries[title] = chosen_stroke(scene, fitted, theme)
        if with_band := banded(scene, fitted):
            colour = Stroke.of_fit(with_band.method, theme, chosen=True).colour
            entries["95% band"] = Stroke(colour, 9, opacity=BAND_OPACITY)
        if ellipse.generator:
            entries["True ellipse"] = truth_stroke(theme)
        if fitted.comparison and len(fitted.comparison.outliers):
            entries["Outlier, left out"] = Stroke(OUTLIER, 1.8)
    return entries


def _round_length(most: float) -> float:
    """Return the greatest of 1, 2 or 5 times a power of ten that is no more than `most`."""
    power = 10.0 ** math.floor(math.log10(most))
    return power * next((step for step in (5, 2) if step * power <= most), 1)
