"""The one way to keep a result that is computed on the worker current."""

from collections.abc import Callable, Generator
from functools import partial
from typing import Generic, TypeVar

from PySide6.QtCore import QObject, Signal

from pcadesk.core.progress import Cancelled, Progress
from pcadesk.model.worker import Policy, Worker

Request = TypeVar("Request")
Result = TypeVar("Result")


class AsyncResult(QObject, Generic[Request, Result]):
    """The result of `compute(request, progress)` for the latest request.

    A request is a frozen value that compares with `==`, and holds all that `compute` needs.
    `compute` runs on the worker, and all else on the GUI thread. If it is a generator, each value
    that it yields becomes the result in turn, so that a view can fill in.

    With a `label`, the status bar shows the job, and after Cancel a notice offers to start again.
    `policy`, `threads` and `delay` are as for `Worker.queue`.
    """

    changed = Signal()
    """The result changed, or its job ended."""

    def __init__(
        self,
        worker: Worker,
        compute: Callable[[Request, Progress], Result | Generator[Result, None, None]],
        label: str = "",
        *,
        policy: Policy = Policy.REPLACE,
        threads: int = 2,
        delay: int = 0,
    ) -> None:
        super().__init__(worker)
        self._worker, self._compute, self._label = worker, compute, label
        self._jobs = worker.queue(policy, threads, delay)
        self.request: Request | None = None
        self.result: Result | None = None
        """The newest. While `busy`, it may be that of an earlier request."""
        self.result_request: Request | None = None
        """The request that `result` belongs to."""
        self.error: BaseException | None = None
        """What ended the job of `request`, if anything did: `Cancelled`, or a failure."""

    @property
    def busy(self) -> bool:
        return self._jobs.busy

    @property
    def current(self) -> Result | None:
        """`result` if it belongs to the latest request, and otherwise None."""
        return self.result if self.result_request == self.request else None

    def update(self, request: Request | None) -> None:
        """Compute the result for this request, unless it is the latest already. None clears."""
        if request is None:
            self.clear()
        elif request != self.request:
            self.request = request
            self.restart()

    def restart(self) -> None:
        """Compute the latest request again."""
        if (request := self.request) is None:
            return

        def work(progress: Progress) -> Result:
            results = self._compute(request, progress)
            if not isinstance(results, Generator):
                return results
            for result in results:
                self._worker.dispatcher.post(self, partial(self._on_yielded, request, result))
            return result

        self.error = None
        self._jobs.submit(work, partial(self._on_done, request), self._label, self._on_failed)

    def clear(self) -> None:
        """Stop the job, and forget the request and the result."""
        had_request = self.request is not None
        self.request = self.result = self.result_request = self.error = None
        if had_request:
            self._jobs.cancel()
            self.changed.emit()

    def _on_yielded(self, request: Request, result: Result) -> None:
        if request is self.request and self.busy:
            self._on_done(request, result)

    def _on_done(self, request: Request, result: Result) -> None:
        self.result_request, self.result = request, result
        self.changed.emit()

    def _on_failed(self, error: BaseException) -> None:
        self.error = error
        if isinstance(error, Cancelled):
            self._worker.notices.post(
                f"{self._label} was cancelled.", {"Start Again": self.restart}
            )
        self.changed.emit()
