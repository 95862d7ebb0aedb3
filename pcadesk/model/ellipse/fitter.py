"""Keeps the fits of every ellipse current."""

import time
from collections.abc import Generator
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QObject, Signal

from pcadesk.core.ellipse import FITS, Ellipse, EllipseFit
from pcadesk.core.ellipse.comparison import FitComparison, FitRequest, compare_fits
from pcadesk.core.ellipse.geometry import stretched_circle
from pcadesk.core.outlines import MARKS
from pcadesk.core.progress import Cancelled, Progress, nth_subprogress, silent
from pcadesk.document.ellipses import EllipsesState, PointSet
from pcadesk.model.async_result import AsyncResult
from pcadesk.model.worker import Policy, Worker

_QUICK = 20_000
"""Up to this many points are fitted in about the time that a screen takes to refresh."""
_BATCH_SECONDS = 0.2

ByName = dict[str, FitComparison]
_Comparisons = AsyncResult[dict[str, FitRequest], ByName]


@dataclass(frozen=True, eq=False)
class Fitted:
    """An ellipse and its fits."""

    ellipse: PointSet
    request: FitRequest
    comparison: FitComparison | None = None
    """While a small set is being edited, this may be a moment behind its points."""
    is_current: bool = False

    @classmethod
    def of(cls, ellipse: PointSet, aspect: float) -> "Fitted":
        """Return the ellipse with what is known at once: only whether it needs more points."""
        fitted = cls(ellipse, request := ellipse.fit_request(aspect))
        is_few = ellipse.count < min(FITS[method].points_needed for method in request.methods)
        return fitted.completed() if is_few else fitted

    @property
    def fit(self) -> EllipseFit | None:
        """The chosen one."""
        return self.comparison.results[0].fit if self.comparison else None

    @property
    def in_pixels(self) -> Ellipse | None:
        """The chosen fit in the coordinates of its frame."""
        fit, squeeze = self.fit, np.array([1, 1 / self.request.aspect])
        if fit is None or self.request.aspect == 1:
            return fit
        return stretched_circle(
            squeeze * fit.center, squeeze[:, None] * fit.axes.T * (fit.a, fit.b)
        )

    @property
    def remarks(self) -> tuple[str, ...]:
        """Why its row of the results should not be trusted."""
        own = self.comparison.results[0].remarks if self.comparison else ()
        return *(MARKS[mark] for mark in self.ellipse.marks), *own

    @property
    def is_doubtful(self) -> bool:
        """Whether it has a remark, other than that it needs more points."""
        return bool(self.remarks) and not (self.comparison and self.comparison.results[0].lacking)

    def given(self, comparison: FitComparison | None) -> "Fitted":
        """Return it with this comparison, if that is exact, or better than nothing meanwhile."""
        if comparison is None or self.is_current:
            return self
        is_exact = comparison.request == self.request
        is_useful = is_exact or self.request.count <= _QUICK
        return Fitted(self.ellipse, self.request, comparison, is_exact) if is_useful else self

    def completed(self, progress: Progress = silent) -> "Fitted":
        """Return it with its exact fits. This is for the worker, since it may be slow."""
        return self if self.is_current else self.given(compare_fits(self.request, progress))


class Fitter(QObject):
    changed = Signal()
    """New fits are in, or their job has ended."""

    def __init__(self, worker: Worker) -> None:
        super().__init__(worker)
        # Two queues, so that a million points or a thousand ellipses never hold up a drag.
        self._edited = _Comparisons(worker, _compare_one, policy=Policy.THROTTLE)
        self._others = _Comparisons(worker, _compare_all, "Fitting")
        self.fitted: dict[str, Fitted] = {}
        """Every ellipse by its name, in the workspace's order."""
        self._edited.changed.connect(lambda: self._on_result(self._edited.result))
        self._others.changed.connect(lambda: self._on_result(self._others.result))

    @property
    def is_settled(self) -> bool:
        return not (self._edited.busy or self._others.busy)

    @property
    def was_cancelled(self) -> bool:
        return isinstance(self._others.error, Cancelled)

    def restart(self) -> None:
        self._others.restart()
        self.changed.emit()

    def clear(self) -> None:
        """Forget every fit, because the same names now mean other ellipses."""
        self.fitted = {}
        self._edited.clear()
        self._others.clear()

    def update(self, state: EllipsesState, current: str) -> None:
        """Fit what has changed, and the ellipse with the name `current` first."""
        before, self.fitted = self.fitted, {}
        gone = [each for name, each in before.items() if name not in state.named]
        for ellipse in state.ellipses:
            photo, known = state.photo_of.get(ellipse.frame), before.get(ellipse.name)
            aspect = photo.aspect if photo else 1.0
            if not (known and known.ellipse is ellipse and known.request.aspect == aspect):
                earlier = known or (gone[0] if len(gone) == 1 else None)  # It may have a new name.
                known = Fitted.of(ellipse, aspect)
                if earlier and earlier.ellipse.frame == ellipse.frame:
                    known = known.given(earlier.comparison)
            self.fitted[ellipse.name] = known
        waiting = {name: each.request for name, each in self.fitted.items() if not each.is_current}
        if current in waiting and waiting[current].count <= _QUICK:
            self._edited.update({current: waiting.pop(current)})
            if not self._edited.busy:  # The same request as before an undo.
                self._edited.restart()
        asked = self._others.busy and self._others.request
        if not (waiting and asked and all(asked.get(n) is each for n, each in waiting.items())):
            self._others.update(waiting or None)

    def _on_result(self, comparisons: ByName | None) -> None:
        for name, comparison in (comparisons or {}).items():
            if name in self.fitted:
                self.fitted[name] = self.fitted[name].given(comparison)
        self.changed.emit()


def _compare_one(requests: dict[str, FitRequest], progress: Progress) -> ByName:
    return {name: compare_fits(request, progress) for name, request in requests.items()}


def _compare_all(
    requests: dict[str, FitRequest], progress: Progress
) -> Generator[ByName, None, None]:
    """Yield the comparisons in batches, so that a long table fills in."""
    batch: ByName = {}
    start = time.monotonic()
    for done, (name, request) in enumerate(requests.items()):
        if batch and time.monotonic() - start > _BATCH_SECONDS:
            yield batch
            batch, start = {}, time.monotonic()
        batch[name] = compare_fits(request, nth_subprogress(progress, done, len(requests)))
        time.sleep(0)  # Hand over the GIL, in case the GUI thread is waiting for it.
    yield batch
