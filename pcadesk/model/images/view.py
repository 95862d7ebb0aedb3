"""What the user is looking at. None of it changes the numbers, so it is not in the workspace."""

import math
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QImage

from pcadesk.core.analysis import Analysis
from pcadesk.core.arrays import Array
from pcadesk.core.display import ColourScale, Contrast
from pcadesk.core.rasters import Raster, sketch
from pcadesk.core.wording import percent
from pcadesk.document.image_set import ImageSet
from pcadesk.model.images.pca import PcaModel
from pcadesk.model.images.preview import Preview
from pcadesk.model.images.projection import read_for_projection
from pcadesk.model.images.scene import DIFFERENCE, SIDE_BY_SIDE, WIPE, Original, Scene
from pcadesk.model.images.source import SourceModel
from pcadesk.model.notices import Notices
from pcadesk.model.painting import to_qimage
from pcadesk.model.worker import Policy, Worker


class ViewModel(QObject):
    changed = Signal()
    contrast_changed = Signal()

    def __init__(
        self,
        source: SourceModel,
        pca: PcaModel,
        preview: Preview,
        worker: Worker,
        notices: Notices,
        parent: QObject | None = None,
    ) -> None:
        super().__init__(parent)
        self._source, self._pca, self._notices = source, pca, notices
        self._preview = preview
        self._jobs = worker.queue(Policy.REPLACE)
        self._opened: ImageSet | None = None
        self._own_scores: Array | None = None
        self._entry_picture: tuple[Raster, float | None] | None = None
        self.comparison = WIPE
        self.contrast = Contrast()
        self.position = 0
        """Which image of the set is chosen."""
        self.original: Original | None = None
        """The chosen image, or one from outside the set."""
        self.entry: int | None = None
        """The gallery's entry that is shown large in its place: 0 is the mean."""
        self.tweaks: dict[int, float] = {}
        """The scores that the user has changed, by component from 0."""
        pca.images_changed.connect(self._take_images)
        pca.analysis_changed.connect(self._take_analysis)
        pca.k_changed.connect(self.show_picture)

    @property
    def shows_projected_image(self) -> bool:
        return self.original is not None and self.original.images is not self._pca.images

    @property
    def all_scores(self) -> Array | None:
        """(count,): the scores of the set's image that is shown, with the tweaks."""
        if self._pca.analysis is None or self.original is None:
            return None
        if self._own_scores is None:
            self._own_scores = self._find_scores(self._pca.analysis, self.original)[0]
        scores = self._own_scores.copy()
        scores[list(self.tweaks)] = list(self.tweaks.values())
        return scores

    @property
    def scores(self) -> Array:
        """(samples in one image, k): the scores that the picture is rebuilt from."""
        if self._pca.analysis and not self._pca.is_set:
            return self._pca.analysis.pca.scores[:, : self._pca.k_at_hand]
        scores = self.all_scores
        return np.zeros((1, 0)) if scores is None else scores[None, : self._pca.k_at_hand]

    def thumbnail(self, position: int, longest: int) -> QImage:
        """Return an image of the set, at most `longest` pixels a side."""
        if self._pca.images is None:
            return QImage()
        values = sketch(Original.of(self._pca.images, position).pixels, longest)
        return to_qimage(self.contrast.colours(values), profile=self._pca.images.profile)

    def compare_by(self, comparison: str) -> None:
        self.comparison = comparison
        self.show_picture()

    def set_contrast(self, contrast: Contrast) -> None:
        if contrast.high > contrast.low:
            self.contrast = contrast
            self.contrast_changed.emit()
            self._update()

    def choose(self, position: int, *, keep_entry: bool = False) -> None:
        """Show this image of the set."""
        if images := self._pca.images:
            self._jobs.cancel()
            self.position = max(0, min(position, len(images.names) - 1))
            self._show(Original.of(images, self.position), self.entry if keep_entry else None)

    def project(self, path: Path) -> None:
        """Show an image from outside the set, as the set's eigenimages rebuild it."""
        if self._source.images and self._pca.is_set:
            work = partial(read_for_projection, path, self._source.images, self._pca.recipe.crop)
            self._jobs.submit(work, self._take_stranger, f"Reading {path.name}")

    def show_entry(self, entry: int) -> None:
        if self._pca.analysis and entry != self.entry:
            self.entry, self._entry_picture = entry, None
            self._update()

    def show_picture(self) -> None:
        self.entry = None
        self._update()

    def tweak(self, index: int, score: float) -> None:
        self.tweaks[index] = score
        self.show_picture()

    def reset_tweaks(self) -> None:
        self.tweaks = {}
        self._update()

    def picture(self) -> Raster | None:
        """Return the image shown, as k components rebuild it."""
        analysis = self._pca.analysis
        if analysis is None or self.original is None:
            return None
        if analysis.is_exact(self._pca.k) and self._is_fitted() and not self.tweaks:
            return self.original.pixels
        return analysis.picture(self.scores)

    def _is_fitted(self) -> bool:
        return not self.shows_projected_image and self.position not in self._pca.excluded

    def _find_scores(self, analysis: Analysis, original: Original) -> Array:
        if self._is_fitted():
            return analysis.scores_of(self.position)
        return analysis.project(original.images.pixels[original.position, None])

    def _take_images(self) -> None:
        self._preview.clear()
        if self._source.images is not self._opened:
            self._opened, self.contrast = self._source.images, self._source.contrast
            self.position = 0
            self.comparison = SIDE_BY_SIDE if self._pca.is_set else WIPE
        if self._pca.images:
            self.choose(self.position)
        else:
            self._jobs.cancel()
            self._show(None, None)

    def _take_analysis(self) -> None:
        self._own_scores = self._entry_picture = None
        if self._pca.analysis is None:
            self.entry, self.tweaks = None, {}
        self._update()

    def _take_stranger(self, stranger: tuple[ImageSet, str]) -> None:
        if stranger[1]:
            self._notices.post(stranger[1])
        self._show(Original.of(stranger[0], 0), None)

    def _show(self, original: Original | None, entry: int | None) -> None:
        self.original, self.entry, self.tweaks, self._own_scores = original, entry, {}, None
        self._update()

    def _update(self) -> None:
        if self.entry is not None and self._pca.analysis:
            self._preview.show(self._entry_scene(self._pca.analysis, self.entry))
        elif self.original:
            self._preview.show(self._picture_scene(self.original))
        self.changed.emit()

    def _picture_scene(self, original: Original) -> Scene:
        k = f"k = {self._pca.k_at_hand}" + (", changed by hand" if self.tweaks else "")
        scene = Scene(original, self.picture(), f"Rebuilt, {k}", self.contrast)
        title = f"Original, {original.name}" if self.shows_projected_image else "Original"
        scene = replace(scene, comparison=self.comparison, original_caption=title)
        if self.comparison != DIFFERENCE:
            return scene
        # A fixed gain lets the difference fade as k grows. It gives way, by halves, to saturation.
        limit, analysis = (
            (self.contrast.high[0] - self.contrast.low[0]) * 32 / 255,
            self._pca.analysis,
        )
        usual = analysis.estimated_error(self._pca.k_at_hand) if analysis else 0
        if 0 < limit < 3 * usual < math.inf:
            limit *= 2.0 ** math.ceil(math.log2(3 * usual / limit))
        return replace(scene, caption=f"Original − rebuilt, {k}", limit=limit)

    def _entry_scene(self, analysis: Analysis, entry: int) -> Scene:
        if entry == 0:
            return Scene(None, analysis.mean_image(), "The mean", self.contrast)
        if self._entry_picture is None:
            picture = analysis.eigenimage(entry - 1)
            self._entry_picture = picture, ColourScale.of(sketch(picture, 256)).high
        noun = {"set": "Eigenimage", "rows": "Layer"}.get(analysis.layout, "Eigen-tile")
        share = percent(analysis.pca.explained_variance_ratio[entry - 1])
        caption = f"{noun} {entry:,}: {share} of the variance"
        return Scene(None, self._entry_picture[0], caption, self.contrast, self._entry_picture[1])
