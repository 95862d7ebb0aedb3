"""Says which images of a set are odd or excluded, when any are."""

from PySide6.QtWidgets import QPushButton, QWidget

from pcadesk.core.wording import count
from pcadesk.gui.actions import Actions
from pcadesk.gui.controls import column, described, label, panel, row
from pcadesk.model.images.model import ImagesModel


class OddImages(QWidget):
    def __init__(self, model: ImagesModel, actions: Actions) -> None:
        super().__init__()
        self._pca, self._view, self._findings = model.pca, model.view, model.diagnostics
        self._notices = model.notices
        self._odd, self._excluded = label(), label()
        described(
            self._odd,
            "Odd images",
            "Images whose scores (T²) or residual are far beyond those of the others. They are "
            "framed in the strip.",
        )
        show = described(QPushButton("Show"), "Show the next odd image", "Go to the next odd image")
        exclude = described(QPushButton("Exclude"), "Exclude", actions["ExcludeOdd"].statusTip())
        include = described(
            QPushButton("Include All"), "Include all", actions["IncludeAll"].statusTip()
        )
        for button in (show, exclude):
            button.setFixedWidth(button.fontMetrics().horizontalAdvance(button.text()) + 20)
        self._odd_row = panel(row(self._odd, None, show, exclude, gap=4))
        self._excluded_row = panel(row(self._excluded, None, include, gap=4))
        self.setLayout(column(self._odd_row, self._excluded_row, gap=4))
        show.clicked.connect(self._show_next)
        exclude.clicked.connect(actions["ExcludeOdd"].trigger)
        include.clicked.connect(actions["IncludeAll"].trigger)
        self._findings.odd_changed.connect(self._show_counts)
        self._show_counts()

    def _show_next(self) -> None:
        odd = sorted(self._findings.odd)
        position = next((i for i in odd if i > self._view.position), odd[0])
        self._view.choose(position)
        self._notices.mentioned.emit(f"Image {position + 1:,} is {self._findings.odd[position]}.")

    def _show_counts(self) -> None:
        odd, excluded = len(self._findings.odd), len(self._pca.excluded)
        self._odd.setText(count(odd, "odd image"))
        self._excluded.setText(f"{excluded:,} excluded")
        self._odd_row.setVisible(odd > 0)
        self._excluded_row.setVisible(excluded > 0)
        self.setVisible(odd + excluded > 0)
