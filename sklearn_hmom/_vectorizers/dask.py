"""Sample and count the row chunks of a Dask array."""

from collections.abc import Callable
from typing import Any

import dask
import dask.array as da
import numpy as np

from .._data.dask import FAN_IN, _delayed_chunks
from .._utils.typing import Sparse
from .sampling import VectorSample, draw_sample, join_samples
from .vectors import Vectors

Reader = Callable[[Any], Vectors]


def sample_chunks(X: da.Array, read: Reader) -> VectorSample | None:
    """Compute the sample of the vectors that `read` finds in each chunk."""
    parts = _each_chunk(X, _sample, read)
    while len(parts) > 1:
        groups = [parts[start : start + FAN_IN] for start in range(0, len(parts), FAN_IN)]
        parts = [dask.delayed(join_samples)(*group) for group in groups]
    sample: VectorSample | None = parts[0].compute()
    return sample


def count_chunks(X: da.Array, count: Callable[[Any], Sparse], no_rows: Sparse) -> da.Array:
    """Return, lazily, `count` of each chunk. Its result has the type and width of `no_rows`."""
    if not hasattr(X, "to_delayed"):  # query planning has no `from_delayed` either
        columns = _as_matrix(X).rechunk({1: -1})
        chunks = X.chunks[0], no_rows.shape[1:]
        return columns.map_blocks(
            _Shared(count, X.ndim).run, chunks=chunks, dtype=no_rows.dtype, meta=no_rows
        )
    parts = [
        da.from_delayed(part, (n_rows, no_rows.shape[1]), meta=no_rows)
        for part, n_rows in zip(_each_chunk(X, _count, count), X.chunks[0], strict=True)
    ]
    return da.concatenate(parts, allow_unknown_chunksizes=True)


class _Shared:
    """One node of the graph, so that landmarks and encoder are not sent along with each chunk."""

    def __init__(self, function: Callable[[Any], Any], ndim: int) -> None:
        self.function, self.ndim = function, ndim

    def run(self, *parts: Any) -> Any:
        """Call the function on a row of chunks."""
        chunk = parts[0] if len(parts) == 1 else np.hstack(parts)
        return self.function(chunk[:, 0] if self.ndim == 1 else chunk)


def _as_matrix(X: da.Array) -> da.Array:
    """Give a column of texts or vectors a second axis."""
    if X.ndim not in (1, 2):
        raise ValueError(f"X has shape {X.shape}. Pass a Dask array with one vector per row.")
    return X[:, None] if X.ndim == 1 else X


def _each_chunk(X: da.Array, task: Callable[..., Any], function: Callable[[Any], Any]) -> list[Any]:
    shared = dask.delayed(_Shared(function, X.ndim))
    rows = _delayed_chunks(_as_matrix(X))
    return [dask.delayed(task)(shared, parts) for parts in rows]


def _sample(read: _Shared, parts: list[Any]) -> VectorSample | None:
    return draw_sample(read.run(*parts).blocks)


def _count(count: _Shared, parts: list[Any]) -> Sparse:
    return count.run(*parts)
