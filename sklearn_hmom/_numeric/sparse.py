"""Sums over the rows and entries of CSR arrays."""

from collections.abc import Sequence
from copy import copy
from functools import partial
from itertools import chain, pairwise
from typing import Any

import numpy as np
from scipy import sparse

from .._utils.typing import Floats, Ints, MatrixLike, Sparse
from .compiled import kernel
from .sharing import in_parts

LANES = 8  # as in vectors.h
CACHE_LINE = 64
MAX_COPIED_CELLS = 2**18  # of a table at a time, which then stay in the cache
MAX_CELLS_PER_ENTRY = 16  # up to here, scanning all of a result's cells beats listing the used ones


def with_values(matrix: Sparse, values: Floats) -> Sparse:
    """Return a matrix with the pattern of `matrix` and other values."""
    result = copy(matrix)  # SciPy's constructor takes several times as long, to check the pattern
    result.data = values
    return result


def row_range(matrix: Sparse, start: int, stop: int) -> Sparse:
    """Return consecutive rows, without a copy."""
    ends = matrix.indptr[start : stop + 1]
    part = sparse.csr_array((stop - start, matrix.shape[1]))
    # The constructor would copy a view of a much larger array.
    part.data, part.indices = matrix.data[ends[0] : ends[-1]], matrix.indices[ends[0] : ends[-1]]
    part.indptr = ends - ends[0]
    return part


def per_entry(matrix: Sparse, row_values: np.ndarray) -> np.ndarray:
    """Repeat each row's value for every stored entry of that row."""
    return np.repeat(row_values, np.diff(matrix.indptr), axis=0)


def row_sums(matrix: Sparse, values: np.ndarray) -> np.ndarray:
    """Sum by row `values`, which has an element for every stored entry of `matrix`."""
    return (_float_row_sums if values.dtype.kind == "f" else _reduce_rows)(matrix, values)


@kernel
def _float_row_sums(matrix: Sparse, values: Floats) -> Floats:
    return _reduce_rows(matrix, values)


def _reduce_rows(matrix: Sparse, values: np.ndarray) -> np.ndarray:
    sums = np.zeros(matrix.shape[0], dtype=values.dtype)
    filled = np.flatnonzero(np.diff(matrix.indptr))
    sums[filled] = np.add.reduceat(values, matrix.indptr[filled])
    return sums


def column_sums(matrix: Sparse, values: Floats) -> Floats:
    """Sum by column `values`, which has an element for every stored entry of `matrix`."""
    sums: Floats = with_values(matrix, values).sum(axis=0)
    return sums


@kernel
def rows_by_column(matrix: Sparse) -> Ints:
    """Return how many rows have an entry in each column."""
    return np.bincount(matrix.indices, minlength=matrix.shape[1])


def divide(numerator: Floats | float, denominator: Floats) -> Floats:
    """Divide, with 0 wherever the denominator is not positive."""
    result: Floats = numerator / np.where(denominator > 0, denominator, np.inf)
    return result


def total_by_label(labels: Ints, weights: Floats, n_labels: int = 0) -> Floats:
    """Return the total weight of each label."""
    return np.bincount(labels, weights, n_labels).astype(np.float64, copy=False)


def without_gaps(labels: Ints) -> Ints:
    """Renumber labels from 0, in the same order, leaving out those that do not occur."""
    renumbered: Ints = (np.cumsum(np.bincount(labels) > 0) - 1).take(labels)
    return renumbered


def sorted_by_label(labels: Ints) -> Ints:
    """Return the rows in the order of their labels. NumPy sorts small integers in linear time."""
    return np.argsort(labels.astype(np.min_scalar_type(labels.max(initial=0))), kind="stable")


def rank_in_group(groups: Ints) -> Ints:
    """Return how many earlier elements have the same value."""
    order = np.argsort(groups, kind="stable")
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(order)) - groups[order].searchsorted(groups[order])
    return ranks


def sum_by_label(matrix: MatrixLike, labels: Ints, weights: Floats, n_labels: int) -> Any:
    """Return the weighted sum of the rows that have each label; sparse if `matrix` is."""
    members = sparse.csc_array(
        (weights, labels.astype(np.int32), np.arange(len(labels) + 1, dtype=np.int32)),
        shape=(n_labels, len(labels)),
    )
    return members.tocsr() @ matrix


def word_totals(counts: Sparse, labels: Ints, weights: Floats, n_labels: int) -> Sparse:
    """Like `sum_by_label` on a CSR array, and faster."""
    return _grouped_totals([counts], [labels], [weights], n_labels)


def word_uses(counts: Sparse, labels: Ints, weights: Floats, n_labels: int) -> Sparse:
    """Like `word_totals`, with 1 for each stored count."""
    ones = with_values(counts, np.broadcast_to(1.0, len(counts.data)))
    return word_totals(ones, labels, weights, n_labels)


def add_sparse(terms: Sequence[Sparse]) -> Sparse:
    """Return the sum of CSR arrays of one shape."""
    if len(terms) == 1:
        return terms[0]
    n_rows, n = terms[0].shape[0], len(terms)
    return _grouped_totals(terms, [np.arange(n_rows)] * n, [np.ones(n_rows)] * n, n_rows)


def add_to_table(table: Floats, matrix: Sparse) -> None:
    """Add a CSR array to a dense one, in place."""
    for row, (start, stop) in zip(table, pairwise(matrix.indptr), strict=True):
        np.add.at(row, matrix.indices[start:stop], matrix.data[start:stop])


def _grouped_totals(
    matrices: Sequence[Sparse], labels: Sequence[Ints], weights: Sequence[Floats], n_labels: int
) -> Sparse:
    shape, n_entries = (n_labels, matrices[0].shape[1]), sum(matrix.nnz for matrix in matrices)
    if shape[0] * shape[1] > min(MAX_CELLS_PER_ENTRY * n_entries, 2**31 - 1):
        return _totals_by_scipy(matrices, labels, weights, n_labels)
    work = partial(_totals_of_labels, matrices, labels, weights, n_labels)
    return _joined(in_parts(work, n_labels, n_entries), shape)


def _totals_by_scipy(
    matrices: Sequence[Sparse], labels: Sequence[Ints], weights: Sequence[Floats], n_labels: int
) -> Sparse:
    stacked = matrices[0] if len(matrices) == 1 else sparse.vstack(matrices, format="csr")
    return sum_by_label(stacked, np.concatenate(labels), np.concatenate(weights), n_labels)


@kernel
def _totals_of_labels(
    matrices: Sequence[Sparse],
    labels: Sequence[Ints],
    weights: Sequence[Floats],
    n_labels: int,
    start: int,
    stop: int,
) -> tuple[Floats, Ints, Ints]:
    """Return the values, columns and row lengths of the totals from label `start` to `stop`."""
    totals = np.zeros((stop - start, matrices[0].shape[1]))
    for matrix, label, weight in zip(matrices, labels, weights, strict=True):
        rows = np.flatnonzero((start <= label) & (label < stop))
        part = matrix if len(rows) == len(label) else matrix[rows]
        cells = per_entry(part, (label[rows] - start).astype(np.int32)) * totals.shape[1]
        parts = part.data, cells + part.indices, part.indptr
        totals += (sparse.csc_array(parts, (totals.size, len(rows))) @ weight[rows]).reshape(
            totals.shape
        )
    return _filled_cells(totals, 0, len(totals))


def as_sparse(totals: MatrixLike) -> Sparse:
    """Return a dense or CSR array as a float64 CSR array."""
    if sparse.issparse(totals):
        return totals
    work = partial(_filled_cells, totals)
    return _joined(in_parts(work, len(totals), totals.size // 2), totals.shape)


@kernel
def _filled_cells(table: Floats, start: int, stop: int) -> tuple[Floats, Ints, Ints]:
    """Return the values, columns and row lengths of the cells other than 0, in some rows."""
    table = table[start:stop]
    rows, columns = np.nonzero(table)
    values = table[rows, columns].astype(np.float64, copy=False)
    return values, columns.astype(np.int32), np.bincount(rows, minlength=len(table))


def transposed_sparse(table: Floats, n_columns: int) -> Sparse:
    """Return the first columns of a float32 table as the rows of a float64 CSR array."""
    step = max(MAX_COPIED_CELLS // len(table), LANES)

    def convert(start: int, stop: int) -> list[tuple[Floats, Ints, Ints]]:
        pieces = (_transposed(table, at, min(at + step, stop)) for at in range(start, stop, step))
        return [_filled_cells(piece, 0, len(piece)) for piece in pieces]

    parts = in_parts(convert, n_columns, table.size)
    return _joined(list(chain.from_iterable(parts)), (n_columns, len(table)))


@kernel
def _transposed(table: Floats, start: int, stop: int) -> Floats:
    return np.ascontiguousarray(table[:, start:stop].T)


def _joined(parts: list[tuple[Floats, Ints, Ints]], shape: tuple[int, ...]) -> Sparse:
    joined = parts[0] if len(parts) == 1 else map(np.concatenate, zip(*parts, strict=True))
    data, indices, lengths = joined
    ends = np.zeros(len(lengths) + 1, np.int32 if len(data) < 2**31 else np.int64)
    np.cumsum(lengths, out=ends[1:])
    return sparse.csr_array((data, indices, ends), shape=shape)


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


def table_product(counts: Sparse, table: Floats, n_kept: int) -> Floats:
    """Return the first columns of `counts @ table`, for a float64 table from `padded_zeros`."""
    product = np.empty((counts.shape[0], n_kept))
    in_parts(partial(_multiply_rows, counts, table, product), len(product), len(counts.data))
    return product


@kernel
def _multiply_rows(counts: Sparse, table: Floats, out: Floats, start: int, stop: int) -> None:
    out[start:stop] = (row_range(counts, start, stop) @ table)[:, : out.shape[1]]


def transposed_table(matrix: Sparse, dtype: Any = np.float64) -> Floats:
    """Return the transpose of a CSR array as a table from `padded_zeros`."""
    table = padded_zeros(matrix.shape[1], matrix.shape[0], dtype)
    in_parts(partial(_transpose_columns, matrix, table), len(table), table.size // 2)
    return table


@kernel
def _transpose_columns(matrix: Sparse, table: Floats, start: int, stop: int) -> None:
    table[start:stop, : matrix.shape[0]] = matrix[:, start:stop].T.toarray()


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


def row_products(matrix: Sparse) -> Floats:
    """Return the inner products of all pairs of rows, as a dense array."""
    n_rows, n_columns = matrix.shape
    if n_rows <= 4 * LANES and n_rows * n_columns <= MAX_CELLS_PER_ENTRY * matrix.nnz:
        return table_product(matrix, transposed_table(matrix), n_rows)
    return _sparse_row_products(matrix)


@kernel
def _sparse_row_products(matrix: Sparse) -> Floats:
    products: Floats = (matrix @ matrix.T).toarray(order="C")
    return products
