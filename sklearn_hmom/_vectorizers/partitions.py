"""Work on a Dask collection one partition at a time: on chunks of its rows, or on its texts."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import dask
import dask.array as da
import numpy as np

from .._data.dask import FAN_IN, _delayed_chunks
from .._data.frames import text_column
from .._utils.typing import Sparse
from .counting import csr_type

Result = TypeVar("Result")


def reduce_chunks(
    X: Any, function: Callable[[Any], Result], combine: Callable[[list[Result]], Result]
) -> Result:
    """Compute `function` of each chunk of rows, and combine the results in their order."""
    parts = _each_chunk(X, function)
    while len(parts) > 1:
        groups = [parts[start : start + FAN_IN] for start in range(0, len(parts), FAN_IN)]
        parts = [dask.delayed(combine)(group) for group in groups]
    result: Result = parts[0].compute()
    return result


def stack_chunks(
    X: Any, count: Callable[[Any], Sparse], no_rows: Sparse, n_rows: tuple[int, ...] | None = None
) -> da.Array:
    """Return, lazily, `count` of each chunk of rows, with the dtype and width of `no_rows`.

    `n_rows` has the chunks' lengths, if they are known and X does not know them.
    """
    # Older Dask joins SciPy's sparse matrices, the default here, but not its sparse arrays.
    csr = csr_type()
    count, no_rows = partial(_converted, csr, count), csr(no_rows)
    if not hasattr(X, "to_delayed"):  # query planning has no `from_delayed` either
        whole_rows, chunks = _as_matrix(X).rechunk({1: -1}), (X.chunks[0], no_rows.shape[1:])
        run = _Task(count, X).run
        return whole_rows.map_blocks(run, chunks=chunks, dtype=no_rows.dtype, meta=no_rows)
    parts = _each_chunk(X, count)
    sizes = n_rows or (X.chunks[0] if isinstance(X, da.Array) else [np.nan] * len(parts))
    blocks = [
        da.from_delayed(part, (size, no_rows.shape[1]), meta=no_rows)
        for part, size in zip(parts, sizes, strict=True)
    ]
    return da.concatenate(blocks, allow_unknown_chunksizes=True)


def reduce_partitions(
    X: Any, function: Callable[[list[Any]], Result], combine: Callable[[list[Result]], Result]
) -> Result:
    """Like `reduce_chunks`, for a function of a list of texts."""
    _check_texts(X)
    return reduce_chunks(X, partial(_on_texts, function), combine)


def stack_partitions(
    X: Any, count: Callable[[list[Any]], Sparse], n_rows: tuple[int, ...] | None
) -> da.Array:
    """Like `stack_chunks`, for a function of a list of texts."""
    _check_texts(X)
    return stack_chunks(X, partial(_on_texts, count), count([]), n_rows)


class _Task:
    """One node of the graph, so that a vocabulary or an encoder is sent once per worker."""

    def __init__(self, function: Callable[[Any], Any], X: Any) -> None:
        self.function, self.is_column = function, isinstance(X, da.Array) and X.ndim == 1

    def run(self, *parts: Any) -> Any:
        """Call the function on a partition, or on a row of an array's chunks."""
        chunk = parts[0] if len(parts) == 1 else np.hstack(parts)
        return self.function(chunk[:, 0] if self.is_column else chunk)


def _each_chunk(X: Any, function: Callable[[Any], Any]) -> list[Any]:
    is_array, task = isinstance(X, da.Array), dask.delayed(_Task(function, X))
    rows = _delayed_chunks(_as_matrix(X)) if is_array else [[part] for part in X.to_delayed()]
    return [dask.delayed(_Task.run)(task, *parts) for parts in rows]


def _as_matrix(X: da.Array) -> da.Array:
    """Give a column of texts or vectors a second axis."""
    if X.ndim not in (1, 2):
        raise ValueError(f"X has shape {X.shape}. Pass a Dask array with one vector per row.")
    return X[:, None] if X.ndim == 1 else X


def _check_texts(X: Any) -> None:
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


def _on_texts(function: Callable[[list[Any]], Result], partition: Any) -> Result:
    return function(list(text_column(partition)))


def _converted(csr: Any, count: Callable[[Any], Sparse], chunk: Any) -> Sparse:
    return csr(count(chunk))
