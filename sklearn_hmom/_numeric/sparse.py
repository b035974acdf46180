"""Sums over the rows and entries of CSR arrays."""

from typing import Any

import numpy as np
from scipy import sparse

from .._utils.typing import Floats, Ints, MatrixLike, Sparse


def with_values(matrix: Sparse, values: Floats) -> Sparse:
    """Return a matrix with the pattern of `matrix` and other values."""
    return sparse.csr_array((values, matrix.indices, matrix.indptr), shape=matrix.shape)


def per_entry(matrix: Sparse, row_values: np.ndarray) -> np.ndarray:
    """Repeat each row's value for every stored entry of that row."""
    return np.repeat(row_values, np.diff(matrix.indptr), axis=0)


def row_sums(matrix: Sparse, values: Floats) -> Floats:
    """Sum by row `values`, which has an element for every stored entry of `matrix`."""
    sums = np.zeros(matrix.shape[0], dtype=values.dtype)
    filled = np.flatnonzero(np.diff(matrix.indptr))
    sums[filled] = np.add.reduceat(values, matrix.indptr[filled])
    return sums


def divide(numerator: Floats | float, denominator: Floats) -> Floats:
    """Divide, with 0 wherever the denominator is not positive."""
    result: Floats = numerator / np.where(denominator > 0, denominator, np.inf)
    return result


def total_by_label(labels: Ints, weights: Floats, n_labels: int = 0) -> Floats:
    """Return the total weight of each label."""
    return np.bincount(labels, weights, n_labels).astype(np.float64, copy=False)


def sum_by_label(matrix: MatrixLike, labels: Ints, weights: Floats, n_labels: int) -> Any:
    """Return the weighted sum of the rows that have each label; sparse if `matrix` is."""
    members = sparse.csc_array(
        (weights, labels.astype(np.int32), np.arange(len(labels) + 1, dtype=np.int32)),
        shape=(n_labels, len(labels)),
    )
    return members.tocsr() @ matrix


def word_totals(counts: Sparse, labels: Ints, weights: Floats, n_labels: int) -> MatrixLike:
    """Like `sum_by_label`, but dense where that is not much larger, which adds up far faster."""
    n_rows, n_words = counts.shape
    if n_labels * n_words > 3 * counts.nnz:
        return sum_by_label(counts, labels, weights, n_labels)
    cells = per_entry(counts, (labels * n_words).astype(np.int32)) + counts.indices
    by_cell = sparse.csc_array((counts.data, cells, counts.indptr), (n_labels * n_words, n_rows))
    return (by_cell @ weights).reshape(n_labels, n_words)


def as_sparse(totals: MatrixLike) -> Sparse:
    """Return a sum of `word_totals` as a CSR array."""
    if sparse.issparse(totals):
        return totals
    cells = np.flatnonzero(totals > 0)
    ends = cells.searchsorted(np.arange(len(totals) + 1) * totals.shape[1]).astype(np.int32)
    words = cells.astype(np.int32) % totals.shape[1]
    return sparse.csr_array((totals.take(cells), words, ends), shape=totals.shape)
