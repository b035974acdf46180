"""The words of clusters and nodes, as lists."""

from collections.abc import Iterable
from typing import Any

from .._describe.words import best_words, frequent_words
from .._utils.checks import check_integer, check_option
from .source import find_source


def top_words(
    model: Any,
    n: int = 10,
    *,
    nodes: Iterable[int | str] | None = None,
    by: str = "distinctive",
    feature_names: Iterable[Any] | None = None,
) -> list[list[str]]:
    """Return the words that best describe each cluster, or each given node.

    Parameters
    ----------
    model : estimator or Pipeline
        A fitted :class:`TopicTree`, :class:`HierarchicalMoMClustering`, :class:`SIDIWO` or
        :class:`TopicClassifier`, or a Pipeline with one at any position.
    n : int, default=10
        Words per list. A node that uses fewer words gives fewer.
    nodes : list of int or str, default=None
        Names, or node numbers as in `tree_`; for :class:`SIDIWO`, topic numbers. By default, every
        cluster.
    by : {"distinctive", "frequency"}, default="distinctive"
        ``"distinctive"`` favors words that many of the node's documents use, and that are rarer
        both in its sibling and in the corpus; it lists one form of a word, and no n-gram that lies
        inside another. A flat topic's sibling is all the other topics; the root gets the words that
        best tell the clusters apart. ``"frequency"`` ranks by count alone, and gives an empty
        Other the corpus's words, as ``components_`` does.
    feature_names : array-like of shape (n_features,), default=None
        The word of each column. By default they come from the pipeline's earlier steps or the
        training DataFrame; failing that, column 17 is called ``"x17"``. The columns of a
        :class:`LandmarkVectorizer` are no words, and are never shown.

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
    source = find_source(model, feature_names=feature_names)
    select = best_words if by == "distinctive" else frequent_words
    return select(source.subject, source.select(nodes), n)
