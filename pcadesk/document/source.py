"""Where images come from. `files.sources` reads them."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated

from pcadesk.document.fields import one_of


@dataclass(frozen=True)
class Source:
    """Files and folders, or the bytes of a pasted image."""

    paths: tuple[Path, ...] = ()
    pasted: bytes | None = field(default=None, repr=False)
    axis: str | None = None
    match: Annotated[str, one_of(("resize", "crop"))] | None = None
    """How images of mixed sizes are made alike."""
    skip_damaged: bool = False
    dataset: str | None = None
    """Which array of an HDF5 file, if not the largest."""
    checksum: int | None = None
    """Of the files, as they were when the work on them began."""

    def is_valid(self) -> bool:
        return bool(self.paths) != (self.pasted is not None)

    def is_same_as(self, other: "Source | None") -> bool:
        """Say whether both name the same images, whatever those held when they were read."""
        return other is not None and self == replace(other, checksum=self.checksum)

    @property
    def options(self) -> dict[str, object]:
        """The keyword arguments of `read_images` that are not at their defaults."""
        names = "axis", "match", "skip_damaged", "dataset"
        return {name: value for name in names if (value := getattr(self, name))}

    @property
    def name(self) -> str:
        if not self.paths:
            return "Pasted image"
        return self.paths[0].name if len(self.paths) == 1 else f"{len(self.paths)} files"

    @property
    def stem(self) -> str:
        """What to name its exports after."""
        if not self.paths:
            return "pasted"
        stem = self.paths[0].stem if len(self.paths) == 1 else self.paths[0].parent.name
        return stem or "images"
