"""Sums over the rows and entries of CSR arrays."""

from typing import Any

import numpy as np
from scipy import sparse

from .._utils.typing import Floats, Ints, MatrixLike, Sparse
from .compiled import kernel

LANES = 8  # as in vectors.h
CACHE_LINE = 64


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
    if n_labels * counts.shape[1] > 3 * counts.nnz:
        return sum_by_label(counts, labels, weights, n_labels)
    return _dense_totals(counts, labels, weights, n_labels)


@kernel
def _dense_totals(counts: Sparse, labels: Ints, weights: Floats, n_labels: int) -> Floats:
    n_rows, n_words = counts.shape
    cells = per_entry(counts, (labels * n_words).astype(np.int32)) + counts.indices
    by_cell = sparse.csc_array((counts.data, cells, counts.indptr), (n_labels * n_words, n_rows))
    totals: Floats = (by_cell @ weights).reshape(n_labels, n_words)
    return totals


def as_sparse(totals: MatrixLike) -> Sparse:
    """Return a sum of `word_totals` as a CSR array."""
    if sparse.issparse(totals):
        return totals
    return sparse.csr_array(_positive_cells(totals), shape=totals.shape)


@kernel
def _positive_cells(totals: Floats) -> tuple[Floats, Ints, Ints]:
    cells = np.flatnonzero(totals > 0)
    ends = cells.searchsorted(np.arange(len(totals) + 1) * totals.shape[1]).astype(np.int32)
    return totals.take(cells), cells.astype(np.int32) % totals.shape[1], ends


def padded_zeros(n_rows: int, n_columns: int, dtype: Any) -> Floats:
    """Return a table for vector instructions: aligned, and widened to a multiple of LANES."""
    width, itemsize = -(-n_columns // LANES) * LANES, np.dtype(dtype).itemsize
    memory = np.zeros(n_rows * width + CACHE_LINE // itemsize, dtype)
    start = -memory.ctypes.data % CACHE_LINE // itemsize
    return memory[start : start + n_rows * width].reshape(n_rows, width)


def widened(columns: Floats) -> Floats:
    """Return a copy of a matrix in a float64 table from `padded_zeros`."""
    table = padded_zeros(len(columns), columns.shape[1], np.float64)
    table[:, : columns.shape[1]] = columns
    return table


@kernel
def table_product(counts: Sparse, table: Floats, n_kept: int) -> Floats:
    """Return the first columns of `counts @ table`, for a float64 table from `padded_zeros`."""
    return np.ascontiguousarray((counts @ table)[:, :n_kept])


@kernel
def gram_product(counts: Sparse, weights: Floats, vector: Floats) -> Floats:
    """Return Xᵀ diag(weights) X times a vector."""
    product: Floats = counts.T @ (weights * (counts @ vector))
    return product


@kernel
def descend(counts: Sparse, split_nodes: Ints, log_odds: Sparse, bias: Floats, tie: float) -> Ints:
    """Return each row's leaf. Split s sends a row of `split_nodes[s]` to node 2s + 1 or 2s + 2.

    It takes the second if the row times `log_odds[s]`, plus `bias[s]`, exceeds `tie`.
    """
    leaves = np.zeros(counts.shape[0], dtype=np.intp)
    members = {0: np.arange(len(leaves))}
    for split, node in enumerate(split_nodes.tolist()):
        rows = members.pop(node, leaves[:0])
        if len(rows):
            entries = slice(*log_odds.indptr[split : split + 2])
            vector = np.zeros(counts.shape[1])
            vector[log_odds.indices[entries]] = log_odds.data[entries]
            right = counts[rows] @ vector + bias[split] > tie
            leaves[rows] = 2 * split + 1 + right
            members[2 * split + 1], members[2 * split + 2] = rows[~right], rows[right]
    return leaves


@kernel
def gram_products(counts: Sparse, weights: Floats, vectors: Floats) -> Floats:
    """Return Xᵀ diag(weights) X times the columns of a matrix."""
    products: Floats = counts.T @ (weights[:, None] * (counts @ vectors))
    return products


@kernel
def row_products(matrix: Sparse) -> Floats:
    """Return the inner products of all pairs of rows, as a dense array."""
    products: Floats = (matrix @ matrix.T).toarray()
    return products
