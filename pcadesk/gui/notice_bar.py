"""Problems and questions, shown inline above the tabs."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QPushButton, QToolButton, QWidget

from pcadesk.gui.controls import column, described, label, row
from pcadesk.gui.theme import GAP, colours
from pcadesk.model.notices import Notice, Notices


class NoticeBar(QWidget):
    """Holds the lasting notices, and the newest of the others."""

    def __init__(self, notices: Notices) -> None:
        super().__init__()
        self.setObjectName("notices")
        self._lines: dict[Notice, QWidget] = {}
        self._column = column(gap=1)
        self.setLayout(self._column)
        notices.posted.connect(self._on_posted)
        notices.outdated.connect(self._on_outdated)

    @property
    def notices(self) -> list[Notice]:
        return list(self._lines)

    def answer(self, notice: Notice, offer: str | None) -> None:
        """Take a notice away, and do what one of its offers says."""
        if line := self._lines.pop(notice, None):
            line.hide()
            line.deleteLater()
            if offer:
                notice.offers[offer]()

    def _on_posted(self, notice: Notice) -> None:
        if notice.lasting and notice.sentence in [shown.sentence for shown in self.notices]:
            return
        self._on_outdated()
        line = self._lines[notice] = _NoticeLine(notice, partial(self.answer, notice))
        self._column.addWidget(line)
        line.show()

    def _on_outdated(self) -> None:
        for notice in self.notices:
            if not notice.lasting:
                self.answer(notice, None)


class _NoticeLine(QWidget):
    def __init__(self, notice: Notice, answer: Callable[[str | None], None]) -> None:
        super().__init__()
        text = label(notice.sentence, wrap=True)
        text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        layout = row()
        layout.setContentsMargins(GAP + 4, 4, 4, 4)
        layout.addWidget(text, 1)
        for offer in notice.offers:
            button = QPushButton(offer)
            button.clicked.connect(lambda _=False, offer=offer: answer(offer))
            layout.addWidget(button)
        dismiss = described(QToolButton(), "Dismiss", "Dismiss this notice")
        dismiss.setText("✕")
        dismiss.setAutoRaise(True)
        dismiss.clicked.connect(lambda: answer(None))
        layout.addWidget(dismiss)
        self.setLayout(layout)

    def paintEvent(self, event: QPaintEvent) -> None:
        QPainter(self).fillRect(self.rect(), QColor(colours().notice))
