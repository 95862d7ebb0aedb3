"""What the window tells the user: notices above the tabs, and progress in the status bar."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QProgressBar, QPushButton, QStatusBar, QWidget

from pcadesk.gui.controls import column, described, dismiss_button, label, panel, row
from pcadesk.gui.theme import GAP, colours
from pcadesk.model.notices import Notice, Notices
from pcadesk.model.worker import Worker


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
        dismiss = dismiss_button("Dismiss this notice")
        dismiss.clicked.connect(lambda: answer(None))
        layout.addWidget(dismiss)
        self.setLayout(layout)

    def paintEvent(self, event: QPaintEvent) -> None:
        QPainter(self).fillRect(self.rect(), QColor(colours().notice))


class StatusBar(QStatusBar):
    def __init__(self, worker: Worker, notices: Notices) -> None:
        super().__init__()
        self._worker = worker
        self._text = label(faint=True)
        self._progress = described(QProgressBar(), "Progress")
        self._progress.setTextVisible(False)
        self._progress.setFixedSize(140, 8)
        cancel = described(QPushButton("Ca&ncel"), "Cancel", "Stop what is running")
        cancel.setObjectName("cancelButton")
        cancel.setFixedHeight(self.fontMetrics().height() + 4)
        self._activity = panel(row(None, self._text, self._progress, cancel))
        self.setSizeGripEnabled(False)
        self.addPermanentWidget(self._activity)
        self.setMinimumHeight(self.sizeHint().height())
        self._activity.hide()
        # Polled, so that a job which ends within a blink never flashes up.
        self._timer = QTimer(self, interval=100)
        self._timer.timeout.connect(self._show_activity)
        cancel.clicked.connect(self._on_cancel_clicked)
        worker.changed.connect(self._on_worker_changed)
        notices.mentioned.connect(self._on_mentioned)

    def _on_mentioned(self, sentence: str) -> None:
        self.showMessage(sentence, 6000)

    def _on_worker_changed(self) -> None:
        if not self._timer.isActive() and self._worker.visible_jobs:
            self._timer.start()

    def _show_activity(self) -> None:
        jobs = self._worker.visible_jobs
        self._activity.setVisible(bool(jobs))
        if jobs:
            self._text.setText(f"{jobs[0].label}…")
            self._progress.setValue(round(100 * jobs[0].share))
        else:
            self._timer.stop()

    def _on_cancel_clicked(self) -> None:
        for job in self._worker.visible_jobs[:1]:
            self._worker.cancel(job)
