"""One shape for both models: a flat model is a root with every topic as its child."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from scipy import sparse

from .._clusterer import Clusterer
from .._hierarchical import HierarchicalMoMClustering
from .._model.tree import leaf_paths
from .._utils.typing import Ints, Sparse


@dataclass(frozen=True)
class Nodes:
    """Arrays by node. The root is node 0, and a parent precedes its children."""

    parent: Ints
    sizes: Ints
    leaves: Ints  # each cluster's node
    members: Sparse  # (n_nodes, n_clusters) indicator of the clusters below each node
    is_flat: bool

    def select(self, nodes: Any) -> Ints:
        """Check a user's node numbers. None stands for the leaves."""
        if nodes is None:
            return self.leaves
        choices = self.leaves if self.is_flat else np.arange(len(self.parent))
        numbers = list(nodes) if np.iterable(nodes) else None
        if numbers is None or not all(_is_below(number, len(choices)) for number in numbers):
            raise ValueError(
                f"nodes={nodes!r} is not valid. Pass a list of "
                f"{'topic' if self.is_flat else 'node'} numbers from 0 to {len(choices) - 1}, "
                "or None for every cluster."
            )
        return choices[np.array(numbers, dtype=np.intp)]


def nodes_of(clusterer: Clusterer) -> Nodes:
    """Return the nodes of a fitted tree or flat model."""
    if isinstance(clusterer, HierarchicalMoMClustering):
        tree = clusterer.tree_
        members = leaf_paths(tree).T.tocsr()
        return Nodes(tree.parent, tree.n_node_samples, tree.leaves, members, is_flat=False)
    n_topics = len(clusterer.weights_)
    members = sparse.csr_array(np.vstack([np.ones(n_topics), np.eye(n_topics)]).astype(np.intp))
    sizes = members @ np.bincount(clusterer.labels_, minlength=n_topics)
    parent = np.array([-1] + [0] * n_topics)
    return Nodes(parent, sizes, np.arange(1, n_topics + 1), members, is_flat=True)


def _is_below(number: Any, limit: int) -> bool:
    is_integer = isinstance(number, Integral) and not isinstance(number, bool)
    return is_integer and 0 <= int(number) < limit
