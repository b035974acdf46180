"""A value for each cluster and word, laid out for scoring documents."""

from typing import Any

import numpy as np

from .._utils.typing import Floats, Ints, Sparse
from .sparse import table_product, transposed_table


class WordTable:
    """A sparse (n_clusters, n_words) table, made dense if that takes little memory."""

    def __init__(self, table: Sparse) -> None:
        self.n_clusters, n_words = table.shape
        self.is_dense = self.n_clusters * n_words <= max(2**22, 12 * table.nnz)
        self.by_word: Any = transposed_table(table) if self.is_dense else table.T.tocsr()

    def product(self, counts: Sparse) -> Floats:
        """Return the (n_documents, n_clusters) sums of table entries over each document's words."""
        if self.is_dense:
            return table_product(counts, self.by_word, self.n_clusters)
        dense: Floats = (counts @ self.by_word).toarray()
        return dense

    def lookup(self, clusters: Ints, words: Ints) -> Floats:
        """Return the entry for each pair of cluster and word."""
        if not self.is_dense:
            return np.ravel(self.by_word[words, clusters])
        entries: Floats = self.by_word.take(words * np.intp(self.by_word.shape[1]) + clusters)
        return entries
