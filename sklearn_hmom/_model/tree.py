"""The fitted tree as flat arrays, and what can be read from its shape alone."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import xlogy

from .._numeric.sparse import row_sums
from .._utils.saving import stored
from .._utils.typing import Bools, Floats, Ints, Sparse


@stored("Tree")
@dataclass(frozen=True, eq=False)
class Tree:
    """A binary tree, with arrays indexed by node.

    The root is node 0 and nodes are numbered in the order of splitting: split s makes the nodes
    2s + 1 and 2s + 2. A parent therefore precedes its children, and the first 2k - 1 nodes are
    the best tree of k leaves.
    """

    children_left: Ints
    children_right: Ints
    parent: Ints
    depth: Ints
    n_node_samples: Ints
    gain: Floats
    leaves: Ints


def leaves_in_order(split_nodes: Ints) -> Ints:
    """Return the leaves from left to right, where split s divides node `split_nodes[s]`."""
    split_of = {node: split for split, node in enumerate(split_nodes.tolist())}
    leaves, stack = [], [0]
    while stack:
        node = stack.pop()
        if node in split_of:
            stack += [2 * split_of[node] + 2, 2 * split_of[node] + 1]
        else:
            leaves.append(node)
    return np.array(leaves, dtype=np.intp)


def build_tree(split_nodes: Ints, leaf_sizes: Ints, leaf_counts: Sparse) -> Tree:
    """Assemble a tree from its splits, and the rows and word counts of its leaves."""
    tree = _bare_tree(split_nodes)
    below = leaf_paths(tree).T.tocsr()
    tree.n_node_samples[:] = below @ leaf_sizes
    counts = below @ leaf_counts
    masses = row_sums(counts, counts.data)
    likelihood = row_sums(counts, counts.data * np.log(counts.data)) - xlogy(masses, masses)
    gains = likelihood[1::2] + likelihood[2::2] - likelihood[split_nodes]
    tree.gain[split_nodes] = np.maximum(gains, 0)
    return tree


def _bare_tree(split_nodes: Ints) -> Tree:
    n_nodes = 2 * len(split_nodes) + 1
    left = np.full(n_nodes, -1, dtype=np.intp)
    left[split_nodes] = np.arange(1, n_nodes, 2)
    parent = np.concatenate([[-1], np.repeat(split_nodes, 2)])
    depth = np.zeros(n_nodes, dtype=np.intp)
    for node in range(1, n_nodes):
        depth[node] = depth[parent[node]] + 1
    right = np.where(left < 0, -1, left + 1)
    sizes, gain = np.zeros_like(depth), np.zeros(n_nodes)
    return Tree(left, right, parent, depth, sizes, gain, leaves_in_order(split_nodes))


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
    """Keep some splits, with all their ancestors; return the tree and each old leaf's cluster."""
    kept = np.concatenate([[True], np.repeat(kept_splits, 2)])
    new_number = np.cumsum(kept) - 1
    pruned = _bare_tree(new_number[tree.parent[1::2][kept_splits]])
    pruned.n_node_samples[:] = tree.n_node_samples[kept]
    pruned.gain[:] = np.where(pruned.children_left >= 0, tree.gain[kept], 0)
    members = leaf_paths(tree)[:, np.flatnonzero(kept)[pruned.leaves]]
    return pruned, members.indices.astype(np.intp)


def linkage(tree: Tree) -> Floats:
    """Return SciPy's linkage over the leaves. A height is the likelihood lost up to that merge."""
    n_leaves = len(tree.leaves)
    merged = tree.parent[1::2][::-1]
    number = np.empty(len(tree.parent))
    number[tree.leaves] = np.arange(n_leaves)
    number[merged] = n_leaves + np.arange(n_leaves - 1)
    # The floor keeps heights strictly increasing through merges that lose nothing.
    heights = np.cumsum(np.maximum(tree.gain[merged], 1e-9 * (tree.gain.sum() or 1)))
    children = number[tree.children_left[merged]], number[tree.children_right[merged]]
    return np.column_stack([*children, heights, leaf_paths(tree).sum(axis=0)[merged]])
