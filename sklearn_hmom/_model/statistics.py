"""Sums over the documents of each cluster, from which centers and topics are derived."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from .._numeric.sparse import divide, per_entry, row_sums, sum_by_label, total_by_label, with_values
from .._utils.saving import require, stored
from .._utils.typing import Floats, Ints, Sparse


@stored("Statistics")
@dataclass(frozen=True, eq=False)
class Statistics:
    """Word counts and sizes by cluster. Those of two sets of documents add up."""

    counts: Sparse  # (n_clusters, n_words)
    sizes: Floats  # the weight of the documents that have words

    @classmethod
    def empty(cls, n_clusters: int, n_words: int) -> "Statistics":
        return cls(sparse.csr_array((n_clusters, n_words)), np.zeros(n_clusters))

    @cached_property
    def masses(self) -> Floats:
        """Each cluster's total count."""
        return row_sums(self.counts, self.counts.data)

    @cached_property
    def one_document(self) -> float:
        """Where these count documents, what one adds: 1, unless most have a smaller weight."""
        return min(float(np.median(self.counts.data)), 1) if self.counts.nnz else 1

    def __add__(self, other: "Statistics") -> "Statistics":
        return Statistics(self.counts + other.counts, self.sizes + other.sizes)

    def __mul__(self, factor: float) -> "Statistics":
        if factor == 1:
            return self
        return Statistics(with_values(self.counts, self.counts.data * factor), self.sizes * factor)

    def scaled(self, factors: Floats) -> "Statistics":
        """Multiply each cluster by its factor."""
        counts = with_values(self.counts, self.counts.data * per_entry(self.counts, factors))
        return Statistics(counts, self.sizes * factors)

    def take(self, clusters: Ints) -> "Statistics":
        """Return these clusters only, in the order given."""
        return Statistics(self.counts[clusters], self.sizes[clusters])

    def widened(self, positions: Ints, n_words: int) -> "Statistics":
        """Return these over more words, with word w at `positions[w]`."""
        counts = self.counts
        if n_words > counts.shape[1]:
            indices = positions.astype(counts.indices.dtype).take(counts.indices)
            counts = sparse.csr_array(
                (counts.data, indices, counts.indptr), (len(self.sizes), n_words)
            )
        return Statistics(counts, self.sizes)

    def padded(self, n_clusters: int) -> "Statistics":
        """Return these with empty clusters appended, to make at least `n_clusters`."""
        counts, n_more = self.counts, n_clusters - len(self.sizes)
        if n_more <= 0:
            return self
        parts = counts.data, counts.indices, np.pad(counts.indptr, (0, n_more), mode="edge")
        counts = sparse.csr_array(parts, (n_clusters, counts.shape[1]))
        return Statistics(counts, np.pad(self.sizes, (0, n_more)))

    def stacked(self, other: "Statistics") -> "Statistics":
        """Return these clusters, followed by the other's."""
        counts = sparse.vstack([self.counts, other.counts], format="csr")
        counts.eliminate_zeros()
        return Statistics(counts, np.append(self.sizes, other.sizes))

    def grouped(self, groups: Ints) -> "Statistics":
        """Return the statistics in which the clusters of each group are one."""
        counts = sum_by_label(self.counts, groups, np.ones(len(groups)), int(groups.max()) + 1)
        return Statistics(counts, total_by_label(groups, self.sizes))

    def check(self) -> None:
        require(self.sizes.shape == self.counts.shape[:1], "clusters and sizes differ in number")
        require(np.isfinite(self.counts.data).all(), "a word count is not finite")


@stored("Recent")
@dataclass(frozen=True, eq=False)
class Recent:
    """The evidence for new themes that lasts between batches: how many documents use each word."""

    usage: Statistics  # one row, for the latest documents that came with `grow`
    n_centers: int  # of the first stage when this began; any further ones were opened since

    @classmethod
    def empty(cls, n_centers: int, n_words: int) -> "Recent":
        return cls(Statistics.empty(1, n_words), n_centers)

    def __mul__(self, factor: float) -> "Recent":
        return Recent(self.usage * factor, self.n_centers)

    def widened(self, positions: Ints, n_words: int) -> "Recent":
        """Return these over more words, with word w at `positions[w]`."""
        return Recent(self.usage.widened(positions, n_words), self.n_centers)

    def without(self, uses: Floats) -> "Recent":
        """Forget this many uses of each word."""
        kept = np.maximum(1 - divide(uses, self.usage.counts.sum(axis=0)), 0)
        usage = Statistics(scaled_by_word(self.usage.counts, kept), self.usage.sizes)
        return Recent(usage, self.n_centers)

    def check(self) -> None:
        require(len(self.usage.sizes) == 1, "its recent documents are not one group")


def scaled_by_word(counts: Sparse, factors: Floats) -> Sparse:
    """Multiply each column by its factor."""
    return with_values(counts, counts.data * factors.take(counts.indices))
