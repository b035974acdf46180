"""The tree in reading order, with all that the text, the plot and the page show of a node."""

import re
from dataclasses import dataclass

import numpy as np

from .._utils.checks import check_integer
from .nodes import Nodes
from .source import Source
from .words import best_words

# Control characters, line separators, overrides of writing direction, and lone surrogates.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


@dataclass(frozen=True)
class Entry:
    """One node. Its words and name fit on a line."""

    node: int
    title: str
    parent: int  # position in the outline; -1 at the root
    depth: int
    size: int
    n_clusters: int
    cluster: int | None  # None at inner nodes
    is_tip: bool  # a leaf, or a node at the depth limit
    name: str
    words: list[str]

    @property
    def is_folded(self) -> bool:
        return self.is_tip and self.cluster is None


def build_outline(source: Source, *, n_words: int, max_depth: int | None) -> list[Entry]:
    """List the nodes down to `max_depth`, each before its children, from left to right."""
    check_integer("n_words", n_words, 1)
    check_integer("max_depth", max_depth, 0, also=(None,))
    tree = source.nodes
    n_clusters = np.diff(tree.members.indptr)
    depths = _depths_in_order(tree, max_depth)
    positions = {node: position for position, node in enumerate(depths)}
    best = best_words(source, np.array(list(depths)), n_words)
    return [
        Entry(
            node=node,
            title=tree.title(node),
            parent=positions.get(int(tree.parent[node]), -1),
            depth=depths[node],
            size=int(tree.sizes[node]),
            n_clusters=int(n_clusters[node]),
            cluster=tree.clusters.get(node),
            is_tip=node in tree.clusters or depths[node] == max_depth,
            name=printable(source.names[node] or ""),
            words=[printable(word) for word in words],
        )
        for node, words in zip(depths, best, strict=True)
    ]


def printable(text: str) -> str:
    """Write as escapes the characters that would break a line or command a terminal."""
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def _depths_in_order(tree: Nodes, max_depth: int | None) -> dict[int, int]:
    """Map the nodes, in reading order, to their depths."""
    children: list[list[int]] = [[] for _ in tree.parent]
    for node, parent in enumerate(tree.parent[1:].tolist(), start=1):
        children[parent].append(node)
    depths, pending = {}, [(0, 0)]
    while pending:
        node, depth = pending.pop()
        depths[node] = depth
        if depth != max_depth:
            pending += [(child, depth + 1) for child in reversed(children[node])]
    return depths
