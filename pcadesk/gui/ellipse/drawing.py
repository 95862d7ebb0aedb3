"""Draws a scene, with its grid, scale bar and legend: on the canvas, or as a figure."""

import math
import time
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter

from pcadesk.core.arrays import Array
from pcadesk.core.ellipse import FITS, Ellipse, EllipseFit
from pcadesk.core.ellipse.comparison import FitComparison, FitResult
from pcadesk.core.wording import number, percent, to_step
from pcadesk.gui.ellipse.pen import OUTLIER, Pen, Stroke, faded
from pcadesk.gui.ellipse.scene import (
    MOST_DOTS,
    NO_SELECTION,
    CanvasScene,
    Tile,
    density,
    in_view,
    on_screen,
    photo_tile,
)
from pcadesk.gui.ellipse.wording import factor_text
from pcadesk.gui.figures import Figure
from pcadesk.gui.theme import DARK, LIGHT, Colours
from pcadesk.gui.viewport import Viewport
from pcadesk.model.ellipse.fitter import Fitted

_BAND_OPACITY = 0.24
_THINNEST_BAND = 1.5
"""Screen pixels to either side. A thinner band hides under its line."""
_FEW = 200
_DENSE, _SELECTED = "#6884a4", "#009e73"
"""These show on either theme."""
MARGIN = 12
_FIGURE_SIDE, _FOOTER = 800, 48


def _truth_stroke(theme: Colours) -> Stroke:
    return Stroke(theme.faint, 5, opacity=0.25)


def _chosen_stroke(scene: CanvasScene, fitted: Fitted, theme: Colours) -> Stroke:
    """Among the objects of a photo, those that need a look stand out."""
    if scene.picture and fitted.remarks:
        return Stroke(theme.contrast, 1.8, (2.5, 2))
    return Stroke.of_fit(fitted.ellipse.method, theme, chosen=True)


def _banded(scene: CanvasScene, fitted: Fitted) -> FitResult | None:
    """Return the first fit on show whose 95% band means something, and is wide enough to see."""
    results = fitted.comparison.results if fitted.comparison else ()
    for result in results if fitted is scene.current else results[: _is_detailed(scene, fitted)]:
        if result.fit and (widths := result.fit.intervals) and result.has_band:
            is_wide = max(widths["a"], widths["b"]) * scene.viewport.zoom > _THINNEST_BAND
            return result if is_wide else None
    return None


def draw_background(pen: Pen, scene: CanvasScene) -> None:
    """Draw the photo, the dense sets of points, and all ellipses but the current one."""
    draw_photo(pen, scene)
    _draw_densities(pen, scene)
    for drawn, fitted in enumerate(scene.others, 1):
        draw_ellipse(pen, scene, fitted)
        if drawn % 4 == 0:
            time.sleep(0)  # Hand over the GIL, or the GUI thread may wait until the last is drawn.


def draw_photo(pen: Pen, scene: CanvasScene, tile: Tile | None = None) -> None:
    """Draw the photo as sharp as the viewport needs, or else this tile of it."""
    if picture := scene.picture:
        view, painter = scene.viewport, pen.painter
        corner, far = np.clip(view.to_screen([(0, 0), picture.size]), 0, view.size)
        painter.save()  # A shrunk tile overhangs a little.
        painter.setClipRect(QRectF(*corner, *(far - corner)), Qt.ClipOperation.IntersectClip)
        draw_tile(painter, view, tile or photo_tile(picture, scene.contrast, view.patch))
        painter.restore()


def draw_tile(painter: QPainter, viewport: Viewport, tile: Tile) -> None:
    """Draw just the pixels that are in view: Qt cannot stretch an image far beyond the screen."""
    start, end = viewport.to_screen(tile.corners)
    pixels = np.array([tile.image.width(), tile.image.height()])
    each = (end - start) / pixels
    first = np.clip(np.floor(-start / each), 0, pixels)
    count = np.clip(np.ceil((viewport.size - start) / each), 0, pixels) - first
    if count.min() > 0 and each.max() < 4000:
        painter.save()
        # Close up, pixels are squares, so that a point can be put on one.
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, bool(each.max() < 6))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        target = QRectF(*(start + first * each), *(count * each))
        painter.drawImage(target, tile.image, QRectF(*first, *count))
        painter.restore()


def draw_ellipse(pen: Pen, scene: CanvasScene, fitted: Fitted) -> None:
    is_current, view = fitted is scene.current, scene.viewport
    x, y, a, b, angle = on_screen(view, fitted.fit) if fitted.fit else (0, 0, math.inf, 0, 0)
    off_centre = max(abs(x - view.width / 2) - view.width, abs(y - view.height / 2) - view.height)
    if not is_current and off_centre > 2 * a:
        return
    # Many points would bury a line, and a line would hide a few.
    is_detailed = _is_detailed(scene, fitted)
    if is_detailed and fitted.ellipse.count > _FEW:
        draw_points(pen, scene, fitted)
    if generator := fitted.ellipse.generator:
        _draw_outline(pen, scene, generator.truth, _truth_stroke(pen.theme))
    if fitted.comparison:
        _draw_details(pen, scene, fitted, fitted.comparison)
    stroke = _chosen_stroke(scene, fitted, pen.theme)
    if a < 2000:
        width = 2.6 if is_current and scene.others else min(stroke.width, round(1 + b / 20, 1))
        pen.ellipse(x, y, a, b, angle, replace(stroke, width=width))
        if is_current and scene.picture and scene.others:  # Delete would remove this one.
            corners = (a + 4) * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)])
            pen.line(np.add((x, y), corners), Stroke(pen.theme.text, 1.5))
    elif fitted.fit:
        _draw_outline(pen, scene, fitted.fit, stroke)
    if is_detailed and fitted.ellipse.count <= _FEW:
        draw_points(pen, scene, fitted)
    if "Labels" in scene.layers and a < 2000 and (scene.picture or scene.others):
        _draw_label(pen, fitted.ellipse.label, x, y, a, b, angle)


def draw_points(pen: Pen, scene: CanvasScene, fitted: Fitted) -> None:
    ellipse, is_current = fitted.ellipse, fitted is scene.current
    if "Points" in scene.layers and 0 < ellipse.count <= MOST_DOTS:
        radius = 3.4 if is_current and ellipse.count <= _FEW else 2.5
        if scene.picture and fitted.fit:  # Those of a small outline must not hide it.
            gap = fitted.fit.perimeter * scene.viewport.zoom / ellipse.count
            radius = min(radius, max(gap / 4, 1.2))
        _draw_dots(pen, scene.visible(ellipse.points), radius)
    outliers = fitted.comparison.outliers if fitted.comparison else ()
    if "Points" in scene.layers and 0 < len(outliers) <= MOST_DOTS:
        pen.crosses(scene.to_screen(outliers), 4.5, Stroke(OUTLIER, 1.8))
    if is_current and 0 < len(selected := scene.selection.points) <= MOST_DOTS:
        pen.dots(scene.visible(selected), 6.5, None, Stroke(pen.theme.accent, 2))


def _is_detailed(scene: CanvasScene, fitted: Fitted) -> bool:
    """Among the many ellipses of a photo, only the current one has its points and its band."""
    return fitted is scene.current or not scene.picture or len(scene.others) < 10


def _draw_label(pen: Pen, text: str, x: float, y: float, a: float, b: float, angle: float) -> None:
    """Write it small inside the outline, or leave it out where it would hide the object."""
    metrics, cos, sin = pen.small_metrics, math.cos(angle), math.sin(angle)
    line = metrics.height()
    if b > 0.85 * line:
        across, up = a * b / math.hypot(b * cos, a * sin), a * b / math.hypot(b * sin, a * cos)
        shown = metrics.elidedText(text, Qt.TextElideMode.ElideRight, 1.8 * across)
        if shown == text or len(shown) > 3:
            # In a large one it stands high, clear of the angle and of any smaller one inside.
            pen.tag(shown, x, y - (up - 1.5 * line) * (up > 5 * line))


def _draw_details(pen: Pen, scene: CanvasScene, fitted: Fitted, comparison: FitComparison) -> None:
    """Draw all of the fits but the line of the chosen one."""
    result = _banded(scene, fitted)
    if result and result.fit and (band := scene.band(result.fit)) is not None:
        colour = Stroke.of_fit(result.method, pen.theme, chosen=True).colour
        pen.fill(band, faded(colour, _BAND_OPACITY))
    fit, sample = fitted.fit, comparison.sample
    if fit and "Residuals" in scene.layers:
        whiskers = scene.to_screen(np.stack([sample, fit.nearest(sample)], axis=1))
        pen.segments(whiskers, Stroke(pen.theme.text, opacity=0.7))
    if fitted is not scene.current:
        return
    for result in comparison.results[1:]:
        if result.fit:
            stroke = Stroke.of_fit(result.method, pen.theme, chosen=False)
            _draw_outline(pen, scene, result.fit, stroke)
    if fitted.ellipse.projected and comparison.derivation:
        _draw_projections(pen, scene, comparison)
    if (pca := comparison.result("pca")) and pca.fit:
        _draw_components(pen, scene, fitted, comparison, pca.fit)
    if fit and fit.has_angle:
        _draw_angle(pen, scene, fit)


def _draw_outline(pen: Pen, scene: CanvasScene, ellipse: Ellipse, stroke: Stroke) -> None:
    for stretch in scene.outline(ellipse):
        pen.line(stretch, stroke)


def _draw_projections(pen: Pen, scene: CanvasScene, comparison: FitComparison) -> None:
    colour, ends = pen.theme.contrast, scene.to_screen(comparison.projections())
    lines = np.stack([scene.to_screen(comparison.sample), ends], axis=1)
    pen.segments(lines, Stroke(colour, opacity=0.45))
    pen.segments(ends[np.lexsort(ends.T)[[0, -1]]], Stroke(colour, opacity=0.7))
    pen.dots(ends, 2, colour, Stroke(colour, 0.5))


def _draw_components(
    pen: Pen, scene: CanvasScene, fitted: Fitted, comparison: FitComparison, fit: EllipseFit
) -> None:
    """Draw the principal axes as arrows, thick as far as the points' spread along each."""
    assert comparison.derivation is not None
    stroke, factor = Stroke(pen.theme.contrast, 1.6), comparison.derivation.factor
    names = [f"PC 1: a = {factor_text(factor)}·s₁", f"PC 2: b = {factor_text(factor)}·s₂"]
    if fitted.ellipse.projected:
        names = [f"PC 1 keeps {percent(comparison.variance_kept)} of the variance", "PC 2"]
    centre = scene.to_screen(fit.center)
    tips = scene.to_screen(fit.center + fit.axes * [[fit.a], [fit.b]])
    for name, spread, tip in zip(names, ("s₁", "s₂"), tips, strict=True):
        pen.arrow(centre, tip, stroke)
        if (length := np.hypot(*(tip - centre))) > 40 and not scene.picture:
            along = (tip - centre) / length
            side, across = along / np.abs(along).max(), along[::-1] * (1, -1)
            if "Labels" in scene.layers:
                pen.caption(name, tip + 10 * along, side, stroke.colour, scene.viewport.size)
            if factor > 1.2 and not fitted.ellipse.projected:
                end = centre + (tip - centre) / factor
                pen.segments([centre, end, end - 5 * across, end + 5 * across], stroke)
                pen.segments([centre, end - along], replace(stroke, width=3.2))
                pen.caption(spread, end + 18 * across, colour=stroke.colour)


def _draw_angle(pen: Pen, scene: CanvasScene, fit: EllipseFit) -> None:
    """Draw the turn from +x to the major axis, so that its direction is plain."""
    radius = min(0.4 * fit.b * scene.viewport.zoom, 44)
    if radius < (28 if scene.picture else 12) or "Labels" not in scene.layers:
        return
    turns, down = np.linspace(0, fit.angle, 25), math.copysign(1, scene.viewport.stretch)
    rays = np.column_stack([np.cos(turns), down * np.sin(turns)])
    centre, stroke = scene.to_screen(fit.center), Stroke(pen.theme.text, opacity=0.7)
    pen.line([centre + 1.5 * radius * rays[0], centre, centre + 1.5 * radius * rays[-1]], stroke)
    pen.line(centre + radius * rays, stroke)
    side = (0.6, -down)  # Behind the +x ray, where neither the arc nor an axis can be.
    pen.caption(f"{math.degrees(fit.angle):.1f}°", centre + np.multiply(side, (radius, 4)), side)


def _draw_densities(pen: Pen, scene: CanvasScene) -> None:
    outliers = [each.comparison.outliers for each in scene.ellipses if each.comparison]
    layers = {
        _DENSE: [e.ellipse.points for e in scene.ellipses if e.ellipse.count > MOST_DOTS],
        OUTLIER: [
            each / (1, abs(scene.viewport.stretch)) for each in outliers if len(each) > MOST_DOTS
        ],
        _SELECTED: [scene.selection.points] * (len(scene.selection.points) > MOST_DOTS),
    }
    most = 0
    for colour, sets in layers.items() if "Points" in scene.layers else ():
        points = in_view(sets, scene.viewport)
        most = max(most, len(points))
        if colour == _DENSE and len(points) <= MOST_DOTS:  # From close by they can be told apart.
            _draw_dots(pen, scene.viewport.to_screen(points), 2.5)
        elif len(points):
            draw_tile(pen.painter, scene.viewport, density(points, scene.viewport, colour, most))


def _draw_dots(pen: Pen, positions: Array, radius: float) -> None:
    pen.dots(positions, radius, pen.theme.text, Stroke(pen.theme.base, opacity=0.9))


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


def draw_scale_bar(pen: Pen, scene: CanvasScene, left: float, bottom: float) -> float:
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


def draw_legend(pen: Pen, scene: CanvasScene) -> None:
    """Draw it at the bottom right, where neither principal axis ever points."""
    if entries := _legend_entries(scene, pen.theme):
        metrics = pen.painter.fontMetrics()
        width, line = max(map(metrics.horizontalAdvance, entries)) + 54, metrics.height() + 2
        left, top = (scene.viewport.size - (width + MARGIN, line * (len(entries) + 2))).tolist()
        pen.plate(QRectF(left, top, width, line * len(entries) + 10))
        for row, (text, stroke) in enumerate(entries.items()):
            _draw_entry(pen, text, stroke, left, top + 5 + line * (row + 0.5))


def figure_of(scene: CanvasScene, bounds: Array) -> Figure:
    """Return what is in view of a rectangle (2, 2) of the data, whatever the window's size."""
    view = scene.viewport
    shown = np.clip(bounds, *np.sort(view.corners, axis=0))
    width, height, margin = _FIGURE_SIDE, 0.7 * _FIGURE_SIDE, 90.0
    if scene.picture:
        sides = np.ptp(view.to_screen(shown), axis=0)
        (width, height), margin = np.maximum(_FIGURE_SIDE * sides / sides.max(), 16).tolist(), 0
    view = replace(view, width=width, height=height, margin=margin, picture=None).fitting(shown)
    view = replace(view, picture=scene.viewport.picture)
    scene = replace(scene, viewport=view, selection=NO_SELECTION)
    return Figure(width, height + _FOOTER * bool(scene.picture), partial(_draw_figure, scene))


def _draw_figure(scene: CanvasScene, painter: QPainter, pixel_ratio: float) -> None:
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


def _legend_entries(scene: CanvasScene, theme: Colours) -> dict[str, Stroke]:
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
                entries[title] = _chosen_stroke(scene, fitted, theme)
        if with_band := _banded(scene, fitted):
            colour = Stroke.of_fit(with_band.method, theme, chosen=True).colour
            entries["95% band"] = Stroke(colour, 9, opacity=_BAND_OPACITY)
        if ellipse.generator:
            entries["True ellipse"] = _truth_stroke(theme)
        if fitted.comparison and len(fitted.comparison.outliers):
            entries["Outlier, left out"] = Stroke(OUTLIER, 1.8)
    return entries


def _round_length(most: float) -> float:
    """Return the greatest of 1, 2 or 5 times a power of ten that is no more than `most`."""
    power = 10.0 ** math.floor(math.log10(most))
    return power * next((step for step in (5, 2) if step * power <= most), 1)
