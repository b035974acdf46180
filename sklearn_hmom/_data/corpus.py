"""The one interface through which algorithms read documents, and its in-memory form.

Every step is a sum over row blocks. Where blocks begin depends on the data alone and they are
added in order, so the number of threads cannot change a result.
"""

import math
import operator
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import pairwise
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse

from .._numeric.sharing import share_work
from .._numeric.sparse import add_sparse, add_to_table, as_sparse, row_range
from .._utils.progress import Report, stay_silent
from .._utils.typing import Floats, Ints, MatrixLike
from .block import Block
from .memory import allocate
from .validation import read_rows

Result = TypeVar("Result")
Step = tuple[Callable[..., Any], tuple[Any, ...]]

MIN_BLOCK_ENTRIES = 150_000  # below this, handing a block to a thread costs more than it saves
MAX_BLOCK_ENTRIES = 2**21
MAX_WAITING_ENTRIES = 2**21
MAX_CACHED_ENTRIES = 2**23  # above this, blocks are read anew on each pass instead of copied
MAX_BLOCK_SCORES = 2**22  # rows times clusters
MAX_ANSWER_SCORES = 2**18  # the same where blocks return no word-sized sums, and can be small


def add_up(results: Iterable[Any]) -> Any:
    """Add results in order. Tuples add by element, and lists, which hold per-row results, join."""
    total = _Total()
    for result in results:
        total.add(result)
    return total.value()


class _Total:
    """A running sum. Sparse terms wait, since adding many at once is far faster than in pairs.

    Once those would take as much memory as a dense table, they are added to one in place.
    """

    def __init__(self) -> None:
        self.terms: list[Any] = []
        self.elements: list[_Total] | None = None
        self.table: Floats | None = None

    def add(self, term: Any) -> None:
        if isinstance(term, tuple):
            self.elements = self.elements or [_Total() for _ in term]
            for element, part in zip(self.elements, term, strict=True):
                element.add(part)
            return
        self.terms.append(term)
        if not self._is_sparse():
            self.terms = [self.value()]
            return
        sizes = [each.nnz for each in self.terms]
        if self.table is None and len(sizes) > 2 and 4 * sum(sizes) > math.prod(term.shape):
            self.table = np.zeros(term.shape)
        if self.table is not None:
            while self.terms:
                add_to_table(self.table, self.terms.pop(0))
        elif sum(sizes[1:]) > MAX_WAITING_ENTRIES:
            self.terms = [self.value()]

    def value(self) -> Any:
        if self.elements is not None:
            return tuple(element.value() for element in self.elements)
        if self.table is not None:
            self.terms, self.table = [as_sparse(self.table)], None
        return add_sparse(self.terms) if self._is_sparse() else reduce(operator.add, self.terms)

    def _is_sparse(self) -> bool:
        return all(isinstance(term, sparse.csr_array) for term in self.terms)


def _as_list(result: Result) -> list[Result]:
    return [result]


@dataclass(frozen=True, kw_only=True)
class Corpus(ABC):
    """Blocks of documents, with the steps to apply to each whenever it is read."""

    blocks: Sequence[Any]
    steps: tuple[Step, ...] = ()
    width: int = 1  # how many scores per row a step may hold at once
    report: Report = stay_silent
    is_small: bool = True  # whether a copy of all the documents may be held

    def map(self, function: Callable[..., Any], *args: Any) -> Self:
        """Return the corpus of `function(block, *args)`, computed on every read."""
        return replace(self, steps=(*self.steps, (function, args)))

    def cache(self) -> Self:
        """Compute the pending steps once and keep the results, where memory allows."""
        return self

    def cache_if_small(self) -> Self:
        """Like `cache`, for steps whose results are as large as the documents."""
        return self.cache() if self.is_small else self

    def per_row(self, function: Callable[..., np.ndarray], *args: Any) -> np.ndarray:
        """Join `function(block, *args)`, which has an element for each row, over the blocks."""
        return np.concatenate(self.map(function, *args).sum(_as_list))

    @abstractmethod
    def sum(self, function: Callable[..., Result], *args: Any) -> Result:
        """Add up `function(block, *args)` over the blocks, in order."""

    @abstractmethod
    def gather(self, function: Callable[..., Result], *args: Any) -> Result:
        """Bring all blocks to one process, and there call `function(local_corpus, *args)`."""


class Rows(NamedTuple):
    """Rows of a user's matrix, not read yet."""

    matrix: MatrixLike
    weights: Floats
    placed: Ints | None
    rows: slice

    def read(self) -> Block:
        counts = read_rows(self.matrix, self.rows)
        placed = None if self.placed is None else self.placed[self.rows]
        return Block(counts, self.weights[self.rows].copy(), self.rows.start, placed)


@dataclass(frozen=True, kw_only=True)
class LocalCorpus(Corpus):
    """A corpus in this process, read by the threads of the `thread_pool` around it."""

    def holding(self, matrix: MatrixLike, weights: Floats, placed: Ints | None = None) -> Self:
        """Return a corpus with these settings over a dense or CSR matrix, without copying it."""
        bounds = _block_bounds(matrix, MAX_BLOCK_SCORES // self.width)
        blocks = [Rows(matrix, weights, placed, slice(*ends)) for ends in pairwise(bounds)]
        is_small = matrix.size <= MAX_CACHED_ENTRIES
        return replace(self, blocks=blocks, steps=((Rows.read, ()),), is_small=is_small)

    def dividing(self, block: Block) -> Self:
        """Return a corpus with these settings whose blocks are views of one that has been read."""
        bounds = _block_bounds(block.counts, MAX_BLOCK_SCORES // self.width)
        blocks = [
            Block(row_range(block.counts, start, stop), block.weights[start:stop], start)
            for start, stop in pairwise(bounds)
        ]
        return replace(self, blocks=blocks, steps=())

    def cache(self) -> Self:
        return replace(self, blocks=list(self._results()), steps=())

    def sum(self, function: Callable[..., Result], *args: Any) -> Result:
        total: Result = add_up(self.map(function, *args)._results())
        return total

    def gather(self, function: Callable[..., Result], *args: Any) -> Result:
        return function(self, *args)

    def _results(self) -> Iterator[Any]:
        return share_work(self._apply_steps, self.blocks)

    def _apply_steps(self, block: Any) -> Any:
        for function, args in self.steps:
            block = function(block, *args)
        return block


def answer_rows(
    matrix: MatrixLike,
    answer: Callable[[Block], np.ndarray],
    width: int,
    shape: tuple[int, ...],
    dtype: DTypeLike,
) -> np.ndarray:
    """Return `answer`, which has `shape` and `dtype` per row, for all rows of a checked matrix."""
    remedy = "Pass X in batches of rows, or as a Dask array. `predict` needs only 8 bytes per row."
    result = allocate((matrix.shape[0], *shape), dtype, remedy)

    def fill(rows: slice) -> None:
        counts = read_rows(matrix, rows)
        result[rows] = answer(Block(counts, np.ones(counts.shape[0]), rows.start))

    parts = [slice(*ends) for ends in pairwise(_block_bounds(matrix, MAX_ANSWER_SCORES // width))]
    deque(share_work(fill, parts), maxlen=0)
    return result


def _block_bounds(matrix: MatrixLike, max_rows: int) -> list[int]:
    """Cut the rows into blocks of about equal work, with at most `max_rows` rows."""
    n_rows, n_columns = matrix.shape
    ends = matrix.indptr if sparse.issparse(matrix) else np.arange(n_rows + 1) * n_columns
    n_entries = int(ends[-1])
    if n_entries < min(MIN_BLOCK_ENTRIES, MAX_BLOCK_ENTRIES) and n_rows <= max_rows:
        return [0, n_rows]
    # Each block returns word-sized sums, so their number grows more slowly than the data.
    for_threads = 2 ** int(np.log2(max(n_entries / MIN_BLOCK_ENTRIES, 1)) / 2 + 0.5)
    n_blocks = max(for_threads, -(-n_entries // MAX_BLOCK_ENTRIES))
    cuts = np.searchsorted(ends, np.arange(1, n_blocks) * (n_entries // n_blocks))
    step = max(max_rows, 1)
    pieces = pairwise([0, *cuts.tolist(), n_rows])
    starts = [row for start, stop in pieces for row in range(start, stop, step)]
    return [*(starts or [0]), n_rows]
