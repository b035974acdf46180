"""The themes, their tree and their trends as one self-contained web page."""

import json
from collections.abc import Iterable
from dataclasses import replace
from importlib.resources import files
from string import Template
from typing import Any

import numpy as np
from scipy import sparse

from .._data.frames import cells
from .._describe.examples import describe_classes
from .._describe.listing import printable
from .._describe.words import key_words_of, shorten
from .._labels.classifier import TopicClassifier
from .documents import excerpt
from .groups import read_groups
from .layout import branch_colors
from .outline import MAX_NAME_LETTERS, Entry, build_outline, shown_words
from .source import Source, find_source
from .trends import Trends

DOCUMENTS_PER_NODE = 3
EXCERPT_LETTERS = 600

Item = dict[str, Any]  # a node or a class, as the scripts read it


def export_html(
    model: Any,
    X: Any = None,
    *,
    by: Any = None,
    freq: Any = None,
    documents: Iterable[Any] | None = None,
    n_words: int = 20,
    leaf_names: Iterable[Any] | None = None,
    feature_names: Iterable[Any] | None = None,
) -> str:
    """Return a web page that lists the themes by size, with their words, documents and trends.

    It also shows the tree, and can be searched. The page is one file that loads nothing else.
    Words, names and documents appear as text, whatever markup they contain.

    Parameters
    ----------
    model : estimator or Pipeline
        A fitted model, as in :func:`top_words`. Flat topics are listed under one root. The themes
        of a :class:`TopicClassifier` are its classes.
    X : array-like, sparse matrix, DataFrame or list of str, default=None
        Documents as `model` takes them. If given, the page holds the first 600 characters of each
        node's three most typical ones.
    by : array-like of shape (n_documents,), default=None
        Each document's date or segment, as in :func:`topic_trends`. The page then lists the flagged
        changes and shows each node's trend, and its sizes count X, not the training documents.
    freq : str or pandas offset, default=None
        The length of a period, as in :func:`topic_trends`.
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
    _check_companions(X, by, freq, documents)
    source = find_source(model, leaf_names, feature_names)
    counted = None if X is None else source.code(X, quotes=True, by=by, documents=documents)
    mentions, level = counted and counted.clusters, source.level()
    tree = source.outline(mentions)
    outline = build_outline(source, n_words=n_words, max_depth=None, mentions=mentions)
    nodes = [_node(*pair) for pair in zip(outline, branch_colors(outline), strict=True)]
    if source.classifier is None:
        by_node = {entry.node: node for entry, node in zip(outline, nodes, strict=True)}
        themes, classes = [by_node[leaf] for leaf in tree.leaves[level.numbers]], []
    else:
        themes = classes = _classes(source, source.classifier, n_words)
    _set(themes, "label", [_line(label) for label in source.labels_of(level)])
    content: dict[str, Any] = {"nodes": nodes, "classes": classes, "excerpts": {}}
    if counted is None:
        return _render(content)

    rows, below = counted.quotable, tree.members[[entry.node for entry in outline]]
    texts = rows.texts if documents is None else cells(counted.columns["documents"])[counted.quoted]
    if texts is None:
        raise ValueError(
            "X holds no texts, so the page has nothing to show for its rows. Pass documents= too, "
            "with a text or title for each row of X."
        )
    _set(nodes, "rows", source.typical(rows, below, DOCUMENTS_PER_NODE))
    if classes:
        members, counts = counted.mentions.tags[counted.quoted].T.tocsr(), rows.block().counts
        counts = counts[:, source.model.vocabulary.words].sorted_indices()
        described = describe_classes(source.subject, counts, members, n_words, DOCUMENTS_PER_NODE)
        _set(classes, "size", counted.mentions.sizes(with_blanks=False).tolist())
        for item, (words, typical) in zip(classes, described, strict=True):
            item |= {"words": shown_words(words) or item["words"], "rows": typical}
    for item in nodes + classes:
        for row in item["rows"]:
            quote = excerpt(texts[row], EXCERPT_LETTERS, is_chosen=documents is not None)
            content["excerpts"][int(counted.quoted[row])] = quote
        item["rows"] = counted.quoted[item["rows"]].tolist()

    if by is not None:
        groups = read_groups(counted.columns["by"], freq)
        theme_trends = Trends.of(groups, counted.mentions.of_groups(level.members))
        node_trends = Trends.of(groups, counted.clusters.of_groups(below))
        _add_trends(nodes, replace(node_trends, n_themes=len(tree.leaves)))
        _add_trends(themes, theme_trends)
        content["groups"] = {
            "titles": [_line(title) for title in groups.titles],
            "totals": theme_trends.totals.ravel().tolist(),
            "areThin": theme_trends.is_thin.tolist(),
            "arePeriods": groups.are_periods,
        }
    return _render(content)


def _check_companions(X: Any, by: Any, freq: Any, documents: Any) -> None:
    for name, value in ("by", by), ("documents", documents):
        if X is None and value is not None:
            raise ValueError(
                f"{name} was given without X. Pass X too: the same documents, as the model takes "
                "them."
            )
    if by is None and freq is not None:
        raise ValueError("freq was given without by. Pass by too: the date of each document.")


def _node(entry: Entry, color: str) -> Item:
    return {
        "title": entry.title,
        "name": entry.name,
        "parent": entry.parent,
        "depth": entry.depth,
        "size": entry.size,
        "clusters": entry.n_clusters,
        "words": entry.words,
        "inName": [word for word in entry.words if word not in entry.other_words],
        "color": color,
        "rows": [],
    }


def _classes(source: Source, classifier: TopicClassifier, n_words: int) -> list[Item]:
    """Describe each class, for lack of documents, by the leaves that it is the likeliest in."""
    is_likeliest = classifier.classes_.astype(object)[:, None] == classifier.topic_labels_
    words = key_words_of(source.subject, sparse.csr_array(is_likeliest.astype(np.intp)), n_words)
    sizes = (classifier.class_shares_ * source.nodes.sizes[0]).round().tolist()
    return [
        {
            "title": f"class {number}",
            "size": size,
            "clusters": 1,
            "words": shown_words(words[number]),
            "inName": [],
            "rows": [],
        }
        for number, size in enumerate(sizes)
    ]


def _line(name: str) -> str:
    return printable(shorten(name, MAX_NAME_LETTERS))


def _add_trends(items: list[Item], trends: Trends) -> None:
    _set(items, "counts", trends.counts.T.tolist())
    _set(items, "changes", [[] for _ in items])
    for rank, (group, item) in enumerate(trends.flagged()):
        sign, usual = trends.changes[group, item].item(), trends.usual_shares[group, item].item()
        items[item]["changes"].append({"group": group, "sign": sign, "usual": usual, "rank": rank})


def _set(items: list[Item], key: str, values: list[Any]) -> None:
    for item, value in zip(items, values, strict=True):
        item[key] = value


def _render(content: dict[str, Any]) -> str:
    # Without a "<", nothing in the data can end its script element or open a comment.
    data = json.dumps(content).replace("<", r"\u003c")
    template = Template(_read("page.html"))
    script = "".join(map(_read, ["parts.js", "search.js", "trends.js", "page.js"]))
    return template.substitute(style=_read("page.css"), script=script, data=data)


def _read(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="ascii")
