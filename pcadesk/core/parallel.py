"""Working through the blocks of an array on all cores.

BLAS shares out only its own products, and small ones badly. Converting and centring would stay on
one core. So each thread takes whole blocks, and BLAS keeps to one thread meanwhile.
"""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController  # type: ignore[import-untyped]

from pcadesk.core.progress import Progress

Item = TypeVar("Item")
Result = TypeVar("Result")

THREADS = min(os.cpu_count() or 1, 8)
_MEMORY = 2**28  # What the threads may hold between them.


def for_each(
    work: Callable[[Item], Result],
    items: Sequence[Item],
    progress: Progress,
    collect: Callable[[Result], object] = lambda _: None,
    memory: int = 1,
    uses_blas: bool = True,
) -> None:
    """Do the work for each item, which takes `memory` bytes.

    The results are collected in order on the calling thread, so a sum always rounds alike. A few
    items, or very large ones, are left to the calling thread and to BLAS's own threads.
    """
    threads = min(THREADS, len(items), _MEMORY // memory)
    with ExitStack() as stack:
        results: Iterator[Result] = map(work, items)
        if threads > 1 and (threads == THREADS or not uses_blas):
            stack.enter_context(_one_blas_thread())
            pool = ThreadPoolExecutor(threads)
            stack.callback(pool.shutdown, cancel_futures=True)
            results = pool.map(work, items)
        for done in range(len(items)):
            progress(done / len(items))
            collect(next(results))


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


_lock = threading.Lock()
_limits: list[Any] = []


@contextmanager
def _one_blas_thread() -> Iterator[None]:
    """The limit holds for the whole process, so the last job to end restores what the first saw."""
    with _lock:
        _limits.append(_libraries().limit(limits=1))
    try:
        yield
    finally:
        with _lock:
            _limits.pop().restore_original_limits()
