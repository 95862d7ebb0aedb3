"""Timing, memory and tables, for every benchmark."""

import sys
import threading
import time
import tracemalloc
from itertools import pairwise
from pathlib import Path

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


def wanted(title, words):
    """Say whether the command line asks for the case with this title."""
    return not words or any(word.lower() in title.lower() for word in words)


def best_time(job, budget=1.0, most=200):
    """Return the least time in seconds of as many runs as fit the budget, and at least one."""
    times = []
    while sum(times) < budget and len(times) < most:
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def peak_memory(job):
    """Return the most bytes that Python and numpy held at once for the job."""
    tracemalloc.start()
    try:
        job()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def longest_stall(job):
    """Return the longest that another thread, such as a window's, has to wait during the job."""
    sys.setswitchinterval(0.0005)  # As in the window.
    worker = threading.Thread(target=job)
    ticks = [time.perf_counter()]
    worker.start()
    while worker.is_alive():
        time.sleep(0.001)
        ticks.append(time.perf_counter())
    return max(after - before for before, after in pairwise([*ticks, time.perf_counter()]))


def seconds(value):
    return f"{value:.3g} s" if value >= 1 else f"{value * 1e3:.3g} ms"


def header(*titles):
    print()
    row(*titles)
    row(*["---"] * len(titles))


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
