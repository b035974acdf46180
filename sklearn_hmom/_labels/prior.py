"""A first guess at each topic's label, from how highly each class's documents rank it.

A topic that no labelled document belongs to is often the runner-up of some, and these tend to
be of its class. Ranks are used because topic models differ widely in how sharp θ is.
"""

import numpy as np
import scipy.sparse as sp

from .._utils.typing import Floats, Sparse
from .evidence import Evidence

# Mean ranks have long settled by this many rows, and ranking them all would dominate the fit.
_MAX_ROWS_PER_CLASS = 1000


def guess_from_ranks(evidence: Evidence, class_prior: Floats) -> Floats:
    """Share each topic among the classes by its mean reciprocal rank in their documents.

    A topic that every document ranks last gets the class prior.
    """
    sample = _spread_sample(evidence)
    votes = _reciprocal_ranks(sp.csr_array(sample.theta))
    class_weights = np.bincount(sample.labels, sample.weights)
    shares = sample.weights / class_weights[sample.labels]
    mean_votes = Evidence(votes, sample.labels, shares, sample.n_classes).counts
    mean_votes[:, ~mean_votes.any(axis=0)] = class_prior[:, None]
    return np.asarray(mean_votes / mean_votes.sum(axis=0))


def _spread_sample(evidence: Evidence) -> Evidence:
    """Thin each large class to rows at even steps of weight, in an order set by their content."""
    sizes = np.bincount(evidence.labels, minlength=1)
    if sizes.max() <= _MAX_ROWS_PER_CLASS:
        return evidence
    theta, weights = evidence.theta, evidence.weights.copy()
    # Rows are ordered by how concentrated they are; a faint projection parts the ties.
    purity = (theta**2).sum(axis=1) if sp.issparse(theta) else np.einsum("ij,ij->i", theta, theta)
    keys = purity + 1e-9 * (theta @ np.sin(np.arange(evidence.n_topics)))
    for rows in np.split(np.arange(len(keys)), np.cumsum(sizes)[:-1]):
        if len(rows) > _MAX_ROWS_PER_CLASS:
            rows = rows[np.argsort(keys[rows])]
            reached = np.cumsum(weights[rows])
            steps = np.round(_MAX_ROWS_PER_CLASS * reached / reached[-1])
            weights[rows] = np.diff(steps, prepend=0)
    kept = np.flatnonzero(weights)
    return Evidence(theta[kept], evidence.labels[kept], weights[kept], evidence.n_classes)


def _reciprocal_ranks(theta: Sparse) -> Sparse:
    """Replace each entry by 1/rank - 1/T, where tied entries take the worst of their ranks.

    Last place then scores 0, be it an exact zero or a floor shared by the unused topics.
    """
    rows = np.repeat(np.arange(theta.shape[0]), np.diff(theta.indptr))
    # Complex numbers sort by real part, then imaginary: by row, then by falling share.
    keys = rows - 1j * theta.data
    ranks = np.searchsorted(np.sort(keys), keys, side="right") - theta.indptr[rows]
    return sp.csr_array((1 / ranks - 1 / theta.shape[1], theta.indices, theta.indptr), theta.shape)
