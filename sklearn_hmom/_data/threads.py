"""Provide threads, and keep BLAS from multiplying them."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cache
from threading import Lock
from typing import Any

from joblib import effective_n_jobs
from threadpoolctl import ThreadpoolController

from .._numeric.sharing import threads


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
def thread_pool(n_jobs: int | None) -> Iterator[None]:
    """Provide `n_jobs` threads, this one included, and hold BLAS to one."""
    with _ONE_BLAS_THREAD, threads(effective_n_jobs(n_jobs)):
        yield
