"""A tree's categories and themes as lines of text, which is how it prints."""

import re

from .._model.mentions import Mentions
from .._model.topic_model import TopicModel
from .nodes import outline_of

MAX_LISTED = 60  # themes; beyond that, each category lists its largest
# Control characters, line separators, overrides of writing direction, and lone surrogates.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Write as escapes the characters that would break a line or command a terminal."""
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def listing(model: TopicModel, counted: Mentions, by_passage: bool) -> str:
    """Return a heading, and a line for each category and below it for each of its themes."""
    taxonomy, has_other = model.taxonomy, model.taxonomy.other is not None
    nodes = outline_of(model, lambda members: counted.of_groups(members).sizes(has_other))
    n_themes, n_categories = model.n_clusters - has_other, len(taxonomy.categories) - has_other
    lines = [
        f"{n_themes} theme{'s' * (n_themes != 1)} in "
        f"{n_categories} categor{'y' if n_categories == 1 else 'ies'}",
        "cluster      size  name",
    ]

    def add(node: int, indent: str) -> None:
        name = printable(" ".join(str(nodes.names[node]).split()))
        lines.append(f"{nodes.clusters.get(node, ''):>7} {nodes.sizes[node]:9,.0f}  {indent}{name}")

    most = n_themes if n_themes <= MAX_LISTED else max(MAX_LISTED // n_categories, 1)
    last = (
        None if taxonomy.other is None else nodes.categories[taxonomy.category_of[taxonomy.other]]
    )
    for node in sorted(nodes.categories, key=lambda node: (node == last, -nodes.sizes[node], node)):
        add(node, "")
        below = (
            [] if node in nodes.clusters else nodes.leaves[nodes.members[[node]].indices].tolist()
        )
        for leaf in sorted(below, key=lambda leaf: (-nodes.sizes[leaf], leaf))[:most]:
            add(leaf, "  ")
        if len(below) > most:
            lines.append(f"{'':21}... and {len(below) - most} more")
    if n_blank := counted.weights @ counted.is_blank:
        place = (
            "counted apart" if taxonomy.other is None else f"in {taxonomy.names[taxonomy.other]}"
        )
        lines.append(f"Blank documents, {place}: {n_blank:,.0f}")
    if by_passage:
        lines.append("A document counts under each theme that it mentions.")
    return "\n".join(lines)
