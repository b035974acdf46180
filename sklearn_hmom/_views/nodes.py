"""One shape for both models: a flat model is a root with every topic as its child."""

from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
from scipy import sparse

from .._model.tree import Tree, leaf_paths
from .._utils.typing import Ints, Sparse


@dataclass(frozen=True)
class Nodes:
    """Arrays by node. The root is node 0, and a parent precedes its children."""

    parent: Ints
    sizes: Ints
    names: tuple[str | None, ...]
    leaves: Ints  # each cluster's node
    ids: Ints  # each cluster's permanent id
    members: Sparse  # (n_nodes, n_clusters) indicator of the clusters below each node
    is_flat: bool

    @cached_property
    def clusters(self) -> dict[int, int]:
        """The cluster of each leaf."""
        return {node: cluster for cluster, node in enumerate(self.leaves.tolist())}

    def title(self, node: int) -> str:
        return f"cluster {self.clusters[node]}" if node in self.clusters else f"node {node}"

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


def tree_nodes(tree: Tree) -> Nodes:
    members = leaf_paths(tree).T.tocsr()
    sizes = tree.n_node_samples
    return Nodes(tree.parent, sizes, tree.names, tree.leaves, tree.ids, members, is_flat=False)


def flat_nodes(sizes: Ints) -> Nodes:
    """Return a root above topics of these sizes."""
    topics = np.arange(len(sizes))
    members = sparse.csr_array(np.vstack([np.ones(len(sizes)), np.eye(len(sizes))]).astype(np.intp))
    parent, names = np.array([-1] + [0] * len(sizes)), (None,) * (len(sizes) + 1)
    return Nodes(parent, members @ sizes, names, topics + 1, topics, members, is_flat=True)


def _is_below(number: Any, limit: int) -> bool:
    is_integer = isinstance(number, Integral) and not isinstance(number, bool)
    return is_integer and 0 <= int(number) < limit
