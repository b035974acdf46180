"""A model's nodes as a reader sees them, and what their words are chosen from."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from .._model.topic_model import TopicModel
from .._model.tree import leaf_paths
from .._utils.typing import Bools, Floats, Ints, Sparse

ROOT_NAME = "all documents"

# Gives the size of each set of clusters that a row of its argument marks.
Sizes = Callable[[Sparse], Ints | Floats]


@dataclass(frozen=True)
class Nodes:
    """A tree as arrays by node. The root is node 0, and a parent precedes its children."""

    parent: Ints
    sizes: Ints | Floats  # numbers of documents, or sums of sample weights
    names: tuple[str | None, ...]
    numbers: Ints  # each one's node in `tree_`
    leaves: Ints  # each cluster's node
    members: Sparse  # (n_nodes, n_clusters) indicator of the clusters below each node
    categories: tuple[int, ...] = ()  # the node of each of the taxonomy's categories

    @cached_property
    def clusters(self) -> dict[int, int]:
        """The cluster of each leaf."""
        return {node: cluster for cluster, node in enumerate(self.leaves.tolist())}

    @cached_property
    def children(self) -> list[list[int]]:
        """The children of each node."""
        children: list[list[int]] = [[] for _ in self.parent]
        for node, parent in enumerate(self.parent[1:].tolist(), start=1):
            children[parent].append(node)
        return children

    @cached_property
    def n_clusters(self) -> Ints:
        """The number of clusters at or below each node."""
        return np.diff(np.asarray(self.members.indptr))

    def title(self, node: int) -> str:
        is_leaf = node in self.clusters
        return f"cluster {self.clusters[node]}" if is_leaf else f"node {self.numbers[node]}"


def nodes_of(model: TopicModel, sizes_of: Sizes) -> Nodes:
    """Return the nodes of `tree_`. A flat model is a root with every topic as its child."""
    if (tree := model.tree) is None:
        n = model.n_clusters
        members = sparse.csr_array(np.vstack([np.ones(n), np.eye(n)]).astype(np.intp))
        parent, numbers = np.array([-1] + [0] * n), np.arange(n + 1)
        return Nodes(parent, sizes_of(members), (None,) * (n + 1), numbers, numbers[1:], members)
    members, numbers = leaf_paths(tree).T.tocsr(), np.arange(len(tree.parent))
    names, categories = (
        tuple(model.node_names),
        tuple(map(model.node_of, model.taxonomy.categories)),
    )
    return Nodes(tree.parent, sizes_of(members), names, numbers, tree.leaves, members, categories)


def outline_of(model: TopicModel, sizes_of: Sizes) -> Nodes:
    """Return the nodes to show. With categories, those are the named ones: by size, Other last.

    A category of one theme is a node above it, unless the two have one name.
    """
    taxonomy = model.taxonomy
    if not taxonomy.categories:
        return nodes_of(model, sizes_of)
    tree, names = model.hierarchy, model.node_names
    below, homes = leaf_paths(tree).T.tocsr(), list(map(model.node_of, taxonomy.categories))
    # An entry is a node of `tree_`, its name, and its position among the categories or -1.
    entries: list[tuple[int, str | None, int]] = [
        (0, (names[0] if 0 not in homes else None) or ROOT_NAME, -1)
    ]
    for position, (node, category) in enumerate(zip(homes, taxonomy.categories, strict=True)):
        if len(category.members) > 1 or category.name != names[node]:
            entries.append((node, category.name, position))
    entries += [
        (n, names[n], -1) for n in tree.splits.tolist() if n and names[n] and n not in homes
    ]
    first_leaf = len(entries)
    entries += [(leaf, names[leaf], -1) for leaf in tree.leaves.tolist()]

    numbers = np.array([node for node, _, _ in entries])
    sizes, inner = (
        sizes_of(below[numbers]),
        {n: at for at, n in enumerate(numbers[:first_leaf].tolist())},
    )
    children: list[list[int]] = [[] for _ in entries]
    for at, node in enumerate(numbers[1:].tolist(), start=1):
        node = node if at >= first_leaf else int(tree.parent[node])
        while node >= 0 and node not in inner:
            node = int(tree.parent[node])
        children[inner.get(node, 0)].append(at)
    last = -1 if taxonomy.other is None else tree.leaves[taxonomy.other]
    order, parent = [0], [-1]
    for position, at in enumerate(order):  # which grows
        order += sorted(children[at], key=lambda child: (numbers[child] == last, -sizes[child]))
        parent += [position] * len(children[at])
    place = np.argsort(order)
    shown = {entry[2]: int(place[at]) for at, entry in enumerate(entries)}
    categories = tuple(
        shown.get(position, int(place[first_leaf + taxonomy.clusters_in(category)[0]]))
        for position, category in enumerate(taxonomy.categories)
    )
    shown_names = tuple(entries[at][1] for at in order)
    return Nodes(
        np.array(parent),
        sizes[order],
        shown_names,
        numbers[order],
        place[first_leaf:],
        below[numbers[order]],
        categories,
    )


@dataclass(frozen=True)
class Subject:
    """A model to describe, by these nodes and by the names of X's columns."""

    model: TopicModel
    nodes: Nodes
    names: Any  # by column, each a string or None; or None for all
    is_shown: Bools | None = None  # by column; None for all
    by_character: bool = False  # whether the columns are runs of characters

    def column_names(self, words: Ints) -> list[str]:
        """Name the columns at these positions in the vocabulary; "x17" where there is no name."""
        names, columns = self.names, self.model.vocabulary.words[words].tolist()
        return [
            f"x{column}" if names is None or names[column] is None else str(names[column])
            for column in columns
        ]

    def shown(self, words: Ints) -> Bools:
        """Tell which of the columns at these positions may be shown."""
        columns = self.model.vocabulary.words[words]
        return np.ones(len(words), dtype=bool) if self.is_shown is None else self.is_shown[columns]
