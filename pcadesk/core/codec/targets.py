"""Finding the step that just meets a floor on the PSNR or a ceiling on the size."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pcadesk.core import quality
from pcadesk.core.arrays import Array
from pcadesk.core.codec.spectrum import Spectrum
from pcadesk.core.codec.trials import Trial
from pcadesk.core.progress import Progress, subprogress

FINEST, COARSEST = 0.2, 2.0**30
"""At the first step nearly every pixel rounds to its true value; at the last nothing is left."""
MOST_TRIALS = 16
_STEPS = np.geomspace(FINEST, COARSEST, 130)


class Target(ABC):
    """Its slack is 0 where it is just met, and positive where it is met with room to spare."""

    direction: int
    """The sign of the change in slack as the step grows."""
    close: float
    """The slack that is promised on photos."""

    @abstractmethod
    def slack(self, trial: Trial, progress: Progress) -> float: ...

    @abstractmethod
    def _slacks(self, mean_squared_errors: Array, bits_a_value: Array) -> Array: ...

    def guess(self, spectrum: Spectrum) -> tuple[float, float]:
        """Return a first step, and how fast the slack should change with its logarithm."""
        rising = self._slacks(*spectrum.forecast(_STEPS)) * self.direction
        index = int(np.searchsorted(np.maximum.accumulate(rising), 0).clip(2, len(_STEPS) - 2))
        logs = np.log(_STEPS)
        slope = (rising[index + 1] - rising[index - 2]) / (logs[index + 1] - logs[index - 2])
        step = math.exp(np.interp(0, np.maximum.accumulate(rising), logs))
        return step, self.direction * max(float(slope), 10 * self.close)


@dataclass(frozen=True)
class Floor(Target):
    psnr: float
    peak: float
    direction = -1
    close = 0.09

    def slack(self, trial: Trial, progress: Progress) -> float:
        return psnr_of(trial, self.peak, progress) - self.psnr

    def _slacks(self, mean_squared_errors: Array, bits_a_value: Array) -> Array:
        return (
            np.array([quality.psnr(e + 1e-9, self.peak) for e in mean_squared_errors]) - self.psnr
        )


@dataclass(frozen=True)
class Ceiling(Target):
    size: int
    overhead: int
    """The bytes of the file that are not the picture's."""
    values: int
    direction = 1
    close = 0.018

    def slack(self, trial: Trial, progress: Progress) -> float:
        return math.log(self.size / (self.overhead + len(trial.data(progress))))

    def _slacks(self, mean_squared_errors: Array, bits_a_value: Array) -> Array:
        return np.log(self.size / (self.overhead + 100 + bits_a_value * self.values / 8))


def psnr_of(trial: Trial, peak: float, progress: Progress) -> float:
    return quality.psnr(trial.squared_error(progress) / trial.original.size, peak)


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
        if least <= (enough if count < 5 else max(enough, target.close)):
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
