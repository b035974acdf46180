"""Suggest names for the clusters and nodes of any model."""

from collections.abc import Callable, Iterable
from typing import Any

from .._describe.names import NameWriter
from .._describe.phrases import sample_texts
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
    The name of a category or another inner node has the few words that cover most of its clusters.
    A name that leaves much out ends on "…". Other keeps its name. This works in any language, and
    needs no download.

    Parameters
    ----------
    model : estimator or Pipeline
        A fitted model, as in :func:`top_words`. It is not changed: `rename` stores names.
    X : array-like, sparse matrix, DataFrame or list of str, default=None
        Documents as `model` takes them. The words come from the model; texts add the phrases that
        they stand in, their spelling, and examples for `namer`.
    namer : callable, default=None
        A function from a prompt to a name, such as a language model. It is called once per node,
        and is shown the node's words, its neighbors' names and the start of five documents;
        for a category, its themes' names in place of documents. It sees nothing of Other. If it
        raises, or its answer is empty, over 48 characters long or a repeat, the node gets the name
        that it would have had without `namer`, with a warning.
    nodes : list of int or str, default=None
        Names of themes or categories, or node numbers as in `tree_`; for :class:`SIDIWO`, topic
        numbers. By default, every cluster.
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
    chosen = source.select(nodes).tolist()
    samples, examples, tree = None, {}, source.nodes
    # Other has no subject, so it keeps its name, and no namer sees its documents.
    names = (
        {}
        if source.other is None
        else {int(tree.leaves[source.other]): str(source.model.taxonomy.names[source.other])}
    )
    asked = [node for node in dict.fromkeys(chosen) if node not in names]
    if X is not None and (rows := source.code(X, quotes=True).quotable).texts is not None:
        rows = rows.take(rows.placed != source.other)
        samples = sample_texts(rows.texts, rows.placed, len(tree.leaves))
        quoted = [node for node in asked if node in tree.clusters or node not in tree.categories]
        if namer is not None and quoted and len(rows):
            best = source.typical(rows, tree.members[quoted], N_EXAMPLES)
            examples = {n: list(rows.texts[some]) for n, some in zip(quoted, best, strict=True)}
    writer = NameWriter(source.subject, samples)
    if namer is None or not asked:
        names |= zip(asked, writer.names(asked), strict=True)
    else:
        names |= ask_namer(namer, source, asked, examples, writer)
    return [names[node] for node in chosen]
