"""Bring the rows of a CSR array into the form that the models read."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy import sparse

from .._utils.typing import Floats, Ints, Sparse
from .compiled import kernel
from .sharing import in_parts
from .sparse import divide, per_entry, row_range, row_sums, with_values

MAX_INDEX = 2**31 - 1  # for the compiled forms


def canonical(data: Floats, indices: Ints, indptr: Ints, n_columns: int, noise: float) -> Sparse:
    """Return a CSR array with sorted, distinct indices and no stored zero, reusing the arrays.

    A value that differs from a whole number by less than the share `noise` becomes that number.
    """
    tidy = _tidy if max(n_columns, len(data)) <= MAX_INDEX else _tidy_with_scipy
    counts = sparse.csr_array((data, indices, indptr), shape=(len(indptr) - 1, n_columns))
    tidy(counts, noise)
    counts.has_canonical_format = True
    return counts


def _tidy_with_scipy(counts: Sparse, noise: float) -> None:
    counts.sum_duplicates()
    if noise:
        whole = np.rint(counts.data)
        with np.errstate(invalid="ignore"):
            np.copyto(counts.data, whole, where=np.abs(counts.data - whole) < noise * whole)
    if not counts.data.all():
        counts.eliminate_zeros()


@kernel
def _tidy(counts: Sparse, noise: float) -> None:
    _tidy_with_scipy(counts, noise)


def renumbered(counts: Sparse, numbers: Ints, n_columns: int) -> Sparse:
    """Move column j to `numbers[j]`, or drop it if that is -1."""
    return sparse.csr_array(_renumber(counts, numbers), shape=(counts.shape[0], n_columns))


@kernel
def _renumber(counts: Sparse, numbers: Ints) -> tuple[Floats, Ints, Ints]:
    columns = numbers.take(counts.indices)
    kept = np.flatnonzero(columns >= 0)
    return counts.data[kept], columns[kept], kept.searchsorted(counts.indptr).astype(np.int32)


def reweighted(counts: Sparse, weights: Floats, power: float) -> Sparse:
    """Return `weights[column] * count ** power`, without the entries that become 0."""
    data = np.empty(len(counts.data))
    work = partial(_reweight, counts, weights, power, data)
    if not any(in_parts(work, counts.shape[0], len(data))):
        return with_values(counts, data)
    result = sparse.csr_array((data, counts.indices.copy(), counts.indptr.copy()), counts.shape)
    result.eliminate_zeros()
    return result


@kernel
def _reweight(
    counts: Sparse, weights: Floats, power: float, out: Floats, start: int, stop: int
) -> bool:
    """Write the values of some rows, and tell whether any is 0."""
    entries = slice(counts.indptr[start], counts.indptr[stop])
    out[entries] = counts.data[entries] ** power * weights.take(counts.indices[entries])
    return not out[entries].all()


def damped_singles(counts: Sparse, weights: Floats, power: float) -> tuple[Sparse, Floats]:
    """Like `reweighted`, but over the root of each row's sum, which is returned too.

    The values are in the single precision that ranking clusters needs, and zeros stay stored.
    """
    data, lengths = np.empty(len(counts.data), np.float32), np.empty(counts.shape[0])
    in_parts(partial(_damp, counts, weights, power, data, lengths), len(lengths), len(data))
    return with_values(counts, data), lengths


@kernel
def _damp(
    counts: Sparse,
    weights: Floats,
    power: float,
    out: Floats,
    lengths: Floats,
    start: int,
    stop: int,
) -> None:
    part = row_range(counts, start, stop)
    values = part.data**power * weights.take(part.indices)
    lengths[start:stop] = row_sums(part, values)
    damping = divide(1.0, np.sqrt(lengths[start:stop]))
    out[counts.indptr[start] : counts.indptr[stop]] = values * per_entry(part, damping)


def taken_rows(matrices: Sequence[Sparse], rows: Ints) -> Sparse:
    """Return the given rows of some float64 CSR arrays, numbered as if those were stacked."""
    lengths = np.concatenate([np.diff(matrix.indptr) for matrix in matrices])[rows]
    n_entries, width = int(lengths.sum()), matrices[0].shape[1]
    if max(n_entries, width) > MAX_INDEX:
        return sparse.vstack(matrices, format="csr")[rows]
    ends = np.zeros(len(rows) + 1, np.int32)
    np.cumsum(lengths, out=ends[1:])
    data, indices = np.empty(n_entries), np.empty(n_entries, np.int32)
    in_parts(partial(_copy_rows, matrices, rows, data, indices, ends), len(rows), n_entries)
    return sparse.csr_array((data, indices, ends), shape=(len(rows), width))


@kernel
def _copy_rows(
    matrices: Sequence[Sparse],
    rows: Ints,
    data: Floats,
    indices: Ints,
    ends: Ints,
    start: int,
    stop: int,
) -> None:
    stacked = matrices[0] if len(matrices) == 1 else sparse.vstack(matrices, format="csr")
    part, entries = stacked[rows[start:stop]], slice(ends[start], ends[stop])
    data[entries], indices[entries] = part.data, part.indices


@kernel
def row_minima(counts: Sparse, table: Floats) -> Floats:
    """Return the least of `table[column]` over each row's columns; the table is (V, 4) float32."""
    minima = np.full((counts.shape[0], table.shape[1]), np.inf, np.float32)
    filled = np.flatnonzero(np.diff(counts.indptr))
    for least, values in zip(minima.T, table.T, strict=True):
        least[filled] = np.minimum.reduceat(values.take(counts.indices), counts.indptr[filled])
    return minima
