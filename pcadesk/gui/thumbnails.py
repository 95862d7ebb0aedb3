"""A list of small pictures that makes only those in view, so that thousands scroll smoothly."""

from functools import lru_cache
from typing import Any

from PySide6.QtCore import (
    QModelIndex,
    QPersistentModelIndex,
    QRect,
    QSize,
    QStringListModel,
    Qt,
    Signal,
)
from PySide6.QtGui import QColor, QImage, QPainter, QPen
from PySide6.QtWidgets import (
    QFrame,
    QListView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
)

from pcadesk.gui.controls import tooltip
from pcadesk.gui.theme import colours

Index = QModelIndex | QPersistentModelIndex
_PADDING = 5


class Thumbnails(QListView):
    """A subclass says what each entry looks like."""

    chosen = Signal(int)

    def __init__(self, flow: QListView.Flow) -> None:
        super().__init__()
        self.room = QSize(64, 64)
        """The size of the space for one picture."""
        self.cached_picture = lru_cache(256)(self._fitted_picture)
        self._entries = _Entries(self)
        self._is_following = False
        self.setModel(self._entries)
        self.setItemDelegate(_Delegate(self))
        self.setFlow(flow)
        self.setUniformItemSizes(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.setHorizontalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.selectionModel().selectionChanged.connect(self._on_selection_changed)

    def picture(self, row: int, longest: int) -> QImage:
        raise NotImplementedError

    def caption(self, row: int) -> str:
        raise NotImplementedError

    def tip(self, row: int) -> str:
        raise NotImplementedError

    def is_dimmed(self, row: int) -> bool:
        raise NotImplementedError

    def decorate(self, painter: QPainter, row: int, box: QRect, is_pointed_at: bool) -> None:
        """Draw on top of the picture in `box`."""

    @property
    def cell(self) -> QSize:
        return self.room + QSize(2 * _PADDING, 2 * _PADDING + self.fontMetrics().height())

    def picture_box(self, row: int) -> QRect:
        cell = self.visualRect(self._entries.index(row))
        box = QRect(cell.topLeft(), self.thumbnail(row).deviceIndependentSize().toSize())
        down = _PADDING + (self.room.height() - box.height()) // 2
        return box.translated((cell.width() - box.width()) // 2, down)

    def thumbnail(self, row: int) -> QImage:
        return self.cached_picture(row, self.devicePixelRatioF(), colours())

    def set_count(self, count: int) -> None:
        """Have this many entries, keeping the place. Their pictures are made afresh."""
        bars = self.horizontalScrollBar(), self.verticalScrollBar()
        places = [bar.value() for bar in bars]
        self._entries.setStringList([""] * count)
        self.doItemsLayout()
        for bar, place in zip(bars, places, strict=True):
            bar.setValue(place)
        self.redraw()

    def redraw(self) -> None:
        self.cached_picture.cache_clear()
        self.viewport().update()

    def show_choice(self, row: int | None) -> None:
        """Select a row, or none, without emitting `chosen`."""
        self._is_following = True
        if row is None:
            self.clearSelection()
        elif self.selectedIndexes() != [self._entries.index(row)]:
            self.setCurrentIndex(self._entries.index(row))
        self._is_following = False

    def _on_selection_changed(self) -> None:
        if (selected := self.selectedIndexes()) and not self._is_following:
            self.chosen.emit(selected[0].row())

    def _fitted_picture(self, row: int, ratio: float, theme: object) -> QImage:
        room, modes = self.room * ratio, Qt.TransformationMode
        image = self.picture(row, int(1.5 * max(room.width(), room.height())))
        if image.isNull():
            return image
        is_blocky = 2 * image.width() <= room.width() and 2 * image.height() <= room.height()
        size = image.size().scaled(room, Qt.AspectRatioMode.KeepAspectRatio).expandedTo(QSize(1, 1))
        mode = modes.FastTransformation if is_blocky else modes.SmoothTransformation
        image = image.scaled(size, mode=mode)
        image.setDevicePixelRatio(ratio)
        return image


class _Entries(QStringListModel):
    """Counts in C++, which a view does for every row, and asks Python only for what is shown."""

    def __init__(self, view: Thumbnails) -> None:
        super().__init__(view)
        self._view = view

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if not index.isValid():
            return None
        if role in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.AccessibleTextRole):
            return self._view.caption(index.row())
        if role == Qt.ItemDataRole.DecorationRole:
            return self._view.thumbnail(index.row())
        return tooltip(self._view.tip(index.row())) if role == Qt.ItemDataRole.ToolTipRole else None


class _Delegate(QStyledItemDelegate):
    def __init__(self, view: Thumbnails) -> None:
        super().__init__(view)
        self._view = view

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return self._view.cell

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        view, row, theme, flags = self._view, index.row(), colours(), QStyle.StateFlag
        cell: QRect = option.rect
        painter.save()
        selected = option.state & flags.State_Selected
        if selected or option.state & flags.State_HasFocus:
            tint = QColor(theme.accent)
            tint.setAlpha(45 if selected else 0)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(QColor(theme.accent), 1.5 if selected else 0.5))
            painter.setBrush(tint)
            painter.drawRoundedRect(cell.adjusted(1, 1, -1, -1), 4, 4)
        box, is_dimmed = view.picture_box(row), view.is_dimmed(row)
        painter.setOpacity(0.35 if is_dimmed else 1)
        painter.drawImage(box.topLeft(), view.thumbnail(row))
        painter.setOpacity(0.6 if is_dimmed else 1)
        font = painter.font()
        font.setPointSizeF(font.pointSizeF() * 0.9)
        painter.setFont(font)
        painter.setPen(QColor(theme.text))
        elide = Qt.TextElideMode.ElideMiddle
        text = painter.fontMetrics().elidedText(view.caption(row), elide, cell.width() - 4)
        bottom = Qt.AlignmentFlag.AlignBottom | Qt.AlignmentFlag.AlignHCenter
        painter.drawText(cell.adjusted(0, 0, 0, -3), bottom, text)
        painter.setOpacity(1)
        view.decorate(painter, row, box, bool(option.state & flags.State_MouseOver))
        painter.restore()
