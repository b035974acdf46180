"""Share work among threads, and keep BLAS from multiplying them."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from functools import cache
from threading import Lock
from typing import Any, NamedTuple, TypeVar

from joblib import effective_n_jobs
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")


class Pool(NamedTuple):
    """Threads that help the calling one."""

    executor: ThreadPoolExecutor
    n_helpers: int


def share_work(
    pool: Pool | None, work: Callable[[Item], Result], items: Sequence[Item]
) -> Iterator[Result]:
    """Yield `work(item)` in order. Each thread, this one too, takes the next item when free."""
    if pool is None or len(items) < 2:
        yield from map(work, items)
        return
    waiting = deque(range(len(items)))
    results: dict[int, Result] = {}

    def take_one() -> bool:
        index = None
        with suppress(IndexError):
            index = waiting.popleft()
        if index is not None:
            results[index] = work(items[index])
        return index is not None

    def assist() -> None:
        try:
            while take_one():
                pass
        finally:
            waiting.clear()

    helpers = [pool.executor.submit(assist) for _ in range(min(pool.n_helpers, len(items) - 1))]
    try:
        for index in range(len(items)):
            while index not in results and take_one():
                pass
            while index not in results:
                helper = helpers.pop()
                if not helper.cancel():
                    helper.result()  # which raises what the helper met
            yield results.pop(index)
    finally:
        waiting.clear()


class SharedSetting:
    """A process-wide setting, applied by the first thread that needs it and undone by the last.

    If each thread restored what it had found, overlapping calls would leave the setting behind.
    """

    def __init__(self, apply: Callable[[], AbstractContextManager[Any]]) -> None:
        self._apply, self._undo = apply, ExitStack()
        self._lock, self._n_users = Lock(), 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._n_users:
                self._undo.enter_context(self._apply())
            self._n_users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._n_users -= 1
            if not self._n_users:
                self._undo.close()


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


_ONE_BLAS_THREAD = SharedSetting(lambda: _blas().limit(limits=1))


@contextmanager
def thread_pool(n_jobs: int | None) -> Iterator[Pool | None]:
    """Provide `n_jobs` threads, this one included, and hold BLAS to one."""
    n_helpers = effective_n_jobs(n_jobs) - 1
    with _ONE_BLAS_THREAD:
        if not n_helpers:
            yield None
            return
        executor = ThreadPoolExecutor(n_helpers)
        try:
            yield Pool(executor, n_helpers)
        finally:
            executor.shutdown(cancel_futures=True)
