"""Rate control: the search for the quantiser step that meets a PSNR or size target."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from pcadesk.core import quality
from pcadesk.core.arrays import Array
from pcadesk.core.codec.bitstream import NoData, as_samples
from pcadesk.core.codec.encoder import (
    CodingMode,
    Eigenimages,
    Encoder,
    Reference,
    Trial,
    best_eigenimage_count,
)
from pcadesk.core.codec.pyramid import CoefficientPyramid
from pcadesk.core.errors import InputError
from pcadesk.core.pca import decompose
from pcadesk.core.progress import Progress, nth_subprogress, silent, subprogress

TILE_SIDES = {"tiles": 8, "tiles16": 16, "tiles32": 32, "rows": 16, "set": 8}
"""The layouts that a file can have, with the side of their tiles. Eigenimages are tiled too."""
MOST_EIGENIMAGES = 128
"""Of a set, unless k asks for more. Past these, eigen-tiles code the rest better."""
EXACT_STEP = 3.0
"""The step under the corrections of an exact file."""
NEARLY_EXACT = 2.5
"""Below this step an exact file may be no larger."""
K_ALONE = 0.05
"""With only k given, quantising may take this many dB from what k components give."""
ROUGH_TOLERANCE = 6
"""A rough search stops at this many times the target's tolerance."""
QUICK_VALUES = 2**22
"""Up to this size, further trials are worth the bytes that they save."""

FINEST, COARSEST = 0.2, 2.0**30
"""At the first step nearly every pixel rounds to its true value; at the last nothing is left."""
MOST_TRIALS = 16
_STEPS = np.geomspace(FINEST, COARSEST, 130)


class Target(ABC):
    """What a file must meet. A trial's slack is 0 if it just does, and negative if it fails."""

    direction: int
    """The sign of the change in slack as the step grows."""
    tolerance: float
    """The slack at which the search may stop."""

    @abstractmethod
    def slack(self, trial: Trial, progress: Progress) -> float: ...

    @abstractmethod
    def _slacks(self, mean_squared_errors: Array, bits_a_value: Array) -> Array: ...

    def guess(self, pyramid: CoefficientPyramid) -> tuple[float, float]:
        """Return a first step, and how fast the slack should change with its logarithm."""
        rising = self._slacks(*pyramid.forecast(_STEPS)) * self.direction
        index = int(np.searchsorted(np.maximum.accumulate(rising), 0).clip(2, len(_STEPS) - 2))
        logs = np.log(_STEPS)
        slope = (rising[index + 1] - rising[index - 2]) / (logs[index + 1] - logs[index - 2])
        step = math.exp(np.interp(0, np.maximum.accumulate(rising), logs))
        return step, self.direction * max(float(slope), 10 * self.tolerance)


@dataclass(frozen=True)
class PsnrTarget(Target):
    psnr: float
    peak: float
    direction = -1
    tolerance = 0.09

    def slack(self, trial: Trial, progress: Progress) -> float:
        return trial.psnr(progress) - self.psnr

    def _slacks(self, mean_squared_errors: Array, bits_a_value: Array) -> Array:
        return (
            np.array([quality.psnr(e + 1e-9, self.peak) for e in mean_squared_errors]) - self.psnr
        )


@dataclass(frozen=True)
class SizeTarget(Target):
    size: int
    overhead: int
    """The bytes of the file that are not coded pixels."""
    values: int
    direction = 1
    tolerance = 0.018

    def slack(self, trial: Trial, progress: Progress) -> float:
        return math.log(self.size / (self.overhead + len(trial.data(progress))))

    def _slacks(self, mean_squared_errors: Array, bits_a_value: Array) -> Array:
        return np.log(self.size / (self.overhead + 100 + bits_a_value * self.values / 8))


def search(
    target: Target,
    attempt: Callable[[float, Progress], Trial],
    guess: tuple[float, float],
    enough: float,
    progress: Progress,
) -> tuple[Trial, bool]:
    """Return the trial that meets the target most closely and True, or else the nearest and False.

    This is the secant method on the step's logarithm, kept inside a bracket once there is one.
    It stops at a slack below `enough`.
    """
    ends = math.log(FINEST), math.log(COARSEST)
    here, slope = math.log(guess[0]), guess[1]
    best, least = None, math.inf
    bracket: dict[bool, float] = {}
    last = None
    for count in range(MOST_TRIALS):
        share = subprogress(progress, 1 - 0.6**count, 1 - 0.6 ** (count + 1))
        trial = attempt(math.exp(here), subprogress(share, 0, 0.4))
        slack = min(target.slack(trial, subprogress(share, 0.4, 1)), 100)
        if 0 <= slack <= least:
            best, least = trial, slack
        if least <= (enough if count < 5 else max(enough, target.tolerance)):
            break
        miss = slack - enough / 2
        bracket[miss > 0] = here
        if last:
            secant = (miss - last[1]) / (here - last[0])
            slope = secant if secant / slope > 0.25 else slope / 4
        last = here, miss
        here = min(max(here - miss / slope, here - 1 - count, ends[0]), here + 1 + count, ends[1])
        if len(bracket) == 2:
            low, high = sorted(bracket.values())
            if high - low < 1e-4:
                break
            if not low < here < high or (count > 5 and count % 2):
                here = (low + high) / 2
        if abs(here - last[0]) < 1e-9:
            break
    return best or trial, best is not None


@dataclass(frozen=True, eq=False)
class Encoded:
    data: bytes
    decoded: Array
    """What `data` decodes to."""
    psnr: float
    peak: float
    k: int
    layout: str
    nonzero: int


def encode(
    pixels: Array,
    *,
    psnr: float | None = None,
    size: int | None = None,
    overhead: int = 0,
    k: int | None = None,
    layout: str = "tiles",
    no_data: NoData | None = None,
    progress: Progress = silent,
) -> Encoded:
    """Code integer pixels (n, h, w, c) in a layout of `TILE_SIDES`.

    The result has at least `psnr` dB, or takes at most `size` bytes once `overhead` is added. With
    neither, it is as good as k components allow.
    """
    all_k = psnr is None and size is None
    control = _RateControl(pixels, no_data, k, layout, all_k, subprogress(progress, 0, 0.15))
    searching = subprogress(progress, 0.15, 0.85)
    if size is not None:
        trial = control.under(SizeTarget(size, overhead, pixels.size), searching)
    elif psnr is not None:
        trial = control.above(psnr, searching)
    else:
        trial = control.best(searching)
    data = trial.data(subprogress(progress, 0.85, 0.95))
    reached = trial.psnr(subprogress(progress, 0.95, 1))
    eigen, tiles = trial.coded.eigen, trial.coded.tiles
    if tiles and not (eigen and eigen.k):
        used = tiles.components_used() if k != 0 else 0
        layout = "tiles" if layout == "set" else layout
    else:
        used = eigen.k if eigen else 0
    decoded, nonzero = trial.pixels().reshape(pixels.shape), trial.coded.nonzero()
    return Encoded(data, decoded, reached, control.peak, used, layout, nonzero)


def sweep(
    pixels: Array, layout: str, no_data: NoData | None, psnrs: Sequence[float], progress: Progress
) -> Iterator[tuple[int, float]]:
    """Yield the bytes and the PSNR of an encoding near each of these PSNRs."""
    control = _RateControl(pixels, no_data, None, layout, False, subprogress(progress, 0, 0.2))
    for done, psnr in enumerate(psnrs):
        share = nth_subprogress(subprogress(progress, 0.2, 1), done, len(psnrs))
        trial = control.near(PsnrTarget(psnr, control.peak), subprogress(share, 0, 0.5))
        yield len(trial.data(subprogress(share, 0.5, 0.8))), trial.psnr(subprogress(share, 0.8, 1))


class _RateControl:
    """Finds the coding mode and the step for each kind of target."""

    def __init__(
        self,
        pixels: Array,
        no_data: NoData | None,
        k: int | None,
        layout: str,
        all_k: bool,
        progress: Progress,
    ) -> None:
        self.peak = quality.peak_of(no_data.known(pixels)[np.newaxis] if no_data else pixels)
        samples = no_data.filled(pixels) if no_data else pixels
        samples = samples.reshape(as_samples(pixels.shape, layout == "rows"))
        self._side, self._k, self._all_k = TILE_SIDES[layout], k, all_k
        eigenimages = None
        if layout in ("rows", "set"):
            most = MOST_EIGENIMAGES if k is None and layout == "set" else k
            pca = decompose(samples, most, progress=progress)
            eigenimages = Eigenimages.of(pca)
            self._capped = k is not None and k == pca.k and not pca.complete
        else:
            self._capped = k is not None and k < self._side**2
        self._encoder = Encoder(
            Reference(samples, self.peak, no_data), layout == "rows", eigenimages
        )

    def best(self, progress: Progress) -> Trial:
        """Return the exact file, or where k forbids that, nearly the best that k allows."""
        if not self._capped:
            mode = self._mode(EXACT_STEP, subprogress(progress, 0, 0.5))
            return self._encoder.trial(mode, EXACT_STEP, subprogress(progress, 0.5, 1), exact=True)
        mode = self._mode(EXACT_STEP, subprogress(progress, 0, 0.1))
        finest = self._encoder.trial(mode, FINEST, subprogress(progress, 0.1, 0.2))
        limit = finest.psnr(subprogress(progress, 0.2, 0.3))
        if limit == math.inf:
            return finest
        trial, met = self._search(
            PsnrTarget(limit - K_ALONE, self.peak), subprogress(progress, 0.3, 1)
        )
        return trial if met else finest

    def above(self, psnr: float, progress: Progress) -> Trial:
        if psnr == math.inf and not self._capped:
            return self.best(progress)
        trial, met = self._search(
            PsnrTarget(min(psnr, 1000), self.peak), subprogress(progress, 0, 0.8)
        )
        reached = trial.psnr()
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

    def under(self, target: SizeTarget, progress: Progress) -> Trial:
        trial, met = self._search(target, subprogress(progress, 0, 0.8))
        if not met:
            trial = self._encoder.trial(
                self._smallest_mode(), COARSEST, subprogress(progress, 0.8, 1)
            )
            if target.slack(trial, silent) < 0:
                raise InputError(
                    f"The smallest file possible is {target.overhead + len(trial.data()):,} "
                    f"bytes, which is more than {target.size:,}."
                )
        elif not self._capped and trial.step < NEARLY_EXACT:
            exact = self.best(subprogress(progress, 0.8, 0.85))
            fits = target.slack(exact, subprogress(progress, 0.85, 0.95)) >= 0
            is_smaller = len(exact.data()) < len(trial.data())
            if fits and (is_smaller or trial.psnr(subprogress(progress, 0.95, 1)) < math.inf):
                return exact
        return trial

    def near(self, target: Target, progress: Progress) -> Trial:
        """Return the first trial that a search would make."""
        mode, (step, _) = self._plan(target, subprogress(progress, 0, 0.7))
        return self._encoder.trial(mode, step, subprogress(progress, 0.7, 1))

    def _plan(self, target: Target, progress: Progress) -> tuple[CodingMode, tuple[float, float]]:
        guess = target.guess(self._encoder.pyramid(self._in_tiles(), subprogress(progress, 0, 0.5)))
        return self._mode(guess[0], subprogress(progress, 0.5, 1)), guess

    def _search(self, target: Target, progress: Progress) -> tuple[Trial, bool]:
        mode, (step, slope) = self._plan(target, subprogress(progress, 0, 0.25))

        def search_within(share: float, start: float, stop: float) -> tuple[Trial, bool]:
            attempt, enough = partial(self._encoder.trial, mode), share * target.tolerance
            return search(
                target, attempt, (step, slope), enough, subprogress(progress, start, stop)
            )

        tightness = 0.25 if self._encoder.samples.size <= QUICK_VALUES else 1
        if mode.eigenimages is None:
            return search_within(tightness, 0.25, 1)
        # One eigenimage fewer can jump over the target, so a rough search settles their number.
        trial, met = search_within(ROUGH_TOLERANCE, 0.25, 0.45)
        if mode.tiles and abs(math.log(trial.step / step)) > 0.4:
            # The step is far from the one for which the eigenimages were counted: count again.
            step = trial.step
            mode = self._mode(step, subprogress(progress, 0.45, 0.6))
            trial, met = search_within(ROUGH_TOLERANCE, 0.6, 0.75)
        if not met or target.slack(trial, silent) <= tightness * target.tolerance:
            return trial, met
        if eigen := trial.coded.eigen:
            mode = mode._replace(eigenimages=eigen.k, least_energy=0)
        step = trial.step
        return search_within(tightness, 0.75, 1)

    def _in_tiles(self) -> CodingMode:
        return CodingMode(
            self._side, eigentiles=self._k if self._encoder.eigenimages is None else None
        )

    def _mode(self, step: float, progress: Progress) -> CodingMode:
        encoder, side = self._encoder, self._side
        if encoder.eigenimages is None:
            return self._in_tiles()
        if encoder.by_rows or self._k is not None:
            count = len(encoder.eigenimages.components)
            return CodingMode(side, count, tiles=False, least_energy=0 if self._all_k else 0.1)
        return CodingMode(side, best_eigenimage_count(encoder, side, step, progress))

    def _smallest_mode(self) -> CodingMode:
        if self._encoder.by_rows or (self._encoder.eigenimages and self._k is not None):
            return CodingMode(self._side, 0, tiles=False)
        return self._in_tiles()
