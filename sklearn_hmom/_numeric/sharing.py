"""Share work with the threads that the caller was given, if any."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from itertools import pairwise
from typing import NamedTuple, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

MIN_PART = 150_000  # array elements; below this, waking a thread costs more than it saves


class _Helpers(NamedTuple):
    executor: ThreadPoolExecutor
    n_threads: int


_helpers: ContextVar[_Helpers | None] = ContextVar("helpers", default=None)


@contextmanager
def _helped_by(helpers: _Helpers | None) -> Iterator[None]:
    token = _helpers.set(helpers)
    try:
        yield
    finally:
        _helpers.reset(token)


@contextmanager
def threads(n_threads: int) -> Iterator[None]:
    """Let this thread share its work, so that there are `n_threads` in all."""
    with (
        ThreadPoolExecutor(max(n_threads - 1, 1)) as executor,
        _helped_by(_Helpers(executor, n_threads - 1) if n_threads > 1 else None),
    ):
        yield


def share_work(work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """Yield `work(item)` in order. Each thread, this one too, takes the next item when free."""
    helpers = _helpers.get()
    if helpers is None or len(items) < 2:
        yield from map(work, items)
        return
    # A call for help can stay queued long after it is needed, so only this deque holds the work.
    waiting = deque(enumerate(partial(work, item) for item in items))
    results: dict[int, Result] = {}

    def take_one() -> bool:
        try:
            index, job = waiting.popleft()
        except IndexError:
            return False
        with _helped_by(None):  # every thread is busy already
            results[index] = job()
        return True

    def assist() -> None:
        try:
            while take_one():
                pass
        finally:
            waiting.clear()

    futures = [
        helpers.executor.submit(assist) for _ in range(min(helpers.n_threads, len(items) - 1))
    ]
    try:
        for index in range(len(items)):
            while index not in results and take_one():
                pass
            while index not in results:
                future = futures.pop()
                if not future.cancel():
                    future.result()  # which raises what that thread met
            yield results.pop(index)
    finally:
        waiting.clear()


def at_once(*jobs: Callable[[], Result]) -> list[Result]:
    """Return the results of jobs that do not depend on each other."""
    return list(share_work(lambda job: job(), jobs))


def in_parts(work: Callable[[int, int], Result], n: int, n_elements: int) -> list[Result]:
    """Call `work(start, stop)` on parts of `range(n)`, for a job that touches `n_elements`.

    The parts depend on the number of threads, so no sum may run across them.
    """
    helpers = _helpers.get()
    n_parts = 1 if helpers is None else min(helpers.n_threads + 1, n_elements // MIN_PART, n)
    if n_parts < 2:
        return [work(0, n)]
    bounds = [n * part // n_parts for part in range(n_parts + 1)]
    return list(share_work(lambda ends: work(*ends), list(pairwise(bounds))))
