"""Runs jobs off the GUI thread, and hands back only the results that are still wanted."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial
from typing import Any, TypeVar

from PySide6.QtCore import QCoreApplication, QEvent, QObject, Qt, QTimer, Signal
from shiboken6 import isValid

from pcadesk.core.errors import InputError
from pcadesk.core.progress import Cancelled, Progress
from pcadesk.model.notices import Notices

Result = TypeVar("Result")


class MainThreadDispatcher(QObject):
    """Carries calls from other threads to the GUI thread.

    It lives as long as the application, because an abandoned job can outlive its window, and
    emitting a signal of an object that is being deleted would crash.
    """

    _posted = Signal(object, object)

    def __init__(self, application: QCoreApplication) -> None:
        super().__init__(application)
        self._posted.connect(self._on_posted, Qt.ConnectionType.QueuedConnection)

    @classmethod
    def instance(cls) -> "MainThreadDispatcher":
        application = QCoreApplication.instance()
        assert application is not None
        return application.findChild(cls) or cls(application)

    def post(self, receiver: QObject, call: Callable[[], object]) -> None:
        """From any thread: make the call on the GUI thread, if the receiver still exists then."""
        self._posted.emit(receiver, call)

    def _on_posted(self, receiver: QObject, call: Callable[[], object]) -> None:
        if isValid(receiver):
            call()


class Policy(Enum):
    """What a new job does to the older ones in its queue."""

    REPLACE = auto()
    """Cancels them, and starts at once even if one is stuck in a long library call."""
    THROTTLE = auto()
    """Drops a waiting job, but lets the running one finish, so that a drag still shows frames."""
    IN_TURN = auto()
    """Waits its turn, but quitting abandons it. For things that must arrive in order."""
    SERIAL = auto()
    """Waits its turn. For writing files: quitting waits for these jobs, and for no others."""


@dataclass(eq=False)
class Job:
    label: str
    """What the status bar says while it runs. Without one, it is not shown or offered to Cancel."""
    work: Callable[[Progress], Any]
    done: Callable[[Any], object]
    failed: Callable[[BaseException], object] | None
    check: Callable[[], None]
    """Runs just before `work`, and raises `InputError` if that must not run."""
    share: float = 0.0
    stopping: bool = False
    """Whether its next report of progress raises `Cancelled`."""
    dropped: bool = False
    """Whether its callbacks are no longer wanted."""
    thread: threading.Thread | None = None

    def report(self, share: float) -> None:
        if self.stopping or self.dropped:
            raise Cancelled
        self.share = share


class JobQueue(QObject):
    """Jobs of one kind. Everything but a job's `work` runs on the GUI thread."""

    def __init__(self, worker: "Worker", policy: Policy, threads: int, delay: int) -> None:
        super().__init__(worker)
        self._worker, self.policy, self._threads = worker, policy, threads
        self._delay = QTimer(self, singleShot=True, interval=delay)
        self._delay.timeout.connect(self._start_jobs)
        self.jobs: list[Job] = []

    @property
    def busy(self) -> bool:
        return any(not job.dropped for job in self.jobs)

    def submit(
        self,
        work: Callable[[Progress], Result],
        done: Callable[[Result], object],
        label: str = "",
        failed: Callable[[BaseException], object] | None = None,
        *,
        reads_pixels: bool = True,
    ) -> None:
        """Run `work` on a thread, and pass its result to `done`.

        `work` must touch only frozen values. An `InputError` from it becomes a notice, after
        which `failed` gets the error. `failed` also gets `Cancelled` if the user pressed Cancel.
        A job that `reads_pixels` is refused if the file that they are mapped from has changed.
        """
        if self._worker.closed:
            return
        if self.policy is Policy.REPLACE:
            self.cancel()
        elif self.policy is Policy.THROTTLE:
            self.jobs = [job for job in self.jobs if job.thread]
        check = self._worker.pixel_check() if reads_pixels else lambda: None
        self.jobs.append(Job(label, work, done, failed, check))
        if self._delay.interval():
            self._delay.start()
        self._start_jobs()

    def cancel(self) -> None:
        """Drop every job. None of their callbacks will run."""
        for job in self.jobs:
            job.dropped = True
        self._start_jobs()

    def stop(self, job: Job) -> None:
        """Stop a job because the user pressed Cancel."""
        job.stopping = True
        # A running write may get past the point of no return, so only its end can tell.
        if not (job.thread and self.policy is Policy.SERIAL):
            job.dropped = True
            self._start_jobs()
            if job.failed:
                job.failed(Cancelled())

    def wait(self) -> None:
        """Block until every job has ended and its callbacks have run."""
        while self.jobs and self.jobs[0].thread:
            self.jobs[0].thread.join()
            QCoreApplication.sendPostedEvents(None, QEvent.Type.MetaCall)

    def _start_jobs(self) -> None:
        self.jobs = [job for job in self.jobs if job.thread or not job.dropped]
        for job in self.jobs[: self._threads]:
            if job.thread is None and not self._delay.isActive():
                job.thread = threading.Thread(target=self._run, args=(job,))
                job.thread.start()
        self._worker.changed.emit()

    def _run(self, job: Job) -> None:
        # An error's traceback holds this frame and the job's arrays. Were the error left in a
        # variable here, that cycle would keep them until the next garbage collection.
        def end(result: object, error: BaseException | None) -> None:
            self._worker.dispatcher.post(self, partial(self._on_ended, job, result, error))

        try:
            job.check()
            end(job.work(job.report), None)
        except MemoryError:
            end(None, InputError("There is not enough memory for this job."))
        except BaseException as error:
            end(None, error)

    def _on_ended(self, job: Job, result: object, error: BaseException | None) -> None:
        self.jobs.remove(job)
        self._start_jobs()
        if job.dropped:
            return
        if error is None:
            job.done(result)
            return
        if isinstance(error, InputError):
            self._worker.notices.post(str(error))
        if job.failed:
            job.failed(error)
        if not isinstance(error, InputError | Cancelled):
            raise error


class Worker(QObject):
    """All the job queues of one window."""

    changed = Signal()
    """A job began or ended."""

    def __init__(
        self,
        notices: Notices,
        parent: QObject | None = None,
        pixel_check: Callable[[], Callable[[], None]] = lambda: lambda: None,
    ) -> None:
        """`pixel_check` gives the `Job.check` for the images that are open at that moment."""
        super().__init__(parent)
        self.notices, self.pixel_check = notices, pixel_check
        self.dispatcher = MainThreadDispatcher.instance()
        self.closed = False
        self._queues: list[JobQueue] = []

    def queue(self, policy: Policy, threads: int = 4, delay: int = 0) -> JobQueue:
        """Add a queue.

        `threads` bounds how many replaced jobs can pile up, with their memory. A job starts only
        once no other has been submitted for `delay` milliseconds.
        """
        self._queues.append(
            JobQueue(self, policy, threads if policy is Policy.REPLACE else 1, delay)
        )
        return self._queues[-1]

    @property
    def busy(self) -> bool:
        return any(queue.busy for queue in self._queues)

    @property
    def visible_jobs(self) -> list[Job]:
        jobs = (job for queue in self._queues for job in queue.jobs)
        return [job for job in jobs if job.label and not (job.dropped or job.stopping)]

    def cancel(self, job: Job) -> None:
        """Stop a job because the user pressed Cancel."""
        for queue in self._queues:
            if job in queue.jobs:
                queue.stop(job)

    def close(self) -> None:
        """Finish what is being written, abandon the rest, and take no more jobs."""
        for queue in self._queues:
            if queue.policy is not Policy.SERIAL:
                queue.cancel()
        for queue in self._queues:
            if queue.policy is Policy.SERIAL:
                queue.wait()
        self.closed = True
        for queue in self._queues:
            queue.cancel()
