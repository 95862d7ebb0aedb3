"""The same job for many files or pages, on all cores."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import TypeVar

from pcadesk.core.progress import Cancelled, Progress, nth_subprogress

Item = TypeVar("Item")
Result = TypeVar("Result")

THREAD_WORTHY_BYTES = 1 << 16
"""On smaller images a job is mostly Python, and threads only get in each other's way."""
THREADS = min(os.cpu_count() or 1, 8)
_REPORT_SECONDS = 0.03


def map_jobs(
    job: Callable[[Item, Progress], Result],
    items: Sequence[Item],
    progress: Progress,
    threads: bool = True,
) -> list[Result]:
    """Return the results in order, or raise the first item's error that has one.

    `progress` is called from the calling thread only.
    """
    count = len(items)
    if not threads or count < 2:
        results = []
        for index, item in enumerate(items):
            progress(index / count)
            results.append(job(item, nth_subprogress(progress, index, count)))
        return results

    stop = threading.Event()

    def stop_if_asked(share: float) -> None:
        if stop.is_set():
            raise Cancelled

    pool = ThreadPoolExecutor(THREADS)
    futures: list[Future[Result]] = []
    try:
        futures += [pool.submit(job, item, stop_if_asked) for item in items]
        for index in range(count):
            progress(index / count)
            while wait([futures[index]], _REPORT_SECONDS).not_done:
                progress(index / count)
            futures[index].result()
        return [future.result() for future in futures]
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)
        futures.clear()  # A job's error refers to this frame, and must not be reachable from it.
