"""The documents that best show what a node is about."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from .._clusterer import Clusterer
from .._data.block import Block
from .._model.mixture import Mixture
from .._numeric.sparse import per_entry, with_values
from .._numeric.word_table import WordTable
from .._utils.checks import check_integer
from .._utils.typing import Floats, Ints, MatrixLike, Sparse
from .nodes import Nodes, nodes_of
from .source import find_source
from .words import highest, word_scores

PROFILE_WORDS = 50  # with many more, the longest documents win by covering them all


def typical_documents(
    model: Any, X: Any, n: int = 5, *, nodes: Iterable[int] | None = None
) -> list[list[int]]:
    """Return the rows of X that best show each cluster, or each given node.

    Of the rows that the model assigns to a node, these are the ones whose words are most like its
    distinctive words. Covering many of them counts for more than repeating one, so very short
    documents and rambling ones both rank low.

    Parameters
    ----------
    model : estimator or Pipeline
        A fitted :class:`HierarchicalMoMClustering` or :class:`SIDIWO`, or a Pipeline with one at
        any position.
    X : array-like, sparse matrix or list of str
        Training documents or new ones, as `model` takes them: counts, or a pipeline's raw input.
    n : int, default=5
        Rows per list. A node with fewer gives fewer; rows with no known word are never chosen.
    nodes : list of int, default=None
        Node numbers, as in `tree_`; for :class:`SIDIWO`, topic numbers. By default, every cluster.

    Returns
    -------
    list of list of int
        Row positions for each cluster or node, best first.

    See Also
    --------
    top_words : The words that describe a node.

    Examples
    --------
    >>> from sklearn_hmom import HierarchicalMoMClustering, typical_documents
    >>> X = [[9, 1, 0, 0], [5, 5, 0, 0], [1, 8, 1, 0], [0, 1, 1, 7], [0, 0, 5, 6]]
    >>> typical_documents(HierarchicalMoMClustering(2).fit(X), X, 1)
    [[1], [4]]
    """
    check_integer("n", n, 1)
    source = find_source(model)
    tree = nodes_of(source.clusterer)
    chosen = tree.select(nodes)
    return best_rows(source.clusterer, tree, chosen, source.count(X), n)


def best_rows(
    clusterer: Clusterer, tree: Nodes, nodes: Ints, X: MatrixLike, n: int
) -> list[list[int]]:
    """Return each node's n most typical rows of the counts X."""
    if not len(nodes):
        return []
    distinct, positions = np.unique(nodes, return_inverse=True)
    paths = _paths(tree.members[distinct])
    profiles = WordTable(_profiles(clusterer._topics, tree, distinct))
    score = partial(
        _label_and_score, label=clusterer._assigner.labels, profiles=profiles, paths=paths
    )
    answers = np.asarray(clusterer._per_row(X, score, (1 + paths.shape[1],)))
    labels, scores = answers[:, 0].astype(np.intp), answers[:, 1:]

    best: dict[int, list[int]] = {}
    for step, on_step in enumerate(paths.T):
        reached = np.where(np.isnan(scores[:, step]), -1, on_step[labels])
        for position in np.unique(on_step[on_step >= 0]).tolist():
            rows = np.flatnonzero(reached == position)
            best[position] = rows[highest(scores[rows, step], n)].tolist()
    return [list(best[position]) for position in positions.tolist()]


def _paths(members: Sparse) -> Ints:
    """List for each cluster the rows of `members` that hold it, from the top down; pad with -1.

    A document then needs a score for each node on its path, not for every node.
    """
    above = members.T.tocsr()
    lengths = np.diff(above.indptr)
    paths = np.full((len(lengths), lengths.max()), -1, dtype=np.intp)
    paths[np.arange(lengths.max()) < lengths[:, None]] = above.indices
    return paths


def _profiles(topics: Mixture, tree: Nodes, nodes: Ints) -> Sparse:
    """Return the square roots of the scores of each node's best words."""
    profiles = sparse.lil_array((len(nodes), topics.counts.shape[1]))
    for row, (words, scores) in enumerate(word_scores(topics, tree, nodes)):
        best = highest(scores, PROFILE_WORDS)
        profiles[row, words[best]] = np.sqrt(scores[best].clip(min=0))
    return profiles.tocsr()


def _label_and_score(
    block: Block, label: Callable[[Block], Ints], profiles: WordTable, paths: Ints
) -> Floats:
    """Return a row's cluster, then its Bhattacharyya affinity to each path node; NaN if empty."""
    roots = np.sqrt(block.counts.data / per_entry(block.counts, block.lengths))
    affinities = profiles.product(with_values(block.counts, roots))
    affinities[block.lengths == 0] = np.nan
    labels = label(block)
    return np.column_stack([labels, np.take_along_axis(affinities, paths[labels], axis=1)])
