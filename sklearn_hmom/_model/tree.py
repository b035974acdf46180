"""The fitted tree as flat arrays, and what can be read from its shape alone."""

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
    names: tuple[str | None, ...]
    # By cluster:
    leaves: Ints  # its node
    ids: Ints  # its permanent id
    next_id: int  # above every id that was ever given out
    new_ids: tuple[int, ...] = ()  # of the clusters that the last update opened

    @property
    def splits(self) -> Ints:
        """The inner nodes, in the order of splitting."""
        inner = np.flatnonzero(self.children_left >= 0)
        return inner[np.argsort(self.children_left[inner])]

    def check(self) -> None:
        by_node = self.children_left, self.children_right, self.parent, self.depth
        lengths = {len(self.names), *map(len, (*by_node, self.n_node_samples, self.gain))}
        require(lengths == {2 * len(self.leaves) - 1}, "its tree has too few or too many nodes")
        require(len(self.ids) == len(self.leaves), "its clusters and ids differ in number")
        is_unique = len(np.unique(self.ids)) == len(self.ids) and self.ids.max() < self.next_id
        require(is_unique, "an id is used twice")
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
    """Return the tree with these children and leaves, and no sizes, gains or names."""
    parent, depth = _parents_and_depths(left, right)
    sizes, gain, names = np.zeros_like(depth), np.zeros(len(left)), (None,) * len(left)
    ids = np.arange(len(leaves))
    return Tree(left, right, parent, depth, sizes, gain, names, leaves, ids, len(ids))


def measured(tree: Tree, leaf_sizes: Ints, leaf_counts: Sparse) -> Tree:
    """Return the tree with the sizes and gains that these rows and word counts give."""
    below = leaf_paths(tree).T.tocsr()
    likelihood = _likelihoods(below, leaf_counts)
    gain = likelihood[tree.children_left] + likelihood[tree.children_right] - likelihood
    gain = np.where(tree.children_left >= 0, np.maximum(gain, 0), 0)
    return replace(tree, n_node_samples=below @ leaf_sizes, gain=gain)


def _likelihoods(below: Sparse, leaf_counts: Sparse) -> Floats:
    """Return the log-likelihood of each node's words under their own frequencies."""
    if np.prod(leaf_counts.shape) > 2 * leaf_counts.nnz:
        counts = below @ leaf_counts
        terms = row_sums(counts, counts.data * np.log(counts.data))
    else:  # dense sums are several times faster, and here no larger
        rows, tiny = below @ leaf_counts.toarray(), np.finfo(float).tiny
        terms = np.array([(row * np.log(row + tiny)).sum() for row in rows])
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


def prune(tree: Tree, kept_splits: Bools) -> tuple[Tree, Ints]:
    """Keep some of `tree.splits`, with their ancestors; return the tree and each leaf's cluster.

    A joined cluster takes the place in the order, and the id, of its lowest-numbered member.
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
        names=tuple(tree.names[node] for node in kept),
        ids=tree.ids[first_members],
        next_id=tree.next_id,
        new_ids=tree.new_ids,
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
