"""What the picture panel shows, as a frozen value, and the frames that are rendered from it."""

from dataclasses import dataclass, field

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPixmap, QTransform

from pcadesk.core.arrays import Array
from pcadesk.core.display import ColourScale, Contrast
from pcadesk.core.layouts import MOST_COLOURS
from pcadesk.core.rasters import Patch, Pixels, Raster, Sum
from pcadesk.core.wording import number
from pcadesk.gui.painting import image_like, to_qimage
from pcadesk.gui.theme import GAP
from pcadesk.model.images.view import CompareMode, Original

Align = Qt.AlignmentFlag
_MOST_WRITTEN_PIXELS = 400
_DRAFT_PIXELS = 900_000
_HIGHLIGHT = 255, 176, 0


@dataclass(frozen=True)
class PanelPicture:
    raster: Raster
    caption: str
    colouring: ColourScale | Contrast | None = None
    """For values that are not in the images' units. Without it, the scene's contrast applies."""
    has_values: bool = True
    """False where the numbers are only colours, and so not worth reading out."""


@dataclass(frozen=True)
class ImageScene:
    """Two pictures of one size to compare, or one by itself."""

    left: PanelPicture | None
    right: PanelPicture | None
    contrast: Contrast
    original: Original | None = None
    """Gives the pictures their transparency and their colour profile."""
    comparison: CompareMode = CompareMode.WIPE
    selection: Raster | None = None
    """True where pixels are highlighted."""
    pixel_aspect: float = 1.0
    """A pixel's height over its width."""

    @property
    def pictures(self) -> list[PanelPicture]:
        return [picture for picture in (self.left, self.right) if picture]

    @property
    def size(self) -> tuple[int, int]:
        """Height and width."""
        return self.pictures[0].raster.size


@dataclass(frozen=True, eq=False)
class Layer:
    """A patch of a picture, in colours."""

    image: QImage
    patch: Patch
    values: Array = field(repr=False)
    """(h, w, c)."""


@dataclass(frozen=True, eq=False)
class RenderedFrame:
    scene: ImageScene
    left: Layer | None
    right: Layer | None
    selection: Layer | None


@dataclass(frozen=True)
class FrameRequest:
    scene: ImageScene
    patch: Patch
    is_draft: bool = False
    """Whether the right picture may be coarser, so that it keeps up with a drag."""
    previous: RenderedFrame | None = field(default=None, compare=False)
    """Its layers are used again where they still apply."""


def is_slow(scene: ImageScene, patch: Patch) -> bool:
    """Say whether a draft of this frame would be much quicker."""
    raster = scene.right.raster if scene.right else None
    if raster is None or isinstance(raster, Pixels):
        return False
    if isinstance(raster, Sum) and raster.scores.size > _DRAFT_PIXELS // 2:
        return True
    return patch.coarsened(_DRAFT_PIXELS) != patch


def render(request: FrameRequest) -> RenderedFrame:
    scene, patch, previous = request.scene, request.patch, request.previous
    left = right = selection = None
    if previous and previous.left and previous.left.patch == patch:
        old = previous.scene
        left = previous.left if (old.left, old.contrast) == (scene.left, scene.contrast) else None
        selection = previous.selection if old.selection == scene.selection else None
    if scene.left and left is None:
        left = render_layer(scene, scene.left, patch)
    if scene.selection and selection is None:
        share = scene.selection.values(patch)
        tint = np.broadcast_to(np.array(_HIGHLIGHT, np.uint8), (*share.shape[:2], 3))
        selection = Layer(to_qimage(tint, (share * 170).astype(np.uint8)), patch, share)
    if scene.right and request.is_draft:
        right = _render_draft(scene, scene.right, patch.coarsened(_DRAFT_PIXELS), previous)
    elif scene.right:
        right = render_layer(scene, scene.right, patch)
    return RenderedFrame(scene, left, right, selection)


def _render_draft(
    scene: ImageScene, picture: PanelPicture, patch: Patch, previous: RenderedFrame | None
) -> Layer:
    raster, values = picture.raster, None
    before, layer = (previous.scene.right, previous.right) if previous else (None, None)
    if isinstance(raster, Sum) and before and layer and layer.patch == patch:
        values = raster.values_after(before.raster, layer.values, patch)
    return render_layer(scene, picture, patch, values)


def render_layer(
    scene: ImageScene, picture: PanelPicture, patch: Patch, values: Array | None = None
) -> Layer:
    """Return a patch of a picture in colours. Pass its `values` if they are known already."""
    values, original = picture.raster.values(patch) if values is None else values, scene.original
    if picture.colouring or original is None:
        image = to_qimage((picture.colouring or scene.contrast).colours(values))
    else:
        alpha = original.alpha.values(patch) if original.alpha else None
        image = image_like(original.images, values, scene.contrast, alpha)
    return Layer(image, patch, values)


def draw_layer(painter: QPainter, layer: Layer, transform: QTransform, clip: QRectF) -> None:
    """Draw a layer where `transform` puts its picture."""
    painter.save()
    painter.setClipRect(clip)
    patch = layer.patch
    cell = QSizeF(transform.m11(), transform.m22()) * patch.step
    corner = transform.map(QPointF(patch.left, patch.top) * patch.step)
    # Close up, people want to see the pixels themselves.
    is_one_to_one = cell * painter.device().devicePixelRatioF() == QSizeF(1, 1)
    side = min(cell.width(), cell.height())
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, side < 6 and not is_one_to_one)
    across, down = patch.right - patch.left, patch.bottom - patch.top
    size = QSizeF(across * cell.width(), down * cell.height())
    painter.drawImage(QRectF(corner, size), layer.image)
    are_few = patch.exact and across * down <= _MOST_WRITTEN_PIXELS
    if are_few and side > 3.5 * painter.fontMetrics().height():
        _write_values(painter, layer, QRectF(corner, cell))
    painter.restore()


def draw_chequers(painter: QPainter, box: QRectF) -> None:
    """Draw what shows through a transparent picture."""
    squares = np.kron([[255, 205], [205, 255]], np.ones((GAP, GAP))).astype(np.uint8)
    painter.drawTiledPixmap(box, QPixmap.fromImage(to_qimage(squares[..., None])))


def draw_badge(painter: QPainter, text: str, room: QRectF, where: Align) -> None:
    """Write a caption in a corner, legibly on any picture."""
    room = room.adjusted(2 * GAP, GAP + 3, -2 * GAP, -GAP - 3)
    shown = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, int(room.width()))
    if shown and (shown == text or len(shown) > 12):
        box = painter.boundingRect(room, where | Qt.TextFlag.TextSingleLine, shown)
        draw_plate(painter, box)
        painter.drawText(box, Qt.TextFlag.TextSingleLine, shown)


def draw_plate(painter: QPainter, box: QRectF) -> None:
    """Draw a dark ground for text, and take a white pen."""
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(20, 22, 26, 215))
    painter.drawRoundedRect(box.adjusted(-GAP, -3, GAP, 3), 4, 4)
    painter.setPen(QColor("white"))


def draw_colour_bar(painter: QPainter, scale: ColourScale, layer: Layer, box: QRectF) -> None:
    ramp = np.linspace(scale.low, scale.high, 255)[None, :, None]
    colours = scale.colours(
        np.repeat(ramp, 3 if 1 < layer.values.shape[2] <= MOST_COLOURS else 1, axis=2)
    )
    painter.drawImage(QRectF(box.x(), box.y() + 3, box.width(), 8), to_qimage(colours))
    marks = {Align.AlignLeft: scale.low, Align.AlignRight: scale.high}
    if scale.is_signed:
        marks[Align.AlignHCenter] = 0
    for side, value in marks.items():
        painter.drawText(box, side | Align.AlignBottom, number(value, 3))


def _write_values(painter: QPainter, layer: Layer, first: QRectF) -> None:
    """Write each pixel's values on it. `first` is where the top left one is."""
    values, font = layer.values, painter.font()
    room = min(first.width() / 4.5, first.height() / (1.6 * values.shape[2]))
    font.setPixelSize(int(min(room, 26)) or 1)
    painter.setFont(font)
    image = layer.image.scaled(*values.shape[1::-1])
    for row, column in np.ndindex(values.shape[:2]):
        is_dark = image.pixelColor(column, row).lightness() < 140
        painter.setPen(QColor("white" if is_dark else "black"))
        channels = values[row, column].tolist()
        text = "\n".join(number(round(each, 3) if abs(each) < 1 else each) for each in channels)
        box = first.translated(column * first.width(), row * first.height())
        painter.drawText(box, Align.AlignCenter, text)
