"""The fitted tree as flat arrays: building it, reading it, and changing its shape."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.special import xlogy

from .._numeric.sparse import row_sums
from .._utils.saving import require, stored
from .._utils.typing import Bools, Floats, Ints, Sparse


@stored("Tree")
@dataclass(frozen=True, eq=False)
class Tree:
    """A binary tree. The root is node 0, and nodes are numbered in the order of splitting."""

    # By node:
    children_left: Ints
    children_right: Ints
    parent: Ints
    depth: Ints
    n_node_samples: Ints
    gain: Floats
    leaves: Ints  # by cluster, its node

    @property
    def splits(self) -> Ints:
        """The inner nodes, in the order of splitting."""
        inner = np.flatnonzero(self.children_left >= 0)
        return inner[np.argsort(self.children_left[inner])]

    def check(self) -> None:
        by_node = self.children_left, self.children_right, self.parent, self.depth
        lengths = set(map(len, (*by_node, self.n_node_samples, self.gain)))
        require(lengths == {2 * len(self.leaves) - 1}, "its tree has too few or too many nodes")
        is_ordered = (self.parent < np.arange(len(self.parent))).all()
        parent, _ = _parents_and_depths(self.children_left, self.children_right)
        is_leaf = np.array_equal(np.sort(self.leaves), np.flatnonzero(self.children_left < 0))
        require(is_ordered and is_leaf and (parent == self.parent).all(), "its tree is broken")


def leaves_in_order(split_nodes: Ints) -> Ints:
    """Return the leaves from left to right, where split s divides node `split_nodes[s]`."""
    left, right = (children.tolist() for children in _children(split_nodes))
    leaves, stack = [], [0]
    while stack:
        node = stack.pop()
        if left[node] >= 0:
            stack += [right[node], left[node]]
        else:
            leaves.append(node)
    return np.array(leaves, dtype=np.intp)


def build_tree(split_nodes: Ints, leaf_sizes: Ints, leaf_counts: Sparse) -> Tree:
    """Assemble a new tree from its splits, and the rows and word counts of its leaves."""
    tree = bare_tree(*_children(split_nodes), leaves_in_order(split_nodes))
    return measured(tree, leaf_sizes, leaf_counts)


def bare_tree(left: Ints, right: Ints, leaves: Ints) -> Tree:
    """Return the tree with these children and leaves, and no sizes or gains."""
    parent, depth = _parents_and_depths(left, right)
    return Tree(left, right, parent, depth, np.zeros_like(depth), np.zeros(len(left)), leaves)


def measured(tree: Tree, leaf_sizes: Ints, leaf_counts: Sparse) -> Tree:
    """Return the tree with the sizes and gains that these rows and word counts give."""
    below = leaf_paths(tree).T.tocsr()
    likelihood = _likelihoods(below, leaf_counts)
    gain = likelihood[tree.children_left] + likelihood[tree.children_right] - likelihood
    gain = np.where(tree.children_left >= 0, np.maximum(gain, 0), 0)
    return replace(tree, n_node_samples=below @ leaf_sizes, gain=gain)


def _likelihoods(below: Sparse, leaf_counts: Sparse) -> Floats:
    """Return the log-likelihood of each node's words under their own frequencies."""
    if np.prod(leaf_counts.shape) > 4 * leaf_counts.nnz:
        counts = below @ leaf_counts
        terms = row_sums(counts, counts.data * np.log(counts.data))
    else:  # dense sums are several times faster, and a node at a time they are smaller
        dense, tiny = leaf_counts.toarray(), np.finfo(float).tiny
        leaves_below = np.split(below.indices, below.indptr[1:-1])
        rows = (sum(dense[leaf] for leaf in leaves) for leaves in leaves_below)
        terms = np.array([np.sum(row * np.log(row + tiny)) for row in rows])
    masses = below @ row_sums(leaf_counts, leaf_counts.data)
    likelihoods: Floats = terms - xlogy(masses, masses)
    return likelihoods


def _children(split_nodes: Ints) -> tuple[Ints, Ints]:
    """Give each split, in turn, the next two node numbers."""
    children = np.full((2 * len(split_nodes) + 1, 2), -1, dtype=np.intp)
    children[split_nodes] = np.arange(1, len(children)).reshape(-1, 2)
    return children[:, 0].copy(), children[:, 1].copy()


def _parents_and_depths(left: Ints, right: Ints) -> tuple[Ints, Ints]:
    inner = np.flatnonzero(left >= 0)
    parent = np.full(len(left), -1, dtype=np.intp)
    parent[left[inner]] = parent[right[inner]] = inner
    depth = np.zeros(len(left), dtype=np.intp)
    for node in range(1, len(left)):
        depth[node] = depth[parent[node]] + 1
    return parent, depth


def leaf_paths(tree: Tree) -> Sparse:
    """Return the (n_leaves, n_nodes) indicator of the nodes from the root to each leaf."""
    clusters, nodes = [np.arange(len(tree.leaves))], [tree.leaves]
    while len(nodes[-1]):
        climbing = nodes[-1] > 0
        clusters.append(clusters[-1][climbing])
        nodes.append(tree.parent[nodes[-1][climbing]])
    where = np.concatenate(clusters).astype(np.int32), np.concatenate(nodes).astype(np.int32)
    shape = len(tree.leaves), len(tree.parent)
    return sparse.csr_array((np.ones(len(where[0]), dtype=np.intp), where), shape=shape)


def common_node(tree: Tree, clusters: list[int]) -> int:
    """Return the lowest node above all these clusters. A parent has a lower number."""
    nodes = set(tree.leaves[clusters].tolist())
    while len(nodes) > 1:
        nodes.remove(lowest := max(nodes))
        nodes.add(int(tree.parent[lowest]))
    return int(nodes.pop())


def prune(tree: Tree, kept_splits: Bools) -> tuple[Tree, Ints]:
    """Keep some of `tree.splits`, with their ancestors; return the tree and each leaf's cluster.

    A joined cluster takes the place in the order of its lowest-numbered member.
    """
    is_inner = np.zeros(len(tree.parent), dtype=bool)
    is_inner[tree.splits[kept_splits]] = True
    kept = np.flatnonzero(is_inner[tree.parent] | (tree.parent < 0))
    ends = kept[~is_inner[kept]]
    end_of = ends[leaf_paths(tree)[:, ends].indices]
    _, first_members, end_number = np.unique(end_of, return_index=True, return_inverse=True)
    first_members, groups = np.unique(first_members[end_number], return_inverse=True)

    left, right = (
        np.where(is_inner[kept], kept.searchsorted(children[kept]), -1)
        for children in (tree.children_left, tree.children_right)
    )
    pruned = replace(
        bare_tree(left, right, kept.searchsorted(end_of[first_members])),
        n_node_samples=tree.n_node_samples[kept],
        gain=np.where(is_inner, tree.gain, 0)[kept],
    )
    return pruned, groups


def linkage(tree: Tree) -> Floats:
    """Return SciPy's linkage over the leaves. A height is the likelihood lost up to that merge."""
    n_leaves = len(tree.leaves)
    merged = tree.splits[::-1]
    number = np.empty(len(tree.parent))
    number[tree.leaves] = np.arange(n_leaves)
    number[merged] = n_leaves + np.arange(n_leaves - 1)
    # The floor keeps heights strictly increasing through merges that lose nothing.
    heights = np.cumsum(np.maximum(tree.gain[merged], 1e-9 * (tree.gain.sum() or 1)))
    children = number[tree.children_left[merged]], number[tree.children_right[merged]]
    return np.column_stack([*children, heights, leaf_paths(tree).sum(axis=0)[merged]])


class Draft:
    """A tree that can be changed. Nodes keep their numbers until `finish`."""

    def __init__(self, tree: Tree) -> None:
        self.root = 0
        self.splits: list[int] = tree.splits.tolist()
        self.children = {
            node: [int(tree.children_left[node]), int(tree.children_right[node])]
            for node in self.splits
        }
        self.parent: list[int] = tree.parent.tolist()
        self.leaves: list[int] = tree.leaves.tolist()

    def remove(self, cluster: int) -> None:
        """Take out a cluster. Its sibling moves up, and later clusters get lower numbers."""
        leaf = self.leaves.pop(cluster)
        parent = self.parent[leaf]
        (sibling,) = set(self.children.pop(parent)) - {leaf}
        self.splits.remove(parent)
        self._put(sibling, instead_of=parent)

    def graft(self, cluster: int, subtree: Tree, numbers: Ints) -> None:
        """Hang a subtree in the cluster's place. Its leaves become the clusters `numbers`."""
        leaf, offset = self.leaves[cluster], len(self.parent)
        self.parent += (subtree.parent + offset).tolist()
        self._put(offset, instead_of=leaf)
        for node in subtree.splits.tolist():
            pair = subtree.children_left[node], subtree.children_right[node]
            self.children[offset + node] = [offset + int(child) for child in pair]
            self.splits.append(offset + node)
        heir, *others = (subtree.leaves[np.argsort(numbers)] + offset).tolist()
        self.leaves[cluster] = heir
        self.leaves += others

    def join(self, clusters: list[int], host: int) -> None:
        """Make sorted clusters one, which stands where `host` stood and has the lowest number."""
        lowest = clusters[0]
        self.leaves[lowest], self.leaves[host] = self.leaves[host], self.leaves[lowest]
        for cluster in clusters[:0:-1]:
            self.remove(cluster)

    def arrange(self, categories: Ints, sizes: Floats, outermost: int | None) -> None:
        """Give each category a node, below all splits between categories.

        Clusters of one category join as they did, and categories as their largest clusters did.
        The category of the cluster `outermost` comes off first.
        """
        merges = [(node, self.children[node]) for node in reversed(self.splits)]
        self.splits, self.children = [], {}

        def fork(pair: list[int]) -> int:
            self.children[len(self.parent)] = pair
            self.splits.insert(0, len(self.parent))
            self.parent.append(-1)
            return self.splits[0]

        def joined(below: dict[int, dict[int, int]]) -> dict[int, int]:
            """Replay the merges within each set. `below[node][set]` is a subtree's root."""
            for node, children in merges:
                left, right = (below.pop(child, {}) for child in children)
                both = {key: fork([left[key], right[key]]) for key in left if key in right}
                below[node] = left | right | both
            return below.get(self.root, {})

        labels = categories.tolist()
        roots = joined(
            {leaf: {label: leaf} for leaf, label in zip(self.leaves, labels, strict=True)}
        )
        last = [] if outermost is None else [roots.pop(labels[outermost])]
        largest = {
            labels[cluster]: cluster for cluster in np.argsort(sizes, kind="stable").tolist()
        }
        top = joined({self.leaves[largest[label]]: {0: root} for label, root in roots.items()})[0]
        self.root = fork([top, *last]) if last else top

    def add_beside(self, node: int) -> None:
        """Append a cluster as the sibling of a node."""
        fork, leaf = len(self.parent), len(self.parent) + 1
        self.parent += [-1, fork]
        self._put(fork, instead_of=node)
        self.children[fork], self.parent[node] = [node, leaf], fork
        is_inner = node in self.children
        self.splits.insert(self.splits.index(node) if is_inner else len(self.splits), fork)
        self.leaves.append(leaf)

    def finish(self) -> Tree:
        """Number the nodes in the order of splitting. Sizes and gains are still to be measured."""
        nodes = [self.root, *(child for node in self.splits for child in self.children[node])]
        number = np.empty(len(self.parent), dtype=np.intp)
        number[nodes] = np.arange(len(nodes))
        left = np.full(len(nodes), -1, dtype=np.intp)
        left[number[self.splits]] = np.arange(1, len(nodes), 2)
        return bare_tree(left, left + (left >= 0), number[self.leaves])

    def _put(self, node: int, *, instead_of: int) -> None:
        parent = self.parent[node] = self.parent[instead_of]
        if parent < 0:
            self.root = node
        else:
            self.children[parent][self.children[parent].index(instead_of)] = node
