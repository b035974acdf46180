"""A corpus whose row chunks are those of a Dask array.

Tasks keep no state between passes, so a lost worker costs only the tasks that it was running, and
chunks that come from disk are read again on each pass instead of being held.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import dask
import dask.array as da
import numpy as np
from dask.delayed import Delayed
from numpy.typing import ArrayLike
from scipy import sparse

from .._utils.progress import Report
from .._utils.typing import Floats, Ints, MatrixLike
from .block import Block
from .corpus import Corpus, LocalCorpus, Result, Step, add_up, answer_rows
from .threads import SharedSetting, thread_pool
from .validation import check_matrix, check_sample_weight

FAN_IN = 4  # partial sums that one task adds
# The graph is large on purpose: scattered data, unlike a graph, is lost with its worker.
_LARGE_GRAPHS = SharedSetting(
    lambda: dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"})
)


def check_dask_array(X: da.Array) -> da.Array:
    """Check what is known without computing. Values are checked when chunks are read."""
    if X.dtype.kind in "US":
        check_matrix(["text"])
    if X.ndim != 2 or 0 in X.shape:
        raise ValueError(
            f"X has shape {X.shape}. Pass a 2D Dask array with a row per document and a column "
            "per word, such as HashingVectorizer's output."
        )
    if np.isnan(X.shape[1]):
        raise ValueError("X has an unknown number of columns. Call X.compute_chunk_sizes() first.")
    return X


@dataclass(frozen=True, kw_only=True)
class DaskCorpus(Corpus):
    """Each block is a delayed row of column chunks, with its rows' weights and places or None."""

    n_features: int

    def sum(self, function: Callable[..., Result], *args: Any) -> Result:
        parts = self._each_chunk(partial(_sum_blocks, step=(function, args)))
        total: Result = reduce_delayed(parts, add_up)
        return total

    def gather(self, function: Callable[..., Result], *args: Any) -> Result:
        self.report("solving moments", 0)
        run = partial(_run_on_blocks, step=(function, args), width=self.width)
        result: Result = _compute(dask.delayed(run)(self._each_chunk(_list_blocks)))
        return result

    def _each_chunk(self, action: Callable[[LocalCorpus], Any]) -> list[Any]:
        # One graph node holds the model, so that it is sent once per worker and not per chunk.
        act = partial(_act_on_corpus, action=action, steps=self.steps, width=self.width)
        task = dask.delayed(_ChunkTask(act, self.n_features))
        return [dask.delayed(_call)(task, *block) for block in self.blocks]


def open_dask_array(
    X: da.Array, sample_weight: ArrayLike | None, placed: Ints | None, width: int, report: Report
) -> DaskCorpus:
    """Return X as a corpus, without reading it unless weights or places need its chunk sizes."""
    rows = _delayed_chunks(X)
    weights: list[Any] = [None] * len(rows)
    places, sizes = list(weights), X.chunks[0]
    if np.isnan(sizes).any() and not (sample_weight is None and placed is None):
        sizes = dask.compute(*(parts[0].shape[0] for parts in rows))
    if sample_weight is not None:
        weights = np.split(check_sample_weight(sample_weight, sum(sizes)), np.cumsum(sizes)[:-1])
    if placed is not None:
        places = np.split(placed, np.cumsum(sizes)[:-1])
    blocks = list(zip(rows, weights, places, strict=True))
    return DaskCorpus(blocks=blocks, width=width, report=report, n_features=X.shape[1])


def map_chunks(
    X: da.Array,
    answer: Callable[[Block], np.ndarray],
    width: int,
    shape: tuple[int, ...],
    dtype: Any,
) -> da.Array:
    """Return `answer_rows` of each row chunk, lazily."""
    act = partial(_answer_chunk, answer=answer, width=width, shape=shape, dtype=dtype)
    task, meta = _ChunkTask(act, X.shape[1]), np.empty((0, *shape), dtype=dtype)
    if not hasattr(X, "to_delayed"):  # query planning has no `from_delayed` either
        layout = {"chunks": (X.chunks[0], shape)} if shape else {"drop_axis": 1}
        whole_rows = X.rechunk({1: -1}) if X.numblocks[1] > 1 else X
        return whole_rows.map_blocks(task.run_whole, dtype=dtype, meta=meta, **layout)
    shared = dask.delayed(task)
    chunks = [
        da.from_delayed(dask.delayed(_call)(shared, parts, None, None), (n_rows, *shape), meta=meta)
        for parts, n_rows in zip(_delayed_chunks(X), X.chunks[0], strict=True)
    ]
    return da.concatenate(chunks, allow_unknown_chunksizes=True)


def row_partitions(X: Any) -> list[Delayed]:
    """Return the rows of each partition of a Dask table, Series or bag, or of each row chunk."""
    if not isinstance(X, da.Array):
        return list(X.to_delayed())
    rows = _delayed_chunks(X.rechunk({1: -1}) if X.ndim == 2 and X.numblocks[1] > 1 else X)
    return [dask.delayed(_as_scipy)(row[0] if isinstance(row, list) else row) for row in rows]


def map_delayed(items: list[Delayed], function: Callable[..., Any], args: Any) -> list[Delayed]:
    """Call `function(item, *args)` lazily. The arguments are one node, sent once per worker."""
    call = dask.delayed(_Call(function, args))
    return [dask.delayed(_Call.on)(call, item) for item in items]


def array_of_delayed(items: list[Delayed], shape: tuple[int, ...], dtype: Any) -> da.Array:
    """Return arrays of unknown numbers of rows as one."""
    if dask.config.get("array.query-planning", None):
        raise ValueError(
            "With array.query-planning, Dask cannot make an array from texts. Turn that setting "
            "off before importing dask.array."
        )
    chunks = [da.from_delayed(item, (np.nan, *shape), dtype=dtype) for item in items]
    return da.concatenate(chunks, allow_unknown_chunksizes=True)


def reduce_delayed(items: list[Delayed], combine: Callable[[list[Any]], Any]) -> Any:
    """Compute `combine` of the items in their order, a few at a time."""
    while True:
        groups = [items[start : start + FAN_IN] for start in range(0, len(items), FAN_IN)]
        if len(items := [dask.delayed(combine)(group) for group in groups]) == 1:
            return _compute(items[0])


class _Call:
    def __init__(self, function: Callable[..., Any], args: Any) -> None:
        self.function, self.args = function, args

    def on(self, item: Any) -> Any:
        return self.function(item, *self.args)


def _delayed_chunks(X: da.Array) -> list[list[Delayed]]:
    if hasattr(X, "to_delayed"):
        return list(X.to_delayed().tolist())
    # With query planning, an array offers only what every Dask collection does.
    X = X.optimize()
    graph = dict(X.__dask_graph__())
    rows = (row if isinstance(row, list) else [row] for row in X.__dask_keys__())
    return [[Delayed(key, graph) for key in row] for row in rows]


class _ChunkTask:
    """Checks one row chunk, and acts on it and its weights."""

    def __init__(self, action: Callable[..., Any], n_features: int) -> None:
        self.action, self.n_features = action, n_features

    def run_whole(self, chunk: MatrixLike) -> Any:
        return self.run([chunk], None, None)

    def run(self, parts: list[MatrixLike], weights: Floats | None, placed: Ints | None) -> Any:
        parts = [check_matrix(_as_scipy(part), min_rows=0) for part in parts]
        matrix = parts[0]
        if len(parts) > 1:
            matrix = sparse.hstack([sparse.csr_array(part) for part in parts], format="csr")
        n_rows, n_columns = matrix.shape
        if n_columns != self.n_features or (weights is not None and len(weights) != n_rows):
            raise ValueError(
                f"A chunk of X has shape {matrix.shape}, which is not what the Dask array "
                "declares. Pass each chunk's true shape to from_delayed, or np.nan for its rows."
            )
        return self.action(matrix, np.ones(n_rows) if weights is None else weights, placed)


def _act_on_corpus(
    matrix: MatrixLike,
    weights: Floats,
    placed: Ints | None,
    action: Callable[[LocalCorpus], Any],
    steps: tuple[Step, ...],
    width: int,
) -> Any:
    corpus = LocalCorpus(blocks=(), width=width).holding(matrix, weights, placed)
    return action(replace(corpus, steps=corpus.steps + steps))


def _answer_chunk(matrix: MatrixLike, *_: Any, **arguments: Any) -> np.ndarray:
    with thread_pool(1):
        return answer_rows(matrix, **arguments)


def _as_scipy(chunk: MatrixLike) -> MatrixLike:
    """Accept the arrays of the `sparse` package too."""
    return chunk.to_scipy_sparse() if hasattr(chunk, "to_scipy_sparse") else chunk


def _call(
    task: _ChunkTask, parts: list[MatrixLike], weights: Floats | None, placed: Ints | None
) -> Any:
    return task.run(parts, weights, placed)


def _sum_blocks(corpus: LocalCorpus, step: Step) -> Any:
    return corpus.sum(step[0], *step[1])


def _list_blocks(corpus: LocalCorpus) -> list[Any]:
    return list(corpus.cache().blocks)


def _run_on_blocks(chunks: list[list[Any]], step: Step, width: int) -> Any:
    corpus = LocalCorpus(blocks=[block for chunk in chunks for block in chunk], width=width)
    with thread_pool(1):
        return step[0](corpus, *step[1])


def _compute(task: Any) -> Any:
    # `compute` imports distributed, whose defaults would be erased on leaving the `with` below.
    if "distributed" not in sys.modules:
        return task.compute()
    with _LARGE_GRAPHS:
        return task.compute()
