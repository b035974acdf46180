"""Work on the texts of a Dask Series, table, array or bag, one partition at a time."""

from collections.abc import Callable
from typing import Any, TypeVar

import dask
import dask.array as da
import numpy as np

from .._data.dask import FAN_IN
from .._data.frames import text_column
from .._utils.typing import Sparse

Result = TypeVar("Result")


def reduce_partitions(
    X: Any, function: Callable[[list[Any]], Result], combine: Callable[[list[Result]], Result]
) -> Result:
    """Compute `function` of each partition's texts, and combine the results in their order."""
    parts = _each_partition(X, function)
    while len(parts) > 1:
        groups = [parts[start : start + FAN_IN] for start in range(0, len(parts), FAN_IN)]
        parts = [dask.delayed(combine)(group) for group in groups]
    result: Result = parts[0].compute()
    return result


def stack_partitions(
    X: Any, count: Callable[[list[Any]], Sparse], n_rows: tuple[int, ...] | None
) -> da.Array:
    """Return, lazily, `count` of each partition's texts. `n_rows` has their lengths, if known."""
    parts, no_rows = _each_partition(X, count), count([])
    sizes = n_rows or (X.chunks[0] if isinstance(X, da.Array) else [np.nan] * len(parts))
    chunks = [
        da.from_delayed(part, (size, no_rows.shape[1]), meta=no_rows)
        for part, size in zip(parts, sizes, strict=True)
    ]
    return da.concatenate(chunks, allow_unknown_chunksizes=True)


class _Task:
    """One node of the graph, so that the vocabulary is sent once per worker, not per partition."""

    def __init__(self, function: Callable[[list[Any]], Any]) -> None:
        self.function = function


def _each_partition(X: Any, function: Callable[[list[Any]], Any]) -> list[Any]:
    if dask.config.get("array.query-planning", None):
        raise ValueError(
            "With array.query-planning, Dask cannot make an array of counts from texts. Turn that "
            "setting off before importing dask.array."
        )
    ndim = getattr(X, "ndim", 1)
    if not (ndim == 1 or (ndim == 2 and X.shape[1] == 1)):
        raise ValueError(
            f"Got a Dask {type(X).__name__} that is not one column of texts. Select that column, "
            'as in df["text"].'
        )
    task, parts = dask.delayed(_Task(function)), X.to_delayed()
    return [
        dask.delayed(_run)(task, part) for part in (parts.flat if hasattr(parts, "flat") else parts)
    ]


def _run(task: _Task, partition: Any) -> Any:
    return task.function(list(text_column(partition)))
