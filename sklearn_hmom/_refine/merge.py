"""Merge clusters bottom-up, cheapest pair first."""

import numpy as np

from .._numeric.sparse import per_entry, row_products, with_values
from .._utils.typing import Bools, Floats, Ints
from .reassign import Partition

# Against the words, which mostly break ties between leaves of one coarser cluster.
MEMBERSHIP_WEIGHT = 3.0


class Merger:
    """Merges the pair whose words differ least for how often their documents are confused.

    The difference is Ward's cost on the square roots of the word distributions. Alone it favors
    even sizes, and would sooner join two small classes than the halves of a large one. The halves
    have many documents on their common border, and dividing by that overlap tells the cases apart.
    If the partition has memberships in coarser clusters, those count like a second set of words.
    """

    def __init__(self, partition: Partition, evenness: float, min_confusion: float) -> None:
        self.evenness, self.min_confusion = evenness, min_confusion
        self.masses = partition.statistics.masses.copy()
        self.sizes = partition.statistics.sizes.copy()
        counts = partition.statistics.counts
        roots = with_values(counts, np.sqrt(counts.data * per_entry(counts, self.masses)))
        self.products = row_products(roots)
        if partition.memberships is not None and partition.memberships.nnz:
            shares = partition.memberships / partition.memberships.sum(axis=1)[:, None]
            kinship = row_products(shares.tocsr().sqrt()) * np.outer(self.masses, self.masses)
            self.products += MEMBERSHIP_WEIGHT * kinship
        self.supports = partition.overlap.sum(axis=1) / 2  # documents, with copies discounted
        self.overlap = partition.overlap / partition.overlap.sum()
        self.reach = self.overlap.sum(axis=1) + 1e-100
        self.alive = np.ones(len(self.sizes), dtype=bool)
        self.group = np.arange(len(self.sizes))
        in_groups = np.array_split(self.group[:, None], len(self.group) ** 2 // 2**14 + 1)
        self.costs = np.concatenate([self._costs_of(some) for some in in_groups])
        self.cheapest = self.costs.min(axis=1)

    @property
    def n_alive(self) -> int:
        return int(np.count_nonzero(self.alive))

    def undersized(self, min_size: float) -> Bools:
        return self.alive & (self.sizes < min_size)

    def best_pair(self, min_size: float = 0.0, min_support: float = 0.0) -> tuple[int, int]:
        """Return the cheapest pair; clusters below either minimum go first."""
        urgent = self.undersized(min_size) | (self.alive & (self.supports < min_support))
        a = int(np.where(urgent if urgent.any() else self.alive, self.cheapest, np.inf).argmin())
        return a, int(self.costs[a].argmin())

    def merge_down(
        self, n_clusters: int, min_size: float, min_support: float = 0.0, *, strict: bool
    ) -> None:
        """Merge until `n_clusters` are left. If `strict`, go on while any is too small."""
        while self.n_alive > n_clusters or (
            strict and self.n_alive > 1 and self.undersized(min_size).any()
        ):
            self.merge(*self.best_pair(min_size, min_support))

    def merge(self, a: int, b: int) -> None:
        """Absorb b into a."""
        for vector in (self.masses, self.sizes, self.supports, self.reach):
            vector[a] += vector[b]
        for matrix in (self.products, self.overlap):
            matrix[a] += matrix[b]
            matrix[:, a] += matrix[:, b]
        self.alive[b] = False
        self.group[self.group == b] = a

        stale = self.alive & (np.minimum(self.costs[a], self.costs[b]) <= self.cheapest)
        stale[a] = True
        self.costs[b] = self.costs[:, b] = np.inf
        self.costs[a] = self.costs[:, a] = self._costs_of(a)
        self.cheapest = np.minimum(self.cheapest, self.costs[a])
        self.cheapest[stale] = self.costs[stale].min(axis=1)

    def _costs_of(self, a: int | Ints) -> Floats:
        """Return the cost of merging a with each cluster; for a column of clusters, a matrix."""
        masses, others = self.masses, np.arange(len(self.masses))
        norms = self.products.diagonal() / masses**2
        distances = np.maximum(
            norms[a] + norms - 2 * self.products[a, others] / (masses[a] * masses), 0
        )
        ward = distances / (1 / masses[a] + 1 / masses)
        confusion = self.overlap[a, others] / (self.reach[a] * self.reach) ** self.evenness
        costs = ward / (confusion + self.min_confusion)
        return np.where(self.alive & (others != a), costs, np.inf)
