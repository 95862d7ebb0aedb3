import gc
import threading
import weakref

import numpy as np
import pytest

from pcadesk import InputError
from pcadesk.core.progress import Cancelled
from pcadesk.model.notices import Notices
from pcadesk.model.worker import Policy, Worker
from tests.waiting import wait_until


@pytest.fixture
def gate():
    """Jobs that wait for this stand for a library call that cannot be interrupted."""
    gate = threading.Event()
    yield gate
    gate.set()


@pytest.fixture
def worker(qapp):
    worker = Worker(Notices())
    yield worker
    worker.close()


def test_a_new_job_does_not_wait_for_a_stuck_one_and_hides_its_result(worker, gate):
    queue, results = worker.queue(Policy.REPLACE), []
    queue.submit(lambda _: gate.wait() and "old", results.append)
    queue.submit(lambda _: "new", results.append)
    wait_until(lambda: results)
    gate.set()
    wait_until(lambda: not queue.jobs)
    assert results == ["new"]


def test_a_drag_gets_its_running_frame_and_its_last(worker, gate):
    queue, results = worker.queue(Policy.THROTTLE), []
    for number in range(5):
        queue.submit(lambda _, number=number: gate.wait() and number, results.append)
    gate.set()
    wait_until(lambda: not worker.busy)
    assert results == [0, 4]


def test_closing_waits_for_writes_and_for_nothing_else(worker, gate):
    writes, results = worker.queue(Policy.SERIAL), []
    worker.queue(Policy.REPLACE).submit(lambda _: gate.wait(), results.append)
    for number in range(3):
        writes.submit(lambda _, number=number: number, results.append)
    worker.close()
    assert results == [0, 1, 2]


def test_cancel_stops_a_job_through_its_progress(worker):
    def endless(progress):
        while True:
            progress(0.5)

    queue, endings = worker.queue(Policy.REPLACE), []
    queue.submit(endless, endings.append, "Working", endings.append)
    worker.cancel(*worker.visible_jobs)
    wait_until(lambda: not queue.jobs)
    assert [type(each) for each in endings] == [Cancelled]


def test_a_cancelled_job_frees_its_arrays_without_a_garbage_collection(worker, gate, request):
    def work(progress):
        array = np.zeros(3)
        arrays.append(weakref.ref(array))
        gate.wait()
        progress(0.5)

    if gc.isenabled():
        gc.disable()
        request.addfinalizer(gc.enable)
    queue, arrays = worker.queue(Policy.REPLACE), []
    queue.submit(work, print)
    queue.cancel()
    gate.set()
    wait_until(lambda: arrays and arrays[0]() is None)
    assert not queue.jobs


@pytest.mark.parametrize(
    ("error", "sentence"),
    [(InputError("a.png is cut."), "a.png is cut."), (MemoryError(), "memory")],
)
def test_a_refusal_becomes_a_notice(worker, error, sentence):
    def fail(_):
        raise error

    posted = []
    worker.notices.posted.connect(posted.append)
    worker.queue(Policy.SERIAL).submit(fail, posted.append)
    wait_until(lambda: posted)
    assert sentence in posted[0].sentence
