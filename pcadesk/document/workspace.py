"""The workspace. Undo keeps snapshots of it, saving writes it, and results are derived from it."""

from dataclasses import dataclass, field

from pcadesk.document.ellipses import EllipsesState
from pcadesk.document.images import ImagesState


@dataclass(frozen=True)
class Workspace:
    images: ImagesState = field(default_factory=ImagesState, metadata={"key": "study"})
    """The Images tab."""
    ellipses: EllipsesState = field(default_factory=EllipsesState, metadata={"key": "measuring"})
    """The Ellipse tab."""

    @property
    def work(self) -> object:
        """What would hurt to lose. Two workspaces with equal work need no prompt to save."""
        return self.images.work, self.ellipses.work
