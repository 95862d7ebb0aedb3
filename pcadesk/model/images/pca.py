"""The decomposition that the workspace asks for, and the edits that change it."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, Signal

from pcadesk.core.analysis import Analysis
from pcadesk.core.arrays import Array
from pcadesk.core.layouts import LAYOUTS, layout_for, layouts_for, with_channels
from pcadesk.core.pca import is_quick
from pcadesk.core.preprocessing import DataMatrix
from pcadesk.core.progress import Progress
from pcadesk.core.wording import count
from pcadesk.document.image_set import ImageSet
from pcadesk.document.images import Crop, Exclusion, ImagesState, Recipe, analyse
from pcadesk.model.async_result import AsyncResult
from pcadesk.model.document import Document
from pcadesk.model.images.source import SourceModel
from pcadesk.model.worker import Policy, Worker

FIRST_COMPONENTS = 50
"""What a large input gets first, so that the slider works while the rest are computed."""
_FEWEST_MAPS = 10
BUDGET = 1 << 30
"""More components are computed in the background, until they and their scores take this much."""
MAPS_BUDGET = 1 << 27
"""The same in the pixels layout, where all the maps would take more memory than the cube."""
STARTING_SHARE = 0.95

Rule = Callable[[Analysis, Progress], tuple[Analysis, int]]


class PcaModel(QObject):
    images_changed = Signal()
    analysis_changed = Signal()
    """The analysis went, came or gained components, or a component was switched on or off."""
    k_changed = Signal()

    def __init__(
        self, source: SourceModel, document: Document, worker: Worker, parent: QObject | None = None
    ) -> None:
        super().__init__(parent)
        self._source, self._document, self._notices = source, document, worker.notices
        self._first = AsyncResult(worker, _decompose, "Decomposing", threads=4)
        # The delay gives the first picture the processor before the remaining components.
        self._more = AsyncResult(worker, _grow, "Computing more components", delay=150)
        self._choosing = worker.queue(Policy.REPLACE, threads=2)
        self._uncropped: ImageSet | None = None
        self._exclusions: dict[int, Exclusion] = {}
        self._starting_k = 0
        self.state = ImagesState()
        """The workspace's, as far as this model has followed it."""
        self.images: ImageSet | None = None
        """The source's images, cropped. The excluded ones are still among them."""
        self.excluded: frozenset[int] = frozenset()
        self.included: Array = np.arange(0)
        """The positions in `images` of the others."""
        self.analysis: Analysis | None = None
        self._first.changed.connect(self._on_first_changed)
        self._more.changed.connect(self._on_more_changed)
        source.changed.connect(self._on_state_changed)
        document.changed.connect(self._on_state_changed)

    @property
    def recipe(self) -> Recipe:
        return self.state.recipe

    @property
    def is_set(self) -> bool:
        """Whether there are several images, in whichever layout."""
        return self.images is not None and len(self.images.names) > 1

    @property
    def layouts(self) -> list[str]:
        """The layouts that apply to the images."""
        return layouts_for(self.images.pixels.shape) if self.images else []

    @property
    def layout(self) -> str:
        """The layout in force."""
        return layout_for(self.images.pixels.shape, self.recipe.layout) if self.images else "rows"

    @property
    def per_pixel(self) -> bool:
        return LAYOUTS[self.layout].per_pixel

    @property
    def excluded_bands(self) -> frozenset[int]:
        return self.recipe.bands_excluded_from(self.images) if self.images else frozenset()

    @property
    def switched_off(self) -> frozenset[int]:
        return frozenset(self.recipe.switched_off)

    @property
    def k(self) -> int:
        """The k on the slider. It falls back to those at hand if computing more has stopped."""
        if self.analysis is None:
            return 0
        most = self.analysis.count if self._more.error else self.analysis.max_rank
        return min(self._wanted_k, most)

    @property
    def _wanted_k(self) -> int:
        return self._starting_k if self.state.k is None else self.state.k

    @property
    def k_at_hand(self) -> int:
        """The k of the picture: less than `k` while its components are being computed."""
        return min(self.k, self.analysis.count) if self.analysis else 0

    def edit(self, label: str, gesture: object = None, **changes: Any) -> None:
        """Change fields of the `ImagesState`, as one step of undo."""
        workspace = self._document.workspace
        state = replace(workspace.images, **changes)
        self._document.edit(label, replace(workspace, images=state), gesture)

    def set_k(self, k: int, gesture: object = None) -> None:
        self._choosing.cancel()
        if self.analysis and (k := max(0, min(k, self.analysis.max_rank))) != self.k:
            self.edit("Change k", gesture, k=k)
            self._resume_if_short()

    def choose_k(self, rule: Rule) -> None:
        """Set k by one of the rules in `core.choose_k`."""
        if self.analysis:
            self._choosing.submit(partial(rule, self.analysis), self._on_chosen, "Choosing k")

    def set_layout(self, layout: str) -> None:
        if layout != self.layout:
            # Scaling and bands are offered only for pixels, so they must not linger unseen.
            kept = Recipe(layout, self.recipe.center, self.recipe.crop, self.recipe.excluded)
            self.edit("Change Layout", recipe=kept, k=None)

    def set_centred(self, center: bool) -> None:
        self._edit_recipe("Change Centring", center=center)

    def set_scaling(self, scaling: str) -> None:
        self._edit_recipe("Change Scaling", scaling=scaling)

    def crop(self, part: Crop | None) -> None:
        """Crop to a part of what is shown now, or take the crop away."""
        if part and (old := self.recipe.crop):
            part = replace(part, left=old.left + part.left, top=old.top + part.top)
        self._edit_recipe("Crop", crop=part)

    def set_excluded(self, positions: Iterable[int]) -> None:
        excluded, images = sorted(set(map(int, positions))), self._uncropped
        if images is None:
            return
        if excluded and len(images.names) - len(excluded) < 2:
            self._notices.post("At least two images must stay in the set.")
            return
        known = {i: each for i, each in self._exclusions.items() if each.checksum is not None}
        exclusions = tuple(
            replace(known[i], position=i) if i in known else Exclusion.of(images, i)
            for i in excluded
        )
        label = "Exclude Images" if set(excluded) > self.excluded else "Include Images"
        self._edit_recipe(label, excluded=exclusions)

    def set_excluded_bands(self, bands: Iterable[int]) -> None:
        excluded = frozenset(map(int, bands))
        if self.images is None or excluded == self.excluded_bands:
            return
        if with_channels(self.images.pixels).shape[3] - len(excluded) < 1:
            self._notices.post("At least one band must stay.")
            return
        label = "Exclude Bands" if excluded > self.excluded_bands else "Include Bands"
        self._edit_recipe(label, excluded_bands=tuple(sorted(excluded)))

    def set_switched_off(self, components: Iterable[int]) -> None:
        off = frozenset(map(int, components))
        label = "Switch Component Off" if off > self.switched_off else "Switch Component On"
        self.edit(label, recipe=replace(self.recipe, switched_off=tuple(sorted(off))))

    def _edit_recipe(self, label: str, **changes: Any) -> None:
        """Decompose another way. That gives other components, so all of them are switched on."""
        if (recipe := replace(self.recipe, **changes)) != self.recipe:
            self.edit(label, recipe=replace(recipe, switched_off=()))

    def _on_state_changed(self) -> None:
        before, self.state = self.state, self._document.workspace.images
        images, recipe = self._source.images, replace(self.recipe, switched_off=())
        if images is not self._uncropped or recipe != replace(before.recipe, switched_off=()):
            self._start(images, recipe, before.recipe)
            return
        if self.analysis and self.recipe != before.recipe:
            self._choosing.cancel()
            self._set_analysis(self.analysis)
        if self.state.k != before.k:
            self._choosing.cancel()
            self._ask_for_more()
            self.k_changed.emit()

    def _start(self, images: ImageSet | None, recipe: Recipe, before: Recipe) -> None:
        other_source = images is not self._uncropped
        self._uncropped, self.analysis = images, None
        self._choosing.cancel()
        self._more.clear()
        if other_source or recipe.excluded != before.excluded:
            # Until the job has looked for them, take the images to be where they were.
            size = len(images.names) if images else 0
            self._set_exclusions({e.position: e for e in recipe.excluded if e.position < size})
        self._first.clear()  # Frees the old analysis before the new one is made.
        self._first.update((images, recipe) if images else None)
        if other_source or recipe.crop != before.crop:
            self.images = recipe.crop.of(images) if images and recipe.crop else images
            self.images_changed.emit()
        self.analysis_changed.emit()

    def _set_exclusions(self, exclusions: dict[int, Exclusion]) -> None:
        size = len(self._uncropped.names) if self._uncropped else 0
        self._exclusions, self.excluded = exclusions, frozenset(exclusions)
        self.included = np.delete(np.arange(size), list(exclusions))

    def _on_first_changed(self) -> None:
        if self.analysis or self._first.current is None:
            return
        analysis, exclusions = self._first.current
        self._set_exclusions(exclusions)
        if lost := len(self.recipe.excluded) - len(exclusions):
            self._notices.post(
                f"{count(lost, 'excluded image')} can no longer be found. "
                "No other has been excluded instead."
            )
        is_reduced = self._uncropped and self._uncropped.pcaz_bytes
        self._starting_k = (
            analysis.max_rank if is_reduced else analysis.k_for_variance(STARTING_SHARE)
        )
        self._set_analysis(analysis)

    def _on_more_changed(self) -> None:
        if self.analysis:
            self._set_analysis(self._more.current or self.analysis)

    def _on_chosen(self, choice: tuple[Analysis, int]) -> None:
        if choice[0] is not self.analysis:
            self._set_analysis(choice[0])
        self.edit("Change k", k=choice[1])  # Even if it is the starting k, which would not last.

    def _set_analysis(self, analysis: Analysis) -> None:
        if self.analysis and analysis.count < self.analysis.count:
            analysis = self.analysis
        self.analysis = analysis.without(self.switched_off)
        if not self._more.error:
            self._ask_for_more()
        self.analysis_changed.emit()

    def _ask_for_more(self) -> None:
        """Start on the next step of components, unless enough are on their way."""
        if (analysis := self.analysis) is None or analysis.pca.complete:
            return
        wanted = _within_budget(analysis.matrix)
        if analysis.max_rank > 4000 and analysis.count < 256:
            wanted = min(wanted, 256)  # All of them take long, and few people go past these.
        coming = self._more.request[1] if self._more.request else 0
        if (k := self._wanted_k) > max(wanted, analysis.count, coming):
            wanted = k + k // 4
        wanted = min(wanted, analysis.max_rank)
        if wanted > max(analysis.count, coming) and self._first.current:
            self._more.update((self._first.current[0], wanted))

    def _resume_if_short(self) -> None:
        if self._more.error and self.analysis and self._wanted_k > self.analysis.count:
            self._more.restart()
            self.k_changed.emit()


def _decompose(
    request: tuple[ImageSet, Recipe], progress: Progress
) -> tuple[Analysis, dict[int, Exclusion]]:
    images, recipe = request
    analysis = _ready_to_show(analyse(images, recipe, _first_k, progress))
    return analysis, recipe.locate_excluded(images)


def _grow(request: tuple[Analysis, int], progress: Progress) -> Analysis:
    return _ready_to_show(request[0].with_at_least(request[1], progress))


def _first_k(matrix: DataMatrix) -> int | None:
    """Return None where all the components take no time or memory to speak of."""
    most = max(_within_budget(matrix), _FEWEST_MAPS)
    if matrix.layout.per_pixel and most < matrix.used.size:
        return min(most, FIRST_COMPONENTS)
    return None if is_quick(matrix.samples.shape, matrix.samples.dtype) else FIRST_COMPONENTS


def _within_budget(matrix: DataMatrix) -> int:
    """Return how many components may be computed before they are asked for."""
    each = (len(matrix.rows) + matrix.used.size) * np.result_type(matrix.grid, np.float32).itemsize
    return (MAPS_BUDGET if matrix.layout.per_pixel else BUDGET) // each


def _ready_to_show(analysis: Analysis) -> Analysis:
    """Fill the caches that the GUI thread would otherwise have to wait for."""
    analysis.rebuilt_image(0)
    analysis.estimated_psnr(0)
    return analysis
