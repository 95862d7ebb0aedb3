"""Blocks on several threads: the order of the results, errors, and BLAS's own threads."""

import threading

import pytest
from threadpoolctl import threadpool_limits

from pcadesk.core import parallel
from pcadesk.core.progress import silent


@pytest.fixture(autouse=True)
def _two_threads(monkeypatch):
    monkeypatch.setattr(parallel, "THREADS", 2)


def test_results_are_collected_in_order_although_they_end_out_of_order():
    last_is_done, results = threading.Event(), []

    def work(item):
        if item == 3:
            last_is_done.set()
        elif item == 0:
            assert last_is_done.wait(60)
        return item

    parallel.for_each(work, range(4), silent, results.append)
    assert results == [0, 1, 2, 3]


def test_blas_gets_its_threads_back_after_overlapping_jobs_and_an_error():
    def blas_threads():
        return {library["num_threads"] for library in parallel._libraries().info()}

    def work(_):
        parallel.for_each(abs, range(2), silent)
        assert blas_threads() <= {1}
        raise KeyError

    with threadpool_limits(2, "blas"):
        before = blas_threads()
        with pytest.raises(KeyError):
            parallel.for_each(work, range(4), silent)
        assert blas_threads() == before
