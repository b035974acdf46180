"""Tell, from topic proportions alone, the documents that are not worth reading."""

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from .._utils.typing import Bools, Floats, Ints
from .proportions import Proportions

# A row says nothing if it is this many times closer to a default answer than the average row.
_CLOSER = 20


def fingerprints(matrix: Proportions) -> NDArray[np.uint64]:
    """Return a random-looking number for each row of floats, the same for equal rows."""
    is_sparse = sp.issparse(matrix)
    bits = np.abs(matrix.data if is_sparse else matrix).view(np.uint64)  # -0.0 is not 0.0 in bits
    bits ^= bits >> np.uint64(32)  # round numbers differ in their high bits only
    if is_sparse:
        bits *= _scrambled(matrix.indices.astype(np.uint64) + np.uint64(1))
        running = np.zeros(len(bits) + 1, dtype=np.uint64)
        np.cumsum(bits, out=running[1:])
        return np.asarray(np.diff(running[matrix.indptr]))
    return np.asarray(bits @ _scrambled(np.arange(1, matrix.shape[1] + 1, dtype=np.uint64)))


def _scrambled(columns: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Return an odd, random-looking multiplier for each column."""
    for _ in range(2):
        columns = columns * np.uint64(0x9E3779B97F4A7C15)
        columns ^= columns >> np.uint64(32)
    return columns | np.uint64(1)


def number_copies(theta: Proportions) -> Ints:
    """Give equal rows the same number.

    Rows that lie wholly in one topic are all distinct: different documents give those too.
    """
    kinds: Ints = np.unique(fingerprints(theta), return_inverse=True)[1]
    is_pure = (theta > 0).sum(axis=1) == 1
    return np.where(is_pure, len(kinds) + np.arange(len(kinds)), kinds)


def find_empty(theta: Proportions, kinds: Ints) -> Bools:
    """Find the rows that hold a topic model's answer to a document with no known word.

    That is zeros for NMF, equal shares for LDA, and the topics' sizes for a mixture. A real
    document may come close to those, so the row must also be repeated or have no majority topic.
    """
    is_zero = theta.sum(axis=1) == 0
    if is_zero.all():
        return np.asarray(is_zero)
    roots = theta**0.5

    def is_near(shares: Floats) -> Bools:
        distances = 1 - roots @ np.sqrt(shares / shares.sum())  # Hellinger's, squared
        return np.asarray(_CLOSER * distances < distances[~is_zero].mean())

    is_default = is_near(theta.sum(axis=0)) | is_near(np.ones(theta.shape[1]))
    is_repeated = np.bincount(kinds)[kinds] > 1
    has_majority = (theta > 0.5).sum(axis=1) > 0
    return np.asarray(is_zero | (is_default & (is_repeated | ~has_majority)))
