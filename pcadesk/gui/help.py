"""The offline help pages, and the About box."""

from functools import partial

from PySide6.QtCore import Qt, qVersion
from PySide6.QtGui import QTextBlockFormat, QTextCursor
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QTextBrowser, QWidget

from pcadesk import __version__
from pcadesk.files.resources import RESOURCES, SAMPLES
from pcadesk.gui.actions import Actions, ActionSpec, Key
from pcadesk.gui.controls import column, described, strip_icons
from pcadesk.gui.theme import GAP

# fmt: off
PAGES = {
    "images": ActionSpec("HelpImages", "help", "What &PCA Does to an Image",
                         "The idea, in a screen or two", Key.HelpContents),
    "numbers": ActionSpec("HelpNumbers", "help", "What the &Numbers Mean",
                          "Variation kept, likeness and the rest"),
    "noise": ActionSpec("HelpNoise", "help", "Noise and &Spectra",
                        "Denoising, and images with many bands"),
    "ellipses": ActionSpec("HelpEllipses", "help", "&Measuring Ellipses",
                           "Finding objects, and which fit to use"),
    "about": ActionSpec("About", "about", "&About PCA Desk", "The version, licence and credits"),
}
"""By their names in resources/help."""
# fmt: on


def add_help_actions(actions: Actions, window: QWidget) -> None:
    actions.add(PAGES.values())
    for page, spec in PAGES.items():
        actions.bind(spec.name, partial(_show, page, window))


def _show(page: str, parent: QWidget) -> None:
    text = (RESOURCES / "help" / f"{page}.md").read_text("utf-8")
    if page == "about":
        credits = (SAMPLES / "CREDITS.md").read_text("utf-8")
        text = text.format(version=__version__, qt=qVersion()) + "\n#" + credits
    _Page(parent, "About PCA Desk" if page == "about" else "PCA Desk Help", text).show()


class _Page(QDialog):
    def __init__(self, parent: QWidget, title: str, markdown: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        browser = described(QTextBrowser(), title)
        browser.setOpenExternalLinks(True)
        browser.document().setDocumentMargin(2 * GAP)
        browser.setMarkdown(markdown)
        _space_out(browser)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        buttons.rejected.connect(self.close)
        self.setLayout(column(browser, buttons, margin=GAP))
        strip_icons(self)
        self.resize(700, min(600, parent.height() - 4 * GAP))


def _space_out(browser: QTextBrowser) -> None:
    """Give headings room above them, which Qt's Markdown does not."""
    room = QTextBlockFormat()
    room.setTopMargin(2 * GAP)
    room.setBottomMargin(GAP)
    block = browser.document().begin()
    while block.isValid():
        if block.blockFormat().headingLevel():
            QTextCursor(block).mergeBlockFormat(room)
        block = block.next()
