"""The tree as plain text."""

from collections.abc import Iterable
from typing import Any

from .outline import Entry, build_outline
from .source import find_source


def export_text(
    model: Any,
    *,
    n_words: int = 6,
    max_depth: int | None = None,
    leaf_names: Iterable[Any] | None = None,
    feature_names: Iterable[Any] | None = None,
) -> str:
    """Return the tree as text: a line per node, with its number of documents and its words.

    A leaf shows its cluster number, as in `labels_`, and an inner node its number in `tree_`.
    Line breaks and control characters in words and names are written as escapes.

    Parameters
    ----------
    model : estimator or Pipeline
        A fitted model, as in :func:`top_words`. Flat topics are listed under one root.
    n_words : int, default=6
        Distinctive words per node.
    max_depth : int, default=None
        Leave out the nodes below this depth. The root has depth 0.
    leaf_names : array-like, dict or Series, default=None
        Names for the clusters: one each, in order, or by cluster number in a dict or the index of
        a Series. A cluster whose entry is missing keeps the name that `rename` stored, or a
        :class:`TopicClassifier`'s class.
    feature_names : array-like of shape (n_features,), default=None
        The word of each column, as in :func:`top_words`.

    Returns
    -------
    str
        The lines, drawn with Unicode box characters.

    See Also
    --------
    TopicTreeDisplay : The tree as a plot.
    export_html : The tree as a page to explore.

    Examples
    --------
    >>> from sklearn_hmom import HierarchicalMoMClustering, export_text
    >>> X = [[9, 1, 0, 0], [9, 2, 0, 0], [8, 1, 0, 0], [0, 0, 4, 1], [0, 0, 5, 1]]
    >>> model = HierarchicalMoMClustering(2).fit(X)
    >>> names = ["goal", "team", "orbit", "moon"]
    >>> print(export_text(model, n_words=2, leaf_names=["sport", "space"], feature_names=names))
    node 0 (5): orbit, goal
    ├─ cluster 0 [sport] (3): goal, team
    └─ cluster 1 [space] (2): orbit, moon
    """
    source = find_source(model, leaf_names, feature_names)
    outline = build_outline(source, n_words=n_words, max_depth=max_depth)
    last_child = {entry.parent: position for position, entry in enumerate(outline)}
    lines, indents = [], [""] * len(outline)
    for position, entry in enumerate(outline):
        line = _describe(entry)
        if entry.parent >= 0:
            fork, stem = ("└─ ", "   ") if last_child[entry.parent] == position else ("├─ ", "│  ")
            line = indents[entry.parent] + fork + line
            indents[position] = indents[entry.parent] + stem
        lines.append(line)
    return "\n".join(lines)


def _describe(entry: Entry) -> str:
    name = f" [{entry.name}]" if entry.name else ""
    hidden = f" in {entry.n_clusters} clusters" if entry.is_folded else ""
    words = f": {', '.join(entry.words)}" if entry.words else ""
    return f"{entry.title}{name} ({entry.size:,}{hidden}){words}"
