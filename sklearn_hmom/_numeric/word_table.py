"""A value for each cluster and word, laid out for scoring documents."""

from functools import cached_property, partial
from typing import Any

import numpy as np

from .._utils.typing import Floats, Ints, Sparse
from .compiled import kernel
from .sharing import in_parts
from .sparse import row_range, row_sums, table_product, transposed_table

SINGLE_ROUNDING = 2.0**-23  # twice the share of a value that one operation can lose


class WordTable:
    """A sparse (n_clusters, n_words) table, made dense if that takes little memory."""

    def __init__(self, table: Sparse) -> None:
        self.table, (self.n_clusters, n_words) = table, table.shape
        self.is_dense = self.n_clusters * n_words <= max(2**22, 12 * table.nnz)

    @cached_property
    def _by_word(self) -> Any:
        return transposed_table(self.table) if self.is_dense else self.table.T.tocsr()

    @cached_property
    def _singles(self) -> Floats:
        return transposed_table(self.table, np.float32)

    def product(self, counts: Sparse) -> Floats:
        """Return the (n_documents, n_clusters) sums of table entries over each document's words."""
        if self.is_dense:
            return table_product(counts, self._by_word, self.n_clusters)
        dense: Floats = (counts @ self._by_word).toarray()
        return dense

    def leaders(self, counts: Sparse, costs: Floats) -> tuple[Ints, Floats]:
        """Return each row's best cluster by `product` less length times cost, and its sure margin.

        No input may be negative. Sums are in single precision, which halves the memory to read. A
        margin is what is left after the most that rounding could account for; 0 in a sparse table.
        """
        best, margins = np.zeros(counts.shape[0], np.intp), np.zeros(counts.shape[0])
        if self.is_dense:
            work = partial(_lead, counts, self._singles, costs.astype(np.float32), best, margins)
            in_parts(work, len(best), len(counts.data))
        return best, margins


@kernel
def _lead(
    counts: Sparse, table: Floats, costs: Floats, best: Ints, margins: Floats, start: int, stop: int
) -> None:
    X, each = row_range(counts, start, stop).astype(np.float32), np.arange(stop - start)
    scores, lengths = (X @ table)[:, : len(costs)], row_sums(X, X.data)
    largest = scores.max(axis=1) + lengths * costs.max()
    scores -= np.outer(lengths, costs)
    best[start:stop] = winners = scores.argmax(axis=1)
    top = scores[each, winners]
    scores[each, winners] = -np.inf
    error = 2 * (np.diff(X.indptr) + 4) * SINGLE_ROUNDING * largest
    margins[start:stop] = top - scores.max(axis=1) - error
