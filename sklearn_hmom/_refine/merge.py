"""Merge clusters bottom-up, cheapest pair first: a few at a time, or all the way into a tree."""

from collections.abc import Iterable

import numpy as np

from .._model.tree import leaves_in_order
from .._numeric.pairs import PairCosts, absorb
from .._numeric.sparse import per_entry, row_products, with_values
from .._utils.typing import Bools, Ints
from .reassign import Partition

# The weight of memberships in coarser clusters, against that of the words, which then mostly break
# ties between the leaves of one coarser cluster.
MEMBERSHIP_WEIGHT = 3.0


class Merger(PairCosts):
    """Merges the pair whose words differ least for how often their documents are confused.

    The difference is Ward's cost on the square roots of the word distributions. Alone it favors
    even sizes, and would sooner join two small classes than the halves of a large one. The halves
    have many documents on their common border, and dividing by that overlap tells the cases apart.
    If the partition has memberships in coarser clusters, those count like a second set of words.
    Two of the clusters marked `apart` are never merged.
    """

    def __init__(
        self,
        partition: Partition,
        evenness: float,
        min_confusion: float,
        apart: Bools | None = None,
    ) -> None:
        counts, masses = partition.statistics.counts, partition.statistics.masses.copy()
        products = row_products(
            with_values(counts, np.sqrt(counts.data * per_entry(counts, masses)))
        )
        if partition.memberships is not None and partition.memberships.nnz:
            shares = partition.memberships / partition.memberships.sum(axis=1)[:, None]
            kinship = row_products(shares.tocsr().sqrt()) * np.outer(masses, masses)
            products += MEMBERSHIP_WEIGHT * kinship
        apart = np.zeros(len(masses), dtype=bool) if apart is None else apart.copy()
        super().__init__(products, masses, partition.overlap, apart, evenness, min_confusion)
        self.sizes = partition.statistics.sizes.copy()
        self.supports = partition.overlap.sum(axis=1) / 2  # documents, with copies discounted
        self.group = np.arange(len(masses))

    @property
    def n_alive(self) -> int:
        return int(np.count_nonzero(self.alive))

    def undersized(self, min_size: float) -> Bools:
        return self.alive & ~self.is_theme & (self.sizes < min_size)

    def best_pair(self, min_size: float = 0.0, min_support: float = 0.0) -> tuple[int, int]:
        """Return the cheapest pair; clusters below either minimum go first."""
        urgent = self.alive & (self.supports < min_support)
        if min_size:
            urgent |= self.undersized(min_size)
        a = int(np.where(urgent if urgent.any() else self.alive, self.cheapest, np.inf).argmin())
        return a, int(self.costs[a].argmin())

    def merge_down(
        self,
        n_clusters: int,
        min_size: float,
        min_support: float = 0.0,
        *,
        strict: bool,
        first: Iterable[tuple[int, int]] = (),
    ) -> None:
        """Merge until `n_clusters` are left, beginning with the pairs in `first`.

        If `strict`, go on while any cluster is too small.
        """
        for pair in first:
            if self.n_alive > n_clusters:
                self.merge(*pair)
        while self.n_alive > n_clusters or (
            strict and self.n_alive > 1 and self.undersized(min_size).any()
        ):
            self.merge(*self.best_pair(min_size, min_support))

    def merge(self, a: int, b: int) -> None:
        """Absorb b into a."""
        absorb(self, a, b)
        self.sizes[a] += self.sizes[b]
        self.supports[a] += self.supports[b]
        self.group[self.group == b] = a


def merge_order(
    partition: Partition, max_depth: int | None, evenness: float, min_confusion: float
) -> tuple[Ints, Ints]:
    """Merge all the way. Return the clusters from left to right, and the nodes split.

    Splits undo the merges, last first, and the larger side is the left child.
    """
    merger = Merger(partition, evenness, min_confusion)
    heights = np.zeros(merger.n_alive, dtype=np.intp)
    merges = []
    while merger.n_alive > 1:
        if max_depth is not None and max_depth < len(heights):
            a, b = _best_shallow_pair(merger, heights, max_depth)
        else:
            a, b = merger.best_pair()
        if (merger.sizes[b], a) > (merger.sizes[a], b):
            a, b = b, a
        merger.merge(a, b)
        heights[a] = max(heights[a], heights[b]) + 1
        merges.append((a, b))

    nodes = np.zeros(len(heights), dtype=np.intp)
    split_nodes = np.empty(len(merges), dtype=np.intp)
    for split, (a, b) in enumerate(reversed(merges)):
        split_nodes[split] = nodes[a]
        nodes[a], nodes[b] = 2 * split + 1, 2 * split + 2
    cluster_at = np.empty(2 * len(merges) + 1, dtype=np.intp)
    cluster_at[nodes] = np.arange(len(nodes))
    return cluster_at[leaves_in_order(split_nodes)], split_nodes


def _best_shallow_pair(merger: Merger, heights: Ints, max_depth: int) -> tuple[int, int]:
    """Return the cheapest pair after which the subtrees still fit under `max_depth`.

    By Kraft's inequality they fit as long as the sum of 2**height is at most 2**max_depth.
    """
    alive = np.flatnonzero(merger.alive)
    slack = 2**max_depth - sum(2**height for height in heights[alive].tolist())
    distinct, kind = np.unique(heights[alive], return_inverse=True)
    powers = [2**height for height in distinct.tolist()]
    fits = np.array([[abs(first - second) <= slack for first in powers] for second in powers])
    a, b = merger.best_pair()
    if not fits[tuple(distinct.searchsorted(heights[[a, b]]))]:
        costs = np.where(fits[np.ix_(kind, kind)], merger.costs[np.ix_(alive, alive)], np.inf)
        a, b = alive[list(divmod(int(costs.argmin()), len(alive)))].tolist()
    return a, b
