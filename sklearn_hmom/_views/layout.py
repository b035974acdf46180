"""Position and color the parts of the plot. Positions are in points from the top left corner.

Each tip (a leaf or a folded node) takes a row, and each depth of inner nodes a column. Two nodes of
a column are then at least two rows apart, so labels less than two rows high cannot collide.
"""

import math
import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate

from .._describe.words import shorten
from .outline import Entry

ROW = 23.0
MARGIN = 10.0
GAP = 8.0
PADDING = 4.0  # around the words of an inner node
FORK = 20.0  # between columns, for the branches to spread
FLAT_FORK = 60.0  # where a single fork reaches every tip
BAR = 44.0
TIP_FONT, INNER_FONT = 10.0, 8.0
INNER_WORDS = 3
MAX_INNER_LETTERS, MAX_WRAPPED_LETTERS = 14, 22  # in an inner node's word; in a line of its name
MAX_TIP_LETTERS, MAX_NAME_LETTERS = 32, 48  # in a tip's word; in its name

# The width of a line of text, given its font size and weight.
Measure = Callable[[str, float, str], float]

TRUNK = "#7a8494"
PALETTE = ("#2f74c0", "#d9702b", "#2e9466", "#c4477c", "#7d5fc7", "#b08a14", "#1c97a8", "#c9473f")


@dataclass(frozen=True)
class Layout:
    """Positions by outline entry, and the columns of the table to the right of the tips."""

    left: list[float]
    right: list[float]
    y: list[float]
    bars: float
    sizes_end: float
    names: float
    words: float
    width: float
    height: float


def inner_lines(entry: Entry) -> list[str]:
    """Return an inner node's label: its name, else its words. The root's begins with its size."""
    size = [entry.size_text] if entry.parent < 0 or not (entry.name or entry.words) else []
    if entry.name:
        return size + _wrapped(entry.name.replace(", …", "…"), INNER_WORDS - len(size))
    if entry.parent < 0:
        return [*size, "documents"]
    return size + [shorten(word, MAX_INNER_LETTERS) for word in entry.words[:INNER_WORDS]]


def _wrapped(name: str, n_lines: int) -> list[str]:
    """Break a name into the narrowest lines that hold it, or cut it if they would be too wide."""
    for letters in range(MAX_INNER_LETTERS, MAX_WRAPPED_LETTERS + 1):
        if len(lines := textwrap.wrap(name, letters)) <= n_lines:
            return lines
    return textwrap.wrap(name, MAX_INNER_LETTERS, max_lines=n_lines, placeholder="…")


def inner_weight(entry: Entry) -> str:
    return "bold" if entry.name else "normal"


def tip_number(entry: Entry) -> str:
    return "…" if entry.is_folded else str(entry.cluster)


def tip_name(entry: Entry) -> str:
    name = shorten(entry.name, MAX_NAME_LETTERS)
    if entry.is_folded:
        return f"{name} ({entry.n_clusters} clusters)" if name else f"{entry.n_clusters} clusters"
    return name


def tip_words(entry: Entry) -> str:
    return ", ".join(shorten(word, MAX_TIP_LETTERS) for word in entry.other_words)


def lay_out(outline: list[Entry], notes: list[str], measure: Measure) -> Layout:
    """Place the tree from left to right, and the notes below it. `measure` tells their room."""
    tips = [entry for entry in outline if entry.is_tip]
    widths = [0.0] * max(entry.depth for entry in outline)
    for entry in outline:
        if not entry.is_tip:
            lines = inner_lines(entry)
            longest = max(
                (measure(line, INNER_FONT, inner_weight(entry)) for line in lines), default=0
            )
            widths[entry.depth] = max(widths[entry.depth], longest + 2 * PADDING)
    fork = FLAT_FORK if len(widths) == 1 else FORK
    starts = list(accumulate((width + fork for width in widths), initial=MARGIN))

    def after(start: float, texts: list[str], size: float, weight: str = "normal") -> float:
        widest = max(measure(text, size, weight) for text in texts)
        return start + widest + GAP if widest else start

    numbers = [tip_number(entry) for entry in tips]
    bars = after(starts[-1] + 2 * PADDING, numbers, INNER_FONT, "bold")
    sizes_end = after(bars + BAR, [entry.size_text for entry in tips], INNER_FONT)
    names = sizes_end + GAP
    words = after(names, [tip_name(entry) for entry in tips], TIP_FONT, "bold")
    end = after(words, [tip_words(entry) for entry in tips], TIP_FONT)
    return Layout(
        left=[starts[-1 if entry.is_tip else entry.depth] for entry in outline],
        right=[
            bars - GAP if entry.is_tip else starts[entry.depth] + widths[entry.depth]
            for entry in outline
        ],
        y=_heights(outline),
        bars=bars,
        sizes_end=sizes_end,
        names=names,
        words=words,
        width=max(end, after(MARGIN, ["", *notes], INNER_FONT)) + MARGIN,
        height=(len(tips) + len(notes)) * ROW + 2 * MARGIN,
    )


def _heights(outline: list[Entry]) -> list[float]:
    """Give the tips a row each, and put every other node midway between its children."""
    rows = accumulate(entry.is_tip for entry in outline)
    y = [MARGIN + (row - 0.5) * ROW for row in rows]
    children: list[list[float]] = [[] for _ in outline]
    for position, entry in reversed(list(enumerate(outline))):
        if not entry.is_tip:
            y[position] = (children[position][0] + children[position][-1]) / 2
        if entry.parent >= 0:
            children[entry.parent].append(y[position])
    return y


def branch_colors(outline: list[Entry]) -> list[str]:
    """Color each category or else each main branch. Other and the nodes above them are neutral."""
    has_categories = any(entry.is_category for entry in outline)
    tips = [int(entry.is_tip) for entry in outline]
    for position in range(len(outline) - 1, 0, -1):
        tips[outline[position].parent] += tips[position]
    # A main branch is a largest subtree with at most a quarter of the tips.
    most_tips = math.ceil(tips[0] / 4)

    colors: list[str] = []
    n_branches = 0
    for position, entry in enumerate(outline):
        is_trunk = entry.parent < 0 if has_categories else tips[position] > most_tips
        if is_trunk or entry.is_other:
            colors.append(TRUNK)
        elif entry.parent >= 0 and colors[entry.parent] != TRUNK:
            colors.append(colors[entry.parent])
        else:
            colors.append(PALETTE[n_branches % len(PALETTE)])
            n_branches += 1
    return colors
