"""The cost of merging each pair of clusters, kept up to date as they merge.

cost = Ward's cost / (overlap / (reach of one * reach of the other) ** evenness + min_confusion)
"""

import numpy as np

from .._utils.typing import Bools, Floats, Ints
from .compiled import kernel


class PairCosts:
    """`products` has the inner products of the clusters' profiles, each times its mass.

    A pair costs infinity if either is gone, or if both are themes. The arrays change in place.
    """

    def __init__(
        self,
        products: Floats,
        masses: Floats,
        overlap: Floats,
        is_theme: Bools,
        evenness: float,
        min_confusion: float,
    ) -> None:
        self.products, self.masses, self.is_theme = products, masses, is_theme
        self.evenness, self.min_confusion = evenness, min_confusion
        self.overlap = np.ascontiguousarray(overlap / overlap.sum())
        self.reach = self.overlap.sum(axis=1) + 1e-100
        self.alive = np.ones(len(masses), dtype=bool)
        self.costs = np.empty(products.shape)
        _fill_costs(self)
        self.cheapest = self.costs.min(axis=1)


@kernel
def _fill_costs(pairs: PairCosts) -> None:
    n_clusters = len(pairs.masses)
    for some in np.array_split(np.arange(n_clusters), n_clusters**2 // 2**14 + 1):
        pairs.costs[some] = _costs_of(pairs, some[:, None])


@kernel
def absorb(pairs: PairCosts, a: int, b: int) -> None:
    """Merge cluster b into a."""
    for vector in (pairs.masses, pairs.reach):
        vector[a] += vector[b]
    for matrix in (pairs.products, pairs.overlap):
        matrix[a] += matrix[b]
        matrix[:, a] += matrix[:, b]
    pairs.alive[b] = False
    pairs.is_theme[a] |= pairs.is_theme[b]

    costs, cheapest = pairs.costs, pairs.cheapest
    stale = pairs.alive & (np.minimum(costs[a], costs[b]) <= cheapest)
    stale[a] = True
    costs[b] = costs[:, b] = np.inf
    costs[a] = costs[:, a] = _costs_of(pairs, a)
    np.minimum(cheapest, costs[a], out=cheapest)
    cheapest[stale] = costs[stale].min(axis=1)


def _costs_of(pairs: PairCosts, a: int | Ints) -> Floats:
    """Return the cost of merging a with each cluster; for a column of clusters, a matrix."""
    masses, others = pairs.masses, np.arange(len(pairs.masses))
    norms = pairs.products.diagonal() / masses**2
    distances = norms[a] + norms - 2 * pairs.products[a, others] / (masses[a] * masses)
    ward = np.maximum(distances, 0) / (1 / masses[a] + 1 / masses)
    confusion = pairs.overlap[a, others] / (pairs.reach[a] * pairs.reach) ** pairs.evenness
    is_allowed = pairs.alive & (others != a) & ~(pairs.is_theme[a] & pairs.is_theme)
    return np.where(is_allowed, ward / (confusion + pairs.min_confusion), np.inf)
