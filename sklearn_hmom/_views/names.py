"""Suggest names for the clusters and nodes of any model."""

from collections.abc import Callable, Iterable
from typing import Any

from .._describe.names import MAX_LETTERS, name_nodes
from .namer import N_EXAMPLES, ask_namer
from .source import find_source


def suggest_names(
    model: Any,
    X: Any = None,
    *,
    namer: Callable[[str], str] | None = None,
    nodes: Iterable[int | str] | None = None,
    feature_names: Iterable[Any] | None = None,
) -> list[str]:
    """Return a short name for each cluster, or each given node. No two are the same.

    A cluster's name is a phrase that many of its documents use, or else two or three of its words.
    An inner node's name is a word that all its children share, or else lists its largest parts.
    This works in any language, and needs no download.

    Parameters
    ----------
    model : estimator or Pipeline
        A fitted model, as in :func:`top_words`. It is not changed: `rename` stores names.
    X : array-like, sparse matrix, DataFrame or list of str, default=None
        Documents as `model` takes them. The words come from the model; texts add the phrases that
        they stand in, their spelling, and examples for `namer`.
    namer : callable, default=None
        A function from a prompt to a name, such as a language model. It is called once per node,
        and is shown the node's words, its neighbors' names and the start of five documents. If it
        raises, or its answer is empty, over 48 characters long or a repeat, the node gets the name
        that it would have had without `namer`, with a warning.
    nodes : list of int or str, default=None
        Names, or node numbers as in `tree_`; for :class:`SIDIWO`, topic numbers. By default, every
        cluster.
    feature_names : array-like of shape (n_features,), default=None
        The word of each column, as in :func:`top_words`.

    Returns
    -------
    list of str
        The names, of at most 48 characters each.

    See Also
    --------
    topic_info : The clusters with their words and examples.

    Examples
    --------
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn_hmom import HierarchicalMoMClustering, TextVectorizer, suggest_names
    >>> texts = [
    ...     "How do I verify my identity?", "I can't verify my identity", "verify my identity now",
    ...     "What is the exchange rate?", "The exchange rate is wrong", "Which exchange rate is it",
    ... ]
    >>> pipe = make_pipeline(TextVectorizer(), HierarchicalMoMClustering(2)).fit(texts)
    >>> sorted(suggest_names(pipe, texts))
    ['exchange rate', 'verify my identity']
    """
    if namer is not None and not callable(namer):
        raise TypeError(
            f"namer is a {type(namer).__name__}, which cannot be called. Pass a function that "
            "takes a prompt and returns the answer as a string."
        )
    source = find_source(model, feature_names=feature_names)
    chosen = source.select(nodes)
    texts, labels, examples = None, None, {}
    if X is not None and (rows := source.code(X, quotes=True).quotable).texts is not None:
        texts, labels = rows.texts, rows.placed
        if namer is not None and len(chosen):
            best = source.typical(rows, source.nodes.members[chosen], N_EXAMPLES)
            examples = {
                node: list(texts[some]) for node, some in zip(chosen.tolist(), best, strict=True)
            }

    def own_names(nodes: Iterable[int], taken: Iterable[str] = ()) -> list[str]:
        return name_nodes(source.subject, nodes, texts=texts, labels=labels, taken=taken)

    if namer is None or not len(chosen):
        return own_names(chosen)
    return ask_namer(namer, source, chosen.tolist(), examples, own_names, MAX_LETTERS)
