"""Pick the distinct documents that a classifier learns from, whatever the order of the rows."""

from typing import NamedTuple

import numpy as np

from .._numeric.sparse import total_by_label
from .._utils.typing import Bools, Floats, Ints, Sparse
from .redundant import fingerprints

NO_LABEL = -1
# Class shares and typical words have settled by this many documents.
MAX_SAMPLE_ROWS = 10_000


class Documents(NamedTuple):
    """Rows of X in a random order, each standing for all its copies with the same label."""

    rows: Ints
    labels: Ints
    weights: Floats

    def labeled(self) -> "Documents":
        return self._take(self.labels != NO_LABEL)

    def sample(self, size: int = MAX_SAMPLE_ROWS) -> "Documents":
        return self._take(slice(size))

    def _take(self, chosen: Bools | slice) -> "Documents":
        return Documents(self.rows[chosen], self.labels[chosen], self.weights[chosen])


def distinct_documents(counts: Sparse, labels: Ints, weights: Floats) -> Documents:
    """Join copies, and leave out the rows of weight 0 and the empty ones that have no label."""
    rows = np.flatnonzero((weights > 0) & ((np.diff(counts.indptr) > 0) | (labels != NO_LABEL)))
    keys = fingerprints(counts)[rows] + labels[rows].astype(np.uint64)
    _, first, copy_of = np.unique(keys, return_index=True, return_inverse=True)
    return Documents(rows[first], labels[rows[first]], total_by_label(copy_of, weights[rows]))
