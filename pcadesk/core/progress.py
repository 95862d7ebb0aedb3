"""How long jobs report, and how they are stopped."""

from collections.abc import Callable
from typing import TypeAlias

Progress: TypeAlias = Callable[[float], None]
"""Takes the share done, from 0 to 1. It stops the job by raising `Cancelled`."""


class Cancelled(BaseException):
    """Unwinds a job that nobody waits for. Like KeyboardInterrupt, it passes `except Exception`."""


def silent(share: float) -> None:
    """Report to nobody."""


def subprogress(progress: Progress, start: float, stop: float) -> Progress:
    """Return the progress of a step that takes the whole job from `start` to `stop`."""
    return lambda share: progress(start + share * (stop - start))


def nth_subprogress(progress: Progress, index: int, count: int) -> Progress:
    """Return the progress of one of `count` equal steps, counted from 0."""
    return subprogress(progress, index / count, (index + 1) / count)
