"""From pixels and a wish to the encoding that answers it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from pcadesk.core import quality
from pcadesk.core.arrays import Array
from pcadesk.core.codec.picture import as_samples
from pcadesk.core.codec.recipes import best_count
from pcadesk.core.codec.targets import COARSEST, FINEST, Ceiling, Floor, Target, psnr_of, search
from pcadesk.core.codec.trials import Eigenimages, Encoder, Recipe, Trial
from pcadesk.core.errors import InputError
from pcadesk.core.layouts import LAYOUTS
from pcadesk.core.pca import decompose
from pcadesk.core.progress import Progress, nth_subprogress, silent, subprogress

EIGENIMAGE_SIDES = {"rows": 16, "set": 8}
"""The side of the tiles that eigenimages are stored in, by layout."""
MOST_EIGENIMAGES = 128
"""Of a set, unless k asks for more. Past these, eigen-tiles code the rest better."""
EXACT_STEP = 3.0
"""The step under the corrections of an exact file."""
NEARLY_EXACT = 2.5
"""Below this step an exact file may be no larger."""
K_ALONE = 0.05
"""With only k given, quantising may take this many dB from what k components give."""
ROUGHLY = 6
"""How many times further from its target than is promised a rough search may stop."""
SWEEP = (22, 26, 30, 33, 36, 39, 42, 46, 50)
QUICK_VALUES = 2**22
"""Up to this size, further trials are worth the bytes that they save."""


@dataclass(frozen=True, eq=False)
class Encoded:
    data: bytes
    pixels: Array
    """What `data` decodes to."""
    psnr: float
    peak: float
    k: int
    layout: str


def encode(
    pixels: Array,
    *,
    psnr: float | None = None,
    size: int | None = None,
    overhead: int = 0,
    k: int | None = None,
    layout: str = "tiles",
    progress: Progress = silent,
) -> Encoded:
    """Code integer pixels (n, h, w, c) in a layout of `LAYOUTS`.

    The result has at least `psnr` dB, or takes at most `size` bytes once `overhead` is added. With
    neither, it is as good as k components allow.
    """
    peak = quality.peak_of(pixels)
    job = _Job(
        pixels, peak, k, layout, psnr is None and size is None, subprogress(progress, 0, 0.15)
    )
    searching = subprogress(progress, 0.15, 0.85)
    if size is not None:
        trial = job.under(Ceiling(size, overhead, pixels.size), searching)
    elif psnr is not None:
        trial = job.above(psnr, searching)
    else:
        trial = job.best(searching)
    data = trial.data(subprogress(progress, 0.85, 0.95))
    reached = psnr_of(trial, peak, subprogress(progress, 0.95, 1))
    factors, tiles = trial.picture.factors, trial.picture.tiles
    if tiles and not (factors and factors.k):
        used = tiles.components_used() if k != 0 else 0
        layout = "tiles" if layout == "set" else layout
    else:
        used = factors.k if factors else 0
    return Encoded(data, trial.pixels().reshape(pixels.shape), reached, peak, used, layout)


def sweep(pixels: Array, layout: str, progress: Progress) -> Iterator[tuple[int, float]]:
    """Yield the bytes and the PSNR of encodings from coarse to fine."""
    peak = quality.peak_of(pixels)
    job = _Job(pixels, peak, None, layout, False, subprogress(progress, 0, 0.2))
    for done, psnr in enumerate(SWEEP):
        share = nth_subprogress(subprogress(progress, 0.2, 1), done, len(SWEEP))
        trial = job.near(Floor(psnr, peak), subprogress(share, 0, 0.5))
        yield (
            len(trial.data(subprogress(share, 0.5, 0.8))),
            psnr_of(trial, peak, subprogress(share, 0.8, 1)),
        )


class _Job:
    def __init__(
        self,
        pixels: Array,
        peak: float,
        k: int | None,
        layout: str,
        all_k: bool,
        progress: Progress,
    ) -> None:
        samples = pixels.reshape(as_samples(pixels.shape, layout == "rows"))
        self._peak, self._k, self._all_k = peak, k, all_k
        eigenimages = None
        if layout in EIGENIMAGE_SIDES:
            self._side = EIGENIMAGE_SIDES[layout]
            most = MOST_EIGENIMAGES if k is None and layout == "set" else k
            pca = decompose(samples, most, progress=progress)
            eigenimages = Eigenimages.of(pca)
            self._capped = k is not None and k == pca.k and not pca.complete
        else:
            self._side = LAYOUTS[layout].block(*pixels.shape[1:3])[0]
            self._capped = k is not None and k < self._side**2
        self._encoder = Encoder(samples, layout == "rows", eigenimages)

    def best(self, progress: Progress) -> Trial:
        """Return the exact file, or where k forbids that, nearly the best that k allows."""
        if not self._capped:
            recipe = self._recipe(EXACT_STEP, subprogress(progress, 0, 0.5))
            return self._encoder.trial(
                recipe, EXACT_STEP, subprogress(progress, 0.5, 1), exact=True
            )
        recipe = self._recipe(EXACT_STEP, subprogress(progress, 0, 0.1))
        finest = self._encoder.trial(recipe, FINEST, subprogress(progress, 0.1, 0.2))
        limit = psnr_of(finest, self._peak, subprogress(progress, 0.2, 0.3))
        if limit == math.inf:
            return finest
        trial, met = self._search(Floor(limit - K_ALONE, self._peak), subprogress(progress, 0.3, 1))
        return trial if met else finest

    def above(self, psnr: float, progress: Progress) -> Trial:
        if psnr == math.inf and not self._capped:
            return self.best(progress)
        trial, met = self._search(Floor(min(psnr, 1000), self._peak), subprogress(progress, 0, 0.8))
        reached = psnr_of(trial, self._peak, silent)
        if not self._capped and (not met or trial.step < NEARLY_EXACT):
            exact = self.best(subprogress(progress, 0.8, 0.85))
            exact_size = len(exact.data(subprogress(progress, 0.85, 0.95)))
            if not met or exact_size <= len(trial.data(subprogress(progress, 0.95, 1))):
                return exact
        if not met:
            raise InputError(
                f"With k = {self._k} the best PSNR possible is "
                f"{math.floor(reached * 100) / 100:.2f} dB, which is below {psnr:g} dB."
            )
        return trial

    def under(self, ceiling: Ceiling, progress: Progress) -> Trial:
        trial, met = self._search(ceiling, subprogress(progress, 0, 0.8))
        if not met:
            trial = self._encoder.trial(
                self._smallest_recipe(), COARSEST, subprogress(progress, 0.8, 1)
            )
            if ceiling.slack(trial, silent) < 0:
                raise InputError(
                    f"The smallest file possible is {ceiling.overhead + len(trial.data()):,} "
                    f"bytes, which is more than {ceiling.size:,}."
                )
        elif not self._capped and trial.step < NEARLY_EXACT:
            exact = self.best(subprogress(progress, 0.8, 0.85))
            fits = ceiling.slack(exact, subprogress(progress, 0.85, 0.95)) >= 0
            is_smaller = len(exact.data()) < len(trial.data())
            if fits and (is_smaller or trial.squared_error(subprogress(progress, 0.95, 1))):
                return exact
        return trial

    def near(self, target: Target, progress: Progress) -> Trial:
        """Return the first trial that a search would make."""
        recipe, (step, _) = self._plan(target, subprogress(progress, 0, 0.7))
        return self._encoder.trial(recipe, step, subprogress(progress, 0.7, 1))

    def _plan(self, target: Target, progress: Progress) -> tuple[Recipe, tuple[float, float]]:
        guess = target.guess(
            self._encoder.spectrum(self._in_tiles(), subprogress(progress, 0, 0.5))
        )
        return self._recipe(guess[0], subprogress(progress, 0.5, 1)), guess

    def _search(self, target: Target, progress: Progress) -> tuple[Trial, bool]:
        recipe, (step, slope) = self._plan(target, subprogress(progress, 0, 0.25))

        def follow(share: float, start: float, stop: float) -> tuple[Trial, bool]:
            attempt, enough = partial(self._encoder.trial, recipe), share * target.close
            return search(
                target, attempt, (step, slope), enough, subprogress(progress, start, stop)
            )

        closely = 0.25 if self._encoder.samples.size <= QUICK_VALUES else 1
        if recipe.eigenimages is None:
            return follow(closely, 0.25, 1)
        # One eigenimage fewer can jump over the target, so a rough search settles their number.
        trial, met = follow(ROUGHLY, 0.25, 0.45)
        if recipe.tiles and abs(math.log(trial.step / step)) > 0.4:
            # They save so much that the step is far from the one that they were counted for.
            step = trial.step
            recipe = self._recipe(step, subprogress(progress, 0.45, 0.6))
            trial, met = follow(ROUGHLY, 0.6, 0.75)
        if not met or target.slack(trial, silent) <= closely * target.close:
            return trial, met
        if factors := trial.picture.factors:
            recipe = recipe._replace(eigenimages=factors.k, worth=0)
        step = trial.step
        return follow(closely, 0.75, 1)

    def _in_tiles(self) -> Recipe:
        return Recipe(self._side, eigentiles=self._k if self._encoder.eigenimages is None else None)

    def _recipe(self, step: float, progress: Progress) -> Recipe:
        encoder, side = self._encoder, self._side
        if encoder.eigenimages is None:
            return self._in_tiles()
        if encoder.by_rows or self._k is not None:
            count = len(encoder.eigenimages.components)
            return Recipe(side, count, tiles=False, worth=0 if self._all_k else 0.1)
        return Recipe(side, best_count(encoder, side, step, progress))

    def _smallest_recipe(self) -> Recipe:
        if self._encoder.by_rows or (self._encoder.eigenimages and self._k is not None):
            return Recipe(self._side, 0, tiles=False)
        return self._in_tiles()
