"""What the models have to tell the user. The window shows it inline."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from PySide6.QtCore import QObject, Signal


@dataclass(frozen=True, eq=False)
class Notice:
    sentence: str
    offers: Mapping[str, Callable[[], object]] = field(default_factory=dict)
    """Buttons: each label, and what it does."""
    lasting: bool = False
    """Whether it stays, whatever else happens, until the user answers it."""


class Notices(QObject):
    posted = Signal(object)
    """A `Notice`: a problem or a question, shown above the tabs until the next one."""
    outdated = Signal()
    """The user has moved on, so the last notice can go."""
    mentioned = Signal(str)
    """Good news, shown for a moment in the status bar."""

    latest: Notice | None = None

    def post(
        self,
        sentence: str,
        offers: Mapping[str, Callable[[], object]] | None = None,
        *,
        lasting: bool = False,
    ) -> None:
        self.latest = Notice(sentence, offers or {}, lasting)
        self.posted.emit(self.latest)
