"""Sums over the documents of each cluster, from which centers and topics are derived."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._numeric.sparse import row_sums, sum_by_label, total_by_label
from .._utils.saving import require, stored
from .._utils.typing import Floats, Ints, Sparse


@stored("Statistics")
@dataclass(frozen=True, eq=False)
class Statistics:
    """Word counts and sizes by cluster. Those of two sets of documents add up."""

    counts: Sparse  # (n_clusters, n_words)
    sizes: Floats  # the weight of the documents that have words

    @cached_property
    def masses(self) -> Floats:
        """Each cluster's total count."""
        return row_sums(self.counts, self.counts.data)

    def __add__(self, other: "Statistics") -> "Statistics":
        return Statistics(self.counts + other.counts, self.sizes + other.sizes)

    def take(self, clusters: Ints) -> "Statistics":
        """Return these clusters only, in the order given."""
        return Statistics(self.counts[clusters], self.sizes[clusters])

    def grouped(self, groups: Ints) -> "Statistics":
        """Return the statistics in which the clusters of each group are one."""
        counts = sum_by_label(self.counts, groups, np.ones(len(groups)), int(groups.max()) + 1)
        return Statistics(counts, total_by_label(groups, self.sizes))

    def check(self) -> None:
        require(self.sizes.shape == self.counts.shape[:1], "clusters and sizes differ in number")
        require(np.isfinite(self.counts.data).all(), "a word count is not finite")
