"""Tell, from topic proportions alone, the documents that are not worth reading."""

import numpy as np
import scipy.sparse as sp

from .._utils.typing import Bools, Floats, Ints
from .proportions import Proportions

# A row says nothing if it is this many times closer to a default answer than the average row.
_CLOSER = 20


def number_copies(theta: Proportions) -> Ints:
    """Give equal rows the same number.

    Rows that lie wholly in one topic are all distinct: different documents give those too.
    """
    if sp.issparse(theta):
        bits = sp.csr_array((theta.data.view(np.uint64), theta.indices, theta.indptr), theta.shape)
    else:
        bits = np.abs(theta).view(np.uint64)  # -0.0 has other bits than 0.0
    multipliers = np.random.default_rng(0).integers(2**63, size=theta.shape[1], dtype=np.uint64)
    kinds: Ints = np.unique(bits @ (2 * multipliers + 1), return_inverse=True)[1]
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
