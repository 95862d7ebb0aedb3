"""One fit's figures, with what it assumes and why it may not be trusted."""

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPalette
from PySide6.QtWidgets import QGridLayout, QLabel, QSizePolicy, QWidget

from pcadesk.document.ellipses import PointSet
from pcadesk.gui.controls import column, described, label, row
from pcadesk.gui.ellipse.pen import Pen, Stroke
from pcadesk.gui.theme import GAP, colours
from pcadesk.model.ellipse.answers import Outcome
from pcadesk.model.ellipse.readout import FIT_TITLES, assumption, notes, readings, remark, way_back

_LINES = {
    "x": ("Centre x", "Where the centre lies. On a photo, x counts from the left edge."),
    "y": ("Centre y", "Where the centre lies. On a photo, y counts down from the top edge."),
    "a": ("Semi-major a", "Half of the longest diameter."),
    "b": ("Semi-minor b", "Half of the shortest diameter."),
    "radius": ("Radius", "Half of the diameter."),
    "angle": ("Angle", "From +x towards +y to the major axis. On a photo, that is clockwise."),
    "area": ("Area", "π · a · b"),
    "perimeter": ("Perimeter", "The length of the outline."),
    "eccentricity": ("Eccentricity", "0 for a circle, and near 1 for a needle."),
    "rms": ("RMS residual", "How far a point typically lies from the outline."),
    "error": ("Off the truth", "The farthest that this fit strays from the true ellipse."),
}
_DETAILS = ("perimeter", "eccentricity", "rms")
"""Only the chosen fit shows these."""
_ERRORS = {
    "SE": "The standard error: how much this figure would vary with new points like these.",
    "95%": "The 95% interval reaches this far either way, by Student's t.",
}


class Card(QWidget):
    def __init__(self, *, chosen: bool) -> None:
        super().__init__()
        self._chosen = chosen
        self._swatch, self._title, self._assumption = _Swatch(), label(bold=True), label(faint=True)
        self._warning, self._notes = (
            label(faint=not chosen, wrap=True),
            label(faint=True, wrap=True),
        )
        self._wait = label()
        self._colour_warning()
        self._assumption.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        grid, right = QGridLayout(), Qt.AlignmentFlag.AlignRight
        grid.setVerticalSpacing(1)
        grid.setHorizontalSpacing(GAP + 2)
        grid.setColumnStretch(0, 1)
        self._heads = [
            described(label(name, faint=True), name, tip) for name, tip in _ERRORS.items()
        ]
        for position, head in enumerate(self._heads):
            grid.addWidget(head, 0, position + 2, right)
        self._lines: dict[str, list[QLabel]] = {}
        for line, (key, (name, tip)) in enumerate(_LINES.items(), 1):
            if chosen or key not in _DETAILS:
                cells = [label(name), label(bold=chosen), label(faint=True), label(faint=True)]
                for position, cell_tip in enumerate((tip, tip, *_ERRORS.values())):
                    described(cells[position], "", cell_tip)
                    grid.addWidget(
                        cells[position],
                        line,
                        position,
                        right if position else Qt.AlignmentFlag.AlignLeft,
                    )
                self._lines[key] = cells
        heading = column(row(self._swatch, self._title, None), self._assumption, gap=0)
        self.setLayout(column(heading, self._wait, self._warning, grid, self._notes, None, gap=4))

    def show_fit(self, method: str, outcome: Outcome | None, ellipse: PointSet, unit: str) -> None:
        """Show a method's outcome, which is None while it is being worked out."""
        self._swatch.show_fit(method, self._chosen)
        self._title.setText(f"{FIT_TITLES[method]} fit")
        self._assumption.setText(assumption(method, ellipse))
        found = readings(outcome, unit) if outcome else {}
        for key, (name, value, error, interval) in self._lines.items():
            reading = found.get(key)
            name.setVisible(reading is not None)
            _show(value, reading.value + reading.unit if reading else "")
            has_errors = reading is not None and reading.error and self._chosen
            _show(error, reading.error if reading and has_errors else "")
            _show(interval, f"± {reading.interval}" if reading and has_errors else "")
        for head in self._heads:
            head.setVisible(self._chosen and bool(found and found["x"].error))
        remarks = remark(outcome) if outcome else "Fitting…"
        if outcome and self._chosen:
            remarks += way_back(outcome, ellipse)
        is_doubt = outcome and not outcome.lacking
        _show(self._warning, remarks if is_doubt else "")
        _show(self._wait, "" if is_doubt else remarks)
        _show(self._notes, " ".join(notes(outcome)) if outcome else "")

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange:
            self._colour_warning()

    def _colour_warning(self) -> None:
        """A comparison's warning is quieter, since its fit does not go into the results."""
        if self._chosen:
            palette = QPalette()
            palette.setColor(QPalette.ColorRole.WindowText, QColor(colours().warning))
            self._warning.setPalette(palette)


class _Swatch(QWidget):
    """A piece of the fit's line."""

    def __init__(self) -> None:
        super().__init__()
        self.setFixedSize(26, 10)
        self._fit = "pca", False

    def show_fit(self, method: str, chosen: bool) -> None:
        if (method, chosen) != self._fit:
            self._fit = method, chosen
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        stroke = Stroke.of_fit(self._fit[0], colours(), chosen=self._fit[1])
        with QPainter(self) as painter:
            Pen(painter, colours(), on_photo=False).line([(1, 5), (25, 5)], stroke)


def _show(cell: QLabel, text: str) -> None:
    cell.setText(text)
    cell.setVisible(bool(text))
