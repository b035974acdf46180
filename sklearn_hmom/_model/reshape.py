"""Change the shape of a tree, keeping its names, its ids and the order of its splits."""

from dataclasses import replace

import numpy as np

from .._utils.typing import Ints
from .tree import Tree, bare_tree, leaf_paths


class Draft:
    """A tree that can be changed. Nodes keep their numbers until `finish`."""

    def __init__(self, tree: Tree) -> None:
        self.source, self.root = tree, 0
        self.splits: list[int] = tree.splits.tolist()
        self.children = {
            node: [int(tree.children_left[node]), int(tree.children_right[node])]
            for node in self.splits
        }
        self.parent: list[int] = tree.parent.tolist()
        self.names = list(tree.names)
        self.leaves: list[int] = tree.leaves.tolist()
        self.ids: list[int] = tree.ids.tolist()
        self.next_id = tree.next_id

    def remove(self, cluster: int) -> None:
        """Take out a cluster. Its sibling moves up, and later clusters get lower numbers."""
        leaf = self.leaves.pop(cluster)
        del self.ids[cluster]
        parent = self.parent[leaf]
        (sibling,) = set(self.children.pop(parent)) - {leaf}
        self.splits.remove(parent)
        self._put(sibling, instead_of=parent)
        if sibling in self.children:
            self.names[sibling] = self.names[parent] or self.names[sibling]

    def graft(self, cluster: int, subtree: Tree, numbers: Ints) -> None:
        """Hang a subtree in the cluster's place. Its leaves become the clusters `numbers`."""
        leaf, offset = self.leaves[cluster], len(self.parent)
        self.parent += (subtree.parent + offset).tolist()
        self.names += subtree.names
        self._put(offset, instead_of=leaf)
        for node in subtree.splits.tolist():
            pair = subtree.children_left[node], subtree.children_right[node]
            self.children[offset + node] = [offset + int(child) for child in pair]
            self.splits.append(offset + node)
        heir, *others = (subtree.leaves[np.argsort(numbers)] + offset).tolist()
        self.leaves[cluster], self.names[heir] = heir, self.names[leaf]
        for node in others:
            self._append_cluster(node)

    def add_beside(self, node: int) -> None:
        """Append a cluster as the sibling of a node."""
        fork, leaf = len(self.parent), len(self.parent) + 1
        self.parent += [-1, fork]
        self.names += [None, None]
        self._put(fork, instead_of=node)
        self.children[fork], self.parent[node] = [node, leaf], fork
        is_inner = node in self.children
        self.splits.insert(self.splits.index(node) if is_inner else len(self.splits), fork)
        self._append_cluster(leaf)

    def finish(self) -> Tree:
        """Number the nodes in the order of splitting. Sizes and gains are still to be measured."""
        nodes = [self.root, *(child for node in self.splits for child in self.children[node])]
        number = np.empty(len(self.parent), dtype=np.intp)
        number[nodes] = np.arange(len(nodes))
        left = np.full(len(nodes), -1, dtype=np.intp)
        left[number[self.splits]] = np.arange(1, len(nodes), 2)
        return replace(
            bare_tree(left, left + (left >= 0), number[self.leaves]),
            names=tuple(self.names[node] for node in nodes),
            ids=np.array(self.ids),
            next_id=self.next_id,
            new_ids=self.source.new_ids,
        )

    def _put(self, node: int, *, instead_of: int) -> None:
        parent = self.parent[node] = self.parent[instead_of]
        if parent < 0:
            self.root = node
        else:
            self.children[parent][self.children[parent].index(instead_of)] = node

    def _append_cluster(self, leaf: int) -> None:
        self.leaves.append(leaf)
        self.ids.append(self.next_id)
        self.next_id += 1


def joined(tree: Tree, clusters: Ints, host: int) -> Tree:
    """Make sorted clusters one, which stands where `host` stood and has the lowest number."""
    paths = leaf_paths(tree)
    is_their_node = paths[clusters].sum(axis=0) == len(clusters)
    is_their_node &= paths.sum(axis=0) == len(clusters)
    names = [tree.names[node] for node in (*np.flatnonzero(is_their_node), *tree.leaves[clusters])]

    draft, lowest = Draft(tree), int(clusters[0])
    draft.leaves[lowest], draft.leaves[host] = draft.leaves[host], draft.leaves[lowest]
    for cluster in clusters[:0:-1].tolist():
        draft.remove(cluster)
    draft.names[draft.leaves[lowest]] = next(filter(None, names), None)
    return draft.finish()


def renamed(tree: Tree, names: dict[int, str | None]) -> Tree:
    """Give these nodes these names."""
    return replace(tree, names=tuple(names.get(node, old) for node, old in enumerate(tree.names)))
