"""The status bar: what is running, how far it is, and Cancel."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar, QPushButton, QStatusBar

from pcadesk.gui.controls import described, label, panel, row
from pcadesk.model.notices import Notices
from pcadesk.model.worker import Worker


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
