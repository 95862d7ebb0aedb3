"""Says which images of a set are outliers or excluded, when any are."""

from PySide6.QtWidgets import QPushButton, QWidget

from pcadesk.core.wording import count
from pcadesk.gui.actions import Actions
from pcadesk.gui.controls import column, described, label, panel, row
from pcadesk.model.images.diagnostics import OutlierKind
from pcadesk.model.images.model import ImagesModel

REASONS = {
    OutlierKind.BLANK: "blank",
    OutlierKind.SCORES: "far out in its scores (T²)",
    OutlierKind.RESIDUAL: "unlike anything that the eigenimages can rebuild (residual)",
}


class OutlierRows(QWidget):
    def __init__(self, model: ImagesModel, actions: Actions) -> None:
        super().__init__()
        self._pca, self._view, self._diagnostics = model.pca, model.view, model.diagnostics
        self._notices = model.notices
        self._outliers, self._excluded = label(), label()
        described(
            self._outliers,
            "Outliers",
            "Images whose scores (T²) or residual are far beyond those of the others. They are "
            "framed in the strip.",
        )
        show = described(QPushButton("Show"), "Show the next outlier", "Go to the next outlier")
        exclude = described(QPushButton("Exclude"), "Exclude", actions["ExcludeOdd"].statusTip())
        include = described(
            QPushButton("Include All"), "Include all", actions["IncludeAll"].statusTip()
        )
        for button in (show, exclude):
            button.setFixedWidth(button.fontMetrics().horizontalAdvance(button.text()) + 20)
        self._outliers_row = panel(row(self._outliers, None, show, exclude, gap=4))
        self._excluded_row = panel(row(self._excluded, None, include, gap=4))
        self.setLayout(column(self._outliers_row, self._excluded_row, gap=4))
        show.clicked.connect(self._on_show_clicked)
        exclude.clicked.connect(actions["ExcludeOdd"].trigger)
        include.clicked.connect(actions["IncludeAll"].trigger)
        self._diagnostics.outliers_changed.connect(self._on_outliers_changed)
        self._pca.analysis_changed.connect(self._on_outliers_changed)
        self._on_outliers_changed()

    def _on_show_clicked(self) -> None:
        outliers = sorted(self._diagnostics.outliers)
        position = next((i for i in outliers if i > self._view.position), outliers[0])
        self._view.choose(position)
        reason = REASONS[self._diagnostics.outliers[position]]
        self._notices.mentioned.emit(f"Image {position + 1:,} is {reason}.")

    def _on_outliers_changed(self) -> None:
        outliers, excluded = len(self._diagnostics.outliers), len(self._pca.excluded)
        self._outliers.setText(count(outliers, "outlier"))
        self._excluded.setText(f"{excluded:,} excluded")
        self._outliers_row.setVisible(outliers > 0)
        self._excluded_row.setVisible(excluded > 0)
        self.setVisible(outliers + excluded > 0)
