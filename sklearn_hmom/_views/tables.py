"""The clusters and the documents as pandas tables."""

from collections.abc import Iterable
from types import ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np

from .._data.block import Block
from .._model.assigners import Assigner
from .._utils.checks import check_integer
from .._utils.typing import Floats
from .documents import best_rows
from .source import Source, count, find_source, find_texts, pandas_index, reusable
from .words import best_words

if TYPE_CHECKING:
    from pandas import DataFrame


def topic_info(
    model: Any,
    X: Any = None,
    *,
    n_words: int = 6,
    leaf_names: Iterable[Any] | None = None,
    feature_names: Iterable[Any] | None = None,
) -> "DataFrame":
    """Return a table with a row per cluster. It needs pandas.

    Parameters
    ----------
    model : estimator or Pipeline
        A fitted model, as in :func:`top_words`.
    X : array-like, sparse matrix, DataFrame or list of str, default=None
        Documents as `model` takes them, from which each cluster's most typical one is chosen.
    n_words : int, default=6
        Distinctive words per cluster.
    leaf_names : array-like, dict or Series, default=None
        Names for the clusters, as in :func:`export_text`.
    feature_names : array-like of shape (n_features,), default=None
        The word of each column, as in :func:`top_words`.

    Returns
    -------
    pandas.DataFrame
        `cluster`, the number that `predict` gives; `id`, which edits never change; `name`, or
        None; `size` and `share`, of all the documents that the model has learned from; `words`,
        joined by commas; and `path`, with a name or word for each node from below the root down to
        the cluster. With X, also `row`, the position of the typical document, and, if X holds
        text, that `document`. Both are missing for a cluster that has no row in X.

    See Also
    --------
    document_info : A row per document.

    Examples
    --------
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn_hmom import HierarchicalMoMClustering, TextVectorizer, topic_info
    >>> texts = ["late goal wins", "goal wins cup", "cup goal", "moon orbit probe", "moon probe"]
    >>> pipe = make_pipeline(TextVectorizer(), HierarchicalMoMClustering(2)).fit(texts)
    >>> topic_info(pipe, texts, n_words=1)[["cluster", "size", "share", "words"]]
       cluster  size  share words
    0        0     3    0.6  goal
    1        1     2    0.4  moon
    """
    pd = _pandas("topic_info")
    check_integer("n_words", n_words, 1)
    source = find_source(model, leaf_names, feature_names)
    tree = source.nodes
    words = best_words(source, np.arange(len(tree.parent)), n_words)
    paths = _paths(source, words)
    table = pd.DataFrame(
        {
            "cluster": np.arange(len(tree.leaves)),
            "id": tree.ids,
            "name": pd.Series([source.names[leaf] for leaf in tree.leaves], dtype=object),
            "size": tree.sizes[tree.leaves],
            "share": tree.sizes[tree.leaves] / tree.sizes[0],
            "words": [", ".join(words[leaf]) for leaf in tree.leaves],
            "path": [" > ".join(paths[leaf]) for leaf in tree.leaves],
        }
    )
    if X is not None:
        X = reusable(X)
        best, _ = best_rows(source, tree.leaves, count(source.steps, X), 1)
        table["row"] = pd.array([rows[0] if rows else None for rows in best], dtype="Int64")
        if (texts := find_texts(source.steps, X)) is not None:
            table["document"] = [texts[rows[0]] if rows else None for rows in best]
    return table


def document_info(model: Any, X: Any, *, leaf_names: Iterable[Any] | None = None) -> "DataFrame":
    """Return a table with a row per document, on the index of X if it has one. It needs pandas.

    Parameters
    ----------
    model : estimator or Pipeline
        A fitted model, as in :func:`top_words`.
    X : array-like, sparse matrix, DataFrame or list of str
        Training documents or new ones, as `model` takes them.
    leaf_names : array-like, dict or Series, default=None
        Names for the clusters, as in :func:`export_text`.

    Returns
    -------
    pandas.DataFrame
        `cluster`, as the clusterer's `predict` gives it; its `name`, or None; its `probability`,
        which for mixed topics is its share of the document; and the `outlier_score`.

    See Also
    --------
    topic_info : A row per cluster.

    Examples
    --------
    >>> import pandas as pd
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn_hmom import HierarchicalMoMClustering, TextVectorizer, document_info
    >>> texts = ["late goal wins", "goal wins cup", "cup goal", "moon orbit probe", "moon probe"]
    >>> pipe = make_pipeline(TextVectorizer(), HierarchicalMoMClustering(2)).fit(texts)
    >>> new = pd.Series({"T-7": "probe to the moon", "T-9": "what a goal"})
    >>> document_info(pipe, new, leaf_names=["sport", "space"])[["cluster", "name"]]
         cluster   name
    T-7        1  space
    T-9        0  sport
    """
    pd = _pandas("document_info")
    source = find_source(model, leaf_names)
    names = np.array(source.names, dtype=object)[source.nodes.leaves]
    counts = count(source.steps, X)
    with source.open(counts) as corpus:
        assigned, probabilities = corpus.per_row(_assign, source.model.assigner).T
    clusters = assigned.astype(np.intp)
    table = pd.DataFrame(
        {
            "cluster": clusters,
            "name": pd.Series(names[clusters], dtype=object),
            "probability": probabilities,
            "outlier_score": source.outlier_scores(counts),
        }
    )
    return table if (index := pandas_index(X)) is None else table.set_axis(index)


def _assign(block: Block, assigner: Assigner) -> Floats:
    """Return each row's cluster and its probability."""
    clusters = assigner.labels(block)
    probabilities = assigner.probabilities(block)[np.arange(len(clusters)), clusters]
    return np.column_stack([clusters, probabilities])


def _paths(source: Source, words: list[list[str]]) -> list[list[str]]:
    """Call each node by its name, else by its best word that is not yet on the path."""
    paths: list[list[str]] = [[]]
    for node, parent in enumerate(source.nodes.parent[1:].tolist(), start=1):
        fresh = (word for word in words[node] if word not in paths[parent])
        paths.append([*paths[parent], source.names[node] or next(fresh, source.nodes.title(node))])
    return paths


def _pandas(view: str) -> ModuleType:
    try:
        import pandas
    except ImportError as error:
        raise ImportError(
            f"{view} needs pandas. Run `pip install pandas`, or use export_text, top_words and "
            "predict, which need nothing more."
        ) from error
    module: ModuleType = pandas
    return module
