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
from .._utils.typing import Floats, MatrixLike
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
    """Each block is a delayed row of column chunks, with its rows' weights or None."""

    n_features: int

    def sum(self, function: Callable[..., Result], *args: Any) -> Result:
        parts = self._each_chunk(partial(_sum_blocks, step=(function, args)))
        while len(parts) > 1:
            groups = [parts[start : start + FAN_IN] for start in range(0, len(parts), FAN_IN)]
            parts = [dask.delayed(add_up)(group) for group in groups]
        total: Result = _compute(parts[0])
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
        return [dask.delayed(_call)(task, parts, weights) for parts, weights in self.blocks]


def open_dask_array(
    X: da.Array, sample_weight: ArrayLike | None, width: int, report: Report
) -> DaskCorpus:
    """Return X as a corpus, without reading it unless weights need its chunk sizes."""
    rows = _delayed_chunks(X)
    weights: list[Any] = [None] * len(rows)
    if sample_weight is not None:
        sizes = X.chunks[0]
        if np.isnan(sizes).any():
            sizes = dask.compute(*(parts[0].shape[0] for parts in rows))
        weights = np.split(check_sample_weight(sample_weight, sum(sizes)), np.cumsum(sizes)[:-1])
    blocks = list(zip(rows, weights, strict=True))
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
        da.from_delayed(dask.delayed(_call)(shared, parts, None), (n_rows, *shape), meta=meta)
        for parts, n_rows in zip(_delayed_chunks(X), X.chunks[0], strict=True)
    ]
    return da.concatenate(chunks, allow_unknown_chunksizes=True)


def _delayed_chunks(X: da.Array) -> list[list[Delayed]]:
    if hasattr(X, "to_delayed"):
        return list(X.to_delayed().tolist())
    # With query planning, an array offers only what every Dask collection does.
    X = X.optimize()
    graph = dict(X.__dask_graph__())
    return [[Delayed(key, graph) for key in row] for row in X.__dask_keys__()]


class _ChunkTask:
    """Checks one row chunk, and acts on it and its weights."""

    def __init__(self, action: Callable[[MatrixLike, Floats], Any], n_features: int) -> None:
        self.action, self.n_features = action, n_features

    def run_whole(self, chunk: MatrixLike) -> Any:
        return self.run([chunk], None)

    def run(self, parts: list[MatrixLike], weights: Floats | None) -> Any:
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
        return self.action(matrix, np.ones(n_rows) if weights is None else weights)


def _act_on_corpus(
    matrix: MatrixLike,
    weights: Floats,
    action: Callable[[LocalCorpus], Any],
    steps: tuple[Step, ...],
    width: int,
) -> Any:
    corpus = LocalCorpus(blocks=(), width=width).holding(matrix, weights)
    return action(replace(corpus, steps=corpus.steps + steps))


def _answer_chunk(matrix: MatrixLike, _: Floats, **arguments: Any) -> np.ndarray:
    return answer_rows(matrix, **arguments)


def _as_scipy(chunk: MatrixLike) -> MatrixLike:
    """Accept the arrays of the `sparse` package too."""
    return chunk.to_scipy_sparse() if hasattr(chunk, "to_scipy_sparse") else chunk


def _call(task: _ChunkTask, parts: list[MatrixLike], weights: Floats | None) -> Any:
    return task.run(parts, weights)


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
