"""A value for each cluster and word, laid out for scoring documents."""

from typing import Any

import numpy as np

from .._utils.typing import Floats, Ints, Sparse
from .sparse import padded_zeros, per_entry, table_product, with_values


class WordTable:
    """A sparse (n_clusters, n_words) table, made dense if that takes little memory."""

    def __init__(self, table: Sparse, dtype: Any = np.float64) -> None:
        n_clusters, n_words = table.shape
        self.n_clusters = n_clusters
        self.is_dense = n_clusters * n_words <= max(2**22, 12 * table.nnz)
        if self.is_dense:
            self.by_word = padded_zeros(n_words, n_clusters, dtype)
            clusters = per_entry(table, np.arange(n_clusters))
            self.by_word.put(self._cells(clusters, table.indices), table.data)
        else:
            self.by_word = with_values(table, table.data.astype(dtype)).T.tocsr()

    def product(self, counts: Sparse) -> Floats:
        """Return the (n_documents, n_clusters) sums of table entries over each document's words."""
        if self.is_dense and self.by_word.dtype == np.float64:
            return table_product(counts, self.by_word, self.n_clusters)
        product = counts @ self.by_word
        dense: Floats = product[:, : self.n_clusters] if self.is_dense else product.toarray()
        return dense

    def lookup(self, clusters: Ints, words: Ints) -> Floats:
        """Return the entry for each pair of cluster and word."""
        if not self.is_dense:
            return np.ravel(self.by_word[words, clusters])
        return self.by_word.take(self._cells(clusters, words))

    def _cells(self, clusters: Ints, words: Ints) -> Ints:
        return words * np.intp(self.by_word.shape[1]) + clusters
