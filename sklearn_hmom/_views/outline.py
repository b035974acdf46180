"""The tree in reading order, which the plot and the page share, and the tree as text."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._describe.listing import printable
from .._describe.nodes import Nodes
from .._describe.words import best_words, is_said_by, key_words, shorten
from .._model.mentions import Mentions
from .._utils.checks import check_integer
from .source import Source, find_source

SPARE_WORDS = 5  # ranked beyond those shown, to replace the ones in a name
MAX_NAME_LETTERS = 200
OVERLAP = "A document counts under each theme that it mentions, so shares can add up to over 100%."


@dataclass(frozen=True)
class Entry:
    """One node. Its words and name fit on a line."""

    node: int  # in `Source.outline`
    title: str
    parent: int  # position in the outline; -1 at the root
    depth: int
    size: float  # an int, unless sample weights are fractions
    n_clusters: int
    cluster: int | None  # None at inner nodes
    is_tip: bool  # a leaf, or a node at the depth limit
    is_category: bool  # a leaf is one too, if it is alone in a category of its own name
    is_other: bool
    name: str
    words: list[str]
    other_words: list[str]  # as many, without those that the name already says

    @property
    def size_text(self) -> str:
        return size_text(self.size)

    @property
    def is_folded(self) -> bool:
        return self.is_tip and self.cluster is None


def size_text(size: float) -> str:
    return f"{size:,.0f}" if size >= 100 else f"{size:.3g}"


def notes_on(source: Source, n_blank: float | None = None) -> list[str]:
    """Say what figures do not add up: sizes of the training documents, or shares beside blanks."""
    place = "in no share"
    if n_blank is None:
        n_blank, other = float(source.training.weights @ source.training.is_blank), source.other
        place = "counted apart" if other is None else f"in {source.model.taxonomy.names[other]}"
    blanks = printable(f"Blank documents, {place}: {size_text(n_blank)}")
    return [OVERLAP] * source.by_passage + [blanks] * bool(n_blank)


def build_outline(
    source: Source, *, n_words: int, max_depth: int | None, mentions: Mentions | None = None
) -> list[Entry]:
    """List the nodes down to `max_depth`, each before its children, from left to right.

    Sizes count the `mentions`, or else the training documents.
    """
    check_integer("n_words", n_words, 1)
    check_integer("max_depth", max_depth, 0, also=(None,))
    tree = source.outline(mentions)
    subject = replace(source.subject, nodes=tree)
    depths = _depths_in_order(tree, max_depth)
    positions = {node: position for position, node in enumerate(depths)}
    # A name stands alone, and so do the words beside it.
    named = [node for node in depths if tree.names[node]]
    unnamed = [node for node in depths if not tree.names[node]]
    best: dict[int, list[str]] = {}
    for nodes, rank, n in (unnamed, best_words, n_words), (named, key_words, n_words + SPARE_WORDS):
        best |= zip(nodes, rank(subject, np.array(nodes), n) if nodes else [], strict=True)
    categories = dict(zip(tree.categories, source.model.taxonomy.categories, strict=True))
    titles = {at: f"category {each.id}" for at, each in categories.items() if tree.children[at]}
    has_other = tree.members @ (np.arange(len(tree.leaves)) == source.other)
    rows = [(node, tree.names[node] or "", best[node]) for node in depths]
    return [
        Entry(
            node=node,
            title=titles.get(node) or tree.title(node),
            parent=positions.get(int(tree.parent[node]), -1),
            depth=depths[node],
            size=tree.sizes[node].item(),
            n_clusters=int(tree.n_clusters[node]),
            cluster=tree.clusters.get(node),
            is_tip=node in tree.clusters or depths[node] == max_depth,
            is_category=node in categories,
            is_other=bool(has_other[node] == tree.n_clusters[node]),
            name=printable(shorten(name, MAX_NAME_LETTERS)),
            words=shown_words(words[:n_words]),
            other_words=shown_words(
                [word for word in words if not is_said_by(name, word)][:n_words]
            ),
        )
        for node, name, words in rows
    ]


def shown_words(words: list[str]) -> list[str]:
    return [printable(shorten(word)) for word in words]


def _depths_in_order(tree: Nodes, max_depth: int | None) -> dict[int, int]:
    """Map the nodes, in reading order, to their depths."""
    depths, pending = {}, [(0, 0)]
    while pending:
        node, depth = pending.pop()
        depths[node] = depth
        if depth != max_depth:
            pending += [(child, depth + 1) for child in reversed(tree.children[node])]
    return depths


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
    A :class:`TopicTree` has only its categories, with their ids, between the root and the themes.
    A named leaf has the words of :func:`topic_info` that its name lacks, and a named inner node
    has none.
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
        Names for the clusters: one each, in order, or by cluster number or present name in a dict
        or the index of a Series. A cluster whose entry is missing keeps the name that `rename`
        stored, or a :class:`TopicClassifier`'s class.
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
        if entry.parent < 0 and source.model.taxonomy.categories:
            line = line.replace(f"{entry.title} [{entry.name}]", entry.name, 1)
        if entry.parent >= 0:
            fork, stem = ("└─ ", "   ") if last_child[entry.parent] == position else ("├─ ", "│  ")
            line = indents[entry.parent] + fork + line
            indents[position] = indents[entry.parent] + stem
        lines.append(line)
    return "\n".join(lines + notes_on(source))


def _describe(entry: Entry) -> str:
    name = f" [{entry.name}]" if entry.name else ""
    hidden = f" in {entry.n_clusters} clusters" if entry.is_folded else ""
    # The lines below a named group already spell it out.
    shown = entry.other_words if entry.is_tip or not entry.name else []
    words = f": {', '.join(shown)}" if shown else ""
    return f"{entry.title}{name} ({entry.size_text}{hidden}){words}"
