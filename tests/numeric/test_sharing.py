"""Work that is shared between threads."""

import weakref
from functools import partial
from threading import Barrier, Event

import numpy as np

from sklearn_hmom._numeric import sharing
from sklearn_hmom._numeric.sharing import at_once, share_work, threads


def test_jobs_run_at_once_and_answer_in_order():
    both = Barrier(2, timeout=30)

    def job(answer):
        both.wait()
        return answer

    with threads(2):
        assert at_once(partial(job, "first"), partial(job, "second")) == ["first", "second"]


def test_work_done_while_the_helper_is_busy_is_not_kept_in_memory():
    finished = Event()
    with threads(2):
        sharing._helpers.get().executor.submit(finished.wait, 30)
        array = np.arange(2)
        reference = weakref.ref(array)
        assert list(share_work(array.item, [0, 1])) == [0, 1]
        del array
        is_freed = reference() is None
        finished.set()
    assert is_freed
