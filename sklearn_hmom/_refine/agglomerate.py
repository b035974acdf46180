"""Give clusters a tree, by merging them down to one."""

import numpy as np

from .._model.tree import leaves_in_order
from .._utils.typing import Ints
from .merge import Merger
from .reassign import Partition


def agglomerate(
    partition: Partition, max_depth: int | None, evenness: float, min_confusion: float
) -> tuple[Partition, Ints]:
    """Merge all the way, and return the clusters from left to right, and the nodes split."""
    order, split_nodes = merge_order(partition, max_depth, evenness, min_confusion)
    return partition.take(order), split_nodes


def merge_order(
    partition: Partition, max_depth: int | None, evenness: float, min_confusion: float
) -> tuple[Ints, Ints]:
    """Like `agglomerate`, but return the clusters' old numbers.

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
