"""The words that describe a node."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from .._model.mixture import Mixture
from .._utils.checks import check_integer, check_option
from .._utils.typing import Floats, Ints, Sparse
from .nodes import Nodes, nodes_of
from .source import find_source

# A node is compared with its sibling, mixed with this much of the whole corpus. Without it, a word
# would stand out merely because a small sibling lacks it.
BACKGROUND_SHARE = 0.5


def top_words(
    model: Any,
    n: int = 10,
    *,
    nodes: Iterable[int] | None = None,
    by: str = "distinctive",
    feature_names: Iterable[Any] | None = None,
) -> list[list[str]]:
    """Return the words that best describe each cluster, or each given node.

    Parameters
    ----------
    model : estimator or Pipeline
        A fitted :class:`HierarchicalMoMClustering` or :class:`SIDIWO`, or a Pipeline with one at
        any position.
    n : int, default=10
        Words per list. A node that uses fewer words gives fewer.
    nodes : list of int, default=None
        Node numbers, as in `tree_`; for :class:`SIDIWO`, topic numbers. By default, every cluster.
    by : {"distinctive", "frequency"}, default="distinctive"
        ``"distinctive"`` favours words that are common in the node and rarer both in its sibling
        and in the corpus. A flat topic's sibling is all the other topics; the root has none, and
        gets its most frequent words. ``"frequency"`` ranks by count alone.
    feature_names : array-like of shape (n_features,), default=None
        The word of each column. By default they come from the pipeline's earlier steps or the
        training DataFrame; failing that, column 17 is called ``"x17"``.

    Returns
    -------
    list of list of str
        The words of each cluster or node, best first.

    See Also
    --------
    typical_documents : The documents that best show a node.
    export_text : The whole tree with its words.

    Examples
    --------
    >>> from sklearn_hmom import HierarchicalMoMClustering, top_words
    >>> X = [[9, 5, 3, 0, 0], [8, 6, 2, 0, 0], [9, 4, 3, 0, 0], [9, 0, 0, 6, 2], [8, 0, 0, 5, 3]]
    >>> names = ["the", "goal", "team", "orbit", "moon"]
    >>> model = HierarchicalMoMClustering(2).fit(X)
    >>> top_words(model, 2, feature_names=names)
    [['goal', 'team'], ['orbit', 'moon']]
    >>> top_words(model, 2, by="frequency", feature_names=names)
    [['the', 'goal'], ['the', 'orbit']]
    """
    check_integer("n", n, 1)
    check_option("by", by, ("distinctive", "frequency"))
    source = find_source(model)
    tree = nodes_of(source.clusterer)
    best = best_words(source.clusterer._topics, tree, tree.select(nodes), n, by)
    return source.spell(best, feature_names)


def best_words(
    topics: Mixture, tree: Nodes, nodes: Ints, n: int, by: str = "distinctive"
) -> list[Ints]:
    """Return each node's n best words, as positions among the words in use."""
    return [words[highest(scores, n)] for words, scores in word_scores(topics, tree, nodes, by)]


def word_scores(
    topics: Mixture, tree: Nodes, nodes: Ints, by: str = "distinctive"
) -> Iterator[tuple[Ints, Floats]]:
    """Yield the words that each node uses, and their scores.

    A distinctive score is the word's term p log(p / q) in the divergence of the node from its
    rival: the logarithm says how telling the word is, and the factor p how common.
    """
    parents = np.maximum(tree.parent[nodes], 0)
    needed = np.union1d(nodes, parents)
    counts = tree.members[needed] @ topics.counts
    counts.eliminate_zeros()
    counts.sort_indices()
    for node, parent in zip(nodes, parents, strict=True):
        words, own = row_of(counts, np.searchsorted(needed, node))
        parent_words, both = row_of(counts, np.searchsorted(needed, parent))
        shares = own / own.sum()
        sibling_mass = both.sum() - own.sum()
        if by == "frequency" or sibling_mass <= 0:
            yield words, shares
            continue
        sibling = (both[np.searchsorted(parent_words, words)] - own).clip(min=0) / sibling_mass
        rival = (1 - BACKGROUND_SHARE) * sibling + BACKGROUND_SHARE * topics.background[words]
        yield words, shares * np.log(shares / rival)


def highest(scores: Floats, n: int) -> Ints:
    """Return the positions of the n highest scores. Ties, up to rounding, go to the first."""
    losses = -scores.round(12)
    cutoff = np.partition(losses, n)[n] if n < len(losses) else np.inf
    contenders = np.flatnonzero(losses <= cutoff)
    return contenders[np.argsort(losses[contenders], kind="stable")[:n]]


def row_of(matrix: Sparse, row: int | np.intp) -> tuple[Ints, Floats]:
    """Return the columns and values that a row stores."""
    entries = slice(matrix.indptr[row], matrix.indptr[row + 1])
    return matrix.indices[entries], matrix.data[entries]
