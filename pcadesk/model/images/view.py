"""What the user is looking at: which image, band or component, and how it is compared."""

from dataclasses import dataclass
from enum import Enum
from pathlib import Path

import numpy as np
from PySide6.QtCore import QObject, Signal

from pcadesk.core.analysis import Analysis
from pcadesk.core.arrays import Array
from pcadesk.core.display import Contrast
from pcadesk.core.layouts import MOST_COLOURS, with_channels
from pcadesk.core.progress import Progress
from pcadesk.core.rasters import Pixels, Raster
from pcadesk.document.image_set import ImageSet
from pcadesk.document.images import Crop
from pcadesk.document.source import Source
from pcadesk.files.images import read_for_projection
from pcadesk.model.async_result import AsyncResult
from pcadesk.model.images.pca import PcaModel
from pcadesk.model.images.source import SourceModel
from pcadesk.model.tab import TabModel
from pcadesk.model.worker import Policy

_ALL = slice(None)


class CompareMode(Enum):
    WIPE = "Wipe"
    SIDE_BY_SIDE = "SideBySide"
    DIFFERENCE = "Difference"


@dataclass(frozen=True, eq=False)
class Original:
    """One image of a set, or one band of it, ready to be shown."""

    images: ImageSet
    position: int
    band: int | None
    pixels: Pixels
    alpha: Pixels | None

    @classmethod
    def of(cls, images: ImageSet, position: int, band: int | None = None) -> "Original":
        pixels = with_channels(images.pixels)[position, ..., _channels(band)]
        alpha = None if images.alpha is None else Pixels(images.alpha[position, ..., None])
        return cls(images, position, band, Pixels(pixels, images.no_data), alpha)

    @property
    def channels(self) -> slice:
        return _channels(self.band)

    def part_of(self, contrast: Contrast) -> Contrast:
        return contrast if self.band is None else contrast.of_channel(self.band)


class ViewModel(QObject):
    changed = Signal()
    images_changed = Signal()
    """`images` are others. `changed` follows."""
    contrast_changed = Signal()

    def __init__(self, source: SourceModel, pca: PcaModel, tab: TabModel) -> None:
        super().__init__(tab)
        worker = tab.worker
        self._source, self._pca, self._notices = source, pca, worker.notices
        self._checking = worker.queue(Policy.REPLACE)
        self._projection = AsyncResult(worker, _read_projected, "Reading the images to project")
        self._false_colour = AsyncResult(worker, _make_false_colour)
        self._opened: ImageSet | None = None
        self._own_scores: Array | None = None
        self.images: ImageSet | None = None
        """Those that can be chosen: the ones that are decomposed, or the projected ones."""
        self.position = 0
        self.band: int | None = None
        """The channel in view, where there are too many to mix into one picture."""
        self.original: Original | None = None
        self.entry: int | None = None
        """The gallery's entry that is shown in place of the original: 0 is the mean."""
        self.shows_false_colour = False
        self.comparison = CompareMode.WIPE
        self.contrast = Contrast()
        self.tweaks: dict[int, float] = {}
        """The scores that the user has changed, by component from 0."""
        pca.images_changed.connect(self._on_state_changed)
        tab.document.changed.connect(self._on_state_changed)
        pca.analysis_changed.connect(self._on_analysis_changed)
        pca.k_changed.connect(self.show_picture)
        self._projection.changed.connect(self._on_state_changed)
        self._false_colour.changed.connect(self.changed)

    @property
    def projected(self) -> ImageSet | None:
        """The images from outside the set, while they are shown."""
        return self._projection.current

    @property
    def can_project(self) -> bool:
        return self._pca.is_set and not self._pca.per_pixel

    @property
    def shows_stored(self) -> bool:
        """Whether a .pcaz file is shown as it is stored, because nothing else was asked for."""
        images, state = self._source.images, self._pca.state
        is_untouched = (state.k, state.denoising, state.projected) == (None, None, None)
        return bool(images and images.pcaz_bytes and is_untouched and not self._pca.switched_off)

    @property
    def false_colour(self) -> Raster | None:
        return self._false_colour.current

    @property
    def pixel_aspect(self) -> float:
        """A pixel's height over its width."""
        return self._pca.images.pixel_aspect if self._pca.images else 1.0

    # The pages are what the strip lists and Play runs through: images, or the bands of a lone cube.

    @property
    def band_count(self) -> int:
        count = with_channels(self.images.pixels).shape[3] if self.images else 0
        return count if count > MOST_COLOURS else 0

    @property
    def pages_are_bands(self) -> bool:
        return self.band_count > 0 and not self._pca.is_set

    @property
    def page_count(self) -> int:
        images = len(self.images.names) if self.images else 0
        return self.band_count if self.pages_are_bands else images

    @property
    def page(self) -> int:
        return (self.band or 0) if self.pages_are_bands else self.position

    @property
    def excluded_pages(self) -> frozenset[int]:
        if self.projected:
            return frozenset()
        return self._pca.excluded_bands if self.pages_are_bands else self._pca.excluded

    def choose_page(self, page: int) -> None:
        (self.choose_band if self.pages_are_bands else self.choose)(page)

    def switch_page(self) -> None:
        """Exclude the page in view, or include it again."""
        exclude = self._pca.set_excluded_bands if self.pages_are_bands else self._pca.set_excluded
        exclude(self.excluded_pages ^ {self.page})

    def choose(self, position: int, *, keep_entry: bool = False) -> None:
        self._show(position, self.band or 0, self.entry if keep_entry else None)

    def choose_band(self, band: int, *, keep_entry: bool = False) -> None:
        self._show(self.position, band, self.entry if keep_entry else None)

    def show_entry(self, entry: int) -> None:
        if self._pca.analysis and entry != self.entry:
            self.entry, self.shows_false_colour = entry, False
            self._emit_changed()

    def switch_entry(self, entry: int) -> None:
        """Switch the component of this entry off, or on again."""
        self._pca.set_switched_off(self._pca.switched_off ^ {entry - 1})

    def show_picture(self) -> None:
        self.entry, self.shows_false_colour = None, False
        self._emit_changed()

    def show_false_colour(self, shown: bool = True) -> None:
        self.entry, self.shows_false_colour = None, shown
        self._emit_changed()

    def compare_by(self, comparison: CompareMode) -> None:
        self.comparison, self.entry = comparison, None
        self.shows_false_colour &= comparison is not CompareMode.DIFFERENCE
        self._emit_changed()

    def set_contrast(self, contrast: Contrast | None, gesture: object = None) -> None:
        """Set the contrast, or with None go back to the automatic one."""
        self._pca.edit("Change Contrast", gesture, contrast=contrast)

    def project(self, path: Path | None) -> None:
        """Show these images as the set's eigenimages rebuild them, or go back to the set."""
        hosts = self._source.images
        if path is None or hosts is None:
            self._checking.cancel()
            self._pca.edit("Stop Projecting", projected=None)
            return

        def on_read(result: tuple[ImageSet, str]) -> None:
            if self._source.images is hosts:
                self._pca.edit(f"Project {path.name}", projected=Source((path,)), denoising=None)
                if result[1]:
                    self._notices.post(result[1])

        # Only a file that can be projected enters the workspace.
        self._checking.submit(
            lambda progress: read_for_projection(path, hosts, None, progress),
            on_read,
            f"Reading {path.name}",
        )

    @property
    def all_scores(self) -> Array | None:
        """(count,): the scores of the image of a set that is shown, with the tweaks."""
        analysis = self._pca.analysis
        if analysis is None or self.images is None or not self.can_project:
            return None
        if self._own_scores is None and self.projected:
            self._own_scores = analysis.project(self.images.pixels[self.position, None])[0]
        elif self._own_scores is None:
            self._own_scores = analysis.scores_of(self.position)[0]
        scores = self._own_scores.copy()
        scores[list(self.tweaks)] = list(self.tweaks.values())
        return scores

    def tweak(self, index: int, score: float) -> None:
        self.tweaks[index] = score
        self.show_picture()

    def reset_tweaks(self) -> None:
        self.tweaks = {}
        self._emit_changed()

    def picture(self, channels: slice = _ALL, k: int | None = None) -> Raster | None:
        """Return the image in view as k components rebuild it: by default, the slider's k."""
        analysis, k = self._pca.analysis, self._pca.k_at_hand if k is None else k
        if analysis is None or self.original is None:
            return None
        is_own = not (self.projected or self.tweaks or self.position in self._pca.excluded)
        if is_own or (scores := self.all_scores) is None:
            return analysis.rebuilt_image(k, self.position, channels)
        return analysis.picture(scores[None, :k], channels)

    def _on_state_changed(self) -> None:
        state, opened = self._pca.state, self._source.images
        if state.projected and opened and self.can_project:
            self._projection.update((state.projected, opened, state.recipe.crop))
        else:
            self._projection.clear()
        contrast, self.contrast = self.contrast, state.contrast or self._source.contrast
        if (images := self.projected or self._pca.images) is not self.images:
            self._take_images(images)
        elif contrast != self.contrast:
            self.contrast_changed.emit()
            self._emit_changed()

    def _take_images(self, images: ImageSet | None) -> None:
        self.images, self.original, self.shows_false_colour = images, None, False
        if self._source.images is not self._opened:
            self._opened, self.position, self.band = self._source.images, 0, None
            self.comparison = CompareMode.SIDE_BY_SIDE if self.page_count > 1 else CompareMode.WIPE
        # The bands at a cube's ends are often its darkest and noisiest.
        band = self.band_count // 2 if self.band is None else self.band
        self._choose(0 if self.projected else self.position, band, None)
        self.images_changed.emit()
        self.contrast_changed.emit()
        self._emit_changed()

    def _on_analysis_changed(self) -> None:
        self._own_scores = None
        if self._pca.analysis is None:
            self.entry, self.tweaks = None, {}
        self._emit_changed()

    def _show(self, position: int, band: int, entry: int | None) -> None:
        self._choose(position, band, entry)
        self._emit_changed()

    def _choose(self, position: int, band: int, entry: int | None) -> None:
        self.entry, self.tweaks, self._own_scores = entry, {}, None
        if self.images:
            self.position = int(np.clip(position, 0, len(self.images.names) - 1))
            self.band = int(np.clip(band, 0, self.band_count - 1)) if self.band_count else None
            self.original = Original.of(self.images, self.position, self.band)

    def _emit_changed(self) -> None:
        self.shows_false_colour &= self._pca.per_pixel
        self._false_colour.update(self._pca.analysis if self.shows_false_colour else None)
        self.changed.emit()


def _channels(band: int | None) -> slice:
    return _ALL if band is None else slice(band, band + 1)


def _read_projected(request: tuple[Source, ImageSet, Crop | None], progress: Progress) -> ImageSet:
    source, hosts, crop = request
    return read_for_projection(source.paths[0], hosts, crop, progress)[0]


def _make_false_colour(analysis: Analysis, progress: Progress) -> Raster:
    return Pixels(analysis.false_colour())
