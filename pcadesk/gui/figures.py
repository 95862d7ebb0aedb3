"""Figures for a slide or a paper: drawn anew as SVG, PDF or PNG, never grabbed from the screen."""

import base64
import math
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QBuffer, QMarginsF, QRectF, QSizeF, Qt
from PySide6.QtGui import QAction, QFont, QImage, QPageSize, QPainter, QPdfWriter
from PySide6.QtWidgets import QApplication, QWidget

from pcadesk.document.image_set import FIGURE_HISTORY
from pcadesk.files.atomic import write_bytes
from pcadesk.gui.actions import Actions, ActionSpec
from pcadesk.gui.dialogs import ask_to_save
from pcadesk.model.tab import TabModel
from pcadesk.model.worker import Policy

FONT_PIXELS = 14
"""The height of a figure's ordinary text, in its own units."""

_FILE_TYPES = {"PNG": [".png"], "SVG": [".svg"], "PDF": [".pdf"]}
_LONGEST_SIDE, _LEAST_WIDTH, _MOST_PIXELS = 2400, 1600, 80e6
"""Of a PNG. 2,400 pixels are 300 to the inch across a page."""
_DOTS_PER_METRE = round(300 / 0.0254)
_UNITS_PER_INCH = 96


@dataclass(frozen=True)
class Figure:
    width: float
    height: float
    """In the units that `draw` paints in. About 800 across suits the size of the text."""
    draw: Callable[[QPainter, float], object]
    """Paints it on white, in `theme.LIGHT`'s colours. It runs on the worker, so it may be slow,
    and must touch only frozen values. The number is how many pixels of a picture fit a unit."""

    @property
    def scale(self) -> float:
        wanted = max(_LONGEST_SIDE / max(self.width, self.height), _LEAST_WIDTH / self.width)
        return min(wanted, math.sqrt(_MOST_PIXELS / (self.width * self.height)))

    def image(self) -> QImage:
        width, height = (math.ceil(side * self.scale) for side in (self.width, self.height))
        image = QImage(width, height, QImage.Format.Format_RGB32)
        image.fill(Qt.GlobalColor.white)
        with QPainter(image) as painter:
            painter.scale(self.scale, self.scale)
            self._paint(painter)
        image.setDotsPerMeterX(_DOTS_PER_METRE)  # Only now, since it would scale the fonts.
        image.setDotsPerMeterY(_DOTS_PER_METRE)
        image.setText("PCA Desk history", *FIGURE_HISTORY)  # So that it is never read as a sample.
        return image

    def write(self, path: Path) -> None:
        """Write the format that the suffix names."""
        formats = {".svg": self._svg, ".pdf": self._pdf}
        encode = formats.get(path.suffix.lower(), lambda _: png_bytes(self.image()))
        write_bytes(path, encode(path.stem))

    def _svg(self, title: str) -> bytes:
        from PySide6.QtSvg import QSvgGenerator

        buffer, svg = QBuffer(), QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)
        svg.setOutputDevice(buffer)
        svg.setResolution(_UNITS_PER_INCH)
        svg.setSize(QSizeF(self.width, self.height).toSize())
        svg.setViewBox(QRectF(0, 0, self.width, self.height))
        svg.setTitle(title)
        svg.setDescription("Made with PCA Desk")
        painter = _SvgPainter(svg)
        with painter:
            self._paint(painter)
        # Qt names only this system's font. Elsewhere, a viewer would fall back on a serif.
        text = re.sub(rb'(font-family="[^"]*)', rb"\1, sans-serif", buffer.data().data())
        return painter.with_images(text)

    def _pdf(self, title: str) -> bytes:
        buffer = QBuffer()
        buffer.open(QBuffer.OpenModeFlag.WriteOnly)
        pdf = QPdfWriter(buffer)
        inches = QSizeF(self.width, self.height) / _UNITS_PER_INCH
        match = QPageSize.SizeMatchPolicy.ExactMatch
        pdf.setPageSize(QPageSize(inches, QPageSize.Unit.Inch, "", match))
        pdf.setPageMargins(QMarginsF())
        pdf.setResolution(_UNITS_PER_INCH)
        pdf.setTitle(title)
        pdf.setCreator("PCA Desk")
        with QPainter(pdf) as painter:
            painter.setRenderHint(QPainter.RenderHint.LosslessImageRendering)
            self._paint(painter)
        return bytes(buffer.data().data())

    def _paint(self, painter: QPainter) -> None:
        font = QFont()
        font.setPixelSize(FONT_PIXELS)
        painter.setFont(font)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.fillRect(QRectF(0, 0, self.width, self.height), Qt.GlobalColor.white)
        self.draw(painter, self.scale)


class _SvgPainter(QPainter):
    """Encodes large images itself, because Qt would hold the GIL for a second to do so.

    It draws one labelled pixel in the place of each, which `with_images` then replaces.
    """

    def __init__(self, device: Any) -> None:
        super().__init__(device)
        self._images: list[bytes] = []

    def drawImage(self, target: Any, image: Any, *more: Any) -> None:
        if not hasattr(target, "width") or image.width() * image.height() < 250_000:
            super().drawImage(target, image, *more)
            return
        part = image.copy(QRectF(more[0]).toRect()) if more else image
        label = QImage(1, 1, QImage.Format.Format_RGB32)
        label.fill(Qt.GlobalColor.white)
        label.setText("placeholder", f"{len(self._images)};")
        self._images.append(base64.b64encode(png_bytes(part)))
        super().drawImage(target, label)

    def with_images(self, svg: bytes) -> bytes:
        def fill_in(match: re.Match[bytes]) -> bytes:
            label = re.search(rb"tEXtplaceholder\0(\d+);", base64.b64decode(match[2]))
            return match[1] + self._images[int(label[1])] if label else match[0]

        return re.sub(rb'("data:image/png;base64,)([^"]{1,400})(?=")', fill_in, svg)


def png_bytes(image: QImage) -> bytes:
    buffer = QBuffer()
    image.save(buffer, "PNG", 80)  # type: ignore[call-overload]  # For PNG, 80 is light and quick.
    return bytes(buffer.data().data())


@dataclass(frozen=True)
class FigureSpec:
    name: str
    """Its actions are "Export" and "Copy" followed by this. Enable the first; the other follows."""
    text: str
    """For the menus, with an ampersand."""
    make: Callable[[], Figure | None]
    """Called on the GUI thread, where it freezes what is to be drawn."""


def add_figure_actions(
    specs: Iterable[FigureSpec], actions: Actions, tab: int, model: TabModel, parent: QWidget
) -> None:
    """Offer each figure under File › Export Figure and Edit › Copy Figure."""
    copying = model.worker.queue(Policy.REPLACE)

    def export(spec: FigureSpec) -> None:
        if figure := spec.make():
            what = spec.text.replace("&", "").lower().replace(" ", "-")
            subject = Path(parent.window().windowFilePath()).stem
            export_figure(figure, f"{subject}-{what}".lstrip("-"), model, parent)

    def copy(spec: FigureSpec) -> None:
        if figure := spec.make():
            copying.submit(lambda _: figure.image(), on_drawn, "Copying the figure")

    def on_drawn(image: QImage) -> None:
        QApplication.clipboard().setImage(image)
        model.notices.mentioned.emit("Copied the figure.")

    for spec in specs:
        exported, copied = f"Export{spec.name}", f"Copy{spec.name}"
        actions.add(
            [
                ActionSpec(exported, "Figures", f"{spec.text}…", "Save it as PNG, SVG or PDF"),
                ActionSpec(copied, "FigureCopies", spec.text, "Copy it as a picture"),
            ],
            tab,
        )
        actions.bind(exported, partial(export, spec))
        actions.bind(copied, partial(copy, spec))
        actions[exported].changed.connect(partial(_follow, actions[exported], actions[copied]))


def _follow(leader: QAction, action: QAction) -> None:
    disable_because(action, leader.toolTip().partition("\n")[2])
    action.setEnabled(leader.isEnabled())


def disable_because(action: QAction, reason: str) -> None:
    """Grey a command and give the reason in its tooltip. With no reason, enable it."""
    action.setToolTip("\n".join([action.toolTip().partition("\n")[0], reason]).strip())
    action.setEnabled(not reason)


def export_figure(figure: Figure, stem: str, model: TabModel, parent: QWidget) -> None:
    """Ask where, and write the figure there."""
    if path := ask_to_save(parent, "Export the Figure", stem, _FILE_TYPES):
        model.writes.submit(path, lambda _: figure.write(path))
