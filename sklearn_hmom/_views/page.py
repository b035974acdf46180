"""The tree as one self-contained web page."""

import json
from collections.abc import Iterable
from importlib.resources import files
from string import Template
from typing import Any

import numpy as np

from .documents import best_rows, excerpt
from .layout import branch_colors
from .outline import Entry, build_outline
from .source import Source, count, find_source, find_texts, one_per, pandas_index, reusable

DOCUMENTS_PER_NODE = 3
EXCERPT_LETTERS = 600


def export_html(
    model: Any,
    X: Any = None,
    *,
    documents: Iterable[Any] | None = None,
    n_words: int = 20,
    leaf_names: Iterable[Any] | None = None,
    feature_names: Iterable[Any] | None = None,
) -> str:
    """Return a web page for exploring the tree: fold branches, search words, read documents.

    The page is one file that loads nothing else. Words, names and documents appear as text,
    whatever markup they contain.

    Parameters
    ----------
    model : estimator or Pipeline
        A fitted model, as in :func:`top_words`. Flat topics are listed under one root.
    X : array-like, sparse matrix, DataFrame or list of str, default=None
        Documents as `model` takes them. If given, the page holds the first 600 characters of each
        node's three most typical ones.
    documents : array-like of shape (n_documents,), default=None
        What to show for each row of X, such as its text or title. By default, the text in X: of a
        table, the columns that the pipeline reads as text, else the one with the most text.
    n_words : int, default=20
        Distinctive words per node. The search covers these, the names and the numbers.
    leaf_names : array-like, dict or Series, default=None
        Names for the clusters, as in :func:`export_text`.
    feature_names : array-like of shape (n_features,), default=None
        The word of each column, as in :func:`top_words`.

    Returns
    -------
    str
        The page. It is pure ASCII, so any encoding saves it.

    See Also
    --------
    typical_documents : How the documents are chosen.
    export_text : The tree as text.

    Examples
    --------
    >>> from sklearn.feature_extraction.text import CountVectorizer
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn_hmom import HierarchicalMoMClustering, export_html
    >>> texts = ["late goal wins match", "goal wins cup match", "moon orbit probe", "probe to moon"]
    >>> pipe = make_pipeline(CountVectorizer(), HierarchicalMoMClustering(2)).fit(texts)
    >>> page = export_html(pipe, texts)
    >>> page.startswith("<!DOCTYPE html>"), "late goal wins match" in page
    (True, True)
    """
    source = find_source(model, leaf_names, feature_names)
    outline = build_outline(source, n_words=n_words, max_depth=None)
    rows, excerpts = _typical_excerpts(source, outline, X, documents)
    nodes = [
        {
            "title": entry.title,
            "name": entry.name,
            "parent": entry.parent,
            "depth": entry.depth,
            "size": entry.size,
            "clusters": entry.n_clusters,
            "words": entry.words,
            "inName": [word for word in entry.words if word not in entry.other_words],
            "color": color,
            "rows": typical,
        }
        for entry, color, typical in zip(outline, branch_colors(outline), rows, strict=True)
    ]
    # Without a "<", nothing in the data can end its script element or open a comment.
    data = json.dumps({"nodes": nodes, "excerpts": excerpts}).replace("<", r"\u003c")
    template = Template(_read("page.html"))
    script = _read("search.js") + _read("page.js")
    return template.substitute(style=_read("page.css"), script=script, data=data)


def _typical_excerpts(
    source: Source, outline: list[Entry], X: Any, documents: Any
) -> tuple[list[list[int]], dict[int, str]]:
    """Return each entry's typical rows, and the start of the text of all those rows."""
    if X is None:
        if documents is not None:
            raise ValueError(
                "documents was given without X. Pass X too: the same documents as the model takes "
                "them, from which the typical ones are chosen."
            )
        return [[] for _ in outline], {}
    X = reusable(X)
    counts = count(source.steps, X)
    shown = find_texts(source.steps, X) if documents is None else _aligned(documents, X)
    if shown is None:
        raise ValueError(
            "X holds no texts, so the page has nothing to show for its rows. Pass documents= too, "
            "with a text or title for each row of X."
        )
    nodes = np.array([entry.node for entry in outline])
    rows, labels = best_rows(source, nodes, counts, DOCUMENTS_PER_NODE)
    texts = one_per("row", len(labels), "documents", shown, "the texts that X counts")
    return rows, {row: excerpt(texts[row], EXCERPT_LETTERS) for typical in rows for row in typical}


def _aligned(documents: Any, X: Any) -> Any:
    """Put a Series in the order of X, if both have the same index in different orders."""
    own, wanted = pandas_index(documents), pandas_index(X)
    if own is None or wanted is None or not (own.is_unique and wanted.is_unique):
        return documents
    is_reordered = len(own) == len(wanted) and wanted.isin(own).all()
    return documents.loc[wanted] if is_reordered else documents


def _read(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="ascii")
