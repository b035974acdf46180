"""Bring the rows of a CSR array into the form that the models read."""

import numpy as np
from scipy import sparse

from .._utils.typing import Floats, Ints, Sparse
from .compiled import kernel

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
