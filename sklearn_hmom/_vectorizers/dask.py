"""Sample and count the row chunks of a Dask array."""

from collections.abc import Callable, Iterable
from typing import Any

import dask
import dask.array as da
import numpy as np

from .._data.dask import FAN_IN
from .._utils.typing import Floats, Sparse
from .sampling import VectorSample, draw_sample, join_samples

Reader = Callable[[Any], Iterable[Floats]]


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
    chunks = [
        da.from_delayed(part, (n_rows, no_rows.shape[1]), meta=no_rows)
        for part, n_rows in zip(_each_chunk(X, _count, count), X.chunks[0], strict=True)
    ]
    return da.concatenate(chunks, allow_unknown_chunksizes=True)


class _Shared:
    """One node of the graph, so that landmarks and encoder are not sent along with each chunk."""

    def __init__(self, function: Callable[[Any], Any]) -> None:
        self.function = function


def _each_chunk(X: da.Array, task: Callable[..., Any], function: Callable[[Any], Any]) -> list[Any]:
    if X.ndim not in (1, 2):
        raise ValueError(f"X has shape {X.shape}. Pass a Dask array with one vector per row.")
    shared = dask.delayed(_Shared(function))
    rows = X.to_delayed().reshape(X.numblocks[0], -1).tolist()
    return [dask.delayed(task)(shared, parts) for parts in rows]


def _sample(read: _Shared, parts: list[Any]) -> VectorSample | None:
    return draw_sample(read.function(_side_by_side(parts)))


def _count(count: _Shared, parts: list[Any]) -> Sparse:
    return count.function(_side_by_side(parts))


def _side_by_side(parts: list[Any]) -> Any:
    return parts[0] if len(parts) == 1 else np.hstack(parts)
