"""Refuse work that cannot fit in memory, before the system kills the process for it."""

import math
import os
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike

# Where Linux states a container's limit, in versions 2 and 1 of its control groups.
CONTAINER_LIMITS = "/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"


@cache
def memory_limit() -> float:
    """Return the bytes of memory of this machine or container, or infinity if unknown."""
    limits = [math.inf]
    with suppress(AttributeError, ValueError, OSError):  # Windows has no sysconf
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    for path in CONTAINER_LIMITS:
        with suppress(ValueError, OSError):
            limits.append(int(Path(path).read_text(encoding="ascii")))
    return min(limit for limit in limits if limit > 0)


def check_memory(what: str, n_bytes: float, remedy: str) -> None:
    """Raise a MemoryError that gives the remedy, if `what` needs more memory than there is."""
    if n_bytes > memory_limit():
        raise MemoryError(
            f"{what} needs {n_bytes / 2**30:,.1f} GiB, but there are only "
            f"{memory_limit() / 2**30:,.1f} GiB of memory. {remedy}"
        )


def allocate(shape: tuple[int, ...], dtype: DTypeLike, remedy: str) -> np.ndarray:
    """Return an empty array for a result."""
    what = f"A result of shape {shape}"
    check_memory(what, math.prod(shape) * np.dtype(dtype).itemsize, remedy)
    try:
        return np.empty(shape, dtype)
    except MemoryError:
        raise MemoryError(f"{what} does not fit in the free memory. {remedy}") from None
