"""What a user has chosen in the Images tab."""

from dataclasses import dataclass
from typing import Annotated

from pcadesk.core.layouts import SINGLE_LAYOUTS
from pcadesk.document.fields import Count, Index, one_of
from pcadesk.document.image_set import ImageSet, indexed
from pcadesk.document.source import Source


@dataclass(frozen=True)
class Crop:
    """A rectangle of whole pixels."""

    left: Index
    top: Index
    width: Count
    height: Count

    def of(self, images: ImageSet) -> ImageSet:
        """Return this part of each image, without a copy. Outside the images it crops nothing."""
        rows = slice(self.top, self.top + self.height)
        columns = slice(self.left, self.left + self.width)
        if images.pixels[:, rows, columns].size == 0:
            return images
        return indexed(images, (slice(None), rows, columns))


@dataclass(frozen=True)
class Exclusion:
    """An image that is left out."""

    position: Index
    """From 0."""
    name: str


@dataclass(frozen=True)
class Recipe:
    """How the source's images are decomposed."""

    layout: Annotated[str, one_of(SINGLE_LAYOUTS)] = "rows"
    """A key of `core.layouts.LAYOUTS`, for a single image. Several images are always a set."""
    center: bool = True
    crop: Crop | None = None
    excluded: tuple[Exclusion, ...] = ()

    def excluded_from(self, images: ImageSet) -> frozenset[int]:
        """Return the positions of the excluded images as they are now.

        Files come and go in a folder, so there the name counts. In a stack the position does.
        """
        names, is_stack = images.names, len(images.files) <= 1
        positions = {name: position for position, name in enumerate(names)} if self.excluded else {}
        found = set()
        for each in self.excluded:
            if each.position < len(names) and (is_stack or names[each.position] == each.name):
                found.add(each.position)
            elif each.name in positions:
                found.add(positions[each.name])
        return frozenset(found if len(found) < len(names) else ())


@dataclass(frozen=True)
class ImagesState:
    source: Source | None = None
    recipe: Recipe = Recipe()
    k: Index | None = None
    """None until the user chooses: then it is the k that keeps 95% of the variance."""

    @property
    def work(self) -> object:
        """What took effort, or cannot be had again. Moving the slider is not work."""
        pasted = self.source and self.source.pasted
        if pasted or self.recipe.crop or self.recipe.excluded:
            return self.source, self.recipe.crop, self.recipe.excluded
        return None
