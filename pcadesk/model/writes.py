"""The one queue of saves and exports."""

from collections.abc import Callable, Iterable
from pathlib import Path

from pcadesk.core.progress import Cancelled, Progress
from pcadesk.files.atomic import file_version, refuse_overwriting
from pcadesk.model.notices import Notice
from pcadesk.model.worker import Policy, Worker


class WriteQueue:
    """Writes files in turn, never over an open input, and says truly what became of each."""

    def __init__(self, worker: Worker, open_inputs: Callable[[], Iterable[Path]]) -> None:
        self._notices, self._open_inputs = worker.notices, open_inputs
        self._jobs = worker.queue(Policy.SERIAL)
        self._failure: Notice | None = None
        """What was said about the last write that failed."""
        self._failures = 0

    def submit(
        self,
        path: Path,
        write: Callable[[Progress], object],
        done: Callable[[], object] = lambda: None,
        failed: Callable[[BaseException], object] = lambda _: None,
        *,
        reads_pixels: bool = True,
    ) -> None:
        """Queue a job that writes `path`. Quitting waits for it.

        Call this as soon as the user has named the file. If results are still missing, `write`
        computes them itself: nothing may wait outside this queue.
        """
        if self._failure and self._failure is self._notices.latest:
            self._notices.outdated.emit()
        inputs = tuple(self._open_inputs())

        def work(progress: Progress) -> None:
            refuse_overwriting(path, inputs)
            before = file_version(path)
            try:
                progress(0)
                write(progress)
            except Cancelled:
                if file_version(path) == before:  # Otherwise Cancel came too late.
                    raise

        def on_done(_: None) -> None:
            self._notices.mentioned.emit(f"Saved {path.name}.")
            done()

        def on_failed(error: BaseException) -> None:
            self._failures += 1
            if isinstance(error, Cancelled):
                self._notices.post(f"{path.name} was not written, because that was cancelled.")
            self._failure = self._notices.latest
            failed(error)

        self._jobs.submit(
            work, on_done, f"Writing {path.name}", on_failed, reads_pixels=reads_pixels
        )

    def wait(self) -> bool:
        """Block until all writes have ended, and return whether all of those succeeded."""
        failures = self._failures
        self._jobs.wait()
        return self._failures == failures
