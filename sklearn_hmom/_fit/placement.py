"""Find the place in a tree for a new cluster."""

import numpy as np

from .._model.reshape import Draft
from .._model.statistics import Statistics
from .._model.tree import Tree, leaf_paths
from .._numeric.sparse import divide, row_sums, with_values
from .._utils.typing import Floats, Sparse


def with_new_leaves(tree: Tree, usage: Statistics, word_weights: Floats | None) -> Tree:
    """Give a leaf to each cluster of `usage` that comes after the tree's own."""
    n_old = len(tree.leaves)
    cosines = similarities(usage.counts, word_weights, usage.one_document)
    for cluster in range(n_old, len(cosines)):
        draft = Draft(tree)
        draft.add_beside(_sibling(tree, cosines[: cluster + 1, :cluster]))
        tree = draft.finish()
    return tree


def similarities(counts: Sparse, word_weights: Floats | None, one_document: float) -> Floats:
    """Return the cosines between rows of document counts, each word over the root of its total.

    No document is compared with itself in a row's norm. That removes the noise which makes small
    clusters look unlike everything.
    """
    factors = divide(1.0, np.sqrt(counts.sum(axis=0) + one_document))
    factors = (factors if word_weights is None else factors * word_weights).take(counts.indices)
    profiles = with_values(counts, counts.data * factors)
    others = np.maximum(counts.data - one_document, 0) * factors
    norms = np.sqrt(row_sums(counts, profiles.data * others))
    return divide((profiles @ profiles.T).toarray(), np.outer(norms, norms))


def _sibling(tree: Tree, cosines: Floats) -> int:
    """Climb from the leaf most like the last row, while a node is more like its own sibling."""
    below = leaf_paths(tree).T.tocsr()
    node = int(tree.leaves[cosines[-1].argmax()])
    while node > 0:
        parent = int(tree.parent[node])
        sibling = tree.children_left[parent] + tree.children_right[parent] - node
        own, other = below[[node]].indices, below[[sibling]].indices
        if cosines[-1, own].mean() >= cosines[np.ix_(own, other)].mean():
            break
        node = parent
    return node
