"""The labelled rows, and the few sums over them that the methods share."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import scipy.sparse as sp

from .._utils.typing import Bools, Floats, Ints, Sparse
from .proportions import Proportions

# A block of this many stored numbers is still in the cache for its second product.
_BLOCK_SIZE = 2**17


@dataclass(frozen=True)
class Evidence:
    """Weighted pairs (θ_i, y_i), sorted by label.

    Every table of classes and topics has the shape of L: (n_classes, n_topics).
    """

    theta: Proportions
    labels: Ints
    weights: Floats
    n_classes: int

    @property
    def n_topics(self) -> int:
        return int(self.theta.shape[1])

    @cached_property
    def counts(self) -> Floats:
        """The expected number of times that each topic caused each label."""
        counts = np.zeros((self.n_classes, self.n_topics))
        for label, rows, block in self._blocks:
            counts[label] += self.weights[rows] @ block
        return counts

    def take(self, rows: Ints) -> "Evidence":
        """Keep the given rows, which must come in order of their labels."""
        return Evidence(self.theta[rows], self.labels[rows], self.weights[rows], self.n_classes)

    def support(self, label_matrix: Floats) -> Floats:
        """Return (L θ_i)[y_i], the probability that L gives to each row's own label."""
        support = np.empty(len(self.labels))
        for label, rows, block in self._blocks:
            support[rows] = block @ label_matrix[label]
        return support

    def log_likelihood(self, label_matrix: Floats) -> tuple[float, Floats]:
        """Return Σ_i w_i log (L θ_i)[y_i] and its gradient, for a positive L."""
        value, gradient = 0.0, np.zeros_like(label_matrix)
        for label, rows, block in self._blocks:
            support = block @ label_matrix[label]
            value += self.weights[rows] @ np.log(support)
            gradient[label] += (self.weights[rows] / support) @ block
        return value, gradient

    def column(self, topic: int, classes: Bools) -> tuple[Ints, Floats]:
        """Return the rows of some classes in which a topic may occur, and its share of each."""
        if sp.issparse(self.theta):
            entries = slice(*self._by_column.indptr[topic : topic + 2])
            rows, shares = self._by_column.indices[entries], self._by_column.data[entries]
            is_wanted = classes[self.labels[rows]]
            return rows[is_wanted], shares[is_wanted]
        rows = np.flatnonzero(classes[self.labels])
        return rows, self.theta[rows, topic]

    @cached_property
    def _blocks(self) -> list[tuple[int, slice, Proportions]]:
        """Runs of rows with one label, as (label, rows, θ[rows])."""
        n_rows = len(self.labels)
        step = max(_BLOCK_SIZE * n_rows // max(self.theta.size, 1), 1)
        class_bounds = np.searchsorted(self.labels, np.arange(self.n_classes + 1))
        bounds = np.union1d(class_bounds, np.arange(0, n_rows, step))
        return [
            (self.labels[start], slice(start, stop), self.theta[start:stop])
            for start, stop in pairwise(bounds)
        ]

    @cached_property
    def _by_column(self) -> Sparse:
        return self.theta.tocsc()


def gather_evidence(rows: Evidence, feedback: Sparse, *, feedback_only: bool) -> Evidence:
    """Drop the empty rows, and replace a row with feedback by the topics named for it.

    Each named topic counts as one document made of that topic alone, so that no method
    needs to know about feedback. With `feedback_only`, the other rows are dropped too.
    """
    named_rows, named_topics = feedback.nonzero()
    keep = (rows.theta @ np.ones(rows.n_topics) > 0) & (not feedback_only)
    keep[named_rows] = False
    rest = rows if keep.all() else rows.take(np.flatnonzero(keep))
    if not len(named_rows):
        return rest

    pinned = sp.coo_array(
        (rows.weights[named_rows], (rows.labels[named_rows], named_topics)),
        shape=(rows.n_classes, rows.n_topics),
    )
    pinned.sum_duplicates()
    pure = sp.eye_array(rows.n_topics, format="csr")[pinned.col]
    if sp.issparse(rest.theta):
        theta = sp.vstack([rest.theta, pure], format="csr")
    else:
        theta = np.vstack([rest.theta, pure.toarray()])
    labels, weights = np.r_[rest.labels, pinned.row], np.r_[rest.weights, pinned.data]
    order = np.argsort(labels, kind="stable")
    return Evidence(theta[order], labels[order], weights[order], rows.n_classes)


def as_dense(matrix: Sparse) -> Floats:
    """Return a dense or sparse matrix as an ndarray."""
    return np.asarray(matrix.toarray() if sp.issparse(matrix) else matrix)
