"""The words that describe a node."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from .._utils.checks import check_integer, check_option
from .._utils.typing import Floats, Ints
from .ngrams import without_repeats
from .ranking import distinctiveness, frequencies, highest
from .source import Source, find_source

CANDIDATES = 30  # per word shown, since most of the best n-grams repeat one another
# A number or a lone Chinese character names no topic, though it often outscores the words that do.
FRAGMENT_WEIGHT = 0.1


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
        A fitted :class:`HierarchicalMoMClustering`, :class:`SIDIWO` or :class:`TopicClassifier`,
        or a Pipeline with one at any position.
    n : int, default=10
        Words per list. A node that uses fewer words gives fewer.
    nodes : list of int, default=None
        Node numbers, as in `tree_`; for :class:`SIDIWO`, topic numbers. By default, every cluster.
    by : {"distinctive", "frequency"}, default="distinctive"
        ``"distinctive"`` favours words that many of the node's documents use, and that are rarer
        both in its sibling and in the corpus; it lists no n-gram that lies inside another. A flat
        topic's sibling is all the other topics; the root gets the words that best tell the
        clusters apart. ``"frequency"`` ranks by count alone.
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
    select = best_words if by == "distinctive" else _frequent_words
    return select(source, source.nodes.select(nodes), n)


def best_words(source: Source, nodes: Ints, n: int) -> list[list[str]]:
    """Return each node's n most distinctive words."""
    columns, readability, best = source.columns, _readability(source), []
    for words, scores in distinctiveness(source.model, source.nodes, nodes, columns.is_word):
        scores = np.where(scores > 0, readability[words], 1) * scores
        order = highest(scores, CANDIDATES * n if columns.has_ngrams else n)
        terms = [columns.term(word) for word in words[order].tolist()]
        best.append(without_repeats(terms, scores[order].tolist(), n))
    return best


def _readability(source: Source) -> Floats:
    """Return a factor that is lower for fragments, and for phrases cut off at a function word."""
    factors = np.where(source.columns.is_fragment, FRAGMENT_WEIGHT, 1.0)
    if (weights := source.model.word_weights) is not None and weights.any():
        usual = np.median(weights[weights > 0])
        for phrase, end in source.columns.phrase_ends():
            factors[phrase] *= min(max(weights[end] / usual, FRAGMENT_WEIGHT), 1)
    return factors


def _frequent_words(source: Source, nodes: Ints, n: int) -> list[list[str]]:
    scored = frequencies(source.model, source.nodes, nodes, source.columns.is_word)
    best = (words[highest(scores, n)].tolist() for words, scores in scored)
    return [[source.columns.term(word).name for word in words] for words in best]
