import pytest
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QAbstractButton, QMenu, QTabBar

from pcadesk.files.resources import SAMPLES
from tests.gui.user import find, trigger


@pytest.mark.parametrize(
    ("action", "names"),
    [
        ("actionWipe", {"strip", "imagePanel"}),
        ("actionScores", {"imagePanel", "centreBox", "kSlider", "kSpinBox", "gallery"}),
        ("actionShowEllipse", {"ellipseCanvas"}),
    ],
)
def test_tab_goes_round_all_controls_and_each_has_a_name(start, action, names):
    window = start(SAMPLES / "noisy-stack.tif")
    trigger(window, action)
    visited = []
    for _ in range(100):
        window.focusNextChild()
        visited.append(window.focusWidget())
    assert names <= {widget.objectName() for widget in visited[50:]}
    for widget in visited:
        assert widget.accessibleName() or isinstance(widget, QAbstractButton | QTabBar)


@pytest.mark.parametrize("tab", [0, 1])
def test_no_two_actions_share_a_shortcut_or_a_menu_letter(window, tab):
    find(window, "tabs").setCurrentIndex(tab)
    offered = [action for action in window.findChildren(QAction) if action.isVisible()]
    keys = [key.toString() for action in offered for key in action.shortcuts()]
    assert sorted(keys) == sorted(set(keys))
    for menu in window.findChildren(QMenu):
        texts = [action.text().lower() for action in menu.actions() if action.isVisible()]
        letters = [text[text.index("&") + 1] for text in texts if "&" in text]
        assert sorted(letters) == sorted(set(letters)), texts
