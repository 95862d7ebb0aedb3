"""The decomposition that the workspace asks for, and the edits that change it."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal

from pcadesk.core.analysis import Analysis, analyse
from pcadesk.core.arrays import Array
from pcadesk.core.layouts import LAYOUTS, blocks_in, with_channels
from pcadesk.core.pca import is_quick
from pcadesk.core.progress import Cancelled, Progress
from pcadesk.document.image_set import ImageSet, subset
from pcadesk.document.images import Crop, Exclusion, Recipe
from pcadesk.model.document import Document
from pcadesk.model.images.source import SourceModel
from pcadesk.model.notices import Notices
from pcadesk.model.worker import Policy, Worker

FIRST_COMPONENTS = 50
"""What a large input gets first, so that the slider works while the rest are computed."""
BUDGET = 1 << 30
"""The bytes of components and scores that are computed without being asked for."""
STARTING_SHARE = 0.95

Rule = Callable[[Analysis, Progress], tuple[Analysis, int]]


class PcaModel(QObject):
    images_changed = Signal()
    analysis_changed = Signal()
    """The analysis went, came, or gained components."""
    k_changed = Signal()

    def __init__(
        self,
        source: SourceModel,
        document: Document,
        worker: Worker,
        notices: Notices,
        parent: QObject | None = None,
    ) -> None:
        super().__init__(parent)
        self._source, self._document, self._notices = source, document, notices
        self._first = worker.queue(Policy.REPLACE)
        self._more = worker.queue(Policy.REPLACE, threads=2)
        self._choosing = worker.queue(Policy.REPLACE, threads=2)
        # The first frame gets the processor before the remaining components do.
        self._pause = QTimer(self, singleShot=True, interval=150)
        self._pause.timeout.connect(self._fill_in)
        self._uncropped: ImageSet | None = None
        self._wished_k: int | None = None
        self._starting_k = self._coming = 0
        self.recipe = Recipe()
        self.images: ImageSet | None = None
        """The source's images, cropped. The excluded ones are still among them."""
        self.excluded: frozenset[int] = frozenset()
        self.included: Array = np.arange(0)
        """The positions in `images` of the analysis's images."""
        self.analysis: Analysis | None = None
        source.changed.connect(self._follow)
        document.changed.connect(self._follow)

    @property
    def is_set(self) -> bool:
        return self.images is not None and len(self.images.names) > 1

    @property
    def k(self) -> int:
        """The k on the slider."""
        wish = self._starting_k if self._wished_k is None else self._wished_k
        return min(wish, self.analysis.max_rank) if self.analysis else 0

    @property
    def k_at_hand(self) -> int:
        """The k of the picture: less than `k` while its components are being computed."""
        return min(self.k, self.analysis.count) if self.analysis else 0

    @property
    def growing(self) -> bool:
        return self._more.busy or self._pause.isActive()

    def set_k(self, k: int, gesture: object = None) -> None:
        self._choosing.cancel()
        if self.analysis and (k := max(0, min(k, self.analysis.max_rank))) != self.k:
            self._edit("Change k", gesture, k=k)

    def choose_k(self, rule: Rule) -> None:
        """Set k by one of the rules in `core.choose_k`."""
        if self.analysis:
            self._choosing.submit(partial(rule, self.analysis), self._take_choice, "Choosing k")

    def set_layout(self, layout: str) -> None:
        if layout != self.recipe.layout:
            self._edit("Change Layout", recipe=replace(self.recipe, layout=layout), k=None)

    def set_centred(self, center: bool) -> None:
        if center != self.recipe.center:
            self._edit("Change Centring", recipe=replace(self.recipe, center=center))

    def crop(self, part: Crop | None) -> None:
        """Crop to a part of what is shown now, or take the crop away."""
        if part and (old := self.recipe.crop):
            part = replace(part, left=old.left + part.left, top=old.top + part.top)
        self._edit("Crop", recipe=replace(self.recipe, crop=part))

    def set_excluded(self, positions: Iterable[int]) -> None:
        excluded = frozenset(map(int, positions))
        names = self.images.names if self.images else ()
        if excluded and len(names) - len(excluded) < 2:
            self._notices.post("At least two images must stay in the set.")
            return
        label = "Exclude Images" if excluded > self.excluded else "Include Images"
        exclusions = tuple(Exclusion(position, names[position]) for position in sorted(excluded))
        self._edit(label, recipe=replace(self.recipe, excluded=exclusions))

    def _edit(self, label: str, gesture: object = None, **changes: object) -> None:
        workspace = self._document.workspace
        study = replace(workspace.images, **changes)  # type: ignore[arg-type]
        self._document.edit(label, replace(workspace, images=study), gesture)

    def _follow(self) -> None:
        study, images = self._document.workspace.images, self._source.images
        wish_changed, self._wished_k = study.k != self._wished_k, study.k
        if images is not self._uncropped or study.recipe != self.recipe:
            self._take(images, study.recipe)
        elif wish_changed:
            self._choosing.cancel()
            if self.k > self._coming:
                self._pause.start()
            self.k_changed.emit()

    def _take(self, images: ImageSet | None, recipe: Recipe) -> None:
        for queue in (self._first, self._more, self._choosing):
            queue.cancel()
        self._pause.stop()
        other_images = images is not self._uncropped or recipe.crop != self.recipe.crop
        self._uncropped, self.recipe, self.analysis = images, recipe, None
        if other_images:
            self.images = recipe.crop.of(images) if images and recipe.crop else images
        self.excluded = recipe.excluded_from(images) if images else frozenset()
        self.included = np.delete(np.arange(len(images.names) if images else 0), [*self.excluded])
        if other_images:
            self.images_changed.emit()
        self._decompose()
        self.analysis_changed.emit()

    def _decompose(self) -> None:
        if self.images is None or self.analysis or self._first.busy:
            return
        images, included, center = self.images, self.included.tolist(), self.recipe.center
        layout = "set" if self.is_set else self.recipe.layout

        def work(progress: Progress) -> Analysis:
            pixels = np.ascontiguousarray(subset(images, included).pixels)
            return analyse(pixels, layout, _first_k(pixels, layout), center, progress)

        self._first.submit(work, self._take_first, "Decomposing", self._offer_to_resume)

    def _offer_to_resume(self, error: BaseException) -> None:
        if isinstance(error, Cancelled):
            self._notices.post("Decomposing was cancelled.", {"Start Again": self._decompose})

    def _take_first(self, analysis: Analysis) -> None:
        self._starting_k = analysis.k_for_variance(STARTING_SHARE)
        self._take_more(analysis)

    def _take_more(self, analysis: Analysis) -> None:
        if self.analysis is None or analysis.count >= self.analysis.count:
            self.analysis = analysis
        self._coming = max(self.analysis.count, self._coming if self._more.busy else 0)
        if self._next_count() > self._coming:
            self._pause.start()
        self.analysis_changed.emit()

    def _take_choice(self, choice: tuple[Analysis, int]) -> None:
        if choice[0] is not self.analysis:
            self._take_more(choice[0])
        self._edit("Change k", k=choice[1])  # Even if it is the starting k, which would not last.

    def _next_count(self) -> int:
        """Return how many components to have after the next step."""
        if self.analysis is None or self.analysis.pca.complete:
            return 0
        analysis = self.analysis
        each = analysis.values_stored(1) - analysis.values_stored(0)
        count = BUDGET // (each * analysis.pca.components.itemsize)
        if analysis.max_rank > 4000 and analysis.count < 256:
            count = min(count, 256)  # All of them take long, and few people go past these.
        if self.k > max(count, analysis.count):
            count = self.k + self.k // 4
        return min(count, analysis.max_rank)

    def _fill_in(self) -> None:
        if self.analysis and (count := self._next_count()) > self._coming:
            self._coming = count
            work = partial(self.analysis.with_at_least, count)
            self._more.submit(work, self._take_more, "Computing more components", self._stop_short)

    def _stop_short(self, _: BaseException) -> None:
        """Make do with the components at hand."""
        self._coming = self.analysis.count if self.analysis else 0
        self.set_k(self.k_at_hand)
        self.analysis_changed.emit()


def _first_k(pixels: Array, layout: str) -> int | None:
    """Return None where all the components take no time to speak of."""
    n, height, width, channels = with_channels(pixels).shape
    block = LAYOUTS[layout].block(height, width)
    samples = n * blocks_in(height, block[0]) * blocks_in(width, block[1])
    quick = is_quick((samples, block[0] * block[1] * channels), pixels.dtype)
    return None if quick else FIRST_COMPONENTS
