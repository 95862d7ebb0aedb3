"""Builds the menus from tables of actions. The window and each tab have a table of their own."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu

from pcadesk.gui.theme import icon

Key = QKeySequence.StandardKey
IMAGES, ELLIPSE = 0, 1
"""The positions of the tabs."""

MENUS = {
    "&File": (("open",), ("save",), ("export", "figures"), ("quit",)),
    "&Edit": (("undo",), ("clipboard", "paste"), ("edit",), ("edit more",)),
    "&View": (("zoom",), ("compare",), ("show",)),
    "&Samples": (),
    "&Help": (("lessons",), ("help",), ("about",)),
}
"""Each menu's groups of actions from the top, in sections that a line separates."""


@dataclass(frozen=True)
class ActionSpec:
    name: str
    """The action's object name is "action" and this."""
    group: str
    """One of the groups in `MENUS`, or the name of a submenu. Empty for an action in no menu."""
    text: str
    tip: str = ""
    shortcut: str | Key | None = None
    icon: str = ""
    """The name of an SVG file in resources/icons, without its suffix."""
    checkable: bool = False
    submenu: bool = False


class Actions:
    """The actions of one window, by name."""

    def __init__(self, window: QMainWindow) -> None:
        self._window = window
        self._actions: dict[str, QAction] = {}
        self._tabs: dict[QAction, int] = {}
        self._icons: dict[QAction, str] = {}
        self._group_ends: dict[str, tuple[QMenu, QAction | None]] = {}
        self.menus: dict[str, QMenu] = {}
        """The top menus by their text without the ampersand, and the submenus by name."""
        for text, sections in MENUS.items():
            menu = self.menus[text.replace("&", "")] = window.menuBar().addMenu(text)
            for groups in sections:
                for group in groups:
                    end = menu.addSeparator()
                    end.setVisible(group == groups[-1])
                    self._group_ends[group] = menu, end

    def __getitem__(self, name: str) -> QAction:
        return self._actions[name]

    def add(self, specs: Iterable[ActionSpec], tab: int | None = None) -> None:
        """Create actions. Those of a `tab` are offered only while it is in view."""
        for spec in specs:
            action = self._actions[spec.name] = self._create(spec)
            if spec.group:
                menu, end = self._group_ends[spec.group]
                menu.insertAction(end, action)  # type: ignore[arg-type]  # None appends.
            else:
                self._window.addAction(action)
            if tab is not None:
                self._tabs[action] = tab

    def bind(self, name: str, handler: Callable[[], object]) -> QAction:
        self[name].triggered.connect(lambda: handler())
        return self[name]

    def show_for(self, tab: int) -> None:
        """Offer the actions of this tab, and hide those of the other."""
        for action, own_tab in self._tabs.items():
            action.setVisible(own_tab == tab)

    def recolour_icons(self) -> None:
        for action, name in self._icons.items():
            action.setIcon(icon(name))

    def _create(self, spec: ActionSpec) -> QAction:
        if spec.submenu:
            menu = self.menus[spec.name] = QMenu(spec.text, self._window)
            self._group_ends[spec.name] = menu, None
            action = menu.menuAction()
        else:
            action = QAction(spec.text, self._window)
        action.setObjectName(f"action{spec.name}")
        if spec.icon:
            self._icons[action] = spec.icon
            action.setIcon(icon(spec.icon))
            action.setIconVisibleInMenu(False)
        action.setCheckable(spec.checkable)
        action.setStatusTip(spec.tip)
        if isinstance(spec.shortcut, str):
            action.setShortcut(spec.shortcut)
        elif spec.shortcut is not None:
            action.setShortcuts(spec.shortcut)
        keys = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
        action.setToolTip(f"{spec.tip} ({keys})" if keys else spec.tip)
        return action


def menu_text(text: str) -> str:
    """Keep a user's text from being read as a mnemonic or a shortcut."""
    return text.replace("&", "&&").replace("\t", " ")
